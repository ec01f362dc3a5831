//! Sessions that mix every feature, hit at random points by signals and broken streams.
//!
//! `TORTURE_HITS` sets the number of hits and `TORTURE_SEED` the seed. A seed fixes the plan of every hit; the
//! instant at which a signal lands depends on the machine. `--nocapture` shows each plan and a final count.

mod audit;
mod models;
mod undo;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use counsel_testkit::*;
use fastrand::Rng;

use audit::Audit;
use models::{Blow, Models};

/// A store is replaced after this many hits, so that a long run stays quick.
const HITS_PER_STORE: u64 = 25;
const COMPACT: &str = "/compact";
/// Room for a few of `LARGE`'s consultations.
const BUDGET: f64 = 0.6;
/// It notes the files that it saw, and fails in one run of two. It prints how many commands have run, since a review
/// after one more command is no repeat.
const CHECK: &str = "cksum ./*.txt > trace/checked 2>&1; wc -l trace/ran; \
    echo >> trace/checks; [ $(($(wc -l < trace/checks) % 2)) = 0 ]";
const STALL_TIMEOUT_MS: u32 = 1500;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

struct Torture {
    app: App,
    models: Arc<Mutex<Models>>,
    audit: Audit,
    rng: Rng,
    session: String,
}

impl Torture {
    fn new(mut rng: Rng) -> Self {
        let app = app!();
        let models = Arc::new(Mutex::new(Models::new(rng.fork(), app.project.clone())));
        let shared = models.clone();
        app.respond(move |request| shared.lock().expect("the models are sound").answer(request));
        app.write(".gitignore", "trace/\n");
        app.write("trace/ran", "");
        app.write("trace/pids", "");
        app.write("trace/checks", "");
        app.run("Hello").ok();
        let mut torture = Self { session: app.session(), app, models, audit: Audit::default(), rng };
        torture.check(true);
        torture
    }

