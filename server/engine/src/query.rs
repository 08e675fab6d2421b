//! What a pattern matches, and what it nearly does.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;
use uphold_contract::{Problem, Spanned};
use uphold_db::{FileId, NodeRef, interruption, parallel};
use uphold_secrets::{Context, mask_part, mask_with};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;

use crate::gate::patterns;
use crate::report::Location;
use crate::scope::ResolvedScope;
use crate::{Change, Options, RepoPath, nearest, secrets};

const MAX_MISSES: usize = 10;
/// Misses are sought in no more files than this.
const MAX_FILES_WITH_MISSES: usize = 200;

#[derive(Debug, Default, Serialize)]
pub struct Answer {
    pub matches: Vec<Found>,
    /// The nearest ones, if there is no match.
    pub misses: Vec<Miss>,
    /// The files that may have further matches: they do not parse, or the pattern fits them in too many ways.
    pub unexamined: Vec<RepoPath>,
}

#[derive(Debug, Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub location: Location,
    /// With secrets masked.
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Miss {
    #[serde(flatten)]
    pub code: Found,
    pub reason: String,
}

impl Change {
    /// The matches in the new state's source files that are not ignored. With `paths`, only in those files and folders.
    pub fn query(&self, pattern: &str, paths: &[RepoPath]) -> Result<Answer, Problem> {
        let (program, roles, options) = (self.diff().new, self.roles(), Options { paths, ..Options::default() });
        let is_wanted = |file: &FileId| options.wants(program.path(*file)) && !roles.is_ignored(program.path(*file));
        let (view, files) = (program.view(), Vec::from_iter(program.sources().filter(is_wanted)));
        let mut languages = Vec::from_iter(files.iter().filter_map(|&file| program.language(file)));
        languages.sort_by_key(|language| *language as usize);
        languages.dedup();
        let written = Spanned { value: pattern.to_owned(), span: 0..pattern.len() };
        if let Some(problem) = patterns::problem(&view, &written, &languages) {
            return Err(problem);
        }
        let everything = Default::default();
        let search = Search { view: &view, scope: &ResolvedScope::new(&everything, &roles, program), files: &files };
        let (matches, unexamined) = search.matches(pattern);
        let misses = if matches.is_empty() { search.misses(pattern) } else { Vec::new() };
        let (codes, reasons): (Vec<_>, Vec<_>) = misses.into_iter().unzip();
        let misses = quoted(&view, &codes).into_iter().zip(reasons).map(|(code, reason)| Miss { code, reason });
        Ok(Answer { matches: quoted(&view, &matches), misses: misses.collect(), unexamined })
    }
}

/// The matches of a contract's pattern: those in its files, and those in the rest of the product.
pub fn matches_in_scope(view: &View<'_>, scope: &ResolvedScope<'_>, pattern: &str) -> (Vec<Found>, Vec<Found>) {
    let files = Vec::from_iter(view.program.sources().filter(|&file| scope.has_file(file) || scope.is_product(file)));
    let (matches, _) = Search { view, scope, files: &files }.matches(pattern);
    let (inside, outside): (Vec<_>, Vec<_>) = matches.into_iter().partition(|code| scope.has_file(code.file));
    (quoted(view, &inside), quoted(view, &outside))
}

pub(crate) struct Search<'s, 'a> {
    pub view: &'s View<'a>,
    pub scope: &'s ResolvedScope<'s>,
    pub files: &'s [FileId],
}

impl<'a> Search<'_, 'a> {
    fn matches(&self, pattern: &str) -> (Vec<NodeRef<'a>>, Vec<RepoPath>) {
        self.matches_of(&Matcher::new([pattern]).through_values())
    }

    /// Also gives the files in which there may be more.
    pub fn matches_of(&self, matcher: &Matcher) -> (Vec<NodeRef<'a>>, Vec<RepoPath>) {
        let (view, program) = (self.view, self.view.program);
        let files = self.scope.files_mentioning(view, matcher, self.files.iter().copied());
        let found = parallel::map(&files, |&file| interruption::survive_panic(|| matcher.find(&program.view(), file)));
        let (mut matches, mut unexamined) = (Vec::new(), Vec::new());
        for (&file, found) in files.iter().zip(found) {
            let is_whole = view.is_sound(file) && found.as_ref().is_some_and(|found| found.undecided.is_empty());
            unexamined.extend((!is_whole).then(|| program.path(file).clone()));
            if let Some((module, found)) = view.module(file).ok().zip(found) {
                matches.extend(found.sure.iter().map(|&id| module.at_id(id)));
            }
        }
        (matches, unexamined)
    }

    fn misses(&self, pattern: &str) -> Vec<(NodeRef<'a>, String)> {
        let (view, files, matcher) = (self.view, self.files.iter().copied(), Matcher::new([pattern]));
        let mut misses = Vec::new();
        if let Some((span, word)) =
            nearest::respelling(view, files.clone(), pattern, |it| !self.matches(it).0.is_empty())
        {
            let reason = format!("it has `{word}` for `{}`", &pattern[span.clone()]);
            let (matches, _) = self.matches(&nearest::replaced(pattern, &span, &word));
            misses.extend(matches.into_iter().map(|code| (code, reason.clone())));
        }
        let holders = self.scope.files_mentioning(view, &matcher, files).into_iter().take(MAX_FILES_WITH_MISSES);
        let mut others = Vec::from_iter(holders.flat_map(|file| matcher.misses(view, file)));
        others.sort_by_key(|miss| miss.distance);
        misses.extend(others.into_iter().map(|miss| (miss.code, miss.reason)));
        let mut seen = BTreeSet::new();
        misses.into_iter().filter(|(code, _)| seen.insert(code.ptr())).take(MAX_MISSES).collect()
    }
}

fn quoted(view: &View<'_>, codes: &[NodeRef<'_>]) -> Vec<Found> {
    let of_file = |codes: &[NodeRef<'_>]| {
        let text = codes[0].node.file().text().as_str();
        let is_quoted = |range: Range<usize>| {
            codes.iter().map(|code| code.span().range()).any(|own| own.start < range.end && range.start < own.end)
        };
        let known = secrets::arguments(view.program, codes[0].path, is_quoted);
        let masked = if known.is_empty() { text.into() } else { mask_with(text, Context::Code, &known) };
        let found =
            |code: &NodeRef<'_>| Found { location: code.location(), text: mask_part(&masked, code.span().range()) };
        Vec::from_iter(codes.iter().map(found))
    };
    codes.chunk_by(|left, right| left.file == right.file).flat_map(of_file).collect()
}
