//! The calls of one response: which run side by side, which are stopped as repeats, and which are skipped.

use counsel_api::ToolRef;
use counsel_session::repeats::is_doom_loop;
use counsel_session::{Body, Log, Pos, ToolEnd, ToolStatus};
use counsel_tools::Need;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;

use super::call::{Call, CallError, SkipRest};
use super::pipeline::Pipeline;
use crate::error::{Abort, Then};
use crate::guard::{Caller, DOOM_LOOP, Needs, Refusal};
use crate::sessions::Journal;

/// How many calls of one response run at a time.
const MOST_AT_ONCE: usize = 12;

/// Runs the first of `calls`, with those that may run beside it. The first that ends the turn cancels the others.
pub async fn run_calls(pipeline: &Pipeline, journal: &Journal, calls: &[Pos]) -> Result<Then, Abort> {
    let batch_of = |pos: Pos| journal.read(|log| pipeline.tools.batch_of(&log.call(pos)?.name));
    let together = match calls.first().and_then(|&first| batch_of(first)) {
        Some(batch) => calls.iter().take_while(|&&pos| batch_of(pos) == Some(batch)).count(),
        None => 1,
    };
    let batch = calls.iter().take(together.min(MOST_AT_ONCE));
    let mut running: FuturesUnordered<_> = batch.map(|&pos| run_call(pipeline, journal, pos)).collect();
    let mut result = Ok(Then::GoOn);
    while let Some(done) = running.next().await {
        if result == Ok(Then::GoOn) && done != Ok(Then::GoOn) {
            result = done;
            pipeline.guard.cancel.cancel();
        }
    }
    result
}

async fn run_call(pipeline: &Pipeline, journal: &Journal, pos: Pos) -> Result<Then, Abort> {
    let found = journal.read(|log| {
        let is_the_users = log.step_start(log.block(pos)?.step)?.protocol.is_none();
        Some((log.call(pos)?.clone(), is_the_users, tool_ref(log, pos)))
    });
    let Some((logged, is_the_users, reference)) = found else {
        return Err(Abort::failed("The log has no such call."));
    };
    let caller = if is_the_users { Caller::User } else { Caller::Executor };
    let call = Call { pos: Some(pos), reference, ..pipeline.call(caller, &logged.name, logged.input) };
    let end = match screen(pipeline, journal, &call, pos, logged.malformed.is_some()).await {
        Ok(()) => pipeline.run(&call).await?,
        Err(error) => pipeline.conclude(&call, Err(error))?,
    };
    if let Some(rest) = end.skips {
        skip_open_calls(journal, rest)?;
    }
    Ok(end.then)
}

/// Stops a repeat, even of a call that no tool could take, and then one whose arguments are not JSON.
async fn screen(
    pipeline: &Pipeline,
    journal: &Journal,
    call: &Call,
    pos: Pos,
    is_malformed: bool,
) -> Result<(), CallError> {
    if call.caller == Caller::Executor && journal.read(|log| is_doom_loop(log, pos)) {
        let names = vec![call.name.clone()];
        let metadata = json!({"tool": call.name, "input": call.input});
        let needs = Needs::reading(Need { always: names.clone(), metadata, ..Need::new(DOOM_LOOP, names) });
        if pipeline.guard.forbid(call.caller, &needs).is_err() {
            let then =
                Then::stop(format!("Stopped: the model keeps repeating the same `{}` call.", call.name));
            return Err(Refusal { reason: "this call repeats earlier ones.".to_owned(), then }.into());
        }
        pipeline.guard.authorize(call.caller, &needs, call.reference.as_ref()).await?;
    }
    if is_malformed {
        pipeline.tools.find(&call.name, call.caller)?;
        return Err(CallError::failed(
            "The arguments are not a JSON object. Make the call again, with valid JSON.",
        ));
    }
    Ok(())
}

/// Answers the calls with `why`, and does not run them.
pub fn skip_calls(journal: &Journal, calls: &[Pos], why: &str) -> Result<(), Abort> {
    let results = calls.iter().map(|&call| Body::ToolEnd(ToolEnd::new(call, ToolStatus::NotRun, why)));
    journal.append_all(results.collect())?;
    Ok(())
}

/// Skips the calls of the latest response that have no result yet.
pub fn skip_open_calls(journal: &Journal, rest: SkipRest) -> Result<(), Abort> {
    let open = journal.read(|log| {
        let Some(step) = log.last_step() else { return Vec::new() };
        let mut open = step.open_calls();
        open.retain(|&pos| log.call(pos).is_some_and(|call| Some(call.name.as_str()) != rest.but_for));
        open
    });
    skip_calls(journal, &open, rest.why)
}

/// The call at `pos`, as clients know it.
pub fn tool_ref(log: &Log, pos: Pos) -> Option<ToolRef> {
    let message_id = log.step_start(log.block(pos)?.step)?.message_id.clone();
    Some(ToolRef { message_id, call_id: log.call(pos)?.id.clone() })
}
