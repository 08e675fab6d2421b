//! What `serializers.toml` says of one language.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;
use smol_str::SmolStr;
use uphold_syntax::Language;

use super::marks::Wanted;
use crate::model::{Presence, Scalar, ScalarKind};

static DATA: LazyLock<Data> =
    LazyLock::new(|| toml::from_str(include_str!("serializers.toml")).expect("a test reads this file"));

#[derive(Deserialize)]
struct Data {
    /// The names that libraries have for each way of spelling a name.
    cases: BTreeMap<Case, Vec<String>>,
    serializer: Vec<Serializer>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Serializer {
    languages: Vec<String>,
    /// On a class or a field: the class is meant to be serialised. A base class is the mark `extends.NAME`.
    pub evidence: Wanted,
    pub notation: Dialect,
    /// The types that the repository does not declare, by what they mean. A scalar is `KIND:FORMAT`, and may end in `?`.
    types: BTreeMap<String, Vec<String>>,
    /// A list of one of these is a string.
    pub bytes: Vec<String>,

    // Which members are fields.
    pub hides_lower_case: bool,
    pub hides_private: bool,
    pub needs_public: bool,
    /// A public property that has code is a field too.
    pub writes_properties: bool,
    /// It hides a field, unless the class is exposing.
    pub hidden_prefix: Option<String>,
    pub hiding_keywords: Vec<String>,
    /// On a class or a member: what would be hidden is not.
    pub exposing: Wanted,
    pub accessors: Option<Accessors>,
    /// A base class from a library may bring fields with it.
    pub inherits_from_outside: bool,
    pub skip: Wanted,
    /// It takes `skip` back.
    pub unskip: Wanted,
    /// On a class: its values are fields to skip.
    pub skip_names: Wanted,
    pub input_only: Wanted,
    pub output_only: Wanted,
    pub flatten: Wanted,
    /// Functions whose call, as a field's value, holds its marks.
    pub declarers: Vec<String>,
    /// Members that hold the marks of their class.
    pub settings: Vec<String>,

    // What a field is called.
    pub rename: Wanted,
    /// The name under which it is read, where that may differ.
    pub reading_name: Wanted,
    pub aliases: Wanted,
    pub rename_all: Wanted,
    pub rename_variant_fields: Wanted,

    // Whether it must be there.
    pub unmarked: Option<Unmarked>,
    pub null_is_absent: bool,
    /// A field that is given a value may be left out.
    pub value_is_default: bool,
    pub optional: Wanted,
    pub all_optional: Wanted,
    pub required: Wanted,
    pub required_keywords: Vec<String>,
    pub default: Wanted,
    /// Its value names a function that gives the default.
    pub default_function: Wanted,
    /// Other spellings of some defaults.
    pub constants: BTreeMap<String, String>,

    // What form it has.
    pub encoding: Wanted,
    pub limits: Vec<LimitRule>,
    /// On a class: a field that it does not know is refused.
    pub closed: Wanted,
    /// Code decides the form, of a field or of a class.
    pub codec: Wanted,
    pub custom_methods: Vec<String>,
    pub custom_marks: Wanted,
    /// With one of these, a class has no custom methods.
    pub derived: Wanted,
    /// Its value is the type that the class is written as.
    pub proxy: Wanted,
    /// The class is written as its only field, or as the member that has this mark.
    pub transparent: Wanted,

    // Enums.
    pub enum_bases: Vec<String>,
    /// A variant is written as its value, and not as its name.
    pub valued: Wanted,
    pub valued_by_default: bool,
    pub unvalued: Wanted,
    pub tag: Wanted,
    pub tag_values: Wanted,
    pub content: Wanted,
    pub untagged: Wanted,
}

/// How types are written.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Dialect {
    pub quotes: String,
    /// What starts a comment, besides `//` and `/*`.
    pub comment: Option<char>,
    /// Words that say nothing of the form.
    pub ignored: Vec<String>,
    /// A string is a type, unless it is among [`Meaning::Values`].
    pub quoted_types: bool,
    /// `A[B]` is a part of `A`, and not an instance.
    pub indexes_types: bool,
    /// The body of a class is itself a type.
    pub holds_body: bool,
}

