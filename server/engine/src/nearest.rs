//! What a pattern that matches nothing was meant to say.

use std::collections::BTreeSet;
use std::ops::Range;

use uphold_db::FileId;
use uphold_db::interruption::leave_if_cancelled;
use uphold_semantic::View;

/// How much text is searched for a name.
const MAX_BYTES: usize = 16 << 20;
const MAX_CANDIDATES: usize = 4;
const MAX_WORDS: usize = 8;

/// The words of some files that resemble each of the `wanted` ones, nearest first.
pub fn words(view: &View<'_>, files: impl Iterator<Item = FileId>, wanted: &[&str]) -> Vec<Vec<String>> {
    let (mut known, mut read) = (BTreeSet::new(), 0);
    for text in files.filter(|&file| view.program.language(file).is_some()).filter_map(|file| view.text(file).ok()) {
        leave_if_cancelled();
        let may_be_near = |word: &&str| wanted.iter().any(|it| it.len().abs_diff(word.len()) <= 4);
        known.extend(text.as_str().split(|each| !is_word(each)).filter(may_be_near));
        read += text.as_str().len();
        if read > MAX_BYTES {
            break;
        }
    }
    wanted.iter().map(|wanted| near(wanted, &known)).collect()
}

fn near(wanted: &str, known: &BTreeSet<&str>) -> Vec<String> {
    let mut near = Vec::from_iter(known.iter().filter_map(|word| Some((distance(wanted, word)?, *word))));
    near.sort_unstable();
    near.into_iter().take(MAX_CANDIDATES).map(|(_, word)| word.to_owned()).collect()
}

/// A glob with one word taken from some paths in place of its own, with which it `has_a_match`.
pub fn glob<'p>(
    paths: impl Iterator<Item = &'p str>,
    glob: &str,
    has_a_match: impl Fn(&str) -> bool,
) -> Option<String> {
    let known = BTreeSet::from_iter(paths.flat_map(|path| path.split(|each| !is_word(each))));
    let respelled = |span: Range<usize>| {
        near(&glob[span.clone()], &known).into_iter().map(move |word| replaced(glob, &span, &word))
    };
    word_spans(glob).into_iter().flat_map(respelled).find(|it| has_a_match(it))
}

fn word_spans(pattern: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    for piece in pattern.split_inclusive(|each| !is_word(each)) {
        let word = piece.trim_end_matches(|each| !is_word(each));
        spans.extend((word.len() > 1 && !pattern[..start].ends_with('$')).then_some(start..start + word.len()));
        start += piece.len();
    }
    spans.truncate(MAX_WORDS);
    spans
}

/// One word of a pattern, and the word of some files with which the pattern `has_a_match`.
pub fn respelling(
    view: &View<'_>,
    files: impl Iterator<Item = FileId>,
    pattern: &str,
    has_a_match: impl Fn(&str) -> bool,
) -> Option<(Range<usize>, String)> {
    let spans = word_spans(pattern);
    let candidates = words(view, files, &Vec::from_iter(spans.iter().map(|span| &pattern[span.clone()])));
    let mut respellings = spans
        .into_iter()
        .zip(candidates)
        .flat_map(|(span, words)| words.into_iter().map(move |word| (span.clone(), word)));
    respellings.find(|(span, word)| has_a_match(&replaced(pattern, span, word)))
}

pub fn replaced(text: &str, span: &Range<usize>, word: &str) -> String {
    [&text[..span.start], word, &text[span.end..]].concat()
}

/// The number of edits between two different words, if there are few. Case and underscores cost nothing.
fn distance(wanted: &str, word: &str) -> Option<usize> {
    let plain = |word: &str| word.replace('_', "").to_lowercase();
    let edits = strsim::osa_distance(&plain(wanted), &plain(word));
    (wanted != word && edits <= (wanted.len() / 3).clamp(1, 3)).then_some(edits)
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
