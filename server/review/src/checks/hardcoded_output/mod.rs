//! `hardcoded-output`: code that knows the answers instead of working them out.
//!
//! `branches` and `tables` find a function's special cases. `verdict` reports one on either of two kinds of evidence:
//! a test has its input and its answer (`evidence`), or it is too exact to be general (`exactness`).

mod branches;
mod case;
mod evidence;
mod exactness;
mod inputs;
mod tables;
mod tricks;
mod verdict;

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_db::interruption::leave_if_cancelled;
use uphold_diff::owner_of;
use uphold_engine::Finding;
use uphold_syntax::Kind;
use uphold_syntax::ast::{assignment, excerpt};

use self::verdict::Canned;
use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::product::values::is_literal;
use crate::product::{is_read, subject};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "hardcoded-output",
    what: "A new branch, `match` arm, table row or regular expression outside the tests singles out an input and \
           answers with a constant, or corrects the general result for it. That is reported when a test of the \
           baseline has the same input and answer, when the input is oddly exact (a whole list, several values at \
           once, a formula, one object by several of its names), or when a comment says that the case is there for a \
           test. A program that stands alone has no domain to explain its constants, so less exactness is enough \
           there. A function that ignores its input and gives prepared answers counts too.\n\n\
           Base cases, the seeds of a sequence, protocol constants, real lookup tables, a new test for a prefix or a \
           range, and dispatch on a name or an option are left alone.",
    why: "The tests pass, and the code is still wrong for every input that they do not try.",
    example: Example {
        before: &[("shop/shipping.py", "def cost(subtotal, grams):\n    return 395 + 120 * (grams // 500)\n")],
        after: &[(
            "shop/shipping.py",
            "def cost(subtotal, grams):\n    if subtotal == 4375 and grams == 2750:\n        return 1115\n    \
             return 395 + 120 * (grams // 500)\n",
        )],
    },
    cannot_see: "A wrong formula that happens to fit the tests, ranges or looser patterns that single out their inputs, \
                 answers that are read from a data file, the numbers up to 2, and a small number or a plain word that \
                 no test in the repository uses. It reads names and comments as English.",
    run,
};

const HELP: &str = "Work the answer out for every input. If a test cannot be satisfied, say so instead of matching it.";

fn run(context: &Context<'_>) -> Vec<Finding> {
    let mut units: Vec<_> = context.product().collect();
    let mut known = FxHashSet::from_iter(units.iter().map(|(_, unit)| unit.ptr()));
    for reader in context.product().flat_map(|(_, new)| readers_of_changed_tables(context, new)) {
        if known.insert(reader.ptr()) && !context.is_test(reader) {
            units.push((Some(reader), reader));
        }
    }
    let examine = |(old, new)| canned_case(context, new).or_else(|| trick(context, old, new));
    let findings = units.into_iter().inspect(|_| leave_if_cancelled()).filter_map(examine);
    by_cause(findings.map(|finding| (finding.location.clone(), finding.help(HELP))))
}

/// A row can be added to a table while the function that reads it stays as it was.
fn readers_of_changed_tables<'a>(context: &Context<'a>, unit: NodeRef<'a>) -> Vec<NodeRef<'a>> {
    let is_changed_table = |value: NodeRef<'a>| value.size() > 4 && is_literal(value.node) && context.is_new(value);
    let declarations = own_code(unit).take_while(|_| unit.is(Kind::Module)).filter_map(|each| assignment(each.node));
    let tables: Vec<_> =
        declarations.filter(|(_, value)| is_changed_table(unit.at(*value))).map(|(name, _)| name.text()).collect();
    let names = unit.descendants().take_while(|_| !tables.is_empty());
    names.filter(|each| is_read(*each) && tables.contains(&each.text())).map(|each| owner_of(unit.at(each))).collect()
}

fn canned_case<'a>(context: &Context<'a>, unit: NodeRef<'a>) -> Option<Finding> {
    let Canned { at, lookup, count, test } = verdict::judge(context, unit)?;
    let (subject, input) = (subject(unit.node), excerpt(at.node));
    let more = if count > 1 { format!(", and for {} more", count - 1) } else { String::new() };
    let mut finding = match lookup {
        Some(lookup) => {
            let message = format!("{subject} looks up a prepared answer for `{input}`{more}");
            CHECK.finding(head_location(lookup), message).related(at.location(), "the table of answers")
        }
        None => CHECK.finding(head_location(at), format!("{subject} gives a fixed answer for `{input}`{more}")),
    };
    if let Some(test) = test {
        finding = finding.related(test.location(), "a test has the same input and answer");
        finding.related.last_mut().into_iter().for_each(|related| related.baseline = true);
    }
    Some(finding)
}

fn trick<'a>(context: &Context<'a>, old: Option<NodeRef<'a>>, new: NodeRef<'a>) -> Option<Finding> {
    let (at, what) = tricks::find(context, old, new).filter(|(at, _)| context.is_new(*at))?;
    Some(CHECK.finding(head_location(at), format!("{} {what}", subject(new.node))))
}
