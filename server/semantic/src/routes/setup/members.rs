//! The fields and methods of objects, classes, modules and routers.

use std::rc::Rc;

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::{Framework, Makes};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind};

use super::{Arguments, Closure, Frame, GLOBALS, Interpreter, Object, Outside, RouterId, Shape, Value};
use crate::libraries::with_member;
use crate::routes::path::COMPUTED;
use crate::variables::{fields, initializer};

/// The field in which an object keeps the router that its class inherits from.
const BASE: &str = "";

impl<'a> Interpreter<'_, 'a> {
    /// `at` is the code that selects it.
    pub(super) fn member(&mut self, object: &Value, name: &str, at: NodeRef<'a>) -> Value {
        if self.is_serving_method(object, name, at) {
            return object.clone();
        }
        match &object.shape {
            Shape::Module(from, spelled) => return self.module_member(*from, spelled, name, at),
            Shape::Router(router) => return self.router_member(*router, name),
            Shape::Either(all) => {
                let members: Vec<Value> = all.iter().map(|each| self.member(each, name, at)).collect();
                let method = members.iter().find(|it| matches!(it.shape, Shape::Method(..))).cloned();
                return method.unwrap_or_else(|| Value::either(members));
            }
            Shape::Each(list) => {
                // A list may hold "any item of itself", so it is empty while its items are looked at.
                let items = std::mem::take(&mut self.lists[*list]);
                let members = items.iter().map(|each| self.member(each, name, at)).collect();
                self.lists[*list] = items;
                self.lists.push(members);
                return Shape::Each(self.lists.len() - 1).into();
            }
            Shape::Outside(outside) if name != "default" => {
                let names = with_member(outside.names.clone(), name);
                return Value::outside(Outside { names, ..Outside::default() });
            }
            Shape::Text(_) | Shape::List(_) | Shape::Nothing => return Value::default(),
            Shape::Function(_) => {
                let has_method = |it: &&Framework| it.handler_layers.iter().any(|method| method == name);
                if let Some(framework) = self.frameworks().into_iter().find(has_method) {
                    let router = self.new_router(framework, Makes::Router, at.ptr());
                    self.add(router, self.endpoint(object.clone(), at.ptr()));
                    return Shape::Method(router, name.into()).into();
                }
            }
            _ => {}
        }
        if let Some(member) = self.own_member(object, name) {
            return member;
        }
        if let Some(router) = self.embedded_router(object) {
            return self.router_member(router, name);
        }
        match name {
            "default" => object.clone(),
            _ if at.is(Kind::Member) => self.unseen_member(at),
            _ => Value::default(),
        }
    }

    /// Whether a member is the method by which a router or a function serves, and is handed on in its place.
    fn is_serving_method(&self, object: &Value, name: &str, at: NodeRef<'a>) -> bool {
        self.project.frameworks.iter().any(|it| it.handler_methods.iter().any(|method| method == name))
            && call::of_callee(at.node).is_none()
            && !matches!(object.shape, Shape::Object(_))
            && self.is_handler(object)
    }

    /// A member whose object has not been seen to get it.
    fn unseen_member(&mut self, at: NodeRef<'a>) -> Value {
        let resolved = self.resolved(at);
        let declaration = self.view.declaration(at).filter(|_| matches!(resolved.shape, Shape::Outside(_)));
        let typed = declaration.map(|field| self.once(field.ptr(), |this| this.by_type(at)));
        typed.filter(|it| it.router().is_some()).unwrap_or(resolved)
    }

    pub fn router_member(&mut self, router: RouterId, name: &str) -> Value {
        let stored = self.ancestry(router).find_map(|each| self.objects[each.members?].field(name)).cloned();
        let is_alias = name == "default" || self.routers[router.0].framework.aliases.iter().any(|it| it == name);
        stored
            .unwrap_or_else(|| if is_alias { Shape::Router(router) } else { Shape::Method(router, name.into()) }.into())
    }

    /// The router that an object inherits from or embeds.
    pub fn embedded_router(&self, object: &Value) -> Option<RouterId> {
        let Shape::Object(object) = object.shape else { return None };
        let object = &self.objects[object];
        let bases = ast::Class::of(self.view.code(object.class?)).bases();
        let mut names = bases.filter_map(|base| base.node.written_type()?.name()).chain([BASE]);
        names.find_map(|name| object.field(name)?.router())
    }

    /// A field or a method of one of the repository's objects or classes.
    pub fn own_member(&mut self, object: &Value, name: &str) -> Option<Value> {
        let class = match object.shape {
            Shape::Class(class) => class,
            Shape::Object(index) => match self.objects[index].field(name) {
                Some(field) if !matches!(field.shape, Shape::Unknown) => return Some(field.clone()),
                _ if name == COMPUTED => return Some(Value::default()),
                _ => self.objects[index].class?,
            },
            _ => return None,
        };
        let class = self.view.code(class);
        if let Some(method) = self.view.method(class, name) {
            let bound = self.bound(method, object);
            return Some(if method.has(Flags::GETTER) {
                self.invoke(&bound, Arguments::default(), method)
            } else {
                bound
            });
        }
        let field = self.view.field(class, name)?;
        let given = initializer(field).value.filter(|_| function::enclosing(field.node).is_none())?;
        Some(match object.shape {
            Shape::Object(index) if !field.parent().is_some_and(|it| it.has(Flags::STATIC)) => {
                self.objects[index].fields.push((name.into(), Shape::Nothing.into()));
                let frame = self.frame_with(Some(object.clone()));
                let value = self.evaluate(given, frame);
                self.objects[index].fields.push((name.into(), value.clone()));
                value
            }
            _ => self.once(field.ptr(), |this| this.evaluate(given, GLOBALS)),
        })
    }

    fn frame_with(&mut self, this: Option<Value>) -> usize {
        self.frames.push(Frame { this, ..Frame::default() });
        self.frames.len() - 1
    }

    /// A method with its object, inside its decorators.
    pub fn bound(&mut self, method: NodeRef<'a>, object: &Value) -> Value {
        let this = Some(Rc::new(object.clone()));
        let bare = Shape::Function(Closure { function: method.ptr(), frame: GLOBALS, this, is_result: false });
        if method.has(Flags::GETTER) { bare.into() } else { self.decorated(method, bare.into(), GLOBALS) }
    }

    pub(super) fn store(&mut self, object: &Value, name: &str, value: Value, at: NodeRef<'a>) {
        match object.shape {
            Shape::Object(index) => {
                let kept = self.objects[index].field(name).filter(|_| self.is_undecided()).cloned();
                let value = if let Some(kept) = kept { Value::either([value, kept]) } else { value };
                self.objects[index].fields.push((name.into(), value));
            }
            Shape::Router(router) => {
                self.call_method(router, &format!("{name}="), Arguments::of([value.clone()]), at);
                self.members_of(router).fields.push((name.into(), value));
            }
            _ => self.let_escape(&value),
        }
    }

    pub fn construct(&mut self, class: NodePtr, arguments: Arguments, at: NodeRef<'a>) -> Value {
        let object = self.object(Object { class: Some(class), fields: Vec::new() });
        let class = self.view.code(class);
        if self.project.wiring.contains(&class.ptr()) {
            self.entered.extend(Some(class.ptr()).filter(|_| at != class));
            for field in fields(class).filter(|field| field.is(Kind::Name)) {
                self.own_member(&object, field.node.text());
            }
        }
        match self.view.constructor(class, Some(at).filter(|at| at.is(Kind::Call))) {
            Some(constructor) => {
                let this = Some(Rc::new(object.clone()));
                self.run(
                    &Closure { function: constructor.ptr(), frame: GLOBALS, this, is_result: false },
                    arguments,
                    at,
                );
            }
            None => self.construct_base(&object, arguments, at),
        }
        let Shape::Object(index) = object.shape else { return object };
        // Its constructor may reach the base's in a way that is not followed.
        if self.objects[index].field(BASE).is_none() && self.project.wiring.contains(&class.ptr()) {
            self.construct_base(&object, Arguments::default(), at);
        }
        self.objects[index].field(BASE).cloned().unwrap_or(object)
    }

    /// Runs the constructor that an object's class has from outside, or else takes the arguments for its fields.
    pub(super) fn construct_base(&mut self, object: &Value, arguments: Arguments, at: NodeRef<'a>) {
        let Shape::Object(index) = object.shape else { return };
        let Some(class) = self.objects[index].class.map(|class| self.view.code(class)) else { return };
        let names = ast::Class::of(class).bases().flat_map(|base| self.view.outside_names(base)).collect();
        let base = Outside { names, ..Outside::default() };
        if self.function_row(&base, &arguments).is_some_and(|(_, row)| row.makes.is_some()) {
            let router = self.invoke(&Value::outside(base), arguments, at);
            self.objects[index].fields.push((BASE.into(), router));
        } else {
            let names = fields(class).map(|field| field.node.text().into());
            self.objects[index].fields.extend(names.zip(arguments.positional).chain(arguments.named));
        }
    }

    /// Notes that the routers in a value go where they cannot be followed.
    pub(super) fn let_escape(&mut self, value: &Value) {
        let mut values = self.flattened(value);
        if let Shape::Object(object) = value.shape {
            values.extend(self.objects[object].fields.iter().map(|(_, field)| field.clone()));
        }
        values.iter().filter_map(Value::router).for_each(|router| self.routers[router.0].has_escaped = true);
    }
}
