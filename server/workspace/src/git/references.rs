//! Reading and writing references, whether they are kept in files or in a reftable.

use std::fs;

use gix::ObjectId;
use gix::refs::transaction::PreviousValue;

use super::Git;
use crate::{Error, Result};

/// One move of a reference.
pub(crate) struct LogEntry {
    /// Where it moved to.
    pub commit: String,
    /// In seconds since 1970.
    pub time: u64,
    pub message: String,
}

/// What a reference must hold for a write to it to succeed.
#[derive(Clone, Copy)]
pub(crate) enum Expected {
    Anything,
    Nothing,
    Object(ObjectId),
}

impl Git {
    /// `None` before the first commit.
    pub(crate) fn head(&self) -> Result<Option<ObjectId>> {
        let Some(reftable) = &self.reftable else {
            return self.with(|repository| {
                let mut head = repository.head()?;
                Ok(if head.is_unborn() { None } else { Some(head.peel_to_commit()?.id) })
            });
        };
        match reftable.resolve("HEAD")? {
            // Only a branch can be waiting for its first commit.
            None if reftable.target_of("HEAD")?.is_none() => Err(Error::Git("its reftable has no HEAD".to_owned())),
            head => Ok(head),
        }
    }

    /// The object that a revision names, if any.
    pub(super) fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        if let Some(reftable) = &self.reftable {
            let full_id = revision.parse::<ObjectId>().ok().filter(|id| id.kind() == self.hash);
            return if full_id.is_some() { Ok(full_id) } else { reftable.resolve(revision) };
        }
        let found = self.with(|repository| repository.rev_parse_single(revision).map(gix::Id::detach));
        Ok(found.inspect_err(|error| tracing::debug!(%error, revision, "unknown revision")).ok())
    }

    /// What the reference of this full name leads to.
    pub(crate) fn reference(&self, name: &str) -> Result<Option<ObjectId>> {
        if let Some(reftable) = &self.reftable {
            return reftable.resolve(name);
        }
        self.with(|repository| {
            let Some(mut reference) = repository.try_find_reference(name)? else { return Ok(None) };
            Ok(Some(reference.peel_to_commit()?.id))
        })
    }

    /// The reference that a symbolic one points to.
    pub(super) fn target_of(&self, name: &str) -> Option<String> {
        if let Some(reftable) = &self.reftable {
            return reftable.target_of(name).ok()?;
        }
        self.with(|repository| {
            let reference = repository.find_reference(name).ok()?;
            reference.target().try_name().map(|name| name.as_bstr().to_string())
        })
    }

    /// A reference's log, oldest first. One that is missing is empty.
    pub(super) fn log(&self, name: &str) -> Vec<LogEntry> {
        if let Some(reftable) = &self.reftable {
            return reftable.log(name).unwrap_or_default();
        }
        let entry = |line: &str| {
            let (fields, message) = line.split_once('\t').unwrap_or((line, ""));
            let (commit, time) = (fields.split(' ').nth(1)?, fields.rsplit(' ').nth(1)?);
            Some(LogEntry { commit: commit.to_owned(), time: time.parse().ok()?, message: message.to_owned() })
        };
        let folder = self.with(|it| if name == "HEAD" { it.git_dir() } else { it.common_dir() }.join("logs"));
        String::from_utf8_lossy(&fs::read(folder.join(name)).unwrap_or_default()).lines().filter_map(entry).collect()
    }

    pub(crate) fn set_reference(&self, name: &str, id: ObjectId, expected: Expected) -> Result<()> {
        if let Some(reftable) = &self.reftable {
            let previous = match expected {
                Expected::Anything => None,
                Expected::Nothing => Some(String::new()),
                Expected::Object(previous) => Some(previous.to_string()),
            };
            let id = id.to_string();
            return reftable.update(&Vec::from_iter([name, &id].into_iter().chain(previous.as_deref())));
        }
        let previous = match expected {
            Expected::Anything => PreviousValue::Any,
            Expected::Nothing => PreviousValue::MustNotExist,
            Expected::Object(previous) => PreviousValue::MustExistAndMatch(previous.into()),
        };
        self.with(|repository| {
            // The log needs a name, and a CI job often has none configured.
            let mut repository = repository.clone();
            repository.committer_or_set_fallback("Uphold", "uphold@localhost")?;
            repository.reference(name, id, previous, "uphold")?;
            Ok(())
        })
    }

    /// Deletes the references below a prefix that are not needed. One that cannot be deleted stays.
    pub(super) fn prune_references(&self, prefix: &str, is_needed: impl Fn(&str) -> bool) {
        if let Some(reftable) = &self.reftable {
            let names = reftable.names_below(prefix).unwrap_or_default();
            return names.iter().filter(|name| !is_needed(name)).for_each(|name| _ = reftable.update(&["-d", name]));
        }
        self.with(|repository| {
            let Ok(references) = repository.references() else { return };
            let all: Vec<_> = references.prefixed(prefix).into_iter().flatten().flatten().collect();
            all.iter().filter(|it| !is_needed(&it.name().as_bstr().to_string())).for_each(|it| _ = it.delete());
        });
    }
}
