//! Takes an image from the desktop's clipboard, which a terminal cannot paste.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::process::Command;

/// Programs that print the clipboard as a PNG file: on Wayland, X11 and macOS.
const READERS: [&[&str]; 3] = [
    &["wl-paste", "--type", "image/png"],
    &["xclip", "-selection", "clipboard", "-target", "image/png", "-out"],
    &["pngpaste", "-"],
];
const PATIENCE: Duration = Duration::from_secs(3);
const PNG: &[u8] = b"\x89PNG";

/// The pasted images are files until counsel exits. A prompt that attaches one stores a copy.
#[derive(Default)]
pub struct Clipboard {
    files: Vec<NamedTempFile>,
}

impl Clipboard {
    pub async fn image(&mut self) -> io::Result<PathBuf> {
        for reader in READERS {
            let Some(image) = output_of(reader[0], &reader[1..]).await else { continue };
            if image.starts_with(PNG) {
                let mut file = tempfile::Builder::new().prefix("pasted-").suffix(".png").tempfile()?;
                file.write_all(&image)?;
                let path = file.path().to_owned();
                self.files.push(file);
                return Ok(path);
            }
        }
        Err(io::Error::other(
            "No image came from the clipboard. counsel reads it with wl-paste, xclip or pngpaste. \
             You can also drop the file on this window.",
        ))
    }
}

async fn output_of(program: &str, arguments: &[&str]) -> Option<Vec<u8>> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    Some(tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?.stdout)
}
