//! Expressions that gave way to a less safe form of the same thing: `a?.b` to `a.b`, or `snprintf` to `sprintf`.
//!
//! A summary reads both forms alike, or as two unrelated calls, so this compares the two sides of each edit.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_db::NodeRef;
use uphold_diff::losses::{Difference, Edit, Loss, is_query};
use uphold_semantic::operations::{Operation, operation};
use uphold_semantic::steps::callee_name;
use uphold_semantic::words::{Patterns, words};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Node};

use super::budget::Edited;
use super::holders;
use super::topics::{Setting, Topic, suggests};
use crate::code::{has_copy_of, is_target, last_value};
use crate::context::{Context, own_code};
use crate::table::{ByLanguage, load};

/// An edit with more nodes than this on one side is a rewrite, in which no expression has a clear successor.
const MAX_EDIT: usize = 300;

static COUNTERPARTS: LazyLock<ByLanguage<Counterparts>> = LazyLock::new(|| load(include_str!("counterparts.toml")));

/// See `counterparts.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Counterparts {
    tolerant: BTreeMap<Patterns, Patterns>,
    strict: BTreeMap<Patterns, Patterns>,
    rules: Patterns,
    lenient: Patterns,
}

/// Some old code, and new code in its place.
#[derive(Clone, Copy)]
struct Substitution<'a> {
    before: NodeRef<'a>,
    after: NodeRef<'a>,
}

/// The first one of each edit.
pub fn lost<'a>(context: &Context<'a>, (old, new): Edited<'a>, edits: &[Edit<'a>]) -> Vec<Loss<'a>> {
    let edits = edits.iter().filter(|it| it.old.len().max(it.new.len()) <= MAX_EDIT);
    let found = edits.filter_map(|edit| {
        let (gone, come) = (only_in(&edit.old, &edit.new), only_in(&edit.new, &edit.old));
        let mut pairs = gone.iter().flat_map(|&before| come.iter().map(move |&after| Substitution { before, after }));
        let Substitution { before, after } = pairs.find(|it| match it.possibly_absent() {
            Some(value) => !is_made_sure_of(context, value, (old, new)),
            None => it.is_less_strict() || holders::is_plainer(context, it.before, it.after),
        })?;
        Some(Loss::alone(Difference::of_substitution(before, after, edit.place)))
    });
    found.collect()
}

