//! The place that an expression names.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::libraries::Effect;
use uphold_semantic::matching::initial_value;
use uphold_semantic::names::{Callee, Definition, is_receiver};
use uphold_semantic::operations::{Operation, getter_field, operation};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Modifiers};

use super::Tracer;
use super::store::{Holder, Place};
use super::taint::{ITEM, KEY};

impl<'a> Tracer<'_, 'a> {
    pub(super) fn place(&self, code: NodeRef<'a>) -> Option<Place> {
        let code = code.at(ast::peel(code.node));
        if is_receiver(code) {
            return Some(Holder::Receiver.into());
        }
        match code.kind() {
            Kind::Name => local_variable(code).map(Place::from).or_else(|| self.outer_place(code)),
            Kind::Member | Kind::Index => {
                let of_object = || {
                    let object = self.place(object_of(code))?;
                    Some(if self.is_embedded(code) { object.inexact() } else { object.field(&self.key_of(code)) })
                };
                self.shared_member(code).or_else(of_object)
            }
            Kind::Call => self.place_of_result(code),
            _ => None,
        }
    }

    /// A field that is named apart from its object, as in `setattr`.
    pub(super) fn place_of_field(&self, object: NodeRef<'a>, field: &str) -> Option<Place> {
        if field != KEY && self.effect(object) == Some(Effect::RequestState) {
            return Some(Holder::request(object.language(), field).into());
        }
        Some(self.place(object)?.field(field))
    }

    /// Whether a member is an embedded struct, whose fields are those of the object itself.
    pub(super) fn is_embedded(&self, code: NodeRef<'a>) -> bool {
        let Some(member) = ast::Member::cast(code).filter(|_| !code.language().data().subclasses) else { return false };
        matches!(self.view.resolve(member.object()), Definition::Instance(class) if embeds(class, code.text()))
    }

    /// The name of the enumeration's variant that a path names.
    pub(super) fn variant(&self, path: NodeRef<'a>) -> Option<&'a str> {
        let (object, name) = ast::member(path.node).filter(|_| path.has(Flags::PATH))?;
        let (Definition::Class(class) | Definition::Instance(class)) = self.view.resolve(path.at(object)) else {
            return None;
        };
        (class.has_modifier(Modifiers::ENUM) && self.view.field(class, name).is_some()).then_some(name)
    }

    /// A name that is no local variable: a global, or a field of the class around it.
    pub(super) fn outer_place(&self, name: NodeRef<'a>) -> Option<Place> {
        let find = || self.view.declaration(self.view.code(name.ptr())).map(NodeRef::ptr);
        let declaration = if name.has(Flags::BINDS) {
            name
        } else {
            self.view.code((*self.view.memo(("declaration", name.ptr()), find))?)
        };
        Some(global(declaration).map_or_else(|| Place::from(Holder::Receiver).field(name.text()), Place::from))
    }

    /// A member that is no part of its object: a module's variable, a static field, or a request's state.
    pub(super) fn shared_member(&self, code: NodeRef<'a>) -> Option<Place> {
        ast::member(code.node)?;
        Option::clone(
            &self.view.memo(("shared member", code.ptr()), || self.find_shared_member(self.view.code(code.ptr()))),
        )
    }

    fn find_shared_member(&self, code: NodeRef<'a>) -> Option<Place> {
        let (object, name) = ast::member(code.node).map(|(object, name)| (code.at(object), name))?;
        if self.effect(object) == Some(Effect::RequestState) {
            return Some(Holder::request(code.language(), name).into());
        }
        if let Some(declaration) = self.view.declaration(code) {
            let is_of_class = || matches!(self.view.resolve(object), Definition::Class(_));
            let on_class = || is_of_class().then(|| Holder::Global(declaration.file, name.into()));
            return global(declaration).or_else(on_class).map(Place::from);
        }
        // A module may be given a member that it does not declare.
        let Definition::Module { from, spelled, .. } = self.view.resolve(object) else { return None };
        Some(Holder::Global(*self.view.import(from, &spelled).files.first()?, name.into()).into())
    }

    fn place_of_result(&self, call: NodeRef<'a>) -> Option<Place> {
        if let Some((Meaning::Copies | Meaning::Unwraps, operand)) = call::known(call.node) {
            return self.place(call.at(operand));
        }
        if let Some((Operation::LooksUp | Operation::Borrows, operands)) = operation(call.node) {
            let subject = self.place(call.at(*operands.first()?))?;
            return Some(operands.get(1).map_or(subject.clone(), |key| subject.field(&self.key(call.at(*key)))));
        }
        if let Some(field) = self.field_returned_by(call) {
            return Some(self.place(call.at(call::receiver(call.node)?))?.field(field).inexact());
        }
        if let Callee::Function(method) = self.view.callee(call)
            && function::body(method.node).is_some()
        {
            let results = function::returns(method.node).filter_map(|exit| ast::Return::of(exit).value());
            let results = Vec::from_iter(results.map(|result| method.at(result)));
            if !results.is_empty() && results.iter().all(|result| result.is(Kind::Name) && is_receiver(*result)) {
                return self.place(call.at(call::receiver(call.node)?));
            }
            if !results.into_iter().any(starts_at_the_receiver) {
                return None;
            }
        }
        // Any other method may give a part of its object, or the object itself, as a builder does.
        let callee = call::callee(call.node);
        let field = getter_field(callee).or_else(|| ast::last_name(callee).map(SmolStr::from))?;
        Some(self.place(call.at(call::receiver(call.node)?))?.field(&field).inexact())
    }

    /// The field of its own object that a call's method always returns.
    pub(super) fn field_returned_by(&self, call: NodeRef<'a>) -> Option<&'a str> {
        let Callee::Function(method) = self.view.callee(call) else { return None };
        let [only] = Vec::from_iter(function::returns(method.node))[..] else { return None };
        let result = method.at(ast::Return::of(only).value()?);
        let is_plain = result.descendants().all(|part| matches!(part.kind(), Kind::Name | Kind::Member));
        let Place { holder, path, .. } = is_plain.then(|| self.place(result)).flatten()?;
        (holder == Holder::Receiver && path.len() == 1).then(|| result.node.text())
    }

    /// The field that a `Member` or an `Index` selects.
    pub(super) fn key_of(&self, code: NodeRef<'a>) -> SmolStr {
        ast::Index::cast(code).map_or_else(|| code.text().into(), |index| self.key(index.index()))
    }

    /// The field that a key stands for, which is [`ITEM`] unless the key is a constant.
    pub(super) fn key(&self, key: NodeRef<'a>) -> SmolStr {
        let variable = (!self.keys.is_empty()).then(|| local_variable(key)).flatten();
        if let Some((_, passed)) =
            self.keys.iter().find(|(parameter, _)| variable == Some(Holder::Variable(*parameter)))
        {
            return passed.clone();
        }
        let key = initial_value(self.view, key).unwrap_or(key);
        let is_position = key.is(Kind::Number) && key.text().parse::<usize>().is_ok();
        if key.is(Kind::String) || is_position { key.text().into() } else { ITEM.into() }
    }

    pub(super) fn effect(&self, code: NodeRef<'a>) -> Option<Effect> {
        self.view.library_row(code).map(|row| row.does)
    }
}

/// Whether an expression is a chain of members and calls on its method's own object.
fn starts_at_the_receiver(code: NodeRef<'_>) -> bool {
    let mut start = ast::root_of(ast::peel(code.node));
    while let Some(object) = start.is(Kind::Call).then(|| call::receiver(start)).flatten() {
        start = ast::root_of(ast::peel(object));
    }
    let may_be_a_field = code.language().data().implicit_receiver;
    is_receiver(code.at(start)) || (may_be_a_field && start.is(Kind::Name) && local_variable(code.at(start)).is_none())
}

pub fn embeds(class: NodeRef<'_>, name: &str) -> bool {
    let mut paths = ast::Class::of(class.node).bases().filter_map(ast::Type::cast).filter_map(ast::Type::path);
    !class.language().data().subclasses && paths.any(|path| ast::last_name(path) == Some(name))
}

/// The object of a `Member` or an `Index`.
pub fn object_of(code: NodeRef<'_>) -> NodeRef<'_> {
    ast::Selection::of(code).object()
}

pub fn local_variable(name: NodeRef<'_>) -> Option<Holder> {
    let variable = name.variable()?;
    let is_import = variable.declaration.parent().is_some_and(|parent| parent.is(Kind::Import));
    (variable.is_local() && !is_import).then(|| Holder::Variable(name.at(variable.declaration).ptr()))
}

/// The holder of a top-level variable or a static field. `None` for a field of each object.
fn global(declaration: NodeRef<'_>) -> Option<Holder> {
    let declarer = ast::declarer(declaration.node)?;
    let is_of_each_object = declaration.is(Kind::Member)
        || declarer.has(Flags::FIELD)
        || (function::class_of(declarer).is_some() && !declarer.has(Flags::STATIC));
    (!is_of_each_object).then(|| Holder::Global(declaration.file, declaration.text().into()))
}
