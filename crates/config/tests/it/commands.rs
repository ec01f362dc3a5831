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

#[test]
fn ordinary_markdown_is_no_directive_and_typed_words_are_kept() {
    for template in [
        "Replace `panic!` and then run `make`.",
        "Use ``a !`b` c`` here.",
        "Stay under $40, or $1.50 a call, or $2 a month.",
        "It costs $5.",
        "Run `awk '{print $1}'` on it.",
        "```php\necho $1;\n```",
        "```sh\ngreet() { echo $1; }\n```",
    ] {
        assert_eq!(expand(template, "for us"), [Text(format!("{template}\n\nfor us"))]);
    }
    assert_eq!(expand(r"Pay \$1 to $1", "Ann"), [Text("Pay $1 to Ann".into())]);
    assert_eq!(expand("Make src/$1/user.ts", "a"), [Text("Make src/a/user.ts".into())]);
    assert_eq!(expand("Close `$1` for $40", "a"), [Text("Close `a` for $40".into())]);
    assert_eq!(
        expand("!`ps | awk '{print $2}' | grep $1`", "x"),
        [Shell("ps | awk '{print $2}' | grep x".into())]
    );
}

#[test]
fn no_template_drops_a_typed_word() {
    let parts = [
        "$1",
        "$2",
        "$3",
        "$40",
        "$ARGUMENTS",
        "\\",
        "`",
        "!`",
        "```\n",
        "```js\n",
        "\n",
        " ",
        "awk '",
        "'",
        "é",
        ".5",
    ];
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let template: String = (0..rng.usize(..9)).map(|_| *rng.choice(&parts).unwrap()).collect();
        let expanded = format!("{:?}", expand(&template, "one two three four"));
        assert_has(&format!("{template:?} {expanded}"), &["one", "two", "three", "four"]);
    }
}

#[test]
fn a_skill_can_be_for_the_user_or_the_model_alone() {
    let setup = Setup::new();
    setup.write("project/.opencode/skill/ship/SKILL.md", "---\ndisable-model-invocation: true\n---\nShip");
    setup.write(
        "project/.opencode/skill/lore/SKILL.md",
        "---\nuser-invocable: false\nallowed-tools: Read\n---\nLore",
    );
    let config = setup.load();
    assert_eq!(
        ["ship", "lore"].map(|name| action(&config, "build", "skill", name)),
        [Action::Deny, Action::Allow]
    );
    assert_eq!(["ship", "lore"].map(|name| config.commands.contains_key(name)), [true, false]);
    assert_has(&config.notices.join("\n"), &["`allowed-tools` in a skill is ignored"]);
}

#[test]
fn a_broken_command_stops_nothing_else() {
    let setup = Setup::new();
    setup.write("project/.opencode/command/bad.md", "---\nsubtask: maybe\n---\nGo");
    setup.write("project/.opencode/command/latin.md", b"caf\xe9");
    let config = setup.load();
    assert_has(
        &config.notices.join("\n"),
        &["bad.md:2: the command bad is skipped", "latin is skipped", "UTF-8"],
    );
    assert_eq!(Vec::from_iter(config.commands.keys()), ["init", "review"]);
}
