//! Azure: a resource, and two generations of addresses.

use url::Url;

use super::setting::Setting;
use crate::models::error::ModelError;
use crate::models::provider::Provider;

const COGNITIVE: &str = "azure-cognitive-services";
/// The older addresses need a version, and this is their last stable one.
const DATED_VERSION: &str = "2024-10-21";

pub fn resource(provider: &Provider<'_>) -> Result<String, ModelError> {
    let variable = if provider.id == COGNITIVE {
        "AZURE_COGNITIVE_SERVICES_RESOURCE_NAME"
    } else {
        "AZURE_RESOURCE_NAME"
    };
    let setting = Setting {
        option: "resourceName",
        configured: provider.options().resource_name.as_deref(),
        variables: &[variable],
        example: "my-team, for my-team.openai.azure.com",
    };
    setting.read(provider)?.ok_or_else(|| setting.missing(provider))
}

pub fn usual_url(provider: &Provider<'_>, is_claude: bool) -> Result<String, ModelError> {
    let rest = match provider.id {
        _ if is_claude => "services.ai.azure.com/anthropic/v1",
        COGNITIVE => "cognitiveservices.azure.com/openai",
        _ => "openai.azure.com/openai",
    };
    Ok(format!("https://{}.{rest}", resource(provider)?))
}

pub fn is_by_deployment(provider: &Provider<'_>) -> bool {
    provider.options().use_deployment_based_urls == Some(true)
}

/// Gives an address of OpenAI's models its version, in the form that its generation wants.
pub fn add_version(provider: &Provider<'_>, url: &mut Url) {
    let mut path = url.path().trim_end_matches('/').to_owned();
    // The portal shows a resource's address without any path.
    if path.is_empty() && url.domain().is_some_and(|domain| domain.ends_with(".azure.com")) {
        path = "/openai".into();
    }
    let mut version = provider.options().api_version.as_deref();
    if is_by_deployment(provider) {
        path = path.trim_end_matches("/v1").to_owned();
        version = version.or(Some(DATED_VERSION));
    } else if path.ends_with("/openai") {
        path += "/v1";
    }
    url.set_path(&path);
    if let Some(version) = version
        && !url.query_pairs().any(|(name, _)| name == "api-version")
    {
        url.query_pairs_mut().append_pair("api-version", version.trim());
    }
}
