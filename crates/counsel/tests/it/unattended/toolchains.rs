//! Real toolchains build, pass a test that serves on loopback, and commit, all inside the sandbox.

use std::env;
use std::path::PathBuf;

use counsel_testkit::*;

use super::{COMMIT, with_sandbox};

fn works(files: &[(&str, &str)], line: &str) {
    let app = with_sandbox(json!(true));
    for (name, content) in files {
        app.write(name, content);
    }
    app.script(SONNET, [bash(format!("{line} && {COMMIT} tested")), says("Done.")]);
    let toolchains = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let toolchains = toolchains.or_else(|| Some(env::home_dir()?.join(".rustup"))).unwrap_or_default();

    app.command(["run", "Test it"]).env("RUSTUP_HOME", toolchains).output().ok();

    assert_eq!(app.sh("git log -1 --format=%s"), "tested\n", "{}", app.last_request().last_result());
}

#[test]
fn cargo() {
    let test = r#"#[test] fn serves() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
    }"#;
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n";
    works(&[("Cargo.toml", manifest), ("src/lib.rs", test), (".gitignore", "target\n")], "cargo test --lib");
}

#[test]
#[ignore = "needs Node.js"]
fn npm() {
    let test =
        "const server = require('net').createServer(socket => socket.end()).listen(0, '127.0.0.1', () =>
        require('net').connect(server.address().port, '127.0.0.1', () => server.close()));";
    let manifest = r#"{ "scripts": { "test": "node test.js" } }"#;
    works(&[("package.json", manifest), ("test.js", test)], "npm test --no-update-notifier");
}

#[test]
fn python() {
    let test = "import socket, unittest
class Test(unittest.TestCase):
    def test_serves(self):
        with socket.create_server(('127.0.0.1', 0)) as server:
            socket.create_connection(server.getsockname()).close()";
    works(&[("test_it.py", test)], "python3 -m unittest");
}
