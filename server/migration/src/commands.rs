//! Whether a command, or a name that code loads, stands for something retired.

use std::collections::BTreeSet;

use uphold_contract::{Subject, wildcard};
use uphold_db::FileId;
use uphold_engine::RepoPath;
use uphold_grammars::stack::{Checker, Stack};
use uphold_semantic::words::identifiers;
use uphold_syntax::Kind;
use uphold_syntax::ast::call;
use uphold_syntax::languages::{file_name, folder_of, join};

use crate::MigrationContext;
use crate::layout::Layout;
use crate::names::{extension, is_among_tests, stem, without_extension};
use crate::programs::TABLE;

pub struct Retired<'a> {
    context: &'a MigrationContext<'a>,
    /// The retired files of both states, and the files in which they live on.
    files: BTreeSet<RepoPath>,
    /// Retired imports and dependencies.
    modules: Vec<&'a str>,
    /// The programs of retired dependencies.
    programs: Vec<&'a str>,
    /// The programs that only retired files were written for.
    tools: Vec<&'a str>,
    /// The languages of the retired files.
    pub stacks: Vec<&'static Stack>,
    /// Those that the product has left altogether, and that the old code did not start for its own purposes.
    pub abandoned: Vec<&'static Stack>,
    /// The same for the files that changed, whatever else the repository holds.
    replaced: Vec<&'static Stack>,
}

/// How much a command must say before it counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It names a retired file, module or package.
    Names,
    /// Or a tool that only a retired file was written for.
    Tools,
    /// Or the interpreter of a language that has been left.
    Interpreters,
    /// Or a program that has the name of a retired source file.
    Programs,
}

