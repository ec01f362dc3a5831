//! The derived rows say what the logs say, whatever has happened to the sessions.

use std::ops::ControlFlow;

use counsel_session::record::{Consultation, record};
use counsel_session::{
    ConsultCall, ConsultEnd, ConsultStart, ConsultStep, Outcome, Reply, Spend, Subject, Trigger, recovery,
};
use counsel_store::{Filter, Result, Session};
use fastrand::Rng;
use serde_json::json;

use super::*;

const PROJECTS: [&str; 2] = ["/app", "/other"];

fn any_entry(rng: &mut Rng, log: &Log) -> Entry {
    let starts = (0..log.len()).filter(|&pos| matches!(log.body(pos), Some(Body::ConsultStart(_))));
    let start = rng.choice(starts.collect::<Vec<_>>());
    let model = ModelRef::new("acme", "large");
    let body = match (rng.u8(..12), start) {
        (0, _) => Body::Fork { origin: "origin".into() },
        (1, _) => Body::TurnEnd(Outcome::Cancelled),
        (2..5, _) => Body::ConsultStart(ConsultStart {
            id: format!("con_{}", rng.u32(..)),
            message_id: "msg".into(),
            call: None,
            trigger: Trigger::User,
            model,
            subject: match rng.bool() {
                true => Subject::Takeover { session: "child".into() },
                false => Subject::Manual { question: "Why?".into() },
            },
        }),
        (5..7, Some(start)) => Body::ConsultEnd(ConsultEnd::new(start, Reply::Prose("Because.".into()))),
        (7, Some(consultation)) => Body::AutoExecute { consultation, count: rng.u32(..) },
        (_, consultation) => {
            let tokens = Tokens { input: rng.u64(..), cache_write_1h: rng.u64(..9), ..Tokens::default() };
            let role = if rng.bool() { Role::Advisor } else { Role::Executor };
            let cost = ["0.1", "0.000000007", "3", "unknown"][rng.usize(..4)].parse().ok();
            Body::Charge(Charge { cost, consultation, ..Charge::new(role, model, tokens, None) })
        }
    };
    Entry { time: rng.i64(0..20), body }
}

fn change_something(rng: &mut Rng, store: &Store) -> Result<()> {
    let (id, other) = (rng.u8(..6).to_string(), rng.u8(..6).to_string());
    let parent = Some(other.clone()).filter(|_| rng.bool());
    let Ok(log) = store.load(&id) else {
        let copied = store.load(&other).unwrap_or_default();
        return store.create(&Header { parent, ..header(&id) }, copied.summary(), copied.entries());
    };
    match rng.u8(..30) {
        0 => store.delete(&id).map(drop),
        1 => store.update_header(&id, |header| header.parent = parent).map(drop),
        2 => store.update_header(&id, |header| header.project = PROJECTS[rng.usize(..2)].into()).map(drop),
        3 => store.update_header(&id, |header| header.title = format!("Ünder {other}")).map(drop),
        _ => append(store, &id, any_entry(rng, &log)),
    }
}

fn assert_lists_agree(store: &Store, project: &str) -> Result<()> {
    let filter = Filter { project: Some(project), ..Filter::default() };
    let (mut expected, mut unfinished) = (Vec::new(), Vec::new());
    for session in store.list(&filter)? {
        let (id, log) = (&session.header.id, store.load(&session.header.id)?);
        let mut spend = Spend::default();
        for Session { header, summary, .. } in store.descendants(id)?.iter().chain([&session]) {
            spend += summary.spend;
            spend += header.deleted_spend;
        }
        assert_eq!(session.family_spend, spend);
        expected.push((id.clone(), session.header.title.clone(), spend.total, spend.partial));
        if !record(&log).is_empty() && recovery::is_open(&log) {
            unfinished.push(session);
        }
    }
    let mut lines = Vec::new();
    store.each_line(&filter, |line| {
        lines.push((line.id.into(), line.title.into(), line.cost, line.is_partial))
    })?;
    assert_eq!(lines, expected);
    let listed = store.list(&Filter { unfinished: true, ..filter })?;
    assert!(unfinished.iter().all(|session| listed.contains(session)));
    Ok(())
}

