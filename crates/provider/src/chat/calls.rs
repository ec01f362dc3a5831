//! Assembles tool calls from fragments, which each server cuts and labels in its own way.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::blocks::{Blocks, call_id, check_count};
use crate::{Error, Opening};

#[derive(Deserialize)]
pub(super) struct Fragment {
    index: Option<i64>,
    id: Option<String>,
    function: Option<Function>,
    #[serde(flatten)]
    extra: Map<String, Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    #[serde(default)]
    arguments: Value,
}

#[derive(Default)]
pub(super) struct Call {
    wire_index: Option<i64>,
    /// Its number as a block, once it has been announced.
    index: Option<usize>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// Fields that counsel does not know, such as Gemini's signature.
    pub extra: Map<String, Value>,
}

impl Call {
    /// Announces the call if that has not happened, and gives its number.
    pub fn open(&mut self, blocks: &mut Blocks) -> Result<usize, Error> {
        if let Some(index) = self.index {
            return Ok(index);
        }
        self.id = call_id(Some(std::mem::take(&mut self.id)));
        let index = blocks.open(Opening::ToolCall { id: self.id.clone(), name: self.name.clone() })?;
        Ok(*self.index.insert(index))
    }

    /// Some servers give all calls one index or none, and no id.
    fn is_followed_by(&self, id: &str, name: &str, arguments: &str) -> bool {
        if name.is_empty() || self.name.is_empty() {
            return false;
        }
        let is_whole =
            || self.arguments.ends_with('}') && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok();
        (!id.is_empty() && !self.id.is_empty() && id != self.id) || (arguments.starts_with('{') && is_whole())
    }
}

pub(super) fn add(calls: &mut Vec<Call>, mut fragment: Fragment, blocks: &mut Blocks) -> Result<(), Error> {
    let Function { name, arguments } = fragment.function.unwrap_or_default();
    let (id, name) = (fragment.id.unwrap_or_default(), name.unwrap_or_default());
    let arguments = match arguments {
        Value::String(text) => text,
        Value::Null => String::new(),
        parsed => parsed.to_string(),
    };
    blocks.hold(id.len() + name.len() + arguments.len())?;
    let place = calls.iter().rposition(|call| match fragment.index {
        Some(_) => call.wire_index == fragment.index,
        None => id.is_empty() || call.id == id,
    });
    let place = match place.filter(|&place| !calls[place].is_followed_by(&id, &name, &arguments)) {
        Some(place) => place,
        None => {
            check_count(calls.len())?;
            calls.push(Call { wire_index: fragment.index, ..Call::default() });
            calls.len() - 1
        }
    };
    let call = &mut calls[place];
    for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
        if known.is_empty() {
            *known = given;
        }
    }
    call.arguments.push_str(&arguments);
    fragment
        .extra
        .retain(|key, value| key != "type" && !value.is_null() && call.extra.get(key) != Some(value));
    if !fragment.extra.is_empty() {
        blocks.hold_json(&Value::from(fragment.extra.clone()).to_string())?;
        call.extra.append(&mut fragment.extra);
    }
    for call in calls.iter_mut().take_while(|call| !call.id.is_empty() && !call.name.is_empty()) {
        call.open(blocks)?;
    }
    Ok(())
}
