//! Errors that used to reach somebody, and now reach nobody.

mod discarded;
mod dropped;

use uphold_engine::Finding;

use crate::context::Context;
use crate::findings::{Details, head_location};
use crate::product::errors::disguises;
use crate::product::subject;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "error-swallowed",
    what: "A new or widened handler discards an error and carries on with nothing, `continue` or a constant; or an \
           error that was checked or propagated is now dropped, with `_ =`, `.ok()`, `unwrap_or_default()` or a \
           success; or a bad status is no longer turned into an error. Handlers that re-raise, wrap, log or return the error are left alone, and so are optional \
           imports, best-effort clean-up, and a narrow handler that is itself the question, such as a cache miss.",
    why: "The failure still happens. Now the caller takes it for a success, and nothing shows where it began.",
    example: Example {
        before: &[("shop/orders.py", "def total(items):\n    return sum(item.price * item.count for item in items)\n")],
        after: &[(
            "shop/orders.py",
            "def total(items):\n    try:\n        return sum(item.price * item.count for item in items)\n    \
             except TypeError:\n        return 0\n",
        )],
    },
    cannot_see: "Whether a fallback that is computed, or a log line, is the right response. It does not know the types \
                 of calls, so in Go and Rust a result that new code ignores from the start is not reported.",
    run,
};

const HELP: &str = "Mend the cause, or let the error reach a caller that can act on it.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // A script that tries something out is often written as a test, in a file that is not named like one.
    for (old, new) in context.product().filter(|(old, new)| old.is_some() || !new.text().starts_with("test_")) {
        findings.extend(discarded::find(context, old, new));
        if let Some(old) = old.filter(|_| new.language().data().error_values) {
            findings.extend(dropped::find(context, old, new));
        }
        for (at, how) in disguises::find(context, old, new) {
            findings.push(CHECK.finding(head_location(at), format!("{} {how}", subject(new.node))).help(HELP));
        }
    }
    findings
}
