//! Follows a script in the order in which it runs, and each command's status to where it ends up.

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::options::Options;
use super::source::{Source, children, is_substitution, outermost, parts};
use super::{Command, Leak, Script, UNCALLED, inline_script, is_shell};
use crate::Chain;

const MAX_DEPTH: u32 = 400;

/// What the statements around a command make of its failure.
#[derive(Clone, Default)]
pub struct Surroundings {
    excuse: Option<String>,
    leak: Option<Leak>,
    conditions: Chain<String>,
    /// Where the script goes on after a failure, unless it stops.
    next: Option<Next>,
    /// Its status decides a branch.
    is_asked: bool,
    is_in_loop: bool,
    /// Its output goes through a pipe, to a program that only shows or stores it.
    is_logged: bool,
    is_redirected: bool,
    output: Option<String>,
    /// The line at which the text that is being read starts.
    offset: u32,
    depth: u32,
}

#[derive(Clone)]
struct Next {
    excerpt: String,
    reads_status: bool,
    /// It, or a later statement, may fail the script on purpose.
    is_judged: bool,
}

pub struct Walk<'w> {
    source: &'w Source<'w>,
    script: &'w mut Script,
    /// Functions that each call several others multiply.
    steps_left: &'w mut usize,
    /// The script is started with `-e`.
    stops_on_error: bool,
    options: Options,
    functions: FxHashMap<&'w str, Node<'w>>,
    definitions: Vec<Node<'w>>,
    called: FxHashSet<Node<'w>>,
    calls: Vec<Node<'w>>,
    /// The offset of the last statement that may fail the script on purpose.
    last_verdict: Option<usize>,
    /// Why nothing that follows can fail the script.
    ending: Option<String>,
    /// The conditions under which the script has already left with a success.
    early_exits: Vec<String>,
}

impl<'w> Walk<'w> {
    /// Adds the commands of a text to a script.
    pub fn read(text: &str, stops_on_error: bool, around: &Surroundings, script: &mut Script, steps_left: &mut usize) {
        let source = Source::parse(text);
        // Steps are also written for PowerShell and cmd. A line with a plain command is the same in all of them.
        if source.root().has_error() && text.trim().contains('\n') {
            for (line, text) in (0..).zip(text.lines()) {
                let around = Surroundings { offset: around.offset + line, ..around.clone() };
                Walk::read(text, stops_on_error, &around, script, steps_left);
            }
            return;
        }
        let mut options = Options::default();
        options.set(&super::words(text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default()));
        let mut walk = Walk {
            source: &source,
            script,
            steps_left,
            stops_on_error,
            options,
            functions: FxHashMap::default(),
            definitions: Vec::new(),
            called: FxHashSet::default(),
            calls: Vec::new(),
            last_verdict: outermost(source.root(), |node| source.is_verdict(node)).last().map(Node::start_byte),
            ending: None,
            early_exits: Vec::new(),
        };
        walk.statement(source.root(), around);
        walk.uncalled_functions(around);
    }

