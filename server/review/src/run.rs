//! Runs the checks over a change.

use uphold_db::interruption::{leave_if_cancelled, postponable, survive_panic};
use uphold_db::parallel;
use uphold_engine::report::Location;
use uphold_engine::{Finding, Review};

use crate::context::Context;
use crate::findings::capped;
use crate::{CHECKS, Check, outranking, skipping};

pub(crate) fn review(review: &Review<'_>) -> Vec<Finding> {
    let context = Context::new(review);
    if context.all_files().next().is_none() {
        return skipping::findings(&context);
    }
    let mut findings = run_all(&context);
    findings.retain(|finding| review.wants(&finding.location.path) && !skipping::is_foreign_style(&context, finding));
    let mut findings = outranking::drop_outranked(&context.new, findings);
    findings.extend(skipping::findings(&context));
    sorted(capped(sorted(findings)))
}

fn sorted(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| (&a.location, &a.rule, &a.message).cmp(&(&b.location, &b.rule, &b.message)));
    findings.dedup();
    findings
}

/// In a large change the checks that compare summaries and resolve names are half of the work, and get a core of their own.
fn run_all(context: &Context<'_>) -> Vec<Finding> {
    const LARGE: usize = 100;
    const APART: [&str; 4] = ["guard-removed", "step-removed", "caller-broken", "name-unresolved"];
    let review = context.review;
    let run = |context: &Context<'_>, is_apart: bool| {
        let checks = CHECKS.iter().filter(|check| review.is_on(check.name) && APART.contains(&check.name) == is_apart);
        Vec::from_iter(checks.flat_map(|check| run_guarded(check, context)))
    };
    let is_large = context.product().nth(LARGE).is_some();
    let (here, apart) = if is_large {
        let in_use = context.foreign_in_use.clone();
        parallel::join(|| run(context, false), || run(&Context::given(review, in_use), true))
    } else {
        (run(context, false), run(context, true))
    };
    [here, apart].concat()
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
