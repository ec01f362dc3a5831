//! A bare `counsel eval`, which leads through mining, trials and the report.

use std::num::NonZeroUsize;

use counsel_api::format::{counted, dollars};
use counsel_config::test_command;
use counsel_eval::{Evidence, MineOptions, Pair, RunOptions};

use super::work::Work;
use super::{mine, report, run, status_line};
use crate::error::{Error, Result, status};
use crate::style::Tone;
use crate::{ask, output};

const WELCOME: &str = "This replays the project's own commits as tasks, and reports what a solved task costs \
                       under each set-up.\nIt changes nothing in the project, and asks before it spends.\n";
const USUAL_CAP: &str = "20";

pub async fn lead(work: &mut Work) -> Result<u8> {
    if !ask::is_attended() {
        let hint = "in a script, use `counsel eval mine`, `counsel eval run` and `counsel eval report`";
        return Err(Error::usage("`counsel eval` asks questions, and needs a terminal", hint));
    }
    status_line::print(Tone::Plain, WELCOME);
    // A model that cannot be used is refused before the long work of mining.
    let configured = Pair::chosen(&work.host, None, None)?;
    let earlier = work.host.data.task_count();
    let question = format!("Use the {} found earlier? (y/n)", counted(earlier, "task"));
    if earlier == 0 || !confirm(work, &question, "y").await? {
        find_tasks(work).await?;
    }

    let pair = choose_pair(work, configured).await?;
    let max_cost = ask_until(work, "The most to spend, in US dollars", USUAL_CAP, run::parse_dollars).await?;
    status_line::print(Tone::Plain, "");
    let plan = run::plan(RunOptions::new(pair, max_cost), work).await?;
    let question = format!("Spend up to {}? (y/n)", dollars(max_cost));
    if plan.trials_left() > 0 && !confirm(work, &question, "n").await? {
        status_line::print(Tone::Plain, "Nothing was spent. The tasks are kept for the next time.");
        return Ok(status::OK);
    }
    let summary = run::carry_out(plan, work).await?;
    if summary.error.is_none() {
        let evidence = Evidence::from_data(&work.host.data)?;
        output::print(&report::readable(&evidence))?;
        report::save_page(&evidence, &work.host.data.folder().join("report.html"))?;
    }
    run::exit_status(summary)
}

async fn find_tasks(work: &mut Work) -> Result {
    let guess = test_command::detect(&work.host.project.root).map(|command| command.for_files);
    let guess = guess.unwrap_or_default();
    let question = "The test command, with {tests} for a commit's test files";
    let command = ask_until(work, question, &guess, |typed| match typed {
        "" => Err("write one such as: pytest -q {tests}".to_owned()),
        command => Ok(command.to_owned()),
    });
    let mut options = MineOptions::new(command.await?);
    options.count = ask_until(work, "How many tasks to look for", &options.count.to_string(), |typed| {
        typed.parse::<NonZeroUsize>().map_err(|_| "write a whole number above zero".to_owned())
    })
    .await?;
    let mined = mine::mine(options, work).await?;
    status_line::print(Tone::Plain, &format!("{}\n", mine::summary(&mined, &work.host.data)));
    match mined.error() {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

async fn choose_pair(work: &mut Work, configured: Pair) -> Result<Pair> {
    if configured.advisor.is_some() {
        return Ok(configured);
    }
    let question = format!("A stronger model to compare with {}, as PROVIDER/MODEL", configured.executor);
    let advisor = work.ask(&question, "off").await?;
    Ok(Pair::chosen(&work.host, None, Some(&advisor))?)
}

async fn confirm(work: &mut Work, question: &str, usual: &str) -> Result<bool> {
    ask_until(work, question, usual, |typed| match typed.to_lowercase().as_str() {
        "y" | "yes" => Ok(true),
        "n" | "no" => Ok(false),
        _ => Err("answer y or n".to_owned()),
    })
    .await
}

/// Asks again after an answer that `read` refuses.
async fn ask_until<T>(
    work: &mut Work,
    question: &str,
    usual: &str,
    read: impl Fn(&str) -> std::result::Result<T, String>,
) -> Result<T> {
    loop {
        match read(&work.ask(question, usual).await?) {
            Ok(answer) => return Ok(answer),
            Err(advice) => status_line::print(Tone::Doubt, &advice),
        }
    }
}
