//! The settings that `counsel auth login` asks for on Azure, Bedrock and Vertex.

use counsel_api::Notice;
use counsel_config::edit;
use counsel_engine::models::{self, Listing};
use counsel_provider::catalogue::Cloud;
use counsel_session::ModelRef;
use serde_json::json;

use crate::context::Context;
use crate::error::Result;
use crate::{ask, output};

/// Each option, and the question for it.
fn questions(cloud: Cloud) -> &'static [(&'static str, &'static str)] {
    match cloud {
        Cloud::Azure => &[("resourceName", "Resource, as in NAME.openai.azure.com")],
        Cloud::Bedrock => &[("region", "Region, such as us-east-1"), ("profile", "AWS profile")],
        Cloud::Vertex => &[("project", "Google Cloud project"), ("location", "Location, such as global")],
    }
}

/// Writes the answers to the user's config.
pub fn ask_settings(provider: &Listing, cloud: Cloud, context: &Context) -> Result {
    let folder = context.environment.config_dir();
    for (option, question) in questions(cloud) {
        let answer = ask::line(&format!("{question} (Enter leaves it as it is): "))?;
        if !answer.trim().is_empty() {
            let file =
                edit::set(&folder, &["provider", &provider.id, "options", option], &json!(answer.trim()))?;
            output::print(&format!(
                "provider.{}.options.{option} is set in {}.",
                provider.id,
                file.display()
            ))?;
        }
    }
    // A login at a cloud counts only for a provider that config has.
    if !context.config()?.providers.contains_key(&provider.id) {
        edit::set(&folder, &["provider", &provider.id], &json!({}))?;
    }
    Ok(())
}

/// Says where requests will go, or what they still lack.
pub fn report(provider: &Listing, context: &Context) -> Result {
    let model = ModelRef::new(&provider.id, provider.default.as_deref().unwrap_or("any"));
    match models::resolve(&context.config()?, &model) {
        Ok(target) => output::print(&format!("{} is set up: {}.", provider.id, target.route())),
        // The key is saved, and a script may set the rest later.
        Err(error) if provider.cloud != Some(Cloud::Vertex) => {
            output::report_notices(&[Notice::warning(error.to_string())]);
            Ok(())
        }
        Err(error) => Err(counsel_api::Error::from(error).into()),
    }
}
