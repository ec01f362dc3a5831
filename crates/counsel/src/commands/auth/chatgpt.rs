//! `counsel auth login chatgpt`

use counsel_api::Notice;
use counsel_engine::models::{self, Access};
use counsel_provider::credential::chatgpt::State;
use counsel_provider::credential::sign_in::{ISSUER, SignIn};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::{browser, output};

pub const NAME: &str = "chatgpt";

pub fn is_meant(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case(NAME)
}

pub fn is_signed_in(context: &Context) -> bool {
    models::chatgpt_login(&context.environment).state() != State::SignedOut
}

pub async fn sign_in(context: &Context) -> Result {
    let failed =
        |cause| Error::new(format!("the sign-in failed: {cause}"), "run `counsel auth login chatgpt` again");
    let issuer = context.environment.var("COUNSEL_CHATGPT_ISSUER").unwrap_or(ISSUER);
    let sign_in = SignIn::start(models::chatgpt_login(&context.environment), issuer).await.map_err(failed)?;
    output::report(&format!("Sign in at this address, in a browser on this machine:\n\n{}\n\n", sign_in.url));
    browser::open(sign_in.url.as_str(), &context.environment);
    let account = sign_in.finish().await.map_err(failed)?;
    let account = account.map(|email| format!(" as {email}")).unwrap_or_default();
    output::print(&format!("You are signed in{account}. `counsel models openai` lists the plan's models."))?;
    let providers = models::list(&context.config()?);
    if let Some(openai) =
        providers.iter().find(|provider| provider.id == "openai" && provider.access != Access::Plan)
    {
        let shadowed = format!("`provider.openai.{}` in your config is used before it", openai.access);
        output::report_notices(&[Notice::warning(shadowed)]);
    }
    Ok(())
}

pub async fn sign_out(context: &Context) -> Result {
    if let Err(cause) = models::chatgpt_login(&context.environment).sign_out().await? {
        let warning = format!("OpenAI could not be told ({cause}); disconnect counsel in ChatGPT's settings");
        output::report_notices(&[Notice::warning(warning)]);
    }
    output::print("You are signed out of ChatGPT.")
}
