//! Seeded random input. `COUNSEL_FUZZ_CASES` runs more of it.

use fastrand::Rng;
use serde_json::json;

use super::patching::patch;
use super::{Project, needed};

fn cases() -> impl Iterator<Item = Rng> {
    let count = std::env::var("COUNSEL_FUZZ_CASES").ok().and_then(|count| count.parse().ok());
    (0..count.unwrap_or(200)).map(Rng::with_seed)
}

fn pieces<'a, T: ?Sized>(rng: &mut Rng, from: &[&'a T], most: usize) -> Vec<&'a T> {
    (0..rng.usize(..=most)).map(|_| from[rng.usize(..from.len())]).collect()
}

const BYTES: &[&[u8]] =
    &[b"a", b"b", b" ", b"\t", b"\n", b"\n", b"\r\n", b"\r", b"\xE9", b"\xF0\x9F", "語".as_bytes()];
const TEXT: &[&str] = &["a", "b", " ", "\t", "\n", "\r\n", "\r", "語", "\u{FFFD}", "\u{FEFF}"];

#[tokio::test]
async fn an_edit_leaves_every_byte_around_it() {
    for mut rng in cases() {
        let project = Project::new();
        let [before, after] = [(); 2].map(|()| pieces(&mut rng, BYTES, 20).concat());
        let letter = if [&before, &after].iter().all(|it| str::from_utf8(it).is_ok()) { "語" } else { "y" };
        let [old, new] = [(); 2].map(|()| pieces(&mut rng, &["x", letter, " ", "\n"], 8).concat());
        let quoted = old.replace('\n', if rng.bool() { "\r\n" } else { "\n" });
        project.write("f", [&before, format!("<{quoted}>").as_bytes(), &after].concat());
        let input =
            json!({ "filePath": "f", "oldString": format!("<{old}>"), "newString": format!("[{new}]") });
        project.ok("edit", input).await;
        let result = project.bytes("f");
        let middle =
            result.strip_prefix(before.as_slice()).and_then(|rest| rest.strip_suffix(after.as_slice()));
        assert_eq!(String::from_utf8_lossy(middle.unwrap()).replace("\r\n", "\n"), format!("[{new}]"));
    }
}

#[tokio::test]
async fn any_edit_or_patch_applies_or_leaves_the_file_alone() {
    const LINES: &[&str] = &[
        "@@",
        "@@ a",
        "+a",
        "+",
        "+\t語",
        "-a",
        "- b",
        "-",
        " a",
        " b",
        "",
        "語",
        "*** End of File",
        "*** Update File: f",
    ];
    for mut rng in cases() {
        let content = pieces(&mut rng, BYTES, 12).concat();
        let [old, new] = [(); 2].map(|()| pieces(&mut rng, TEXT, 5).concat());
        let calls = [
            (
                "edit",
                json!({ "filePath": "f", "oldString": old, "newString": new, "replaceAll": rng.bool() }),
            ),
            ("write", json!({ "filePath": "f", "content": new })),
            ("apply_patch", patch(&format!("*** Update File: f\n{}", pieces(&mut rng, LINES, 6).join("\n")))),
        ];
        for (tool, input) in calls {
            let project = Project::new();
            project.write("f", &content);
            if let Err(error) = project.call(tool, input.clone()).await {
                assert!(!error.to_string().contains("unexpectedly"), "{input} on {content:?}: {error}");
                assert_eq!(project.bytes("f"), content);
            }
        }
    }
}

#[tokio::test]
async fn a_patch_made_from_two_texts_turns_one_into_the_other() {
    for mut rng in cases() {
        let ending = if rng.bool() { "\r\n" } else { "\n" };
        let (mut old, mut new, mut body) =
            (format!("top{ending}"), format!("top{ending}"), "@@\n top".to_owned());
        for number in 0..rng.usize(1..12) {
            let sign = [" ", "-", "+", "@@\n "][rng.usize(..4)];
            let line = format!("{}line {number}", " ".repeat(rng.usize(..3)));
            body += &format!("\n{sign}{line}");
            for (text, absent) in [(&mut old, "+"), (&mut new, "-")] {
                text.extend([&line, ending].into_iter().filter(|_| sign != absent));
            }
        }
        let project = Project::new();
        project.write("f", old);
        project.ok("apply_patch", patch(&format!("*** Update File: f\n{body}"))).await;
        assert_eq!(project.text("f"), new, "{body}");
    }
}

