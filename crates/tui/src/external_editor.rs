//! Writing a prompt in `$EDITOR`.

use std::io::{self, Write};

use tokio::process::Command;

/// Lets the user's editor change the text.
pub async fn edit(text: &str) -> io::Result<String> {
    let mut file = tempfile::Builder::new().prefix("counsel-").suffix(".md").tempfile()?;
    file.write_all(text.as_bytes())?;
    let named = |name| std::env::var(name).ok().filter(|editor| !editor.trim().is_empty());
    let editor = named("VISUAL").or_else(|| named("EDITOR")).unwrap_or_else(|| "vi".into());
    // The variable is a shell command, as for git, so it can hold arguments.
    let status =
        Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status().await?;
    if !status.success() {
        return Err(io::Error::other(format!("`{editor}` ended with {status}")));
    }
    Ok(String::from_utf8_lossy(&std::fs::read(file.path())?).trim_start_matches('\u{feff}').to_owned())
}
