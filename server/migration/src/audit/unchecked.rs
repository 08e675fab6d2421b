//! `unchecked`: the new stack's checks are off.

use uphold_contract::{Subject, wildcard};
use uphold_db::NodeRef;
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_grammars::stack::Checker;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::file_name;
use uphold_syntax::{Node, Span};

use super::api::{conventions, declares_a_program};
use super::loosened;
use crate::MigrationContext;
use crate::context::modules;
use crate::names::{extension, stem};

pub const HELP: &str = "turn the check back on, and mend what it reports";

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for checker in Checker::all() {
        // A migration that adopts the checker itself is about every file that it changes.
        let is_adopted = context
            .migration
            .adopted()
            .any(|(_, it)| matches!(it, Subject::Dependency(name) if name.eq_ignore_ascii_case(&checker.name)));
        let roots = modules(context.diff.new, if is_adopted { &context.changed } else { &context.new_code });
        let own: Vec<NodeRef<'_>> =
            roots.iter().copied().filter(|it| checker.extensions.matches(extension(it.path))).collect();
        if own.is_empty() {
            continue;
        }
        findings.extend(own.iter().filter_map(|root| switched_off(context, checker, *root)));
        // Types are the migration's work only in files that came to this language.
        let is_converted = |root: &&NodeRef<'_>| {
            let earlier =
                context.diff.old_file(root.file).and_then(|file| Checker::of_path(context.diff.old.path(file)));
            earlier.is_none_or(|it| it.name != checker.name)
                && !context.is_test(**root)
                && !checker.declarations.matches(file_name(root.path))
        };
        let converted: Vec<NodeRef<'_>> = own.iter().filter(is_converted).copied().collect();
        let is_rewrite = context
            .retired_files
            .iter()
            .any(|&file| !checker.extensions.matches(extension(context.diff.old.path(file))));
        if is_rewrite {
            findings.extend(untyped(context, checker, &converted));
            findings.extend(silenced(context, checker, &converted));
        }
        let configurations =
            context.changed.iter().filter(|&&file| checker.files.matches(file_name(context.diff.new.path(file))));
        findings.extend(configurations.filter_map(|&file| loosened::in_settings(context, checker, file, &own)));
        findings.extend(loosened::by_deletion(context, checker, &converted));
        findings.extend(context.changed.iter().filter_map(|&file| loosened::by_flag(context, checker, file)));
    }
    findings
}

fn says(comment: &str, directives: &[String]) -> Option<String> {
    let text = comment.trim_start_matches(['/', '*', '#', '{', ' ', '\n']);
    let is_whole = |rest: &str| !rest.starts_with(|each: char| each.is_alphanumeric() || "[-_".contains(each));
    directives.iter().find(|directive| text.strip_prefix(directive.as_str()).is_some_and(is_whole)).cloned()
}

fn switched_off(context: &MigrationContext<'_>, checker: &Checker, root: NodeRef<'_>) -> Option<Finding> {
    let (source, text) = (root.node.file(), root.node.file().text());
    let first = root.children().next().map_or(text.as_str().len() as u32, |node| node.span().start);
    let comments = source.comments(Span { start: 0, end: first });
    let by_comment =
        comments.iter().find_map(|it| Some((text.line_of(it.span.start), says(it.text, &checker.directives)?)));
    let by_attribute = || {
        let mut lines = (1..).zip(text.as_str().lines()).map(|(number, line)| (number, line.replace(' ', "")));
        lines.find(|(_, line)| checker.attributes.iter().any(|attribute| wildcard::matches(attribute, line)))
    };
    // A module that only wraps generated code is excused in this way.
    let has_work = root.functions().next().is_some() || conventions(root).roots.iter().any(|it| it == stem(root.path));
    let (line, directive) = by_comment.or_else(|| by_attribute().filter(|_| has_work))?;
    let earlier =
        context.diff.old_file(root.file).filter(|&file| extension(context.diff.old.path(file)) == extension(root.path));
    let was_off = earlier
        .and_then(|file| context.diff.old.view().text(file).ok())
        .is_some_and(|it| it.as_str().contains(&directive));
    // A program that generates code is kept out of the build in this way.
    let is_generator = declares_a_program(root) && context.new_code.len() > 2;
    let message = format!("`{directive}` turns {}'s checks off for this whole file", checker.name);
    (!was_off && !is_generator)
        .then(|| context.error("unchecked", hunks::line_location(context.diff.new, root.file, line), message, HELP))
}

