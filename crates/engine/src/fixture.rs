//! A project in a scratch home, for the tests of single modules.

use std::sync::Arc;

use counsel_api::Selection;
use counsel_config::Environment;
use counsel_session::Log;
use counsel_testkit::App;

use crate::clients::{Attendance, Clients};
use crate::error::Result;
use crate::lineup::{ConfigSource, Lineup};
use crate::sessions::{LineupWish, Overrides, Sessions, Storage};

/// Its binary is never run.
pub fn app() -> App {
    App::new("")
}

/// The sessions of `app`'s project, with nobody attending.
pub fn sessions(app: &App) -> Sessions {
    let environment = Environment::new(&app.home, []);
    let clients = Arc::new(Clients::new(Attendance::Headless));
    let config = ConfigSource::new(
        counsel_config::load(&environment, &app.project, true).expect("a valid config"),
        true,
        clients.clone(),
    );
    Sessions::new(Arc::new(Storage::new(environment.data_dir())), clients, config, Overrides::default())
}

/// Who would answer the first prompt of a session as `agent`, below `parent` if there is one.
pub fn lineup(sessions: &Sessions, agent: &str, parent: Option<&Lineup>) -> Result<Lineup> {
    let selection = Selection { agent: Some(agent.to_owned()), ..Selection::default() };
    let wish = LineupWish { selection, parent, is_child: parent.is_some(), ..LineupWish::default() };
    sessions.lineup(None, &Log::default(), &wish)
}
