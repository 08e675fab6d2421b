//! The hooks of the pre-commit framework.

use super::{Limit, Stage, Step, Task, script};
use crate::checks::gate_weakened::tools::TABLE;
use crate::config::{Tree, shell};
use crate::words::fits;

pub fn hooks(tree: &Tree, here: &Step) -> Task {
    let repositories = tree.get("repos").into_iter().flat_map(Tree::items);
    let hooks = repositories.filter_map(|repository| repository.get("hooks")).flat_map(Tree::items);
    let steps = hooks.flat_map(|hook| steps(tree, hook, here));
    Task { name: "pre-commit".to_owned(), line: 1, steps: steps.collect(), stage: Stage::GitHook }
}

fn steps(config: &Tree, hook: &Tree, here: &Step) -> Vec<Step> {
    let manual = hook.get("stages").filter(|stages| stages.texts().all(|stage| stage == "manual"));
    let excuse = manual.map(|stages| ("it now runs only by hand".to_owned(), stages.line));
    let mut step = Step { line: hook.line, excuse, ..here.clone() };
    step.terms.limits.extend(limits(config, hook));
    let entry = hook.text_at("entry").or(hook.text_at("id")).unwrap_or_default();
    let mut words = shell::words(entry);
    if words.first().is_some_and(|program| shell::SHELLS.contains(&program.as_str())) {
        return script(&Tree::scalar(hook.line, entry), &step, false);
    }
    let skipped = |holder: &Tree| {
        holder.text_at("exclude").map(|pattern| format!("--exclude={}", pattern.replace(char::is_whitespace, "")))
    };
    words.extend(hook.get("args").into_iter().flat_map(Tree::texts).map(str::to_owned));
    words.extend(skipped(config).into_iter().chain(skipped(hook)));
    vec![Step { words, is_hook: true, ..step }]
}

fn limits(config: &Tree, hook: &Tree) -> Vec<Limit> {
    // The hook that Uphold's own repository defines always runs, at a stage of its own.
    let is_local = hook.get("entry").is_some();
    let always_runs = hook.text_at("always_run").map_or(!is_local, |value| value == "true");
    let filters = hook.entries().iter().chain(config.entries()).filter(|(key, _)| fits("files|exclude*|types*", key));
    let mut limits: Vec<_> =
        filters.filter(|_| !always_runs).map(|(key, value)| Limit::of_setting(key, value)).collect();
    let stages = hook.get("stages").or(config.get("default_stages").filter(|_| is_local));
    let can_stop = |stage: &str| TABLE.own_gate.git_hooks.matches(stage) || matches!(stage, "commit" | "push");
    limits.extend(stages.filter(|stages| !stages.texts().any(can_stop)).map(|it| Limit::of_setting("stages", it)));
    let never_runs = hook.text_at("language").filter(|language| matches!(*language, "pygrep" | "fail"));
    limits.extend(never_runs.map(|language| Limit::new(format!("it has `language: {language}`"), hook.line)));
    limits
}
