//! Google's Vertex: a project, a location, and the user's Google login.

use counsel_provider::credential::google::Source;
use counsel_session::Protocol;

use super::setting::Setting;
use crate::models::error::ModelError;
use crate::models::provider::Provider;

const METADATA_HOST: &str = "metadata.google.internal";

pub fn project(provider: &Provider<'_>) -> Result<String, ModelError> {
    let setting = Setting {
        option: "project",
        configured: provider.options().project.as_deref(),
        variables: &["GOOGLE_VERTEX_PROJECT", "GOOGLE_CLOUD_PROJECT"],
        example: "my-project-123",
    };
    if let Some(project) = setting.read(provider)? {
        return Ok(project);
    }
    let of_login = login(provider).and_then(|source| source.project());
    Setting { configured: of_login.as_deref(), ..setting }
        .read(provider)?
        .ok_or_else(|| setting.missing(provider))
}

pub fn location(provider: &Provider<'_>) -> Result<String, ModelError> {
    let usual = if provider.npm().ends_with("/anthropic") { "global" } else { "us-central1" };
    let setting = Setting {
        option: "location",
        configured: provider.options().location.as_deref(),
        variables: &["GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION", "VERTEX_LOCATION"],
        example: usual,
    };
    Ok(setting.read(provider)?.unwrap_or_else(|| usual.into()))
}

pub fn host(provider: &Provider<'_>) -> Result<String, ModelError> {
    Ok(match location(provider)?.as_str() {
        "global" => "aiplatform.googleapis.com".into(),
        continent @ ("us" | "eu") => format!("aiplatform.{continent}.rep.googleapis.com"),
        region => format!("{region}-aiplatform.googleapis.com"),
    })
}

pub fn usual_url(provider: &Provider<'_>, protocol: Protocol) -> Result<String, ModelError> {
    let (version, rest) = match protocol {
        Protocol::Gemini => ("v1beta1", "publishers/google"),
        Protocol::Messages => ("v1", "publishers/anthropic"),
        _ => ("v1", "endpoints/openapi"),
    };
    let (host, project, location) = (host(provider)?, project(provider)?, location(provider)?);
    Ok(format!("https://{host}/{version}/projects/{project}/locations/{location}/{rest}"))
}

/// The file that a variable names, else gcloud's, else the metadata server if config allows it.
pub fn login(provider: &Provider<'_>) -> Option<Source> {
    let environment = &provider.config.environment;
    if let Some(path) = provider.variable(&["GOOGLE_APPLICATION_CREDENTIALS"]) {
        return Some(Source::File(environment.path_from(&provider.config.origin.directory, path)));
    }
    let folder = provider.variable(&["CLOUDSDK_CONFIG"]).unwrap_or(".config/gcloud");
    let file = environment.path_from(environment.home(), folder).join("application_default_credentials.json");
    if file.is_file() {
        return Some(Source::File(file));
    }
    let host = provider.variable(&["GCE_METADATA_HOST"]).unwrap_or(METADATA_HOST);
    (provider.options().metadata_service == Some(true)).then(|| Source::Metadata(host.to_owned()))
}

pub fn no_login(provider: &Provider<'_>) -> ModelError {
    let id = provider.id;
    ModelError::new(
        format!("there is no Google login for provider {id:?}"),
        format!(
            "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS; on a machine with a \
             service account, set provider.{id}.options.metadataService to true"
        ),
    )
}
