use std::path::PathBuf;

use counsel_config::{instructions, nested_instructions};
use serde_json::json;

use crate::setup::Setup;

fn texts(files: Vec<(PathBuf, String)>) -> Vec<String> {
    files.into_iter().map(|(_, text)| text).collect()
}

#[test]
fn the_users_file_comes_first_then_the_projects_then_the_listed_ones() {
    let listed = json!({ "instructions": ["AGENTS.md", ".rules/*.md", "docs/**/style.md", "gone.md"] });
    let setup = Setup::with(json!({}), listed);
    for (file, text) in [
        ("home/.claude/CLAUDE.md", "user"),
        ("project/AGENTS.md", "\u{feff}root\r\n"),
        ("project/CLAUDE.md", "unread"),
        ("project/sub/AGENTS.md", "sub"),
        ("project/.rules/a.md", "rule"),
        ("project/.rules/deep/b.md", "unread"),
        ("project/docs/x/y/style.md", "style"),
    ] {
        setup.write(file, text);
    }
    let config = setup.load_in("project/sub", false).unwrap();
    assert_eq!(texts(instructions(&config)), ["user", "sub", "root", "rule", "style"]);
}

#[test]
fn a_file_brings_the_instructions_of_its_folders() {
    let setup = Setup::new();
    for file in ["project/AGENTS.md", "project/a/AGENTS.md", "project/a/b/CLAUDE.md", "other/AGENTS.md"] {
        setup.write(file, file);
    }
    let nested = |file| texts(nested_instructions(&setup.load(), &setup.path(file)));
    assert_eq!(nested("project/a/b/c.rs"), ["project/a/AGENTS.md", "project/a/b/CLAUDE.md"]);
    assert_eq!((nested("project/c.rs"), nested("other/c.rs")), (vec![], vec![]));
}

#[test]
fn files_outside_the_project_need_trust() {
    let setup =
        Setup::with(json!({}), json!({ "instructions": ["~/a", "../b", "rules/*.md", "{file:path}"] }));
    for file in ["home/a", "b", "c", "folder/d.md", "e"] {
        setup.write(file, file);
    }
    setup.write("project/path", "../e");
    setup.link("project/AGENTS.md", "c");
    setup.link("project/rules", "folder");
    setup.link("project/sub/AGENTS.md", "c");
    let config = setup.load();
    assert_eq!((instructions(&config), config.untrusted.parts.len()), (vec![], 5));
    assert_eq!(nested_instructions(&config, &setup.path("project/sub/x")), []);
    assert_eq!(texts(instructions(&setup.trusted())), ["c", "home/a", "b", "folder/d.md", "e"]);
}
