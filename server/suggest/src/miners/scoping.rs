//! Queries that ask only for the rows of one owner.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use uphold_contract::quoted;
use uphold_db::NodeRef;
use uphold_semantic::constants::followed;
use uphold_semantic::queries::link_of;
use uphold_semantic::steps::callee_name;
use uphold_semantic::words::identifiers;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::{by_language, grouped, units};
use crate::draft::{Claim, Draft, Site};
use crate::names::WORDS;
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 14;
/// How deeply the owner may lie in a query's options, as in `{ where: { id_userId: { userId } } }`.
const MAX_DEPTH: usize = 3;

struct Query {
    subject: String,
    /// What excuses it, if it names its owner.
    scoped: Option<String>,
    function: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let (with_arguments, with_text) = (find(survey, by_argument), find(survey, by_text));
    let mut drafts = Vec::new();
    for queries in by_language(with_arguments.iter().collect(), |it| &it.function) {
        drafts.extend(scoped_queries(survey, &queries, spelling::any_of));
    }
    for queries in by_language(with_text.iter().collect(), |it| &it.function) {
        drafts.extend(scoped_statements(survey, queries));
    }
    let criteria = find(survey, |code| Some((criterion(code)?, Site::of(code.unit()))));
    drafts.extend(by_language(criteria.iter().collect(), |it| &it.1).filter_map(|it| kept_criteria(survey, it)));
    drafts
}

fn find<T: Send>(survey: &Survey<'_>, of: impl Fn(NodeRef<'_>) -> Option<T> + Sync + Send) -> Vec<T> {
    survey.gather(|_, module| {
        let nodes = units(module).filter(|_| !names::is_screen(module.path)).flat_map(|it| it.node.descendants());
        nodes.filter(|it| it.is(Kind::Call)).filter_map(|it| of(module.at(it))).collect()
    })
}

/// A query whose keyword arguments or options say which rows it is about.
fn by_argument(code: NodeRef<'_>) -> Option<Query> {
    let (name, first) = (callee_name(code.node), call::arguments(code.node).next()?);
    let is_model = |it: Node<'_>| it.is(Kind::Name) && it.text().starts_with(char::is_uppercase);
    let is_lookup = || names::reads(name) || names::writes(name);
    let manager = call::receiver(code.node).and_then(ast::member).filter(|(model, _)| is_model(*model));
    let start = match manager {
        Some((model, manager)) if link_of(code.node).is_some_and(|it| it.narrows) => {
            format!("{}.{manager}.{name}(", model.text())
        }
        None if is_model(first) && call::receiver(code.node).is_none() && names::reads(name) => {
            format!("{name}({}, ", first.text())
        }
        _ if first.is(Kind::Record) && is_lookup() => {
            spelling::name(spelling::callee(code)).filter(|it| !it.starts_with("$_") && it.contains('.'))? + "("
        }
        _ => return None,
    };
    let owner = call::arguments(code.node).find_map(|it| owner_in(code.at(it), 0));
    let owner = owner.filter(|it| !first.is(Kind::Record) || (it.matches('{').count() > 1 && !is_payload(it)));
    Some(Query {
        scoped: owner.map(|it| format!("{start}..., {it}, ...)")),
        subject: format!("{start}...)"),
        function: Site::of(code.unit()),
    })
}

/// Whether an option holds what is written, and not which rows are.
fn is_payload(option: &str) -> bool {
    identifiers(option).next().is_some_and(|key| WORDS.payload_keys.has(key))
}

/// A pattern for an argument that names an owner.
fn owner_in(argument: NodeRef<'_>, depth: usize) -> Option<String> {
    if let Some(record) = ast::Record::cast(argument).filter(|_| depth < MAX_DEPTH) {
        return record.entries().find_map(|it| owner_in(it, depth + 1)).map(|it| format!("{{..., {it}, ...}}"));
    }
    let pair = ast::Pair::cast(argument).filter(|it| spelling::is_identifier(it.key().text()))?;
    let value = pair.value();
    // A model's own rows are no caller's.
    let is_given = matches!(value.kind(), Kind::Name | Kind::Member | Kind::Call)
        && (names::is_caller(value.source()) || !spelling::is_receiver(value.at(ast::root_of(value.node))));
    let inner = match is_given && names::is_owner_key(pair.key().text()) {
        true => "$_".to_owned(),
        false => owner_in(value, depth).filter(|_| value.is(Kind::Record))?,
    };
    Some(spelling::pair(pair.node, &inner))
}

/// A call that is given a statement in SQL. What excuses it is the test of an owner's column, as that is written.
fn by_text(code: NodeRef<'_>) -> Option<Query> {
    WORDS.statement_calls.occurs_in(callee_name(code.node)).then_some(())?;
    let mut arguments = call::arguments(code.node).take(2).map(|it| followed(code.at(it))).enumerate();
    let (position, text) = arguments.find(|(_, it)| it.is(Kind::String) && it.text().contains(' '))?;
    let (text, lower) = (text.node.text(), text.text().to_ascii_lowercase());
    let conditions = lower.find("where").map_or("", |start| &text[start..]);
    let test = conditions.match_indices('=').find_map(|(at, _)| {
        let column = identifiers(&conditions[..at]).last().filter(|it| names::is_owner_key(it))?;
        let is_bound = conditions[at + 1..].trim_start().starts_with(['$', '?', ':', '%', '@']);
        let start = conditions[..at].rfind(column).filter(|_| is_bound)?;
        // Where the column is also selected, only the comparison tells that it limits the rows.
        Some(if text.matches(column).count() == 1 { column } else { &conditions[start..=at] }.to_owned())
    });
    let subject = format!("{}({}$QUERY, ...)", spelling::name(spelling::callee(code))?, "$_, ".repeat(position));
    Some(Query { subject, scoped: test, function: Site::of(code.unit()) })
}

