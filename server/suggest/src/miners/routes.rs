//! Middleware, guards and dependencies that decide who may call some routes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use uphold_contract::{RoutePattern, quoted};
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::routes::{Certainty, Middleware, Route, Selection};
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::{grouped, traits};
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::names::{self, Worth};
use crate::survey::Survey;
use crate::{Habit, spelling};

const MOST_PATTERNS: usize = 40;
const MOST_EXCEPTIONS: usize = 8;
/// A prefix with fewer routes says nothing of the next one that is added below it.
const FEWEST_BELOW_A_PREFIX: usize = 3;

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let view = survey.program.view();
    let all = view.routes();
    let routes: Vec<&Route> = all.iter().filter(|it| !it.path.contains('…')).collect();
    let steps = routes.iter().flat_map(|it| &it.before).filter(|it| it.certainty == Certainty::Sure);
    let distinct: BTreeMap<&Vec<NodePtr>, &Middleware> = steps.map(|it| (&it.spellings, it)).collect();
    // `allow(ADMIN)` says which right some routes need, and `allow(...)` that more of them need one.
    let with_any_arguments = |(pattern, worth): (String, Worth)| {
        let any = format!("{}(...)", pattern.split('(').next().unwrap_or_default());
        [(any, worth), (pattern, worth)]
    };
    let guards = grouped(distinct.values().filter_map(|it| guard(&view, it)).flat_map(with_any_arguments));
    let draft = |(pattern, worth): (String, Vec<Worth>)| {
        let matcher = Matcher::new([&pattern]).surely();
        let matching = distinct.values().filter(|it| it.is_matched_by(&view, &matcher));
        let matching: BTreeSet<Vec<NodePtr>> = matching.map(|it| it.spellings.clone()).collect();
        let keeps = |route: &Route| {
            let is_own = survey.files.binary_search(&route.site().file).is_ok();
            is_own && route.before.iter().any(|it| it.certainty == Certainty::Sure && matching.contains(&it.spellings))
        };
        let judged: Vec<(&Route, bool)> = routes.iter().map(|&it| (it, keeps(it))).collect();
        let mut covers = cover("", &judged);
        covers.sort_by_key(|it| Reverse(it.kept.len()));
        covers.truncate(MOST_PATTERNS);
        // A route whose path is computed might lie below any prefix, so it is left out by name.
        let patterns: Vec<RoutePattern> =
            covers.iter().filter_map(|it| RoutePattern::parse(&it.pattern).ok()).collect();
        let may_be_selected = |route: &Route| patterns.iter().any(|it| route.is_selected_by(it) != Selection::No);
        let computed: Vec<&Route> = all.iter().filter(|it| it.path.contains('…') && may_be_selected(it)).collect();
        if let Some(first) = covers.first_mut().filter(|_| computed.len() <= MOST_EXCEPTIONS) {
            first.exceptions.extend(computed);
        }
        heading(&view, &pattern, worth[0], &covers)
    };
    let drafts = guards.into_iter().map(draft).filter(|it| it.sites().len() >= 2);
    let drafts = grouped(drafts.map(|it| (it.id.clone(), it))).into_values().flat_map(best_spellings);
    let by_routes = grouped(drafts.map(|it| ((it.scope.routes.clone(), it.scope.except_routes.clone()), it)));
    by_routes.into_values().filter_map(joined).collect()
}

/// Of the drafts about one guard, those that cover the most routes. Of two with the same, the one that names a right.
fn best_spellings(mut drafts: Vec<Draft>) -> Vec<Draft> {
    const MOST_SPELLINGS: usize = 4;
    drafts.sort_by_key(|it| (Reverse(it.sites().len()), it.topic.ends_with("(...)")));
    drafts.dedup_by(|later, earlier| later.sites() == earlier.sites());
    drafts.truncate(MOST_SPELLINGS);
    for draft in drafts.iter_mut().skip(1) {
        let right =
            draft.topic.split_once('(').and_then(|(_, argument)| argument.rsplit('.').find(|it| words(it).count() > 0));
        if let Some(right) = right {
            draft.id = names::kebab(&format!("{right} on routes"));
        }
    }
    // Other kinds of draft go by a guard's name alone.
    if let Some(widest) = drafts.first_mut() {
        widest.topic = spelling::last_word(&widest.topic).to_owned();
    }
    drafts
}

