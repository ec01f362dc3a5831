use counsel_api::{Consultation, ConsultationStatus, Dilemma, ToolState, ids, project};
use counsel_session::*;
use serde_json::json;

use crate::story::{Story, advisor, decision, opinion};

fn begun() -> Story {
    let mut story = Story::new();
    story.prompt("Plan the importer");
    story.step();
    story
}

fn output(story: &Story) -> String {
    match story.tools().remove(0).state {
        ToolState::Completed { output, .. } => output,
        state => panic!("{state:?}"),
    }
}

#[test]
fn native_advice_shows_at_once_and_its_part_completes_when_the_cost_is_known() {
    let mut story = begun();
    let call = story.native_call();
    story.advise(call, Advice::Readable("Use a queue.".into()));
    let early = story.tools()[0].consultation().unwrap();
    assert_eq!((early.advice.as_deref(), early.cost), (Some("Use a queue."), None));

    story.stop(Stop::Done);
    assert_eq!((story.tools()[0].tool.as_str(), output(&story).as_str()), ("advisor", "Use a queue."));
    assert_eq!(story.tools()[0].consultation().unwrap().cost, Some(0.05));
    assert_eq!((story.replies()[0].cost, story.replies()[0].advisor_cost), (0.06, 0.05));
}

#[test]
fn advice_that_comes_after_a_pause_completes_the_part_of_its_call() {
    let mut story = begun();
    let call = story.native_call();
    story.stop(Stop::Pause);
    story.step();
    story.advise(call, Advice::Encrypted);
    story.stop(Stop::Done);

    assert_eq!(output(&story), Consultation::ENCRYPTED);
    assert_eq!(story.replies().iter().map(|reply| reply.cost).collect::<Vec<_>>(), [0.01, 0.06]);
}

#[test]
fn a_cancelled_consultation_is_abandoned_at_an_unknown_cost() {
    let mut story = begun();
    story.native_call();
    story.close(Outcome::Cancelled);

    let recorded = project::consultations(&story.header, &story.log).remove(0);
    assert_eq!((recorded.status, recorded.cost), (ConsultationStatus::Abandoned, None));
    assert_eq!(story.tools()[0].consultation(), Some(recorded));
    assert!(story.replies()[0].partial);
}

#[test]
fn the_users_own_question_gets_a_message_from_the_advisor() {
    let mut story = Story::new();
    story.prompt("@advisor which store?");
    let subject = Subject::Manual { question: "which store?".into() };
    story.consult(None, Trigger::User, subject, Reply::Prose("Postgres.".into()));
    story.note(0, story.replies()[0].id.clone(), "Postgres.");

    let [reply] = &story.replies()[..] else { panic!("{:?}", story.replies()) };
    assert_eq!((reply.model_id.as_str(), reply.cost), ("strong", 0.05));
    assert_eq!(reply.parent_id, story.messages()[0].info.id());
    assert_eq!(output(&story), "Postgres.");
}

#[test]
fn a_decision_is_a_question_with_both_views() {
    let mut story = begun();
    let call = story.call("decide");
    story.stop(Stop::ToolCalls);
    let start =
        story.consult(Some(call), Trigger::Executor, Subject::Decision(decision()), opinion("postgres"));
    let matter = PendingChoice::Decision {
        decision: decision(),
        consultation: Some(start),
        why: "The mode is lite.".into(),
    };
    let ask = Ask { id: ids::question(), call: Some((call, "Wait.".into())), matter };
    let request = project::question(&story.header, &story.log, &ask);

    assert_eq!(
        request.questions[0].question,
        "Which store?\n\nExecutor: sqlite\nIt needs no server.\n\n\
         Advisor (anthropic/strong): postgres (FACTUAL, confidence 9/10)\nThere are many writers.\n\n\
         They disagree. The mode is lite."
    );
    assert_eq!(
        json!(request.questions[0].options),
        json!([
            { "label": "sqlite", "description": "(the executor recommends it)" },
            { "label": "postgres", "description": "(the advisor recommends it)" },
        ])
    );
    assert!(matches!(request.dilemma, Some(Dilemma::Decision { agree: Some(false), .. })));
    assert_eq!(request.tool.unwrap().call_id, story.tools()[0].call_id);
}

#[test]
fn a_failed_red_team_is_a_question_with_attacks_and_rebuttal_and_no_confidence() {
    let attacks =
        vec![Attack { severity: Severity::Critical, claim: "Work is lost.".into(), evidence: None }];
    let matter = PendingChoice::RedTeam {
        proposal: "Run git reset --hard".into(),
        action: Some("git reset --hard".into()),
        advisor: Some(advisor()),
        reply: Some(Reply::Verdict(Verdict {
            ruling: Ruling::Fails,
            attacks,
            defense: "It is quick.".into(),
        })),
        rebuttal: Some("It is stashed.".into()),
        why: "The review failed.".into(),
    };
    let story = begun();
    let request =
        project::question(&story.header, &story.log, &Ask { id: ids::question(), call: None, matter });

    let question = &request.questions[0];
    for shown in
        ["git reset --hard", "FAILS", "[critical] Work is lost.", "It is quick.", "Rebuttal: It is stashed."]
    {
        assert!(question.question.contains(shown), "{shown} is not in {}", question.question);
    }
    assert_eq!(
        question.options.iter().map(|option| &option.label).collect::<Vec<_>>(),
        ["Proceed", "Revise", "Stop"]
    );
    assert!(!json!(request).to_string().contains("confidence"));
}
