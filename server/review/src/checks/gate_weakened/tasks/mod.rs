//! The jobs, targets, scripts and hooks that a file defines, as lists of commands.

pub mod agents;
mod limits;
pub mod listed;
mod matrix;
mod pipelines;
mod pre_commit;
pub mod triggers;

use std::sync::Arc;

use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of, join};

pub use self::limits::Limit;
use super::tools::TABLE;
use crate::config::shell::{self, Leak, Script};
use crate::config::{self, Chain, Tree};
use crate::words::fits;

/// The first word of a step that stands for the definition of a shell function.
pub const DEFINITION: &str = "function";

pub struct Task {
    pub name: String,
    pub line: u32,
    pub steps: Vec<Step>,
    pub stage: Stage,
}

/// What starts a task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Pipeline,
    GitHook,
    Agent,
    /// A person, or another task.
    Called,
}

#[derive(Clone, Default)]
pub struct Step {
    pub words: Vec<String>,
    pub line: u32,
    /// Where it runs.
    pub folder: String,
    /// A clause that says why its failure does not count, and the line of the cause.
    pub excuse: Option<(String, u32)>,
    /// See [`shell::Command::missing_option`].
    pub missing_option: Option<&'static str>,
    pub is_hook: bool,
    /// It stands for the rest of a script that was too large to follow.
    pub is_unread: bool,
    pub terms: Terms,
}

