//! Models that improvise. All that they say and run carries a mark, by which the audit finds it again.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use counsel_testkit::*;
use fastrand::Rng;

/// The most responses with calls in one run.
const ACTIONS: usize = 7;
/// Tokens that call for a compaction in a window of 200,000.
const NEARLY_FULL: u64 = 195_000;

#[derive(Clone, Debug)]
pub enum Blow {
    Signal(Signal),
    Stream(Fault),
    TooManyRequests,
}

impl Blow {
    pub fn is_stall(&self) -> bool {
        matches!(self, Self::Stream(Fault::Stall))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Signal(Signal::KILL) => "SIGKILL",
            Self::Signal(_) => "SIGINT",
            Self::Stream(Fault::Cut) => "cut",
            Self::Stream(Fault::Reset) => "reset",
            Self::Stream(Fault::Stall) => "stall",
            Self::Stream(Fault::Garbage) => "garbage",
            Self::Stream(Fault::Error(..)) => "error event",
            Self::TooManyRequests => "429",
        }
    }
}

/// What the models know of the current run.
#[derive(Default)]
struct Run {
    /// The blow and the request that it is meant for; none in a calm run.
    plan: Option<(Blow, usize)>,
    requests: usize,
    actions: usize,
    struck: bool,
    may_fail: bool,
    /// The bodies of requests that must not come again.
    answered: HashSet<String>,
}

pub struct Models {
    rng: Rng,
    marks: u64,
    run: Run,
    /// The native calls that the provider has begun to run.
    resumed: HashSet<String>,
    project: PathBuf,
    pub notes: Notes,
}

/// What the audit needs to know from the models.
#[derive(Clone, Default)]
pub struct Notes {
    /// The mark of the current run's prompt.
    pub first_mark: u64,
    /// The marks of commands in responses that never came whole.
    pub forbidden: Vec<u64>,
    /// Each time that something was bought twice.
    pub repeats: Vec<String>,
    /// The budget for advice in the current run.
    pub budget: Option<f64>,
}

/// The numbers of the marks in `text`.
pub fn marks(text: &str) -> impl Iterator<Item = u64> {
    text.split("mark_").skip(1).filter_map(|rest| rest.split_once('_')?.0.parse().ok())
}

impl Models {
    pub fn new(rng: Rng, project: PathBuf) -> Self {
        Self { rng, marks: 0, run: Run::default(), resumed: HashSet::new(), project, notes: Notes::default() }
    }

    /// Starts a run, and returns its prompt.
    pub fn begin(&mut self, plan: Option<(Blow, usize)>) -> String {
        let actions = if plan.is_some() { ACTIONS } else { 0 };
        self.run = Run { plan, actions, ..Run::default() };
        self.notes.first_mark = self.marks + 1;
        self.mark()
    }

    pub fn requests(&self) -> usize {
        self.run.requests
    }

    pub fn struck(&self) -> bool {
        self.run.struck
    }

    /// Whether the run met something that may rightly end it with an error.
    pub fn may_fail(&self) -> bool {
        self.run.may_fail
    }

    pub fn answer(&mut self, request: &Request) -> Reply {
        let due = self.run.plan.clone().filter(|(_, at)| *at == self.run.requests).map(|(blow, _)| blow);
        self.run.requests += 1;
        if let Some(Blow::TooManyRequests) = due {
            self.run.struck = true;
            return fails(429, "Slow down");
        }
        let pending = request.pending_calls();
        let crowded = self.run.actions > 0 && has_room_to_free(request) && self.rng.u8(0..6) == 0;
        if crowded && due.is_none() && self.rng.bool() {
            return overflows();
        }
        let first_mark = self.marks + 1;
        let (reply, consults) = self.improvise(request, pending.len());
        let broken = matches!(due, Some(Blow::Stream(_)));
        // With a short timeout a busy machine can make any stream look stalled.
        let impatient = self.run.plan.as_ref().is_some_and(|(blow, _)| blow.is_stall());
        let buys_advice = consults || is_advisor(request);
        let is_final = if broken { buys_advice } else { !impatient };
        let body = request.body.to_string();
        if self.run.answered.contains(&body) || !pending.into_iter().all(|call| self.resumed.insert(call)) {
            self.notes.repeats.push(format!("{}: {}", request.model(), request.last_message()));
        }
        self.run.answered.extend(is_final.then_some(body));
        let unreadable = matches!(due, Some(Blow::Stream(Fault::Garbage)));
        self.run.may_fail |= impatient || unreadable || (broken && buys_advice);
        let reply = if crowded && !consults { reply.usage(NEARLY_FULL, 10) } else { reply };
        let reply = reply.in_deltas_of(40).paced(Duration::from_millis(1));
        let Some(Blow::Stream(fault)) = due else { return reply };
        self.run.struck = true;
        self.notes.forbidden.extend(first_mark..=self.marks);
        if consults { reply.then(fault) } else { reply.after_events(self.rng.usize(..12), fault) }
    }

