//! What `languages/*/modules.toml` says about the tools that decide where an import leads.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModulesData {
    /// Globs for the modules that a build makes, as paths without an extension.
    pub generated: Vec<String>,
    /// The extensions of files that can be imported and are not code in the language.
    pub assets: Vec<String>,
    /// How the names of modules start that can only be aliases of the project's own folders.
    pub alias_prefixes: Vec<String>,
    /// The folders of a project, other than its root, in which its tools' files may be.
    pub tool_folders: Vec<String>,
    /// Keys that make a JSON file of any name a manifest, since another manifest can refer to it.
    pub manifest_keys: Vec<String>,
    pub tools: Vec<Tool>,
    /// Set where a file is a module because another declares it, and may do so by its path.
    pub tree: Option<ModuleTree>,
    /// Set where a project can define macros.
    pub macros: Option<Macros>,
}

/// The names with which a path starts at a module of the tree.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModuleTree {
    pub root: String,
    pub parent: String,
    pub own: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Macros {
    /// The word that defines one.
    pub keyword: String,
    /// Those that every file has, and that are not looked for in others.
    pub standard: Vec<String>,
    /// Those whose code is only in some builds.
    #[serde(default)]
    pub conditional: Vec<String>,
    /// The attributes of a function that the compiler runs to make code.
    pub procedural: Vec<String>,
}

/// A bundler, framework, test runner or build back end. A setting is named by the last keys that lead to it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tool {
    /// Globs for the names of its files.
    pub files: Vec<String>,
    /// Settings that map the start of a module's name to a path or to another module.
    pub aliases: Vec<String>,
    /// Settings that map a regular expression to what replaces the whole name.
    pub mappers: Vec<String>,
    /// Settings that list folders in which modules are looked for.
    pub roots: Vec<String>,
    /// Settings that list the folders of top-level packages.
    pub packages: Vec<String>,
    /// Settings that name another file of the same tool.
    pub includes: Vec<String>,
    /// The aliases that it has without being told.
    pub defaults: Vec<DefaultAlias>,
    /// The dependency that brings those aliases to a project that has none of its files.
    pub dependency: Option<String>,
    /// The names of the folders whose exports every file of the project has, with no import.
    pub auto_imports: Vec<String>,
    /// It only runs tests, so what it puts in the place of one module is a test double.
    pub runs_tests: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultAlias {
    pub names: Vec<String>,
    /// The folders that they stand for, in order.
    pub folders: Vec<String>,
    /// The setting that chooses another folder.
    pub setting: Option<String>,
}
