//! Opens a page for a login.

use std::process::{Command, Stdio};

use counsel_config::Environment;

use crate::ask;

/// The caller prints the address too, so a browser that does not start is no error.
pub fn open(url: &str, environment: &Environment) {
    let usual = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
    let browser = match environment.var("BROWSER") {
        Some(browser) => browser,
        None if ask::is_attended() => usual,
        None => return,
    };
    Command::new(browser)
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok();
}
