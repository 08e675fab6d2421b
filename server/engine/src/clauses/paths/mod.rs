//! Follows every path through a function and its helpers, for the clauses about order and guards.
//!
//! This is an abstract interpretation of the control-flow graph. A state holds what has happened that the clause
//! cares about, and what little is known of the variables. Where a guard runs, the state splits in two: one in
//! which it was true and one in which it was false, each knowing its result. Branches then drop the states that
//! contradict them. So `not`, `and`, variables, early exits, error values and helpers need no rules of their own.
//! States in which the same has happened are merged once there are too many, which keeps the work near linear.

mod branches;
mod calls;
mod constants;
mod dispatch;
mod events;
mod evidence;
mod heeding;
mod helpers;
mod invocation;
mod middleware;
mod promises;
mod returns;
mod sifting;
mod state;
mod stubs;
mod subjects;
mod summaries;
mod suspended;
mod turns;
mod value;
mod walk;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

pub use stubs::calls_a_new_stub;
pub use turns::calls_in_turn;

use uphold_db::{NodePtr, NodeRef, hash_of};
use uphold_semantic::calls::{Edge, EdgeKind};
use uphold_semantic::matching::Matcher;

use self::middleware::Entrance;
use self::state::{Leaving, State};
use self::summaries::{Summaries, Summary};
use self::value::Truth;
use super::breach::{Breach, Doubt, Hint};
use super::context::{Context, Interest, Sought};

/// Steps that one root may take, over all its helpers.
const FUEL: usize = 3_000_000;

pub enum Goal {
    /// Every successful path runs the guard.
    Require { when: Matcher, checked: bool, unchanged: Vec<SmolStr> },
    /// The guard runs after the subject, before the function is left: in any way, or only successfully.
    After { on_success: bool },
    /// The subject runs only once the guard has completed.
    OnlyAfter,
    /// The subject runs only once the guard has come out this way.
    OnlyIf(bool),
}

/// One way in which a function ends, as its callers see it.
#[derive(PartialEq, Eq, Hash)]
pub struct Ending {
    has_run_it: bool,
    /// `None` when it throws.
    result: Option<Truth>,
}

/// A clause about paths.
pub struct PathRule {
    pub goal: Goal,
    /// The dangerous thing: what is allowed, or what triggers a requirement. It is empty for a plain `require`.
    pub subject: Matcher,
    /// What makes it safe: the guard, or the required code.
    pub guard: Matcher,
    pub fails: Matcher,
}

impl PathRule {
    pub fn matchers(&self) -> Vec<&Matcher> {
        let when = if let Goal::Require { when, .. } = &self.goal { Some(when) } else { None };
        [&self.subject, &self.guard].into_iter().chain(when).collect()
    }

    /// Whether the guard must have finished, and not merely have been started.
    fn needs_completion(&self) -> bool {
        matches!(self.goal, Goal::OnlyAfter | Goal::OnlyIf(_))
    }