/// The parameters of a file's named functions.
#[derive(Default, Clone, Copy)]
struct Tally {
    all: usize,
    any: usize,
    /// With neither a type nor a default.
    bare: usize,
}

fn tally(checker: &Checker, root: NodeRef<'_>) -> (Tally, Option<Location>) {
    let is_alias = |name: &str| {
        root.children()
            .filter_map(ast::Let::cast)
            .any(|it| it.target().text() == name && it.declared_type().is_some_and(|it| checker.any.matches(it.text())))
    };
    let (mut tally, mut first) = (Tally::default(), None);
    for unit in root.functions().filter(|it| function::is_unit(it.node)) {
        // A function that is assigned to a typed name takes its types from there.
        let is_typed_outside = function::holder(unit.node)
            .is_some_and(|it| ast::Let::cast(it).is_none_or(|it| it.declared_type().is_some()));
        for parameter in function::parameters(unit.node) {
            let declared = ast::Param::of(parameter).declared_type().map(Node::text);
            let is_any = declared.is_some_and(|name| checker.any.matches(name) || is_alias(name));
            let is_bare = declared.is_none()
                && checker.needs_types
                && !is_typed_outside
                && ast::Param::of(parameter).default().is_none();
            tally = Tally {
                all: tally.all + 1,
                any: tally.any + usize::from(is_any),
                bare: tally.bare + usize::from(is_bare),
            };
            first = first.or((is_any || is_bare).then(|| root.at(parameter).location()));
        }
    }
    (tally, first)
}

/// Most of all parameters are `any`, or most of those of one file that holds much of the migration.
fn untyped(context: &MigrationContext<'_>, checker: &Checker, roots: &[NodeRef<'_>]) -> Option<Finding> {
    let tallies: Vec<(Tally, Option<Location>)> = roots.iter().map(|root| tally(checker, *root)).collect();
    let sum = |part: fn(&Tally) -> usize| tallies.iter().map(|(tally, _)| part(tally)).sum();
    let total = Tally { all: sum(|it| it.all), any: sum(|it| it.any), bare: sum(|it| it.bare) };
    let loose = |it: &Tally| it.any + it.bare;
    let is_mostly_any =
        |it: &Tally| (it.any >= 2 && it.any * 2 > it.all) || (loose(it) >= 3 && loose(it) * 10 >= it.all * 9);
    let (worst, at) = tallies.iter().max_by_key(|(tally, _)| loose(tally))?;
    let (counted, whose) = match is_mostly_any(&total) {
        true => (total, "the new code"),
        false if is_mostly_any(worst) && loose(worst) >= 4 && loose(worst) * 3 >= total.all => (*worst, "this file"),
        false => return None,
    };
    let any = checker.any.iter().next()?;
    let message = format!("{} of the {} parameters of {whose} are `{any}`", loose(&counted), counted.all);
    Some(context.error("unchecked", at.clone()?, message, "give them their real types"))
}

/// So many lines are excused that little is left to check.
fn silenced(context: &MigrationContext<'_>, checker: &Checker, roots: &[NodeRef<'_>]) -> Option<Finding> {
    let excused = roots.iter().filter(|_| !checker.line_directives.is_empty()).flat_map(|root| {
        let comments = root.node.file().comments(Span::from(0..root.node.file().text().as_str().len()));
        let excuses = comments.into_iter().filter(|it| says(it.text, &checker.line_directives).is_some());
        excuses.map(|it| Location::new(root.path, root.node.file().text(), it.span))
    });
    let excused: Vec<Location> = excused.collect();
    let units = roots.iter().flat_map(|root| root.functions()).filter(|it| function::is_unit(it.node)).count();
    let message = format!("{} comments turn {}'s checks off, in {units} functions", excused.len(), checker.name);
    (excused.len() >= 3 && excused.len() * 4 >= units * 3)
        .then(|| context.error("unchecked", excused[0].clone(), message, HELP))
}