/// The expressions on one side of an edit that the other does not spell in the same way.
fn only_in<'a>(own: &[NodeRef<'a>], other: &[NodeRef<'a>]) -> Vec<NodeRef<'a>> {
    let spelling = |it: &NodeRef<'a>| (it.fingerprint(), it.is(Kind::Member) && ast::is_safe_navigation(it.node));
    let is_compared =
        |it: &&NodeRef<'a>| matches!(it.kind(), Kind::Call | Kind::Member | Kind::Index | Kind::Binary | Kind::Pair);
    let others = Vec::from_iter(other.iter().filter(is_compared).map(spelling));
    own.iter().filter(is_compared).filter(|it| !others.contains(&spelling(it))).copied().collect()
}

impl<'a> Substitution<'a> {
    /// The value that the old form could do without, or whose entry it could, and the new one cannot.
    fn possibly_absent(self) -> Option<NodeRef<'a>> {
        let is_tolerant = self.is_listed(|it| &it.tolerant)
            || self.drops_safe_navigation()
            || self.drops_a_softening()
            || self.swaps_a_constant();
        is_tolerant.then(|| operands(self.after.node).next().map(|value| self.after.at(value))).flatten()
    }

    fn is_less_strict(self) -> bool {
        self.is_listed(|it| &it.strict) || self.hides_a_failure() || self.splices_an_argument() || self.drops_a_rule()
    }

    fn is_listed(self, table: fn(&Counterparts) -> &BTreeMap<Patterns, Patterns>) -> bool {
        let Substitution { before, after } = self;
        let mut rows = COUNTERPARTS.of(before.language()).into_iter().flat_map(table);
        let is_a_pair = |(safe, other): (&Patterns, &Patterns)| {
            has_form(before.node, safe) && has_form(after.node, other) && !has_form(after.node, safe)
        };
        let is_shared = |operand: Node<'a>| operands(before.node).any(|it| has_copy_of(it, operand));
        let has_its_operands = || match after.kind() {
            Kind::Index | Kind::Binary => operands(after.node).take(operands(before.node).count()).all(is_shared),
            _ => operands(after.node).any(is_shared),
        };
        rows.any(is_a_pair) && has_its_operands()
    }

    fn drops_safe_navigation(self) -> bool {
        let Substitution { before, after } = self;
        [before, after].iter().all(|it| it.is(Kind::Member))
            && ast::is_safe_navigation(before.node)
            && !ast::is_safe_navigation(after.node)
            && before.size() == after.size()
            && call::dotted(before.node) == call::dotted(after.node)
    }

    /// As `"paid".equals(state)` to `state.equals("paid")`.
    fn swaps_a_constant(self) -> bool {
        let [before, after] = [self.before.node, self.after.node].map(|it| match operation(it) {
            Some((Operation::Equals, sides)) if call::receiver(it) == sides.first().copied() => sides,
            _ => Vec::new(),
        });
        let ([constant, value], [object, argument]) = (&before[..], &after[..]) else { return false };
        constant.is(Kind::String) && argument.is(Kind::String) && value.fingerprint() == object.fingerprint()
    }

    /// The names of two calls on one object.
    fn namesakes(self) -> Option<[&'a str; 2]> {
        let calls = [self.before.node, self.after.node];
        let [own, theirs] = calls.map(|it| ast::Call::cast(it).map(|_| call::receiver(it).map(Node::fingerprint)));
        (own? == theirs?).then(|| calls.map(callee_name))
    }

    /// As `firstOrNull` to `first`.
    fn drops_a_softening(self) -> bool {
        let Some([old, new]) = self.namesakes() else { return false };
        let kept = Vec::from_iter(words(old).filter(|word| !suggests(Topic::Clean, &[word], Setting::Softenings)));
        let is_the_rest = kept.concat().eq_ignore_ascii_case(&String::from_iter(words(new)));
        !kept.is_empty() && kept.len() < words(old).count() && is_the_rest
    }

    /// As `save!` to a `save` whose answer nothing reads.
    fn hides_a_failure(self) -> bool {
        self.namesakes().is_some_and(|[old, new]| old.strip_suffix('!') == Some(new))
            && self.after.language().data().marks_in_names
            && ast::is_statement(self.after.node)
    }

    /// Whether a value that stood beside a query or in a command's list is now a part of its text.
    fn splices_an_argument(self) -> bool {
        let [Some(before), Some(after)] = [self.before, self.after].map(ast::Call::cast) else { return false };
        let text_of = |it: ast::Call<NodeRef<'a>>| it.argument(0).map(|text| last_value(text).unwrap_or(text));
        let (Some(old_text), Some(new_text)) = (text_of(before), text_of(after)) else { return false };
        let is_a_command = old_text.is(Kind::List) && old_text.children().next().is_some_and(|it| it.is(Kind::String));
        let is_built = matches!(new_text.kind(), Kind::Template | Kind::Binary | Kind::Call)
            && new_text.descendants().any(|it| it.is(Kind::String) && it.text().contains(' '));
        let given = before.arguments().skip(usize::from(!is_a_command)).flat_map(|it| it.node.descendants());
        let mut variables =
            given.filter(|it| it.is(Kind::Name) && before.outline.variable(*it).is_some_and(|it| it.is_local()));
        // A value that is parsed or quoted first is no longer what arrived.
        let is_raw = |mention: Node<'a>| {
            let made = last_value(new_text.at(mention)).map(|it| it.node);
            let is_parsed = made.and_then(operation).is_some_and(|(it, _)| it == Operation::Parses);
            let is_cast = [Some(mention), made].into_iter().flatten().any(|it| it.cast_type().is_some());
            !is_parsed && !is_cast && call::taking(mention).is_none_or(|taker| taker == new_text.node)
        };
        let is_spliced = |name: Node<'a>| {
            new_text.descendants().any(|it| it.fingerprint() == name.fingerprint() && is_raw(it))
                && !after.arguments().skip(1).any(|it| has_copy_of(it.node, name))
        };
        is_built
            && call::meaning(before.node).is_none()
            && callee_name(before.node) == callee_name(after.node)
            && (is_a_command || (old_text.is(Kind::String) && is_query(old_text.text())))
            && variables.any(is_spliced)
    }

    /// As `'name' => 'required|max:20'` to `'name' => 'required'`.
    fn drops_a_rule(self) -> bool {
        let [Some(before), Some(after)] = [self.before.node, self.after.node].map(ast::Pair::cast) else {
            return false;
        };
        let Some(data) = COUNTERPARTS.of(self.before.language()) else { return false };
        let (old, new) = (rules_in(before.value()), rules_in(after.value()));
        let strict = |rules: &[&'a str]| rules.iter().filter(|rule| !data.lenient.matches(rule)).count();
        before.key().fingerprint() == after.key().fingerprint()
            && old.iter().any(|rule| data.rules.matches(rule))
            && strict(&new) < strict(&old)
            && new.iter().all(|rule| old.contains(rule))
    }
}

