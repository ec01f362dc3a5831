//! `counsel run`: one turn with no interface. It sends a prompt and prints the events that come back.

mod answer;
mod console;
mod consultations;
mod follow;
mod json;
mod last_message;
mod progress;
mod prompt;
mod report;
mod rounds;
mod schema;

use std::path::PathBuf;

use clap::ValueEnum;
use counsel_advisor::intent::{Intent, intent};
use counsel_api::format::counted;
use counsel_api::{
    CommandInput, ErrorName, MessageError, NewSession, Notice, PartInput, PromptInput, Session, SessionPatch,
    Turn, Workspace,
};
use counsel_engine::Attendance;

use self::follow::{Follower, Signal};
use self::report::{Printing, Report};
use self::schema::Schema;
use super::start::Start;
use super::worktree::Workplace;
use crate::context::{Context, folder};
use crate::error::{Error, Result, status};
use crate::{output, signals};

const MODE_COMMAND: &str = "auto-advisor";

#[derive(clap::Args)]
#[command(after_help = "The answer goes to standard output, and progress to standard error.\n\n\
    Exit status: 0 finished, 1 error, 2 usage, 3 stopped for a decision or a permission, 4 not verified, \
    5 stopped at a cap, 130 interrupted.")]
pub struct Args {
    /// The prompt; piped input is added after it
    #[arg(value_name = "PROMPT")]
    message: Vec<String>,
    #[command(flatten)]
    start: Start,
    /// Run a command, such as `review`, with the prompt as its arguments
    #[arg(long, value_name = "NAME")]
    command: Option<String>,
    /// Attach a file, a folder, an image or a PDF (repeatable)
    #[arg(short, long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// The session's title
    #[arg(long)]
    title: Option<String>,
    /// Work in this folder
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// `json` prints one event a line
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Default)]
    format: Format,
    /// Show the model's reasoning
    #[arg(long)]
    thinking: bool,
    /// Print only the last message; with `--format json`, end with a `result` event
    #[arg(long)]
    answer: bool,
    /// As --answer, but the answer is JSON that fits this JSON Schema
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Default,
    Json,
}

pub async fn run(args: Args, context: &Context) -> Result<u8> {
    let result = at_the_workplace(&args, context).await;
    if let (Err(error), Format::Json) = (&result, args.format) {
        output::write(
            json::error(None, &MessageError::new(ErrorName::Unknown, &error.for_programs)).as_bytes(),
        )?;
    }
    result
}

async fn at_the_workplace(args: &Args, context: &Context) -> Result<u8> {
    let workplace = Workplace::enter(context, &folder(args.dir.as_deref())?, args.start.worktree.as_deref())?;
    let result = attempt(args, context, &workplace).await;
    workplace.leave(context).await;
    result
}

async fn attempt(args: &Args, context: &Context, workplace: &Workplace) -> Result<u8> {
    let directory = folder(args.dir.as_deref())?;
    let schema = args.schema.as_ref().map(|file| Schema::load(&directory.join(file))).transpose()?;
    let mut parts = Vec::new();
    for file in &args.files {
        parts.push(prompt::attachment(&directory, file)?);
    }
    if let Some(schema) = &schema {
        parts.push(PartInput::synthetic(schema.instruction()));
    }
    let text = prompt::text(&args.message)?;
    if text.is_empty() && args.command.is_none() {
        let hint = "give one as arguments or on standard input: counsel run \"Fix the failing test\"";
        return Err(Error::usage("there is no prompt", hint));
    }
    let options = args.start.options(Attendance::Headless);
    let workspace = context.engine.open_for_a_prompt(&workplace.directory, options)?;
    output::report_notices(&workspace.notices());
    if let Some(argument) = args.mode_argument(&text) {
        let told = workspace.auto_advisor(argument, None)?;
        match args.format {
            Format::Json => output::write(json::note(&told).as_bytes())?,
            Format::Default => output::print(&told)?,
        }
        return Ok(status::OK);
    }

    let earlier = args.start.earlier_session(&*workspace)?;
    // A bad model, agent or advisor is refused here, before it can leave an empty session behind.
    workspace.lineup(earlier.as_ref().map(|session| session.id.as_str()), &args.start.selection())?;
    let mut signal: Signal = Box::pin(signals::first()?);
    let is_new = earlier.is_none() || args.start.fork;
    let session = args.session(&*workspace, earlier)?;
    let events = workspace.subscribe();
    let sent = tokio::select! {
        sent = args.send(&*workspace, &session.id, text, parts) => sent.map_err(Error::from),
        status = &mut signal => Err(Error::interrupted(status, "the prompt was not sent")),
    };
    if sent.is_err() && is_new {
        _ = workspace.delete_session(&session.id).await;
    }

    let turn = sent?;
    let printing = Printing {
        format: args.format,
        thinking: args.thinking,
        answer_only: args.answer || schema.is_some(),
    };
    let report = Report::new(session.clone(), printing);
    let mut follower = Follower { workspace, session: session.id, events, signal, report, cut_short: None };
    let mut outcome = follower.follow(turn).await;
    if let Some(schema) = &schema {
        outcome = follower.until_it_fits(schema, outcome, &args.start.selection()).await;
    }

    let Follower { workspace, session, mut report, cut_short, .. } = follower;
    let status = report.outcome(&outcome);
    // A title may still be on its way, and it costs too.
    report.flush();
    let jobs = workspace.jobs().iter().filter(|job| job.running).count();
    if jobs > 0 {
        output::report_notices(&[Notice::info(format!("stopping {}", counted(jobs, "background job")))]);
    }
    context.engine.shutdown().await;
    report.close(workspace.session(&session), &outcome, cut_short.unwrap_or(status));
    Ok(cut_short.or(report.flush()).unwrap_or(status))
}

