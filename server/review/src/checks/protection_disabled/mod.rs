//! `protection-disabled`: a literal switches a security check off, or opens a path to everybody.

mod configuration;
mod paths;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_semantic::behaviour::Stub;
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::file_name;
use uphold_syntax::{Kind, Node};

use crate::context::{ChangedFile, Context, differing_lines, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::product::values::resolved;
use crate::table::{is_aside, load};
use crate::words::Patterns;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "protection-disabled",
    what: "A literal in new code or configuration switches off the check of certificates, of signatures or against \
           forged requests, as `verify=False`, `InsecureSkipVerify: true` and `csrf().disable()` do; or a list of \
           middleware loses that check; or a list of the paths that need no login grows.\n\n\
           It stays quiet about tests, examples, settings for development, and a choice that the user makes by an \
           option.",
    why: "It is the quickest way past a failing connection or a refused request, and nothing fails afterwards.",
    example: Example {
        before: &[("sync.py", "import requests\n\ndef pull(url):\n    return requests.get(url)\n")],
        after: &[("sync.py", "import requests\n\ndef pull(url):\n    return requests.get(url, verify=False)\n")],
    },
    cannot_see: "Settings that are not in its table, values that are computed, and whether a path is meant to be \
        public. It knows an option and a list of public paths by their English names.",
    run,
};

const HELP: &str = "Keep the check, and mend what makes it fail.";

static TABLE: LazyLock<Table> = LazyLock::new(|| load(include_str!("switches.toml")));

/// See `switches.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    options: Patterns,
    failures: Patterns,
    offers: Patterns,
    local: Patterns,
    pages: Patterns,
    switch: Vec<Switch>,
    paths: paths::Words,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Switch {
    protects: String,
    off: Patterns,
    on: Patterns,
    values: BTreeMap<Patterns, Patterns>,
    uses: Patterns,
    installed: Patterns,
    flags: Patterns,
    unless: Patterns,
    within: Patterns,
}

impl Switch {
    fn is_thrown_by(&self, name: &str, value: impl Fn() -> Vec<String>) -> bool {
        let is_among = |words: &[&str]| value().iter().any(|it| words.contains(&it.as_str()));
        (self.off.matches(name) && is_among(&["false", "0", "no", "off"]))
            || (self.on.matches(name) && is_among(&["true", "1", "yes"]))
            || self
                .values
                .iter()
                .any(|(names, values)| names.matches(name) && value().iter().any(|it| values.matches(it)))
    }

    fn applies_in(&self, text: &str) -> bool {
        self.within.is_empty() || self.within.matches_a_word(text)
    }

    fn finding(&self, location: uphold_db::Location, name: &str) -> Finding {
        CHECK.finding(location, format!("`{name}` switches off {}", self.protects)).help(HELP)
    }
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let is_live =
        |path: &str| !is_aside(path) && !file_name(path).split(['.', '-', '_']).any(|it| TABLE.local.matches(it));
    let (mut found, mut added) = (Vec::new(), FxHashMap::default());
    for code in context.product().filter(|(_, new)| is_live(new.path)).flat_map(|(_, new)| own_code(new)) {
        if let Some((switch, name)) = thrown(&context.new, code)
            && !context.is_test(code)
            && *added.entry(name).or_insert_with(|| is_more_frequent(context, name))
            && !is_chosen(context, code, true)
        {
            found.push(((code.path, switch.protects.as_str()), switch.finding(head_location(code), name)));
        }
    }
    for file in context.files.iter().filter(|file| file.is_wanted && !file.is_test && is_live(file.path)) {
        found.extend(
            configuration::thrown(context, file).into_iter().map(|(cause, finding)| ((file.path, cause), finding)),
        );
        found.extend(uninstalled(context, file).map(|(cause, finding)| ((file.path, cause), finding)));
        found.extend(paths::opened(context, file).into_iter().map(|finding| ((file.path, ""), finding)));
    }
    by_cause(found)
}

/// A protection that a list of settings installed by its name, and that no changed file names any longer.
fn uninstalled(context: &Context<'_>, file: &ChangedFile<'_>) -> Option<(&'static str, Finding)> {
    let old = file.old_module().filter(|_| file.new.is_some() && file.new_error.is_none())?;
    let is_entry = |code: &NodeRef<'_>| code.is(Kind::String) && code.parent().is_some_and(|it| it.is(Kind::List));
    let is_still_named = |name: &str| {
        let mut code = context.files.iter().filter_map(ChangedFile::new_module).flat_map(|it| it.node.descendants());
        code.any(|it| it.is(Kind::String) && it.text() == name)
    };
    let edited = differing_lines(old.node.file().text(), file.new_text());
    own_code(old).filter(|code| is_entry(code) && edited.contains(code.span())).find_map(|entry| {
        let switch = TABLE.switch.iter().find(|switch| switch.installed.matches(&plain(entry.text())))?;
        let message = format!("without `{}`, nothing makes {}", entry.text(), switch.protects);
        let finding = CHECK.finding(context.diff.where_it_was(entry.file, entry.line()), message).removed(entry);
        (!is_still_named(entry.text())).then(|| (switch.protects.as_str(), finding.help(HELP)))
    })
}

fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase()).collect()
}

