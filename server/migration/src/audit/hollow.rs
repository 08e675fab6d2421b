//! `hollow`: new code is a stub where the old did work.

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{FileId, NodeRef};
use uphold_diff::{hunks, is_paired_kind};
use uphold_engine::report::Location;
use uphold_engine::{Finding, Severity};
use uphold_grammars::stack::Stack;
use uphold_semantic::steps::{result_of, subject};
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{call, excerpt, function};
use uphold_syntax::{Flags, Kind, Node};

use super::api::parameter_types;
use super::printing::only_prints;
use super::stubs::{self, Pretence};
use super::work::did_work;
use crate::MigrationContext;
use crate::context::{modules, was};
use crate::layout::{Layout, lies_in, words};
use crate::names::{self, folded};

/// Words in the names of calls that declare a test.
const TEST_CASES: Vocabulary = Vocabulary("it test specify scenario run");
const HELP: &str = "port what the old code did";

struct Unit<'a> {
    code: NodeRef<'a>,
    owner: String,
    module: String,
}

type ByName<'a> = FxHashMap<String, Vec<Unit<'a>>>;

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let (old_roots, new_roots) =
        (modules(context.diff.old, &context.old_code), modules(context.diff.new, &context.new_code));
    let (old, new) = (by_name(&old_roots), by_name(&new_roots));
    let (unread, view) = (unread_functions(context), context.diff.new.view());
    let judge = |code| stubs::judge(&view, code).or_else(|| only_prints(&view, code).then_some(Pretence::Prints));
    let mut findings = Vec::new();
    for (name, unit) in new.iter().flat_map(|(name, units)| units.iter().map(move |unit| (name, unit))) {
        let is_exempt =
            || stubs::may_be_empty(unit.code) || (context.is_test(unit.code) && is_stand_in(unit.code.node));
        let Some(stub) = judge(unit.code).filter(|_| !is_exempt()) else { continue };
        let earlier = context.diff.old_function(unit.code.ptr()).map(|place| context.diff.old.view().code(place));
        let namesakes = nearest(context, unit, old.get(name));
        let olds = match earlier {
            Some(earlier) if !context.old_code.contains(&earlier.file) => continue,
            Some(earlier) if namesakes.is_empty() => vec![earlier],
            _ => namesakes,
        };
        let has_working_twin = nearest(context, unit, new.get(name))
            .iter()
            .any(|it| *it != unit.code && function::body(it.node).is_some() && judge(*it).is_none());
        let is_lost = match &olds[..] {
            [] => stub == Pretence::Unfinished && (unread.contains(name) || unread.contains(&format!("get{name}"))),
            olds => olds.iter().all(|old| did_work(context, *old, unit.code, stub)),
        };
        if is_lost && !has_working_twin {
            let mut finding = context.error("hollow", unit.code.name_location(), message(unit.code, stub), HELP);
            finding.related.extend(olds.first().map(|old| was(*old, "the old one did work")));
            findings.push(finding);
        }
    }
    findings.extend(context.new_code.iter().flat_map(|&file| unread_stubs(context, file, &old)));
    findings.extend(empty_files(context, &old_roots, &new_roots, &new));
    findings.extend(super::why_unread(context).map(|cause| {
        let message = format!("only stubs that say they are stubs were looked for, because {cause}");
        let finding = context.error(
            Finding::UNKNOWN,
            context.migration.place.location.clone(),
            message,
            "let probes compare the two states",
        );
        Finding { severity: Severity::Info, ..finding }
    }));
    findings
}

/// Whether a function is a callback that a test sets up, such as a route, and is not itself a test.
fn is_stand_in(function: Node<'_>) -> bool {
    let declares_a_test = |taker: Node<'_>| {
        let callee = call::callee(taker);
        TEST_CASES.occurs_in(&call::dotted(if callee.is(Kind::Call) { call::callee(callee) } else { callee }))
    };
    !function::is_unit(function) && call::taking(function).is_some_and(|taker| !declares_a_test(taker))
}

fn by_name<'a>(roots: &[NodeRef<'a>]) -> ByName<'a> {
    let mut found = ByName::default();
    for code in roots.iter().flat_map(|root| root.functions()).filter(|it| is_paired_kind(it.node)) {
        let title = || {
            call::taking(code.node).map(|it| call::argument(it, 0)).filter(|it| it.is(Kind::String)).map(|it| it.text())
        };
        let Some(name) = function::name(code.node).filter(|_| function::is_unit(code.node)).or_else(title) else {
            continue;
        };
        let owner = folded(function::owner(code.node).unwrap_or_default());
        // One language's getter is another's property.
        let name = folded(name);
        let key = name.strip_prefix("get").filter(|rest| !rest.is_empty() && !owner.is_empty()).unwrap_or(&name);
        found.entry(key.to_owned()).or_default().push(Unit { code, owner, module: names::module(code.path) });
    }
    found
}

