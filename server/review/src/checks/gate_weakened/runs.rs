//! The checking tools that a task runs, itself or through other tasks and scripts.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use uphold_db::FileId;
use uphold_engine::RepoPath;
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards, join};

use super::own_gate::stand_ins::{self, StandIn};
use super::own_gate::{Call, position_of_uphold};
use super::paths::is_below;
use super::strictness::{Reader, Spot, Strictness};
use super::tasks::{self, Source, Step, Task};
use super::tools::{Effect, Rule, Runner, TABLE, Tool};
use crate::config::Chain;
use crate::words::{Patterns, fits};

#[derive(Clone)]
pub struct Run {
    pub tool: &'static Tool,
    /// From the tool's name on.
    pub words: Vec<String>,
    pub spot: Spot,
    pub folder: String,
    pub strictnesses: Vec<Strictness>,
    /// The paths that it is given, from the repository's root.
    pub targets: Vec<String>,
    /// Why its failure does not count, and where that is written.
    pub excuse: Option<(String, Spot)>,
    /// The option without which a shell script goes on after it fails. Whoever starts the script may supply it.
    pub missing_option: Option<&'static str>,
}

impl Run {
    /// Whether it can fail its task.
    pub fn is_binding(&self) -> bool {
        self.excuse.is_none()
            && !self
                .strictnesses
                .iter()
                .any(|strictness| strictness.rule.effect == Effect::Void && strictness.strength < 0.0)
    }

    /// Equal for runs of one command.
    pub fn key(&self) -> (&[String], &str, bool) {
        (&self.words, &self.folder, self.excuse.is_some())
    }

    /// Equal for runs that check the same, whatever other flags they have.
    pub fn effect(&self) -> u64 {
        let strictnesses = Vec::from_iter(
            self.strictnesses.iter().map(|strictness| (strictness.setting(), strictness.strength.to_bits())),
        );
        FxBuildHasher.hash_one((
            std::ptr::from_ref(self.tool),
            &self.folder,
            &self.targets,
            strictnesses,
            self.excuse.is_some(),
        ))
    }
}

/// The runs of a task, and whether the budget was enough to find them all.
pub fn of(view: &View<'_>, file: FileId, task: &Task) -> (Vec<Run>, bool) {
    let expansion = Expansion::of(view, file, task, None);
    (expansion.runs, expansion.is_complete)
}

/// The commands through which a task runs Uphold, and the stand-ins that it has after those that it starts with.
/// A command that the budget leaves out counts as gone.
pub fn seek_uphold(view: &View<'_>, file: FileId, task: &Task, before: Chain<StandIn>) -> (Vec<Call>, Chain<StandIn>) {
    let expansion = Expansion::of(view, file, task, Some(before));
    (expansion.calls, expansion.stand_ins)
}

/// The runs of every task in the files that `wanted` accepts.
pub fn everywhere(view: &View<'_>, wanted: impl Fn(Source) -> bool) -> Vec<Run> {
    let files = view.program.files().filter(|&file| Source::of(view.program.path(file)).is_some_and(&wanted));
    files
        .flat_map(|file| tasks::read(view, file).iter().flat_map(|task| of(view, file, task).0).collect::<Vec<_>>())
        .collect()
}

pub fn is_run_anywhere(view: &View<'_>, tool: &Tool) -> bool {
    everywhere(view, |_| true).iter().any(|run| run.tool == tool)
}

/// What a task gets from the command that starts it.
#[derive(Default, Clone)]
struct Caller {
    excuse: Option<(String, Spot)>,
    missing_option: Option<&'static str>,
    /// The words after `--`, and where they are written.
    arguments: Option<(Vec<String>, Spot)>,
}

struct Expansion<'v, 'a> {
    view: &'v View<'a>,
    runs: Vec<Run>,
    entered: Vec<(FileId, u32)>,
    /// It looks only for Uphold, and follows every script and local action to find it.
    seeks_uphold: bool,
    calls: Vec<Call>,
    stand_ins: Chain<StandIn>,
    /// The steps that are being followed, while it looks for Uphold.
    trail: Vec<(RepoPath, Step)>,
    /// Tasks that each start several others multiply.
    steps_left: usize,
    is_complete: bool,
}

