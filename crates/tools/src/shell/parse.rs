//! Walks the syntax tree of a line and lists every simple command in it.

use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::Node;

use super::expansion;
use super::line::{Command, Line, Redirect};
use super::options::listed;
use super::scope::Scope;
use super::streams::{Redirections, output_of};
use super::syntax::{self, children, count_substitutions, is_redirect, source};
use super::word::Word;
use super::wrappers::{Inner, Wrapped, wrapped};

/// After `time` or `!`, the grammar takes these for the names of programs.
const KEYWORDS: &str = "! { if then elif else for select while until do case function";
const MAX_DEPTH: usize = 100;
/// The bytes that may be copied into commands, which nesting and wrappers multiply.
const MAX_COPIED: usize = 4 << 20;
const COST_OF_A_WORD: usize = 100;
const PARSE_TIME: Duration = Duration::from_secs(2);

pub fn analyse(script: &str, directory: &Path) -> Line {
    let mut walker = Walker {
        line: Line::default(),
        depth: 0,
        chain: 0,
        copied: 0,
        deadline: Instant::now() + PARSE_TIME,
    };
    walker.script(script, &mut Scope::new(directory));
    if walker.line.opaque {
        walker.copied = 0;
        walker.line.is_cut = false;
        walker.skim(script, directory);
    }
    walker.line
}

struct Walker {
    line: Line,
    depth: usize,
    /// The number of the current `&&` chain.
    chain: usize,
    copied: usize,
    deadline: Instant,
}

impl Walker {
    fn script(&mut self, script: &str, scope: &mut Scope) {
        if !self.afford(script.len()) {
            return;
        }
        let Some(tree) = syntax::parse(script, self.deadline) else {
            self.line.opaque = true;
            return;
        };
        self.line.opaque |= tree.root_node().has_error();
        self.visit(tree.root_node(), script, scope, &[]);
    }

    /// For a line that is not understood: reads each stretch between separators as a command, so that a rule
    /// that denies one, and the gate, still see it.
    fn skim(&mut self, script: &str, directory: &Path) {
        for stretch in script.split([';', '&', '|', '\n', '(', ')', '`']) {
            let words =
                stretch.split_whitespace().skip_while(|word| listed(KEYWORDS, word) || *word == "time");
            let words = words.map(|word| Word {
                dynamic: word.contains('$'),
                ..Word::literal(word.trim_matches(['"', '\'', '\\']))
            });
            let command = Command { words: words.collect(), ..Command::default() };
            if !command.words.is_empty() {
                self.chain += 1;
                self.record(command, &mut Scope::new(directory));
            }
        }
    }

    fn afford(&mut self, bytes: usize) -> bool {
        self.copied += bytes;
        let affordable = self.depth < MAX_DEPTH && self.copied < MAX_COPIED;
        self.line.opaque |= !affordable;
        self.line.is_cut |= !affordable;
        affordable
    }

