//! Amendments of the `settings` blocks, which add up over all files. Each side is a list of paths with their settings.

use super::entries::{self, Comparison, Entry, Harmless};
use super::{Amendment, SamePattern};
use crate::parse::forms::Place;
use crate::{REVIEW_CHECKS, Settings};

type Files<'a> = &'a [(&'a str, &'a Settings)];

/// The differences from `old` to `new` that need approval.
pub fn settings_amendments(old: Files, new: Files, same_pattern: SamePattern) -> Vec<Amendment> {
    if old == new {
        return Vec::new();
    }
    let (old_sum, new_sum) = (sum(old), sum(new));
    let invalid_lines = old_sum.invalid_lines.iter().map(|line| line.as_str()).collect();
    let mut comparison = Comparison { invalid_lines, place: Place::Settings, same_pattern };
    let mut found = Vec::new();

    for check in REVIEW_CHECKS {
        let (before, after) = (old_sum.severity_of(check), new_sum.severity_of(check));
        let Some(before) = before.filter(|before| after < Some(*before)) else { continue };
        let mut lines = new.iter().flat_map(|(path, settings)| settings.checks.iter().map(move |line| (path, line)));
        let line = lines.find(|(_, line)| *line.name == check && line.severity == after);
        // A repair would have changed nothing if another line outranked it.
        let was_set = old_sum.checks.iter().any(|line| *line.name == check);
        if !was_set && line.is_some_and(|(_, line)| comparison.repairs_check(line)) {
            continue;
        }
        let description = match after {
            Some(after) => format!("the check `{check}` was lowered from {before} to {after}"),
            None => format!("the check `{check}` was switched off"),
        };
        let (path, span) = line.map(|(path, line)| (path.to_string(), line.span.clone())).unzip();
        found.push(Amendment { description, span, path });
    }

    let mut compare = |keyword, harmless, entries: for<'a> fn(&'a str, &'a Settings) -> Vec<Entry<'a>>| {
        let old: Vec<_> = old.iter().flat_map(|(path, settings)| entries(path, settings)).collect();
        let new: Vec<_> = new.iter().flat_map(|(path, settings)| entries(path, settings)).collect();
        found.extend(comparison.amendments(keyword, harmless, &old, &new));
    };
    compare("ignore", Harmless::Fewer, |path, settings| entries::globs(Some(path), &settings.ignore));
    compare("tests", Harmless::Neither, |path, settings| entries::globs(Some(path), &settings.tests));
    compare("fails", Harmless::Neither, |path, settings| entries::patterns(Some(path), "", &settings.fails));
    found
}

/// What is enforced while the amendments are not approved: the baseline's settings, and the checks that were raised.
pub fn enforced_settings(old: Files, new: Files) -> Settings {
    let (mut enforced, new) = (sum(old), sum(new));
    for check in REVIEW_CHECKS {
        if new.severity_of(check) > enforced.severity_of(check) {
            enforced.checks.retain(|line| *line.name != check);
            enforced.checks.extend(new.checks.iter().filter(|line| *line.name == check).cloned());
        }
    }
    enforced
}

fn sum(files: Files) -> Settings {
    let mut sum = Settings::default();
    files.iter().for_each(|(_, settings)| sum.extend((*settings).clone()));
    sum
}
