//! The tour's evaluation: four commits, and scripted models that each get some of them right.

use std::path::Path;

use counsel_testkit::*;

pub const NAME: &str = "eval";
pub const ABOUT: &str = "The project's commits are replayed under four set-ups, and reported";
const LABEL: &str =
    "These models are scripted. The figures show the report, and say nothing of any real model.";

struct Function {
    name: &'static str,
    /// What it prints for 7 and 2.
    result: i32,
    right: &'static str,
    /// What the fast model writes until it is told better.
    guess: &'static str,
}

const FUNCTIONS: [Function; 4] = [
    Function { name: "sum", result: 9, right: "$1 + $2", guess: "$1 + $2" },
    Function { name: "remainder", result: 1, right: "$1 % $2", guess: "$1 % $2" },
    Function { name: "largest_share", result: 4, right: "($1 + $2 - 1) / $2", guess: "$1 / $2" },
    Function { name: "smallest_share", result: 3, right: "$1 / $2", guess: "$1 / $2 - 1" },
];

impl Function {
    fn source(&self, formula: &str) -> String {
        format!("{}() {{ echo $(({formula})); }}\n", self.name)
    }
}

/// Makes the history and the models, and returns the commands to show.
pub fn stage<'a>(app: &App, page: &'a Path) -> [Vec<&'a str>; 3] {
    app.write("test_empty.sh", "true\n");
    app.sh("git rm -q calc.py && git add . && git commit -qm 'Start testing'");
    for function in &FUNCTIONS {
        let Function { name, result, right, .. } = function;
        app.write(format!("{name}.sh"), function.source(right));
        app.write(format!("test_{name}.sh"), format!(". ./{name}.sh\n[ \"$({name} 7 2)\" = {result} ]\n"));
        app.sh(&format!("git add . && git commit -qm 'Add {name} CENTS PEOPLE in {name}.sh'"));
    }
    let price = |input, output| json!({ "cost": { "input": input, "output": output } });
    app.configure_user(json!({ "provider": { "scripted": {
        "npm": "@ai-sdk/openai-compatible",
        "options": { "baseURL": app.url(), "apiKey": KEY },
        "models": { "small": price(1, 2), "large": price(10, 40) },
    } } }));
    app.respond(|request| reply(request).usage(8000, 400));
    [
        vec!["eval", "mine", "--test", "cat {tests} | sh -e"],
        vec!["eval", "run", "-m", "scripted/small", "--advisor", "scripted/large", "--max-cost", "5"],
        vec!["eval", "report", "--label", LABEL, "-o", page.to_str().unwrap_or("report.html")],
    ]
}

fn reply(request: &Request) -> Reply {
    let history = request.history();
    let Some(function) = FUNCTIONS.iter().find(|it| history.contains(&format!("Add {} ", it.name))) else {
        return says("The script has no such task.");
    };
    let is_strong = request.model() == "large";
    if request.offers("review") {
        return calls("review", json!({ "summary": "It looks right.", "objections": [] }));
    }
    if is_strong && !request.offers("bash") {
        return says("The odd cents go to the first people, so round the largest share up.");
    }
    let is_advised = history.contains("round the largest share up");
    let writes_needed = if is_advised { 2 } else { 1 };
    if request.results().len() >= writes_needed {
        return says("Done.");
    }
    let knows = is_strong || (is_advised && function.name == "largest_share");
    writes(
        &format!("{}.sh", function.name),
        &function.source(if knows { function.right } else { function.guess }),
    )
}
