//! Transactions and their handles, and when a library runs the functions that it is given.

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::library::Transaction;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Language, Meaning, Modifiers, Node};

use crate::View;
use crate::calls::Reference;
use crate::libraries::{Effect, Timing};
use crate::matching::passed_to;
use crate::steps::callee_name;

/// How many helpers in a row a handle is followed back through.
const MAX_HELPERS: usize = 3;

/// The ways in which the libraries of a language open a transaction.
pub fn transactions(language: Language) -> impl Iterator<Item = &'static Transaction> {
    language.data().libraries().flat_map(|library| &library.transactions)
}

fn opened_by(call: Node<'_>) -> Option<&'static Transaction> {
    call.is(Kind::Call).then(|| call::receiver(call))??;
    transactions(call.file().language()).find(|it| it.opens.iter().any(|name| name == callee_name(call)))
}

/// The call that has given a variable a transaction's handle, as its result or as its callback's parameter.
pub fn opening_of(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.variable()?;
    if let Some(parameter) = variable.parameter() {
        let callback = variable.function().filter(|it| function::parameters(*it).next() == Some(parameter))?;
        return call::taking(callback).filter(|it| opened_by(*it).is_some()).map(|it| name.at(it));
    }
    let values = name.outline.writes(variable).filter_map(|write| {
        let declarer = ast::declarer(write)?;
        let (target, value) =
            ast::assignment(declarer).or(ast::Fits::cast(declarer).map(|it| (it.pattern(), it.value())))?;
        (!target.is(Kind::List) || target.children().next() == Some(write)).then(|| unwrapped(value))
    });
    values
        .into_iter()
        .find(|value| opened_by(*value).is_some() && call::callback(*value).is_none())
        .map(|it| name.at(it))
}

fn unwrapped(value: Node<'_>) -> Node<'_> {
    match call::known(ast::peel(value)) {
        Some((Meaning::Unwraps | Meaning::Preserves | Meaning::Demands, operand)) => unwrapped(operand),
        _ => ast::peel(value),
    }
}

impl<'a> View<'a> {
    /// The clients that a transaction's handle may have come from. Empty for anything but a handle.
    pub fn clients_of(&self, name: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        self.clients_within(name, MAX_HELPERS)
    }

    fn clients_within(&self, name: NodeRef<'a>, helpers: usize) -> Vec<NodeRef<'a>> {
        if let Some(opening) = opening_of(name) {
            return Vec::from_iter(call::receiver(opening.node).map(|client| name.at(client)));
        }
        let variable = name.variable();
        let Some(variable) = variable.filter(|it| it.parameter().is_some() && helpers > 0) else { return Vec::new() };
        let parameter = name.at(variable.declaration).ptr();
        let search = || self.unless_hasty(|| self.clients_passed(self.code(parameter), helpers)).unwrap_or_default();
        let clients = self.memo(("clients", parameter, helpers), search);
        clients.iter().map(|&client| self.code(client)).collect()
    }

    /// A parameter that takes a handle may be given the client itself too.
    fn clients_passed(&self, parameter: NodeRef<'a>, helpers: usize) -> Vec<NodePtr> {
        let Some(helper) = function::enclosing(parameter.node).map(|it| parameter.at(it)) else { return Vec::new() };
        let declared = ast::declarer(parameter.node).and_then(ast::Param::cast).and_then(ast::Param::declared_type);
        let is_handle_type = |declared: Node<'_>| {
            let mut names = transactions(parameter.language()).flat_map(|it| &it.types);
            names.any(|name| declared.text().contains(name.as_str()))
        };
        let is_own_class = |declared: Node<'a>| {
            let class = self.instance_of(parameter.at(declared)).class();
            class.is_some_and(|it| {
                !it.has(Flags::INTERFACE) && !it.has_modifier(Modifiers::ALIAS) && !self.has_outside_base(it)
            })
        };
        if declared.is_some_and(|it| !is_handle_type(it) && is_own_class(it)) {
            return Vec::new();
        }
        // Finding callers is a search, which a repository with no transaction is spared.
        let mut openers = transactions(parameter.language()).flat_map(|it| &it.opens);
        if !openers.any(|name| !self.mentioning(name.trim_start_matches('$')).is_empty()) {
            return Vec::new();
        }
        let references = self.references(helper.ptr());
        let calls = references
            .iter()
            .filter_map(|it| if let Reference::Call(call) = it { Some(self.code(*call)) } else { None });
        let passed =
            calls.filter(|call| !self.program.has_test_path(call.file)).flat_map(|call| passed_to(call, helper));
        let given = passed
            .filter(|(target, _)| *target == parameter.ptr())
            .map(|(_, it)| (it, self.clients_within(it, helpers - 1)));
        let given: Vec<_> = given.collect();
        let takes_handle = declared.is_some_and(is_handle_type) || given.iter().any(|(_, clients)| !clients.is_empty());
        let clients =
            given.into_iter().flat_map(|(argument, clients)| if clients.is_empty() { vec![argument] } else { clients });
        clients.filter(|_| takes_handle).map(NodeRef::ptr).collect()
    }

    /// Whether only the work on its handle is inside a transaction that a method of some name opens.
    pub fn needs_handle(&self, language: Language, is_opener: impl Fn(&str) -> bool) -> bool {
        let is_in_use = |it: &Transaction| it.word.as_ref().is_none_or(|word| !self.mentioning(word).is_empty());
        transactions(language)
            .any(|it| it.only_on_handle && it.opens.iter().any(|name| is_opener(name)) && is_in_use(it))
    }

    /// The function that a library's call always runs, once, before it returns.
    pub fn sure_callback(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let callback = call::arguments(call.node).find(|it| it.is(Kind::Function))?;
        let callee = call::callee(call.node);
        let runs_at_once = call.language().data().runs_at_once.iter().any(|it| it == callee.text())
            && !ast::is_safe_navigation(callee);
        let is_sure =
            runs_at_once || opened_by(call.node).is_some() || self.has_effect(call, Effect::Callback(Timing::Once));
        (is_sure && self.bodies(call).is_empty()).then(|| call.at(callback))
    }

    /// Whether an argument is a function that its call may run after the caller has ended.
    pub fn is_deferred(&self, argument: NodeRef<'a>) -> bool {
        call::taking(argument.node)
            .is_some_and(|taker| self.has_effect(argument.at(taker), Effect::Callback(Timing::Later)))
    }

    /// Whether a call only makes a query that is sent when it is awaited, and nothing awaits it.
    pub fn is_never_sent(&self, call: NodeRef<'a>) -> bool {
        let is_voided =
            call.parent().is_some_and(|it| matches!(it.kind(), Kind::Unary | Kind::Other) && ast::is_statement(it));
        let is_on_lazy_handle = || {
            let root = call.at(ast::root_of(call::callee(call.node)));
            opening_of(root).and_then(|it| opened_by(it.node)).is_some_and(|it| it.is_lazy)
        };
        (is_voided || ast::is_statement(call.node))
            && call.language().data().words.promise.is_some()
            && call::receiver(call.node).is_some_and(|it| it.is(Kind::Member))
            && (is_on_lazy_handle() || self.library_row(call).is_some_and(|row| row.is_lazy))
    }

    fn has_effect(&self, call: NodeRef<'a>, effect: Effect) -> bool {
        self.library_row(call).is_some_and(|row| row.does == effect)
    }
}
