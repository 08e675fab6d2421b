//! The source languages: for each, how its tree is lowered and how its imports are resolved.

mod c;
mod csharp;
mod go;
mod java;
mod javascript;
mod kotlin;
mod lexer;
mod paths;
mod php;
mod preprocessor;
mod python;
mod ruby;
mod rust;
mod settings;

use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock};

use globset::{Candidate, GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_grammars::idioms::Idioms;
use uphold_grammars::language::{self as data, LanguageData, Meaning};
use uphold_grammars::modules::Tool;
use uphold_grammars::stack::Stack;

pub use self::paths::{file_name, folder_of, folders_upwards, is_within, join, shared_depth};
use crate::draft::Draft;
use crate::embedded::Container;
use crate::lowering::Lowering;
use crate::respelling::Respelling;
use crate::{Text, embedded, unread};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Rust,
    Java,
    CSharp,
    Kotlin,
    C,
    Cpp,
    Php,
    Ruby,
}

/// The repository, as far as the resolution of imports needs it. Paths start at its root and use `/`; the root
/// folder is `""`.
pub trait Files {
    fn exists(&self, path: &str) -> bool;
    /// Whether any file lies below a folder.
    fn has_folder(&self, folder: &str) -> bool;
    /// The paths of the files directly in a folder, sorted.
    fn in_folder(&self, folder: &str) -> Vec<SmolStr>;
    /// The paths of the files that have this name, in any folder, sorted.
    fn named(&self, file_name: &str) -> Vec<SmolStr>;
    /// Reads a file that [`Language::is_manifest`] or [`Language::has_manifest_key`] accepts.
    fn manifest(&self, path: &str) -> Option<Arc<Text>>;
    /// Keeps a value that was derived from manifests and paths until one of them changes.
    fn remember(&self, key: &str, compute: &dyn Fn() -> Arc<dyn Any + Send + Sync>) -> Arc<dyn Any + Send + Sync>;
}

impl dyn Files + '_ {
    /// [`Files::remember`] with a type. Each key must always be used with the same one.
    pub fn cached<T: Any + Send + Sync>(&self, key: &str, compute: impl Fn() -> T) -> Arc<T> {
        self.remember(key, &|| Arc::new(compute())).downcast().unwrap_or_else(|_| Arc::new(compute()))
    }
}

/// Where in the repository a module lives.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct ModuleTarget {
    /// The files that together declare its names.
    pub files: Vec<SmolStr>,
    /// When the module is something declared in those files, such as a class, the names that lead to it.
    pub item: Vec<SmolStr>,
}

/// A variable of a macro's rule, and an identifier that an invocation gives it.
pub type MacroCapture = (SmolStr, SmolStr);

/// How a pattern, which is a fragment, is made into a file that parses.
pub(crate) struct PatternSyntax {
    /// Text to put before and after the pattern. The first pair that parses is used.
    pub contexts: &'static [(&'static str, &'static str)],
    /// Text to put before and after the identifier that stands for `...`, for places where a bare one cannot stand.
    pub ellipses: &'static [(&'static str, &'static str)],
}

pub(crate) trait Frontend: Sync {
    /// Lowers a whole file to a [`crate::Kind::Module`]. It must cope with any tree, however broken.
    fn lower(&self, lowering: &Lowering<'_>, root: tree_sitter::Node<'_>) -> Draft;

    /// What `module`, as an import in the file `from` spells it, refers to. `None` when it is outside code.
    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget>;

    /// Where a module that does not resolve should be, as paths without an extension, if it looks like the project's own.
    fn expected_paths(&self, _from: &str, _module: &str, _files: &dyn Files) -> Vec<String> {
        Vec::new()
    }

    /// See [`Language::may_declare`], which knows the names of classes without this.
    fn may_declare(&self, _before: &str, _after: &str) -> bool {
        false
    }

