//! What must hold after every run, however it ended.

use std::collections::{BTreeSet, HashMap};

use counsel_testkit::*;

use super::models::{Notes, marks};

#[derive(Default)]
struct Account {
    /// What the provider charged for the session, and what counsel last said of it.
    billed: f64,
    recorded: f64,
    /// The part of `billed` that went to `LARGE`, which only advises.
    advice: f64,
    /// Everything that the session is known to have held.
    kept: BTreeSet<u64>,
}

#[derive(Default)]
pub struct Audit {
    accounts: HashMap<String, Account>,
    /// How much of each growing list earlier checks have covered.
    requests: usize,
    bills: usize,
    pids: usize,
    /// The results of verification that earlier checks have seen, by their time.
    results: BTreeSet<u64>,
}

impl Audit {
    /// Checks the latest run, which worked in `session`.
    pub fn check(&mut self, app: &App, session: &str, notes: &Notes, closed: bool) {
        self.no_child_survives(app);
        assert_eq!(app.take_refusals(), [""; 0], "a request was invalid");
        assert_eq!(notes.repeats, [""; 0], "a response or a consultation was bought twice");
        no_command_ran_twice_or_unasked(app, notes);
        let export = app.export_of(session);
        self.nothing_is_lost(app, session, &export, notes.first_mark);
        self.verification_is_honest(app, &export);
        self.budget_holds(app, session, notes.budget);
        self.cost_is_honest(app, session, &export["info"], closed);
    }

    fn no_child_survives(&mut self, app: &App) {
        let pids = app.read("trace/pids");
        for pid in pids.lines().skip(self.pids) {
            wait_until(&format!("process {pid} has ended"), || !is_running(pid));
            self.pids += 1;
        }
    }

    /// Whatever a request has carried was finished by then, and so was whatever an earlier export held.
    fn nothing_is_lost(&mut self, app: &App, session: &str, export: &Value, first_mark: u64) {
        let account = self.accounts.entry(session.to_owned()).or_default();
        for request in app.requests().iter().skip(self.requests) {
            account.kept.extend(marks(&request.history()).filter(|mark| *mark >= first_mark));
            self.requests += 1;
        }
        let held: BTreeSet<u64> = marks(&export.to_string()).collect();
        let lost: Vec<&u64> = account.kept.difference(&held).collect();
        assert!(lost.is_empty(), "the marks {lost:?} are lost from {export:#}");
        account.kept = held;
    }

    /// A result lists every objection that no review has closed, and work is verified only as the check saw it.
    fn verification_is_honest(&mut self, app: &App, export: &Value) {
        let mut open: Vec<&Value> = Vec::new();
        for part in items(&export["messages"]).flat_map(|message| items(&message["parts"])) {
            let review = &part["state"]["metadata"]["consultation"]["review"];
            open.retain(|id| items(&review["closed"]).all(|closure| closure["id"] != **id));
            open.extend(items(&review["objections"]).map(|objection| &objection["id"]));
            let result = &part["state"]["metadata"]["round"]["result"];
            if result.is_null() {
                continue;
            }
            assert_eq!(
                items(&result["objections"]).map(|objection| &objection["id"]).collect::<Vec<_>>(),
                open
            );
            let is_new = self.results.insert(part["state"]["time"]["start"].as_u64().expect("a time"));
            if is_new && result["verified"] == true {
                assert!(open.is_empty(), "verified with {open:?} open");
                assert_eq!(
                    app.sh("cksum ./*.txt 2>&1; true"),
                    app.read("trace/checked"),
                    "verified on other files"
                );
            }
        }
    }

    /// A consultation is sent only if it cannot pass the budget.
    fn budget_holds(&mut self, app: &App, session: &str, budget: Option<f64>) {
        let account = self.accounts.entry(session.to_owned()).or_default();
        let ledger = app.ledger();
        let advice = ledger[self.bills..].iter().filter(|bill| bill.model == wire_id(LARGE));
        let added: f64 = advice.map(Bill::dollars).sum();
        account.advice += added;
        if let Some(budget) = budget {
            assert!(
                added == 0.0 || account.advice <= budget,
                "${} of advice on a budget of ${budget}",
                account.advice
            );
        }
    }

    fn cost_is_honest(&mut self, app: &App, session: &str, info: &Value, closed: bool) {
        const ROUNDING: f64 = 1e-9;
        let (account, ledger) = (self.accounts.entry(session.to_owned()).or_default(), app.ledger());
        let billed: f64 = ledger[self.bills..].iter().map(Bill::dollars).sum();
        let recorded = info["cost"].as_f64().expect("the export has a cost");
        let added = recorded - account.recorded;
        (self.bills, account.billed, account.recorded) = (ledger.len(), account.billed + billed, recorded);
        assert!((-ROUNDING..billed + ROUNDING).contains(&added), "a run billed ${billed} recorded ${added}");
        assert!(
            !closed || info["partial"] == true || account.billed - recorded < ROUNDING,
            "${} was billed, and the session says {info:#}",
            account.billed
        );
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn no_command_ran_twice_or_unasked(app: &App, notes: &Notes) {
    let mut ran = BTreeSet::new();
    for mark in marks(&app.read("trace/ran")) {
        assert!(ran.insert(mark), "the command with mark {mark} ran twice");
        assert!(!notes.forbidden.contains(&mark), "the command with mark {mark} came in a broken response");
    }
}

pub fn check_store(app: &App) {
    let store = rusqlite::Connection::open(app.data().join("counsel.db")).expect("the store opens");
    let verdict = store.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0));
    assert_eq!(verdict.ok().as_deref(), Some("ok"));
}
