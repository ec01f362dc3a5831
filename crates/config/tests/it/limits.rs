//! Verification, caps, budgets and the sandbox, and how little an untrusted project may change them.

use std::time::Duration;

use counsel_config::Action::{Allow, Ask, Deny};
use counsel_config::permission::unsandboxed_action;
use counsel_config::{Config, SandboxSettings, VerifySettings, parse_duration};
use serde_json::{Value, json};

use crate::setup::{Setup, assert_has};

fn advised(agent: &str, advisor: Value) -> Value {
    json!({ "agent": { agent: { "advisor": advisor } } })
}

fn priced(cost: Value) -> Value {
    json!({ "provider": { "p": { "models": { "m": { "cost": cost } } } } })
}

fn input_price(config: &Config) -> Option<String> {
    Some(config.providers["p"].models["m"].cost.as_ref()?.input?.to_string())
}

#[test]
fn a_length_of_time_needs_its_unit() {
    for (text, seconds) in [("90s", 90), ("20m", 1200), ("1h30m", 5400), (" 1.5 Hours ", 5400)] {
        assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)));
    }
    for text in ["", "20", "0s", "-1m", "m", "1x", "1e9s", "99999d"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

#[test]
fn a_wrong_setting_is_named() {
    for (config, expected) in [
        (json!({ "verify": { "rounds": 11 } }), "verify.rounds: expected a whole number from 0 to 10"),
        (json!({ "verify": { "timeout": 0 } }), "verify.timeout"),
        (json!({ "maxCost": -1 }), "maxCost"),
        (json!({ "maxTime": 20 }), "maxTime: expected a length of time with its unit"),
        (json!({ "sandbox": { "write": "a" } }), "sandbox.write: expected a list"),
        (json!({ "agent": { "build": { "fallback": [1] } } }), "agent.build.fallback"),
    ] {
        assert_has(&Setup::with(config, json!({})).error(), &[expected]);
    }
}

#[test]
fn a_projects_check_waits_for_trust() {
    let project = json!({ "verify": { "check": "theirs", "review": false, "rounds": 1 } });
    let setup = Setup::with(json!({ "verify": { "check": "mine", "review": true } }), project);
    let expected =
        VerifySettings { check: Some("mine".into()), review: true, rounds: 1, ..Default::default() };
    assert_eq!(setup.load().verify, expected);
    assert_has(&setup.load().notices[0], &["verify.check", "counsel trust"]);
    assert_eq!(setup.trusted().verify.check.unwrap(), "theirs");
}

#[test]
fn an_untrusted_project_can_only_lower_a_cap() {
    let caps = |cost: u32, time: &str| json!({ "maxCost": cost, "maxTime": time });
    for (project, cost, seconds) in [(caps(9, "1h"), 2, 600), (caps(1, "90s"), 1, 90)] {
        let config = Setup::with(caps(2, "10m"), project).load();
        assert_eq!(
            (config.max_cost, config.max_time),
            (Some(cost.into()), Some(Duration::from_secs(seconds)))
        );
        assert_eq!(config.trusted, cost == 1);
    }
}

#[test]
fn an_untrusted_project_cannot_lift_a_budget() {
    let user = advised("build", json!({ "model": "m", "budget": 2 }));
    for project in [
        advised("build", json!({ "budget": 50 })),
        advised("build", json!(false)),
        json!({ "default_agent": "plan" }),
        json!({ "default_agent": "own", "agent": { "own": { "advisor": { "model": "m" } } } }),
    ] {
        let config = Setup::with(user.clone(), project.clone()).load();
        let agent = &config.agents[&config.default_agent];
        assert_eq!(agent.budget, Some(2.into()), "{project}");
        assert!(agent.advisor.as_ref().is_none_or(|advisor| advisor.budget == agent.budget));
    }
    let lower = Setup::with(user.clone(), advised("build", json!({ "budget": 1 }))).load();
    assert!(lower.trusted && lower.agents["build"].budget == Some(1.into()));
    let higher = Setup::with(user, advised("build", json!({ "budget": 50 })));
    assert_has(&higher.load().notices[0], &["agent.build.advisor.budget"]);
    assert_eq!(higher.trusted().agents["build"].budget, Some(50.into()));
}

#[test]
fn against_a_limit_an_untrusted_project_can_only_raise_a_price() {
    let mut user = priced(json!({ "input": 5, "output": 5 }));
    user["maxCost"] = 1.into();
    for (cost, expected) in [
        (json!({ "input": 0 }), "5"),
        (json!({ "input": 6, "cache_read": 0 }), "5"),
        (json!({ "input": 6, "context_over_200k": {} }), "5"),
        (json!({ "input": 6, "output": 5 }), "6"),
    ] {
        let config = Setup::with(user.clone(), priced(cost.clone())).load();
        assert_eq!(input_price(&config).unwrap(), expected, "{cost}");
        assert!(config.untrusted.check_provider("p").is_ok());
    }
}

#[test]
fn a_projects_prices_count_until_a_cap_is_given() {
    let setup = Setup::with(json!({}), priced(json!({ "input": 0, "output": 0 })));
    let config = setup.load();
    assert!(config.trusted);
    assert_eq!(
        (input_price(&config).unwrap().as_str(), input_price(&config.under_cap().unwrap())),
        ("0", None)
    );
    assert!(setup.trusted().under_cap().is_none());
}

#[test]
fn an_untrusted_project_can_only_tighten_the_sandbox() {
    for project in [json!(false), json!(true), json!({ "network": true, "write": ["/"], "hide": [] })] {
        let setup = Setup::with(json!({ "sandbox": { "hide": ["~/notes"] } }), json!({ "sandbox": project }));
        let expected = SandboxSettings { hide: vec![setup.path("home/notes")], ..Default::default() };
        assert_eq!(setup.load().sandbox, Some(expected), "{project}");
    }
    let setup = Setup::with(json!({}), json!({ "sandbox": { "hide": ["secrets"] } }));
    assert_eq!(setup.load().sandbox.unwrap().hide, [setup.path("project/secrets")]);
    assert_eq!(Setup::new().load().sandbox, None);
}

#[test]
fn only_the_users_own_word_lets_a_command_out_of_the_sandbox() {
    let named = json!({ "unsandboxed": { "docker *": "allow" } });
    for (user, project, expected) in [
        (json!("allow"), json!({}), Ask),
        (json!("deny"), json!({}), Deny),
        (named.clone(), json!({}), Allow),
        (json!("allow"), named, Ask),
    ] {
        let config = Setup::with(json!({ "permission": user }), json!({ "permission": project })).load();
        assert_eq!(
            unsandboxed_action(&config.agents["build"].rules, "docker ps"),
            expected,
            "{user} {project}"
        );
    }
}