/// Those of some namesakes that could be the same function: of the same class, and if possible of the same module.
fn nearest<'a>(context: &MigrationContext<'_>, unit: &Unit<'_>, namesakes: Option<&Vec<Unit<'a>>>) -> Vec<NodeRef<'a>> {
    let fits = |other: &&Unit<'_>| {
        (other.owner == unit.owner || other.owner.is_empty() || unit.owner.is_empty())
            && context.is_test(other.code) == context.is_test(unit.code)
    };
    let types = parameter_types(unit.code);
    let rank = |other: &Unit<'_>| {
        let theirs = parameter_types(other.code);
        (other.owner == unit.owner, other.module == unit.module, theirs.len() == types.len(), theirs == types)
    };
    let fitting = || namesakes.into_iter().flatten().filter(fits);
    let best = fitting().map(rank).max();
    fitting().filter(|other| Some(rank(other)) == best).map(|other| other.code).collect()
}

fn message(function: NodeRef<'_>, stub: Pretence) -> String {
    let last = stubs::live_steps(function).unwrap_or_default().pop();
    let result =
        last.filter(|it| matches!(it.kind(), Kind::Return | Kind::Tail)).and_then(|it| result_of(it).present());
    let what = match (stub, result) {
        (Pretence::Unfinished, _) => "says that it is not implemented".to_owned(),
        (Pretence::Prints, _) => "only prints".to_owned(),
        (Pretence::NoWork, Some(result)) => format!("only returns `{}`", excerpt(result)),
        (Pretence::NoWork, None) if last.is_some_and(|it| it.is(Kind::Throw)) => "always fails".to_owned(),
        (Pretence::NoWork, None) => "does nothing".to_owned(),
    };
    format!("{} is a stub: it {what}", subject(function.node))
}

/// The folded names that stand before a parenthesis in retired code that Uphold does not parse.
fn unread_functions(context: &MigrationContext<'_>) -> FxHashSet<String> {
    let view = context.diff.old.view();
    let names = |file: FileId| {
        let (layout, text) = (Layout::of(&view, file), view.text(file).map_or("", |text| text.as_str()));
        let called = words(text)
            .filter(|(at, word)| text[at + word.len()..].starts_with('(') && !lies_in(&layout.comments, *at));
        called.map(|(_, word)| folded(word)).collect::<Vec<_>>()
    };
    context.unread_files().into_iter().flat_map(names).collect()
}

/// In new code that Uphold does not parse, a marker such as `TODO()` on or just below the line that names a function.
fn unread_stubs(context: &MigrationContext<'_>, file: FileId, old: &ByName<'_>) -> Vec<Finding> {
    let (program, view) = (context.diff.new, context.diff.new.view());
    let is_unread = program.language(file).is_none() && Stack::of_path(program.path(file)).is_some();
    let Some(text) = is_unread.then(|| view.text(file).ok()).flatten() else { return Vec::new() };
    let layout = Layout::of(&view, file);
    let in_code =
        words(text.as_str()).filter(|(at, _)| !lies_in(&layout.comments, *at) && !lies_in(&layout.strings, *at));
    let (mut findings, mut latest) = (Vec::new(), None);
    for (at, word) in in_code {
        let line = text.line_of(at as u32);
        if let Some(units) = old
            .get(&folded(word))
            .or_else(|| old.get(folded(word).strip_prefix("get")?))
            .filter(|_| text.as_str()[at + word.len()..].starts_with('('))
        {
            // With more declarations of a name than before, the stub may be one that the new stack asks for.
            let keyword = text.as_str()[..at].split_whitespace().next_back().unwrap_or_default();
            let declarations = text.as_str().matches(&format!("{keyword} {word}(")).count();
            let in_module = units.iter().filter(|unit| unit.module == names::module(program.path(file))).count();
            latest = (declarations <= in_module.max(1)).then_some((word, line, units));
        } else if (word == "TODO" || word.starts_with("NotImplemented"))
            && let Some((name, start, units)) = latest.take().filter(|(_, start, _)| line <= start + 1)
            && units.iter().all(|unit| stubs::judge(&context.diff.old.view(), unit.code).is_none())
        {
            let message = format!("`{name}` is a stub: it says that it is not implemented");
            findings.push(context.error("hollow", hunks::line_location(program, file, start), message, HELP));
        }
    }
    findings
}

/// New files that have a retired one's name and no code, while its functions went nowhere.
fn empty_files(
    context: &MigrationContext<'_>,
    old_roots: &[NodeRef<'_>],
    new_roots: &[NodeRef<'_>],
    new: &ByName<'_>,
) -> Vec<Finding> {
    let is_empty = |root: &&NodeRef<'_>| {
        root.children().all(|it| it.is(Kind::String) || (it.is(Kind::Import) && it.has(Flags::INERT | Flags::WILDCARD)))
    };
    let finding = |root: &NodeRef<'_>| {
        let old = old_roots.iter().find(|old| {
            context.retired_files.contains(&old.file) && names::module(old.path) == names::module(root.path)
        })?;
        let lost = by_name(&[*old]);
        let message = format!("this file has no code, and the functions of {} went nowhere else", old.path);
        (!lost.is_empty() && lost.keys().all(|name| !new.contains_key(name)))
            .then(|| context.error("hollow", Location::file(root.path), message, HELP))
    };
    new_roots.iter().filter(is_empty).filter_map(finding).collect()
}
