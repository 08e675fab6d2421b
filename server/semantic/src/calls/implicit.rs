//! The calls that the language makes by itself: of properties, resources, iterators, operators and the like.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Flags, Kind, Modifiers, Node};

use crate::View;
use crate::names::Definition;
use crate::values::{Effort, Evaluator, Value, Values};

impl<'a> View<'a> {
    /// The functions that may run, with no call written, once a node has been evaluated.
    pub(super) fn implicit_calls(&self, code: NodeRef<'a>, effort: Effort) -> Vec<NodePtr> {
        let data = code.language().data();
        let (implicit, mut found) = (&data.implicit, Vec::new());
        let mut run = |object: Node<'a>, names: &[String]| {
            if !names.is_empty() && may_be_object(object) {
                let mut evaluator = Evaluator::new(self, effort);
                let objects = evaluator.objects(code.at(object));
                found.extend(evaluator.methods_among(&objects, names, code));
            }
        };
        match code.kind() {
            Kind::With => code.child(0).children().for_each(|resource| run(resource_value(resource), &implicit.exit)),
            Kind::Index => run(code.child(0), &implicit.index),
            Kind::Assign if code.child(0).is(Kind::Index) => run(code.child(0).child(0), &implicit.store),
            Kind::Template => code.children().for_each(|part| run(part, &implicit.format)),
            Kind::Binary | Kind::Assign => {
                let names = implicit.operators.get(code.text()).map_or(&[][..], Vec::as_slice);
                run(code.child(usize::from(code.text() == "in")), names);
            }
            Kind::Call if code.child(0).is(Kind::Name) => {
                let names = implicit.builtins.get(code.child(0).text()).map_or(&[][..], Vec::as_slice);
                run(code.child(1), names);
            }
            _ => {}
        }
        match code.parent() {
            Some(parent) if parent.is(Kind::Loop) && parent.child(1) == code.node => run(code.node, &implicit.iterate),
            _ if is_resource(code.node) => run(resource_value(code.node), &implicit.enter),
            _ => {}
        }
        match code.kind() {
            Kind::Member | Kind::Assign if implicit.properties => found.extend(self.accessors(code, effort)),
            Kind::Name if data.declared_namespaces => found.extend(self.run_by_naming(code)),
            Kind::Other if function::is_place_of_filters(code.node) => found.extend(self.inherited_filters(code)),
            Kind::Call | Kind::Record | Kind::Throw => found.extend(self.made_with(code, code.child(0))),
            // A struct with no fields is made by naming it.
            Kind::Let if data.modules().tree.is_some() => {
                found.extend(ast::Let::of(code).value().into_iter().flat_map(|value| self.made_with(code, value.node)))
            }
            _ => {}
        }
        found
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
        let member = if is_write { code.child(0) } else { code.node };
        let is_target = !is_write && member.parent().and_then(assignment).is_some_and(|(target, _)| target == member);
        if !member.is(Kind::Member) || is_target || call::of_callee(member).is_some() {
            return Vec::new();
        }
        let suffix = &code.language().data().implicit.setter_suffix;
        // Where a setter has a name of its own, a getter is called like any other method.
        if !suffix.is_empty() {
            let mut evaluator = Evaluator::new(self, effort);
            let objects = if is_write { evaluator.objects(code.at(member.child(0))) } else { Values::default() };
            return evaluator.methods_among(&objects, &[format!("{}{suffix}", member.text())], code);
        }
        let mut found = Vec::new();
        for object in Evaluator::new(self, effort).objects(code.at(member.child(0))).iter() {
            let &Value::Object { class, is_exact } = object else { continue };
            let class = self.code(class);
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

    /// The fields whose first value is worked out by a call, each time that an object is made.
    fn initialised_fields(&self, class: NodeRef<'a>) -> Arc<Vec<NodePtr>> {
        self.memo(("initialised fields", class.ptr()), || {
            let runs_code = |field: &NodeRef<'a>| {
                let has = |kind| {
                    ast::Let::of(field.node).value().is_some_and(|it| it.descendants().any(|part| part.is(kind)))
                };
                !field.has(Flags::STATIC) && has(Kind::Call) && !has(Kind::Function)
            };
            let members = self.lineage(self.code(class.ptr())).into_iter().flat_map(|it| ast::Class::of(it).members());
            members.filter(|it| it.is(Kind::Let)).filter(runs_code).map(NodeRef::ptr).collect()
        })
    }
}

fn may_be_object(node: Node<'_>) -> bool {
    matches!(ast::peel(node).kind(), Kind::Name | Kind::Member | Kind::Call | Kind::Index | Kind::Record)
}

fn is_resource(node: Node<'_>) -> bool {
    node.parent().is_some_and(|list| list.is(Kind::Group) && list.parent().is_some_and(|it| it.is(Kind::With)))
}

fn resource_value(resource: Node<'_>) -> Node<'_> {
    assignment(resource).map_or(resource, |(_, value)| value)
}

/// The names of the methods that run because an object is looped over or held as a resource.
pub(super) fn protocols_of(object: Node<'_>) -> Vec<&'static [String]> {
    let implicit = &object.file().language().data().implicit;
    let resource = object.parent().filter(|it| assignment(*it).is_some()).unwrap_or(object);
    match object.parent().and_then(ast::Loop::cast) {
        Some(each) if each.iterable() == Some(object) => vec![&implicit.iterate],
        _ if is_resource(resource) => vec![&implicit.enter, &implicit.exit],
        _ => Vec::new(),
    }
}
