//! One turn of the engine, in a store of its own and with nobody to ask.

mod ending;

use std::pin::pin;
use std::sync::Arc;

use counsel_api::{
    Error, Event, Export, Lineup, NewSession, Outcome, PromptInput, Result, Selection, Workspace, dollars,
};
use counsel_config::Config;
use counsel_engine::{Attendance, Engine, Options};
use counsel_session::{Body, Log};

pub use self::ending::Ending;
use crate::atif::{self, Trajectory};
use crate::host::block_on;

/// The tools that reach past a trial's sandbox.
const WITHHELD: [&str; 3] = ["webfetch", "websearch", "unsandboxed"];

pub struct Played {
    /// With the cost of all that the turn called on.
    pub export: Export,
    pub ending: Ending,
    pub trajectory: Trajectory,
}

/// US dollars so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spent {
    pub reported: f64,
    /// With the estimate for each request whose usage was lost. Caps count this.
    pub at_most: f64,
}

struct Session {
    engine: Engine,
    workspace: Arc<dyn Workspace>,
    id: String,
}

/// Who would answer under `config`.
pub fn lineup(config: &Config) -> Result<Lineup> {
    let engine = Engine::new(config.environment.clone());
    engine.open_with(config.clone(), options()).lineup(None, &Selection::default())
}

/// `on_spend` is called whenever the cost grows. The turn is interrupted when `stop` resolves.
pub fn play(
    config: Config,
    mut prompt: PromptInput,
    stop: impl Future<Output = ()>,
    on_spend: &mut dyn FnMut(Spent) -> Result<()>,
) -> Result<Played> {
    prompt.tools.extend(WITHHELD.map(|tool| (tool.to_owned(), false)));
    block_on(async {
        let session = Session::start(config)?;
        let outcome = session.follow(prompt, stop, on_spend).await;
        session.engine.shutdown().await;
        on_spend(session.spent()?)?;
        let ending = Ending::of(outcome?, &session.logs(&session.id)?);
        let export = session.workspace.export(&session.id, false)?;
        Ok(Played { trajectory: atif::trajectory(&export, &session.engine)?, export, ending })
    })?
}

fn options() -> Options {
    Options { attendance: Attendance::Headless, auto: true, ..Options::default() }
}

impl Session {
    fn start(config: Config) -> Result<Self> {
        let engine = Engine::new(config.environment.clone());
        let workspace = engine.open_with(config, options());
        // With a title, no model is asked for one.
        let id =
            workspace.create_session(NewSession { title: Some("Trial".into()), ..NewSession::default() })?.id;
        Ok(Self { engine, workspace, id })
    }

    async fn follow(
        &self,
        prompt: PromptInput,
        stop: impl Future<Output = ()>,
        on_spend: &mut dyn FnMut(Spent) -> Result<()>,
    ) -> Result<Outcome> {
        let mut events = self.workspace.subscribe();
        let mut turn = self.workspace.prompt(&self.id, prompt).await?;
        let (mut stop, mut known) = (pin!(stop), Spent::default());
        let outcome = loop {
            tokio::select! {
                biased;
                outcome = &mut turn => break outcome,
                () = &mut stop => {
                    self.workspace.abort(&self.id).await?;
                    break turn.await;
                }
                Some(event) = events.recv() => {
                    let spent = if matches!(*event, Event::SessionUpdated { .. }) { self.spent()? } else { known };
                    if spent != known {
                        known = spent;
                        on_spend(spent)?;
                    }
                }
            }
        };
        outcome.map_err(|_| Error::internal("the turn ended without a result"))
    }

    fn spent(&self) -> Result<Spent> {
        let session = self.workspace.session(&self.id)?;
        if !session.partial {
            return Ok(Spent { reported: session.cost, at_most: session.cost });
        }
        let mut at_most = 0.0;
        for log in self.logs(&self.id)? {
            for (_, body) in log.own() {
                if let Body::Charge(charge) = body {
                    at_most += dollars(charge.at_most());
                }
            }
        }
        Ok(Spent { reported: session.cost, at_most })
    }

    /// A session's, and those of all its subagents.
    fn logs(&self, id: &str) -> Result<Vec<Log>> {
        let mut logs = vec![self.engine.store()?.load(id).map_err(Error::internal)?];
        for child in self.workspace.children(id)? {
            logs.extend(self.logs(&child.id)?);
        }
        Ok(logs)
    }
}
