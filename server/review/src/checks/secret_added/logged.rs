//! A credential that new code writes to a log.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, call, excerpt};
use uphold_syntax::{Kind, Node};

use super::CHECK;
use crate::context::{Context, own_code};
use crate::findings::Details;
use crate::lexicon::LEXICON;
use crate::product::errors::is_on_a_logger;
use crate::product::{callee_name, subject};
use crate::table::is_sample;
use crate::words::words;

pub fn find<'a>(context: &Context<'a>) -> impl Iterator<Item = (&'a str, Finding)> {
    let units = context.product().filter(|(_, new)| !is_sample(new.path));
    units.flat_map(move |(old, new)| {
        let was_logged = move |value: NodeRef<'_>| old.into_iter().flat_map(logged).any(|it| it.text() == value.text());
        let is_new = move |value: &NodeRef<'a>| context.is_new(value.at(ast::statement_of(value.node)));
        logged(new).filter(is_new).filter(move |value| !was_logged(*value)).map(move |value| {
            let message = format!("{} now writes `{}` to a log", subject(new.node), excerpt(value.node));
            (new.path, CHECK.finding(value.location(), message).help("Log whose credential it is, and not its value."))
        })
    })
}

/// The variables and fields that are named as credentials, and that a function hands to a logger as they are.
fn logged(unit: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let calls = own_code(unit).filter(|code| code.is(Kind::Call) && is_on_a_logger(code.node));
    let values = calls.flat_map(|log| call::arguments(log.node)).flat_map(shown_parts);
    values.filter(|value| is_a_credential(*value)).map(move |value| unit.at(value))
}

/// The values whose text is a part of an argument's.
fn shown_parts(value: Node<'_>) -> Vec<Node<'_>> {
    let parts: Vec<_> = match value.kind() {
        Kind::Name | Kind::Member => return vec![value],
        Kind::Pair => vec![call::value_of(value)],
        Kind::Template | Kind::List | Kind::Record => value.children().collect(),
        Kind::Binary if matches!(value.text(), "+" | "%") => value.children().collect(),
        Kind::Call if LEXICON.secrets.formatting.has(callee_name(value)) => call::arguments(value).collect(),
        _ => Vec::new(),
    };
    parts.into_iter().flat_map(shown_parts).collect()
}

fn is_a_credential(value: Node<'_>) -> bool {
    let (name, known) = (value.text(), &LEXICON.secrets);
    let is_a_constant = !name.contains(char::is_lowercase);
    let is_a_question = LEXICON.errors.asking.starts(name) || known.harmless.occurs_in(name);
    !is_a_constant && !is_a_question && known.credentials.ends(&String::from_iter(words(name)).to_lowercase())
}
