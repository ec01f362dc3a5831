//! How far the verification of the present turn has come.

use counsel_session::{Body, CheckEnd, Log, Objection, Pos, Reply, Round, RoundEvent, Subject};

use super::work::may_have_changed;
use crate::transcript::user_has_spoken;

#[derive(Debug, Default)]
pub struct Progress<'a> {
    pub has_begun: bool,
    /// How often any model was sent back, and how often the one that works now.
    pub rounds: u32,
    pub workers_rounds: u32,
    /// The session of the model that took over, and how its latest work ended.
    pub takeover: Option<&'a str>,
    pub takeovers_reply: Option<&'a Reply>,
    /// The latest run of the check, with its command.
    pub check: Option<(&'a str, &'a CheckEnd)>,
    /// How often the check has run since a model last worked.
    pub fresh_checks: u32,
    /// The review since a model last worked.
    review: Option<&'a Reply>,
    /// The turn's latest review and where it began, if it approved.
    approval: Option<(Pos, &'a Reply)>,
    /// The latest review came after the latest run of the check.
    pub review_is_newer: bool,
    /// The minor objections of the turn's reviews.
    pub minor: Vec<&'a Objection>,
}

impl<'a> Progress<'a> {
    pub fn of(log: &'a Log) -> Self {
        let is_boundary = |body: &Body| {
            matches!(body, Body::TurnEnd(_) | Body::Round(Round { event: RoundEvent::Result(_), .. }))
        };
        let from = log.visible().rev().find(|(_, body)| is_boundary(body)).map_or(0, |(pos, _)| pos);
        let mut progress = Self::default();
        for (_, body) in log.visible_from(from) {
            progress.take(log, body);
        }
        progress
    }

    /// The check's run on the work as a model last left it.
    pub fn fresh_check(&self) -> Option<&'a CheckEnd> {
        let (_, end) = self.check?;
        if self.fresh_checks > 0 { Some(end) } else { None }
    }

    /// The review of the work as it is. An approval outlasts a round in which the models only read and the user said
    /// nothing, as when the check fails by chance, because the reviewer would be asked the very same again.
    pub fn current_review(&self, log: &Log) -> Option<&'a Reply> {
        if self.review.is_some() {
            return self.review;
        }
        let (pos, reply) = self.approval?;
        if may_have_changed(log, pos) || user_has_spoken(log, pos) { None } else { Some(reply) }
    }

    /// Whether a round has begun that has neither sent a model back nor concluded.
    pub fn is_in_a_round(&self) -> bool {
        self.fresh_checks > 0 || self.review.is_some() || self.takeover.is_some()
    }

    fn take(&mut self, log: &'a Log, body: &'a Body) {
        match body {
            Body::StepStart(_) => self.note_work(),
            Body::Round(Round { event: RoundEvent::SentBack(_), .. }) => {
                self.rounds += 1;
                self.workers_rounds += 1;
                self.note_work();
            }
            Body::CheckEnd(end) => {
                if let Some(Body::Round(Round { event: RoundEvent::Check { command }, .. })) =
                    log.body(end.start)
                {
                    self.has_begun = true;
                    self.check = Some((command, end));
                    self.fresh_checks += 1;
                    self.review_is_newer = false;
                }
            }
            Body::ConsultEnd(end) => self.take_reply(log, end.start, &end.reply),
            _ => {}
        }
    }

    fn take_reply(&mut self, log: &'a Log, pos: Pos, reply: &'a Reply) {
        let Some(Body::ConsultStart(start)) = log.body(pos) else { return };
        match &start.subject {
            Subject::Takeover { session } => {
                if self.takeover.is_none() {
                    self.workers_rounds = 0;
                }
                self.takeover = Some(session);
                self.takeovers_reply = Some(reply);
                self.note_work();
            }
            Subject::Review { .. } if start.trigger == counsel_session::Trigger::Verify => {
                self.has_begun = true;
                self.review = Some(reply);
                self.review_is_newer = true;
                self.approval = None;
                let Reply::Review(review) = reply else { return };
                if review.approved {
                    self.approval = Some((pos, reply));
                }
                for objection in &review.objections {
                    if objection.id.is_none() && self.minor.iter().all(|known| known.claim != objection.claim)
                    {
                        self.minor.push(objection);
                    }
                }
            }
            _ => {}
        }
    }

    /// What was checked or reviewed before it may no longer hold.
    fn note_work(&mut self) {
        self.fresh_checks = 0;
        self.review = None;
    }
}
