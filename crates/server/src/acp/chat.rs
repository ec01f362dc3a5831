//! A session that the editor has open.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use counsel_api::{ErrorKind, Notice, Selection, Workspace};
use tokio_util::sync::CancellationToken;

use super::editor::Editor;
use super::lane::Lane;
use crate::lock;

pub struct Chat {
    pub workspace: Arc<dyn Workspace>,
    pub editor: Editor,
    /// What the user chose in the editor.
    pub selection: Mutex<Selection>,
    /// A second prompt waits here for the first.
    pub turns: Mutex<Lane>,
    /// Stops the prompts sent so far.
    cancel: Mutex<CancellationToken>,
    /// The standing notices that the editor has been given.
    given: Mutex<HashSet<String>>,
}

impl Chat {
    pub fn new(workspace: Arc<dyn Workspace>, editor: Editor) -> Self {
        Self {
            workspace,
            editor,
            selection: Mutex::default(),
            turns: Mutex::default(),
            cancel: Mutex::default(),
            given: Mutex::default(),
        }
    }

    pub fn id(&self) -> &str {
        &self.editor.session.0
    }

    /// The token that the next cancel sets off.
    pub fn cancel_token(&self) -> CancellationToken {
        lock(&self.cancel).clone()
    }

    pub fn cancel(&self) {
        std::mem::take(&mut *lock(&self.cancel)).cancel();
    }

    /// Says what the config skipped or doubted, each thing once.
    pub fn give_standing_notices(&self) {
        for notice in &self.workspace.notices() {
            if lock(&self.given).insert(notice.message.clone()) {
                self.editor.notify(notice);
            }
        }
    }

    pub async fn abort(&self) {
        self.report(self.workspace.abort(self.id()).await);
    }

    /// What is not found was settled in the meantime, by a cancel or by an answer that covered it too.
    pub fn report(&self, result: counsel_api::Result<()>) {
        if let Err(error) = result
            && error.kind != ErrorKind::NotFound
        {
            self.editor.notify(&Notice::error(error.to_string()));
        }
    }
}