/// One contract for the guards that the same routes have.
fn joined(mut drafts: Vec<Draft>) -> Option<Draft> {
    drafts.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    drafts.into_iter().reduce(|mut first, other| {
        first.claims.extend(other.claims);
        first
    })
}

/// A pattern for some middleware, if that checks who the caller is.
fn guard(view: &View<'_>, middleware: &Middleware) -> Option<(String, Worth)> {
    let spellings = || middleware.spellings.iter().map(|it| view.code(*it));
    let is_declared =
        |it: &NodeRef<'_>| it.is(Kind::Class) || (function::is_unit(it.node) && !function::is_method(it.node));
    let declared = spellings()
        .find(is_declared)
        .and_then(|it| Some(format!("{}(...)", function::name(it.node).or(Some(it.node.text()))?)));
    let by_name = |pattern: &String| names::worth_of_middleware(spelling::title(pattern));
    // `UseGuards(x)` and `Depends(x)` only carry what decides.
    let is_carrier = |outer: &NodeRef<'_>| {
        let mut arguments = ast::Call::cast(outer.node).into_iter().flat_map(ast::Call::arguments);
        arguments.any(|argument| argument.descendants().any(|it| middleware.spellings.contains(&outer.at(it).ptr())))
    };
    let written = spellings()
        .filter(|it| matches!(it.kind(), Kind::Call | Kind::Name | Kind::Member) && !is_carrier(it))
        .filter_map(pattern_of);
    // The name that it is registered under, before its arguments, or the dotted name of its class.
    let registered = spellings().filter(|it| it.is(Kind::String)).filter_map(|it| {
        let name = it.node.text().split(':').next()?.rsplit('.').next()?;
        names::is_plain(name).then(|| format!("{name}(...)"))
    });
    let written = written.chain(registered);
    let patterns: Vec<String> =
        declared.into_iter().chain(written).filter(|it| !it.starts_with("$_") || by_name(it).is_some()).collect();
    let named = patterns.iter().find_map(|it| Some((it.clone(), by_name(it)?)));
    let by_body = || {
        let own = middleware.function.map(|it| view.code(it))?;
        let is_made_here = |it: &&String| {
            own.lineage().any(|outer| outer.is(Kind::Function) && outer.text() == spelling::last_word(it))
        };
        Some((patterns.iter().find(is_made_here).or(patterns.first())?.clone(), traits::refusal_in(own)?.times(0.95)))
    };
    let (pattern, worth) = named.or_else(by_body)?;
    (!names::lifts_protection(spelling::last_word(&pattern))).then_some((pattern, worth))
}

