//! The names that mean something in a language.

use std::collections::HashMap;

use serde::Deserialize;

/// Names that mean something by the language's definition, or by a custom that all of its code keeps.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Words {
    /// The stem of a file that is imported by its folder's name.
    pub folder_module: Option<String>,
    /// The name of a first parameter that receives the class, and not an object.
    pub class_receiver: Option<String>,
    /// Modules whose decorators wrap a function, and hand it to no framework.
    pub wrapping_modules: Vec<String>,
    /// Words of which one stands before the bases of a class, in its heading.
    pub heading_keywords: Vec<String>,
    /// The word before the name of the namespace that a file's declarations are in.
    pub namespace_keyword: Option<String>,
    /// The decorator that gives a function the name by which other languages call it.
    pub renaming_decorator: Option<String>,
    /// The name of a namespace starts with a capital, as that of a class does.
    pub capitalised_namespaces: bool,
    /// How the statement starts that imports a module into every file of its project.
    pub global_import: Option<String>,
    /// Words of which one stands next to the name of a class that is being declared.
    pub class_keywords: Vec<String>,
    /// Decorators of a method whose body is only there because the language wants one.
    pub abstract_marks: Vec<String>,
    /// The type of an async function's result.
    pub promise: Option<String>,
    /// The type of an error value.
    pub error_type: Option<String>,
    /// Variables beside a result that tell whether it is one.
    pub statuses: Vec<String>,
    /// Parts of a result type whose success holds something that is itself true or false.
    pub truth_types: Vec<String>,
    /// The types of a value that is true or false, and never null.
    pub boolean_types: Vec<String>,
    /// The attribute that leaves the next statement out of some builds.
    pub conditional_attribute: Option<String>,
    /// For each way in which platforms differ, the usual platforms, each as the conditions that hold on it.
    pub platforms: Vec<Vec<Vec<String>>>,
    /// Text in a file, or the end of its name, that keeps it out of some builds.
    pub build_marks: Vec<String>,
    /// The function that tells whether its first argument is of the class that the second names.
    pub instance_test: Option<String>,
    /// Calls that store a member under a name that is given as a string.
    pub setters: Vec<String>,
    /// Calls that copy the fields of their other arguments into the first.
    pub mergers: Vec<String>,
    /// Calls among those that assert, which fail when their first argument is true.
    pub inverted_assertions: Vec<String>,
    /// Marks that are lowered to a call, each with the name that is called although the text lacks it.
    pub implied: HashMap<String, String>,
    /// Calls that make a stand-in for tests.
    pub mocks: Vec<String>,
    /// Exception types that nearly all others extend.
    pub base_exceptions: Vec<String>,
    /// The members that only an error has.
    pub error_members: Vec<String>,
    /// Functions whose first argument is an error.
    pub error_inspectors: Vec<String>,
    /// What a format string says where an error is wrapped.
    pub wrapping_verb: Option<String>,
    /// The word that makes an object on the heap, where objects are made without it too.
    pub allocation_keyword: Option<String>,
    /// What the name of every variable starts with.
    pub variable_mark: Option<char>,
    /// Functions that may be called in any letter case.
    pub any_case: Vec<String>,
}

impl Words {
    /// The listed spelling of a function that is written in another letter case.
    pub fn in_own_case(&self, written: &str) -> Option<&str> {
        let listed = self.any_case.iter().find(|name| name.eq_ignore_ascii_case(written))?;
        (listed != written).then_some(listed.as_str())
    }

    /// The names that a text calls without spelling them.
    pub fn unspelled_in(&self, text: &str) -> Vec<&str> {
        let implied = self.implied.iter().filter(|(mark, _)| text.contains(mark.as_str()));
        let mut names: Vec<&str> = implied.map(|(_, name)| name.as_str()).collect();
        if !self.any_case.is_empty() {
            let is_in_name = |each: char| each.is_ascii_alphanumeric() || each == '_';
            let called = text.split('(').filter_map(|before| before.trim_end().rsplit(|each| !is_in_name(each)).next());
            names.extend(called.filter(|name| name.contains(char::is_uppercase)).filter_map(|it| self.in_own_case(it)));
        }
        names
    }
}
