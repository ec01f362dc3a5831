//! Work is done when its check passes and no objection is open, and no turn passes its caps.

mod caps;
mod check;
pub mod fronts;
mod review;
mod takeover;

use counsel_testkit::*;

const CHECK: &str = "grep -q 'a + b\\|b + a' calc.py || { echo \"wrong: $(tail -1 calc.py)\"; exit 1; }";

/// `LARGE` answers as `@advisor`, and the user's config holds these settings.
fn verifying(settings: Value) -> App {
    let app = app!();
    app.configure_user(json!({ "verify": settings, "agent": { "advisor": { "model": LARGE } } }));
    app
}

/// A change, and the claim to be done.
fn attempt(expression: &str) -> [Reply; 2] {
    [writes("calc.py", &format!("def add(a, b):\n    return {expression}\n")), says("Trust me, it works.")]
}

/// How each verification in the latest session ended.
fn results(app: &App) -> Vec<Value> {
    let parts = app.tool_parts("verification");
    parts.iter().map(|part| part["state"]["metadata"]["round"]["result"].clone()).collect()
}

#[track_caller]
fn result(app: &App) -> Value {
    results(app).pop().expect("a verification")
}

#[track_caller]
fn assert_unverified(app: &App, why: &str) {
    let result = result(app);
    assert_eq!(result["verified"], false);
    assert_has(result["reason"].to_string(), why);
}
