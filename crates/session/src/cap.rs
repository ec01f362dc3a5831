//! A bound on one turn, with its subagents, consultations and summaries.

use std::fmt;
use std::time::Duration;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// It displays as the sentence that says that a turn has reached it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cap {
    /// US dollars.
    Cost(Decimal),
    Time(Duration),
}

impl Cap {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cost(_) => "cost",
            Self::Time(_) => "time",
        }
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cost(dollars) => {
                write!(
                    f,
                    "The turn reached its cost cap of ${} (--max-cost, `maxCost`).",
                    dollars.normalize()
                )
            }
            Self::Time(time) => {
                let seconds = time.as_secs_f64();
                let time = if seconds % 60.0 == 0.0 {
                    format!("{}m", seconds / 60.0)
                } else {
                    format!("{seconds}s")
                };
                write!(f, "The turn reached its time cap of {time} (--max-time, `maxTime`).")
            }
        }
    }
}
