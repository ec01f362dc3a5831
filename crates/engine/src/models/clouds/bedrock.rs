//! Amazon Bedrock: a region, its prefix for model ids, and the user's AWS login.

use counsel_provider::credential::aws::{Keys, Profile, Source};
use counsel_session::Protocol;

use super::setting::Setting;
use crate::models::error::ModelError;
use crate::models::provider::Provider;

const USUAL_REGION: &str = "us-east-1";

pub fn region(provider: &Provider<'_>) -> Result<String, ModelError> {
    let setting = Setting {
        option: "region",
        configured: provider.options().region.as_deref(),
        variables: &["AWS_REGION"],
        example: USUAL_REGION,
    };
    Ok(setting.read(provider)?.unwrap_or_else(|| USUAL_REGION.into()))
}

pub fn usual_url(provider: &Provider<'_>, protocol: Protocol) -> Result<String, ModelError> {
    let region = region(provider)?;
    Ok(match protocol {
        Protocol::Chat | Protocol::Responses => format!("https://bedrock-mantle.{region}.api.aws/openai/v1"),
        Protocol::Messages => format!("https://bedrock-runtime.{region}.amazonaws.com/anthropic/v1"),
        Protocol::Converse | Protocol::Gemini => format!("https://bedrock-runtime.{region}.amazonaws.com"),
    })
}

/// Claude and Nova are served through a group of regions, whose name starts the id. `None` if `id` stays.
pub fn regional_id(provider: &Provider<'_>, id: &str) -> Option<String> {
    let is_claude = id.starts_with("anthropic.claude");
    if !is_claude && !id.starts_with("amazon.nova") {
        return None;
    }
    let region = region(provider).ok()?;
    let prefix = match region.as_str() {
        "ap-northeast-1" | "ap-northeast-3" => "jp",
        "ap-southeast-2" | "ap-southeast-4" if is_claude => "au",
        region if region.starts_with("us-gov-") => "us-gov",
        region if region.starts_with("us-") => "us",
        region if region.starts_with("eu-") => "eu",
        region if region.starts_with("ap-") => "apac",
        _ => return None,
    };
    Some(format!("{prefix}.{id}"))
}

/// A profile in config, else keys in variables, else the profile that AWS's own tools would use.
pub fn login(provider: &Provider<'_>) -> Option<Source> {
    if provider.options().profile.is_none()
        && let Some(id) = provider.variable(&["AWS_ACCESS_KEY_ID"])
        && let Some(secret) = provider.variable(&["AWS_SECRET_ACCESS_KEY"])
    {
        let session = provider.variable(&["AWS_SESSION_TOKEN"]).map(Into::into);
        return Some(Source::Variables(Keys { id: id.to_owned(), secret: secret.into(), session }));
    }
    let profile = profile(provider);
    let has_web_identity =
        profile.name.is_none() && provider.variable(&["AWS_WEB_IDENTITY_TOKEN_FILE"]).is_some();
    (profile.has_credentials() || profile.metadata_service || has_web_identity)
        .then_some(Source::Profile(profile))
}

fn profile(provider: &Provider<'_>) -> Profile {
    let (environment, options) = (&provider.config.environment, provider.options());
    let file = |variable: &str, usual: &str| {
        environment.path_from(environment.home(), provider.variable(&[variable]).unwrap_or(usual))
    };
    Profile {
        name: options
            .profile
            .as_deref()
            .or(provider.variable(&["AWS_PROFILE"]))
            .map(|name| name.trim().to_owned()),
        credentials_file: file("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
        config_file: file("AWS_CONFIG_FILE", ".aws/config"),
        metadata_service: options.metadata_service == Some(true),
    }
}

pub fn no_login(provider: &Provider<'_>) -> ModelError {
    let (id, profile) = (provider.id, profile(provider));
    let Some(name) = &profile.name else {
        return ModelError::new(
            format!("there is no API key and no AWS login for provider {id:?}"),
            format!(
                "set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or \
                 provider.{id}.options.profile; on a machine with a role, set options.metadataService to true"
            ),
        );
    };
    let files = [&profile.credentials_file, &profile.config_file].map(|file| file.display().to_string());
    ModelError::new(
        format!("the AWS profile {name:?} has no credentials in {}", files.join(" or ")),
        format!("check provider.{id}.options.profile and AWS_PROFILE, or run `aws configure`"),
    )
}
