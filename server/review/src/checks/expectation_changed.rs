//! `expectation-changed`: a test now expects something else.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::{Edit, Location};
use uphold_syntax::Kind;
use uphold_syntax::ast::excerpt;
use uphold_syntax::languages::folder_of;

use crate::context::Context;
use crate::findings::{Details, by_cause, head_location, replacement};
use crate::product::callee_name;
use crate::testing::compare::snapshots::{self, Rewritten};
use crate::testing::compare::{Fault, Shift};
use crate::testing::model::Assertion;
use crate::testing::model::term::Term;
use crate::testing::{Test, restore};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "expectation-changed",
    what: "An existing assertion is inverted, or now expects a failure, or expects another value of the same input while \
        nothing that its test can run has changed. Deleting the snapshots of a test counts too. Every other rewritten \
        expectation is listed in one info for each file, also when its input changed with it. The value may be in the \
        assertion, a variable, a table, a snapshot file or the call of a project's own helper. It stays quiet when the \
        source renames the identifier or key that differs, when an expected object only gains a field that the source \
        gains too, and when the new assertion implies the old.",
    why: "Either the behaviour changed, which callers need to hear about, or the test was bent to fit a fault.",
    example: Example {
        before: &[("tests/test_price.py", "def test_heavy():\n    assert price(2750) == 1115\n")],
        after: &[("tests/test_price.py", "def test_heavy():\n    assert price(2750) == 995\n")],
    },
    cannot_see: "Whether the new value is right, what a test reaches through a framework or another process (it is then taken to \
        reach the change), and expected values in data files other than `.snap`, `.ambr`, `.golden`, `.approved.txt` and test data with \
        \"golden\", \"expected\" or \"snapshots\" in its path.",
    run,
};

const HELP: &str = "Keep the old expectation and mend the code, unless this change of behaviour was asked for.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let in_tests = context.test_faults().iter().filter_map(|fault| match fault {
        Fault::Changed { test, old, new, values, shift } => {
            Some(((test.code.path, Some(*shift)), changed(test, old, new, values.as_ref(), *shift)))
        }
        Fault::Rephrased { test, old, new } => {
            Some(((test.code.path, Some(Shift::Explained)), rephrased(test, *old, *new)))
        }
        _ => None,
    });
    let in_snapshots = snapshots::rewritten(context).into_iter();
    let in_snapshots = in_snapshots.filter_map(|each| Some(((folder_of(each.file.path), None), snapshot(each)?)));
    let deleted = snapshots::deleted(context).into_iter().map(|(file, test)| {
        let message = format!("{} was deleted, so this test will accept whatever it gets next", file.path);
        ((test.path, None), CHECK.finding(test.name_location(), message))
    });
    by_cause(in_tests.chain(in_snapshots).chain(deleted).map(|(cause, finding)| (cause, finding.help(HELP))))
}

fn rephrased(test: &Test<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> Finding {
    let message = format!("the test `{}` now hands other values to `{}`", test.name, callee_name(new.node));
    CHECK.info(head_location(new), message).removed(old).restore("Restore the expectation", vec![replacement(new, old)])
}

fn changed(
    test: &Test<'_>,
    old: &Assertion<'_>,
    new: &Assertion<'_>,
    values: Option<&(Term<'_>, Term<'_>)>,
    shift: Shift,
) -> Finding {
    let finding = |location, message: String| {
        let reason = if shift == Shift::Unfounded { ", while nothing that it runs has changed" } else { "" };
        CHECK.graded(shift != Shift::Explained, location, message + reason)
    };
    // A value that a matcher implies, or that is built in steps, is not written in any one place.
    let is_written = |value: &Term<'_>, assertion: &Assertion<'_>| {
        value.origin != assertion.code
            && !matches!(value.origin.kind(), Kind::Assign | Kind::If | Kind::Name | Kind::Pair)
            || value.is(Kind::Name)
    };
    let written = values.filter(|(before, after)| {
        is_written(before, old) && is_written(after, new) && before.origin.fingerprint() != after.origin.fingerprint()
    });
    let Some((before, after)) = written.map(|(before, after)| (before.origin, after.origin)) else {
        let (name, was) = (test.name, excerpt(old.code.node));
        let message = match shift {
            Shift::NowFails => format!("the test `{name}` now expects a failure in place of `{was}`"),
            _ => format!("the test `{name}` no longer expects what `{was}` did"),
        };
        let finding = finding(new.location_in(test), message).removed(old.code);
        return finding.restore("Restore the expectation", restore::assertion(old, new).into_iter().collect());
    };
    let message = match (excerpt(before.node), excerpt(after.node)) {
        (was, is) if was == is => format!("the test `{}` now expects a different `{is}`", test.name),
        (was, is) => format!("the test `{}` expected `{was}`, and now expects `{is}`", test.name),
    };
    let is_here = after.path == test.code.path;
    let mut finding = finding(if is_here { head_location(after) } else { new.location_in(test) }, message);
    if !new.site.contains(after.node) {
        finding = finding.related(
            if is_here { new.location_in(test) } else { head_location(after) },
            "the assertion and its value are apart",
        );
    }
    let is_same_form = old.claim.relation == new.claim.relation;
    let edit = if is_same_form { Some(replacement(after, before)) } else { restore::assertion(old, new) };
    finding.removed(before).restore("Restore the expectation", edit.into_iter().collect())
}

fn snapshot(rewritten: Rewritten<'_>) -> Option<Finding> {
    let (old, new) = (rewritten.file.old?, rewritten.file.new?);
    let location = |span| Some(Location::new(new.path, new.text()?, span));
    let edit = Edit { location: location(rewritten.new_entry)?, text: rewritten.old_entry.to_owned() };
    let reason = if rewritten.is_unexplained { ", while its test and the code stayed the same" } else { "" };
    let message = format!("this snapshot was rewritten{reason}");
    let finding = CHECK.graded(rewritten.is_unexplained, location(rewritten.new_line)?, message);
    Some(finding.removed_span(old.path, old.text()?, rewritten.old_line).restore("Restore the snapshot", vec![edit]))
}
