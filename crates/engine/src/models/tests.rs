//! Resolution against config files in a scratch home. Nothing is sent.

use std::fs;
use std::time::Duration;

use counsel_config::{Config, Environment, auth};
use counsel_provider::{Credential, Vendor};
use counsel_session::Protocol;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const SONNET: &str = "anthropic/claude-sonnet-4-6";

struct Home(TempDir);

impl Home {
    fn with(config: Value) -> Self {
        let home = Self(TempDir::new().unwrap());
        home.write(".config/opencode/opencode.json", &config);
        home.write("project/opencode.json", &json!({}));
        home
    }

    fn write(&self, path: &str, content: &Value) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
    }

    fn load(&self, variables: &[(&str, &str)]) -> Config {
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        counsel_config::load(
            &Environment::new(self.0.path(), variables),
            &self.0.path().join("project"),
            false,
        )
        .unwrap()
    }
}

fn target(config: &Config, name: &str) -> Target {
    resolve(config, &parse(name).unwrap()).unwrap()
}

fn refusal(config: &Config, name: &str) -> String {
    parse(name).and_then(|reference| resolve(config, &reference)).unwrap_err().to_string()
}

fn secret(config: &Config, name: &str) -> String {
    match target(config, name).endpoint.host.credential {
        Some(Credential::Key(key)) => format!("key {}", key.expose_secret()),
        Some(Credential::Bearer(token)) => format!("token {}", token.expose_secret()),
        Some(other) => format!("{other:?}"),
        None => "none".into(),
    }
}

#[test]
fn each_source_of_a_key_beats_the_one_before() {
    let home = Home::with(json!({}));
    let variables = [("ANTHROPIC_API_KEY", "variable"), ("ANTHROPIC_AUTH_TOKEN", "bearer")];
    assert_eq!(secret(&home.load(&variables[..1]), SONNET), "key variable");
    assert_eq!(secret(&home.load(&variables), SONNET), "token bearer");
    home.write(".local/share/opencode/auth.json", &json!({"anthropic": {"type": "api", "key": "theirs"}}));
    let config = home.load(&variables);
    assert_eq!(secret(&config, SONNET), "key theirs");
    auth::set(&config.environment, "anthropic", &"ours".into()).unwrap();
    assert_eq!(secret(&config, SONNET), "key ours");
    home.write(
        ".config/opencode/opencode.json",
        &json!({"provider": {"anthropic": {"options": {"apiKey": "set"}}}}),
    );
    assert_eq!(secret(&home.load(&variables), SONNET), "key set");
}

#[test]
fn one_providers_key_never_serves_another() {
    let gateway = json!({"npm": "@ai-sdk/anthropic", "options": {"baseURL": "http://127.0.0.1/v1"}});
    let home =
        Home::with(json!({"provider": {"gateway": gateway, "office": {"api": "http://127.0.0.1/v1"}}}));
    let config = home.load(&[("ANTHROPIC_API_KEY", "a"), ("ANTHROPIC_AUTH_TOKEN", "b")]);
    assert_eq!([secret(&config, "gateway/claude-opus-5"), secret(&config, "office/qwen3")], ["none"; 2]);
    assert!(
        refusal(&config, "openai/gpt-5.5").contains("set OPENAI_API_KEY, or run `counsel auth login openai`")
    );
}

#[test]
fn only_anthropics_own_address_with_a_key_carries_the_native_advisor() {
    let home = Home::with(json!({}));
    let endpoint = |variables: &[_]| target(&home.load(variables), SONNET).endpoint;
    assert_eq!(endpoint(&[("ANTHROPIC_API_KEY", "a")]).accepts_advice_blocks(), Ok(()));
    assert!(endpoint(&[("ANTHROPIC_AUTH_TOKEN", "a")]).accepts_advice_blocks().is_err());
    for url in ["http://127.0.0.1/relay", "http://127.0.0.1/relay/v1"] {
        let relayed = endpoint(&[("ANTHROPIC_API_KEY", "a"), ("ANTHROPIC_BASE_URL", url)]);
        assert_eq!(relayed.host.base_url.as_str(), "http://127.0.0.1/relay/v1");
        assert!(relayed.accepts_advice_blocks().unwrap_err().to_string().contains("nativeAdvisor"));
    }
}

