//! The jobs of any pipeline. The services differ in their keys more than in their shape.

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_syntax::languages::join;

use super::{Limit, Stage, Step, Task, matrix, script, triggers};
use crate::checks::gate_weakened::tools::TABLE;
use crate::config::{Tree, shell};
use crate::words::fits;

type Jobs<'t> = FxHashMap<&'t str, &'t Tree>;

pub fn jobs(tree: &Tree, here: &Step, stage: Stage) -> Vec<Task> {
    let (here, stage) = as_triggered(tree, here, stage);
    let scheduled = scheduled_jobs(tree);
    let jobs = tree.get("jobs").or(tree.get("tasks")).filter(|jobs| !jobs.entries().is_empty()).unwrap_or(tree);
    let by_name: Jobs<'_> = jobs.entries().iter().map(|(name, job)| (name.as_str(), job)).collect();
    let commands = tree.get("commands").into_iter().flat_map(Tree::entries);
    let tasks = jobs.entries().iter().chain(commands).map(|(name, job)| {
        let mut around = here.clone();
        if let Some((line, names)) = &scheduled
            && !names.contains(&name.as_str())
            && job.get("docker").is_some()
        {
            around.excuse = Some(("no workflow runs its job".to_owned(), *line));
        }
        if stage == Stage::GitHook && !TABLE.own_gate.git_hooks.matches(name) {
            around.terms.limits.extend([Limit::new(format!("it runs on `{name}`, which stops nothing"), job.line)]);
        }
        for each in needed(job, &by_name).into_iter().chain(linked(job, "extends", &by_name)).chain([job]) {
            around.excuse = around.excuse.or_else(|| matrix::excuse(each));
            around.terms.limits.extend(matrix::limits(each));
        }
        around.terms.limits.extend(inherited_limits(job, &by_name));
        around.terms.limits.extend(checkouts(job));
        let mut steps = Vec::new();
        job_steps(name, job, &around, &mut steps);
        for template in linked(job, "extends", &by_name).into_iter().filter(|_| steps.is_empty()).collect::<Vec<_>>() {
            job_steps(name, template, &inside(job, &around), &mut steps);
        }
        // GitLab runs no job whose name starts with a dot.
        Task {
            name: name.clone(),
            line: job.line,
            steps,
            stage: if name.starts_with('.') { Stage::Called } else { stage },
        }
    });
    tasks.collect()
}

/// What holds for all the jobs of a file, and whether a change starts them.
fn as_triggered(tree: &Tree, here: &Step, stage: Stage) -> (Step, Stage) {
    const ON_CHANGES: &str = "push|pull_request*|merge_group|workflow_call|workflow_run";
    let mut here = here.clone();
    here.terms.variables.extend(variables(tree));
    let filters = tree.entries().iter().filter(|(key, _)| fits("trigger|pr|when|workflow|if|branches", key));
    here.terms.limits.extend(filters.flat_map(|(key, value)| match value.get("rules") {
        Some(rules) => limits_of("rules", rules),
        None if key == "workflow" => Vec::new(),
        None => vec![Limit::of_setting(key, value)],
    }));
    here.terms.has_pipefail = tree.get("on").is_none() || shell_of(tree).is_some_and(has_pipefail);
    let Some(on) = tree.get("on") else { return (here, stage) };
    if !triggers::has_event(on, ON_CHANGES) {
        here.excuse = Some(("the workflow no longer runs on changes".to_owned(), on.line));
    }
    let limits = triggers::limits(on);
    let stage = if limits.is_none() && here.excuse.is_none() { Stage::Called } else { stage };
    here.terms.limits.extend(limits.into_iter().flatten());
    (here, stage)
}

/// CircleCI runs only the jobs that a workflow lists.
fn scheduled_jobs(tree: &Tree) -> Option<(u32, Vec<&str>)> {
    let workflows = tree.get("workflows")?;
    let jobs = workflows.entries().iter().filter_map(|(_, workflow)| workflow.get("jobs")).flat_map(Tree::items);
    Some((
        workflows.line,
        jobs.filter_map(|job| job.text().or(job.entries().first().map(|(name, _)| name.as_str()))).collect(),
    ))
}

/// The jobs that a job names under a key, and those that they name.
fn linked<'t>(job: &'t Tree, key: &str, jobs: &Jobs<'t>) -> Vec<&'t Tree> {
    let (mut found, mut seen, mut next) = (vec![job], FxHashSet::default(), 0);
    while let Some(&job) = found.get(next) {
        let names = job.get(key).into_iter().flat_map(Tree::texts);
        found.extend(names.filter(|name| seen.insert(*name)).filter_map(|name| jobs.get(name)));
        next += 1;
    }
    found.split_off(1)
}

/// The jobs with which a job is skipped.
fn needed<'t>(job: &'t Tree, jobs: &Jobs<'t>) -> Vec<&'t Tree> {
    let runs_anyway = job.text_at("if").is_some_and(|it| it.contains("always()") || it.contains("cancelled()"));
    if runs_anyway { Vec::new() } else { linked(job, "needs", jobs) }
}

/// A job has the conditions of those that it needs, and the settings of those that it extends.
fn inherited_limits<'t>(job: &'t Tree, jobs: &Jobs<'t>) -> Vec<Limit> {
    let conditions = needed(job, jobs).into_iter().filter_map(|it| it.get("if")).flat_map(|it| limits_of("if", it));
    let settings = linked(job, "extends", jobs).into_iter().flat_map(Tree::entries);
    conditions.chain(settings.flat_map(|(key, value)| limits_of(key, value))).collect()
}

