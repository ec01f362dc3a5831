//! The keys that counsel and OpenCode have saved.

use counsel_config::Environment;
use counsel_config::auth::Auth;
use counsel_store::opencode::{Database, Error};

/// OpenCode 2 keeps its keys in its database, which is only read.
pub fn saved_keys(environment: &Environment) -> Auth {
    let mut auth = Auth::load(environment);
    match Database::open(&environment.opencode_data_dir().join("opencode.db"))
        .and_then(|database| database.api_keys())
    {
        Ok(keys) => auth.add_opencode_2_keys(keys),
        Err(Error::Absent(_)) => {}
        Err(Error::Changed(path) | Error::Unreadable { path, .. }) => {
            auth.notices.push(format!("{} cannot be read, so any keys in it are not used", path.display()));
        }
    }
    auth
}
