use serde_json::json;

use super::evidence::{Attempt, Contender, Problem};
use super::*;

/// Each set-up is its name, the cost of a trial, and a word for each task with a letter for each trial: `y` is
/// solved, `n` failed and `-` not finished.
fn evidence(setups: &[(&str, Option<f64>, &str)]) -> Evidence {
    let mut evidence = Evidence::default();
    for (setup, &(name, cost, tasks)) in setups.iter().enumerate() {
        evidence.setups.push(Contender { name: name.into(), ..Contender::default() });
        for (task, trials) in tasks.split_whitespace().enumerate() {
            if task == evidence.tasks.len() {
                evidence.tasks.push(Problem { name: format!("task-{task}"), statement: String::new() });
            }
            for letter in trials.chars() {
                let solved = if letter == '-' { None } else { Some(letter == 'y') };
                evidence.trials.push(Attempt { setup, task, solved, cost, ..Attempt::default() });
            }
        }
    }
    evidence
}

fn judge(setups: &[(&str, Option<f64>, &str)]) -> (serde_json::Value, String) {
    let evidence = evidence(setups);
    let report = Report::new(&evidence);
    let findings = Findings::new(&report, &evidence);
    (json!(report), [vec![findings.verdict], findings.choice, findings.notes].concat().join("\n"))
}

#[test]
fn few_tasks_are_not_conclusive_and_the_words_say_so_first() {
    let (report, words) = judge(&[("alone", Some(0.1), "y n n"), ("strong", Some(1.0), "y y y")]);
    assert_eq!(report["recommendation"], json!({ "setup": "alone", "config": null, "conclusive": false }));
    assert_eq!(
        report["comparisons"],
        json!([{ "a": "alone", "b": "strong", "onlyA": 0, "onlyB": 2, "p": 0.5 }])
    );
    assert_eq!(
        words,
        "Not conclusive: 3 tasks are too few to tell these set-ups apart. The data allow alone a loss of up to 94 \
         points against strong, in the share of tasks solved.\n\
         alone has the cheapest solved task, at $0.30.\n\
         strong solved most, with 3 of 3.\n\
         strong solved 2 more than alone, and each further one cost $1.35."
    );
}

#[test]
fn a_cheap_set_up_that_is_shown_to_solve_fewer_is_passed_over() {
    let (report, words) =
        judge(&[("alone", Some(0.01), "y n n n n n n"), ("strong", Some(1.0), &"y ".repeat(7))]);
    assert_eq!(report["recommendation"], json!({ "setup": "strong", "config": null, "conclusive": true }));
    assert!(words.contains("costs less with alone ($0.07), but it is shown to solve fewer"), "{words}");

    let (five_wins, _) = judge(&[("alone", Some(1.0), "n n n n n"), ("strong", Some(1.0), "y y y y y")]);
    assert_eq!(five_wins["recommendation"]["conclusive"], false);
}

#[test]
fn many_tasks_can_show_that_little_is_lost() {
    let same = "y n ".repeat(30);
    let (report, words) = judge(&[("strong", Some(1.0), &same), ("alone", Some(0.1), &same)]);
    assert_eq!(report["recommendation"], json!({ "setup": "alone", "config": null, "conclusive": true }));
    assert!(words.contains("a loss of up to 7 points"), "{words}");
    assert!(words.contains("alone and strong tie for most solved"), "{words}");
}

#[test]
fn a_tie_is_no_win_and_nothing_solved_recommends_nothing() {
    let (_, words) = judge(&[("a", Some(0.1), "y n"), ("b", Some(0.1), "n y")]);
    assert!(words.contains("a and b tie for the cheapest solved task"), "{words}");
    assert!(!words.contains("solved most"), "{words}");

    let (report, words) = judge(&[("a", Some(0.1), "n n"), ("b", Some(0.1), "n n")]);
    assert_eq!(
        (&report["recommendation"], &report["setups"][0]["costPerSolved"]),
        (&json!(null), &json!(null))
    );
    assert!(words.starts_with("No set-up solved anything"), "{words}");
}

#[test]
fn repeats_count_trials_but_the_interval_and_the_test_count_tasks() {
    let (report, words) = judge(&[("a", Some(1.0), "yyy yyn nnn yyy"), ("b", Some(1.0), "yyy ynn nn- ---")]);
    assert_eq!(report["tasks"], 3);
    let a = &report["setups"][0];
    assert_eq!((&a["trials"], &a["solved"], &a["cost"]), (&json!(8), &json!(5), &json!(8.0)));
    assert_eq!(a["interval"], json!(crate::statistics::wilson(3.0 * 5.0 / 8.0, 3)));
    assert_eq!(
        (&report["comparisons"][0]["onlyA"], &report["comparisons"][0]["onlyB"]),
        (&json!(1), &json!(0))
    );
    assert!(words.contains("Left out: 1 task") && words.contains("Another $8.00 went on"), "{words}");
}

#[test]
fn an_unknown_cost_is_not_a_low_one() {
    let (report, words) = judge(&[("unpriced", None, "y y"), ("priced", Some(1.0), "y y")]);
    assert_eq!(report["recommendation"]["setup"], "priced");
    assert_eq!(report["setups"][0]["partial"], true);
    assert!(words.contains("the true one may be higher"), "{words}");
}
