//! What `libraries/*.toml` say about frameworks and libraries. docs/libraries.md describes the format.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::deferred::read;
use crate::language::LanguageData;

/// Each file's name and text.
const FILES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| FILES.iter().map(|(_, text)| read(text)).collect());

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Library {
    /// The name of a folder in `languages`.
    pub language: String,
    /// The address of the library's documentation.
    pub docs: String,
    /// What gives a part of a client's request: members, calls, and the types and annotations of parameters.
    #[serde(default)]
    pub input: Vec<NamePattern>,
    /// The type that a parameter of some name has by the library's custom, where the code declares none.
    #[serde(default)]
    pub parameters: HashMap<String, String>,
    #[serde(default, rename = "row")]
    pub rows: Vec<Row>,
    #[serde(default)]
    pub queries: Queries,
    #[serde(default, rename = "transaction")]
    pub transactions: Vec<Transaction>,
}

/// The methods that build a query. They go by their names alone, as their object's type is seldom written.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Queries {
    /// Their arguments limit the rows, and count together.
    pub narrows: Vec<String>,
    /// Other methods whose result is still the query.
    pub steps: Vec<String>,
    /// Methods that run it.
    pub ends: Vec<String>,
    /// Methods that ask for all its rows.
    pub takes_all: Vec<String>,
    /// Methods that are each other's names.
    pub synonyms: Vec<String>,
    /// Functions and methods that make one condition of several, all of which must hold.
    pub conjunctions: Vec<String>,
    /// Methods that hand the query to the functions which they are given.
    pub scopes: Vec<String>,
    /// Methods after which the earlier conditions no longer limit the rows.
    pub resets: Vec<String>,
    /// They do so only in a repository that has this word, where other libraries have such methods too.
    pub word: Option<String>,
}

/// Methods of a client that open a transaction. The handle is their callback's parameter, or else their result.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Transaction {
    pub opens: Vec<String>,
    /// Words in the types of a handle.
    pub types: Vec<String>,
    /// Only the work on the handle is inside.
    pub only_on_handle: bool,
    /// That holds only in a repository that has this word, where other libraries have such methods too.
    pub word: Option<String>,
    /// A query on the handle is sent only when it is awaited.
    pub is_lazy: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Row {
    pub names: Vec<NamePattern>,
    pub does: Effect,
    /// The call does nothing until it is awaited.
    #[serde(default)]
    pub is_lazy: bool,
}

/// What a library's call or object does. Arguments are counted from 0, without the receiver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Effect {
    /// Computes a one-way hash, or compares a value with one.
    Hash,
    /// Sends its arguments to a database, and gives what that answers.
    Database,
    /// Sends its arguments to another service, and gives what that answers.
    Network,
    /// Copies its first argument without the fields that the others name.
    Omit,
    /// Copies only those fields.
    Pick,
    /// Writes its arguments out with all their fields.
    Serialize,
    /// Writes what it reads from its receiver and other arguments into one argument.
    Fill { argument: usize },
    /// Keeps an argument as its receiver's content.
    Keep { argument: usize },
    /// Gives the content of the file that an argument names, or else its receiver.
    ReadFile { argument: Option<usize> },
    /// Puts its other arguments into that file, or gives an object that does.
    WriteFile { argument: Option<usize> },
    /// Does either, as a mode such as `"w"` says.
    OpenFile { argument: Option<usize> },
    /// Never returns.
    Fail,
    /// Takes functions, and runs them at some time.
    Callback(Timing),
    /// An object whose fields last as long as a request, and are the same to all the code that serves it.
    RequestState,
    /// Stores the argument after `key` in the request's state.
    SetRequestState { key: usize },
    /// Gives what the request's state holds under an argument.
    GetRequestState { key: usize },
    /// Hands the arguments after `key` to the listeners of that event.
    Emit { key: usize },
    /// Runs its callback later, with what is emitted under an argument.
    Listen { key: usize },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    /// Before the call returns, any number of times.
    Now,
    /// Exactly once, before the call returns.
    Once,
    /// Perhaps after the calling function has ended.
    Later,
    Never,
}

/// A qualified name, in which `*` stands for one part and `**` for any number.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct NamePattern(Vec<String>);

impl From<String> for NamePattern {
    fn from(name: String) -> Self {
        NamePattern(name_parts(&name).map(str::to_owned).collect())
    }
}

impl NamePattern {
    pub fn matches(&self, name: &[&str]) -> bool {
        fits(&self.0, name)
    }

    /// Its last part, unless that is a star.
    pub fn last(&self) -> Option<&str> {
        self.0.last().map(String::as_str).filter(|part| !part.contains('*'))
    }

    /// Whether a name is all of it, or all but its package. One word is enough for a short one.
    pub fn ends_with(&self, name: &[&str]) -> bool {
        self.matches_unqualified(name) || matches!((&self.0[..], name), ([own] | [_, own], [word]) if own == word)
    }

    /// Whether a name matches when its package is left out. One word alone says too little.
    pub fn matches_unqualified(&self, name: &[&str]) -> bool {
        let [first, _, ..] = name else { return false };
        (0..self.0.len()).any(|start| self.0[start] == *first && fits(&self.0[start..], name))
    }
}

fn fits(pattern: &[String], name: &[&str]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        ([any, rest @ ..], _) if any == "**" => (0..=name.len()).any(|skipped| fits(rest, &name[skipped..])),
        ([wanted, rest @ ..], [part, others @ ..]) => (wanted == "*" || wanted == part) && fits(rest, others),
        (_, []) => false,
    }
}

/// The parts of a qualified name, whichever separators its language writes.
pub fn name_parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['.', '/', ':', '@']).filter(|part| !part.is_empty())
}

impl LanguageData {
    /// The libraries of this language. The first call reads them all.
    pub fn libraries(&self) -> impl Iterator<Item = &'static Library> + use<> {
        let (folder, shared) = (self.folder, self.shares_libraries_of.clone());
        LIBRARIES.iter().filter(move |library| library.language == folder || Some(&library.language) == shared.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::ALL;

    #[test]
    fn every_library_parses_and_names_a_language() {
        assert!(!FILES.is_empty());
        for (file, text) in FILES {
            let library: Library = toml::from_str(text).unwrap_or_else(|error| panic!("{file}: {error}"));
            assert!(ALL.iter().any(|language| language.folder == library.language), "{file}: no such language");
            assert!(library.docs.starts_with("https://"), "{file}: `docs` is no address");
            // Their built-in functions and classes belong to no package.
            let has_globals = ["php", "ruby"].contains(&library.language.as_str());
            for NamePattern(parts) in library.rows.iter().flat_map(|row| &row.names) {
                assert!(
                    (has_globals || parts.len() > 1) && !parts[0].contains('*'),
                    "{file}: {parts:?} is not qualified"
                );
            }
        }
    }

    #[test]
    fn stars_stand_for_parts() {
        let pattern = NamePattern::from("database/sql.**.Query".to_owned());
        assert!(pattern.matches(&["database", "sql", "Query"]));
        assert!(pattern.matches(&["database", "sql", "DB", "Begin", "Query"]));
        assert!(!pattern.matches(&["database", "sql", "DB", "Query", "Next"]));
        assert!(!pattern.matches(&["sql", "DB", "Query"]));
        assert!(pattern.matches_unqualified(&["sql", "DB", "Query"]));
        assert!(!pattern.matches_unqualified(&["db", "Query"]));
        assert!(!pattern.matches_unqualified(&["Query"]));
    }
}