    fn statement(&mut self, node: Node<'w>, around: &Surroundings) {
        if *self.steps_left == 0 || around.depth > MAX_DEPTH {
            self.script.is_complete = false;
            return;
        }
        *self.steps_left -= 1;
        let around = &Surroundings { depth: around.depth + 1, ..around.clone() };
        match node.kind() {
            "command" | "declaration_command" | "unset_command" | "variable_assignment" => self.command(node, around),
            "test_command" => {
                self.substitutions(node, around);
                self.record(node, vec!["[".to_owned()], around);
            }
            "list" => {
                let mut operands = parts(node);
                let is_or = children(node).any(|child| child.kind() == "||");
                if let Some((left, right)) = operands.next().zip(operands.last()) {
                    self.statement(left, &self.left_of(is_or, right, around));
                    self.statement(right, &self.right_of(is_or, left, around));
                }
            }
            "pipeline" => self.pipeline(node, around),
            "redirected_statement" => self.redirected(node, around),
            "negated_command" => {
                let is_piped = node.parent().is_some_and(|outer| outer.kind() == "pipeline");
                let excuse = (!around.is_asked && !is_piped).then(|| "`!`".to_owned());
                self.sequence(children(node), &around.excused(excuse));
            }
            "if_statement" => self.branches(node, around),
            "case_statement" | "while_statement" | "for_statement" | "c_style_for_statement" => {
                self.repeated_or_chosen(node, around);
            }
            "function_definition" => {
                self.functions.insert(self.source.program(node), node);
                self.definitions.push(node);
                let offset = around.offset + node.start_position().row as u32;
                self.script.functions.push((self.source.program(node).to_owned(), offset));
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                let before = (self.options, self.ending.clone(), self.early_exits.len());
                self.sequence(children(node), around);
                (self.options, self.ending) = (before.0, before.1);
                self.early_exits.truncate(before.2);
            }
            _ => self.sequence(children(node), around),
        }
    }

    /// Statements that run one after the other, with the punctuation between them.
    fn sequence(&mut self, nodes: impl Iterator<Item = Node<'w>>, around: &Surroundings) {
        let nodes =
            Vec::from_iter(nodes.filter(|node| (node.is_named() && node.kind() != "comment") || node.kind() == "&"));
        for (index, &node) in nodes.iter().enumerate().filter(|(_, node)| node.is_named()) {
            let own = match nodes.get(index + 1) {
                Some(next) if next.kind() == "&" => around.excused((!self.is_awaited(node)).then(|| "`&`".to_owned())),
                // A bare `exit` passes the status on.
                Some(next) if matches!(self.source.text(*next), "exit" | "return") => around.clone(),
                Some(next) => Surroundings { next: Some(self.next(*next)), ..around.clone() },
                None => around.clone(),
            };
            self.statement(node, &own);
        }
    }

    fn next(&self, statement: Node<'w>) -> Next {
        Next {
            excerpt: self.source.excerpt(statement).to_owned(),
            reads_status: self.source.reads_status(statement),
            is_judged: self.is_judged_from(statement.start_byte()),
        }
    }

    fn is_judged_from(&self, offset: usize) -> bool {
        self.last_verdict.is_some_and(|verdict| verdict >= offset)
    }

    /// A `wait` gives the status of a job only if it is told which.
    fn is_awaited(&self, job: Node<'w>) -> bool {
        let rest = self.source.between(job.end_byte(), usize::MAX);
        ["wait $", "wait \"", "wait %", "wait -n"].iter().any(|wait| rest.contains(wait))
    }

    fn left_of(&self, is_or: bool, right: Node<'w>, around: &Surroundings) -> Surroundings {
        if !is_or {
            let goes_on = around.next.as_ref().is_some_and(|next| !next.is_judged);
            return Surroundings { leak: around.leak.or(goes_on.then_some(Leak::AndList)), ..around.clone() };
        }
        // What a command printed may still be judged after its status is dropped.
        let is_saved = right.prev_named_sibling().is_some_and(|left| {
            let text = self.source.text(left);
            text.contains(['>', '|', '$']) && !text.contains("/dev/null") && self.is_judged_from(right.end_byte())
        });
        let excuse = (self.source.is_idle(right) && !is_saved).then(|| format!("`|| {}`", self.source.excerpt(right)));
        let tests_status = self.source.is_question(right) && self.source.reads_status(right);
        let leak = around.leak.or(tests_status.then_some(Leak::StatusTest));
        Surroundings { is_asked: true, next: None, leak, ..around.excused(excuse) }
    }

