//! Compares what each job, target and script runs.

use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_semantic::View;

use super::loosening::{Comparison, Loosening, Moves};
use super::paths::{Subjects, is_below};
use super::runs::{self, Run};
use super::strictness::{Spot, Strictness};
use super::tasks::{self, Source, triggers};
use super::tools::Tool;
use crate::config::{self, shell};
use crate::context::{ChangedFile, Context, Version};

/// Setting each edited run against all the others that might stand for it is quadratic, so it has a budget.
const MOST_COMPARISONS: usize = 5_000_000;
/// Comparing two runs costs as much as comparing this many strictnesses.
const RUN: usize = 50;

/// The file to blame, the name of what checks less, and how it does.
type Loss<'a> = (ChangedFile<'a>, String, Vec<Loosening>);

/// A task of a changed file, before and after.
pub struct TaskChange<'a> {
    pub file: ChangedFile<'a>,
    name: String,
    /// Its line in the new state. `None` when it is gone.
    line: Option<u32>,
    old: Vec<Run>,
    new: Vec<Run>,
    /// The new runs that it did not have.
    gained: Vec<Run>,
}

pub struct Steps<'c, 'a> {
    context: &'c Context<'a>,
    tasks: Vec<TaskChange<'a>>,
    pipelines: OnceCell<Vec<Run>>,
    comparisons_left: Cell<usize>,
    /// A file whose steps the budget left out.
    unread: Cell<Option<&'a str>>,
}

impl<'a> TaskChange<'a> {
    fn new(file: ChangedFile<'a>, name: String, line: Option<u32>, old: Vec<Run>, new: Vec<Run>) -> Self {
        let gained = without(&new, &old).cloned().collect();
        TaskChange { file, name, line, old, new, gained }
    }

    fn gained(&self) -> impl Iterator<Item = &Run> {
        self.gained.iter()
    }

    /// The runs of a shell script whose failure used to stop it, and no longer does.
    fn lost_options(&self) -> Option<Loss<'a>> {
        let stops = |run: &&Run| run.is_binding() && !run.tool.opaque && run.missing_option.is_none();
        let stopped: FxHashMap<_, _> = self.old.iter().rev().filter(stops).map(|run| (run.key(), run)).collect();
        let still_stop: FxHashSet<_> = self.new.iter().filter(stops).map(Run::key).collect();
        let lapsed = |new: &Run| {
            let option = new.missing_option.filter(|_| !still_stop.contains(&new.key()))?;
            let old = stopped.get(&new.key())?;
            let how = format!("`{}` cannot fail it without `{option}`", shown(new));
            Some(Loosening { at: Some(new.spot.clone()), was: Some(old.spot.clone()), how })
        };
        let loosenings: Vec<_> = self.new.iter().filter_map(lapsed).collect();
        (Source::of(self.file.path) == Some(Source::Shell) && !loosenings.is_empty())
            .then(|| (self.file, format!("`{}`", self.name), loosenings))
    }
}

impl<'c, 'a> Steps<'c, 'a> {
    pub fn new(context: &'c Context<'a>, files: &[ChangedFile<'a>]) -> Self {
        let unread = Cell::new(None);
        let mut tasks = Vec::new();
        for &file in files {
            let read = |view: &View<'_>, version: Option<Version<'_>>| -> Vec<(String, u32, Vec<Run>)> {
                let Some(version) = version.filter(|version| Source::of(version.path).is_some()) else {
                    return Vec::new();
                };
                let expand = |task: &tasks::Task| {
                    let (runs, is_complete) = runs::of(view, version.file, task);
                    unread.set(unread.get().or((!is_complete).then_some(file.path)));
                    (task.name.clone(), task.line, runs)
                };
                tasks::read(view, version.file).iter().map(expand).collect()
            };
            let (mut names, mut olds) = (Vec::new(), FxHashMap::<String, VecDeque<Vec<Run>>>::default());
            for (name, _, runs) in read(&context.old, file.old) {
                olds.entry(name.clone()).or_default().push_back(runs);
                names.push(name);
            }
            for (name, line, new) in read(&context.new, file.new) {
                let old = olds.get_mut(&name).and_then(VecDeque::pop_front).unwrap_or_default();
                tasks.push(TaskChange::new(file, name, Some(line), old, new));
            }
            for name in names {
                let old = olds.get_mut(&name).and_then(VecDeque::pop_front);
                tasks.extend(old.map(|old| TaskChange::new(file, name, None, old, Vec::new())));
            }
        }
        Steps { context, tasks, pipelines: OnceCell::new(), comparisons_left: Cell::new(MOST_COMPARISONS), unread }
    }

    /// A file that was not compared to its end. Ask after [`Steps::loosenings`].
    pub fn unread(&self) -> Option<&'a str> {
        self.unread.get()
    }

    /// False if that many comparisons are more than the budget has left.
    fn spend(&self, comparisons: usize, task: &TaskChange<'a>) -> bool {
        let left = self.comparisons_left.get().checked_sub(comparisons);
        self.comparisons_left.set(left.unwrap_or(0));
        self.unread.set(self.unread.get().or(left.is_none().then_some(task.file.path)));
        left.is_some()
    }

