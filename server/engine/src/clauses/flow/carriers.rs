//! Objects that carry a source in a field before any code reads it, as a `User` does for `$_.password`.

use smol_str::SmolStr;
use uphold_db::{NodeRef, hash_of};
use uphold_semantic::names::Definition;
use uphold_semantic::operations::{getter_field, values_data};
use uphold_semantic::variables::{fields, initializer};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::pattern::{Hole, name_fits};
use uphold_syntax::{Flags, Kind, Language, Modifiers, Node, TypeRef};

use super::places::local_variable;
use super::store::Store;
use super::taint::{Strength, Taint};
use super::{Purpose, Tracer};
use crate::clauses::context::{Interest, Sought};

/// An object, its fields and theirs. A field further in is a source only where code reads it.
const MAX_NESTING: usize = 3;

/// A field that the source's pattern reads.
pub struct SourceField {
    /// What the pattern calls the object. `None` for any object.
    object: Option<SmolStr>,
    /// The object with all that qualifies it, as in `req.body`.
    path: String,
    name: SmolStr,
}

impl SourceField {
    pub fn of(pattern: Node<'_>) -> Option<SourceField> {
        let is_call = pattern.is(Kind::Call);
        if is_call && call::arguments(pattern).any(|argument| Hole::of(argument) != Some(Hole::Ellipsis)) {
            return None;
        }
        let selection = if is_call { call::callee(pattern) } else { pattern };
        let (object, name) = ast::member(selection)?;
        let path = call::dotted(object);
        let object = if Hole::of(object).is_some() { None } else { Some(ast::last_name(object)?.into()) };
        let name = is_call.then(|| getter_field(selection)).flatten().unwrap_or_else(|| name.into());
        Some(SourceField { object, path, name })
    }

    fn is_of(&self, class: Node<'_>, variable: &str) -> bool {
        self.object.as_ref().is_none_or(|object| object == variable || object.eq_ignore_ascii_case(class.text()))
    }
}

