use counsel_testkit::rules::{self, ADVISOR_BETA, Endpoint};
use counsel_testkit::{Value, assert_has, json};

const NATIVE: Endpoint<'_> = Endpoint { version: "2023-06-01", betas: ADVISOR_BETA, knows_advisor: true };

/// Takes `valid`, sets each pointer's value in turn (null removes it), and expects that refusal.
#[track_caller]
fn check(rules: impl Fn(&Value) -> Vec<String>, valid: &Value, cases: &[(&str, Value, &str)]) {
    assert_eq!(rules(valid), Vec::<String>::new());
    for (pointer, value, refusal) in cases {
        let mut body = valid.clone();
        let (parent, key) = pointer.rsplit_once('/').expect("a JSON pointer");
        match (body.pointer_mut(parent).expect(pointer), key.parse::<usize>()) {
            (Value::Array(items), Ok(index)) if value.is_null() => drop(items.remove(index)),
            (Value::Array(items), Ok(index)) => items.insert(index, value.clone()),
            (parent, _) => parent[key] = value.clone(),
        }
        assert_has(format!("{pointer}: {:?}", rules(&body)), refusal);
    }
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn consultation() -> Value {
    let advice = json!({ "type": "advisor_result", "text": "Queue." });
    json!({
        "model": "claude-sonnet-5-5", "max_tokens": 4096, "system": [text("Be brief.")],
        "tools": [
            { "name": "bash", "input_schema": { "type": "object" } },
            { "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-5-5" },
        ],
        "messages": [
            { "role": "user", "content": [text("Plan")] },
            { "role": "assistant", "content": [
                { "type": "server_tool_use", "id": "srvtoolu_1", "name": "advisor", "input": {} },
                { "type": "tool_use", "id": "toolu_1", "name": "bash", "input": {} },
            ] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "toolu_1", "is_error": true, "content": "No." }] },
            { "role": "assistant", "content": [
                { "type": "advisor_tool_result", "tool_use_id": "srvtoolu_1", "content": advice }, text("Ok."),
            ] },
            { "role": "user", "content": [text("Go on")] },
        ],
    })
}

#[test]
fn each_fault_in_a_messages_request_is_refused() {
    let marked =
        |ttl| json!({ "type": "text", "text": "a", "cache_control": { "type": "ephemeral", "ttl": ttl } });
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "bash", "input": {} });
    let cases = [
        ("/tools/1/model", json!("claude-opus-4-8"), "cannot be used as an advisor"),
        ("/tools/1/max_tokens", json!(1023), "out of range"),
        ("/tools/0/name", json!("advisor"), "names must be unique"),
        ("/tools/0/name", json!("a.b"), "should match pattern"),
        ("/tools/0/input_schema/type", json!("array"), "should be 'object'"),
        ("/tools/0/input_schema/anyOf", json!([]), "at the top level"),
        ("/messages/1/content/0", Value::Null, "found in `advisor_tool_result` blocks"),
        ("/messages/1/content/1", Value::Null, "found in `tool_result` blocks"),
        ("/messages/1/content/2", call, "ids must be unique"),
        ("/messages/1/content/1/id", json!("call:1"), "should match pattern"),
        ("/messages/1/content/0/id", json!("call_1"), "^srvtoolu_"),
        ("/messages/2/content/0", text("First this"), "without `tool_result` blocks immediately after"),
        ("/messages/2/content/1", text("And this"), "without a corresponding `advisor_tool_result`"),
        ("/messages/2/content/0/content", json!(""), "cannot be empty"),
        ("/messages/2/content/0/content", json!([{ "type": "image" }]), "must be type `text`"),
        ("/messages/3/content/2", json!({ "type": "thinking", "signature": "x" }), "final block"),
        ("/messages/3/content/1", json!({ "type": "thinking", "signature": "x" }), "Invalid `signature`"),
        ("/messages/4", Value::Null, "prefill"),
        ("/messages/5", json!({ "role": "assistant", "content": "So " }), "trailing whitespace"),
        ("/messages/4/content", json!([]), "non-empty content"),
        ("/system/0/text", json!(" \n"), "non-whitespace"),
        ("/system", json!(vec![marked("5m"); 5]), "Found 5"),
        ("/system", json!([marked("5m"), marked("1h")]), "must not come after"),
        ("/thinking", json!({ "type": "disabled" }), "thinking.type.disabled"),
        ("/thinking", json!({ "type": "adaptive", "block_binding": {} }), "Extra inputs"),
        ("/tool_choice", json!({ "type": "any" }), "tool_choice"),
        ("/output_config", json!({ "effort": "extreme" }), "effort level"),
        ("/temperature", json!(0), "deprecated"),
    ];
    check(|body| rules::messages(body, NATIVE), &consultation(), &cases);
}

