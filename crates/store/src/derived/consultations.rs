//! A row for each consultation in a session's record.

use std::ops::ControlFlow;

use counsel_session::record::{self, Consultation, Heard};
use counsel_session::{
    Advice, Body, ConsultCall, ConsultStep, Entry, Log, Meaning, Millis, ModelRef, Pos, Reply, Spend,
    Subject, Trigger, recovery,
};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::columns::{encode, json, text};
use crate::error::Fault;

/// A [`Consultation`] that owns its parts.
#[derive(Serialize, Deserialize)]
struct Kept {
    pos: Pos,
    id: String,
    time: Millis,
    ended: Option<Millis>,
    model: ModelRef,
    native: bool,
    trigger: Trigger,
    subject: Subject,
    progress: Progress,
    spend: Spend,
    auto_executed: Option<u32>,
    asked_user: bool,
    answer: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Progress {
    /// The advisor's calls so far, in brief, as one step.
    Running(ConsultStep),
    Native(Advice),
    Portable(Reply),
}

impl Kept {
    fn of(consultation: Consultation<'_>) -> Self {
        let Consultation { pos, time, ended, native, trigger, spend, auto_executed, asked_user, .. } =
            consultation;
        let progress = match consultation.reply {
            Some(Heard::Native(advice)) => Progress::Native(advice.clone()),
            Some(Heard::Portable(reply)) => Progress::Portable(reply.clone()),
            None => {
                let calls = consultation.steps.iter().flat_map(|step| &step.calls).map(brief).collect();
                Progress::Running(ConsultStep { start: pos, text: String::new(), calls })
            }
        };
        Self {
            pos,
            id: consultation.id.to_owned(),
            time,
            ended,
            model: consultation.model,
            native,
            trigger,
            subject: consultation.subject.clone(),
            progress,
            spend,
            auto_executed,
            asked_user,
            answer: consultation.answer.map(str::to_owned),
        }
    }

    fn consultation(&self) -> Consultation<'_> {
        let Self { pos, time, ended, native, trigger, spend, auto_executed, asked_user, .. } = *self;
        let (reply, steps) = match &self.progress {
            Progress::Running(step) => (None, vec![step]),
            Progress::Native(advice) => (Some(Heard::Native(advice)), Vec::new()),
            Progress::Portable(reply) => (Some(Heard::Portable(reply)), Vec::new()),
        };
        Consultation {
            pos,
            id: &self.id,
            time,
            ended,
            model: self.model.clone(),
            native,
            trigger,
            subject: &self.subject,
            reply,
            steps,
            spend,
            auto_executed,
            asked_user,
            answer: self.answer.as_deref(),
        }
    }
}

/// Only the arguments that are text. A model can nest the others too deeply to be read from here, where they lie one
/// level deeper than in the log.
fn brief(call: &ConsultCall) -> ConsultCall {
    let arguments = call.input.as_object().into_iter().flatten().filter(|(_, value)| value.is_string());
    let input = arguments.map(|(name, value)| (name.clone(), value.clone())).collect();
    ConsultCall { name: call.name.clone(), input, output: String::new() }
}

pub(crate) fn begins_one(body: &Body) -> bool {
    match body {
        Body::ConsultStart(_) => true,
        Body::Block(logged) => matches!(logged.block.meaning, Meaning::AdvisorCall { .. }),
        _ => false,
    }
}

/// Takes in the entries of `log` from `from` on.
pub(crate) fn update(connection: &Connection, key: i64, log: &Log, from: Pos) -> Result<(), Fault> {
    connection
        .prepare_cached("UPDATE sessions SET unfinished = ?2 WHERE key = ?1 AND unfinished != ?2")?
        .execute(params![key, recovery::is_open(log)])?;
    let concerned = |pos| if begins_one(log.body(pos)?) { Some(pos) } else { record::concerns(log, pos) };
    let Some(first_changed) = (from..log.len()).filter_map(concerned).min() else { return Ok(()) };
    let mut replace = connection.prepare_cached(
        "REPLACE INTO consultations SELECT key, ?2, ?3, project, ?4 FROM sessions WHERE key = ?1",
    )?;
    for consultation in record::record(log) {
        // A takeover that is sent back adds to its first consultation.
        if consultation.pos >= first_changed || matches!(consultation.subject, Subject::Takeover { .. }) {
            let kept = Kept::of(consultation);
            replace.execute(params![key, kept.pos as i64, kept.time, encode(&kept)?])?;
        }
    }
    Ok(())
}

pub(crate) fn each(
    connection: &Connection,
    project: &str,
    mut each: impl FnMut(&str, &Consultation<'_>) -> ControlFlow<()>,
) -> Result<(), Fault> {
    let mut select = connection.prepare_cached(
        "SELECT s.id, c.body FROM consultations c CROSS JOIN sessions s
         WHERE c.project = ?1 AND s.key = c.session ORDER BY c.time, s.updated, s.key, c.position",
    )?;
    let mut rows = select.query([project])?;
    while let Some(row) = rows.next()? {
        if each(text(row, 0)?, &json::<Kept>(row, 1)?.consultation()).is_break() {
            break;
        }
    }
    Ok(())
}

/// A log counts as far as it can be read.
pub(super) fn rebuild(connection: &Connection) -> Result<(), Fault> {
    let mut consulted = connection.prepare("SELECT key FROM sessions WHERE consulted")?;
    let keys: Vec<i64> = consulted.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    let mut select = connection
        .prepare("SELECT position, time, body FROM entries WHERE session = ?1 ORDER BY position")?;
    for key in keys {
        let mut log = Log::default();
        let mut rows = select.query([key])?;
        while let Some(row) = rows.next()?
            && row.get::<_, u32>(0)? as Pos == log.len()
            && let Ok(body) = json(row, 2)
        {
            log.push(Entry { time: row.get(1)?, body });
        }
        update(connection, key, &log, 0)?;
    }
    Ok(())
}
