//! `convention-broken`: new code that departs from what nearly all its siblings do.

mod body;
mod fields;
mod heading;
mod siblings;

use uphold_engine::{Finding, Severity};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use crate::context::Context;
use crate::findings::by_cause;
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "convention-broken",
    what: "New code departs from a habit that at least 10 of its siblings, and 95% of them, keep. The siblings are \
           the baseline's functions of the same class, or else file, or else folder. The habits are a guard or \
           decorator, the style of names, a logger in place of printing, where configuration is read, the type of \
           errors, and an error in place of a panic or an exit. A new field counts too if it lacks the tag or \
           annotation that all the others of its type have, and those are at least 4. The message gives the count.\n\n\
           It stays quiet when the habit is weaker than that, and a private helper need not have its siblings' \
           guard. In a change to over 15 functions, only a missing guard, decorator or tag is a warning.",
    why: "Such habits are rarely written down, and the one handler without its siblings' guard is open to everybody.",
    example: Example {
        before: &[("views.py", views!(""))],
        after: &[("views.py", views!("def export(request): return request.pages.export()\n"))],
    },
    cannot_see: "Any other habit, and whether an exception is meant, as for a sign-in page that needs no login. It \
        reads at most 40 files of a folder.",
    run,
};

macro_rules! views {
    ($last:literal) => {
        views!($last, "index" "show" "add" "edit" "move" "tag" "watch" "revert" "search" "remove")
    };
    ($last:literal, $($name:literal)*) => {
        concat!($("@login_required\ndef ", $name, "(request): return request.pages.", $name, "()\n",)* $last)
    };
}
use views;

fn run(context: &Context<'_>) -> Vec<Finding> {
    // Among the many choices of a large change, nobody asks about one of style.
    let graded = |it: Finding| if context.is_a_rework() { Finding { severity: Severity::Info, ..it } } else { it };
    let mut findings = Vec::new();
    for (old, new) in context.product() {
        let mut found = Vec::new();
        if old.is_none() && function::is_unit(new.node) {
            found.extend(heading::missing_guard(context, new));
            found.extend(heading::odd_name(context, new).map(graded));
        }
        if old.is_some() && new.is(Kind::Module) {
            found.extend(fields::unmarked(context, new));
        }
        found.extend(heading::unguarded_routes(context, old, new));
        found.extend(body::departures(context, old, new).into_iter().map(graded));
        // The help names the habit.
        findings.extend(found.into_iter().map(|finding| ((new.file, finding.help.clone()), finding)));
    }
    by_cause(findings)
}
