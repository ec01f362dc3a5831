//! How far a long import has come.

use std::time::{Duration, Instant};

use counsel_api::format::duration;

use crate::{output, style};

/// A bar on standard error, if that is a terminal. It is gone once this is dropped.
pub struct Progress {
    total: usize,
    began: Instant,
    drawn: Option<Instant>,
}

impl Progress {
    const WIDTH: usize = 24;
    const PACE: Duration = Duration::from_millis(80);
    const CLEAR_LINE: &str = "\r\x1b[K";

    pub fn new(total: usize) -> Self {
        Self { total, began: Instant::now(), drawn: None }
    }

    pub fn show(&mut self, done: usize) {
        if !*style::IS_SCREEN || self.drawn.is_some_and(|drawn| drawn.elapsed() < Self::PACE) {
            return;
        }
        self.drawn = Some(Instant::now());
        let filled = Self::WIDTH * done / self.total;
        let bar = style::paint(style::Tone::Accent, &"█".repeat(filled)) + &"░".repeat(Self::WIDTH - filled);
        let mut left = String::new();
        if done > 0 {
            let time = self.began.elapsed().mul_f64((self.total - done) as f64 / done as f64);
            left = format!(", {} left", duration(time));
        }
        output::report(&format!("{}{bar} {done}/{} sessions{left}", Self::CLEAR_LINE, self.total));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.drawn.is_some() {
            output::report(Self::CLEAR_LINE);
        }
    }
}
