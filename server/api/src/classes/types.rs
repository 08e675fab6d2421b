//! From a written type to its serialised form.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::View;
use uphold_syntax::ast;
use uphold_syntax::{Kind, Modifiers};

use super::declarations::{self, name_of};
use super::notation::Notation;
use super::serializer::{Meaning, Serializer};
use crate::model::{Interface, Literal, Place, Record, Scalar, ScalarKind, Shape, Type, TypeId};
use crate::source::MAX_DEPTH;

/// How many types the classes of one contract may reach.
const MOST_TYPES: usize = 200_000;
/// How many declarations go into the fingerprint of a computed type.
const MOST_INGREDIENTS: usize = 64;

/// Where a type is written.
#[derive(Clone)]
pub struct Scope<'a> {
    pub at: NodeRef<'a>,
    pub serializer: &'static Serializer,
    /// What the type parameters stand for.
    pub arguments: Rc<[(SmolStr, TypeId)]>,
}

pub struct Lowerer<'a> {
    pub view: View<'a>,
    pub interface: Interface,
    /// A type is here before it has its shape, so that it can hold itself.
    known: FxHashMap<u64, TypeId>,
    depth: usize,
    spent: usize,
}

impl<'a> Lowerer<'a> {
    pub fn new(view: View<'a>) -> Self {
        Lowerer { view, interface: Interface::default(), known: FxHashMap::default(), depth: 0, spent: 0 }
    }

    /// Works out one type for each key.
    fn once(&mut self, key: impl std::hash::Hash, place: Place, lower: impl FnOnce(&mut Self) -> Type) -> TypeId {
        let key = hash_of(key);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let id = self.interface.add(Shape::Unknown);
        self.known.insert(key, id);
        if let Some(lowered) = self.deeper(place, lower) {
            self.interface[id] = lowered;
        }
        id
    }

