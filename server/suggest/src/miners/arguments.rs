//! A protective argument that a call always gets: a timeout, a cookie's flag, a route's middleware.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::is_within;
use uphold_syntax::{Kind, Node};

use super::{by_language, families, grouped};
use crate::draft::{Claim, Draft, Site};
use crate::names::{WORDS, Worth, worth_of};
use crate::survey::{Survey, common_folder};
use crate::{Habit, spelling};

/// How deeply an option may lie, as in `{ cookie: { httpOnly: true } }`.
const MAX_DEPTH: usize = 2;

struct Given {
    subject: String,
    /// The subject, with the argument.
    with: String,
    name: String,
    worth: Worth,
    site: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = find(survey, |worth| worth.purpose != Purpose::Escaping);
    grouped(found.iter().map(|each| (&each.name, each))).into_values().filter_map(|uses| draft(survey, &uses)).collect()
}

pub fn options(survey: &Survey<'_>) -> Vec<Draft> {
    let found = find(survey, |worth| worth.purpose == Purpose::Escaping);
    by_language(found.iter().collect(), |it| &it.site).map(|uses| safe_options(survey, uses)).collect()
}

fn find(survey: &Survey<'_>, is_wanted: fn(Worth) -> bool) -> Vec<Given> {
    survey.gather(|view, module| {
        let takers = module.descendants().filter(|node| matches!(node.kind(), Kind::Call | Kind::Record));
        takers.flat_map(|node| given(survey, view, module.at(node), is_wanted)).collect()
    })
}

/// One contract for the options that make a library safe. Each is set in few places, and is easily lost.
fn safe_options(survey: &Survey<'_>, uses: Vec<&Given>) -> Draft {
    const MOST_CLAUSES: usize = 8;
    let claim = |((subject, with), sites)| Claim::new(format!("forbid `{subject}` unless `{with}`"), sites);
    let by_option = grouped(uses.into_iter().map(|it| ((&it.subject, &it.with), it.site.clone())));
    let why = "These calls are safe only with these options.".to_owned();
    let draft = Draft::new(Habit::Argument, "safe options", why, 1.6);
    let draft = survey.around(Draft { claims: by_option.into_iter().map(claim).collect(), ..draft }, MOST_CLAUSES);
    Draft { noun: "calls", ..draft }
}

fn given<'a>(survey: &Survey<'_>, view: &View<'a>, taker: NodeRef<'a>, is_wanted: fn(Worth) -> bool) -> Vec<Given> {
    let is_route = taker.is(Kind::Call) && families::is_registration(taker) && !survey.is_mounted(taker.ptr());
    let mut found = Vec::new();
    for argument in taker.children().skip(1) {
        let nested = if taker.is(Kind::Call) { options_in(argument, MAX_DEPTH) } else { Vec::new() };
        let own = setting(argument).or_else(|| is_route.then(|| middleware(taker.at(argument))).flatten());
        for (text, name, worth) in
            own.into_iter().chain(nested).filter(|(.., worth)| is_wanted(*worth) && !function::is_test_only(taker.node))
        {
            let subject = match taker.kind() {
                Kind::Call => spelling::subject(view, taker).filter(|subject| !subject.starts_with("$_")),
                _ => spelling::name(ast::Applied::of(taker).head()).map(|name| format!("{name}{{...}}")),
            };
            found.extend(subject.map(|subject| {
                let with = subject.replace("...", &format!("..., {text}, ..."));
                Given { subject, with, name, worth, site: Site::of(taker) }
            }));
        }
    }
    found
}

/// The protective fields of an object of options, and of those within it.
fn options_in(options: Node<'_>, depth: usize) -> Vec<(String, String, Worth)> {
    let record = ast::Record::cast(options).filter(|it| it.type_path().is_none() && depth > 0);
    let mut found = Vec::new();
    for pair in record.into_iter().flat_map(ast::Record::entries).filter_map(ast::Pair::cast) {
        let inner =
            options_in(pair.value(), depth - 1).into_iter().filter(|_| spelling::is_identifier(pair.key().text()));
        let inner = inner.map(|(text, name, worth)| (spelling::pair(*pair, &text), name, worth));
        let own = setting(*pair).into_iter().chain(inner);
        found.extend(own.map(|(text, name, worth)| (format!("{{..., {text}, ...}}"), name, worth)));
    }
    found
}

