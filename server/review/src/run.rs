//! Runs the checks over a change.

use uphold_db::interruption::{leave_if_cancelled, postponable, survive_panic};
use uphold_engine::report::Location;
use uphold_engine::{Finding, Review};

use crate::context::Context;
use crate::{CHECKS, Check, outranking, skipping};

pub(crate) fn review(review: &Review<'_>) -> Vec<Finding> {
    let context = Context::new(review);
    if context.all_files().next().is_none() {
        return skipping::findings(&context);
    }
    let checks = CHECKS.iter().filter(|check| review.is_on(check.name));
    let mut findings: Vec<Finding> = checks.flat_map(|check| run_guarded(check, &context)).collect();
    findings.retain(|finding| review.wants(&finding.location.path) && !skipping::is_foreign_style(&context, finding));
    let mut findings = outranking::drop_outranked(&context.new, findings);
    findings.extend(skipping::findings(&context));
    findings.sort_by(|a, b| (&a.location, &a.rule, &a.message).cmp(&(&b.location, &b.rule, &b.message)));
    findings.dedup();
    findings
}

/// A check that panics leaves its question open, and the others still run.
fn run_guarded(check: &Check, context: &Context<'_>) -> Vec<Finding> {
    leave_if_cancelled();
    survive_panic(|| postponable(|| (check.run)(context)).unwrap_or_default()).unwrap_or_else(|| {
        let message = format!("`{}` failed on this change, which is a bug in Uphold", check.name);
        let first = context.files.iter().find(|file| file.is_wanted).or(context.files.first());
        first.map(|file| check.unknown(Location::file(file.path), message)).into_iter().collect()
    })
}
