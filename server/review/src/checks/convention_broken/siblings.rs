//! Counting the baseline's functions around new code.

use uphold_db::NodeRef;
use uphold_syntax::ast::function;

use crate::context::Context;

const FEWEST: usize = 10;
const MOST_FILES: usize = 40;

/// How many siblings keep a habit, among those that it could apply to.
#[derive(Clone, Copy)]
pub struct Tally {
    pub keeping: usize,
    pub total: usize,
    pub scope: &'static str,
}

impl Tally {
    pub fn of(votes: impl IntoIterator<Item = bool>, scope: &'static str) -> Tally {
        let (keeping, total) =
            votes.into_iter().fold((0, 0), |(keeping, total), vote| (keeping + usize::from(vote), total + 1));
        Tally { keeping, total, scope }
    }

    pub fn is_habit(self) -> bool {
        self.keeping >= FEWEST && self.keeping * 100 >= self.total * 95
    }

    /// As in "12 of 12 functions in this file".
    pub fn phrase(self, things: &str) -> String {
        format!("{} of {} {things} in this {}", self.keeping, self.total, self.scope)
    }
}

/// What `observe` says of each sibling that it applies to, in the nearest scope that has enough of them.
///
/// A wider scope is read only while `is_promising` accepts what has been seen so far, so that a folder is not parsed
/// for code that is like its neighbours.
pub fn survey<'a, T>(
    context: &Context<'a>,
    code: NodeRef<'a>,
    observe: impl Fn(NodeRef<'a>) -> Option<T>,
    is_promising: impl Fn(&[T]) -> bool,
) -> Option<(Vec<T>, &'static str)> {
    let view = &context.old;
    let functions = |module: NodeRef<'a>| {
        module.functions().filter(|each| {
            function::enclosing(each.node).is_none()
                && function::body(each.node).is_some()
                && !function::is_test_only(each.node)
        })
    };
    let own_file = context.diff.old_file(code.file).and_then(|file| view.module(file).ok());
    let in_file = || own_file.into_iter().flat_map(functions);
    // A large file is given up as soon as too many of its functions dissent.
    let collect = |functions: &mut dyn Iterator<Item = NodeRef<'a>>| {
        let mut seen = Vec::new();
        for observation in functions.filter_map(&observe) {
            seen.push(observation);
            if seen.len() > FEWEST && seen.len().is_power_of_two() && !is_promising(&seen) {
                return None;
            }
        }
        Some(seen)
    };
    let owner = function::owner(function::unit_of(code.node));
    if owner.is_some() {
        let seen = collect(&mut in_file().filter(|each| function::owner(each.node) == owner))?;
        if seen.len() >= FEWEST || !is_promising(&seen) {
            return (seen.len() >= FEWEST).then_some((seen, "class"));
        }
    }
    let mut seen = collect(&mut in_file())?;
    if seen.len() >= FEWEST {
        return Some((seen, "file"));
    }
    for file in context.neighbours(code).take(MOST_FILES) {
        if !is_promising(&seen) {
            return None;
        }
        seen.extend(view.module(file).into_iter().flat_map(functions).filter_map(&observe));
    }
    Some((seen, "folder"))
}

/// Whether few enough siblings dissent for more of them to make a habit.
pub fn may_become_habit(votes: impl IntoIterator<Item = bool>) -> bool {
    let tally = Tally::of(votes, "");
    tally.total - tally.keeping <= tally.keeping.div_ceil(10)
}
