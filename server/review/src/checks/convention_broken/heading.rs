//! Habits of how a function is introduced: its guards, its decorators and its name.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::behaviour::literals::is_markup;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::routes;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::CHECK;
use super::siblings::{Tally, may_become_habit, survey};
use crate::context::{Context, own_code};
use crate::findings::{Details, head_location};
use crate::guards::{self, Guard, guard_at};
use crate::lexicon::LEXICON;
use crate::product::words::words;
use crate::product::{callee_name, is_decorated, result_of, steps_of};

/// A decorator or a protective step.
#[derive(Clone, Copy)]
struct Mark<'a> {
    name: &'a str,
    code: NodeRef<'a>,
    guard: Option<Guard<'a>>,
}

fn decorators(function: NodeRef<'_>) -> impl Iterator<Item = Mark<'_>> {
    function::wrappers(function.node).into_iter().filter_map(move |wrapper| {
        let named = if wrapper.is(Kind::Call) { call::callee(wrapper) } else { wrapper };
        Some(Mark { name: ast::last_name(named)?, code: function.at(named), guard: guard_at(function.at(wrapper)) })
    })
}

/// Only a function's first statements are looked at, which is where a guard stands.
fn marks(function: NodeRef<'_>) -> Vec<Mark<'_>> {
    const OPENING: usize = 3;
    let plain = &function.language().data().project().habits.plain_decorators;
    let opening = steps_of(function.node).into_iter().take(OPENING);
    let heads = opening.flat_map(|statement| statement.descendants_until(|each| each.is(Kind::Block)));
    let parameters = function::parameters(function.node).flat_map(Node::descendants);
    let guards = parameters.chain(heads).filter_map(|node| guard_at(function.at(node)));
    let guards = guards.filter(|guard| guard.purpose != Purpose::Escaping).map(|guard| Mark {
        name: guard.name,
        code: guard.code,
        guard: Some(guard),
    });
    decorators(function).filter(|mark| !plain.iter().any(|each| each == mark.name)).chain(guards).collect()
}

/// Whether others call a function as they call its siblings, as opposed to a helper or a special method.
fn is_entry(function: NodeRef<'_>) -> bool {
    let is_private = function::name(function.node)
        .is_none_or(|name| name.starts_with(['_', '#']) || LEXICON.habits.special_methods.has(name));
    !is_private && !function.flags().intersects(Flags::CONSTRUCTS | Flags::GETTER)
}

pub fn missing_guard<'a>(context: &Context<'a>, new: NodeRef<'a>) -> Option<Finding> {
    let kind = |function: NodeRef<'_>| {
        (function.flags() & (Flags::PUBLIC | Flags::STATIC), function::owner(function.node).is_some())
    };
    let own = marks(new);
    let lacks = |mark: &Mark<'_>| own.iter().all(|each| each.name != mark.name);
    let votes = |seen: &[(NodeRef<'a>, Vec<Mark<'a>>)], mark: &Mark<'_>| -> Vec<bool> {
        seen.iter().map(|(_, marks)| marks.iter().any(|each| each.name == mark.name)).collect()
    };
    let candidates = |seen: &[(NodeRef<'a>, Vec<Mark<'a>>)]| -> Vec<Mark<'a>> {
        seen.iter().take(3).flat_map(|(_, marks)| marks.iter().copied()).filter(lacks).collect()
    };
    let is_in_new_file = context.diff.old_file(new.file).is_none();
    let (seen, scope) = survey(
        context,
        Some(new).filter(|new| is_entry(*new))?,
        |sibling| (is_entry(sibling) && kind(sibling) == kind(new)).then(|| (sibling, marks(sibling))),
        |seen| {
            (seen.is_empty() && is_in_new_file)
                || candidates(seen).iter().any(|mark| may_become_habit(votes(seen, mark)))
        },
    )?;
    let habits = candidates(&seen).into_iter().map(|mark| (mark, Tally::of(votes(&seen, &mark), scope)));
    let mut habits: Vec<_> = habits.filter(|(_, tally)| tally.is_habit()).collect();
    habits.sort_by_key(|(mark, _)| mark.guard.is_none());
    let (mark, tally) = habits.into_iter().find(|(mark, _)| !has_equivalent(context, new, mark))?;
    if is_helper(context, new, &seen.iter().map(|(sibling, _)| *sibling).collect::<Vec<_>>()) {
        return None;
    }
    let message =
        format!("`{}` lacks `{}`, which {} have", function::label(new.node), mark.name, tally.phrase("functions"));
    Some(CHECK.finding(new.name_location(), message).help(format!("Add `{}`, as its siblings do.", mark.name)))
}

