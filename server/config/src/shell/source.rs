//! A script's syntax tree, and what can be read off its nodes.

use tree_sitter::{Node, Parser, Tree};

use super::VARIABLE;

/// What a service or a task runner fills in before the shell sees the script.
const TEMPLATES: [(&str, &str); 4] = [("${{", "}}"), ("{{", "}}"), ("<< parameters.", ">>"), ("<< pipeline.", ">>")];

pub struct Source<'t> {
    text: &'t str,
    tree: Tree,
}

impl<'t> Source<'t> {
    pub fn parse(text: &'t str) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar is compiled in");
        let tree = parser.parse(as_bash(text) + "\n", None).expect("nothing cancels the parser");
        Source { text, tree }
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text(&self, node: Node<'_>) -> &'t str {
        self.between(node.start_byte(), node.end_byte())
    }

    pub fn between(&self, start: usize, end: usize) -> &'t str {
        self.text.get(start..end.min(self.text.len())).unwrap_or_default()
    }

    /// The first line of a node, as a message quotes it.
    pub fn excerpt(&self, node: Node<'_>) -> &'t str {
        let line = self.text(node).lines().next().unwrap_or_default().trim();
        &line[..line.floor_char_boundary(60)]
    }

    /// The assignments, program and arguments of a simple command.
    pub fn words(&self, command: Node<'_>) -> Vec<String> {
        if command.kind() == "variable_assignment" {
            return vec![self.word(command)];
        }
        let parts = children(command).filter(|part| !part.kind().ends_with("_redirect") && !part.is_extra());
        parts.flat_map(|part| [Some(self.word(part)), self.filtered_out(part)]).flatten().collect()
    }

    /// A word without its quotes, with [`VARIABLE`] for each part that a command or a template gives.
    pub fn word(&self, word: Node<'_>) -> String {
        let is_computed = |node: Node<'_>| is_substitution(node) || self.is_template(node);
        let (mut text, mut end) = (String::new(), word.start_byte());
        for part in outermost(word, is_computed) {
            text.extend([self.between(end, part.start_byte()), VARIABLE]);
            end = part.end_byte();
        }
        text += self.between(end, word.end_byte());
        shlex::split(&text).map_or(text, |pieces| pieces.join(" "))
    }

    fn is_template(&self, node: Node<'_>) -> bool {
        node.kind() == "expansion" && TEMPLATES.iter().any(|(open, _)| self.text(node).starts_with(open))
    }

    /// What `grep -v` takes out of a list of packages is as good as a flag that skips it.
    fn filtered_out(&self, word: Node<'_>) -> Option<String> {
        let (_, rest) = self.text(*outermost(word, is_substitution).first()?).split_once("grep -v ")?;
        Some(format!("--grep-v={}", rest.split([' ', ')']).next()?.trim_matches(['"', '\''])))
    }

    /// What a command runs, or the name that a definition gives its function.
    pub fn program(&self, command: Node<'_>) -> &'t str {
        let name = command.child_by_field_name("name").filter(|_| command.kind() != "variable_assignment");
        name.map_or("", |name| self.text(name))
    }

    /// Whether a statement succeeds, and leaves nothing behind from which a failure could be told later.
    pub fn is_idle(&self, statement: Node<'_>) -> bool {
        let is_effect = |node: Node<'_>| match node.kind() {
            "command" => !self.always_succeeds(node),
            "variable_assignment" => self.is_read_later(node),
            "file_redirect" => !self.text(node).contains(">&") && !self.text(node).ends_with("/dev/null"),
            kind => matches!(kind, "test_command" | "negated_command"),
        };
        outermost(statement, is_effect).is_empty()
    }

    pub fn always_succeeds(&self, command: Node<'_>) -> bool {
        match self.program(command) {
            "true" | ":" | "echo" | "printf" | "/bin/true" | "/usr/bin/true" => true,
            "exit" | "return" => command.child_by_field_name("argument").is_some_and(|code| self.text(code) == "0"),
            _ => false,
        }
    }

    fn is_read_later(&self, assignment: Node<'_>) -> bool {
        let name = assignment.child_by_field_name("name").map_or("", |name| self.text(name));
        self.between(assignment.end_byte(), usize::MAX).contains(name)
    }

    /// Whether a statement fails on purpose, or does more with the status of the one before than to print it.
    pub fn is_verdict(&self, statement: Node<'_>) -> bool {
        let fails = matches!(self.program(statement), "exit" | "return" | "false") && !self.always_succeeds(statement);
        let is_simple = matches!(statement.kind(), "command" | "variable_assignment" | "test_command");
        fails || (is_simple && self.reads_status(statement))
    }

    pub fn reads_status(&self, statement: Node<'_>) -> bool {
        let is_saved = || statement.parent().is_some_and(|outer| outer.kind() == "redirected_statement");
        let text = self.text(statement);
        (text.contains("$?") || text.contains("PIPESTATUS")) && (!self.always_succeeds(statement) || is_saved())
    }

    /// Whether a condition always holds, or never does.
    pub fn constant(&self, condition: Node<'_>) -> Option<bool> {
        match self.program(condition) {
            "true" | ":" => Some(true),
            "false" => Some(false),
            _ => None,
        }
    }

    /// Whether a statement only asks a question, so that its failure is no fault.
    pub fn is_question(&self, statement: Node<'_>) -> bool {
        match statement.kind() {
            "test_command" | "negated_command" => true,
            "redirected_statement" => statement.child_by_field_name("body").is_some_and(|body| self.is_question(body)),
            _ => matches!(self.program(statement), "test" | "command" | "which" | "type" | "hash" | "grep"),
        }
    }
}

/// The script as the shell gets it. Every byte keeps its offset, so that nodes can be read in the original.
fn as_bash(script: &str) -> String {
    // Make writes `$$` for the shell's `$`.
    let mut text = script.replace("$$(", "_$(").replace("$${", "_${");
    for (open, close) in TEMPLATES {
        let mut from = 0;
        while let Some(start) = text[from..].find(open).map(|found| from + found) {
            let Some(length) = text[start..].find(close).map(|found| found + close.len()) else { break };
            from = start + length;
            text.replace_range(start..from, &format!("${{{}}}", "x".repeat(length - 3)));
        }
    }
    text
}

pub fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    Vec::from_iter(node.children(&mut node.walk())).into_iter()
}

/// The children that are neither punctuation nor comments.
pub fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    children(node).filter(|child| child.is_named() && child.kind() != "comment")
}

pub fn is_substitution(node: Node<'_>) -> bool {
    matches!(node.kind(), "command_substitution" | "process_substitution")
}

/// The wanted nodes at or below one, in order, without those inside another.
pub fn outermost<'n>(node: Node<'n>, is_wanted: impl Fn(Node<'n>) -> bool) -> Vec<Node<'n>> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(node) = pending.pop() {
        if is_wanted(node) {
            found.push(node);
        } else {
            let first = pending.len();
            pending.extend(children(node));
            pending[first..].reverse();
        }
    }
    found
}
