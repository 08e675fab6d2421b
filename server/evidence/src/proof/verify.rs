//! Computes a proof again, and says how the repository, or the proof, differs from what was proved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uphold_engine::{Approval, CommandRunner, Engine};
use uphold_workspace::ssh::Signature;
use uphold_workspace::{BaselineChoice, ChangeRequest, NewState, Repository, Shell, States};

use super::compare::{self, Difference, DifferenceKind as Kind};
use super::compute::{self, Computed, Inputs};
use super::runs::Replay;
use super::statement::{self, Given, PREDICATE_FAMILY, PREDICATE_TYPE, STATEMENT_TYPE, StateKind, VERSION};
use super::{Error, StoredProof, redaction, store};
use crate::traces;

#[derive(Debug, Clone, Default)]
pub struct VerifyRequest<'a> {
    /// The code to compare with. By default, the commit or the index if that was proved, and else the work tree.
    pub state: Option<NewState>,
    /// The revision whose note the proof is.
    pub note: Option<&'a str>,
    /// Run the commands again, each with this time limit. Without it, their results are taken from the proof.
    pub run: Option<Duration>,
    /// The traces that the proof was made with. Without them, what they showed is taken from the proof.
    pub traces: &'a [PathBuf],
    /// Demand a signature by one of the keys in this file.
    pub allowed_signers: Option<&'a Path>,
    /// Demand that it is this one of them.
    pub signer: Option<&'a str>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verification {
    /// Empty when the proof holds.
    pub differences: Vec<Difference>,
    /// What the proof says of itself.
    pub verdict: Option<String>,
    pub tree: Option<String>,
    pub baseline: Option<String>,
    pub uphold_version: Option<String>,
    /// What it was compared with, such as "the work tree".
    pub compared_with: Option<String>,
    pub signer: Option<Signer>,
    /// What was taken from the proof, and not computed again.
    pub unchecked: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Signer {
    /// Its type and fingerprint.
    pub key: String,
    /// Whose it is, by the file of allowed signers.
    pub identities: Vec<String>,
}

pub fn verify(
    engine: Engine,
    repository: &Repository,
    proof: &StoredProof,
    request: &VerifyRequest<'_>,
) -> Result<Verification, Error> {
    let mut result = Verification::default();
    result.check_signature(proof, request)?;
    let (statement, given) = match open(&proof.statement)? {
        Ok(opened) => opened,
        Err(cause) => {
            result.differences.insert(0, Kind::Proof.that(cause));
            return Ok(result);
        }
    };
    result.verdict = statement["predicate"]["verdict"].as_str().map(str::to_owned);
    (result.tree, result.baseline) = (proof.tree(), given.baseline.clone());
    result.uphold_version = Some(given.uphold_version.clone());
    // Of a repeated key, one reader takes the first and another the last. Parsing drops one, and its quotes with it.
    let has_repeats = proof.statement.matches('"').count() > statement.to_string().matches('"').count();
    let is_edited = has_repeats || statement["predicate"]["seal"] != statement::seal(&statement);
    result.differences.extend(is_edited.then(|| Kind::Proof.that("it was edited: its seal does not fit its content")));
    match result.recompute(engine, repository, &statement, &given, request) {
        Err(Error::MissingCommit { role, commit, .. }) if is_edited => {
            result.differences.push(Kind::Proof.that(format!("its {role}, {commit}, is no commit of this repository")));
        }
        other => other?,
    }
    if given.uphold_version != VERSION {
        result.allow_for_version(&given.uphold_version, is_edited);
    }
    result.differences.sort_by_key(|difference| difference.kind);
    Ok(result)
}

