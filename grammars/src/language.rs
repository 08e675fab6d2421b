//! What `languages/*/language.toml` says about a source language.

mod implicit;
mod meaning;
mod words;

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub use self::implicit::{ImplicitCalls, Reflection};
pub use self::meaning::Meaning;
pub use self::words::Words;
use crate::builtins::Builtin;
use crate::deferred::{Deferred, read};
use crate::idioms::Idioms;
use crate::modules::ModulesData;
use crate::project::ProjectData;
use crate::stack::Stack;
use crate::testing::TestingData;
use crate::types::TypeData;
use crate::values::ValuesData;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct LanguageData {
    /// Globs for the files that hold tests or support them, wherever they are.
    pub tests: Vec<String>,
    /// Globs for the files that do so unless they are [`Served`], or product code imports them.
    #[serde(default)]
    pub test_folders: Vec<String>,
    /// Globs for the files that set up tests or show samples. Their imports make no product code of a test's helper.
    #[serde(default)]
    pub test_tools: Vec<String>,
    #[serde(default)]
    pub served: Served,
    /// Globs for the names of files that decide what an import refers to, beside those of `modules.toml`.
    pub manifests: Vec<String>,
    /// What joins a module's name to the name of a part of it.
    pub module_separator: String,
    pub scoping: Scoping,
    /// Names that stand for the current object or its class without being declared.
    pub receivers: Vec<String>,
    /// Names that stand for the global scope, as `window` does.
    pub globals: Vec<String>,
    /// A bare name in a method can be a member of its class.
    pub implicit_receiver: bool,
    /// An async call does nothing until it is awaited.
    pub lazy_async: bool,
    /// A caller may pass an argument by the parameter's name.
    pub named_arguments: bool,
    /// An import can give another file's function a new name, or pass it on.
    pub reexports: bool,
    /// A spread in a record overrides the fields before it.
    #[serde(default)]
    pub spreads_override: bool,
    /// An import means the same in every file of a folder.
    #[serde(default)]
    pub imports_by_folder: bool,
    /// Failure is a returned value, so that a caller can drop it.
    pub error_values: bool,
    /// A variable that holds a lock or a transaction keeps it until its block ends.
    pub scoped_guards: bool,
    /// The language's own assertions are left out unless a program is started with them on.
    #[serde(default)]
    pub optional_assertions: bool,
    /// A class's methods can be overridden, and not only an interface's.
    #[serde(default)]
    pub subclasses: bool,
    /// Whatever has an interface's methods implements it.
    #[serde(default)]
    pub structural_interfaces: bool,
    /// Methods may share a name, and differ in their parameters.
    #[serde(default)]
    pub overloading: bool,
    /// Functions and classes are objects with members of their own, and a method is a field like any other.
    #[serde(default)]
    pub functions_are_objects: bool,
    /// `a.b` is `a["b"]`.
    #[serde(default)]
    pub members_by_index: bool,
    /// What is declared with no word for its visibility may be used throughout its package.
    #[serde(default)]
    pub visible_in_package: bool,
    /// A file says which namespace its declarations are in, and its path does not.
    #[serde(default)]
    pub declared_namespaces: bool,
    /// What looks like a chain of members may be the full name of a class or a package.
    #[serde(default)]
    pub paths_as_members: bool,
    /// A function that is held as a value is run by a method, which may have any name.
    #[serde(default)]
    pub functional_interfaces: bool,
    /// A bare name may run an accessor of the current object, or a macro.
    #[serde(default)]
    pub names_run_code: bool,
    /// A class may be declared in several places, by its full name.
    #[serde(default)]
    pub classes_in_parts: bool,
    /// An argument that is marked as changeable is there for the call to fill.
    #[serde(default)]
    pub output_arguments: bool,
    /// A call may be given the address of any variable, and change it.
    #[serde(default)]
    pub takes_addresses: bool,
    /// Code sees the names of the namespaces around its own, and of the outermost.
    #[serde(default)]
    pub nested_namespaces: bool,
    /// The extensions of the files whose private declarations and macros every includer has.
    #[serde(default)]
    pub headers: Vec<String>,
    /// A function anywhere may be called as a method of its first parameter.
    #[serde(default)]
    pub extension_functions: bool,
    /// The folder of another language, whose libraries this one can call too.
    pub shares_libraries_of: Option<String>,
    /// What a call does may depend on its type arguments, so that an edit of them is one of the code.
    #[serde(default)]
    pub reified_types: bool,
    /// A number or a truth value that a call returns may say that it failed.
    #[serde(default)]
    pub return_codes: bool,
    /// A `!` or a `?` at the end of a name is a part of it, and marks no macro.
    #[serde(default)]
    pub marks_in_names: bool,
    /// A lambda may follow the brackets of a call, and is then for the last parameter.
    #[serde(default)]
    pub trailing_lambdas: bool,
    /// A name alone is a call, unless it is a variable.
    #[serde(default)]
    pub optional_parentheses: bool,
    /// Keyword arguments that no parameter is named for arrive together in the next positional one.
    #[serde(default)]
    pub keywords_fill_a_table: bool,
    /// Zero, and an empty string or collection, are true.
    #[serde(default)]
    pub empty_is_true: bool,
    /// Set where a class can be used by its full name, with no import that says where it is.
    pub autoload: Option<Autoload>,
    #[serde(default)]
    pub filters: Filters,
    /// Where a type's methods can be declared, other than inside it.
    pub extensions: Extensions,
    /// Exception types that catch everything a call can throw.
    pub catch_all: Vec<String>,
    /// Methods that make at most one value of a sequence, so that a `map` after them is no loop.
    #[serde(default)]
    pub picks_one: Vec<String>,
    /// Methods of any object that run their callback once, before they return.
    #[serde(default)]
    pub runs_at_once: Vec<String>,
    /// Keyword arguments with which a call that joins hands back its operands' failures instead of failing.
    #[serde(default)]
    pub forgiving_keywords: Vec<String>,
    #[serde(default)]
    pub words: Words,
    #[serde(default)]
    pub implicit: ImplicitCalls,
    #[serde(default)]
    pub reflection: Reflection,
    /// Library calls whose meaning the analysis knows. A name that starts with `.` is a method of any object.
    pub calls: HashMap<Meaning, Vec<String>>,
    /// Spelled as `calls` are. A call may be in both.
    pub builtins: HashMap<Builtin, Vec<String>>,
    #[serde(skip)]
    idioms: Deferred<Idioms>,
    #[serde(skip)]
    modules: Deferred<ModulesData>,
    #[serde(skip)]
    project: Deferred<ProjectData>,
    #[serde(skip)]
    testing: Deferred<TestingData>,
    #[serde(skip)]
    values: Deferred<ValuesData>,
    /// The name of its folder in `languages`.
    #[serde(skip)]
    pub folder: &'static str,
    #[serde(skip)]
    types: Deferred<TypeData>,
}

