//! The advisor's own calls. They take the same pipeline as any other, and can only read.

use counsel_advisor::transcript::clip;
use counsel_session::{ConsultCall, ConsultStep, Pos, ToolCall, ToolEnd, ToolStatus};
use futures_util::future::join_all;

use super::inquiry::Inquiry;
use crate::calls::{CallEnd, Pipeline};
use crate::error::Abort;
use crate::guard::Caller;

const MOST_CALLS_IN_A_STEP: usize = 12;
/// How much of each result the record keeps, in tokens.
const RECORDED_OUTPUT: u64 = 200;

/// Gives `inquiry` the results, and returns the step for the record of the consultation at `start`.
pub async fn run(
    inquiry: &mut Inquiry<'_>,
    readers: &Pipeline,
    start: Pos,
    prose: &str,
    mut calls: Vec<(Pos, ToolCall)>,
) -> Result<ConsultStep, Abort> {
    calls.truncate(MOST_CALLS_IN_A_STEP);
    let ends = join_all(calls.iter().map(|(_, call)| look(readers, call))).await;
    let room = inquiry.room_left() / 2 / calls.len().max(1) as u64;
    let mut step = ConsultStep { start, text: prose.to_owned(), calls: Vec::new() };
    for ((pos, call), end) in calls.into_iter().zip(ends) {
        let CallEnd { status, output, .. } = end?;
        let status = if status == ToolStatus::Completed { status } else { ToolStatus::Failed };
        inquiry.answer_call(ToolEnd::new(pos, status, clip(&output.text, room)));
        let output = clip(&output.text, RECORDED_OUTPUT).into_owned();
        step.calls.push(ConsultCall { name: call.name, input: call.input, output });
    }
    Ok(step)
}

async fn look(readers: &Pipeline, call: &ToolCall) -> Result<CallEnd, Abort> {
    readers.run(&readers.call(Caller::Advisor, &call.name, call.input.clone())).await
}
