//! Questions, decisions and failed reviews: a form where the editor has those, and else buttons.

use agent_client_protocol::v1::schema::{self as acp, PermissionOption, PermissionOptionKind as Kind};
use counsel_api::format::reveal;
use counsel_api::{Dilemma, Notice, Question, QuestionRequest};

use super::ask::Choice;
use super::chat::Chat;

const CHOICE: &str = "choice";
const WORDS: &str = "words";
const DONE: &str = "done";

enum Answer {
    Given(Vec<String>),
    /// The user wants to type it as their next message.
    Later,
    Cancelled,
    Dismissed,
}

impl Chat {
    /// `call` is the editor's id for the call that waits.
    pub async fn ask_questions(&self, request: QuestionRequest, call: Option<String>) {
        let mut answers = Vec::new();
        for (index, question) in request.questions.iter().enumerate() {
            let answer = if self.editor.shows_forms {
                self.by_form(question, call.clone()).await
            } else {
                let id = call.clone().unwrap_or_else(|| format!("{}_{index}", request.id));
                let answer = self.by_buttons(question, &id, request.dilemma.as_ref()).await;
                if call.is_none() {
                    self.end_call(&id, matches!(answer, Answer::Given(_)));
                }
                answer
            };
            match answer {
                Answer::Given(labels) => answers.push(labels),
                Answer::Dismissed => {
                    return self.report(self.workspace.reply_question(&request.id, None).await);
                }
                // A decision or a review outlasts its turn, and the next prompt answers it.
                Answer::Later => {
                    self.editor.notify(&Notice::info("Send your answer as the next message."));
                    return self.abort().await;
                }
                Answer::Cancelled => return self.abort().await,
            }
        }
        self.report(self.workspace.reply_question(&request.id, Some(answers)).await);
    }

    async fn by_form(&self, question: &Question, call: Option<String>) -> Answer {
        let scope = acp::ElicitationSessionScope::new(self.editor.session.clone())
            .tool_call_id(call.map(acp::ToolCallId::new));
        let mode = acp::ElicitationFormMode::new(scope, form(question));
        let request = acp::CreateElicitationRequest::new(mode, reveal(&question.question));
        let accepted = match self.editor.request(request).await.map(|response| response.action) {
            Ok(acp::ElicitationAction::Accept(accepted)) => accepted,
            Ok(acp::ElicitationAction::Cancel) => return Answer::Cancelled,
            _ => return Answer::Dismissed,
        };
        let mut fields = accepted.content.unwrap_or_default();
        let mut values = Vec::new();
        for field in [CHOICE, WORDS] {
            match fields.remove(field) {
                Some(acp::ElicitationContentValue::String(text)) => values.push(text),
                Some(acp::ElicitationContentValue::StringArray(labels)) => values.extend(labels),
                _ => {}
            }
        }
        values.retain(|value| !value.trim().is_empty());
        if values.is_empty() { Answer::Dismissed } else { Answer::Given(values) }
    }

    /// Where several options may be chosen, it asks until the user is done.
    async fn by_buttons(&self, question: &Question, id: &str, dilemma: Option<&Dilemma>) -> Answer {
        let mut chosen: Vec<String> = Vec::new();
        loop {
            let call = acp::ToolCallUpdate::new(id.to_owned(), card(question));
            let id = match self.offer(call, buttons(question, &chosen, dilemma)).await {
                Choice::Made(id) => id,
                Choice::Cancelled => return Answer::Cancelled,
                Choice::None => return Answer::Dismissed,
            };
            match id.parse().ok().and_then(|index: usize| question.options.get(index)) {
                Some(option) => chosen.push(option.label.clone()),
                None if id == DONE => return Answer::Given(chosen),
                None => return Answer::Later,
            }
            if !question.multiple || chosen.len() == question.options.len() {
                return Answer::Given(chosen);
            }
        }
    }
}

fn form(question: &Question) -> acp::ElicitationSchema {
    let mut options = Vec::new();
    for option in &question.options {
        let mut offered = acp::EnumOption::new(&option.label, &option.label);
        if !option.description.is_empty() {
            offered = offered.description(option.description.clone());
        }
        options.push(offered);
    }
    let mut form = acp::ElicitationSchema::new();
    if !options.is_empty() {
        let header = question.header.clone();
        form = if question.multiple {
            form.property(CHOICE, acp::MultiSelectPropertySchema::titled(options).title(header), false)
        } else {
            form.property(CHOICE, acp::StringPropertySchema::new().one_of(options).title(header), false)
        };
    }
    form.property(WORDS, acp::StringPropertySchema::new().title("In your own words"), false)
}

fn card(question: &Question) -> acp::ToolCallUpdateFields {
    let described = question.options.iter().filter(|option| !option.description.is_empty());
    let options: String =
        described.map(|option| format!("\n- {}: {}", option.label, option.description)).collect();
    let opening = question.question.lines().next().unwrap_or_default();
    acp::ToolCallUpdateFields::new()
        .title(reveal(opening).into_owned())
        .kind(acp::ToolKind::Other)
        .status(acp::ToolCallStatus::Pending)
        .content(vec![super::call::fenced(&reveal(&format!("{}\n{options}", question.question)))])
}

fn buttons(question: &Question, chosen: &[String], dilemma: Option<&Dilemma>) -> Vec<PermissionOption> {
    let is_review = matches!(dilemma, Some(Dilemma::RedTeam { .. }));
    let mut buttons = Vec::new();
    for (index, option) in question.options.iter().enumerate() {
        if chosen.contains(&option.label) {
            continue;
        }
        let kind =
            if is_review && option.label != Dilemma::PROCEED { Kind::RejectOnce } else { Kind::AllowOnce };
        buttons.push(PermissionOption::new(index.to_string(), reveal(&option.label), kind));
    }
    buttons.push(match chosen {
        [] => PermissionOption::new(WORDS, "Answer in my own words", Kind::RejectOnce),
        _ => PermissionOption::new(DONE, format!("Only {}", chosen.join(", ")), Kind::AllowOnce),
    });
    buttons
}
