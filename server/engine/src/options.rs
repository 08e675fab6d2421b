//! What a front end asks of one check.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use uphold_db::FileId;
use uphold_semantic::Program;

use crate::traces::TraceOutcomes;
use crate::{CommandRunner, RepoPath};

#[derive(Default, Clone)]
pub struct Options<'a> {
    /// Check every file, and let old findings affect the verdict.
    pub all: bool,
    /// Report only findings in these files and folders, and do only the work that they need. Empty means all.
    pub paths: &'a [RepoPath],
    pub approval: Approval,
    /// Runs `verify` commands. Without it they are `not-run`.
    pub runner: Option<&'a dyn CommandRunner>,
    /// What traces show about [`Change::trace_clauses`]. Without it they are `not-run`.
    pub traces: Option<&'a TraceOutcomes>,
    /// Set it from another thread to end the check early.
    pub cancel: Option<&'a Arc<AtomicBool>>,
    /// Leave out the rules that would first have to read the whole repository. A full check must follow.
    pub is_provisional: bool,
    /// Use the last check's guesses about unresolved calls, and do not search again. A full check must follow.
    pub is_hasty: bool,
    /// Count a guard only within a few calls. A clause that holds so is quick to check.
    pub needs_near_guards: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Approval {
    #[default]
    Nothing,
    Everything,
    /// Everything, if it has exactly this digest.
    Digest(String),
}

impl Options<'_> {
    pub(crate) fn wants(&self, path: &str) -> bool {
        let covers = |wanted: &RepoPath| {
            path.strip_prefix(wanted.as_str())
                .is_some_and(|rest| wanted.is_empty() || rest.is_empty() || rest.starts_with('/'))
        };
        self.paths.is_empty() || self.paths.iter().any(covers)
    }

    /// The files that `paths` name.
    pub(crate) fn wanted_files(&self, program: &Program) -> Vec<FileId> {
        let exact: Option<Vec<FileId>> = self.paths.iter().map(|path| program.file(path)).collect();
        exact.unwrap_or_else(|| program.files().filter(|&file| self.wants(program.path(file))).collect())
    }
}
