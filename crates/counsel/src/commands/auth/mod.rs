//! `counsel auth`

mod chatgpt;
mod cloud;

use counsel_api::Notice;
use counsel_config::Config;
use counsel_config::auth::{self, Auth, KeySource};
use counsel_engine::models::{self, Access, Listing};
use counsel_provider::catalogue::Cloud;
use serde::Serialize;

use super::models::find;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::Text;
use crate::table::Table;
use crate::{ask, style};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store an API key, which is typed unseen or piped in, or sign in to ChatGPT
    Login {
        /// Such as `anthropic`, or `chatgpt`; asked for if it is left out
        provider: Option<String>,
        /// The same, as OpenCode writes it
        #[arg(short = 'p', long = "provider", hide = true, conflicts_with = "provider")]
        flag: Option<String>,
    },
    /// Show which providers have a key, and where it comes from
    #[command(visible_alias = "ls")]
    List(Format),
    /// Remove a stored key or sign-in
    Logout {
        /// A provider from `counsel auth list`
        provider: String,
    },
}

/// A key that is in force. It has no field for the key itself.
#[derive(Serialize)]
pub struct KeyInUse {
    pub provider: String,
    pub source: String,
}

pub async fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Login { provider, flag } => login(provider.or(flag), context).await,
        Command::List(format) => {
            let (keys, notices) = keys(&context.config()?);
            output::report_notices(&notices.iter().map(Notice::warning).collect::<Vec<_>>());
            format.print(&keys, |keys| {
                let rows = keys.iter().map(|key| [key.provider.clone(), key.source.clone()]);
                Table::new([Text("Provider"), Text("Key from")], rows)
                    .or("No keys. Add one with `counsel auth login`.")
            })
        }
        Command::Logout { provider } => logout(provider.trim(), context).await,
    }
}

/// The keys in force, and what to say about files and logins that are not used.
pub fn keys(config: &Config) -> (Vec<KeyInUse>, Vec<String>) {
    let usable = models::list(config).into_iter().filter(Listing::is_set_up);
    let keys = usable.map(|provider| KeyInUse { source: provider.access.to_string(), provider: provider.id });
    let auth = models::saved_keys(&config.environment);
    let logins = auth.logins().iter().filter_map(|provider| auth.login_notice(provider));
    (keys.collect(), auth.notices.iter().cloned().chain(logins).collect())
}

async fn login(name: Option<String>, context: &Context) -> Result {
    let providers = models::list(&context.config()?);
    let name = match name {
        Some(name) => name,
        None => choose(&providers)?,
    };
    if chatgpt::is_meant(&name) && find(&providers, &name).is_err() {
        return chatgpt::sign_in(context).await;
    }
    let provider = find(&providers, &name)?;
    let Some(cloud) = provider.cloud else { return save_key(provider, &ask_key(provider, "")?, context) };
    if ask::is_attended() {
        cloud::ask_settings(provider, cloud, context)?;
    }
    match cloud {
        Cloud::Azure => save_key(provider, &ask_key(provider, "")?, context)?,
        Cloud::Bedrock => {
            let key = ask_key(provider, ", or nothing to use your AWS login")?;
            if !key.trim().is_empty() {
                save_key(provider, &key, context)?;
            }
        }
        Cloud::Vertex => {}
    }
    cloud::report(provider, context)
}

fn ask_key(provider: &Listing, alternative: &str) -> Result<String> {
    ask::secret(&format!("API key for {}{alternative} (not shown): ", provider.name))
}

fn save_key(provider: &Listing, key: &str, context: &Context) -> Result {
    auth::set(&context.environment, &provider.id, &key.into())?;
    let file = auth::path(&context.environment);
    output::print(&format!("The key for {} is saved in {}.", provider.id, file.display()))?;
    let shadowed = match provider.access {
        Access::Key(KeySource::Config) | Access::Token(KeySource::Config) => {
            format!("`provider.{}.{}` in your config is used before it", provider.id, provider.access)
        }
        Access::Plan => "your ChatGPT sign-in is used before it, until `counsel auth logout chatgpt`".into(),
        _ => return Ok(()),
    };
    output::report_notices(&[Notice::warning(shadowed)]);
    Ok(())
}

fn choose(providers: &[Listing]) -> Result<String> {
    if !ask::is_attended() {
        return Err(Error::usage("a piped key needs its provider", "counsel auth login PROVIDER < FILE"));
    }
    let mut names: Vec<&str> = providers.iter().map(|provider| provider.id.as_str()).collect();
    if let Some(place) = names.iter().position(|name| *name == "openai") {
        names.insert(place + 1, chatgpt::NAME);
    }
    for (number, name) in (1..).zip(&names) {
        output::report(&format!("{number:>3}  {}\n", style::one_line(name, usize::MAX)));
    }
    let answer = ask::line("Provider (number or name): ")?;
    if let Ok(number @ 1..) = answer.trim().parse::<usize>()
        && let Some(name) = names.get(number - 1)
    {
        return Ok((*name).to_owned());
    }
    Ok(answer)
}

async fn logout(name: &str, context: &Context) -> Result {
    // A sign-in is listed under `openai`, and is used before a key.
    if (chatgpt::is_meant(name) || name.eq_ignore_ascii_case("openai")) && chatgpt::is_signed_in(context) {
        return chatgpt::sign_out(context).await;
    }
    let auth = Auth::load(&context.environment);
    let mut ours = auth.list().filter(|(_, source)| **source == KeySource::Counsel).map(|(id, _)| id);
    let provider = ours.find(|id| id.eq_ignore_ascii_case(name)).unwrap_or(name);
    if !auth::remove(&context.environment, provider)? {
        let hint = "`counsel auth list` shows where each key comes from; remove it there";
        return Err(Error::new(format!("counsel has stored no key for `{name}`"), hint));
    }
    output::print(&format!("The stored key for {provider} is removed."))
}
