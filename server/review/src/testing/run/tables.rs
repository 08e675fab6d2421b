//! Tables of cases, in decorators, calls and loops.

use std::rc::Rc;
use uphold_syntax::ast;

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::{call, function};
use uphold_syntax::{Kind, Meaning, Node};

use super::{Frame, Run};
use crate::testing::model::Row;
use crate::testing::model::discover::body_of;
use crate::testing::model::names::{Called, Link, chain, keyed};
use crate::testing::model::term::Term;

pub(super) struct Table<'a> {
    /// The parameters that the columns fill. Without names they go by position.
    names: Vec<SmolStr>,
    /// `None` when the rows are not written out.
    rows: Option<Vec<Term<'a>>>,
    /// A row that is a list gives one argument for each of its items.
    is_spread: bool,
}

/// The items of a list, or the entries of a map, if they are written out.
fn items<'a>(table: &Term<'a>) -> Option<Vec<Term<'a>>> {
    let is_written = matches!(table.kind, Kind::List | Kind::Record) && (table.state == 0 || !table.parts.is_empty());
    (is_written && !table.parts.iter().any(|item| item.is(Kind::Spread))).then(|| table.parts.clone())
}

impl<'a> Table<'a> {
    fn of_items(table: &Term<'a>) -> Self {
        Table { names: Vec::new(), rows: items(table).filter(|_| table.is(Kind::List)), is_spread: false }
    }

    pub fn of_arguments(table: &Term<'a>) -> Self {
        let template = table.is(Kind::Template).then(|| template_rows(table)).flatten();
        Table::of_rows(template.or_else(|| items(table)))
    }

    /// A row may stand under a title.
    fn of_rows(rows: Option<Vec<Term<'a>>>) -> Self {
        let untitled = |row: Term<'a>| row.as_pair().map(|(_, value)| value.clone()).unwrap_or(row);
        Table { names: Vec::new(), rows: rows.map(|rows| rows.into_iter().map(untitled).collect()), is_spread: true }
    }

    pub fn fills(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|each| each == name)
    }
}

/// Whether an argument is a row by itself, as its items are not lists.
fn is_one_row(written: Node<'_>) -> bool {
    written.is(Kind::Call) && !call::arguments(written).any(|item| matches!(item.kind(), Kind::Call | Kind::List))
}

/// The rows of a template whose first line names the columns, with `|` between them.
fn template_rows<'a>(template: &Term<'a>) -> Option<Vec<Term<'a>>> {
    let (heading, rest) = template.parts.split_first()?;
    let names: Vec<&str> = heading.string()?.split('|').map(str::trim).collect();
    let cells: Vec<&Term<'a>> = rest.iter().step_by(2).collect();
    let rows = cells.chunks(names.len()).map(|cells| {
        let entries = names.iter().zip(cells).map(|(name, cell)| Term::pair(name, (*cell).clone(), cell.origin));
        Term::new(Kind::Record, "", entries.collect(), cells[0].origin)
    });
    Some(rows.collect())
}

/// One line of comma-separated values, typed as the function's parameters are.
fn text_row<'a>(line: &str, origin: NodeRef<'a>, function: Node<'_>) -> Term<'a> {
    let mut is_quoted = false;
    let cells = line.split(|each| {
        is_quoted ^= each == '\'';
        matches!(each, ',' | '|') && !is_quoted
    });
    let mut parameters = function::parameters(function);
    let values = cells.map(str::trim).map(|cell| {
        let is_text =
            parameters.next().and_then(|it| ast::Param::of(it).declared_type()).is_some_and(|it| it.text() == "String");
        match cell {
            "" => Term::leaf(Kind::Null, "", origin),
            "true" | "false" if !is_text => Term::leaf(Kind::Bool, cell, origin),
            _ if !is_text && cell.parse::<f64>().is_ok() => Term::written_number(cell, origin),
            _ => Term::leaf(Kind::String, cell.trim_matches('\''), origin),
        }
    });
    Term::list(values.collect(), origin)
}

