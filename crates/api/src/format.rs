//! Numbers as people read them, and text that hides nothing, for every front end.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value;

use crate::{Millis, Subject, Todo, ToolPart, Trigger, pasted, printable};

/// Spells control characters out. What the user is asked to approve must show every character, and
/// [`printable`] would hide whatever stands inside a sequence.
pub fn reveal(text: &str) -> Cow<'_, str> {
    if printable(text).len() == text.len() {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if printable(c.encode_utf8(&mut [0; 4])).is_empty() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// Cents from ten cents up, and enough digits below that for a cheap call not to look free.
pub fn dollars(amount: f64) -> String {
    // A sum of floats is a little off, which must not tip an amount that lies between two that can be shown.
    let amount = (amount * 1e10).round() / 1e10;
    if amount == 0.0 {
        // An empty sum is a negative zero.
        return "$0.00".into();
    }
    if amount >= 0.1 {
        return format!("${amount:.2}");
    }
    if amount < 0.0001 {
        return "<$0.0001".into();
    }
    format!("${}", two_to_four_decimals(amount))
}

/// Two decimals, or up to four where the number has them.
pub fn two_to_four_decimals(number: f64) -> String {
    let mut text = format!("{number:.4}");
    for _ in 0..2 {
        if text.ends_with('0') {
            text.pop();
        }
    }
    text
}

/// The time between two moments, or none if the clock went back.
pub fn between(start: Millis, end: Millis) -> Duration {
    Duration::from_millis(end.saturating_sub(start).try_into().unwrap_or_default())
}

/// `0.4s`, `12s`, `3m 05s` or `1h 02m`.
pub fn duration(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        0..10 => format!("{:.1}s", elapsed.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds % 3600 / 60),
    }
}

/// `950`, `12k` or `1.2M`.
pub fn tokens(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        1000..999_500 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6).replace(".0", ""),
    }
}

/// `1 file` or `3 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `2 of 3 done`.
pub fn progress(todos: &[Todo]) -> String {
    let done = todos.iter().filter(|todo| todo.status == "completed").count();
    format!("{done} of {} done", todos.len())
}

/// The start of a text on one line, with an ellipsis if there is more.
pub fn gist(text: &str, most_characters: usize) -> String {
    let line = pasted::unmarked(text).split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most_characters) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// `exit 2` or `timed out`, for a command that ended so.
pub fn bad_ending(call: &ToolPart) -> Option<String> {
    let view = call.view();
    if view.timed_out() {
        return Some("timed out".to_owned());
    }
    view.failing_exit().map(|status| format!("exit {status}"))
}

/// What a call works on. One that has not started has no title, so its most telling argument stands in.
pub fn subject(call: &ToolPart) -> &str {
    const TELLING: [&str; 6] = ["command", "filePath", "pattern", "url", "description", "question"];
    if let Some(title) = call.state.title()
        && !title.is_empty()
    {
        return title;
    }
    let input = call.state.input();
    let telling = TELLING.iter().filter_map(|key| input.get(*key));
    telling.chain(input.values()).find_map(Value::as_str).unwrap_or_default()
}

/// The heading of a consultation.
pub fn consultation_name(subject: &Subject) -> &'static str {
    match subject {
        Subject::Guidance { .. } | Subject::Manual { .. } => "Advisor",
        Subject::Decision(_) => "Decision",
        Subject::RedTeam { .. } => "Red team",
        Subject::Review { .. } => "Review",
        Subject::Takeover { .. } => "Takeover",
    }
}

/// A proposal without the gate's list of what is at stake, which quotes files and is for the reviewer alone.
pub fn without_stakes(proposal: &str, trigger: Trigger) -> &str {
    let is_listed = |line: &str| line.is_empty() || line.starts_with("- ") || line.starts_with("    ");
    match proposal.rsplit_once("\n\nAt stake:") {
        Some((command, list)) if trigger == Trigger::Gate && list.lines().all(is_listed) => command,
        _ => proposal,
    }
}
