//! The `question` tool, which a model has only while someone attends.

use std::sync::Arc;

use async_trait::async_trait;
use counsel_api::{Question, QuestionOption, QuestionRequest, ids};
use counsel_session::ToolStatus;
use counsel_tools::{Output, spec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::calls::{Call, CallEnd, CallError, Descriptor, Prepared, Ran, Tool, output};
use crate::error::Then;
use crate::guard::{Grant, Needs};
use crate::sessions::Journal;

#[derive(Deserialize, JsonSchema)]
pub struct Questions {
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

pub struct QuestionTool {
    descriptor: Descriptor,
    journal: Arc<Journal>,
}

impl QuestionTool {
    pub fn new(journal: &Arc<Journal>) -> Self {
        let description =
            "Ask the user and wait, when only they can know. They can also type an answer of their own.";
        Self {
            descriptor: Descriptor::new(spec::<Questions>("question", description)),
            journal: journal.clone(),
        }
    }
}

#[async_trait]
impl Tool for QuestionTool {
    type Input = Questions;
    type Plan = Vec<Question>;

    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    async fn prepare(&self, input: Questions, _: &Call) -> Result<Prepared<Vec<Question>>, CallError> {
        if input.questions.is_empty() {
            return Err(CallError::failed("`questions` is empty."));
        }
        let questions: Vec<Question> = input.questions.into_iter().map(for_clients).collect();
        Ok(Prepared { needs: Needs::nothing(), title: title(&questions), plan: questions })
    }

    async fn run(
        &self,
        questions: Vec<Question>,
        _: Grant,
        call: &Call,
    ) -> Result<Ran<Vec<Question>>, CallError> {
        let request = QuestionRequest {
            id: ids::question(),
            session_id: self.journal.id().to_owned(),
            questions: questions.clone(),
            tool: call.reference.clone(),
            dilemma: None,
        };
        let Some(answers) = self.journal.clients.ask_question(request, &call.cancel).await? else {
            let dismissed = CallEnd::new(ToolStatus::NotRun, "The user dismissed the question.");
            return Ok(Ran::ended(dismissed.and_then(Then::stop("You dismissed the question."))));
        };
        let mut text = String::new();
        for (index, Question { question, .. }) in questions.iter().enumerate() {
            let answer = match answers.get(index) {
                Some(labels) if !labels.is_empty() => labels.join(", "),
                _ => "(none)".to_owned(),
            };
            text.push_str(&format!("{question}\nThe user's answer: {answer}\n"));
        }
        Ok(Ran::completed(Output {
            metadata: json!({"answers": answers}),
            ..output(title(&questions), text)
        }))
    }
}

fn for_clients(Asked { question, header, options, multiple }: Asked) -> Question {
    let options =
        options.into_iter().map(|Offered { label, description }| QuestionOption { label, description });
    Question { question, header, options: options.collect(), multiple, custom: None }
}

fn title(questions: &[Question]) -> String {
    let texts: Vec<&str> = questions.iter().map(|asked| asked.question.as_str()).collect();
    texts.join(" ")
}
