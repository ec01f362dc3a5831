//! The small tools that work on the session itself: `todowrite`, `question` and `skill`.

use counsel_api::{Event, Question, QuestionOption, QuestionRequest, ids, project};
use counsel_session::{Outcome, ToolSpec};
use counsel_tools::{Effect, Need, Output, parse_input, spec, web};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Call, Halt, Handled, said};
use crate::guard::Refusal;
use crate::turn::Turn;

pub const TODO: &str = "todowrite";
pub const QUESTION: &str = "question";
pub const SKILL: &str = "skill";

#[derive(Deserialize, JsonSchema)]
struct Todos {
    todos: Vec<Todo>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Todo {
    content: String,
    status: Status,
    #[serde(default)]
    priority: Priority,
}

#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    Completed,
    Cancelled,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Priority {
    High,
    #[default]
    Medium,
    Low,
}

#[derive(Deserialize, JsonSchema)]
struct Questions {
    questions: Vec<Asked>,
}

#[derive(Deserialize, JsonSchema)]
struct Asked {
    question: String,
    /// A label of a few words
    #[serde(default)]
    header: String,
    options: Vec<Offered>,
    /// Whether several options may be chosen
    #[serde(default)]
    multiple: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Offered {
    label: String,
    #[serde(default)]
    description: String,
}

#[derive(Deserialize, JsonSchema)]
struct Skill {
    name: String,
}

/// With `webfetch`, which needs no more of the engine than these do.
pub fn specs(attended: bool, has_skills: bool) -> Vec<ToolSpec> {
    let todo = "Replace the to-do list that the user sees. Use it for work of three steps or more, keep one item \
                in progress, and mark each as completed when it is.";
    let question =
        "Ask the user and wait, when only they can know. They can also type an answer of their own.";
    let mut specs = vec![web::spec(), spec::<Todos>(TODO, todo)];
    specs.extend(attended.then(|| spec::<Questions>(QUESTION, question)));
    specs.extend(
        has_skills.then(|| spec::<Skill>(SKILL, "Load the instructions of one of the listed skills.")),
    );
    specs
}

fn anything(permission: &str) -> [Need; 1] {
    [Need::new(permission, vec!["*".to_owned()])]
}

impl Turn {
    pub(super) async fn call_todowrite(&self, call: &Call) -> Handled {
        let Todos { todos } = parse_input(TODO, &call.call.input)?;
        self.permit(call, &anything(TODO), Effect::Read).await?;
        let open =
            todos.iter().filter(|todo| matches!(todo.status, Status::Pending | Status::InProgress)).count();
        let told = format!("The list is saved, with {open} of {} items open.", todos.len());
        Ok(Output { metadata: json!({"todos": todos}), ..said(format!("{open} todos"), told) })
    }

    pub(super) fn announce_todos(&self) {
        let todos = self.journal.read(project::todos);
        self.project().send(Event::TodoUpdated { session_id: self.journal.id().to_owned(), todos });
    }

    pub(super) async fn call_question(&self, call: &Call) -> Handled {
        let Questions { questions } = parse_input(QUESTION, &call.call.input)?;
        if questions.is_empty() {
            return Err(Halt::failed("`questions` is empty."));
        }
        let texts: Vec<String> = questions.iter().map(|asked| asked.question.clone()).collect();
        let questions = questions.into_iter().map(|Asked { question, header, options, multiple }| {
            let options = options
                .into_iter()
                .map(|Offered { label, description }| QuestionOption { label, description });
            Question { question, header, options: options.collect(), multiple, custom: None }
        });
        let request = QuestionRequest {
            id: ids::question(),
            session_id: self.journal.id().to_owned(),
            questions: questions.collect(),
            tool: self.guard(Some(call.pos), Effect::Read).tool,
            dilemma: None,
        };
        let title = texts.join(" ");
        self.begin(call, &title, Value::Null)?;
        let Some(answers) =
            self.project().ask_question(request, &self.cancel).await.ok_or(Outcome::Cancelled)?
        else {
            let outcome = Some(Outcome::Stopped("You dismissed the question.".to_owned()));
            return Err(Refusal { told: "The user dismissed the question.".to_owned(), outcome }.into());
        };
        let lines = texts.iter().enumerate().map(|(index, question)| {
            let answer =
                answers.get(index).filter(|answer| !answer.is_empty()).map(|answer| answer.join(", "));
            format!("{question}\nThe user's answer: {}\n", answer.as_deref().unwrap_or("(none)"))
        });
        let told: String = lines.collect();
        Ok(Output { metadata: json!({"answers": answers}), ..said(title, told) })
    }

    pub(super) async fn call_skill(&self, call: &Call) -> Handled {
        let Skill { name } = parse_input(SKILL, &call.call.input)?;
        let skills = &self.lineup.config.skills;
        let skill = skills.get(&name).ok_or_else(|| {
            let known: Vec<&str> =
                crate::context::skills(&self.lineup).map(|skill| skill.name.as_str()).collect();
            Halt::failed(format!("There is no skill named `{name}`. The skills: {}.", known.join(", ")))
        })?;
        let need = Need { always: vec![name.clone()], ..Need::new(SKILL, vec![name.clone()]) };
        self.permit(call, &[need], Effect::Read).await?;
        let folder = skill.path.parent().unwrap_or(&skill.path).to_string_lossy();
        let told = format!("{}\n\nRelative paths in this skill start at {folder}", skill.content.trim());
        let told = self.lineup.toolbox.bound(&told).text;
        Ok(Output { metadata: json!({"name": name, "dir": folder}), ..said(name.as_str(), told) })
    }
}
