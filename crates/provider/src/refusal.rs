//! Reads a provider's error.
//!
//! Providers give most causes no code of their own, so their text has to be matched.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{Error, ErrorKind};

const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "context_length_exceeded",
    "exceeds the context window",
    "context limit",
    "maximum context length",
    "exceed_context_size_error",
    "exceeds the available context size",
    "exceeds the maximum number of tokens",
    "maximum prompt length",
    "greater than the context length",
    "reduce the length of the messages",
    "request_too_large",
    "range of input length",
];
/// A host that words an overflow in its own way names one of these, and an excess.
const PROMPT: &[&str] = &["context", "prompt", "input", "conversation", "sequence length", "message length"];
const EXCESS: &[&str] = &[
    "exceed",
    "too long",
    "too large",
    "too big",
    "too many tokens",
    "too many input tokens",
    "too many total",
    "over the max",
    "over the limit",
    "above the max",
    "longer than",
    "larger than",
    "greater than",
    "overflow",
    "not fit",
    "must have less than",
    "tokens must be",
];
const OUTPUT: &[&str] =
    &["max_tokens", "output token", "completion token", "completion_tokens", "output_tokens"];
/// An excess of something that a summary does not make smaller.
const OTHER_EXCESS: &[&str] = &[
    "image",
    "pdf",
    "tools",
    "schema",
    "_id",
    ".id",
    ".name",
    "cache",
    "budget",
    "deadline",
    "timeout",
    "timed out",
    "per min",
    "per day",
    "rate limit",
    "rate_limit",
    "quota",
    "credit",
    "temperature",
    "top_p",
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
    "reasoningcontent",
    "reasoning content",
    "thinkchunk",
];
const BAD_MEDIA: &[&str] =
    &["image", "pdf", "file you uploaded", "file content", "file input", "document block"];
const BAD_KEY: &[&str] = &["api key not valid", "valid api key", "incorrect api key"];
/// These come with a status that would otherwise be retried.
const SPENT: &[&str] = &[
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "credit balance is too low",
    "subscription_sharing_usage_limit_exceeded",
];
/// Codes that are shown beside the message, since the next step depends on them.
const TELLING_CODES: &[&str] = &["FreeTierError", "subscription_sharing_"];

/// What an error body says.
pub(crate) struct Complaint {
    pub message: String,
    /// The message with every code and type, in lower case.
    pub evidence: String,
    /// The request's parameter that it blames.
    pub parameter: Option<String>,
    /// The status that the body names or implies.
    status: Option<u16>,
    /// Google states its wait here, and in no header.
    retry_after: Option<Duration>,
}

impl Complaint {
    pub fn read(body: &str) -> Self {
        let document = serde_json::from_str::<Value>(body).unwrap_or_default();
        let document = document.get(0).unwrap_or(&document);
        let error = document.get("error").filter(|error| !error.is_null()).unwrap_or(document);
        let field = |pointer| error.pointer(pointer).and_then(Value::as_str);
        let stated = error.as_str().or(field("/message")).or(field("/Message")).or(field("/detail"));
        let mut message = stated.unwrap_or(body).to_owned();
        if let Some(upstream) = field("/metadata/raw") {
            message = format!("{message}: {upstream}");
        }
        let codes: Vec<&str> =
            ["/code", "/type", "/details/error_code"].into_iter().filter_map(field).collect();
        if let Some(code) = codes.iter().find(|code| TELLING_CODES.iter().any(|it| code.starts_with(it))) {
            message = format!("{} ({code})", message.trim_end_matches('.'));
        }
        let named = error.get("code").and_then(|code| code.to_string().trim_matches('"').parse().ok());
        let named = named.filter(|code| (400..600).contains(code));
        let details = error["details"].as_array().map(Vec::as_slice).unwrap_or_default();
        let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str());
        Self {
            evidence: format!("{message} {}", codes.join(" ")).to_lowercase(),
            parameter: field("/param").map(str::to_owned),
            status: named.or_else(|| codes.into_iter().find_map(implied_status)),
            retry_after: delay.and_then(|delay| seconds(delay.trim_end_matches('s').parse().ok()?)),
            message,
        }
    }

    pub fn says(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.evidence.contains(text))
    }

    /// The tokens that the plan allows a minute, and the larger number that this one request counts for.
    pub fn allowance(&self) -> Option<(u64, u64)> {
        let number_after = |word: &str| {
            let (_, rest) = self.evidence.rsplit_once(word)?;
            let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
            digits.parse::<u64>().ok()
        };
        let (limit, requested) = (number_after("limit ")?, number_after("requested ")?);
        (self.says(&["tokens per min"]) && requested > limit).then_some((limit, requested))
    }

    fn is_overflow(&self) -> bool {
        let counts_tokens = self.says(&["token"]) && !self.says(OUTPUT);
        self.says(OVERFLOW)
            || ((self.says(PROMPT) || counts_tokens) && self.says(EXCESS) && !self.says(OTHER_EXCESS))
    }

    fn kind(&self, status: u16) -> ErrorKind {
        let transient = ErrorKind::Transient { retry_after: self.retry_after };
        match status {
            _ if status == 402 || self.says(SPENT) || self.allowance().is_some() => ErrorKind::Unavailable,
            _ if self.says(&["requires --jinja"]) => ErrorKind::Other,
            _ if self.says(&["tool_use_failed"]) => ErrorKind::RejectedCall,
            401 | 403 => ErrorKind::Auth,
            408 | 409 | 429 => transient,
            // A server's own failure may name a prompt and a limit by chance.
            500.. if !self.says(OVERFLOW) => transient,
            _ if status == 413 || self.is_overflow() => ErrorKind::ContextOverflow,
            _ if self.says(NO_ADVISOR) => ErrorKind::AdvisorUnsupported,
            _ if self.says(BAD_ADVICE) => ErrorKind::RefusedAdvice,
            _ if self.says(BAD_REASONING) => ErrorKind::RefusedReasoning,
            _ if self.says(BAD_KEY) => ErrorKind::Auth,
            400 | 415 | 422 if self.says(BAD_MEDIA) => ErrorKind::RefusedMedia,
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
        "subscription_sharing_unsupported_capability" | "validationException" => 400,
        "subscription_sharing_user_not_eligible" | "accessDeniedException" => 403,
        "subscription_sharing_usage_limit_exceeded" | "throttlingException" => 429,
        "subscription_sharing_usage_unavailable" => 503,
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
    let said = Complaint::read(body);
    Error::new(said.kind(said.status.unwrap_or(500)), format!("broke off its response: {}", said.message))
}

/// A response whose status is not a success.
pub(crate) fn of_status(status: u16, headers: &HeaderMap, said: &Complaint) -> Error {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let kind = match (said.kind(status), header("x-should-retry")) {
        (ErrorKind::Transient { .. }, Some("false")) => ErrorKind::Unavailable,
        (ErrorKind::Transient { .. }, _) | (_, Some("true")) => {
            let exact = header("retry-after-ms").and_then(|text| seconds(text.parse::<f64>().ok()? / 1000.0));
            let rounded = header("retry-after").and_then(retry_after);
            ErrorKind::Transient { retry_after: exact.or(rounded).or(said.retry_after) }
        }
        (kind, _) => kind,
    };
    let message = match said.allowance() {
        Some((limit, _)) => format!(
            "answered HTTP {status}: the account's plan allows {limit} tokens a minute, which leaves this prompt no \
             room for an answer. Start a new session, move to a larger plan, or choose another model"
        ),
        None => format!("answered HTTP {status}: {}", said.message),
    };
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