    /// See [`Language::imports_in_manifest`].
    fn imports_in_manifest<'t>(&self, _manifest: &'t str) -> Vec<&'t str> {
        Vec::new()
    }

    /// The full name by which other code imports a file, in parts.
    fn module_name(&self, path: &str, files: &dyn Files) -> Vec<SmolStr>;

    /// The parts of a module's name as an import spells it, without what only says where to look.
    fn module_parts(&self, module: &str) -> Vec<SmolStr>;

    fn pattern_syntax(&self) -> PatternSyntax;

    /// See [`Language::match_macro`].
    fn match_macro(&self, _matcher: &str, _invocation: &str) -> Option<Vec<MacroCapture>> {
        None
    }

    /// Changes a copy of a file that has errors so that the grammar accepts valid syntax that it does not know.
    fn respell(&self, copy: &mut Respelling<'_>);

    /// Whether a file says that it is written in a dialect, which can be read only once it is respelled.
    fn declares_dialect(&self, _language: Language, _source: &str) -> bool {
        false
    }

    /// Whether a block ends where the indentation does, with no token of its own.
    fn closes_blocks_by_indentation(&self) -> bool {
        false
    }

    /// Whether the respelled copy lacks types that the file has.
    fn respelling_hides_types(&self) -> bool {
        false
    }

    /// Whether the respelled copy lacks words that the file has, such as directives. They still count as its tokens.
    fn respelling_hides_code(&self) -> bool {
        false
    }

    /// What is written before an operand to negate it.
    fn negation(&self) -> &'static str {
        "!"
    }

    /// How many levels a node adds to the depth of the neutral form.
    fn nesting(&self, _syntax: tree_sitter::Node<'_>) -> usize {
        1
    }

    /// Adds the line ends that the language needs to a pattern that is written on one line.
    fn lay_out_pattern<'p>(&self, pattern: &'p str) -> Cow<'p, str> {
        pattern.into()
    }
}

/// A language's data, prepared for look-ups.
struct Tables {
    tests: GlobSet,
    test_folders: GlobSet,
    served: GlobSet,
    served_if_exporting: GlobSet,
    test_tools: GlobSet,
    manifests: GlobSet,
    /// The files of each tool.
    tools: Vec<GlobSet>,
    generated: GlobSet,
    calls: FxHashMap<&'static str, Meaning>,
}

impl Language {
    pub const ALL: [Language; 13] = [
        Language::Python,
        Language::JavaScript,
        Language::TypeScript,
        Language::Tsx,
        Language::Go,
        Language::Rust,
        Language::Java,
        Language::CSharp,
        Language::Kotlin,
        Language::C,
        Language::Cpp,
        Language::Php,
        Language::Ruby,
    ];

