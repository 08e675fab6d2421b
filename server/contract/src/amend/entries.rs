//! Compares the lines whose entries add up, such as `in` and `fails`.

use std::collections::HashSet;
use std::ops::Range;

use super::{Amendment, SamePattern, code};
use crate::display::quoted;
use crate::parse::forms::Place;
use crate::{Glob, NamePattern, RoutePattern, Selector, Spanned};

/// One glob, name or pattern of a list.
pub struct Entry<'a> {
    /// The words before it, such as `marked `.
    prefix: &'static str,
    value: Value<'a>,
    path: Option<&'a str>,
    span: Range<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Value<'a> {
    Glob(&'a Glob),
    Name(&'a NamePattern),
    Pattern(&'a str),
    Route(&'a RoutePattern),
}

pub fn globs<'a>(path: Option<&'a str>, globs: &'a [Spanned<Glob>]) -> Vec<Entry<'a>> {
    globs.iter().map(|glob| Entry { prefix: "", value: Value::Glob(glob), path, span: glob.span.clone() }).collect()
}

pub fn patterns<'a>(path: Option<&'a str>, prefix: &'static str, patterns: &'a [Spanned<String>]) -> Vec<Entry<'a>> {
    patterns.iter().map(|each| Entry { prefix, value: Value::Pattern(each), path, span: each.span.clone() }).collect()
}

pub fn names(names: &[Spanned<NamePattern>]) -> Vec<Entry<'_>> {
    names
        .iter()
        .map(|name| Entry { prefix: "", value: Value::Name(name), path: None, span: name.span.clone() })
        .collect()
}

pub fn routes(routes: &[Spanned<RoutePattern>]) -> Vec<Entry<'_>> {
    routes.iter().map(|each| route(each, &each.span)).collect()
}

fn route<'a>(route: &'a RoutePattern, span: &Range<usize>) -> Entry<'a> {
    Entry { prefix: "route ", value: Value::Route(route), path: None, span: span.clone() }
}

pub fn selectors(selectors: &[Spanned<Selector>]) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for selector in selectors {
        let named =
            |prefix, name| vec![Entry { prefix, value: Value::Name(name), path: None, span: selector.span.clone() }];
        entries.extend(match &selector.value {
            Selector::Function(name) => named("", name),
            Selector::Class(name) => named("class ", name),
            Selector::ClassExtends(name) => named("class extends ", name),
            Selector::Marked(alternatives) => patterns(None, "marked ", alternatives),
            Selector::PassedTo(alternatives) => patterns(None, "passed to ", alternatives),
            Selector::Route(pattern) => vec![route(pattern, &selector.span)],
        });
    }
    entries
}

impl Entry<'_> {
    /// As it was typed, without quotes or backticks.
    pub fn bare(&self) -> String {
        match self.value {
            Value::Glob(glob) => glob.written().into(),
            Value::Name(name) => name.to_string(),
            Value::Pattern(pattern) => pattern.into(),
            Value::Route(route) => route.to_string(),
        }
    }

    fn describe(&self, keyword: &str) -> String {
        // A glob is rooted, or a `./` glob that moved to another folder would be both removed and added.
        let value = match self.value {
            Value::Glob(glob) => quoted(glob.as_str()),
            Value::Name(name) => name.to_string(),
            Value::Pattern(pattern) => format!("`{pattern}`"),
            Value::Route(route) => quoted(&route.to_string()),
        };
        code(format!("{keyword} {}{value}", self.prefix))
    }

    fn amendment(&self, description: String) -> Amendment {
        Amendment { description, span: Some(self.span.clone()), path: self.path.map(str::to_owned) }
    }
}

/// Which way a list may change without approval.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harmless {
    /// More entries, if it had one: without any, it stood for everything.
    More,
    Fewer,
    Neither,
}

pub struct Comparison<'a> {
    /// The baseline's.
    pub invalid_lines: Vec<&'a str>,
    pub place: Place,
    pub same_pattern: SamePattern<'a>,
}

impl Comparison<'_> {
    pub fn amendments(&mut self, keyword: &str, harmless: Harmless, old: &[Entry], new: &[Entry]) -> Vec<Amendment> {
        let repairs = self.repairs(keyword, new);
        let mut found = Vec::new();
        if harmless != Harmless::Fewer {
            let removed = self.missing_from(new, old);
            let descriptions = removed.into_iter().map(|(_, entry)| format!("{} was removed", entry.describe(keyword)));
            found.extend(descriptions.map(|description| Amendment { description, span: None, path: None }));
        }
        if harmless != Harmless::More {
            let added = self.missing_from(old, new).into_iter().filter(|(index, _)| !repairs.contains(index));
            found.extend(added.map(|(_, entry)| entry.amendment(format!("{} was added", entry.describe(keyword)))));
        } else if old.is_empty() && repairs.is_empty() {
            let narrows = |entry: &Entry| format!("{} was added, which narrows the scope", entry.describe(keyword));
            found.extend(new.iter().map(|entry| entry.amendment(narrows(entry))));
        }
        found
    }

    /// The `entries` that `list` does not have, each with its index.
    fn missing_from<'e>(&self, list: &[Entry], entries: &'e [Entry<'e>]) -> Vec<(usize, &'e Entry<'e>)> {
        let exact: HashSet<_> = list.iter().map(|each| (each.prefix, &each.value)).collect();
        let is_laid_out_anew = |entry: &Entry| {
            let Value::Pattern(pattern) = entry.value else { return false };
            let is_same = |each: &Entry| matches!(each.value, Value::Pattern(it) if (self.same_pattern)(it, pattern));
            list.iter().any(|each| each.prefix == entry.prefix && is_same(each))
        };
        let is_listed = |entry: &Entry| exact.contains(&(entry.prefix, &entry.value)) || is_laid_out_anew(entry);
        entries.iter().enumerate().filter(|(_, entry)| !is_listed(entry)).collect()
    }
}
