//! What makes the name `uphold` run another program: a function, an alias, a variable, a file or a package.

use std::sync::Arc;

use uphold_engine::RepoPath;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards, join};

use super::position_of_uphold;
use crate::checks::gate_weakened::tasks::{self, DEFINITION, Limit, Step};
use crate::checks::gate_weakened::tools::TABLE;
use crate::config::{self, Tree};
use crate::words::fits;

#[derive(Clone)]
pub struct StandIn {
    pub limit: Limit,
    pub path: RepoPath,
    /// The script that defines a function is read with it, so it only counts in others.
    pub is_function: bool,
}

/// Whether a shell finds a file of this name when it looks for Uphold.
pub fn has_its_name(path: &str) -> bool {
    fits("uphold|uphold.exe|uphold.cmd|uphold.bat|uphold.ps1", file_name(path))
}

fn mentions_it(text: &str) -> bool {
    text.to_lowercase().contains("uphold")
}

/// Those that a step of a file sets up, for itself and for the steps after it.
pub fn of_step(view: &View<'_>, path: &RepoPath, step: &Step) -> Vec<StandIn> {
    let is_function = step.words.first().is_some_and(|word| word == DEFINITION);
    let own = renaming(step).or_else(|| overwriting(step)).into_iter().chain(variable(step));
    let own = own.map(|how| StandIn { limit: Limit::new(how, step.line), path: path.clone(), is_function });
    let impostors = impostors(view);
    own.chain(impostors.iter().filter(|file| exposes(step, &file.path)).cloned()).collect()
}

/// A function, an alias or an entry in the shell's table of commands, also in text that is written to a file.
fn renaming(step: &Step) -> Option<String> {
    let (program, arguments) = step.words.split_first()?;
    let is_alias = |word: &str| word.strip_prefix("uphold=").is_some_and(|value| !mentions_it(value));
    let is_renamed = match program.as_str() {
        DEFINITION => true,
        "alias" => arguments.iter().any(|word| is_alias(word)),
        "hash" | "Set-Alias" | "New-Alias" => {
            arguments.iter().filter(|it| !it.starts_with('-')).count() > 1
                && arguments.iter().filter(|it| mentions_it(it)).count() == 1
        }
        _ => {
            step.terms.output.is_some()
                && fits("*uphold()*|*uphold ()*|*function uphold*|*alias uphold=*", &arguments.join(" "))
        }
    };
    is_renamed.then(|| "the shell is given another meaning for `uphold`".to_owned())
}

/// A command that makes a file of Uphold's name out of something else.
fn overwriting(step: &Step) -> Option<String> {
    let mut words = step.words.iter().map(String::as_str).filter(|word| !word.starts_with('-') && *word != "sudo");
    let (program, operands) = (words.next().unwrap_or(":"), Vec::from_iter(words));
    let target = match operands.split_last() {
        _ if TABLE.own_gate.writers.matches(program) => step.terms.output.as_deref(),
        Some((last, _)) if fits("tee|touch|truncate", program) => Some(*last),
        Some((last, sources)) if TABLE.own_gate.copiers.matches(program) => {
            (!sources.iter().any(|source| mentions_it(source))).then_some(*last)
        }
        _ => None,
    };
    let is_its_place = |target: &&str| {
        has_its_name(target)
            || (*target == config::shell::VARIABLE && fits("*which uphold*|*-v uphold*", &step.terms.source))
    };
    target.filter(is_its_place).map(|_| format!("`{program}` puts another program in its place"))
}

/// A variable such as `$UPHOLD` that names something else.
fn variable(step: &Step) -> Option<String> {
    let exported = step.words.iter().filter(|_| step.terms.output.is_some()).filter_map(|word| word.split_once('='));
    let mut settings = step.terms.variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain(exported);
    let is_program = |name: &str| TABLE.own_gate.programs.matches(&format!("${name}"));
    let (name, value) =
        settings.find(|(name, value)| is_program(name) && !mentions_it(value) && !value.starts_with("cargo run"))?;
    Some(format!("`{name}` is `{value}`"))
}

/// The repository's files and links that have Uphold's name, and do not run it.
fn impostors(view: &View<'_>) -> Arc<Vec<StandIn>> {
    view.memo(("files named like Uphold", view.program.identity()), || {
        let program = view.program;
        let runs_it = |step: &Step| {
            let is_forwarded = step.words.iter().any(|word| mentions_it(word))
                && step.words.iter().any(|word| word == "$@" || word == "$*")
                && !TABLE.inert.matches(&step.words[0]);
            position_of_uphold(&step.words, false).is_some()
                || (is_forwarded && step.excuse.is_none() && step.missing_option.is_none())
        };
        let is_wrapper = |file| tasks::read(view, file).iter().any(|task| task.steps.iter().any(runs_it));
        let files = program.files().filter(|&file| has_its_name(program.path(file)) && !is_wrapper(file));
        let links = program.snapshot().dead_ends().keys().filter(|path| has_its_name(path));
        let found = files
            .map(|file| (program.path(file), Some(program.content_id(file))))
            .chain(links.map(|path| (path, None)));
        let stand_in = |(path, content): (&RepoPath, _)| StandIn {
            limit: Limit::new(format!("`{path}` runs in its place"), 1).at_version(content),
            path: path.clone(),
            is_function: false,
        };
        found.map(stand_in).collect()
    })
}

/// Whether a step names a file, or has its folder on the `PATH`.
fn exposes(step: &Step, file: &str) -> bool {
    let is_at = |word: &str, path: &str| {
        // A variable at the start of a path is taken for the root.
        let relative = if word.starts_with('$') { word.split_once('/').map_or("", |(_, rest)| rest) } else { word };
        [step.folder.as_str(), ""]
            .into_iter()
            .filter_map(|from| join(from, relative))
            .any(|it| it == path || (it.ends_with("/*") && fits(&it, path)))
    };
    let is_added = step.terms.output.as_ref().is_some_and(|output| output.contains("GITHUB_PATH"));
    let added = step.words.iter().skip(1).filter(|_| is_added).map(String::as_str);
    let exported = step.words.iter().filter_map(|word| Some(word.split_once("PATH=")?.1));
    let set = step.terms.variables.iter().filter(|(name, _)| name == "PATH").map(|(_, value)| value.as_str());
    let mut folders =
        added.chain(exported).chain(set).flat_map(|list| list.split(':')).map(|it| it.trim_matches(['"', '\'']));
    TABLE.own_gate.searched_folders.matches(folder_of(file))
        || folders.any(|folder| !folder.contains("PATH") && is_at(folder, folder_of(file)))
        || step.words.iter().any(|word| word.contains('/') && is_at(word, file))
}

/// A dependency that has Uphold's name and is some other package.
pub fn of_package(view: &View<'_>, folder: &str) -> Option<StandIn> {
    let manifest = folders_upwards(folder).find_map(|folder| view.program.file(&join(folder, "package.json")?))?;
    let document = config::read(view, manifest);
    let tables =
        (*document).iter().flat_map(Tree::entries).filter(|(key, _)| fits("*ependencies|overrides|resolutions", key));
    let is_other = |source: &&Tree| {
        source.text().is_some_and(|it| fits("file:*|link:*|npm:*|.*", it) && !fits("npm:uphold|npm:uphold@*", it))
    };
    let source = tables.filter_map(|(_, table)| table.get("uphold")).find(is_other)?;
    let limit = Limit::new(format!("the package `uphold` is `{}`", source.text()?), source.line);
    Some(StandIn { limit, path: view.program.path(manifest).clone(), is_function: false })
}
