//! Git notes under `refs/notes/uphold`, laid out so that `git notes` reads and writes them too.

use gix::ObjectId;
use gix::objs::tree::{Entry, EntryKind};

use crate::git::{Expected, Git};
use crate::{Repository, Result};

pub const NOTES: &str = "refs/notes/uphold";

impl Repository {
    /// The note on a commit, which is given by its full id.
    pub fn note(&self, commit: &str) -> Result<Option<Vec<u8>>> {
        let git = self.git("--note")?;
        let (mut tree, mut name) = (tip(git)?.map(|(_, tree)| tree), commit);
        git.with(|repository| {
            while let Some(folder) = tree {
                let entries = entries(repository, Some(folder))?;
                if let Some(note) = entries.iter().find(|entry| entry.filename == name && entry.mode.is_blob()) {
                    return Ok(Some(repository.find_object(note.oid)?.data.clone()));
                }
                tree = fan_out(&entries, name).map(|index| entries[index].oid);
                name = name.get(2..).unwrap_or_default();
            }
            Ok(None)
        })
    }

    /// Replaces the note on a commit. The earlier one stays in the history of the notes.
    pub fn set_note(&self, commit: &str, text: &str) -> Result<()> {
        let latest = || tip(self.git("--note")?);
        loop {
            let before = latest()?;
            let result = self.set_note_after(before, commit, text);
            // Another writer got in first, and its note must stay.
            if result.is_ok() || latest()? == before {
                return result;
            }
        }
    }

    fn set_note_after(&self, tip: Option<(ObjectId, ObjectId)>, commit: &str, text: &str) -> Result<()> {
        let git = self.git("--note")?;
        git.with(|repository| {
            let (parent, old_tree) = tip.unzip();
            let tree = with_note(repository, old_tree, commit, repository.write_blob(text)?.detach())?;
            if Some(tree) != old_tree {
                // A CI job often has no name configured.
                let mut repository = repository.clone();
                let who = repository.committer_or_set_fallback("Uphold", "uphold@localhost")?.to_owned()?;
                let mut time = Default::default();
                let who = who.to_ref(&mut time);
                let notes = repository.new_commit_as(who, who, "Notes added by 'uphold prove'\n", tree, parent)?.id;
                git.set_reference(NOTES, notes, parent.map_or(Expected::Nothing, Expected::Object))?;
            }
            Ok(())
        })
    }
}

/// The latest commit of notes, and its tree.
fn tip(git: &Git) -> Result<Option<(ObjectId, ObjectId)>> {
    git.reference(NOTES)?.map(|commit| Ok((commit, git.tree_of(commit)?))).transpose()
}

fn entries(repository: &gix::Repository, tree: Option<ObjectId>) -> Result<Vec<Entry>> {
    let Some(tree) = tree else { return Ok(Vec::new()) };
    Ok(repository.find_tree(tree)?.decode()?.entries.into_iter().map(Entry::from).collect())
}

/// Once there are many notes, git moves them into folders named by the first two digits.
fn fan_out(entries: &[Entry], name: &str) -> Option<usize> {
    entries.iter().position(|entry| entry.mode.is_tree() && name.get(..2).is_some_and(|start| entry.filename == start))
}

fn with_note(repository: &gix::Repository, tree: Option<ObjectId>, name: &str, note: ObjectId) -> Result<ObjectId> {
    let mut entries = entries(repository, tree)?;
    entries.retain(|entry| entry.filename != name);
    match fan_out(&entries, name) {
        Some(index) => entries[index].oid = with_note(repository, Some(entries[index].oid), &name[2..], note)?,
        None => entries.push(Entry { mode: EntryKind::Blob.into(), filename: name.into(), oid: note }),
    }
    entries.sort();
    Ok(repository.write_object(gix::objs::Tree { entries })?.detach())
}