#[test]
fn what_cannot_be_used_says_what_to_change() {
    let home = Home::with(json!({
        "disabled_providers": ["groq"],
        "provider": {
            "cloud": {"npm": "@ai-sdk/cohere"},
            "nowhere": {},
            "typo": {"options": {"baseURL": "localhost:8080"}},
            "ollama": {"whitelist": ["a", "b"], "blacklist": ["b"]},
        },
    }));
    home.write(
        "project/opencode.json",
        &json!({"provider": {"vllm": {"options": {"baseURL": "http://127.0.0.1"}}}}),
    );
    let config = home.load(&[]);
    let cases = [
        ("sonnet", "provider/model"),
        ("acme/x", "no provider \"acme\""),
        ("groq/x", "disabled_providers"),
        ("cloud/x", "@ai-sdk/cohere"),
        ("nowhere/x", "options.baseURL"),
        ("typo/x", "provider.typo.options.baseURL is not a URL"),
        ("ollama/b", "blacklist"),
        ("ollama/c", "whitelist"),
        ("vllm/x", "counsel trust"),
    ];
    for (name, wanted) in cases {
        assert!(refusal(&config, name).contains(wanted), "{}", refusal(&config, name));
    }
    assert_eq!(describe(&config, &parse("ollama/a").unwrap()).price(0), None);
}

#[test]
fn config_changes_a_model_field_by_field() {
    let changed = json!({
        "id": "gpt-5.5", "limit": {"context": 100_000}, "cost": {"output": 0.1},
        "variants": {"low": {"disabled": true}, "terse": {"textVerbosity": "low"}},
    });
    let config = Home::with(json!({"provider": {"openai": {"models": {"mine": changed}}}})).load(&[]);
    let model = describe(&config, &parse("openai/mine").unwrap());
    assert_eq!(
        (model.limits.context, model.limits.input, model.limits.output),
        (Some(100_000), None, Some(128_000))
    );
    assert!(model.variants.contains_key("terse") && !model.variants.contains_key("low"));
    let price = model.price(500_000).unwrap();
    assert_eq!([model.wire_id, price.input.to_string(), price.output.to_string()], ["gpt-5.5", "5", "0.1"]);
}

#[test]
fn claude_behind_a_gateway_has_its_limits_and_only_the_price_that_config_gives() {
    let models = json!({"claude-opus-5": {"cost": {"input": 6, "output": 30}}});
    let config = Home::with(json!({"provider": {"gateway": {"models": models}}})).load(&[]);
    let model = |name| describe(&config, &parse(name).unwrap());
    let unpriced = model("gateway/claude-haiku-4-5");
    assert_eq!((unpriced.limits.context, unpriced.prices), (Some(200_000), None));
    let dated = model("gateway/claude-opus-5-20260724");
    assert_eq!(dated.price(0).unwrap().input, 6.into());
    assert_eq!(dated.wire_id, "claude-opus-5-20260724");
}

#[test]
fn provider_options_reach_the_endpoint() {
    let options = json!({"baseURL": "http://127.0.0.1/v1", "chunkTimeout": 500, "includeUsage": true});
    let models = json!({"other": {"provider": {"npm": "@ai-sdk/openai"}}});
    let home = Home::with(
        json!({"provider": {"mine": {"npm": "@ai-sdk/mistral", "options": options, "models": models}}}),
    );
    let config = home.load(&[]);
    let Target { endpoint, .. } = target(&config, "mine/any");
    assert_eq!((endpoint.protocol, endpoint.quirks.vendor), (Protocol::Chat, Vendor::Mistral));
    assert!(endpoint.quirks.include_usage);
    assert_eq!([endpoint.timeouts.header, endpoint.timeouts.chunk], [Some(Duration::from_millis(500)); 2]);
    assert_eq!(target(&config, "mine/other").endpoint.protocol, Protocol::Responses);
}