impl<'v, 'a> Expansion<'v, 'a> {
    /// With `stand_ins`, it seeks Uphold.
    fn of(view: &'v View<'a>, file: FileId, task: &Task, stand_ins: Option<Chain<StandIn>>) -> Self {
        const STEPS_OF_OTHER_TASKS: usize = 20_000;
        let (runs, entered, calls, trail) = Default::default();
        let steps_left = task.steps.len() + STEPS_OF_OTHER_TASKS;
        let (seeks_uphold, stand_ins) = (stand_ins.is_some(), stand_ins.unwrap_or_default());
        let mut expansion =
            Expansion { view, runs, entered, seeks_uphold, calls, stand_ins, trail, steps_left, is_complete: true };
        expansion.task(file, task, &Caller::default());
        expansion
    }

    fn task(&mut self, file: FileId, task: &Task, caller: &Caller) {
        const MAX_DEPTH: usize = 64;
        if self.entered.contains(&(file, task.line)) {
            return;
        }
        let cost = task.steps.len().max(1);
        if self.entered.len() > MAX_DEPTH || self.steps_left < cost {
            self.is_complete = false;
            return;
        }
        self.steps_left -= cost;
        self.entered.push((file, task.line));
        let path = self.view.program.path(file);
        for step in &task.steps {
            let own = step.excuse.clone().map(|(why, line)| (why, Spot { path: path.clone(), line }));
            // What runs hooks, recipes and the steps of pipelines has options of its own.
            let missing_option = caller.missing_option.or(step.missing_option.filter(|_| path.ends_with(".sh")));
            let caller = Caller { excuse: caller.excuse.clone().or(own), missing_option, ..caller.clone() };
            let spot = Spot { path: path.clone(), line: step.line };
            self.is_complete &= !step.is_unread;
            if self.seeks_uphold {
                self.seek(step, &spot, &caller);
                continue;
            }
            let is_understood = self.step(step, &spot, &caller);
            // An unknown program in a script called `test` is presumably a test runner.
            if !is_understood && Source::of(path) != Some(Source::Pipeline) && by_name(&task.name).is_some() {
                self.opaque(&step.words, step, &spot, &caller);
            }
        }
        self.entered.pop();
    }

    fn seek(&mut self, step: &Step, spot: &Spot, caller: &Caller) {
        self.trail.push((spot.path.clone(), step.clone()));
        let start_up = step.terms.variables.iter().find(|(name, _)| name == "BASH_ENV");
        if let Some(file) = start_up.and_then(|(_, script)| self.started_by(script, step, spot)) {
            tasks::read(self.view, file).iter().for_each(|task| self.task(file, task, caller));
        }
        for found in stand_ins::of_step(self.view, &spot.path, step) {
            if !self.stand_ins.iter().any(|known| known.path == found.path && known.limit.implies(&found.limit)) {
                self.stand_ins.extend([found]);
            }
        }
        if position_of_uphold(&step.words, step.is_hook).is_some() {
            let added = caller.arguments.iter().flat_map(|(words, _)| words).filter(|word| *word != "--");
            let words = step.words.iter().chain(added).cloned().collect();
            self.calls.push(Call { trail: self.trail.clone(), words, stand_ins: self.stand_ins.clone() });
        } else {
            self.step(step, spot, caller);
        }
        self.trail.pop();
    }

    /// The shell script, local action or workflow that a word names. A variable at its start is taken for the root.
    fn started_by(&self, word: &str, step: &Step, spot: &Spot) -> Option<FileId> {
        let path = word.split_once('/').filter(|(first, _)| first.starts_with('$')).map_or(word, |(_, rest)| rest);
        let paths = [step.folder.as_str(), "", folder_of(&spot.path)].into_iter().filter_map(|from| join(from, path));
        let paths = paths.flat_map(|path| [format!("{path}/action.yml"), format!("{path}/action.yaml"), path]);
        paths.filter_map(|path| self.view.program.file(&path)).find(|&file| {
            Source::of(self.view.program.path(file)) == Some(Source::Pipeline)
                || tasks::is_shell_script(self.view, file)
        })
    }

