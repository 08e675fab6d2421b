//! Notes the effects of a run, and the regions that they lie in.

use smol_str::SmolStr;
use uphold_db::{NodeRef, hash_of};
use uphold_syntax::ast::{self, assignment, call, function, peel};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::run::{Runner, State};
use super::{Effect, EffectKind, Region, Usage};
use crate::symbolic::{Head, Relation, TermId};

impl<'a> Runner<'_, 'a> {
    /// Notes a call as an effect, and gives the part of the state in which it throws.
    ///
    /// Any call may throw, but it is taken to only where that is the point: its result is no operand, or it is what
    /// a `try` is about.
    pub(super) fn note_call(&mut self, call: NodeRef<'a>, result: TermId, state: &mut State) -> Option<State> {
        let object = self.object(call, state);
        let is_on_a_new_object = object.is_some_and(|object| self.is_new(object));
        let makes_an_error = call.parent().is_some_and(|parent| parent.is(Kind::Throw));
        let is_logged = call.ancestors().any(|each| call::meaning(each) == Some(Meaning::Logs));
        if is_on_a_new_object || makes_an_error || is_logged || (call.has(Flags::CONSTRUCTS) && !self.is_verbatim()) {
            return None;
        }
        let (callee, usage) = (self.value(ast::Call::of(call).callee(), state), self.usage(call));
        let is_parameter = self.space[callee].head == Head::Parameter;
        let (name, object) =
            if is_parameter { (SmolStr::default(), Some(callee)) } else { (name_of(call.node), object) };
        let is_awaited = call.parent().is_some_and(|parent| parent.is(Kind::Await));
        let arguments = ast::Call::of(call).arguments().map(|each| self.value(each, state)).collect();
        let effect = self.note(call, EffectKind::Call { usage, is_awaited }, name, object, arguments, state);
        effect.result.get_or_insert(result);
        let throws = (usage != Usage::Operand && !self.is_verbatim()) || self.is_attempted(call, state);
        (throws && !call.language().data().error_values).then(|| self.may_throw(call, state))
    }

    /// Whether a call is what a `try` is about: it is in one, and is no operand of another call or of a `throw`.
    pub(super) fn is_attempted(&mut self, call: NodeRef<'a>, state: &State) -> bool {
        let mut holders = call.ancestors().take_while(|each| !each.is(Kind::Block));
        !holders.any(|each| matches!(each.kind(), Kind::Call | Kind::Throw))
            && self.regions(call, state).contains(&Region::Try)
    }

    /// Whether a `try` is about reading a member or an entry, since it has no call that could throw.
    pub(super) fn is_attempted_read(&self, code: NodeRef<'a>) -> bool {
        if self.is_verbatim() || !matches!(code.kind(), Kind::Member | Kind::Index) {
            return false;
        }
        let mut attempts = code.ancestors().take_while(|it| !it.is(Kind::Function)).filter_map(ast::Try::cast);
        attempts.next().is_some_and(|attempt| {
            attempt.body().contains(code.node)
                && attempt.catches().next().is_some()
                && !attempt.body().descendants().any(|it| it.is(Kind::Call))
        })
    }

    pub(super) fn may_throw(&mut self, call: NodeRef<'a>, state: &mut State) -> State {
        let condition = self.space.holds(Relation::Throws(name_of(call.node)), []);
        self.throw(call, condition, state)
    }

    pub(super) fn note_write(&mut self, code: NodeRef<'a>, state: &State) {
        let is_noted = self.note_other_write(code, state);
        let Some(assign) = ast::Assign::cast(code).filter(|_| !is_noted) else { return };
        let target = assign.target();
        let object = ast::Member::cast(target).map(|it| it.object()).or(ast::Index::cast(target).map(|it| it.object()));
        let held = object.map(|object| self.value(object, state));
        let is_global = || match target.outline.variable(target.node) {
            Some(variable) => !variable.is_local(),
            None => target.language().data().implicit_receiver,
        };
        if held.map_or_else(|| target.is(Kind::Name) && is_global(), |held| !self.is_new(held)) {
            let name = ast::last_name(target.node).or_else(|| ast::last_name(object?.node)).unwrap_or_default();
            let value = self.value(assign.value(), state);
            self.note(code, EffectKind::Write, name.into(), held, vec![value], state);
        }
    }

    pub(super) fn note_exit(&mut self, at: NodeRef<'a>, kind: EffectKind, outcome: TermId, state: &State) {
        self.source_map.points.push((at.ptr(), state.path));
        let is_own = self.is_verbatim() && self.frames.last().map(|frame| frame.function) == Some(self.summarised);
        if kind == EffectKind::Throw || self.frames.len() == 1 || is_own {
            self.note(at, kind, SmolStr::default(), None, vec![outcome], state);
        }
    }

    /// Code that runs again, in a loop's next turn or on another way through a `finally`, is the same effect.
    pub(super) fn note(
        &mut self,
        at: NodeRef<'a>,
        kind: EffectKind,
        name: SmolStr,
        object: Option<TermId>,
        arguments: Vec<TermId>,
        state: &State,
    ) -> &mut Effect {
        let calls = Vec::from_iter(self.frames.iter().filter_map(|frame| frame.call).map(NodeRef::ptr));
        let count = self.summary.effects.len();
        let index = *self.noted.entry(hash_of((calls, at.ptr(), std::mem::discriminant(&kind)))).or_insert(count);
        if index == count {
            let regions = self.regions(at, state);
            let effect = Effect { kind, name, object, arguments, result: None, runs: state.path, regions };
            self.summary.effects.push(effect);
            self.source_map.effects.push(self.origin(at));
        }
        let effect = &mut self.summary.effects[index];
        effect.runs = self.space.formulas.or(effect.runs, state.path);
        effect
    }

    pub(super) fn forget_effects(&mut self) {
        self.summary.effects.clear();
        self.noted.clear();
        self.source_map = Default::default();
    }

    /// A result that a helper returns is used as its caller uses it.
    pub(super) fn usage(&self, call: NodeRef<'a>) -> Usage {
        let passes_on = |each: &Node<'a>| peel(*each) == call.node || matches!(each.kind(), Kind::Defer | Kind::Spawn);
        let whole = call.lineage().take_while(passes_on).last().unwrap_or(call.node);
        match self.frames.last() {
            _ if ast::is_statement(whole) && !is_a_value(whole) => Usage::Discarded,
            Some(frame) if whole.parent().is_some_and(|parent| parent.is(Kind::Return)) => frame.usage,
            _ => Usage::Operand,
        }
    }

    /// The regions around some code of the running function, its callers' included.
    pub(super) fn regions(&mut self, code: NodeRef<'a>, state: &State) -> Vec<Region> {
        let mut own = Vec::new();
        for part in code.lineage().take_while(|each| !each.is(Kind::Function)) {
            let Some(holder) = part.parent().map(|holder| code.at(holder)) else { break };
            own.extend(self.regions_of(holder, code.at(part), state).into_iter().rev());
        }
        let outer = self.frames.last().into_iter().flat_map(|frame| frame.regions.iter().cloned());
        outer.chain(own.into_iter().rev()).collect()
    }

    /// The regions that a node puts one of its children in.
    fn regions_of(&mut self, holder: NodeRef<'a>, part: NodeRef<'a>, state: &State) -> Vec<Region> {
        if let Some(with) = ast::With::cast(holder).filter(|with| with.body() == part) {
            let resources = with.resources().map(|it| it.at(assignment(it.node).map_or(it.node, |(_, value)| value)));
            return resources.map(|resource| Region::Holding(self.value(resource, state))).collect();
        }
        let region = match holder.kind() {
            Kind::Loop if ast::Loop::of(holder).body() == part => {
                Region::Loop(ast::Loop::of(holder).iterable().map(|iterable| self.value(iterable, state)))
            }
            Kind::Try if ast::Try::of(holder).finally() == Some(part) => Region::Cleanup,
            Kind::Try if ast::Try::of(holder).body() == part && ast::Try::of(holder).catches().next().is_some() => {
                Region::Try
            }
            Kind::Catch => Region::Handler,
            Kind::Defer => Region::Cleanup,
            Kind::Spawn => Region::Detached,
            _ => return Vec::new(),
        };
        vec![region]
    }

    pub(super) fn decorator_regions(&mut self, function: NodeRef<'a>) -> Vec<Region> {
        let wrappers = function::wrappers(function.node).into_iter();
        wrappers.map(|each| Region::Decorator(self.value(function.at(each), &State::default()))).collect()
    }

    /// Whether a value was made by the running code, so that nothing outside sees what is done to it.
    pub(super) fn is_new(&self, value: TermId) -> bool {
        match self.space[value].head {
            _ if self.is_verbatim() => false,
            Head::Choice(_) => self.space[value].parts.iter().all(|&part| self.is_new(part)),
            head => matches!(head, Head::Code(Kind::List | Kind::Record | Kind::String | Kind::Template)),
        }
    }
}

/// Whether a block's last statement is the value of an expression, as in `let x = if a { f() } else { g() }`.
fn is_a_value(statement: Node<'_>) -> bool {
    let is_branching =
        |it: &Node<'_>| matches!(it.kind(), Kind::Tail | Kind::Block | Kind::Case | Kind::If | Kind::Switch);
    let mut holders = statement.lineage().take_while(is_branching);
    let is_a_plain_statement = |it: Node<'_>| ast::is_statement(it) && !it.is(Kind::Tail);
    let is_in_an_expression = |it: Node<'_>| {
        it.parent().is_some_and(|it| {
            !is_branching(&it)
                && !matches!(
                    it.kind(),
                    Kind::Function | Kind::Loop | Kind::Try | Kind::Catch | Kind::With | Kind::Return
                )
        })
    };
    statement.is(Kind::Tail)
        && holders
            .find(|it| is_a_plain_statement(*it) || is_in_an_expression(*it))
            .is_some_and(|it| !is_a_plain_statement(it))
}

pub(super) fn name_of(call: Node<'_>) -> SmolStr {
    ast::last_name(call::callee(call)).unwrap_or_default().into()
}