/// Valid shell around `mark`, with now and then a stray piece of syntax.
fn script(rng: &mut Rng, depth: usize) -> String {
    const FORMS: &[&str] = &[
        "%; %",
        "% && %",
        "% || %",
        "% | %",
        "%\n%",
        "(%)",
        "{ %; }",
        "! %",
        ": $(%)",
        ": \"a $(%)\"",
        ": `%`",
        ": '%'",
        ": \"%\"",
        ": ${u:-$(%)}",
        ": \"${u:-`%`}\"",
        ": ${u#$(%)}",
        ": <(%)",
        "v=$(%)",
        "v=1 %",
        "% 2>&1",
        ": <<< $(%)",
        ": <<E\n$(%)\nE\n%",
        ": <<E\n  $(%)\nE",
        ": <<'E'\n%\nE",
        ": <<E | %\nx\nE",
        ": # %\n%",
        "if %; then %; fi",
        "for i in a; do %; done",
        "case a in a) % ;; esac",
        "[[ -n $(%) ]]",
        "[ a ] && %",
        ": $((1 + $(%)))",
        "eval '%'",
        "eval %",
        "time %",
        "command %",
    ];
    const STRAY: &[&str] =
        &["\\", "\\\n", "\n", "'", "\"", "#", " ", "$", "{", "}", "`", "語", "\r", ";", "=", "[", "]"];
    if depth == 0 {
        return "mark x".to_owned();
    }
    let mut parts = FORMS[rng.usize(..FORMS.len())].split('%');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let depth = rng.usize(..depth);
        text += &(script(rng, depth) + part);
    }
    if rng.u8(..4) == 0 {
        text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), STRAY[rng.usize(..STRAY.len())]);
    }
    text
}

/// bash itself says which marks run. It has an empty PATH, so it can run nothing else.
#[tokio::test]
async fn whatever_bash_runs_is_a_pattern_or_forces_a_question() {
    let project = Project::new();
    let mut missed = Vec::new();
    for mut rng in cases() {
        let text = script(&mut rng, 3);
        let numbered = text.split_inclusive("mark").enumerate();
        let line: String =
            numbered.map(|(number, part)| part.replace("mark", &format!("mark{number}"))).collect();
        let prepared = project.line(&line).await;
        assert_eq!(prepared.irreversible().await, None, "{line:?}");
        if prepared.needs.iter().any(|need| need.force_ask) {
            continue;
        }
        let marks: String =
            (0..16).map(|number| format!("mark{number}() {{ echo {number} >&9; }}; ")).collect();
        let ran =
            project.bash(&format!("exec 9>&1 >/dev/null 2>&1; PATH=/dev/null; {marks}\n{line}")).await.text;
        let patterns = needed(&prepared, "bash");
        let is_listed = |number: u8| {
            patterns.iter().any(|pattern| pattern.split(' ').next() == Some(&format!("mark{number}")))
        };
        if !ran.lines().filter_map(|number| number.parse().ok()).all(is_listed) {
            missed.push(format!("{line:?} ran {ran:?}, listed {patterns:?}"));
        }
    }
    missed.sort_by_key(String::len);
    assert!(missed.is_empty(), "{} missed:\n{}", missed.len(), missed[..missed.len().min(25)].join("\n"));
}

#[tokio::test]
async fn no_jumble_of_shell_breaks_the_classifier() {
    const WORDS: &[&str] = &[
        "rm -r ",
        "git ",
        "ssh ",
        "docker exec ",
        "find ",
        "-exec ",
        "env ",
        "bash -c ",
        "psql ",
        "cd ",
        "uv run ",
        "-u ",
        "-- ",
        "- ",
        "-語 ",
        "a",
        "~",
        "*",
        "{a,",
        "}",
        "$(",
        ")",
        "(",
        "'",
        "\"",
        "`",
        "\\",
        "\n",
        ";",
        "|",
        "&&",
        "<<",
        ">",
        "$",
        "=",
        " ",
    ];
    let project = Project::new();
    for mut rng in cases() {
        let line = pieces(&mut rng, WORDS, 14).concat() + " a";
        let reason = project.line(&line).await.irreversible().await;
        assert_ne!(reason.as_deref(), Some("the command could not be checked"), "{line:?}");
    }
}
