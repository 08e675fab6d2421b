//! Whether what a function lost is done by other code, or went with a declaration.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::calls::Reference;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::helpers::helper_at;
use super::values::name_of;
use super::{Difference, Otherwise, Version, What};
use crate::{Diff, is_paired_kind, owner_of};

/// How many calls away from a function its callers and helpers are searched, and how many of those are read.
const MAX_DISTANCE: usize = 2;
const MAX_READ: usize = 60;

/// Where else the lost code is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    /// In a helper of the function, in all its callers, or in code that the change mounts for all.
    OnEveryPath,
    /// The change adds it to some other function.
    Somewhere,
}

/// A changed function or module: its old version, if it has one, and its new one.
type Unit<'a> = (Option<NodeRef<'a>>, NodeRef<'a>);

pub struct Elsewhere<'e, 'a> {
    diff: Diff<'a>,
    new: &'e View<'a>,
    units: Vec<Unit<'a>>,
    is_test: &'e dyn Fn(NodeRef<'a>) -> bool,
    /// For each name, the units that mention it more often than they did.
    gainers: OnceCell<FxHashMap<&'a str, Vec<usize>>>,
    retired: OnceCell<FxHashSet<&'a str>>,
}

impl<'e, 'a> Elsewhere<'e, 'a> {
    pub fn new(
        diff: Diff<'a>,
        new: &'e View<'a>,
        units: Vec<Unit<'a>>,
        is_test: &'e dyn Fn(NodeRef<'a>) -> bool,
    ) -> Self {
        Elsewhere { diff, new, units, is_test, gainers: OnceCell::new(), retired: OnceCell::new() }
    }

    /// Where the new state has what a function of it lost.
    pub fn find(&self, lost: &Difference<'a>, unit: NodeRef<'a>) -> Option<Move> {
        let names = marks_of(lost);
        let gainers = names.first().and_then(|name| self.gainers().get(name)).into_iter().flatten();
        let gains_all =
            |at: &&usize| names.iter().all(|name| self.gainers().get(name).is_some_and(|it| it.contains(at)));
        let gainers = Vec::from_iter(gainers.filter(gains_all).map(|&at| self.units[at].1).filter(|it| *it != unit));
        let is_distinct = lost.what != What::Step || call::arguments(lost.code.node).next().is_some();
        let is_about_control =
            is_distinct && matches!(lost.what, What::Test { .. } | What::Step | What::Region | What::Annotation);
        let has_it = |other: NodeRef<'a>| gainers.contains(&other) || (is_about_control && does(other, lost, &names));
        // A helper that always did the like does it for other values, unless it is given these.
        // Its lock or transaction covers only its own work.
        let is_about_values = matches!(lost.what, What::Test { .. } | What::Step);
        let has_it_now =
            |(helper, is_given)| if is_given && is_about_values { has_it(helper) } else { gainers.contains(&helper) };
        let is_on_every_path = self.calls_through_changes(unit, &gainers)
            || gainers.iter().any(|&other| self.is_central(other, unit))
            || self.helpers(unit, lost).into_iter().any(has_it_now)
            || self.do_all_callers(unit, &has_it, MAX_DISTANCE);
        if !names.is_empty() && is_on_every_path {
            Some(Move::OnEveryPath)
        } else {
            gainers.first().map(|_| Move::Somewhere)
        }
    }

    /// Whether lost code uses a function, class, field or constant that the change takes away.
    pub fn is_retired(&self, lost: &Difference<'a>) -> bool {
        // A step goes with the flag that it stood under, but a handler is not about what it reports with.
        let branches = lost.site.ancestors().filter_map(ast::If::cast).filter(|_| lost.what == What::Step);
        let own = Some(lost.site.node).filter(|_| lost.what != What::Handler);
        let mut parts = own.into_iter().chain(branches.map(ast::If::condition)).flat_map(Node::descendants);
        parts.any(|part| is_mark(lost.site.at(part)) && self.retired().contains(part.text()))
    }

    /// Whether the change takes away the parameter or the field that a lost operand was for.
    pub fn is_no_longer_taken(&self, lost: &Difference<'a>) -> bool {
        let callee = name_of(lost.whole).filter(|_| lost.whole.is(Kind::Call));
        let count = |it: NodeRef<'a>| function::parameters(it.node).count();
        let is_callee = |new: NodeRef<'a>| callee.is_some() && function::known_as(new.node) == callee;
        // Outside code still takes what it took.
        let is_outside = |call: NodeRef<'a>| call.is(Kind::Call) && self.new.targets(call).functions.is_empty();
        let is_passed_on = |pair: ast::Pair<NodeRef<'a>>| pair.key().text() == pair.value().text();
        let is_retired = |pair: ast::Pair<NodeRef<'a>>| {
            self.retired().contains(pair.key().node.text())
                && !(is_passed_on(pair) && lost.effect.is_some_and(is_outside))
        };
        ast::Pair::cast(lost.code).is_some_and(is_retired)
            || self.units.iter().any(|&(old, new)| is_callee(new) && old.is_some_and(|old| count(old) > count(new)))
    }

    fn gainers(&self) -> &FxHashMap<&'a str, Vec<usize>> {
        self.gainers.get_or_init(|| {
            let mut gainers = FxHashMap::<_, Vec<_>>::default();
            for (at, &(old, new)) in self.units.iter().enumerate() {
                let mut counts = FxHashMap::<&str, i32>::default();
                for (unit, weight) in old.map(|old| (old, -1)).into_iter().chain([(new, 1)]) {
                    let marks = own_code(unit).filter(|it| is_mark(*it) || it.is(Kind::String) || is_long_number(*it));
                    marks.for_each(|mark| *counts.entry(mark.node.text()).or_default() += weight);
                }
                counts
                    .into_iter()
                    .filter(|(_, count)| *count > 0)
                    .for_each(|(name, _)| gainers.entry(name).or_default().push(at));
            }
            gainers
        })
    }

    fn retired(&self) -> &FxHashSet<&'a str> {
        self.retired.get_or_init(|| {
            let (old, files) = (self.diff.old.view(), &self.diff.pairing.files);
            let before = files.iter().filter_map(|pair| old.module(pair.old?).ok()).filter(|it| !(self.is_test)(*it));
            let after = files.iter().filter_map(|pair| self.new.module(pair.new?).ok());
            let kept: FxHashSet<&str> = after.flat_map(declared_names).collect();
            before.flat_map(declared_names).filter(|name| !kept.contains(name)).collect()
        })
    }

    /// Whether a function calls one of some others by name, through any number of changed functions.
    fn calls_through_changes(&self, unit: NodeRef<'a>, others: &[NodeRef<'a>]) -> bool {
        let mut by_name = FxHashMap::<&str, Vec<NodeRef<'a>>>::default();
        for &(_, new) in self.units.iter().filter(|_| !others.is_empty()) {
            function::name(new.node).into_iter().for_each(|name| by_name.entry(name).or_default().push(new));
        }
        let mut pending = vec![unit];
        while let Some(caller) = pending.pop().filter(|_| !by_name.is_empty()) {
            let names = own_code(caller).filter(|it| it.is(Kind::Call)).filter_map(name_of);
            pending.extend(names.filter_map(|name| by_name.remove(name)).flatten().filter(|it| *it != unit));
            if pending.iter().any(|callee| others.contains(callee)) {
                return true;
            }
        }
        false
    }

    /// Code outside functions, and a function that is only handed on or found by its decorator, may run before any other.
    fn is_central(&self, other: NodeRef<'a>, unit: NodeRef<'a>) -> bool {
        if other.is(Kind::Module) || function::name(other.node).is_none() || other.contains(unit.node) {
            return true;
        }
        let references = self.new.references(other.ptr());
        let is_marked = !function::wrappers(other.node).is_empty() || other.has(Flags::CONSTRUCTS);
        let is_ordinary = |caller: NodeRef<'a>| !caller.is(Kind::Module) && !function::is_filter(caller.node);
        let is_called = references.iter().any(|it| matches!(it, Reference::Call(call) if !(self.is_test)(self.new.code(*call)) && is_ordinary(owner_of(self.new.code(*call)))));
        let is_a_sibling = function::wrappers(other.node).len() == function::wrappers(unit.node).len()
            && other.parent() == unit.parent()
            && references.is_empty();
        other.has(Flags::CONSTRUCTS) || (!is_called && !is_a_sibling && (is_marked || !references.is_empty()))
    }

    /// The functions that a function still calls, and theirs, each with whether it gets the variables of the lost code.
    fn helpers(&self, unit: NodeRef<'a>, lost: &Difference<'a>) -> Vec<(NodeRef<'a>, bool)> {
        let variables = |code: NodeRef<'a>| {
            code.descendants().filter(move |it| it.is(Kind::Name) && !is_mark(code.at(*it))).map(Node::text)
        };
        // A helper's failure ends its caller's work too. Its early return spares only its own.
        let can_stop_it = |call: NodeRef<'a>| {
            !matches!(lost.what, What::Test { otherwise, .. } if otherwise != Otherwise::Fails)
                || lost.effect.is_none_or(|effect| effect.contains(call.node) || call.id() < effect.id())
        };
        let is_given = |call: NodeRef<'a>| {
            can_stop_it(call) && variables(lost.site).all(|name| variables(call).any(|it| it == name))
        };
        let is_a_use = |it: &NodeRef<'a>| {
            let is_a_call = it.is(Kind::Call) && call::meaning(it.node).is_none() && name_of(*it) != name_of(lost.site);
            is_a_call || it.parent().is_some_and(|it| it.is(Kind::Decorator))
        };
        let (version, mut found, mut start) = (Version { view: self.new, unit }, vec![(unit, true)], 0);
        for distance in 0..MAX_DISTANCE {
            let uses = found[start..]
                .iter()
                .flat_map(|&(caller, has)| own_code(caller).filter(is_a_use).map(move |it| (it, has)));
            let uses = Vec::from_iter(uses.take(MAX_READ));
            start = found.len();
            for (call, has) in uses {
                let helper = helper_at(&version, call).map(|it| (it, has && (distance > 0 || is_given(call))));
                found.extend(helper.filter(|it| it.0 != unit && !found.contains(it)));
            }
        }
        found.split_off(1)
    }

    fn do_all_callers(&self, unit: NodeRef<'a>, has_it: &dyn Fn(NodeRef<'a>) -> bool, distance: usize) -> bool {
        if distance == 0 || !unit.is(Kind::Function) || function::name(unit.node).is_none() {
            return false;
        }
        let references = self.new.references(unit.ptr());
        let uses = references.iter().take(MAX_READ).map(|it| self.new.code(it.ptr())).filter(|it| !(self.is_test)(*it));
        let mut callers = uses.map(owner_of).filter(|caller| *caller != unit).peekable();
        callers.peek().is_some()
            && callers.all(|caller| has_it(caller) || self.do_all_callers(caller, has_it, distance - 1))
    }
}