impl Args {
    fn command(&self) -> Option<&str> {
        self.command.as_deref().map(|name| name.trim_start_matches('/'))
    }

    /// The argument of `/auto-advisor`, which needs no session and no model.
    fn mode_argument<'a>(&self, text: &'a str) -> Option<&'a str> {
        match (self.command(), intent(text)) {
            (Some(MODE_COMMAND), _) => Some(text.trim()),
            (None, Some(Intent::Mode(argument))) => Some(argument),
            _ => None,
        }
    }

    /// `/review main`, as in the interface. Piped text never names a command.
    fn typed_command<'a>(&self, workspace: &dyn Workspace, text: &'a str) -> Option<(&'a str, &'a str)> {
        let beats_a_command = matches!(intent(text), Some(Intent::RedTeam(_) | Intent::Compact("")));
        if !self.message.first()?.starts_with('/') || beats_a_command {
            return None;
        }
        let line = text.strip_prefix('/')?;
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if workspace.has_command(name) { Some((name, arguments.trim())) } else { None }
    }

    /// Each `@SERVER:URI` among the arguments. Piped text mentions nothing.
    fn resources(&self, workspace: &dyn Workspace) -> Vec<PartInput> {
        let servers = workspace.mcp_names();
        let words = self.message.iter().flat_map(|argument| argument.split_whitespace());
        words.filter_map(|word| counsel_api::mcp::resource_part(word.strip_prefix('@')?, &servers)).collect()
    }

    fn session(&self, workspace: &dyn Workspace, earlier: Option<Session>) -> Result<Session> {
        let title = self.title.clone().filter(|title| !title.trim().is_empty());
        let Some(earlier) = earlier else {
            return Ok(workspace.create_session(NewSession { title, ..NewSession::default() })?);
        };
        let session = self.start.resume(workspace, earlier)?;
        if title.is_none() {
            return Ok(session);
        }
        Ok(workspace.update_session(&session.id, SessionPatch { title, ..SessionPatch::default() })?)
    }

    async fn send(
        &self,
        workspace: &dyn Workspace,
        session: &str,
        text: String,
        mut parts: Vec<PartInput>,
    ) -> counsel_api::Result<Turn> {
        let selection = self.start.selection();
        parts.extend(self.resources(workspace));
        let named = self.command().map(|name| (name, text.as_str()));
        if let Some((name, arguments)) = named.or_else(|| self.typed_command(workspace, &text)) {
            let input = CommandInput {
                message_id: None,
                command: name.to_owned(),
                arguments: arguments.to_owned(),
                parts,
                selection,
            };
            return workspace.command(session, input).await;
        }
        parts.insert(0, PartInput::text(text));
        workspace.prompt(session, PromptInput { parts, selection, ..PromptInput::default() }).await
    }
}
