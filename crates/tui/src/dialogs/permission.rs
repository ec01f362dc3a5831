//! Asks whether a tool may go ahead, showing the command or the diff.

use counsel_api::format::{reveal, subject};
use counsel_api::{PermissionReply, PermissionRequest, ToolPart};
use crossterm::event::KeyCode;
use serde_json::Value;

use super::menu::{Menu, Picked};
use super::{Action, Dialog, footer, heading};
use crate::cells::{Cell, View};
use crate::composer::Editor;
use crate::layout::{Row, clip, span};
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels};
use crate::theme::{ACCENT, WARNING};

pub struct Permission {
    request: PermissionRequest,
    from_subagent: bool,
    /// The call that asks.
    call: Option<ToolPart>,
    replies: Vec<PermissionReply>,
    menu: Menu,
    /// The digit that has selected the lasting approval. It may yet turn out to start a sentence.
    digit: Option<char>,
    /// Present once the user has chosen to reject.
    reason: Option<Editor>,
    /// The command or diff, and the width that it is laid out for.
    subject: (Vec<Row>, usize),
}

impl Permission {
    pub fn new(request: PermissionRequest, from_subagent: bool, call: Option<ToolPart>) -> Self {
        let scope = match &request.always[..] {
            [all] if all == "*" => format!("every {}", request.permission),
            patterns => reveal(&patterns.join(", ")).into_owned(),
        };
        let mut replies = vec![PermissionReply::Once];
        let mut labels = vec![("Allow once", String::new())];
        if !request.always.is_empty() {
            replies.push(PermissionReply::Always);
            labels.push(("Always", format!("{scope}, until counsel exits")));
        }
        replies.push(PermissionReply::Reject);
        labels.push(("Reject", "and say why".into()));
        if !request.always.is_empty() {
            replies.push(PermissionReply::Keep);
            labels.push(("For good", format!("{scope}, in this project; press enter to confirm")));
        }
        Self {
            request,
            from_subagent,
            call,
            replies,
            menu: Menu::new(labels),
            digit: None,
            reason: None,
            subject: (Vec::new(), 0),
        }
    }

    fn metadata(&self, key: &str) -> Option<&str> {
        self.request.metadata.get(key).and_then(Value::as_str).filter(|text| !text.is_empty())
    }

    fn title(&self, view: View) -> String {
        let paths =
            || self.request.patterns.iter().map(|path| view.path(path)).collect::<Vec<_>>().join(", ");
        let wish = match &*self.request.permission {
            "bash" => "run this command".into(),
            "unsandboxed" => "run this command outside the sandbox".into(),
            "edit" => format!("change {}", reveal(&paths())),
            "read" => "read this file".into(),
            "webfetch" => "fetch this page".into(),
            "external_directory" => "go outside the project".into(),
            "doom_loop" => "repeat the same call again".into(),
            "advisor" => "consult the advisor".into(),
            other => format!("use {other}"),
        };
        format!("May {} {wish}?", if self.from_subagent { "a subagent" } else { "counsel" })
    }

    fn reply(&self, reply: PermissionReply, reason: Option<String>) -> Option<Action> {
        Some(Action::Permit { request: self.request.id.clone(), reply, reason })
    }
}

impl Dialog for Permission {
    fn input(&mut self, input: &Input) -> Option<Action> {
        if let Some(reason) = &mut self.reason {
            match input.key() {
                Some(key) if cancels(key) => self.reason = None,
                Some(key) if key.code == KeyCode::Enter => {
                    let text = reason.text().trim().to_owned();
                    let reason = if text.is_empty() { None } else { Some(text) };
                    return self.reply(PermissionReply::Reject, reason);
                }
                _ => reason.input(input),
            }
            return None;
        }
        // Words are a reason to reject, so a digit or the Enter in a sentence allows nothing.
        let numbered = |c: char| self.replies.get((c.to_digit(10)? as usize).checked_sub(1)?);
        let digit = self.digit.take();
        if matches!(input, Input::Paste(_))
            || input.typed().is_some_and(|c| digit.is_some() || numbered(c).is_none())
        {
            let reason = self.reason.insert(Editor::default());
            reason.insert(&digit.map(String::from).unwrap_or_default());
            reason.input(input);
            return None;
        }
        if input.typed().and_then(numbered) == Some(&PermissionReply::Keep) {
            self.digit = input.typed();
            self.menu.selected = self.replies.len() - 1;
            return None;
        }
        let reply = match self.menu.input(input)? {
            Picked::Option(index) => *self.replies.get(index)?,
            _ => return self.reply(PermissionReply::Reject, None),
        };
        if reply == PermissionReply::Reject {
            self.reason = Some(Editor::default());
            return None;
        }
        self.reply(reply, None)
    }

    fn view(&mut self, view: View, height: usize) -> Live {
        let width = view.width;
        if self.subject.1 != width {
            self.subject = (self.details().map(|cell| cell.rows(view)).unwrap_or_default(), width);
        }
        let (answer, keys) = match &mut self.reason {
            Some(reason) => (
                reason.view(
                    span("› ", ACCENT.bold()),
                    "Say what to do instead, or leave empty to stop",
                    width,
                    3,
                ),
                [("enter", "reject"), ("esc", "back")],
            ),
            None => (
                self.menu.view(width, height.saturating_sub(6)),
                [("enter", "confirm"), ("esc", "reject and stop")],
            ),
        };
        let mut live = Live::from(vec![heading(&self.title(view), WARNING, width)]);
        live.rows.extend(clip(
            self.subject.0.clone(),
            height.saturating_sub(answer.rows.len() + 4).max(2),
            width,
        ));
        live.rows.push(Row::default());
        live.append(answer);
        live.rows.extend(footer(&keys, width));
        live
    }

    fn details(&self) -> Option<Cell> {
        if let Some(diff) = self.metadata("diff") {
            return Some(Cell::Patch(diff.to_owned()));
        }
        if let Some(request) = self.request.outside_the_sandbox() {
            return Some(Cell::Verbatim(request));
        }
        let mut lines = Vec::new();
        match (self.metadata("command"), &self.call) {
            (Some(command), _) if self.request.permission == "bash" => {
                return Some(Cell::Verbatim(command.to_owned()));
            }
            (Some(command), _) => lines.push(command.to_owned()),
            // A folder alone does not say what would be done in it.
            (None, Some(call)) if self.request.permission == "external_directory" => {
                lines.push(format!("{} {}", call.tool, subject(call)))
            }
            (None, _) => {}
        }
        lines.extend(self.request.patterns.iter().filter(|pattern| *pattern != "*").cloned());
        if let Some(input) = self.request.metadata.get("input") {
            lines.push(format!("{input:#}"));
        }
        if lines.is_empty() { None } else { Some(Cell::Verbatim(lines.join("\n"))) }
    }
}