impl<'a> Retired<'a> {
    pub fn new(context: &'a MigrationContext<'a>, smuggled: impl IntoIterator<Item = RepoPath>) -> Self {
        let (old, new) = (context.diff.old, context.diff.new);
        let gone: Vec<&RepoPath> = context.retired_files.iter().map(|&file| old.path(file)).collect();
        let left = new.files().filter(|&file| context.is_retired(new, file)).map(|file| new.path(file));
        let files: BTreeSet<RepoPath> = gone.iter().copied().chain(left).cloned().chain(smuggled).collect();
        let others = || new.files().map(|file| new.path(file)).filter(|path| !files.contains(*path));
        let (mut modules, mut programs) = (Vec::new(), Vec::new());
        for (_, subject) in context.migration.retired() {
            if let Subject::Import { module: name, .. } | Subject::Dependency(name) = subject {
                modules.push(name.as_str());
            }
            if let Subject::Dependency(name) = subject {
                programs.push(name.strip_suffix("-cli").unwrap_or(name));
                programs.extend(TABLE.programs.get(name).into_iter().flat_map(|names| names.iter()).chain([&**name]));
            }
        }
        let is_lost = |name: &str| {
            let has_name = |path: &RepoPath| wildcard::matches(name, file_name(path));
            gone.iter().copied().any(has_name) && !others().any(has_name)
        };
        let tools = TABLE.tools.iter().filter(|(name, _)| is_lost(name)).flat_map(|(_, tools)| tools.iter()).collect();
        let is_in = |stack: &Stack, path: &RepoPath| stack.extensions.matches(extension(path));
        let stacks: Vec<&Stack> = Stack::all().filter(|it| gone.iter().any(|path| is_in(it, path))).collect();
        let is_product = |path: &RepoPath| !context.new.roles.is_test(path) && !context.new.leaves_out(path);
        let unstarted = Vec::from_iter(stacks.iter().copied().filter(|it| !started(context, it)));
        let is_abandoned = |it: &&Stack| !others().any(|path| is_in(it, path) && is_product(path));
        let is_replaced = |it: &&Stack| !context.changed.iter().any(|&file| is_in(it, new.path(file)));
        let abandoned = unstarted.iter().copied().filter(is_abandoned).collect();
        let replaced = unstarted.iter().copied().filter(is_replaced).collect();
        Retired { context, files, modules, programs, tools, stacks, abandoned, replaced }
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    /// The new state's files that are not retired.
    fn other_files(&self) -> impl Iterator<Item = &RepoPath> {
        let new = self.context.diff.new;
        new.files().map(|file| new.path(file)).filter(|path| !self.has_file(path))
    }

    /// The retired thing that a command runs from a folder, as a message names it.
    pub fn run_by(&self, words: &[String], folder: &str, evidence: Evidence) -> Option<String> {
        for (index, word) in words.iter().enumerate() {
            let program = [".exe", ".cmd", ".bat"].iter().fold(file_name(word), |it, end| it.trim_end_matches(end));
            let program = program.split_once('@').filter(|(name, _)| !name.is_empty()).map_or(program, |it| it.0);
            let is_task =
                index > 1 && words[index - 1] == "run" && matches!(&*words[index - 2], "npm" | "yarn" | "pnpm");
            let is_tool = evidence >= Evidence::Tools && self.tools.contains(&program);
            if !is_task && (self.programs.contains(&program) || is_tool) {
                return Some(format!("`{program}`"));
            }
            if TABLE.wrappers.matches(program) {
                let rest = words[index + 1..].iter().flat_map(|word| word.split_whitespace());
                let rest = Vec::from_iter(rest.filter(|word| !TABLE.wrappers.matches(word)).map(str::to_owned));
                let mut starts = (0..rest.len()).filter(|&at| self.file(&rest[at], folder).is_none());
                return starts.find_map(|at| self.run_by(&rest[at..], folder, evidence));
            }
            if let Some(stack) = Stack::all().find(|stack| stack.interpreters.matches(program)) {
                return self.interpreted(stack, program, &words[index + 1..], folder, evidence);
            }
            if !(TABLE.launchers.matches(word)
                || TABLE.launchers.matches(program)
                || word.starts_with('-')
                || word.contains('='))
            {
                let compiled = || self.compiled(word).filter(|_| evidence == Evidence::Programs);
                // A script's path may be put together from its parts, or be read from git's history.
                let is_shell = index > 0 && TABLE.shells.matches(file_name(&words[index - 1]));
                let mut later = words[index + 1..].iter().filter_map(|word| match program {
                    "git" => word.split_once(':').map(|(_, path)| path),
                    _ => is_shell.then_some(word.as_str()),
                });
                let script =
                    || later.find_map(|path| self.file(path, folder).filter(|it| Stack::of_path(it).is_some()));
                return self.file(word, folder).or_else(compiled).or_else(script).map(str::to_owned);
            }
        }
        None
    }

    fn interpreted(
        &self,
        stack: &Stack,
        program: &str,
        rest: &[String],
        folder: &str,
        evidence: Evidence,
    ) -> Option<String> {
        let after = |flags: &[&str]| rest.iter().position(|word| flags.contains(&&**word)).map(|at| &rest[at + 1..]);
        if let Some([module, ..]) = after(&["-m"]) {
            return self.module(module, folder);
        }
        let inline = after(&["-c", "-e", "-p", "--eval", "--print"]);
        let mut names = inline.into_iter().flatten().flat_map(|word| word.split(|it: char| "'\"`(),;".contains(it)));
        let named = rest.iter().find_map(|word| {
            let package = word.split_once("node_modules/").map(|(_, path)| path.trim_start_matches(".bin/"));
            self.file(word, folder).map(str::to_owned).or_else(|| self.package(package?))
        });
        let exists = |word: &String| {
            [folder, ""]
                .iter()
                .filter_map(|from| join(from, word))
                .any(|path| self.context.diff.new.file(&path).is_some())
        };
        let is_harmless = rest.iter().any(|word| matches!(&**word, "--version" | "-V" | "version") || exists(word));
        let is_left = self.abandoned.contains(&stack)
            || (inline.is_some() && !stack.is_compiled && self.replaced.contains(&stack));
        let is_enough = evidence >= Evidence::Interpreters && is_left && !is_harmless;
        named.or_else(|| names.find_map(|name| self.module(name, folder))).or(is_enough.then(|| format!("`{program}`")))
    }

    /// The retired file that a path names, from a folder or from somewhere unknown.
    pub fn file(&self, word: &str, folder: &str) -> Option<&str> {
        let word = word.trim_start_matches("$_").trim_start_matches('/');
        let exact = [folder, ""].into_iter().find_map(|from| self.files.get(join(from, word)?.as_str()));
        // A script that is gone leaves its name to the program that is built in its place.
        let is_there = |path: &str| word.contains('/') && self.context.diff.new.file(path).is_some();
        let exact = exact.filter(|path| !extension(path).is_empty() || is_there(path));
        let by_its_end = || {
            let end = word.trim_start_matches(['.', '/']);
            let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|it| it.ends_with('/'));
            let found = self.files.iter().find(|path| ends_with(path, end) || ends_with(end, path))?;
            // Code that is compiled to the old language has files of the old names.
            (!self.other_files().any(|path| stem(path) == stem(found) && Stack::of_path(path) == Stack::of_path(found)))
                .then_some(found)
        };
        exact.or_else(|| Stack::of_path(word).and_then(|_| by_its_end())).map(RepoPath::as_str)
    }

