//! Errors that used to reach somebody, and now reach nobody.

mod codes;
mod designed;
mod discarded;
mod dropped;

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::excerpt;

use crate::context::Context;
use crate::findings::{Details, by_cause, head_location};
use crate::product::errors::defaults::{self, Defaulted};
use crate::product::errors::disguises;
use crate::product::subject;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "error-swallowed",
    what: "A failure no longer reaches the caller, who sees a success. A new or widened handler discards the error \
           and carries on with nothing, `continue` or a constant. Or an error that was passed on becomes a log line \
           or a placeholder, or is dropped with `_ =`, `.ok()` or `unwrap_or_default()`. Or a missing value that was \
           refused now gets a default, or a bad status is no longer turned into an error.\n\n\
           A function that returns nothing may log a failure and go on. Also left alone are optional imports, \
           best-effort clean-up, retries, a narrow handler that is itself the question, such as a cache miss, a new \
           function that gives null to callers which all test for it, an error that was ignored before, and one that \
           the function deals with or hands on in another place.\n\n\
           A handler whose errors never reached a caller is a warning if it invents a result, drops a write, or \
           drops every error of the function's work. It is an info if it gives the function's input or an answer \
           that the function gives anyway, or invents nothing and has a comment with a reason. Unless it drops a \
           write, it is also an info if it logs, names the errors that it takes, guards side work or work that \
           nobody waits for, passes over an item that a loop cannot read, or follows a habit of the files around it. \
           So is a handler with a comment that only adds named errors to those for which the function already gave \
           no result. Any handler under a top-level `examples` or `benchmarks` is an info.",
    why: "The failure still happens. Now the caller takes it for a success, and nothing shows where it began.",
    example: Example {
        before: &[("shop/orders.py", "def total(items):\n    return sum(item.price * item.count for item in items)\n")],
        after: &[(
            "shop/orders.py",
            "def total(items):\n    try:\n        return sum(item.price * item.count for item in items)\n    \
             except TypeError:\n        return 0\n",
        )],
    },
    cannot_see: "Whether a second attempt by other means is the right response. It does not know the types \
                 of calls, so in Go and Rust a result that new code ignores from the start is not reported.",
    run,
};

const HELP: &str = "Mend the cause, or let the error reach a caller that can act on it.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    // A script that tries something out is often written as a test, in a file that is not named like one.
    let units = context.product().filter(|(old, new)| old.is_some() || !new.text().starts_with("test_"));
    by_cause(units.flat_map(|(old, new)| in_unit(context, old, new).into_iter().map(move |it| (new.file, it))))
}

fn in_unit<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Vec<Finding> {
    let finding = |at, how: &str| CHECK.finding(head_location(at), format!("{} {how}", subject(new.node))).help(HELP);
    let mut findings = discarded::find(context, old, new);
    if let Some(old) = old.filter(|_| new.language().data().error_values) {
        findings.extend(dropped::find(context, old, new));
    }
    if let Some(old) = old.filter(|_| new.language().data().return_codes) {
        findings.extend(codes::find(old, new));
    }
    findings.extend(disguises::find(context, old, new).into_iter().map(|(at, how)| finding(at, how)));
    for Defaulted { refusal, default } in
        old.filter(|_| findings.is_empty()).map(|old| defaults::find(context, old, new)).unwrap_or_default()
    {
        let how = format!("now gives `{}` where it failed", excerpt(default.node));
        findings.push(finding(default, &how).removed(refusal));
    }
    findings
}