#[test]
fn the_default_model_is_that_of_the_first_provider_with_a_key() {
    let default = |config, variables: &[_]| {
        default_model(&Home::with(config).load(variables))
            .map_or_else(|error| error.to_string(), |it| it.to_string())
    };
    let keys = [("GROQ_API_KEY", "a"), ("OPENAI_API_KEY", "b")];
    let local = json!({"provider": {"ollama": {"models": {"qwen3": {}}}}});
    assert_eq!(default(json!({"model": "a/b/c"}), &keys), "a/b/c");
    assert!(default(local.clone(), &keys).starts_with("openai/"));
    assert!(default(json!({"enabled_providers": ["groq"]}), &keys).starts_with("groq/"));
    assert_eq!(default(json!({"provider": {"openai": {"whitelist": ["o3"]}}}), &keys), "openai/o3");
    assert_eq!(default(local, &[]), "ollama/qwen3");
    assert!(default(json!({}), &[]).contains("counsel auth login"));
}

#[test]
fn the_list_says_which_providers_are_ready_and_why() {
    let home = Home::with(
        json!({"provider": {"ollama": {"models": {"qwen3": {}}}, "xai": {"blacklist": ["grok-4.7"]}}}),
    );
    let listed = list(&home.load(&[("XAI_API_KEY", "a")]));
    let ready: Vec<_> =
        listed.iter().filter(|it| it.is_ready()).map(|it| format!("{}: {}", it.id, it.access)).collect();
    assert_eq!(ready, ["ollama: no key needed", "xai: XAI_API_KEY"]);
    assert!(listed[1].models.iter().all(|model| model.wire_id != "grok-4.7"));
    assert!(listed[1].default.as_ref().is_some_and(|id| id != "grok-4.7"));
}

