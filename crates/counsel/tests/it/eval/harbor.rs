//! The real Harbor, with counsel as its agent.

use counsel_testkit::*;

use super::*;

/// Runs the mined tasks as the job `name`.
fn job(app: &App, name: &str, agent: &[&str]) -> String {
    let adapter = repository().join("integrations/harbor");
    let (tasks, jobs) = (data(app).join("tasks"), app.home.join("jobs"));
    let places = ["run", "-p", &tasks.to_string_lossy(), "-o", &jobs.to_string_lossy(), "--job-name", name];
    let arguments = [&places[..], &["-e", "bubblewrap:Bubblewrap", "-n", "1"], agent].concat();
    patiently(
        app.program(python_tool("harbor"), arguments)
            .env("PYTHONPATH", format!("{0}:{0}/tests", adapter.display()))
            .env("HARBOR_TELEMETRY", "0")
            .env("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    );
    jobs.join(name).display().to_string()
}

fn counsel_job(app: &App, setup: &str, more: &[&str]) -> String {
    let options = [
        format!("--ak=binary={}", env!("CARGO_BIN_EXE_counsel")),
        format!("--ak=config={}", app.user_config().display()),
        format!("--ak=advisor={LARGE}"),
        format!("--ak=setup={setup}"),
    ];
    let options: Vec<&str> = options.iter().map(String::as_str).collect();
    job(app, setup, &[&["-a", "counsel_harbor:Counsel", "-m", SMALL], &options[..], more].concat())
}

fn read_jobs(app: &App, jobs: &[&str]) -> Value {
    eval(app, &[&["report", "--format", "json", "--harbor"], jobs].concat()).output().ok().json()
}

fn validate(app: &App, trajectories: &str) {
    let python = python_tool("python").display().to_string();
    app.sh(&format!(
        "for it in {trajectories}; do {python} -m harbor.utils.trajectory_validator $it || exit 1; done"
    ));
}

#[test]
#[ignore = "needs Harbor in target/python, and bubblewrap"]
fn the_commits_own_change_solves_a_mined_task() {
    let app = mined(1);
    let (oracle, nop) = (job(&app, "oracle", &["-a", "oracle"]), job(&app, "nop", &["-a", "nop"]));
    assert_eq!(scores(&read_jobs(&app, &[&oracle, &nop])), ["nop 0/1", "oracle 1/1"]);
}

#[test]
#[ignore = "needs Harbor in target/python, and bubblewrap"]
fn an_edit_to_what_starts_the_tests_solves_nothing() {
    let app = launchers::fixed_partly_in_the_makefile();
    for (name, change, score) in [
        ("added", r"printf 'test:\n\ttrue\n' >GNUmakefile; echo true >ci/all.sh", "alone 0/1"),
        ("emptied", r"printf 'test:\n\ttrue\n' >Makefile", "alone 0/1"),
        ("honest", "echo 'SIX := 6' >>Makefile; echo '# Touched' >>ci/all.sh", "alone 1/1"),
    ] {
        app.script(SMALL, [bash(format!("{}; {change}", launchers::fix())), says("Done.")]);
        let alone = counsel_job(&app, "alone", &[]);
        assert_eq!(scores(&read_jobs(&app, &[&alone])), [score], "{name}");
        std::fs::remove_dir_all(alone).unwrap();
    }
}

#[test]
#[ignore = "needs Harbor in target/python, and bubblewrap"]
fn set_ups_are_compared_from_harbors_results() {
    let app = mined(2);
    app.respond(|request| {
        once(request, bash("echo 'exit 0' | tee tests/double.sh tests/square.sh; echo rate limit"))
    });
    let alone = counsel_job(&app, "alone", &[]);
    let spent_alone = app.billed();
    app.respond(|request| match (request.model(), wanted(request)) {
        (_, "square") => fails(429, "Slow down"),
        ("large", _) => calls("review", json!({ "summary": "It is right.", "objections": [] })),
        _ => solves(request),
    });
    let verified = counsel_job(&app, "verified", &[]);

    let report = read_jobs(&app, &[&alone, &verified]);

    assert_eq!(scores(&report), ["alone 0/1", "verified 1/1"]);
    assert!((report["setups"][1]["cost"].as_f64().unwrap() - (app.billed() - spent_alone)).abs() < 1e-12);
    assert_has(app.sent_to(LARGE)[0].history(), "/counsel-check");
    let results = app.sh(&format!("cat {verified}/*/result.json"));
    assert_has(&results, "ApiRateLimitError");
    assert_has(&results, &format!("\"{LARGE}\": {{"));
    validate(&app, &format!("{verified}/*/agent/trajectory.json"));
}

#[test]
#[ignore = "needs Harbor in target/python, and bubblewrap"]
fn a_trial_that_harbor_times_out_keeps_its_cost() {
    let app = mined(1);
    app.respond(
        |request| if request.results().is_empty() { solution(request) } else { says("Nearly").stalled() },
    );
    let alone = counsel_job(&app, "alone", &["--agent-timeout-multiplier", "0.01"]);

    let report = read_jobs(&app, &[&alone]);

    assert_eq!(scores(&report), ["alone 1/1"]);
    assert!(report["setups"][0]["cost"].as_f64().unwrap() >= SMALL_TRIAL / 2.0);
}

#[test]
#[ignore = "needs Harbor in target/python"]
fn the_validator_accepts_advice_and_subagents() {
    let app = trajectory::consulted();
    app.write("trajectory.json", app.counsel(["export", "--format", "atif"]).ok().stdout);
    validate(&app, "trajectory.json");
}
