//! Puts the parts of the screen together.

use counsel_api::Millis;

use super::{App, Effect};
use crate::cells::View;
use crate::layout::{Row, hang, span};
use crate::status::Status;
use crate::terminal::{Frame, Live, Size};
use crate::theme::{MUTED, PLAIN, WARNING};

impl App {
    /// Whether the next frame would differ from the last for no other reason than time.
    pub fn is_animated(&mut self) -> bool {
        let covered = self.pager.is_some() || self.dialog.is_some() || self.requests.current().is_some();
        !covered && (self.conversation.is_busy() || self.requests.is_held_back())
    }

    /// For the window, so that a tab which needs the user can be told from the others.
    pub fn title(&self) -> String {
        let mark = match (self.requests.is_empty(), self.conversation.is_busy()) {
            (false, _) => "? ",
            (true, true) => "● ",
            (true, false) => "",
        };
        let title = self.conversation.session.as_ref().map(|session| format!(": {}", session.title));
        format!("{mark}counsel{}", title.unwrap_or_default())
    }

    /// With `redraw`, the frame replaces up to that many finished rows.
    pub fn frame(&mut self, size: Size, now: Millis, redraw: Option<usize>) -> Frame {
        let place = self.place.clone();
        let view = View { width: size.width, full: false, now, place: &place };
        if self.conversation.clock(now) {
            self.effects.push(Effect::Alert("counsel has finished"));
        }
        if let Some(pager) = &mut self.pager {
            return Frame::Page(pager.view(view, size.height, !self.requests.is_empty()));
        }
        let printer = &mut self.conversation.transcript.printer;
        let replaced = redraw.map(|reach| printer.rewind(reach));
        let finished = printer.take(view);
        Frame::Inline { finished, live: self.live(view, size), replaced }
    }

    fn live(&mut self, view: View, size: Size) -> Live {
        if self.dialog.is_none() {
            self.requests.reveal(view.now);
        }
        let mut bottom = Live::from(vec![Row::default()]);
        let status = self.status(size.width);
        let asking = self.dialog.is_none() && self.requests.current().is_some();
        if let Some(dialog) = self.dialog.as_mut().or(self.requests.current()) {
            bottom.append(dialog.view(view, size.height.saturating_sub(2)));
        } else {
            bottom.rows.extend(self.conversation.progress(view));
            let placeholder = if !self.conversation.transcript.queued().is_empty() {
                "Type to queue more. Up edits the queue, ctrl+s sends it now"
            } else if self.conversation.is_busy() {
                "Type to queue a prompt"
            } else {
                "Ask anything. / for commands, @ for files, ! for the shell"
            };
            bottom.append(self.composer.view(placeholder, size));
            if !self.composer.is_suggesting() {
                bottom.rows.extend(status);
            }
        }
        // A request shows its own call, and the others wait for it.
        let mut live = Live::from(if asking { Vec::new() } else { self.conversation.transcript.live(view) });
        live.keep_last(size.height.saturating_sub(bottom.rows.len() + 1));
        live.append(bottom);
        live
    }

    fn status(&self, width: usize) -> Vec<Row> {
        let session = self.conversation.session.as_ref();
        match &self.lineup {
            _ if self.quitting => {
                hang(span("  ", PLAIN), &[span("Press ctrl+c again to quit", WARNING)], width)
            }
            Some(lineup) => {
                let jobs = self.workspace.jobs().iter().filter(|job| job.running).count();
                Status { lineup, session, context: self.conversation.context, auto: self.auto, jobs }
                    .rows(width)
            }
            None => Vec::new(),
        }
    }

    /// The last frame: what is left of the conversation, and how to come back to it.
    pub fn farewell(&mut self, size: Size, now: Millis) -> Frame {
        let view = View { width: size.width, full: false, now, place: &self.place };
        self.conversation.transcript.end_turn();
        let mut finished = self.conversation.transcript.printer.take(view);
        if let Some(id) = self.conversation.id() {
            finished.push(Row::default());
            let worktree =
                self.worktree.as_ref().map(|name| format!(" --worktree {name}")).unwrap_or_default();
            let hint = [span("To continue: ", MUTED), span(format!("counsel -s {id}{worktree}"), PLAIN)];
            finished.extend(hang(span("  ", PLAIN), &hint, size.width));
        }
        Frame::Inline { finished, live: Live::default(), replaced: None }
    }
}
