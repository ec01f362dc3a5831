//! Everything that a run prints, from its first event to its line of cost.

use std::io::ErrorKind;
use std::time::Instant;

use counsel_api::format::{dollars, duration, reveal};
use counsel_api::{ErrorName, Event, MessageError, Outcome, Session};
use serde_json::{Value, json};

use super::answer::Answer;
use super::console::Console;
use super::last_message::LastMessage;
use super::progress::Progress;
use super::{Format, json};
use crate::error::{Error, status};
use crate::output::{self, percent};
use crate::style::{Tone, labelled, paint};

#[derive(Clone, Copy)]
pub struct Printing {
    pub format: Format,
    pub thinking: bool,
    /// `--answer` or `--schema`.
    pub answer_only: bool,
}

pub struct Report {
    /// The session as it was before the run.
    before: Session,
    began: Instant,
    printing: Printing,
    console: Console,
    answer: Answer,
    progress: Progress,
    last_message: LastMessage,
    /// The last message, if it fits a schema.
    pub value: Option<Value>,
}

impl Report {
    pub fn new(before: Session, printing: Printing) -> Self {
        Self {
            began: Instant::now(),
            printing,
            console: Console::new(),
            answer: Answer::new(printing.thinking, !printing.answer_only),
            last_message: LastMessage::default(),
            value: None,
            progress: Progress::new(&before.id),
            before,
        }
    }

    pub fn take(&mut self, event: &Event) {
        self.progress.take(event, &mut self.console);
        if event.session_id() != Some(&self.before.id) {
            return;
        }
        if self.printing.answer_only {
            self.last_message.take(event);
        }
        match self.printing.format {
            Format::Default => self.answer.take(event, &mut self.console),
            Format::Json => {
                self.console.answer(&json::event(event, self.printing.thinking).unwrap_or_default())
            }
        }
    }

    pub fn last_message(&self) -> String {
        self.last_message.text()
    }

    pub fn shows_a_clock(&self) -> bool {
        self.progress.consultations.any_running()
    }

    pub fn tick(&mut self) {
        self.progress.consultations.tick(&mut self.console);
    }

    /// Writes what has gathered. Once standard output takes no more, returns the exit status for that.
    pub fn flush(&mut self) -> Option<u8> {
        self.console.flush();
        self.console.broken().map(|error| match error.kind() {
            ErrorKind::BrokenPipe => status::of_signal(libc::SIGPIPE),
            _ => status::FAILED,
        })
    }

    /// Says how the turn ended, and returns the exit status for that.
    pub fn outcome(&mut self, outcome: &Outcome) -> u8 {
        self.console.end_answer();
        let session = self.before.id.as_str();
        let resume = format!("the session is saved; go on with `counsel run --session {session} \"PROMPT\"`");
        let verification = self.progress.verification.as_ref();
        if let (Some(verification), Format::Json) = (verification, self.printing.format) {
            self.console.answer(&json::verification(session, verification));
        }
        let (status, told, line) = match outcome {
            Outcome::Finished if verification.is_some_and(|result| !result.verified) => {
                return status::NOT_VERIFIED;
            }
            Outcome::Finished => return status::OK,
            Outcome::Stopped(reason) => {
                let told = labelled(Tone::Doubt, "stopped", &reveal(reason));
                (status::NEEDS_USER, told, json::stopped(session, reason))
            }
            Outcome::Capped(cap) => {
                let told = labelled(Tone::Doubt, "stopped", &format!("{cap}\n{resume}"));
                (status::CAPPED, told, json::error(Some(session), &MessageError::capped(*cap)))
            }
            Outcome::Cancelled => {
                let error = MessageError::interrupted();
                let told = labelled(Tone::Doubt, "interrupted", &resume);
                (status::of_signal(libc::SIGINT), told, json::error(Some(session), &error))
            }
            Outcome::Failed(error) => {
                let hint = match (&error.data.hint, error.name) {
                    (Some(hint), _) => hint.clone(),
                    (None, ErrorName::Auth) => {
                        "`counsel auth list` shows where each key comes from".to_owned()
                    }
                    _ => resume,
                };
                (status::FAILED, Error::new(error, hint).render(), json::error(Some(session), error))
            }
        };
        if self.printing.format == Format::Json {
            self.console.answer(&line);
        }
        self.console.report(&told);
        status
    }

    /// The answer, if it was held back, and the line of cost. `after` is the session as the run left it.
    pub fn close(&mut self, after: counsel_api::Result<Session>, outcome: &Outcome, status: u8) {
        if self.printing.answer_only {
            self.result(after.as_ref().ok(), outcome, status);
        }
        self.console.flush();
        if let Some(error) = self.console.broken().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            self.console.report(&output::unwritable(error).render());
        }
        let spent = match after {
            Ok(after) => spent(&self.before, &after),
            Err(error) => format!("cost unknown: {error}"),
        };
        let line = format!("{spent} · {} · {}", duration(self.began.elapsed()), self.before.id);
        self.console.report(&(paint(Tone::Quiet, &line) + "\n"));
    }

    fn result(&mut self, after: Option<&Session>, outcome: &Outcome, status: u8) {
        let (printed, answer) = match self.value.take() {
            Some(value) => (output::json_line(value.to_string()), value),
            None if *outcome == Outcome::Finished => (self.last_message(), self.last_message().into()),
            None => (String::new(), Value::Null),
        };
        if self.printing.format == Format::Json {
            let result = json!({
                "status": json::status(outcome),
                "exit": status,
                "answer": answer,
                "cost": after.map(|after| after.cost - self.before.cost),
                "advisorCost": after.map(|after| after.advisor_cost - self.before.advisor_cost),
                "partial": after.is_none_or(|after| after.partial),
                "duration": self.began.elapsed().as_millis(),
            });
            return self.console.answer(&json::line("result", Some(&self.before.id), "result", result));
        }
        self.console.answer(&printed);
        self.console.end_answer();
    }
}

fn spent(before: &Session, after: &Session) -> String {
    let total = after.cost - before.cost;
    let advice = after.advisor_cost - before.advisor_cost;
    let mut line = format!("cost {}", dollars(total));
    if advice > 0.0 {
        line += &format!(" (advisor {}, {})", dollars(advice), percent(advice, total));
    }
    if before.cost > 0.0 {
        line += &format!(", session {}", dollars(after.cost));
    }
    if after.partial {
        line += ", partial: the true cost may be higher";
    }
    line
}
