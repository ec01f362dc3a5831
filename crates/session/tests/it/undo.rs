use counsel_session::*;
use serde_json::json;

use crate::story::Story;

fn opened(story: &mut Story, tree: &str) -> Pos {
    story.add(Body::Snapshot(Snapshot::Opened(tree.into())))
}

fn closed(story: &mut Story, opened: Pos, tree: &str) {
    story.add(Body::Snapshot(Snapshot::Closed { opened, tree: tree.into() }));
}

#[test]
fn changes_pair_the_trees_of_each_call_and_leave_out_what_lies_between() {
    let mut story = Story::default();
    let first = opened(&mut story, "a");
    let beside = opened(&mut story, "b");
    closed(&mut story, first, "c");
    closed(&mut story, beside, "b");
    let later = opened(&mut story, "the user's");
    closed(&mut story, later, "d");
    opened(&mut story, "before the crash");

    let changes = undo::changes(&story.log, 0..story.log.len());

    assert_eq!(changes.spans(), [("a".into(), "c".into()), ("the user's".into(), "d".into())]);
    assert_eq!((changes.unfinished, changes.missed), (vec!["before the crash".to_owned()], false));
}

#[test]
fn an_undo_is_final_once_the_conversation_goes_on_and_not_after_an_aside() {
    let mut story = Story::default();
    let first = story.user("First");
    story.says("One.");
    story.add(Body::Revert { to: Some(first) });
    story.prompt(json!({ "text": "/advisor" }), Delivery::Aside);
    assert_eq!((story.log.revert(), story.log.is_undone(first)), (Some(first), false));

    let second = story.user("Second");
    assert_eq!((story.log.revert(), story.log.is_undone(first)), (None, true));
    assert_eq!(undo::points(&story.log), [second]);
}
