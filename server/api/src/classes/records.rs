//! From the members of a class to the fields of its serialised form.

use uphold_db::hash_of;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind};

use super::declarations;
use super::marks::{self, Mark};
use super::members::{ClassReader, Member};
use super::notation::{Notation, Property};
use super::serializer::Meaning;
use super::types::{Lowerer, Scope, aliased};
use crate::model::{Bound, Field, Limit, Literal, Place, Presence, Record, Role, Shape, Type, TypeId};

/// What a class declares and inherits.
#[derive(Default)]
pub struct Gathered<'a> {
    /// Its own come first.
    pub marks: Vec<Mark>,
    members: Vec<(Member, Scope<'a>)>,
    /// What comes from bases that are no classes of the repository.
    inherited: Record,
}

impl<'a> Lowerer<'a> {
    pub fn reader<'r>(&'r self, scope: &Scope<'a>) -> ClassReader<'r, 'a> {
        ClassReader { view: &self.view, serializer: scope.serializer, class: scope.at }
    }

    pub fn class(&mut self, scope: &Scope<'a>) -> Type {
        let (serializer, place) = (scope.serializer, Place::of(scope.at));
        if self.is_enum(scope) {
            return self.enumeration(scope);
        }
        let wrapper =
            self.reader(scope).bases().into_iter().find(|(base, _)| self.meaning(base, scope) == Some(Meaning::Same));
        let gathered = self.gather(scope);
        let proxy = serializer.proxy.valued(&gathered.marks).map(|it| Notation::parse(it.text(), it.place, serializer));
        if let Some(other) = proxy.or(wrapper.map(|(base, _)| base)) {
            return Shape::Same(self.ty(&other, scope, place)).into();
        }
        let is_positional = |member: &Member| member.property.name.parse::<usize>().is_ok();
        let is_the_form = |member: &Member| {
            is_positional(member)
                || serializer.transparent.is_in(&member.property.marks)
                || (serializer.transparent.is_in(&gathered.marks) && !serializer.skip.is_in(&member.property.marks))
        };
        let parts = gathered.members.iter().filter(|(member, _)| is_the_form(member));
        let parts = Vec::from_iter(parts.map(|(member, scope)| self.member_type(member, scope)));
        match parts[..] {
            [only] => Shape::Same(only).into(),
            [_, ..] => Shape::Tuple(parts).into(),
            [] => {
                let custom = gathered.members.is_empty().then(|| made_by_code(scope)).flatten();
                let closed =
                    |mark: &Mark| Limit { what: Limit::CLOSED, bound: Bound::Exactly("".into()), place: mark.place };
                let limits = Vec::from_iter(serializer.closed.first(&gathered.marks).map(closed));
                Type { custom, limits, ..self.finish(gathered, scope).into() }
            }
        }
    }

    /// A fingerprint of the code that writes or reads a class in the library's place.
    pub fn custom(&self, scope: &Scope<'a>) -> Option<u64> {
        let (serializer, class) = (scope.serializer, ast::Class::cast(scope.at)?);
        let own_marks = marks::of(&self.view, scope.at);
        let names = serializer.custom_methods.iter().filter(|_| !serializer.derived.is_in(&own_marks));
        let named = names.flat_map(|name| self.view.methods(scope.at, Some(name)));
        let is_marked = |each: &_| serializer.custom_marks.is_in(&marks::of(&self.view, *each));
        let methods = named.chain(class.members().filter(is_marked)).map(|method| method.fingerprint());
        methods.chain(serializer.codec.all(&own_marks).map(|mark| hash_of(&mark.value))).reduce(u64::wrapping_add)
    }

    pub fn gather(&mut self, scope: &Scope<'a>) -> Gathered<'a> {
        let reader = self.reader(scope);
        let (marks, bases) = (reader.marks(), reader.bases());
        let members = reader.members(&marks).into_iter().map(|member| (member, scope.clone())).collect();
        let mut all = Gathered { marks, members, inherited: Record::default() };
        for (base, place) in bases {
            let Notation::Named { path, arguments } = &base else { continue };
            let class = self.declaration(path, scope).filter(|it| it.is(Kind::Class) && *it != scope.at);
            let Some(class) = class else {
                let inherited = self.record_of(&base, scope, place);
                merge(&mut all.inherited, inherited);
                continue;
            };
            let arguments = Vec::from_iter(arguments.iter().map(|each| self.ty(each, scope, place)));
            let inherited =
                self.scope(class, &arguments).and_then(|scope| self.deeper(place, |this| this.gather(&scope)));
            let Some(Gathered { marks, members, inherited }) = inherited else { continue };
            all.marks.extend(marks);
            merge(&mut all.inherited, inherited);
            for (mut member, scope) in members {
                member.causes.push(place);
                match all.members.iter_mut().find(|(own, _)| own.property.name == member.property.name) {
                    // An accessor keeps the marks of the one that it overrides.
                    Some((own, _)) if scope.serializer.accessors.is_some() => {
                        own.property.marks.extend(member.property.marks)
                    }
                    Some(_) => {}
                    None => all.members.push((member, scope)),
                }
            }
        }
        all
    }

    fn finish(&mut self, Gathered { marks, members, inherited }: Gathered<'a>, scope: &Scope<'a>) -> Record {
        let serializer = scope.serializer;
        let is_skipped =
            |member: &Member| serializer.skip_names.all(&marks).any(|it| it.text() == member.property.name);
        let members = Vec::from_iter(members.into_iter().filter(|(member, _)| !is_skipped(member)));
        let mut record = self.record(members, serializer.rename_all.valued(&marks));
        merge(&mut record, inherited);
        if let Some(tag) = serializer.tag.valued(&marks) {
            let values = Vec::from_iter(serializer.tag_values.all(&marks).filter_map(Mark::literal));
            let field = Field::new(Role::Field, tag.text(), tag.place, self.interface.add(Shape::Enum(values)));
            merge(
                &mut record,
                Record { fields: vec![Field { presence: Presence::Required, ..field }], ..Record::default() },
            );
        }
        let heading = super::types::heading(scope.at);
        record.fields.iter_mut().for_each(|field| field.causes.push(heading));
        record
    }

    pub fn record(&mut self, members: Vec<(Member, Scope<'a>)>, naming: Option<&Mark>) -> Record {
        let (mut record, mut embedded) = (Record::default(), Record::default());
        for (member, scope) in &members {
            let (serializer, Property { ty, marks, place, is_embedded, .. }) = (scope.serializer, &member.property);
            let is_flattened =
                serializer.flatten.is_in(marks) || (*is_embedded && serializer.rename.valued(marks).is_none());
            match ty {
                _ if serializer.skip.is_in(marks) && !serializer.unskip.is_in(marks) => {}
                Some(ty) if self.meaning(ty, scope) == Some(Meaning::Hidden) => {}
                Some(ty) if ty.is_function() => {}
                Some(ty) if is_flattened => {
                    let mut inner = self.record_of(ty, scope, *place);
                    inner.fields.iter_mut().for_each(|field| field.causes.push(*place));
                    merge(&mut embedded, inner);
                }
                _ => record.fields.extend(self.field(member, scope, naming)),
            }
        }
        merge(&mut record, embedded);
        record
    }

    /// The fields that a type has, where they become part of another.
    pub fn record_of(&mut self, notation: &Notation, scope: &Scope<'a>, place: Place) -> Record {
        self.deeper(place, |this| this.fields_in(notation, scope, place)).unwrap_or_default()
    }

    fn fields_in(&mut self, notation: &Notation, scope: &Scope<'a>, place: Place) -> Record {
        match notation {
            Notation::Object(properties) => {
                self.record(properties.iter().map(|each| (each.clone().into(), scope.clone())).collect(), None)
            }
            Notation::Pointer(target) => self.record_of(target, scope, place),
            Notation::Map(value) => Record { rest: Some(self.ty(value, scope, place)), ..Record::default() },
            Notation::Intersection(parts) => parts.iter().rev().fold(Record::default(), |mut all, part| {
                merge(&mut all, self.record_of(part, scope, place));
                all
            }),
            Notation::Named { path, arguments } => match (self.meaning(notation, scope), self.declaration(path, scope))
            {
                (Some(meaning), _) => self.derived_record(&meaning, arguments, scope, place),
                (None, Some(declaration)) => {
                    let given = Vec::from_iter(arguments.iter().map(|each| self.ty(each, scope, place)));
                    let Some(inner) = self.scope(declaration, &given) else { return Record::default() };
                    match aliased(&inner) {
                        Some(aliased) => self.record_of(&aliased, &inner, place),
                        None if self.is_enum(&inner) => self.as_a_part(notation, scope, place),
                        None => {
                            let gathered = self.gather(&inner);
                            self.finish(gathered, &inner)
                        }
                    }
                }
                (None, None) if scope.serializer.inherits_from_outside || !is_base(scope, place) => {
                    self.as_a_part(notation, scope, place)
                }
                (None, None) => Record::default(),
            },
            _ => self.as_a_part(notation, scope, place),
        }
    }

    /// A type whose fields cannot be listed counts as one field, which must stay as it is.
    fn as_a_part(&mut self, notation: &Notation, scope: &Scope<'a>, place: Place) -> Record {
        let ty = self.ty(notation, scope, place);
        if let Shape::Record(record) = &self.interface[ty].shape {
            return (**record).clone();
        }
        let name = if let Shape::Opaque(name, _) = &self.interface[ty].shape { name.as_str() } else { "" };
        Record { fields: vec![Field::new(Role::Field, format!("...{name}"), place, ty)], ..Record::default() }
    }

    fn derived_record(&mut self, meaning: &Meaning, arguments: &[Notation], scope: &Scope<'a>, place: Place) -> Record {
        let Some(first) = arguments.first().filter(|_| *meaning != Meaning::Hidden) else { return Record::default() };
        let second = arguments.get(1).map_or(TypeId::ANY, |each| self.ty(each, scope, place));
        if *meaning == Meaning::Map {
            return Record { rest: Some(second), ..Record::default() };
        }
        let (mut record, names) = (self.record_of(first, scope, place), self.constants(second));
        let is_named = |field: &Field| names.iter().any(|name| name.text.trim_matches('"') == field.key);
        match meaning {
            Meaning::Pick => record.fields.retain(is_named),
            Meaning::Omit => record.fields.retain(|field| !is_named(field)),
            Meaning::Partial | Meaning::Nullable => {
                record.fields.iter_mut().for_each(|it| it.presence = Presence::Optional)
            }
            Meaning::Whole => record.fields.iter_mut().for_each(|field| field.presence = Presence::Required),
            _ => {}
        }
        record.fields.iter_mut().for_each(|field| field.causes.push(place));
        record
    }

    fn constants(&self, id: TypeId) -> Vec<Literal> {
        let (mut constants, mut types, mut next) = (Vec::new(), vec![id], 0);
        while let Some(&id) = types.get(next) {
            let inner = match &self.interface[id].shape {
                Shape::Union(members) | Shape::Tuple(members) => &members[..],
                Shape::Same(other) | Shape::List(other) => std::slice::from_ref(other),
                Shape::Enum(values) => {
                    constants.extend_from_slice(values);
                    &[]
                }
                _ => &[],
            };
            let unseen = Vec::from_iter(inner.iter().filter(|each| !types.contains(each)));
            types.extend(unseen);
            next += 1;
        }
        constants
    }

    /// The value that a function of no arguments gives, as far as its text says.
    pub fn result_of(&self, mark: &Mark, scope: &Scope<'a>) -> Option<Literal> {
        let found = declarations::find(&self.view, scope.at, &mark.text().replace("::", "."));
        let Some(function) = found.filter(|it| it.is(Kind::Function)) else { return mark.literal() };
        let last = function::body(function.node)?.children().last()?;
        let value = function.at(last.children().next().filter(|_| matches!(last.kind(), Kind::Return | Kind::Tail))?);
        // `"a".to_owned()` and `String::from("a")` are one default.
        let mut strings = value.descendants().filter(|each| each.is(Kind::String));
        let only = strings.next().filter(|_| strings.next().is_none()).map_or(value, |string| value.at(string));
        Some(Literal { text: marks::constant(&self.view, only), place: Place::of(value) })
    }
}

fn is_base(scope: &Scope<'_>, place: Place) -> bool {
    ast::Class::cast(scope.at).is_some_and(|class| class.bases().any(|base| Place::of(base) == place))
}

/// Adds the fields whose keys are still free.
pub fn merge(record: &mut Record, other: Record) {
    let free = Vec::from_iter(other.fields.into_iter().filter(|it| record.fields.iter().all(|own| own.key != it.key)));
    record.fields.extend(free);
    record.rest = record.rest.or(other.rest);
}

/// A class that declares no field may still make some, in a constructor or through a library that is not known.
fn made_by_code(scope: &Scope<'_>) -> Option<u64> {
    let is_settings = |name: &str| scope.serializer.settings.iter().any(|each| each == name);
    let makes_fields = |each: &uphold_db::NodeRef<'_>| match each.kind() {
        Kind::Assign => !is_settings(declarations::name_of(*each)),
        _ => each.has(Flags::CONSTRUCTS),
    };
    ast::Class::of(scope.at).members().filter(makes_fields).map(|each| each.fingerprint()).reduce(u64::wrapping_add)
}
