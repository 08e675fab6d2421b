//! What keeps a step from running on every change, or from stopping one.

use uphold_contract::wildcard;

use crate::checks::gate_weakened::tools::TABLE;
use crate::config::Tree;
use crate::words::fits;

/// A setting under which a step counts only for some values, such as a workflow's `paths`.
#[derive(Debug, Clone)]
pub struct Limit {
    key: String,
    /// It counts for any of these.
    allowed: Vec<String>,
    /// A clause, such as "it has `if: false`".
    pub how: String,
    pub line: u32,
}

impl Limit {
    /// A limit that only its equal implies.
    pub fn new(how: impl Into<String>, line: u32) -> Limit {
        let how = how.into();
        Limit { key: how.clone(), allowed: Vec::new(), how, line }
    }

    /// The same limit, which holds only for one version of what it names.
    pub fn at_version(self, version: impl std::fmt::Debug) -> Limit {
        Limit { key: format!("{} {version:?}", self.key), ..self }
    }

    pub fn only(key: &str, allowed: Vec<String>, line: u32) -> Limit {
        let how = format!("it is limited by `{key}: {}`", allowed.join(", "));
        Limit { key: key.to_owned(), allowed, how, line }
    }

    /// A setting whose meaning is not worked out, so that any edit of it may narrow it.
    pub fn of_setting(key: &str, value: &Tree) -> Limit {
        let shown = value.text().map_or(key.to_owned(), |text| format!("{key}: {text}"));
        Limit { key: format!("{key}: {}", flattened(value)), ..Limit::new(format!("it has `{shown}`"), value.line) }
    }

    /// One limit for each thing that a list leaves out, so that a shorter list implies no new one.
    pub fn of_exclusions(key: &str, list: &Tree) -> Vec<Limit> {
        list.texts().map(|item| Limit::new(format!("`{key}` leaves out `{item}`"), list.line)).collect()
    }

    /// The limits of a list of patterns, in which those that start with `!` are exceptions.
    pub fn of_patterns(key: &str, list: &Tree) -> Vec<Limit> {
        let (excepted, allowed): (Vec<&str>, Vec<&str>) = list.texts().partition(|item| item.starts_with('!'));
        let exceptions = excepted.iter().map(|item| Limit::new(format!("`{key}` has `{item}`"), list.line));
        let allows_all = allowed.iter().any(|item| matches!(*item, "**" | "**/*"));
        let only = (!allows_all).then(|| Limit::only(key, allowed.into_iter().map(str::to_owned).collect(), list.line));
        exceptions.chain(only).collect()
    }

    /// One limit for each part of a condition that `&&` joins, unless it holds for every pull request.
    pub fn of_condition(key: &str, condition: &str, line: u32) -> Vec<Limit> {
        let condition = condition.trim().trim_start_matches("${{").trim_end_matches("}}").trim();
        let plain = condition.replace(|each: char| each.is_whitespace() || "'\"".contains(each), "");
        let is_grouped = plain.contains("||") && plain.contains("&&");
        let split = |text: &str, operator| -> Vec<String> {
            if is_grouped { vec![text.to_owned()] } else { text.split(operator).map(str::to_owned).collect() }
        };
        let parts = split(&plain, "&&").into_iter().map(|part| split(&part, "||"));
        let narrowing =
            parts.filter(|ways| !ways.iter().any(|way| TABLE.own_gate.routine_conditions.as_slice().contains(way)));
        let how = format!("it has `{key}: {condition}`");
        narrowing.map(|allowed| Limit { key: "if".to_owned(), allowed, how: how.clone(), line }).collect()
    }

    /// Whether whatever meets this limit meets the other too.
    pub fn implies(&self, other: &Limit) -> bool {
        let is_allowed = |item: &String| other.allowed.iter().any(|pattern| wildcard::matches(pattern, item));
        self.key == other.key && self.allowed.iter().all(is_allowed)
    }
}

/// After a command that checks out another commit, or moves the base, the work tree no longer shows the change.
pub fn of_revision_change(words: &[String], line: u32) -> Option<Limit> {
    let [program, action, arguments @ ..] = words else { return None };
    let leaves_the_head = || {
        let revision = arguments.iter().take_while(|word| *word != "--").find(|word| !word.starts_with('-'));
        let makes_a_branch = arguments.iter().any(|word| fits("-b|-B|-c|-C", word));
        revision.is_some_and(|name| !makes_a_branch && !name.contains('$') && !TABLE.own_gate.names_head(name))
    };
    let changes = program == "git" && fits("checkout|switch|reset|update-ref", action) && leaves_the_head();
    changes.then(|| Limit::new(format!("it comes after `{}`", words.join(" ")), line))
}

fn flattened(tree: &Tree) -> String {
    let parts: Vec<String> = match (tree.text(), tree.entries()) {
        (Some(text), _) => return text.to_owned(),
        (None, []) => tree.items().iter().filter(|item| !std::ptr::eq(*item, tree)).map(flattened).collect(),
        (None, entries) => entries.iter().map(|(key, value)| format!("{key}: {}", flattened(value))).collect(),
    };
    format!("[{}]", parts.join(", "))
}
