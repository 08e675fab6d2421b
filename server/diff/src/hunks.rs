//! Differences between two texts, line by line.

use std::ops::Range;

use serde::Serialize;
use similar::{Algorithm, DiffOp};
use uphold_db::{FileId, Location, NodeRef, RepoPath};
use uphold_semantic::{Program, View};
use uphold_syntax::{Position, Text};

use crate::{Diff, FilePair};

/// Some lines of the old text that became some of the new. Lines count from 1, and one range may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

/// Whole lines of a file in the baseline.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Removed {
    pub path: RepoPath,
    pub line: u32,
    pub text: String,
    /// The analysis reads no history, so a front end fills this in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_in: Option<AddedIn>,
}

/// The commit that added some lines. Its subject is often the reason why they were there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct AddedIn {
    pub commit: String,
    pub subject: String,
}

impl std::fmt::Display for AddedIn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "added in {:.10}: {}", self.commit, self.subject)
    }
}

pub fn between(old: &str, new: &str) -> Vec<Hunk> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let lines = |range: Range<usize>| range.start as u32 + 1..range.end as u32 + 1;
    let (mut hunks, mut next) = (Vec::new(), (0, 0));
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        let end = (next.0 + operation.old_range().len(), next.1 + operation.new_range().len());
        if !matches!(operation, DiffOp::Equal { .. }) {
            hunks.push(Hunk { old: lines(next.0..end.0), new: lines(next.1..end.1) });
        }
        next = end;
    }
    hunks
}

/// The hunks of a changed file. One that is absent or binary has no lines.
pub fn of_pair(diff: Diff<'_>, pair: FilePair) -> Vec<Hunk> {
    fn text<'a>(view: &View<'a>, file: Option<FileId>) -> &'a str {
        file.and_then(|file| view.text(file).ok()).map_or("", |text| text.as_str())
    }
    let (old, new) = (diff.old.view(), diff.new.view());
    let key = ("hunks", pair.old.map(|file| diff.old.content_id(file)), pair.new);
    new.memo(key, || between(text(&old, pair.old), text(&new, pair.new))).to_vec()
}

impl Hunk {
    /// The old lines, if there are any.
    pub fn removed(&self, old: &Program, file: FileId) -> Option<Removed> {
        let text = old.view().text(file).ok().filter(|_| !self.old.is_empty())?;
        Some(removed_lines(old.path(file), text, self.old.clone()))
    }
}

pub fn removed_lines(path: &str, text: &Text, lines: Range<u32>) -> Removed {
    Removed {
        path: path.into(),
        line: lines.start,
        text: lines.map(|line| text.line(line)).collect::<Vec<_>>().join("\n"),
        added_in: None,
    }
}

/// The whole lines that some code of the baseline stands on.
pub fn removed_code(code: NodeRef<'_>) -> Removed {
    let text = code.node.file().text();
    removed_lines(code.path, text, code.line()..text.line_of(code.span().end) + 1)
}

/// A line without its indentation. A line past the end of the file is the last one.
pub fn line_location(program: &Program, file: FileId, line: u32) -> Location {
    let path = program.path(file);
    let Ok(text) = program.view().text(file) else { return Location::file(path) };
    let line = line.clamp(1, (text.line_count() - u32::from(text.as_str().ends_with('\n'))).max(1));
    let column = |part: &str| part.chars().count() as u32 + 1;
    let (whole, indent) = (text.line(line), text.line(line).len() - text.line(line).trim_start().len());
    Location::between(
        path,
        Position { line, column: column(&whole[..indent]) },
        Position { line, column: column(whole) },
    )
}

impl Diff<'_> {
    /// The place in the new state where a line of the baseline was. For a deleted file, the line itself.
    pub fn where_it_was(self, old: FileId, line: u32) -> Location {
        let Some(new) = self.new_file(old) else { return line_location(self.old, old, line) };
        let hunks = of_pair(self, FilePair { old: Some(old), new: Some(new) });
        let moved = hunks.iter().rfind(|hunk| hunk.old.start <= line).map_or(line, |hunk| {
            if hunk.old.contains(&line) { hunk.new.start } else { line - hunk.old.end + hunk.new.end }
        });
        line_location(self.new, new, moved)
    }
}
