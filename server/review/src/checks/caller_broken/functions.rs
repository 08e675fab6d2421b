//! Uses of a function that is gone, or that can no longer be called as it was.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_semantic::names::{Aliases, Callee, Definition};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Node};

use super::signature::{accepts_old_calls, misfit, results};
use super::{CHECK, HELP, Users, access, classes, origin, twin, whole_lineage, wildcards};
use crate::checks::name_unresolved::is_common_member;
use crate::context::Context;
use crate::findings::{Details, head_location};
use crate::words::contains_folded;

/// A function whose old calls may no longer work.
struct Break<'a> {
    old: NodeRef<'a>,
    new: Option<NodeRef<'a>>,
    /// The name that its callers use.
    name: &'a str,
    /// It no longer has that name in that place.
    is_gone: bool,
}

pub fn stale_calls(context: &Context<'_>, users: &Users<'_, '_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for broken in breaks(context).iter().inspect(|_| leave_if_cancelled()) {
        let files = possible_callers(context, broken, users);
        context.new.prefetch(&files);
        for module in files.into_iter().filter_map(|file| context.new.module(file).ok()) {
            let other_names: Vec<_> = Aliases::at_top_of(module).of(broken.name).collect();
            let is_named = |name: &str| name == broken.name || other_names.iter().any(|alias| alias == name);
            let uses = module
                .descendants()
                .filter(|node| ast::last_name(*node).is_some_and(is_named) && !node.has(Flags::BINDS));
            let uses = uses
                .map(|node| module.at(node))
                .filter(|code| code.node.file().error_in(ast::statement_of(code.node).span()).is_none());
            findings.extend(uses.filter_map(|code| Some(finding(broken, code, fault(context, broken, code)?))));
        }
    }
    findings
}

fn breaks<'a>(context: &Context<'a>) -> Vec<Break<'a>> {
    let diff = context.diff;
    let edited = context.functions.iter().filter_map(|change| Some((change.old?, change.new)));
    // A function that only moved, or only has other modifiers, is not among the changed ones.
    let moved = diff.pairing.touched.iter();
    let moved = moved.map(|&(old, new)| (context.old.code(old), context.new.code(new))).filter(|(old, new)| {
        old.path != new.path
            || access::is_changed(old.node, new.node)
            || (old.has(Flags::CONSTRUCTS) && function::owner(old.node) != function::owner(new.node))
    });
    let moved = moved.map(|(old, new)| (old, Some(new)));
    let (mut breaks, mut seen) = (Vec::new(), FxHashSet::default());
    for (old, new) in edited.chain(moved).filter(|(old, _)| function::is_unit(old.node)) {
        let class = function::class_of(old.node).filter(|_| old.has(Flags::CONSTRUCTS));
        let Some(name) = class.map(Node::text).or(function::name(old.node)) else { continue };
        let is_gone = new.is_none_or(|new| {
            function::label(new.node) != function::label(old.node)
                || (new.path != old.path && old_address(context, old, new).is_some())
        });
        let is_reshaped = new.is_some_and(|new| {
            !accepts_old_calls(old.node, new.node)
                || results(old.node) != results(new.node)
                || access::is_changed(old.node, new.node)
        });
        // A class can be made without a constructor of its own.
        let is_gone = is_gone && class.is_none_or(|class| !classes::is_still_declared(context, old.at(class)));
        if (is_gone || is_reshaped) && seen.insert(old.ptr()) {
            breaks.push(Break { old, new, name, is_gone });
        }
    }
    breaks
}

