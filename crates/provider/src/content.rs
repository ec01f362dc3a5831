//! What every encoder does to media, the names of calls and cache marks.

use std::borrow::Cow;

use counsel_session::conversation::{Input, Message, Output};
use counsel_session::{Attachment, ToolCall};

use crate::{Model, Request};

/// In base64. Anthropic refuses a larger image, and with it every later request of the session.
const LARGEST_IMAGE: usize = 5 << 20;
/// How far back from a mark Anthropic looks for an earlier cache entry, in blocks.
const LOOKBACK: usize = 20;
const LONGEST_NAME: usize = 64;
pub(crate) const MOST_MARKS: usize = 4;

/// A piece of a user message or of a tool result, as one model can take it.
pub(crate) enum Part<'a> {
    Text(Cow<'a, str>),
    Image(&'a Attachment),
    Pdf(&'a Attachment),
}

impl<'a> Part<'a> {
    /// Media that the model cannot take becomes a marker.
    pub fn media(attachment: &'a Attachment, model: &Model) -> Self {
        let is_image =
            matches!(attachment.mime.as_str(), "image/png" | "image/jpeg" | "image/gif" | "image/webp");
        let reason = match attachment.mime.as_str() {
            _ if attachment.data.is_empty() => "it is empty",
            "application/pdf" if model.capabilities.pdf => return Self::Pdf(attachment),
            _ if !is_image || !model.capabilities.images => "this model cannot read that type",
            _ if attachment.data.len() > LARGEST_IMAGE => "it is too large",
            _ => return Self::Image(attachment),
        };
        let name = attachment.filename.as_deref().unwrap_or("An attachment");
        Self::Text(format!("[{name} ({}) is left out: {reason}.]", attachment.mime).into())
    }

    /// For protocols whose tool results hold text only: what follows the results in a user message.
    pub fn beside_results(input: &'a Input<'a>, model: &Model) -> Vec<Self> {
        match input {
            Input::Text(text) => vec![Self::Text(Cow::Borrowed(text))],
            Input::Media(attachment) => vec![Self::media(attachment, model)],
            Input::Result { attachments: [], .. } => Vec::new(),
            Input::Result { name, attachments, .. } => {
                let label = Self::Text(format!("[Attached to the result of {name}:]").into());
                [label].into_iter().chain(attachments.iter().map(|it| Self::media(it, model))).collect()
            }
        }
    }
}

pub(crate) fn data_url(attachment: &Attachment) -> String {
    format!("data:{};base64,{}", attachment.mime, attachment.data)
}

pub(crate) fn pdf_name(attachment: &Attachment) -> &str {
    attachment.filename.as_deref().unwrap_or("document.pdf")
}

/// The name of a call as every provider takes it back. A model can call `container.exec`, or give no name.
pub(crate) fn call_name(call: &ToolCall) -> Cow<'_, str> {
    fit_name(&call.name)
}

pub(crate) fn fit_name(name: &str) -> Cow<'_, str> {
    let is_fit = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    match name {
        "" => "unnamed".into(),
        name if name.len() <= LONGEST_NAME && name.chars().all(is_fit) => name.into(),
        name => name.chars().map(|it| if is_fit(it) { it } else { '_' }).take(LONGEST_NAME).collect(),
    }
}

/// Each user message alone, and the responses around a pause together, for protocols whose roles must alternate.
pub(crate) fn runs<'a>(messages: &'a [Message<'a>]) -> impl Iterator<Item = &'a [Message<'a>]> {
    messages.chunk_by(|a, b| matches!((a, b), (Message::Assistant(_), Message::Assistant(_))))
}

pub(crate) fn outputs<'a>(message: &'a Message<'a>) -> &'a [Output<'a>] {
    match message {
        Message::Assistant(outputs) => outputs,
        Message::User(_) => &[],
    }
}

/// The inputs that end a cached prefix, each as the index of its message and its index there.
///
/// The last input writes the cache. The end of the request before is marked too, so that its entry is found
/// however many blocks a step has added. A lone message is a transcript with a question at its end: the next
/// one repeats all but the question, and its marks reach back for this one's in strides.
pub(crate) fn cache_marks(request: &Request<'_>) -> Vec<(usize, usize)> {
    if request.cache.control().is_none() {
        return Vec::new();
    }
    if let [Message::User(inputs)] = request.messages {
        let from_end = [1, 2, 2 + LOOKBACK, 2 + 2 * LOOKBACK];
        return from_end.into_iter().filter_map(|back| Some((0, inputs.len().checked_sub(back)?))).collect();
    }
    let ends = request.messages.iter().enumerate().rev().filter_map(|(index, message)| match message {
        Message::User(inputs) => Some((index, inputs.len().checked_sub(1)?)),
        Message::Assistant(_) => None,
    });
    ends.take(2).collect()
}
