//! Which functions and classes are siblings, in a way that an `on` line can say.

use std::collections::BTreeSet;

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::{calls, grouped};
use crate::names::WORDS;
use crate::survey::Survey;
use crate::{names, spelling};

pub struct Family {
    /// What follows `on`.
    pub on: Vec<String>,
    pub except_on: Vec<String>,
    pub members: Vec<NodePtr>,
    pub noun: &'static str,
    /// For an id.
    pub label: String,
    /// How surely they are meant to be alike, from 0 to 1.
    pub cohesion: f64,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    /// Routes of any method that are declared in the same way.
    Route {
        is_marked: bool,
        router: String,
    },
    Marked(String),
    /// Functions of one name, in many files.
    Named(String),
    /// Functions that are named after the method of the requests that they serve.
    Served,
    /// Functions whose names begin or end alike, as a wildcard.
    Affix(String),
    Class(String),
    /// The functions of one file.
    File(String),
    ClassSuffix(String),
    Extends(String),
}

pub fn find(survey: &Survey<'_>) -> Vec<Family> {
    let bonds = survey.gather(|view, module| {
        if names::is_screen(module.path) {
            return Vec::new();
        }
        let functions = module.functions().flat_map(|each| of_function(each));
        let classes = module.classes().flat_map(|class| of_class(class));
        functions.chain(classes).chain(calls(module).filter_map(|call| of_registration(view, call))).collect()
    });
    let groups = grouped(bonds.into_iter().map(|(bond, spelled, member)| (bond, (spelled, member))));
    groups.into_iter().filter(|(_, members)| members.len() >= 2).map(|(bond, members)| family(bond, members)).collect()
}

fn family(bond: Bond, members: Vec<(String, NodePtr)>) -> Family {
    let (spellings, members): (BTreeSet<String>, BTreeSet<NodePtr>) = members.into_iter().unzip();
    let one = |selector: String| vec![selector];
    let (on, noun, label, cohesion) = match &bond {
        Bond::Route { is_marked, .. } => {
            let way = if *is_marked { "marked" } else { "passed to" };
            (one(format!("{way} {}", spelling::any_of(&spellings))), "routes", "routes", 1.0)
        }
        Bond::Marked(mark) => {
            let (label, noun) = (spelling::last_word(mark), if is_route(mark) { "routes" } else { "functions" });
            let says_what_it_is_for =
                is_route(mark) || names::worth_of(label).is_some() || WORDS.entry_roles.occurs_in(label);
            (one(format!("marked `{mark}`")), noun, label, if says_what_it_is_for { 0.95 } else { 0.7 })
        }
        Bond::Served => (spellings.into_iter().collect(), "routes", "routes", 1.0),
        Bond::Named(name) => (one(name.clone()), "functions", name.as_str(), 0.7),
        Bond::Affix(wildcard) => (one(wildcard.clone()), "functions", wildcard.as_str(), 0.8),
        Bond::Class(name) => (one(format!("class {name}")), "methods", name.as_str(), 0.85),
        Bond::File(path) => (one("*".to_owned()), "functions", names::stem(path), 0.8),
        Bond::ClassSuffix(suffix) => (one(format!("class *{suffix}")), "classes", suffix.as_str(), 0.9),
        Bond::Extends(base) => (one(format!("class extends {base}")), "classes", base.as_str(), 0.9),
    };
    let except_on = matches!(&bond, Bond::File(_)).then(|| "_*".to_owned()).into_iter().collect();
    Family { on, except_on, members: members.into_iter().collect(), noun, label: label.to_owned(), cohesion }
}

/// `app` for `@app.get(...)`.
fn router_of(pattern: &str) -> String {
    spelling::title(pattern).rsplit_once('.').map_or("", |(router, _)| router).to_owned()
}

fn is_route(pattern: &str) -> bool {
    let name = spelling::last_word(pattern);
    WORDS.http_methods.has(name) || WORDS.route_marks.ends(name) || WORDS.route_calls.has(name)
}