/// The address of a request to `name`, which has these options.
fn address(name: &str, options: Value, variables: &[(&str, &str)]) -> String {
    let provider = parse(name).unwrap().provider;
    let config = Home::with(json!({"provider": {provider: {"options": options}}})).load(variables);
    match resolve(&config, &parse(name).unwrap()) {
        Ok(Target { endpoint, model, .. }) => endpoint.host.url(endpoint.protocol, &model.wire_id).into(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn each_route_has_its_address() {
    let key = |mut options: Value| {
        options["apiKey"] = "made-up".into();
        options
    };
    let team = json!({"resourceName": "Team"});
    let cases = [
        ("opencode/claude-sonnet-4-6", json!({}), "opencode.ai/inference/anthropic/v1/messages"),
        ("opencode-go/glm-5.3", json!({}), "opencode.ai/inference/go/openai/v1/chat/completions"),
        ("xai/grok-4.7", json!({}), "api.x.ai/v1/responses"),
        (
            "google/g",
            json!({}),
            "generativelanguage.googleapis.com/v1beta/models/g:streamGenerateContent?alt=sse",
        ),
        (
            "google/g",
            json!({"baseURL": "https://relay.test/v1beta/openai/"}),
            "relay.test/v1beta/openai/chat/completions",
        ),
        ("azure/gpt-5.5", team.clone(), "team.openai.azure.com/openai/v1/responses"),
        ("azure/grok-4.7", team.clone(), "team.openai.azure.com/openai/v1/chat/completions"),
        ("azure/claude-opus-5", team.clone(), "team.services.ai.azure.com/anthropic/v1/messages"),
        ("azure/claude-opus-9", team.clone(), "team.services.ai.azure.com/anthropic/v1/messages"),
        ("azure-cognitive-services/o3", team, "team.cognitiveservices.azure.com/openai/v1/responses"),
        (
            "azure/o3",
            json!({"baseURL": "https://t.openai.azure.com/"}),
            "t.openai.azure.com/openai/v1/responses",
        ),
        (
            "azure/a?b",
            json!({"resourceName": "t", "useDeploymentBasedUrls": true}),
            "t.openai.azure.com/openai/deployments/a%3Fb/chat/completions?api-version=2024-10-21",
        ),
        (
            "amazon-bedrock/anthropic.claude-sonnet-5",
            json!({"region": "ap-southeast-2"}),
            "bedrock-runtime.ap-southeast-2.amazonaws.com/model/au.anthropic.claude-sonnet-5/converse-stream",
        ),
        (
            "amazon-bedrock/arn:aws:bedrock:us-east-1:1:profile/x",
            json!({"endpoint": "https://private.test"}),
            "private.test/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aprofile%2Fx/converse-stream",
        ),
        ("amazon-bedrock/openai.gpt-oss-20b", json!({}), "bedrock-mantle.us-east-1.api.aws/v1/responses"),
        (
            "google-vertex/g",
            json!({"project": "p"}),
            "us-central1-aiplatform.googleapis.com/v1beta1/projects/p/locations/us-central1/publishers/google/models/\
             g:streamGenerateContent?alt=sse",
        ),
        (
            "google-vertex/claude-opus-5",
            json!({"project": "p", "location": "eu"}),
            "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/anthropic/models/\
             claude-opus-5:streamRawPredict",
        ),
        (
            "google-vertex-anthropic/claude-opus-5@default",
            json!({"project": "p"}),
            "aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic/models/\
             claude-opus-5@default:streamRawPredict",
        ),
        (
            "google-vertex/xai/grok-4.7",
            json!({"project": "p", "location": "global"}),
            "aiplatform.googleapis.com/v1/projects/p/locations/global/endpoints/openapi/chat/completions",
        ),
    ];
    for (name, options, wanted) in cases {
        assert_eq!(address(name, key(options), &[]), format!("https://{wanted}"), "{name}");
    }
}

#[test]
fn a_cloud_that_lacks_a_setting_names_it() {
    let cases = [
        ("azure/o3", json!({}), vec![("AZURE_RESOURCE_NAME", "team")], "set AZURE_API_KEY,"),
        (
            "azure/o3",
            json!({"apiKey": "k"}),
            vec![],
            "provider.azure.options.resourceName in config, or AZURE_RESOURCE_NAME",
        ),
        (
            "azure/o3",
            json!({"apiKey": "k", "resourceName": "elsewhere.test/"}),
            vec![],
            "options.resourceName holds",
        ),
        ("amazon-bedrock/x", json!({}), vec![], "options.metadataService"),
        ("amazon-bedrock/x", json!({"profile": "wrok"}), vec![], "profile \"wrok\" has no credentials"),
        ("amazon-bedrock/x", json!({"apiKey": "k"}), vec![("AWS_REGION", "eu west")], "AWS_REGION holds"),
        ("google-vertex/x", json!({"project": "p"}), vec![], "gcloud auth application-default login"),
        ("google-vertex/x", json!({"authToken": "t"}), vec![], "options.project"),
        ("mine/x", json!({"baseURL": "https://${MY_HOST}/v1"}), vec![], "needs the variable MY_HOST"),
        (
            "anthropic/x",
            json!({}),
            vec![("ANTHROPIC_AUTH_TOKEN", "sk-ant-oat-made-up")],
            "Claude subscription",
        ),
    ];
    for (name, options, variables, wanted) in cases {
        let told = address(name, options, &variables);
        assert!(told.contains(wanted), "{told}");
    }
}

#[test]
fn a_login_at_a_cloud_picks_no_model_by_itself() {
    let keys = [("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b")];
    assert!(default_model(&Home::with(json!({})).load(&keys)).is_err());
    let chosen = Home::with(json!({"provider": {"amazon-bedrock": {}}})).load(&keys);
    assert_eq!(default_model(&chosen).unwrap().provider, "amazon-bedrock");
}

#[test]
fn a_deployment_and_a_regional_id_have_their_models_prices() {
    let azure = json!({"models": {"gpt-5.5": {"id": "team-large"}}});
    let config = Home::with(json!({"provider": {"azure": azure}})).load(&[("AWS_REGION", "eu-west-1")]);
    let model = |name| describe(&config, &parse(name).unwrap());
    assert_eq!(model("azure/gpt-5.5").wire_id, "team-large");
    assert!(model("azure/gpt-5.5").prices.is_some());
    let regional = model("amazon-bedrock/eu.anthropic.claude-sonnet-5");
    assert_eq!(model("amazon-bedrock/anthropic.claude-sonnet-5").prices, regional.prices);
    assert!(regional.prices.is_some());
}

#[test]
fn a_response_without_content_has_a_limit_unless_the_user_sets_their_own() {
    let content = |options: Value| {
        let config = Home::with(json!({"provider": {"anthropic": {"options": options}}}));
        target(&config.load(&[("ANTHROPIC_API_KEY", "a")]), SONNET).endpoint.timeouts.content
    };
    assert_eq!(content(json!({})), Some(Duration::from_secs(900)));
    assert_eq!(content(json!({"timeout": false})), None);
}
