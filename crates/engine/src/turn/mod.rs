//! The loop: ask the log what comes next, and do it.

mod compaction;
mod response;
mod settle;
mod step;
mod title;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use counsel_advisor::limits::Purse;
use counsel_api::{Notice, ToolRef};
use counsel_session::turn::{self, Next};
use counsel_session::{Body, Context, FailureKind, ModelRef, Outcome, Pos, Prompt, Purpose};
use counsel_tools::Effect;
use tokio_util::sync::CancellationToken;

use self::settle::Settled;
use crate::guard::Guard;
use crate::intake::answers;
use crate::journal::Journal;
use crate::lineup::Lineup;
use crate::project::Project;
use crate::{Flow, failed, lock, sessions};

/// What a prompt starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Work,
    /// Work that begins with the prompt's subtasks, on this model if one is given.
    Subtasks(Option<ModelRef>),
    Manual(String),
    RedTeam(String),
    /// One response in defence of a subagent's design.
    Rebuttal,
    Shell(String),
    Compact,
}

#[derive(Clone)]
pub struct Turn {
    pub journal: Arc<Journal>,
    pub lineup: Arc<Lineup>,
    pub cancel: CancellationToken,
    pub family: Arc<Family>,
    /// The prompt that it answers now.
    pub prompt: Pos,
    /// What the next request offers.
    pub context: Arc<Context>,
    parent: Option<Arc<Lineup>>,
    /// What `context` was made for.
    settled: Option<Settled>,
}

/// What the turn of a root session shares with its subagents.
pub struct Family {
    /// Questions, reviews and snapshots are logged here.
    pub root: Arc<Journal>,
    /// Held while advice is bought, so that two consultations cannot spend the same dollar.
    pub purse: tokio::sync::Mutex<()>,
    /// Held while the gate reviews a command.
    pub gate: tokio::sync::Mutex<()>,
    pub baseline: tokio::sync::Mutex<crate::snapshots::Baseline>,
    /// The checkpoints that were due, by session and prompt, whether or not anything was sent.
    pub checked: Mutex<HashSet<(String, Pos, &'static str)>>,
}

impl Turn {
    pub fn new(journal: Arc<Journal>, lineup: Lineup, prompt: Pos, parent: Option<&Self>) -> Self {
        let family = parent.map_or_else(
            || {
                let (purse, gate, baseline, checked) = Default::default();
                Arc::new(Family { root: journal.clone(), purse, gate, baseline, checked })
            },
            |parent| parent.family.clone(),
        );
        Self {
            cancel: parent.map_or(&journal.project.cancel, |parent| &parent.cancel).child_token(),
            parent: parent.map(|parent| parent.lineup.clone()),
            lineup: Arc::new(lineup),
            context: Arc::default(),
            settled: None,
            journal,
            family,
            prompt,
        }
    }

    pub async fn run(&mut self, job: Job) -> Outcome {
        self.warm_snapshots();
        let naming = self.clone();
        let (done, ()) = tokio::join!(self.serve(job), naming.name_session());
        let saved = if self.parent.is_none() { self.close_snapshot().await } else { Ok(()) };
        done.and(saved).err().unwrap_or(Outcome::Finished)
    }

    async fn serve(&mut self, job: Job) -> Flow {
        match job {
            Job::Work => {}
            Job::Subtasks(model) => self.call_subtasks(model).await?,
            Job::Manual(question) => return self.answer_manually(question).await,
            Job::RedTeam(proposal) => return self.review_for_user(proposal).await,
            Job::Shell(command) => return self.run_users_command(command).await,
            Job::Rebuttal => {
                self.settle().await?;
                return self.rebut().await.map(drop);
            }
            Job::Compact => {
                self.settle().await?;
                return self.compact(false).await;
            }
        }
        self.work().await
    }

