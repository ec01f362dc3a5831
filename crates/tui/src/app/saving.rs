//! Takes the session out of counsel: `/copy`, `/export` and `/share`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use counsel_api::{Error, Export, Notice, Result};

use super::{App, Effect};
use crate::cells::Cell;

impl App {
    pub(super) fn copy(&mut self) -> Result<()> {
        let answer = self.conversation.transcript.cells().iter().rev().find_map(|cell| match &**cell {
            Cell::Answer(text) if !text.trim().is_empty() => Some(text.clone()),
            _ => None,
        });
        self.effects
            .push(Effect::Copy(answer.ok_or_else(|| Error::invalid("There is no answer to copy yet."))?));
        self.notify(Notice::info("Sent the last answer to the terminal's clipboard."));
        Ok(())
    }

    pub(super) fn export(&mut self, file: Option<String>) -> Result<()> {
        let export = self.workspace.export(&self.conversation.started()?.id, false)?;
        let name = file.clone().unwrap_or_else(|| format!("{}.json", export.info.id));
        let path = match name.strip_prefix("~/") {
            Some(rest) => Path::new(&self.place.home).join(rest),
            None => Path::new(&self.place.directory).join(&name),
        };
        // A name that the user typed may be that of a file which they need.
        let opened = if file.is_some() { File::create_new(&path) } else { File::create(&path) };
        let saved = opened.and_then(|file| write_json(file, &export));
        saved.map_err(|error| {
            Error::internal(format!("Cannot write {name}: {error}. Try /export with another name."))
        })?;
        self.notify(Notice::info(format!("Saved the session as {name}")));
        Ok(())
    }

    pub(super) fn share(&mut self) -> Result<()> {
        let export = self.workspace.export(&self.conversation.started()?.id, false)?;
        let page = (self.share)(&export)
            .map_err(|error| Error::internal(format!("Cannot write the page: {error}")))?;
        self.notify(Notice::info(format!(
            "Saved the session as a page; nothing was uploaded.\n{}",
            page.display()
        )));
        Ok(())
    }
}

fn write_json(file: File, export: &Export) -> io::Result<()> {
    let mut file = BufWriter::new(file);
    serde_json::to_writer_pretty(&mut file, export)?;
    file.flush()
}