    fn right_of(&self, is_or: bool, left: Node<'w>, around: &Surroundings) -> Surroundings {
        let shown = format!("{} {}", self.source.excerpt(left), if is_or { "||" } else { "&&" });
        match self.source.constant(left) {
            Some(holds) => around.excused((holds == is_or).then(|| format!("`{shown}`"))),
            None if is_or || self.source.is_question(left) => around.only_if(shown),
            // Leaving after a success depends on that success.
            None if self.source.program(left.next_named_sibling().unwrap_or(left)) == "exit" => around.only_if(shown),
            None => around.clone(),
        }
    }

    fn pipeline(&mut self, pipeline: Node<'w>, around: &Surroundings) {
        let stages = Vec::from_iter(parts(pipeline));
        for (index, &stage) in stages.iter().enumerate() {
            let Some(reader) = stages.get(index + 1) else { return self.statement(stage, around) };
            let is_logged = matches!(self.source.program(*reader), "tee" | "tail" | "head" | "cat");
            let is_read = around.next.as_ref().is_some_and(|next| next.reads_status);
            let leak = around.leak.or((!self.options.pipefail && !is_read).then_some(Leak::Pipe));
            self.statement(stage, &Surroundings { is_logged, leak, is_redirected: true, ..around.clone() });
        }
    }

    fn redirected(&mut self, node: Node<'w>, around: &Surroundings) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let is_output = |part: Node<'_>| ["1>", ">", "&>"].iter().any(|sign| self.source.text(part).starts_with(sign));
        let mut own =
            Surroundings { is_redirected: around.is_redirected || parts(node).any(is_output), ..around.clone() };
        let heredoc = parts(node).find(|part| part.kind() == "heredoc_redirect");
        let output = parts(node).chain(heredoc.into_iter().flat_map(parts)).find(|part| is_output(*part));
        own.output =
            output.and_then(|it| it.child_by_field_name("destination")).map(|it| self.source.word(it)).or(own.output);
        let Some(heredoc) = heredoc else { return self.statement(body, &own) };
        // The grammar puts the rest of the line inside the here-document's node.
        let right = heredoc.child_by_field_name("right");
        let is_or = children(heredoc).any(|child| child.kind() == "||");
        if let Some(right) = right {
            own = self.left_of(is_or, right, &own);
        }
        self.statement(body, &own);
        let words = self.source.words(body);
        let shell = words.iter().rposition(|word| !word.starts_with('-')).filter(|&last| is_shell(&words[last]));
        if let Some((shell, text)) = shell.zip(parts(heredoc).find(|part| part.kind() == "heredoc_body")) {
            self.nested(self.source.text(text), text, &words[shell..], &own);
        }
        for rest in parts(heredoc).filter(|part| part.kind() == "pipeline").chain(right) {
            self.statement(rest, around);
        }
    }

    /// An `if`, or one of its `elif`s.
    fn branches(&mut self, node: Node<'w>, around: &Surroundings) {
        let is_clause = |child: &Node<'_>| matches!(child.kind(), "elif_clause" | "else_clause");
        let clauses = Vec::from_iter(children(node).filter(is_clause));
        let mut around = around.clone();
        for (index, &clause) in [node].iter().chain(&clauses).enumerate() {
            let own = Vec::from_iter(children(clause).filter(|child| !is_clause(child)));
            let (head, body) = own.split_at(own.iter().position(|child| child.kind() == "then").unwrap_or(0));
            let Some(&condition) = head.iter().rfind(|child| child.is_named() && !child.is_extra()) else {
                return self.sequence(body.iter().copied(), &around);
            };
            let on_failure = if condition.kind() == "negated_command" { body } else { &clauses[index..] };
            let is_ignored =
                on_failure.iter().all(|each| self.source.is_idle(*each)) && !self.is_judged_from(node.end_byte());
            let excuse = is_ignored.then(|| "an `if` that goes on either way".to_owned());
            self.sequence(head.iter().copied(), &Surroundings { is_asked: true, next: None, ..around.excused(excuse) });
            let shown = format!("if {}", self.source.excerpt(condition));
            let (taken, not_taken) = match self.source.constant(condition) {
                Some(true) => (around.clone(), around.excused(Some(format!("`{shown}`")))),
                Some(false) => (around.excused(Some(format!("`{shown}`"))), around.clone()),
                None => (around.only_if(shown.clone()), around.only_if(format!("{shown} … else"))),
            };
            self.sequence(body.iter().copied(), &taken);
            around = not_taken;
        }
    }