impl<'a> Run<'_, 'a> {
    pub(super) fn decorator_tables(&mut self, declaration: NodeRef<'a>) -> Vec<Table<'a>> {
        let (mut tables, mut single_rows) = (Vec::new(), Vec::new());
        for links in ast::Decorated::of(declaration.node).decorators().map(chain) {
            let Some(&link) = links.last() else { continue };
            // A row's own name may follow, as in `case::empty(…)`.
            match link.call.filter(|_| links.iter().any(|each| self.data.lists(Role::Row, each.name))) {
                Some(row) => single_rows.push(Term::list(self.arguments(declaration.at(row)), declaration.at(row))),
                None => tables.extend(self.decorator_table(link, declaration)),
            }
        }
        if !single_rows.is_empty() {
            tables.push(Table { names: Vec::new(), rows: Some(single_rows), is_spread: true });
        }
        tables
    }

    fn decorator_table(&mut self, link: Link<'a>, declaration: NodeRef<'a>) -> Option<Table<'a>> {
        let roles = [Role::NamedRows, Role::Rows, Role::TextRows, Role::RowProvider];
        let role = roles.into_iter().find(|role| self.data.lists(*role, link.name))?;
        let arguments = link.call.map(|call| self.arguments(declaration.at(call))).unwrap_or_default();
        let mut values = arguments.iter().map(|argument| argument.as_pair().map_or(argument, |(_, value)| value));
        match role {
            Role::NamedRows => {
                let names = values.next()?.walk().filter_map(Term::string).flat_map(|text| text.split(','));
                let names: Vec<SmolStr> = names.map(|name| name.trim().into()).collect();
                Some(Table { is_spread: names.len() > 1, names, rows: items(values.next()?) })
            }
            Role::TextRows => {
                let texts = values.max_by_key(|value| value.parts.len() + value.text.len())?;
                let lines = texts.walk().filter(|each| each.is(Kind::String)).flat_map(|text| {
                    text.text.lines().filter(|line| !line.trim().is_empty()).map(|line| (line, text.origin))
                });
                let rows = lines.map(|(line, origin)| text_row(line, origin, declaration.node));
                Some(Table { names: Vec::new(), rows: Some(rows.collect()), is_spread: true })
            }
            Role::RowProvider => {
                let name = values.next().and_then(Term::string).unwrap_or(declaration.text());
                let mut members = declaration.parent()?.children().filter(|each| *each != declaration.node);
                let provider = members.find(|each| each.is(Kind::Function) && each.text() == name);
                Some(Table::of_rows(provider.and_then(|it| self.provided_rows(declaration.at(it), declaration))))
            }
            _ => Some(Table::of_arguments(values.next()?)),
        }
    }

    /// The rows that a function returns, or yields one after the other.
    fn provided_rows(&mut self, provider: NodeRef<'a>, test: NodeRef<'a>) -> Option<Vec<Term<'a>>> {
        let (body, yields) =
            (function::body(provider.node)?, function::own_nodes(provider.node).filter_map(ast::Yield::cast));
        let yields: Vec<_> = yields.collect();
        if yields.is_empty() {
            return items(&self.follow(provider, test, Vec::new())?);
        }
        let values =
            yields.iter().map(|it| it.value().filter(|value| it.parent() == Some(body) && !value.is(Kind::Spread)));
        values.map(|value| Some(self.evaluate(provider.at(value?)))).collect()
    }

    /// The rows that a call such as `each` or `forAll` runs its callback for.
    pub(super) fn visited_rows(&mut self, call: NodeRef<'a>) -> Option<Table<'a>> {
        let called = Called::of(call);
        let is_spread = body_of(call.node).is_some_and(|it| function::parameters(it).nth(1).is_some());
        if called.is(Role::EachRow) && called.object.is_none() {
            let written: Vec<_> = call::arguments(call.node).filter(|it| !it.is(Kind::Function)).collect();
            let rows = match written[..] {
                [list] if !is_spread || !is_one_row(list) => items(&self.evaluate(call.at(list))),
                _ => Some(written.iter().map(|row| self.evaluate(call.at(*row))).collect()),
            };
            return Some(Table { is_spread, ..Table::of_rows(rows) });
        }
        let (_, visited) = call::known(call.node).filter(|(meaning, _)| *meaning == Meaning::Iterates)?;
        let table = self.evaluate(call.at(visited));
        if !is_spread || !called.is(Role::Unpacks) {
            return Some(Table::of_items(&table));
        }
        let as_list = |row: Term<'a>| if row.is(Kind::Pair) { Term::list(row.parts.clone(), row.origin) } else { row };
        Some(Table::of_rows(items(&table).map(|rows| rows.into_iter().map(as_list).collect())))
    }

    /// The rows that other statements of its file give the suite of a test.
    pub(super) fn rows_of_suite(&mut self, test: NodeRef<'a>) -> Table<'a> {
        let suite = call::argument(test.node, 1).text();
        let data = self.data;
        let is_for_it = |it: &NodeRef<'a>| {
            data.lists(Role::SuiteRows, call::callee(it.node).text()) && call::argument(it.node, 1).text() == suite
        };
        let tables = test.root().calls().filter(is_for_it).map(|it| it.at(call::argument(it.node, 2)));
        let rows: Option<Vec<_>> = tables.map(|table| items(&self.evaluate(table))).collect();
        Table { names: Vec::new(), rows: rows.filter(|it| !it.is_empty()).map(|it| it.concat()), is_spread: false }
    }

    /// The rows that a slice or a filter leaves of a table that is written out.
    pub(super) fn narrowed(&mut self, role: Role, operands: &[Term<'a>], call: NodeRef<'a>) -> Option<Term<'a>> {
        let (table, first) = (operands.first().filter(|table| table.is(Kind::List))?, operands.get(1)?);
        match role {
            Role::Take => table.slice(None, Some(first)),
            Role::Slice => table.slice(Some(first), operands.get(2)),
            _ => {
                let (mut kept, test) = (Vec::new(), Some(first.origin).filter(|it| it.is(Kind::Function))?);
                for row in items(table)? {
                    kept.extend(self.follow(test, call, vec![row.clone()])?.truth()?.then_some(row));
                }
                Some(Term::list(kept, table.origin))
            }
        }
    }

    /// Runs `body` for each combination of the tables' rows, with the function's parameters filled.
    pub(super) fn for_rows(&mut self, tables: &[Table<'a>], function: NodeRef<'a>, body: &mut dyn FnMut(&mut Self)) {
        let Some((table, rest)) = tables.split_first() else { return body(self) };
        let Some(rows) = &table.rows else {
            return self.in_setting(|run| {
                run.setting.is_repeated = true;
                run.for_rows(rest, function, body);
            });
        };
        let parameters: Vec<Node<'a>> = function::parameters(function.node).collect();
        for row in rows {
            self.in_row(row, false, |run| {
                let values = run.row_values(row, table.is_spread);
                for (position, value) in values.iter().enumerate() {
                    let parameter = match table.names.get(position) {
                        Some(name) => parameters.iter().find(|each| ast::Param::of(**each).target().text() == name),
                        None => parameters.get(position).filter(|_| table.names.is_empty()),
                    };
                    parameter.into_iter().for_each(|each| run.bind(function.at(ast::Param::of(*each).target()), value));
                }
                run.for_rows(rest, function, body);
            });
        }
    }

    fn row_values(&mut self, row: &Term<'a>, is_spread: bool) -> Vec<Term<'a>> {
        let mut row = row;
        if row.origin.is(Kind::Call) && Called::of(row.origin).is(Role::MarkedRow) {
            for (_, marks) in call::arguments(row.origin.node).filter_map(keyed) {
                self.read_marks(row.origin.at(marks));
            }
            row = row.parts.first().filter(|_| !is_spread).unwrap_or(row);
        }
        if is_spread && row.is(Kind::List) { row.parts.clone() } else { vec![row.clone()] }
    }

    /// Runs `body` for each item of a loop, for as long as it returns true.
    pub(super) fn for_items(&mut self, target: NodeRef<'a>, table: &Term<'a>, body: &mut dyn FnMut(&mut Self) -> bool) {
        let Some(rows) = items(table) else {
            return self.in_setting(|run| {
                run.setting.is_repeated = true;
                let item = Term::new(Kind::Loop, "", vec![table.clone()], target);
                run.bind(
                    target,
                    &if table.origin.is(Kind::Missing) { Term::leaf(Kind::Loop, "", target) } else { item },
                );
                run.in_region(|run| body(run));
            });
        };
        for (position, row) in rows.iter().enumerate() {
            let (key, value) = match row.parts.as_slice() {
                [key, value] if row.is(Kind::Pair) => (key.clone(), value.clone()),
                _ => (Term::numeric(position as f64, row.origin), row.clone()),
            };
            let item = match (self.data.indexed_loops, target.is(Kind::List)) {
                (true, true) => Term::list(vec![key, value.with_state(table.state)], row.origin),
                (true, false) => key,
                (false, _) => if row.is(Kind::Pair) { key } else { value }.with_state(table.state),
            };
            let mut goes_on = false;
            self.in_row(row, false, |run| {
                run.bind(target, &item);
                goes_on = body(run);
            });
            if !goes_on {
                return;
            }
        }
    }

    pub(super) fn in_row(&mut self, value: &Term<'a>, is_subtest: bool, body: impl FnOnce(&mut Self)) {
        if self.is_spent() {
            return;
        }
        // What one row does to an object says nothing about the next, which may be reordered or dropped.
        let states = (self.frame == Frame::Test).then(|| self.states.clone());
        self.charge(states.as_ref().map_or(0, |states| states.len()));
        let asserted = self.asserted();
        self.outcome.rows.push(value.hash);
        self.in_setting(|run| {
            run.setting.rows.push(Rc::new(Row { code: value.origin, value: value.clone(), is_subtest }));
            body(run);
        });
        if let Some(states) = states.filter(|_| self.has_asserted_since(asserted)) {
            self.states = states;
        }
    }
}
