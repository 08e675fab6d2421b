//! Whether a call still fits the function that it names.

use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::{twin, whole_lineage};
use crate::context::Context;
use crate::lexicon::LEXICON;
use crate::product::is_decorated;

/// Whether the parameters are the old ones, with at most some optional ones after them.
pub fn accepts_old_calls(old: Node<'_>, new: Node<'_>) -> bool {
    let by_name = old.file().language().data().named_arguments;
    let name = |parameter: Node<'_>| ast::Param::of(parameter).target().fingerprint();
    let mut added = function::parameters(new);
    let is_kept = |before: Node<'_>| {
        added.next().is_some_and(|after| {
            let is_renamed = !by_name && function::parameters(old).all(|each| name(each) != name(after));
            (name(before) == name(after) || is_renamed)
                && before.flags() - Flags::OPTIONAL == after.flags() - Flags::OPTIONAL
                && (function::is_optional(after) || !function::is_optional(before))
        })
    };
    function::parameters(old).all(is_kept) && added.all(function::is_optional)
}

pub fn misfit<'a>(context: &Context<'a>, call: NodeRef<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> Option<String> {
    let data = &new.language().data().project().calls;
    if let Some(count) = results(new.node).filter(|count| Some(*count) != results(old.node))
        && taken(call.node).is_some_and(|taken| taken != count && Some(taken) == results(old.node))
    {
        return Some(format!("now returns {count} value{}", if count == 1 { "" } else { "s" }));
    }
    let is_spread = |argument: Node<'_>| {
        argument.is(Kind::Spread) || (data.spreads_results && argument.is(Kind::Call) && call.children().count() == 2)
    };
    let wrappers = |function: NodeRef<'a>| {
        function::wrappers(function.node).into_iter().map(Node::fingerprint).collect::<Vec<_>>()
    };
    let mut namesakes =
        new.functions().filter(|each| *each != new && function::label(each.node) == function::label(new.node));
    let may_be_inherited =
        data.overloads && !new.has(Flags::CONSTRUCTS) && may_inherit(&context.new, new, function::name(new.node)?);
    if call::arguments(call.node).any(is_spread)
        || wrappers(old) != wrappers(new)
        || function::holder(new.node).is_some_and(|holder| {
            ast::Let::cast(holder).is_some_and(|it| it.declared_type().is_some() || it.value() != Some(new.node))
        })
        || namesakes.any(|each| call::fits(call.node, each.node))
        || may_be_inherited
        || !call::fits(call.node, old.node)
    {
        return None;
    }
    let is_unchecked =
        |code: NodeRef<'_>| data.unchecked_in.iter().any(|extension| code.path.rsplit('.').next() == Some(extension));
    let (before, after) = (call::bind(call.node, old.node), call::bind(call.node, new.node));
    let name = |parameter: Node<'a>| ast::Param::of(parameter).target().text();
    let is_stale = || twin(context, call, |_| true).is_some();
    let shifted = before.iter().find_map(|(argument, was)| {
        let (_, is) = after.iter().find(|(each, _)| each == argument)?;
        let has = |function: NodeRef<'a>, wanted: Node<'a>| {
            function::parameters(function.node).any(|each| name(each) == name(wanted))
        };
        // An argument that bears the new parameter's name was meant for it all along.
        let is_meant = ast::last_name(*argument) == Some(name(*is));
        (name(*was) != name(*is)
            && !name(*was).is_empty()
            && !is.has(Flags::REST)
            && !argument.is(Kind::Pair)
            && !is_meant
            && (has(new, *was) || has(old, *is)))
        .then_some((*was, *is))
    });
    let missing = function::parameters(new.node)
        .find(|each| !function::is_optional(*each) && after.iter().all(|(_, bound)| bound != each));
    let surplus = call::arguments(call.node).find(|each| after.iter().all(|(bound, _)| bound != each));
    match (missing, surplus, shifted) {
        (Some(_), ..) if has_defaults_in_a_prototype(&context.new, new) => None,
        (Some(missing), ..) if !is_unchecked(new) || is_relied_on(missing, new) => {
            Some(format!("now needs `{}`", ast::Param::of(missing).target().source()))
        }
        (_, Some(surplus), _) if !is_unchecked(new) => Some(format!("no longer takes `{}`", ast::excerpt(surplus))),
        (.., Some((was, is))) if is_stale() && !data.overloads => {
            Some(format!("now takes `{}` where it took `{}`", name(is), name(was)))
        }
        _ => None,
    }
}

