//! Proofs: what a check found, written down so that it can be recomputed later.

mod compare;
mod compute;
mod contracts;
mod redaction;
mod releases;
mod runs;
mod statement;
mod store;
mod verify;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uphold_engine::{Approval, Change, CommandRunner, Engine, Report};
use uphold_workspace::{ChangeRequest, NewState, Repository, Shell, ssh};

pub use self::compare::{Difference, DifferenceKind};
use self::compute::{Computed, Inputs};
pub use self::statement::PREDICATE_TYPE;
use self::statement::{StateKind, VERSION};
pub use self::store::StoredProof;
pub use self::verify::{Signer, Verification, VerifyRequest, verify};
use crate::traces;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] uphold_workspace::Error),

    #[error(transparent)]
    Traces(#[from] traces::Error),

    #[error("cannot {action} the proof {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("{} exists, and is not a {expected}\nhelp: name another file, or remove that one first", path.display())]
    Occupied { path: PathBuf, expected: &'static str },

    #[error("this proof has the format `{0}`, which is newer than this Uphold\nhelp: verify it with a later release")]
    NewerFormat(String),

    #[error("the proof's {role}, commit {commit}, is not in this repository\nhelp: {remedy}")]
    MissingCommit { role: &'static str, commit: String, remedy: &'static str },

    #[error(
        "commit {0} has no proof in its notes\n\
         help: git does not fetch notes by itself: run `git fetch origin refs/notes/uphold:refs/notes/uphold`"
    )]
    NoNote(String),

    #[error(
        "the note on HEAD proves that commit, and a proof of other code would replace it\n\
         help: commit the change, then run `uphold prove --head HEAD --note`"
    )]
    NoteTaken,
}

#[derive(Debug, Clone, Default)]
pub struct ProveRequest<'a> {
    pub change: ChangeRequest,
    /// Let old findings affect the verdict. Every contract is evaluated everywhere with or without it.
    pub all: bool,
    pub approval: Approval,
    /// Run `verify` commands, each with this time limit.
    pub run: Option<Duration>,
    pub traces: &'a [PathBuf],
    /// The SSH key to sign with.
    pub key: Option<&'a Path>,
    /// The file that the proof is meant for. In the work tree, it is no part of what is proved.
    pub destination: Option<&'a Path>,
}

pub struct Proved {
    pub proof: StoredProof,
    /// The git tree that was proved.
    pub tree: String,
    /// The commit that was proved, if it was one.
    pub commit: Option<String>,
    pub base: Option<String>,
    /// What `check` says about the same change.
    pub report: Report,
    pub change: Change,
}

/// Makes a proof, and stores it nowhere.
pub fn prove(mut engine: Engine, repository: &Repository, request: &ProveRequest<'_>) -> Result<Proved, Error> {
    if !request.all {
        repository.ensure_comparable()?;
    }
    let mut states = repository.states(&request.change)?;
    let kind = match request.change.new {
        NewState::WorkTree => StateKind::WorkTree,
        NewState::Staged => StateKind::Index,
        NewState::Commit(_) => StateKind::Commit,
        NewState::Patch(_) => StateKind::Patch,
    };
    let destination = request.destination.and_then(|path| repository.repo_path(&std::path::absolute(path).ok()?));
    let mut left_out = store::proofs_in(&states, destination.as_deref());
    left_out.retain(|_| kind != StateKind::Commit);
    let tree = store::leave_out(repository, &mut states, &left_out)?;
    let change = engine.change(states.baseline.as_ref(), &states.new);
    let traces = (!request.traces.is_empty()).then(|| traces::read(request.traces, &change.trace_clauses()));
    let traces = traces.transpose()?;
    let shell = request.run.map(|time_limit| Shell { repository, states: &states, time_limit });
    let Computed { statement, mut report, .. } = compute::statement(&Inputs {
        change: &change,
        tree: &tree,
        kind,
        commit: tree.commit.as_deref(),
        base: states.base_commit.as_deref(),
        all: request.all,
        approval: request.approval.clone(),
        runner: shell.as_ref().map(|shell| shell as &dyn CommandRunner),
        traces: traces.as_ref(),
        release: VERSION,
    })?;
    report.notes.extend(traces.into_iter().flat_map(|traces| traces.notes).chain(states.notes));
    let statement = format!("{statement:#}\n");
    let signature = request.key.map(|key| ssh::sign(key, &statement)).transpose()?;
    let proof = StoredProof { statement, signature };
    Ok(Proved { proof, tree: tree.id, commit: tree.commit, base: states.base_commit, report, change })
}
