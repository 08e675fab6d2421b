//! Evaluates one contract on the files of one state.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use uphold_contract::{Clause, Contract, Patterns};
use uphold_db::{FileId, NodePtr, NodeRef, hash_of};
use uphold_diff::{Diff, Splice};
use uphold_semantic::matching::Matcher;
use uphold_semantic::{Program, View};
use uphold_syntax::Kind;

use super::analysis::{Analysis, Condition, ParameterAliases};
use super::breach::{Breach, Doubt};
use super::context::{Context, Guesses, Interest, Route, Sought};
use super::guesses::Ceiling;
use super::unexamined::error_in;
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
    /// For each clause, whether that change may open a way to its subject.
    opens_a_way: Vec<OnceLock<bool>>,
}

#[derive(Default)]
pub struct FileResult {
    pub violations: Vec<Violation>,
    pub sites: usize,
    /// The guesses that it rests on, each with the index of its clause.
    guesses: Vec<(usize, Leads, Arc<Guesses>)>,
    /// The clauses for which it rests on [`Evaluator::opens_no_way`].
    closed: Vec<usize>,
}

/// Whether calls on objects of unknown class are looked into, which takes a search of the repository.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guessing {
    On,
    Off,
}

/// What the methods that are guessed at lead to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leads {
    /// These can show a breach.
    ToTheSubject,
    /// These can also show that there is none.
    ToAnyPattern,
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
            opens_a_way: contract.clauses.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// With a focus, it may pass over an `unknown` that is far away and that the change cannot have caused.
    pub fn within(self, change: Option<Diff<'a>>, is_focused: bool, splices: Option<&[Splice]>) -> Self {
        let side = usize::from(self.diff.is_some());
        let units = splices.filter(|_| is_focused).map(|all| all.iter().map(|splice| splice.units[side]).collect());
        Evaluator { change, is_focused, edited_units: units, ..self }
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
        Context { view, scope: &self.scope, diff: self.diff, guesses, route: Route::Any }
    }

    pub(super) fn guesses(&self, index: usize, leads: Leads) -> Arc<Guesses> {
        let (view, analysis) = (&self.program.view(), &self.analyses[index]);
        let nothing = Guesses::new();
        let context = self.context(view, &nothing);
        let subject = analysis.subject().filter(|_| leads == Leads::ToTheSubject);
        let matchers = subject.map_or_else(|| analysis.matchers(), |subject| vec![subject]);
        let keeps_it = |units: &[NodePtr]| {
            let outermost = units.last().map(|&unit| view.code(unit));
            outermost.is_some_and(|it| self.breaches(context.by(Route::Along(units)), index, it, true).is_empty())
        };
        let ceiling = if self.is_answered_in_place(analysis) {
            Some(Ceiling::Covered)
        } else {
            let keeping = Ceiling::Keeping { key: hash_of((self.key, index)), is_reached_at: &keeps_it };
            Some(keeping).filter(|_| subject.is_some() && self.climbs(index))
        };
        // A guard that is not seen can only cause a breach, and never hide one.
        let seeks_guards = leads == Leads::ToAnyPattern && matches!(analysis, Analysis::Paths(_));
        let are_enough = || seeks_guards || self.opens_no_way(index);
        let interest = Interest { matchers: &matchers, kind: Sought::Sure };
        context.guesses_for(interest, ceiling, are_enough)
    }

    /// Whether only the change is of interest, and it cannot bring a clause's subject within the reach of other code.
    pub(super) fn opens_no_way(&self, index: usize) -> bool {
        let Some(diff) = self.change.filter(|_| self.is_focused) else { return false };
        // Waiting for another thread here could mean waiting for work that this one has put aside.
        let known = self.opens_a_way[index].get().copied();
        let opens = known.unwrap_or_else(|| self.may_open_a_way(diff, &self.analyses[index]));
        !*self.opens_a_way[index].get_or_init(|| opens)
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
            result
                .violations
                .extend(self.opaque_calls(view, index, &roots, guessing, &|| *is_closed.get_or_init(decide)));
            result.closed.extend((is_closed.get() == Some(&true)).then_some(index));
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

    /// Evaluates a clause that follows calls. What depends on a guess about a method is unknown.
    fn follow(
        &self,
        view: &View<'a>,
        index: usize,
        roots: &[NodeRef<'a>],
        guessing: Guessing,
        used_guesses: &mut Vec<(usize, Leads, Arc<Guesses>)>,
    ) -> Vec<Violation> {
        let analysis = &self.analyses[index];
        let is_readable = |root: &&NodeRef<'a>| analysis.is_about_matches_alone() || error_in(**root).is_none();
        let has_paths = |root: &&NodeRef<'a>| analysis.subject().is_some() || !root.is(Kind::Module);
        let run = |guesses: &Guesses| -> Vec<(NodeRef<'a>, Breach)> {
            self.standing_breaches(
                self.context(view, guesses),
                index,
                roots.iter().filter(is_readable).filter(has_paths).copied(),
            )
        };
        if roots.is_empty() {
            return Vec::new();
        }
        let mut guess = |leads| {
            let is_wanted = guessing == Guessing::On && self.follows_calls(analysis);
            let guesses = if is_wanted { self.guesses(index, leads) } else { Arc::default() };
            used_guesses.extend(is_wanted.then(|| (index, leads, guesses.clone())));
            guesses
        };
        let guesses = match analysis {
            Analysis::Reach { .. } => guess(Leads::ToTheSubject),
            // The guards are only looked for where there is a breach without them.
            Analysis::Paths(_) => {
                let first = if analysis.subject().is_some() { guess(Leads::ToTheSubject) } else { Arc::default() };
                if run(&first).is_empty() && first.assumed().is_none_or(|assumed| run(&assumed).is_empty()) {
                    return Vec::new();
                }
                match guess(Leads::ToAnyPattern) {
                    nearby if nearby.is_cut_short() => {
                        view.memo(("joined guesses", &nearby, &first), || nearby.joined(&first))
                    }
                    all => all,
                }
            }
            _ => guess(Leads::ToAnyPattern),
        };
        let mut found = run(&guesses);
        if let Some(assumed) = guesses.assumed() {
            let guessed = run(&assumed);
            let is_same = |(_, left): &(NodeRef<'a>, Breach), (_, right): &(NodeRef<'a>, Breach)| {
                (left.chain.last(), left.exit, left.route) == (right.chain.last(), right.exit, right.route)
            };
            let is_extra = |each: &&(NodeRef<'a>, Breach)| !found.iter().any(|sure| is_same(sure, each));
            let mut extra = Vec::from_iter(guessed.iter().filter(is_extra).cloned());
            // A limit that is only met by way of a guess leaves no covered code unreadable.
            for (_, breach) in extra.iter_mut().filter(|(_, it)| matches!(it.doubt, None | Some(Doubt::TooDeep))) {
                breach.doubt = Some(Doubt::Unresolved);
            }
            for (_, breach) in found.iter_mut().filter(|each| !guessed.iter().any(|other| is_same(each, other))) {
                breach.doubt.get_or_insert(Doubt::Unresolved);
            }
            found.extend(extra);
        }
        found.iter().map(|(root, breach)| self.violation(view, index, *root, breach)).collect()
    }
}