/// A named argument or a field that protects, as a pattern, with its name.
fn setting(pair: Node<'_>) -> Option<(String, String, Worth)> {
    let (key, value) = ast::Pair::cast(pair).map(|it| (it.key(), it.value()))?;
    if !key.is(Kind::String) || !spelling::is_identifier(key.text()) || value.is(Kind::Null) {
        return None;
    }
    let is_on = value.is(Kind::Bool) && value.text() == "true";
    let (value_text, worth) = match words(key.text()).collect::<String>().to_lowercase().as_str() {
        name if is_on && WORDS.safe_flags.has(name) => (value.source(), Worth::of(Purpose::Escaping)),
        name if WORDS.safe_options.has(name) => ("$_", Worth::of(Purpose::Escaping)),
        name if WORDS.timeouts.has(name) => ("$_", Worth::of(Purpose::Timeout).times(1.15)),
        _ => return None,
    };
    Some((spelling::pair(pair, value_text), key.text().to_owned(), worth))
}

/// An argument of a route that runs before its handler, or wraps it.
fn middleware(argument: NodeRef<'_>) -> Option<(String, String, Worth)> {
    let is_call = argument.is(Kind::Call);
    let named = argument.at(spelling::named(argument.node));
    let is_handler = !is_call && argument.parent()?.children().last() == Some(argument.node);
    let worth = worth_of(&call::dotted(named.node)).filter(|_| !is_handler)?;
    let name = ast::last_name(named.node)?;
    let spelled = spelling::name(named).unwrap_or_else(|| name.to_owned());
    Some((spelled + if is_call { "(...)" } else { "" }, name.to_owned(), worth))
}

/// The draft for one argument, in the widest scope where some call always gets it.
fn draft(survey: &Survey<'_>, uses: &[&Given]) -> Option<Draft> {
    const MOST_FILES: usize = 6;
    let subjects: Vec<(Vec<&Given>, Vec<Site>)> = grouped(uses.iter().map(|each| (&each.subject, *each)))
        .into_iter()
        .map(|(subject, own)| (own, survey.matches(subject)))
        .collect();
    let lacking: BTreeSet<&str> = subjects
        .iter()
        .flat_map(|(own, all)| all.iter().filter(|site| own.iter().all(|each| each.site != **site)))
        .map(Site::path)
        .collect();
    let paths: BTreeSet<&str> = uses.iter().map(|each| each.site.path()).collect();
    // A file of routes has one audience. That one file's calls have a timeout is chance.
    let files: Vec<&str> =
        paths.difference(&lacking).copied().filter(|_| uses[0].worth.is_access()).take(MOST_FILES).collect();
    let Given { name, worth, .. } = uses[0];
    let drafts = [(vec![""], 1.0), (vec![common_folder(paths.iter().copied())], 0.95), (files, 0.85)].map(
        |(places, breadth)| {
            let claims = subjects.iter().filter_map(|(own, all)| {
                let sites: Vec<Site> = all
                    .iter()
                    .filter(|site| places.iter().any(|place| is_within(site.path(), place)))
                    .cloned()
                    .collect();
                let is_kept = !sites.is_empty() && sites.iter().all(|site| own.iter().any(|each| each.site == *site));
                is_kept.then(|| Claim::new(format!("forbid `{}` unless `{}`", own[0].subject, own[0].with), sites))
            });
            let why = match worth.purpose {
                Purpose::Timeout => format!("Without {name}, these can wait for ever."),
                Purpose::Authentication | Purpose::Authorisation => {
                    format!("A route without {name} is open to anyone.")
                }
                _ => format!("These are not safe without {name}."),
            };
            let draft = Draft::new(Habit::Argument, &format!("always pass {name}"), why, worth.weight * breadth);
            Draft { claims: claims.collect(), scope: survey.scope(places), topic: name.clone(), ..draft }
        },
    );
    drafts
        .into_iter()
        .filter(|draft| draft.sites().len() >= 2)
        .max_by(|left, right| left.score().total_cmp(&right.score()))
}
