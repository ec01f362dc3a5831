//! The base URL of one model's requests.

use counsel_provider::catalogue::{Cloud, Package, Route};
use counsel_session::Protocol;
use url::Url;

use super::clouds::{azure, bedrock, vertex};
use super::error::{ModelError, http_url};
use super::provider::Provider;

const ANTHROPIC_VARIABLE: &str = "ANTHROPIC_BASE_URL";

/// `route` is the model's own, and `package` the one that it uses.
pub(super) fn base_url(provider: &Provider<'_>, route: &Route, package: &Package) -> Result<Url, ModelError> {
    let (text, setting) = match stated(provider, route) {
        Some((text, setting)) => (fill(provider, text)?, setting),
        None => (usual(provider, package)?, format!("the address of provider {}", provider.id)),
    };
    let mut url = http_url(&text, &setting)?;
    let path = url.path().trim_end_matches('/');
    // Anthropic's own tools share the variable and expect it without the version, as local servers print theirs.
    let lacks_version =
        (setting == ANTHROPIC_VARIABLE && !path.ends_with("/v1")) || (path.is_empty() && provider.is_local());
    if lacks_version {
        url.set_path(&format!("{path}/v1"));
    }
    if package.cloud == Some(Cloud::Azure) {
        azure::add_version(provider, &mut url);
    }
    Ok(url)
}

/// Whether requests go to OpenAI itself, or stay on this machine. A ChatGPT sign-in is sent to no gateway.
pub(super) fn is_openai_or_local(provider: &Provider<'_>) -> bool {
    let route = Route::default();
    let Some((text, _)) = stated(provider, &route) else { return true };
    let url = Url::parse(text.trim()).ok();
    matches!(
        url.as_ref().and_then(Url::host_str),
        Some("api.openai.com" | "127.0.0.1" | "localhost" | "[::1]")
    )
}

/// The first address that config or the catalogue gives, and the setting that holds it.
fn stated<'a>(provider: &'a Provider<'_>, route: &'a Route) -> Option<(&'a str, String)> {
    let (id, options) = (provider.id, provider.options());
    let variable = match id {
        "anthropic" => ANTHROPIC_VARIABLE,
        "openai" => "OPENAI_BASE_URL",
        _ => "",
    };
    let endpoint = options.endpoint.as_deref().filter(|_| provider.cloud == Some(Cloud::Bedrock));
    let api = format!("the \"api\" of provider {id}");
    let sources = [
        (endpoint, format!("provider.{id}.options.endpoint")),
        (options.base_url.as_deref(), format!("provider.{id}.options.baseURL")),
        (route.api.as_deref(), api.clone()),
        (provider.configured.and_then(|it| it.api.as_deref()), api.clone()),
        (provider.variable(&[variable]), variable.to_owned()),
        (provider.listed.api.as_deref(), api),
    ];
    sources.into_iter().find_map(|(text, setting)| Some((text?, setting)))
}

fn usual(provider: &Provider<'_>, package: &Package) -> Result<String, ModelError> {
    match provider.cloud {
        Some(Cloud::Azure) => azure::usual_url(provider, package.protocol == Protocol::Messages),
        Some(Cloud::Bedrock) => bedrock::usual_url(provider, package.protocol),
        Some(Cloud::Vertex) => vertex::usual_url(provider, package.protocol),
        None => {
            // A model's own package does not send its provider's key to that package's vendor.
            let url = Package::named(provider.npm()).and_then(|package| package.url);
            url.map(str::to_owned).ok_or_else(|| ModelError::no_url(provider.id))
        }
    }
}

/// Puts a value in place of each `${NAME}`.
fn fill(provider: &Provider<'_>, mut text: &str) -> Result<String, ModelError> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        filled.push_str(before);
        filled.push_str(&placeholder(provider, name)?);
        text = after;
    }
    Ok(filled + text)
}

fn placeholder(provider: &Provider<'_>, name: &str) -> Result<String, ModelError> {
    match name {
        "AZURE_RESOURCE_NAME" | "AZURE_COGNITIVE_SERVICES_RESOURCE_NAME" => azure::resource(provider),
        "AWS_REGION" => bedrock::region(provider),
        "GOOGLE_VERTEX_PROJECT" => vertex::project(provider),
        "GOOGLE_VERTEX_LOCATION" => vertex::location(provider),
        "GOOGLE_VERTEX_ENDPOINT" => vertex::host(provider),
        _ => provider.variable(&[name]).map(str::to_owned).ok_or_else(|| {
            ModelError::new(
                format!("the address of provider {:?} needs the variable {name}", provider.id),
                "set it, or give the whole address as the provider's options.baseURL",
            )
        }),
    }
}
