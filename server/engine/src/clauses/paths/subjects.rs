//! Which values a guard is about, and when an assignment leaves it about none.

use smallvec::SmallVec;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::behaviour::literals::is_scalar;
use uphold_semantic::libraries::Effect;
use uphold_semantic::matching::{
    Arguments, Key, Match, destructured, initial_value, returned_field, returned_variable,
};
use uphold_semantic::names::{is_receiver, outcomes};
use uphold_semantic::operations::getter_field;
use uphold_semantic::variables::{initializer, is_dereferenced, last_write};
use uphold_syntax::ast::{self, call, peel};
use uphold_syntax::{Kind, Meaning, Modifiers, Node};

use super::Walker;
use super::state::{Fact, State, Tested, Tie};
use super::walk::Frame;

impl<'a> Walker<'_, 'a> {
    /// Tells apart the code that the clause's `$VARIABLES` stand for.
    pub(super) fn key(&self, found: &Match<'a>) -> u64 {
        let terms = self.shared_variables.iter().filter_map(|name| found.variable(name));
        terms.fold(0, |key, code| hash_of((key, self.term(code))))
    }

    /// What a guard has tested: what the clause ties to its subject, and the variables that its pattern names.
    pub(super) fn tested(&self, guard: NodeRef<'a>, found: &Match<'a>) -> SmallVec<[Tested; 1]> {
        let mut tested = SmallVec::new();
        for code in self.shared_variables.iter().filter_map(|name| found.variable(name)) {
            let mut parts = Vec::new();
            self.term_with(code, &mut Vec::new(), &mut parts);
            tested.extend(parts.into_iter().map(|term| Tested { term, tie: Tie::Subject }));
        }
        for operand in self.rule.guard.operands(self.context.view, guard.language()) {
            let tie = if operand.parent().is_some_and(|it| it.is(Kind::Member)) { Tie::Object } else { Tie::Operand };
            let is_named =
                |it: &Node<'a>| matches!(it.kind(), Kind::Name | Kind::Member) && it.text() == operand.text();
            let written = guard.descendants().filter(is_named);
            let terms = written.map(|name| self.term(guard.at(name))).chain([name_term(operand.text())]);
            tested.extend(terms.map(|term| Tested { term, tie }));
        }
        tested.sort_unstable();
        tested.dedup();
        tested
    }

    /// Forgets the guards that tested what a target held before it gets `value`.
    pub(super) fn overwrite(
        &self,
        frame: &Frame<'a>,
        target: NodeRef<'a>,
        value: Option<NodeRef<'a>>,
        state: &mut State,
    ) {
        if state.facts.iter().all(|fact| fact.tested.is_empty()) {
            return;
        }
        let value = value.map(|value| value.at(unwrapped(value.node)));
        let is_vouched_for = |call: NodeRef<'a>| {
            let has_tested_field =
                || target.children().filter_map(ast::key_text).any(|it| self.result_field(call, it).is_some());
            call.is(Kind::Call)
                && (self.event(frame, call).is_guard() || self.returned_as(call).is_some() || has_tested_field())
        };
        if !value.is_some_and(is_vouched_for) {
            self.forget(target, value, state);
        }
    }

    /// Forgets the guards that tested a variable which a callback assigns to.
    pub(super) fn forget_assigned_by(&self, frame: &Frame<'a>, callback: NodeRef<'a>, state: &mut State) {
        if !callback.is(Kind::Function) || call::taking(callback.node).is_none() || state.facts.is_empty() {
            return;
        }
        for assignment in callback.descendants().filter_map(|it| ast::Assign::cast(callback.at(it))) {
            let variable = callback.outline.variable(assignment.target().node).filter(|it| it.is_local());
            if assignment.target().is(Kind::Name) && variable.is_some_and(|it| !callback.contains(it.declaration)) {
                self.overwrite(frame, assignment.target(), Some(assignment.value()), state);
            }
        }
    }

    /// A helper tests its result under the name that its caller gives it, so what had that name is forgotten first.
    pub(super) fn make_way_for_result(&self, call: NodeRef<'a>, state: &mut State) {
        if state.facts.iter().any(|fact| !fact.tested.is_empty())
            && let Some((_, target)) = self.returned_as(call).filter(|(_, target)| *target != call)
        {
            self.forget(target, None, state);
        }
    }

    /// Forgets the guards that tested a variable which a call is given the address of, and replaces.
    pub(super) fn forget_replaced(&self, frame: &Frame<'a>, call: NodeRef<'a>, state: &mut State) {
        if state.facts.iter().all(|fact| fact.tested.is_empty()) {
            return;
        }
        let view = self.context.view;
        for (position, argument) in call::arguments(call.node).enumerate() {
            let is_filled =
                || view.library_row(call).is_some_and(|row| row.does == Effect::Fill { argument: position });
            let replaces_it = |helper: NodeRef<'a>| {
                let bound = call::bind(call.node, helper.node).into_iter().filter(|(each, _)| *each == argument);
                bound.flat_map(|(_, it)| helper.outline.uses(ast::Param::of(it).target())).any(is_dereferenced)
            };
            if argument.has_modifier(Modifiers::REFERENCE)
                && (frame.edges.callees(call.node).any(|it| replaces_it(view.code(it))) || is_filled())
            {
                self.forget(call.at(argument), None, state);
            }
        }
    }

    fn forget(&self, target: NodeRef<'a>, value: Option<NodeRef<'a>>, state: &mut State) {
        let is_place = |part: Node<'a>| matches!(part.kind(), Kind::Name | Kind::Member | Kind::Index);
        let parts = target.descendants_until(is_place).filter(|part| is_place(*part));
        for place in parts.take(if is_place(target.node) { 1 } else { usize::MAX }).map(|part| target.at(part)) {
            let own = match place.kind() {
                Kind::Name if Arguments::Passed(&self.passed).passed(place).is_none() => name_term(place.text()),
                _ => self.term(place),
            };
            let inner = hiding_term(place).unwrap_or(own);
            if value.is_some_and(|value| self.term(value) == inner) {
                continue;
            }
            let is_literal = value.is_some_and(|value| is_scalar(value.node));
            let is_derived = value.is_some_and(|value| is_made_from(value.node, place.text()));
            let survives = |tie| match tie {
                Tie::Subject => false,
                Tie::Operand => is_literal,
                Tie::Object => is_literal || is_derived,
            };
            // A variable that hides another is not that subject, though a pattern that names it cannot tell them apart.
            let is_meant = |tested: &Tested| tested.term == inner || (tested.term == own && tested.tie != Tie::Subject);
            let is_undone = |tested: &Tested| is_meant(tested) && !survives(tested.tie);
            // `user = request.user` gives a shorter name to what was tested.
            let source = value.filter(|value| value.is(Kind::Member) && value.text() == place.text());
            let source = source.map(|value| self.term(value));
            let is_source = |tested: &Tested| Some(tested.term) == source && tested.tie != Tie::Subject;
            let is_renamed = |fact: &Fact| fact.tested.iter().any(is_source);
            state.facts.retain(|fact| is_renamed(fact) || !fact.tested.iter().any(is_undone));
        }
    }

    /// The local variable that a helper returns, and what a call of it knows that as: the name that it is stored under,
    /// or else the call itself.
    pub(super) fn returned_as(&self, call: NodeRef<'a>) -> Option<(NodePtr, NodeRef<'a>)> {
        let returned = || self.result_variable(call).filter(|variable| !is_parameter(*variable));
        let Some(variable) = self.sifted_variable(call).or_else(returned) else {
            return self.returned_in_a_field(call);
        };
        let mut holders = call.ancestors().take_while(|each| !each.is(Kind::Block));
        let holder = holders.find(|each| matches!(each.kind(), Kind::Let | Kind::Assign | Kind::Fits));
        let sides = holder
            .and_then(|it| ast::assignment(it).or(ast::Fits::cast(it).map(|fits| (fits.pattern(), fits.value()))));
        let Some((target, _)) = sides.filter(|(_, value)| unwrapped(*value) == call.node) else {
            return Some((variable.ptr(), call));
        };
        let name = match target.kind() {
            Kind::List => ast::List::of(target).elements().next()?,
            Kind::Call => call::arguments(target).next()?,
            _ => target,
        };
        let is_argument = call
            .descendants_until(|each| each.is(Kind::Function))
            .any(|each| each.is(Kind::Name) && each.text() == name.text());
        (name.is(Kind::Name) && !is_argument).then(|| (variable.ptr(), call.at(name)))
    }

    /// The same where the call's result is taken apart, as in `const { doc, error } = own(…)`.
    fn returned_in_a_field(&self, call: NodeRef<'a>) -> Option<(NodePtr, NodeRef<'a>)> {
        let (target, _) = ast::assignment(call.ancestors().find(|each| peel(*each) != call.node)?)?;
        let pairs = ast::Record::cast(call.at(target))?.entries().filter_map(ast::Pair::cast);
        let mut named = pairs.filter(|pair| pair.value().is(Kind::Name));
        named.find_map(|pair| Some((self.result_field(call, pair.key().text())?.ptr(), pair.value())))
    }

    fn result_variable(&self, call: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let [helper] = self.context.view.bodies(call)[..] else { return None };
        returned_variable(helper)
    }

    /// The helper's variable that is in a field of a call's result.
    fn result_field(&self, call: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        let call = call.at(peel(call.node));
        let [helper] = call.is(Kind::Call).then(|| self.context.view.bodies(call))?[..] else { return None };
        returned_field(helper, name).filter(|variable| !is_parameter(*variable))
    }

    /// A hash of an expression in which parameters and plain copies are replaced by what they hold.
    pub(super) fn term(&self, code: NodeRef<'a>) -> u64 {
        self.term_with(code, &mut Vec::new(), &mut Vec::new())
    }

    /// `trail` has the names that are being replaced, and `parts` gets the hash of each variable and member in it.
    fn term_with(&self, code: NodeRef<'a>, trail: &mut Vec<NodePtr>, parts: &mut Vec<u64>) -> u64 {
        let code = code.at(peel(code.node));
        let is_new = !trail.contains(&code.ptr());
        trail.push(code.ptr());
        let taken_out = destructured(code, Arguments::Passed(&self.passed)).filter(|_| is_new);
        let term = match (self.held(code).filter(|_| is_new), taken_out, ast::member(code.node)) {
            (Some(held), ..) => self.term_with(held, trail, parts),
            (_, Some((whole, Key::Field(name))), _)
                if !whole.is(Kind::Call) || self.result_field(whole, name).is_some() =>
            {
                self.member_term(whole, name, trail, parts)
            }
            (_, Some((whole, Key::Position(position))), _) if let Some(element) = element_of(whole, position) => {
                self.term_with(element, trail, parts)
            }
            (.., Some((object, name))) => self.member_term(code.at(object), name, trail, parts),
            _ if is_receiver(code) => 0,
            _ if let Some(term) = hiding_term(code) => term,
            _ => code.children().fold(hash_of((code.kind(), code.text())), |hash, part| {
                hash_of((hash, self.term_with(code.at(part), trail, parts)))
            }),
        };
        trail.pop();
        parts.extend(matches!(code.kind(), Kind::Name | Kind::Member | Kind::Index).then_some(term));
        term
    }

    fn member_term(&self, object: NodeRef<'a>, name: &str, trail: &mut Vec<NodePtr>, parts: &mut Vec<u64>) -> u64 {
        if let Some(variable) = self.result_field(own_value(object), name) {
            return self.term_with(variable, trail, parts);
        }
        let literal = self.held(object).unwrap_or(object);
        let entries = ast::Record::cast(literal).into_iter().flat_map(ast::Record::entries);
        match entries.filter_map(ast::Pair::cast).find(|pair| pair.key().text() == name) {
            Some(pair) => self.term_with(pair.value(), trail, parts),
            None => hash_of((name, self.term_with(object, trail, parts))),
        }
    }

    /// The expression that some code only passes on.
    fn held(&self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let view = self.context.view;
        let passed = Arguments::Passed(&self.passed).passed(code);
        if let Some((Meaning::Copies, operand)) = call::known(code.node) {
            return Some(code.at(operand));
        }
        if let Some(only) = only_outcome(code) {
            return Some(only);
        }
        if code.is(Kind::Call) {
            let variable = self.result_variable(code)?;
            let helper = ast::function::enclosing(variable.node)?;
            let mut bound = call::bind(code.node, helper).into_iter();
            let (argument, _) = bound.find(|(_, parameter)| ast::Param::of(*parameter).target() == variable.node)?;
            let is_untouched =
                variable.outline.variable(variable.node).is_some_and(|it| variable.outline.writes(it).count() == 1);
            return is_untouched.then(|| code.at(call::value_of(argument)));
        }
        let is_copy = |value: &NodeRef<'a>| {
            ast::last_name(value.node).is_some() || self.held(*value).is_some() || view.is_accessor(*value)
        };
        passed.or_else(|| code.is(Kind::Name).then(|| initial_value(view, code)).flatten().filter(is_copy))
    }
}

