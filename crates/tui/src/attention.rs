//! Whether the user is looking, and how to call them back if they are not.

use counsel_api::Millis;

/// A user who has pressed no key for this long has probably turned away, even if the window has the focus.
const LONG_SILENCE: Millis = 30_000;

pub struct Attention {
    pub focused: bool,
    pub last_key: Millis,
}

impl Attention {
    pub fn new(now: Millis) -> Self {
        Self { focused: true, last_key: now }
    }

    /// The bell and a desktop notification, unless the user is there.
    pub fn alert(&self, message: &str, now: Millis) -> Option<String> {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let is_away = !self.focused || now >= self.last_key + LONG_SILENCE;
        if !is_away || variable("COUNSEL_NOTIFY") == "0" {
            return None;
        }
        // Some terminals know both sequences, and would show two notifications.
        let needs_777 = !variable("VTE_VERSION").is_empty() || variable("TERM").starts_with("rxvt");
        let start = if needs_777 { "777;notify;counsel" } else { "9" };
        Some(format!("\x07\x1b]{start};{message}\x1b\\"))
    }
}