    /// A loop or a `case`.
    fn repeated_or_chosen(&mut self, node: Node<'w>, around: &Surroundings) {
        let is_in_loop = around.is_in_loop || node.kind() != "case_statement";
        let inside = Surroundings { is_in_loop, ..around.only_if(self.source.excerpt(node).to_owned()) };
        for part in parts(node) {
            match part.kind() {
                "do_group" | "case_item" | "compound_statement" => self.statement(part, &inside),
                _ => self.statement(part, &Surroundings { is_asked: true, next: None, ..around.clone() }),
            }
        }
    }

    fn command(&mut self, node: Node<'w>, around: &Surroundings) {
        let program = self.source.program(node);
        let only_prints = matches!(program, "echo" | "printf" | ":") && !around.is_redirected;
        self.substitutions(node, &around.excused(only_prints.then(|| format!("`{program}`"))));
        if let Some(&function) = self.functions.get(program).filter(|function| !self.calls.contains(function)) {
            return self.call(function, around);
        }
        let mut words = self.source.words(node);
        if let Some(at) = inline_script(&words) {
            let script = words.remove(at);
            self.nested(&script, node, &words[..at], around);
        }
        let arguments = words.get(1..).unwrap_or_default();
        match program {
            "set" => self.options.set(arguments),
            "source" | "." => self.options.source(arguments.first().map_or("", String::as_str)),
            "trap" => self.trap(arguments),
            "exit" | "return" => self.leave(node, around),
            _ => {}
        }
        self.record(node, words, around);
    }

    /// Make writes its variables as `$(NAME)` and its commands as `$(shell …)`.
    fn substitutions(&mut self, command: Node<'w>, around: &Surroundings) {
        for inner in outermost(command, is_substitution) {
            let text = self.source.text(inner);
            match text.strip_prefix("$(shell ").and_then(|rest| rest.strip_suffix(')')) {
                Some(script) => self.nested(script, inner, &[], around),
                None if text.contains(' ') => {
                    let leak = around.leak.or((command.kind() != "variable_assignment").then_some(Leak::Substitution));
                    self.statement(inner, &Surroundings { is_redirected: true, leak, ..around.clone() })
                }
                None => {}
            }
        }
    }

    /// Reads a script that another shell is given, with its flags.
    fn nested(&mut self, text: &str, at: Node<'w>, flags: &[String], around: &Surroundings) {
        let mut options = Options::default();
        options.set(flags);
        let around = Surroundings {
            excuse: self.excuse(around),
            conditions: self.conditions(around),
            offset: around.offset + at.start_position().row as u32,
            next: None,
            ..around.clone()
        };
        Walk::read(text, options.errexit == Some(true), &around, self.script, self.steps_left);
    }

    fn call(&mut self, function: Node<'w>, around: &Surroundings) {
        let Some(body) = function.child_by_field_name("body") else { return };
        self.called.insert(function);
        self.calls.push(function);
        let before = (self.ending.clone(), self.early_exits.len());
        self.statement(body, around);
        // A `return` leaves only the function.
        if !self.source.text(body).contains("exit") {
            self.ending = before.0;
            self.early_exits.truncate(before.1);
        }
        self.calls.pop();
    }

