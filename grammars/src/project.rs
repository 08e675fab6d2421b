//! What `languages/*/project.toml` says about a language's linters, calls and habits, for the review of a project.

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProjectData {
    pub suppressions: Suppressions,
    pub calls: Calls,
    pub habits: Habits,
    #[serde(default)]
    pub modules: Modules,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Suppressions {
    /// A comment has the first that fits it.
    pub directives: Vec<Directive>,
    /// Decorators whose arguments are the codes to suppress.
    pub decorators: Vec<String>,
    /// Codes that stand for everything.
    pub blanket_codes: Vec<String>,
}

/// A comment that silences a tool.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Directive {
    /// How it starts. Its spaces are optional.
    pub text: String,
    pub reach: Reach,
    /// What comes before its codes. Without it, it cannot name any.
    pub codes_after: Option<String>,
    /// A directive that ends its reach.
    pub until: Option<String>,
    /// It silences one kind of complaint, although it names no code.
    #[serde(default)]
    pub narrow: bool,
    /// It fails when there is nothing to silence, so that tests assert with it.
    #[serde(default)]
    pub expects: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    Line,
    NextLine,
    File,
    /// The file if it starts a line, or else that line or block.
    Scope,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Calls {
    /// The extensions of files in which a call may pass any number of arguments.
    pub unchecked_in: Vec<String>,
    /// A class can have several methods of one name, some of them inherited.
    pub overloads: bool,
    /// The results of one call can be all the arguments of another.
    pub spreads_results: bool,
    /// Functions and methods that are still there when the project's own of that name is gone.
    pub built_ins: Vec<String>,
    /// Functions that answer for any name that is missing.
    pub fallbacks: Vec<String>,
    /// Other files can take from a module only what it exports.
    pub explicit_exports: bool,
    /// The keyword that keeps a function to its file.
    pub private_with: Option<String>,
    /// The keyword without which a function is kept to its module and those below it.
    pub private_without: Option<String>,
    /// The keyword without which a function that is not public is kept to its package.
    pub packaged_without: Option<String>,
}

/// How a file offers names and takes them, where the neutral form does not say.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Modules {
    /// The name of a file that is a program, and so offers nothing.
    pub program_file: Option<String>,
    /// The clause by which a file says the same.
    pub program_clause: Option<String>,
    /// The stems of files that stand for all the code below them.
    pub roots: Vec<String>,
    /// How the declaration of a module that only its own package can import starts.
    pub private_module: Option<String>,
    /// How the modifier that opens a name to its own package starts.
    pub restricted_with: Option<String>,
    /// The keyword of a declaration that names a type.
    pub alias_keyword: Option<String>,
    /// The variable that lists a module's public names.
    pub listing: Option<String>,
    /// Decorators of a method that a base class asks for.
    pub overrides: Vec<String>,
    /// Where every import passes its names on: the stem of the files that mean to.
    pub passes_on_in: Option<String>,
    /// How an expression starts that loads a module only when it runs, even at the top level.
    pub late_load: Option<String>,
    /// Keywords after which a name is that of a module being imported.
    pub import_keywords: Vec<String>,
    /// The attribute with which an import brings in macros of any name.
    pub macro_import: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Habits {
    /// Calls that write straight to the terminal, by the end of their dotted name.
    pub prints: Vec<String>,
    /// Calls that end the program, likewise.
    pub aborts: Vec<String>,
    /// Ways to read the environment, likewise.
    pub environment: Vec<String>,
    /// Decorators that say what kind of function it is, and so are no habit.
    pub plain_decorators: Vec<String>,
    /// Errors that belong to the language's own protocols.
    pub protocol_errors: Vec<String>,
    /// Errors that say nothing about their cause.
    pub generic_errors: Vec<String>,
    /// A capital at the start of a name exports it, and so is no matter of style.
    pub capitals_export: bool,
}

#[cfg(test)]
mod tests {
    use crate::language::ALL;

    #[test]
    fn every_language_can_print() {
        assert!(ALL.iter().all(|language| !language.project().habits.prints.is_empty()));
    }
}
