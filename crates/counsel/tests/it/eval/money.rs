use counsel_testkit::*;

use super::*;

#[test]
fn the_cap_stops_the_run_and_the_next_one_continues() {
    let app = mined(3);
    app.respond(solves);
    trials(&app, "alone", &["--max-cost", "0.0003"]).output().exits(5).reports("2 trials left");
    assert_eq!(app.requests().len(), 3);

    trials(&app, "alone", &[]).output().ok().prints("Another $0.0001 went on trials that are not compared");
    trials(&app, "alone", &[]).output().ok().reports("0 trials to run");

    assert_eq!(app.requests().len(), 7);
    let report = report(&app);
    assert_eq!(scores(&report), ["alone 3/3"]);
    assert!((report["setups"][0]["costPerSolved"].as_f64().unwrap() - SMALL_TRIAL).abs() < 1e-12);
}

#[test]
fn trials_that_run_at_once_share_the_cap() {
    let app = mined(3);
    app.respond(|_| bash("true"));
    trials(&app, "alone", &["--max-cost", "0.0012", "-j", "3"]).output().exits(5);
    assert!((10..=15).contains(&app.requests().len()), "{}", app.requests().len());
}

#[test]
fn a_signal_loses_no_finished_trial() {
    for signal in [Signal::INT, Signal::KILL] {
        let app = mined(2);
        let mut sent = 0;
        app.respond(move |request| {
            sent += 1;
            if sent == 4 { says("Nearly").stalled() } else { solves(request) }
        });
        let mut running = trials(&app, "alone", &[]).spawn();
        app.wait_for_stalls(1);
        trials(&app, "alone", &[]).output().exits(1).reports("another `counsel eval` is using");
        running.signal(signal);
        running.finish().exits(if signal == Signal::INT { 130 } else { -9 });
        assert_eq!(scores(&report(&app)), ["alone 1/1"]);

        trials(&app, "alone", &[]).output().ok().prints("went on trials that are not compared");

        assert_eq!((app.requests().len(), scores(&report(&app))), (6, vec!["alone 2/2".to_owned()]));
        assert!(!app.exists(data(&app).join("work")));
    }
}

#[test]
fn a_fault_is_named_and_runs_again() {
    let app = mined(2);
    app.respond(
        |request| if wanted(request) == "square" { fails(503, "Overloaded") } else { solves(request) },
    );
    trials(&app, "alone", &[])
        .output()
        .exits(1)
        .reports("a provider's fault ended 1 trial")
        .prints("Overloaded");
    assert_eq!(scores(&report(&app)), ["alone 1/1"]);

    app.respond(solves);
    trials(&app, "alone", &[]).output().ok().reports("1 trial to run");
    assert_eq!(scores(&report(&app)), ["alone 2/2"]);
}

#[test]
fn a_refused_key_stops_the_run_also_when_it_is_the_advisors() {
    let app = mined(2);
    app.script(SMALL, [fails(401, "Bad key")]);
    trials(&app, "alone,strong", &[]).output().exits(1).reports("refused the key");
    assert_eq!(app.requests().len(), 1);

    app.respond(|request| match request.model() {
        "large" => fails(401, "Bad key"),
        _ => once(request, writes("notes.txt", "A start.")),
    });
    for setup in ["advised", "verified"] {
        let earlier = app.sent_to(LARGE).len();
        trials(&app, setup, &[]).output().exits(1).reports("refused the key");
        assert_eq!(app.sent_to(LARGE).len(), earlier + 1);
    }
}