/// The inner error says why this is no proof.
fn open(text: &str) -> Result<Result<(Value, Given), String>, Error> {
    let statement: Value = match serde_json::from_str(text) {
        Ok(statement) => statement,
        Err(error) if error.is_eof() => return Ok(Err(format!("it is cut off at line {}", error.line()))),
        Err(error) => return Ok(Err(format!("it is not JSON: {error}"))),
    };
    let format = statement["predicateType"].as_str().unwrap_or_default();
    if format.strip_prefix(PREDICATE_FAMILY).is_some_and(|number| number.parse::<u32>().is_ok_and(|it| it > 1)) {
        return Err(Error::NewerFormat(format.to_owned()));
    }
    if statement["_type"] != STATEMENT_TYPE || format != PREDICATE_TYPE {
        return Ok(Err(format!("it is not an in-toto Statement whose `predicateType` is `{PREDICATE_TYPE}`")));
    }
    Ok(match Given::deserialize(&statement["predicate"]) {
        Ok(given) => Ok((statement, given)),
        Err(error) => Err(format!("it was edited: {error}")),
    })
}

impl Verification {
    fn check_signature(&mut self, proof: &StoredProof, request: &VerifyRequest<'_>) -> Result<(), Error> {
        let mut fail = |message: String| self.differences.push(Kind::Signature.that(message));
        let Some(armored) = &proof.signature else {
            request.allowed_signers.inspect(|_| fail("the proof is not signed".to_owned()));
            return Ok(());
        };
        let signature = Signature::new(armored, &proof.statement)?;
        let Some(key) = signature.key()? else {
            fail("the signature is not of this proof: one of them was changed".to_owned());
            return Ok(());
        };
        let mut identities = Vec::new();
        if let Some(allowed) = request.allowed_signers {
            identities = signature.identities(allowed, request.signer)?;
            if identities.is_empty() {
                let whose = request.signer.unwrap_or("anybody");
                fail(format!("it is signed with {key}, which {} does not allow for {whose}", allowed.display()));
            }
        }
        self.signer = Some(Signer { key, identities });
        Ok(())
    }

    fn recompute(
        &mut self,
        mut engine: Engine,
        repository: &Repository,
        proved: &Value,
        given: &Given,
        request: &VerifyRequest<'_>,
    ) -> Result<(), Error> {
        let mut states = self.states(repository, given, request)?;
        let mut left_out = store::proofs_in(&states, None);
        left_out.retain(|path| given.changes.iter().all(|change| change.path != *path));
        let tree = store::leave_out(repository, &mut states, &left_out)?;
        let files = compare::files(&given.changes, &compute::file_changes(&tree));
        let is_other_code = self.tree.as_ref() != Some(&tree.id) && !files.is_empty();

        let change = engine.change(states.baseline.as_ref(), &states.new);
        let traces = match (&given.traces, request.traces) {
            (None, _) => None,
            (Some(record), []) => {
                self.unchecked.push("what the traces showed; `--traces FILE` reads them again".to_owned());
                Some(compute::replayed_traces(record, change.trace_clauses()))
            }
            (Some(_), files) => Some(traces::read(files, &change.trace_clauses())?),
        };
        if given.traces.is_none() && !request.traces.is_empty() {
            self.differences.push(Kind::Traces.that("the proof was made without traces"));
        }
        // Code that is not what was proved is not run.
        let shell =
            request.run.filter(|_| !is_other_code).map(|time_limit| Shell { repository, states: &states, time_limit });
        let replay = given.runs.as_deref().map(Replay);
        if request.run.is_none() && given.runs.as_ref().is_some_and(|runs| !runs.is_empty()) {
            self.unchecked.push("the results of the commands; `--run` runs them again".to_owned());
        }
        self.notes
            .extend(given.approved.then(|| "whoever made the proof approved the change with `--approve`".to_owned()));
        let Computed { statement: found, later, .. } = compute::statement(&Inputs {
            change: &change,
            tree: &tree,
            kind: given.state,
            commit: given.commit.as_deref(),
            base: states.base_commit.as_deref(),
            all: given.all,
            approval: if given.approved { Approval::Everything } else { Approval::Nothing },
            runner: replay.as_ref().map(|replay| shell.as_ref().map_or(replay as &dyn CommandRunner, |shell| shell)),
            traces: traces.as_ref(),
            release: &given.uphold_version,
        })?;
        let later_rules: BTreeSet<&str> = later.iter().map(|finding| finding.rule.as_str()).collect();
        self.unchecked.extend(later_rules.into_iter().map(|rule| {
            format!("`{rule}`, which Uphold {} lacked; `check` shows what it finds", given.uphold_version)
        }));
        let mut proved = proved.clone();
        if given.uphold_version != VERSION {
            // Another release may have written down what this one takes for a secret.
            redaction::redact(&mut proved);
        }
        let mut differences = compare::statements(&proved, &found);
        differences.retain(|it| !(is_other_code && matches!(it.kind, Kind::Code | Kind::Detail)));
        self.differences.extend(files.into_iter().chain(differences));
        Ok(())
    }

