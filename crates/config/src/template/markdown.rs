//! Cuts a template into prose, code and shell insertions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prose,
    /// Inline code, with its backticks.
    Span,
    /// A stretch of a fenced block. A program has parameters of its own, and commands to type have none.
    Block {
        is_program: bool,
    },
    /// The line of a `` !`line` ``.
    Shell,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// Languages whose blocks usually hold commands to type, or a text to fill in.
const PLAIN_LANGUAGES: [&str; 11] =
    ["", "bash", "sh", "shell", "zsh", "console", "text", "txt", "md", "markdown", "diff"];

pub fn segments(template: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut open_fence: Option<&str> = None;
    for line in template.split_inclusive('\n') {
        let line_start = end;
        end += line.len();
        let Some(fence) = fence_of(line) else { continue };
        match open_fence {
            None => {
                cut(&template[start..line_start], Kind::Prose, &mut segments);
                start = line_start;
                open_fence = Some(fence);
            }
            Some(opening) if fence.starts_with(opening) && line.trim() == fence => {
                cut_block(&template[start..end], &mut segments);
                start = end;
                open_fence = None;
            }
            Some(_) => {}
        }
    }
    match open_fence {
        Some(_) => cut_block(&template[start..], &mut segments),
        None => cut(&template[start..], Kind::Prose, &mut segments),
    }
    segments.retain(|segment| !segment.text.is_empty());
    segments
}

/// The backticks or tildes of a line that opens or closes a fenced block.
fn fence_of(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = if line.starts_with('~') { '~' } else { '`' };
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    if fence.len() >= 3 && !info.contains('`') { Some(fence) } else { None }
}

/// Insertions work inside a block, since that is where people put a command's output.
fn cut_block<'a>(block: &'a str, segments: &mut Vec<Segment<'a>>) {
    let opening = block.lines().next().unwrap_or_default();
    let language = opening.trim().trim_start_matches(['`', '~']).trim().to_lowercase();
    let is_program = !PLAIN_LANGUAGES.contains(&language.as_str())
        || ["#!", "() {", "(){", "function "].iter().any(|sign| block.contains(sign));
    let kind = Kind::Block { is_program };
    for line in block.split_inclusive('\n') {
        if fence_of(line).is_some() {
            segments.push(Segment { kind, text: line });
        } else {
            cut(line, kind, segments);
        }
    }
}

/// Only a `!` outside a code span opens an insertion. `\!` opens none.
fn cut<'a>(text: &'a str, around: Kind, segments: &mut Vec<Segment<'a>>) {
    let mut done = 0;
    let mut at = 0;
    while at < text.len() {
        let rest = &text.as_bytes()[at..];
        if rest.starts_with(b"\\!`") {
            segments.push(Segment { kind: around, text: &text[done..at] });
            done = at + 1;
            at += 2;
        } else if rest.starts_with(b"\\`") || rest.starts_with(b"\\\\") {
            at += 2;
        } else if rest.starts_with(b"!`")
            && let Some((line, _)) = text[at + 2..].split_once('`')
            && !line.trim().is_empty()
        {
            segments.push(Segment { kind: around, text: &text[done..at] });
            segments.push(Segment { kind: Kind::Shell, text: line });
            at += line.len() + 3;
            done = at;
        } else if rest.starts_with(b"`") {
            let Some(length) = span_length(&text[at..]) else {
                at += backticks(&text[at..]);
                continue;
            };
            if around == Kind::Prose {
                segments.push(Segment { kind: around, text: &text[done..at] });
                segments.push(Segment { kind: Kind::Span, text: &text[at..at + length] });
                done = at + length;
            }
            at += length;
        } else {
            at += 1;
        }
    }
    segments.push(Segment { kind: around, text: &text[done..] });
}

/// A span ends at the next run of as many backticks as it starts with, in the same paragraph.
fn span_length(text: &str) -> Option<usize> {
    let opening = backticks(text);
    let mut at = opening;
    loop {
        let gap = text[at..].find('`')?;
        if has_blank_line(&text[at..at + gap]) {
            return None;
        }
        let run = backticks(&text[at + gap..]);
        at += gap + run;
        if run == opening {
            return Some(at);
        }
    }
}

fn has_blank_line(text: &str) -> bool {
    text.split_inclusive('\n').skip(1).any(|line| line.ends_with('\n') && line.trim().is_empty())
}

fn backticks(text: &str) -> usize {
    text.len() - text.trim_start_matches('`').len()
}
