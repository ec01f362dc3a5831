//! However a turn ended, undoing and redoing it leaves the user's own work alone.

use counsel_testkit::*;

use crate::http::client::Server;

pub fn spares_what_the_user_did_since(app: &App, session: &str, mark: &str) {
    let own_file = format!("{mark}.md");
    app.write(&own_file, mark);
    app.write("calc.py", format!("{}# {}\n", app.read("calc.py"), mark.replace('_', " ")));
    let users_work = || (app.read(&own_file), app.read("calc.py"));
    let before = users_work();

    let server = Server::start(app);
    let messages = server.get(&format!("/session/{session}/message"));
    let mut infos = messages.as_array().expect("a list").iter().map(|message| &message["info"]);
    if let Some(prompt) = infos.rfind(|info| info["role"] == "user") {
        server.post(&format!("/session/{session}/revert"), json!({ "messageID": prompt["id"] }));
        assert_eq!(users_work(), before, "the undo took the user's work");
        server.post(&format!("/session/{session}/unrevert"), Value::Null);
        assert_eq!(users_work(), before, "the redo took the user's work");
    }
    server.stop();
}
