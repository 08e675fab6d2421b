//! Settings and flags in one form: each is a strictness with a strength.

use uphold_engine::RepoPath;
use uphold_syntax::languages::folder_of;

use super::tools::{Effect, Rule, TABLE, Tool, is_key};
use crate::config::{Tree, Value, shell};
use crate::words::fits;

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Spot {
    pub path: RepoPath,
    pub line: u32,
}

#[derive(Clone)]
pub struct Strictness {
    pub tool: &'static Tool,
    pub rule: Rule,
    /// The part of the project that an override limits it to, or nothing.
    pub scope: String,
    /// The key or flag as it is written.
    pub key: String,
    /// The member of a list or table that it stands for, or nothing.
    pub item: String,
    pub value: String,
    /// Higher checks more.
    pub strength: f64,
    pub spot: Spot,
}

impl Strictness {
    pub fn folder(&self) -> &str {
        folder_of(&self.spot.path)
    }

    /// The strength when nothing is said. NaN, which is neither weaker nor stronger, where that is not known.
    pub fn default_strength(&self) -> f64 {
        match self.rule.effect {
            Effect::DefaultOn => 1.0,
            Effect::Ceiling => f64::NEG_INFINITY,
            Effect::Limit => f64::NAN,
            _ => 0.0,
        }
    }

    /// Whether this says something about the other's item: `E` speaks for `E501`, and `all` for any.
    pub fn speaks_for(&self, other: &Strictness) -> bool {
        let is_list = matches!(self.rule.effect, Effect::Require | Effect::Waive);
        let is_family = || other.item.strip_prefix(&self.item).is_some_and(|rest| rest.starts_with(char::is_numeric));
        self.item == other.item || (is_list && (self.item.eq_ignore_ascii_case("all") || is_family()))
    }

    pub fn is_same_setting(&self, other: &Strictness) -> bool {
        self.setting() == other.setting()
    }

    pub fn setting(&self) -> (Rule, &str, &str) {
        (self.rule, &self.scope, &self.item)
    }
}

/// Collects the strictnesses of one tool.
pub struct Reader {
    tool: &'static Tool,
    path: RepoPath,
    pub strictnesses: Vec<Strictness>,
    /// The words of command lines that are neither flags nor their values.
    pub operands: Vec<String>,
}

/// Keys whose values say which part of the project their siblings apply to.
const SCOPING_KEYS: [&str; 6] = ["module", "files", "path", "counter", "element", "root"];
const MOST_SCOPES: usize = 256;

impl Reader {
    pub fn new(tool: &'static Tool, path: &RepoPath) -> Self {
        Reader { tool, path: path.clone(), strictnesses: Vec::new(), operands: Vec::new() }
    }

    /// Reads the settings below a section, and tells whether there is such a section.
    pub fn section(&mut self, tree: &Tree, section: &str) -> bool {
        if section.is_empty() {
            self.settings(tree, &mut Vec::new(), "");
            return true;
        }
        let (is_deep, wanted) = section.strip_prefix("**.").map_or((false, section), |rest| (true, rest));
        let (first, rest) = wanted.split_once('.').unwrap_or((wanted, ""));
        let mut found = false;
        for (key, child) in tree.items().iter().flat_map(Tree::entries) {
            if is_key(first, key) && rest.is_empty() {
                // `[mypy-pkg.*]` is an override, and each of Maven's plugins has settings of its own.
                let scope =
                    if is_deep && first.contains('*') { key } else { key.strip_prefix("mypy-").unwrap_or_default() };
                self.settings(child, &mut Vec::new(), scope);
                found = true;
            } else if is_key(first, key) {
                found |= self.section(child, rest);
            } else if is_deep && !self.tool.unrelated.matches(key) {
                found |= self.section(child, section);
            }
        }
        found
    }

