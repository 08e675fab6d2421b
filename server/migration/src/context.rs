//! A migration between its two states: which code is the old stack's, and which the new one's.

use std::collections::BTreeSet;

use uphold_config::dependencies::is_foreign;
use uphold_contract::{Subject, Term};
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_diff::Diff;
use uphold_engine::migration::{InForce, Survey, Use};
use uphold_engine::report::{Location, Progress, Related, Remainder};
use uphold_engine::{Change, Finding, Roles};
use uphold_grammars::stack::{Checker, Stack};
use uphold_semantic::Program;
use uphold_semantic::names::Callee;
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use crate::names::{extension, stem, without_extension};

pub struct MigrationContext<'a> {
    pub(crate) migration: &'a InForce,
    pub(crate) diff: Diff<'a>,
    pub(crate) old: Survey<'a>,
    pub(crate) new: Survey<'a>,
    /// What each state has of each retired thing, under the index of its term.
    pub(crate) before: Vec<(usize, Vec<Use>)>,
    pub(crate) remnants: Vec<(usize, Vec<Use>)>,
    /// What the new state has of each adopted thing.
    pub(crate) adoptions: Vec<(usize, Vec<Use>)>,
    /// The old state's files that are retired by name, or as a module.
    pub(crate) retired_files: BTreeSet<FileId>,
    /// Those, and the old state's files that use something retired.
    pub(crate) old_code: BTreeSet<FileId>,
    /// The new state's files that were added or edited, and are not themselves retired.
    pub(crate) changed: BTreeSet<FileId>,
    /// Those of them that are the migration's work: adopted files, ports, and what became of the old code.
    pub(crate) new_code: BTreeSet<FileId>,
}

impl<'a> MigrationContext<'a> {
    /// `change` leads from the state before the migration began to the one that should finish it.
    pub fn new(change: &'a Change, migration: &'a InForce, roles: &'a Roles) -> Self {
        let (diff, (old, new)) = (change.diff(), change.surveys(migration, roles));
        let retired = |survey: &Survey<'_>| migration.retired().map(|(term, it)| (term, survey.all(it))).collect();
        let mut context = MigrationContext {
            before: retired(&old),
            remnants: retired(&new),
            adoptions: migration.adopted().map(|(term, subject)| (term, new.all(subject))).collect(),
            migration,
            diff,
            old,
            new,
            retired_files: BTreeSet::new(),
            old_code: BTreeSet::new(),
            changed: BTreeSet::new(),
            new_code: BTreeSet::new(),
        };
        context.retired_files = diff.old.files().filter(|&file| context.is_retired(diff.old, file)).collect();
        let in_code = |uses: &[(usize, Vec<Use>)]| -> BTreeSet<FileId> {
            uses.iter().flat_map(|(_, uses)| uses).filter(|it| !it.code.is_empty()).map(|it| it.file).collect()
        };
        context.old_code = &context.retired_files | &in_code(&context.before);
        let changed = diff.pairing.files.iter().filter_map(|pair| pair.new);
        let is_written = |&file: &FileId| !context.is_aside(file) && !context.is_regenerated(file);
        context.changed = changed.filter(|&file| !context.is_retired(diff.new, file)).filter(is_written).collect();
        let adopting = in_code(&context.adoptions);
        let is_new_code = |&file: &FileId| {
            context.is_adopted(diff.new.path(file)) || adopting.contains(&file) || context.continues_old_code(file)
        };
        let adopts_files = migration.adopted().any(|(_, subject)| matches!(subject, Subject::Files(_)));
        let is_newcomer =
            |&file: &FileId| !adopts_files && !context.retired_files.is_empty() && diff.old_file(file).is_none();
        context.new_code = context.changed.iter().copied().filter(|it| is_new_code(it) || is_newcomer(it)).collect();
        context
    }

    /// How much is left, of how much there was when the migration began.
    pub fn progress(&self) -> Progress {
        let count = |uses: &[Use]| uses.iter().filter(|each| each.doubt.is_none()).count();
        let retired = self.migration.retired().zip(self.before.iter().zip(&self.remnants));
        let retired = retired.map(|((_, subject), (before, after))| Remainder {
            subject: subject.to_string(),
            remaining: count(&after.1),
            before: count(&before.1),
        });
        Progress::new(self.migration.id(), retired.collect())
    }

    pub(crate) fn is_retired(&self, program: &Program, file: FileId) -> bool {
        let path = program.path(file);
        let covers = |subject: &Subject| match (subject, program.language(file)) {
            (Subject::Files(glob), _) => glob.matches(path),
            (Subject::Import { module, files }, Some(language)) => {
                let parts = language.module_parts(module);
                // A name of one part more likely means a package than a folder, and may be given to what replaces it.
                let is_package =
                    self.migration.retired().any(|(_, it)| matches!(it, Subject::Dependency(name) if name == module));
                files.as_ref().is_some_and(|glob| module.contains('/') && glob.matches(path))
                    || (!is_package && !parts.is_empty() && program.module_name(file).starts_with(&parts))
            }
            _ => false,
        };
        self.migration.retired().any(|(_, subject)| covers(subject)) && !self.new.leaves_out(path)
    }

