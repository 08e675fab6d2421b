//! What a variable holds, and what a call returns.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, Variable, assignment, call, declarer, function};
use uphold_syntax::{Flags, Kind, Meaning, Modifiers, Node};

use super::resolve::{Definition, Resolver};
use super::types::widened;

/// How many of a function's returns are read for its type.
const MAX_RETURNS: usize = 4;

impl<'a> Resolver<'_, 'a> {
    /// What a variable holds where `at` uses it.
    pub fn variable(&mut self, at: NodeRef<'a>, variable: Variable<'a>) -> Definition<'a> {
        // Code in another function runs after all of the variable's scope has.
        let sees_all = at.is(Kind::Module) || function::enclosing(at.node) != variable.function();
        let end = if sees_all { at.root().end() } else { at.id() };
        let mut in_force = at.outline.writes_before(variable, end).filter(|write| {
            let is_signature = write.is(Kind::Function) && function::body(*write).is_none();
            let is_fallback = write.ancestors().any(|each| each.is(Kind::Catch) && !each.contains(at.node));
            let is_done =
                write.parent().is_some_and(|parent| assignment(parent).is_none_or(|_| parent.end() <= at.id()));
            !is_placeholder(*write) && !is_signature && !is_fallback && (sees_all || is_done)
        });
        let write = in_force.next_back().unwrap_or(variable.declaration);
        let found = self.written(at.at(write));
        let says_little = matches!(found, Definition::Unknown | Definition::Outside | Definition::Inferred(_));
        if !says_little || write == variable.declaration || !variable.declaration.is(Kind::Name) {
            return found;
        }
        let declared = self.unspelled(|this| this.written(at.at(variable.declaration)));
        let may_be_skipped = !write.ancestors().find(|each| each.is(Kind::Block)).is_none_or(|it| it.contains(at.node));
        let has_type = declarer(variable.declaration)
            .and_then(ast::Declaration::cast)
            .is_some_and(|it| it.declared_type().is_some());
        match declared {
            Definition::Unknown
                if may_be_skipped && found.is_merely_outside() && !is_placeholder(variable.declaration) =>
            {
                declared
            }
            _ if found == Definition::Unknown => declared,
            Definition::Instance(_) | Definition::Inferred(_) if has_type || may_be_skipped => declared.holding(found),
            _ => found,
        }
    }

    /// What a declaration, or the target of an assignment, is given.
    pub fn written(&mut self, write: NodeRef<'a>) -> Definition<'a> {
        match write.kind() {
            Kind::Function | Kind::Class | Kind::Namespace => return self.declared(write),
            _ if self.out_of_steps() => return Definition::Unknown,
            _ => {}
        }
        let Some(declarer) = declarer(write.node).map(|declarer| write.at(declarer)) else {
            return Definition::Unknown;
        };
        let class = || declarer.ancestors().find(|each| each.is(Kind::Class)).map(|class| write.at(class));
        match declarer.kind() {
            Kind::Import => return self.hidden_by_wildcard(declarer).unwrap_or_else(|| self.import(declarer)),
            Kind::Param
                if declarer.has(Flags::RECEIVER)
                    && function::enclosing(declarer.node).and_then(function::class_of).is_some() =>
            {
                return self.receiver(declarer, false);
            }
            Kind::Let if value_of(declarer).is_none() && declarer.has_modifier(Modifiers::ENUM) => {
                return class().map_or(Definition::Unknown, Definition::Instance);
            }
            _ => {}
        }
        let declared = write.written_type().map(|written| self.value_of_type(write, written));
        if let Some(declared) = declared.filter(|declared| *declared != Definition::Unknown) {
            return declared;
        }
        // `const { save } = store` goes by the name `store.save`.
        let record = write.parent().filter(|pair| pair.is(Kind::Pair)).and_then(Node::parent);
        let is_selected = record.is_some_and(|it| {
            it.parent() == Some(declarer.node) && ast::Record::cast(it).is_some_and(|it| it.type_path().is_none())
        });
        if is_selected && let (Some(value), Some(pair)) = (value_of(declarer), write.parent()) {
            let selected = self.select(value, ast::Pair::of(pair).key().text(), false);
            if selected != Definition::Unknown
                || ast::Declaration::cast(declarer).is_none_or(|it| it.declared_type().is_none())
            {
                return selected;
            }
        }
        self.part_of(write, declarer.node, &|this| this.given_by(declarer))
    }

    /// What the whole target of a statement, parameter or clause gets.
    fn given_by(&mut self, declarer: NodeRef<'a>) -> Definition<'a> {
        if let Some(each) = ast::Loop::cast(declarer) {
            return self.iterated(each);
        }
        if let Some(catch) = ast::Catch::cast(declarer) {
            return self.caught(catch);
        }
        let value = value_of(declarer).filter(|value| !value.is(Kind::Null));
        let held = value.map_or(Definition::Unknown, |value| self.evaluate(value));
        match ast::Declaration::cast(declarer).and_then(ast::Declaration::declared_type) {
            Some(declared) => self.instance_of(declared).holding(held),
            None if ast::is_resource(declarer.node) => self.entered(held),
            None if declarer.is(Kind::Param) && value.is_none() => self.passed(declarer).unwrap_or(held),
            None => held,
        }
    }

    /// What a call returns.
    pub(super) fn result(&mut self, call: NodeRef<'a>) -> Definition<'a> {
        if let Some((Meaning::Selects, object)) = call::known(call.node)
            && call::argument(call.node, 1).is(Kind::String)
        {
            return self.select(call.at(object), call::argument(call.node, 1).text(), false);
        }
        if let Some(operand) = call::handed_back(call.node) {
            return self.handed_back(call, call.at(operand));
        }
        if let Some(wrapped) = call::wrapped_function(call.node)
            && !(call::makes_an_object(call.node) && matches!(self.callee_of(call).1, Definition::Class(_)))
        {
            return Definition::Function(call.at(wrapped));
        }
        let (owner, mut callee) = self.callee_of(call);
        if let Definition::Module { from, spelled, .. } = &callee {
            callee = match self.is_outside_module(*from, spelled) {
                true => Definition::Outside,
                false => self.aside(|this| this.default_export(*from, spelled)).unwrap_or(Definition::Unknown),
            };
        }
        match callee {
            Definition::Class(class) => self.constructed(class, call),
            Definition::Function(function) => {
                let substitution = self.substitution.calling(owner, call, function);
                self.substituting(substitution, |this| this.returned(function))
            }
            Definition::Instance(class) if self.makes_an_object(call, class) => self.constructed(class, call),
            Definition::Inherited(_) => callee,
            Definition::Outside | Definition::Unknown => {
                let described = self.described_result(call, &owner).or_else(|| self.listed_result(call));
                let is_method = call::callee(call.node).is(Kind::Member);
                match described {
                    Some(described) => described,
                    None if callee == Definition::Unknown => callee,
                    None => self.outside_result(call, if is_method { &owner } else { &callee }),
                }
            }
            _ => self.called(&callee),
        }
    }

    /// What a call is made on, and what it calls.
    pub(super) fn callee_of(&mut self, call: NodeRef<'a>) -> (Definition<'a>, Definition<'a>) {
        let callee = call.at(call::callee(call.node));
        self.aside(|this| {
            this.call = Some(call);
            let Some(member) = ast::Member::cast(callee) else {
                let is_own = callee.language().data().implicit_receiver;
                return (if is_own { this.receiver(call, false) } else { Definition::Unknown }, this.evaluate(callee));
            };
            this.selection(member.object(), callee.text(), callee.has(Flags::PATH))
        })
    }

    /// Whether a call of what resolves to an object makes one: `cls(…)`, `Self(…)` or an enum's variant.
    fn makes_an_object(&self, call: NodeRef<'a>, class: NodeRef<'a>) -> bool {
        let (data, callee) = (call.language().data(), call::callee(call.node).text());
        let is_own_class = data.words.class_receiver.iter().chain(&data.receivers).any(|name| name == callee);
        is_own_class || class.has_modifier(Modifiers::ENUM)
    }

    /// The result of a call that hands its operand back, or what the operand holds.
    fn handed_back(&mut self, call: NodeRef<'a>, operand: NodeRef<'a>) -> Definition<'a> {
        let value = self.evaluate(operand);
        let is_method = call::receiver(call.node) == Some(operand.node);
        if !is_method || matches!(value, Definition::Value(_) | Definition::Function(_)) {
            return value;
        }
        let is_library = value.head().is_some() && value.class().is_none();
        let described = is_library.then(|| self.described_result(call, &value)).flatten();
        described.or_else(|| self.listed_result(call)).unwrap_or(value)
    }

    pub fn returned(&mut self, function: NodeRef<'a>) -> Definition<'a> {
        let declared = ast::Function::of(function).result_type().map(|result| self.instance_of(result));
        match declared {
            // Looking past one declared type after another finds nothing.
            Some(typed) if !typed.is_vague() || self.is_inferring => typed,
            _ => {
                let values = function::results(function.node).take(MAX_RETURNS).map(|value| function.at(value));
                let outer = std::mem::replace(&mut self.is_inferring, true);
                // One of several returns says little about the value, unless it has members.
                let found = widened(self.unspelled(|this| this.first_known(values)));
                self.is_inferring = outer;
                declared.unwrap_or(Definition::Unknown).holding(found)
            }
        }
    }
}

/// Whether a write gives no value, or only a null one.
fn is_placeholder(write: Node<'_>) -> bool {
    write.parent().and_then(assignment).is_some_and(|(_, value)| matches!(value.kind(), Kind::Null | Kind::Missing))
}

/// The expression that a statement, parameter or clause gives to its target.
fn value_of(declarer: NodeRef<'_>) -> Option<NodeRef<'_>> {
    match declarer.kind() {
        Kind::Param | Kind::Let => ast::Declaration::of(declarer).value(),
        Kind::Assign if declarer.text().is_empty() => Some(ast::Assign::of(declarer).value()),
        Kind::Fits => Some(ast::Fits::of(declarer).value()),
        Kind::Case => ast::Switch::cast(declarer.at(declarer.parent()?))?.subject(),
        _ => None,
    }
}