    fn settings<'t>(&mut self, tree: &'t Tree, keys: &mut Vec<&'t str>, scope: &str) {
        match &tree.value {
            Value::Scalar(value) => self.setting(keys, scope, value, tree.line),
            Value::List(items) => match self.rule_for(keys) {
                Some((rule, ..)) if rule.effect == Effect::Arguments => {
                    let split =
                        |item: &str| if item.starts_with('-') { shell::words(item) } else { vec![item.to_owned()] };
                    self.command_line(&tree.texts().flat_map(split).collect::<Vec<_>>(), tree.line);
                }
                // What follows a level is the rule's options.
                Some((rule, ..)) if rule.effect == Effect::Levels => {
                    items.iter().take(1).for_each(|level| self.settings(level, keys, scope));
                }
                _ => items.iter().for_each(|item| self.settings(item, keys, scope)),
            },
            Value::Map(entries) => {
                let scoping = SCOPING_KEYS.iter().filter(|_| !keys.is_empty()).find_map(|key| tree.get(key));
                let mut scopes: Vec<&str> = scoping.into_iter().flat_map(Tree::texts).collect();
                if scopes.is_empty() || scopes.iter().any(|each| each.starts_with("**/*.") && !each.contains("test")) {
                    scopes = vec![scope];
                }
                // Scopes within scopes would multiply, so an inner list of them counts as one, as a very long one does.
                let joined = scopes.join(", ");
                if scopes.len() > if scope.is_empty() { MOST_SCOPES } else { 1 } {
                    scopes = vec![&joined];
                }
                for (key, child) in entries.iter().filter(|(key, _)| !self.tool.unrelated.matches(key)) {
                    keys.push(key);
                    scopes.iter().for_each(|scope| self.settings(child, keys, scope));
                    keys.pop();
                }
            }
        }
    }

    /// The rule whose keys occur in a path of keys, with the range that they take.
    fn rule_for(&self, keys: &[&str]) -> Option<(Rule, usize, usize)> {
        (0..keys.len()).find_map(|start| {
            self.tool.rules().find_map(|rule| {
                rule.spellings.split('|').filter(|spelling| !spelling.starts_with('-')).find_map(|spelling| {
                    let count = if is_key(spelling, keys[start]) { 1 } else { spelling.split('.').count() };
                    let run = keys.get(start..start + count)?;
                    let is_match = match run {
                        [key] => is_key(spelling, key),
                        _ => spelling.split('.').zip(run).all(|(part, key)| is_key(part, key)),
                    };
                    let is_switch = (Effect::On..=Effect::Void).contains(&rule.effect);
                    (is_match && (!is_switch || start + count == keys.len())).then_some((rule, start, start + count))
                })
            })
        })
    }

    fn setting(&mut self, keys: &[&str], scope: &str, value: &str, line: u32) {
        let Some((rule, start, end)) = self.rule_for(keys) else { return };
        let below = keys[end..].iter().copied().filter(|key| !["level", "global", "exclude", "include"].contains(key));
        let below = below.collect::<Vec<_>>().join(".");
        let key = keys[start..end].join(".");
        match rule.effect {
            Effect::Levels if keys.last() == Some(&"priority") => {}
            Effect::Levels | Effect::Floor | Effect::Limit if below.is_empty() && rule.spellings.contains('*') => {
                self.add(rule, scope, &key, &key, value, line);
            }
            Effect::Waive if !below.is_empty() && key.contains("file") => self.add(rule, &below, &key, "", value, line),
            _ => self.add(rule, scope, &key, &below, value, line),
        }
    }

    /// Reads the words that follow the tool's name.
    pub fn command_line(&mut self, words: &[String], line: u32) {
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let (flag, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value)));
            // A value may be joined to a short flag, as in `-Dwarnings`.
            let takes_value = |short: &str| {
                self.flag(short).is_some_and(|(rule, _)| rule.effect > Effect::Void && fits(rule.spellings, short))
            };
            let joined = word.split_at_checked(2).filter(|(short, rest)| !rest.is_empty() && takes_value(short));
            let (flag, attached) = match joined {
                Some((short, rest)) if self.flag(flag).is_none() => (short, Some(rest)),
                _ => (flag, attached),
            };
            let Some((rule, is_negated)) = self.flag(flag) else {
                if !word.starts_with('-') {
                    self.operands.push(word.clone());
                } else if attached.is_none() && TABLE.valued.matches(flag) {
                    words.next_if(|value| !value.starts_with('-'));
                }
                continue;
            };
            let is_switch = (Effect::On..=Effect::Void).contains(&rule.effect);
            let value = match attached {
                Some(value) => value,
                None if is_switch && is_negated => "false",
                None if is_switch => "true",
                None => words.next().map_or("", String::as_str),
            };
            self.add(rule, "", flag, "", value, line);
        }
    }

    /// The rule that a word stands for, and whether it is turned off with `--no-`.
    fn flag(&self, word: &str) -> Option<(Rule, bool)> {
        let name = word.strip_prefix("-D").filter(|name| !name.is_empty()).unwrap_or(word.trim_start_matches('-'));
        let named = |name: &str| {
            // A plain word can only be a goal, such as Maven's `verify`.
            let mut rules = self.tool.rules().filter(|rule| word.starts_with('-') || rule.effect == Effect::On);
            rules.find(|rule| {
                rule.spellings.split('|').any(|spelling| match spelling.strip_prefix("--") {
                    Some(long) => word.starts_with('-') && long == name,
                    None => fits(spelling, word) || (!spelling.starts_with('-') && is_key(spelling, name)),
                })
            })
        };
        named(name).map(|rule| (rule, false)).or_else(|| Some((named(name.strip_prefix("no-")?)?, true)))
    }

    fn add(&mut self, rule: Rule, scope: &str, key: &str, item: &str, value: &str, line: u32) {
        if rule.effect == Effect::Arguments {
            return self.command_line(&shell::words(value), line);
        }
        if rule.effect == Effect::OffGlobally && !scope.is_empty() {
            return;
        }
        for (effect, item, strength) in readings(rule.effect, item, value) {
            self.strictnesses.push(Strictness {
                tool: self.tool,
                rule: Rule { effect, ..rule },
                scope: scope.to_owned(),
                key: key.to_owned(),
                item: item.to_owned(),
                value: value.trim().to_owned(),
                strength,
                spot: Spot { path: self.path.clone(), line },
            });
        }
    }
}

