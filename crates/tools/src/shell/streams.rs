//! Redirections, here-documents and pipes: where a command's input and output go.

use tree_sitter::Node;

use super::expansion;
use super::line::{Command, Feed, Redirect};
use super::options::listed;
use super::scope::Scope;
use super::syntax::{children, count_substitutions, is_redirect, source};
use super::word::is_harmless_device;

/// What the redirections of a command come to.
#[derive(Default)]
pub struct Redirections<'tree> {
    pub files: Vec<Redirect>,
    pub input: Option<Feed>,
    /// The parts that may hold commands of their own.
    pub nested: Vec<Node<'tree>>,
    /// They may run commands that are not among `nested`.
    pub opaque: bool,
    /// The grammar files words that follow a redirection under it.
    pub words: Vec<Node<'tree>>,
    /// And likewise the rest of the line after the start of a here-document.
    pub rest: Vec<Node<'tree>>,
}

impl<'tree> Redirections<'tree> {
    pub fn of(nodes: &[Node<'tree>], script: &str, scope: &Scope) -> Self {
        let mut all = Self { input: scope.input.clone(), ..Self::default() };
        let mut pending: Vec<Node<'tree>> = nodes.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            let parts = children(node);
            if node.kind() == "heredoc_redirect" {
                all.add_here_document(node, script);
                pending.extend(parts.into_iter().filter(is_redirect).rev());
                continue;
            }
            let is_operator = |part: &&Node<'_>| !part.is_named() || part.kind() == "file_descriptor";
            let operator: String =
                parts.iter().take_while(is_operator).map(|part| source(*part, script)).collect();
            let mut operands = parts.iter().skip_while(is_operator);
            if !operator.ends_with('-')
                && let Some(operand) = operands.next()
            {
                all.add(operator, *operand, script, scope);
            }
            all.words.extend(operands);
        }
        all
    }

    fn add_here_document(&mut self, node: Node<'tree>, script: &str) {
        let mut expands = true;
        for (part, index) in children(node).into_iter().zip(0..) {
            let text = source(part, script);
            match (part.kind(), node.field_name_for_child(index)) {
                ("heredoc_start", _) => {
                    expands = !text.contains(['\'', '"', '\\']);
                    // The grammar ends the delimiter only at a blank.
                    self.opaque |= text.contains([';', '|', '&', '>', '<', ')']);
                }
                ("heredoc_body", _) => {
                    self.input = Some(Feed::Text(text.into()));
                    if expands {
                        self.add_expansions(part, script);
                    }
                }
                (_, Some("argument")) => self.words.push(part),
                ("pipeline", _) | (_, Some("right")) => self.rest.push(part),
                _ => {}
            }
        }
    }

    fn add_expansions(&mut self, body: Node<'tree>, script: &str) {
        let mut parsed = 0;
        for child in children(body) {
            if child.kind() != "heredoc_content" {
                parsed += count_substitutions(source(child, script));
                self.nested.push(child);
            }
        }
        self.opaque |= parsed != count_substitutions(source(body, script));
    }

    fn add(&mut self, operator: String, operand: Node<'tree>, script: &str, scope: &Scope) {
        self.nested.push(operand);
        let target = expansion::word(operand, script, scope);
        let is_descriptor =
            operator.ends_with('&') && (target.text == "-" || target.text.parse::<u32>().is_ok());
        if operator.ends_with("<<<") {
            self.input = Some(Feed::Text(target.text.into()));
        } else if !is_descriptor
            && !is_harmless_device(&target.text)
            && operand.kind() != "process_substitution"
        {
            if operator == "<" {
                self.input = Some(Feed::File(target.clone(), scope.directories.clone()));
            }
            self.files.push(Redirect { operator, target });
        }
    }
}

/// What a command hands to the next in a pipeline, as far as can be told.
pub fn output_of(command: &Command) -> Option<Feed> {
    match (command.name(), command.args()) {
        ("echo" | "printf", args) => {
            let words =
                args.iter().map(|arg| arg.text.as_str()).skip_while(|arg| listed("-n -e -ne %s %s\\n", arg));
            let separator = if command.name() == "echo" { " " } else { "\n" };
            Some(Feed::Text(words.collect::<Vec<_>>().join(separator).replace("\\n", "\n").into()))
        }
        ("cat", [file]) if file.text != "-" => Some(Feed::File(file.clone(), command.directories.clone())),
        ("find", args) => Some(Feed::Found(args.into())),
        _ => match &command.input {
            // A filter may turn the paths into any others.
            Some(Feed::Found(_)) if !listed("grep head tail sort uniq", command.name()) => None,
            input => input.clone(),
        },
    }
}
