//! A server's request for input, put to the user as questions.

use async_trait::async_trait;
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value, json};

use crate::limits::clip;

const MAX_FIELDS: usize = 50;
const MAX_ATTEMPTS: usize = 3;
const LEAVE_EMPTY: &str = "Leave empty";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub header: String,
    pub text: String,
    /// The user may also type an answer.
    pub options: Vec<String>,
    pub multiple: bool,
}

#[async_trait]
pub trait User: Sync {
    /// For each question, the options chosen or the text typed. `None` if the user dismisses them.
    async fn ask(&self, questions: Vec<Question>) -> Option<Vec<Vec<String>>>;
}

/// Nothing is accepted in the user's name: where nobody can be asked, the request is cancelled.
pub async fn fill(server: &str, request: ElicitRequestParams, user: Option<&dyn User>) -> ElicitResult {
    let Some(user) = user else { return ElicitResult::new(ElicitationAction::Cancel) };
    let introduce = |message: &str| format!("The MCP server {server} asks: {}", clip(message, 2000));
    match request {
        ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } => {
            let schema = json!(requested_schema);
            match &fields(&schema)[..] {
                [] => confirm(server, introduce(&message), user, Some(json!({}))).await,
                fields if fields.len() > MAX_FIELDS => ElicitResult::new(ElicitationAction::Cancel),
                fields => fill_fields(&introduce(&message), fields, user).await,
            }
        }
        ElicitRequestParams::UrlElicitationParams { message, url, .. } => {
            let text =
                format!("{}\nTo go on, open this page yourself, and then accept: {url}", introduce(&message));
            confirm(server, text, user, None).await
        }
        _ => ElicitResult::new(ElicitationAction::Cancel),
    }
}

async fn confirm(server: &str, text: String, user: &dyn User, content: Option<Value>) -> ElicitResult {
    let options = vec!["Accept".to_owned(), "Decline".to_owned()];
    let answers =
        user.ask(vec![Question { header: server.to_owned(), text, options, multiple: false }]).await;
    if answers.unwrap_or_default().concat() != ["Accept"] {
        return ElicitResult::new(ElicitationAction::Decline);
    }
    let mut result = ElicitResult::new(ElicitationAction::Accept);
    result.content = content;
    result
}

/// An answer that does not fit its field is asked for again, with the reason.
async fn fill_fields(introduction: &str, fields: &[Field<'_>], user: &dyn User) -> ElicitResult {
    let mut content = Map::new();
    let mut open: Vec<(&Field<'_>, String)> =
        fields.iter().map(|field| (field, introduction.to_owned())).collect();
    for _ in 0..MAX_ATTEMPTS {
        let questions = open.iter().map(|(field, lead)| field.question(lead)).collect();
        let Some(answers) = user.ask(questions).await else {
            return ElicitResult::new(ElicitationAction::Decline);
        };
        let mut answers = answers.into_iter();
        for (field, _) in std::mem::take(&mut open) {
            match field.read(&answers.next().unwrap_or_default()) {
                Ok(Some(value)) => drop(content.insert(field.name.to_owned(), value)),
                Ok(None) => {}
                Err(problem) => open.push((field, format!("{introduction}\nThis needs {problem}."))),
            }
        }
        if open.is_empty() {
            return ElicitResult::new(ElicitationAction::Accept).with_content(content.into());
        }
    }
    ElicitResult::new(ElicitationAction::Cancel)
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

fn fields(form: &Value) -> Vec<Field<'_>> {
    let mut fields = Vec::new();
    for (name, schema) in form["properties"].as_object().into_iter().flatten() {
        fields.push(Field {
            name,
            schema,
            is_required: list(&form["required"]).iter().any(|other| other == name),
        });
    }
    fields
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Field<'_> {
    fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    /// The label and the value of each, if the field takes only these.
    fn choices(&self) -> Vec<(String, Value)> {
        if self.schema["type"] == "boolean" {
            return vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())];
        }
        let schema = if self.is_list() { &self.schema["items"] } else { self.schema };
        let mut choices = Vec::new();
        for (index, value) in list(&schema["enum"]).iter().enumerate() {
            choices.push((text_of(schema["enumNames"].get(index).unwrap_or(value)), value.clone()));
        }
        for choice in list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"])) {
            choices.push((text_of(choice.get("title").unwrap_or(&choice["const"])), choice["const"].clone()));
        }
        choices
    }

    /// The default is the first option.
    fn question(&self, lead: &str) -> Question {
        let default = &self.schema["default"];
        let mut choices = self.choices();
        if choices.is_empty() && !default.is_null() {
            choices.push((text_of(default), default.clone()));
        }
        choices.sort_by_key(|(_, value)| value != default);
        let mut options: Vec<String> = choices.into_iter().map(|(label, _)| label).collect();
        if !self.is_required && default.is_null() {
            options.push(LEAVE_EMPTY.to_owned());
        }
        let header = clip(self.schema["title"].as_str().unwrap_or(self.name), 100).to_owned();
        let about = clip(self.schema["description"].as_str().unwrap_or(&header), 1000);
        Question { text: format!("{lead}\n{about}"), header, options, multiple: self.is_list() }
    }

    /// The field's value, if it is to have one. The error says what the answer should have been.
    fn read(&self, answer: &[String]) -> Result<Option<Value>, String> {
        let mut words: Vec<&str> = answer.iter().map(|word| word.trim()).collect();
        words.retain(|word| !word.is_empty() && *word != LEAVE_EMPTY);
        let Some(first) = words.first() else {
            return match self.schema.get("default") {
                None if self.is_required => Err("an answer".to_owned()),
                default => Ok(default.cloned()),
            };
        };
        if !self.is_list() {
            return self.read_one(first).map(Some);
        }
        self.require_within(words.len() as f64, ["minItems", "maxItems"], " choices")?;
        let values: Result<Value, String> = words.iter().map(|word| self.read_one(word)).collect();
        values.map(Some)
    }

    fn read_one(&self, word: &str) -> Result<Value, String> {
        let choices = self.choices();
        if !choices.is_empty() {
            let exact = choices.iter().find(|(label, _)| label == word);
            let loose = choices.iter().find(|(label, value)| {
                label.eq_ignore_ascii_case(word) || text_of(value).eq_ignore_ascii_case(word)
            });
            return exact
                .or(loose)
                .map(|(_, value)| value.clone())
                .ok_or_else(|| "one of the options".to_owned());
        }
        let value: Value = match self.schema["type"].as_str() {
            Some("integer") => word.parse::<i64>().map_err(|_| "a whole number")?.into(),
            Some("number") => Value::Number(word.parse().map_err(|_| "a number")?),
            _ => word.into(),
        };
        match value.as_f64() {
            Some(number) => self.require_within(number, ["minimum", "maximum"], "")?,
            None => {
                self.require_within(word.chars().count() as f64, ["minLength", "maxLength"], " characters")?
            }
        }
        Ok(value)
    }

    fn require_within(&self, amount: f64, [least, most]: [&str; 2], unit: &str) -> Result<(), String> {
        match (self.schema[least].as_f64(), self.schema[most].as_f64()) {
            (Some(least), _) if amount < least => Err(format!("at least {least}{unit}")),
            (_, Some(most)) if amount > most => Err(format!("at most {most}{unit}")),
            _ => Ok(()),
        }
    }
}
