use counsel_session::conversation::{Input, Message, Route, conversation, has_media};
use counsel_session::*;
use serde_json::json;

use crate::story::Story;

fn route<'a>(provider: &'a str, model: &'a str) -> Route<'a> {
    Route { provider, model, protocol: Protocol::Chat, advice_blocks: false, resumes: false }
}

#[test]
fn media_is_left_out_only_for_the_model_that_refused_it() {
    let mut story = Story::default();
    story
        .prompt(json!({ "media": { "mime": "image/gif", "filename": null, "data": "R0lG" } }), Delivery::Now);
    story.begin_step("local/blind");
    story.add(Body::Repair(Repair::Media));

    assert!(!has_media(&story.log, route("local", "blind")));
    assert!(has_media(&story.log, route("local", "seeing")));
    assert!(has_media(&story.log, route("remote", "blind")));
}

#[test]
fn every_call_is_followed_by_a_result_under_an_id_of_its_own() {
    let mut story = Story::default();
    story.user("Fix it");
    story.ran("ls", "calc.py");
    story.calls("make");

    let mut ids = Vec::new();
    for message in conversation(&story.log, route("local", "small")) {
        if let Message::User(inputs) = message
            && let Some(Input::Result { id, .. }) = inputs.first()
        {
            ids.push(id.to_string());
        }
    }

    assert!(matches!(&ids[..], [first, second] if first != second), "{ids:?}");
}
