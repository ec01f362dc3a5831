//! Modules import one way. This reads the source of every crate, and builds nothing.

mod graph;
mod source;
mod tokens;

use std::collections::BTreeMap;
use std::path::Path;

use self::graph::Imports;
use self::source::Crate;

/// The engine's top-level modules. Each may import only those after it.
const ENGINE_ORDER: &[&str] = &[
    "workspace",
    "host",
    "intake",
    "turn",
    "verify",
    "toolset",
    "hooks",
    "advice",
    "consult",
    "calls",
    "guard",
    "exchange",
    "sessions",
    "lineup",
    "models",
    "clients",
    "runtime",
    "error",
];

#[test]
fn modules_import_one_way() {
    let mut report = String::new();
    for (place, lines) in findings() {
        report += &format!("{place}:\n  {}\n", lines.join("\n  "));
    }
    assert!(report.is_empty(), "\n{report}");
}

/// By folder, the imports that are wrong.
fn findings() -> BTreeMap<String, Vec<String>> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut findings = BTreeMap::new();
    for entry in std::fs::read_dir(crates).expect("the crates' folder") {
        let folder = entry.expect("a crate").path();
        let name = folder.file_name().expect("a name").to_string_lossy().into_owned();
        let source = Crate::read(&|file| std::fs::read_to_string(folder.join("src").join(file)).ok());
        for (parent, imports) in graph::imports_by_parent(&source) {
            if name == "engine" && parent.is_empty() {
                findings.insert("engine order".to_owned(), against_order(&imports, ENGINE_ORDER));
            }
            let place = [vec![name.clone()], parent].concat().join("/");
            findings.insert(place, graph::in_circles(&imports));
        }
    }
    findings.retain(|_, lines| !lines.is_empty());
    findings
}

fn against_order(imports: &Imports, order: &[&str]) -> Vec<String> {
    let rank = |module: &str| order.iter().position(|listed| *listed == module);
    let mut lines = Vec::new();
    for ((from, to), example) in imports {
        let line = match (rank(from), rank(to)) {
            (None, _) => format!("`{from}` has no place in the order"),
            (_, None) => format!("`{to}` has no place in the order"),
            (Some(from_rank), Some(to_rank)) if from_rank > to_rank => format!("{from} → {to}: {example}"),
            _ => continue,
        };
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// The folders of a made-up crate that hold a circle.
fn circles_of(files: &[(&str, &str)]) -> Vec<String> {
    let source = Crate::read(&|wanted| {
        files.iter().find(|(name, _)| *name == wanted).map(|(_, text)| (*text).to_owned())
    });
    let mut folders = Vec::new();
    for (parent, imports) in graph::imports_by_parent(&source) {
        if !graph::in_circles(&imports).is_empty() {
            folders.push(format!("/{}", parent.join("/")));
        }
    }
    folders
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let root = ("lib.rs", "mod a; mod b; mod c; pub use a::{A as First}; pub use c::*;");
    let a = ("a.rs", "use crate::b::B; pub struct A;");
    let c = ("c.rs", "pub struct C(crate::First);");
    for b in [
        "use crate::{a::{self, A}};",
        "use super::First;",
        "fn make<'a>(_: &'a str) { let _ = ('\"', crate::a::A); }",
        "use super::*; struct Holds(C);",
        "mod inner { use super::super::a::A; }",
    ] {
        assert_eq!(circles_of(&[root, a, c, ("b.rs", &format!("{b} pub struct B;"))]), ["/"], "{b}");
    }
    for b in [
        "/// See [`crate::a::A`].\n",
        "const TEXTS: [&str; 2] = [\"\\\" crate::a::A\", r#\"\" crate::a::A\"#];",
        "#[cfg(test)] mod tests { use crate::a::A; }",
    ] {
        assert_eq!(circles_of(&[root, a, c, ("b.rs", &format!("{b} pub struct B;"))]), [""; 0], "{b}");
    }
}

#[test]
fn an_impl_that_is_split_over_files_is_a_circle_only_if_they_call_each_other() {
    let root = ("main.rs", "mod app;");
    let parent =
        ("app/mod.rs", "mod keys; mod draw; pub struct App; impl App { fn run(&self) { self.key() } }");
    let keys = ("app/keys.rs", "use super::App; impl App { fn key(&self) { self.draw() } }");
    let one_way = ("app/draw.rs", "use super::App; impl App { fn draw(&self) { self.run() } }");
    let both_ways = ("app/draw.rs", "use super::App; impl App { fn draw(&self) { Self::key(self) } }");
    assert_eq!(circles_of(&[root, parent, keys, one_way]), [""; 0]);
    assert_eq!(circles_of(&[root, parent, keys, both_ways]), ["/app"]);
}

#[test]
fn an_import_from_higher_up_and_a_module_with_no_place_break_the_order() {
    let import = |from: &str, to: &str| ((from.to_owned(), to.to_owned()), "here".to_owned());
    let imports = Imports::from([import("high", "low"), import("low", "high"), import("new", "low")]);
    assert_eq!(
        against_order(&imports, &["high", "low"]),
        ["low → high: here", "`new` has no place in the order"]
    );
}
