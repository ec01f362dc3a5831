//! The last line of the screen, which says how far long work has come.

use std::io;

use crate::output;
use crate::style::{IS_SCREEN, Tone, one_line, paint, window_width};

const ERASE_LINE: &str = "\r\x1b[2K";

/// It stays until the next call. A pipe gets nothing.
pub fn show(text: &str) {
    if *IS_SCREEN {
        let width = window_width(io::stderr()).map_or(usize::MAX, |columns| columns - 1);
        output::report(&format!("{ERASE_LINE}{}", paint(Tone::Quiet, &one_line(text, width))));
    }
}

pub fn clear() {
    if *IS_SCREEN {
        output::report(ERASE_LINE);
    }
}

/// Prints lines that stay.
pub fn print(tone: Tone, text: &str) {
    clear();
    output::report(&format!("{}\n", paint(tone, text)));
}