fn own_code(unit: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let wrappers =
        function::wrappers(unit.node).into_iter().filter(move |it| !unit.contains(*it)).flat_map(Node::descendants);
    let inside = unit.node.descendants_until(|it| is_paired_kind(it) || it.is(Kind::Import));
    wrappers.chain(inside).map(move |it| unit.at(it))
}

/// Whether a node is a name that stays the same wherever its code moves.
fn is_mark(code: NodeRef<'_>) -> bool {
    let is_local = || code.outline.variable(code.node).is_some_and(|it| it.is_local());
    code.is(Kind::Member) || (code.is(Kind::Name) && !is_local() && !uphold_semantic::names::is_receiver(code))
}

fn is_long_number(code: NodeRef<'_>) -> bool {
    code.is(Kind::Number) && code.text().len() > 3
}

/// The names by which lost code is recognised in another function.
fn marks_of<'a>(lost: &Difference<'a>) -> Vec<&'a str> {
    let code = ast::Assign::cast(lost.code).map_or(lost.code, ast::Assign::target);
    if let Some(name) = name_of(code).filter(|_| code.is(Kind::Call) && !matches!(lost.what, What::Test { .. })) {
        return vec![name];
    }
    let parts = || code.descendants().map(|it| code.at(it));
    let is_outermost = |it: &NodeRef<'a>| it.parent().is_none_or(|it| !it.is(Kind::Member));
    let is_key = |it: &NodeRef<'a>| {
        it.is(Kind::String) && !it.text().is_empty() && it.parent().is_some_and(|it| !it.is(Kind::Template))
    };
    let marks = Vec::from_iter(
        parts()
            .filter(|it| {
                (is_mark(*it) && (it.is(Kind::Member) || is_outermost(it))) || is_key(it) || is_long_number(*it)
            })
            .map(|it| it.node.text()),
    );
    if !marks.is_empty() {
        return marks;
    }
    // A test of a plain variable is known by what it does when it fails.
    lost.whole
        .descendants()
        .map(|it| lost.whole.at(it))
        .filter(|it| is_key(it) || is_mark(*it))
        .map(|it| it.node.text())
        .take(3)
        .collect()
}

