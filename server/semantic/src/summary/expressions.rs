//! The terms of expressions, and the binding of targets and patterns.

use smol_str::format_smolstr;
use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Builtin, Flags, Kind, Meaning, Modifiers, Node};

use super::library::{builtin, listed};
use super::run::{Leaving, Runner, Slot, State};
use crate::behaviour::errors;
use crate::matching::initial_value;
use crate::names::{Definition, is_receiver};
use crate::symbolic::{Formula, Head, Relation, Space, TermId};

impl<'a> Runner<'_, 'a> {
    /// The value of an expression whose calls and branches have been run.
    pub(super) fn value(&mut self, code: NodeRef<'a>, state: &State) -> TermId {
        if let Some(&held) = state.slots.get(&Slot::Temporary(code.ptr())).or(state.slots.get(&Slot::Alias(code.ptr())))
        {
            return held;
        }
        let value = self.evaluate(code, state);
        self.note_origin(value, code);
        value
    }

    fn evaluate(&mut self, code: NodeRef<'a>, state: &State) -> TermId {
        self.space.formulas.spend(1);
        if let Some(constant) = self.constant(code, state) {
            return constant;
        }
        match code.kind() {
            Kind::Name => return self.variable(code, state),
            Kind::Function => return self.closure_term(code),

            Kind::Bool => return self.space.boolean((code.text() == "true").into()),
            Kind::Null => return self.space.null(),
            Kind::Call => return self.pure_call(code, state).unwrap_or_else(|| self.opaque_call(code, state)),
            Kind::Assign if code.text().is_empty() => return self.value(ast::Assign::of(code).target(), state),
            _ => {}
        }
        let parts: Vec<TermId> = code.children().map(|part| self.value(code.at(part), state)).collect();
        let is_verbatim = self.is_verbatim();
        let space = &mut self.space;
        match (code.kind(), ast::member(code.node), &parts[..]) {
            (_, Some((_, name)), &[object, ..]) => match listed(code, name) {
                Some(Builtin::Measures) => space.length(object),
                Some(Builtin::Zero) => space.integer(0),
                _ => {
                    let member = space.member(object, name);
                    state.slots.get(&Slot::Place(member)).copied().unwrap_or(member)
                }
            },
            (Kind::Index, _, &[whole, key]) => match space[key].text.parse() {
                Ok(position) if space.is(key, Kind::Number) => space.nth(whole, position).1,
                _ if is_verbatim => space.term(Head::Code(Kind::Index), "", parts),
                _ => space.map(key, &mut |space, key| space.term(Head::Code(Kind::Index), "", [whole, key])),
            },
            (Kind::Await | Kind::Tail, _, &[operand]) => operand,
            (Kind::Propagate, _, &[operand]) => space.payload(operand),
            (Kind::Not, _, &[operand]) => {
                let truth = space.truth(operand);
                let falsity = space.formulas.not(truth);
                space.boolean(falsity)
            }
            (Kind::Unary, _, &[operand]) if code.text() == "-" && space.is(operand, Kind::Number) => {
                space.leaf(Kind::Number, &format_smolstr!("-{}", space[operand].text))
            }
            (Kind::Binary | Kind::Assign, _, &[left, right]) => space.operate(code.text(), left, right),
            (kind, ..) => space.term(Head::Code(kind), code.text(), parts),
        }
    }

    fn variable(&mut self, name: NodeRef<'a>, state: &State) -> TermId {
        match slot_of(name).and_then(|slot| state.slots.get(&slot)) {
            Some(&held) => held,
            None if let Some(function) = nested_function(name) => self.closure_term(function),
            None if is_receiver(name) => self.space.term(Head::Receiver, "", []),
            None => {
                let global = self.space.term(Head::Global, name.text(), []);
                state.slots.get(&Slot::Place(global)).copied().unwrap_or(global)
            }
        }
    }

    /// The value of a named constant. A flag has its value unless something overrides it, as anything might.
    fn constant(&mut self, code: NodeRef<'a>, state: &State) -> Option<TermId> {
        let name = ast::last_name(code.node).filter(|_| !self.is_verbatim())?;
        let root = code.at(ast::root_of(code.node));
        let is_local = root.outline.variable(root.node).is_some_and(|variable| variable.is_local());
        if is_local || !root.is(Kind::Name) {
            return None;
        }
        let value = initial_value(self.view, code)?;
        if call::meaning(value.node) == Some(Meaning::Error) {
            return Some(self.space.term(Head::Error, name, []));
        }
        let value = Some(value).filter(|value| is_settled(*value))?;
        // A field's first value is only that.
        let declaration = value.parent().filter(|parent| parent.is(Kind::Let));
        let is_field = declaration.and_then(ast::function::class_of).is_some() || is_receiver(root);
        let is_fixed = declaration.is_some_and(|it| it.flags().intersects(Flags::CONSTANT | Flags::STATIC));
        if is_field && !is_fixed {
            return None;
        }
        let constant = self.value(value, state);
        if !value.is(Kind::Bool) {
            return Some(constant);
        }
        let is_overridden = self.space.holds(Relation::Overridden(name.into()), []);
        let flag = self.space.term(Head::Global, name, []);
        Some(self.space.choice(is_overridden, flag, constant))
    }

    pub(super) fn returned(
        &mut self,
        function: NodeRef<'a>,
        at: NodeRef<'a>,
        value: Option<NodeRef<'a>>,
        state: &State,
    ) -> TermId {
        let Some(value) = value else {
            let named = named_error(function).map(|name| self.value(name, state));
            return named.unwrap_or_else(|| self.space.null());
        };
        if at.is(Kind::Propagate) && !function.has(Flags::FALLIBLE) {
            return self.space.null();
        }
        let (result, error) = (self.value(value, state), self.space.error());
        let is_error = errors::errors_are_nullable(value) && self.is_error(errors::error_part(value));
        if is_error || at.is(Kind::Propagate) { self.with_status(result, error) } else { result }
    }

    /// Some results with another error.
    fn with_status(&mut self, results: TermId, status: TermId) -> TermId {
        self.space.map(results, &mut |space, results| match space[results].parts.split_last() {
            Some((_, others)) if space.is(results, Kind::List) => space.list([others, &[status]].concat()),
            _ => status,
        })
    }

    /// A deferred call sees the error that is being returned in the variable that its function declares for that.
    pub(super) fn write_named_error(&mut self, function: NodeRef<'a>, results: TermId, state: &mut State) {
        if let Some(name) = named_error(function) {
            let status = self.space.status(results);
            self.bind(name, status, state);
        }
    }

    /// And it may put another there.
    pub(super) fn read_named_error(&mut self, function: NodeRef<'a>, state: &mut State) {
        let results = state.slots.get(&Slot::Outcome).copied().filter(|_| state.leaving == Leaving::Returned);
        if let Some((name, results)) = named_error(function).zip(results) {
            let status = self.value(name, state);
            if status != self.space.status(results) {
                state.slots.insert(Slot::Outcome, self.with_status(results, status));
            }
        }
    }

    /// Also a call that wraps an error, or that words one for a branch's early exit.
    fn is_error(&self, value: NodeRef<'a>) -> bool {
        let wraps_one = || {
            let is_outside = call::meaning(value.node).is_none() && self.helper(value).is_none();
            is_outside && call::arguments(value.node).any(|argument| errors::is_used_as_an_error(value.at(argument)))
        };
        let is_followed = value.is(Kind::Call) && self.helper(value).is_some();
        let is_unset = || !self.is_verbatim() && self.view.is_unset(value);
        (!is_followed && errors::is_surely_an_error(value) && !is_unset()) || (value.is(Kind::Call) && wraps_one())
    }

    /// A thrown value. One that is made on the spot is known by its class and that class's bases.
    pub(super) fn exception(&mut self, thrown: Option<NodeRef<'a>>, state: &State) -> TermId {
        let Some(thrown) = thrown else {
            return state.slots.get(&Slot::Outcome).copied().unwrap_or_else(|| self.space.error());
        };
        let class = if thrown.is(Kind::Call) { thrown.at(call::callee(thrown.node)) } else { thrown };
        let is_held = slot_of(class).is_some_and(|slot| state.slots.contains_key(&slot));
        let Some(name) = ast::last_name(class.node).filter(|_| !is_held) else { return self.value(thrown, state) };
        let mut names = vec![name];
        if let Some(Definition::Class(class)) = (!self.is_verbatim()).then(|| self.view.resolve(class)) {
            let classes = self.view.bases(class).into_iter().chain([class]);
            let bases = classes.flat_map(|class| ast::Class::of(class).bases());
            names.extend(bases.filter_map(|base| ast::last_name(ast::Type::cast(base)?.path()?.node)));
        }
        let names: Vec<TermId> = names.into_iter().map(|name| self.space.leaf(Kind::String, name)).collect();
        self.space.term(Head::Error, "", names)
    }

    /// The value of a variable that is declared with none. One whose address is taken is filled by other code.
    pub(super) fn unassigned(&mut self, target: NodeRef<'a>) -> TermId {
        let is_filled = |name: Node<'a>| {
            let is_a_receiver = self.is_verbatim() && name.parent().is_some_and(|it| it.is(Kind::Member));
            name.has_modifier(Modifiers::REFERENCE) || is_a_receiver
        };
        let is_filled = target.is(Kind::Name) && target.outline.uses(target.node).any(is_filled);
        if is_filled { self.space.term(Head::Global, target.text(), []) } else { self.space.null() }
    }

    pub(super) fn bind(&mut self, target: NodeRef<'a>, value: TermId, state: &mut State) {
        match target.kind() {
            Kind::Name => {
                let value = self.unsettled(target, value).unwrap_or(value);
                state.slots.extend(slot_of(target).map(|slot| (slot, value)));
            }
            Kind::Member => {
                let object = self.value(ast::Member::of(target).object(), state);
                state.slots.insert(Slot::Place(self.space.member(object, target.text())), value);
            }
            Kind::Assign => self.bind(ast::Assign::of(target).target(), value, state),
            Kind::Let => self.bind(ast::Let::of(target).target(), value, state),
            Kind::Call => {
                let payload = self.space.payload(value);
                ast::Call::of(target).arguments().for_each(|inner| self.bind(inner, payload, state));
            }
            Kind::Record => {
                for pair in ast::Record::of(target).entries().filter_map(ast::Pair::cast) {
                    let field = self.space.member(value, pair.key().text());
                    self.bind(pair.value(), field, state);
                }
            }
            Kind::List => {
                for (position, part) in ast::List::of(target).elements().enumerate() {
                    let is_status = errors::errors_are_nullable(target) && part.end() == target.end();
                    let own = if is_status { self.space.status(value) } else { self.space.element(value, position) };
                    self.bind(part, own, state);
                }
            }
            _ => {}
        }
    }

    pub(super) fn fits(&mut self, value: TermId, pattern: NodeRef<'a>, state: &State) -> Formula {
        let parts = || pattern.children().map(|part| pattern.at(part));
        match (pattern.kind(), call::known(pattern.node)) {
            (Kind::Name, _) if pattern.has(Flags::BINDS) || pattern.text() == "_" => Formula::TRUE,
            (_, Some((Meaning::Error, _))) => self.space.absent(value),
            (_, Some((Meaning::Success | Meaning::Present, inner))) => {
                let (is_absent, payload) = (self.space.absent(value), self.space.payload(value));
                let holds = self.fits(payload, pattern.at(inner), state);
                self.space.formulas.without(holds, is_absent)
            }
            (Kind::Other, _) if pattern.text() == "or_pattern" => parts().fold(Formula::FALSE, |any, part| {
                let fits = self.fits(value, part, state);
                self.space.formulas.or(any, fits)
            }),
            (Kind::List, _) => parts().enumerate().fold(Formula::TRUE, |all, (position, part)| {
                let element = self.space.element(value, position);
                let fits = self.fits(element, part, state);
                self.space.formulas.and(all, fits)
            }),
            // A variant is known by its name, whatever its parts are bound to.
            (Kind::Call | Kind::Record, _) if pattern.descendants().any(|each| each.has(Flags::BINDS)) => {
                let variant = self.value(ast::Applied::of(pattern).head(), state);
                self.space.equal(value, variant)
            }
            _ => {
                let wanted = self.value(pattern, state);
                self.space.equal(value, wanted)
            }
        }
    }
}

