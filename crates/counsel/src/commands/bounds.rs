//! The flags that say when a turn is over: its verification and its caps.

use std::time::Duration;

use counsel_api::VerifyChoice;
use counsel_config::{VerifySettings, parse_duration};
use rust_decimal::Decimal;

#[derive(clap::Args, Default, PartialEq, Eq)]
#[group(skip)]
pub struct Bounds {
    /// Send the model back to its work until this command passes
    #[arg(long, value_name = "COMMAND", value_parser = parse_command)]
    check: Option<String>,
    /// Have the advisor review the work, once the check passes
    #[arg(long)]
    review: bool,
    /// Let the advisor's model take over when the rounds run out
    #[arg(long)]
    takeover: bool,
    /// How often a model is sent back [default: 3]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=i64::from(VerifySettings::MAX_ROUNDS)))]
    rounds: Option<u32>,
    /// Start no request once a turn has cost this much
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    pub max_cost: Option<Decimal>,
    /// Stop a turn after this long, such as `90s` or `20m`
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub max_time: Option<Duration>,
}

impl Bounds {
    pub fn verify(&self) -> VerifyChoice {
        let if_given = |flag: bool| if flag { Some(true) } else { None };
        VerifyChoice {
            check: self.check.clone(),
            review: if_given(self.review),
            takeover: if_given(self.takeover),
            rounds: self.rounds,
            timeout: None,
        }
    }
}

/// An empty one is most likely a variable that a script forgot to set, and would verify nothing.
fn parse_command(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("give a shell command, such as \"cargo test\"")
    } else {
        Ok(text.to_owned())
    }
}

fn parse_dollars(text: &str) -> Result<Decimal, &'static str> {
    match text.trim().trim_start_matches('$').parse() {
        Ok(dollars) if dollars > Decimal::ZERO => Ok(dollars),
        _ => Err("give an amount of US dollars above 0, such as 2 or 0.50"),
    }
}
