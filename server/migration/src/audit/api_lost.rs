//! `api-lost`: a public function or type is gone.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use uphold_contract::{Subject, Term};
use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Flags, Kind, Node};

use super::api::{Item, Reach, Role, is_default_export, is_required_by_base, items, reach_of};
use super::offered::Offered;
use crate::MigrationContext;
use crate::context::modules;
use crate::layout::words;
use crate::names::{self, folded};

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let Some(term) = context.term(&Term::PreserveApi) else { return Vec::new() };
    let (before, after) = compared_files(context);
    let (mut promised, new_roots) = (promised(context, &before), modules(context.diff.new, &after));
    let mut offered = Offered::by(context, &after);
    promised.retain(|item| !offered.take(item));
    let changes_language = |item: &Item<'_>| {
        offered.has_unread_code()
            || new_roots.iter().any(|root| root.language().folder() != item.code.language().folder())
    };
    promised.retain(|item| !(offered.has(item) || (is_a_namespace(item) && changes_language(item))));
    promised.retain(|item| !is_internal_method(context, item, &new_roots));

    // A class that is gone takes its methods with it.
    let types: Vec<(FileId, &str)> =
        promised.iter().filter(|it| it.role == Role::Type).map(|it| (it.code.file, it.code.text())).collect();
    promised.retain(|item| !types.contains(&(item.code.file, item.owner)));
    let mut seen = FxHashSet::default();
    promised.retain(|item| seen.insert((item.code.file, item.code.id())));
    let mut findings: Vec<Finding> = promised.iter().map(|item| finding(context, term, item, &new_roots)).collect();
    findings.extend(super::why_unread(context).map(|cause| {
        let message = format!("cannot tell whether the API is preserved, because {cause}");
        context.at_term(Finding::UNKNOWN, term, message, "have a person compare the two")
    }));
    findings
}

/// The files of the old state that make promises, and those of the new state that may keep them.
fn compared_files(context: &MigrationContext<'_>) -> (BTreeSet<FileId>, BTreeSet<FileId>) {
    let (diff, mut before) = (context.diff, context.old_code.clone());
    // When files are swapped, other code may change for reasons of its own. When a library is, all in scope counts.
    if context.migration.retired().any(|(_, it)| !matches!(it, Subject::Files(_))) {
        let touched =
            diff.pairing.files.iter().filter_map(|pair| pair.old).filter(|&file| context.old.is_in_scope(file));
        before.extend(touched.filter(|&file| !diff.new_file(file).is_some_and(|new| context.is_regenerated(new))));
    }
    let adopted = diff.new.files().filter(|&file| context.is_adopted(diff.new.path(file)));
    let successors = before.iter().filter_map(|&file| diff.new_file(file));
    let after = successors.chain(context.changed.iter().copied()).chain(adopted);
    let after = after.filter(|&file| !context.new.roles.is_test(diff.new.path(file))).collect();
    (before, after)
}

/// The functions and types that other code could use by name.
fn promised<'a>(context: &MigrationContext<'a>, files: &BTreeSet<FileId>) -> Vec<Item<'a>> {
    let view = context.diff.old.view();
    let is_library = |root: &NodeRef<'_>| !context.is_test(*root) && reach_of(&view, *root) != Reach::Private;
    let libraries = modules(context.diff.old, files).into_iter().filter(is_library);
    let mut promised: Vec<Item<'a>> = libraries.flat_map(|root| items(&view, root, Reach::Public)).collect();
    promised.retain(|it| it.role != Role::Other && it.name != "main" && !it.code.has(Flags::CONSTRUCTS));
    promised.retain(|it| it.name == "default" || !is_default_export(it.code));
    // The library that is retired takes the methods with it that its interfaces asked for.
    promised.retain(|it| context.retired_files.contains(&it.code.file) || !is_required_by_base(it.code));
    promised
}

fn finding(context: &MigrationContext<'_>, term: usize, item: &Item<'_>, new_roots: &[NodeRef<'_>]) -> Finding {
    let label = match (item.owner, item.name) {
        ("", "default") => "the default export".to_owned(),
        ("", name) => format!("`{name}`"),
        (owner, name) => format!("`{owner}.{name}`"),
    };
    let old = if item.code.is(Kind::Let) { item.code.location() } else { item.code.name_location() };
    let message = format!("{label} of {} was public, and is gone", item.code.path);
    // It may be hidden in code that does not parse.
    let hiding = new_roots.iter().find_map(|root| {
        let (source, text) = (root.node.file(), root.node.file().text());
        let mut errors = source.errors().iter().map(|it| text.line_span(text.line_of(it.start)).cover(*it));
        errors.any(|span| words(text.slice(span)).any(|(_, it)| folded(it) == folded(item.name))).then_some(root.path)
    });
    let (kind, message) = match hiding {
        Some(path) => {
            (Finding::UNKNOWN, format!("cannot tell whether {label} is preserved, because {path} has a syntax error"))
        }
        None => ("api-lost", message),
    };
    let at = context
        .diff
        .new_file(item.code.file)
        .map_or(old.clone(), |_| context.diff.where_it_was(item.code.file, old.line));
    let finding = context.migration.finding(kind, Some(term), at, message);
    let removed =
        Some(uphold_diff::hunks::removed_lines(item.code.path, item.code.node.file().text(), old.line..old.line + 1));
    Finding { removed, help: Some("port it, and keep it public".to_owned()), ..finding }
}

/// A class of static methods needs no counterpart in a language that has free functions.
fn is_a_namespace(item: &Item<'_>) -> bool {
    let Some(class) = ast::Class::cast(item.code.node) else { return false };
    let mut methods = class.members().filter(|it| it.is(Kind::Function) && !it.has(Flags::CONSTRUCTS));
    methods.clone().next().is_some() && methods.all(|method| method.has(Flags::STATIC))
}

/// Whether a method was public only because its language had no way to say otherwise, or because a base class calls it.
fn is_internal_method(context: &MigrationContext<'_>, item: &Item<'_>, new_roots: &[NodeRef<'_>]) -> bool {
    let Some(old_class) = function::class_of(item.code.node) else { return false };
    let is_successor = |root: &&NodeRef<'_>| {
        names::module(root.path) == names::module(item.code.path)
            && root.language().folder() == item.code.language().folder()
    };
    let Some(root) = new_roots.iter().find(is_successor) else { return false };
    let is_use = |node: &Node<'_>| node.is(Kind::Member) && node.text() == item.name;
    let is_owner = |function: &NodeRef<'_>| function::name(function.node) == Some(item.owner);
    let became_a_function =
        ast::Class::of(old_class).bases().next().is_some() && root.functions().any(|it| is_owner(&it));
    let is_same = |it: &NodeRef<'_>| function::label(it.node) == function::label(item.code.node);
    let view = context.diff.old.view();
    let is_used_outside = || {
        let users = view.mentioning(item.name);
        let nodes = users.iter().filter_map(|&file| view.module(file).ok()).flat_map(|root| root.descendants());
        let receivers = &item.code.language().data().receivers;
        nodes.filter(is_use).any(|it| receivers.iter().all(|receiver| receiver != ast::Member::of(it).object().text()))
    };
    let was_hidden = root.language() != item.code.language()
        && root.functions().any(|it| is_same(&it))
        && root.descendants().any(|it| is_use(&it));
    became_a_function || (was_hidden && !is_used_outside())
}
