//! What `languages/*/language.toml` says about a source language.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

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
}

/// The methods that the language calls by itself, by the occasion.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ImplicitCalls {
    /// Reading or assigning a member may run a method.
    pub properties: bool,
    /// What follows a member's name in that of the method which an assignment to it runs.
    pub setter_suffix: String,
    /// A constructor runs its bases' that take no argument.
    pub base_constructors: bool,
    /// The member of a class that stands for its constructor, as a value.
    pub constructor_reference: Option<String>,
    /// When an object is made, besides its constructor.
    pub construct: Vec<String>,
    /// When an object is called; and the methods that only call the function that they are selected from.
    pub call: Vec<String>,
    /// When an object is given to outside code that takes a task.
    pub handed_on: Vec<String>,
    pub enter: Vec<String>,
    pub exit: Vec<String>,
    /// Decorators that make a resource of a generator: the block runs at its `yield`.
    pub resource_marks: Vec<String>,
    /// When a member is read that the object does not have.
    pub missing_member: Vec<String>,
    pub iterate: Vec<String>,
    pub index: Vec<String>,
    pub store: Vec<String>,
    /// When an object is put into a string.
    pub format: Vec<String>,
    /// The methods of the built-in tables that do what an index does.
    pub look_up: Vec<String>,
    /// By the operator.
    pub operators: HashMap<String, Vec<String>>,
    /// The same, for the right operand.
    pub reflected: HashMap<String, Vec<String>>,
    pub unary: HashMap<String, Vec<String>>,
    /// By the library's call that is given the object: `name`, `qualifier.name` or `.method`.
    pub builtins: HashMap<String, Vec<String>>,
    /// By a method that the object only has from outside code, where `*` is any other.
    pub inherited: HashMap<String, Vec<String>>,
    /// The function of the wanted type that makes it from another value, by the call that asks for that.
    pub conversions: HashMap<String, String>,
    /// The same for an error that is passed on.
    pub error_conversion: Option<String>,
    /// When an object is a condition.
    pub truth: Vec<String>,
    pub awaited: Vec<String>,
    /// When the block that declares it as a resource ends.
    pub dispose: Vec<String>,
    /// When an entry is deleted.
    pub delete: Vec<String>,
    /// When any member is assigned.
    pub set_member: Vec<String>,
    /// When the field of a class that holds the object is read, and when it is assigned.
    pub describes_get: Vec<String>,
    pub describes_set: Vec<String>,
    /// The function that makes a property of a getter and a setter.
    pub makes_property: Option<String>,
    /// Decorators that make a function run others in its place, which are decorated with a member of it.
    pub dispatch_marks: Vec<String>,
    /// Spreading an object, or taking it apart by position, loops over it.
    pub unpacks: bool,
    /// Adding an object to a string formats it.
    pub concatenates: bool,
    /// A loop over a function calls it.
    pub loops_over_functions: bool,
    /// `table[key](x)` cannot be told from a call with a type argument, and is read as one.
    pub index_reads_as_type: bool,
}

/// The calls that choose code while the program runs. A name that starts with `.` is a method of any object.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Reflection {
    /// Run a text as code.
    pub evaluates: Vec<String>,
    /// Find the method that their first argument names.
    pub finds_method: Vec<String>,
    /// Give a table of the variables in scope, or a module by a name that may be computed.
    pub finds_scope: Vec<String>,
}

impl ImplicitCalls {
    /// Whether code may run a method of this name without naming it.
    pub fn includes(&self, name: &str) -> bool {
        let Self { construct, call, handed_on, enter, exit, missing_member, iterate, index, store, format, .. } = self;
        let Self { truth, awaited, dispose, delete, set_member, describes_get, describes_set, .. } = self;
        let common = [construct, call, handed_on, enter, exit, missing_member, iterate, index, store, format];
        let rare = [truth, awaited, dispose, delete, set_member, describes_get, describes_set];
        let tables = [&self.operators, &self.reflected, &self.unary, &self.builtins, &self.inherited];
        let lists = common.into_iter().chain(rare).chain(tables.into_iter().flat_map(HashMap::values));
        lists.flatten().chain(self.conversions.values()).any(|it| it == name)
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

/// What a well-known call does with its operand: a method's receiver, or a function's first argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    /// Never returns.
    Fails,
    /// Fails unless the operand is true.
    Asserts,
    /// Is left out of a release, and so are its arguments.
    Debugs,
    /// Makes a successful result.
    Success,
    /// Makes an error.
    Error,
    /// Makes a value that is present.
    Present,
    /// Makes a value that is absent.
    Absent,
    /// Returns a value equal to the operand.
    Copies,
    /// Returns something that is true, or failed, exactly when the operand is.
    Preserves,
    /// Is true when the operand is true or present.
    IsPresent,
    /// Is true when the operand is false, empty or absent.
    IsAbsent,
    /// Is true when the operand is a success.
    IsSuccess,
    /// Is true when the operand is an error.
    IsError,
    /// Returns what the operand holds, and fails when it is an error or absent.
    Unwraps,
    /// Turns an absent operand into an error.
    Demands,
    /// Turns an error into an absent or default value.
    Forgives,
    /// Runs its callback once the operand has succeeded.
    Then,
    /// Runs its callback when the operand fails, and carries on.
    Catches,
    /// Completes when all of its operands have.
    Joins,
    /// Calls the function that it is given, now or later.
    Runs,
    /// Runs its callback once for each item.
    Iterates,
    /// Iterates if the operand is a sequence, but is also a method of optional values.
    Maps,
    /// Makes a sequence.
    Sequence,
    /// Adds its arguments to the receiver.
    Appends,
    /// Ends the life of a guard.
    Releases,
    /// Returns the operand, a function, with some arguments filled in.
    Binds,
    /// Returns the operand's member that the next argument names.
    Selects,
    /// Only writes a message.
    Logs,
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
