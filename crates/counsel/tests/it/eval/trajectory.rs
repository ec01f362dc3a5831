use counsel_testkit::*;

/// The sum of what the steps of a trajectory cost, with those that it embeds.
fn cost_of_steps(trajectory: &Value) -> f64 {
    let list = |name: &str| trajectory[name].as_array().cloned().unwrap_or_default();
    let own: f64 = list("steps").iter().filter_map(|step| step["metrics"]["cost_usd"].as_f64()).sum();
    own + list("subagent_trajectories").iter().map(cost_of_steps).sum::<f64>()
}

/// A session with native advice and a subagent.
pub fn consulted() -> App {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    let work = consults("Use a queue.") + delegates("explore", "Look around");
    app.script(SONNET, [work, reads("calc.py"), says("It subtracts."), says("Planned.")]);
    app.run("Plan the importer").ok();
    app
}

#[test]
fn every_cost_is_in_one_step_and_every_reference_leads_somewhere() {
    let app = consulted();

    let trajectory = app.counsel(["export", "--format", "atif"]).ok().json();

    let total = trajectory["final_metrics"]["total_cost_usd"].as_f64().unwrap();
    assert!((total - app.billed()).abs() < 1e-12 && (total - cost_of_steps(&trajectory)).abs() < 1e-12);
    let embedded = trajectory["subagent_trajectories"].as_array().unwrap();
    let steps = trajectory["steps"].to_string();
    assert_eq!(steps.matches("trajectory_id").count(), embedded.len());
    for child in embedded {
        assert_has(&steps, &child["trajectory_id"].to_string());
    }
    let advisor = embedded.iter().find(|child| child["agent"]["model_name"] == OPUS).unwrap();
    assert_eq!(advisor["steps"][0]["message"], "Use a queue.");
    assert_eq!(advisor["final_metrics"]["total_cost_usd"], 0.0075);
}

#[test]
fn a_sanitized_trajectory_keeps_no_words() {
    let app = consulted();
    app.counsel(["export", "--format", "atif", "--sanitize"])
        .ok()
        .omits("queue")
        .omits("importer")
        .omits("calc.py");
}