    pub fn deeper<T>(&mut self, place: Place, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.spent += 1;
        if self.depth == MAX_DEPTH || self.spent > MOST_TYPES {
            self.interface.doubt(place, "its types nest too deeply, or without end".to_owned());
            return None;
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    /// A class or an alias.
    pub fn declared(&mut self, declaration: NodeRef<'a>, arguments: &[TypeId]) -> TypeId {
        let place = heading(declaration);
        self.once((declaration.ptr(), arguments), place, |this| {
            let Some(scope) = this.scope(declaration, arguments) else { return Shape::Unknown.into() };
            let lowered = match aliased(&scope) {
                Some(notation) => this.shape(&notation, &scope, Place::of(declaration)),
                None => this.class(&scope),
            };
            let custom = [lowered.custom, this.custom(&scope)].into_iter().flatten().reduce(u64::wrapping_add);
            let places = [lowered.places, vec![place]].concat();
            Type { name: Some(name_of(declaration).into()), places, custom, ..lowered }
        })
    }

    /// `None` if the declaration cannot be read.
    pub fn scope(&mut self, declaration: NodeRef<'a>, arguments: &[TypeId]) -> Option<Scope<'a>> {
        let (name, language) = (name_of(declaration), declaration.language());
        self.interface.files.insert(declaration.file);
        if let Some(error) = declaration.node.file().error_in(declaration.span()) {
            let line = declaration.node.file().text().line_of(error.start);
            self.interface.give_up(Place::new(declaration.file, line), format!("`{name}` has a syntax error"));
            return None;
        }
        let Some(serializer) = Serializer::of(language) else {
            let cause = format!("it is not known how a class in {} is serialised", language.name());
            self.interface.give_up(heading(declaration), cause);
            return None;
        };
        let given = arguments.iter().copied().chain(std::iter::repeat(TypeId::ANY));
        let arguments = declaration.type_parameters().iter().map(|each| each.name.clone()).zip(given).collect();
        Some(Scope { at: declaration, serializer, arguments })
    }

    pub fn ty(&mut self, notation: &Notation, scope: &Scope<'a>, place: Place) -> TypeId {
        if let Notation::Named { path, arguments } = notation {
            if let Some((_, given)) = scope.arguments.iter().find(|(name, _)| name == path) {
                return *given;
            }
            if let Some(declaration) = self.declaration(path, scope) {
                let arguments = self.all(arguments, scope, place);
                return self.declared(declaration, &arguments);
            }
        }
        // A plain name is one type wherever it stands, so that a generic class that holds itself comes to an end.
        let is_placed = !matches!(notation, Notation::Named { arguments, .. } if arguments.is_empty());
        let key = (scope.at.ptr(), notation, is_placed.then_some((place, &scope.arguments)));
        self.once(key, place, |this| this.shape(notation, scope, place))
    }

    /// The repository's class or alias of some name.
    pub fn declaration(&self, path: &str, scope: &Scope<'a>) -> Option<NodeRef<'a>> {
        match scope.serializer.meaning(path) {
            Some(Meaning::This) => Some(scope.at),
            // A keyword, or a built-in name that a field may have too.
            Some(_) if path.starts_with(char::is_lowercase) => None,
            _ => {
                // A class may hold the types of its fields.
                let mut places = ast::Class::cast(scope.at).map(ast::Class::body).into_iter().chain([scope.at]);
                places.find_map(|at| declarations::find(&self.view, at, path).filter(|found| is_type(*found)))
            }
        }
    }

    pub fn meaning(&self, notation: &Notation, scope: &Scope<'a>) -> Option<Meaning> {
        let Notation::Named { path, .. } = notation else { return None };
        let meaning = scope.serializer.meaning(declarations::outside_name(scope.at, path))?;
        self.declaration(path, scope).is_none().then_some(meaning)
    }

    fn all(&mut self, notations: &[Notation], scope: &Scope<'a>, place: Place) -> Vec<TypeId> {
        notations.iter().map(|each| self.ty(each, scope, place)).collect()
    }

    fn shape(&mut self, notation: &Notation, scope: &Scope<'a>, place: Place) -> Type {
        let shape = match notation {
            Notation::Named { path, arguments } => match self.meaning(notation, scope) {
                Some(meaning) => return self.built_in(meaning, notation, arguments, scope, place),
                None if self.declaration(path, scope).is_some() || scope.arguments.iter().any(|(it, _)| it == path) => {
                    Shape::Same(self.ty(notation, scope, place))
                }
                None if arguments.iter().any(|each| matches!(each, Notation::Computed(_))) => {
                    return self.computed(notation, scope);
                }
                None => match self.constant(path, scope) {
                    Some(text) => Shape::Enum(vec![Literal { text, place }]),
                    None => {
                        let name = declarations::outside_name(scope.at, path);
                        Shape::Opaque(name.into(), self.all(arguments, scope, place))
                    }
                },
            },
            Notation::Literal(text) => Shape::Enum(vec![Literal { text: text.clone(), place }]),
            Notation::List(item)
                if item.name().is_some_and(|name| scope.serializer.bytes.iter().any(|it| it == name)) =>
            {
                Shape::Scalar(Scalar { kind: ScalarKind::String, format: Some("base64".into()) })
            }
            Notation::List(item) => Shape::List(self.ty(item, scope, place)),
            Notation::Map(value) => Record { rest: Some(self.ty(value, scope, place)), ..Record::default() }.into(),
            Notation::Tuple(parts) => Shape::Tuple(self.all(parts, scope, place)),
            Notation::Union(members) => {
                let is_present = |member: &&Notation| self.meaning(member, scope) != Some(Meaning::Absent);
                match &Vec::from_iter(members.iter().filter(is_present).cloned())[..] {
                    [only] => Shape::Same(self.ty(only, scope, place)),
                    present => Shape::Union(self.all(present, scope, place)),
                }
            }
            Notation::Pointer(target) => Shape::Same(self.ty(target, scope, place)),
            Notation::Nullable(present) => Shape::Union(vec![self.ty(present, scope, place), TypeId::NULL]),
            Notation::Intersection(parts) => return self.intersection(parts, scope, place),
            Notation::Object(_) => self.record_of(notation, scope, place).into(),
            Notation::Computed(_) => return self.computed(notation, scope),
        };
        shape.into()
    }

    fn built_in(
        &mut self,
        meaning: Meaning,
        whole: &Notation,
        arguments: &[Notation],
        scope: &Scope<'a>,
        place: Place,
    ) -> Type {
        let mut argument = |index: usize| arguments.get(index).map_or(TypeId::ANY, |it| self.ty(it, scope, place));
        let is_repeated = matches!(arguments, [_, Notation::Computed(rest)] if rest == &["..."]);
        let shape = match meaning {
            Meaning::Scalar { scalar, is_nullable: false } => Shape::Scalar(scalar),
            Meaning::Scalar { scalar, .. } => {
                Shape::Union(vec![self.interface.add(Shape::Scalar(scalar)), TypeId::NULL])
            }
            Meaning::Any | Meaning::Hidden | Meaning::This => Shape::Any,
            Meaning::Null | Meaning::Absent => Shape::Null,
            Meaning::List => Shape::List(argument(0)),
            Meaning::Tuple if is_repeated || arguments.is_empty() => Shape::List(argument(0)),
            Meaning::Tuple => Shape::Tuple(self.all(arguments, scope, place)),
            Meaning::Map => Record { rest: Some(argument(1)), ..Record::default() }.into(),
            Meaning::Nullable => Shape::Union(vec![argument(0), TypeId::NULL]),
            Meaning::Union | Meaning::Values => Shape::Union(self.all(arguments, scope, place)),
            Meaning::Same | Meaning::Omissible | Meaning::Demanded => Shape::Same(argument(0)),
            Meaning::Partial | Meaning::Whole | Meaning::Pick | Meaning::Omit => {
                self.record_of(whole, scope, place).into()
            }
        };
        shape.into()
    }

    /// A union among the parts is multiplied out. A scalar among them is only branded by the others.
    fn intersection(&mut self, parts: &[Notation], scope: &Scope<'a>, place: Place) -> Type {
        if let Some(scalar) = parts.iter().find(|it| matches!(self.meaning(it, scope), Some(Meaning::Scalar { .. }))) {
            return Shape::Same(self.ty(scalar, scope, place)).into();
        }
        for (index, part) in parts.iter().enumerate() {
            let Notation::Union(members) = part else { continue };
            let with = |member: &Notation| {
                let mut parts = parts.to_vec();
                parts[index] = member.clone();
                Notation::Intersection(parts)
            };
            return Shape::Union(self.all(&Vec::from_iter(members.iter().map(with)), scope, place)).into();
        }
        self.record_of(&Notation::Intersection(parts.to_vec()), scope, place).into()
    }

    /// The value of an enum's member that is used as a type.
    fn constant(&mut self, path: &str, scope: &Scope<'a>) -> Option<SmolStr> {
        let (owner, name) = path.rsplit_once('.')?;
        let owner = self.declaration(owner, scope).and_then(ast::Class::cast)?;
        let (_, value) = owner.members().filter_map(|it| ast::assignment(it.node)).find(|(it, _)| it.text() == name)?;
        Some(super::marks::constant(&self.view, owner.at(value.present()?)))
    }

    /// Any value, for as long as neither the type's text nor what it names changes.
    pub fn computed(&mut self, notation: &Notation, scope: &Scope<'a>) -> Type {
        let mut words = Vec::new();
        words_of(notation, &mut words);
        let mut fingerprints = vec![hash_of(&words)];
        let mut pending = Vec::from_iter(words.into_iter().map(|word| (scope.at, word)));
        let mut seen = FxHashSet::<NodePtr>::default();
        while let Some((at, word)) = pending.pop().filter(|_| seen.len() < MOST_INGREDIENTS) {
            let found = declarations::find(&self.view, at, &word).filter(|it| *it != scope.at && seen.insert(it.ptr()));
            let Some(found) = found else { continue };
            self.interface.files.insert(found.file);
            fingerprints.push(found.fingerprint());
            pending.extend(found.descendants().filter(|it| it.is(Kind::Name)).map(|name| (found, name.text().into())));
        }
        Type { custom: Some(hash_of(fingerprints)), ..Shape::Any.into() }
    }
}

fn words_of(notation: &Notation, words: &mut Vec<SmolStr>) {
    match notation {
        Notation::Computed(tokens) => words.extend_from_slice(tokens),
        Notation::Literal(text) => words.push(text.clone()),
        Notation::Named { path, arguments } => {
            words.push(path.clone());
            arguments.iter().for_each(|each| words_of(each, words));
        }
        Notation::List(inner) | Notation::Map(inner) | Notation::Pointer(inner) | Notation::Nullable(inner) => {
            words_of(inner, words);
        }
        Notation::Tuple(parts) | Notation::Union(parts) | Notation::Intersection(parts) => {
            parts.iter().for_each(|each| words_of(each, words));
        }
        Notation::Object(properties) => {
            for property in properties {
                words.push(property.name.clone());
                property.ty.iter().for_each(|each| words_of(each, words));
            }
        }
    }
}

/// A variable at the top of a file may be an alias. A field that has the name of its type is not.
fn is_type(declaration: NodeRef<'_>) -> bool {
    let is_global = declaration.parent().is_some_and(|parent| parent.is(Kind::Module));
    match declaration.kind() {
        Kind::Class => true,
        Kind::Function => false,
        _ => is_global || declaration.has_modifier(Modifiers::ALIAS),
    }
}

/// The type that a declaration is another name for.
pub fn aliased(scope: &Scope<'_>) -> Option<Notation> {
    let written = match ast::Class::cast(scope.at) {
        Some(class) if scope.serializer.notation.holds_body => class.body(),
        Some(class) => class.bases().next().filter(|_| class.has_modifier(Modifiers::ALIAS))?,
        None if scope.at.has_modifier(Modifiers::ALIAS) => ast::Let::cast(scope.at)?.declared_type()?,
        None => {
            let value = scope.at.at(ast::assignment(scope.at.node)?.1);
            // As in `NewType("Id", int)`.
            let wrapped =
                ast::Call::cast(value).filter(|call| call.argument(0).is_some_and(|it| it.text() == name_of(scope.at)));
            wrapped.and_then(|call| call.argument(1)).unwrap_or(value)
        }
    };
    Some(Notation::parse(written.source(), Place::of(written), scope.serializer))
}

/// The lines of a declaration up to its name.
pub fn heading(declaration: NodeRef<'_>) -> Place {
    let last_line = if declaration.is(Kind::Class) { declaration.name_location().line } else { declaration.line() };
    Place { last_line, ..Place::of(declaration) }
}
