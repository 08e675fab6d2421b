//! Drafts that several languages build in the same way.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use crate::draft::Draft;
use crate::literals::without_whitespace;
use crate::lowering::{Lowering, is_comment, span};
use crate::{Flags, Kind, Span};

impl Draft {
    pub fn flagged_if(self, condition: bool, flags: Flags) -> Self {
        self.with_flags(flag_if(condition, flags))
    }

    /// A node of the same span that has this one as its only child.
    pub fn inside(self, kind: Kind) -> Self {
        Draft::new(kind, self.span, [self])
    }

    /// The block of a function whose body is this expression.
    pub fn returned(self) -> Self {
        implicit(Kind::Return, self).inside(Kind::Block)
    }

    /// A second mention of code that runs once, such as `b` in `a < b < c`. Its calls are left out.
    pub fn echo(&self) -> Self {
        match self.kind {
            Kind::Call | Kind::Load | Kind::Function => Draft::leaf(Kind::Other, self.span, "evaluated"),
            kind => Draft::new(kind, self.span, self.children.iter().map(Draft::echo))
                .with_text(self.text.clone())
                .with_flags(self.flags),
        }
    }

    /// Applies a call, member or index that lies at `at` to this operand.
    ///
    /// Grammars read `*a.b()` as `(*a).b()` and `await f<T>()` as `(await f)<T>()`. An operator can only be such an
    /// operand in parentheses, so without them the suffix belongs to its last part.
    pub fn followed_by(mut self, at: Span, apply: impl FnOnce(Draft, Span) -> Draft) -> Self {
        use Kind::{And, Await, Binary, Not, Or, Spread, Unary};
        let is_misread =
            self.span.start == at.start && matches!(self.kind, And | Await | Binary | Not | Or | Spread | Unary);
        let Some(last) = self.children.pop_if(|_| is_misread) else { return apply(self, at) };
        let rest = Span { start: last.span.start.max(at.start), ..at };
        self.children.push(last.followed_by(rest, apply));
        Draft { span: at, ..self }
    }

    /// A statement such as `a or return` as the `If` that it is. `fails` tells the calls that never return.
    pub fn into_branch(self, fails: impl Fn(&Draft) -> bool) -> Self {
        fn leaves(code: &Draft) -> bool {
            let ends_by_leaving = code.kind == Kind::Block && code.children.last().is_some_and(leaves);
            ends_by_leaving || matches!(code.kind, Kind::Return | Kind::Throw | Kind::Break | Kind::Continue)
        }
        let is_choice = matches!(self.kind, Kind::And | Kind::Or) && self.text.is_empty();
        if !is_choice || !self.children.last().is_some_and(|right| leaves(right) || fails(right)) {
            return self;
        }
        let mut operands = self.children.into_iter();
        let (left, right) = (Draft::from(operands.next()), Draft::from(operands.next()));
        let condition = if self.kind == Kind::Or { left.inside(Kind::Not) } else { left };
        let then = if right.kind == Kind::Block { right } else { right.inside(Kind::Block) };
        Draft::new(Kind::If, self.span, [condition, then, Draft::missing()])
    }

    /// A `Let` with no decorators and no type.
    pub fn plain_let(at: Span, target: Draft, value: Draft) -> Self {
        variable(Kind::Let, at, target, Draft::missing(), value)
    }

    /// A `String`, or a `Template` if any part is something else. Neighbouring strings are joined.
    pub fn interpolated(at: Span, parts: impl IntoIterator<Item = Draft>) -> Self {
        let mut joined: Vec<Draft> = Vec::new();
        let mut parts = parts.into_iter().peekable();
        while let Some(mut part) = parts.next() {
            let is_string = |part: &Draft| part.kind == Kind::String;
            if is_string(&part) && parts.peek().is_some_and(is_string) {
                let mut text = part.text.to_string();
                while let Some(next) = parts.next_if(is_string) {
                    text.push_str(&next.text);
                    part.span = part.span.cover(next.span);
                }
                part.text = text.into();
            }
            if !is_string(&part) || !part.text.is_empty() {
                joined.push(part);
            }
        }
        match joined.as_slice() {
            [] => Draft::leaf(Kind::String, at, ""),
            [only] if only.kind == Kind::String => Draft::leaf(Kind::String, at, only.text.clone()),
            _ => Draft::new(Kind::Template, at, joined),
        }
    }
}

/// A binary operator as any language spells it.
pub(crate) fn operation(operator: &str, at: Span, operands: [Draft; 2]) -> Draft {
    match operator {
        "&&" | "and" => Draft::new(Kind::And, at, operands),
        "||" | "or" => Draft::new(Kind::Or, at, operands),
        "??" => Draft::new(Kind::Or, at, operands).with_text("??"),
        "===" => operation("==", at, operands),
        "!=" | "!==" => operation("==", at, operands).inside(Kind::Not),
        _ => Draft::new(Kind::Binary, at, operands).with_text(operator),
    }
}

/// The `Return` or `Tail` that gives a block the value of an expression.
pub(crate) fn implicit(kind: Kind, value: Draft) -> Draft {
    value.inside(kind).with_flags(Flags::IMPLICIT)
}

pub(crate) fn flag_if(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { Flags::empty() }
}

/// A `Let` or `Param` with no decorators.
pub(crate) fn variable(kind: Kind, at: Span, target: Draft, declared_type: Draft, value: Draft) -> Draft {
    Draft::new(kind, at, [Draft::group([]), target, declared_type, value])
}