    fn mark(&mut self) -> String {
        self.marks += 1;
        format!("mark_{}_", self.marks)
    }

    /// A reply, and whether it runs a native consultation.
    fn improvise(&mut self, request: &Request, pending: usize) -> (Reply, bool) {
        if is_advisor(request) {
            return (self.advise(request).usage(100, 2000), false);
        }
        let mut reply = (0..pending).fold(nothing(), |reply, _| reply + self.native_result());
        reply = reply + thinks("Let me see.") + says(self.mark());

        if self.run.actions == 0 || wants_summary(request) {
            return (reply, pending > 0);
        }
        self.run.actions -= 1;
        let native = request.advisor_tool().is_some() && self.rng.bool();
        let action = match (native, self.rng.u8(0..3)) {
            (true, 0) if pending == 0 => advisor_call().paused(),
            (true, 1) => advisor_call() + self.command(),
            (true, _) => advisor_call() + self.native_result() + self.act(request),
            (false, _) => self.act(request),
        };
        (reply + action, native || pending > 0)
    }

    fn native_result(&mut self) -> Reply {
        match self.rng.u8(0..4) {
            0 => advisor_error("overloaded"),
            1 => encrypted_advice("c2VhbGVk"),
            _ => advice(&self.mark()),
        }
    }

    fn act(&mut self, request: &Request) -> Reply {
        let mark = self.mark();
        match self.rng.u8(0..12) {
            0 | 1 if request.offers("task") => {
                delegates("general", &mark) + delegates("general", &self.mark())
            }
            2 | 3 if request.offers("advisor") && request.advisor_tool().is_none() => asks_advisor(&mark),
            4 if request.offers("decide") => decides(&mark, &["left", "right"], "It is nearer."),
            5 if request.offers("red_team") => calls("red_team", json!({ "proposal": mark })),
            6 => bash(format!("echo {mark} >> trace/ran; mkdir {mark}; rm -r $(echo {mark})")),
            7 => writes(&format!("{mark}.txt"), "Text.\n") + reads("calc.py"),
            8 => self.command() + self.command(),
            _ => self.command(),
        }
    }

    /// A command that notes that it ran, and leaves a child behind for counsel to end.
    fn command(&mut self) -> Reply {
        let (mark, time) = (self.mark(), self.rng.u8(0..5));
        let child = "sleep 300 > /dev/null 2>&1 & echo $! >> trace/pids";
        bash(format!(
            "echo $$ >> trace/pids; echo {mark} >> trace/ran; {child}; sleep 0.0{time}; echo {mark}"
        ))
    }

    /// Meanwhile the user may save a file.
    fn review(&mut self, request: &Request, luck: u8, mark: &str) -> Reply {
        if self.rng.bool() {
            std::fs::write(self.project.join("meanwhile.txt"), mark).expect("the user saves a file");
        }
        let history = request.history();
        let open = history.split("- O").skip(1).filter_map(|rest| rest.split_once(':'));
        let open: Vec<String> = open.map(|(number, _)| format!("O{number}")).collect();
        match luck {
            1 => reviews(&[mark], &[]),
            2 => reviews(&[], &[]),
            _ => reviews(&[], &open.iter().map(String::as_str).collect::<Vec<_>>()),
        }
    }

    fn advise(&mut self, request: &Request) -> Reply {
        if request.offers("read") && request.results().is_empty() && self.rng.bool() {
            return reads("calc.py");
        }
        let mark = self.mark();
        match self.rng.u8(0..5) {
            0 => says(mark),
            luck if request.offers("review") => self.review(request, luck, &mark),
            1 | 2 if request.offers("write") => writes(&format!("{mark}.txt"), "Better.\n"),
            1 if request.offers("proceed") => calls("proceed", json!({})),
            luck if request.offers("opinion") => opines("FACTUAL", "right", 6 + luck, &mark),
            luck if request.offers("verdict") => {
                judges(if luck == 1 { "FAILS" } else { "HOLDS" }, &mark, "None.")
            }
            _ => says(mark),
        }
    }
}

pub fn wants_summary(request: &Request) -> bool {
    request.last_message().contains("about to be replaced by a summary")
}

/// Whether there is work to compact, and no summary yet that would make another one look futile.
fn has_room_to_free(request: &Request) -> bool {
    !is_advisor(request)
        && !wants_summary(request)
        && request.results().len() > 1
        && !request.history().contains("summary")
}

fn is_advisor(request: &Request) -> bool {
    [OPUS, LARGE].map(wire_id).contains(&request.model())
}
