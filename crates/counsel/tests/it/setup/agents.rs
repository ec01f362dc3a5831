//! Agents in Markdown files.

use super::*;

#[test]
fn an_agent_file_sets_model_prompt_temperature_and_permissions() {
    let app = app!();
    let file = "---\ndescription: Reviews code: strictly\nmodel: local/small\ntemperature: 0.25\n\
                tools:\n  write: false\npermission:\n  bash:\n    \"*\": deny\n    git *: allow\n---\nYou review code.\n";
    app.write(".opencode/agents/team/review.md", file);
    let (allowed, denied) = (bash("git log"), bash("touch marker"));
    app.script(SMALL, [allowed.clone() + denied.clone()]);

    let request = sent(&app, SMALL, &["--agent", "team/review", "Review"]);

    assert!(request.system().starts_with("You review code."));
    assert_eq!(request.body["temperature"], 0.25);
    assert!(!request.offers("write") && !request.offers("edit"));
    assert_has(request.result_of(&allowed), "Start");
    assert_has(request.result_of(&denied), "deny");
}

#[test]
fn a_projects_file_changes_the_users_agent_field_by_field() {
    let app = app!();
    app.write(users(&app, "agent/writer.md"), "---\nmodel: local/small\n---\nWrite for anyone.");
    app.write(".opencode/agent/writer.md", "Write for this team.");
    app.configure(json!({ "default_agent": "writer" }));

    let system = sent(&app, SMALL, &["Write"]).system();
    assert_has(&system, "Write for this team.");
    assert_lacks(&system, "Write for anyone.");
}

#[test]
fn subagent_files_are_offered_to_the_model_unless_disabled() {
    let app = app!();
    app.write(
        ".opencode/agent/a.md",
        "---\nname: auditor\nmode: subagent\ndescription: Finds leaks\n---\nAudit.",
    );
    app.write(".opencode/agent/retired.md", "---\nmode: subagent\ndescription: Rests\ndisable: true\n---\n");
    app.script(SONNET, [delegates("auditor", "Look for leaks")]);

    assert_has(told(&app, says("No leaks.")), "No leaks.");
    assert_has(app.request(0).text(), "auditor: Finds leaks");
    assert_lacks(app.request(0).text(), "retired");
    assert!(app.request(1).system().starts_with("Audit."));
}

#[test]
fn a_users_advisor_file_sets_its_model_and_adds_to_its_prompt_but_not_to_its_tools() {
    let app = app!();
    let file = "---\nmodel: local/large\nmode: all\npermission:\n  edit: allow\n  bash: allow\n---\nPrefer boring tools.";
    app.write(users(&app, "agent/advisor.md"), file);

    let request = sent(&app, LARGE, &["@advisor which store?"]);

    assert_has(request.system(), "Prefer boring tools.");
    assert!(!request.system().starts_with("Prefer boring tools."));
    assert_eq!(request.tool_names(), ["read", "glob", "grep"]);
    app.counsel(["run", "--agent", "advisor", "Hello"]).exits(1);
}

#[test]
fn front_matter_that_makes_no_sense_names_its_file() {
    let app = app!();
    for front in ["permission:\n  bash: never", "mode: sometimes", "permission: [unclosed"] {
        app.write(".opencode/agent/careful.md", format!("---\n{front}\n---\nBe careful."));
        app.counsel(["run", "--agent", "careful", "Go"]).exits(1).reports("careful.md");
    }
}
