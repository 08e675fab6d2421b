//! Whether an expression is a constant, or a table of constants.

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::matching::initial_value;
use uphold_semantic::names::Definition;
use uphold_semantic::operations::{Operation, operation, operation_of_name};
use uphold_semantic::variables::initializer;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Flags, Kind, Meaning, Node};

use super::Tracer;
use super::store::{Passed, Store};

/// How many names one question follows. Past it, and so for names that are defined by each other, the answer is no.
const MAX_NAMES: usize = 200;

impl<'a> Tracer<'_, 'a> {
    /// Whether the source code spells out all that an expression can be or hold.
    pub(super) fn is_constant(&self, code: NodeRef<'a>, store: &Store) -> bool {
        Constants { view: self.view, store, names: 0 }.include(code)
    }

    /// The strings that an expression is or lists, if it is nothing else.
    pub(super) fn strings_in(&self, code: NodeRef<'a>) -> Option<Vec<&'a str>> {
        let code = initial_value(self.view, code).unwrap_or(code).node;
        let text = |each: Node<'a>| each.is(Kind::String).then(|| each.text());
        if code.is(Kind::List) { code.children().map(text).collect() } else { Some(vec![text(code)?]) }
    }
}

struct Constants<'c, 'a> {
    view: &'c View<'a>,
    store: &'c Store,
    names: usize,
}

impl<'a> Constants<'_, 'a> {
    fn include(&mut self, code: NodeRef<'a>) -> bool {
        let code = code.at(ast::peel(code.node));
        match code.kind() {
            Kind::String | Kind::Number | Kind::Bool | Kind::Null => true,
            Kind::List | Kind::Spread | Kind::Unary | Kind::Binary | Kind::Template | Kind::Other => {
                self.include_all(code, code.children())
            }
            // Only its keys decide what a test of a table lets through.
            Kind::Record => {
                let key = |entry| ast::Pair::cast(entry).map_or(entry, ast::Pair::key);
                let takes_apart = code
                    .descendants()
                    .any(|part| part.has(Flags::BINDS) && function::enclosing(part) == function::enclosing(code.node));
                !takes_apart && self.include_all(code, ast::Record::of(code.node).entries().map(key))
            }
            Kind::Function => {
                self.include_all(code, function::returns(code.node).filter_map(|exit| ast::Return::of(exit).value()))
            }
            Kind::Name | Kind::Member => self.include_name(code),
            Kind::Call => match (call::known(code.node), operation(code.node)) {
                (Some((Meaning::Copies | Meaning::Present, operand)), _) => self.include(code.at(operand)),
                (_, Some((operation, operands))) if rearranges(operation) => {
                    self.include_all(code, operands.into_iter())
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// What starts empty is filled later.
    fn include_all(&mut self, at: NodeRef<'a>, parts: impl Iterator<Item = Node<'a>>) -> bool {
        let mut parts = parts.peekable();
        parts.peek().is_some() && parts.all(|part| self.include(at.at(part)))
    }

    fn include_name(&mut self, name: NodeRef<'a>) -> bool {
        self.names += 1;
        let Some(declaration) = self.view.declaration(name) else {
            // An enumeration is a table of its members.
            return matches!(self.view.resolve(name), Definition::Class(_));
        };
        if self.names > MAX_NAMES {
            return false;
        }
        if let Some(value) = only_value(declaration) {
            return self.include(value) || self.is_filled_with_constants(declaration, value);
        }
        let is_member_of_enum =
            ast::declarer(declaration.node).is_some_and(|it| it.has(Flags::STATIC | Flags::CONSTANT));
        is_member_of_enum
            || self.store.passed(declaration.ptr()).any(|passed| passed == Passed::Constant)
            || items_of(declaration).is_some_and(|list| self.include(list))
    }

    /// Whether a container starts empty, and its file only ever adds constants to it.
    fn is_filled_with_constants(&mut self, declaration: NodeRef<'a>, value: NodeRef<'a>) -> bool {
        let starts_empty = operation(value.node).is_some_and(|(it, operands)| rearranges(it) && operands.is_empty());
        let adds_to_it = |call: &Node<'a>| {
            call.is(Kind::Call)
                && call::known(*call).is_some_and(|(meaning, container)| {
                    meaning == Meaning::Appends && ast::last_name(container) == Some(declaration.text())
                })
        };
        let additions = || declaration.node.file().root().descendants().filter(adds_to_it);
        starts_empty && self.include_all(declaration, additions().flat_map(call::arguments))
    }
}

fn rearranges(operation: Operation) -> bool {
    use Operation::{Collects, Indexes, Keys, Repacks, Values};
    matches!(operation, Collects | Repacks | Indexes | Keys | Values)
}

/// The list whose items a variable takes, as a loop's target or a callback's parameter, if it takes nothing else.
fn items_of(declaration: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = declaration.variable()?;
    let declarer = ast::declarer(declaration.node).filter(|_| declaration.outline.writes(variable).count() == 1)?;
    if let Some(each) = ast::Loop::cast(declarer) {
        return each.iterable().map(|list| declaration.at(list));
    }
    let taker = call::taking(function::enclosing(declarer).filter(|_| declarer.is(Kind::Param))?)?;
    let (_, operands) = operation(taker).filter(|_| call::meaning(taker) == Some(Meaning::Iterates))?;
    operands.first().map(|list| declaration.at(*list))
}

/// What a variable or a field is given, unless it is a parameter or may be given something else.
fn only_value(declaration: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let is_whole_target = declaration.parent().and_then(ast::assignment).is_some();
    let variable = declaration.variable();
    let is_rewritten = variable.is_some_and(|variable| declaration.outline.writes(variable).count() > 1);
    initializer(declaration).value.filter(|_| is_whole_target && !is_rewritten)
}

/// Whether an expression is a container in the program's memory, as opposed to a client of some service.
pub fn is_container<'a>(view: &View<'a>, code: NodeRef<'a>) -> bool {
    let collects = |operation| matches!(operation, Some(Operation::Collects | Operation::Repacks | Operation::Indexes));
    let builds_one = |value: NodeRef<'a>| match value.kind() {
        Kind::List | Kind::Record | Kind::Loop => true,
        _ => {
            collects(operation(value.node).map(|(operation, _)| operation))
                || call::meaning(value.node) == Some(Meaning::Copies)
        }
    };
    let is_declared_as_one = |declaration| {
        let given = initializer(declaration);
        let path = given.declared_type.and_then(ast::Type::cast).and_then(ast::Type::path);
        given.value.is_some_and(builds_one) || path.is_some_and(|path| collects(operation_of_name(path.node)))
    };
    builds_one(code) || view.declaration(code).is_some_and(is_declared_as_one)
}
