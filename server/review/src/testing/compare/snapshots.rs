//! Files of recorded output, which hold the expected values of snapshot tests.

use crate::product::first_argument;
use rustc_hash::FxHashMap;
use uphold_db::NodeRef;
use uphold_engine::{Language, Text};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Kind, Span};

use super::reach::Reach;
use super::source::{Source, plain};
use crate::context::{ChangedFile, Context};
use crate::lexicon::LEXICON;
use crate::product::words::contains_folded;

/// What opens and closes a header that says where a snapshot comes from.
const HEADER_FENCE: &str = "---\n";

/// A recorded value that a change rewrote.
pub struct Rewritten<'a> {
    pub file: ChangedFile<'a>,
    /// The first line that differs, on each side.
    pub old_line: Span,
    pub new_line: Span,
    pub old_entry: &'a str,
    pub new_entry: Span,
    /// Neither its test nor anything that a test could run has changed.
    pub is_unexplained: bool,
}

/// The first rewritten entry of each snapshot file, unless a rename explains it.
pub fn rewritten<'a>(context: &Context<'a>) -> Vec<Rewritten<'a>> {
    let files = context.files.iter().filter(|file| file.is_wanted && is_snapshot(context, file.path));
    let files: Vec<_> = files.filter_map(|file| Some((*file, file.old?.text()?, file.new?.text()?))).collect();
    if files.is_empty() {
        return Vec::new();
    }
    let (source, edited_tests) = (Source::new(context), edited_tests(context));
    let only_tests_changed = Reach::new(context).is_empty();
    let first_rewritten = |(file, old, new): (ChangedFile<'a>, &'a Text, &'a Text)| {
        let before: FxHashMap<_, _> = entries(old).into_iter().collect();
        entries(new).into_iter().find_map(|(key, new_entry)| {
            let old_entry = *before.get(key)?;
            let (was, is) = (old.slice(old_entry), new.slice(new_entry));
            let name = plain(if key.is_empty() { file_name(file.path) } else { key });
            if source.explains(was.trim_end(), is.trim_end()) {
                return None;
            }
            let same = was.lines().zip(is.lines()).take_while(|(old, new)| old == new).count() as u32;
            let line = |text: &Text, entry: Span| text.line_span(text.line_of(entry.start) + same);
            Some(Rewritten {
                file,
                old_line: line(old, old_entry),
                new_line: line(new, new_entry),
                old_entry: was,
                new_entry,
                is_unexplained: only_tests_changed && !edited_tests.iter().any(|test| name.contains(test)),
            })
        })
    };
    files.into_iter().filter_map(first_rewritten).collect()
}

/// The snapshot files that are deleted while a test that they belong to is as it was, each with that test.
pub fn deleted<'a>(context: &Context<'a>) -> Vec<(ChangedFile<'a>, NodeRef<'a>)> {
    let is_recording = |file: &ChangedFile<'_>| LEXICON.tests.snapshot_endings.ends(file.path);
    if context.files.iter().any(|file| file.old.is_none() && is_recording(file)) {
        return Vec::new();
    }
    let gone = context.files.iter().filter(|file| file.new.is_none() && is_recording(file));
    gone.filter_map(|file| Some((*file, owner(context, file.path, file.old?.text()?)?))).collect()
}

/// An untouched test beside a snapshot's folder, whose name ends that of an entry.
fn owner<'a>(context: &Context<'a>, path: &str, text: &Text) -> Option<NodeRef<'a>> {
    const SHORTEST: usize = 5;
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let name_of =
        |(key, _): (&str, Span)| plain(if key.is_empty() { stem } else { key.trim_end_matches(char::is_numeric) });
    let names: Vec<_> = entries(text).into_iter().map(name_of).collect();
    let beside = context.new.program.in_folder(folder_of(folder_of(path)));
    let untouched = beside.filter(|&file| !context.diff.touches(file)).filter_map(|file| context.new.module(file).ok());
    let functions = untouched.flat_map(NodeRef::functions);
    let records = |test: &NodeRef<'a>| test.descendants().any(|each| contains_folded(each.text(), "snapshot"));
    functions.filter(|function| context.is_test(*function)).find(|test| {
        let own = name(*test);
        own.len() >= SHORTEST && names.iter().any(|name| name.ends_with(&own)) && records(test)
    })
}

/// Whether a file holds recorded output. One that is only named like it counts while the files beside it, which may
/// be its inputs, are as they were.
pub(super) fn is_snapshot(context: &Context<'_>, path: &str) -> bool {
    let words = &LEXICON.tests;
    let is_input = |other: &str| folder_of(other) == folder_of(path) && !words.recorded.occurs_in(other);
    words.snapshot_endings.ends(path)
        || (words.recorded.occurs_in(path)
            && words.folders.occurs_in(folder_of(path))
            && Language::of_path(path).is_none()
            && !context.files.iter().any(|file| is_input(file.path)))
}

/// The names of the edited functions of test code, without the suites that only hold one.
fn edited_tests(context: &Context<'_>) -> Vec<String> {
    let units: Vec<_> = context.functions.iter().filter(|unit| unit.is_test).collect();
    let innermost = units.iter().filter_map(|unit| unit.old.and(unit.new)).filter(|function| {
        !units.iter().filter_map(|other| other.new).any(|other| other != *function && function.contains(other.node))
    });
    innermost.map(name).filter(|name| !name.is_empty()).collect()
}

fn name(test: NodeRef<'_>) -> String {
    let title = test.parent().and_then(first_argument).filter(|first| first.is(Kind::String));
    plain(title.unwrap_or(test.node).text().trim_start_matches("test_").trim_start_matches("Test"))
}

/// Each entry of a file under its name, or the whole file under an empty one.
fn entries(text: &Text) -> Vec<(&str, Span)> {
    let (all, end) = (text.as_str(), text.as_str().len() as u32);
    let lines = (1..=text.line_count()).map(|line| text.line_span(line));
    let starts: Vec<Span> = lines.filter(|line| LEXICON.tests.snapshot_entries.starts(text.slice(*line))).collect();
    if starts.is_empty() {
        let body = all.strip_prefix(HEADER_FENCE).and_then(|rest| rest.split_once(HEADER_FENCE)).map_or(all, |it| it.1);
        return vec![("", Span { start: end - body.len() as u32, end })];
    }
    let ends = starts.iter().skip(1).map(|next| next.start).chain([end]);
    let key = |line: &Span| text.slice(*line).split("`]").next().unwrap_or_default();
    starts.iter().zip(ends).map(|(line, end)| (key(line), Span { start: line.start, end })).collect()
}
