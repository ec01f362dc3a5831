//! What the hooks of one event say, from their exit codes and their output.

use counsel_config::HookEvent;
use serde_json::Value;

use super::process::Exited;

const BLOCKING_EXIT: i32 = 2;

#[derive(Debug, Default)]
pub struct Answer {
    /// The reason of each hook that blocks.
    pub blocks: Vec<String>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub messages: Vec<String>,
    /// Why the user is to be asked.
    pub asks: Option<String>,
    pub allows: bool,
    pub input: Option<Value>,
    /// Why the turn is to end.
    pub stops: Option<String>,
}

impl Answer {
    /// Takes in one hook's answer. The error is a clause on why it failed, though any JSON of its still counts.
    pub fn add(&mut self, event: HookEvent, exited: &Exited) -> Result<(), String> {
        let printed = exited.stdout.trim_start_matches('\u{feff}').trim();
        let reported = exited.stderr.trim();
        let json = serde_json::from_str(printed).ok().filter(Value::is_object);
        let blocks_before = self.blocks.len();
        let read = match &json {
            Some(json) => self.add_json(event, json),
            None => Ok(()),
        };
        let takes_plain_text = matches!(event, HookEvent::SessionStart | HookEvent::UserPromptSubmit);
        match exited.code {
            Some(0) if json.is_some() || printed.is_empty() => {}
            Some(0) if takes_plain_text => self.context.push(printed.to_owned()),
            Some(0) if printed.starts_with('{') => return Err("its answer is not valid JSON".to_owned()),
            Some(0) => {}
            Some(BLOCKING_EXIT) if can_block(event) => {
                if self.blocks.len() == blocks_before {
                    self.blocks.push(or_no_reason(reported));
                }
                return Ok(());
            }
            Some(code) => return Err(format!("it exited {code}{}", last_line(reported))),
            None => return Err(format!("a signal ended it{}", last_line(reported))),
        }
        read
    }

    fn add_json(&mut self, event: HookEvent, json: &Value) -> Result<(), String> {
        let specific = &json["hookSpecificOutput"];
        if let Some(named) = specific["hookEventName"].as_str()
            && named != event.name()
        {
            return Err(format!("its answer is for {named}"));
        }
        self.messages.extend(filled(&json["systemMessage"]));
        self.context.extend(filled(&specific["additionalContext"]));
        if json["continue"] == false {
            self.stops = Some(or_no_reason(text(&json["stopReason"])));
        }
        if specific["updatedInput"].is_object() {
            self.input = Some(specific["updatedInput"].clone());
        }
        let decisions = [
            (&json["decision"], &json["reason"]),
            (&specific["permissionDecision"], &specific["permissionDecisionReason"]),
        ];
        for (decision, reason) in decisions {
            match text(decision).to_lowercase().as_str() {
                "block" | "deny" => self.blocks.push(or_no_reason(text(reason))),
                "ask" => self.asks = Some(or_no_reason(text(reason))),
                "allow" | "approve" => self.allows = true,
                "" => {}
                other => {
                    return Err(format!(
                        "its decision {other:.40?} is not one of allow, ask, deny and block"
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let lists = self.blocks.iter_mut().chain(&mut self.context).chain(&mut self.messages);
        lists.chain(&mut self.asks).chain(&mut self.stops)
    }

    /// The reasons and the context, as one text for the model.
    pub fn feedback(&self, event: HookEvent) -> Option<String> {
        for_model(event, &[self.blocks.as_slice(), &self.context].concat())
    }
}

pub fn for_model(event: HookEvent, texts: &[String]) -> Option<String> {
    if texts.is_empty() {
        None
    } else {
        Some(format!("From the user's {event} hook:\n{}", texts.join("\n\n")))
    }
}

fn can_block(event: HookEvent) -> bool {
    !matches!(
        event,
        HookEvent::SessionStart | HookEvent::SessionEnd | HookEvent::Notification | HookEvent::Consultation
    )
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

fn filled(value: &Value) -> Option<String> {
    if text(value).is_empty() { None } else { Some(text(value).to_owned()) }
}

fn or_no_reason(reason: &str) -> String {
    if reason.is_empty() { "It gave no reason.".to_owned() } else { reason.to_owned() }
}

fn last_line(reported: &str) -> String {
    reported.lines().next_back().map(|line| format!(" ({line:.200})")).unwrap_or_default()
}
