//! The file, find and git routes.

use counsel_testkit::*;

use super::client::{Server, column};

#[test]
fn folders_are_listed_and_files_read() {
    let app = app!();
    app.write(".gitignore", "build\n");
    app.write("build/out.bin", [0, 255]);
    let server = Server::start(&app);

    let listed = server.get("/file?path=.");
    assert_eq!(column(&listed, "/path"), ["build", ".gitignore", "calc.py"]);
    assert_eq!(column(&listed, "/ignored"), [true, false, false]);
    assert_eq!(
        server.get("/file/content?path=calc.py"),
        json!({ "type": "text", "content": app.read("calc.py") })
    );
    assert_eq!(server.get("/file/content?path=build/out.bin")["content"], "AP8=");
    server.send("GET /file/content?path=gone.py", Value::Null).refuses(404, "gone.py");
}

#[test]
fn what_is_outside_the_project_or_can_hold_keys_is_not_served() {
    let app = app!();
    app.write(".env", "TOKEN=needle");
    app.write(".env.example", "TOKEN=needle");
    app.write("opencode.jsonc", "{} // needle");
    app.write("../private.txt", "needle");
    app.sh("ln -s ../private.txt out && ln -s .env alias && mkfifo pipe");
    let server = Server::start(&app);
    let read = |path: &str| server.send(&format!("GET /file/content?path={path}"), Value::Null);

    ["../private.txt", "out"].into_iter().for_each(|path| read(path).refuses(403, "outside the project"));
    [".env", "alias", "opencode.jsonc"].into_iter().for_each(|path| read(path).refuses(403, "keys"));
    read("pipe").refuses(400, "not a file");
    server.send("GET /file?path=..", Value::Null).refuses(403, "outside the project");
    assert_eq!(column(&server.get("/find?pattern=needle"), "/path/text"), [".env.example"]);
}

#[test]
fn files_are_found_by_name_and_by_content() {
    let app = app!();
    app.write("src/importer/csv.py", "import csv\n");
    let server = Server::start(&app);

    assert_eq!(server.get("/find/file?query=impcsv"), json!(["src/importer/csv.py"]));
    assert_eq!(server.get("/find/file?query=imp&type=directory"), json!(["src/importer/"]));
    assert_eq!(server.get("/find/file?query=&dirs=false&limit=5").as_array().map(Vec::len), Some(2));
    assert_eq!(server.get("/api/fs/find?query=calc")["data"], json!([{ "path": "calc.py", "type": "file" }]));
    let found = &server.get("/find?pattern=a%20-%20.")[0];
    assert_eq!((&found["path"]["text"], &found["line_number"]), (&json!("calc.py"), &json!(2)));
    assert_eq!(found["submatches"], json!([{ "match": { "text": "a - b" }, "start": 11, "end": 16 }]));
    server.send("GET /find?pattern=(", Value::Null).refuses(400, "regular expression");
}

#[test]
fn git_says_the_branch_and_what_changed() {
    let app = app!();
    app.write("calc.py", "def add(a, b):\n");
    app.write("new file.txt", "one\ntwo");
    let server = Server::start(&app);

    assert_eq!(server.get("/vcs"), json!({ "branch": "main" }));
    assert_eq!(
        server.get("/file/status"),
        json!([
            { "path": "calc.py", "added": 0, "removed": 1, "status": "modified" },
            { "path": "new file.txt", "added": 2, "removed": 0, "status": "added" },
        ])
    );
    assert_eq!(server.get(&format!("/vcs?directory={}", app.home.display())), json!({}));
}
