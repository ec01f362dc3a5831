//! `counsel auth`

use counsel_api::Notice;
use counsel_config::Config;
use counsel_config::auth::{self, Auth, KeySource};
use counsel_engine::models::{self, Access, Listing};
use serde::Serialize;

use super::models::{find, is_set_up};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, Format};
use crate::table::Column::Text;
use crate::table::Table;
use crate::{ask, style};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store an API key, which is typed unseen or piped in
    Login {
        /// Such as `anthropic`; asked for if it is left out
        provider: Option<String>,
        /// The same, as OpenCode writes it
        #[arg(short = 'p', long = "provider", hide = true, conflicts_with = "provider")]
        flag: Option<String>,
    },
    /// Show which providers have a key, and where it comes from
    #[command(visible_alias = "ls")]
    List(Format),
    /// Remove a stored key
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

pub fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Login { provider, flag } => login(provider.or(flag), context),
        Command::List(format) => {
            let (keys, notices) = keys(&context.config()?);
            output::report_notices(&notices.iter().map(Notice::warning).collect::<Vec<_>>());
            format.print(&keys, |keys| {
                let rows = keys.iter().map(|key| [key.provider.clone(), key.source.clone()]);
                Table::new([Text("Provider"), Text("Key from")], rows)
                    .or("No keys. Add one with `counsel auth login`.")
            })
        }
        Command::Logout { provider } => logout(provider.trim(), context),
    }
}

/// The keys in force, and what to say about files and logins that are not used.
pub fn keys(config: &Config) -> (Vec<KeyInUse>, Vec<String>) {
    let usable = models::list(config).into_iter().filter(is_set_up);
    let keys = usable.map(|provider| KeyInUse { source: provider.access.to_string(), provider: provider.id });
    let auth = Auth::load(&config.environment);
    let logins = auth.logins().iter().filter_map(|provider| auth.login_notice(provider));
    (keys.collect(), auth.notices.iter().cloned().chain(logins).collect())
}

fn login(name: Option<String>, context: &Context) -> Result {
    let providers = models::list(&context.config()?);
    let provider = match name {
        Some(name) => find(&providers, &name)?,
        None => choose(&providers)?,
    };
    let key = ask::secret(&format!("API key for {} (not shown): ", provider.name))?;
    auth::set(&context.environment, &provider.id, &key.into())?;
    let file = auth::path(&context.environment);
    output::print(&format!("The key for {} is saved in {}.", provider.id, file.display()))?;
    if let Access::Key(KeySource::Config) | Access::Token(KeySource::Config) = provider.access {
        let shadowed =
            format!("`provider.{}.{}` in your config is used before it", provider.id, provider.access);
        output::report_notices(&[Notice::warning(shadowed)]);
    }
    Ok(())
}

fn choose(providers: &[Listing]) -> Result<&Listing> {
    if !ask::is_attended() {
        return Err(Error::usage("a piped key needs its provider", "counsel auth login PROVIDER < FILE"));
    }
    for (number, provider) in (1..).zip(providers) {
        output::report(&format!("{number:>3}  {}\n", style::one_line(&provider.id, usize::MAX)));
    }
    let answer = ask::line("Provider (number or name): ")?;
    if let Ok(number @ 1..) = answer.trim().parse::<usize>()
        && let Some(provider) = providers.get(number - 1)
    {
        return Ok(provider);
    }
    find(providers, &answer)
}

fn logout(name: &str, context: &Context) -> Result {
    let auth = Auth::load(&context.environment);
    let mut ours = auth.list().filter(|(_, source)| **source == KeySource::Counsel).map(|(id, _)| id);
    let provider = ours.find(|id| id.eq_ignore_ascii_case(name)).unwrap_or(name);
    if !auth::remove(&context.environment, provider)? {
        let hint = "`counsel auth list` shows where each key comes from; remove it there";
        return Err(Error::new(format!("counsel has stored no key for `{name}`"), hint));
    }
    output::print(&format!("The stored key for {provider} is removed."))
}
