//! Which entries make up which message and part, and which entry changed each last.
//!
//! The full history and the events of one entry come from this one fold, so they cannot disagree.

use std::collections::HashMap;
use std::ops::Range;

use counsel_session::{Body, Ending, Log, Meaning, Outcome, Pos, RoundEvent, Spend, record};

/// A message.
#[derive(Default)]
pub struct Draft {
    /// The prompt, step, consultation or note that began it.
    pub opener: Pos,
    pub touched: Pos,
    pub slots: Vec<Slot>,
    pub spend: Spend,
    /// The step's end.
    pub end: Option<Pos>,
    /// The entry that completed it, and its spend until then.
    pub completed: Option<(Pos, Spend)>,
    /// The end of a turn that failed or was cancelled in this step.
    pub failed: Option<Pos>,
    /// Its tool calls that have no result.
    open_calls: usize,
}

impl Draft {
    fn complete(&mut self, pos: Pos) {
        self.completed = Some((pos, self.spend));
        self.touched = pos;
    }
}

/// A part, or all the parts of a prompt.
#[derive(Default)]
pub struct Slot {
    pub pos: Pos,
    pub touched: Pos,
    /// The call's start.
    pub started: Option<Pos>,
    pub consultation: Option<Pos>,
    /// The user's answer to the consultation came while the part could still change.
    pub answered: bool,
    /// The entry that made a tool part final.
    pub closed: Option<Pos>,
}

pub struct Outline<'a> {
    log: &'a Log,
    pub drafts: Vec<Draft>,
    by_id: HashMap<&'a str, usize>,
    /// The draft and slot that show an entry.
    places: HashMap<Pos, (usize, usize)>,
    /// Native calls whose advice came in the current step. They close with it, when their cost is known.
    advised: Vec<Pos>,
}

impl<'a> Outline<'a> {
    /// The messages that begin in `range`, as they stand at its end.
    pub fn of(log: &'a Log, range: Range<Pos>) -> Self {
        let mut outline = Self {
            log,
            drafts: Vec::new(),
            by_id: HashMap::new(),
            places: HashMap::new(),
            advised: Vec::new(),
        };
        for pos in range.filter(|&pos| !log.is_undone(pos)) {
            outline.take(pos);
        }
        outline
    }

    /// Here and below, `None` means that the entry is about a message outside the outline.
    fn take(&mut self, pos: Pos) -> Option<()> {
        let log = self.log;
        match log.body(pos)? {
            Body::Prompt(_) | Body::StepStart(_) => {
                self.add(pos)?;
            }
            Body::Note(_) => {
                let draft = self.add(pos)?;
                if draft.opener == pos {
                    draft.complete(pos);
                }
            }
            Body::Round(round) => {
                let draft = self.add(pos)?;
                if draft.opener == pos {
                    draft.complete(pos);
                }
                if !matches!(round.event, RoundEvent::Check { .. }) {
                    self.close(pos, pos);
                }
            }
            Body::CheckEnd(end) => {
                self.close(end.start, pos);
            }
            Body::Block(logged) => self.take_block(pos, logged.step, &logged.block.meaning)?,
            Body::StepEnd(end) => self.end_step(pos, end.step, &end.ending)?,
            Body::ToolStart(start) => self.touch_slot(start.call, pos)?.started = Some(pos),
            Body::ToolEnd(end) => self.end_call(pos, end.call)?,
            Body::Abandon { call } => {
                self.close(*call, pos);
            }
            Body::ConsultStart(start) => {
                if let Some(call) = start.call {
                    let place = *self.places.get(&call)?;
                    self.places.insert(pos, place);
                } else {
                    self.add(pos)?;
                }
                self.touch_slot(pos, pos)?.consultation = Some(pos);
            }
            Body::ConsultEnd(end) => self.end_consultation(pos, end.start)?,
            Body::Charge(charge) => {
                if let Some(consultation) = charge.consultation {
                    self.touch_slot(consultation, pos);
                }
                let draft = self.draft(charge.step.or(charge.consultation)?)?;
                draft.spend += charge;
                draft.touched = pos;
            }
            Body::AutoExecute { .. } | Body::Ask(_) | Body::ConsultStep(_) | Body::TakeoverSpend { .. } => {
                self.touch_slot(record::concerns(log, pos)?, pos);
            }
            Body::Answer(_) => {
                let slot = self.slot(record::concerns(log, pos)?)?;
                if slot.closed.is_none() {
                    slot.answered = true;
                    slot.touched = pos;
                }
            }
            Body::TurnEnd(Outcome::Failed(_) | Outcome::Cancelled | Outcome::Capped(_)) => {
                let draft = self.draft(last_step(log, pos)?)?;
                draft.failed = Some(pos);
                draft.touched = pos;
            }
            _ => {}
        }
        Some(())
    }