    pub fn note_moves(&self, moves: &mut Moves) {
        let strictnesses = |runs: &[Run]| -> Vec<Strictness> {
            runs.iter().flat_map(|run| run.strictnesses.iter().cloned()).collect()
        };
        self.tasks.iter().for_each(|task| moves.note(&strictnesses(&task.old), &strictnesses(&task.new)));
    }

    /// The tools that some task starts to run.
    pub fn arrivals(&self) -> impl Iterator<Item = &'static Tool> {
        let mut arrivals: Vec<&'static Tool> = Vec::new();
        for task in &self.tasks {
            let had: FxHashSet<_> = task.old.iter().map(|run| std::ptr::from_ref(run.tool)).collect();
            let tools = task.gained().map(|run| run.tool);
            arrivals.extend(tools.filter(|tool| !tool.opaque && !had.contains(&std::ptr::from_ref(*tool))));
        }
        arrivals.into_iter()
    }

    /// Each lost run that nothing makes up for, with the file to blame. A run that several tasks share comes once.
    pub fn loosenings(&self, moves: &Moves) -> Vec<Loss<'a>> {
        let mut lost: Vec<_> =
            self.tasks.iter().flat_map(|task| without(&task.old, &task.new).map(move |run| (task, run))).collect();
        let gained: FxHashSet<u64> = self.tasks.iter().flat_map(TaskChange::gained).map(Run::effect).collect();
        lost.retain(|(_, run)| run.is_binding() && !run.tool.opaque && !gained.contains(&run.effect()));
        lost.sort_by_key(|(task, run)| (task.file.old.is_none_or(|old| old.path != run.spot.path), task.old.len()));
        let runs: usize = self.tasks.iter().map(|task| task.new.len() + 1).sum();
        let mut reported = FxHashSet::default();
        let mut found = Vec::new();
        for (task, run) in lost {
            let key = (&run.spot, std::ptr::from_ref(run.tool));
            if reported.contains(&key) || !self.spend(runs, task) {
                continue;
            }
            let loosenings = self.judge(task, run, moves);
            if !loosenings.is_empty() {
                reported.insert(key);
                found.push((task.file, format!("`{}`", task.name), loosenings));
            }
        }
        if found.is_empty() {
            found.extend(self.lost_triggers());
            found.extend(self.tasks.iter().filter_map(TaskChange::lost_options));
        }
        found
    }

    /// The workflows with checks that no longer run on pull requests.
    fn lost_triggers(&self) -> Vec<Loss<'a>> {
        let checking = self.tasks.iter().filter(|task| task.new.iter().any(|run| run.is_binding() && !run.tool.opaque));
        let mut files: Vec<ChangedFile<'a>> = checking.map(|task| task.file).collect();
        files.dedup_by_key(|file| file.path);
        let triggers = |view: &View<'_>, version: Option<Version<'_>>| {
            let (line, sees_branches) = triggers::triggers((*config::read(view, version?.file)).as_ref().ok()?)?;
            Some((Spot { path: version?.path.into(), line }, sees_branches))
        };
        let lost = files.into_iter().filter_map(|file| {
            let (was, _) = triggers(&self.context.old, file.old).filter(|(_, sees_branches)| *sees_branches)?;
            let (at, _) = triggers(&self.context.new, file.new).filter(|(_, sees_branches)| !sees_branches)?;
            let how = "it no longer runs on pull requests".to_owned();
            Some((file, "the workflow".to_owned(), vec![Loosening { at: Some(at), was: Some(was), how }]))
        });
        lost.collect()
    }

    fn judge(&self, task: &TaskChange<'a>, old: &Run, moves: &Moves) -> Vec<Loosening> {
        let program = self.context.diff.new;
        if !old.folder.is_empty() && !program.files().any(|file| is_below(program.path(file), &old.folder)) {
            return Vec::new();
        }
        let is_alike = |run: &&Run| run.tool == old.tool;
        let altered: Vec<&Run> = task.gained().filter(is_alike).collect();
        let gained = || self.tasks.iter().flat_map(TaskChange::gained);
        let mut heirs: Vec<&Run> = task.new.iter().chain(gained()).filter(is_alike).collect();
        if altered.is_empty() {
            let is_successor = |run: &Run| run.tool != old.tool && run.tool.can_replace(old.tool) && run.is_binding();
            let nearby = task.gained().any(is_successor);
            if nearby || gained().any(|run| is_successor(run) && (!run.tool.opaque || task.line.is_none())) {
                return Vec::new();
            }
            heirs.extend(self.duplicates(task).filter(is_alike));
        }
        let strictnesses: usize =
            heirs.iter().filter(|run| run.excuse.is_none()).map(|run| run.strictnesses.len()).sum();
        if !self.spend(RUN * heirs.len() + strictnesses * (heirs.len() + moves.gained.len() + moves.shed.len()), task) {
            return Vec::new();
        }
        let is_equal = |run: &&Run| run.excuse.is_none() && self.weaker_flags(old, run, &heirs, moves).is_empty();
        let equals: Vec<&Run> = heirs.iter().copied().filter(is_equal).collect();
        let lost_file = self.lost_file(old, &equals);
        if !equals.is_empty() && lost_file.is_none() {
            return Vec::new();
        }
        let command = shown(old);
        let shared = |run: &&Run| run.words.iter().filter(|word| old.words.contains(word)).count();
        let moved = || gained().filter(is_alike).max_by_key(shared).filter(|_| task.line.is_none());
        let one = |at: Option<Spot>, how| vec![Loosening { at, was: Some(old.spot.clone()), how }];
        let Some(new) = altered.iter().copied().max_by_key(shared).or_else(moved) else {
            let at = task.line.map(|line| Spot { path: task.file.path.into(), line });
            return one(at, format!("it no longer runs `{command}`"));
        };
        if let Some((why, at)) = &new.excuse {
            return one(Some(at.clone()), format!("`{command}` cannot fail it, because {why}"));
        }
        let mut flags = self.weaker_flags(old, new, &heirs, moves);
        for flag in &mut flags {
            flag.at.get_or_insert(new.spot.clone());
            flag.was = Some(old.spot.clone());
        }
        match lost_file {
            Some(path) if flags.is_empty() => one(
                Some(new.spot.clone()),
                format!("`{}` no longer covers `{}`", shown(new), if path.is_empty() { "." } else { &path }),
            ),
            _ => flags,
        }
    }

    /// The runs that make a removal harmless: any other in the pipelines, or in the file of a task that is gone.
    fn duplicates(&self, task: &TaskChange<'a>) -> impl Iterator<Item = &Run> {
        let is_pipeline = Source::of(task.file.path) == Some(Source::Pipeline);
        let read = || runs::everywhere(&self.context.new, |source| source == Source::Pipeline);
        let pipelines = (is_pipeline || task.line.is_none()).then(|| self.pipelines.get_or_init(read));
        let (path, is_gone) = (task.file.path, task.line.is_none());
        let siblings = self.tasks.iter().filter(move |each| is_gone && each.file.path == path);
        pipelines.into_iter().flatten().chain(siblings.flat_map(|each| &each.new))
    }

    fn weaker_flags(&self, old: &Run, new: &Run, heirs: &[&Run], moves: &Moves) -> Vec<Loosening> {
        // What one half of a split leaves out, the other half names.
        let is_split = |strictness: &Strictness| {
            let names_it = |run: &&Run| {
                run.words.iter().any(|word| word.trim_end_matches('/') == strictness.item.trim_end_matches('/'))
            };
            let others = heirs.iter().copied().filter(|run| run.is_binding() && run.words != new.words);
            let is_part = |run: &&Run| {
                strictness.rule.name().starts_with('-')
                    && run
                        .strictnesses
                        .iter()
                        .any(|each| each.rule == strictness.rule && each.value != strictness.value)
            };
            strictness.strength < 0.0
                && others.into_iter().any(|run| {
                    (names_it(&run) && !run.strictnesses.iter().any(|each| each.value == strictness.value))
                        || is_part(&run)
                })
        };
        let strictnesses: Vec<Strictness> = new
            .strictnesses
            .iter()
            .filter(|strictness| !is_split(strictness) && !strictness.item.contains('$'))
            .cloned()
            .collect();
        let variables = |run: &Run| run.words.iter().filter(|word| word.starts_with('$')).count();
        let inherits = variables(new) > variables(old);
        let (review, targets) = (self.context.review, &old.targets[..]);
        Comparison { review, moves, old: &old.strictnesses, new: &strictnesses, inherits, targets }.loosenings()
    }

    fn lost_file(&self, old: &Run, heirs: &[&Run]) -> Option<String> {
        fn targets(run: &Run) -> Vec<&str> {
            if run.targets.is_empty() { vec![&run.folder] } else { run.targets.iter().map(String::as_str).collect() }
        }
        // With no paths, a tool takes them from its settings.
        if heirs.iter().any(|run| run.targets.is_empty() && (run.folder.is_empty() || run.folder == old.folder)) {
            return None;
        }
        let new: Vec<&str> = heirs.iter().flat_map(|run| targets(run)).collect();
        let before = if old.targets.is_empty() { Vec::new() } else { targets(old) };
        Subjects { review: self.context.review, tool: old.tool, folder: &old.folder, measured: false }
            .lost(&before, &new)
    }
}

/// The runs of one list that the other lacks.
fn without<'r>(runs: &'r [Run], others: &'r [Run]) -> impl Iterator<Item = &'r Run> {
    let others: FxHashSet<_> = others.iter().map(Run::key).collect();
    runs.iter().filter(move |run| !others.contains(&run.key()))
}

fn shown(run: &Run) -> String {
    const MOST_WORDS: usize = 6;
    let words = run.words.iter().take(MOST_WORDS).map(|word| word.replace(shell::VARIABLE, "…"));
    words.chain((run.words.len() > MOST_WORDS).then(|| "…".to_owned())).collect::<Vec<_>>().join(" ")
}
