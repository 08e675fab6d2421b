//! The places where a repository runs Uphold, and what limits each.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use uphold_db::FileId;
use uphold_engine::RepoPath;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of};

use super::arguments::{Arguments, Variables};
use super::stand_ins::{self, StandIn};
use crate::checks::gate_weakened::strictness::Spot;
use crate::checks::gate_weakened::tasks::{self, Limit, Source, Stage, Step, Task, agents, listed};
use crate::checks::gate_weakened::tools::TABLE;
use crate::checks::gate_weakened::{is_sample, runs};
use crate::config::{self, Chain, Tree};
use crate::context::ChangedFile;
use crate::words::fits;

/// A command that runs Uphold, as a task reaches it.
pub struct Call {
    /// The steps that lead to it, each with its file. It is the last.
    pub trail: Vec<(RepoPath, Step)>,
    /// With those that the caller of its task adds.
    pub words: Vec<String>,
    /// Those that earlier steps have set up.
    pub stand_ins: Chain<StandIn>,
}

pub struct Invocation {
    pub stage: Stage,
    /// The job, hook, event or target that it starts from.
    pub task: String,
    /// The lines of the steps that lead to it, and then its own.
    pub trail: Vec<Spot>,
    /// Such as `uphold check`.
    pub command: String,
    pub excuse: Option<(String, Spot)>,
    limits: Vec<(Limit, RepoPath)>,
    arguments: Arguments,
}

pub struct Invocations {
    pub all: Vec<Invocation>,
    /// Every task that was searched, by its file and name.
    tasks: FxHashSet<(RepoPath, String)>,
}

/// Whether a file can start Uphold, or be on the way to it.
pub fn may_matter(file: &ChangedFile<'_>) -> bool {
    let mut paths = file.old.into_iter().chain(file.new).map(|version| version.path);
    paths.any(|path| has_tasks(path) || TABLE.own_gate.agent_settings.matches(path) || may_be_script(path))
}

fn has_tasks(path: &str) -> bool {
    Source::of(path).is_some() || listed::tables(path).next().is_some()
}

fn may_be_script(path: &str) -> bool {
    fits("*.sh|*.bash", path) || !file_name(path).contains('.') || stand_ins::has_its_name(path)
}

/// Where the program is among a command's words, if the command runs a check or answers an agent.
pub fn position_of_uphold(words: &[String], is_hook: bool) -> Option<usize> {
    let at = words.iter().position(|word| TABLE.own_gate.programs.matches(file_name(word)))?;
    let program = words.iter().find(|word| !word.contains('='))?;
    let is_mentioned = TABLE.inert.matches(program) || words[..at].iter().any(|word| TABLE.installing.matches(word));
    (!is_mentioned && Arguments::subcommand(&words[at + 1..], is_hook).is_some()).then_some(at)
}

impl Invocations {
    /// Those that a pipeline, a hook or one of some changed files leads to.
    pub fn of(view: &View<'_>, changed: impl Iterator<Item = FileId>) -> Self {
        let program = view.program;
        let is_agents = |file: &FileId| TABLE.own_gate.agent_settings.matches(program.path(*file));
        let is_script = |file: &FileId| has_tasks(program.path(*file)) || tasks::is_shell_script(view, *file);
        let entries = program.files().filter(|file| is_agents(file) || tasks::is_entry(program.path(*file)));
        let files: BTreeSet<FileId> = entries.chain(changed.filter(is_script)).collect();
        let mut found = Invocations { all: Vec::new(), tasks: FxHashSet::default() };
        for &file in files.iter().filter(|file| !is_sample(program.path(**file))) {
            let tasks = if is_agents(&file) { agents::hooks(view, file).into() } else { tasks::read(view, file) };
            // GitLab runs these before each job.
            let preludes = tasks.iter().filter(|task| fits("default|before_script", &task.name));
            let before = preludes.fold(Chain::default(), |before, task| runs::seek_uphold(view, file, task, before).1);
            for task in tasks.iter().chain(&listed::tasks(view, file)) {
                found.tasks.insert((program.path(file).clone(), task.name.clone()));
                let (calls, _) = runs::seek_uphold(view, file, task, before.clone());
                found.all.extend(calls.iter().filter_map(|call| Invocation::new(view, task, call)));
            }
        }
        for &file in files.iter().filter(|file| is_agents(file)) {
            let Some((how, line)) = agents::switch(view, file) else { continue };
            let path = program.path(file);
            for each in found.all.iter_mut().filter(|each| each.agent() == folder_of(path)) {
                each.excuse = Some((how.clone(), Spot { path: path.clone(), line }));
            }
        }
        found.all.sort_by_key(|each| each.stage);
        found
    }

    pub fn has_task(&self, of: &Invocation) -> bool {
        self.tasks.contains(&(of.trail[0].path.clone(), of.task.clone()))
    }
}