/// A clause holds statements to one text, so each of the commonest gets a contract.
fn scoped_statements(survey: &Survey<'_>, queries: Vec<&Query>) -> Vec<Draft> {
    const MOST_TEXTS: usize = 2;
    let mut by_text = Vec::from_iter(grouped(queries.iter().filter_map(|it| Some((it.scoped.as_ref()?, ())))));
    by_text.sort_by_key(|(_, uses)| Reverse(uses.len()));
    let draft = |(text, _): (&String, _)| {
        let with_that = |it: &&Query| Query {
            subject: it.subject.clone(),
            scoped: it.scoped.clone().filter(|own| own == text),
            function: it.function.clone(),
        };
        let queries = Vec::from_iter(queries.iter().map(with_that));
        let draft = scoped_queries(survey, &Vec::from_iter(&queries), |_| format!("$QUERY contains {}", quoted(text)))?;
        let verb = if text.contains('=') { "compare" } else { "name" };
        Some(Draft { id: names::kebab(&format!("statements {verb} {text}")), topic: text.clone(), ..draft })
    };
    by_text.into_iter().take(MOST_TEXTS).filter_map(draft).collect()
}

/// One contract for the functions in which every query of some kinds names its owner.
fn scoped_queries<'q>(
    survey: &Survey<'_>,
    queries: &[&'q Query],
    excuse: impl Fn(BTreeSet<&'q String>) -> String,
) -> Option<Draft> {
    let (scoped, open): (Vec<&Query>, Vec<&Query>) = queries.iter().partition(|it| it.scoped.is_some());
    let kinds = BTreeSet::from_iter(scoped.iter().map(|it| &it.subject));
    let open =
        BTreeSet::from_iter(open.iter().filter(|it| kinds.contains(&it.subject)).map(|it| &it.function.location));
    let kept = scoped.into_iter().filter(|it| !open.contains(&it.function.location));
    let claim = |(subject, own): (&String, Vec<&'q Query>)| {
        let excuse = excuse(own.iter().copied().filter_map(|it| it.scoped.as_ref()).collect());
        Claim::new(format!("forbid `{subject}` unless {excuse}"), own.iter().map(|it| it.function.clone()).collect())
    };
    let claims = grouped(kept.map(|it| (&it.subject, it))).into_iter().map(claim).collect();
    let why = "Without its owner, each of these queries would reach the rows of everyone.".to_owned();
    let draft = Draft { claims, ..Draft::new(Habit::Scoping, "queries are scoped", why, 1.3) };
    survey.listing(draft, MOST_CLAUSES).filter(|it| it.sites().len() >= 2)
}

/// A pattern for the part of a query that limits it to one owner's rows.
fn criterion(code: NodeRef<'_>) -> Option<String> {
    let (name, first) = (callee_name(code.node), call::arguments(code.node).next()?);
    let is_column = |it: &Node<'_>| it.is(Kind::Member) && names::is_owner_key(it.text());
    let column = |it: Node<'_>| spelling::name(code.at(it)).filter(|name| !name.starts_with("$_"));
    let narrows = || link_of(code.node).is_some_and(|it| it.narrows);
    if name == "eq" {
        // `notes::user_id.eq(id)`, or `eq(notes.userId, id)`. Outside a filter, the first sets a column.
        return match call::receiver(code.node) {
            Some(object) => {
                let is_in_a_filter = code
                    .ancestors()
                    .any(|it| link_of(it).is_some_and(|link| link.narrows) && !call::callee(it).contains(code.node));
                Some(format!("{}.eq(...)", column(Some(object).filter(|it| is_column(it) && is_in_a_filter)?)?))
            }
            None => Some(format!("eq({}, ...)", column(Some(first).filter(is_column)?)?)),
        };
    }
    if name == "belonging_to" {
        return spelling::call(code).filter(|_| first.is(Kind::Name) && names::is_owner(first.text()));
    }
    if first.is(Kind::String) && names::compares_an_owner(first.text()) {
        return spelling::verbatim(code.at(first)).filter(|_| narrows()).map(|text| format!("$_.{name}({text}, ...)"));
    }
    let tests = call::arguments(code.node).filter_map(ast::Binary::cast).filter(|it| it.text() == "==");
    if let Some(left) = tests.map(ast::Binary::left).find(is_column) {
        return column(left).filter(|_| narrows()).map(|left| format!("{left} == $_"));
    }
    // A method that is named after the owner whose rows it asks for, as `findByUserId` is.
    let is_named = WORDS.criteria.occurs_in(name) && names::has_owner_key(name);
    let is_of_caller = || {
        let mut arguments = call::arguments(code.node).map(|it| followed(code.at(it)));
        arguments.any(|it| !it.is(Kind::Name) && names::is_caller(it.source()))
    };
    (is_named && is_of_caller()).then(|| format!("$_.{name}(...)"))
}

fn kept_criteria(survey: &Survey<'_>, criteria: Vec<&(String, Site)>) -> Option<Draft> {
    let by_pattern = grouped(criteria.into_iter().map(|(pattern, site)| (pattern, site.clone())));
    let claim = |(pattern, sites)| Claim::new(format!("preserve `{pattern}`"), sites);
    let claims = by_pattern.into_iter().map(claim).collect();
    let why = "These limit a query to one owner's rows.".to_owned();
    let draft = Draft { claims, ..Draft::new(Habit::Scoping, "keep owner criteria", why, 1.25) };
    Some(survey.around(draft, MOST_CLAUSES)).filter(|it| it.sites().len() >= 2)
}