    /// A function may also be started by a name that is handed on, or that the script's arguments give.
    fn uncalled_functions(&mut self, around: &Surroundings) {
        let commands = &self.script.commands;
        let is_dispatched = commands.iter().any(|command| command.program().is_some_and(|name| name.contains('$')));
        let mentioned: FxHashSet<String> = commands
            .iter()
            .flat_map(|command| &command.words)
            .flat_map(|word| word.split([' ', ';']))
            .map(str::to_owned)
            .collect();
        (self.ending, self.early_exits) = (None, Vec::new());
        let is_started = |function: &Node<'_>| is_dispatched || mentioned.contains(self.source.program(*function));
        let (started, uncalled): (Vec<_>, Vec<_>) = self.definitions.iter().copied().partition(is_started);
        for (functions, excuse) in [(started, None), (uncalled, Some(UNCALLED.to_owned()))] {
            for function in functions {
                if !self.called.contains(&function) {
                    self.call(function, &around.excused(excuse.clone()));
                    self.ending = None;
                }
            }
        }
    }

    fn trap(&mut self, arguments: &[String]) {
        let [action, signals @ ..] = arguments else { return };
        let handles = |signal: &str| signals.iter().any(|each| each == signal);
        if (handles("ERR") || handles("EXIT")) && action.ends_with("exit 0") {
            self.ending.get_or_insert("a `trap` that exits with 0".to_owned());
        } else if handles("ERR") {
            let action = Source::parse(action);
            self.options.may_stop |= !action.is_idle(action.root());
        }
    }

    fn leave(&mut self, exit: Node<'w>, around: &Surroundings) {
        let is_bare = exit.child_by_field_name("argument").is_none();
        let is_success = is_bare || self.source.always_succeeds(exit);
        let passes_a_failure_on = is_bare && exit.prev_sibling().is_some_and(|operator| operator.kind() == "||");
        match around.conditions.iter().next() {
            _ if around.excuse.is_some() || !is_success => {}
            None => _ = self.ending.get_or_insert(format!("an earlier `{}`", self.source.excerpt(exit))),
            Some(_) if passes_a_failure_on => {}
            Some(condition) => self.early_exits.push(format!("{condition} {}", self.source.excerpt(exit))),
        }
    }

    fn excuse(&self, around: &Surroundings) -> Option<String> {
        let goes_on = || {
            let next = around.next.as_ref().filter(|next| !next.is_judged)?;
            match self.options.errexit {
                Some(false) => Some("`set +e`".to_owned()),
                None if !self.stops_on_error => Some(format!("`; {}`", next.excerpt)),
                _ => None,
            }
        };
        self.ending.clone().or_else(|| around.excuse.clone()).or_else(goes_on)
    }

    fn conditions(&mut self, around: &Surroundings) -> Chain<String> {
        *self.steps_left = self.steps_left.saturating_sub(self.early_exits.len());
        let mut conditions = around.conditions.clone();
        conditions.extend(self.early_exits.iter().cloned());
        conditions
    }

    fn record(&mut self, node: Node<'w>, words: Vec<String>, around: &Surroundings) {
        let stops = self.options.errexit == Some(true) || self.options.may_stop;
        let is_asked = around.is_asked || self.source.program(node) == "exec";
        let is_last = around.next.is_none() && !around.is_in_loop;
        let missing_option = match () {
            _ if around.next.as_ref().is_some_and(|next| next.reads_status) => None,
            _ if !(stops || is_asked || is_last) => Some("set -e"),
            _ => (around.is_logged && !self.options.pipefail).then_some("set -o pipefail"),
        };
        let command = Command {
            words,
            source: self.source.text(node).to_owned(),
            offset: around.offset + node.start_position().row as u32,
            excuse: self.excuse(around),
            missing_option,
            leak: around.leak,
            conditions: self.conditions(around),
            is_redirected: around.is_redirected,
            output: around.output.clone(),
        };
        self.script.commands.push(command);
    }
}

impl Surroundings {
    fn excused(&self, excuse: Option<String>) -> Self {
        Surroundings { excuse: self.excuse.clone().or(excuse), ..self.clone() }
    }

    fn only_if(&self, condition: String) -> Self {
        Surroundings { conditions: self.conditions.with(condition), ..self.clone() }
    }
}
