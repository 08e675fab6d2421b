//! The events on which a GitHub workflow runs.

use super::Limit;
use crate::config::Tree;
use crate::words::fits;

fn events(on: &Tree) -> impl Iterator<Item = &str> {
    on.texts().chain(on.entries().iter().map(|(name, _)| name.as_str()))
}

pub fn has_event(on: &Tree, pattern: &str) -> bool {
    events(on).any(|event| fits(pattern, event))
}

/// The line of a workflow's triggers, and whether they let it check a branch before it is merged.
pub fn triggers(workflow: &Tree) -> Option<(u32, bool)> {
    let on = workflow.get("on")?;
    let is_filtered = on.get("push").is_some_and(|push| push.get("branches").or(push.get("tags")).is_some());
    let sees_branches = |event| {
        fits("pull_request*|merge_group|workflow_*", event) && event != "workflow_dispatch"
            || (event == "push" && !is_filtered)
    };
    Some((on.line, events(on).any(sees_branches)))
}

/// The filters of the event that sees a change first. `None` if no change starts the workflow.
pub fn limits(on: &Tree) -> Option<Vec<Limit>> {
    const EARLIEST_FIRST: [&str; 5] = ["pull_request", "push", "merge_group", "pull_request_target", "workflow_run"];
    let event = EARLIEST_FIRST.into_iter().find(|event| has_event(on, event))?;
    let mut limits = Vec::new();
    if !matches!(event, "pull_request" | "push") {
        limits.push(Limit::new(format!("it runs only on `{event}`"), on.line));
    }
    for (key, values) in on.get(event).into_iter().flat_map(Tree::entries) {
        let has = |kind| values.texts().any(|each| each == kind);
        match key.as_str() {
            "types" if has("opened") && has("synchronize") => {}
            "tags" | "tags-ignore" if on.get(event).is_some_and(|it| it.get("branches").is_some()) => {}
            // A push to a branch comes after the pull requests into it.
            "branches" if event == "push" => limits.extend(Limit::of_patterns("push.branches", values)),
            _ if key.ends_with("-ignore") => limits.extend(Limit::of_exclusions(key, values)),
            _ => limits.extend(Limit::of_patterns(key, values)),
        }
    }
    if event == "pull_request" && has_event(on, "push") && on.get("push").is_none_or(|it| it.entries().is_empty()) {
        limits.clear();
    }
    Some(limits)
}