    async fn work(&mut self) -> Flow {
        // A prompt that was queued behind another kind of job enters first.
        if self.journal.read(|log| log.last_prompt().is_none_or(|(pos, _)| pos != self.prompt)) {
            self.deliver_queued().await?;
        }
        while !self.cancel.is_cancelled() {
            let most_steps = self.lineup.agent.steps.map(|steps| steps as usize);
            match self.journal.read(|log| turn::next(log, most_steps)) {
                Next::Request => {
                    self.settle().await?;
                    self.check_if_stuck().await?;
                    self.make_room().await?;
                    self.request().await?;
                }
                Next::Resume => self.request().await?,
                Next::RunCalls(calls) => self.run_calls(&calls).await?,
                Next::SkipCalls(calls, why) => self.skip_calls(&calls, why)?,
                Next::Abandon(call) => _ = self.journal.append(Body::Abandon { call })?,
                Next::Remind(reminder) => _ = self.journal.append(Body::Reminder(reminder))?,
                Next::Deliver => self.deliver_queued().await?,
                Next::Finish if self.check_when_done().await? => {}
                Next::Finish => return Ok(()),
                Next::OutOfSteps => {
                    let agent = &self.lineup.agent.name;
                    self.journal
                        .notify(Notice::warning(format!("Agent \"{agent}\" has used all its `steps`.")));
                    return Ok(());
                }
                Next::Fail(failure) => return Err(Outcome::Failed(failure)),
            }
        }
        Err(Outcome::Cancelled)
    }

    async fn request(&self) -> Flow {
        match self.step(Purpose::Work).await {
            Err(Outcome::Failed(failure)) if failure.kind == FailureKind::ContextOverflow => {
                self.recover_from_overflow(failure).await
            }
            done => done.map(drop),
        }
    }

    /// Each prompt can be undone by itself, so the changes up to here get their snapshot.
    async fn deliver_queued(&mut self) -> Flow {
        if self.parent.is_none() {
            self.close_snapshot().await?;
        }
        let queued = self.journal.read(|log| log.queued());
        self.prompt = queued.last().copied().unwrap_or(self.prompt);
        let mut entries: Vec<Body> = queued.iter().map(|&prompt| Body::Deliver { prompt }).collect();
        // As when it starts a turn, the next prompt answers a question that waits.
        entries.extend(self.journal.read(|log| {
            let text = queued.first().and_then(|&first| log.prompt(first)).map(Prompt::typed);
            text.map(|text| answers::entries(&self.journal, log, Some(&text), None)).unwrap_or_default()
        }));
        self.journal.append_all(entries)?;
        self.settle().await
    }

    pub fn project(&self) -> &Arc<Project> {
        &self.journal.project
    }

    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Flow<T> {
        let done = self.cancel.run_until_cancelled(work).await;
        done.filter(|_| !self.cancel.is_cancelled()).ok_or(Outcome::Cancelled)
    }

    pub fn notify_once(&self, notice: Notice) {
        self.project().notify_once(self.family.root.id(), notice);
    }

    /// The budget, and what the root session and all its subagents have spent of it.
    pub fn purse(&self) -> Flow<Purse> {
        let Some(budget) = self.lineup.budget else { return Ok(Purse::default()) };
        let root = sessions::root_of(self.project(), self.family.root.id()).map_err(failed)?;
        Ok(Purse { budget: Some(budget), spent: root.family_spend.advisor })
    }

    /// True the first time that it is asked about this checkpoint for the present prompt.
    pub fn first_time(&self, checkpoint: &'static str) -> bool {
        lock(&self.family.checked).insert((self.journal.id().to_owned(), self.prompt, checkpoint))
    }

    pub fn remind(&self, text: impl Into<String>) -> Flow {
        let reminder = self.journal.read(|log| turn::remind(log, text));
        self.journal.append(Body::Reminder(reminder)).map(drop)
    }

    pub fn guard(&self, call: Option<Pos>, effect: Effect) -> Guard<'_> {
        let tool = self.journal.read(|log| {
            let message_id = log.step_start(log.block(call?)?.step)?.message_id.clone();
            Some(ToolRef { message_id, call_id: log.call(call?)?.id.clone() })
        });
        Guard {
            project: self.project(),
            lineup: &self.lineup,
            session: self.journal.id(),
            cancel: &self.cancel,
            tool,
            effect,
        }
    }
}
