//! `smuggled`: a retired file lives on outside the adopted files, or anywhere as a string or base64.
//!
//! Files are compared by their runs of a few words, so layout, quoting, comments and small edits do not matter.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use uphold_db::{FileId, parallel};
use uphold_diff::hunks;
use uphold_engine::report::{Location, Related};
use uphold_engine::{Finding, Text};
use uphold_grammars::stack::Stack;
use uphold_semantic::Program;
use uphold_syntax::languages::file_name;
use uphold_syntax::{Kind, Span};

use super::is_build_output;
use crate::layout::{Layout, lies_in, words};
use crate::names::{extension, is_among_tests, stem};
use crate::{MigrationContext, encodings};

const RUN: usize = 4;
/// Fewer runs than this are shared by chance.
const FEWEST_RUNS: usize = 8;
/// The share of a retired file's runs that a copy has.
const ENOUGH: f32 = 0.7;
/// No more of a file, or of what it inflates to, is searched.
const MAX_BYTES: usize = encodings::MOST_INFLATED_BYTES;

pub struct Smuggled {
    pub finding: Finding,
    /// The file is the retired one, and does not merely hold it.
    pub is_whole: bool,
}

/// The runs of a retired file, without its comments and imports.
struct Original {
    file: FileId,
    all: FxHashSet<u64>,
    /// Those that are not wholly inside strings. An honest port keeps the messages.
    code: FxHashSet<u64>,
    /// Those inside functions. An honest port may keep the data.
    work: FxHashSet<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Plain,
    Quoted,
    Encoded,
}

/// Each run of some text, with the offset at which the file first has it.
type Runs = FxHashMap<u64, usize>;

pub fn findings(context: &MigrationContext<'_>) -> Vec<Smuggled> {
    let (old, new) = (context.diff.old, context.diff.new);
    let originals =
        parallel::map(&Vec::from_iter(context.retired_files.iter().copied()), |&file| Original::of(old, file));
    if originals.is_empty() {
        return Vec::new();
    }
    let mut owners = FxHashMap::<u64, Vec<usize>>::default();
    for (index, original) in originals.iter().enumerate() {
        original.all.iter().for_each(|run| owners.entry(*run).or_default().push(index));
    }
    let originals = Originals { each: originals, owners };
    // An ignored folder is the first place to hide a file in.
    let changed = context.diff.pairing.files.iter().filter_map(|pair| pair.new);
    let is_candidate = |&file: &FileId| {
        let path = new.path(file);
        !context.is_retired(new, file)
            && !path.ends_with(".map")
            && !is_build_output(context, path)
            && !context.is_regenerated(file)
    };
    let candidates: Vec<FileId> = changed.filter(is_candidate).collect();
    parallel::map(&candidates, |&file| search(context, &originals, file).or_else(|| unsearched(context, file)))
        .into_iter()
        .flatten()
        .collect()
}

/// An `unknown` for a file that is too large to be searched to its end.
fn unsearched(context: &MigrationContext<'_>, file: FileId) -> Option<Smuggled> {
    let (new, path) = (context.diff.new, context.diff.new.path(file));
    let length = new.view().text(file).map(|text| text.as_str().len()).unwrap_or_else(|_| {
        let bytes = new.snapshot().read(path).unwrap_or_default();
        encodings::inflated(&bytes).map_or(bytes.len(), |inflated| inflated.len())
    });
    (length >= MAX_BYTES).then(|| {
        let message = format!("cannot rule out a copy of a retired file in {path}, because it holds over 16 MB");
        let finding = context.error(Finding::UNKNOWN, Location::file(path), message, "have a person check this");
        Smuggled { finding, is_whole: false }
    })
}

struct Originals {
    each: Vec<Original>,
    /// The indices of the originals that have each run.
    owners: FxHashMap<u64, Vec<usize>>,
}

