//! The table of languages, their tools and their checkers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_semantic::words::Patterns;

use crate::names::extension;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("stacks.toml")).expect("every audit in the tests reads this table"));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Table {
    /// Words that may stand before the program in a command.
    pub launchers: Patterns,
    /// Programs that run another, which may be any later word.
    pub wrappers: Patterns,
    /// Launchers that run a script.
    pub shells: Patterns,
    /// Calls that start a program.
    pub spawns: Patterns,
    /// The same, in a language that Uphold does not parse.
    pub foreign_spawns: Patterns,
    /// Types whose values describe a process, and those of their fields that hold its command, in order.
    pub process_types: Patterns,
    pub command_fields: Patterns,
    /// Calls that load or compile code which they are given the name of.
    pub loads: Patterns,
    /// Calls that run a string.
    pub evaluates: Patterns,
    /// Calls that read or decode data.
    pub reads: Patterns,
    /// Calls whose first argument only names a setting.
    pub looks_up: Patterns,
    /// Calls that give back the function that they are given, in another form.
    pub adapts: Patterns,
    /// Calls that make an empty value, or convert the one that they are given.
    pub makes: Patterns,
    /// Calls that put a message together.
    pub formats: Patterns,
    /// The stems of files that stand for their folder.
    pub folder_modules: Patterns,
    /// The stems of files that are loaded or run by their folder's name.
    pub folder_entries: Patterns,
    /// The programs that a file of some name is written for.
    pub tools: BTreeMap<String, Patterns>,
    /// The programs of packages that do not go by the package's name.
    pub programs: BTreeMap<String, Patterns>,
    pub stack: Vec<Stack>,
    pub checker: Vec<Checker>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Stack {
    pub name: String,
    pub extensions: Patterns,
    /// Programs that run its source.
    pub interpreters: Patterns,
    /// How its own code names the interpreter that runs it.
    pub own_interpreter: Patterns,
    /// Modules whose only purpose is to run it inside another language.
    pub embedders: Patterns,
    /// Modules that also let it call another language, and those of their calls that run it.
    pub bridges: Patterns,
    pub bridge_calls: Patterns,
    /// A file may become a program of its own name.
    pub is_compiled: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Checker {
    pub name: String,
    pub extensions: Patterns,
    /// The extensions of the files that it compiles to, if those are source too.
    pub compiles_to: Patterns,
    /// The names of files that only declare types.
    pub declarations: Patterns,
    /// The command that runs it.
    pub programs: Patterns,
    /// The names of its configuration files, and the sections in them.
    pub files: Patterns,
    pub sections: Patterns,
    /// Settings that `strict` turns on.
    pub strict: Patterns,
    /// Checks that `strict` leaves to the project.
    pub optional: Patterns,
    /// Settings that turn it off.
    pub off: Patterns,
    /// The top-level key that lists what it leaves out.
    pub excludes: Patterns,
    /// The top-level keys that list what it starts from. Without them, it takes its whole folder.
    pub includes: Patterns,
    /// What stands in those lists for the folder of the configuration that is being used.
    pub own_folder: Option<String>,
    /// The names of files that a tool loads by itself, and that such lists often go without.
    pub run_by_tools: Patterns,
    /// Comments that turn it off for a file when they stand before the code.
    pub directives: Vec<String>,
    /// Comments that turn it off for a line.
    pub line_directives: Vec<String>,
    /// Code that turns it off.
    pub attributes: Vec<String>,
    /// Types that say nothing.
    pub any: Patterns,
    /// A parameter with no declared type is as good as one of those.
    pub needs_types: bool,
}

/// `None` for a file that is not code.
pub fn stack_of(path: &str) -> Option<&'static Stack> {
    TABLE.stack.iter().find(|stack| stack.extensions.matches(extension(path)))
}

pub fn checker_of(path: &str) -> Option<&'static Checker> {
    TABLE.checker.iter().find(|checker| checker.extensions.matches(extension(path)))
}

/// The checker of a file that is compiled to source of another kind, as TypeScript is.
pub fn transpiler_of(path: &str) -> Option<&'static Checker> {
    checker_of(path).filter(|checker| checker.compiles_to.iter().next().is_some())
}

impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
