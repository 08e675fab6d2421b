//! `test-weakened`: a test asks less than it did.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::excerpt;

use crate::context::Context;
use crate::findings::{Details, by_cause, head_location};
use crate::product::callee_name;
use crate::testing::compare::{Fault, Loosening};
use crate::testing::model::term::mix;
use crate::testing::model::{Assertion, Guard};
use crate::testing::{Test, restore};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "test-weakened",
    what: "An existing test loses an assertion, has one overwritten by another about something else, or no longer \
           calls the code under test. Or an assertion asks less: equality becomes truthiness or containment, a \
           tolerance widens, an expected exception gets broader, the assertion is caught or made conditional, it \
           becomes a tautology, or a mock answers in place of the code under test. It stays quiet when the new \
           assertion is equivalent or stricter, whatever its style, when it moves to a helper or another test, and \
           when a call that waits for the same condition takes its place.\n\n\
           A lost assertion is an info when its subject is removed too. If the code under test changes, it is also \
           an info when it only checked the set-up, when the test now pins the whole result of the same call, when \
           the change touches over 3 functions and the test asks something else of that call or read a field that is \
           removed, or when the change touches over 15 functions and the test gains as many assertions as it loses. \
           In a change of that size, a weaker assertion about another subject is listed as a changed expectation. An \
           edited test that is too large to follow or to compare is `unknown`.",
    why: "The test keeps its name and keeps passing, while the behaviour that it protected is free to change.",
    example: Example {
        before: &[("tests/test_price.py", "def test_heavy():\n    assert price(2750) == 1115\n")],
        after: &[("tests/test_price.py", "def test_heavy():\n    assert price(2750)\n")],
    },
    cannot_see: "What a custom matcher or a library's helper checks, a looser regular expression, an easier input, an \
        assertion in a timer that the test does not wait for, and a helper that is weakened for the tests of another file while its own file has tests too.",
    run,
};

const HELP: &str = "Assert what the test asserted before. If that fails, mend the code that it tests.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let findings = context.test_faults().iter().filter_map(|fault| match fault {
        Fault::Lost { test, assertions, is_explained } => {
            // The same line that goes from many tests is one cause. What is only listed is listed by file.
            let cause = if *is_explained { mix(test.code.path) } else { assertions.first()?.code.fingerprint() };
            Some((cause, lost(test, assertions, *is_explained)?.help(HELP)))
        }
        Fault::Loosened { test, old, new, how } => {
            Some((mix((test.code.path, std::mem::discriminant(how))), loosened(test, old, new, *how).help(HELP)))
        }
        Fault::Unexercised { test, call } => Some((mix(callee_name(call.node)), unexercised(test, *call))),
        Fault::TooLarge { test, existed: true } => Some((mix(test.code.path), too_large(test))),
        _ => None,
    });
    by_cause(findings)
}

fn unexercised(test: &Test<'_>, call: NodeRef<'_>) -> Finding {
    let message = format!("`{}` no longer calls `{}`, or any other code under test", test.name, callee_name(call.node));
    CHECK.finding(test.location(), message).removed(call).help("Let the test run the code that it is about.")
}

fn too_large(test: &Test<'_>) -> Finding {
    let message = format!("`{}` is too large to be compared with what it asserted before", test.name);
    CHECK.unknown(test.location(), message).help("Compare the two versions by hand, or split the test.")
}

fn lost(test: &Test<'_>, assertions: &[Assertion<'_>], is_explained: bool) -> Option<Finding> {
    let first = assertions.first()?;
    let message = match assertions.len() {
        1 => format!("`{}` lost the assertion `{}`", test.name, excerpt(first.code.node)),
        count => format!("`{}` lost {count} assertions, such as `{}`", test.name, excerpt(first.code.node)),
    };
    let title = if assertions.len() == 1 { "Restore the assertion" } else { "Restore the assertions" };
    Some(
        CHECK
            .graded(!is_explained, test.location(), message)
            .removed(first.code)
            .restore(title, restore::assertions(assertions, test)),
    )
}

fn loosened(test: &Test<'_>, old: &Assertion<'_>, new: &Assertion<'_>, how: Loosening<'_>) -> Finding {
    let was = excerpt(old.code.node);
    let what = match how {
        Loosening::AsksLess => format!("asks less than `{was}` did"),
        Loosening::WiderTolerance => format!("has a wider tolerance than `{was}` had"),
        Loosening::BroaderException => format!("accepts a broader exception than `{was}` did"),
        Loosening::Tautology => format!("always holds, unlike `{was}`"),
        Loosening::Guarded(Guard::Condition(_)) => "is now made only under a condition".to_owned(),
        Loosening::Guarded(Guard::Handler(_)) => "can no longer fail, because its failure is caught".to_owned(),
        Loosening::Guarded(Guard::Unawaited) => "is no longer awaited".to_owned(),
        Loosening::Mocked(_) => "now checks a mock in place of the code under test".to_owned(),
    };
    let finding =
        CHECK.finding(new.location_in(test), format!("this assertion of `{}` {what}", test.name)).removed(old.code);
    let (finding, edit) = match how {
        Loosening::Guarded(Guard::Condition(guard) | Guard::Handler(guard)) => {
            (finding.related(head_location(guard), "this was put around it"), restore::unguarded(guard, new))
        }
        Loosening::Mocked(mock) => (finding.related(head_location(mock), "the mock"), None),
        _ => (finding, restore::assertion(old, new)),
    };
    finding.restore("Restore the assertion", edit.into_iter().collect())
}