    fn may_run_subject<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>) -> bool {
        let interest = Interest { matchers: &[&self.subject], kind: Sought::Either };
        let leads_to_it = |edge: &Edge| match edge.kind {
            EdgeKind::Unparsed(file) => context.may_hide(interest, file, None),
            _ => edge.target().is_some_and(|target| context.reaches(interest, target)),
        };
        context.holds(interest, root) || context.root_edges(root).iter().any(leads_to_it)
    }

    pub fn breaches<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>) -> Vec<Breach> {
        if !self.subject.is_empty() && !self.may_run_subject(context, root) {
            return Vec::new();
        }
        // Leaving out the helpers that meet their own obligations can only add breaches, and spares nearly all the work.
        if matches!(self.goal, Goal::After { .. }) {
            let breaches = self.walk(context, root, Helpers::Unbalanced);
            if breaches.iter().all(|breach| breach.doubt == Some(Doubt::TooComplex)) {
                return breaches;
            }
        }
        self.near_guards_first(context, |helpers| self.walk(context, root, helpers))
    }

    /// Leaving out the guards that lie deeper can only add breaches, and looking for those may read the whole repository.
    fn near_guards_first(&self, context: Context<'_, '_>, walk: impl Fn(Helpers) -> Vec<Breach>) -> Vec<Breach> {
        if !self.is_kept_by_any_guard() {
            return walk(Helpers::All);
        }
        if walk(Helpers::NearGuards(0)).is_empty() {
            return Vec::new();
        }
        walk(context.horizon.guard_depth.map_or(Helpers::All, Helpers::NearGuards))
    }

    /// Whether one more run of the guard can never break the clause.
    fn is_kept_by_any_guard(&self) -> bool {
        match &self.goal {
            Goal::Require { when, checked, unchanged } => when.is_empty() && !checked && unchanged.is_empty(),
            Goal::OnlyAfter | Goal::OnlyIf(_) => true,
            Goal::After { .. } => false,
        }
    }

    /// Whether a function, or anything that it may run, can leave an obligation to its caller or meet one for it.
    fn is_unbalanced<'a>(&self, context: Context<'_, 'a>, function: NodePtr) -> bool {
        let holds = |matcher, code| context.holds(Interest { matchers: &[matcher], kind: Sought::Either }, code);
        let is_unbalanced = |code: NodeRef<'a>| match (holds(&self.subject, code), holds(&self.guard, code)) {
            _ if holds(&self.fails, code) => true,
            (true, true) if code.is_broken() => true,
            (true, true) => !self.walk(context, code, Helpers::Closures).is_empty(),
            (incurs, meets) => incurs || meets,
        };
        let interest = Interest { matchers: &[&self.subject, &self.guard, &self.fails], kind: Sought::Either };
        let baseline = context.diff.map(|diff| diff.old.identity());
        let key = hash_of(("unbalanced", interest.key(), context.guesses, context.scope.key(), baseline));
        context.reaches_one_that(key, interest, function, &is_unbalanced)
    }

    /// All that a caller who passes nothing of interest can learn from running a function. `None` past a limit.
    pub fn outcomes<'a>(&self, context: Context<'_, 'a>, function: NodeRef<'a>) -> Option<FxHashSet<Ending>> {
        let summary = self.summarise(context, function, Helpers::All)?;
        let outcome = |state: &State| Ending {
            has_run_it: !state.facts.is_empty(),
            result: matches!(state.leaving, Leaving::Returned(_)).then_some(state.result.truth),
        };
        Some(summary.outcomes.iter().map(outcome).collect())
    }

    fn walk<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>, helpers: Helpers) -> Vec<Breach> {
        let too_complex = || vec![Breach::doubtful(Vec::new(), Doubt::TooComplex)];
        self.summarise(context, root, helpers).map_or_else(too_complex, |summary| self.conclude(&summary, helpers))
    }

    fn summarise<'a>(&self, context: Context<'_, 'a>, root: NodeRef<'a>, helpers: Helpers) -> Option<Arc<Summary>> {
        self.walker(context, root, helpers).settle_root(root)
    }

    fn walker<'w, 'a>(&'w self, context: Context<'w, 'a>, root: NodeRef<'a>, helpers: Helpers) -> Walker<'w, 'a> {
        let (subject, guard) = (
            self.subject.variables(context.view, root.language()),
            self.guard.variables(context.view, root.language()),
        );
        Walker {
            context,
            rule: self,
            helpers,
            matchers: self.matchers().into_iter().chain([&self.fails]).collect(),
            shared_variables: subject.into_iter().filter(|name| guard.contains(name)).collect(),
            key: hash_of(("path summary", self.key(), helpers, context.key(), context.route)),
            summaries: Summaries::default(),
            passed: Vec::new(),
            entrance: Entrance::default(),
            fuel: FUEL,
        }
    }

    /// Equal for rules that say the same.
    fn key(&self) -> u64 {
        let goal = match &self.goal {
            Goal::Require { when, checked, unchanged } => hash_of((when.key(), checked, unchanged)),
            Goal::OnlyIf(flag) | Goal::After { on_success: flag } => u64::from(*flag),
            Goal::OnlyAfter => 0,
        };
        hash_of((std::mem::discriminant(&self.goal), goal, self.subject.key(), self.guard.key(), self.fails.key()))
    }

    /// Whether obligations count on some way out.
    fn minds(&self, outcome: &State) -> bool {
        !matches!(self.goal, Goal::After { on_success: true }) || outcome.is_success()
    }

    /// Adds the faults that show only where the root is left.
    fn conclude(&self, summary: &Summary, helpers: Helpers) -> Vec<Breach> {
        let mut breaches = summary.breaches.clone();
        for outcome in &summary.outcomes {
            match (&self.goal, outcome.leaving) {
                (Goal::Require { .. }, Leaving::Returned(exit))
                    if outcome.facts.is_empty() && outcome.result.truth != Truth::Err =>
                {
                    Breach { exit: Some(exit), hint: outcome.hint, ..Breach::at(Vec::new()) }.add_to(&mut breaches);
                }
                (Goal::Require { .. }, Leaving::Returned(exit))
                    if outcome.result.truth != Truth::Err && heeding::goes_on(outcome, &summary.outcomes) =>
                {
                    let hint = outcome.hint.map(|(place, _)| (place, Hint::Failed));
                    Breach { exit: Some(exit), hint, ..Breach::at(Vec::new()) }.add_to(&mut breaches);
                }
                // A helper that fails with an obligation leaves it to a caller that goes on.
                (Goal::After { .. }, _) if matches!(helpers, Helpers::Closures) || self.minds(outcome) => {
                    unmet(outcome, &mut breaches);
                }
                _ => {}
            }
        }
        breaches
    }
}

/// Reports each trigger that is still waiting for its required code as a function is left.
fn unmet(outcome: &State, breaches: &mut Vec<Breach>) {
    if let Leaving::Returned(exit) | Leaving::Thrown(exit) = outcome.leaving {
        for fact in outcome.facts.iter().filter(|fact| !fact.chain.is_empty()) {
            Breach { exit: Some(exit), hint: outcome.hint, ..Breach::at(fact.chain.to_vec()) }.add_to(breaches);
        }
    }
}

/// Which of the helpers that reach a match are followed.
#[derive(Clone, Copy, Hash)]
enum Helpers {
    All,
    /// Those that reach the subject, or any other match within so many calls.
    NearGuards(u8),
    Unbalanced,
    /// None but the function's own closures.
    Closures,
}

struct Walker<'w, 'a> {
    helpers: Helpers,
    context: Context<'w, 'a>,
    rule: &'w PathRule,
    /// Everything that makes a helper worth following, the subject first.
    matchers: Vec<&'w Matcher>,
    /// The `$VARIABLES` that must be the same code in the subject and in its guard.
    shared_variables: Vec<SmolStr>,
    /// All that a summary depends on, besides its entry.
    key: u64,
    summaries: Summaries,
    /// The parameters of the active helpers, with what was passed for them.
    passed: Vec<(NodePtr, NodeRef<'a>)>,
    entrance: Entrance,
    fuel: usize,
}