fn assert_statistics_agree(store: &Store, project: &str) -> Result<()> {
    let (mut charges, mut consultations, mut spend) = (Vec::new(), Vec::new(), Spend::default());
    for Session { header, .. } in
        store.list(&Filter { project: Some(project), ..Filter::default() })?.iter().rev()
    {
        let log = store.load(&header.id)?;
        for (pos, body) in log.own() {
            if let Body::Charge(charge) = body {
                let (payer, time) = (header.parent.as_ref().unwrap_or(&header.id), log.entries()[pos].time);
                let money =
                    (charge.cost.unwrap_or_default(), charge.is_partial(), charge.role == Role::Advisor);
                charges.push(format!("{payer} {time} {} {money:?} {:?}", charge.model, charge.tokens));
                spend += charge;
            }
        }
        consultations.extend(record(&log).iter().map(|one| (one.time, describe(&header.id, one))));
    }
    let mut stored = Vec::new();
    store.charges(Some(project), 0, |own| {
        let money = (own.cost, own.is_partial, own.is_advice);
        stored.push(format!("{} {} {} {money:?} {:?}", own.payer, own.time, own.model, own.tokens));
    })?;
    stored.sort();
    charges.sort();
    assert_eq!(stored, charges);
    assert_eq!(store.totals(project)?.spend, spend);

    let mut stored = Vec::new();
    store.consultations(project, |session, one| {
        stored.push((one.time, describe(session, one)));
        ControlFlow::Continue(())
    })?;
    consultations.sort_by_key(|(time, _)| *time);
    assert_eq!(stored, consultations);
    Ok(())
}

fn describe(session: &str, consultation: &Consultation<'_>) -> String {
    let mut consultation = Consultation { steps: Vec::new(), ..consultation.clone() };
    // A zero is not stored, so `0.0` comes back as `0`.
    consultation.spend.advisor_unreported.normalize_assign();
    format!("{session} {consultation:?}")
}

#[test]
fn derived_rows_agree_with_the_logs_after_any_changes_and_after_an_upgrade() {
    for seed in 0..6 {
        let (mut rng, (_folder, store)) = (Rng::with_seed(seed), new_store());
        for _ in 0..4 {
            for _ in 0..40 {
                change_something(&mut rng, &store).unwrap();
            }
            let old = in_format_1(&store);
            for store in [&store, &Store::open(old.path()).unwrap()] {
                for project in PROJECTS {
                    assert_lists_agree(store, project).unwrap();
                    assert_statistics_agree(store, project).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_running_consultation_names_its_calls_however_deeply_their_arguments_nest() {
    let (_folder, store) = new_store();
    let start = Body::ConsultStart(ConsultStart {
        id: "con".into(),
        message_id: "msg".into(),
        call: None,
        trigger: Trigger::User,
        model: ModelRef::new("acme", "large"),
        subject: Subject::Manual { question: "Why?".into() },
    });
    create(&store, &header("a"), &[Entry { time: 1, body: start }]);
    // The deepest that a log can hold.
    let nested = (0..122).fold(json!(1), |inner, _| json!([inner]));
    let input = json!({ "pattern": "needle", "other": nested });
    let calls = vec![ConsultCall { name: "grep".into(), input, output: "found".into() }];
    let body = Body::ConsultStep(ConsultStep { start: 0, text: String::new(), calls });
    append(&store, "a", Entry { time: 2, body }).unwrap();

    let mut inputs = Vec::new();
    let note = |_: &str, running: &Consultation<'_>| {
        inputs.extend(running.steps.iter().flat_map(|step| &step.calls).map(|call| call.input.clone()));
        ControlFlow::Continue(())
    };
    store.consultations("/app", note).unwrap();
    assert_eq!(inputs, [json!({ "pattern": "needle" })]);
}

#[test]
fn an_upgrade_passes_over_what_is_damaged_and_calls_its_cost_partial() {
    let (_folder, store) = new_store();
    create(&store, &header("root"), &[charge(1, "1"), charge(2, "2")]);
    create(&store, &child("task", "root"), &[]);
    let old = in_format_1(&store);
    let damage = "UPDATE entries SET body = '{' WHERE position = 1;
        UPDATE sessions SET header = '{', consulted = 1 WHERE id = 'task'";
    rusqlite::Connection::open(old.path().join("counsel.db")).unwrap().execute_batch(damage).unwrap();

    let upgraded = Store::open(old.path()).unwrap();

    let mut charges = Vec::new();
    upgraded.charges(None, 0, |own| charges.push(format!("{} {}", own.cost, own.is_partial))).unwrap();
    assert_eq!(charges, ["1 false", "0 true"]);
    assert!(upgraded.session("root").unwrap().family_spend.partial);
}
