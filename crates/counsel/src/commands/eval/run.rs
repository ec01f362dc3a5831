//! `counsel eval run`

use std::num::NonZeroUsize;
use std::time::Duration;

use counsel_api::Notice;
use counsel_api::format::{counted, dollars, duration};
use counsel_config::parse_duration;
use counsel_eval::{Evidence, Pair, Plan, RunOptions, RunProgress, RunSummary, State};

use super::work::Work;
use super::{report, status_line};
use crate::error::{Error, Result, status};
use crate::output::{self, Format};
use crate::style::{Tone, one_line};

#[derive(clap::Args)]
#[command(after_help = "Running it again continues, and buys no finished trial twice.\n\n\
    Exit status: 0 finished, 1 error or a provider's fault, 2 usage, 5 reached --max-cost, 130 interrupted.")]
pub struct Args {
    /// The executor [default: the configured one]
    #[arg(short, long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// The stronger model [default: the configured one]
    #[arg(long, value_name = "MODEL|off")]
    advisor: Option<String>,
    /// The most that this run may spend, over all its trials
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    max_cost: f64,
    /// Any of alone, advised, verified, strong and FILE.jsonc [default: the first four]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    setups: Vec<String>,
    /// How often each set-up tries each task
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
    /// How many trials run at once [default: the number of cores, up to 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The most that one trial may cost
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    #[arg(default_value_t = RunOptions::USUAL_TRIAL_COST)]
    trial_cost: f64,
    /// The longest that one trial may take [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    trial_time: Option<Duration>,
    #[command(flatten)]
    format: Format,
}

pub fn parse_dollars(text: &str) -> std::result::Result<f64, String> {
    match text.trim().trim_start_matches('$').parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount > 0.0 => Ok(amount),
        _ => Err("write an amount of US dollars above zero, such as 20 or 0.50".to_owned()),
    }
}

pub async fn run(args: Args, work: &mut Work) -> Result<u8> {
    let pair = Pair::chosen(&work.host, args.model.as_deref(), args.advisor.as_deref())?;
    let usual = RunOptions::new(pair, args.max_cost);
    let options = RunOptions {
        setups: args.setups,
        repeat: args.repeat,
        jobs: args.jobs.unwrap_or(usual.jobs),
        trial_cost: args.trial_cost,
        trial_time: args.trial_time.unwrap_or(usual.trial_time),
        ..usual
    };
    let plan = plan(options, work).await?;
    let summary = carry_out(plan, work).await?;
    if args.format.is_json() {
        output::print_json(&summary)?;
    } else if summary.error.is_none() {
        output::print(&report::readable(&Evidence::from_data(&work.host.data)?))?;
    }
    exit_status(summary)
}

/// Says what would run, and spends nothing.
pub async fn plan(options: RunOptions, work: &mut Work) -> Result<Plan> {
    let plan = work.run("nothing was spent", |host| Ok(Plan::new(host, options)?)).await?;
    output::report_notices(&plan.warnings.iter().map(Notice::warning).collect::<Vec<_>>());
    status_line::print(Tone::Plain, &format!("{}\n", plan.outline()));
    Ok(plan)
}

pub async fn carry_out(plan: Plan, work: &mut Work) -> Result<RunSummary> {
    work.run("finished trials are kept, so run it again to continue", |_| {
        let checking = |task, tasks| status_line::show(&format!("checking task {task} of {tasks}"));
        let summary = plan.run(&checking, &show).inspect_err(|_| status_line::clear())?;
        let (finished, cost) =
            (counted(summary.finished, "trial"), output::cost(summary.cost, summary.partial));
        status_line::print(Tone::Plain, &format!("This run finished {finished}, and spent {cost}.\n"));
        Ok(summary)
    })
    .await
}

fn show(progress: RunProgress<'_>) {
    let RunProgress { task, setup, record, ended, trials, .. } = progress;
    let (tone, outcome) = match record.state {
        State::Solved => (Tone::Accent, "solved"),
        State::Failed => (Tone::Plain, "failed"),
        State::Fault => (Tone::Doubt, "met a provider's fault in"),
        State::Unfinished | State::Ungraded => (Tone::Doubt, "did not finish"),
    };
    let mut line = format!("{ended}/{trials} {setup} {outcome} {task}, for {}", dollars(record.cost));
    if let Some(ending) = &record.ending {
        line += &format!(": {}", one_line(ending, 200));
    }
    line += &format!(" ({} spent", dollars(progress.spent));
    if ended < trials {
        line += &format!(", about {} left", duration(progress.time_left));
    }
    status_line::print(tone, &format!("{line})"));
}

pub fn exit_status(summary: RunSummary) -> Result<u8> {
    if let Some(error) = summary.error {
        return Err(error.into());
    }
    if summary.reached_cap {
        let message = format!("the run reached --max-cost, with {} left", counted(summary.left, "trial"));
        let mut error = Error::new(message, "run it again to continue");
        error.status = status::CAPPED;
        return Err(error);
    }
    if !summary.faults.is_empty() {
        let message = format!("a provider's fault ended {}", counted(summary.faults.len(), "trial"));
        return Err(Error::new(message, "a fault counts as no failure; run it again to repeat those trials"));
    }
    Ok(status::OK)
}
