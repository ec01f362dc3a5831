//! Reads a provider's error, and words it for the user.
//!
//! Providers give most causes no code of their own, so this is the one place that matches their text.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::retry::LONGEST_WAIT;
use crate::{Endpoint, Error, ErrorKind};

const LONGEST_MESSAGE: usize = 600;

const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "context_length_exceeded",
    "exceeds the context window",
    "exceed context limit",
    "maximum context length",
    "exceed_context_size_error",
    "exceeds the available context size",
    "exceeds the maximum number of tokens",
    "maximum prompt length",
    "greater than the context length",
    "reduce the length of the messages",
    "request_too_large",
];
const NO_ADVISOR: &[&str] = &["advisor_20260301", "cannot be used as an advisor", "advisor-tool-2026"];
const BAD_ADVICE: &[&str] =
    &["advisor_tool_result", "advisor tool result", "server_tool_use", "`advisor` tool"];
const BAD_REASONING: &[&str] = &[
    "`thinking` block",
    "`redacted_thinking` block",
    "cannot be `thinking`",
    "thinking.signature",
    "thought signature",
    "thought_signature",
    "reasoning_content",
    "reasoning_details",
    "of type 'reasoning'",
    "'reasoning' item",
    "items are not persisted",
    "encrypted content",
    "invalid_encrypted_content",
];
const BAD_MEDIA: &[&str] = &["image", "pdf", "file you uploaded"];
/// These come with a status that would otherwise be retried.
const LASTING: &[&str] = &["enforced_spend_limit_reached", "insufficient_quota", "requires --jinja"];

/// What an error body says.
struct Said {
    message: String,
    /// The message with every code and type, in lower case.
    evidence: String,
    /// The status that the body names or implies.
    status: Option<u16>,
}

impl Said {
    fn read(body: &str) -> Self {
        let document = serde_json::from_str::<Value>(body).unwrap_or_default();
        let document = document.get(0).unwrap_or(&document);
        let error = document.get("error").filter(|error| !error.is_null()).unwrap_or(document);
        let field = |pointer| error.pointer(pointer).and_then(Value::as_str);
        let stated = error.as_str().or(field("/message")).or(field("/detail")).unwrap_or(body);
        let message = match field("/metadata/raw") {
            Some(upstream) => format!("{stated}: {upstream}"),
            None => stated.to_owned(),
        };
        let codes =
            ["/type", "/code", "/details/error_code"].map(|pointer| field(pointer).unwrap_or_default());
        let named = error.get("code").and_then(|code| code.to_string().trim_matches('"').parse().ok());
        let status = named.filter(|code| (400..600).contains(code));
        let status = status.or_else(|| codes.into_iter().find_map(implied_status));
        Self { evidence: format!("{message} {}", codes.join(" ")).to_lowercase(), message, status }
    }

    fn kind(&self, status: u16) -> ErrorKind {
        let says = |texts: &[&str]| texts.iter().any(|text| self.evidence.contains(text));
        match status {
            _ if says(LASTING) => ErrorKind::Other,
            401 | 403 => ErrorKind::Auth,
            408 | 409 | 429 => ErrorKind::TRANSIENT,
            _ if status == 413 || says(OVERFLOW) => ErrorKind::ContextOverflow,
            500.. => ErrorKind::TRANSIENT,
            _ if says(NO_ADVISOR) => ErrorKind::AdvisorUnsupported,
            _ if says(BAD_ADVICE) => ErrorKind::RefusedAdvice,
            _ if says(BAD_REASONING) => ErrorKind::RefusedReasoning,
            _ if says(&["api key not valid", "valid api key", "incorrect api key"]) => ErrorKind::Auth,
            400 | 415 | 422 if says(BAD_MEDIA) => ErrorKind::RefusedMedia,
            _ => ErrorKind::Other,
        }
    }
}

fn implied_status(code: &str) -> Option<u16> {
    Some(match code {
        "invalid_request_error" | "invalid_prompt" => 400,
        "authentication_error" | "invalid_api_key" => 401,
        "billing_error" => 402,
        "permission_error" => 403,
        "not_found_error" | "model_not_found" => 404,
        _ => return None,
    })
}

/// Whether a whole document is an error and not an answer.
pub(crate) fn is_error(body: &str) -> bool {
    let document = serde_json::from_str::<Value>(body).unwrap_or_default();
    document.get(0).unwrap_or(&document).get("error").is_some_and(|error| !error.is_null())
}

/// An error inside a response that began well. Unless it says otherwise, it is the server's own fault.
pub(crate) fn in_stream(body: &str) -> Error {
    let said = Said::read(body);
    Error::new(said.kind(said.status.unwrap_or(500)), format!("broke off its response: {}", said.message))
}

/// A response whose status is not a success.
pub(crate) fn of_status(status: u16, headers: &HeaderMap, body: &str) -> Error {
    let said = Said::read(body);
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let kind = match (said.kind(status), header("x-should-retry")) {
        (ErrorKind::Transient { .. }, Some("false")) => ErrorKind::Other,
        (ErrorKind::Transient { .. }, _) | (_, Some("true")) => {
            let exact = header("retry-after-ms").and_then(|text| seconds(text.parse::<f64>().ok()? / 1000.0));
            ErrorKind::Transient { retry_after: exact.or_else(|| retry_after(header("retry-after")?)) }
        }
        (kind, _) => kind,
    };
    let message = format!("answered HTTP {status}: {}", said.message);
    Error { status: Some(status), ..Error::new(kind, message) }
}

fn seconds(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count).ok()
}

fn retry_after(text: &str) -> Option<Duration> {
    if let Ok(count) = text.parse() {
        return seconds(count);
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

/// Completes an error's message with who failed and what to do, and makes it safe to show.
pub(crate) fn explain(error: Error, endpoint: &Endpoint) -> Error {
    let provider = &endpoint.provider;
    let masked = without_ciphertext(&endpoint.mask(&error.message));
    let words = masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    let (cause, rest) = line.split_at(line.floor_char_boundary(LONGEST_MESSAGE));
    let stop = if rest.is_empty() { "." } else { "…" };
    let next_step = match (error.kind, error.status) {
        (ErrorKind::Auth, _) => {
            format!(" Check the key, or set another with `counsel auth login {provider}`.")
        }
        (ErrorKind::Transient { retry_after: Some(wait) }, _) if wait > LONGEST_WAIT => {
            format!(" Try again in {} minutes.", wait.as_secs().div_ceil(60))
        }
        (ErrorKind::AdvisorUnsupported, _) => " Set the advisor's transport to \"portable\".".into(),
        (ErrorKind::Other, Some(402 | 429)) => " Check the account's credit and limits.".into(),
        (ErrorKind::Other, Some(404)) => {
            format!(" Check the model's id, and provider.{provider}.options.baseURL, which includes /v1.")
        }
        _ => String::new(),
    };
    let message = format!("{provider} {}{stop}{next_step}", cause.trim_end_matches(['.', ':']));
    Error { message, ..error }
}

/// A gateway's validation error quotes the request, encrypted advice and signatures included.
fn without_ciphertext(text: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
    let mut announced = false;
    let pieces = text.split_inclusive(|c| !is_base64(c)).flat_map(|piece| {
        let (word, separator) = piece.split_at(piece.trim_end_matches(|c| !is_base64(c)).len());
        let hidden = word.len() >= if announced { 16 } else { 100 };
        if !word.is_empty() {
            announced = matches!(word, "encrypted_content" | "signature" | "thought_signature");
        }
        [if hidden { "***" } else { word }, separator]
    });
    pieces.collect()
}