/// Whether a function makes a test or a step with these names, as it did before the change.
fn does<'a>(unit: NodeRef<'a>, lost: &Difference<'a>, names: &[&str]) -> bool {
    let has = |code: NodeRef<'a>, name: &str| {
        let is_a_text = lost.site.descendants().any(|it| it.is(Kind::String) && it.text() == name);
        let mut namesakes = code.descendants().filter(|it| it.text() == name && it.is(Kind::String) == is_a_text);
        namesakes.any(|it| !it.is(Kind::Name) || is_mark(code.at(it)))
    };
    let has_all = |code: NodeRef<'a>| names.iter().all(|name| has(code, name));
    match lost.what {
        What::Test { .. } => own_code(unit).any(|it| {
            ast::If::cast(it).is_some_and(|it| has_all(it.condition()) && it.condition().size() <= 3 * lost.code.size())
        }),
        // Another function's lock on its own object is not known to be this one.
        What::Region if lost.code.size() == 1 && !is_mark(lost.code) => false,
        _ => own_code(unit).any(|it| {
            it.kind() == lost.code.kind()
                && ast::shape(it.node, it.outline) == ast::shape(lost.code.node, lost.code.outline)
        }),
    }
}

fn declared_names(module: NodeRef<'_>) -> impl Iterator<Item = &str> {
    let is_imported = |name: Node<'_>| {
        name.parent().is_some_and(|it| it.is(Kind::Import))
            || ast::statement_of(name).descendants().take(60).any(|it| it.is(Kind::Load))
    };
    module.node.descendants().filter_map(move |node| match node.kind() {
        Kind::Function => function::name(node),
        Kind::Class => Some(node.text()),
        Kind::Name if node.has(Flags::BINDS) && !is_imported(node) => {
            let is_shared = module.outline.variable(node).is_none_or(|it| !it.is_local() || it.parameter().is_some());
            is_shared.then(|| node.text())
        }
        Kind::Assign => {
            let target = ast::Member::cast(ast::Assign::of(node).target())?;
            let is_in_a_constructor = function::enclosing(node).is_some_and(|it| it.has(Flags::CONSTRUCTS));
            is_in_a_constructor.then(|| target.text())
        }
        _ => None,
    })
}