/// A private field is serialised through its methods.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accessors {
    pub getters: Vec<String>,
    pub setters: Vec<String>,
    /// A class with no getter and none of these is for a library that reads private fields.
    pub marks: Wanted,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unmarked {
    Required,
    Expected,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimitRule {
    pub what: String,
    pub bound: BoundKind,
    pub marks: Wanted,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BoundKind {
    AtMost,
    Below,
    AtLeast,
    Above,
    Exactly,
}

/// What the name of a type means.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    #[serde(skip)]
    Scalar {
        scalar: Scalar,
        is_nullable: bool,
    },
    Any,
    Null,
    /// In a union: the field may be left out.
    Absent,
    List,
    Tuple,
    Map,
    Nullable,
    Union,
    /// One of its arguments, which are constants.
    Values,
    /// Its first argument.
    Same,
    /// Its first argument, in a field that may be left out, or may not.
    Omissible,
    Demanded,
    /// Its first argument with all fields optional, or all required.
    Partial,
    Whole,
    /// Its first argument with only the fields that the second names, or without them.
    Pick,
    Omit,
    /// A field of this type is not serialised, and a base class has no fields.
    Hidden,
    /// The enclosing class.
    This,
}

impl Meaning {
    fn parse(text: &str) -> Option<Meaning> {
        let (bare, is_nullable) = (text.trim_end_matches('?'), text.ends_with('?'));
        let (kind, format) = bare.split_once(':').map_or((bare, None), |(kind, format)| (kind, Some(format.into())));
        match ScalarKind::named(kind) {
            Some(kind) => Some(Meaning::Scalar { scalar: Scalar { kind, format }, is_nullable }),
            None => Meaning::deserialize(IntoDeserializer::<Error>::into_deserializer(text)).ok(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Case {
    Camel,
    Pascal,
    Snake,
    ShoutingSnake,
    Kebab,
    ShoutingKebab,
    Lower,
    Upper,
}

impl Serializer {
    pub fn of(language: Language) -> Option<&'static Serializer> {
        DATA.serializer.iter().find(|each| each.languages.iter().any(|name| name == language.name()))
    }

    pub fn meaning(&self, name: &str) -> Option<Meaning> {
        let (meaning, _) = self.types.iter().find(|(_, names)| names.iter().any(|each| each == name))?;
        Meaning::parse(meaning)
    }

    pub fn usual_presence(&self) -> Presence {
        match self.unmarked {
            Some(Unmarked::Expected) => Presence::Expected,
            _ => Presence::Required,
        }
    }
}

/// A name as a naming rule spells it. Under a rule that is not known, it is only the same as under that rule.
pub fn spelled_by(rule: &str, name: &str) -> SmolStr {
    let is_named = |names: &[String]| rule.split('.').any(|part| names.iter().any(|each| each == part));
    let spelled = match DATA.cases.iter().find(|(_, names)| is_named(names)).map(|(case, _)| case) {
        Some(Case::Camel) => name.to_lower_camel_case(),
        Some(Case::Pascal) => name.to_upper_camel_case(),
        Some(Case::Snake) => name.to_snake_case(),
        Some(Case::ShoutingSnake) => name.to_shouty_snake_case(),
        Some(Case::Kebab) => name.to_kebab_case(),
        Some(Case::ShoutingKebab) => name.to_shouty_kebab_case(),
        Some(Case::Lower) => name.to_lowercase(),
        Some(Case::Upper) => name.to_uppercase(),
        None => format!("{rule}({name})"),
    };
    spelled.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_data_names_only_languages_and_meanings_that_exist() {
        for serializer in &DATA.serializer {
            for name in &serializer.languages {
                assert!(Language::ALL.iter().any(|language| language.name() == name), "{name}");
            }
            for meaning in serializer.types.keys() {
                assert!(Meaning::parse(meaning).is_some(), "{meaning}");
            }
        }
    }
}
