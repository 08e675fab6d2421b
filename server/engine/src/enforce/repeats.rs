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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Severity;
    use crate::report::Location;

    fn findings(path: &str, count: usize) -> impl Iterator<Item = Finding> {
        let finding =
            move |n| Finding::new("auth", "allow", Severity::Error, Location::file(path), format!("call {n}"));
        (0..count).map(finding)
    }

    #[test]
    fn many_findings_at_one_place_become_one() {
        let kept = folded(findings("a.py", 500).chain(findings("b.py", 2)).collect());
        let messages = Vec::from_iter(kept.iter().map(|finding| finding.message.as_str()));
        assert_eq!(messages, ["call 0, and there are 499 more like it", "call 0", "call 1"]);
    }
}