    /// `redirects` apply to `node`, though the grammar has them further up.
    fn visit<'t>(&mut self, node: Node<'t>, script: &str, scope: &mut Scope, redirects: &[Node<'t>]) {
        if !self.afford(0) {
            return;
        }
        self.depth += 1;
        match node.kind() {
            "redirected_statement" => {
                let (mut own, body): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_redirect);
                own.extend(redirects);
                match body.iter().find(|body| body.kind() != "comment") {
                    Some(body) => self.visit(*body, script, scope, &own),
                    None => self.simple(&own, script, scope),
                }
            }
            "command" | "declaration_command" | "unset_command" => {
                self.simple(&[&children(node), redirects].concat(), script, scope);
            }
            "list" => self.list(node, script, scope, redirects),
            "pipeline" => self.pipeline(node, script, scope, redirects),
            _ if !redirects.is_empty() => {
                let Redirections { files, input, rest, .. } = self.redirections(redirects, script, scope);
                self.record(Command { redirects: files, ..Command::default() }, scope);
                let outer = std::mem::replace(&mut scope.input, input);
                self.visit(node, script, scope, &[]);
                scope.input = outer;
                self.rest_of_line(&rest, script, scope);
            }
            _ => self.structure(node, script, scope),
        }
        self.depth -= 1;
    }

    fn structure(&mut self, node: Node<'_>, script: &str, scope: &mut Scope) {
        let text = source(node, script);
        match node.kind() {
            "comment" | "raw_string" | "ansi_c_string" => {}
            "variable_assignment" => self.assign(node, script, scope),
            "file_redirect" | "herestring_redirect" => self.simple(&[node], script, scope),
            // Inside backquotes, a backslash hides from the grammar what the shell then runs.
            "command_substitution" if text.trim_start().starts_with('`') && text.contains('\\') => {
                self.line.opaque = true;
                self.sequence(node, script, &mut scope.clone());
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                self.sequence(node, script, &mut scope.clone())
            }
            "negated_command" => {
                self.visit_all(&children(node), script, scope);
                self.chain += 1;
            }
            "program" | "compound_statement" | "do_group" => self.sequence(node, script, scope),
            "if_statement"
            | "case_statement"
            | "for_statement"
            | "while_statement"
            | "function_definition" => {
                self.branches(node, script, scope);
            }
            _ if node.child_count() == 0 => {
                // The grammar leaves some text unparsed, such as the default in `${name:-default}`.
                let starts_process =
                    node.kind() != "string_content" && (text.contains("<(") || text.contains(">("));
                self.line.opaque |= node.is_named() && (starts_process || count_substitutions(text) > 0);
            }
            _ => self.visit_all(&children(node), script, scope),
        }
    }

    fn visit_all(&mut self, nodes: &[Node<'_>], script: &str, scope: &mut Scope) {
        for node in nodes {
            self.visit(*node, script, scope, &[]);
        }
    }

    /// Reads redirections, and lists the commands inside them.
    fn redirections<'t>(&mut self, nodes: &[Node<'t>], script: &str, scope: &Scope) -> Redirections<'t> {
        let redirections = Redirections::of(nodes, script, scope);
        self.line.opaque |= redirections.opaque;
        for node in &redirections.nested {
            self.visit(*node, script, &mut scope.clone(), &[]);
        }
        redirections
    }

    fn sequence(&mut self, node: Node<'_>, script: &str, scope: &mut Scope) {
        let statements = children(node);
        for (index, statement) in statements.iter().enumerate().filter(|(_, statement)| statement.is_named())
        {
            if statements[..index].iter().any(Node::is_named) {
                self.chain += 1;
            }
            if statements.get(index + 1).is_some_and(|next| next.kind() == "&") {
                self.visit(*statement, script, &mut scope.clone(), &[]);
            } else {
                self.visit(*statement, script, scope, &[]);
                scope.go_on_regardless();
            }
        }
    }

    fn branches(&mut self, node: Node<'_>, script: &str, scope: &mut Scope) {
        if let Some(variable) = node.child_by_field_name("variable") {
            let values: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
            let named = self.words(&values, script, scope).into_iter();
            let redirects = named.map(|target| Redirect { operator: String::new(), target }).collect();
            self.record(Command { redirects, ..Command::default() }, scope);
            scope.forget(source(variable, script));
        }
        let before = scope.clone();
        for child in children(node).into_iter().filter(Node::is_named) {
            if matches!(child.kind(), "elif_clause" | "else_clause" | "case_item") {
                scope.join(&before);
            }
            self.visit(child, script, scope, &[]);
            self.chain += 1;
            scope.go_on_regardless();
        }
        scope.join(&before);
    }

    /// `a && b && c` nests to the left, and is flattened here so that a long chain does not count as deep.
    fn list<'t>(&mut self, node: Node<'t>, script: &str, scope: &mut Scope, redirects: &[Node<'t>]) {
        let mut pending = vec![node];
        let mut alternative_to: Option<Scope> = None;
        while let Some(part) = pending.pop() {
            match part.kind() {
                "list" => pending.extend(children(part).into_iter().rev()),
                "&&" => scope.may_stop_here(),
                "||" => {
                    self.chain += 1;
                    scope.go_on_regardless();
                    alternative_to = Some(scope.clone());
                }
                "comment" => {}
                _ => {
                    self.visit(part, script, scope, if pending.is_empty() { redirects } else { &[] });
                    if let Some(before) = alternative_to.take() {
                        self.chain += 1;
                        scope.join(&before);
                    }
                }
            }
        }
    }

    fn pipeline<'t>(&mut self, node: Node<'t>, script: &str, scope: &mut Scope, redirects: &[Node<'t>]) {
        let stages = children(node);
        for (index, stage) in stages.iter().enumerate().filter(|(_, stage)| stage.is_named()) {
            let mut inner = scope.clone();
            if index > 0 {
                self.chain += 1;
                inner.input = self.line.commands.last().and_then(output_of);
            }
            self.visit(*stage, script, &mut inner, if index + 1 == stages.len() { redirects } else { &[] });
            // The grammar can take `a | b && cd c` for a pipeline that ends in a list.
            if matches!(stage.kind(), "list" | "redirected_statement") {
                scope.join(&inner);
            }
        }
    }

    fn assign(&mut self, node: Node<'_>, script: &str, scope: &mut Scope) {
        let name = node.child_by_field_name("name").map(|name| source(name, script)).unwrap_or_default();
        let value = node.child_by_field_name("value").map(|value| expansion::word(value, script, scope));
        self.visit_all(&children(node), script, scope);
        let text = source(node, script);
        let is_plain =
            text.strip_prefix(name).is_some_and(|rest| rest.starts_with('=') && !rest.starts_with("=("));
        match &value {
            Some(value) if is_plain && !value.dynamic => scope.set(name, &value.text),
            _ => scope.forget(name),
        }
        // A variable that is exported already, such as PATH, changes what later commands do.
        let is_statement = node.parent().is_some_and(|parent| !parent.kind().ends_with("command"));
        if is_statement && std::env::var_os(name).is_some() {
            self.record(Command { assignments: vec![text.to_owned()], ..Command::default() }, scope);
        }
    }

    /// A simple command, from its assignments, words and redirections.
    fn simple(&mut self, parts: &[Node<'_>], script: &str, scope: &mut Scope) {
        let (redirects, mut parts): (Vec<_>, Vec<_>) = parts.iter().copied().partition(is_redirect);
        let Redirections { files, input, words, rest, .. } = self.redirections(&redirects, script, scope);
        parts.extend(words);
        parts.retain(|part| part.kind() != "comment");
        let (assignments, parts) =
            parts.split_at(parts.iter().take_while(|part| part.kind() == "variable_assignment").count());
        let words = self.words(parts, script, scope);
        for assignment in assignments {
            self.visit(*assignment, script, &mut scope.clone(), &[]);
        }
        self.visit_all(parts, script, scope);
        let assignments =
            assignments.iter().map(|assignment| source(*assignment, script).to_owned()).collect();
        self.record(Command { assignments, words, redirects: files, input, ..Command::default() }, scope);
        self.rest_of_line(&rest, script, scope);
    }

    fn words(&mut self, nodes: &[Node<'_>], script: &str, scope: &Scope) -> Vec<Word> {
        let mut words: Vec<Word> = Vec::new();
        let mut end = None;
        for node in nodes {
            let word = expansion::word(*node, script, scope);
            if !self.afford(word.source.len() + word.text.len()) {
                break;
            }
            let gap = end.and_then(|end| script.get(end..node.start_byte()));
            let gap = gap.unwrap_or(" ").replace("\\\n", "");
            end = Some(node.end_byte());
            // The grammar runs on past the end of a line if the next starts with a backslash.
            self.line.opaque |= gap.contains('\n') || word.source.starts_with('\n');
            match words.last_mut() {
                Some(last) if gap.is_empty() => last.extend(&word),
                _ => words.push(word),
            }
        }
        words
    }

    fn rest_of_line(&mut self, rest: &[Node<'_>], script: &str, scope: &mut Scope) {
        for node in rest {
            scope.may_stop_here();
            self.visit(*node, script, scope, &[]);
        }
    }

    /// Lists a command, and then those that it runs.
    fn record(&mut self, mut command: Command, scope: &mut Scope) {
        if !self.afford(command.words.iter().map(|word| COST_OF_A_WORD + 2 * word.source.len()).sum()) {
            return;
        }
        command.directories.clone_from(&scope.directories);
        command.remote = scope.remote;
        command.chain = self.chain;
        if let Some(name) = command.words.first()
            && !scope.remote
        {
            self.line.opaque |= name.dynamic || name.wild || listed(KEYWORDS, &name.text);
        }
        let Wrapped { own, inner, remote, directory } = wrapped(&command);
        command.own = own;
        scope.apply(&command);
        let in_this_shell = listed("eval command builtin time", command.name());
        let input = command.input.clone();
        self.line.commands.push(command);
        if inner.is_empty() {
            return;
        }
        let mut child = scope.clone();
        let scope = if in_this_shell { scope } else { &mut child };
        if let Some(directory) = &directory {
            scope.change_directory(directory);
        }
        if remote {
            scope.go_remote();
        }
        self.depth += 1;
        let was_opaque = self.line.opaque;
        let outer_input = scope.input.take();
        for inner in inner {
            match inner {
                Inner::Words(words) => {
                    self.record(Command { words, input: input.clone(), ..Command::default() }, scope)
                }
                Inner::Script(script) => {
                    self.line.opaque |= script.dynamic;
                    scope.input.clone_from(&input);
                    self.script(&script.text, scope);
                }
                Inner::Input(script) => self.script(&script, scope),
            }
        }
        scope.input = outer_input;
        // Permissions judge what runs here, whatever the other machine makes of its part.
        self.line.opaque &= was_opaque || !remote || self.line.is_cut;
        self.depth -= 1;
    }
}
