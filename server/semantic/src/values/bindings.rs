//! What a name is bound to: what each assignment, parameter or import that reaches it stores.

use smallvec::SmallVec;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, Variable, assignment, declarer, function};
use uphold_syntax::{Flags, Kind, Node, Scoping};

use super::containers::Key;
use super::{Evaluator, Value, Values};
use crate::behaviour::errors::errors_are_nullable;
use crate::names::{Definition, bound_receiver};
use crate::variables::reaching_writes;

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn name(&mut self, name: NodeRef<'a>) -> Values {
        if let Some(object) = self.implicit_receiver(name) {
            return self.member(object, name.text(), name);
        }
        match name.outline.variable(name.node) {
            Some(variable) => self.variable(name, variable),
            None => self.method_of_class_body(name).unwrap_or_else(|| self.declared(name)),
        }
    }

    /// The method that a name means where it stands in the body of a class, and in no function there.
    fn method_of_class_body(&self, name: NodeRef<'a>) -> Option<Values> {
        if name.language().data().scoping != Scoping::Function {
            return None;
        }
        let holder = name.ancestors().find(|it| matches!(it.kind(), Kind::Function | Kind::Class))?;
        let class = ast::Class::cast(name.at(holder))?;
        self.view.methods(*class, Some(name.text())).pop().map(|method| Value::Function(method.ptr()).into())
    }

    /// The object whose member a bare name is, in a language that leaves `this` out.
    fn implicit_receiver(&self, name: NodeRef<'a>) -> Option<Value> {
        let is_local = || name.outline.variable(name.node).is_some_and(Variable::is_local);
        if !name.language().data().implicit_receiver || (ast::call::of_callee(name.node).is_none() && is_local()) {
            return None;
        }
        let bound = bound_receiver(name).and_then(|it| self.view.written(name.at(it.declaration)).class());
        let around =
            name.ancestors().filter(|each| each.is(Kind::Class)).map(|class| self.view.whole_class(name.at(class)));
        let mut classes = bound.into_iter().chain(around);
        let class = classes.find(|class| self.view.class_member(*class, name.text(), name).is_some())?;
        Some(Value::Object { class: class.ptr(), is_exact: false })
    }

    fn variable(&mut self, at: NodeRef<'a>, variable: Variable<'a>) -> Values {
        let values: Values =
            reaching_writes(at, variable).into_iter().map(|write| self.written(at.at(write))).collect();
        let declaration = variable.declaration.parent().filter(|parent| parent.is(Kind::Let));
        self.within_declared_type(values, declaration.map(|declaration| at.at(declaration)))
    }

    /// Puts the type of a `Let`, a `Param` or a function's result in the place of what is not known of its value.
    pub(super) fn within_declared_type(&self, values: Values, declaration: Option<NodeRef<'a>>) -> Values {
        let is_vague = |value: &Value| matches!(value, Value::Unknown | Value::Outside);
        let declared_type = declaration.and_then(|it| Some(it.at(ast::declared_type(it.node)?)));
        let Some(declared_type) = declared_type.filter(|_| values.is_empty() || values.iter().any(is_vague)) else {
            return values;
        };
        match Value::from(self.view.instance_of(declared_type)) {
            Value::Unknown if !values.is_empty() => values,
            declared if values.is_empty() => declared.into(),
            declared => values.replace(|value| if is_vague(&value) { declared.clone() } else { value }.into()),
        }
    }

    /// What a declaration, or the target of an assignment, is given.
    pub(super) fn written(&mut self, write: NodeRef<'a>) -> Values {
        match write.kind() {
            Kind::Function if function::body(write.node).is_none() => return Values::default(),
            Kind::Function | Kind::Class => return self.evaluate(write),
            Kind::Namespace => return Value::Namespace(write.ptr()).into(),
            _ => {}
        }
        let Some(declarer) = declarer(write.node).map(|it| write.at(it)) else { return Value::Unknown.into() };
        let mut steps: SmallVec<[Node<'a>; 4]> = write.lineage().take_while(|each| *each != declarer.node).collect();
        let whole = match declarer.kind() {
            Kind::Import => return self.imported(declarer),
            Kind::Param if declarer.has(Flags::RECEIVER) => return Value::from(self.view.written(write)).into(),
            Kind::Param => {
                [Value::Parameter(declarer.ptr()).into(), self.visited_functions(declarer)].into_iter().collect()
            }
            Kind::Assign if !declarer.text().is_empty() => Value::Unknown.into(),
            Kind::Let | Kind::Assign => self.assigned(declarer),
            Kind::Fits => self.evaluate(ast::Fits::of(declarer).value()),
            Kind::Loop => {
                let items = ast::Loop::of(declarer).iterable().map(|it| self.items(it)).unwrap_or_default();
                // A key or an index usually stands before the item.
                let is_item =
                    steps.len() == 2 && steps[1].is(Kind::List) && steps[1].children().nth(1) == Some(write.node);
                if is_item && !items.iter().any(|item| matches!(item, Value::Literal(_))) {
                    return items;
                }
                items
            }
            _ => Value::Unknown.into(),
        };
        steps.reverse();
        steps.windows(2).fold(whole, |values, pair| self.destructured(values, write.at(pair[0]), pair[1]))
    }

    fn assigned(&mut self, statement: NodeRef<'a>) -> Values {
        let values = self.union(statement, assignment(statement.node).map(|(_, value)| value));
        if ast::is_resource(statement.node) { self.entered(values, statement) } else { values }
    }

    /// What one part of a target takes from the value of the whole.
    fn destructured(&mut self, whole: Values, target: NodeRef<'a>, part: Node<'a>) -> Values {
        match (target.kind(), part.kind()) {
            (Kind::List, Kind::Spread) => self.entries(whole, &Key::Any, target).held(),
            (Kind::List, _) => {
                let position = target.children().position(|each| each == part).unwrap_or_default();
                let follows_a_spread = target.children().take(position).any(|each| each.is(Kind::Spread));
                let key = if follows_a_spread { Key::Any } else { Key::Name(position.to_string().into()) };
                // The first of several results has the type of the whole.
                let stands_for_whole = position == 0 && target.language().data().error_values;
                whole.replace(|value| match value {
                    Value::Object { .. } | Value::Function(_) if stands_for_whole => value.into(),
                    Value::Parameter(_) if stands_for_whole && errors_are_nullable(target) => value.into(),
                    _ => self.entries(value.into(), &key, target),
                })
            }
            (Kind::Pair, _) => {
                let owners = self.without_parameters(whole);
                owners
                    .iter()
                    .map(|owner| self.member(owner.clone(), ast::Pair::of(target.node).key().text(), target))
                    .collect()
            }
            (Kind::Assign, _) => [whole, self.evaluate(ast::Assign::of(target).value())].into_iter().collect(),
            (Kind::Call, _) if ast::call::meaning(target.node).is_none() => Value::Unknown.into(),
            _ => whole,
        }
    }

    fn imported(&mut self, import: NodeRef<'a>) -> Values {
        let declared = ast::Import::of(import).local().map_or(Definition::Unknown, |it| self.view.written(it));
        match ast::imported_name(import.node) {
            Some(name) => self.exported(&self.view.import(import.file, import.text()).files, name, declared),
            None => Value::from(declared).into(),
        }
    }

    /// A top-level variable of one of some files. `declared` is what its name resolves to.
    pub(super) fn exported(&mut self, files: &[FileId], name: &str, declared: Definition<'a>) -> Values {
        let view = self.view;
        let holder = |&file: &FileId| {
            let module = (files.len() == 1 || view.mentions(file, name)).then(|| view.module(file).ok())??;
            let variable = module.outline.variable_at(name, module.node)?;
            let is_assigned = variable.declaration.parent().is_some_and(|parent| assignment(parent).is_some());
            (is_assigned || module.outline.writes(variable).nth(1).is_some()).then_some((module, variable))
        };
        let declared = Value::from(declared);
        let Some((module, variable)) = files.iter().find_map(holder) else { return declared.into() };
        let values = self.elsewhere(("module variable", module.file, name), |this| {
            this.variable(this.view.code(module.ptr()), variable)
        });
        values.replace(|value| if value == Value::Unknown { declared.clone() } else { value }.into())
    }
}
