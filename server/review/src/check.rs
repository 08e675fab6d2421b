//! What every review check declares.

use uphold_engine::report::Location;
use uphold_engine::{Finding, Severity};

use crate::context::Context;

/// A check and its documentation. The texts are Markdown paragraphs, which `explain` and the docs show.
pub struct Check {
    pub name: &'static str,
    /// When it fires, and when it stays quiet.
    pub what: &'static str,
    pub why: &'static str,
    pub example: Example,
    pub cannot_see: &'static str,
    pub run: fn(&Context<'_>) -> Vec<Finding>,
}

/// A change that the check reports, as paths with their texts.
pub struct Example {
    pub before: &'static [(&'static str, &'static str)],
    /// The files that the change writes. The others stay as they were.
    pub after: &'static [(&'static str, &'static str)],
}

impl Check {
    /// The `kind` of a check's findings.
    pub const KIND: &str = "review";

    pub fn named(name: &str) -> Option<&'static Check> {
        crate::CHECKS.iter().find(|check| check.name == name)
    }

    /// A warning, which takes the severity that `settings` give the check. See [`crate::findings::Details`].
    pub fn finding(&self, location: Location, message: impl Into<String>) -> Finding {
        Finding::new(self.name, Self::KIND, Severity::Warning, location, message.into())
    }

    /// A finding that never affects the verdict.
    pub fn info(&self, location: Location, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Info, ..self.finding(location, message) }
    }

    /// A warning if a reviewer would ask about it, and else an info.
    pub fn graded(&self, is_alarming: bool, location: Location, message: impl Into<String>) -> Finding {
        if is_alarming { self.finding(location, message) } else { self.info(location, message) }
    }

    /// Says that the check could not examine something.
    pub fn unknown(&self, location: Location, message: impl Into<String>) -> Finding {
        Finding { kind: Finding::UNKNOWN, ..self.finding(location, message) }
    }
}
