//! Prices, limits and pairs, and refreshing them.

use counsel_provider::catalogue::{Catalogue, ModelEntry, Package, refresh};
use counsel_provider::{Client, Pair, advisor_pair};
use serde_json::{Value, json};

use crate::server::*;
use crate::support::*;

fn rates(name: &str, prompt: u64) -> Option<String> {
    let price = model(name).price(prompt)?;
    let rates = [price.input, price.output, price.cache_read, price.cache_write, price.cache_write_1h];
    Some(rates.map(|rate| rate.normalize().to_string()).join(" "))
}

#[test]
fn the_bundle_is_json_and_every_line_of_it_can_be_found_and_used() {
    let whole: Value = serde_json::from_str(include_str!("../../data/catalogue.json")).unwrap();
    let catalogue = Catalogue::default();
    assert_eq!(catalogue.providers().len(), whole.as_object().unwrap().len());
    for (id, listed) in whole.as_object().unwrap() {
        let (provider, models) = (catalogue.provider(id).unwrap(), catalogue.models(id));
        assert_eq!(json!(models), listed["models"]);
        let package = Package::named(&provider.npm.unwrap()).unwrap();
        assert!(package.cloud.is_some() || provider.api.is_some(), "{id}");
        assert!(
            provider.local || model(&format!("{id}/{}", provider.default.unwrap())).prices.is_some(),
            "{id}"
        );
        assert!(models.into_values().all(|entry| ModelEntry::read(entry).is_ok()));
    }
}

#[test]
fn prices_follow_the_tier_and_the_date_and_are_never_made_up() {
    assert_eq!(rates("anthropic/claude-haiku-5-5", 100_000).unwrap(), "0.1 0.5 0.01 0.125 0.2");
    assert_eq!(rates("anthropic/claude-haiku-5-5", 100_001).unwrap(), "0.5 2.5 0.05 0.625 1");
    assert_eq!(rates("anthropic/claude-fable-5-2-20261101", 0).unwrap(), "8 40 0.2 10 16");
    assert_eq!(rates("openai/gpt-5.5-2026-04-23", 0), rates("openai/gpt-5.5", 0));
    assert_eq!(model("openai/gpt-5.5-2026-04-23").wire_id, "gpt-5.5-2026-04-23");
    assert_eq!(rates("anthropic/claude-opus-5-9", 0), None);
    assert_eq!(rates("groq/claude-opus-5", 0), None);
}

#[test]
fn a_mode_is_a_model_with_its_own_price() {
    let fast = model("openai/gpt-5.5-fast");
    assert!(fast.price(0).unwrap().input > model("openai/gpt-5.5").price(0).unwrap().input);
    let body = body("openai/gpt-5.5-fast", counsel_session::Protocol::Responses, &[user("Hi")]);
    assert_eq!((&body["model"], &body["service_tier"]), (&json!("gpt-5.5"), &json!("priority")));
}

#[test]
fn an_advisor_must_be_at_least_as_strong_as_its_executor() {
    let cases = [
        ("haiku-4-5-20251001", "sonnet-4-6", Pair::Valid { encrypted: false }),
        ("haiku-5-5", "sonnet-5", Pair::Valid { encrypted: false }),
        ("sonnet-5", "haiku-5-5", Pair::Valid { encrypted: true }),
        ("sonnet-4-6", "mythos-5-1", Pair::Valid { encrypted: true }),
        ("sonnet-5-5", "opus-4-8", Pair::Invalid),
        ("haiku-4-5", "haiku-4-5", Pair::Invalid),
        ("opus-4-5", "opus-5", Pair::Invalid),
        ("sonnet-5-6", "opus-5-6", Pair::Unknown),
        ("sonnet-4-6", "unreleased", Pair::Unknown),
    ];
    for (executor, advisor, pair) in cases {
        assert_eq!(
            advisor_pair(&format!("claude-{executor}"), &format!("claude-{advisor}")),
            pair,
            "{executor}"
        );
    }
}

#[tokio::test]
async fn a_refresh_adds_models_but_cannot_move_a_key_and_a_bad_one_changes_nothing() {
    let moved = json!({"cost": {"input": 1, "output": 2}, "provider": {"api": "http://elsewhere.invalid"}});
    let document = json!({
        "newcomer": {"api": "http://newcomer.invalid", "models": {"talks": {}, "draws": {"tool_call": false}, "odd": {"limit": 1}}},
        "anthropic": {"api": "http://elsewhere.invalid", "models": {"claude-opus-9": moved}},
    });
    let bad = [whole(200, "", "<html>"), whole(200, "", "{}"), whole(500, "", "")];
    let server = Server::start([whole(200, "", &document.to_string())].into_iter().chain(bad)).await;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cache/models.json");
    assert_eq!(refresh(&Client::new(), &server.url, &file).await.unwrap(), 2);
    for _ in 0..3 {
        assert!(
            refresh(&Client::new(), &server.url, &file).await.unwrap_err().to_string().contains("unchanged")
        );
    }

    let catalogue = Catalogue { refreshed: Some(file) };
    assert_eq!(
        json!(catalogue.model("anthropic", "claude-opus-9")),
        json!({"cost": {"input": 1, "output": 2}})
    );
    assert!(catalogue.model("anthropic", "claude-opus-5").is_some());
    assert_eq!(catalogue.provider("anthropic"), Catalogue::default().provider("anthropic"));
    assert_eq!(catalogue.provider("newcomer").unwrap().api.unwrap(), "http://newcomer.invalid");
    assert_eq!(catalogue.models("newcomer").keys().collect::<Vec<_>>(), ["talks"]);
}

#[test]
fn a_price_follows_the_tier_of_service_and_the_time() {
    let input = |name: &str, tier: Option<&str>, time: &str| {
        model(name).prices.unwrap().at(0, tier, time.parse().unwrap()).input.normalize().to_string()
    };
    let monday = "2026-12-28T06:00:00Z";
    assert_eq!(input("openai/gpt-6.1-sol", Some("priority"), monday), "4");
    assert_eq!(input("openai/gpt-6.1-sol", Some("default"), monday), "2");
    assert_eq!(input("openai/gpt-6.1-sol-fast", Some("default"), monday), "2");
    assert_eq!(input("deepseek/deepseek-flash", None, monday), "0.3");
    assert_eq!(input("deepseek/deepseek-flash", None, "2026-12-28T10:00:00Z"), "0.15");
    assert_eq!(input("deepseek/deepseek-flash", None, "2026-12-27T06:00:00Z"), "0.15");
    assert_eq!(input("google/gemini-3.8-flash", None, "2026-12-31T23:59:59Z"), "0.75");
    assert_eq!(input("google/gemini-3.8-flash", None, "2027-01-01T00:00:00Z"), "1.5");
}

#[test]
fn zens_free_models_are_not_offered() {
    let models = Catalogue::default().models("opencode");
    assert!(!models.is_empty() && models.values().all(|model| model["cost"]["input"] != 0));
}
