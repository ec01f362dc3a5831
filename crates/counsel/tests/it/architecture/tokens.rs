//! Rust source as words and marks, without its comments, literals and tests.

pub fn tokens(source: &str) -> Vec<String> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = if let Some(skipped) = comment_or_literal(rest) {
            skipped
        } else {
            let length = if is_word(rest) {
                rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())
            } else if rest.starts_with("::") || rest.starts_with("->") {
                2
            } else {
                first.len_utf8()
            };
            tokens.push(rest[..length].to_owned());
            length
        };
        rest = rest[length..].trim_start();
    }
    without_tests(&tokens)
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphanumeric() || c == '_')
}

/// The length of the comment, string or character that `text` starts with.
fn comment_or_literal(text: &str) -> Option<usize> {
    let through = |end: &str, from: usize| match text[from..].find(end) {
        Some(at) => from + at + end.len(),
        None => text.len(),
    };
    if text.starts_with("//") {
        return Some(through("\n", 0));
    }
    if text.starts_with("/*") {
        return Some(through("*/", 2));
    }
    if let Some(raw) = text.strip_prefix('r').or(text.strip_prefix("br")) {
        let quoted = raw.trim_start_matches('#');
        if quoted.starts_with('"') {
            let end = format!("\"{}", "#".repeat(raw.len() - quoted.len()));
            return Some(through(&end, text.len() - quoted.len() + 1));
        }
    }
    if text.starts_with("'\\") {
        return Some(through("'", 3));
    }
    if text.starts_with('\'') && text.chars().nth(2) == Some('\'') {
        return text.char_indices().nth(2).map(|(at, _)| at + 1);
    }
    if !text.starts_with('"') {
        return None;
    }
    let mut at = 1;
    while *text.as_bytes().get(at)? != b'"' {
        at += if text.as_bytes()[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn without_tests(tokens: &[String]) -> Vec<String> {
    const ATTRIBUTE: [&str; 7] = ["#", "[", "cfg", "(", "test", ")", "]"];
    let mut kept = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        if tokens[at..].iter().take(ATTRIBUTE.len()).eq(ATTRIBUTE) {
            at = end_of_item(tokens, at);
        } else {
            kept.push(tokens[at].clone());
            at += 1;
        }
    }
    kept
}

/// The position after the `;` or the `}` that ends the item at `start`.
pub fn end_of_item(tokens: &[String], start: usize) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate().skip(start) {
        match token.as_str() {
            "{" | "[" | "(" => depth += 1,
            "}" | "]" | ")" => depth -= 1,
            _ => {}
        }
        if depth <= 0 && (token == ";" || token == "}") {
            return at + 1;
        }
    }
    tokens.len()
}
