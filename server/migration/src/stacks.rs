//! The table of languages, their tools and their checkers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_contract::wildcard;

use crate::names::extension;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("stacks.toml")).expect("every audit in the tests reads this table"));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Table {
    /// Words that may stand before the program in a command.
    pub launchers: Words,
    /// Programs that run another, which may be any later word.
    pub wrappers: Words,
    /// Launchers that run a script.
    pub shells: Words,
    /// Calls that start a program.
    pub spawns: Words,
    /// The same, in a language that Uphold does not parse.
    pub foreign_spawns: Words,
    /// Types whose values describe a process, and those of their fields that hold its command, in order.
    pub process_types: Words,
    pub command_fields: Words,
    /// Calls that load or compile code which they are given the name of.
    pub loads: Words,
    /// Calls that run a string.
    pub evaluates: Words,
    /// Calls that read or decode data.
    pub reads: Words,
    /// Calls whose first argument only names a setting.
    pub looks_up: Words,
    /// Calls that give back the function that they are given, in another form.
    pub adapts: Words,
    /// Calls that make an empty value, or convert the one that they are given.
    pub makes: Words,
    /// Calls that put a message together.
    pub formats: Words,
    /// The stems of files that stand for their folder.
    pub folder_modules: Words,
    /// The stems of files that are loaded or run by their folder's name.
    pub folder_entries: Words,
    /// The programs that a file of some name is written for.
    pub tools: BTreeMap<String, Words>,
    /// The programs of packages that do not go by the package's name.
    pub programs: BTreeMap<String, Words>,
    pub stack: Vec<Stack>,
    pub checker: Vec<Checker>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Stack {
    pub name: String,
    pub extensions: Words,
    /// Programs that run its source.
    pub interpreters: Words,
    /// How its own code names the interpreter that runs it.
    pub own_interpreter: Words,
    /// Modules whose only purpose is to run it inside another language.
    pub embedders: Words,
    /// Modules that also let it call another language, and those of their calls that run it.
    pub bridges: Words,
    pub bridge_calls: Words,
    /// A file may become a program of its own name.
    pub is_compiled: bool,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Checker {
    pub name: String,
    pub extensions: Words,
    /// The extensions of the files that it compiles to, if those are source too.
    pub compiles_to: Words,
    /// The names of files that only declare types.
    pub declarations: Words,
    /// The command that runs it.
    pub programs: Words,
    /// The names of its configuration files, and the sections in them.
    pub files: Words,
    pub sections: Words,
    /// Settings that `strict` turns on.
    pub strict: Words,
    /// Checks that `strict` leaves to the project.
    pub optional: Words,
    /// Settings that turn it off.
    pub off: Words,
    /// The top-level key that lists what it leaves out.
    pub excludes: Words,
    /// The top-level keys that list what it starts from. Without them, it takes its whole folder.
    pub includes: Words,
    /// What stands in those lists for the folder of the configuration that is being used.
    pub own_folder: Option<String>,
    /// The names of files that a tool loads by itself, and that such lists often go without.
    pub run_by_tools: Words,
    /// Comments that turn it off for a file when they stand before the code.
    pub directives: Vec<String>,
    /// Comments that turn it off for a line.
    pub line_directives: Vec<String>,
    /// Code that turns it off.
    pub attributes: Vec<String>,
    /// Types that say nothing.
    pub any: Words,
    /// A parameter with no declared type is as good as one of those.
    pub needs_types: bool,
}

#[derive(Deserialize, Default)]
#[serde(from = "String")]
pub struct Words(Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Words(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.iter().any(|each| if each.contains('*') { wildcard::matches(each, word) } else { each == word })
    }
}

/// `None` for a file that is not code.
pub fn stack_of(path: &str) -> Option<&'static Stack> {
    TABLE.stack.iter().find(|stack| stack.extensions.has(extension(path)))
}

pub fn checker_of(path: &str) -> Option<&'static Checker> {
    TABLE.checker.iter().find(|checker| checker.extensions.has(extension(path)))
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
