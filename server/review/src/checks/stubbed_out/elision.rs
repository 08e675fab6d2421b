//! Comments that stand where code was, such as "rest unchanged".

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::{Span, ast};

use super::{CHECK, lost_most, with_restore};
use crate::context::{Context, own_code};
use crate::findings::{Details, indentation, location_in};
use crate::lexicon::LEXICON;
use crate::product::subject;
use crate::product::words::{contains_folded, words};

/// A longer comment explains something.
const MAX_ELISION_WORDS: usize = 14;
/// The nodes of a short statement.
const SMALLEST_ELIDED: u32 = 5;

pub fn elided<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Option<Finding> {
    let comment = new_elisions(old, new, with_trailing_comments(new)).next()?;
    let count = |unit| own_code(unit).filter(|each| ast::is_statement(each.node)).count();
    let gone = own_code(old).filter(|each| ast::is_statement(each.node) && context.is_gone(*each)).count();
    let shrank = count(new) < count(old) || new.size() + SMALLEST_ELIDED <= old.size();
    let is_reminder = is_placeholder(new.node.file().text().slice(comment)) && !lost_most(context, old);
    (gone > 0 && shrank && !is_reminder).then(|| {
        let message = format!("a comment stands where code of {} was", subject(new.node));
        with_restore(CHECK.finding(location_in(new, comment), message), old, new, new.span().cover(comment))
    })
}

/// A new function that was written as a patch to another, with a comment in the place of the code that is to stay.
pub fn elided_from_the_start(context: &Context<'_>, new: NodeRef<'_>) -> Option<Finding> {
    let old = context.old.module(context.diff.old_file(new.file)?).ok()?;
    let text = |span: &Span| new.node.file().text().slice(*span);
    let is_patch = |comment: &str| has_dots(comment) && LEXICON.elisions.the_rest.occurs_in(comment);
    let comment =
        is_patch(new.source()).then(|| new_elisions(old, new, new.span()).find(|span| is_patch(text(span))))??;
    let message = format!("a comment stands where code of {} should be", subject(new.node));
    Some(
        CHECK
            .finding(location_in(new, comment), message)
            .help("Write the function out, or edit the one that is there."),
    )
}

fn has_dots(comment: &str) -> bool {
    comment.contains("...") || comment.contains('…')
}

/// A comment that stands for whole functions.
pub fn elided_between_functions(context: &Context<'_>) -> Vec<Finding> {
    let files = context.files.iter().filter(|file| file.is_wanted && !file.is_test);
    let finding = |file: &crate::context::ChangedFile<'_>| {
        let (old, new) = (file.old?.module()?, file.new?.module()?);
        let removed = context.functions.iter().filter(|each| each.new.is_none() && !each.is_test);
        let first = removed.filter_map(|each| each.old).find(|each| each.file == old.file)?;
        let whole = Span::from(0..new.node.file().text().as_str().len());
        let comment =
            new_elisions(old, new, whole).find(|span| !is_placeholder(new.node.file().text().slice(*span)))?;
        let message = format!("a comment stands where {} was", subject(first.node));
        Some(CHECK.finding(location_in(new, comment), message).removed(first).help("Put the code back."))
    };
    files.filter_map(finding).collect()
}

/// A function's span, with the comments after it that are indented like its body.
pub fn with_trailing_comments(function: NodeRef<'_>) -> Span {
    let (text, depth) = (function.node.file().text(), indentation(function).len());
    let last = text.line_of(function.span().end.saturating_sub(1));
    let is_inside = |line: &u32| {
        let line = text.line(*line);
        line.trim().is_empty() || line.len() - line.trim_start().len() > depth
    };
    function.span().cover(text.line_span((last + 1..=text.line_count()).take_while(is_inside).last().unwrap_or(last)))
}

fn new_elisions<'a>(old: NodeRef<'a>, new: NodeRef<'a>, within: Span) -> impl Iterator<Item = Span> {
    let (text, file) = (new.node.file().text().slice(within), new.node.file());
    let kept: FxHashSet<&str> = old.source().lines().collect();
    let may_have_one = text.lines().any(|line| line.contains(['#', '/']) && !kept.contains(line) && is_elision(line));
    let comments = if may_have_one { file.comments(within) } else { Vec::new() };
    let is_new = move |comment: &str| !old.node.file().text().as_str().contains(comment);
    comments
        .into_iter()
        .filter(move |comment| {
            is_elision(comment.text) && is_new(comment.text) && !continues_a_sentence(new, comment.span)
        })
        .map(|comment| comment.span)
}

/// Whether the line above a comment is a long comment too, which breaks off in the middle of a sentence.
fn continues_a_sentence(code: NodeRef<'_>, comment: Span) -> bool {
    let text = code.node.file().text();
    let above =
        Some(text.line_of(comment.start)).filter(|line| *line > 1).map_or("", |line| text.line(line - 1).trim());
    above.starts_with(['#', '/'])
        && above.ends_with(|last: char| last.is_alphabetic() || last == ',')
        && words(above).count() > MAX_ELISION_WORDS / 2
        && !has_dots(text.slice(comment))
}

fn is_elision(comment: &str) -> bool {
    // A line of documentation is a part of a longer text.
    let Some(start) = comment.find(['#', '/']).filter(|start| !comment[*start..].starts_with("///")) else {
        return false;
    };
    let comment = &comment[start..];
    let has_dots = has_dots(comment);
    let (count, known) = (words(comment).count(), &LEXICON.elisions);
    let (the_rest, code) = (known.the_rest.occurs_in(comment), known.code.occurs_in(comment));

    count <= MAX_ELISION_WORDS
        && ((known.left_out.occurs_in(comment) && (the_rest || code || has_dots || count == 1))
            || (the_rest && code && (says_it_stays(comment) || count <= 4))
            || (has_dots && (the_rest || code || count == 0) && count <= MAX_ELISION_WORDS / 2)
            || contains_folded(comment, "same as before")
            || is_placeholder(comment))
}

/// Whether a comment that points at other code also says that it stays. In the middle of a sentence, as in "use the
/// same logic as the parser", one word does not do both.
fn says_it_stays(comment: &str) -> bool {
    let known = &LEXICON.elisions;
    let telling = words(comment).filter(|word| known.the_rest.occurs_in(word) || known.stays.occurs_in(word));
    let mut ends = words(comment).next().into_iter().chain(words(comment).last());
    known.stays.occurs_in(comment) && (telling.count() > 1 || ends.any(|word| known.stays.occurs_in(word)))
}

fn is_placeholder(comment: &str) -> bool {
    contains_folded(comment, "todo") && contains_folded(comment, "implement")
}
