//! Lays out a release build on Linux so that a run maps little of it. The kernel maps code in pieces of 64 KB or more,
//! so the few functions that a turn uses would otherwise bring in over half of the binary.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Written by `scripts/bench/hot_code.py`. A name that is out of date costs a little memory and nothing else.
const HOT_CODE: &str = "hot-code.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={HOT_CODE}");
    if env::var("PROFILE")? != "release" || env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let script = folder.join("hot-code.ld");
    fs::write(&script, linker_script(&fs::read_to_string(HOT_CODE)?))?;
    for argument in [&format!("-T{}", script.display()), "-Wl,-z,pack-relative-relocs"] {
        if gives_a_working_program(argument, &folder)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Puts these functions side by side, and likewise the small ones that the compiler has set apart as rare.
fn linker_script(hot_code: &str) -> String {
    let mut script = String::from("SECTIONS {\n.text.hot : {\n");
    for function in hot_code.lines().filter(|line| !line.starts_with('#')) {
        script.push_str(&format!("*(.text.{function})\n"));
    }
    script + "}\n.text.unlikely : { *(.text.unlikely.*) }\n} INSERT BEFORE .text;\n"
}

/// Some linkers take no such script, and glibc reads packed relocations only from version 2.36.
fn gives_a_working_program(link_argument: &str, folder: &Path) -> Result<bool, Box<dyn Error>> {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    fs::write(&source, "fn main() { println!() }")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&program).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    rustc.arg(format!("-Clink-arg={link_argument}"));
    let succeeds = |mut command: Command| command.output().is_ok_and(|output| output.status.success());
    Ok(succeeds(rustc) && succeeds(Command::new(program)))
}
