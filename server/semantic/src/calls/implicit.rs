//! The calls that the language makes by itself: of properties, resources, iterators, operators and the like.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Modifiers, Node};

use super::protocols::{Protocol, is_at_hand, is_iterable, protocols_at};
use crate::View;
use crate::names::Definition;
use crate::values::{Effort, Evaluator, Value, Values};
use crate::variables::initializer;

impl<'a> View<'a> {
    /// The functions that may run, with no call written, once a node has been evaluated.
    pub(super) fn implicit_calls(&self, code: NodeRef<'a>, effort: Effort) -> Vec<NodePtr> {
        let data = code.language().data();
        let implicit = &data.implicit;
        let mut found =
            Vec::from_iter(protocols_at(code.node).into_iter().flat_map(|it| self.run_by(it, code, effort)));
        if implicit.loops_over_functions && is_iterable(code.node) && !matches!(code.kind(), Kind::List | Kind::Record)
        {
            found.extend(Evaluator::new(self, effort).evaluate(code).functions());
        }
        if implicit.unpacks {
            found.extend(self.destructured_getters(code, effort));
        }
        match code.kind() {
            Kind::Member | Kind::Assign if implicit.properties => found.extend(self.accessors(code, effort)),
            Kind::Name if data.names_run_code => found.extend(self.run_by_naming(code)),
            Kind::Other if function::is_place_of_filters(code.node) => found.extend(self.inherited_filters(code)),
            Kind::Call | Kind::Record => found.extend(self.made_with(code, ast::Applied::of(code.node).head())),
            Kind::Throw => found.extend(code.children().flat_map(|value| self.made_with(code, value))),
            Kind::Propagate => found.extend(self.conversions_of_error(code)),
            // A struct with no fields is made by naming it.
            Kind::Let if data.modules().tree.is_some() => {
                found.extend(ast::Let::of(code).value().into_iter().flat_map(|value| self.made_with(code, value.node)))
            }
            _ => {}
        }
        found
    }

    fn run_by(&self, protocol: Protocol<'a>, at: NodeRef<'a>, effort: Effort) -> Vec<NodePtr> {
        let mut evaluator = Evaluator::new(self, effort);
        let object = at.at(protocol.object);
        if !protocol.is_incidental {
            let objects = evaluator.objects(object);
            return evaluator.methods_among(&objects, protocol.methods, at);
        }
        let has_one = |value: &&Value| protocol.methods.iter().any(|name| self.has_method(value, name, at));
        let objects = evaluator.evaluate(object);
        let objects = evaluator.without_parameters(objects);
        let objects: Values = objects.iter().filter(has_one).cloned().map(Values::from).collect();
        evaluator.methods_among(&objects, protocol.methods, at)
    }

    fn has_method(&self, object: &Value, name: &str, at: NodeRef<'a>) -> bool {
        let &Value::Object { class, .. } = object else { return false };
        let class = self.code(class);
        class.is(Kind::Class) && self.method_for(class, name, at).is_some()
    }

    /// The getters that run where an object is taken apart by its members' names.
    fn destructured_getters(&self, statement: NodeRef<'a>, effort: Effort) -> Vec<NodePtr> {
        let Some((target, value)) =
            assignment(statement.node).filter(|(target, value)| target.is(Kind::Record) && is_at_hand(*value))
        else {
            return Vec::new();
        };
        let mut evaluator = Evaluator::new(self, effort);
        let objects = evaluator.evaluate(statement.at(value));
        let objects = evaluator.without_parameters(objects);
        let is_method = |name: &&str| objects.iter().any(|it| self.has_method(it, name, statement));
        let names = target.children().filter_map(ast::key_text).filter(is_method);
        let mut methods = evaluator.methods_among(&objects, &Vec::from_iter(names.map(str::to_owned)), statement);
        methods.retain(|&method| self.code(method).has(Flags::GETTER));
        methods
    }