fn has_defaults_in_a_prototype(view: &View<'_>, function: NodeRef<'_>) -> bool {
    let (name, start) = (function.text(), format!("{}(", function.text()));
    let has_one = |code: Node<'_>| {
        let parameters = code.text().split_once(&start).and_then(|(_, rest)| rest.rsplit_once(')'));
        code.is(Kind::Type) && parameters.is_some_and(|(list, _)| list.contains('='))
    };
    let is_in = |file: &FileId| view.module(*file).is_ok_and(|module| module.descendants().any(has_one));
    !function.language().data().headers.is_empty() && view.mentioning(name).iter().any(is_in)
}

/// Whether a function would go wrong without a parameter: it uses it, and never asks whether it is there.
fn is_relied_on(parameter: Node<'_>, function: NodeRef<'_>) -> bool {
    let name = ast::Param::of(parameter).target().text();
    let uses = || {
        function::body(function.node)
            .into_iter()
            .flat_map(Node::descendants)
            .filter(|each| each.is(Kind::Name) && each.text() == name)
    };
    let asks = |parent: Node<'_>| {
        matches!(parent.kind(), Kind::If | Kind::Not | Kind::Or | Kind::And | Kind::Unary | Kind::Spread)
            || parent.text() == "=="
            || parent.source().contains("?.")
    };
    let is_read = uses().filter_map(Node::parent).any(|parent| parent.is(Kind::Member));
    let is_used = is_read || (uses().next().is_some() && !LEXICON.calls.usually_optional.has(name));
    ast::Param::of(parameter).target().is(Kind::Record) || (is_used && !uses().filter_map(Node::parent).any(asks))
}

/// Whether a base of a method's class has that name. One that cannot be read may, if the method is annotated.
fn may_inherit<'a>(view: &View<'a>, method: NodeRef<'a>, name: &str) -> bool {
    let Some(class) = function::class_of(method.node) else { return false };
    let declares = |base: &NodeRef<'a>| !view.methods(*base, Some(name)).is_empty();
    match whole_lineage(view, method.at(class)) {
        Some(all) => all[1..].iter().any(declares),
        None => is_decorated(method.node) || view.bases(method.at(class)).iter().any(declares),
    }
}

/// How many values a function returns, in a language where a caller must take them all.
pub fn results(function: Node<'_>) -> Option<usize> {
    let written = ast::type_text(function);
    let mut depth = 0;
    let commas = written.trim_end_matches([',', ')']).chars().filter(|each| {
        depth += i32::from("([{".contains(*each)) - i32::from(")]}".contains(*each));
        *each == ',' && depth == 1 && written.starts_with('(')
    });
    let count = usize::from(!written.is_empty()) + commas.count();
    function.file().language().data().project().calls.spreads_results.then_some(count)
}

/// How many values the code around a call takes from it, where that is plain.
fn taken(call: Node<'_>) -> Option<usize> {
    let parent = call.parent()?;
    match ast::assignment(parent) {
        Some((target, _)) => Some(if target.is(Kind::List) { target.children().count() } else { 1 }),
        None if parent.is(Kind::Return) => results(function::enclosing(call)?),
        None => matches!(parent.kind(), Kind::Binary | Kind::Not | Kind::List | Kind::Pair | Kind::Member).then_some(1),
    }
}
