//! Redirections, here-documents and pipes: where a command's input and output go.

use tree_sitter::Node;

use super::line::{Command, Feed, Redirect};
use super::options::listed;
use super::parse::Walker;
use super::scope::Scope;
use super::word::{Word, children, is_harmless_device, source};

/// What the redirections of a command come to.
#[derive(Default)]
pub struct Redirections<'tree> {
    pub files: Vec<Redirect>,
    pub input: Option<Feed>,
    /// The grammar files words that follow a redirection under it.
    pub words: Vec<Node<'tree>>,
    /// And likewise the rest of the line after the start of a here-document.
    pub rest: Vec<Node<'tree>>,
}

impl Walker {
    pub fn redirections<'t>(&mut self, nodes: &[Node<'t>], script: &str, scope: &Scope) -> Redirections<'t> {
        let mut all = Redirections { input: scope.input.clone(), ..Redirections::default() };
        let mut pending: Vec<Node<'t>> = nodes.iter().rev().copied().collect();
        while let Some(node) = pending.pop() {
            let parts = children(node);
            if node.kind() == "heredoc_redirect" {
                self.here_document(node, script, scope, &mut all);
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
                self.visit(*operand, script, &mut scope.clone(), &[]);
                all.add(operator, *operand, script, scope);
            }
            all.words.extend(operands);
        }
        all
    }

    fn here_document<'t>(&mut self, node: Node<'t>, script: &str, scope: &Scope, all: &mut Redirections<'t>) {
        let mut expands = true;
        for (part, index) in children(node).into_iter().zip(0..) {
            let text = source(part, script);
            match (part.kind(), node.field_name_for_child(index)) {
                ("heredoc_start", _) => {
                    expands = !text.contains(['\'', '"', '\\']);
                    // The grammar ends the delimiter only at a blank.
                    self.line.opaque |= text.contains([';', '|', '&', '>', '<', ')']);
                }
                ("heredoc_body", _) => {
                    all.input = Some(Feed::Text(text.into()));
                    if expands {
                        let found =
                            children(part).into_iter().filter(|child| child.kind() != "heredoc_content");
                        let found: Vec<_> = found.collect();
                        let parsed: usize =
                            found.iter().map(|child| count_substitutions(source(*child, script))).sum();
                        self.line.opaque |= parsed != count_substitutions(text);
                        found
                            .into_iter()
                            .for_each(|child| self.visit(child, script, &mut scope.clone(), &[]));
                    }
                }
                (_, Some("argument")) => all.words.push(part),
                ("pipeline", _) | (_, Some("right")) => all.rest.push(part),
                _ => {}
            }
        }
    }
}

impl Redirections<'_> {
    fn add(&mut self, operator: String, operand: Node<'_>, script: &str, scope: &Scope) {
        let target = Word::of(operand, script, scope);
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

pub fn is_redirect(node: &Node<'_>) -> bool {
    node.kind().ends_with("_redirect")
}

/// How often `$(` and backquotes occur unescaped.
pub fn count_substitutions(text: &str) -> usize {
    let text = text.replace("\\\\", "").replace("\\$", "").replace("\\`", "");
    text.matches("$(").count() + text.matches('`').count()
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
        _ => command.input.clone(),
    }
}
