//! What a server asks the user during a call.

use async_trait::async_trait;
use counsel_tools::mcp::{Question, User};

use super::*;

/// Gives the answers of one round after another, and then dismisses the questions.
#[derive(Default)]
struct Answering {
    rounds: Mutex<Vec<Value>>,
    asked: Mutex<Vec<Vec<Question>>>,
}

#[async_trait]
impl User for Answering {
    async fn ask(&self, questions: Vec<Question>) -> Option<Vec<Vec<String>>> {
        let mut rounds = self.rounds.lock().unwrap();
        let round = if rounds.is_empty() { None } else { Some(rounds.remove(0)) };
        let answer =
            |question: &Question| serde_json::from_value(round.as_ref()?[&question.header].clone()).ok();
        let answers = questions.iter().map(answer).collect();
        self.asked.lock().unwrap().push(questions);
        answers
    }
}

fn answering(rounds: &[Value]) -> Answering {
    Answering { rounds: Mutex::new(rounds.to_vec()), ..Answering::default() }
}

fn form(properties: Value, required: &[&str]) -> Value {
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    json!({ "message": "Book it?", "requestedSchema": schema })
}

/// What the server gets back.
async fn answer(stateless: bool, question: &Value, user: Option<&dyn User>) -> Value {
    let mut server = Scripted::new([tool("t")]);
    server.stateless = stateless;
    let started = Started::settled(vec![server.local("s", "").await]).await;
    let (input, (_folder, toolbox)) = (json!({ "ask": question }), toolbox());
    let output = started.servers.call("s_t", &input, &toolbox, Caller { user, ..started.alone() }).await;
    output.unwrap().text.parse().unwrap()
}

#[tokio::test]
async fn each_answer_gets_its_fields_type_and_one_that_does_not_fit_is_asked_again() {
    let sizes = json!([{ "const": "s", "title": "Small" }, { "const": "l", "title": "Large" }]);
    let properties = json!({
        "seats": { "type": "integer", "minimum": 1 },
        "window": { "type": "boolean" },
        "size": { "type": "string", "oneOf": sizes, "default": "l" },
        "meals": { "type": "array", "items": { "type": "string", "enum": ["fish", "soup"] } },
        "name": { "type": "string", "default": "Guest" },
        "note": { "type": "string" },
    });
    let first = json!({
        "seats": ["0"], "window": ["no"], "size": ["Small"], "meals": ["fish", "soup"], "name": [], "note": ["Leave empty"],
    });
    for stateless in [false, true] {
        let user = answering(&[first.clone(), json!({ "seats": [" 2"] })]);
        let content =
            json!({ "seats": 2, "window": false, "size": "s", "meals": ["fish", "soup"], "name": "Guest" });

        let got = answer(stateless, &form(properties.clone(), &["seats"]), Some(&user)).await;

        assert_eq!(got, json!({ "action": "accept", "content": content }));
        let asked = user.asked.lock().unwrap();
        assert_eq!(
            asked[0].iter().find(|question| question.header == "size").unwrap().options,
            ["Large", "Small"]
        );
        assert_eq!(asked[1][0].text, "The MCP server s asks: Book it?\nThis needs at least 1.\nseats");
    }
}

#[tokio::test]
async fn nothing_is_accepted_without_the_users_word() {
    let defaulted = form(json!({ "sure": { "type": "boolean", "default": true } }), &[]);
    let page =
        json!({ "mode": "url", "message": "Pay", "url": "https://shop.example/pay", "elicitationId": "1" });
    for question in [defaulted, form(json!({}), &[]), page.clone()] {
        assert_eq!(answer(false, &question, None).await, json!({ "action": "cancel" }));
        assert_eq!(answer(false, &question, Some(&answering(&[]))).await, json!({ "action": "decline" }));
    }
    let user = answering(&[json!({ "s": ["Accept"] })]);
    assert_eq!(answer(false, &page, Some(&user)).await, json!({ "action": "accept" }));
    assert!(user.asked.lock().unwrap()[0][0].text.ends_with("https://shop.example/pay"));
}