/// Whether a function has a step with the same purpose, a decorator of the same family, or a guarded helper.
fn has_equivalent<'a>(context: &Context<'a>, new: NodeRef<'a>, habit: &Mark<'a>) -> bool {
    let object = |mark: &Mark<'_>| ast::member(mark.code.node).map(|(object, _)| object.fingerprint());
    let is_kin = |own: Mark<'_>| {
        (object(&own).is_some() && object(&own) == object(habit)) || words(own.name).last() == words(habit.name).last()
    };
    match &habit.guard {
        Some(habit) => guards::reached(&context.new, new)
            .iter()
            .any(|own| own.is_same_step(habit) || (own.can_replace(habit) && own.purpose != Purpose::Validation)),
        None => decorators(new).any(is_kin),
    }
}

/// A function that other product code of its file calls, or that takes nothing of what its siblings all take.
fn is_helper<'a>(context: &Context<'a>, new: NodeRef<'a>, siblings: &[NodeRef<'a>]) -> bool {
    let name = function::name(new.node);
    let is_called = new.calls().any(|each| {
        ast::last_name(call::callee(each.node)) == name
            && !new.contains(each.node)
            && !context.is_test(each)
            && context.new.targets(each).functions.contains(&new.ptr())
    });
    let first = |function: &NodeRef<'a>| {
        function::parameters(function.node).next().map(|parameter| ast::Param::of(parameter).target().text())
    };
    let shared =
        siblings.first().and_then(first).filter(|shared| siblings.iter().all(|each| first(each) == Some(shared)));
    let is_plain = function::wrappers(new.node).is_empty() && function::owner(new.node).is_none();
    is_called || (is_plain && shared.is_some() && first(&new) != shared)
}

/// New routes that lack the middleware which the other routes of their file have.
pub fn unguarded_routes<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Vec<Finding> {
    let routes = |unit: NodeRef<'a>| own_code(unit).filter(|code| is_route(code.node));
    let guards = |route: NodeRef<'a>| -> Vec<Guard<'a>> {
        let nodes = route.descendants_until(|each| each.is(Kind::Function)).filter(|node| *node != route.node);
        nodes.filter_map(|node| guard_at(route.at(node))).collect()
    };
    let is_same =
        |a: Node<'_>, b: Node<'_>| callee_name(a) == callee_name(b) && routes::path_of(a) == routes::path_of(b);
    let siblings: Vec<NodeRef<'a>> = old.into_iter().flat_map(routes).collect();
    let added =
        routes(new).filter(|route| !siblings.is_empty() && !siblings.iter().any(|each| is_same(each.node, route.node)));
    let findings = added.filter(|route| context.is_new(*route)).filter_map(|route| {
        let mut own = guards(route);
        own.extend(
            call::callback(route.node).into_iter().flat_map(Node::descendants).filter_map(|it| guard_at(route.at(it))),
        );
        let candidates = siblings
            .iter()
            .take(3)
            .flat_map(|each| guards(*each))
            .filter(|habit| !own.iter().any(|each| each.can_replace(habit)));
        let tally = |habit: &Guard<'a>| {
            Tally::of(siblings.iter().map(|each| guards(*each).iter().any(|guard| guard.is_same_step(habit))), "file")
        };
        let (habit, tally) = candidates.map(|habit| (habit, tally(&habit))).find(|(_, tally)| tally.is_habit())?;
        let message = format!(
            "the route `{}` lacks `{}`, which {} have",
            routes::path_of(route.node)?,
            habit.name,
            tally.phrase("routes")
        );
        Some(CHECK.finding(head_location(route), message).help(format!("Add `{}`, as its siblings do.", habit.name)))
    });
    findings.collect()
}