/// The files that a framework or a build takes in by their paths. The globs start at any folder that is not a test's.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Served {
    pub files: Vec<String>,
    /// Places that other projects keep tests in, so that a file there is served only if it has one of `exports`.
    pub files_if_exporting: Vec<String>,
    pub exports: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Autoload {
    /// All that stands before the name of a function on its line, if it is declared outside any class.
    pub function_starts: Vec<String>,
    /// Any file may add to a class, and classes are the only namespaces.
    #[serde(default)]
    pub open_classes: bool,
}

/// The calls in a controller's body that say what runs with its actions.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Filters {
    pub append: Vec<String>,
    pub prepend: Vec<String>,
    pub skip: Vec<String>,
    /// The parts of those names that say when a filter runs, if that is not before the action.
    pub stages: HashMap<String, Stage>,
    /// How the name of a controller ends.
    pub class_suffix: String,
    /// How the names of those end that have no actions, and are only there to be extended.
    pub shared_classes: Vec<String>,
    /// Words of which a module that is made for controllers has one.
    pub concern_marks: Vec<String>,
    /// The calls that answer a request. After a filter has made one, the action does not run. `*` is any text.
    pub responses: Vec<String>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[default]
    Before,
    /// It is given the action as a block.
    Around,
    /// It runs unless the action fails.
    After,
}

