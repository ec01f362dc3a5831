//! Turns the options of model, agent and variant into the parameters of a request.

use serde_json::Value;

use crate::claude::Claude;
use crate::json::merge;
use crate::{Options, Request};

/// The members that the encoders write, and no option can replace.
const RESERVED: [&str; 9] = [
    "model",
    "stream",
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "tools",
];

/// An encoder takes each option that it knows, and sets the parameter that stands for it.
pub(crate) struct Settings<'a> {
    request: &'a Request<'a>,
    options: Options,
    parameters: Options,
    notices: Vec<String>,
}

impl<'a> Settings<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        let model = request.model;
        let mut settings =
            Self { request, options: model.options.clone(), parameters: Options::new(), notices: Vec::new() };
        let name = request.variant.filter(|name| !matches!(*name, "" | "default"));
        let variant = name.and_then(|name| model.variants.get(name));
        for layer in [request.options, variant].into_iter().flatten() {
            merge(&mut settings.options, layer);
        }
        if let (Some(name), None) = (name, variant) {
            let known = model.variants.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "it has none" } else { &known };
            settings.notice(format_args!("has no variant \"{name}\" ({known}), so none is used"));
        }
        if !model.capabilities.tools && !request.tools.is_empty() {
            settings.notice("cannot call tools, so it gets none");
        }
        settings
    }

    pub fn notice(&mut self, about_model: impl std::fmt::Display) {
        self.notices.push(format!("{} {about_model}.", self.request.model.reference));
    }

    pub fn take(&mut self, option: &str) -> Option<Value> {
        self.options.shift_remove(option).filter(|value| !value.is_null())
    }

    pub fn set(&mut self, parameter: &str, value: impl Into<Value>) {
        merge(&mut self.parameters, &Options::from_iter([(parameter.to_owned(), value.into())]));
    }

    /// Sends each option, under either name, as the parameter beside it.
    pub fn rename(&mut self, names: &[(&str, &str)]) {
        for (option, parameter) in names {
            if let Some(value) = [self.take(option), self.take(parameter)].into_iter().flatten().next() {
                self.set(parameter, value);
            }
        }
    }

    /// Moves parameters that have been set into the object `section`, each under the name beside it.
    pub fn nest(&mut self, section: &str, names: &[(&str, &str)]) {
        for (parameter, name) in names {
            if let Some(value) = self.parameters.shift_remove(*parameter).filter(|value| !value.is_null()) {
                self.set(section, Options::from_iter([((*name).to_owned(), value)]));
            }
        }
    }

    /// Lets an encoder read a vendor's own option as a common one.
    pub fn give(&mut self, option: &str, value: Value) {
        self.options.entry(option).or_insert(value);
    }

    /// The level of reasoning that was asked for, in any vendor's words.
    pub fn effort(&mut self) -> Option<String> {
        let google = self.take("thinkingConfig").and_then(|config| config.get("thinkingLevel").cloned());
        let asked = [self.take("reasoningEffort"), self.take("reasoning_effort"), google];
        if !self.request.thinking_off {
            return asked.iter().flatten().find_map(Value::as_str).map(str::to_owned);
        }
        for option in ["thinking", "reasoning", "effort"] {
            self.take(option);
        }
        let offered = |level: &&str| self.request.model.variants.contains_key(*level);
        ["none", "minimal", "low"].into_iter().find(offered).map(str::to_owned)
    }

    /// `allowed` is false when the request's other parameters rule sampling out.
    pub fn sampling(&mut self, allowed: bool) {
        let Request { model, temperature, top_p, .. } = *self.request;
        let claude = Claude::parse(&model.wire_id);
        let mut allowed = allowed && model.capabilities.temperature && !claude.is_some_and(Claude::is_strict);
        for (name, value) in [("temperature", temperature), ("top_p", top_p)] {
            let fallback = self.take(name);
            let Some(value) = value.map(Value::from).or(fallback) else { continue };
            if allowed {
                self.set(name, value);
            } else {
                self.notice(format_args!("takes no {name} with these settings, so it is left out"));
            }
            // Claude takes one or the other.
            allowed &= claude.is_none();
        }
    }

    /// The options that nothing took are sent as they are if `pass_on`, and otherwise named in a notice.
    pub fn finish(mut self, pass_on: bool) -> (Options, Vec<String>) {
        let body = self.take("body");
        for (name, value) in std::mem::take(&mut self.options) {
            if pass_on {
                self.set(&name, value);
            } else {
                self.notice(format_args!(
                    "does not get the option \"{name}\"; put it under \"body\" to send it as it is"
                ));
            }
        }
        if let Some(Value::Object(body)) = &body {
            merge(&mut self.parameters, body);
        }
        for name in RESERVED {
            if self.parameters.shift_remove(name).is_some() {
                self.notice(format_args!("does not get the option \"{name}\", which counsel sets itself"));
            }
        }
        self.parameters.retain(|_, value| !value.is_null());
        (self.parameters, self.notices)
    }
}
