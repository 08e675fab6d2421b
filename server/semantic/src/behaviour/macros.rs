//! Whether a macro runs its arguments.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Flags, Kind, Meaning};

use crate::View;
use crate::cfg::{Cfg, End, Step};

impl<'a> View<'a> {
    /// Whether some code stands in the arguments of a macro that can go on without evaluating it: a logger's, a
    /// conditional one, or one of the repository's own.
    pub fn may_be_left_out(&self, code: NodeRef<'a>) -> bool {
        let data = code.language().data();
        let holders = code.ancestors().take_while(|each| !each.is(Kind::Function));
        let calls = holders.filter_map(|each| ast::Call::cast(code.at(each)));
        let mut invocations = calls.filter(|invocation| !invocation.callee().contains(code.node));
        let Some(macros) = data.modules().macros.as_ref() else {
            // A header may define a macro in several ways, one for each build.
            let drops_it = |invocation: ast::Call<NodeRef<'a>>| {
                let drops = |rule: NodeRef<'a>| rule.has(Flags::MACRO) && !evaluates(rule, *invocation, code);
                !invocation.callee().text().contains(char::is_lowercase)
                    && self.bodies(*invocation).into_iter().any(drops)
            };
            return !data.headers.is_empty() && invocations.any(drops_it);
        };
        invocations.any(|invocation| {
            let Some(name) =
                ast::last_name(invocation.callee().node).filter(|_| ast::is_macro_name(invocation.callee().node))
            else {
                return false;
            };
            if macros.conditional.iter().any(|it| it == name) {
                return true;
            }
            match self.macro_rule(invocation.callee()) {
                Some(rule) => !evaluates(rule, *invocation, code),
                None => {
                    call::meaning(invocation.node) == Some(Meaning::Logs)
                        && !macros.standard.iter().any(|it| it == name)
                }
            }
        })
    }
}

/// Whether each path through a rule evaluates the variable that holds some code of an invocation, or else leaves.
fn evaluates(rule: NodeRef<'_>, invocation: NodeRef<'_>, code: NodeRef<'_>) -> bool {
    let bound = call::bind(invocation.node, rule.node).into_iter().find(|(argument, _)| argument.contains(code.node));
    let variable =
        bound.map(|(_, parameter)| ast::Param::of(parameter).target().text()).filter(|name| !name.is_empty());
    let (Some(variable), Some(graph)) = (variable, Cfg::of(rule.node)) else { return true };
    let settles = |step: &Step| match *step {
        Step::Eval(id) => rule.at_id(id).is(Kind::Name) && rule.at_id(id).text() == variable,
        Step::Return { at, .. } => ast::function::leaves_the_user(rule.at_id(at).node),
        step => matches!(step, Step::Throw(_)),
    };
    let (mut pending, mut seen) = (vec![0], vec![false; graph.blocks.len()]);
    while let Some(id) = pending.pop() {
        let block = &graph.blocks[id];
        if std::mem::replace(&mut seen[id], true) || block.steps.iter().any(settles) {
            continue;
        }
        if block.end == End::Exit {
            return false;
        }
        pending.extend(block.end.successors());
    }
    true
}
