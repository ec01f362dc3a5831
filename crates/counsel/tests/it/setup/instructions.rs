//! AGENTS.md and its like, and skills.

use super::*;

fn loads(name: &str) -> Reply {
    calls("skill", json!({ "name": name }))
}

#[test]
fn the_system_text_has_the_users_file_those_up_to_the_root_and_the_listed_ones() {
    let app = app!();
    app.write(users(&app, "AGENTS.md"), "Rule of the user.");
    app.write("AGENTS.md", "Rule of the root.");
    app.write("web/AGENTS.md", "Rule of the folder.");
    app.write("docs/style.md", "Rule of style.");
    for unread in ["CLAUDE.md", "../AGENTS.md", "api/AGENTS.md"] {
        app.write(unread, "Not for here.");
    }
    app.configure(json!({ "instructions": ["docs/*.md"] }));

    let system = sent(&app, SONNET, &["--dir", "web", "Hello"]).system();

    for whose in ["the user", "the root", "the folder", "style"] {
        assert_has(&system, &format!("Rule of {whose}."));
    }
    assert_lacks(&system, "Not for here.");
}

#[test]
fn claude_md_stands_in_for_a_missing_agents_md() {
    let app = app!();
    app.write("CLAUDE.md", "Use tabs.");
    assert_has(sent(&app, SONNET, &["Hello"]).system(), "Use tabs.");
}

#[test]
fn a_nested_file_comes_once_with_the_first_read_below_it() {
    let app = app!();
    app.write("api/AGENTS.md", "Never log tokens.");
    app.write("api/a.py", "a = 1\n");
    app.write("api/v2/b.py", "b = 2\n");

    told(&app, reads("calc.py") + reads("api/v2/b.py") + reads("api/a.py"));
    told_with(&app, &["--continue"], reads("api/a.py"));

    assert_lacks(app.request(0).text(), "Never log tokens.");
    assert_eq!(app.last_request().text().matches("Never log tokens.").count(), 1);
    assert!(app.last_request().extends(&app.request(0)));
}

#[test]
fn skills_are_listed_from_every_place_and_loaded_on_request() {
    let app = app!();
    assert!(!sent(&app, SONNET, &["Hello"]).offers("skill"));
    let places =
        [".opencode/skill", ".opencode/skills", ".claude/skills", ".agents/skills", "../home/.claude/skills"];
    for (number, place) in places.iter().enumerate() {
        app.write(format!("{place}/job{number}/SKILL.md"), skill(&format!("job{number}"), "See steps.txt."));
    }
    let steps = app.write("../home/.claude/skills/job4/steps.txt", "First, tag it.");

    let loaded = told(&app, loads("job4"));

    let system = app.last_request().system();
    (0..places.len()).for_each(|number| assert_has(&system, &format!("How to job{number}")));
    assert_lacks(&system, "See steps.txt.");
    assert!(loaded.starts_with("See steps.txt.") && loaded.contains(".claude/skills/job4"), "{loaded}");
    assert_has(told(&app, reads(steps.to_str().unwrap())), "First, tag it.");
    assert_has(told(&app, loads("job")), "job3");
}

#[test]
fn the_files_of_a_linked_skill_are_read_without_a_question() {
    let app = app!();
    app.write("../home/dotfiles/tag/SKILL.md", skill("tag", "See steps.txt."));
    app.write("../home/dotfiles/tag/steps.txt", "First, tag it.");
    app.sh("mkdir -p ~/.claude/skills && ln -s ~/dotfiles/tag ~/.claude/skills/tag");
    assert_has(told(&app, reads("~/.claude/skills/tag/steps.txt")), "First, tag it.");
}

#[test]
fn a_denied_skill_is_neither_listed_nor_loaded() {
    let app = with_permission(json!({ "skill": { "deploy": "deny", "release": "ask" } }));
    for name in ["deploy", "release"] {
        app.write(format!(".opencode/skills/{name}/SKILL.md"), skill(name, "Push the button."));
    }
    assert_has(told(&app, loads("deploy")), "deny");
    assert_lacks(app.last_request().system(), "deploy");
    stopped(&app, loads("release")).reports("release");
}

#[test]
fn a_skill_is_also_a_command_whose_text_runs_nothing() {
    let app = app!();
    app.write(".opencode/skills/release/SKILL.md", skill("release", "Run !`touch marker` for $1."));
    let prompt = expanded(&app, &["release", "v2"]);
    assert!(prompt.starts_with("Run !`touch marker` for $1.") && prompt.ends_with("\n\nv2"), "{prompt}");
    assert!(!app.exists("marker"));
}