fn is_route(call: Node<'_>) -> bool {
    routes::path_of(call).is_some()
        && call::receiver(call).is_some()
        && !LEXICON.habits.installing.has(callee_name(call))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Snake,
    Camel,
    Pascal,
    /// One word, which fits both.
    Neutral,
}

fn style(function: NodeRef<'_>) -> Option<Style> {
    let name = function::name(function.node).filter(|_| !function.has(Flags::CONSTRUCTS))?.trim_matches('_');
    let has_humps = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_capitalised = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    match (name.contains('_'), has_humps) {
        (false, _) if is_capitalised && !function.language().data().project().habits.capitals_export => {
            Some(Style::Pascal)
        }
        (true, false) if name.contains(char::is_lowercase) => Some(Style::Snake),
        (false, true) => Some(Style::Camel),
        (false, false) => Some(Style::Neutral),
        // Constants, and names such as `visit_Name`, follow rules of their own.
        _ => None,
    }
}

/// A component, a constructor, a decorator or a factory, which is named as a class is.
fn is_like_a_class(function: NodeRef<'_>) -> bool {
    let is_free = function::owner(function.node).is_none();
    let gives_code =
        function::returns(function.node).any(|exit| matches!(result_of(exit).kind(), Kind::Function | Kind::Class));
    // What a call makes of a function, such as a schema, need not be one.
    let names_it = |part: Node<'_>| Some(part.text()) == function::name(function.node);
    gives_code
        || function.root().descendants().any(|each| each.is(Kind::Decorator) && each.descendants().any(names_it))
        || (function::holder(function.node).is_some() && !function::wrappers(function.node).is_empty())
        || function
            .descendants()
            .any(|each| is_markup(each) || (is_free && each.is(Kind::Name) && each.text() == "this"))
}

pub fn odd_name<'a>(context: &Context<'a>, new: NodeRef<'a>) -> Option<Finding> {
    const FEWEST_TELLING: usize = 5;
    let own = style(new).filter(|style| *style != Style::Neutral)?;
    // The name of a method that overrides another, or of a key in a table, is not the author's choice.
    let overrides = || {
        function::class_of(new.node).is_some_and(|class| {
            ast::Class::of(class).bases().next().is_some()
                && (class.has(Flags::EXTENSION)
                    || is_decorated(new.node)
                    || context.new.bases(new.at(class)).is_empty())
        })
    };
    if function::holder(new.node).is_some_and(|holder| holder.is(Kind::Pair)) {
        return None;
    }
    let is_in_new_file = context.diff.old_file(new.file).is_none();
    let is_promising = |seen: &[Style]| {
        may_become_habit(seen.iter().map(|each| *each != own))
            && (seen.iter().any(|each| ![own, Style::Neutral].contains(each))
                || (is_in_new_file && !seen.contains(&own)))
    };
    let (seen, scope) =
        survey(context, Some(new).filter(|_| own != Style::Pascal || !is_like_a_class(new))?, style, is_promising)?;
    let tally = Tally::of(seen.iter().map(|each| *each != own), scope);
    let count = |style| seen.iter().filter(|each| **each == style).count();
    let others = [(Style::Pascal, "PascalCase"), (Style::Snake, "snake_case"), (Style::Camel, "camelCase")];
    let (usual, telling) = others
        .into_iter()
        .filter(|(style, _)| *style != own)
        .map(|(style, name)| (name, count(style)))
        .max_by_key(|(_, count)| *count)?;
    // Components and constructors have helpers beside them, and a word in lower case tells against a capital.
    let is_telling = match own {
        Style::Pascal => telling > 0,
        _ => telling >= FEWEST_TELLING && usual != "PascalCase",
    };
    let message =
        format!("`{}` is not named in {usual}, as {} are", function::name(new.node)?, tally.phrase("functions"));
    (tally.is_habit() && is_telling && !overrides())
        .then(|| CHECK.finding(new.name_location(), message).help(format!("Rename it in {usual}.")))
}