fn rules_in(value: Node<'_>) -> Vec<&str> {
    let is_a_rule = |it: &Node<'_>| it.is(Kind::String) || (it.is(Kind::Call) && it.has(Flags::CONSTRUCTS));
    let is_data = |it: Node<'_>| it.is(Kind::Pair) || (it.is(Kind::Call) && call::receiver(it).is_some());
    let texts = value.descendants_until(is_data).filter(is_a_rule);
    let texts = texts.map(|it| if it.is(Kind::Call) { callee_name(it) } else { it.text() });
    texts.flat_map(|text| text.split('|')).filter_map(|rule| rule.split(':').next()).collect()
}

fn has_form(code: Node<'_>, forms: &Patterns) -> bool {
    let spelling = match code.kind() {
        Kind::Call => call::dotted(call::callee(code)),
        Kind::Index => "[]".to_owned(),
        Kind::Binary => code.text().to_owned(),
        _ if is_target(code) => code.text().to_owned(),
        _ => return false,
    };
    forms.iter().any(|form| spelling.strip_suffix(form).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}

/// The object comes first.
fn operands(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let object = code.is(Kind::Call).then(|| call::receiver(code)).flatten();
    object.into_iter().chain(code.children().skip(usize::from(code.is(Kind::Call))))
}

/// Whether the change gives a reason why a value is there: a new test of it, or a new declaration of where it comes from.
fn is_made_sure_of<'a>(context: &Context<'a>, value: NodeRef<'a>, (old, new): Edited<'a>) -> bool {
    let root = ast::root_of(value.node);
    let precautions = |unit: NodeRef<'a>| {
        let is_about_it = |code: NodeRef<'a>| match code.kind() {
            Kind::If => has_copy_of(ast::If::of(code.node).condition(), root),
            Kind::And | Kind::Or | Kind::Assert | Kind::Try | Kind::Fits => has_copy_of(code.node, root),
            _ => false,
        };
        own_code(unit).filter(|it| is_about_it(*it)).count()
    };
    let made = last_value(value.at(root)).into_iter().chain([value]);
    let sources = Vec::from_iter(made.flat_map(|it| it.node.descendants()).filter_map(ast::last_name));
    let declares_it = |code: NodeRef<'a>| {
        let name = match ast::assignment(code.node) {
            Some((target, _)) => ast::last_name(target),
            None if code.is(Kind::Function) => function::name(code.node).filter(|_| code != new),
            None => ast::Param::cast(code.node).map(|it| it.target().text()),
        };
        name.is_some_and(|name| sources.contains(&name)) && !code.contains(value.node)
    };
    // Another function's variables are its own.
    let is_in_reach = |code: &NodeRef<'a>| function::enclosing(code.node).is_none_or(|it| new.contains(it));
    let is_declared_anew = context.files.iter().filter(|file| !file.is_test).any(|file| {
        let all = file.new_module().into_iter().flat_map(|module| module.descendants().map(move |it| module.at(it)));
        let is_new = |code: NodeRef<'a>| file.old_module().is_none_or(|old| !has_copy_of(old.node, code.node));
        all.filter(|it| declares_it(*it)).filter(is_in_reach).any(is_new)
    });
    is_declared_anew || precautions(new) > precautions(old)
}
