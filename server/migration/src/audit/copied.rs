//! `copied`: a retired function survives with only its names, comments and layout changed.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use uphold_contract::Term;
use uphold_db::NodeRef;
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_semantic::behaviour::literals::{is_literal, is_named_constant};
use uphold_semantic::steps::{result_of, statements, subject};
use uphold_syntax::ast::{self, assignment, function};
use uphold_syntax::{Kind, Node};

use super::{body_of, outlines};
use crate::context::{modules, was};
use crate::{MigrationContext, names};

const FEWEST_STATEMENTS: usize = 5;

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let Some(term) = context.term(&Term::ForbidCopies) else { return Vec::new() };
    let view = context.diff.old.view();
    let in_files = modules(context.diff.old, &context.retired_files).into_iter().flat_map(NodeRef::functions);
    let retired = in_files.chain(context.retired_callees().into_iter().map(|place| view.code(place)));
    let mut by_start = FxHashMap::<u64, Vec<(NodeRef<'_>, Vec<Node<'_>>)>>::default();
    for original in retired.filter(|it| is_substantial(body_of(*it))) {
        let steps = statements(body_of(original));
        by_start.entry(skeleton(steps[0])).or_default().push((original, steps));
    }
    let mut findings = Vec::new();
    for root in modules(context.diff.new, &context.changed).into_iter().filter(|_| !by_start.is_empty()) {
        let earlier = context.diff.old_file(root.file).filter(|file| !context.retired_files.contains(file));
        let had = earlier
            .and_then(|file| view.module(file).ok())
            .map(|it| copies(context, it, &by_start))
            .unwrap_or_default();
        let is_old = |original: NodeRef<'_>, copy: NodeRef<'_>| {
            // A function that a retired pattern calls is its own copy until it is renamed.
            had.iter().any(|(each, old)| {
                *each == original && (*old != original || function::label(old.node) == function::label(copy.node))
            })
        };
        for (original, copy) in
            copies(context, root, &by_start).into_iter().filter(|(original, copy)| !is_old(*original, *copy))
        {
            let message = format!("{} is a copy of {} in the retired code", subject(copy.node), subject(original.node));
            let at = if copy.is(Kind::Function) {
                copy.name_location()
            } else {
                hunks::line_location(context.diff.new, root.file, 1)
            };
            let mut finding = context.migration.finding("copied", Some(term), at, message);
            finding.related.insert(0, was(original, "the original"));
            findings.push(Finding { help: Some("use what the migration adopts in its place".to_owned()), ..finding });
        }
    }
    findings.dedup_by(|left, right| left.location == right.location);
    findings.extend(outlines::finding(context, term));
    findings
}

/// Each original that a file repeats, with the function that holds its statements, among others or alone.
fn copies<'o, 'n>(
    context: &MigrationContext<'_>,
    root: NodeRef<'n>,
    by_start: &FxHashMap<u64, Vec<(NodeRef<'o>, Vec<Node<'o>>)>>,
) -> Vec<(NodeRef<'o>, NodeRef<'n>)> {
    let mut found = Vec::new();
    for block in root.descendants().filter(|it| matches!(it.kind(), Kind::Block | Kind::Module)) {
        let steps = statements(block);
        for start in 0..steps.len() {
            let candidates = by_start.get(&skeleton(steps[start])).into_iter().flatten();
            let holder = function::enclosing(block).map_or(root, |it| root.at(it));
            let mut same = candidates.filter(|(original, own)| {
                // Giving a file its types is a port.
                let is_port = context.is_adopted(root.path) || names::module(root.path) == names::module(original.path);
                let is_typed = is_port
                    && holder.language() != original.language()
                    && root.descendants().any(|it| it.is(Kind::Type));
                !is_typed && steps.get(start..start + own.len()).is_some_and(|theirs| is_renamed(own, theirs))
            });
            found.extend(same.next().map(|(original, _)| (*original, holder)));
        }
    }
    found
}

fn substance(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_noise = |node: Node<'_>| {
        matches!(node.kind(), Kind::Type | Kind::Missing) || (node.is(Kind::String) && ast::is_statement(node))
    };
    node.descendants_until(is_noise).filter(move |node| !is_noise(*node))
}

/// Whether a body has enough statements, apart from those that only list data.
fn is_substantial(body: Node<'_>) -> bool {
    let is_data = |value: Node<'_>| is_literal(value) || is_named_constant(value);
    let lists_data = |step: &Node<'_>| match step.kind() {
        Kind::Return | Kind::Tail => is_data(result_of(*step)),
        Kind::Call => {
            ast::Call::of(*step).callee().is(Kind::Member)
                && step.children().count() > 2
                && step.children().skip(1).all(is_data)
        }
        _ => assignment(*step).is_some_and(|(_, value)| is_data(value)),
    };
    let steps: Vec<Node<'_>> = substance(body).filter(|it| ast::is_statement(*it) && !it.is(Kind::Block)).collect();
    let logic = steps.iter().filter(|it| !lists_data(it)).count();
    steps.len() >= FEWEST_STATEMENTS && logic >= 3 && logic * 3 > steps.len()
}

fn is_name(node: Node<'_>) -> bool {
    let is_key = node.is(Kind::String) && node.parent().and_then(ast::Pair::cast).is_some_and(|it| it.key() == node);
    matches!(
        node.kind(),
        Kind::Name | Kind::Member | Kind::Function | Kind::Class | Kind::Loop | Kind::Break | Kind::Continue
    ) || is_key
}

/// A hash of everything but the names.
fn skeleton(step: Node<'_>) -> u64 {
    substance(step)
        .fold(0, |hash, node| FxBuildHasher.hash_one((hash, node.kind(), if is_name(node) { "" } else { node.text() })))
}

/// The same structure, with each name changed in one way throughout, and most of what it calls on other code kept.
fn is_renamed(ours: &[Node<'_>], theirs: &[Node<'_>]) -> bool {
    let (mut renames, mut kept, mut foreign) = (FxHashMap::default(), 0, 0);
    let mut pairs = ours.iter().flat_map(|it| substance(*it)).zip(theirs.iter().flat_map(|it| substance(*it)));
    ours.iter().zip(theirs).all(|(ours, theirs)| skeleton(*ours) == skeleton(*theirs))
        && pairs.all(|(before, after)| {
            if before.is(Kind::Member) && ast::call::of_callee(before).is_some() {
                (kept, foreign) = (kept + usize::from(before.text() == after.text()), foreign + 1);
            }
            !before.is(Kind::Name) || *renames.entry(before.text()).or_insert(after.text()) == after.text()
        })
        && (foreign < 3 || kept * 2 >= foreign)
}