pub(crate) fn while_loop(at: Span, condition: Draft, body: Draft, step: Draft) -> Draft {
    Draft::new(Kind::Loop, at, [Draft::missing(), Draft::missing(), condition, body, step, Draft::missing()])
}

pub(crate) fn each_loop(at: Span, target: Draft, iterable: Draft, body: Draft) -> Draft {
    Draft::new(Kind::Loop, at, [target, iterable, Draft::missing(), body, Draft::missing(), Draft::missing()])
}

/// Puts a statement in one block with the statements that set it up, if there are any.
pub(crate) fn after_setup(mut setup: Vec<Draft>, statement: Draft) -> Draft {
    if setup.is_empty() {
        return statement;
    }
    let at = statement.span;
    setup.push(statement);
    Draft::new(Kind::Block, at, setup)
}

/// The loop or switch that a label on this statement names, which [`after_setup`] may have wrapped.
pub(crate) fn labelled_part(statement: &mut Draft) -> Option<&mut Draft> {
    let is_wrapper = statement.kind == Kind::Block && statement.children.last()?.span == statement.span;
    let part = if is_wrapper { statement.children.last_mut()? } else { statement };
    (matches!(part.kind, Kind::Loop | Kind::Switch) && part.text.is_empty()).then_some(part)
}

/// Statements as one block, whether or not they are written with braces.
pub(crate) fn block_of(at: Span, mut statements: Vec<Draft>) -> Draft {
    let is_braced = matches!(&statements[..], [only] if only.kind == Kind::Block && only.span == at);
    if is_braced { statements.swap_remove(0) } else { Draft::new(Kind::Block, at, statements) }
}

/// Makes a `With` of the statements at each of some places, whose body is the rest of their block.
pub(crate) fn held_to_the_end(mut statements: Vec<Draft>, resources: &[Span]) -> Vec<Draft> {
    /// Each nests the rest more deeply. Further ones stay plain statements.
    const MOST: usize = 64;
    for &resource in resources.iter().take(MOST).rev() {
        let Some(first) = statements.iter().position(|it| it.kind == Kind::Let && resource.contains(it.span)) else {
            continue;
        };
        // What only some builds hold is not held.
        if statements[..first].last().is_some_and(|it| it.kind == Kind::Decorator) {
            continue;
        }
        let count =
            statements[first..].iter().take_while(|it| it.kind == Kind::Let && resource.contains(it.span)).count();
        let rest = statements.split_off(first + count);
        let held = Draft::group(statements.split_off(first));

        let end = rest.last().map_or(resource.end, |last| last.span.end.max(resource.end));
        let body = Draft::new(Kind::Block, Span { start: resource.end, end }, rest);
        statements.push(Draft::new(Kind::With, Span { end, ..resource }, [held, body]));
    }
    statements
}

/// Several expressions in the place of one, as in the step of a loop.
pub(crate) fn in_turn(mut steps: Vec<Draft>) -> Draft {
    if steps.len() > 1 { Draft { kind: Kind::Block, ..Draft::group(steps) } } else { steps.pop().into() }
}

/// A function with no name and no decorators.
pub(crate) fn closure(at: Span, parameters: impl IntoIterator<Item = Draft>, body: Draft) -> Draft {
    Draft::new(Kind::Function, at, [Draft::group([]), Draft::group(parameters), Draft::missing(), body])
}

/// A `Param` that is only a name.
pub(crate) fn plain_parameter(name: Draft) -> Draft {
    variable(Kind::Param, name.span, name, Draft::missing(), Draft::missing())
}

pub(crate) fn call_of(at: Span, callee: Draft, arguments: impl IntoIterator<Item = Draft>) -> Draft {
    Draft::new(Kind::Call, at, std::iter::once(callee).chain(arguments))
}

/// Says that the declarations after it are in a namespace.
pub(crate) fn namespace_heading(at: Span, name: &str) -> Draft {
    wildcard_import(at, name).with_flags(Flags::INERT)
}

pub(crate) fn wildcard_import(at: Span, module: &str) -> Draft {
    Draft::new(Kind::Import, at, [Draft::missing(), Draft::missing()]).with_text(module).with_flags(Flags::WILDCARD)
}

impl Lowering<'_> {
    /// The text of a `Type`, blind to comments, quote style and trailing separators.
    pub fn type_text(&self, syntax: Syntax<'_>) -> SmolStr {
        let written = self.text(syntax);
        if !written.contains(['\n', '\'', '/', ';', ',']) {
            return without_whitespace(written);
        }
        let (mut text, mut done, mut pending) = (String::new(), syntax.start_byte(), vec![syntax]);
        while let Some(next) = pending.pop() {
            if next.is_extra() || is_comment(next) {
                text.push_str(self.source.get(done..next.start_byte()).unwrap_or_default());
                done = next.end_byte();
            } else if self.text(next).contains(['#', '/', '\\']) {
                let first = pending.len();
                pending.extend(next.named_children(&mut next.walk()));
                pending[first..].reverse();
            }
        }
        text.push_str(self.source.get(done..span(syntax).end as usize).unwrap_or_default());
        let mut plain = String::with_capacity(text.len());
        for character in text.chars().filter(|character| !character.is_whitespace()) {
            if matches!(character, ')' | ']' | '}' | '>') && plain.ends_with([',', ';']) {
                plain.pop();
            }
            plain.push(if character == '\'' { '"' } else { character });
        }
        plain.trim_start_matches('|').into()
    }
}