impl<'a> Tracer<'_, 'a> {
    fn fields_of_source(&self, language: Language) -> Option<&[SourceField]> {
        let (_, fields) = self.source_fields.iter().find(|(each, _)| *each == language)?;
        Some(&fields[..]).filter(|fields| !fields.is_empty())
    }

    /// Taint that no code has read is not sought between entry points, each of which knows its own types.
    fn source_fields(&self, language: Language) -> Option<&[SourceField]> {
        self.fields_of_source(language).filter(|_| matches!(self.purpose, Purpose::FindSinks(_)))
    }

    /// Whether a target's entry reads a field that is a source in any object.
    pub(super) fn takes_out_a_source(&self, entry: Node<'a>) -> bool {
        let Some(pair) = ast::Pair::cast(entry) else { return false };
        let is_target =
            pair.value().descendants().take(2).any(|name| name.has(Flags::BINDS) && !pair.value().is(Kind::Function));
        let is_source = |field: &SourceField| field.object.is_none() && name_fits(&field.name, pair.key().text());
        is_target && self.fields_of_source(entry.file().language()).is_some_and(|fields| fields.iter().any(is_source))
    }

    /// Whether a function, or one that it may run, reads a source by destructuring.
    pub(super) fn reaches_a_destructured_source(&self, function: NodeRef<'a>) -> bool {
        let fields = self.fields_of_source(function.language()).unwrap_or_default();
        let has_one = |code: NodeRef<'a>| function::own_nodes(code.node).any(|node| self.takes_out_a_source(node));
        let interest = Interest { matchers: &[], kind: Sought::Sure };
        let key = hash_of(("destructures", self.rule.key(), self.context.key()));
        fields.iter().any(|field| field.object.is_none())
            && self.context.reaches_one_that(key, interest, function.ptr(), &has_one)
    }

    pub(super) fn add_carried_by_parameters(&self, function: NodeRef<'a>, store: &mut Store) {
        for parameter in function::parameters(function.node).map(|it| ast::Param::of(function.at(it))) {
            if parameter.target().is(Kind::Record) {
                let mut parts = Store::default();
                let whole = parameter.declared_type().map(|it| self.of_type(it, "", 0)).unwrap_or_default();
                self.assign(parameter.target(), whole, &mut parts);
                store.absorb(&parts);
            }
            for name in function::parameter_names(parameter.node).map(|name| function.at(name)) {
                local_variable(name).into_iter().for_each(|holder| store.add(holder.into(), self.carried_by(name)));
            }
        }
    }

    /// What a member carries because the source's pattern reads a field of it, as `req.body.password` does.
    pub(super) fn carried_by_path(&self, member: NodeRef<'a>) -> Taint {
        let wanted = self.source_fields(member.language()).unwrap_or_default().iter();
        let own =
            wanted.filter(|it| it.object.as_deref() == Some(member.text()) && it.path == call::dotted(member.node));
        own.fold(Taint::default(), |taint, field| taint.with(&field.name, Taint::new(Strength::Named, member.ptr())))
    }

    /// What the result of a call carries, by its own type or by that of the variable that it is assigned to.
    pub(super) fn carried_by_result(&self, call: NodeRef<'a>) -> Taint {
        if !call.is(Kind::Call) || self.source_fields(call.language()).is_none() {
            return Taint::default();
        }
        let find = || self.find_carried_by_result(self.view.code(call.ptr()));
        Taint::clone(&self.view.memo(("carried by a result", self.rule_key, call.ptr()), find))
    }

    /// What a function's results carry by their declared type.
    pub(super) fn carried_by_function(&self, function: NodeRef<'a>) -> Taint {
        let declared = self.source_fields(function.language()).and(ast::Function::cast(function));
        declared.and_then(ast::Function::result_type).map(|it| self.of_type(it, "", 0)).unwrap_or_default()
    }

    fn find_carried_by_result(&self, call: NodeRef<'a>) -> Taint {
        let user = call.ancestors().find(|each| ast::peel(*each) != call.node);
        let declared_type = user.and_then(ast::Let::cast).and_then(ast::Let::declared_type);
        let result_type = || match self.view.resolve(call.at(call::callee(call.node))) {
            Definition::Function(function) => ast::Function::of(function).result_type(),
            _ => None,
        };
        let types = Vec::from_iter(declared_type.map(|it| call.at(it)).into_iter().chain(result_type()));
        let mut taint = Taint::one_of(types.iter().map(|each| self.of_type(*each, "", 0)));
        if taint.is_empty() && !types.iter().any(|each| self.selects_fields(*each, each.written_type())) {
            taint = self.of_instance(call, "");
        }
        taint.through(call.ptr())
    }

    /// What a variable carries when nothing is known of its value but its name and its type.
    pub(super) fn carried_by(&self, name: NodeRef<'a>) -> Taint {
        let Some(wanted) = self.source_fields(name.language()).filter(|_| name.is(Kind::Name)) else {
            return Taint::default();
        };
        let mut taint = match initializer(name).declared_type.filter(|_| name.has(Flags::BINDS)) {
            Some(declared_type) if name.parent() == declared_type.parent() => {
                self.of_type(declared_type, name.text(), 0)
            }
            // A pattern such as `Json(user)`.
            Some(_) if name.parent().is_some_and(|it| it.is(Kind::Call)) => {
                initializer(name).declared_type.map(|it| self.of_type(it, name.text(), 0)).unwrap_or_default()
            }
            _ if name.has(Flags::BINDS) => Taint::default(),
            _ => self.of_instance(name, name.text()),
        };
        for field in wanted.iter().filter(|field| field.object.as_deref() == Some(name.text())) {
            let held = taint.part(&field.name).or_else(|| Taint::new(Strength::Named, name.ptr()));
            taint.set_field(&field.name, held);
        }
        taint.through(name.ptr())
    }

    fn of_instance(&self, code: NodeRef<'a>, variable: &str) -> Taint {
        let Definition::Instance(class) = self.view.resolve(code) else { return Taint::default() };
        self.of_class(class, variable, 0)
    }

    /// What the object of a class's method carries.
    pub(super) fn carried_by_class(&self, class: NodeRef<'a>) -> Taint {
        self.of_class(class, "", 0)
    }

    fn of_type(&self, declared_type: NodeRef<'a>, variable: &str, nesting: usize) -> Taint {
        let written = declared_type.written_type();
        written.map(|written| self.of_written(declared_type, written, variable, nesting)).unwrap_or_default()
    }

    fn of_written(&self, at: NodeRef<'a>, written: &TypeRef, variable: &str, nesting: usize) -> Taint {
        let of = |part: &TypeRef| self.of_written(at, part, variable, nesting);
        match written {
            TypeRef::Named { path, arguments } => {
                let (data, name) = (values_data(at.node), written.name().map(str::to_owned));
                let first = || arguments.first().map(of).unwrap_or_default();
                if name == data.omit || name == data.pick {
                    // The form keeps no literal types.
                    let names = Vec::from_iter(at.source().split(['"', '\'']).skip(1).step_by(2));
                    return if name == data.omit { first().without(&names) } else { first().only(&names) };
                }
                if let Some(aliased) = self.aliased(at, written).filter(|_| nesting < MAX_NESTING) {
                    return self.of_type(aliased, variable, nesting + 1);
                }
                let class = self.view.class_named(at, path).map(|class| self.of_class(class, variable, nesting));
                if class.is_none() && name.is_some_and(|name| data.wrappers.contains(&name)) {
                    return first();
                }
                // The last argument of a generic type is taken for that of its items.
                class.unwrap_or_default().or_else(|| arguments.last().map(of).unwrap_or_default().in_container())
            }
            TypeRef::Array(item) => of(item).in_container(),
            TypeRef::Map(entry) => of(&entry[1]).in_container(),
            TypeRef::Tuple(parts) => Taint::tuple(parts.iter().map(of)),
            TypeRef::Union(parts) | TypeRef::Intersection(parts) => Taint::one_of(parts.iter().map(of)),
            TypeRef::Fields(fields) => {
                let wanted = self.source_fields(at.language()).unwrap_or_default();
                fields.iter().fold(Taint::default(), |taint, (name, written)| {
                    let is_source = wanted.iter().any(|it| it.is_of(at.node, variable) && name_fits(&it.name, name));
                    let held = is_source.then(|| Taint::new(Strength::Declared, at.ptr()));
                    taint.with(name, held.unwrap_or_else(|| self.of_written(at, written, name, nesting + 1)))
                })
            }
            TypeRef::Primitive | TypeRef::Null | TypeRef::Function(_) | TypeRef::Unknown => Taint::default(),
        }
    }

    /// The `Type` that a type's name is an alias for.
    fn aliased(&self, at: NodeRef<'a>, written: &TypeRef) -> Option<NodeRef<'a>> {
        let declaration = self.view.declaration_named(at, written.path()?)?;
        initializer(declaration)
            .declared_type
            .filter(|_| declaration.parent().is_some_and(|it| it.has_modifier(Modifiers::ALIAS)))
    }

    /// Whether a type has only some fields of a class, which inference takes for the class itself.
    fn selects_fields(&self, at: NodeRef<'a>, written: Option<&TypeRef>) -> bool {
        let data = values_data(at.node);
        let selects = |it: &TypeRef| {
            it.name().is_some_and(|name| [&data.omit, &data.pick].iter().any(|it| it.as_deref() == Some(name)))
        };
        let aliased = |it: &TypeRef| self.aliased(at, it)?.node.written_type();
        written.is_some_and(|it| {
            selects(it)
                || aliased(it).is_some_and(selects)
                || it.arguments().iter().any(|it| self.selects_fields(at, Some(it)))
        })
    }

    /// `nesting` counts the fields that led here.
    fn of_class(&self, class: NodeRef<'a>, variable: &str, nesting: usize) -> Taint {
        let wanted = self.source_fields(class.language()).filter(|_| nesting < MAX_NESTING);
        let Some(wanted) = wanted else { return Taint::default() };
        let is_named = wanted.iter().any(|field| field.object.as_deref() == Some(variable));
        let key = ("carried", self.rule_key, class.ptr(), is_named.then_some(variable), nesting);
        let taint = self.view.memo(key, || {
            let class = self.view.code(class.ptr());
            let aliased = class.written_type().filter(|_| !class.has(Flags::EXTENSION));
            let mut taint = aliased.map(|it| self.of_written(class, it, variable, nesting + 1)).unwrap_or_default();
            for field in self.view.lineage(class).into_iter().flat_map(fields) {
                if field.parent().is_some_and(|declarer| declarer.has(Flags::STATIC)) {
                    continue;
                }
                let is_source = |it: &SourceField| it.is_of(class.node, variable) && name_fits(&it.name, field.text());
                let held = match initializer(field).declared_type {
                    _ if wanted.iter().any(is_source) => Taint::new(Strength::Declared, field.ptr()),
                    Some(declared_type) => self.of_type(declared_type, field.text(), nesting + 1),
                    None => Taint::default(),
                };
                taint.set_field(field.text(), held.or_else(|| taint.part(field.text())));
            }
            taint
        });
        Taint::clone(&taint)
    }
}