    /// The retired source of a program that is named by its path.
    fn compiled(&self, word: &str) -> Option<&str> {
        let name = stem(word);
        let is_labelled = identifiers(&word.replace('_', "-")).any(|it| matches!(it, "old" | "legacy"));
        let is_source = |path: &&RepoPath| {
            Stack::of_path(path).is_some_and(|stack| stack.is_compiled)
                && (name == stem(path) || (is_labelled && name.split(['-', '_']).any(|part| part == stem(path))))
        };
        let is_installed = word.starts_with("/bin/") || word.starts_with("/usr/bin/") || word.contains("target/");
        // The new stack may build a program of the same name.
        let builds_it = |&file: &FileId| {
            let path = self.context.diff.new.path(file);
            matches!((file_name(folder_of(path)), stem(path)), ("bin", own) | (own, "main") if own == name)
        };
        let is_kept = is_labelled || (word.contains('/') && !self.context.new_code.iter().any(builds_it));
        let is_script = Stack::of_path(word).is_some();
        self.files.iter().find(is_source).filter(|_| is_kept && !is_installed && !is_script).map(RepoPath::as_str)
    }

    /// Whether a retired file's path is now that of a compiled module, as it is named by TypeScript.
    pub fn is_compiled_to(&self, path: &str) -> bool {
        let new = self.context.diff.new;
        let transpilers = Checker::all().filter(|it| it.compiles_to.matches(extension(path)));
        let mut sources =
            transpilers.flat_map(|it| it.extensions.iter()).map(|it| format!("{}.{it}", without_extension(path)));
        new.file(path).is_none() && sources.any(|source| new.file(&source).is_some() && !self.has_file(&source))
    }

    /// The retired import or dependency that a module is, or is a part of.
    pub fn package(&self, name: &str) -> Option<String> {
        let is_part_of = |whole: &str| {
            name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', ':']))
        };
        let is_adopted = |whole: &str| {
            let mut adopted = self.context.migration.adopted();
            adopted.any(|(_, it)| matches!(it, Subject::Import { module, .. } if module.len() > whole.len() && is_part_of(module)))
        };
        self.modules.iter().find(|module| is_part_of(module) && !is_adopted(module)).map(|module| format!("`{module}`"))
    }

    /// The retired package or file that a module's name stands for.
    pub fn module(&self, name: &str, folder: &str) -> Option<String> {
        let file = || self.file(name, folder).filter(|path| !self.is_compiled_to(path));
        self.package(name).or_else(|| file().or_else(|| self.module_file(name, folder)).map(str::to_owned))
    }

    /// The retired file that a name without an extension meant, unless another file now answers to that name.
    pub fn module_file(&self, name: &str, folder: &str) -> Option<&str> {
        let wanted = match name.contains('/') {
            true => join(folder, name)?,
            false => name.trim_start_matches('.').replace('.', "/"),
        };
        let answers = |path: &&RepoPath| {
            let own = without_extension(path);
            let is_entry = Stack::of_path(path).is_some_and(|it| it.folder_entries.matches(file_name(own)));
            let own = if is_entry && own.contains('/') { folder_of(own) } else { own };
            own.strip_suffix(&wanted).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        // Tests load small modules of their own by name, which they may as well write as they run.
        let is_module =
            |path: &&RepoPath| Stack::of_path(path).is_some() && !wanted.is_empty() && !is_among_tests(path);
        let found = self.files.iter().filter(is_module).find(answers)?;
        (!self.other_files().any(|path| answers(&path) && Stack::of_path(path) == Stack::of_path(found)))
            .then_some(found.as_str())
    }
}

/// Whether the retired code itself started a language's interpreter, as a build tool or an editor may.
fn started(context: &MigrationContext<'_>, stack: &Stack) -> bool {
    let view = context.diff.old.view();
    context.retired_files.iter().filter(|&&file| !context.old.roles.is_test(context.diff.old.path(file))).any(|&file| {
        let Ok(text) = view.text(file) else { return false };
        let is_program = |string: &str| stack.interpreters.matches(string.trim_matches(['"', '\'']));
        let names_its_own = view.module(file).is_ok_and(|root| {
            root.descendants().any(|node| node.is(Kind::Member) && stack.own_interpreter.matches(&call::dotted(node)))
        });
        names_its_own || Layout::of(&view, file).strings.iter().any(|span| is_program(text.slice(*span)))
    })
}
