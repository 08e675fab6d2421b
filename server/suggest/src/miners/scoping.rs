//! Queries that ask only for the rows of one owner.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::constants::followed;
use uphold_semantic::queries::link_of;
use uphold_semantic::steps::callee_name;
use uphold_semantic::words::Vocabulary;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node, Span};

use super::{calls, grouped};
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 10;
const MOST_FUNCTIONS: usize = 40;
const MOST_FILES: usize = 8;
/// How deeply the owner may lie in a query's options, as in `{ where: { id_userId: { userId } } }`.
const MAX_DEPTH: usize = 3;

struct Query {
    subject: String,
    /// The same with its owner, if it has one.
    scoped: Option<String>,
    function: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let queries = survey.gather(|_, module| calls(module).filter_map(query).collect());
    let criteria = survey.gather(|_, module| calls(module).filter_map(criterion).collect());
    by_argument(survey, &queries).into_iter().chain(by_method(survey, criteria)).collect()
}

fn query(code: NodeRef<'_>) -> Option<Query> {
    let (unit, object) = (code.unit(), call::receiver(code.node)?);
    let name = callee_name(code.node);
    let is_chain = link_of(code.node).is_some_and(|it| it.narrows) && object.is(Kind::Member);
    let takes_options = call::arguments(code.node).next().is_some_and(|it| it.is(Kind::Record))
        && (names::reads(name) || names::writes(name));
    let subject = match ast::member(object).filter(|_| is_chain) {
        Some((model, manager)) if model.is(Kind::Name) && model.text().starts_with(char::is_uppercase) => {
            format!("{}.{manager}.{name}", model.text())
        }
        _ => spelling::name(spelling::callee(code)).filter(|it| takes_options && !it.starts_with("$_"))?,
    };
    let function = Some(Site::of(unit))
        .filter(|it| unit.is(Kind::Function) && it.name.is_some() && !names::is_screen(code.path))?;
    let scoped =
        call::arguments(code.node).find_map(|it| owner_in(it, 0)).filter(|it| is_chain || it.matches('{').count() > 1);
    let scoped = scoped.filter(|it| is_chain || !it.starts_with("{..., data"));
    Some(Query {
        scoped: scoped.map(|it| format!("{subject}(..., {it}, ...)")),
        subject: format!("{subject}(...)"),
        function,
    })
}

/// A pattern for an argument that names an owner.
fn owner_in(argument: Node<'_>, depth: usize) -> Option<String> {
    if let Some(record) = ast::Record::cast(argument).filter(|_| depth < MAX_DEPTH) {
        return record.entries().find_map(|it| owner_in(it, depth + 1)).map(|it| format!("{{..., {it}, ...}}"));
    }
    let pair = ast::Pair::cast(argument).filter(|it| spelling::is_identifier(it.key().text()))?;
    let (key, value) = (pair.key(), pair.value());
    let between = Span { start: key.span().end, end: value.span().start.max(key.span().end) };
    let joint = if argument.file().text().slice(between).contains('=') { "=" } else { ": " };
    let is_given = matches!(value.kind(), Kind::Name | Kind::Member | Kind::Call);
    let inner = if is_given && names::is_owner_key(key.text()) {
        "$_".to_owned()
    } else {
        owner_in(value, depth).filter(|_| value.is(Kind::Record))?
    };
    Some(format!("{}{joint}{inner}", key.text()))
}

/// One contract for the functions in which every query of some kinds names its owner.
fn by_argument(survey: &Survey<'_>, queries: &[Query]) -> Option<Draft> {
    let scoped = grouped(queries.iter().filter(|it| it.scoped.is_some()).map(|it| (&it.subject, it)));
    let mut kinds: Vec<(&String, Vec<&Query>)> = scoped.into_iter().collect();
    kinds.sort_by_key(|(_, own)| std::cmp::Reverse(own.len()));
    kinds.truncate(MOST_CLAUSES);
    let is_open = |site: &Site| {
        let is_beside = |it: &&Query| it.function.name == site.name && it.function.path() == site.path();
        queries
            .iter()
            .filter(is_beside)
            .any(|it| it.scoped.is_none() && kinds.iter().any(|(subject, _)| **subject == it.subject))
    };
    let functions = kinds.iter().flat_map(|(_, own)| own).map(|it| &it.function).filter(|site| !is_open(site));
    let mut files: Vec<(&str, Vec<&Site>)> = grouped(functions.map(|it| (it.path(), it))).into_iter().collect();
    files.sort_by_key(|(_, own)| std::cmp::Reverse(own.len()));
    files.truncate(MOST_FILES);
    let sites: Vec<&Site> = files.iter().flat_map(|(_, own)| own).copied().take(MOST_FUNCTIONS).collect();
    let claim = |(subject, own): &(&String, Vec<&Query>)| {
        let own: Vec<&&Query> = own.iter().filter(|it| sites.contains(&&it.function)).collect();
        let excuses = spelling::any_of(BTreeSet::from_iter(own.iter().filter_map(|it| it.scoped.as_ref())));
        let sites: Vec<Site> = own.iter().map(|it| it.function.clone()).collect();
        (!sites.is_empty()).then(|| Claim::new(format!("forbid `{subject}` unless {excuses}"), sites))
    };
    let on = sites.iter().filter_map(|it| it.name.clone()).collect();
    let scope = DraftScope { on, names_sites: true, ..survey.scope(sites.iter().map(|it| it.path())) };
    let why = "Without its owner, each of these queries would reach the rows of everyone.".to_owned();
    let draft = Draft::new(Habit::Scoping, "queries are scoped", why, 1.2);
    Some(Draft { scope, claims: kinds.iter().filter_map(claim).collect(), noun: "functions", ..draft })
        .filter(|it| it.sites().len() >= 2)
}

/// A method that is named after the owner whose rows it asks for, as `findByUserId` is.
fn criterion(code: NodeRef<'_>) -> Option<(String, Site)> {
    let name = callee_name(code.node);
    let is_criterion =
        Vocabulary("by equal").occurs_in(name) && Vocabulary("id").occurs_in(name) && names::is_owner(name);
    let is_of_caller = || {
        let arguments = call::arguments(code.node).map(|it| followed(code.at(it)));
        arguments.into_iter().any(|it| !it.is(Kind::Name) && names::is_caller(it.source()))
    };
    let unit = function::unit_of(code.node);
    (is_criterion && unit.is(Kind::Function) && is_of_caller())
        .then_some((format!("$_.{name}(...)"), Site::of(code.at(unit))))
}

fn by_method(survey: &Survey<'_>, criteria: Vec<(String, Site)>) -> Option<Draft> {
    let scope = survey.scope([crate::survey::common_folder(criteria.iter().map(|(_, site)| site.path()))]);
    let mut claims: Vec<Claim> = grouped(criteria)
        .into_iter()
        .map(|(pattern, sites)| Claim::new(format!("preserve `{pattern}`"), sites))
        .collect();
    claims.sort_by_key(|claim| std::cmp::Reverse(claim.sites.len()));
    claims.truncate(MOST_CLAUSES);
    let why = "These limit a query to the caller's own rows.".to_owned();
    let draft =
        Draft { scope, claims, noun: "functions", ..Draft::new(Habit::Scoping, "keep owner criteria", why, 1.15) };
    (draft.sites().len() >= 2).then_some(draft)
}
