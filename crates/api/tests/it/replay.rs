//! Random sessions, cut anywhere. [`Story::add`] holds the assertions.

use counsel_api::ids;
use counsel_session::*;
use fastrand::Rng;

use crate::story::{Story, decision, opinion};

fn guidance(story: &mut Story, call: Option<Pos>, trigger: Trigger) {
    story.consult(call, trigger, Subject::Guidance { question: None }, Reply::Prose("Look first.".into()));
}

fn answer_call(story: &mut Story, rng: &mut Rng, call: Pos) {
    match rng.u8(..5) {
        0 => guidance(story, Some(call), Trigger::Executor),
        1 => guidance(story, None, Trigger::Plan),
        2 => {
            let start = story.consult(
                Some(call),
                Trigger::Executor,
                Subject::Decision(decision()),
                opinion("sqlite"),
            );
            let matter = PendingChoice::Decision {
                decision: decision(),
                consultation: Some(start),
                why: String::new(),
            };
            let ask =
                story.add(Body::Ask(Ask { id: ids::question(), call: Some((call, "Wait.".into())), matter }));
            if rng.bool() {
                story.add(Body::Answer(Answer { ask, text: Some("sqlite".into()) }));
            }
        }
        _ => {}
    }
    story.run(call, "Done.");
}

fn step(story: &mut Story, rng: &mut Rng, paused: &mut Option<Pos>) {
    story.step();
    let mut calls = Vec::new();
    for _ in 0..rng.u8(..5) {
        match (rng.u8(..7), *paused) {
            (0, _) => story.say("Text."),
            (1 | 2, _) => calls.push(story.call("read")),
            (3, _) => _ = story.send("Also this.", Delivery::Queued),
            (4, _) => {
                let prompt = story.send("/auto-advisor", Delivery::Never);
                story.note(prompt, ids::message(), "The mode is off.");
            }
            (_, None) => *paused = Some(story.native_call()),
            (_, Some(call)) => {
                story.advise(call, Advice::Encrypted);
                *paused = None;
            }
        }
    }
    if rng.u8(..5) == 0 {
        return story.end(Ending::Discarded(Failure::new(FailureKind::Api, "Cut.")));
    }
    story.stop(Stop::ToolCalls);
    rng.shuffle(&mut calls);
    calls.into_iter().for_each(|call| answer_call(story, rng, call));
}

fn session(rng: &mut Rng) -> Story {
    let mut story = Story::new();
    let mut prompts = Vec::new();
    for _ in 0..3 {
        prompts.push(story.prompt("Go."));
        for ask in story.log.open_asks().into_iter().map(|(ask, _)| ask).collect::<Vec<_>>() {
            story.add(Body::Answer(Answer { ask, text: Some("postgres".into()) }));
        }
        let mut paused = None;
        (0..rng.u8(1..4)).for_each(|_| step(&mut story, rng, &mut paused));
        if rng.bool() {
            guidance(&mut story, None, rng.choice([Trigger::Done, Trigger::User]).unwrap_or(Trigger::Done));
        }
        story.close(if rng.bool() { Outcome::Finished } else { Outcome::Cancelled });
        if rng.u8(..4) == 0 {
            let to = rng
                .choice(prompts.iter().copied().filter(|&pos| !story.log.is_undone(pos)).collect::<Vec<_>>());
            story.add(Body::Revert { to });
        }
    }
    story
}

#[test]
fn a_client_that_follows_events_has_what_a_reload_gives_and_a_crash_leaves_nothing_running() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let whole = session(&mut rng);
        let mut cut = Story::new();
        for entry in &whole.log.entries()[..rng.usize(1..whole.log.len())] {
            cut.add(entry.body.clone());
        }
        cut.close(Outcome::Cancelled);

        assert!(cut.tools().iter().all(|tool| tool.state.is_final()), "seed {seed}");
        assert!(cut.replies().iter().all(|reply| reply.time.completed.is_some()), "seed {seed}");
    }
}
