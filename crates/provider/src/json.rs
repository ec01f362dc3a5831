//! Writes a request straight from the log, with no tree in between.

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

use crate::Options;

pub(crate) struct Json(Vec<u8>);

impl Json {
    /// Starts an object, with room for `capacity` bytes.
    pub fn object(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.push(b'{');
        Self(bytes)
    }

    /// Goes on after the first `length` bytes of an earlier body, in its memory if nobody else holds that.
    pub fn after(earlier: Bytes, length: usize) -> Self {
        let mut bytes = Vec::from(earlier);
        bytes.truncate(length);
        Self(bytes)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Appends JSON text as it is.
    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    /// Like [`Json::raw`], for the start of the next element or member.
    pub fn next(&mut self, json: &str) -> &mut Self {
        if !matches!(self.0.last(), Some(b'[' | b'{')) {
            self.0.push(b',');
        }
        self.raw(json)
    }

    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut self.0, value).expect("strings and JSON values can be written to memory");
        self
    }

    pub fn member(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        self.next("").value(name).raw(":").value(value)
    }

    /// Ends the object with `parameters`.
    pub fn finish(mut self, parameters: &Options) -> Vec<u8> {
        for (name, value) in parameters {
            self.member(name, value);
        }
        self.raw("}");
        self.0
    }
}

/// Lays `over` on `base`: objects merge member by member, and anything else is replaced.
pub fn merge(base: &mut Options, over: &Options) {
    for (name, value) in over {
        match (base.get_mut(name), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
            _ => {
                base.insert(name.clone(), value.clone());
            }
        }
    }
}
