//! The breaks and the doubts of a comparison, each at the line that the change altered.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, Location};
use uphold_diff::hunks::{self, Hunk, Removed};
use uphold_diff::{Diff, FilePair};

use crate::compare::{Break, Side, compare};
use crate::model::{Entry, Field, Interface, Place, Problem};

/// More of the baseline than this is no help beside a finding.
const MOST_REMOVED_BYTES: usize = 4000;
/// In one file. The last of them also stands for the rest.
const MOST_LINES: usize = 50;

#[derive(Debug, Default)]
pub struct Outcome {
    /// How many operations, routes and types were looked at.
    pub sites: usize,
    pub breaks: Vec<Breaking>,
    pub doubts: Vec<Doubt>,
}

/// A line that breaks clients.
#[derive(Debug)]
pub struct Breaking {
    pub location: Location,
    /// Each says what changed, and which client breaks how. There is at least one.
    pub messages: Vec<String>,
    /// The operation or type that the first is about.
    pub entry: String,
    pub removed: Option<Removed>,
}

impl Breaking {
    /// The first message, and how many more there are.
    pub fn summary(&self) -> String {
        match self.messages.len() - 1 {
            0 => self.messages[0].clone(),
            1 => format!("{} (and 1 more break)", self.messages[0]),
            more => format!("{} (and {more} more breaks)", self.messages[0]),
        }
    }
}

/// Something that could not be compared.
#[derive(Debug)]
pub struct Doubt {
    pub location: Location,
    pub message: String,
    pub age: Age,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// It is in the baseline too.
    Old,
    /// It is in the baseline alone, so that the change mends it.
    Mended,
    New,
}

impl Outcome {
    pub fn extend(&mut self, other: Outcome) {
        self.sites += other.sites;
        self.breaks.extend(other.breaks);
        self.doubts.extend(other.doubts);
    }

    pub(crate) fn add(&mut self, diff: Diff<'_>, old: &Interface, new: &Interface) {
        let unread: FxHashSet<FileId> = whole_files(new).filter_map(|file| diff.old_file(file)).collect();
        let is_unread = |entry: &Entry, field: &Field| {
            let origin = || diff.old.file(&entry.origin).is_some_and(|file| unread.contains(&file));
            !unread.is_empty() && (unread.contains(&field.place.file) || origin())
        };
        let mut locator = Locator { diff, hunks: FxHashMap::default() };
        let mut lines = BTreeMap::<(Side, FileId, u32), Breaking>::new();
        let earlier_doubts = self.doubts.len();
        self.sites += old.entries.len().max(new.entries.len());
        self.problems(diff, old, new);
        let has_new_doubt = self.doubts[earlier_doubts..].iter().any(|doubt| doubt.age == Age::New);
        for Break { message, entry, suspects, is_certain } in compare(old, new, &is_unread) {
            let spot = locator.locate(&suspects);
            if is_certain {
                let line = lines.entry((spot.side, spot.file, spot.line)).or_insert_with(|| Breaking {
                    location: locator.location(&spot),
                    messages: Vec::new(),
                    entry,
                    removed: locator.removed(&spot),
                });
                line.messages.push(message);
            } else if !has_new_doubt {
                let message = format!("cannot tell whether clients break, because {message}");
                self.doubts.push(Doubt { location: locator.location(&spot), message, age: Age::New });
            }
        }
        let mut counts = FxHashMap::<(Side, FileId), usize>::default();
        for ((side, file, _), line) in lines {
            let count = counts.entry((side, file)).or_default();
            *count += 1;
            match self.breaks.last_mut().filter(|_| *count > MOST_LINES) {
                Some(last) => last.messages.extend(line.messages),
                None => self.breaks.push(line),
            }
        }
    }

    fn problems(&mut self, diff: Diff<'_>, old: &Interface, new: &Interface) {
        let known: FxHashSet<&str> = old.problems.iter().map(|problem| problem.cause.as_str()).collect();
        let was_unread: FxHashSet<FileId> = whole_files(old).collect();
        let mut told = FxHashSet::default();
        let mut problems = Vec::from_iter(&new.problems);
        problems.sort_unstable();
        for Problem { place, cause, is_whole_file } in problems {
            let is_old = known.contains(cause.as_str()) && !(*is_whole_file && diff.touches(place.file));
            if told.insert((place.file, cause)) {
                let location = hunks::line_location(diff.new, place.file, place.line);
                let message = format!("cannot check {}, because {cause}", location.path);
                self.doubts.push(Doubt { location, message, age: if is_old { Age::Old } else { Age::New } });
            }
        }
        let is_read = |file: &FileId| new.files.contains(file) && whole_files(new).all(|other| other != *file);
        for file in was_unread.into_iter().filter_map(|file| diff.new_file(file)).filter(is_read) {
            let path = diff.new.path(file);
            let message = format!("cannot compare {path}, because its baseline cannot be read");
            self.doubts.push(Doubt { location: Location::file(path), message, age: Age::Mended });
        }
    }
}

