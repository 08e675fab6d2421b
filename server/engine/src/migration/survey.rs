//! Where one state has the things that a migration names.

use std::collections::BTreeSet;
use std::sync::Arc;

use uphold_config::dependencies::{self, Manifest};
use uphold_contract::Subject;
use uphold_db::interruption::survive_panic;
use uphold_db::{FileId, NodePtr, NodeRef, Unexamined, hash_of, parallel};
use uphold_diff::{Diff, hunks};
use uphold_semantic::matching::Matcher;
use uphold_semantic::{Program, View};
use uphold_syntax::Span;
use uphold_syntax::ast::{self, excerpt};
use uphold_syntax::unread;

use super::{InForce, imports};
use crate::Roles;
use crate::report::Location;

pub struct Survey<'a> {
    pub program: &'a Program,
    pub migration: &'a InForce,
    pub roles: &'a Roles,
    /// Files outside `in` that count all the same.
    kept: BTreeSet<FileId>,
}

/// One file, dependency, import or match of a pattern.
#[derive(Debug, Clone)]
pub struct Use {
    pub file: FileId,
    pub location: Location,
    /// The nodes of a match, or of the names of one import statement.
    pub code: Vec<NodePtr>,
    /// The path, package, module or code.
    pub label: String,
    /// Why it is not known whether the file has a use.
    pub doubt: Option<String>,
    pub(super) fingerprint: u64,
}

impl<'a> Survey<'a> {
    pub(super) fn of_both(diff: Diff<'a>, migration: &'a InForce, roles: &'a Roles) -> (Self, Self) {
        let survey = |program| Survey { program, migration, roles, kept: BTreeSet::new() };
        let (old, mut new) = (survey(diff.old), survey(diff.new));
        new.kept = new.escapes(&old, diff);
        (old, new)
    }

