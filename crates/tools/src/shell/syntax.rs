//! The syntax tree of a script, and the text of its nodes.

use std::ops::ControlFlow;
use std::time::Instant;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// The grammar needs memory in the square of a broken pipeline's length.
const MAX_PIPES: usize = 1500;

/// `None` if the script is too large, or is not parsed by the deadline.
pub fn parse(script: &str, deadline: Instant) -> Option<Tree> {
    if script.matches('|').count() > MAX_PIPES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let masked = mask(script);
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser.parse_with_options(&mut |at, _| masked.get(at..).unwrap_or_default(), None, Some(options))
}

/// The script with an `x` for each byte that a shell takes for a letter and the grammar does not.
fn mask(script: &str) -> Vec<u8> {
    let mut masked = script.as_bytes().to_vec();
    // The grammar's scanner reads out of bounds on some characters outside ASCII, and takes others for blanks.
    for byte in &mut masked {
        if !byte.is_ascii() || matches!(byte, b'\r' | 0x0B | 0x0C) {
            *byte = b'x';
        }
    }
    // It also joins a line such as `\section` to the one before. An escaped letter is only a letter.
    for (at, _) in script.match_indices("\n\\") {
        if masked.get(at + 2).is_some_and(u8::is_ascii_alphabetic) {
            masked[at + 1] = b'x';
        }
    }
    masked
}

pub fn source<'a>(node: Node<'_>, script: &'a str) -> &'a str {
    script.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub fn is_redirect(node: &Node<'_>) -> bool {
    node.kind().ends_with("_redirect")
}

/// How often `$(` and backquotes occur unescaped.
pub fn count_substitutions(text: &str) -> usize {
    let text = text.replace("\\\\", "").replace("\\$", "").replace("\\`", "");
    text.matches("$(").count() + text.matches('`').count()
}
