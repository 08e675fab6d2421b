//! Where proofs are kept: in files and in git notes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, str};

use serde_json::Value;
use uphold_contract::is_contract_file;
use uphold_engine::{Language, RepoPath, Snapshot, Text};
use uphold_workspace::ssh::SIGNATURE_START;
use uphold_workspace::{GitTree, Repository, States, create_atomically, real_path, write_atomically};

use super::statement::PREDICATE_FAMILY;
use super::{Error, Proved};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredProof {
    /// The in-toto Statement, as JSON.
    pub statement: String,
    /// An SSH signature of exactly that text.
    pub signature: Option<String>,
}

impl StoredProof {
    /// Reads a statement, which a signature may follow. A checkout or a shell may have saved it in another way.
    pub fn parse(bytes: &[u8]) -> StoredProof {
        let text =
            Text::decode(bytes).map_or_else(|| String::from_utf8_lossy(bytes).into(), |it| it.as_str().to_owned());
        match text.find(&format!("\n{SIGNATURE_START}")) {
            Some(end) => {
                StoredProof { statement: text[..=end].to_owned(), signature: Some(text[end + 1..].to_owned()) }
            }
            None => StoredProof { statement: text, signature: None },
        }
    }

    /// The statement, and then the signature, as in a signed git tag.
    pub fn joined(&self) -> String {
        self.statement.clone() + self.signature.as_deref().unwrap_or_default()
    }

    /// Reads a file, and the signature beside it. `-` is standard input.
    pub fn read(path: &Path) -> Result<StoredProof, Error> {
        let unreadable = |path: &Path, cause| Error::Io { action: "read", path: path.to_owned(), cause };
        if path == Path::new("-") {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).map_err(|cause| unreadable(path, cause))?;
            return Ok(StoredProof::parse(&bytes));
        }
        let proof = StoredProof::parse(&fs::read(path).map_err(|cause| unreadable(path, cause))?);
        let beside = match fs::read(signature_path(path)) {
            Ok(bytes) => Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n")),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(unreadable(&signature_path(path), cause)),
        };
        Ok(StoredProof { signature: proof.signature.or(beside), ..proof })
    }

    /// Fails if writing a proof there would destroy anything but an earlier proof and its signature.
    pub fn ensure_room(path: &Path, is_signed: bool) -> Result<(), Error> {
        ensure_replaceable(path, "proof", is_statement)?;
        if is_signed {
            ensure_replaceable(&signature_path(path), "signature", is_signature)?;
        }
        Ok(())
    }

    /// Writes the statement, and its signature beside it. The signature of a proof that this one replaces goes too.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        StoredProof::ensure_room(path, self.signature.is_some())?;
        let signature_path = signature_path(path);
        let is_same = path.is_file() && fs::read(path).is_ok_and(|old| old == self.statement.as_bytes());
        write(path, &self.statement)?;
        match &self.signature {
            Some(signature) => write(&signature_path, signature),
            None if !is_same && fs::read(&signature_path).is_ok_and(|old| is_signature(&old)) => {
                fs::remove_file(&signature_path).map_err(|cause| Error::Io {
                    action: "replace",
                    path: signature_path,
                    cause,
                })
            }
            None => Ok(()),
        }
    }

    /// The proof in the note on a revision.
    pub fn from_note(repository: &Repository, revision: &str) -> Result<StoredProof, Error> {
        let (commit, _) = repository.commit_and_tree(revision)?;
        Ok(StoredProof::parse(&repository.note(&commit)?.ok_or(Error::NoNote(commit))?))
    }

    pub(super) fn tree(&self) -> Option<String> {
        let statement: Value = serde_json::from_str(&self.statement).ok()?;
        Some(statement["subject"][0]["digest"]["gitTree"].as_str()?.to_owned())
    }
}

impl Proved {
    /// Stores the proof as the note on its commit, or on `HEAD` if it is not of a commit. Returns that commit.
    pub fn write_note(&self, repository: &Repository) -> Result<String, Error> {
        let earlier = |commit: &str| Ok::<_, Error>(repository.note(commit)?.map(|note| StoredProof::parse(&note)));
        if !repository.is_git() {
            return Err(uphold_workspace::Error::NotGit("--note").into());
        }
        let (commit, tree) = repository.commit_and_tree(self.commit.as_deref().unwrap_or("HEAD"))?;
        if tree != self.tree && earlier(&commit)?.and_then(|proof| proof.tree()) == Some(tree) {
            return Err(Error::NoteTaken);
        }
        repository.set_note(&commit, &self.proof.joined())?;
        Ok(commit)
    }
}