    /// Tells whether the step is known either to check something or to check nothing.
    fn step(&mut self, step: &Step, spot: &Spot, caller: &Caller) -> bool {
        let is_assignment = |word: &&String| word.contains('=') && !word.starts_with('-');
        let first = step.words.iter().take_while(is_assignment).count();
        for at in first..step.words.len() {
            let (words, is_first) = (&step.words[at..], at == first);
            let program = file_name(&words[0]);
            let harmless = if is_first { &TABLE.inert } else { &TABLE.installing };
            if let Some(file) = self.seeks_uphold.then(|| self.started_by(&words[0], step, spot)).flatten() {
                tasks::read(self.view, file).iter().for_each(|task| self.task(file, task, caller));
                return true;
            } else if self.seeks_uphold && matches!(program, "source" | ".") {
                continue;
            } else if let Some(tool) = TABLE.tools.iter().find(|tool| is_command(tool, words, step.is_hook)) {
                let next = (1..words.len()).find(|&next| tool.launches && starts_something(&words[next..]));
                self.run(tool, &words[..next.unwrap_or(words.len())], step, spot, caller);
                if next.is_none() {
                    return true;
                }
            } else if let Some((name, runner)) = runner_for(&words[0]) {
                if self.delegate(name, runner, words, step, spot, caller) {
                    return true;
                }
            } else if harmless.matches(program) || self.script(words, step, spot, caller, is_first) {
                return true;
            } else if is_first && !TABLE.launchers.matches(program) && !program.contains('$') && program != "coverage" {
                // Another use of a known program, such as `cargo build`.
                return TABLE
                    .tools
                    .iter()
                    .flat_map(|tool| &tool.commands)
                    .any(|command| fits(&command.as_slice()[0], program));
            }
        }
        step.words.len() == first
    }

    fn run(&mut self, tool: &'static Tool, words: &[String], step: &Step, spot: &Spot, caller: &Caller) {
        if self.seeks_uphold {
            return;
        }
        let mut reader = Reader::new(tool, &spot.path);
        reader.command_line(&words[1..], spot.line);
        let (mut words, mut strictnesses, mut operands) = (words.to_vec(), reader.strictnesses, reader.operands);
        if let Some((arguments, at)) = &caller.arguments {
            let mut reader = Reader::new(tool, &at.path);
            reader.command_line(arguments, at.line);
            words.extend_from_slice(arguments);
            strictnesses.extend(reader.strictnesses);
            operands.extend(reader.operands);
        }
        let is_subcommand = |word: &str| {
            tool.commands.iter().any(|command| command.as_slice()[1..].iter().any(|each| fits(each, word)))
        };
        operands
            .retain(|word| !is_subcommand(word) && !word.starts_with('+') && !matches!(word.as_str(), "run" | "check"));
        if tool.names_filter {
            let rule = Rule { effect: Effect::Filter, spellings: "" };
            let names = operands.drain(..).filter(|word| !word.contains('$') && word.parse::<f64>().is_err());
            strictnesses.extend(names.map(|name| {
                let (key, spot) = (words[..2.min(words.len())].join(" "), spot.clone());
                Strictness {
                    tool,
                    rule,
                    scope: String::new(),
                    key,
                    item: name.clone(),
                    value: name,
                    strength: -1.0,
                    spot,
                }
            }));
        }
        let targets = operands.iter().filter_map(|operand| self.target(operand, &step.folder)).collect();
        let (spot, folder, excuse) = (spot.clone(), step.folder.clone(), caller.excuse.clone());
        self.runs.push(Run {
            tool,
            words,
            spot,
            folder,
            strictnesses,
            targets,
            excuse,
            missing_option: caller.missing_option,
        });
    }

    /// An operand as a path from the root. One that is only known when it runs may be the whole folder.
    fn target(&self, operand: &str, folder: &str) -> Option<String> {
        if operand.contains('$') {
            return Some(folder.to_owned());
        }
        let (path, program) = (join(folder, operand)?, self.view.program);
        if program.file(&path).is_some_and(|file| program.language(file).is_none()) {
            return None;
        }
        let exists =
            || program.file(&path).is_some() || program.files().any(|file| is_below(program.path(file), &path));
        (operand.contains(['/', '*']) || exists()).then_some(path)
    }

    fn opaque(&mut self, words: &[String], step: &Step, spot: &Spot, caller: &Caller) {
        if let Some(tool) = TABLE.tools.iter().find(|tool| tool.opaque).filter(|_| !words.is_empty()) {
            self.run(tool, words, step, spot, caller);
        }
    }

