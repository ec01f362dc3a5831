//! A conversation, in the terms that all protocols share.

use std::borrow::Cow;

use serde_json::value::RawValue;

use crate::{Attachment, Protocol, Step, ToolCall};

/// Where a request goes, which decides what may go back as the provider sent it.
#[derive(Clone, Copy, Debug)]
pub struct Route<'a> {
    pub provider: &'a str,
    /// As the user names it, without its provider.
    pub model: &'a str,
    pub protocol: Protocol,
    /// The route accepts native advisor blocks.
    pub advice_blocks: bool,
    /// The request offers the native advisor, so a pending call can be resumed.
    pub resumes: bool,
}

impl Route<'_> {
    /// Whether the step came by this route.
    pub(super) fn owns(self, step: &Step<'_>) -> bool {
        step.start.protocol == Some(self.protocol) && step.start.model.provider == self.provider
    }
}

#[derive(Clone, Debug)]
pub enum Message<'a> {
    /// Results come first, in the order of their calls.
    User(Vec<Input<'a>>),
    /// One response. Two follow each other only around a pause.
    Assistant(Vec<Output<'a>>),
}

#[derive(Clone, Debug)]
pub enum Input<'a> {
    Text(Cow<'a, str>),
    Media(&'a Attachment),
    Result {
        id: Cow<'a, str>,
        name: &'a str,
        text: Cow<'a, str>,
        is_error: bool,
        attachments: &'a [Attachment],
    },
}

/// `native` is present only when the route is the one that sent it, and is then to be sent untouched.
#[derive(Clone, Debug)]
pub enum Output<'a> {
    Text {
        text: Cow<'a, str>,
        native: Option<&'a RawValue>,
    },
    Reasoning {
        text: &'a str,
        native: &'a RawValue,
    },
    /// `id` stands for the call's own, which may be unfit for this route.
    Call {
        id: Cow<'a, str>,
        call: &'a ToolCall,
        native: Option<&'a RawValue>,
    },
    /// A native advisor call or result, which needs the advisor's beta header.
    Advisor(&'a RawValue),
    Opaque(&'a RawValue),
}
