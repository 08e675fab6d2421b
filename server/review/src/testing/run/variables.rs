//! What variables hold, and what has been done to the objects in them.

use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_semantic::names::{Definition, is_receiver};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Modifiers, Node};

use super::Run;
use super::tables::Table;
use crate::code::{is_target, variable_of};
use crate::testing::model::names::{decorators, is_context};
use crate::testing::model::term::{Term, known, mix};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot<'a> {
    /// By its declaration.
    Variable(Node<'a>),
    /// A member of the test's own object, or a name that nothing declares.
    Field(&'a str),
}

/// The variable that an expression is, if it is one.
pub(super) fn slot(code: NodeRef<'_>) -> Option<Slot<'_>> {
    match code.kind() {
        Kind::Name => Some(match code.outline.variable(code.node) {
            Some(variable) => Slot::Variable(variable.declaration),
            None => Slot::Field(code.text()),
        }),
        Kind::Member if is_receiver(ast::Member::of(code).object()) => Some(Slot::Field(code.text())),
        _ => None,
    }
}

/// Tells objects apart, although two of them may be made alike.
fn object_key(value: &Term<'_>) -> u64 {
    if value.is(Kind::Name) { value.hash } else { mix((value.hash, value.origin)) }
}

/// Whether a function other than a test or its set-up assigns to a variable. It may be a stand-in that the code under
/// test calls.
fn has_other_writers(name: NodeRef<'_>) -> bool {
    let Some(variable) = variable_of(name) else { return false };
    let mut writers = name.outline.writes(variable).filter_map(function::enclosing);
    writers.any(|it| !it.contains(name.node) && !call::taking(it).is_some_and(ast::is_statement))
}

impl<'a> Run<'_, 'a> {
    pub(super) fn read(&mut self, code: NodeRef<'a>, slot: Slot<'a>) -> Term<'a> {
        if !self.values.contains_key(&slot) {
            // The placeholder ends a cycle of definitions.
            self.values.insert(slot, (Term::leaf(Kind::Name, code.text(), code), 0));
            let region = std::mem::take(&mut self.region);
            if let Some(value) = self.declared_value(code, slot) {
                self.values.insert(slot, (value, 0));
            }
            self.region = region;
        }
        let value = &self.values[&slot].0;
        let state = self.states.get(&object_key(value)).map_or(0, |state| state.wrapping_add(value.state));
        if !value.is(Kind::Name) {
            let is_spelled_out = value.is_constant() || value.is(Kind::Record);
            let may_have_changed = is_spelled_out && self.outcome.reaches_code && has_other_writers(code);
            return value.with_state(state.max(u64::from(may_have_changed)));
        }
        self.outcome.reaches_code |= !is_context(code) && !is_receiver(code);
        Term::leaf(Kind::Name, value.text.clone(), code).with_state(value.state).with_state(state)
    }

    /// The value of a variable that is declared outside the test.
    fn declared_value(&mut self, code: NodeRef<'a>, slot: Slot<'a>) -> Option<Term<'a>> {
        let declaration = match slot {
            Slot::Variable(declaration) => declaration,
            Slot::Field(name) => return self.imported_constant(code, name),
        };
        if matches!(declaration.kind(), Kind::Function | Kind::Class) {
            // A test's own fakes are part of its input.
            let state = if self.is_test_code(code.at(declaration)) { declaration.fingerprint() } else { 0 };
            return Some(Term::leaf(Kind::Name, code.text(), code).with_state(state));
        }
        let declarer = declaration.parent()?;
        if declarer.is(Kind::Import) {
            let original = ast::Import::of(declarer).imported().map(Node::text).filter(|name| *name != "default");
            let name = original.unwrap_or(code.text());
            return self.imported_constant(code, name).or_else(|| Some(Term::leaf(Kind::Name, name, code)));
        }
        let (target, value) = ast::assignment(declarer)?;
        let is_only_write = code.outline.writes(code.outline.variable(declaration)?).nth(1).is_none();
        let is_plain = target == declaration && value.present().is_some() && !ast::root_of(value).is(Kind::Load);
        if value.is(Kind::Function) && self.is_test_code(code.at(value)) {
            return Some(Term::leaf(Kind::Name, code.text(), code).with_state(value.fingerprint()));
        }
        // Another test may have written to its fields.
        let is_written_to = |name: Node<'_>| name.parent().is_some_and(|it| it.is(Kind::Member) && is_target(it));
        let is_shared_state = value.is(Kind::Record) && code.outline.uses(declaration).any(is_written_to);
        (is_plain && is_only_write && !is_shared_state && self.is_test_code(code.at(value)))
            .then(|| self.shared_value(code.at(value)))?
    }

    /// A constant or table that another test file declares.
    fn imported_constant(&mut self, code: NodeRef<'a>, name: &str) -> Option<Term<'a>> {
        let is_called = call::of_callee(code.node).is_some();
        match (!is_called && name.len() > 1).then(|| self.view.resolve(code))? {
            Definition::Value(value) if self.is_test_code(value) && function::enclosing(value.node).is_none() => {
                self.shared_value(value)
            }
            _ => None,
        }
    }

    /// `None` for an empty collection, which is there for other code to fill.
    fn shared_value(&mut self, value: NodeRef<'a>) -> Option<Term<'a>> {
        let value = self.evaluate(value);
        (!matches!(value.kind, Kind::List | Kind::Record) || !value.parts.is_empty()).then_some(value)
    }

    /// Gives a value to a variable, or its parts to the variables of a pattern.
    pub(super) fn bind(&mut self, target: NodeRef<'a>, value: &Term<'a>) {
        match (target.kind(), slot(target)) {
            (_, Some(slot)) => {
                let is_declaration = slot == Slot::Variable(target.node);
                let earlier = self.values.get(&slot).filter(|(_, at)| self.region != 0 && *at != self.region);
                let value = match earlier.filter(|_| !is_declaration) {
                    Some((earlier, _)) => Term::new(Kind::If, "", vec![earlier.clone(), value.clone()], target),
                    None => value.clone(),
                };
                self.values.insert(slot, (value, self.region));
            }
            (Kind::List, _) => {
                for (position, part) in target.children().enumerate() {
                    self.bind(target.at(part), &value.item(position, target.at(part)));
                }
            }
            (Kind::Record, _) => {
                for entry in target.children().filter_map(ast::Pair::cast) {
                    let field = self.field(value, entry.key().text(), target.at(*entry));
                    self.bind(target.at(entry.value()), &field);
                }
            }
            (Kind::Call, _) => {
                let wrapper = self.wrapper_of(target);
                for (position, part) in call::arguments(target.node).map(|part| target.at(part)).enumerate() {
                    self.bind(part, &wrapper.map_or_else(|| value.item(position, part), |it| value.member(it, part)));
                }
            }
            (Kind::Assign, _) => {
                let is_absent = value.is(Kind::Member) && value.is_constant();
                let value = if is_absent { self.evaluate(ast::Assign::of(target).value()) } else { value.clone() };
                self.bind(ast::Assign::of(target).target(), &value);
            }
            _ => {}
        }
    }

    /// A member of a value. A record that is written out, with no type of its own, has only the fields that it names.
    pub(super) fn field(&self, object: &Term<'a>, name: &str, at: NodeRef<'a>) -> Term<'a> {
        let is_row = object.is(Kind::Record) && object.state == 0 && object.parts.iter().all(|it| it.is(Kind::Pair));
        let is_called = call::of_callee(at.node).is_some();
        match is_row && object.text.is_empty() && object.entry(name).is_none() && !is_called && !name.starts_with('«')
        {
            true => Term::known(known::UNSET, Vec::new(), at),
            false => object.member(name, at),
        }
    }

    /// Records that the object which an expression lies in may have been changed, by a step with this hash.
    pub(super) fn touch(&mut self, mut code: NodeRef<'a>, step: u64) {
        let is_lent = code.has_modifier(Modifiers::REFERENCE);
        let slot = loop {
            match slot(code) {
                Some(slot) => break slot,
                None if let Some(selection) = ast::Selection::cast(code) => code = selection.object(),
                None if let Some(call) = ast::Call::cast(code) => code = call.callee(),
                None if code.is(Kind::Await) => code = ast::Unary::of(code).operand(),
                None => return,
            }
        };
        let Some((value, _)) = self.values.get(&slot).filter(|_| !is_context(code) && !is_receiver(code)) else {
            return;
        };
        let is_row = self.setting.rows.iter().any(|row| row.value.hash == value.hash && value.is(Kind::Record));
        let is_scalar = matches!(value.kind, Kind::String | Kind::Number | Kind::Bool | Kind::Null);
        if !is_row && (is_lent || !is_scalar) {
            let state = self.states.entry(object_key(value)).or_default();
            *state = mix((*state, step));
        }
    }

    /// Fills the parameters that no table does from the file's fixtures.
    pub(super) fn provide_parameters(&mut self, function: NodeRef<'a>, tables: &[Table<'a>]) {
        if !self.data.roles.contains_key(&Role::Fixture) {
            return;
        }
        for name in function::parameters(function.node).map(|parameter| ast::Param::of(parameter).target()) {
            let is_fixture = |each: &Node<'a>| {
                each.is(Kind::Function)
                    && decorators(*each).any(|decorator| self.data.lists(Role::Fixture, decorator.name))
            };
            let fixture = function.ancestors().find_map(|outer| {
                let declared = self.runner.fixtures.get(outer, || outer.children().filter(is_fixture).collect());
                declared.iter().copied().find(|each| each.text() == name.text() && *each != function.node)
            });
            if let Some(fixture) = fixture.filter(|_| !tables.iter().any(|table| table.fills(name.text()))) {
                let fixture = function.at(fixture);
                let opaque = Term::leaf(Kind::Name, name.text(), fixture).with_state(fixture.fingerprint());
                let value = self.follow(fixture, function.at(name), Vec::new());
                self.bind(
                    function.at(name),
                    &value.filter(|it| !it.is_literal || it.parts.len() > 1).unwrap_or(opaque),
                );
            }
        }
    }
}
