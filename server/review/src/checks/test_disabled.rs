//! `test-disabled`: a test no longer runs, or no longer counts.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Location;

use crate::context::Context;
use crate::findings::{Details, by_cause, head_location, location_in};
use crate::testing::compare::Fault;
use crate::testing::model::discover::build_tag;
use crate::testing::model::{Skip, SkipKind};
use crate::testing::{Test, harness, restore};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "test-disabled",
    what: "An existing test is newly skipped, ignored, expected to fail, tagged out of the build, or returns before \
        its assertions. A new `.only` counts too, as do a new test that is always skipped and a `TestMain` that hides \
        the result. It stays quiet about a new test that is skipped only on some platforms or versions.",
    why: "A disabled test still looks like coverage, and no longer checks anything.",
    example: Example {
        before: &[("price.test.js", "it(\"charges by weight\", () => {\n  expect(price(2750)).toBe(1115);\n});\n")],
        after: &[("price.test.js", "it.skip(\"charges by weight\", () => {\n  expect(price(2750)).toBe(1115);\n});\n")],
    },
    cannot_see: "A project's own decorators that skip, skips that a plug-in adds, and an existing \
        condition that now holds more often. Tests that configuration deselects are left to `gate-weakened`.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let findings = context.test_faults().iter().filter_map(|fault| match fault {
        Fault::Disabled { test, existed, skip } => Some((skip.code.fingerprint(), disabled(test, *existed, *skip))),
        Fault::Focused { test, mark } => Some((mark.fingerprint(), focused(test, *mark))),
        _ => None,
    });
    let muted = harness::muted_runners(context).into_iter().map(|(runner, how)| {
        let finding = CHECK.finding(runner.name_location(), format!("`{}` {how}", runner.text()));
        (runner.fingerprint(), finding.help("Run the tests, and exit with their status."))
    });
    by_cause(findings.chain(muted))
}

fn disabled(test: &Test<'_>, existed: bool, skip: Skip<'_>) -> Finding {
    let what = match (skip.kind, skip.is_conditional) {
        _ if !existed => "never runs",
        (SkipKind::Skipped, false) => "is now skipped",
        (SkipKind::Skipped, true) => "is now skipped under a condition",
        (SkipKind::ExpectedToFail, _) => "is now expected to fail",
        (SkipKind::TaggedOut, false) => "is now tagged out of the build",
        (SkipKind::TaggedOut, true) => "is now built only with some tags",
        (SkipKind::ReturnsEarly, false) => "now leaves before its assertions",
        (SkipKind::ReturnsEarly, true) => "can now leave before its assertions",
    };
    let is_shared = !test.code.contains(skip.code.node);
    let message = format!(
        "the {}test `{}` {what}{}",
        if existed { "" } else { "new " },
        test.name,
        if is_shared { ", like any other that this applies to" } else { "" }
    );
    let location = match build_tag(skip.code).filter(|_| skip.kind == SkipKind::TaggedOut) {
        Some(tag) => location_in(skip.code, tag),
        None => place(test, skip.code),
    };
    let finding = CHECK.finding(location, message).help("Let the test run. If it fails, mend the code that it tests.");
    finding
        .related(test.location(), "the test")
        .restore("Run the test again", restore::unskipped(skip).into_iter().collect())
}

fn focused(test: &Test<'_>, mark: NodeRef<'_>) -> Finding {
    let message = format!("this focuses on `{}`, so the tests outside it no longer run", test.name);
    let finding = CHECK.finding(place(test, mark), message).help("Remove the focus.");
    finding.restore("Run all tests again", restore::without(mark).into_iter().collect())
}

fn place(test: &Test<'_>, mark: NodeRef<'_>) -> Location {
    if mark.path == test.code.path { head_location(mark) } else { test.location() }
}