#[test]
fn advice_blocks_need_the_beta_and_an_endpoint_that_knows_them() {
    let mut body = consultation();
    body["tools"].as_array_mut().unwrap().pop();
    assert!(rules::messages(&body, NATIVE).is_empty());
    assert_has(rules::messages(&body, Endpoint { betas: "", ..NATIVE }).concat(), "beta header");
    assert_has(rules::messages(&body, Endpoint { knows_advisor: false, ..NATIVE }).concat(), "Input tag");
}

#[test]
fn a_pending_call_needs_its_tool() {
    let mut body = consultation();
    body["messages"].as_array_mut().unwrap().truncate(3);
    check(|body| rules::messages(body, NATIVE), &body, &[("/tools/1", Value::Null, "no `advisor` tool")]);
}

#[test]
fn thinking_is_bound_to_all_that_came_before_it() {
    let mut body = consultation();
    for _ in 0..3 {
        let mut response = [json!({ "type": "thinking", "thinking": "Hm." }), text("Yes.")];
        rules::sign(&body, &mut response);
        let turn = [
            json!({ "role": "assistant", "content": response }),
            json!({ "role": "user", "content": "More" }),
        ];
        body["messages"].as_array_mut().unwrap().extend(turn);
    }
    let cases = [
        ("/system/0/text", json!("Be long."), "different conversation"),
        ("/tools/1/max_uses", json!(2), "different conversation"),
        ("/messages/2/content/0/content", json!("Pruned."), "different conversation"),
        ("/messages/7/content/0", Value::Null, "different conversation"),
        ("/messages/9/content/0/thinking", json!("Edited."), "cannot be modified"),
    ];
    check(|body| rules::messages(body, NATIVE), &body, &cases);

    body["messages"][0]["content"][0] = json!({ "text": "Plan", "cache_control": {}, "type": "text" });
    for message in [5, 9] {
        body["messages"][message]["content"].as_array_mut().unwrap().remove(0);
        assert!(rules::messages(&body, NATIVE).is_empty());
    }
}

#[test]
fn each_fault_in_a_chat_request_is_refused() {
    let call = json!({ "id": "a", "type": "function", "function": { "name": "bash", "arguments": "{}" } });
    let valid = json!({
        "model": "small", "tools": [{ "type": "function", "function": { "name": "bash" } }],
        "messages": [
            { "role": "user", "content": "Go" },
            { "role": "assistant", "tool_calls": [call] },
            { "role": "tool", "tool_call_id": "a", "content": "Done" },
        ],
    });
    let cases = [
        ("/messages/2", Value::Null, "must be followed by tool messages"),
        ("/messages/2", json!({ "role": "user", "content": "Wait" }), "must be followed by tool messages"),
        ("/messages/1", Value::Null, "must respond to a preceding"),
        ("/messages/1/tool_calls/0/function/arguments", json!({}), "must be a string"),
        ("/tools/0/type", json!("advisor_20260301"), "'function'"),
        ("/model", json!("deepseek-chat"), "reasoning_content"),
        ("/model", json!("gemini-3-pro"), "thought_signature"),
    ];
    check(rules::chat, &valid, &cases);
}

#[test]
fn each_fault_in_a_responses_request_is_refused() {
    let user = json!({ "role": "user", "content": "Go" });
    let valid = json!({ "model": "reasoner", "store": false, "input": [
        user,
        { "type": "reasoning", "id": "rs_1", "encrypted_content": "sealed" },
        { "type": "function_call", "call_id": "a", "name": "bash", "arguments": "{}" },
        { "type": "function_call_output", "call_id": "a", "output": "Done" },
    ] });
    let cases = [
        ("/input/2", user, "without its required following item"),
        ("/input/1/encrypted_content", Value::Null, "not persisted"),
        ("/input/2", Value::Null, "No tool call found"),
        ("/input/3", Value::Null, "No tool output found"),
    ];
    check(rules::responses, &valid, &cases);
}