    /// Follows a command such as `make test`. False if it names no task, as `yarn jest` does not.
    fn delegate(
        &mut self,
        kind: &str,
        runner: &Runner,
        words: &[String],
        step: &Step,
        spot: &Spot,
        caller: &Caller,
    ) -> bool {
        let own = words.iter().position(|word| word == "--").unwrap_or(words.len());
        let moves = words[..own].windows(2).find(|pair| fits("-C|--prefix|--cwd|--dir", &pair[0]));
        let folder = moves.and_then(|pair| join(&step.folder, &pair[1])).unwrap_or(step.folder.clone());
        let is_name = |word: &&str| {
            !word.starts_with('-')
                && !word.contains('=')
                && !fits("run|run-script|run-parallel", word)
                && moves.is_none_or(|pair| pair[1] != *word)
        };
        let mut names: Vec<&str> = words[1..own].iter().flat_map(|word| word.split(',')).filter(is_name).collect();
        let (view, program) = (self.view, self.view.program);
        let files = folders_upwards(&folder)
            .flat_map(|folder| runner.files.iter().filter_map(move |name| program.file(&join(folder, name)?)));
        let file = files.map(|file| (file, tasks::read(view, file))).find(|(_, tasks)| !tasks.is_empty());
        let tasks = file.as_ref().map_or(&[][..], |(_, tasks)| tasks);
        let mut caller = caller.clone();
        if kind == "npm" && !words[0].contains("run-") {
            // Only the first word is a script. The others are its arguments.
            names.truncate(1);
            let after =
                names.first().and_then(|name| words.iter().position(|word| word == name)).map_or(own, |at| at + 1);
            let arguments = &words[if words[0] == "npm" { own } else { after.min(own) }..];
            caller.arguments = (!arguments.is_empty()).then(|| (arguments.to_vec(), spot.clone())).or(caller.arguments);
        }
        let mut called: Vec<&Task> = Vec::new();
        for name in &names {
            let name = if (kind, *name) == ("npm", "t") { "test" } else { name };
            let named = tasks.iter().filter(|task| fits(name, &task.name));
            let fallback = tasks.iter().filter(|task| task.name == "testenv" || kind == "pre-commit");
            match (named.clone().next(), by_name(name)) {
                _ if kind == "pre-commit" && name.contains("install") => {}
                (Some(_), _) => called.extend(named),
                _ if name.contains('$') => self.opaque(words, step, spot, &caller),
                _ if fallback.clone().next().is_some() => called.extend(fallback),
                _ if kind == "npm" && TABLE.installing.matches(name) => {}
                (None, Some(tool)) => self.run(tool, &[words[0].clone(), name.to_owned()], step, spot, &caller),
                (None, None) if kind == "npm" => return false,
                (None, None) => {}
            }
        }
        if names.is_empty() && kind != "npm" {
            called.extend(tasks.first());
            if tasks.is_empty() {
                self.opaque(words, step, spot, &caller);
            }
        }
        if let Some((file, _)) = &file {
            called.into_iter().for_each(|task| self.task(*file, task, &caller));
        }
        true
    }

    /// Follows a shell script of the repository. Any other script counts as what its name says.
    fn script(&mut self, words: &[String], step: &Step, spot: &Spot, caller: &Caller, is_first: bool) -> bool {
        let word = &words[0];
        let file = join(&step.folder, word).and_then(|path| self.view.program.file(&path));
        if let Some(file) = file.filter(|_| word.ends_with(".sh")) {
            tasks::read(self.view, file).iter().for_each(|task| self.task(file, task, caller));
            return true;
        }
        let is_script =
            !word.starts_with('-') && (word.ends_with(".sh") || file.is_some() || (is_first && word.starts_with("./")));
        let tool = by_name(file_name(word)).filter(|_| is_script);
        tool.map(|tool| self.run(tool, words, step, spot, caller)).is_some()
    }
}

fn runner_for(word: &str) -> Option<(&'static str, &'static Runner)> {
    TABLE.runners.iter().find(|(_, runner)| runner.commands.matches(word)).map(|(name, runner)| (name.as_str(), runner))
}

fn starts_something(words: &[String]) -> bool {
    runner_for(&words[0]).is_some() || TABLE.tools.iter().any(|tool| is_command(tool, words, false))
}

fn is_command(tool: &Tool, words: &[String], is_hook: bool) -> bool {
    let fits_words = |command: &Patterns| {
        let (program, wanted) = (&command.as_slice()[0], &command.as_slice()[1..]);
        let is_given = |wanted: &str| words[1..].iter().any(|word| fits(wanted, word));
        (fits(program, &words[0]) || fits(program, file_name(&words[0])))
            && !is_given("--version|--help")
            && wanted.iter().all(|each| each.strip_prefix('!').map_or_else(|| is_given(each), |unwanted| !is_given(unwanted)))
            // In `bun run test`, `test` is a script.
            && !(runner_for(&words[0]).is_some() && words.get(1).is_some_and(|word| word == "run"))
    };
    (is_hook && tool.hooks.matches(&words[0])) || tool.commands.iter().any(fits_words)
}

fn by_name(task: &str) -> Option<&'static Tool> {
    let words = || task.split(|each: char| !each.is_alphanumeric());
    let is_a_chore = words().any(|word| fits("fix|watch|update|clean|install|setup|build|debug", word));
    TABLE.tools.iter().find(|tool| !is_a_chore && words().any(|word| tool.tasks.matches(word)))
}
