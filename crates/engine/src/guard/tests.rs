//! The guard with nobody attending, so that a question shows as a stop.

use counsel_testkit::{Value, json};

use super::*;
use crate::fixture;

#[derive(Debug, PartialEq)]
enum Judged {
    Granted,
    Refused,
    Asked,
}

fn guard(config: Value, agents: &[&str], auto: bool) -> Guard {
    let app = fixture::app();
    app.configure(config);
    let sessions = fixture::sessions(&app);
    let mut lineup = None;
    for agent in agents {
        lineup = Some(fixture::lineup(&sessions, agent, lineup.as_ref()).unwrap());
    }
    Guard {
        rules: lineup.unwrap().rules,
        approvals: Arc::new(SavedApprovals::new(auto)),
        clients: sessions.clients.clone(),
        session: String::new(),
        cancel: CancellationToken::new(),
    }
}

fn needs(permission: &str, pattern: &str, effect: Effect) -> Needs {
    Needs { permissions: vec![Need::new(permission, vec![pattern.to_owned()])], effect }
}

async fn judged(guard: &Guard, caller: Caller, needs: &Needs) -> Judged {
    match guard.authorize(caller, needs, None).await {
        Ok(_) => Judged::Granted,
        Err(Refusal { then: Then::GoOn, .. }) => Judged::Refused,
        Err(_) => Judged::Asked,
    }
}

#[tokio::test]
async fn each_caller_is_held_to_its_own_rules() {
    let advisors = json!({ "advisor": { "permission": { "read": { "private/*": "deny" } } } });
    let guard = guard(
        json!({ "permission": { "bash": "ask", "edit": "deny" }, "agent": advisors }),
        &["build"],
        false,
    );
    let command = needs("bash", "make", Effect::Write);
    let edit = needs("edit", "a.txt", Effect::Edit(Vec::new()));
    let private = needs("read", "private/notes", Effect::Read);
    for (caller, needs, expected) in [
        (Caller::Executor, &command, Judged::Asked),
        (Caller::Template, &command, Judged::Asked),
        (Caller::Advisor, &command, Judged::Refused),
        (Caller::User, &command, Judged::Granted),
        (Caller::Executor, &edit, Judged::Refused),
        (Caller::Executor, &private, Judged::Granted),
        (Caller::Advisor, &private, Judged::Refused),
    ] {
        assert_eq!(judged(&guard, caller, needs).await, expected, "{caller:?} {needs:?}");
    }
    assert!(guard.read_filter(Caller::Executor).allows("private/notes"));
    assert!(!guard.read_filter(Caller::Advisor).allows("private/notes"));
}

#[tokio::test]
async fn auto_approves_a_question_but_no_repeat_and_no_line_that_may_hide_a_denied_command() {
    let guard =
        guard(json!({ "permission": { "bash": { "*": "ask", "touch *": "deny" } } }), &["build"], true);
    let mut hidden = needs("bash", "$(echo touch) made", Effect::Write);
    hidden.permissions[0].force_ask = true;
    assert_eq!(
        judged(&guard, Caller::Executor, &needs("bash", "make", Effect::Write)).await,
        Judged::Granted
    );
    assert_eq!(judged(&guard, Caller::Executor, &hidden).await, Judged::Refused);
    assert_eq!(
        judged(&guard, Caller::Executor, &needs(DOOM_LOOP, "glob", Effect::Read)).await,
        Judged::Asked
    );
}

#[tokio::test]
async fn plan_and_its_subagents_write_only_through_a_tool_that_a_rule_names() {
    for agents in [&["plan"][..], &["plan", "general"]] {
        let guard = guard(json!({ "permission": { "notes_keep": "allow" } }), agents, false);
        for (tool, effect, expected) in [
            ("notes_save", Effect::Write, Judged::Asked),
            ("notes_keep", Effect::Write, Judged::Granted),
            ("notes_find", Effect::Read, Judged::Granted),
        ] {
            assert_eq!(
                judged(&guard, Caller::Executor, &needs(tool, "*", effect)).await,
                expected,
                "{agents:?} {tool}"
            );
        }
    }
}
