//! Files as editors save them give the same result as clean ones.

use super::*;

const CONFIG: &str = "{\n  \"default_agent\": \"review\",\n  \"instructions\": [\"style.md\"]\n}\n";
const COMMENTED: &str =
    "// Ours\n{\n\t\"default_agent\": \"review\", /* strict */\n\t\"instructions\": [\"style.md\",],\n}";
const AGENT: &str = "---\nmodel: local/small\npermission:\n  edit: deny\n---\n\nYou review.\nBe brief.\n";
const COMMAND: &str = "---\ndescription: Check\n---\nCheck $1.\nThen report.\n";

#[test]
fn a_bom_crlf_comments_and_stray_blanks_change_nothing_on_the_wire() {
    let app = app!();
    let request = |config: &str, save: fn(&str) -> String| {
        app.write("opencode.json", save(config));
        app.write(".opencode/agent/review.md", save(AGENT));
        app.write(".opencode/command/check.md", save(COMMAND));
        app.write(".opencode/skill/tag/SKILL.md", save(&skill("tag", "Tag it.\nPush it.")));
        app.write("AGENTS.md", save("# Rules\nUse tabs.\n"));
        app.write("style.md", save("Short lines.\nPlain words.\n"));
        app.script(SMALL, [calls("skill", json!({ "name": "tag" }))]);
        let request = sent(&app, SMALL, &["--command", "check", "calc.py"]);
        (request.system(), request.prompts(), request.body["tools"].clone(), request.last_result())
    };
    let clean = request(CONFIG, str::to_owned);
    assert_eq!(clean.1, ["Check calc.py.\nThen report."]);

    assert_eq!(request(CONFIG, |text| format!("\u{feff}{text}")), clean);
    assert_eq!(request(COMMENTED, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))), clean);
    assert_eq!(request(CONFIG, |text| text.trim_end().to_owned()), clean);
    assert_eq!(request(COMMENTED, |text| format!("\n{}\n\n", text.replace("---\n", "--- \n"))), clean);
}

#[test]
fn changing_a_setting_changes_only_its_bytes_and_never_a_file_that_does_not_parse() {
    let app = app!();
    let config =
        "\u{feff}{\r\n  // \"off\" for demos\r\n  \"autoAdvisorMode\":  \"off\", /* ask first */\r\n}\r\n";
    app.write("opencode.jsonc", config);
    app.run("/auto-advisor lite").ok();
    assert_eq!(app.read("opencode.jsonc"), config.replace("  \"off\",", "  \"lite\","));

    let broken = config.replace('}', "");
    app.write("opencode.jsonc", &broken);
    app.run("/auto-advisor lite").exits(1).reports("opencode.jsonc:");
    assert_eq!(app.read("opencode.jsonc"), broken);
}

#[test]
fn a_file_in_another_encoding_is_named() {
    let app = app!();
    app.write("opencode.json", "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    app.run("Hello").exits(1).reports("opencode.json").reports("UTF-8");
}

#[test]
fn instructions_that_cannot_be_read_are_named_to_the_user() {
    let app = app!();
    app.write("AGENTS.md", b"Don\x92t push.");
    app.script(SONNET, [says("Done.")]);
    app.run("Hello").ok().reports("AGENTS.md: is not UTF-8");
}
