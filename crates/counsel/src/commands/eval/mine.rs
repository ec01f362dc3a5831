//! `counsel eval mine`

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use counsel_api::format::{counted, dollars, duration};
use counsel_config::{parse_duration, test_command};
use counsel_eval::{Data, MineOptions, MineProgress, Mined};

use super::status_line;
use super::work::Work;
use crate::error::{Error, Result};
use crate::output::Format;
use crate::style::{Tone, one_line};

#[derive(clap::Args)]
pub struct Args {
    /// The test command, in which {tests} stands for a commit's test files
    #[arg(long, value_name = "COMMAND")]
    test: Option<String>,
    /// A command that prepares each fresh copy, with the network
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    setup: Option<String>,
    /// How many tasks to find
    #[arg(short = 'n', long, value_name = "N", default_value_t = MineOptions::USUAL_COUNT)]
    count: NonZeroUsize,
    /// Tests that have unusual names, or with a leading ! code that looks like a test (repeatable)
    #[arg(long, value_name = "GLOB")]
    test_files: Vec<String>,
    /// Have this model write the statements, in place of the commits' messages
    #[arg(long, value_name = "PROVIDER/MODEL")]
    describe: Option<String>,
    /// The image that Harbor builds the tasks on [default: by the test command]
    #[arg(long)]
    image: Option<String>,
    /// The longest that the tests may run, such as 90s [default: 10 times their first run, plus 5s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    format: Format,
}

pub async fn run(args: Args, work: &mut Work) -> Result {
    let Some(test_command) = args.test.filter(|command| !command.trim().is_empty()) else {
        let guess = test_command::detect(&work.host.project.root).map(|command| command.for_files);
        let hint = format!("give it as in --test \"{}\"", guess.as_deref().unwrap_or("pytest -q {tests}"));
        return Err(Error::usage("there is no test command", hint));
    };
    let options = MineOptions {
        setup_command: args.setup,
        count: args.count,
        test_globs: args.test_files,
        describe: args.describe,
        image: args.image,
        time_limit: args.timeout,
        ..MineOptions::new(test_command)
    };
    let mined = mine(options, work).await?;
    let summary = summary(&mined, &work.host.data);
    if args.format.is_json() {
        status_line::print(Tone::Plain, &summary);
    }
    args.format.print(&mined.rows(), |_| summary)?;
    match mined.error() {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

pub async fn mine(options: MineOptions, work: &mut Work) -> Result<Mined> {
    work.run("the tasks found so far are kept", move |host| {
        let mined = counsel_eval::mine(host, &options, &show);
        status_line::clear();
        Ok(mined?)
    })
    .await
}

fn show(progress: MineProgress<'_>) {
    let mut facts = vec![counted(progress.tasks, "task")];
    if progress.cost > 0.0 {
        facts.push(format!("{} spent", dollars(progress.cost)));
    }
    facts.extend(progress.time_left.map(|time| format!("about {} left", duration(time))));
    let (commit, subject, facts) = (progress.commit, one_line(progress.subject, 50), facts.join(", "));
    if progress.is_task {
        status_line::print(Tone::Plain, &format!("{commit:.12} {subject} ({facts})"));
    } else {
        status_line::show(&format!("{facts}; trying {commit:.12} {subject}"));
    }
}

pub fn summary(mined: &Mined, data: &Data) -> String {
    let (tasks, commits) = (counted(mined.tasks(), "task"), counted(mined.commits(), "commit"));
    let mut lines = vec![format!("Found {tasks} in {commits}.")];
    if mined.tasks() < mined.commits() {
        lines[0] += " Each of the others:";
    }
    for (count, reason) in mined.skipped() {
        lines.push(format!("{count:>6}  {reason}"));
    }
    for advice in &mined.advice {
        lines.push(format!("\n{advice}"));
    }
    if mined.cost > 0.0 {
        lines.push(format!("\nThe statements cost {}.", dollars(mined.cost)));
    }
    if mined.tasks() > 0 {
        let folder = data.tasks();
        lines.push(format!(
            "\nThe tasks are in {}. You may edit each one's instruction.md.",
            folder.display()
        ));
    }
    lines.join("\n")
}
