use counsel_tools::conform;
use serde_json::{Value, json};

fn conformed(mut input: Value) -> Value {
    let todo = json!({ "type": "object", "properties": { "status": { "type": "string", "enum": ["in_progress"] } } });
    let properties = json!({
        "filePath": { "type": "string" },
        "offset": { "type": "integer" },
        "all": { "type": ["boolean", "null"] },
        "todos": { "type": "array", "items": todo },
        "any": {},
    });
    conform(&mut input, &json!({ "type": "object", "properties": properties, "required": ["filePath"] }));
    input
}

#[test]
fn a_value_whose_meaning_is_plain_gets_its_form() {
    let todos = json!({ "todos": [{ "status": "in_progress" }] });
    for (sent, meant) in [
        (json!({ "offset": "2" }), json!({ "offset": 2 })),
        (json!({ "offset": 5000.0 }), json!({ "offset": 5000 })),
        (json!({ "offset": " 5e3" }), json!({ "offset": 5000 })),
        (json!({ "offset": "" }), json!({})),
        (json!({ "all": "True" }), json!({ "all": true })),
        (json!({ "file_path": 2024 }), json!({ "filePath": "2024" })),
        (json!("{\"offset\": 1}"), json!({ "offset": 1 })),
        (json!({ "todos": "[{\"status\": \"In Progress\"}]" }), todos.clone()),
        (json!({ "todos": { "status": "in-progress" } }), todos),
    ] {
        assert_eq!(conformed(sent), meant);
    }
}

#[test]
fn a_value_that_fits_or_could_mean_several_things_stays() {
    for sent in [
        json!({ "offset": 1.5 }),
        json!({ "offset": "soon" }),
        json!({ "all": 2 }),
        json!({ "filePath": 1.10 }),
        json!({ "filePath": "[1]", "file_path": "b" }),
        json!({ "any": "2" }),
    ] {
        assert_eq!(conformed(sent.clone()), sent);
    }
}