impl Space {
    fn operate(&mut self, operator: &str, left: TermId, right: TermId) -> TermId {
        let (holds, is_negated) = match (operator, self.number(left), self.number(right)) {
            ("==", ..) => (self.equal(left, right), false),
            ("<" | ">=", ..) => (self.less(left, right), operator == ">="),
            (">" | "<=", ..) => (self.less(right, left), operator == "<="),
            ("in", ..) => (self.contains(right, left), false),
            ("instanceof", ..) => (self.is_instance(left, &self[right].text.clone()), false),
            ("+", Some(left), Some(right)) => return self.leaf(Kind::Number, &format_smolstr!("{}", left + right)),
            ("*", Some(left), Some(right)) => return self.leaf(Kind::Number, &format_smolstr!("{}", left * right)),
            _ => return self.term(Head::Code(Kind::Binary), operator, [left, right]),
        };
        let holds = if is_negated { self.formulas.not(holds) } else { holds };
        self.boolean(holds)
    }

    pub(super) fn is_instance(&mut self, value: TermId, class: &str) -> Formula {
        self.test(value, &mut |space, value| match space[value].head {
            Head::Error if !space[value].parts.is_empty() => {
                space[value].parts.iter().any(|&name| space[name].text == class).into()
            }
            _ => space.holds(Relation::Instance(class.into()), [value]),
        })
    }
}

