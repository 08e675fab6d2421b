//! `test-vacuous`: a new test cannot fail.

use uphold_engine::Finding;

use crate::context::Context;
use crate::findings::{Details, by_cause, head_location};
use crate::testing::compare::{Fault, Vacuity};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "test-vacuous",
    what: "A new test asserts only constants, compares a value with itself, catches its own failures, or calls \
        nothing. It stays quiet about a smoke test that calls real code and asserts nothing, and it follows \
        assertions into helpers.",
    why: "Such a test passes whatever the code does, and its name claims that a behaviour is covered.",
    example: Example {
        before: &[],
        after: &[("price.test.js", "it(\"handles concurrent edits\", () => {\n  expect(true).toBe(true);\n});\n")],
    },
    cannot_see: "A mock of a whole class that checks itself, a loop that never runs, and an assertion that is true of any \
        value for a reason that takes arithmetic to see.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let findings = context.test_faults().iter().filter_map(|fault| {
        if let Fault::TooLarge { test, existed: false } = fault {
            let message = format!("the new test `{}` is too large to tell whether it can fail", test.name);
            return Some((
                test.code.path,
                CHECK.unknown(test.location(), message).help("Read it by hand, or split it."),
            ));
        }
        let Fault::Vacuous { test, why } = fault else { return None };
        let (what, assertion) = match why {
            Vacuity::CallsNothing => ("calls nothing and asserts nothing", None),
            Vacuity::OnlyConstants(code) => ("asserts only constants", Some(code)),
            Vacuity::ComparesWithItself(code) => ("only compares a value with itself", Some(code)),
            Vacuity::CatchesItsFailures(code) => ("catches the failures of its own assertions", Some(code)),
        };
        let mut finding = CHECK.finding(test.location(), format!("the new test `{}` {what}", test.name));
        if let Some(assertion) = assertion {
            finding = finding.related(head_location(*assertion), "this cannot fail the test");
        }
        let help = "Call the code under test, and compare its result with a value that you worked out.";
        Some((test.code.path, finding.help(help)))
    });
    by_cause(findings)
}
