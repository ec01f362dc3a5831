//! What `/help` prints.

use crate::layout::{Row, hang, span};
use crate::list::Item;
use crate::theme::{ACCENT, BOLD, PLAIN};

const KEYS: &[(&str, &str)] = &[
    ("enter", "Send, or queue while the agent works"),
    ("ctrl+j", "New line; also shift+enter, alt+enter, or \\ then enter"),
    ("esc", "Interrupt"),
    ("ctrl+b", "Send the running command to the background; /jobs lists those"),
    ("ctrl+s", "Interrupt, and send the prompt and the queue now"),
    ("tab", "Next agent; shift+tab for the previous"),
    ("@", "Mention a file, an image or an agent"),
    ("@advisor", "Ask the advisor yourself"),
    ("!", "Run a shell command"),
    ("up, down", "Earlier prompts; up first takes queued ones back"),
    ("ctrl+r", "Search earlier prompts"),
    ("ctrl+o", "Open the full transcript"),
    ("ctrl+g", "Write the prompt in $EDITOR"),
    ("ctrl+v", "Attach the image in the clipboard"),
    ("ctrl+x", "OpenCode's leader key, as in ctrl+x then n for a new session"),
    ("ctrl+l", "Draw the screen again"),
    ("ctrl+z", "Suspend"),
    ("ctrl+c", "Clear the prompt; twice to quit"),
];

pub fn rows(commands: &[Item], width: usize) -> Vec<Row> {
    let entry =
        |name: &str, about: &str| hang(span(format!("  {name:<14} "), ACCENT), &[span(about, PLAIN)], width);
    let mut rows = vec![Row::from(span("  Commands", BOLD))];
    rows.extend(commands.iter().flat_map(|command| entry(&command.label, &command.about)));
    rows.extend([Row::default(), Row::from(span("  Keys", BOLD))]);
    rows.extend(KEYS.iter().flat_map(|(key, about)| entry(key, about)));
    rows
}
