//! Help, mistakes on the command line, completions and the manual.

use super::*;

#[test]
fn the_version_is_printed_for_each_spelling() {
    let app = app!();
    for flag in ["-v", "-V", "--version"] {
        assert_eq!(app.counsel([flag]).ok().stdout, format!("counsel {}\n", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn without_a_terminal_the_interface_points_to_run() {
    app!().counsel(["--prompt", "Go"]).exits(2).reports("counsel run");
}

#[test]
fn a_slip_gets_the_command_that_was_meant() {
    let app = app!();
    app.counsel(["doctr"]).exits(2).reports("did you mean `counsel doctor`?");
    app.counsel(["sesion", "list"]).exits(2).reports("did you mean `counsel session`?");
    app.counsel(["version"]).exits(2).reports("did you mean `counsel --version`?");
    app.counsel(["login"]).exits(2).reports("did you mean `counsel auth login`?");
    app.counsel(["-p", "Go"]).exits(2).reports("counsel run");
    app.counsel(["Fix the failing test"]).exits(2).reports("counsel run");
    app.counsel(["fix", "the", "test"]).exits(2).reports("counsel run");
    app.counsel(["-m", SMALL, "run", "Go"]).exits(2).reports("put the command first");
    app.counsel(["run", "--modle", SMALL, "Go"]).exits(2).reports("--model");
}

#[test]
fn what_only_opencode_has_is_named_with_what_to_do() {
    let app = app!();
    for (line, name) in [
        ("run --attach=server Go", "--attach"),
        ("run -i Go", "-i"),
        ("serve --mdns", "--mdns"),
        ("web", "web"),
        ("attach server", "attach"),
        ("mcp debug", "mcp debug"),
        ("agent create", "agent create"),
    ] {
        app.counsel(line.split(' ')).exits(2).reports(&format!("OpenCode's `{name}`\nhint: "));
    }
}

#[test]
fn a_closed_pipe_ends_a_listing_quietly() {
    let line = "mkfifo ../pipe; exec 3<> ../pipe 4> ../pipe 3<&-; \"$0\" models --all >&4";
    assert_eq!(shell(&app!(), line).output().ok().stderr, "");
}

#[test]
fn bash_completes_commands_and_flags() {
    let app = app!();
    let line = "source <(\"$0\" completion bash); COMP_WORDS=(counsel run --adv); COMP_CWORD=2; \
        _counsel counsel --adv run; echo \"${COMPREPLY[@]}\"";
    assert_eq!(shell(&app, line).output().ok().stdout, "--advisor\n");
    app.command(["completion"]).env("SHELL", "/bin/zsh").output().ok().prints("#compdef counsel");
    app.counsel(["completion"]).exits(2).reports("bash|zsh|fish");
}

#[test]
fn the_manual_has_a_page_for_every_command() {
    let app = app!();
    app.counsel(["manual"]).ok().prints(".TH counsel 1").prints("counsel\\-run(1)");
    app.counsel(["manual", "--out", "man"]).ok();
    assert_has(app.read("man/counsel-run.1"), "Exit status");
    assert!(app.exists("man/counsel-advisor-log.1"));
}

#[test]
fn serve_takes_its_flags_and_ends_cleanly_on_a_signal() {
    let app = app!();
    let mut server = app.spawn(["serve", "--hostname=127.0.0.1", "--port=0", "--no-auth"]);
    server.wait_for("listening on http://127.0.0.1:");
    server.signal(Signal::TERM);
    server.finish().ok().omits("password");
}

#[test]
fn help_is_wrapped_to_the_window() {
    let app = app!();
    let help = app.command(["run", "--help"]).env("COLUMNS", "80").output().ok().stdout;
    assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
}