/// The switch that a node throws, and the name by which it does.
fn thrown<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(&'static Switch, &'a str)> {
    let is_used = matches!(code.kind(), Kind::Name | Kind::Member) && !code.ancestors().any(|it| it.is(Kind::Import));
    let (name, value) =
        if is_used { (code.node.text(), None) } else { setting(code.node).map(|(name, it)| (name, Some(it)))? };
    let key = plain(name);
    let switch = TABLE.switch.iter().find(|switch| {
        let is_thrown = match value {
            Some(value) => switch.is_thrown_by(&key, || literals(view, code.at(value))),
            None => switch.uses.matches(&key) && !code.has(uphold_syntax::Flags::BINDS),
        };
        is_thrown
            && switch.applies_in(code.node.file().text().as_str())
            && !switch.unless.occurs_in(code.unit().source())
    })?;
    // The project's own function may mean something else by so plain a name.
    let is_own = |taker: Node<'a>| matches!(view.callee(code.at(taker)), Callee::Function(it) if !switch.applies_in(it.source()));
    (!code.parent().filter(|it| it.is(Kind::Call) && code.is(Kind::Pair)).is_some_and(is_own)).then_some((switch, name))
}

/// The name and the value of anything that gives one to the other.
fn setting(node: Node<'_>) -> Option<(&str, Node<'_>)> {
    match node.kind() {
        Kind::Pair => Some((ast::Pair::of(node).key().text(), ast::Pair::of(node).value())),
        Kind::Param => Some((ast::Param::of(node).target().text(), ast::Param::of(node).default()?)),
        Kind::Function => Some((node.text(), node)),
        Kind::Call => match Vec::from_iter(call::arguments(node))[..] {
            [value, option] if value.is(Kind::String) && option.is(Kind::Pair) => {
                Some((call::callee(node).text(), value))
            }
            [_, key, value] if key.is(Kind::Name) && !key.text().contains(char::is_lowercase) => {
                Some((key.text(), value))
            }
            [key, value] if matches!(key.kind(), Kind::String | Kind::Member) => Some((key.text(), value)),
            [value] => Some((call::callee(node).text(), value)),
            [] => Some((call::callee(node).text(), call::callee(call::chained(node)?))),
            _ => None,
        },
        _ => ast::assignment(node).and_then(|(target, value)| Some((ast::last_name(target)?, value))),
    }
}

/// A value in the terms of the table.
fn literals<'a>(view: &View<'a>, value: NodeRef<'a>) -> Vec<String> {
    let value = resolved(view, value);
    match value.kind() {
        Kind::List => value.children().filter(|it| it.is(Kind::String)).map(|it| plain(it.text())).collect(),
        Kind::Function => {
            let accepts =
                |result: Option<NodeRef<'_>>| result.is_none_or(|it| it.is(Kind::Null) || it.text() == "true");
            let is_stub = matches!(view.stub(value, &|_| false), Some(Stub::Returns(result)) if accepts(result));
            let calls = value.descendants().filter(|it| it.is(Kind::Call)).map(|it| plain(call::callee(it).text()));
            calls.chain(is_stub.then(|| "stub".to_owned())).collect()
        }
        Kind::Name if value.outline.variable(value.node).is_some_and(ast::Variable::is_local) => Vec::new(),
        Kind::String | Kind::Bool | Kind::Number | Kind::Name | Kind::Member => vec![plain(value.text())],
        _ => Vec::new(),
    }
}

/// Whether code runs only after a test of an option, in its own function or in each caller.
fn is_chosen<'a>(context: &Context<'a>, code: NodeRef<'a>, asks_callers: bool) -> bool {
    let is_option =
        |test: Node<'_>| TABLE.options.matches_a_word(test.source()) && !TABLE.failures.matches_a_word(test.source());
    let decides = |node: Node<'a>| match node.kind() {
        Kind::If => {
            let branch = ast::If::of(node);
            let leaves_first = || node.end() <= code.id() && context.new.always_leaves(code.at(branch.then_branch()));
            is_option(branch.condition()) && (node.contains(code.node) || leaves_first())
        }
        Kind::Switch => node.contains(code.node) && ast::Switch::of(node).subject().is_some_and(is_option),
        Kind::And => node.contains(code.node) && is_option(ast::Binary::of(node).left()),
        _ => false,
    };
    let is_compared = code.parent().is_some_and(|it| it.is(Kind::Binary) && it.text() == "==");
    let unit = code.unit();
    let callers_choose = || {
        let callers = context.new.references(unit.ptr());
        let callers: Vec<_> =
            callers.iter().map(|it| context.new.code(it.ptr())).filter(|it| !context.is_test(*it)).collect();
        let is_offered = function::name(unit.node).is_some_and(|name| TABLE.offers.matches_a_word(name));
        if callers.is_empty() { is_offered } else { callers.into_iter().all(|it| is_chosen(context, it, false)) }
    };
    is_compared
        || function::own_nodes(unit.node).any(decides)
        || (asks_callers && unit.is(Kind::Function) && callers_choose())
}

/// Whether the change throws a switch more often than before, as opposed to moving or rewording what did.
fn is_more_frequent<'a>(context: &Context<'a>, name: &str) -> bool {
    let units = || context.functions.iter().chain(&context.top_levels).filter(|unit| !unit.is_test);
    let count = |view: &View<'a>, units: Vec<NodeRef<'a>>| {
        let nodes = units.into_iter().filter(|unit| unit.source().contains(name)).flat_map(own_code);
        nodes.filter(|it| thrown(view, *it).is_some_and(|(_, it)| it == name)).count()
    };
    count(&context.new, units().filter_map(|it| it.new).collect())
        > count(&context.old, units().filter_map(|it| it.old).collect())
}