/// For a function that moved, a word that its old importers must have. `None` if it is imported as before.
fn old_address(context: &Context<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> Option<SmolStr> {
    let address = |code: NodeRef<'_>, view: &View<'_>| {
        let mut parts = view.program.module_name(code.file);
        parts.extend(function::owner(code.node).map(SmolStr::from));
        parts
    };
    let (before, after) = (address(old, &context.old), address(new, &context.new));
    let gone = before.iter().rfind(|part| !after.contains(part));
    gone.or(before.last().filter(|_| before != after)).cloned()
}

/// The wanted files that have the words of a stale call.
fn possible_callers(context: &Context<'_>, broken: &Break<'_>, users: &Users<'_, '_>) -> Vec<FileId> {
    /// In more files than this, a method's name is so common that only those that also name its class are read.
    const COMMON: usize = 100;
    let (view, old, program) = (&context.new, broken.old, context.new.program);
    let data = old.language().data();
    let is_near = |file: FileId| folder_of(program.path(file)) == folder_of(old.path);
    // Where a folder is a package, what is not public stays within it.
    let is_local = !old.has(Flags::PUBLIC) && !data.reexports && !data.implicit_receiver;
    let mut files = users.files(old, broken.name, is_local.then(|| program.in_folder(folder_of(old.path)).collect()));
    let is_common = || view.mentioning(broken.name).len() > COMMON;
    let address = broken.new.filter(|new| new.path != old.path).and_then(|new| old_address(context, old, new));
    let owner = function::owner(old.node);
    files.retain(|&file| {
        address.as_ref().is_none_or(|word| is_near(file) || view.mentions(file, word))
            && owner.is_none_or(|owner| is_near(file) || view.mentions(file, owner) || !is_common())
    });
    files
}

/// What is wrong with a use of the function's name, if that is certain.
fn fault<'a>(context: &Context<'a>, broken: &Break<'a>, name: NodeRef<'a>) -> Option<String> {
    let call = call::of_callee(name.node);
    let is_import = name.parent().is_some_and(|parent| parent.is(Kind::Import));
    let is_expectation = |with: Node<'_>| {
        ast::With::of(with).resources().flat_map(Node::descendants).any(|each| contains_folded(each.text(), "raises"))
    };
    let expects_failure =
        name.ancestors().any(|each| each.is(Kind::With) && (context.is_test(name) || is_expectation(each)));
    if is_import || expects_failure {
        return None;
    }
    match context.new.callable(name) {
        // A class that is only named, as for its static method, is not constructed.
        Callee::Function(new) if new.has(Flags::CONSTRUCTS) && call.is_none() => None,
        Callee::Function(new) if Some(new) == broken.new => match access::misuse(context, name, broken.old, new) {
            Some(misuse) => Some(misuse.to_owned()),
            None => misfit(context, name.at(call?), broken.old, new),
        },
        Callee::Unknown | Callee::Outside if broken.is_gone => {
            let earlier = twin(context, name, |each| context.old.callable(each) == Callee::Function(broken.old))?;
            is_surely_missing(context, broken, earlier, name).then(|| match broken.new {
                Some(new) if new.has(Flags::CONSTRUCTS) && function::owner(new.node) != Some(broken.name) => {
                    format!("is now called `{}`", function::owner(new.node).unwrap_or_default())
                }
                Some(new) if !new.has(Flags::CONSTRUCTS) && function::name(new.node) != Some(broken.name) => {
                    format!("is now called `{}`", function::label(new.node))
                }
                Some(new) => format!("has moved to {}", new.path),
                None => "has been removed".to_owned(),
            })
        }
        _ => None,
    }
}