    /// Whether a file of the new state is none of the migration's business.
    pub(crate) fn is_aside(&self, file: FileId) -> bool {
        self.new.leaves_out(self.diff.new.path(file)) || is_foreign(self.diff.new.path(file))
    }

    /// Whether a file, such as a bundle, said before the migration that a tool writes it, and still does.
    pub(crate) fn is_regenerated(&self, file: FileId) -> bool {
        const BANNER_LINES: usize = 12;
        let has_banner = |program: &Program, file| {
            let lines = program.view().text(file).into_iter().flat_map(|text| text.as_str().lines());
            lines.take(BANNER_LINES).any(|line| line.contains("DO NOT EDIT") || line.contains("@generated"))
        };
        let earlier = self.diff.old_file(file).filter(|earlier| !self.retired_files.contains(earlier));
        earlier.is_some_and(|earlier| has_banner(self.diff.old, earlier)) && has_banner(self.diff.new, file)
    }

    /// Whether a file of the new state is what became of some old code, as its content or its path shows.
    pub(crate) fn continues_old_code(&self, file: FileId) -> bool {
        let path = self.diff.new.path(file);
        let is_namesake = |&old: &FileId| without_extension(self.diff.old.path(old)) == without_extension(path);
        match self.diff.old_file(file) {
            Some(old) => self.old_code.contains(&old),
            None => Stack::of_path(path).is_some() && self.retired_files.iter().any(is_namesake),
        }
    }

    pub(crate) fn is_adopted(&self, path: &str) -> bool {
        self.migration.adopted().any(|(_, subject)| matches!(subject, Subject::Files(glob) if glob.matches(path)))
    }

    /// Whether a file is a retired one carried over into the new stack, although no `adopt files` line covers it.
    pub(crate) fn is_port(&self, old: FileId, new: FileId) -> bool {
        let (from, to) = (self.diff.old.path(old), self.diff.new.path(new));
        let is_typed = |path: &str| Checker::transpiler_of(path).is_some();
        let is_adopted_kind = || {
            let mut adopted = self.new_code.iter().map(|&file| self.diff.new.path(file));
            adopted.any(|path| self.is_adopted(path) && extension(path) == extension(to))
        };
        let stays = from.strip_suffix(extension(from)) == to.strip_suffix(extension(to));
        let is_edited = self.diff.old.content_id(old) != self.diff.new.content_id(new);
        stem(from) == stem(to)
            && (stays || is_edited)
            && Stack::of_path(to).is_some()
            && ((is_typed(to) && !is_typed(from)) || (extension(from) != extension(to) && is_adopted_kind()))
    }

    pub(crate) fn term(&self, wanted: &Term) -> Option<usize> {
        self.migration.migration.terms.iter().position(|term| term.value == *wanted)
    }

    pub(crate) fn is_test(&self, code: NodeRef<'_>) -> bool {
        self.new.roles.is_test(code.path) || function::is_test_only(code.node)
    }

    /// The functions of the old state that a retired pattern calls.
    pub(crate) fn retired_callees(&self) -> BTreeSet<NodePtr> {
        let view = self.diff.old.view();
        let codes = self.before.iter().flat_map(|(_, uses)| uses).flat_map(|each| &each.code);
        let callee = |call| if let Callee::Function(callee) = view.callee(call) { Some(callee.ptr()) } else { None };
        codes.map(|place| view.code(*place)).filter(|code| code.is(Kind::Call)).filter_map(callee).collect()
    }

    /// The retired files that hold code which Uphold does not parse.
    pub(crate) fn unread_files(&self) -> Vec<FileId> {
        let view = self.diff.old.view();
        let is_unread =
            |&file: &FileId| Stack::of_path(self.diff.old.path(file)).is_some() && view.module(file).is_err();
        self.retired_files.iter().copied().filter(is_unread).collect()
    }

    pub(crate) fn error(&self, kind: &'static str, at: Location, message: String, help: &str) -> Finding {
        Finding { help: Some(help.to_owned()), ..self.migration.finding(kind, None, at, message) }
    }

    /// A finding that stands at one of the migration's own lines.
    pub(crate) fn at_term(&self, kind: &'static str, term: usize, message: String, help: &str) -> Finding {
        self.error(kind, self.migration.term_places[term].location.clone(), message, help)
    }
}

/// The parsed ones of some files.
pub(crate) fn modules<'p>(program: &'p Program, files: &BTreeSet<FileId>) -> Vec<NodeRef<'p>> {
    let view = program.view();
    view.prefetch(&Vec::from_iter(files.iter().copied()));
    files.iter().filter_map(|&file| view.module(file).ok()).collect()
}

/// Points at a function or class in the old state.
pub(crate) fn was(code: NodeRef<'_>, message: &str) -> Related {
    Related { location: code.name_location(), message: message.to_owned(), baseline: true }
}
