//! Evaluates one contract on the files of one state.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use uphold_contract::{Clause, Contract, Patterns};
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::{Diff, Splice};
use uphold_semantic::matching::Matcher;
use uphold_semantic::{Program, View};

use super::analysis::{Analysis, Condition, ParameterAliases};
use super::breach::Breach;
use super::context::{Context, Guesses, Interest, Route, Sought};
use super::following::{Guessing, Leads};
use super::horizon::Horizon;
use super::violation::Violation;
use super::{cycles, declared, imports};
use crate::scope::ResolvedScope;

pub struct Evaluator<'a> {
    pub contract: &'a Contract,
    pub scope: ResolvedScope<'a>,
    pub program: &'a Program,
    pub(super) analyses: Vec<Analysis<'a>>,
    pub(super) fails: &'a Patterns,
    /// Those of `preserve` and `fails`, which no analysis has.
    pub(super) other_patterns: Vec<Matcher>,
    /// The change, when `program` is its new state.
    pub(super) diff: Option<Diff<'a>>,
    pub(super) key: u64,
    pub(super) has_helpers_outside: OnceLock<bool>,
    pub(super) looks_outside: OnceLock<bool>,
    /// The change, in either state.
    pub(super) change: Option<Diff<'a>>,
    /// Whether only what that change alters is of interest.
    pub(super) is_focused: bool,
    /// In a change that only edits statements, this state's versions of the units that hold them.
    pub(super) edited_units: Option<Vec<NodePtr>>,
    /// Whether that change is so large that only the nearest ways to a match are followed.
    pub is_sweeping: bool,
    pub(super) horizon: Horizon,
    /// For each clause, whether that change may open a way to its subject.
    pub(super) opens_a_way: Vec<OnceLock<bool>>,
}

