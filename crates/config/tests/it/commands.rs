use counsel_config::Piece::{self, File, Shell, Text};
use counsel_config::{Action, Command};

use crate::setup::{Setup, action, assert_has};

fn expand(template: &str, arguments: &str) -> Vec<Piece> {
    Command { template: template.into(), ..Command::default() }.expand(arguments)
}

#[test]
fn arguments_fill_their_placeholders() {
    for (template, arguments, expected) in [
        ("Fix $ARGUMENTS.", "a \"b c\"", "Fix a \"b c\"."),
        ("$2|$1", "'a b' c d", "c d|a b"),
        ("$1|$2|end", "don't", "don't||end"),
        ("Go", "on", "Go\n\non"),
        ("$1 $2", "$2 $ARGUMENTS", "$2 $ARGUMENTS"),
        ("$0 $ a@b.c `@x`", "", "$0 $ a@b.c `@x`"),
    ] {
        assert_eq!(expand(template, arguments), [Text(expected.into())]);
    }
}

#[test]
fn a_template_has_shell_lines_and_files() {
    let expected =
        [Text("See ".into()), File("a.rs".into()), Text(". ".into()), Shell("git log a.rs".into())];
    assert_eq!(expand("See @$1. !`git log $1`", "a.rs"), expected);
}

#[test]
fn an_argument_never_becomes_a_shell_line() {
    for template in ["Do $ARGUMENTS", "Do", "Do!$1", "!`$1"] {
        let pieces = expand(template, "`id` !`id`");
        assert!(pieces.iter().all(|piece| matches!(piece, Text(_))), "{pieces:?}");
    }
}

#[test]
fn an_argument_reaches_a_program_as_it_was_typed() {
    let typed = r#"$(echo)`echo`;'a"\*"#;
    for line in
        ["printf %s $1", "printf %s \"$1\"", "printf %s '$1'", "printf %s \"$(printf %s $ARGUMENTS)\""]
    {
        let [Shell(filled)] = &expand(&format!("!`{line}`"), typed)[..] else { panic!("{line}") };
        let output = std::process::Command::new("sh").args(["-c", filled]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), typed, "{filled}");
    }
}

#[test]
fn commands_and_skills_are_found_and_the_projects_win() {
    let setup = Setup::new();
    setup.write("project/.opencode/commands/git/up.md", "---\nagent: plan\n---\nPush $2 $1");
    setup.write("home/.claude/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Old\n---\nOld");
    setup.write("home/.agents/skills/own/SKILL.md", "Mine");
    setup.write("project/.agents/skills/pdf/SKILL.md", "---\ndescription: For: PDFs\n---\nRun !`id` $1");
    setup.write("project/.opencode/skill/bad/SKILL.md", "---\nname: bad");
    setup.link("project/.opencode/commands/loop", "project/.opencode/commands");
    let config = setup.load();
    assert_eq!(Vec::from_iter(config.commands.keys()), ["init", "review", "git/up", "own", "pdf"]);
    assert_eq!(config.commands["git/up"].hints(), ["$1", "$2"]);
    assert_eq!(config.skills["pdf"].description, "For: PDFs");
    assert!(
        matches!(&config.commands["pdf"].expand("x")[..], [Text(text)] if text.starts_with("Run !`id` $1"))
    );
    assert_has(&config.notices.join("\n"), &["the skill bad is skipped"]);
    let material = setup.path("home/.agents/skills/own/docs/*");
    assert_eq!(action(&config, "build", "external_directory", material.to_str().unwrap()), Action::Allow);
}