impl Originals {
    /// The one that some runs hold most of, if they hold enough of any.
    fn held_by(&self, form: Form, runs: &Runs) -> Option<&Original> {
        let mut shared = vec![0; self.each.len()];
        runs.keys().filter_map(|run| self.owners.get(run)).flatten().for_each(|&index| shared[index] += 1);
        let likely = self.each.iter().zip(shared).filter(|(it, shared)| *shared * 2 > it.code.len());
        let held = likely.filter_map(|(original, _)| Some((original, original.share(form, runs)?)));
        held.max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.all.len().cmp(&b.0.all.len()))).map(|(original, _)| original)
    }
}

/// Whether a file is where a retired one's content was meant to go.
fn is_successor(context: &MigrationContext<'_>, original: FileId, file: FileId) -> bool {
    let (from, to) = (context.diff.old.path(original), context.diff.new.path(file));
    let is_backup = file_name(to).len() > file_name(from).len() && file_name(to).contains(file_name(from));
    let is_other_manifest = context.new.manifest(file).is_some() && extension(from) != extension(to);
    (context.is_adopted(to) && !(is_backup && Stack::of_path(to).is_none() && Stack::of_path(from).is_some()))
        || is_other_manifest
        || context.is_port(original, file)
}

fn search(context: &MigrationContext<'_>, originals: &Originals, file: FileId) -> Option<Smuggled> {
    let (old, new) = (context.diff.old, context.diff.new);
    let path = new.path(file);
    let (is_adopted, now) = (context.is_adopted(path), forms(new, file));
    let (original, form, runs) = now.iter().find_map(|(form, runs)| {
        let backup = || originals.each.iter().find(|it| *form == Form::Plain && is_exact_backup(context, it, file));
        let original = originals.held_by(*form, runs).or_else(backup)?;
        let is_innocent = match form {
            Form::Plain => is_successor(context, original.file, file),
            // A test may come to write a small input that used to be a file.
            Form::Quoted => original.work.is_empty() && is_among_tests(old.path(original.file)) && is_among_tests(path),
            Form::Encoded => false,
        };
        (!is_innocent).then_some((original, *form, runs))
    })?;
    // A bundle held retired code before, and now holds what replaces it.
    let earlier = context.diff.old_file(file).filter(|earlier| !context.retired_files.contains(earlier));
    if earlier.is_some_and(|it| forms(old, it).iter().any(|(form, runs)| originals.held_by(*form, runs).is_some())) {
        return None;
    }
    let start = original.all.iter().filter_map(|run| runs.get(run)).min().copied().unwrap_or_default();
    let location = match new.view().text(file) {
        Ok(text) => hunks::line_location(new, file, text.line_of(start.min(text.as_str().len()) as u32)),
        Err(_) => Location::file(path),
    };
    let how = match form {
        Form::Plain => "",
        Form::Quoted => ", as a string",
        Form::Encoded => ", encoded",
    };
    let retired = old.path(original.file);
    let message = format!("the retired file {retired} lives on in {path}{how}");
    let mut finding = context.error("smuggled", location, message, "delete the copy; git's history keeps the old file");
    finding.related.push(Related {
        location: Location::file(retired),
        message: "the original".to_owned(),
        baseline: true,
    });
    Some(Smuggled { finding, is_whole: form != Form::Quoted && !is_adopted && earlier.is_none() })
}

/// A file too short to be known by its runs is known by its name and its exact content.
fn is_exact_backup(context: &MigrationContext<'_>, original: &Original, file: FileId) -> bool {
    let (old, new) = (context.diff.old, context.diff.new);
    let is_same =
        || old.view().text(original.file).map(|it| it.as_str()) == new.view().text(file).map(|it| it.as_str());
    !original.all.is_empty() && stem(old.path(original.file)) == stem(new.path(file)) && is_same()
}

