//! What `languages/*/testing.toml` says about a language's test frameworks.
//!
//! A call is listed as `name` when it stands alone, `qualifier.name`, `.name` for a method of any object, or `*name`
//! for a function under any qualifier. Decorators, and the words of a chain such as `it.skip`, go by their last name.

mod form;
mod role;

use std::collections::{HashMap, HashSet};

pub use form::{Form, Forms, Usage};
pub use role::Role;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TestingData {
    /// Globs for the files that a runner collects by default.
    pub collected: Vec<String>,
    /// Globs for the files among those that it passes over.
    pub uncollected: Vec<String>,
    /// Modifiers that hide a test from the runner.
    pub hiding_modifiers: Vec<String>,
    /// How the name of an example starts, and the comment that gives the output which it must print.
    pub examples: Option<(String, String)>,
    /// Folders that hold tests although their files are not test files by convention.
    pub folders: Vec<String>,
    /// The names of functions, and the words in decorators, that make code run around tests. `$*` is any text.
    pub surrounding: Vec<String>,
    /// Any source file may hold tests.
    pub inline: bool,
    /// How the name of a test function starts.
    pub test_prefixes: Vec<String>,
    /// How the name of a test or a suite starts that the runner leaves out.
    pub disabling_prefixes: Vec<String>,
    /// How the name of a class of tests starts, unless the class extends another. Empty if any class will do.
    pub suite_prefixes: Vec<String>,
    /// For a decorator that makes a test, the one without which its class is not collected.
    pub suite_marks: HashMap<String, String>,
    /// A macro call whose first argument is a new name declares a test.
    pub macro_tests: bool,
    /// How a comment that takes its file out of the build starts.
    pub build_tags: Vec<String>,
    /// How the type of the object that a runner passes to a test starts. That object is spelled `t` in the tables.
    pub context_type: Option<String>,
    /// A loop over a list binds the position first, and the item second.
    pub indexed_loops: bool,
    /// Only a boolean can be asserted, so comparing one with `true` adds nothing.
    pub strict_booleans: bool,
    /// An assertion may take its message first.
    pub leading_message: bool,
    /// The decimal places that an approximate assertion compares by default.
    pub default_places: i32,
    /// Exception types, each with the well-known types that extend it.
    pub subtypes: HashMap<String, Vec<String>>,
    pub roles: HashMap<Role, HashSet<String>>,
    /// Functions that assert, by their last name. `.name` asserts about its receiver.
    pub assertions: Forms,
    /// The words that follow a [`Role::Subject`], or are passed to it.
    pub matchers: Forms,
    /// Calls that only answer a question.
    pub predicates: Forms,
}

impl TestingData {
    pub fn lists(&self, role: Role, name: &str) -> bool {
        self.roles.get(&role).is_some_and(|names| names.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{ALL, PYTHON, RUST};

    #[test]
    fn every_language_can_fail_a_test() {
        for testing in ALL.map(|language| language.testing()) {
            assert!(testing.roles.contains_key(&Role::Fail));
        }
    }

    #[test]
    fn a_name_carries_its_negation_and_order() {
        let usage = |form, negated, swapped| Some(Usage { form, negated, swapped });
        assert_eq!(PYTHON.testing().assertions.get("assertNotIn"), usage(Form::Contains, true, true));
        assert_eq!(RUST.testing().assertions.get("assert_eq!"), usage(Form::Equal, false, false));
    }
}
