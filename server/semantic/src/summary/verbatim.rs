//! What a [verbatim](super::Focus::verbatim) summary keeps, which others simplify away.

use smol_str::{SmolStr, format_smolstr};
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Meaning, Modifiers, Node};

use super::calls::Callback;
use super::effects::name_of;
use super::run::{Runner, State};
use super::{EffectKind, Origin, Region, Usage};
use crate::symbolic::{Formula, Head, Relation, TermId};

/// Whether a function has an identity of its own: a name, a title, or a place at the top level. Any other closure is
/// a part of the function that holds it.
pub fn stands_alone(function: Node<'_>) -> bool {
    let title = function.parent().and_then(ast::Call::cast).and_then(|call| call.argument(0));
    let has_title = title.is_some_and(|title| matches!(title.kind(), Kind::String | Kind::Template));
    function.is(Kind::Function)
        && (has_title || function::enclosing(function).is_none() || function::name(function).is_some())
}

impl<'a> Runner<'_, 'a> {
    pub(super) fn is_verbatim(&self) -> bool {
        self.focus.verbatim.is_some()
    }

    pub(super) fn may_follow(&self, callee: Node<'_>) -> bool {
        let is_listed =
            |names: &std::collections::BTreeSet<SmolStr>| ast::last_name(callee).is_some_and(|it| names.contains(it));
        self.focus.verbatim.as_ref().is_none_or(is_listed)
    }

    /// Whether a closure has a summary of its own, and so is not run in this one.
    pub(super) fn leaves_out(&self, closure: NodeRef<'a>) -> bool {
        self.is_verbatim() && closure != self.summarised && stands_alone(closure.node)
    }

    pub(super) fn never_returns(&self, call: NodeRef<'a>) -> bool {
        if self.is_verbatim() { self.view.refuses_at(call) } else { self.view.is_fatal(call) }
    }

    pub(super) fn origin(&self, code: NodeRef<'a>) -> Origin {
        let callers = self.frames.iter().rev().filter_map(|frame| frame.call);
        let is_own = |it: &NodeRef<'a>| {
            let owner = it.ancestors().find(|each| stands_alone(*each)).unwrap_or(it.root().node);
            owner == self.summarised.node || *it == self.summarised
        };
        let is_a_wrapper = self.frames.is_empty();
        let site =
            std::iter::once(code).chain(callers).find(|it| is_a_wrapper || is_own(it)).unwrap_or(self.summarised);
        Origin { code: code.ptr(), site: site.ptr() }
    }

    pub(super) fn note_origin(&mut self, value: TermId, code: NodeRef<'a>) {
        if !self.is_verbatim() || self.source_map.terms.contains_key(&value) {
            return;
        }
        self.source_map.terms.insert(value, self.origin(code));
        if let Head::Boolean(holds) = self.space[value].head {
            self.note_test(code, holds);
        }
    }

    pub(super) fn note_test(&mut self, code: NodeRef<'a>, holds: Formula) {
        if self.is_verbatim() {
            self.source_map.tests.push((self.origin(code), holds));
        }
    }

    /// A built-in's call is an effect too when it stands by itself.
    pub(super) fn note_step(&mut self, call: NodeRef<'a>, result: TermId, state: &State) {
        let is_transparent = matches!(
            call::meaning(call.node),
            Some(
                Meaning::Logs
                    | Meaning::Debugs
                    | Meaning::Asserts
                    | Meaning::Iterates
                    | Meaning::Preserves
                    | Meaning::Catches
                    | Meaning::Unwraps
                    | Meaning::Forgives
            )
        );
        if self.is_verbatim() && !is_transparent && self.usage(call) == Usage::Discarded {
            self.note_call(call, result, &mut state.clone());
        }
    }

    /// Notes the writes that only this kind of summary has: the value of a field or of a variable at the top level, and
    /// the deletion of an entry. Says whether the code is one.
    pub(super) fn note_other_write(&mut self, code: NodeRef<'a>, state: &State) -> bool {
        if !self.is_verbatim() {
            return false;
        }
        let is_outside_functions = self.frames.len() == 1 && self.summarised.is(Kind::Module);
        let (name, object, value) = match ast::assignment(code.node) {
            Some((target, value))
                if is_outside_functions
                    && target.is(Kind::Name)
                    && !matches!(value.kind(), Kind::Missing | Kind::Function) =>
            {
                (label(code.node, target), None, self.value(code.at(value), state))
            }
            None if let Some(entry) = deleted(code.node) => {
                let object = ast::Member::cast(entry)
                    .map(ast::Member::object)
                    .or(ast::Index::cast(entry).map(ast::Index::object));
                let Some(object) = object else { return false };
                (
                    ast::last_name(object).unwrap_or_default().into(),
                    Some(self.value(code.at(object), state)),
                    self.space.null(),
                )
            }
            _ => return false,
        };
        self.note(code, EffectKind::Write, name, object, vec![value], state);
        true
    }

    /// Runs the callbacks that a library's call was not known to run, such as a handler. Each may run or not.
    pub(super) fn run_other_callbacks(&mut self, call: NodeRef<'a>, state: &mut State) -> Option<State> {
        let mut thrown = None;
        for function in ast::Call::of(call).arguments().filter(|each| each.is(Kind::Function)) {
            if !self.is_verbatim() || self.leaves_out(function) || self.entered.contains(&function.ptr()) {
                continue;
            }
            let name = name_of(call.node);
            let (when, given) = (self.space.holds(Relation::Throws(name.clone()), []), self.space.error());
            let is_handler = call::meaning(call.node) == Some(Meaning::Catches);
            let region = Some(if is_handler { Region::Handler } else { Region::Callback(name) });
            let (_, lost) =
                self.call_back(Callback { call, function, usage: Usage::Operand, region }, when, given, state);
            thrown = self.either(thrown, lost);
        }
        thrown
    }

    /// Runs the closures that are only stored or returned, with nothing known of the variables around them.
    pub(super) fn run_other_closures(&mut self) {
        let unit = self.summarised;
        let closures = unit.descendants_until(stands_alone).filter(|it| it.is(Kind::Function) && !stands_alone(*it));
        for closure in closures.map(|it| unit.at(it)) {
            if self.is_verbatim() && !self.entered.contains(&closure.ptr()) && self.view.may_run(closure) {
                self.run(closure, None, State::default());
            }
        }
    }

    /// A symbol for a variable whose first value says little: a collection to be filled, or one that a loop assigns or
    /// whose address is taken.
    pub(super) fn unsettled(&mut self, target: NodeRef<'a>, value: TermId) -> Option<TermId> {
        let variable = target.outline.variable(target.node).filter(|_| self.is_verbatim())?;
        let is_in_a_later_loop = |write: Node<'_>| {
            let mut holders = write.ancestors().take_while(|each| !each.contains(target.node));
            write.id() > target.id() && holders.any(|each| matches!(each.kind(), Kind::Loop | Kind::Function))
        };
        let is_unsettled = match self.space[value].head {
            Head::Code(Kind::List) => self.space[value].parts.is_empty(),
            Head::Code(Kind::Record) => self.space[value].parts.len() <= 1,
            Head::Code(Kind::Number | Kind::String | Kind::Null) | Head::Boolean(Formula::TRUE | Formula::FALSE) => {
                let is_lent = |name: Node<'_>| name.has_modifier(Modifiers::REFERENCE) && name.id() > target.id();
                target.outline.writes(variable).any(is_in_a_later_loop)
                    || target.outline.uses(variable.declaration).any(is_lent)
            }
            _ => false,
        };
        is_unsettled.then(|| self.space.term(Head::Global, target.text(), []))
    }

    /// Notes the summarised function and its parameters, and the classes and fields in its code.
    pub(super) fn note_declarations(&mut self) {
        let unit = self.summarised;
        if !self.is_verbatim() {
            return;
        }
        let start = State::default();
        for code in unit.descendants_until(|each| each.is(Kind::Function)).map(|each| unit.at(each)) {
            let (name, mut marks): (SmolStr, Vec<Node<'a>>) = match code.kind() {
                Kind::Function if code == unit => (SmolStr::default(), function::wrappers(code.node)),
                Kind::Class => (code.text().into(), ast::Class::of(code.node).bases().collect()),
                Kind::Param | Kind::Let if code.is(Kind::Param) || function::class_of(code.node).is_some() => {
                    let declaration = ast::Declaration::of(code.node);
                    let provider = declaration.value().filter(|it| code.is(Kind::Param) && it.is(Kind::Call));
                    (
                        label(code.node, declaration.target()),
                        declaration.declared_type().into_iter().chain(provider).collect(),
                    )
                }
                _ => continue,
            };
            let decorators = ast::Decorated::of(code.node).decorators().filter(|_| code != unit);
            marks.extend(decorators.filter_map(ast::Decorator::cast).map(ast::Decorator::expression));
            let marks = marks.into_iter().map(|mark| self.mark(code.at(mark), &start)).collect();
            self.note(code, EffectKind::Declare, name, None, marks, &start);
        }
    }

    fn mark(&mut self, code: NodeRef<'a>, state: &State) -> TermId {
        if !code.is(Kind::Type) {
            return self.value(code, state);
        }
        let written = self.space.leaf(Kind::Type, code.text());
        self.note_origin(written, code);
        written
    }
}

/// A parameter's or a variable's name, or `Class.field`.
fn label(declaration: Node<'_>, target: Node<'_>) -> SmolStr {
    let name = target.text();
    function::class_of(declaration).map_or_else(|| name.into(), |class| format_smolstr!("{}.{name}", class.text()))
}

/// What a statement such as `delete a.b` takes away.
fn deleted(code: Node<'_>) -> Option<Node<'_>> {
    let is_a_deletion = matches!(code.kind(), Kind::Unary | Kind::Other) && code.text().starts_with("delete");
    code.children().next().filter(|_| is_a_deletion)
}