/// The finer points of how a step runs. For most tools they change too often to report, and for Uphold they count.
#[derive(Clone, Default)]
pub struct Terms {
    pub limits: Chain<Limit>,
    /// See [`shell::Command::conditions`].
    pub conditions: Chain<String>,
    pub variables: Chain<(String, String)>,
    /// The command as it is written.
    pub source: String,
    pub is_redirected: bool,
    /// See [`shell::Command::output`].
    pub output: Option<String>,
    /// Its shell is started with `pipefail`.
    pub has_pipefail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Pipeline,
    Shell,
    /// The file of a runner, by its name in the table.
    Runner(&'static str),
}

impl Source {
    pub fn of(path: &str) -> Option<Source> {
        let runner = TABLE.runners.iter().find(|(_, runner)| runner.files.matches(file_name(path)));
        match runner {
            Some((name, _)) => Some(Source::Runner(name)),
            None if TABLE.pipelines.matches(path) || TABLE.hook_pipelines.matches(path) => Some(Source::Pipeline),
            None => (TABLE.scripts.matches(path) || is_git_hook(path)).then_some(Source::Shell),
        }
    }
}

fn is_git_hook(path: &str) -> bool {
    TABLE.own_gate.git_hooks.matches(file_name(path).trim_end_matches(".sh"))
}

/// Whether a file may have tasks that git or a service starts.
pub fn is_entry(path: &str) -> bool {
    matches!(Source::of(path), Some(Source::Pipeline | Source::Runner("pre-commit")))
        || is_git_hook(path)
        || path == "package.json"
}

pub fn is_shell_script(view: &View<'_>, file: FileId) -> bool {
    let path = view.program.path(file);
    let has_shell = |text: &str| {
        let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
        interpreter.split([' ', '/']).any(|word| shell::SHELLS.contains(&word))
    };
    fits("*.sh|*.bash", path)
        || (!file_name(path).contains('.') && view.text(file).is_ok_and(|it| has_shell(it.as_str())))
}

/// A service passes over a workflow in a subfolder, and runs an action only where a workflow uses it.
fn stage_of_pipeline(path: &str) -> Stage {
    match () {
        _ if TABLE.hook_pipelines.matches(path) => Stage::GitHook,
        _ if fits(".*/workflows/*/*|.*/actions/*", path) => Stage::Called,
        _ => Stage::Pipeline,
    }
}

/// The tasks of a file, with the one that runs by default first. Any other file is read as a shell script.
pub fn read(view: &View<'_>, file: FileId) -> Arc<Vec<Task>> {
    view.memo(("tasks", file), || {
        let document = config::read(view, file);
        let Ok(tree) = &*document else { return Vec::new() };
        let path = view.program.path(file);
        let here = Step { folder: folder_of(path).to_owned(), ..Step::default() };
        match Source::of(path).unwrap_or(Source::Shell) {
            Source::Pipeline => pipelines::jobs(tree, &Step::default(), stage_of_pipeline(path)),
            Source::Shell => vec![shell_script(tree, path)],
            Source::Runner("npm") => package_scripts(tree, &here),
            Source::Runner("tox") => environments(tree, &here),
            Source::Runner("pre-commit") => vec![pre_commit::hooks(tree, &here)],
            Source::Runner("task") => pipelines::jobs(tree, &here, Stage::Called),
            Source::Runner(runner) => recipes(tree, &here, runner),
        }
    })
}

fn shell_script(tree: &Tree, path: &str) -> Task {
    let text = tree.text().unwrap_or_default();
    let mut script = Script::read(text, true);
    if path.ends_with(".sh") && !text.starts_with("#!") {
        script.allow_for_library();
    }
    let stage = if is_git_hook(path) { Stage::GitHook } else { Stage::Called };
    Task { name: file_name(path).to_owned(), line: 1, steps: steps(script, 1, &Step::default()), stage }
}

fn script(tree: &Tree, around: &Step, stops_on_error: bool) -> Vec<Step> {
    steps(Script::read(tree.text().unwrap_or_default(), stops_on_error), tree.line, around)
}

fn steps(script: Script, first_line: u32, around: &Step) -> Vec<Step> {
    let (mut around, mut steps) = (around.clone(), Vec::new());
    for (name, offset) in script.functions.iter().filter(|(name, _)| TABLE.own_gate.programs.matches(name)) {
        steps.push(call(&[DEFINITION, name], first_line + offset, &around));
    }
    for command in script.commands {
        if let [program, target] = &command.words[..]
            && program == "cd"
        {
            around.folder = join(&around.folder, target).unwrap_or_default();
        }
        let line = first_line + command.offset;
        let mut terms = around.terms.clone();
        terms.variables.extend(assignments(&command));
        if command.program().is_none_or(|program| program == "export") {
            around.terms.variables = terms.variables.clone();
        }
        let leak = match command.leak {
            Some(Leak::Pipe) if !terms.has_pipefail => Some("its failure is lost in a pipe without `pipefail`"),
            Some(Leak::AndList) => Some("its failure is lost before `&&`, because the script goes on"),
            Some(Leak::StatusTest) => Some("some of its failures are forgiven after `||`"),
            Some(Leak::Substitution) => Some("its failure is lost in `$(…)`"),
            _ => None,
        };
        around.terms.limits.extend(limits::of_revision_change(&command.words, line));
        terms.limits.extend(leak.map(|how| Limit::new(how, line)));
        let own = command.excuse.map(|excuse| (format!("its failure is hidden by {excuse}"), line));
        steps.push(Step {
            words: command.words,
            line,
            excuse: around.excuse.clone().or(own),
            missing_option: command.missing_option,
            terms: Terms {
                conditions: command.conditions,
                source: command.source,
                is_redirected: command.is_redirected,
                output: command.output,
                ..terms
            },
            ..around.clone()
        });
    }
    steps.extend((!script.is_complete).then_some(Step { line: first_line, is_unread: true, ..around }));
    steps
}

/// The variables that a command sets. A value that is computed is given as it is written.
fn assignments(command: &shell::Command) -> impl Iterator<Item = (String, String)> {
    let settings = command.words.iter().filter(|word| !word.starts_with('-')).filter_map(|word| word.split_once('='));
    settings.map(|(name, value)| {
        let written = command.source.split_once(&format!("{name}=")).filter(|_| value.contains(shell::VARIABLE));
        (name.to_owned(), written.map_or(value, |(_, rest)| rest).to_owned())
    })
}

/// A line of a Makefile, a justfile or tox, where a leading `-` ignores failure.
fn recipe_line(text: &str, line: u32, around: &Step) -> Vec<Step> {
    let excuse = text.starts_with('-').then(|| ("its failure is ignored".to_owned(), line));
    script(&Tree::scalar(line, text.trim_start_matches('-')), &Step { excuse, ..around.clone() }, false)
}

fn call(words: &[&str], line: u32, around: &Step) -> Step {
    Step { words: words.iter().map(|word| (*word).to_owned()).collect(), line, ..around.clone() }
}

fn recipes(tree: &Tree, here: &Step, runner: &str) -> Vec<Task> {
    let tasks = tree.entries().iter().map(|(name, recipe)| {
        let part =
            |key| recipe.get(key).into_iter().flat_map(Tree::items).filter_map(|item| Some((item.text()?, item.line)));
        let needs = part("needs").filter(|(need, _)| tree.get(need).is_some());
        let needs = needs.map(|(need, line)| call(&[runner, need], line, here));
        let commands = part("run").flat_map(|(text, line)| recipe_line(text, line, here));
        Task { name: name.clone(), line: recipe.line, steps: needs.chain(commands).collect(), stage: Stage::Called }
    });
    tasks.collect()
}

fn package_scripts(tree: &Tree, here: &Step) -> Vec<Task> {
    let scripts = tree.get("scripts");
    let tasks = scripts.into_iter().flat_map(Tree::entries).map(|(name, own)| {
        let hook = |prefix| scripts?.get(&format!("{prefix}{name}"));
        let parts = [hook("pre"), Some(own), hook("post")].into_iter().flatten();
        Task {
            name: name.clone(),
            line: own.line,
            steps: parts.flat_map(|part| script(part, here, false)).collect(),
            stage: Stage::Called,
        }
    });
    let managers = [tree.get("simple-git-hooks"), tree.get("husky").and_then(|husky| husky.get("hooks"))];
    let hooks = managers.into_iter().flatten().flat_map(Tree::entries).filter(|(name, _)| is_git_hook(name));
    let hooks = hooks.map(|(name, hook)| Task {
        name: name.clone(),
        line: hook.line,
        steps: script(hook, here, false),
        stage: Stage::GitHook,
    });
    tasks.chain(hooks).collect()
}

/// tox's environments, after a task that runs those of its default list.
fn environments(tree: &Tree, here: &Step) -> Vec<Task> {
    let root = tree.get("tool").map_or(Some(tree), |tools| tools.get("tox"));
    let Some(root) = root else { return Vec::new() };
    let sections = root.entries().iter().filter_map(|(name, section)| match name.as_str() {
        "testenv" | "env_run_base" => Some(("testenv", section)),
        _ => Some((name.strip_prefix("testenv:")?, section)),
    });
    let tables = root.get("env").into_iter().flat_map(Tree::entries).map(|(name, table)| (name.as_str(), table));
    let environments = sections.chain(tables).filter_map(|(name, section)| {
        let ignores = section.get("ignore_outcome").filter(|value| is_true(value));
        let around =
            Step { excuse: ignores.map(|value| ("it has `ignore_outcome`".to_owned(), value.line)), ..here.clone() };
        let commands = section.get("commands")?;
        let mut steps: Vec<Step> = match commands.text() {
            Some(text) => {
                let lines = (commands.line..)
                    .zip(text.replace("\\\n", " ").lines().map(without_substitutions).collect::<Vec<_>>());
                lines.flat_map(|(line, text)| recipe_line(&text, line, here)).collect()
            }
            None => commands
                .items()
                .iter()
                .map(|words| call(&words.texts().collect::<Vec<_>>(), words.line, here))
                .collect(),
        };
        steps.iter_mut().for_each(|step| step.excuse = step.excuse.take().or(around.excuse.clone()));
        Some(Task { name: name.to_owned(), line: section.line, steps, stage: Stage::Called })
    });
    let settings = root.get("tox").or(root.get("tox:tox")).unwrap_or(root);
    let default = settings.get("envlist").or(settings.get("env_list")).map(|list| {
        let names =
            list.texts().flat_map(|names| names.split([',', '\n'])).map(str::trim).filter(|name| !name.is_empty());
        let steps = names.map(|name| call(&["tox", "-e", name], list.line, here));
        Task { name: "envlist".to_owned(), line: list.line, steps: steps.collect(), stage: Stage::Called }
    });
    default.into_iter().chain(environments).collect()
}

/// Replaces tox's `{posargs:tests}` with its default, and drops a condition such as `py38:`.
fn without_substitutions(line: &str) -> String {
    let line = line.split_once(": ").filter(|(condition, _)| !condition.contains(' ')).map_or(line, |(_, rest)| rest);
    let posargs = line.split_once("{posargs").and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let line = posargs.map_or(line.to_owned(), |(before, (default, after))| {
        format!("{before}{}{after}", default.trim_start_matches(':'))
    });
    line.replace("{envpython}", "python").replace("{toxinidir}/", "")
}

fn is_true(value: &Tree) -> bool {
    value.text().is_some_and(|text| text.eq_ignore_ascii_case("true"))
}