    /// The files that the change moves out of scope, and those that it adds outside for code in scope to import.
    fn escapes(&self, old: &Survey<'_>, diff: Diff<'_>) -> BTreeSet<FileId> {
        let sources = diff.pairing.files.iter().filter_map(|pair| Some((pair.old, pair.new?)));
        let sources = sources.filter(|(_, file)| diff.new.language(*file).is_some());
        let (inside, outside): (Vec<_>, Vec<_>) = sources.partition(|(_, file)| self.is_in_scope(*file));
        if outside.is_empty() {
            return BTreeSet::new();
        }
        let view = diff.new.view();
        let imported = |root: NodeRef<'_>| -> Vec<FileId> {
            root.imports().flat_map(|import| view.imported_files(import)).collect()
        };
        let modules = inside.iter().filter_map(|(_, file)| view.module(*file).ok());
        let has_additions = outside.iter().any(|(before, _)| before.is_none());
        let needed: BTreeSet<FileId> = if has_additions { modules.flat_map(imported).collect() } else { [].into() };
        let counts = |(before, file): &(Option<FileId>, FileId)| match before {
            Some(before) => old.is_in_scope(*before),
            None => needed.contains(file),
        };
        outside.into_iter().filter(counts).map(|(_, file)| file).collect()
    }

    /// Whether the migration has nothing to say about a file.
    pub fn leaves_out(&self, path: &str) -> bool {
        self.migration.migration.except.iter().any(|glob| glob.matches(path))
            || self.roles.is_ignored(path)
            || self.migration.is_probe(path)
            || path.ends_with(".contract")
    }

    /// Whether a file's imports and patterns count.
    pub fn is_in_scope(&self, file: FileId) -> bool {
        let (path, within) = (self.program.path(file), &self.migration.migration.within);
        let is_within = within.is_empty() || within.iter().any(|glob| glob.matches(path));
        (is_within && !self.leaves_out(path)) || self.kept.contains(&file)
    }

    pub fn manifest(&self, file: FileId) -> Option<Arc<Manifest>> {
        dependencies::read(&self.program.view(), file).filter(|_| !self.leaves_out(self.program.path(file)))
    }

    /// Every use in this state, in the order of the files.
    pub fn all(&self, subject: &Subject) -> Vec<Use> {
        self.among(subject, &Vec::from_iter(self.program.files()))
    }

    pub fn among(&self, subject: &Subject, files: &[FileId]) -> Vec<Use> {
        let files = files.iter().copied();
        match subject {
            Subject::Files(glob) => {
                let is_meant = |path: &str| glob.matches(path) && !self.leaves_out(path);
                let found = files.filter(|&file| is_meant(self.program.path(file)));
                found.map(|file| self.at_line(file, None, self.program.path(file))).collect()
            }
            Subject::Dependency(name) => files.filter_map(|file| self.dependency(file, subject, name)).collect(),
            Subject::Import { .. } | Subject::Pattern(_) => {
                let files: Vec<FileId> = files.filter(|&file| self.is_in_scope(file)).collect();
                let matcher = if let Subject::Pattern(patterns) = subject { Some(Matcher::of(patterns)) } else { None };
                let search = |&file: &FileId| {
                    let search = || self.in_code(file, subject, matcher.as_ref());
                    survive_panic(search).unwrap_or_else(|| vec![self.doubt(file, None, subject, &Unexamined::Crashed)])
                };
                parallel::map(&files, search).concat()
            }
        }
    }

    fn dependency(&self, file: FileId, subject: &Subject, name: &str) -> Option<Use> {
        let migration = &self.migration.migration;
        match &*self.manifest(file)? {
            Ok(declared) => {
                // One name may cover another, as a Go module covers its later versions.
                let is_rival = |rival: &str| {
                    let is_named = |each: &Subject| matches!(each, Subject::Dependency(other) if other == rival);
                    rival != name && migration.retired().chain(migration.adopted()).any(is_named)
                };
                let found = declared.iter().find(|each| each.is(name) && !is_rival(&each.name))?;
                Some(self.at_line(file, Some(found.line), name))
            }
            Err(cause) => {
                let line = self.line_with(file, &words(subject))?;
                Some(self.doubt(file, Some(line), subject, &format!("it does not parse: {cause}")))
            }
        }
    }

    fn in_code(&self, file: FileId, subject: &Subject, matcher: Option<&Matcher>) -> Vec<Use> {
        let (view, words) = (self.program.view(), words(subject));
        let Some(language) = self.program.language(file) else {
            let path = self.program.path(file);
            let format = unread::format_of_path(path).filter(|_| !unread::is_tooling_path(path));
            let is_code = format.is_some() && !uphold_diff::unread::code_of(self.program, file).is_empty();
            let line = is_code.then(|| self.line_with(file, &words)).flatten();
            return Vec::from_iter(line.map(|line| self.doubt(file, Some(line), subject, &Unexamined::NotSource)));
        };
        let could_match = match matcher {
            Some(matcher) => matcher
                .key_words(&view, language)
                .is_none_or(|words| view.with_aliases(words, language).iter().any(|word| view.mentions(file, word))),
            // The last word may be an extension.
            None => words.is_empty() || words.iter().rev().take(2).any(|word| view.mentions(file, word)),
        };
        let root = match could_match.then(|| view.module(file)) {
            None => return Vec::new(),
            Some(Err(cause)) => return vec![self.doubt(file, None, subject, cause)],
            Some(Ok(root)) => root,
        };
        let found = match matcher {
            Some(matcher) => Vec::from_iter(matcher.find_in(&view, root).into_iter().map(|code| Use::of(code, None))),
            None => self.imports(&view, root, subject),
        };
        let text = root.node.file().text();
        let hides_one = |error: &&Span| {
            let lines = text.line_span(text.line_of(error.start)).cover(text.line_span(text.line_of(error.end)));
            words.iter().all(|word| text.slice(lines).contains(word))
        };
        match root.node.file().errors().iter().find(hides_one).filter(|_| found.is_empty()) {
            Some(error) => vec![self.doubt(file, Some(text.line_of(error.start)), subject, &"it has a syntax error")],
            None => found,
        }
    }

    fn imports<'v>(&self, view: &View<'v>, root: NodeRef<'v>, subject: &Subject) -> Vec<Use> {
        let mut uses = Vec::<Use>::new();
        for (code, spelled) in imports::find(view, root, &self.migration.migration, subject) {
            // The names of one statement are one use.
            let is_same_statement = |last: &&mut Use| {
                let previous = view.code(last.code[last.code.len() - 1]);
                previous.line() == code.line()
                    || (previous.end() == code.id() && last.label == spelled && !is_whole(code))
            };
            match uses.last_mut().filter(is_same_statement) {
                Some(last) => last.code.push(code.ptr()),
                None => uses.push(Use::of(code, Some(spelled))),
            }
        }
        uses
    }

    /// The first line that has all of some words.
    fn line_with(&self, file: FileId, words: &[&str]) -> Option<u32> {
        let text = self.program.view().text(file).ok()?;
        let has_all = |line: &str| words.iter().all(|word| line.split(is_separator).any(|each| each == *word));
        (1..).zip(text.as_str().lines()).find(|(_, line)| has_all(line)).map(|(number, _)| number)
    }

    fn at_line(&self, file: FileId, line: Option<u32>, label: &str) -> Use {
        let location = match line {
            Some(line) => hunks::line_location(self.program, file, line),
            None => Location::file(self.program.path(file)),
        };
        Use { file, location, code: Vec::new(), label: label.to_owned(), doubt: None, fingerprint: 0 }
    }

    fn doubt(&self, file: FileId, line: Option<u32>, subject: &Subject, cause: &dyn std::fmt::Display) -> Use {
        Use { doubt: Some(cause.to_string()), ..self.at_line(file, line, &subject.to_string()) }
    }
}

/// Whether an import's span is a whole statement, and not one name in a list.
fn is_whole(import: NodeRef<'_>) -> bool {
    import.source().contains(import.text())
}

impl Use {
    fn of(code: NodeRef<'_>, module: Option<String>) -> Use {
        Use {
            file: code.file,
            location: code.location(),
            code: vec![code.ptr()],
            fingerprint: module.as_ref().map_or(code.fingerprint(), |module| {
                hash_of((module, ast::imported_name(code.node).unwrap_or_default()))
            }),
            label: module.unwrap_or_else(|| excerpt(code.node)),
            doubt: None,
        }
    }

    /// The message of an `unknown`, if this is one.
    pub fn why_unknown(&self) -> Option<String> {
        let cause = self.doubt.as_ref()?;
        Some(format!("cannot check {} for {}, because {cause}", self.location.path, self.label))
    }
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

/// The words that every use of a subject has, unless it goes through an alias.
fn words(subject: &Subject) -> Vec<&str> {
    let written = match subject {
        Subject::Import { module, .. } if !module.contains(['*', '{']) => module.trim_start_matches("node:"),
        Subject::Dependency(name) => name.rsplit(':').next().unwrap_or(name),
        Subject::Pattern(patterns) if patterns.len() == 1 => &patterns[0].value,
        _ => "",
    };
    let words = written.split(|each| is_separator(each) && each != '$');
    words.filter(|word| !word.is_empty() && !word.contains('$')).collect()
}