/// Whether a value is made from the whole of a variable, as `request.with_context(…)` is, and not found by a part of it.
fn is_made_from(value: Node<'_>, variable: &str) -> bool {
    let is_used_whole = |name: Node<'_>| match call::chained(name) {
        Some(method) => {
            let is_an_argument = method
                .ancestors()
                .take_while(|it| value.contains(*it))
                .any(|it| it.is(Kind::Call) && call::arguments(it).any(|argument| argument.contains(method)));
            !is_an_argument && getter_field(call::callee(method)).is_none()
        }
        None => name != value && !name.parent().is_some_and(|it| matches!(it.kind(), Kind::Member | Kind::Index)),
    };
    value.descendants().any(|each| each.is(Kind::Name) && each.text() == variable && is_used_whole(each))
}

/// The variable or member at a position of a list, as in `url, token = hook.url, hook.token`.
fn element_of(list: NodeRef<'_>, position: usize) -> Option<NodeRef<'_>> {
    let mut elements = ast::List::cast(list)?.elements().take_while(|it| !it.is(Kind::Spread));
    elements.nth(position).filter(|it| ast::last_name(it.node).is_some())
}

fn name_term(name: &str) -> u64 {
    hash_of((Kind::Name, name))
}

/// The term of a variable that hides another of its name in an inner block, unless it is made from that one.
fn hiding_term(name: NodeRef<'_>) -> Option<u64> {
    let variable = name.variable()?;
    let mut visible = variable.scope.lineage().take(2).filter_map(|scope| name.outline.variable_at(name.text(), scope));
    visible.find(|outer| *outer != variable && outer.is_local())?;
    let declarer = ast::declarer(variable.declaration)?;
    let value = ast::assignment(declarer).map(|(_, value)| value).or(ast::Fits::cast(declarer).map(ast::Fits::value))?;
    let is_the_outer = ast::root_of(unwrapped(value)).text() == name.text();
    (!is_the_outer).then(|| hash_of(name.at(variable.declaration).ptr()))
}

/// What a local variable was last given, or else the code itself.
fn own_value(code: NodeRef<'_>) -> NodeRef<'_> {
    last_write(code)
        .filter(|it| it.parent().and_then(ast::assignment).is_some())
        .and_then(|it| initializer(it).value)
        .unwrap_or(code)
}

/// The variable that a choice gives, if all its other branches leave.
fn only_outcome(choice: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let [only] = matches!(choice.kind(), Kind::If | Kind::Switch).then(|| outcomes(choice.node))?[..] else {
        return None;
    };
    only.is(Kind::Name).then(|| choice.at(only))
}

fn is_parameter(declaration: NodeRef<'_>) -> bool {
    ast::declarer(declaration.node).is_some_and(|declarer| declarer.is(Kind::Param))
}

/// A value without what only takes it out of a promise or a result.
fn unwrapped(value: Node<'_>) -> Node<'_> {
    let value = peel(value);
    match call::known(value) {
        Some((Meaning::Unwraps | Meaning::Demands | Meaning::Preserves, operand)) => unwrapped(operand),
        _ => value,
    }
}
