//! Checks the JSON of an export. A part that cannot be read costs only that part.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::left_out::LeftOut;
use super::opencode_2;
use crate::{Message, MessageWithParts, Part, PartKind, Session, ids};

/// Why an export cannot be imported, as a clause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(super) String);

pub struct Source {
    pub info: Session,
    pub messages: Vec<MessageWithParts>,
    pub children: Vec<Source>,
    /// For each message that asks for a compaction, the first message that OpenCode kept beside the summary.
    pub tails: HashMap<String, String>,
    /// OpenCode 2 says so, and leaves the origin's cost out of the total.
    pub is_declared_fork: bool,
}

pub fn source(mut export: Value, parent: Option<&str>, left_out: &mut LeftOut) -> Result<Source, Invalid> {
    let (mut info @ Value::Object(_), Value::Array(listed)) =
        (take(&mut export, "info"), take(&mut export, "messages"))
    else {
        return Err(Invalid("it is not a session's export, which has `info` and `messages`".into()));
    };
    let is_declared_fork = info["fork"].is_object();
    opencode_2::convert_info(&mut info);
    let mut info = Session::deserialize(tidy(info)).map_err(|why| Invalid(format!("in `info`: {why}")))?;
    info.parent_id = parent.map(str::to_owned).or(info.parent_id).filter(|parent| *parent != info.id);
    for id in info.parent_id.iter().chain([&info.id]) {
        ids::validate("ses", id).map_err(|_| Invalid(format!("{id:.40?} is not a session's id")))?;
    }
    let listed = opencode_2::convert_messages(&info.id, listed, left_out);
    let mut source =
        Source { info, messages: Vec::new(), children: Vec::new(), tails: HashMap::new(), is_declared_fork };
    let mut seen = HashSet::new();
    for (mut listed, number) in listed.into_iter().zip(1..) {
        let invalid = |why| Invalid(format!("in message {number} of {}: {why}", source.info.id));
        let info =
            Message::deserialize(tidy(take(&mut listed, "info"))).map_err(|why| invalid(why.to_string()))?;
        if !seen.insert(info.id().to_owned()) {
            return Err(invalid("an earlier message has the same id".to_owned()));
        }
        let parts = list(&mut listed, "parts");
        if let Some(tail) = parts.iter().find_map(|part| part["tail_start_id"].as_str()) {
            source.tails.insert(info.id().to_owned(), tail.to_owned());
        }
        let parts = parts.into_iter().filter_map(|listed| part(listed, left_out)).collect();
        source.messages.push(MessageWithParts { info, parts });
    }
    for child in list(&mut export, "children") {
        source.children.push(self::source(child, Some(&source.info.id), left_out)?);
    }
    Ok(source)
}

fn part(listed: Value, left_out: &mut LeftOut) -> Option<Part> {
    let kind = match listed["type"].as_str().unwrap_or("untyped") {
        "patch" | "snapshot" => "OpenCode's file snapshots for undo".to_owned(),
        kind => format!("`{kind:.40}` parts"),
    };
    match Part::deserialize(tidy(listed)) {
        Ok(Part { kind: PartKind::Other, .. }) => left_out.add(kind),
        Ok(part) => return Some(part),
        Err(_) => left_out.add(format!("unreadable {kind}")),
    }
    None
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

fn list(object: &mut Value, key: &str) -> Vec<Value> {
    match take(object, key) {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

/// JavaScript writes a cost that it could not work out as null, and a count can come out negative.
fn tidy(mut object: Value) -> Value {
    fn counts(tokens: &mut Value) {
        match tokens {
            Value::Object(fields) => fields.values_mut().for_each(counts),
            count if !count.is_u64() => *count = (count.as_f64().unwrap_or_default() as u64).into(),
            _ => {}
        }
    }
    if let Some(fields) = object.as_object_mut() {
        if fields.get("cost").is_some_and(Value::is_null) {
            fields.extend([("cost".to_owned(), 0.into()), ("partial".to_owned(), true.into())]);
        }
        fields.retain(|_, value| !value.is_null());
        fields.get_mut("tokens").into_iter().for_each(counts);
    }
    object
}
