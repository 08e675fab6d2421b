//! What the words of some code suggest that it is there for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_semantic::words::words;
use uphold_syntax::{Kind, Node};

use crate::table::load;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Access,
    Once,
    Audit,
    Atomic,
    Clean,
    Bound,
    Scope,
    Release,
    Refresh,
    Record,
    Aside,
    Lossy,
    Hook,
}

impl Topic {
    pub fn is_a_safeguard(self) -> bool {
        self < Topic::Record
    }
}

/// Where a word stands. `topics.toml` explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Anywhere,
    Tests,
    Values,
    Operands,
    Regions,
    Steps,
    Substitutes,
    Refusals,
    Marks,
    Queries,
    Identities,
    Narrowings,
    Softenings,
    Chains,
    Loosenings,
    Clauses,
    Loads,
    Tags,
    Keywords,
    Exemptions,
    Duties,
}

static WORDS: LazyLock<BTreeMap<Topic, BTreeMap<Setting, String>>> =
    LazyLock::new(|| load(include_str!("topics.toml")));

/// The topics of some names, the weightiest first. With no setting, the lists for any kind of running code count.
pub fn topics(names: &[&str], setting: Option<Setting>) -> Vec<Topic> {
    // In `mkdirSync` the ending says how a call waits, and not what it does.
    let is_whole = |listed: &str| {
        listed.strip_prefix('=').is_some_and(|it| names.iter().any(|name| name.eq_ignore_ascii_case(it)))
    };
    let names = names.iter().map(|&name| name.strip_suffix("Sync").filter(|it| !it.is_empty()).unwrap_or(name));
    let split = names.flat_map(|name| words(name).chain([name]));
    let own = Vec::from_iter(split.map(str::to_lowercase));
    let occurs = |listed: &str| match listed.strip_suffix('*') {
        Some(stem) => own.iter().any(|word| word.starts_with(stem)),
        None => is_whole(listed) || own.iter().any(|word| word == listed),
    };
    let applies = |it: Setting| {
        (it == Setting::Anywhere && setting <= Some(Setting::Marks))
            || setting.map_or(it <= Setting::Substitutes, |setting| setting == it)
    };
    let fits = |lists: &BTreeMap<Setting, String>| {
        lists.iter().any(|(it, list)| applies(*it) && list.split_whitespace().any(occurs))
    };
    WORDS.iter().filter(|(_, lists)| fits(lists)).map(|(topic, _)| *topic).collect()
}

pub fn suggests(topic: Topic, names: &[&str], setting: Setting) -> bool {
    topics(names, Some(setting)).contains(&topic)
}

pub fn names_a_safeguard(name: &str) -> bool {
    topics(&[name], None).first().is_some_and(|topic| *topic <= Topic::Bound)
}

/// The names and literals in some code, without those of its closures.
pub fn names_in(code: Node<'_>) -> Vec<&str> {
    const MOST_NODES: usize = 150;
    /// A longer one is documentation.
    const LONGEST_TEXT: usize = 120;
    let is_worded =
        |it: &Node<'_>| matches!(it.kind(), Kind::Name | Kind::Member | Kind::String | Kind::Number | Kind::Type);
    code.descendants_until(|it| it.is(Kind::Function))
        .take(MOST_NODES)
        .filter(is_worded)
        .map(Node::text)
        .filter(|text| text.len() <= LONGEST_TEXT)
        .collect()
}
