//! Builds the graph: code that only some builds have.

use uphold_db::hash_of;
use uphold_syntax::ast::{self, call, function, last_name};
use uphold_syntax::{Flags, Kind, Node};

use super::build::Builder;
use super::{BlockId, Test};

/// A question about the build.
#[derive(Clone, Copy, Hash)]
enum Choice {
    /// Whether the condition with this fingerprint holds, such as a feature.
    Condition(u64),
    /// Whether it is for this platform, given that it is for none of those listed before.
    Platform { dimension: usize, index: usize },
    /// Whether the expression with this fingerprint, which is not true, is null. Like the others, no test tells it.
    Absence(u64),
}

impl<'a> Builder<'a> {
    /// Builds code that runs only if `condition` held when the program was built.
    pub fn optional(&mut self, condition: Node<'a>, build: impl FnOnce(&mut Self)) {
        let (present, join) = (self.block(), self.block());
        self.build_condition(condition, present, join);
        self.current = present;
        build(self);
        self.continue_at(join);
    }

    /// Where to go when the left side of an `Or` is not true. `a ?? true` is false when `a` is, and then goes to `no`.
    pub fn unless_false(
        &mut self,
        or: Node<'a>,
        right_side: BlockId,
        no: impl FnOnce(&mut Self) -> BlockId,
    ) -> BlockId {
        let [left, right] = or.parts();
        if or.text() != "??" || !right.is(Kind::Bool) || right.text() != "true" {
            return right_side;
        }
        let (entry, not_true, no) = (self.current, self.block(), no(self));
        self.current = not_true;
        self.choose(Choice::Absence(left.fingerprint()), right_side, no);
        self.current = entry;
        not_true
    }

    fn build_condition(&mut self, condition: Node<'a>, yes: BlockId, no: BlockId) {
        match operator(condition) {
            Some("not") => self.build_condition(call::argument(condition, 0), no, yes),
            Some(operator @ ("all" | "any")) => {
                for operand in call::arguments(condition) {
                    let next = self.block();
                    let (yes, no) = if operator == "all" { (next, no) } else { (yes, next) };
                    self.build_condition(operand, yes, no);
                    self.current = next;
                }
                self.goto(if operator == "all" { yes } else { no });
            }
            _ => {
                let dimensions = &condition.file().language().data().words.platforms;
                match dimensions.iter().position(|platforms| platforms.iter().any(|it| holds_on(condition, it))) {
                    Some(dimension) => self.platform(condition, dimension, &dimensions[dimension], yes, no),
                    None => self.choose(Choice::Condition(condition.fingerprint()), yes, no),
                }
            }
        }
    }

    /// The build is for one of the usual platforms, unless the function has code for when it is not.
    fn platform(
        &mut self,
        condition: Node<'a>,
        dimension: usize,
        platforms: &[Vec<String>],
        yes: BlockId,
        no: BlockId,
    ) {
        let excludes_all = |node: Node<'_>| {
            operator(node) == Some("not")
                && platforms.iter().all(|it| node.descendants().any(|part| holds_on(part, it)))
        };
        let conditions = function::own_nodes(function::unit_of(condition)).filter(|node| node.is(Kind::Decorator));
        let expects_others = conditions.filter_map(condition_of).flat_map(Node::descendants).any(excludes_all);
        for (index, platform) in platforms.iter().enumerate() {
            let (outcome, next) = (if holds_on(condition, platform) { yes } else { no }, self.block());
            if index + 1 == platforms.len() && !expects_others {
                return self.goto(outcome);
            }
            self.choose(Choice::Platform { dimension, index }, outcome, next);
            self.current = next;
        }
        self.goto(no);
    }

    fn choose(&mut self, choice: Choice, yes: BlockId, no: BlockId) {
        self.branch(Test::Built(hash_of(choice) as u32), yes, no);
    }

    /// Builds the statements of a block or a module, each under the condition of its attributes.
    pub fn statements(&mut self, block: Node<'a>) {
        let mut pending = None;
        for child in block.children() {
            if child.is(Kind::Decorator) {
                pending = pending.or(condition_of(child));
                continue;
            }
            let own = || ast::Let::cast(child)?.decorators().find_map(condition_of);
            match pending.take().or_else(own) {
                Some(condition) => self.optional(condition, |builder| match ending_after(child) {
                    Some(Kind::Tail) => builder.carry(child, block),
                    Some(_) => builder.leave_with(child, child),
                    None => builder.member(child, block),
                }),
                None => self.member(child, block),
            }
        }
    }

    fn member(&mut self, statement: Node<'a>, block: Node<'a>) {
        if statement.is(Kind::Tail) {
            self.carry(ast::Tail::of(statement).value(), block)
        } else {
            self.statement(statement)
        }
    }
}

fn operator(condition: Node<'_>) -> Option<&str> {
    last_name(call::callee(condition)).filter(|_| condition.is(Kind::Call))
}

fn holds_on(condition: Node<'_>, platform: &[String]) -> bool {
    platform.iter().any(|fact| match fact.split_once('=') {
        Some(setting) => ast::Pair::cast(condition).is_some_and(|it| setting == (it.key().text(), it.value().text())),
        None => condition.is(Kind::Name) && fact == condition.text(),
    })
}

/// What an attribute makes its statement or item depend on.
pub(crate) fn condition_of(attribute: Node<'_>) -> Option<Node<'_>> {
    let name = attribute.file().language().data().words.conditional_attribute.as_deref()?;
    let call = ast::Call::cast(ast::Decorator::cast(attribute)?.expression())?;
    call.argument(0).filter(|_| call.callee().text() == name)
}

/// How a block ends whose value is `statement` in some builds, and one of the statements after it in the others.
fn ending_after(statement: Node<'_>) -> Option<Kind> {
    let mut rest = statement.parent()?.children().skip_while(|each| each.id() <= statement.id());
    let (attribute, next) = (rest.next()?, rest.next()?);
    let is_value = next.is(Kind::Tail) || (next.is(Kind::Return) && next.has(Flags::IMPLICIT));
    let has_alternative =
        statement.is(Kind::Block) && attribute.is(Kind::Decorator) && condition_of(attribute).is_some();
    has_alternative.then(|| if is_value { Some(next.kind()) } else { ending_after(next) })?
}
