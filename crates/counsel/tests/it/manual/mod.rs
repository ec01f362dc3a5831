//! The README and the pages under docs/, read as Markdown, so that a stale example fails.
//!
//! | Block | What is done with it |
//! | --- | --- |
//! | `jsonc` | It is counsel's config, and must load with no warning. A first line `// PATH` names its file |
//! | `sh` | The command line must accept each `counsel` in it. Those of the guides are run too |
//! | `console` | Each `$` line is run, and the other lines must be printed in this order |
//! | `screen` | The interface must show its lines in this order |

mod command_lines;
mod configs;
mod first_ten_minutes;
mod guides;
mod links;
mod page;
mod reader;
mod shown;

#[path = "../../../examples/tour/practice.rs"]
mod practice;
#[expect(dead_code, reason = "the tests play the scenarios, and do not show the tour's menu")]
#[path = "../../../examples/tour/scenarios.rs"]
mod scenarios;

/// Fails with every fault at once, so that one run names all that a change has outdated.
#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