    /// The state to compare with, on exactly the proof's baseline.
    fn states(&mut self, repository: &Repository, given: &Given, request: &VerifyRequest<'_>) -> Result<States, Error> {
        let missing = |role, commit: &String, remedy| Error::MissingCommit { role, commit: commit.clone(), remedy };
        let head = repository.commit_and_tree("HEAD").ok();
        let noted = request.note.map(|revision| repository.commit_and_tree(revision)).transpose()?;
        // The note on `HEAD` may be about work that is not committed yet. Any other is about its commit.
        let is_pending = |noted: &(String, String)| {
            Some(noted) == head.as_ref() && given.commit.is_none() && self.tree.as_ref() != Some(&noted.1)
        };
        let new = match (request.state.clone(), noted.filter(|noted| !is_pending(noted)), &given.commit) {
            (Some(state), ..) => state,
            (_, Some((commit, _)), _) => NewState::Commit(commit),
            (_, _, Some(commit)) => {
                let remedy = "fetch it, or name a commit that has the same tree with `--head REV`";
                let (commit, tree) =
                    repository.commit_and_tree(commit).map_err(|_| missing("subject", commit, remedy))?;
                if head.is_some_and(|head| head.1 != tree) {
                    self.notes
                        .push("HEAD has other code than the proved commit; `--head HEAD` compares with that".into());
                }
                NewState::Commit(commit)
            }
            _ if given.state == StateKind::Index => NewState::Staged,
            _ => NewState::WorkTree,
        };
        self.compared_with = Some(match &new {
            NewState::WorkTree => "the work tree".to_owned(),
            NewState::Staged => "the index".to_owned(),
            NewState::Commit(revision) => format!("commit {}", repository.commit_and_tree(revision)?.0),
            NewState::Patch(_) => "the patch".to_owned(),
        });
        let baseline = |commit: &String| {
            let remedy = "fetch it; in a shallow clone, with `git fetch --unshallow`";
            repository.commit_and_tree(commit).map_err(|_| missing("baseline", commit, remedy))?;
            Ok::<_, Error>(repository.baseline(&BaselineChoice::Revision(commit.clone()))?)
        };
        let baseline = given.baseline.as_ref().map(baseline).transpose()?.flatten();
        // Only a patch depends on its base. A commit is its own, so that no history between the two is needed.
        let base = match &new {
            NewState::Patch(_) => given.baseline.clone(),
            NewState::Commit(revision) => Some(revision.clone()),
            NewState::WorkTree | NewState::Staged => None,
        };
        let mut states = repository.states(&ChangeRequest { base, new })?;
        (states.base_commit, states.baseline) = baseline.map(|it| (it.commit, it.snapshot)).unzip();
        Ok(states)
    }

    /// Code, contracts and results must agree whichever version made the proof. Wording and places need not.
    fn allow_for_version(&mut self, version: &str, is_edited: bool) {
        let mut note = format!("Uphold {version} made the proof, and this is Uphold {VERSION}");
        if !is_edited && self.differences.iter().any(|it| it.kind == Kind::Detail) {
            self.differences.retain(|it| it.kind != Kind::Detail);
            self.unchecked.push(format!("messages and places, which Uphold {version} put otherwise"));
        }
        if !self.differences.is_empty() && self.differences.iter().all(|it| it.kind == Kind::Result) {
            note += ": the code and the contracts are as proved, so the two may judge them differently";
        }
        self.notes.push(note);
    }
}