fn signature_path(path: &Path) -> PathBuf {
    path.with_added_extension("sig")
}

fn ensure_replaceable(path: &Path, expected: &'static str, is_expected: fn(&[u8]) -> bool) -> Result<(), Error> {
    // This follows links. A pipe or a device has no content to lose.
    if !path.is_file() {
        return Ok(());
    }
    let bytes = fs::read(path).map_err(|cause| Error::Io { action: "replace", path: path.to_owned(), cause })?;
    // `mktemp` makes an empty file to be filled. An empty `__init__.py` is meant as it is.
    let is_blank = bytes.is_empty() && !is_code(&real_path(path).to_string_lossy());
    if is_blank || is_expected(&bytes) { Ok(()) } else { Err(Error::Occupied { path: path.to_owned(), expected }) }
}

fn is_code(path: &str) -> bool {
    Language::of_file(path).is_some() || is_contract_file(path)
}

fn is_statement(bytes: &[u8]) -> bool {
    let statement: Value = serde_json::from_str(&StoredProof::parse(bytes).statement).unwrap_or_default();
    statement["predicateType"].as_str().is_some_and(|format| format.starts_with(PREDICATE_FAMILY))
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    let unwritable = |cause| Error::Io { action: "write", path: path.to_owned(), cause };
    let absolute = std::path::absolute(path).map_err(unwritable)?;
    match path.symlink_metadata() {
        Err(_) => Ok(create_atomically(&absolute, text.as_bytes(), false)?),
        Ok(existing) if existing.is_file() => Ok(write_atomically(&absolute, text.as_bytes())?),
        // A link, a pipe or a device is written through, and not replaced.
        Ok(_) => fs::write(path, text).map_err(unwritable),
    }
}

fn is_signature(bytes: &[u8]) -> bool {
    bytes.starts_with(SIGNATURE_START.as_bytes())
}

fn is_proof(snapshot: &Snapshot, path: &str) -> bool {
    let Ok(bytes) = snapshot.read(path) else { return false };
    if !str::from_utf8(&bytes).is_ok_and(|text| text.contains(PREDICATE_FAMILY)) {
        return false;
    }
    // With any other key, it could also be some tool's configuration.
    let statement = serde_json::from_str::<serde_json::Map<_, _>>(&StoredProof::parse(&bytes).statement);
    statement
        .is_ok_and(|keys| keys.keys().all(|key| ["_type", "subject", "predicateType", "predicate"].contains(&&**key)))
}

/// The proofs that a change adds or replaces, and their signatures. A proof cannot be part of the tree that it names.
///
/// `destination` is about to become one. Nothing that is code, or was anything else in the baseline, counts.
pub fn proofs_in(states: &States, destination: Option<&str>) -> Vec<RepoPath> {
    let (old, new) = (states.baseline.clone().unwrap_or_else(Snapshot::empty), &states.new);
    let is_only_a_proof = |path: &RepoPath| {
        !is_code(path)
            && (old.id(path).is_none() || is_proof(&old, path))
            && (destination == Some(path) || is_proof(new, path))
    };
    let changed = old.differences(new);
    let is_its_signature = |path: &RepoPath| {
        let is_one = |side: &Snapshot| side.id(path).is_none() || side.read(path).is_ok_and(|it| is_signature(&it));
        path.strip_suffix(".sig").is_some_and(|proof| is_only_a_proof(&proof.into())) && is_one(&old) && is_one(new)
    };
    changed.into_iter().filter(|path| is_only_a_proof(path) || is_its_signature(path)).collect()
}

/// Takes some files out of a change, and gives the tree of what is left.
pub fn leave_out(repository: &Repository, states: &mut States, paths: &[RepoPath]) -> Result<GitTree, Error> {
    for path in paths {
        match states.baseline.as_ref().and_then(|baseline| baseline.id(path)) {
            Some(id) => states.new.set_stored(path.clone(), id),
            None => states.new.remove(path.clone()),
        }
    }
    Ok(repository.tree_of(states, paths)?)
}
