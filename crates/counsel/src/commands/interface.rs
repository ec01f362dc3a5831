//! `counsel` with no command: the terminal interface.

use std::path::PathBuf;

use counsel_api::Notice;
use counsel_engine::Attendance;

use super::share;
use super::start::Start;
use super::worktree::Workplace;
use crate::context::{Context, folder};
use crate::error::{Error, Result};
use crate::{mistakes, output};

#[derive(clap::Args, Default, PartialEq, Eq)]
#[group(skip)]
pub struct Args {
    /// The folder to work in
    project: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
    /// Send this prompt at once
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// Accepted as OpenCode does; the interface always keeps the terminal's scrollback
    #[arg(long, hide = true)]
    mini: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<u8> {
    if let Some(word) = args.project.as_deref().filter(|project| !project.is_dir()) {
        return Err(mistakes::unknown_word(&word.to_string_lossy()));
    }
    if !counsel_tui::has_terminal() {
        let hint = "for scripts and pipes, use `counsel run \"PROMPT\"`";
        return Err(Error::usage("the interface needs a terminal", hint));
    }
    let workplace =
        Workplace::enter(context, &folder(args.project.as_deref())?, args.start.worktree.as_deref())?;
    let result = open(args, context, &workplace).await;
    workplace.leave(context).await;
    result
}

async fn open(args: Args, context: &Context, workplace: &Workplace) -> Result<u8> {
    let workspace = context.engine.open(&workplace.directory, args.start.options(Attendance::Watched))?;
    let earlier = args.start.earlier_session(&*workspace)?;
    let session = earlier.map(|earlier| args.start.resume(&*workspace, earlier)).transpose()?;
    let keybinds = counsel_config::keybinds::read(&context.environment).unwrap_or_else(|error| {
        output::report_notices(&[Notice::warning(format!("no keys are rebound: {error}"))]);
        Vec::new()
    });
    let data = context.environment.data_dir();
    let options = counsel_tui::Options {
        selection: args.start.selection(),
        session: session.map(|session| session.id),
        prompt: args.prompt,
        worktree: args.start.worktree.clone(),
        auto: args.start.auto,
        history: Some(context.environment.state_dir().join("prompts.jsonl")),
        keybinds,
        share: Box::new(move |export| share::save(&data, export)),
    };
    Ok(counsel_tui::run(workspace, options).await?)
}
