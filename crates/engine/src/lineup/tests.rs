//! Resolution from plain inputs. Nothing is stored or sent.

use counsel_testkit::{LARGE, OPUS, SMALL, SONNET, Value, assert_has, json};

use super::*;
use crate::fixture;

fn config(project: Value) -> Arc<Config> {
    let app = fixture::app();
    app.configure(project);
    fixture::sessions(&app).config.loaded()
}

fn resolved(config: &Arc<Config>, change: impl FnOnce(&mut LineupInputs<'_>)) -> Result<Lineup> {
    let mut inputs = LineupInputs {
        selection: &Selection::default(),
        tools: &[],
        header: &Header::default(),
        summary: &Summary::default(),
        log: &Log::default(),
        advisor: AdvisorChoice::Configured,
        mode: Mode::Lite,
        sandbox: None,
        mission: Mission::Usual,
        verify: VerifyChoice::default(),
        always_verifies: false,
        caps: Caps::default(),
        earlier_agents: Vec::new(),
        parent: None,
    };
    change(&mut inputs);
    resolve(config, &inputs)
}

#[test]
fn a_pair_of_one_provider_is_native_and_any_other_is_portable() {
    let config = config(json!({ "agent": { "build": { "advisor": { "model": OPUS } } } }));
    let native = resolved(&config, |_| ()).unwrap();
    assert_eq!(
        (native.model().to_string(), native.transport),
        (SONNET.to_owned(), Some(ChosenTransport::Native))
    );

    let other = resolved(&config, |inputs| inputs.advisor = AdvisorChoice::Model(LARGE.into())).unwrap();
    assert!(other.has_portable_advisor());
    assert_eq!(other.advisors.decisions, ModelRef::parse(LARGE));
}

#[test]
fn switching_guidance_off_leaves_the_configured_reviewer() {
    let config = config(json!({ "agent": { "build": { "advisor": { "model": LARGE } } } }));
    let lineup = resolved(&config, |inputs| inputs.advisor = AdvisorChoice::Off).unwrap();
    assert!(lineup.advisors.guidance.is_none() && lineup.transport.is_none());
    assert_eq!(lineup.advisors.decisions, ModelRef::parse(LARGE));
}

#[test]
fn the_budget_is_the_lowest_of_the_agents_that_have_run_the_session() {
    let advisor = |budget: u32| json!({ "advisor": { "model": LARGE, "budget": budget } });
    let config = config(json!({ "agent": { "build": advisor(5), "plan": advisor(2) } }));
    let budget_after = |agents: &[&str]| {
        let agents = agents.iter().map(ToString::to_string).collect();
        resolved(&config, |inputs| inputs.earlier_agents = agents).unwrap().advisors.budget
    };
    assert_eq!(budget_after(&[]), Some(5.into()));
    assert_eq!(budget_after(&["plan", "gone"]), Some(2.into()));
}

#[test]
fn a_budget_needs_a_price() {
    let config =
        config(json!({ "agent": { "build": { "advisor": { "model": "local/other", "budget": 1 } } } }));
    let Err(error) = resolved(&config, |_| ()) else { panic!("it resolved") };
    assert_has(error.message, "provider.local.models.other.cost");
}

#[test]
fn a_lineup_is_logged_only_when_it_changes() {
    let lineup = resolved(&config(json!({ "model": SMALL })), |_| ()).unwrap();
    let body = lineup.entry_for(&Log::default()).unwrap();
    let log = Log::from_iter([counsel_session::Entry { time: 0, body }]);
    assert_eq!(log.lineup().unwrap().executor.to_string(), SMALL);
    assert!(lineup.entry_for(&log).is_none());
    assert!(resolved(&config(json!({})), |_| ()).unwrap().entry_for(&log).is_some());
}