fn of_function(code: NodeRef<'_>) -> Vec<(Bond, String, NodePtr)> {
    if function::is_test_only(code.node) || code.has(Flags::CONSTRUCTS) {
        return Vec::new();
    }
    let mut bonds: Vec<(Bond, String)> = Vec::new();
    let has_body = function::body(code.node).is_some();
    for mark in function::wrappers(code.node).into_iter().filter_map(|mark| spelling::decorator(code.at(mark))) {
        if is_route(&mark) {
            bonds.push((Bond::Route { is_marked: true, router: router_of(&mark) }, mark.clone()));
        }
        if !WORDS.plain_marks.has(spelling::last_word(&mark)) {
            bonds.push((Bond::Marked(mark), String::new()));
        }
    }
    let is_public = function::holder(code.node).unwrap_or(code.node).has(Flags::PUBLIC);
    if let Some(name) = function::name(code.node).filter(|name| function::is_unit(code.node) && names::is_plain(name)) {
        let owner = function::owner(code.node).filter(|owner| names::is_plain(owner));
        let is_served = WORDS.http_methods.has(name) && name.chars().all(char::is_uppercase);
        bonds.extend(is_served.then(|| (Bond::Served, name.to_owned())));
        let mut others = vec![Bond::Named(name.to_owned())];
        others.extend(affix(name).map(Bond::Affix));
        others.extend(owner.filter(|_| is_public).map(|owner| Bond::Class(owner.to_owned())));
        others.extend((has_body && !name.starts_with('_')).then(|| Bond::File(code.path.to_owned())));
        bonds.extend(others.into_iter().map(|bond| (bond, String::new())));
    }
    bonds.into_iter().map(|(bond, spelled)| (bond, spelled, code.ptr())).collect()
}

/// `handle_*` for `handle_order`, and `*Handler` for `orderHandler`.
fn affix(name: &str) -> Option<String> {
    let parts: Vec<&str> = words(name).collect();
    let [first, .., last] = parts[..] else { return None };
    if WORDS.entry_roles.has(first) && name.starts_with(first) {
        return Some(format!("{first}{}*", if name[first.len()..].starts_with('_') { "_" } else { "" }));
    }
    let before = name.strip_suffix(last).filter(|_| WORDS.entry_roles.has(last))?;
    Some(format!("*{}{last}", if before.ends_with('_') { "_" } else { "" }))
}

fn of_class(code: NodeRef<'_>) -> Vec<(Bond, String, NodePtr)> {
    if code.has(Flags::EXTENSION) || function::is_test_only(code.node) {
        return Vec::new();
    }
    let suffix = words(code.text()).last().filter(|suffix| code.text().ends_with(suffix));
    let bases = ast::Class::of(code.node).bases().filter_map(spelling::type_path).filter_map(ast::last_name);
    let bases = bases.filter(|base| names::is_plain(base)).map(|base| Bond::Extends(base.to_owned()));
    let bonds = suffix.map(|suffix| Bond::ClassSuffix(suffix.to_owned())).into_iter().chain(bases);
    bonds.map(|bond| (bond, String::new(), code.ptr())).collect()
}

/// The handler in `router.post("/carts", handler)`.
fn of_registration<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(Bond, String, NodePtr)> {
    let pattern = Some(code).filter(|code| is_registration(*code)).and_then(|code| spelling::subject(view, code))?;
    let last = call::arguments(code.node).last()?;
    let wrapped = std::iter::successors(Some(last), |outer| {
        outer.is(Kind::Call).then(|| call::arguments(*outer).last()).flatten()
    });
    let Definition::Function(handler) = view.resolve(code.at(wrapped.last()?)) else { return None };
    Some((Bond::Route { is_marked: false, router: router_of(&pattern) }, pattern, handler.ptr()))
}

/// Whether a call gives a router a path and something to serve it.
pub fn is_registration(code: NodeRef<'_>) -> bool {
    let is_path = call::arguments(code.node).next().is_some_and(|it| it.is(Kind::String) && it.text().contains('/'));
    let is_handler = |last: Node<'_>| matches!(last.kind(), Kind::Function | Kind::Name | Kind::Member | Kind::Call);
    is_path
        && call::receiver(code.node).is_some()
        && ast::last_name(call::callee(code.node)).is_some_and(is_route)
        && call::arguments(code.node).skip(1).last().is_some_and(is_handler)
}