/// A mounted expression as a call. A lone constant is kept as its argument, as it says which right is needed.
fn pattern_of(written: NodeRef<'_>) -> Option<String> {
    let name = spelling::name(written.at(spelling::named(written.node)))?;
    let arguments: Vec<Node<'_>> = ast::Call::cast(written.node).into_iter().flat_map(ast::Call::arguments).collect();
    let is_constant = |it: &Node<'_>| {
        it.is(Kind::String) || ast::last_name(*it).is_some_and(|name| name.starts_with(char::is_uppercase))
    };
    let is_plain = |it: &Node<'_>| is_constant(it) && it.source().len() < 40 && !it.source().contains(['`', '$', '\n']);
    let is_chained = written.is(Kind::Call) && call::receiver(written.node).is_some_and(|it| it.is(Kind::Call));
    let name = if is_chained { name.trim_start_matches("$_.") } else { &name };
    Some(match &arguments[..] {
        [only] if is_plain(only) => format!("{name}({})", only.source()),
        _ => format!("{name}(...)"),
    })
}

/// One entry of an `on route` line.
struct Cover<'r> {
    pattern: String,
    kept: Vec<&'r Route>,
    exceptions: Vec<&'r Route>,
}

/// The fewest patterns and exceptions for those routes below a prefix that have the guard.
fn cover<'r>(prefix: &str, routes: &[(&'r Route, bool)]) -> Vec<Cover<'r>> {
    let depth = prefix.matches('/').count();
    let next = |route: &Route| {
        let path = wildcarded(route);
        let segment = path.split('/').nth(depth + 1).filter(|it| !it.is_empty())?;
        // A router of procedures is the part of a last segment before its dot.
        let router = segment.split_once('.').filter(|(router, _)| path.ends_with(segment) && names::is_plain(router));
        Some(router.map_or(segment.to_owned(), |(router, _)| format!("{router}.*")))
    };
    let has_any = routes.iter().any(|(_, keeps)| *keeps);
    let mut parts = Vec::new();
    for (segment, own) in grouped(routes.iter().filter(|_| has_any).map(|it| (next(it.0), *it))) {
        parts.extend(match segment {
            Some(router) if router.ends_with(".*") => whole_or(format!("{prefix}/{router}"), &own, one_by_one(&own)),
            Some(segment) => cover(&format!("{prefix}/{segment}"), &own),
            None => one_by_one(&own),
        });
    }
    whole_or(format!("{prefix}/**"), routes, parts)
}

fn one_by_one<'r>(routes: &[(&'r Route, bool)]) -> Vec<Cover<'r>> {
    // A pattern cannot tell apart two routes that answer the same request.
    let is_shared = |route: &Route| {
        let overlaps = |other: &Route| route.method.zip(other.method).is_none_or(|(one, two)| one == two);
        routes.iter().any(|(other, keeps)| !keeps && overlaps(other) && other.shape() == route.shape())
    };
    let kept = routes.iter().filter(|(route, keeps)| *keeps && !is_shared(route));
    kept.map(|&(route, _)| Cover { pattern: spelled(route), kept: vec![route], exceptions: Vec::new() }).collect()
}

/// One pattern for some routes, if nearly all have the guard, and otherwise the `parts`.
fn whole_or<'r>(pattern: String, routes: &[(&'r Route, bool)], parts: Vec<Cover<'r>>) -> Vec<Cover<'r>> {
    let side = |wanted: bool| Vec::from_iter(routes.iter().filter(|(_, keeps)| *keeps == wanted).map(|(it, _)| *it));
    let (kept, exceptions) = (side(true), side(false));
    let is_a_habit = kept.len() >= FEWEST_BELOW_A_PREFIX
        && exceptions.len() <= MOST_EXCEPTIONS
        && exceptions.len() * 4 <= kept.len();
    // It also covers the routes that are yet to come, which is worth a few more entries.
    let is_short = exceptions.len() <= 2 * parts.iter().map(|it| 1 + it.exceptions.len()).sum::<usize>();
    if is_a_habit && is_short { vec![Cover { pattern, kept, exceptions }] } else { parts }
}

/// A route's path, with `{id}` for each parameter. Unlike `*`, that stands for no literal segment.
fn wildcarded(route: &Route) -> String {
    route.shape().replace("{*}", "{rest}").replace("{}", "{id}")
}

pub fn spelled(route: &Route) -> String {
    let path = if route.path.contains(['*', '…']) { route.path.clone() } else { wildcarded(route) };
    route.method.map_or(path.clone(), |method| format!("{method} {path}"))
}

fn heading(view: &View<'_>, pattern: &str, worth: Worth, covers: &[Cover<'_>]) -> Draft {
    let site = |route: &&Route| Site::of(view.code(route.site()));
    let name = spelling::last_word(pattern);
    let way = pattern.strip_suffix("(...)").map_or(pattern, |_| name);
    let why = match worth.purpose {
        Purpose::Signature => format!("A request reaches these routes only once {name} has shown it to be genuine."),
        _ => format!("A caller reaches these routes only by way of {way}."),
    };
    let exceptions: Vec<&Route> = covers.iter().flat_map(|it| &it.exceptions).copied().collect();
    let mut patterns: Vec<String> = covers.iter().map(|it| quoted(&it.pattern)).collect();
    patterns.sort();
    let scope = DraftScope {
        routes: patterns,
        except_routes: exceptions.iter().map(|it| quoted(&spelled(it))).collect(),
        ..DraftScope::default()
    };
    Draft {
        scope,
        claims: vec![Claim::new(
            format!("require `{pattern}`"),
            covers.iter().flat_map(|it| &it.kept).map(site).collect(),
        )],
        exceptions: exceptions.iter().map(site).collect(),
        topic: pattern.to_owned(),
        noun: "routes",
        ..Draft::new(Habit::Routes, &format!("{name} on routes"), why, worth.weight * 1.25)
    }
}
