//! Showing and switching `autoAdvisorMode`.

use counsel_testkit::*;

use super::{in_mode, next_request};

#[test]
fn with_no_argument_both_commands_show_the_mode_and_its_source() {
    let app = app!();
    app.counsel(["advisor", "mode"]).ok().prints("off").prints("default");

    app.write(".opencode/opencode.json", r#"{ "autoAdvisorMode": "lite" }"#);

    app.counsel(["advisor", "mode"]).ok().prints("lite").prints(".opencode/opencode.json");
    app.run("/auto-advisor").ok().prints("lite").prints(".opencode/opencode.json");
    assert!(!app.exists("opencode.jsonc"));
}

#[test]
fn the_mode_is_read_again_at_each_turn_of_a_session() {
    let app = in_mode("off");
    app.script(SONNET, [says("Hello.")]);
    app.run("Hi").ok();

    for (mode, offered) in [("lite", true), ("off", false), ("full", true)] {
        app.resume(&format!("/auto-advisor {mode}")).ok().prints(mode);
        let request = next_request(&app);
        assert_eq!([request.offers("decide"), request.offers("red_team")], [offered; 2]);
    }
}

#[test]
fn the_write_goes_to_the_file_whose_value_is_in_force() {
    let app = app!();
    let (outer, inner) =
        ("{ \"autoAdvisorMode\": \"off\" }\n", "{ \"autoAdvisorMode\": \"lite\" /* ours */ }\n");
    app.write("opencode.jsonc", outer);
    app.write(".opencode/opencode.json", inner);

    app.counsel(["advisor", "mode", "full"]).ok();

    assert_eq!(app.read("opencode.jsonc"), outer);
    assert_eq!(app.read(".opencode/opencode.json"), inner.replace("lite", "full"));
}

#[test]
fn from_a_subfolder_a_new_file_goes_to_the_project_root() {
    let app = app!();
    app.write("src/a.txt", "");

    app.command(["advisor", "mode", "lite"]).dir("src").output().ok();

    assert_has(app.read("opencode.jsonc"), "lite");
    assert!(!app.exists("src/opencode.jsonc"));
}

#[test]
fn placeholders_stay_placeholders() {
    let app = app!();
    app.write("opencode.json", "{\"username\": \"{env:LANG}\", \"autoAdvisorMode\": \"off\"}");

    app.counsel(["run", "--trust", "/auto-advisor lite"]).ok();

    assert_eq!(app.read("opencode.json"), "{\"username\": \"{env:LANG}\", \"autoAdvisorMode\": \"lite\"}");
}

#[test]
fn full_with_no_advisor_says_that_it_behaves_as_lite_and_names_the_setting() {
    let app = app!();

    for run in [app.counsel(["advisor", "mode", "full"]), app.run("/auto-advisor full")] {
        let said = run.ok().to_string();
        assert_has(&said, "lite");
        assert_has(&said, "agent.advisor.model");
    }
    in_mode("off").counsel(["advisor", "mode", "full"]).ok().omits("agent.advisor.model");
}

#[test]
fn any_other_argument_is_an_error_that_lists_the_modes() {
    let app = in_mode("lite");
    let config = app.read("opencode.jsonc");

    for run in [
        app.run("/auto-advisor on"),
        app.run("/auto-advisor full now"),
        app.counsel(["advisor", "mode", "on"]),
    ] {
        assert!([1, 2].contains(&run.status), "{run}");
        run.reports("off").reports("lite").reports("full");
    }
    assert_eq!(app.read("opencode.jsonc"), config);
}

#[test]
fn a_file_named_by_the_environment_is_neither_read_nor_written_for_the_mode() {
    let app = app!();
    let named = app.write("named.json", r#"{ "autoAdvisorMode": "full" }"#);
    let mode = |arguments: &[&str]| {
        app.command([&["advisor", "mode"], arguments].concat()).env("OPENCODE_CONFIG", &named)
    };

    mode(&[]).output().ok().prints("off");
    mode(&["lite"]).output().ok();

    assert_has(app.read(&named), "full");
    assert_has(app.read("opencode.jsonc"), "lite");
}

#[test]
fn a_config_that_cannot_be_written_is_an_error_and_leaves_the_mode() {
    let app = app!();
    app.sh("ln -s missing/folder/config.jsonc opencode.jsonc");

    app.counsel(["advisor", "mode", "full"]).exits(1).reports("jsonc");

    app.counsel(["advisor", "mode"]).ok().prints("off");
}

#[test]
fn full_does_not_pass_for_lite_when_the_flag_or_the_session_names_an_advisor() {
    let app = app!();
    app.counsel(["run", "--advisor", LARGE, "/auto-advisor full"]).ok().omits("lite");

    let server = crate::http::client::Server::start(&app);
    let session = server.session();
    server.prompt(&session, &format!("/advisor {LARGE}"));
    let told = crate::http::client::said(&server.prompt(&session, "/auto-advisor full"));
    assert!(told.contains("full") && !told.contains("lite"), "{told}");
}

#[test]
fn leaving_full_in_the_middle_of_a_turn_stops_auto_execution_at_once() {
    let (app, latch) = (super::in_mode("full"), Latch::new());
    app.script(SONNET, [super::which_store()]);
    app.script(LARGE, [super::postgres(10).after(&latch)]);
    let run = app.spawn(["run", "Add storage"]);
    latch.reached();

    app.counsel(["advisor", "mode", "lite"]).ok();
    latch.release();

    run.finish().exits(3);
    assert_eq!(app.recorded(&["outcome"]), ["asked-user"]);
}