impl Invocation {
    fn new(view: &View<'_>, task: &Task, call: &Call) -> Option<Self> {
        let spot = |path: &RepoPath, line| Spot { path: path.clone(), line };
        let ((first_path, _), (path, last)) = (call.trail.first()?, call.trail.last()?);
        let at = position_of_uphold(&call.words, last.is_hook)?;
        let variables = Variables::of(call);
        let arguments = Arguments::read(&call.words[at + 1..], last, &variables)?;
        let mut limits = Vec::new();
        for (path, step) in &call.trail {
            limits.extend(limits_of(step, path, task.stage).into_iter().map(|limit| (limit, path.clone())));
        }
        let own = arguments.limits.iter().cloned().chain(wrapper(&call.words[..at], last.line));
        limits.extend(own.chain(skipping(&variables, last)).map(|limit| (limit, path.clone())));
        limits.extend(installation(view, first_path));
        let earlier = call.stand_ins.iter().filter(|it| !it.is_function || it.path != *path).cloned();
        limits.extend(earlier.chain(stand_ins::of_package(view, &last.folder)).map(|it| (it.limit, it.path)));
        let excuse = call.trail.iter().find_map(|(path, step)| {
            let (why, line) = step.excuse.clone()?;
            Some((why, spot(path, line)))
        });
        Some(Invocation {
            stage: task.stage,
            task: task.name.clone(),
            trail: call.trail.iter().map(|(path, step)| spot(path, step.line)).collect(),
            command: format!("uphold {}", arguments.subcommand),
            excuse,
            limits,
            arguments,
        })
    }

    /// The folder of the settings that it is in.
    pub fn agent(&self) -> &str {
        folder_of(&self.trail[0].path)
    }

    pub fn place(&self) -> String {
        let (task, file) = (&self.task, file_name(&self.trail[0].path));
        match self.stage {
            Stage::Pipeline => format!("the job `{task}`"),
            Stage::GitHook => format!("the git hook `{task}`"),
            Stage::Agent => format!("the agent's `{task}` hook"),
            Stage::Called if task == file => format!("`{task}`"),
            Stage::Called => format!("`{task}` of {file}"),
        }
    }

    pub fn trail_upwards(&self) -> Vec<Spot> {
        self.trail.iter().rev().cloned().collect()
    }

    /// How this stops less than an earlier one did, and where that is written.
    pub fn shortfall(&self, earlier: &Invocation) -> Option<(String, Spot)> {
        let limit = || {
            let is_new = |(limit, _): &&(Limit, _)| !earlier.limits.iter().any(|(old, _)| old.implies(limit));
            let (limit, path) = self.limits.iter().find(is_new)?;
            Some((limit.how.clone(), Spot { path: path.clone(), line: limit.line }))
        };
        let argument = || Some((self.arguments.shortfall(&earlier.arguments)?, self.trail.last()?.clone()));
        self.excuse.clone().or_else(limit).or_else(argument)
    }
}

fn limits_of(step: &Step, path: &str, stage: Stage) -> Vec<Limit> {
    let conditions = step.terms.conditions.iter().map(|condition| format!("it depends on `{condition}`"));
    // Husky starts its scripts with `-e`. Any other script has only the options that it sets.
    let stands_alone = Source::of(path).is_none_or(|source| source == Source::Shell) && stage != Stage::Agent;
    let option = step.missing_option.filter(|_| stands_alone && !path.contains(".husky/"));
    let option = option.map(|option| format!("its failure is lost without `{option}`"));
    let is_silenced = stage == Stage::Agent && step.terms.is_redirected;
    let silence = is_silenced.then(|| "its answer does not reach the agent".to_owned());
    let of_script = conditions.chain(option).chain(silence).map(|how| Limit::new(how, step.line));
    step.terms.limits.iter().cloned().chain(of_script).collect()
}

/// A program that is not known to run its arguments and to pass their status on.
fn wrapper(before: &[String], line: u32) -> Option<Limit> {
    let program = file_name(before.iter().find(|word| !word.contains('='))?);
    let is_known = TABLE.launchers.matches(program) || TABLE.own_gate.launchers.matches(program);
    (!is_known).then(|| Limit::new(format!("it is started by `{program}`"), line))
}

/// The pre-commit framework passes over the hooks that `SKIP` names.
fn skipping(variables: &Variables<'_>, step: &Step) -> Option<Limit> {
    let skipped = variables.get("SKIP").filter(|names| step.is_hook && names.contains("uphold"))?;
    Some(Limit::new(format!("`SKIP` is `{skipped}`"), step.line))
}

/// Husky's hooks run only where a script of the package has installed them.
fn installation(view: &View<'_>, hook: &str) -> Option<(Limit, RepoPath)> {
    let manifest = RepoPath::from(format!("{}package.json", hook.split_once(".husky/")?.0));
    let installs = |file| {
        let document = config::read(view, file);
        let mut scripts = document.iter().filter_map(|tree| tree.get("scripts")).flat_map(Tree::entries);
        scripts.any(|(_, script)| script.text().is_some_and(|text| text.contains("husky")))
    };
    let is_installed = view.program.file(&manifest).is_some_and(installs);
    (!is_installed).then(|| (Limit::new("no script installs Husky", 1), manifest))
}