impl Filters {
    /// The stage of the filters that a call of this name declares or skips.
    pub fn stage(&self, name: &str) -> Stage {
        name.split('_').find_map(|part| self.stages.get(part)).copied().unwrap_or_default()
    }
    /// Whether a call of this name declares or skips a filter.
    pub fn includes(&self, name: &str) -> bool {
        [&self.append, &self.prepend, &self.skip].into_iter().flatten().any(|each| each == name)
    }
}

/// The other files in the language's folder, which are read when they are first needed.
impl LanguageData {
    pub fn idioms(&self) -> &Idioms {
        self.idioms.get()
    }

    pub fn modules(&self) -> &ModulesData {
        self.modules.get()
    }

    pub fn project(&self) -> &ProjectData {
        self.project.get()
    }

    pub fn testing(&self) -> &TestingData {
        self.testing.get()
    }

    pub fn values(&self) -> &ValuesData {
        self.values.get()
    }

    pub fn types(&self) -> &TypeData {
        self.types.get()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scoping {
    /// A variable is visible in the whole function.
    Function,
    /// A variable is visible in the whole block.
    Block,
    /// A variable is visible from its declaration to the end of the block.
    Sequential,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extensions {
    Nowhere,
    Folder,
    Anywhere,
}

macro_rules! languages {
    ($($name:ident = $folder:literal),*) => {
        $(pub static $name: LazyLock<LanguageData> = LazyLock::new(|| LanguageData {
            idioms: Deferred::new(include_str!(concat!("../languages/", $folder, "/idioms.toml"))),
            modules: Deferred::new(include_str!(concat!("../languages/", $folder, "/modules.toml"))),
            project: Deferred::new(include_str!(concat!("../languages/", $folder, "/project.toml"))),
            testing: Deferred::new(include_str!(concat!("../languages/", $folder, "/testing.toml"))),
            values: Deferred::new(include_str!(concat!("../languages/", $folder, "/values.toml"))),
            folder: $folder,
            types: Deferred::new(include_str!(concat!("../languages/", $folder, "/types.toml"))),
            ..read(include_str!(concat!("../languages/", $folder, "/language.toml")))
        });)*

        /// [`LanguageData::folder`], without reading the data.
        pub fn folder_of(data: &LazyLock<LanguageData>) -> &'static str {
            let all = [$((&$name, $folder)),*];
            all.iter().find(|(each, _)| std::ptr::eq(*each, data)).map_or("", |(_, folder)| *folder)
        }

        /// These are read without the rest of each language's data.
        pub(crate) static STACKS: LazyLock<Vec<Stack>> =
            LazyLock::new(|| vec![$(read(include_str!(concat!("../languages/", $folder, "/stack.toml")))),*]);

        impl LanguageData {
            pub fn stack(&self) -> &'static Stack {
                &STACKS[[$($folder),*].iter().position(|it| *it == self.folder).unwrap_or_default()]
            }
        }

        #[cfg(test)]
        pub(crate) static ALL: [&LazyLock<LanguageData>; [$($folder),*].len()] = [$(&$name),*];
    };
}

languages!(
    PYTHON = "python",
    JAVASCRIPT = "javascript",
    GO = "go",
    RUST = "rust",
    JAVA = "java",
    CSHARP = "csharp",
    KOTLIN = "kotlin",
    C = "c",
    PHP = "php",
    RUBY = "ruby"
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_call_has_two_meanings() {
        for language in ALL {
            let mut seen = std::collections::HashSet::new();
            for name in language.calls.values().flatten() {
                assert!(seen.insert(name), "{name} is listed twice");
            }
            seen.clear();
            for name in language.builtins.values().flatten() {
                assert!(seen.insert(name), "{name} is two builtins");
            }
        }
    }
}
