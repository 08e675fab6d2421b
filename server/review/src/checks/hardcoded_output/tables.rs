//! Special cases that are written as the rows of a table, however the function searches it.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_syntax::ast::{self, assignment, call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::branches::pins;
use super::case::{Pin, SpecialCase};
use super::inputs::{Input, has_input_in, is_answer};
use crate::context::own_code;
use crate::product::values::{self, is_literal};
use crate::product::{first_argument, idioms, is_listed, is_read};

/// A larger table is judged by this many of its rows.
const MOST_ROWS: usize = 40;

/// An input and its answer.
type Row<'a> = (NodeRef<'a>, NodeRef<'a>);

pub fn special_cases<'a>(view: &View<'a>, unit: NodeRef<'a>) -> Vec<SpecialCase<'a>> {
    let mut cases: Vec<SpecialCase<'a>> = Vec::new();
    for code in own_code(unit) {
        let Some((rows, key)) = looked_up(view, code).or_else(|| searched(view, code)) else { continue };
        if rows.first().is_some_and(|(first, _)| cases.iter().any(|case| case.at == *first)) {
            continue;
        }
        for (at, answer) in
            rows.into_iter().take(MOST_ROWS).filter(|(key, it)| is_literal(key.node) && is_literal(it.node))
        {
            let pins = key.map_or_else(|| vec![Pin { input: Input::WHOLE, value: at }], |key| pins(key, at));
            cases.extend((!pins.is_empty()).then_some(SpecialCase {
                at,
                pins,
                answer: Some(answer),
                lookup: Some(code),
            }));
        }
    }
    cases
}

/// The rows and the key of `table[key]`, `table.get(key)` or `answers[inputs.index(key)]`.
fn looked_up<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(Vec<Row<'a>>, Option<NodeRef<'a>>)> {
    let values = &idioms(code.node).values;
    let (table, key) = match ast::Index::cast(code) {
        Some(index) => (index.object(), index.index()),
        None if code.is(Kind::Call) && is_listed(&values.lookups, code.node) => {
            (code.at(call::receiver(code.node)?), code.at(first_argument(code.node)?))
        }
        None => return None,
    };
    Input::of(key).filter(|_| is_answer(code) || code.parent().is_some_and(|it| it.is(Kind::Loop)))?;
    let (written, position) = (values::resolved(view, table), values::followed(key));
    if position.is(Kind::Call) && is_listed(&values.positions, position.node) {
        let mut operands =
            call::receiver(position.node).into_iter().chain(call::arguments(position.node)).map(|it| position.at(it));
        let (key, keys) = (operands.clone().last()?, operands.find(|it| values::resolved(view, *it).is(Kind::List))?);
        return Some((side_by_side(values::resolved(view, keys), written), Some(key)));
    }
    let is_empty = is_literal(written.node) && values::scalars(written.node).next().is_none();
    // A list of pairs that is indexed has positions for keys.
    (!written.is(Kind::List)).then(|| (if is_empty { filled(table, written) } else { rows(written) }, Some(key)))
}

/// The rows of a table that a loop goes through, to compare each with an input.
fn searched<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<(Vec<Row<'a>>, Option<NodeRef<'a>>)> {
    let repeat = ast::Loop::cast(code)?;
    let branch = repeat.body().descendants().find_map(ast::If::cast)?;
    let mut compared = branch.condition().descendants().filter(|it| is_read(*it)).map(|it| code.at(it));
    let gives_an_answer = || branch.then_branch().descendants().any(|it| is_read(it) && is_answer(code.at(it)));
    let has_inputs = function::enclosing(code.node).is_some() || has_input_in(code.root());
    let is_equality = |it: Node<'_>| matches!(it.text(), "==" | "in") || is_listed(&idioms(it).values.searches, it);
    let input =
        compared.find_map(Input::of).filter(|_| has_inputs && branch.condition().descendants().any(is_equality))?;
    if input.is_selector || !gives_an_answer() {
        return None;
    }
    // A table in which the loop looks something up by a key is not what it goes through.
    let is_keyed =
        |name: &Node<'_>| name.parent().and_then(ast::Index::cast).is_some_and(|it| !it.index().is(Kind::Name));
    let named = code.descendants().filter(|it| (is_read(*it) && !is_keyed(it)) || it.parent() == Some(code.node));
    let mut tables: Vec<_> =
        named.map(|it| values::resolved(view, code.at(it))).filter(|it| it.size() > 2 && is_literal(it.node)).collect();
    tables.dedup();
    let first = *tables.first()?;
    let rows =
        tables.iter().find(|it| **it != first).map_or_else(|| rows(first), |answers| side_by_side(first, *answers));
    Some((rows, None))
}

fn side_by_side<'a>(keys: NodeRef<'a>, answers: NodeRef<'a>) -> Vec<Row<'a>> {
    let rows = keys.children().zip(answers.children()).filter(|_| keys.is(Kind::List) && answers.is(Kind::List));
    rows.map(|(key, answer)| (keys.at(key), answers.at(answer))).collect()
}

/// The rows that are put into a table after it is declared empty.
fn filled<'a>(table: NodeRef<'a>, declared: NodeRef<'a>) -> Vec<Row<'a>> {
    let scope = function::enclosing(declared.node).unwrap_or(declared.root().node);
    let row = |step: Node<'a>| match (call::known(step), assignment(step)) {
        (Some((Meaning::Appends, target)), _) if target.text() == table.text() => pair(declared.at(step)),
        (_, Some((place, answer))) => {
            let place = ast::Index::cast(place).filter(|it| it.object().text() == table.text())?;
            Some((declared.at(place.index()), declared.at(answer)))
        }
        _ => None,
    };
    scope.descendants().filter(|each| ast::is_statement(*each)).filter_map(row).collect()
}

fn rows(table: NodeRef<'_>) -> Vec<Row<'_>> {
    let entries: Vec<_> = parts(table).take(2 * MOST_ROWS).collect();
    match entries[..] {
        _ if table.is(Kind::Call) && is_listed(&idioms(table.node).values.table_makers, table.node) => {
            entries.chunks_exact(2).map(|row| (row[0], row[1])).collect()
        }
        [only] if table.is(Kind::Call) && only.is(Kind::List) => rows(only),
        _ => entries.into_iter().filter_map(pair).collect(),
    }
}

/// An entry, or a list, record or call of two values.
fn pair(row: NodeRef<'_>) -> Option<Row<'_>> {
    let mut values = parts(row).map(|part| if row.is(Kind::Pair) { part } else { part.at(call::value_of(part.node)) });
    values.next().zip(values.next()).filter(|_| values.next().is_none())
}

fn parts(code: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let has_head = matches!(code.kind(), Kind::Call | Kind::Record);
    let has_parts = has_head || matches!(code.kind(), Kind::List | Kind::Pair);
    code.children().filter(move |_| has_parts).skip(usize::from(has_head)).map(move |part| code.at(part))
}
