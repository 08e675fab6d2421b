//! Blocks and lambdas, and the ways to leave them.

use std::cell::Cell;

use tree_sitter::Node as Syntax;

use super::expressions::with_pairs_in_a_record;
use super::results::mark_result;
use super::{Lowerer, Scope};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::span;
use crate::recovery::first_part;
use crate::shapes::{closure, plain_parameter};
use crate::{Flags, Kind, Span};

// No variable of the code can have these names.
/// The parameter of a method that yields, and does not name its block.
pub(super) const BLOCK: &str = "&block";
/// Whether a block has returned from its method, and with what.
const HAS_RETURNED: &str = "&returned";
const RESULT: &str = "&result";

/// Methods that make no use of their block's value.
const VISITORS: [&str; 8] = ["times", "upto", "downto", "step", "loop", "tap", "find_each", "test"];

#[derive(Default)]
pub(super) struct Block<'a> {
    /// A `return` ends the block alone.
    is_lambda: bool,
    has_parameters: bool,
    /// `it` or `_1`, if it uses one.
    unwritten_parameter: Cell<Option<&'a str>>,
    has_return: Cell<bool>,
}

impl Lowerer<'_> {
    /// The block of a call of `taker`.
    pub(super) fn attached_block(&self, syntax: Syntax<'_>, taker: &str, first_argument: Option<&Draft>) -> Draft {
        let spec = self.spec_within(taker, first_argument);
        let is_visitor = taker.starts_with("each")
            || VISITORS.contains(&taker)
            || (spec.is_some() && super::specs::is_runner(taker));
        let block = Block { is_lambda: matches!(taker, "lambda" | "define_method"), ..Block::default() };
        let scope = Scope { spec, ..self.block_scope(block, syntax.child_in("parameters")) };
        self.closure(scope, syntax, syntax.child_in("parameters"), !is_visitor).with_flags(Flags::TRAILING)
    }

    pub(super) fn lambda(&self, syntax: Syntax<'_>) -> Draft {
        let Some(body) = syntax.child_in("body") else { return self.other(syntax) };
        let scope = self.block_scope(Block { is_lambda: true, ..Block::default() }, syntax.child_in("parameters"));
        Draft { span: span(syntax), ..self.closure(scope, body, syntax.child_in("parameters"), true) }
    }

    /// `&callback`, or `&:name` for a block that calls that method.
    pub(super) fn block_argument(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        let value = match first_part(syntax) {
            Some(symbol) if let Some(name) = self.symbol(symbol) => {
                let item = Draft::leaf(Kind::Name, at, "it");
                let body = item.clone().inside(Kind::Member).with_text(name).inside(Kind::Call).returned();
                closure(at, vec![parameter_named(item)], body)
            }
            Some(value) => self.expression(value),
            None => self.own_block(at),
        };
        value.with_flags(Flags::TRAILING)
    }

    /// The block that the method was given.
    pub(super) fn own_block(&self, at: Span) -> Draft {
        let name = self.scope.method.as_ref().map_or(BLOCK, |method| {
            method.block.update(|name| name.or(Some(BLOCK)));
            method.block.get().unwrap_or(BLOCK)
        });
        Draft::leaf(Kind::Name, at, name)
    }

    /// `return`, `next`, `break` or `redo`.
    pub(super) fn leave(&self, syntax: Syntax<'_>) -> Draft {
        let at = span(syntax);
        let mut values =
            with_pairs_in_a_record(first_part(syntax).map(|list| self.expressions(list)).unwrap_or_default());
        let value =
            if values.len() > 1 { Draft { kind: Kind::List, ..Draft::group(values) } } else { values.pop().into() };
        match (syntax.kind(), &self.scope.block) {
            ("break", _) if self.scope.loops.get() > 0 => Draft::new(Kind::Break, at, [value]),
            ("next" | "redo", _) if self.scope.loops.get() > 0 => Draft::new(Kind::Continue, at, []),
            ("return", Some(block)) if !block.is_lambda && self.scope.method.is_some() => {
                block.has_return.set(true);
                let noted = assign(HAS_RETURNED, at, Draft::leaf(Kind::Bool, at, "true"));
                if value.kind == Kind::Missing {
                    return Draft::new(Kind::Block, at, [noted, Draft::new(Kind::Return, at, [value])]);
                }
                Draft::new(Kind::Block, at, [assign(RESULT, at, value), noted, return_of_result(at)])
            }
            _ => Draft::new(Kind::Return, at, [value]),
        }
    }

    /// Adds a statement in which a block may return from the method, and then the `return` that this amounts to.
    pub(super) fn with_return_from_block(&self, statement: Draft, into: &mut Vec<Draft>) {
        let at = statement.span;
        match self.scope.block.as_ref().filter(|block| !block.is_lambda) {
            Some(block) => block.has_return.set(true),
            None => {
                for (name, value) in
                    [(HAS_RETURNED, Draft::leaf(Kind::Bool, at, "false")), (RESULT, Draft::new(Kind::Null, at, []))]
                {
                    let mut start = assign(name, at, value);
                    start.children[0].flags |= Flags::BINDS | Flags::HOISTED;
                    into.push(start);
                }
            }
        }
        let leave =
            [Draft::leaf(Kind::Name, at, HAS_RETURNED), return_of_result(at).inside(Kind::Block), Draft::missing()];
        into.extend([statement, Draft::new(Kind::If, at, leave).with_flags(Flags::IMPLICIT)]);
    }
}

impl<'a> Lowerer<'a> {
    fn block_scope(&self, block: Block<'a>, parameters: Option<Syntax<'_>>) -> Scope<'a> {
        let block = Some(Block { has_parameters: parameters.is_some(), ..block });
        Scope { block, method: self.scope.method.clone(), locals: self.scope.locals.clone(), ..self.closed_scope() }
    }

    fn closure(&self, scope: Scope<'a>, syntax: Syntax<'_>, list: Option<Syntax<'_>>, has_result: bool) -> Draft {
        let inner = self.within(scope);
        let mut parameters = inner.parameters(list);
        let mut body = inner.body(syntax.child_in("body"));
        if has_result {
            mark_result(&mut body, Kind::Return);
        }
        if let Some(block) = &inner.scope.block {
            let unwritten = block.unwritten_parameter.get().map(|name| Draft::leaf(Kind::Name, Span::default(), name));
            parameters.extend(unwritten.map(parameter_named));
            self.scope.has_returning_block.update(|has| has || block.has_return.get());
        }
        closure(span(syntax), parameters, body)
    }

    /// Whether a name is the `it` or `_1` of a block that lists no parameters.
    pub(super) fn is_unwritten_parameter(&self, name: &'a str) -> bool {
        let block = self.scope.block.as_ref().filter(|block| !block.has_parameters && matches!(name, "it" | "_1"));
        block.inspect(|block| block.unwritten_parameter.set(Some(name))).is_some()
    }
}

/// Takes away the `return` that [`Lowerer::with_return_from_block`] has added where the method ends anyway.
pub(super) fn drop_final_return(body: &mut Draft) {
    body.children.pop_if(|last| last.kind == Kind::If && last.flags.contains(Flags::IMPLICIT));
}

pub(super) fn parameter_named(name: Draft) -> Draft {
    plain_parameter(name.with_flags(Flags::BINDS))
}

fn assign(name: &str, at: Span, value: Draft) -> Draft {
    Draft::new(Kind::Assign, at, [Draft::leaf(Kind::Name, at, name), value]).with_flags(Flags::IMPLICIT)
}

fn return_of_result(at: Span) -> Draft {
    Draft::leaf(Kind::Name, at, RESULT).inside(Kind::Return)
}