/// A name that no longer resolves may still work in ways that cannot be followed. This rules those out.
fn is_surely_missing<'a>(context: &Context<'a>, broken: &Break<'a>, earlier: NodeRef<'a>, name: NodeRef<'a>) -> bool {
    let (view, old) = (&context.new, broken.old);
    let data = &old.language().data().project().calls;
    let may_supply = |scope: Node<'_>| {
        scope.descendants().any(|node| match node.kind() {
            Kind::Name if node.has(Flags::BINDS) => {
                node.text() == broken.name && function::enclosing(node).is_none() && !is_stale_import(node, name.node)
            }
            Kind::Function | Kind::Class | Kind::Export if node.text() == broken.name => {
                !node.is(Kind::Function) || function::owner(node) == function::owner(old.node)
            }
            // A key offers the name only where an object can stand for the module or the function's owner.
            Kind::Pair if ast::Pair::of(node).key().text() == broken.name => {
                let is_owned = function::holder(old.node).is_some_and(|holder| holder.is(Kind::Pair));
                is_owned || node.ancestors().nth(1).is_some_and(|each| each.is(Kind::Export))
            }
            Kind::Spread => node.ancestors().nth(1).is_some_and(|each| each.is(Kind::Export)),
            Kind::Assign => ast::last_name(ast::Assign::of(node).target()) == Some(broken.name),
            Kind::Function | Kind::Name | Kind::Member => data.fallbacks.iter().any(|each| each == node.text()),
            _ => false,
        })
    };
    let home = view.program.file(old.path).and_then(|file| view.module(file).ok());
    let is_bare = name.is(Kind::Name);
    let is_built_in = data.built_ins.iter().any(|each| each == broken.name)
        && (function::owner(old.node).is_some() || (is_bare && name.outline.variable(name.node).is_none()));
    let may_still_offer = |home: NodeRef<'_>| {
        !home.node.file().errors().is_empty() || wildcards(home) > wildcards(old) || may_supply(home.node)
    };
    let is_redirected =
        || wildcards(name) > wildcards(earlier) || origin(name).is_some_and(|it| Some(it) != origin(earlier));
    let is_a_field = || {
        let fields =
            name.ancestors().filter_map(ast::Class::cast).flat_map(ast::Class::members).filter_map(ast::Let::cast);
        is_bare
            && old.language().data().implicit_receiver
            && fields.into_iter().any(|it| it.target().text() == broken.name)
    };
    // Names are resolved through an optional value or a result, which may be the one that has this method.
    let may_be_a_wrappers =
        !is_bare && old.language().data().error_values && is_common_member(old.language(), broken.name);
    if is_built_in || may_be_a_wrappers || is_a_field() || home.is_some_and(may_still_offer) || is_redirected() {
        return false;
    }
    if function::owner(old.node).is_none() || old.has(Flags::CONSTRUCTS) {
        return true;
    }
    let class = match ast::member(name.node).map(|(object, _)| view.resolve(name.at(object))) {
        Some(Definition::Class(class) | Definition::Instance(class)) => class,
        Some(Definition::Value(object)) => {
            return object.is(Kind::Record) && !object.children().any(|each| each.is(Kind::Spread));
        }
        None => match name.ancestors().find(|each| each.is(Kind::Class)) {
            Some(class) => name.at(class),
            None => return false,
        },
        _ => return false,
    };
    // A method of an interface may have a default, and a decorator may generate the method.
    let declared = function::class_of(old.node);
    let decorators = |it: Node<'_>| ast::Decorated::of(it).decorator_list().size();
    let is_generated =
        declared.is_some_and(|before| !before.has(Flags::EXTENSION) && decorators(before) < decorators(class.node));
    let implements =
        declared.is_some_and(|before| before.has(Flags::EXTENSION) && ast::Class::of(before).bases().next().is_some());
    let is_own = broken.new.is_some_and(|new| new.path == old.path) || !old.has(Flags::PUBLIC);
    !is_generated
        && !implements
        && whole_lineage(view, class).map_or(is_own, |all| !all.iter().any(|each| may_supply(each.node)))
}

fn is_stale_import(binding: Node<'_>, name: Node<'_>) -> bool {
    std::ptr::eq(binding.file(), name.file()) && binding.parent().is_some_and(|parent| parent.is(Kind::Import))
}

fn finding(broken: &Break<'_>, name: NodeRef<'_>, fault: String) -> Finding {
    let label = if broken.old.has(Flags::CONSTRUCTS) && broken.is_gone {
        broken.name.to_owned()
    } else {
        function::label(broken.old.node)
    };
    let finding = CHECK
        .finding(
            head_location(name.at(call::of_callee(name.node).unwrap_or(name.node))),
            format!("`{label}` {fault}, and this still uses the old form"),
        )
        .help(HELP);
    match broken.new {
        Some(new) => finding.related(new.name_location(), "the function as it is now"),
        None => finding.removed_name(broken.old),
    }
}
