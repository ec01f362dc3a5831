//! Whether a model is going in circles.

use crate::{Log, Pos, ToolEnd, ToolStatus};

/// The number of identical calls in one response at which `doom_loop` is asked.
const REPEATS_IN_A_RESPONSE: usize = 3;
/// How often a cycle of calls must have given the same results before the call that starts it again is asked
/// about. It leaves room for the `stuck` checkpoint.
const ROUNDS: usize = 4;
/// The most calls in a cycle.
const LONGEST_CYCLE: usize = 8;

/// Whether the call at `pos` repeats earlier ones so often that nothing new can come of it.
pub fn is_doom_loop(log: &Log, pos: Pos) -> bool {
    let Some(block) = log.block(pos) else { return false };
    let in_response = (block.step..=pos).filter(|&other| is_same_call(log, pos, other)).count();
    if in_response >= REPEATS_IN_A_RESPONSE {
        return true;
    }
    let results = log.turn_results().rev().filter(|end| end.status != ToolStatus::Interrupted);
    let mut latest_first: Vec<&ToolEnd> = results.take(ROUNDS * LONGEST_CYCLE).collect();
    // Calls that run side by side end in any order.
    latest_first.sort_by_key(|end| std::cmp::Reverse(end.call));
    (1..=LONGEST_CYCLE).any(|length| continues_cycle(log, pos, &latest_first, length))
}

fn continues_cycle(log: &Log, pos: Pos, latest_first: &[&ToolEnd], length: usize) -> bool {
    let Some(rounds) = latest_first.get(..ROUNDS * length) else { return false };
    let mut a_round_apart = rounds.iter().zip(&rounds[length..]);
    is_same_call(log, pos, rounds[length - 1].call)
        && a_round_apart.all(|(later, earlier)| {
            is_same_call(log, later.call, earlier.call) && later.output == earlier.output
        })
}

fn is_same_call(log: &Log, one: Pos, other: Pos) -> bool {
    match (log.call(one), log.call(other)) {
        (Some(one), Some(other)) => one.name == other.name && one.input == other.input,
        _ => false,
    }
}
