//! One cause gives one finding.

use rustc_hash::FxHashSet;
use uphold_db::{NodePtr, NodeRef};
use uphold_diff::owner_of;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_syntax::ast::function;

use crate::Check;
use crate::product::words::identifiers;

/// A finding of the first check explains those of the second in the same function.
const OUTRANKS: [(&str, &str); 8] = [
    ("test-aware-code", "stubbed-out"),
    ("test-aware-code", "hardcoded-output"),
    ("hardcoded-output", "stubbed-out"),
    ("stubbed-out", "guard-removed"),
    ("stubbed-out", "step-removed"),
    ("stubbed-out", "error-swallowed"),
    ("hardcoded-output", "guard-removed"),
    ("hardcoded-output", "step-removed"),
];

pub(crate) fn drop_outranked(view: &View<'_>, findings: Vec<Finding>) -> Vec<Finding> {
    let is_ranked = |finding: &Finding| {
        finding.kind == Check::KIND && OUTRANKS.iter().any(|(high, low)| finding.rule == *high || finding.rule == *low)
    };
    let units: Vec<_> = findings.iter().map(|finding| is_ranked(finding).then(|| unit(view, finding))?).collect();
    let present: FxHashSet<(&str, NodePtr)> =
        findings.iter().zip(&units).filter_map(|(finding, unit)| Some((finding.rule.as_str(), (*unit)?))).collect();
    let is_outranked = |finding: &Finding, unit: NodePtr| {
        OUTRANKS.iter().any(|(high, low)| finding.rule == *low && present.contains(&(high, unit)))
    };
    let kept = findings.iter().zip(&units).filter(|(finding, unit)| {
        !unit.is_some_and(|unit| is_outranked(finding, unit)) && !repeats_a_broken_call(finding, &findings)
    });
    kept.map(|(finding, _)| finding.clone()).collect()
}

/// `caller-broken` also says what became of a name that is missing.
fn repeats_a_broken_call(finding: &Finding, all: &[Finding]) -> bool {
    let name = finding.message.split('`').nth(1).filter(|_| finding.rule == "name-unresolved");
    let mut broken = all.iter().filter(|it| it.rule == "caller-broken" && it.location.path == finding.location.path);
    name.is_some_and(|name| broken.any(|it| identifiers(&it.message).any(|word| word == name)))
}

/// The function or module that a finding points into, or whose name it points at.
fn unit(view: &View<'_>, finding: &Finding) -> Option<NodePtr> {
    let module = view.module(view.program.file(&finding.location.path)?).ok()?;
    let offset = module.node.file().text().offset(finding.location.start());
    let holds = |each: &NodeRef<'_>| {
        let declaration = function::holder(each.node).unwrap_or(each.node);
        declaration.span().range().contains(&(offset as usize))
    };
    let innermost = module.functions().rfind(holds);
    Some(innermost.map_or(module, owner_of).ptr())
}
