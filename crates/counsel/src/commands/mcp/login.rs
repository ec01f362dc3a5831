//! `counsel mcp auth` and `logout`

use std::time::Duration;

use counsel_engine::{log_in_to_mcp, log_out_of_mcp};
use tokio::sync::oneshot;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::{browser, output};

const PATIENCE: Duration = Duration::from_secs(10 * 60);

pub async fn log_in(name: &str, context: &Context) -> Result {
    let again = format!("run `counsel mcp auth {name}` again");
    let login = log_in_to_mcp(&context.config()?, name).await?;
    output::print(&format!("Open this page to log in to {name}:\n\n{}\n", login.url))?;
    output::report("If your browser is on another machine, paste here the address at which it ends up.\n");
    browser::open(login.url.as_str(), &context.environment);
    let address = tokio::select! {
        address = login.redirected() => address,
        Ok(address) = pasted_line() => address,
        () = tokio::time::sleep(PATIENCE) => {
            return Err(Error::new("the browser did not come back within 10 minutes", again));
        }
    };
    let finished = login.finish(&address).await;
    finished.map_err(|reason| Error::new(format!("the login to {name} failed: {reason}"), again))?;
    output::print(&format!(
        "You are logged in to {name}. Where counsel is already open, use `/mcp restart {name}`."
    ))
}

pub async fn log_out(name: &str, context: &Context) -> Result {
    if log_out_of_mcp(&context.config()?, name).await? {
        output::print(&format!("The login to {name} is deleted."))
    } else {
        output::print(&format!("There is no login to {name}."))
    }
}

/// The first line that is not blank. It has a thread of its own, which the end of the program does not wait for.
fn pasted_line() -> oneshot::Receiver<String> {
    let (sender, line) = oneshot::channel();
    std::thread::spawn(move || {
        if let Some(line) =
            std::io::stdin().lines().map_while(|line| line.ok()).find(|line| !line.trim().is_empty())
        {
            sender.send(line).ok();
        }
    });
    line
}