    /// The accessor of the current object, or the macro, that a bare name runs.
    fn run_by_naming(&self, name: NodeRef<'a>) -> Vec<NodePtr> {
        let is_local = name.outline.variable(name.node).is_some_and(ast::Variable::is_local);
        if is_local || name.has(Flags::BINDS) || call::of_callee(name.node).is_some() {
            return Vec::new();
        }
        let is_write = name.parent().and_then(assignment).is_some_and(|(target, _)| target == name.node);
        let is_meant =
            |it: &NodeRef<'a>| if is_write { it.has_modifier(Modifiers::SETTER) } else { it.has(Flags::GETTER) };
        let mut found = Vec::new();
        if name.language().data().implicit.properties {
            let classes = name.ancestors().filter(|it| it.is(Kind::Class)).flat_map(|it| self.lineage(name.at(it)));
            found.extend(classes.flat_map(|class| self.methods(class, Some(name.text()))));
        } else if !name.text().contains(char::is_lowercase)
            && let Definition::Function(rule) = self.resolve(name)
        {
            found.push(rule);
        }
        found.into_iter().filter(is_meant).map(NodeRef::ptr).collect()
    }

    /// The getters that reading a member runs, or the setters that an assignment does.
    fn accessors(&self, code: NodeRef<'a>, effort: Effort) -> Vec<NodePtr> {
        let is_write = code.is(Kind::Assign);
        let member = ast::Assign::cast(code.node).map_or(code.node, ast::Assign::target);
        let is_target = !is_write && member.parent().and_then(assignment).is_some_and(|(target, _)| target == member);
        if !member.is(Kind::Member) || is_target || call::of_callee(member).is_some() {
            return Vec::new();
        }
        let owner = ast::Member::of(code.at(member)).object();
        let suffix = &code.language().data().implicit.setter_suffix;
        // Where a setter has a name of its own, a getter is called like any other method.
        if !suffix.is_empty() {
            let mut evaluator = Evaluator::new(self, effort);
            let objects = if is_write { evaluator.objects(owner) } else { Values::default() };
            return evaluator.methods_among(&objects, &[format!("{}{suffix}", member.text())], code);
        }
        let mut found = Vec::new();
        for object in Evaluator::new(self, effort).objects(owner).iter() {
            if let &Value::Class(class) = object {
                let methods =
                    self.lineage(self.code(class)).into_iter().flat_map(|it| self.methods(it, Some(member.text())));
                found.extend(
                    methods
                        .filter(|it| !is_write && it.has(Flags::GETTER) && it.has(Flags::STATIC))
                        .take(1)
                        .map(NodeRef::ptr),
                );
            }
            let &Value::Object { class, is_exact } = object else { continue };
            let class = self.code(class);
            found.extend(self.described_by(class, member.text(), is_write));
            // A subclass may make a property of a plain field. For an interface, that would mean reading all its namesakes.
            let may_be_added = !is_write && !class.has(Flags::INTERFACE);
            if !class.is(Kind::Class) || !(may_be_added || self.method_for(class, member.text(), code).is_some()) {
                continue;
            }
            let getters = self.dispatch(class, is_exact, member.text(), code);
            if getters.is_empty() && may_be_added {
                found.extend(self.fallbacks(class, is_exact, code));
            }
            for getter in getters {
                let siblings = self.owning_class(getter).map(|it| self.methods(it, Some(member.text())));
                let siblings = siblings.unwrap_or_default();
                let has_getter = siblings.iter().any(|it| it.has(Flags::GETTER));
                let is_meant = |it: &&NodeRef<'a>| match is_write {
                    true => function::parameters(it.node).count() == 1 && (has_getter || siblings.len() == 1),
                    false => it.has(Flags::GETTER),
                };
                found.extend(siblings.iter().filter(is_meant).map(|it| it.ptr()));
            }
        }
        found
    }

    /// What runs for a field of a class whose value is a descriptor, or a property that a call makes.
    fn described_by(&self, class: NodeRef<'a>, name: &str, is_write: bool) -> Vec<NodePtr> {
        let implicit = &class.language().data().implicit;
        let methods = if is_write { &implicit.describes_set } else { &implicit.describes_get };
        if methods.is_empty() || !class.is(Kind::Class) {
            return Vec::new();
        }
        let field = self.lineage(class).into_iter().find_map(|it| self.declared_field(it, name));
        let Some(made) = field.and_then(|it| initializer(it).value).and_then(ast::Call::cast) else {
            return Vec::new();
        };
        let found = self.memo(("described by", made.ptr(), is_write), || {
            let (made, mut evaluator) = (self.code(made.ptr()), Evaluator::new(self, Effort::LOCAL));
            if implicit.makes_property.as_deref() == Some(call::callee(made.node).text()) {
                let accessor = call::value_of(call::argument(made.node, usize::from(is_write)));
                return evaluator.evaluate(made.at(accessor)).functions().collect();
            }
            let objects = evaluator.evaluate(made);
            evaluator.methods_among(&objects, methods, made)
        });
        found.to_vec()
    }

    /// The methods that answer for a member which a class neither declares nor assigns.
    fn fallbacks(&self, class: NodeRef<'a>, is_exact: bool, member: NodeRef<'a>) -> Vec<NodePtr> {
        let names = &member.language().data().implicit.missing_member;
        let methods = Vec::from_iter(names.iter().flat_map(|name| self.dispatch(class, is_exact, name, member)));
        let has_it = |class: NodeRef<'a>| {
            self.declared_field(class, member.text()).or_else(|| self.assigned_field(class, member.text())).is_some()
        };
        let is_missing = !methods.is_empty() && !self.lineage(class).into_iter().any(has_it);
        methods.into_iter().filter(|_| is_missing).map(NodeRef::ptr).collect()
    }

    /// What runs, besides a written constructor, because an object is made.
    fn made_with(&self, code: NodeRef<'a>, named: Node<'a>) -> Vec<NodePtr> {
        let implicit = &code.language().data().implicit;

        let may_be_class = ast::last_name(named).is_some_and(|name| name.starts_with(char::is_uppercase));
        let is_bare_throw = code.is(Kind::Throw) && ast::last_name(named).is_some();
        if !is_bare_throw && !may_be_class {
            return Vec::new();
        }
        let mut found = Vec::new();
        for value in self.values(code.at(named)).iter() {
            let &Value::Class(class) = value else { continue };
            let object = Values::from(Value::Object { class, is_exact: true });
            found.extend(Evaluator::new(self, Effort::LOCAL).methods_among(&object, &implicit.construct, code));
            let class = self.code(class);
            found.extend(self.initialised_fields(class).iter().filter(|_| code.has(Flags::CONSTRUCTS)));
            if is_bare_throw {
                found.extend(self.constructor(class, None).map(NodeRef::ptr));
            } else if implicit.base_constructors {
                let members = self.lineage(class).into_iter().skip(1).flat_map(|base| self.methods(base, None));
                let is_default =
                    |it: &NodeRef<'a>| it.has(Flags::CONSTRUCTS) && function::parameters(it.node).next().is_none();
                found.extend(members.filter(is_default).map(NodeRef::ptr));
            }
        }
        found
    }

    /// The blocks, and the fields with a call in their first value, that run each time that an object is made.
    fn initialised_fields(&self, class: NodeRef<'a>) -> Arc<Vec<NodePtr>> {
        self.memo(("initialised fields", class.ptr()), || {
            let runs_code = |field: &NodeRef<'a>| {
                let code = ast::Let::cast(field.node).map_or(Some(field.node), ast::Let::value);
                let has = |kind| code.is_some_and(|it| it.descendants().any(|part| part.is(kind)));
                !field.has(Flags::STATIC) && has(Kind::Call) && !has(Kind::Function)
            };
            let members = self.lineage(self.code(class.ptr())).into_iter().flat_map(|it| ast::Class::of(it).members());
            let has_initialisers = class.language().data().implicit.base_constructors;
            members
                .filter(|it| it.is(Kind::Let) || (has_initialisers && it.is(Kind::Block)))
                .filter(runs_code)
                .map(NodeRef::ptr)
                .collect()
        })
    }
}
