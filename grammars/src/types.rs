//! What `languages/*/types.toml` says about the types that a repository does not declare itself.
//!
//! A list of names is one string, with white space between them.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TypeData {
    /// A compiler checks every type, so a library's object holds none of the repository's unless its type says so.
    pub checked: bool,
    /// A library's call gives a library's type whatever it is passed, unless `functions` says otherwise.
    pub concrete_results: bool,
    /// A call or a loop gives several values, of which a target may take only the first.
    pub multiple_values: bool,
    /// Any generic type may pass the methods of its first argument on, as a smart pointer does.
    pub dereferences: bool,
    /// A base is also a field, under the name of its type.
    pub embeds_bases: bool,
    /// Types that say nothing about whose code a value runs.
    pub top: Names,
    /// Types that stand for the receiver's own.
    pub receiver_types: Names,
    /// Types that hold no object of the repository, and from which none can be had.
    pub primitives: Names,
    /// Generic types whose values are used just as those of their first argument.
    pub transparent: Names,
    /// The other names that need no import.
    pub builtins: Names,
    /// Functions of a type that make a value of it.
    pub constructors: Names,
    /// The methods whose result `with … as name` binds.
    pub enter_methods: Names,
    /// The member of a class that is the class as a value.
    pub class_literal: Option<String>,
    /// The members of a class that stand for its one object, whose methods are the class's static ones.
    pub own_instances: Names,
    /// What outside code returns. A name is `function`, `qualifier.function`, `qualifier.*` or `.method`.
    pub functions: Signatures,
    pub generated: Vec<Generated>,
    #[serde(rename = "family")]
    pub families: Vec<Family>,
}

/// Library types that are used alike, such as all lists. Arrays are named `[]`, and maps with a syntax `{}`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Family {
    pub names: Names,
    /// The ending that the names of further types have.
    pub suffix: Option<String>,
    /// Another family, whose methods and callbacks this one has too.
    pub extends: Option<String>,
    /// It has no type arguments, and nothing of the repository in it.
    pub closed: bool,
    /// It has the members of its first argument, beside its own.
    pub wraps: bool,
    /// What a loop over it yields.
    pub item: Option<Shape>,
    pub index: Option<Shape>,
    pub awaited: Option<Shape>,
    /// What `?` or a pattern such as `Some(x)` takes out of it.
    pub unwrapped: Option<Shape>,
    /// What `with … as name` binds.
    pub entered: Option<Shape>,
    /// What a call of the value itself returns.
    pub called: Option<Shape>,
    /// The result of every method that is not listed.
    pub otherwise: Option<Shape>,
    pub fields: Signatures,
    /// The results of methods.
    pub methods: Signatures,
    /// The parameters of the functions that methods take, as a tuple.
    pub callbacks: Signatures,
}

/// Members that an annotation adds to a class.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Generated {
    /// The annotations, on the class or on the field.
    pub by: Names,
    #[serde(default)]
    pub names: Names,
    /// What stands before a field's capitalised name.
    #[serde(default)]
    pub prefixes: Names,
    /// `T` is the field's type.
    pub gives: Shape,
}

/// A type in terms of a call.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Shape {
    /// The receiver's type argument: `T` or `K` is the first, `V` the second and `W` the third.
    Parameter(usize),
    /// `Self`.
    Receiver,
    /// `$1`, `$2` and so on: the call's argument.
    Argument(usize),
    /// `Given`: the call's first type argument.
    Given,
    /// `Returned`: what the call's last argument, a function, returns.
    Returned,
    /// `Plain`.
    Primitive,
    /// `Outside`.
    Outside,
    /// `?`.
    Unknown,
    /// `Item<X>`: what a loop over `X` yields.
    Item(Box<Shape>),
    /// `Held<X>`: what `X` holds if it is a future, a result or an optional value, and else `X`.
    Held(Box<Shape>),
    /// `Instance<X>`: an object of the class `X`.
    Instance(Box<Shape>),
    /// `Declared<X, Y>`: `X`, with what it leaves open taken from `Y`.
    Declared(Box<[Shape; 2]>),
    /// `(X, Y)`.
    Tuple(Vec<Shape>),
    /// `List<X>`: a type of some family.
    Library(String, Vec<Shape>),
}

#[derive(Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Names(HashSet<String>);

/// A shape for each name. It is written the other way round, with the names that share a shape together.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Names>")]
pub struct Signatures(HashMap<String, Shape>);

impl TypeData {
    pub fn family(&self, name: &str) -> Option<&Family> {
        let has_suffix = |family: &&Family| family.suffix.as_ref().is_some_and(|suffix| name.ends_with(suffix));
        self.families
            .iter()
            .find(|family| family.names.contains(name))
            .or_else(|| self.families.iter().find(has_suffix))
    }

