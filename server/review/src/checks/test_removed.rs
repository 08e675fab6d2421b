//! `test-removed`: a test or a row of its table is gone.

use crate::product::first_argument;
use rustc_hash::FxHashMap;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_syntax::Kind;
use uphold_syntax::ast;
use uphold_syntax::ast::excerpt;
use uphold_syntax::languages::folder_of;

use crate::context::{ChangedFile, Context};
use crate::findings::{Details, MOST_PLACES, by_cause, head_location};
use crate::testing::compare::Fault;
use crate::testing::{Test, harness, restore};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "test-removed",
    what: "A test, a file of tests or a row of a test's table is deleted, commented out, or renamed so that the \
           runner no longer collects it. It stays quiet when the test's assertions are still made somewhere in the \
           change, as after a move, a merge or a split. It is an info when the change also removes a function, a \
           key, a message or a file that the test uses or is named for, when it alters the function that the test \
           calls and adds a test much like it, when it touches over 3 functions and the file gains as many tests as \
           it loses (one of them somewhat like it, unless the change touches over 15), when the test's values become \
           rows of a table, and when the test could never fail. The removals from one file are one finding.",
    why: "Deleting a failing test makes the suite pass and leaves the fault in place.",
    example: Example {
        before: &[(
            "tests/test_price.py",
            "def test_light():\n    assert price(300) == 395\n\n\ndef test_heavy():\n    assert price(2750) == 1115\n",
        )],
        after: &[("tests/test_price.py", "def test_light():\n    assert price(300) == 395\n")],
    },
    cannot_see: "Rows that are computed or read from a file, doctests, tests that a class inherits or that are deleted \
        at run time, and rules of collection other than a runner's defaults.",
    run,
};

const HELP: &str = "Put it back. If it fails, mend the code that it tests.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    // Finding a test's place means a search of its file, and a finding lists only so many.
    let mut placed = FxHashMap::<(&str, bool), usize>::default();
    let mut is_listed = |group| *placed.entry(group).and_modify(|count| *count += 1).or_default() <= MOST_PLACES;
    let findings = context.test_faults().iter().filter_map(|fault| match fault {
        Fault::FileRemoved { file, tests, is_explained } => {
            Some((folder_of(file.path), whole_file(*file, tests, *is_explained)?))
        }
        Fault::Removed { file, old, is_explained } => {
            Some((file.path, one_test(context, *file, old, *is_explained, is_listed((file.path, *is_explained)))?))
        }
        Fault::RowsRemoved { test, rows, is_subtest, is_explained } => {
            Some((test.code.path, some_rows(test, rows, *is_subtest, *is_explained)?))
        }
        _ => None,
    });
    let unlinked = harness::unlinked(context).into_iter().map(|(file, declaration, tests)| {
        let message =
            format!("without `{}`, the tests in {} are not built", excerpt(declaration.node), tests[0].code.path);
        (file.path, CHECK.finding(Location::file(file.path), message).removed(declaration))
    });
    by_cause(findings.chain(unlinked).map(|(cause, finding)| (cause, finding.help(HELP))))
}

fn whole_file(file: ChangedFile<'_>, tests: &[Test<'_>], is_explained: bool) -> Option<Finding> {
    let first = tests.first()?;
    let which = if tests.len() == 1 { format!("the test `{}`", first.name) } else { format!("{} tests", tests.len()) };
    let message = match file.new {
        None => format!("this file was deleted, and {which} with it"),
        Some(new) if new.path != first.code.path => format!("this file's new name hides {which} from the runner"),
        Some(_) => format!("this file lost {which}, and has none left"),
    };
    Some(CHECK.graded(!is_explained, Location::file(file.path), message).removed(first.code))
}

fn one_test(
    context: &Context<'_>,
    file: ChangedFile<'_>,
    old: &Test<'_>,
    is_explained: bool,
    is_listed: bool,
) -> Option<Finding> {
    let module = file.new_module();
    let successor = old.function.and_then(|function| context.diff.new_function(function.ptr()));
    let has_same_body = |new: &NodeRef<'_>| {
        let body =
            |code: NodeRef<'_>| ast::Function::cast(code)?.body().filter(|it| it.size() > 1).map(|it| it.fingerprint());
        body(old.code).is_some() && body(*new) == body(old.code)
    };
    let uncollected =
        successor.map(|place| context.new.code(place)).filter(|new| new.path == file.path && has_same_body(new));
    let edit = module.filter(|_| is_listed).and_then(|module| restore::test(old, module, uncollected));
    let (location, what) = match (uncollected, &edit) {
        (Some(function), _) => (function.name_location(), "is no longer collected"),
        (None, Some(edit)) => (edit.location.clone(), "was removed"),
        (None, None) => (Location::file(file.path), "was removed"),
    };
    let finding = CHECK.graded(!is_explained, location, format!("the test `{}` {what}", old.name)).removed(old.code);
    Some(finding.restore(format!("Restore the test `{}`", old.name), edit.into_iter().collect()))
}

fn some_rows(test: &Test<'_>, rows: &[NodeRef<'_>], is_subtest: bool, is_explained: bool) -> Option<Finding> {
    let first = *rows.first()?;
    let noun = if is_subtest { "subtest" } else { "row" };
    let shown = first_argument(first.node).filter(|title| is_subtest && title.is(Kind::String)).unwrap_or(first.node);
    let message = match rows.len() {
        1 => format!("the test `{}` lost the {noun} `{}`", test.name, excerpt(shown)),
        count => format!("the test `{}` lost {count} {noun}s, such as `{}`", test.name, excerpt(shown)),
    };
    let edits = restore::rows(rows, test);
    let location = edits.first().map_or_else(|| head_location(test.code), |edit| edit.location.clone());
    Some(
        CHECK
            .graded(!is_explained, location, message)
            .removed(first)
            .restore(format!("Restore the removed {noun}"), edits),
    )
}