    fn take_block(&mut self, pos: Pos, step: Pos, meaning: &Meaning) -> Option<()> {
        let (index, _) = *self.places.get(&step)?;
        match meaning {
            Meaning::Text(_) | Meaning::Reasoning(_) => {
                self.place(index, pos, pos)?;
            }
            Meaning::ToolCall(_) => self.place(index, pos, pos)?.open_calls += 1,
            Meaning::AdvisorCall { .. } => {
                self.place(index, pos, pos)?;
                self.slot(pos)?.consultation = Some(pos);
            }
            Meaning::Advice { .. } => {
                let call = record::concerns(self.log, pos)?;
                self.touch_slot(call, pos)?;
                self.advised.push(call);
            }
            Meaning::ServerCall { .. } | Meaning::ServerResult { .. } | Meaning::Unknown => {}
        }
        Some(())
    }

    fn end_call(&mut self, pos: Pos, call: Pos) -> Option<()> {
        if !self.close(call, pos) {
            return None;
        }
        let draft = self.draft(call)?;
        draft.open_calls = draft.open_calls.saturating_sub(1);
        self.complete_step(call, pos)
    }

    fn end_step(&mut self, pos: Pos, step: Pos, ending: &Ending) -> Option<()> {
        // An earlier step's call still waits if its advice is discarded: it is answered anew, or abandoned.
        let is_discarded = matches!(ending, Ending::Discarded(_));
        for call in std::mem::take(&mut self.advised) {
            if call > step || !is_discarded {
                self.close(call, pos);
            }
        }
        let log = self.log;
        let draft = self.draft(step)?;
        draft.end = Some(pos);
        draft.touched = pos;
        let runs_calls = matches!(ending, Ending::Finished(_))
            && log.step_start(step)?.purpose != counsel_session::Purpose::Compaction;
        if !runs_calls {
            for slot in draft.slots.iter_mut().filter(|slot| log.call(slot.pos).is_some()) {
                slot.closed.get_or_insert(pos);
                slot.touched = pos;
            }
            draft.open_calls = 0;
        }
        self.complete_step(step, pos)
    }

    /// Completes the step that shows `member`, if its response and all results are in.
    fn complete_step(&mut self, member: Pos, pos: Pos) -> Option<()> {
        let (index, _) = *self.places.get(&member)?;
        let draft = self.drafts.get_mut(index)?;
        if let Some(end) = draft.end
            && draft.open_calls == 0
            && draft.completed.is_none()
        {
            draft.complete(pos);
            self.place(index, end, pos)?;
        }
        Some(())
    }

    fn end_consultation(&mut self, pos: Pos, start: Pos) -> Option<()> {
        let slot = self.touch_slot(start, pos)?;
        if slot.pos == start {
            slot.closed = Some(pos);
        }
        let draft = self.draft(start)?;
        if draft.opener == start {
            draft.complete(pos);
        }
        Some(())
    }