/// The function that a name refers to, if it is declared inside another.
fn nested_function(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.outline.variable(name.node).filter(|variable| variable.is_local())?;
    name.outline.writes(variable).next_back().filter(|write| write.is(Kind::Function)).map(|it| name.at(it))
}

/// The variable that a function declares for the error that it returns.
fn named_error(function: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let error_type =
        function.language().data().words.error_type.as_deref().filter(|_| function.has(Flags::FALLIBLE))?;
    let (heading, body) = (ast::Function::of(function).result_type()?, ast::Function::of(function).body()?);
    let declarations = ast::Block::of(body).statements().map_while(ast::Let::cast);
    let mut results = declarations.filter(|each| each.span().start < heading.span().end);
    results.find(|each| each.declared_type().is_some_and(|it| it.text() == error_type)).map(|each| each.target())
}

pub(super) fn slot_of(name: NodeRef<'_>) -> Option<Slot> {
    let variable = name.is(Kind::Name).then(|| name.outline.variable(name.node)).flatten()?;
    Some(Slot::Variable(name.at(variable.declaration).ptr()))
}

/// Whether a variable's first value is likely to be its only one: a literal, or a collection that starts with some.
fn is_settled(value: NodeRef<'_>) -> bool {
    let is_literal = |kind| matches!(kind, Kind::String | Kind::Number | Kind::Bool);
    match value.kind() {
        Kind::Binary | Kind::Unary => value.children().all(|part| is_settled(value.at(part))),
        Kind::List => value.size() > 1 && !value.descendants().any(|each| each.is(Kind::Call)),
        Kind::Call => builtin(value).is_some_and(|(builtin, operands)| {
            matches!(builtin, Builtin::Lists | Builtin::Collects) && !operands.is_empty()
        }),
        kind => is_literal(kind),
    }
}