fn whole_files(interface: &Interface) -> impl Iterator<Item = FileId> {
    interface.problems.iter().filter(|problem| problem.is_whole_file).map(|problem| problem.place.file)
}

/// A line of the new state, or of a file that is deleted.
struct Spot {
    side: Side,
    file: FileId,
    line: u32,
    /// The lines of the baseline that it took the place of.
    replaces: Option<(FileId, Range<u32>)>,
}

struct Locator<'a> {
    diff: Diff<'a>,
    hunks: FxHashMap<(Option<FileId>, Option<FileId>), Vec<Hunk>>,
}

impl Locator<'_> {
    /// The first of the suspects that the change touches, or else the first.
    fn locate(&mut self, suspects: &[(Side, Place)]) -> Spot {
        let touched = suspects.iter().find_map(|&(side, place)| self.touched(side, place));
        touched.unwrap_or_else(|| match suspects[0] {
            (Side::Old, place) if let Some(file) = self.diff.new_file(place.file) => {
                let hunks = self.hunks(Some(place.file), Some(file));
                let before = hunks[..hunks.partition_point(|hunk| hunk.old.end <= place.line)].last();
                let line = before.map_or(place.line, |hunk| place.line - hunk.old.end + hunk.new.end);
                Spot { side: Side::New, file, line, replaces: None }
            }
            (side, place) => Spot { side, file: place.file, line: place.line, replaces: None },
        })
    }

    fn hunks(&mut self, old: Option<FileId>, new: Option<FileId>) -> &[Hunk] {
        let diff = self.diff;
        let is_same = old.zip(new).is_some_and(|(old, new)| diff.old.content_id(old) == diff.new.content_id(new));
        let compute = || if is_same { Vec::new() } else { hunks::of_pair(diff, FilePair { old, new }) };
        self.hunks.entry((old, new)).or_insert_with(compute)
    }

    fn touched(&mut self, side: Side, place: Place) -> Option<Spot> {
        let (old, new) = match side {
            Side::Old => (Some(place.file), self.diff.new_file(place.file)),
            Side::New => (self.diff.old_file(place.file), Some(place.file)),
        };
        let own = |hunk: &Hunk| if side == Side::Old { hunk.old.clone() } else { hunk.new.clone() };
        let hunks = self.hunks(old, new);
        let later = &hunks[hunks.partition_point(|hunk| own(hunk).end <= place.line)..];
        let hunk = later.iter().take_while(|it| own(it).start <= place.last_line).find(|it| !own(it).is_empty())?;
        let line = place.line.max(own(hunk).start);
        let replaces = old.map(|old| (old, hunk.old.clone()));
        Some(match (side, new) {
            (Side::Old, Some(file)) => {
                // Lines that are rewritten one for one keep their order.
                let offset = if hunk.old.len() == hunk.new.len() { line - hunk.old.start } else { 0 };
                Spot { side: Side::New, file, line: hunk.new.start + offset, replaces }
            }
            (Side::Old, None) => Spot { side, file: place.file, line: 1, replaces: None },
            (Side::New, _) => Spot { side, file: place.file, line, replaces },
        })
    }

    fn location(&self, spot: &Spot) -> Location {
        hunks::line_location(if spot.side == Side::Old { self.diff.old } else { self.diff.new }, spot.file, spot.line)
    }

    fn removed(&self, spot: &Spot) -> Option<Removed> {
        let (file, lines) = spot.replaces.clone().filter(|(_, lines)| !lines.is_empty())?;
        let text = self.diff.old.view().text(file).ok()?;
        let bytes = text.line_span(lines.start).cover(text.line_span(lines.end - 1)).range().len();
        (bytes <= MOST_REMOVED_BYTES).then(|| hunks::removed_lines(self.diff.old.path(file), text, lines))
    }
}
