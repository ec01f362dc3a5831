//! Completes an error's message with who failed and what to do, and makes it safe to show.

use crate::mask::Mask;
use crate::retry::LONGEST_WAIT;
use crate::{Credential, Endpoint, Error, ErrorKind, Service};

const LONGEST_MESSAGE: usize = 600;

/// Words in an error, in lower case, and the step that they call for. `{options}` is the provider's options.
const STEPS: [(&str, &str); 7] = [
    (
        "anthropic-workspace-id",
        "Name the key's workspace in config: set {options}.headers to {\"anthropic-workspace-id\": \"wrkspc_…\"}.",
    ),
    ("freetiererror", "Zen's free models serve OpenCode only. Choose one that `counsel models` lists."),
    (
        "subscription_sharing_usage_limit_exceeded",
        "The ChatGPT plan is used up for now. Wait, or choose another model.",
    ),
    (
        "subscription_sharing_user_not_eligible",
        "This ChatGPT plan cannot be shared with other programs. Run `counsel auth logout openai`, and use an API key.",
    ),
    (
        "subscription_sharing_unsupported_capability",
        "A ChatGPT plan does not offer this. `counsel models openai` lists its models; check the model's options too.",
    ),
    ("api-version", "Check {options}.apiVersion."),
    ("api version", "Check {options}.apiVersion."),
];

pub(crate) fn explain(error: Error, endpoint: &Endpoint, mask: &Mask) -> Error {
    let masked = mask.apply(&error.message);
    let words = masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    let (cause, rest) = line.split_at(line.floor_char_boundary(LONGEST_MESSAGE));
    let stop = if rest.is_empty() { "." } else { "…" };
    let mut message = format!("{} {}{stop}", endpoint.provider, cause.trim_end_matches(['.', ':']));
    if let Some(step) = next_step(&error, endpoint) {
        message = format!("{message} {step}");
    }
    Error { message, ..error }
}

fn next_step(error: &Error, endpoint: &Endpoint) -> Option<String> {
    let options = format!("provider.{}.options", endpoint.provider);
    let said = error.message.to_lowercase();
    if let Some((_, step)) = STEPS.iter().find(|(words, _)| said.contains(words)) {
        return Some(step.replace("{options}", &options));
    }
    let is_unknown_to_bedrock = said.contains("model identifier") || said.contains("inference profile");
    match (error.kind, error.status) {
        // Without a status, the credential could not be had, and the message says why.
        (ErrorKind::Auth, None) if endpoint.host.credential.as_ref().is_some_and(Credential::expires) => None,
        (ErrorKind::Auth, _) => Some(check_credential(endpoint, &options)),
        (ErrorKind::Transient { retry_after: Some(wait) }, _) if wait > LONGEST_WAIT => {
            Some(format!("Try again in {} minutes.", wait.as_secs().div_ceil(60)))
        }
        (ErrorKind::AdvisorUnsupported, _) => Some("Set the advisor's transport to \"portable\".".into()),
        (ErrorKind::Other | ErrorKind::Unavailable, Some(402 | 429)) => {
            Some("Check the account's credit and limits.".into())
        }
        (ErrorKind::Other, Some(404)) => Some(check_model(endpoint, &options)),
        (ErrorKind::Other, Some(400)) if is_unknown_to_bedrock => Some(check_model(endpoint, &options)),
        _ => None,
    }
}

fn check_credential(endpoint: &Endpoint, options: &str) -> String {
    let key = format!("Check the key, or set another with `counsel auth login {}`.", endpoint.provider);
    match (&endpoint.host.credential, &endpoint.host.service) {
        (Some(Credential::ChatGpt(_)), _) => "Sign in again with `counsel auth login chatgpt`.".into(),
        (Some(Credential::Aws(source)), Service::Bedrock { region, .. }) => format!(
            "Check that {source} is current and may use this model in {region}. {options}.profile and \
             {options}.region choose others."
        ),
        (Some(Credential::Google(source)), _) => format!(
            "Check that {source} may use Vertex AI in the project that {options}.project names, or run \
             `gcloud auth application-default login`."
        ),
        (_, Service::Bedrock { region, .. }) => {
            format!("{key} It must be one for {region}, which {options}.region sets.")
        }
        (_, Service::Azure { .. }) => {
            format!("{key} It must belong to the resource that {options}.resourceName names.")
        }
        _ => key,
    }
}

fn check_model(endpoint: &Endpoint, options: &str) -> String {
    match &endpoint.host.service {
        Service::Azure { .. } => format!(
            "Azure knows a model by its deployment's name: set that as provider.{}.models.MODEL.id, and check \
             {options}.resourceName.",
            endpoint.provider
        ),
        Service::Bedrock { region, .. } => {
            format!("Check the model's id, and that {region} offers it. {options}.region sets the region.")
        }
        Service::Vertex => format!("Check the model's id, {options}.project and {options}.location."),
        Service::Plain | Service::Zen => {
            format!("Check the model's id, and {options}.baseURL, which includes /v1.")
        }
    }
}

/// The settings that decide where a service's requests go.
pub(crate) fn address_settings(service: &Service) -> &'static str {
    match service {
        Service::Azure { .. } => "resourceName or baseURL",
        Service::Bedrock { .. } => "region or baseURL",
        Service::Vertex => "location or baseURL",
        Service::Plain | Service::Zen => "baseURL",
    }
}
