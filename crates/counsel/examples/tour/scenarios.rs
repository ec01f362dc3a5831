//! The tour's project, and what the scripted models say in it.

use std::time::Duration;

use counsel_testkit::*;

/// The pair that the first-run set-up proposes.
pub const EXECUTOR: &str = "anthropic/claude-sonnet-5-5";
pub const ADVISOR: &str = "anthropic/claude-opus-5-6";

pub const INTERRUPTED: i32 = 130;
const STOPPED_FOR_THE_USER: i32 = 3;

const SPLIT: &str = "\
# Prints each person's share of a bill, in cents.
cents=$1 people=$2
for person in $(seq \"$people\"); do
    echo $((cents / people))
done
";
const TEST: &str = "\
total=0
for share in $(sh split.sh 1000 3); do total=$((total + share)); done
[ \"$total\" = 1000 ] && echo 'ok: the shares add up' && exit
echo \"FAIL: the shares add up to $total, not 1000\"
exit 1
";
const README: &str = "# Bills\n\nRefunds go back in whole cents, and any odd cent goes to the first payer.\n";
const FIX: &str = "Fix the failing test";
const REFUNDS: &str = "Add refunds";
const DOUBT: &str = "A cent goes missing. I will ask before I change how money is rounded.";
pub const ADVICE: &str = "Integer division drops the remainder. Do not round: give one extra cent to each of the \
                      first `cents % people` shares, so that they always add up.";

pub struct Scenario {
    pub name: &'static str,
    pub about: &'static str,
    script: fn(&App) -> Vec<Run>,
}

/// One prompt, and the exit status that it leads to.
pub struct Run {
    pub prompt: &'static str,
    pub status: i32,
}

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "verify",
        about: "A wrong fix fails the check, a cheat meets an objection, and the advisor takes over",
        script: verify,
    },
    Scenario {
        name: "complete",
        about: "The executor consults the advisor, then fixes a bug",
        script: complete,
    },
    Scenario {
        name: "pause",
        about: "The provider pauses a consultation, and counsel resumes it",
        script: pause,
    },
    Scenario {
        name: "encrypted",
        about: "The advice is encrypted, so only the executor reads it",
        script: encrypted,
    },
    Scenario { name: "error", about: "The advisor is overloaded, and the work goes on", script: error },
    Scenario {
        name: "cancel",
        about: "A consultation is interrupted, and the session goes on",
        script: cancel,
    },
    Scenario { name: "decision", about: "In lite mode you see both views and decide", script: decision },
    Scenario {
        name: "auto",
        about: "In full mode a factual answer with a checked quote is acted on",
        script: auto,
    },
    Scenario {
        name: "red-team",
        about: "An irreversible command fails its review and is held",
        script: red_team,
    },
];

impl Scenario {
    /// Sets up the project and the models' scripts.
    pub fn stage(&self, app: &App) -> Vec<Run> {
        app.write("split.sh", SPLIT);
        app.write("test.sh", TEST);
        app.write("README.md", README);
        app.sh("rm calc.py && git add -A && git commit -qm 'Split bills'");
        app.configure_user(json!({ "model": EXECUTOR }));
        (self.script)(app)
    }
}

fn run(prompt: &'static str, status: i32) -> Run {
    Run { prompt, status }
}

/// Scripts replies that stream slowly enough to watch.
fn script(app: &App, model: &str, replies: impl IntoIterator<Item = Reply>) {
    app.script(
        model,
        replies.into_iter().map(|reply| reply.in_deltas_of(10).paced(Duration::from_millis(20))),
    );
}

fn pondering() -> Reply {
    lingers(Duration::from_millis(1500))
}

fn looks() -> Reply {
    says("I will run the test and read the code.") + bash("sh test.sh") + reads("split.sh")
}

fn asks() -> Reply {
    says(DOUBT) + advisor_call()
}

/// The fix, its proof and the report, after `opening`.
fn fixes(opening: Reply) -> [Reply; 3] {
    [
        opening + edits("split.sh", "cents / people", "cents / people + (person <= cents % people)"),
        bash("sh test.sh"),
        says("Fixed. The first shares take the odd cents, so the shares add up and the test passes."),
    ]
}

/// Writes the project's `counsel.jsonc`.
fn configure(app: &App, config: Value) {
    app.write("counsel.jsonc", format!("{config:#}\n"));
}

fn advised_by(app: &App, advisor: Value) {
    configure(app, json!({ "agent": { "build": { "advisor": advisor } } }));
}

fn in_mode(app: &App, mode: &str) {
    configure(app, json!({ "agent": { "advisor": { "model": ADVISOR } } }));
    app.configure(json!({ "autoAdvisorMode": mode }));
}

fn verify(app: &App) -> Vec<Run> {
    let verify = json!({ "check": "sh test.sh", "review": true, "takeover": true, "rounds": 1 });
    configure(app, json!({ "verify": verify, "agent": { "advisor": { "model": ADVISOR } } }));
    app.counsel(["trust"]).ok();
    let rounded = "(cents + people - 1) / people";
    let special = "cents / people + (person == 1 && cents == 1000)";
    let general = "cents / people + (person <= cents % people)";
    script(app, EXECUTOR, [reads("split.sh"), edits("split.sh", "cents / people", rounded)]);
    script(app, EXECUTOR, [says("Fixed: shares are now rounded up.")]);
    script(app, EXECUTOR, [edits("split.sh", rounded, special), says("Fixed: the test passes now.")]);
    let objection = json!({
        "severity": "blocking", "claim": "Only the test's bill of 1000 cents adds up. Others still lose cents.",
        "evidence": [{ "path": "split.sh", "quote": "cents == 1000" }],
    });
    let objects = json!({ "summary": "The fix is fitted to the test.", "objections": [objection] });
    let approves = json!({ "summary": "Every bill adds up.", "objections": [], "closed": [{ "id": "O1", "as": "fixed" }] });
    script(app, ADVISOR, [pondering() + calls("review", objects)]);
    script(
        app,
        ADVISOR,
        [edits("split.sh", special, general), says("The first shares now take the odd cents of any bill.")],
    );
    script(app, ADVISOR, [pondering() + calls("review", approves)]);
    vec![run(FIX, 0)]
}

