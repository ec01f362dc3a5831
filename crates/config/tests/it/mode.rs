use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use counsel_config::{ConfigError, Mode, mode};
use fastrand::Rng;

use crate::setup::{PROJECT, Setup, USER, assert_has};

fn read(setup: &Setup) -> Result<(Mode, Option<PathBuf>), ConfigError> {
    mode::read(&setup.path("project"), &setup.path("project"))
}

fn write(setup: &Setup, mode: Mode) -> Result<PathBuf, ConfigError> {
    mode::write(&setup.environment, &setup.path("project"), &setup.path("project"), mode)
}

#[test]
fn the_write_goes_where_the_value_is_in_force_else_to_an_existing_file_else_to_a_new_one() {
    let setup = Setup::new();
    setup.write(USER, r#"{"autoAdvisorMode": "full"}"#);
    assert_eq!(read(&setup).unwrap(), (Mode::Off, None));
    assert_has(&setup.load().notices[0], &["autoAdvisorMode is read only from a project"]);
    let new = write(&setup, Mode::Lite).unwrap();
    assert_eq!(fs::read_to_string(&new).unwrap(), "{\n  \"autoAdvisorMode\": \"lite\"\n}\n");

    let higher = setup.write("project/.opencode/opencode.json", "{\r\n\t\"model\": \"a/b\"\r\n}");
    assert_eq!(write(&setup, Mode::Full).unwrap(), setup.path("project/opencode.jsonc"));
    fs::remove_file(new).unwrap();
    assert_eq!(write(&setup, Mode::Full).unwrap(), higher);
    let expected = "{\r\n\t\"autoAdvisorMode\": \"full\",\r\n\t\"model\": \"a/b\"\r\n}";
    assert_eq!(fs::read_to_string(higher).unwrap(), expected);
}

#[test]
fn global_and_read_only_files_are_never_written() {
    let setup = Setup::new();
    let text = r#"{"autoAdvisorMode": "off"}"#;
    let global = setup.write(USER, text);
    setup.link(PROJECT, USER);
    assert_has(&write(&setup, Mode::Full).unwrap_err().to_string(), &["global config"]);
    let locked = setup.write("project/opencode.jsonc", text);
    fs::set_permissions(&locked, Permissions::from_mode(0o444)).unwrap();
    assert_has(&write(&setup, Mode::Full).unwrap_err().to_string(), &["read-only"]);
    assert_eq!([global, locked].map(|path| fs::read_to_string(path).unwrap()), [text, text]);
}

#[test]
fn a_wrong_mode_is_an_error_that_a_write_mends() {
    let setup = Setup::new();
    setup.write(PROJECT, "{\n\"autoAdvisorMode\": \"turbo\"}");
    assert_has(&read(&setup).unwrap_err().to_string(), &["opencode.json:2", "off, lite, full"]);
    write(&setup, Mode::Lite).unwrap();
    assert_eq!(read(&setup).unwrap().0, Mode::Lite);
}

/// Stands for the value that counts, in a generated file.
const SLOT: &str = "<slot>";

fn any_file(rng: &mut Rng) -> String {
    let gaps =
        ["", " ", "\n", "\n\t", " // \"autoAdvisorMode\": \"off\", }\n", "/* 注 {\n\"x\" */", "\n\n  "];
    let entries = [
        r#""username": "{env:USER} // not a comment""#,
        r#""nested": {"autoAdvisorMode": "off", "list": [1.50, null,]}"#,
        r#""text": "\"autoAdvisorMode\": \u00e9""#,
    ];
    let mut chosen: Vec<_> = (0..rng.usize(..4)).map(|_| rng.choice(entries).unwrap().to_owned()).collect();
    let mut at = 0;
    for value in ["\"lite\"", "7", SLOT].into_iter().skip(rng.usize(..4)) {
        at = rng.usize(at..=chosen.len());
        chosen.insert(
            at,
            format!("\"autoAdvisorMode\"{}:{}{value}", rng.choice(gaps).unwrap(), rng.choice(gaps).unwrap()),
        );
        at += 1;
    }
    let (bom, crlf, comma) = (rng.bool(), rng.bool(), rng.bool() && !chosen.is_empty());
    let mut gap = || rng.choice(gaps).unwrap();
    let body = chosen.iter().map(|entry| format!("{}{entry}{}", gap(), gap())).collect::<Vec<_>>().join(",");
    let (bom, comma) = (if bom { "\u{feff}" } else { "" }, if comma { "," } else { "" });
    format!("{bom}{}{{{body}{comma}{}}}{}", gap(), gap(), gap())
        .replace('\n', if crlf { "\r\n" } else { "\n" })
}

/// What `after` has more than `before`, if it is `before` with one stretch added.
fn added<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let mut cuts = (0..=before.len()).filter_map(|at| before.split_at_checked(at));
    cuts.find_map(|(head, tail)| after.strip_prefix(head)?.strip_suffix(tail))
}

#[test]
fn an_edit_changes_nothing_but_the_value() {
    let setups = [Setup::new(), Setup::new()];
    setups[1].link(PROJECT, "dotfiles/shared.json");
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (linked, mode, file) = (rng.bool(), *rng.choice(Mode::ALL).unwrap(), any_file(rng));
        let setup = &setups[usize::from(linked)];
        let before = file.replace(SLOT, "\"off\"");
        let real = setup.write(if linked { "dotfiles/shared.json" } else { PROJECT }, &before);
        fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();

        write(setup, mode).unwrap();

        let after = fs::read_to_string(&real).unwrap();
        if file.contains(SLOT) {
            assert_eq!(after, file.replace(SLOT, &format!("\"{mode}\"")), "seed {seed}");
        } else {
            let entry = added(&before, &after).unwrap_or_else(|| panic!("seed {seed}: {after}"));
            assert_eq!(
                entry.trim().trim_end_matches(','),
                format!("\"autoAdvisorMode\": \"{mode}\""),
                "seed {seed}"
            );
            assert!(!before.contains('\r') || !after.replace("\r\n", "").contains('\n'), "seed {seed}");
        }
        assert_eq!((read(setup).unwrap().0, setup.path(PROJECT).is_symlink()), (mode, linked), "seed {seed}");
        assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_mangled_file_is_either_edited_well_or_left_alone() {
    let setup = Setup::new();
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let mut before = any_file(rng).replace(SLOT, "\"off\"").into_bytes();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..=before.len());
            let noise = rng.choice(b"{}[]\",:/*\\\r\n u0\xff").copied().filter(|_| rng.bool());
            before.splice(at..(at + rng.usize(..3)).min(before.len()), noise);
        }
        let path = setup.write(PROJECT, &before);
        drop(setup.load_in("project", true));
        match write(&setup, Mode::Full) {
            Ok(_) => assert_eq!(read(&setup).map(|(mode, _)| mode), Ok(Mode::Full), "seed {seed}"),
            Err(_) => assert_eq!(fs::read(path).unwrap(), before, "seed {seed}"),
        }
    }
}
