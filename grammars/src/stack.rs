//! What `languages/*/stack.toml` says about a language as something that a project migrates from or to.

use serde::Deserialize;

use crate::language::STACKS;
use crate::patterns::Patterns;
use crate::unread::UNREAD;

#[derive(Debug, Deserialize, Default)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub struct Stack {
    pub name: String,
    /// Of all its files, whether they are read or not.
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
    /// Calls that start a program.
    pub spawns: Patterns,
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
    pub checker: Option<Checker>,
}

#[derive(Debug, Deserialize, Default)]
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

impl Stack {
    /// The languages that are read, and then those that are not.
    pub fn all() -> impl Iterator<Item = &'static Stack> {
        STACKS.iter().chain(&UNREAD.stack)
    }

    /// `None` for a file that is not code.
    pub fn of_path(path: &str) -> Option<&'static Stack> {
        Stack::all().find(|stack| stack.extensions.matches(extension(path)))
    }
}

impl PartialEq for Stack {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Checker {
    pub fn all() -> impl Iterator<Item = &'static Checker> {
        Stack::all().filter_map(|stack| stack.checker.as_ref())
    }

    pub fn of_path(path: &str) -> Option<&'static Checker> {
        Checker::all().find(|checker| checker.extensions.matches(extension(path)))
    }

    /// The checker of a file that is compiled to source of another kind.
    pub fn transpiler_of(path: &str) -> Option<&'static Checker> {
        Checker::of_path(path).filter(|checker| !checker.compiles_to.is_empty())
    }
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

#[cfg(test)]
mod tests {
    use super::Stack;

    #[test]
    fn each_extension_has_one_stack() {
        for stack in Stack::all() {
            assert!(stack.extensions.iter().all(|it| Stack::of_path(&format!("a.{it}")) == Some(stack)));
        }
    }
}
