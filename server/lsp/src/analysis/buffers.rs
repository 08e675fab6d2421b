//! The open documents of one repository, and the new state that they make with the disk.

use std::collections::BTreeMap;
use std::sync::Arc;

use uphold_engine::{ContentId, RepoPath, Snapshot, Text};
use uphold_workspace::LiveTree;

use crate::document::Document;

#[derive(Default)]
pub struct Buffers(BTreeMap<RepoPath, Buffer>);

pub struct Buffer {
    pub document: Document,
    /// Made when it is first needed, so that a burst of edits is copied out of the rope once.
    content: Option<Content>,
    known: Known,
}

/// What outlasts an edit.
#[derive(Default)]
struct Known {
    saved: Version,
    baseline: Version,
    /// Whether git ignores the file, if that has been looked up.
    is_ignored: Option<bool>,
}

/// The file as a snapshot last had it.
#[derive(Default)]
struct Version {
    id: Option<ContentId>,
    text: Option<Text>,
}

enum Content {
    /// The file on disk has, or had until it was deleted, the same text.
    Saved,
    /// Unsaved, and the same as in the baseline.
    Reverted,
    Unsaved(Arc<[u8]>),
}

impl Buffers {
    pub fn get(&self, path: &str) -> Option<&Buffer> {
        self.0.get(path)
    }

    pub fn set(&mut self, path: RepoPath, document: Document) {
        let known = self.0.remove(&path).map(|old| old.known).unwrap_or_default();
        self.0.insert(path, Buffer { document, content: None, known });
    }

    pub fn close(&mut self, path: &str) {
        self.0.remove(path);
    }

    pub fn forget_what_is_ignored(&mut self) {
        self.0.values_mut().for_each(|buffer| buffer.known.is_ignored = None);
    }

    /// The work tree with the unsaved buffers laid over it.
    ///
    /// Text that is the same as on disk or in the baseline keeps its id, so that it does not count as changed. For the
    /// same reason, a tab that is still open does not hide that its file was deleted.
    pub fn overlay(&mut self, tree: &LiveTree) -> Snapshot {
        let (mut snapshot, mut reverted) = (tree.work_tree().clone(), Vec::new());
        for (path, buffer) in &mut self.0 {
            if *buffer.known.is_ignored.get_or_insert_with(|| !tree.covers(path)) {
                continue;
            }
            match buffer.content(path, tree) {
                Content::Saved => {}
                Content::Reverted => reverted.push(path.clone()),
                Content::Unsaved(bytes) => snapshot.set_content(path.clone(), bytes.clone()),
            }
        }
        tree.revert(&mut snapshot, reverted);
        snapshot
    }
}

impl Buffer {
    pub fn is_unsaved(&self) -> bool {
        matches!(self.content, Some(Content::Reverted | Content::Unsaved(_)))
    }

    fn content(&mut self, path: &str, tree: &LiveTree) -> &Content {
        let Known { saved, baseline, .. } = &mut self.known;
        let (disk, start) = (tree.work_tree(), tree.baseline().map(|baseline| &baseline.snapshot));
        let is_deleted_unedited = disk.id(path).is_none() && matches!(self.content, Some(Content::Saved));
        if (saved.follow(path, Some(disk)) | baseline.follow(path, start)) && !is_deleted_unedited {
            self.content = None;
        }
        self.content.get_or_insert_with(|| {
            let raw = String::from(&self.document.rope);
            match Text::normalize(&raw) {
                text if saved.has(&text) => Content::Saved,
                text if baseline.has(&text) => Content::Reverted,
                _ => Content::Unsaved(raw.as_bytes().into()),
            }
        })
    }
}

impl Version {
    /// Says whether the file has changed.
    fn follow(&mut self, path: &str, snapshot: Option<&Snapshot>) -> bool {
        let id = snapshot.and_then(|snapshot| snapshot.id(path));
        let has_changed = std::mem::replace(&mut self.id, id) != id;
        if has_changed {
            self.text = snapshot.and_then(|snapshot| Text::decode(&snapshot.read(path).ok()?));
        }
        has_changed
    }

    fn has(&self, text: &str) -> bool {
        self.text.as_ref().is_some_and(|own| own.as_str() == text)
    }
}