    /// A family, and then those that it extends.
    pub fn lineage<'d>(&'d self, family: &'d Family) -> impl Iterator<Item = &'d Family> {
        std::iter::successors(Some(family), |family| self.family(family.extends.as_ref()?))
    }

    /// Whether a method of this name hands out what some family's values hold.
    pub fn is_accessor(&self, name: &str) -> bool {
        let mut results = self.families.iter().filter_map(|family| family.methods.get(name));
        results.any(|result| *result != Shape::Primitive)
    }
}

impl Names {
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl From<String> for Names {
    fn from(names: String) -> Self {
        Names(names.split_whitespace().map(str::to_owned).collect())
    }
}

impl Signatures {
    pub fn get(&self, name: &str) -> Option<&Shape> {
        self.0.get(name)
    }
}

impl TryFrom<BTreeMap<String, Names>> for Signatures {
    type Error = String;

    fn try_from(written: BTreeMap<String, Names>) -> Result<Self, String> {
        let mut signatures = HashMap::new();
        for (shape, names) in written {
            let shape = Shape::try_from(shape)?;
            for name in names.iter() {
                if signatures.insert(name.to_owned(), shape.clone()).is_some() {
                    return Err(format!("{name} is listed twice"));
                }
            }
        }
        Ok(Signatures(signatures))
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut rest = text.as_str();
        Shape::read(&mut rest).filter(|_| rest.is_empty()).ok_or_else(|| format!("{text} is no type"))
    }
}

impl Shape {
    /// Takes one shape from the start of a text.
    fn read(rest: &mut &str) -> Option<Shape> {
        let (name, after) = rest.split_at(rest.find(['<', '>', '(', ')', ',']).unwrap_or(rest.len()));
        *rest = after;
        let mut inside = Vec::new();
        if rest.starts_with(['<', '(']) {
            while let Some(next) = rest.strip_prefix(['<', '(', ',']) {
                *rest = next;
                inside.push(Shape::read(rest)?);
            }
            *rest = rest.strip_prefix(['>', ')'])?;
        }
        Some(match (name.trim(), &inside[..]) {
            ("T" | "K", []) => Shape::Parameter(0),
            ("V", []) => Shape::Parameter(1),
            ("W", []) => Shape::Parameter(2),
            ("Self", []) => Shape::Receiver,
            ("Given", []) => Shape::Given,
            ("Returned", []) => Shape::Returned,
            ("Plain", []) => Shape::Primitive,
            ("Outside", []) => Shape::Outside,
            ("?", []) => Shape::Unknown,
            ("Item", [of]) => Shape::Item(Box::new(of.clone())),
            ("Held", [by]) => Shape::Held(Box::new(by.clone())),
            ("Instance", [of]) => Shape::Instance(Box::new(of.clone())),
            ("Declared", [declared, inferred]) => Shape::Declared(Box::new([declared.clone(), inferred.clone()])),
            ("", [_, ..]) => Shape::Tuple(inside),
            (name, []) => Shape::Argument(name.strip_prefix('$')?.parse::<usize>().ok()?.checked_sub(1)?),
            (name, _) => Shape::Library(name.to_owned(), inside),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::ALL;

    fn assert_is_defined(shape: &Shape, data: &TypeData) {
        let inside = match shape {
            Shape::Library(name, inside) => {
                assert!(data.family(name).is_some(), "no family has the name {name}");
                &inside[..]
            }
            Shape::Tuple(inside) => inside,
            Shape::Declared(inside) => &inside[..],
            Shape::Item(only) | Shape::Held(only) | Shape::Instance(only) => std::slice::from_ref(&**only),
            _ => &[],
        };
        inside.iter().for_each(|each| assert_is_defined(each, data));
    }

    #[test]
    fn each_type_has_one_family_and_each_shape_names_one() {
        for data in ALL.map(|language| language.types()) {
            let mut seen = HashSet::new();
            for family in &data.families {
                family.names.iter().for_each(|name| assert!(seen.insert(name), "{name} is listed twice"));
                assert!(family.extends.as_ref().is_none_or(|base| data.family(base).is_some()));
                assert!(data.lineage(family).nth(data.families.len()).is_none(), "a family extends itself");
            }
            let tables = data.families.iter().flat_map(|family| [&family.methods, &family.callbacks, &family.fields]);
            let shapes = tables.chain([&data.functions]).flat_map(|table| table.0.values());
            shapes.for_each(|shape| assert_is_defined(shape, data));
        }
    }

    #[test]
    fn a_shape_is_read_whole_or_refused() {
        let read = |text: &str| Shape::try_from(text.to_owned());
        let pair = Shape::Tuple(vec![Shape::Argument(0), Shape::Parameter(1)]);
        assert_eq!(read("List<($1, V)>"), Ok(Shape::Library("List".to_owned(), vec![pair])));
        assert_eq!(read("List<T"), Err("List<T is no type".to_owned()));
    }
}
