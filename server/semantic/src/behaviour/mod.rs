//! What a piece of code does when it runs, told from its control-flow graph and the functions that it calls.

pub mod errors;
mod exits;
pub mod literals;
mod macros;
mod stubs;

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning, Node};

pub use exits::{Exit, Failure, own_exits};
pub use stubs::Stub;

use crate::View;
use crate::calls::Remainder;

/// How many helpers deep a function is read to learn what kind it is. A deeper one is taken to work and to return.
pub const MAX_HELPERS: usize = 4;

impl<'a> View<'a> {
    /// The functions that a call may run, if it surely runs one of the repository's.
    pub fn bodies(&self, call: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let targets = self.targets(call);
        let functions = targets.functions.iter().filter(|_| targets.remainder.is_none());
        functions.map(|&function| self.code(function)).collect()
    }

    /// False for code that comes after its block has been left, or that a constant condition rules out.
    pub fn may_run(&self, code: NodeRef<'a>) -> bool {
        let is_ruled_out = |part: Node<'a>| match part.parent().map(|holder| (holder, ast::If::cast(holder))) {
            Some((_, Some(choice))) if part != choice.condition() => {
                literals::constant_truth(choice.condition()) == Some(part != choice.then_branch())
            }
            Some((block, _)) if block.is(Kind::Block) => {
                let leaves =
                    |it: Node<'a>| matches!(it.kind(), Kind::Return | Kind::Throw | Kind::Break | Kind::Continue);
                block.children().take_while(|it| *it != part).any(leaves)
            }
            _ => false,
        };
        !code.lineage().take_while(|it| !it.is(Kind::Function)).any(is_ruled_out)
    }

    /// What a call runs as the repository wires it. Where its object has no known class, that is the only method of
    /// that name.
    pub fn likely_targets(&self, call: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let known = self.wired_targets(call);
        let mut targets: Vec<NodeRef<'a>> = known.functions.iter().map(|&function| self.code(function)).collect();
        let name = ast::last_name(call::callee(call.node));
        if let Some(name) = name.filter(|_| targets.is_empty() && known.remainder == Some(Remainder::AnyOfItsName)) {
            let mut methods = self.methods_named(name, call);
            methods.retain(|method| call::fits(call.node, method.node));
            targets.extend(methods.first().filter(|_| methods.len() == 1));
        }
        targets.retain(|target| !target.has(Flags::CONSTRUCTS) || !target.contains(call.node));
        targets
    }
}

pub fn is_generator(function: Node<'_>) -> bool {
    function.descendants_until(|each| each.is(Kind::Function)).any(|each| each.is(Kind::Yield))
}

/// Whether all that matters of an expression is its truth.
pub fn is_tested(value: Node<'_>) -> bool {
    let whole = value.ancestors().take_while(|it| matches!(it.kind(), Kind::And | Kind::Or)).last().unwrap_or(value);
    whole.parent().is_some_and(|holder| {
        holder.is(Kind::Not) || ast::If::cast(holder).is_some_and(|choice| choice.condition() == whole)
    })
}

/// Whether a call runs its callback once for each item of a sequence.
pub fn iterates(call: Node<'_>) -> bool {
    match call::known(call) {
        Some((Meaning::Iterates, _)) => true,
        Some((Meaning::Maps, operand)) => {
            let picks_one = |each: Node<'_>| {
                let pickers = &each.file().language().data().picks_one;
                each.is(Kind::Call) && pickers.iter().any(|name| name == call::callee(each).text())
            };
            let chain =
                std::iter::successors(Some(operand), |each| call::receiver(*each).filter(|_| each.is(Kind::Call)));
            chain.take_while(|each| !picks_one(*each)).any(|each| {
                (!each.is(Kind::Call) && each.source().contains(".."))
                    || matches!(call::meaning(each), Some(Meaning::Sequence | Meaning::Iterates))
            })
        }
        _ => false,
    }
}

#[cfg(test)]
pub(crate) mod tests;