#[derive(Default)]
pub struct FileResult {
    pub violations: Vec<Violation>,
    pub sites: usize,
    /// The guesses that it rests on, each with the index of its clause.
    pub(super) guesses: Vec<(usize, Leads, Arc<Guesses>)>,
    /// The clauses for which it rests on [`Evaluator::opens_no_way`].
    closed: Vec<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        contract: &'a Contract,
        fails: &'a Patterns,
        aliases: &ParameterAliases,
        scope: ResolvedScope<'a>,
        program: &'a Program,
        diff: Option<Diff<'a>>,
    ) -> Self {
        let preserved = |clause: &'a Clause| if let Clause::Preserve(it) = clause { Some(it) } else { None };
        Evaluator {
            key: hash_of((
                &contract.id,
                contract.severity,
                &contract.clauses,
                fails,
                aliases,
                scope.key(),
                diff.map(|diff| diff.old.identity()),
            )),
            analyses: contract.clauses.iter().map(|clause| Analysis::of(clause, fails, aliases)).collect(),
            other_patterns: contract
                .clauses
                .iter()
                .filter_map(|it| preserved(it))
                .chain([fails])
                .map(Matcher::of)
                .collect(),
            contract,
            scope,
            program,
            fails,
            diff,
            has_helpers_outside: OnceLock::new(),
            looks_outside: OnceLock::new(),
            change: None,
            is_focused: false,
            edited_units: None,
            is_sweeping: false,
            horizon: Horizon::default(),
            opens_a_way: contract.clauses.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// With a focus, it may pass over an `unknown` that is far away and that the change cannot have caused.
    pub fn within(self, change: Option<Diff<'a>>, is_focused: bool, splices: Option<&[Splice]>) -> Self {
        let side = usize::from(self.diff.is_some());
        let units = splices.filter(|_| is_focused).map(|all| all.iter().map(|splice| splice.units[side]).collect());
        Evaluator { change, is_focused, edited_units: units, ..self }
    }

    pub fn up_to(self, horizon: Horizon) -> Self {
        Evaluator { key: hash_of((self.key, horizon.key())), horizon, ..self }
    }

    pub fn swept_up_to(self, horizon: Horizon) -> Self {
        Evaluator { is_sweeping: true, ..self.up_to(horizon) }
    }

    /// Whether any clause reads code, as opposed to only comparing interfaces or files, or counting files.
    pub fn reads_code(&self) -> bool {
        let is_about_files = |clause: &Clause| {
            !clause.has_places()
                || matches!(clause, Clause::ShrinkOnly(_) | Clause::PreserveApi)
                || (matches!(clause, Clause::Freeze(_)) && !self.scope.is_selective())
        };
        !self.contract.clauses.iter().all(|clause| is_about_files(clause))
    }

    /// Whether a file's result can depend on the functions of other files, and not only on the names that it imports.
    pub fn depends_on_helpers(&self) -> bool {
        // What excuses a match may be a helper's result.
        let has_excuse = |it: &Analysis<'_>| matches!(it, Analysis::Reach { condition: Condition::Unless(_), .. });
        self.preserves()
            || self.scope.is_selective()
            || self.analyses.iter().any(|analysis| self.follows_calls(analysis) || has_excuse(analysis))
    }

    pub fn preserves(&self) -> bool {
        self.contract.clauses.iter().any(|clause| matches!(clause.value, Clause::Preserve(_)))
    }

    /// Whether a check of everything looks into the files that the change leaves alone.
    pub fn searches_unchanged_files(&self) -> bool {
        self.preserves()
            || self.scope.is_selective()
            || self.analyses.iter().any(|analysis| !matches!(analysis, Analysis::Comparison))
    }

    pub fn has_import_clause(&self) -> bool {
        self.analyses.iter().any(|analysis| matches!(analysis, Analysis::Import(_) | Analysis::Cycle))
    }

    pub fn follows_imports(&self) -> bool {
        self.analyses.iter().any(|analysis| match analysis {
            Analysis::Import(ban) => ban.follows_imports(),
            other => matches!(other, Analysis::Cycle),
        })
    }

    pub fn file(&self, view: &View<'a>, file: FileId, guessing: Guessing) -> Arc<FileResult> {
        // Guesses come from the whole repository and seldom change. So a result depends on their value, and not on
        // all that was read to make them.
        let key = hash_of(("file result", self.key, self.looks_outside(), guessing, self.edited_units_in(file), file));
        let is_current = |known: &Arc<FileResult>| {
            known.guesses.iter().all(|(index, leads, it)| *it == self.guesses(*index, *leads))
                && known.closed.iter().all(|&index| self.opens_no_way(index))
        };
        view.recall(key).filter(is_current).unwrap_or_else(|| {
            let (result, reads) = view.tracked(|| Arc::new(self.evaluate(view, file, guessing)));
            view.store(key, result.clone(), reads);
            result
        })
    }

    /// `None` if the change leaves a file alone, or does more to it than edit statements.
    pub(super) fn edited_units_in(&self, file: FileId) -> Option<Vec<NodePtr>> {
        let units = self.edited_units.as_ref()?.iter().copied().filter(|unit| unit.file == file);
        Some(Vec::from_iter(units)).filter(|units| !units.is_empty())
    }

    pub(super) fn context<'c>(&'c self, view: &'c View<'a>, guesses: &'c Guesses) -> Context<'c, 'a> {
        Context { view, scope: &self.scope, diff: self.diff, guesses, route: Route::Any, horizon: &self.horizon }
    }

    fn evaluate(&self, view: &View<'a>, file: FileId, guessing: Guessing) -> FileResult {
        let mut result = FileResult::default();
        let Ok(module) = view.module(file) else { return result };
        let roots: Vec<NodeRef<'a>> = self.scope.roots(view, file).iter().map(|&root| view.code(root)).collect();
        result.violations.extend(self.syntax_errors(view, module, &roots));
        for (index, analysis) in self.analyses.iter().enumerate() {
            result.violations.extend(self.undecided(view, index, module, &roots));
            let is_closed = OnceCell::new();
            let decide = || self.diff.is_some_and(|diff| !diff.touches(file)) && self.opens_no_way(index);
            let climbed = OnceCell::new();
            let may_lead_there = |name: &str, is_roots_own: bool| {
                let guesses = || climbed.get_or_init(|| self.guesses(index, Leads::ToTheSubject));
                let is_bounded = self.is_sweeping && !self.scope.is_selective() && self.climbs(index);
                !(is_roots_own && *is_closed.get_or_init(decide)) && (!is_bounded || guesses().has_climbed(name))
            };
            result.violations.extend(self.opaque_calls(view, index, &roots, guessing, &may_lead_there));
            result.closed.extend((is_closed.get() == Some(&true)).then_some(index));
            result.guesses.extend(climbed.into_inner().map(|guesses| (index, Leads::ToTheSubject, guesses)));
            let (on_routes, routes) = self.unhandled_routes(view, index, file);
            result.violations.extend(on_routes);
            result.sites += if analysis.subject().is_some() { 0 } else { routes };
            let matches = analysis.subject().map(|subject| subject.find_in(view, module)).unwrap_or_default();
            let covered: Vec<NodeRef<'a>> = matches.into_iter().filter(|code| self.scope.covers(view, *code)).collect();
            // The matches of a selected function may all lie in its helpers.
            let runs_one = |root: &&NodeRef<'a>| {
                let interest = Interest { matchers: &Vec::from_iter(analysis.subject()), kind: Sought::Either };
                self.context(view, &Guesses::new()).reaches(interest, root.ptr())
            };
            result.sites += if analysis.subject().is_some() && covered.is_empty() && self.scope.is_selective() {
                roots.iter().filter(|_| self.follows_calls(analysis)).filter(runs_one).count()
            } else if analysis.subject().is_some() {
                covered.len()
            } else {
                roots.len().min(if self.scope.is_selective() { usize::MAX } else { 1 })
            };
            result.violations.extend(match analysis {
                Analysis::Import(ban) if self.scope.has_file(file) => {
                    imports::violations(self, view, index, ban, module)
                }
                Analysis::Cycle if self.scope.has_file(file) => cycles::violations(self, view, index, module),
                Analysis::Declared(patterns) => declared::violations(self, view, index, patterns, module),
                Analysis::OnlyIn { allowed, .. } if !allowed.iter().any(|glob| glob.matches(module.path)) => covered
                    .iter()
                    .map(|code| self.violation(view, index, *code, &Breach::at(vec![code.ptr()])))
                    .collect(),
                _ if analysis.matchers().is_empty()
                    || (covered.is_empty() && self.needs_a_match(view, analysis, file)) =>
                {
                    continue;
                }
                _ => self.follow(view, index, &roots, guessing, &mut result.guesses),
            });
        }
        result
    }
}
