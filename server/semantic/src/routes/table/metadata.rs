//! Guards that ask a route's annotations whether to let it through.

use std::sync::Arc;

use uphold_db::{NodePtr, NodeRef};
use uphold_grammars::routing::Framework;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, function};

use super::{Draft, Table};
use crate::constants::followed;
use crate::routes::Certainty;
use crate::routes::setup::GLOBALS;
use crate::steps::callee_name;

/// A branch that a guard takes by whether the route has a key.
struct Shortcut {
    key: String,
    is_taken_with_it: bool,
    returns: Vec<NodePtr>,
}

impl<'a> Table<'_, 'a> {
    /// Rules out the branches that a route does not take. A guard that a route's annotation turns off does not count.
    pub(super) fn apply_metadata(&mut self, draft: &mut Draft, framework: &'static Framework) {
        for step in draft.steps.iter_mut().filter(|_| !framework.reads_metadata.is_empty()) {
            let Some(guard) = step.middleware.function.map(|it| self.setup.view.code(it)) else { continue };
            for shortcut in self.shortcuts(guard, framework) {
                let has_key = draft.metadata.contains(&shortcut.key);
                if has_key != shortcut.is_taken_with_it {
                    Arc::make_mut(&mut step.middleware.handover).refusals.extend(shortcut.returns);
                } else if has_key && shortcut.returns.iter().any(|it| says_yes(self.setup.view.code(*it))) {
                    step.middleware.certainty = Certainty::Conditional;
                }
            }
        }
    }

    fn shortcuts(&mut self, guard: NodeRef<'a>, framework: &Framework) -> Vec<Shortcut> {
        let mut found = Vec::new();
        for choice in guard.descendants().filter_map(|it| ast::If::cast(guard.at(it))) {
            let is_negated = choice.condition().is(Kind::Not);
            let tested = if is_negated { ast::Unary::of(choice.condition()).operand() } else { choice.condition() };
            let Some(read) = ast::Call::cast(followed(tested)) else { continue };
            let is_read = framework.reads_metadata.iter().any(|name| name == callee_name(read.node));
            let Some(key) = read.argument(0).filter(|_| is_read && read.argument(1).is_some()) else { continue };
            let key = self.setup.evaluate(key, GLOBALS).word().map(str::to_owned);
            let returns = function::returns(choice.then_branch().node).map(|it| guard.at(it).ptr()).collect();
            found.extend(key.map(|key| Shortcut { key, is_taken_with_it: !is_negated, returns }));
        }
        found
    }
}

fn says_yes(exit: NodeRef<'_>) -> bool {
    ast::Return::of(exit.node).value().is_some_and(|it| it.is(Kind::Bool) && it.text() == "true")
}
