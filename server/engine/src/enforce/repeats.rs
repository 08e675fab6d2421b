//! One cause gives one finding, though the call at which it shows may have hundreds of targets.

use std::collections::BTreeMap;

use crate::Finding;

/// Up to this many findings of a kind at one place are each worth reading.
const MOST_AT_ONE_PLACE: usize = 5;

/// Puts the first of many like findings in the place of them all. Its message counts the others.
pub(super) fn folded(findings: Vec<Finding>) -> Vec<Finding> {
    // The advice is the same for all findings of one clause.
    let cause = |it: &Finding| (it.location.clone(), it.kind.to_string(), it.help.clone(), it.new, it.severity);
    let mut counts = BTreeMap::<_, usize>::new();
    findings.iter().for_each(|finding| *counts.entry(cause(finding)).or_default() += 1);
    let fold = |mut finding: Finding| {
        let count = *counts.get(&cause(&finding))?;
        if count > MOST_AT_ONE_PLACE {
            counts.remove(&cause(&finding));
            finding.message += &format!(", and there are {} more like it", count - 1);
        }
        Some(finding)
    };
    findings.into_iter().filter_map(fold).collect()
}