    fn models(&self) -> MutexGuard<'_, Models> {
        self.models.lock().expect("the models are sound")
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Writes a random config, and returns the executor. A calm run, which has no blow, has nothing that can fail.
    fn reconfigure(&mut self, blow: Option<&Blow>) -> &'static str {
        let (executor, mut advisor) = self.pick(&[
            (SONNET, json!({ "model": OPUS })),
            (SONNET, json!({ "model": OPUS })),
            (NEW_SONNET, json!({ "model": NEW_OPUS })),
            (NEW_SONNET, json!(false)),
            (PROXIED, json!({ "model": OPUS })),
            (SMALL, json!({ "model": LARGE, "checkpoints": ["plan", "stuck", "done"] })),
            (REASONER, json!({ "model": LARGE })),
        ]);
        let budget = Some(BUDGET).filter(|_| blow.is_some() && advisor["model"] == LARGE && self.rng.bool());
        if let Some(budget) = budget {
            advisor["budget"] = budget.into();
        }
        self.models().notes.budget = budget;
        let advised = json!({ "advisor": advisor });
        let agents = json!({ "build": advised, "general": advised, "advisor": { "model": LARGE } });
        let mode = self.pick(&["off", "lite", "full", "full"]);
        self.app.configure(json!({ "autoAdvisorMode": mode, "agent": agents }));
        let timeout = if blow.is_some_and(Blow::is_stall) { json!(STALL_TIMEOUT_MS) } else { json!(false) };
        let providers = ["anthropic", "proxy", "local", "remote"]
            .map(|id| (id, json!({ "options": { "chunkTimeout": timeout } })));
        let mut config = json!({ "provider": Value::from_iter(providers) });
        if blow.is_some() && self.rng.bool() {
            config["verify"] = json!({ "check": CHECK, "review": self.rng.bool(), "takeover": true, "rounds": self.rng.u8(..2) });
        }
        self.app.configure_user(config);
        executor
    }

    /// Runs one turn into a blow, and a calm one after it. Returns the kind of blow if it landed.
    fn round(&mut self) -> Option<&'static str> {
        let error = Fault::Error("overloaded_error".into(), "Overloaded".into());
        let fault = self.pick(&[Fault::Cut, Fault::Reset, Fault::Stall, Fault::Garbage, error]);
        let (kill, interrupt, stream) =
            (Blow::Signal(Signal::KILL), Blow::Signal(Signal::INT), Blow::Stream(fault));
        let blow = self.pick(&[kill.clone(), kill, interrupt, stream.clone(), stream, Blow::TooManyRequests]);
        let executor = self.reconfigure(Some(&blow));
        let opening = self.pick(&["", "", "", "", "", "", "", "@advisor ", "/red-team ", COMPACT]);
        let at = if opening.is_empty() { self.rng.usize(..7) } else { 0 };
        let mark = self.models().begin(Some((blow.clone(), at)));
        let prompt = if opening == COMPACT { COMPACT.to_owned() } else { format!("{opening}{mark}") };
        let session = self.session.clone();
        let (continued, forked) = (["--session", &session], ["--session", &session, "--fork"]);
        let start = if opening == COMPACT {
            &continued[..]
        } else {
            self.pick(&[&continued[..], &continued, &forked, &[]])
        };
        let arguments = [&["run", "--auto", "--model", executor], start, &[&prompt]].concat();
        println!("{} at request {at} of {arguments:?}", blow.name());

        let known = self.app.sessions();
        let mut run = self.app.spawn(arguments);
        if let Blow::Signal(signal) = blow {
            // Counting from the request before makes the first of these points the start-up.
            while self.models().requests() < at && !run.has_ended() {
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(Duration::from_micros(self.rng.u64(..60_000)));
            run.signal(signal);
        }
        let ended = run.finish().omits("panicked");
        let landed = self.models().struck() || ended.status == 130 || ended.status < 0;
        assert!([0, 1, 3, 4, 130, -2, -9].contains(&ended.status), "status {}\n{ended}", ended.status);
        let is_refused = ended.to_string().contains("budget of");
        assert!(ended.status != 1 || is_refused || self.models().may_fail(), "a needless failure\n{ended}");
        self.session = self.app.sessions().into_iter().find(|id| !known.contains(id)).unwrap_or(session);
        self.check(ended.status != -9);
        if self.rng.u8(..4) == 0 {
            undo::spares_what_the_user_did_since(&self.app, &self.session, &mark);
        }

        let executor = self.reconfigure(None);
        let prompt = self.models().begin(None);
        self.app.counsel(["run", "--model", executor, "--session", &self.session, &prompt]).ok();
        self.check(true);
        landed.then(|| blow.name())
    }

    /// A log is `closed` unless its writer was killed and no run has recovered it yet.
    fn check(&mut self, closed: bool) {
        let notes = self.models().notes.clone();
        self.audit.check(&self.app, &self.session, &notes, closed);
    }
}

#[test]
fn no_hit_loses_work_repeats_work_hides_cost_or_bricks_a_session() {
    let (wanted, seed) = (setting("TORTURE_HITS", 16), setting("TORTURE_SEED", 1));
    println!("seed {seed}");
    let mut rng = Rng::with_seed(seed);
    let mut hits = BTreeMap::<&str, u64>::new();
    let mut met = BTreeMap::<String, usize>::new();
    while let left @ 1.. = wanted - hits.values().sum::<u64>() {
        let mut torture = Torture::new(rng.fork());
        let landed = std::iter::repeat_with(|| torture.round()).flatten();
        landed.take(left.min(HITS_PER_STORE) as usize).for_each(|blow| *hits.entry(blow).or_default() += 1);
        audit::check_store(&torture.app);
        for kind in torture.app.recorded(&["kind", "transport"]) {
            *met.entry(kind).or_default() += 1;
        }
        *met.entry("checks".into()).or_default() += torture.app.read("trace/checks").len();
        let requests = torture.app.requests();
        *met.entry("requests".into()).or_default() += requests.len();
        *met.entry("summaries".into()).or_default() +=
            requests.iter().filter(|request| models::wants_summary(request)).count();
    }
    println!("hits: {hits:?}\nmet: {met:?}");
}
