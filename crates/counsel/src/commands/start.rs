//! The flags that `run` and the interface share: who answers, and in which session.

use counsel_api::{Notice, Selection, Session, Workspace};
use counsel_engine::{Attendance, Options};

use super::bounds::Bounds;
use super::sandbox::SandboxFlags;
use super::session::latest_here;
use crate::error::Result;
use crate::output;

#[derive(clap::Args, Default, PartialEq, Eq)]
#[group(skip)]
pub struct Start {
    /// The model that does the work
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// The model that it consults, in place of the configured one
    #[arg(long, value_name = "MODEL|off")]
    advisor: Option<String>,
    /// The agent, such as `build` or `plan`
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The model's variant, such as `high` for more reasoning
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Continue the project's latest session
    #[arg(short, long = "continue", group = "earlier")]
    continues: bool,
    /// Continue this session
    #[arg(short, long, value_name = "ID", group = "earlier")]
    session: Option<String>,
    /// Continue a copy, and leave the session as it is
    #[arg(long, requires = "earlier")]
    pub fork: bool,
    /// Allow what the permissions would ask about; `deny` still holds
    #[arg(long)]
    pub auto: bool,
    /// Trust the project's config this once
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    sandbox: SandboxFlags,
    /// Work in a git worktree of this name, on the branch counsel/NAME
    #[arg(long, value_name = "NAME")]
    pub worktree: Option<String>,
}

impl Start {
    pub fn selection(&self) -> Selection {
        Selection { agent: self.agent.clone(), model: self.model.clone(), variant: self.variant.clone() }
    }

    pub fn options(&self, attendance: Attendance) -> Options {
        Options {
            trust: self.trust,
            attendance,
            auto: self.auto,
            advisor: self.advisor.clone(),
            sandbox: self.sandbox.choice(),
            verify: self.bounds.verify(),
            max_cost: self.bounds.max_cost,
            max_time: self.bounds.max_time,
        }
    }

    /// The session that `--session` or `--continue` names.
    pub fn earlier_session(&self, workspace: &dyn Workspace) -> Result<Option<Session>> {
        if let Some(id) = &self.session {
            return Ok(Some(workspace.session(id.trim())?));
        }
        let session = if self.continues { latest_here(workspace)? } else { None };
        if self.continues && session.is_none() {
            let mut notices = vec![Notice::info("this project has no session yet, so a new one starts")];
            for Session { id, directory, .. } in workspace.stranded_sessions()?.iter().take(3) {
                notices.push(Notice::info(format!(
                    "{directory} is gone; `--session {id}` continues its session here"
                )));
            }
            output::report_notices(&notices);
        }
        Ok(session)
    }

    /// The session to go on in: `earlier` itself, or its fork.
    pub fn resume(&self, workspace: &dyn Workspace, earlier: Session) -> Result<Session> {
        Ok(if self.fork { workspace.fork(&earlier.id, None)? } else { earlier })
    }
}