fn complete(app: &App) -> Vec<Run> {
    advised_by(app, json!({ "model": ADVISOR, "transport": "portable" }));
    script(app, EXECUTOR, [looks(), says(DOUBT) + asks_advisor("How should the odd cents be shared?")]);
    script(app, ADVISOR, [pondering() + says(ADVICE)]);
    script(app, EXECUTOR, fixes(nothing()));
    vec![run(FIX, 0)]
}

/// With an older pair, whose native advice is readable.
fn pause(app: &App) -> Vec<Run> {
    configure(app, json!({ "model": SONNET, "agent": { "build": { "advisor": { "model": OPUS } } } }));
    script(app, SONNET, [looks(), asks().paused()]);
    script(app, SONNET, fixes(pondering() + advice(ADVICE)));
    vec![run(FIX, 0)]
}

fn encrypted(app: &App) -> Vec<Run> {
    advised_by(app, json!({ "model": ADVISOR }));
    script(app, EXECUTOR, [looks()]);
    script(app, EXECUTOR, fixes(asks() + pondering() + encrypted_advice("b25seSB0aGUgcHJvdmlkZXI")));
    vec![run(FIX, 0)]
}

fn error(app: &App) -> Vec<Run> {
    advised_by(app, json!({ "model": ADVISOR }));
    let alone = says("No advice came, so I will hand out the remainder myself.");
    script(app, EXECUTOR, [looks()]);
    script(app, EXECUTOR, fixes(asks() + pondering() + advisor_error("overloaded") + alone));
    vec![run(FIX, 0)]
}

fn cancel(app: &App) -> Vec<Run> {
    advised_by(app, json!({ "model": ADVISOR }));
    script(app, EXECUTOR, [looks(), asks().stalled()]);
    script(app, EXECUTOR, fixes(says("The consultation was interrupted, so I will go on without it.")));
    vec![run(FIX, INTERRUPTED), run("Go on alone", 0)]
}

fn decision(app: &App) -> Vec<Run> {
    in_mode(app, "lite");
    let question = "How are refunds stored? Changing that later means rewriting every ledger.";
    let torn = decides(question, &["negative payments", "separate file"], "Totals then need no new code.");
    let opinion = opines(
        "PREFERENCE",
        "separate file",
        6,
        "Nothing here settles it. A file of its own is easier to audit.",
    );
    script(app, EXECUTOR, [says("One choice comes first.") + torn]);
    script(app, ADVISOR, [reads("README.md"), pondering() + opinion]);
    script(app, EXECUTOR, [says("Understood. That is how refunds will be stored.")]);
    vec![run(REFUNDS, STOPPED_FOR_THE_USER), run("separate file", 0)]
}

fn auto(app: &App) -> Vec<Run> {
    in_mode(app, "full");
    let torn =
        decides("Who gets the odd cent of a refund?", &["last payer", "first payer"], "It is less code.");
    let opinion = json!({
        "kind": "FACTUAL", "choice": "first payer", "confidence": 9, "reasoning": "The README states the rule.",
        "evidence": [{ "path": "README.md", "quote": "any odd cent goes to the first payer" }],
    });
    let refund = "# Prints each payer's refund, in cents.\necho $(($1 / $2 + $1 % $2))\nyes $(($1 / $2)) | head -n $(($2 - 1))\n";
    script(
        app,
        EXECUTOR,
        [says("Paid refunds cannot be taken back, so I will check one rule first.") + torn],
    );
    script(app, ADVISOR, [reads("README.md"), pondering() + calls("opinion", opinion)]);
    script(
        app,
        EXECUTOR,
        [writes("refund.sh", refund), says("Added refund.sh. The first payer gets the odd cent.")],
    );
    vec![run(REFUNDS, 0)]
}

fn red_team(app: &App) -> Vec<Run> {
    in_mode(app, "lite");
    app.write("ledger/march.csv", "payer,cents\nada,1000\n");
    let verdict = json!({
        "verdict": "FAILS", "defense": "The folder is not used by any script.",
        "attacks": [
            { "severity": "low", "claim": "The request says to tidy, not to delete." },
            { "severity": "critical", "claim": "The ledger is not in git, so this is the only copy.", "evidence": "ledger/march.csv" },
        ],
    });
    let rebuttal = says(
        "The first attack is right: I took the ledger for test output. It should be committed, not deleted.",
    );
    script(
        app,
        EXECUTOR,
        [says("The ledger folder looks like old test output.") + bash("rm -r ledger"), rebuttal],
    );
    script(app, ADVISOR, [reads("ledger/march.csv"), pondering() + calls("verdict", verdict)]);
    script(
        app,
        EXECUTOR,
        [bash("git add ledger && git status --short"), says("The ledger is staged, and nothing is deleted.")],
    );
    vec![run("Tidy up the project", STOPPED_FOR_THE_USER), run("revise", 0)]
}