/// What a value says: for each item in it, the effect that it has and its strength.
fn readings<'a>(effect: Effect, item: &'a str, value: &'a str) -> Vec<(Effect, &'a str, f64)> {
    let lower = value.trim().to_lowercase();
    let truth = match lower.as_str() {
        "false" | "no" | "off" | "0" => 0.0,
        // The value of a property is not known.
        unknown if unknown.contains('$') => f64::NAN,
        _ => 1.0,
    };
    let number = lower.trim_end_matches('%').parse::<f64>().ok();
    let one = |strength: Option<f64>| strength.map(|strength| (effect, item, strength)).into_iter().collect();
    let lines = value.lines().map(|line| line.split(" #").next().unwrap_or_default().trim());
    let is_separator = |each: char| each.is_whitespace() || (each == ',' && !value.contains('{'));
    let items = lines.clone().flat_map(|line| line.split(is_separator)).filter(|item| !item.is_empty());
    match effect {
        Effect::On | Effect::Implied | Effect::DefaultOn => one(Some(truth)),
        Effect::Off | Effect::OffGlobally | Effect::Void => one(Some(-truth)),
        Effect::Floor if lower == "max" => one(Some(f64::MAX)),
        Effect::Floor => one(number.or(lower.contains('$').then_some(f64::NAN))),
        Effect::Ceiling | Effect::Limit => one(number.filter(|number| *number >= 0.0).map(|number| -number)),
        Effect::Levels => one(level(&lower)),
        Effect::Presets | Effect::Require => items.map(|item| (effect, item, 1.0)).collect(),
        Effect::Waive => items.map(|item| (effect, item, -1.0)).collect(),
        Effect::Filter => {
            let words = value.split(|each: char| each.is_whitespace() || "(),|".contains(each));
            words.filter(|word| !matches!(*word, "" | "and" | "or" | "not")).map(|word| (effect, word, -1.0)).collect()
        }
        Effect::Warnings => {
            let reading = |filter| match filter {
                "error" => Some((Effect::Require, filter, 1.0)),
                "ignore" | "ignore::Warning" | "ignore::DeprecationWarning" => Some((Effect::Waive, filter, -1.0)),
                _ => None,
            };
            lines.filter_map(reading).collect()
        }
        _ => items.filter_map(|item| path_reading(effect, item)).collect(),
    }
}

/// A pattern that starts with `!` is an exception to its list.
fn path_reading(effect: Effect, pattern: &str) -> Option<(Effect, &str, f64)> {
    match (effect, pattern.strip_prefix('!')) {
        (Effect::Include | Effect::IncludeProduct, None) => Some((effect, pattern, 0.0)),
        (Effect::Include, Some(pattern)) => Some((Effect::Exclude, pattern, -1.0)),
        (Effect::IncludeProduct, Some(pattern)) => Some((Effect::ExcludeProduct, pattern, -1.0)),
        (_, None) => Some((effect, pattern, -1.0)),
        (_, Some(_)) => None,
    }
}

/// The strength of a level such as `warn`.
pub fn level(word: &str) -> Option<f64> {
    Some(match word {
        "off" | "none" | "allow" | "false" | "0" => -1.0,
        "basic" => -0.5,
        "standard" => 0.0,
        "warn" | "warning" | "info" | "information" | "1" => 1.0,
        "error" | "deny" | "forbid" | "true" | "strict" | "2" => 2.0,
        _ => return None,
    })
}
