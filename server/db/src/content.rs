//! What is known about one version of one file. Databases that hold the same version share it.

use std::fmt;
use std::io::ErrorKind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use uphold_syntax::ast::Outline;
use uphold_syntax::embedded::{self, Container};
use uphold_syntax::{Language, SourceFile, Text, Unreadable};

use crate::interruption::{is_cancelled, leave, survive_panic};
use crate::words::{Words, heading_keyword};
use crate::{ContentId, Snapshot};

/// Why a file could not be examined. It displays as a clause that can follow "because".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unexamined {
    Binary,
    /// It is not in a language that Uphold reads.
    NotSource,
    Limit(Unreadable),
    Io(String),
    Crashed,
}

impl fmt::Display for Unexamined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unexamined::Binary => f.write_str("it is not text in UTF-8, or in UTF-16 with a byte-order mark"),
            Unexamined::NotSource => f.write_str("Uphold does not read its language"),
            Unexamined::Limit(limit) => limit.fmt(f),
            Unexamined::Io(cause) => write!(f, "it cannot be read: {cause}"),
            Unexamined::Crashed => f.write_str("Uphold failed on it, which is a bug in Uphold"),
        }
    }
}

impl From<Unreadable> for Unexamined {
    fn from(cause: Unreadable) -> Self {
        if cause == Unreadable::Foreign { Unexamined::NotSource } else { Unexamined::Limit(cause) }
    }
}

pub(crate) struct Parsed {
    pub source: SourceFile,
    pub outline: Outline,
}

pub(crate) struct Content {
    pub id: ContentId,
    text: OnceLock<Result<Arc<Text>, Unexamined>>,
    words: OnceLock<Words>,
    /// The language that its `#!` line names.
    script: OnceLock<Option<Language>>,
    parsed: OnceLock<Result<Box<Parsed>, Unexamined>>,
    /// The last version that was parsed, until this one is.
    previous: Mutex<Option<Arc<Content>>>,
    keep_tree: AtomicBool,
    /// The file had changed or gone by the time that it was read.
    was_missed: AtomicBool,
}

impl Content {
    pub fn new(id: ContentId, previous: Option<&Arc<Content>>) -> Self {
        let parsed = previous.and_then(|old| old.parsed.get().map(|_| old.clone()).or_else(|| old.take_previous()));
        Content {
            id,
            text: OnceLock::new(),
            words: OnceLock::new(),
            script: OnceLock::new(),
            parsed: OnceLock::new(),
            previous: Mutex::new(parsed),
            keep_tree: AtomicBool::new(previous.is_some()),
            was_missed: AtomicBool::new(false),
        }
    }

    fn take_previous(&self) -> Option<Arc<Content>> {
        self.previous.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub fn keep_tree(&self) {
        self.keep_tree.store(true, Ordering::Relaxed);
    }

    pub fn is_edited(&self) -> bool {
        self.keep_tree.load(Ordering::Relaxed)
    }

    pub fn text(&self, snapshot: &Snapshot, path: &str) -> Result<&Arc<Text>, &Unexamined> {
        self.text.get_or_init(|| self.read(snapshot, path).map(Arc::new)).as_ref()
    }

    /// The language of a file for which [`embedded::may_be_script`] holds.
    pub fn script_language(&self, snapshot: &Snapshot, path: &str) -> Option<Language> {
        *self.script.get_or_init(|| embedded::language_of_script(&snapshot.read(path).ok()?))
    }

    fn language(&self, snapshot: &Snapshot, path: &str) -> Option<Language> {
        Language::of_file(path)
            .or_else(|| embedded::may_be_script(path).then(|| self.script_language(snapshot, path))?)
    }

    pub fn is_parsed(&self) -> bool {
        self.parsed.get().is_some()
    }

    pub fn known_words(&self) -> Option<&Words> {
        self.words.get()
    }

    pub fn words(&self, snapshot: &Snapshot, path: &str) -> &Words {
        let words = |text: &Text| {
            let language = self.language(snapshot, path);
            Words::of_source(&embedded::searchable(path, language, text.as_str()), language)
        };
        // Most files are only ever searched, so their text is not kept.
        self.words.get_or_init(|| match self.text.get() {
            Some(text) => text.as_ref().map(|text| words(text)).unwrap_or_default(),
            None => self.read(snapshot, path).map(|text| words(&text)).unwrap_or_default(),
        })
    }

    /// The same, worked out from the version before this one where its text is at hand.
    pub fn words_after(&self, old: &Content, snapshot: &Snapshot, path: &str) -> &Words {
        if let (Some(words), Some(Ok(before))) = (old.words.get(), old.text.get())
            && !Container::of_path(path).is_some_and(Container::escapes_code)
            && self
                .language(snapshot, path)
                .is_none_or(|it| it.data().words.implied.is_empty() && heading_keyword(it).is_none())
            && let Ok(after) = self.text(snapshot, path)
        {
            self.words.get_or_init(|| words.edited(before.as_str(), after.as_str()));
        }
        self.words(snapshot, path)
    }

    pub fn parsed(&self, snapshot: &Snapshot, path: &str) -> Result<&Parsed, &Unexamined> {
        let parse = || {
            let container = Container::of_path(path);
            let language = self.language(snapshot, path).ok_or(Unexamined::NotSource)?;
            let text = self.text(snapshot, path).map_err(Clone::clone)?.clone();
            let previous = self.take_previous().filter(|_| container.is_none());
            let previous = previous.as_ref().and_then(|old| old.parsed.get()?.as_ref().ok());
            let mut source = match container {
                Some(container) => SourceFile::parse_embedded(container, text)?,
                None => SourceFile::parse_unless(language, text, previous.map(|old| &old.source), &is_cancelled)
                    .unwrap_or_else(|| leave())?,
            };
            if !self.is_edited() {
                source.shrink();
            }
            Ok(Box::new(Parsed { outline: Outline::of(&source, previous.map(|old| &old.outline)), source }))
        };
        self.parsed.get_or_init(|| survive_panic(parse).unwrap_or(Err(Unexamined::Crashed))).as_deref()
    }

    pub fn was_missed(&self) -> bool {
        self.was_missed.load(Ordering::Relaxed)
    }

    fn read(&self, snapshot: &Snapshot, path: &str) -> Result<Text, Unexamined> {
        let bytes = snapshot.read(path).map_err(|error| {
            self.was_missed.store(matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Other), Ordering::Relaxed);
            Unexamined::Io(error.to_string())
        })?;
        let text = Text::decode(&bytes).ok_or(Unexamined::Binary)?;
        match Container::of_path(path) {
            Some(container) => Ok(container.without_outputs(text)?),
            None => Ok(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::interruption::{Reasons, cancellable};

    #[test]
    fn a_parse_that_is_cancelled_is_not_remembered() {
        let mut snapshot = Snapshot::empty();
        snapshot.set_content("a.py".into(), "f(1)\n".repeat(1000).into_bytes().into());
        let content = Content::new(snapshot.id("a.py").unwrap(), None);
        let calls = || content.parsed(&snapshot, "a.py").map(|parsed| parsed.outline.calls.len());
        let reasons = Reasons { cancel: Some(Arc::new(true.into())), ..Reasons::default() };
        assert!(reasons.during(|| cancellable(calls)).is_err());
        assert_eq!(calls(), Ok(1000));
    }
}