/// A job that checks out some other commit does not see the change.
fn checkouts(job: &Tree) -> Vec<Limit> {
    let steps = job.get("steps").into_iter().flat_map(Tree::items);
    let checkouts = steps.filter(|step| step.text_at("uses").is_some_and(|name| name.starts_with("actions/checkout")));
    let inputs = checkouts.filter_map(|step| step.get("with")).filter(|inputs| inputs.get("path").is_none());
    let refs = inputs.filter_map(|inputs| inputs.get("ref"));
    let others = refs.filter(|name| !name.text().is_some_and(|name| TABLE.own_gate.names_head(name)));
    others.map(|name| Limit::of_setting("ref", name)).collect()
}

fn job_steps(key: &str, tree: &Tree, around: &Step, steps: &mut Vec<Step>) {
    const COMMANDS: &str = "run|script|*_script|command|commands|bash|sh|pwsh|powershell|cmd|cmds";
    for item in tree.items() {
        // The failure of an `after_script` fails no job.
        if item.text().is_some() && fits(COMMANDS, key) && key != "after_script" {
            steps.extend(script(item, around, true));
        }
        let around = inside(item, around);
        if let Some(action) = item.get("uses") {
            let name = action.text().and_then(|name| name.split('@').next()).unwrap_or_default();
            let input =
                |key| item.get("with").and_then(|inputs| inputs.text_at(key)).map(shell::words).unwrap_or_default();
            let program = if name.ends_with("/cargo") { "cargo" } else { name };
            let words = [vec![program.to_owned()], input("command"), input("args")].concat();
            steps.push(Step { words, line: action.line, ..around.clone() });
        }
        for (key, child) in item.entries().iter().filter(|(key, _)| !fits("strategy|env|variables|services", key)) {
            let mut around = around.clone();
            // Jenkins wraps the steps whose failure it passes over.
            if fits("catchError|warnError", key) {
                around.terms.limits.extend([Limit::new(format!("it is inside `{key}`"), child.line)]);
            }
            job_steps(key, child, &around, steps);
        }
    }
}

/// What holds for the commands of a job or a step.
fn inside(item: &Tree, around: &Step) -> Step {
    let folder = item.text_at("working-directory").and_then(|folder| join("", folder));
    let defaults = item.get("defaults").and_then(|defaults| defaults.get("run")?.text_at("working-directory"));
    let folder = folder.or(defaults.and_then(|folder| join("", folder))).unwrap_or(around.folder.clone());
    let mut step = Step { folder, excuse: around.excuse.clone().or_else(|| excuse(item)), ..around.clone() };
    step.terms.variables.extend(variables(item));
    step.terms.limits.extend(item.entries().iter().flat_map(|(key, value)| limits_of(key, value)));
    step.terms.has_pipefail = shell_of(item).map_or(step.terms.has_pipefail, has_pipefail);
    step
}

fn excuse(step: &Tree) -> Option<(String, u32)> {
    step.entries().iter().find_map(|(key, value)| {
        let text = value.text()?.trim_start_matches("${{").trim_end_matches("}}").trim();
        let is_excuse = match key.as_str() {
            "if" | "condition" | "enabled" => {
                text == "false" || text.starts_with("false &&") || text.ends_with("&& false")
            }
            "when" => matches!(text, "manual" | "never"),
            "failure" => text == "ignore",
            _ => TABLE.own_gate.forgiving_keys.matches(key) && text == "true",
        };
        is_excuse.then(|| (format!("it has `{key}: {text}`"), value.line))
    })
}

fn limits_of(key: &str, value: &Tree) -> Vec<Limit> {
    let is_routine_rule = |rule: &Tree| match rule.entries() {
        [(key, condition)] => fits("if|when", key) && limits_of(key, condition).is_empty(),
        _ => false,
    };
    match (key, value.text()) {
        (_, Some("false")) if TABLE.own_gate.forgiving_keys.matches(key) => Vec::new(),
        ("if" | "condition" | "when", Some(condition)) => Limit::of_condition(key, condition, value.line),
        ("rules", _) if value.items().first().is_some_and(is_routine_rule) => Vec::new(),
        ("only", _) if value.texts().any(|each| each == "merge_requests") => Vec::new(),
        ("glob", _) => Limit::of_patterns(key, value),
        ("shell", Some(shell)) if shell.contains("{0}") && !starts_a_shell(shell) => {
            vec![Limit::of_setting(key, value)]
        }
        _ if TABLE.own_gate.forgiving_keys.matches(key) || TABLE.own_gate.narrowing_keys.matches(key) => {
            vec![Limit::of_setting(key, value)]
        }
        _ => Vec::new(),
    }
}

fn starts_a_shell(command: &str) -> bool {
    let words = shell::words(command);
    let runs_the_step = shell::inline_script(&words).is_none_or(|script| words[script].contains("{0}"));
    words.iter().any(|word| shell::is_shell(word)) && runs_the_step && !words.iter().any(|word| word == "-n")
}

fn shell_of(item: &Tree) -> Option<&str> {
    item.text_at("shell").or_else(|| item.get("defaults")?.get("run")?.text_at("shell"))
}

/// GitHub sets `pipefail` only when a step asks for bash by name.
fn has_pipefail(shell: &str) -> bool {
    shell == "bash" || shell.contains("pipefail")
}

pub fn variables(holder: &Tree) -> impl Iterator<Item = (String, String)> {
    let tables = ["env", "variables", "environment"].into_iter().filter_map(|key| holder.get(key));
    tables.flat_map(Tree::entries).filter_map(|(name, value)| Some((name.clone(), value.text()?.to_owned())))
}
