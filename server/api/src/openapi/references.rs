//! Follows `$ref` within and across the repository's files. Nothing is fetched.

use rustc_hash::FxHashMap;
use uphold_db::{FileId, parallel};
use uphold_syntax::languages::{folder_of, join};

use super::document::{Document, Node};
use crate::model::{Place, Problem};
use crate::source::{Parsed, Source};

/// More references in a row than this can only be a circle.
const MAX_HOPS: usize = 64;

/// Some documents, and all that they refer to.
pub struct Documents<'a> {
    source: Source<'a>,
    parsed: FxHashMap<FileId, Parsed<Document>>,
}

impl<'a> Documents<'a> {
    pub fn load(source: Source<'a>, roots: &[FileId]) -> Self {
        let mut documents = Documents { source, parsed: FxHashMap::default() };
        let mut next = roots.to_vec();
        while !next.is_empty() {
            let parsed = parallel::map(&next, |&file| source.parsed::<Document>(file));
            documents.parsed.extend(next.iter().copied().zip(parsed));
            let linked = |&file: &FileId| {
                let (documents, paths) = (&documents, documents.parsed[&file].iter().flat_map(|it| &it.linked));
                paths.filter_map(move |path| documents.file(file, path))
            };
            next = next.iter().flat_map(linked).filter(|file| !documents.parsed.contains_key(file)).collect();
            next.sort_unstable();
            next.dedup();
        }
        documents
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.parsed.keys().copied()
    }

    pub fn size(&self) -> usize {
        self.parsed.values().flat_map(|parsed| parsed.iter()).map(Document::size).sum()
    }

    fn file(&self, from: FileId, spelled: &str) -> Option<FileId> {
        let program = self.source.program;
        program.file(&join(folder_of(program.path(from)), &percent_decoded(spelled))?)
    }

    pub fn root(&self, file: FileId) -> Result<Node<'_>, Problem> {
        match &*self.parsed[&file] {
            Ok(document) => Ok(document.root(file)),
            Err(malformed) => Err(Problem {
                place: Place::new(file, malformed.line),
                cause: malformed.cause.clone(),
                is_whole_file: true,
            }),
        }
    }

    /// What the value of a `$ref` names.
    pub fn target<'d>(&'d self, reference: Node<'d>) -> Result<Node<'d>, Problem> {
        self.target_within(reference, &mut { MAX_HOPS })
    }

    /// A node, or else what its references lead to in the end.
    pub fn resolve<'d>(&'d self, node: Node<'d>) -> Result<Node<'d>, Problem> {
        self.resolve_within(node, &mut { MAX_HOPS })
    }

    fn resolve_within<'d>(&'d self, mut node: Node<'d>, hops: &mut usize) -> Result<Node<'d>, Problem> {
        while let Some(reference) = node.get("$ref") {
            node = self.target_within(reference, hops)?;
        }
        Ok(node)
    }

    fn target_within<'d>(&'d self, reference: Node<'d>, hops: &mut usize) -> Result<Node<'d>, Problem> {
        *hops = hops.checked_sub(1).ok_or_else(|| circular(reference))?;
        let spelled = reference.text().ok_or_else(|| problem(reference, "is not a string"))?;
        let (path, pointer) = spelled.split_once('#').unwrap_or((spelled, ""));
        let file = match path {
            "" => reference.file,
            _ if path.contains("://") => return Err(problem(reference, "is a URL, and nothing is fetched")),
            _ => {
                self.file(reference.file, path).ok_or_else(|| problem(reference, "names no file of the repository"))?
            }
        };
        let missing = || problem(reference, "does not resolve");
        let (mut node, pointer) = (self.root(file)?, percent_decoded(pointer));
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(missing());
        }
        for segment in pointer.split('/').skip(1).filter(|segment| !segment.is_empty()) {
            let key = segment.replace("~1", "/").replace("~0", "~");
            let child = |node: Node<'d>| node.get(&key).or_else(|| node.items().nth(key.parse().ok()?));
            node = match child(node) {
                Some(child) => child,
                None => child(self.resolve_within(node, hops)?).ok_or_else(missing)?,
            };
        }
        Ok(node)
    }
}

pub fn circular(reference: Node<'_>) -> Problem {
    problem(reference, "is circular")
}

fn problem(reference: Node<'_>, what: &str) -> Problem {
    let cause = format!("the reference {:?} {what}", reference.text().unwrap_or_default());
    Problem { place: reference.place(), cause, is_whole_file: false }
}

/// What people call the target of a reference: the last part of its pointer, or its file without the extension.
pub fn name_of(reference: &str) -> &str {
    let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    match pointer.rsplit('/').next().filter(|last| !last.is_empty()) {
        Some(last) => last,
        None => path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path),
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