    /// Gives the entry a slot in the message that it names, which it begins if nothing else has.
    fn add(&mut self, pos: Pos) -> Option<&mut Draft> {
        let next = self.drafts.len();
        let index = *self.by_id.entry(message_id(self.log, pos)?).or_insert(next);
        if index == next {
            self.drafts.push(Draft { opener: pos, touched: pos, ..Draft::default() });
        }
        self.place(index, pos, pos)
    }

    fn place(&mut self, index: usize, pos: Pos, touched: Pos) -> Option<&mut Draft> {
        let draft = self.drafts.get_mut(index)?;
        self.places.insert(pos, (index, draft.slots.len()));
        draft.slots.push(Slot { pos, touched, ..Slot::default() });
        Some(draft)
    }

    /// Makes the tool part that shows `shown` final, and says whether it was still open.
    fn close(&mut self, shown: Pos, pos: Pos) -> bool {
        let Some(slot) = self.slot(shown) else { return false };
        if slot.closed.is_some() {
            return false;
        }
        slot.closed = Some(pos);
        slot.touched = pos;
        true
    }

    fn draft(&mut self, shown: Pos) -> Option<&mut Draft> {
        self.drafts.get_mut(self.places.get(&shown)?.0)
    }

    fn slot(&mut self, shown: Pos) -> Option<&mut Slot> {
        let &(draft, slot) = self.places.get(&shown)?;
        self.drafts.get_mut(draft)?.slots.get_mut(slot)
    }

    fn touch_slot(&mut self, shown: Pos, pos: Pos) -> Option<&mut Slot> {
        let slot = self.slot(shown)?;
        slot.touched = pos;
        Some(slot)
    }
}

/// The message that the entry names.
pub fn message_id(log: &Log, pos: Pos) -> Option<&str> {
    match log.body(pos)? {
        Body::Prompt(prompt) => Some(&prompt.message_id),
        Body::StepStart(start) => Some(&start.message_id),
        Body::ConsultStart(start) => Some(&start.message_id),
        Body::Note(note) => Some(&note.message_id),
        Body::Round(round) => Some(&round.message_id),
        _ => None,
    }
}

/// The positions before `pos` since the last turn ended, latest first.
fn turn_before(log: &Log, pos: Pos) -> impl Iterator<Item = Pos> {
    (0..pos).rev().take_while(|&earlier| !matches!(log.body(earlier), Some(Body::TurnEnd(_))))
}

/// The last step of the turn that ends at `end`.
pub fn last_step(log: &Log, end: Pos) -> Option<Pos> {
    turn_before(log, end).find(|&pos| log.step_start(pos).is_some())
}

/// Where the oldest message begins that the entry at `pos` can change.
pub fn origin(log: &Log, pos: Pos) -> Option<Pos> {
    let earlier = |other: Option<Pos>| origin(log, other.filter(|&other| other < pos)?);
    let consultation = earlier(record::concerns(log, pos));
    let own = match log.body(pos)? {
        Body::Prompt(_) | Body::StepStart(_) => Some(pos),
        Body::Block(logged) => Some(logged.step),
        Body::StepEnd(end) => {
            let blocks = (end.step..pos).filter(|&member| log.block(member).is_some());
            blocks.filter_map(|block| origin(log, block)).chain([end.step]).min()
        }
        Body::ToolStart(start) => earlier(Some(start.call)),
        Body::ToolEnd(end) => earlier(Some(end.call)),
        Body::Charge(charge) => charge.step,
        Body::CheckEnd(end) => earlier(Some(end.start)),
        Body::ConsultStart(_) | Body::Note(_) | Body::Round(_) => {
            let id = message_id(log, pos);
            earlier(turn_before(log, pos).find(|&other| message_id(log, other) == id)).or(Some(pos))
        }
        Body::TurnEnd(Outcome::Failed(_) | Outcome::Cancelled | Outcome::Capped(_)) => last_step(log, pos),
        _ => None,
    };
    match (own, consultation) {
        (Some(own), Some(consultation)) => Some(own.min(consultation)),
        _ => own.or(consultation),
    }
}