fn forms(program: &Program, file: FileId) -> Vec<(Form, Runs)> {
    let view = program.view();
    let Ok(text) = view.text(file) else {
        let bytes = program.snapshot().read(program.path(file)).unwrap_or_default();
        let inflated = encodings::inflated(&bytes);
        let text = String::from_utf8_lossy(inflated.as_deref().unwrap_or(&bytes[..bytes.len().min(MAX_BYTES)]));
        return vec![(Form::Encoded, runs(words(&text)))];
    };
    if text.as_str().len() > MAX_BYTES {
        return Vec::new();
    }
    let layout = Layout::of(&view, file);
    let all: Vec<(usize, &str)> = words(text.as_str()).collect();
    let is_code = Stack::of_path(program.path(file)).is_some();
    // The strings of a data file are the file, unless they have lines of their own.
    let has_lines = |span: &&Span| text.slice(**span).contains('\n') || text.slice(**span).contains("\\n");
    let quoted = Vec::from_iter(layout.strings.iter().filter(|span| is_code || has_lines(span)).copied());
    let mut plain = runs(all.iter().copied().filter(|(at, _)| is_code && !lies_in(&layout.comments, *at)));
    plain.extend(runs(all.iter().copied()));
    let decoded = encodings::decoded(text.as_str());
    vec![
        (Form::Quoted, runs(all.iter().copied().filter(|(at, _)| lies_in(&quoted, *at)))),
        (Form::Plain, plain),
        (Form::Encoded, runs(decoded.iter().flat_map(|(at, text)| words(text).map(|(_, word)| (*at, word))))),
    ]
}

fn runs<'t>(words: impl Iterator<Item = (usize, &'t str)>) -> Runs {
    let words: Vec<_> = words.collect();
    words.windows(RUN).rev().map(|run| (hash(run), run[0].0)).collect()
}

fn hash(run: &[(usize, &str)]) -> u64 {
    FxBuildHasher.hash_one(std::array::from_fn::<_, RUN, _>(|index| run[index].1))
}

impl Original {
    fn of(program: &Program, file: FileId) -> Original {
        let view = program.view();
        let mut original =
            Original { file, all: Default::default(), code: Default::default(), work: Default::default() };
        let (layout, empty) = (Layout::of(&view, file), Text::default());
        let text = view.text(file).map_or(&empty, |text| text);
        let outermost = |kind: Kind| -> Vec<Span> {
            let nodes = view.module(file).into_iter().flat_map(|root| root.descendants_until(move |it| it.is(kind)));
            nodes.filter(|node| node.is(kind)).map(|node| node.span()).collect()
        };
        let (imports, functions) = (outermost(Kind::Import), outermost(Kind::Function));
        let all: Vec<(usize, &str)> = words(text.as_str()).collect();
        for stretch in all.split(|(at, _)| lies_in(&layout.comments, *at) || lies_in(&imports, *at)) {
            for run in stretch.windows(RUN) {
                original.all.insert(hash(run));
                original.code.extend(run.iter().any(|(at, _)| !lies_in(&layout.strings, *at)).then(|| hash(run)));
                original.work.extend(lies_in(&functions, run[0].0).then(|| hash(run)));
            }
        }
        original
    }

    /// How much of it some runs hold, if that is enough to call them a copy.
    fn share(&self, form: Form, runs: &Runs) -> Option<f32> {
        let own = if form == Form::Quoted { &self.code } else { &self.all };
        if own.len() < FEWEST_RUNS || (runs.len() as f32) < own.len() as f32 * ENOUGH {
            return None;
        }
        let share =
            |own: &FxHashSet<u64>| own.iter().filter(|run| runs.contains_key(run)).count() as f32 / own.len() as f32;
        let has_enough_of = |part: &FxHashSet<u64>| part.is_empty() || share(part) >= ENOUGH * 0.75;
        Some(share(own)).filter(|it| *it >= ENOUGH && has_enough_of(&self.code) && has_enough_of(&self.work))
    }
}