    pub fn of_path(path: &str) -> Option<Language> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" | "pyw" => Language::Python,
            "js" | "jsx" | "mjs" | "cjs" => Language::JavaScript,
            "ts" | "mts" | "cts" => Language::TypeScript,
            "tsx" => Language::Tsx,
            "go" => Language::Go,
            "rs" => Language::Rust,
            "java" => Language::Java,
            "cs" => Language::CSharp,
            "kt" => Language::Kotlin,
            "c" => Language::C,
            // The two share their tables and call each other, so one reading of a header serves includers in both.
            // One that only C can include is given to C's grammar when it is respelled.
            "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "ipp" => Language::Cpp,
            // A Blade template has its code between marks of its own.
            "php" | "phtml" if !path.ends_with(".blade.php") => Language::Php,
            "rb" | "rake" | "ru" | "jbuilder" => Language::Ruby,
            _ => return None,
        })
    }

    /// Like [`Self::of_path`], but also for a file that holds its code among other things.
    pub fn of_file(path: &str) -> Option<Language> {
        Language::of_path(path).or_else(|| Container::of_path(path).map(Container::language))
    }

    pub fn name(self) -> &'static str {
        match self {
            Language::Python => "Python",
            Language::JavaScript => "JavaScript",
            Language::TypeScript => "TypeScript",
            Language::Tsx => "TSX",
            Language::Go => "Go",
            Language::Rust => "Rust",
            Language::Java => "Java",
            Language::CSharp => "C#",
            Language::Kotlin => "Kotlin",
            Language::C => "C",
            Language::Cpp => "C++",
            Language::Php => "PHP",
            Language::Ruby => "Ruby",
        }
    }

    pub(crate) fn grammar(self) -> tree_sitter::Language {
        match self {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::JavaScript => tree_sitter_javascript::LANGUAGE,
            Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Language::Go => tree_sitter_go::LANGUAGE,
            Language::Rust => tree_sitter_rust_orchard::LANGUAGE,
            Language::Java => tree_sitter_java_orchard::LANGUAGE,
            Language::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Language::Kotlin => tree_sitter_kotlin_sg::LANGUAGE,
            Language::C => tree_sitter_c::LANGUAGE,
            Language::Cpp => tree_sitter_cpp::LANGUAGE,
            Language::Php => tree_sitter_php::LANGUAGE_PHP,
            Language::Ruby => tree_sitter_ruby::LANGUAGE,
        }
        .into()
    }

    pub(crate) fn frontend(self) -> &'static dyn Frontend {
        match self {
            Language::Python => &python::Python,
            Language::JavaScript | Language::TypeScript | Language::Tsx => &javascript::JavaScript,
            Language::Go => &go::Go,
            Language::Rust => &rust::Rust,
            Language::Java => &java::Java,
            Language::CSharp => &csharp::CSharp,
            Language::Kotlin => &kotlin::Kotlin,
            Language::C => &c::Family(Language::C),
            Language::Cpp => &c::Family(Language::Cpp),
            Language::Php => &php::Php,
            Language::Ruby => &ruby::Ruby,
        }
    }

    pub fn data(self) -> &'static LanguageData {
        self.unread_data()
    }

    /// The name of its folder in `grammars/languages`. Asking does not read the data.
    pub fn folder(self) -> &'static str {
        data::folder_of(self.unread_data())
    }

    /// Its data, which is read only when it is first looked into.
    fn unread_data(self) -> &'static LazyLock<LanguageData> {
        match self {
            Language::Python => &data::PYTHON,
            Language::JavaScript | Language::TypeScript | Language::Tsx => &data::JAVASCRIPT,
            Language::Go => &data::GO,
            Language::Rust => &data::RUST,
            Language::Java => &data::JAVA,
            Language::CSharp => &data::CSHARP,
            Language::Kotlin => &data::KOTLIN,
            Language::C | Language::Cpp => &data::C,
            Language::Php => &data::PHP,
            Language::Ruby => &data::RUBY,
        }
    }

    pub fn stack(self) -> &'static Stack {
        self.data().stack()
    }

    pub fn idioms(self) -> &'static Idioms {
        self.data().idioms()
    }

    /// Whether code in this language can call code in the other.
    pub fn interoperates_with(self, other: Language) -> bool {
        let is_on_the_jvm = |language| matches!(language, Language::Java | Language::Kotlin);
        std::ptr::eq(self.unread_data(), other.unread_data()) || (is_on_the_jvm(self) && is_on_the_jvm(other))
    }

    /// Whether a name that stands between two texts may be declared there, for other files to use.
    pub fn may_declare(self, before: &str, after: &str) -> bool {
        let follows = |keyword: &String| before.trim_end().ends_with(keyword.as_str());
        self.data().words.class_keywords.iter().any(follows) || self.frontend().may_declare(before, after)
    }

    /// The modules that a manifest imports into every file of its project.
    pub fn imports_in_manifest(self, manifest: &str) -> Vec<&str> {
        self.frontend().imports_in_manifest(manifest)
    }

    fn tables(self) -> &'static Tables {
        static TABLES: [OnceLock<Tables>; Language::ALL.len()] = [const { OnceLock::new() }; Language::ALL.len()];
        TABLES[self as usize].get_or_init(|| {
            let data = self.data();
            let calls =
                data.calls.iter().flat_map(|(meaning, names)| names.iter().map(|name| (name.as_str(), *meaning)));
            Tables {
                tools: data.modules().tools.iter().map(|tool| compile_globs(&tool.files)).collect(),
                generated: compile_globs(&data.modules().generated),
                tests: compile_globs(&data.tests),
                test_folders: compile_globs(&data.test_folders),
                served: compile_globs(&data.served.files),
                served_if_exporting: compile_globs(&data.served.files_if_exporting),
                test_tools: compile_globs(&data.test_tools),
                manifests: compile_globs(&data.manifests),
                calls: calls.collect(),
            }
        })
    }

    /// Whether the language's conventions make this a test, or support for tests.
    pub fn is_test_path(self, path: &str) -> bool {
        let tables = self.tables();
        tables.tests.is_match(path) || (tables.test_folders.is_match(path) && !self.is_below_root(&tables.served, path))
    }

    /// Whether only a word in its path, which product code may have too, makes this a test.
    pub fn is_test_by_place(self, path: &str) -> bool {
        !self.tables().tests.is_match(path) && self.is_test_path(path)
    }

    /// Whether a framework serves the file at this path, provided that it exports a handler.
    pub fn may_be_served(self, path: &str) -> bool {
        self.is_below_root(&self.tables().served_if_exporting, path)
    }

    /// Whether a file sets up tests or shows samples, so that it may use the helpers of tests.
    pub fn is_test_tool(self, path: &str) -> bool {
        self.tables().test_tools.is_match(path)
    }

    /// Whether globs match a path from some folder on, where that folder is not itself among tests.
    fn is_below_root(self, globs: &GlobSet, path: &str) -> bool {
        folders_upwards(folder_of(path)).any(|root| {
            let below = path[root.len()..].trim_start_matches('/');
            globs.is_match(below) && !self.tables().test_folders.is_match(format!("{root}/_"))
        })
    }

    pub fn is_manifest(self, path: &str) -> bool {
        self.tables().manifests.is_match(file_name(path)) || self.tools_of(path).next().is_some()
    }

    /// Whether the text of a JSON file is that of a manifest, which another may extend under any name.
    pub fn has_manifest_key(self, json: &str) -> bool {
        self.data().modules().manifest_keys.iter().any(|key| json.contains(&format!("\"{key}\"")))
    }

    /// The tools that a file configures.
    pub fn tools_of(self, path: &str) -> impl Iterator<Item = &'static Tool> {
        let name = Candidate::new(file_name(path));
        let tools = self.data().modules().tools.iter().zip(&self.tables().tools);
        tools.filter(move |(_, files)| files.is_match_candidate(&name)).map(|(tool, _)| tool)
    }

    /// Where a module that does not resolve should be, as paths without an extension. There are none for outside
    /// code, for what a build makes, and for a file of another kind, such as a style sheet or an extension module.
    pub fn missing_paths(self, from: &str, module: &str, files: &dyn Files) -> Vec<String> {
        let paths = self.frontend().expected_paths(from, module, files);
        let is_of_another_kind = |path: &str| {
            let has_stem = |file: &SmolStr| file.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'));
            let is_unread =
                |file: &SmolStr| Language::of_path(file).is_none_or(|other| !other.interoperates_with(self));
            files.in_folder(folder_of(path)).iter().any(|file| has_stem(file) && is_unread(file))
        };
        let is_explained = paths.iter().any(|path| self.tables().generated.is_match(path) || is_of_another_kind(path));
        if is_explained { Vec::new() } else { paths }
    }

    /// What the language's data says of a call: `name`, `qualifier.name` or `.method`.
    pub fn meaning_of(self, call: &str) -> Option<Meaning> {
        self.tables().calls.get(call).copied()
    }

    /// What `module`, as an import in the file `from` spells it, refers to. `None` when it is outside code.
    pub fn resolve_module(self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        self.frontend().resolve(from, module, files)
    }

    /// The full name by which other code imports a file, in parts.
    pub fn module_name(self, path: &str, files: &dyn Files) -> Vec<SmolStr> {
        self.frontend().module_name(path, files)
    }

    /// Matches the source of a macro's invocation against that of a rule's parameters. `None` if it does not fit.
    pub fn match_macro(self, matcher: &str, invocation: &str) -> Option<Vec<MacroCapture>> {
        self.frontend().match_macro(matcher, invocation)
    }

    /// The parts of a module's name as an import spells it: `node:fs/promises` is `fs`, `promises`.
    pub fn module_parts(self, module: &str) -> Vec<SmolStr> {
        self.frontend().module_parts(module)
    }
}

/// Whether a file is a test, or support for tests, by the conventions of its kind.
pub fn is_test_path(path: &str) -> bool {
    match Language::of_path(path) {
        Some(language) => language.is_test_path(path),
        None => embedded::may_hold_code(path) && unread::is_test_path(path),
    }
}

/// Compiles globs from the languages' data.
pub(crate) fn compile_globs(globs: &[String]) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for glob in globs {
        set.add(GlobBuilder::new(glob).literal_separator(true).build().expect("a test compiles these globs"));
    }
    set.build().expect("a test compiles these globs")
}

#[cfg(test)]
mod resolution_tests;
#[cfg(test)]
pub(crate) mod testing;
