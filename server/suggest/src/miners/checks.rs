//! Functions that act only once they have checked the caller, the record's owner, a signature or a claim.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::steps::{callee_name, statements};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::{by_language, grouped, units};
use crate::concerns::{self, Concern};
use crate::draft::{Claim, Draft, Site};
use crate::precautions::unconditional_calls;
use crate::refusers::Refusers;
use crate::survey::Survey;
use crate::{Habit, effects, inline_tests, names, spelling};

const MOST_CLAUSES: usize = 8;
/// Of one function, and of one clause.
const MOST_OWN_SUBJECTS: usize = 3;
const MOST_SUBJECTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    /// The function tests it.
    If(Concern),
    /// The function calls a helper that refuses.
    After,
}

struct Check {
    way: Way,
    /// Any one of these lets the function go on.
    guards: Vec<String>,
    subjects: Vec<String>,
    site: Site,
}

pub fn mine<'a>(survey: &Survey<'a>, refusers: &Refusers) -> Vec<Draft> {
    let inline = survey.inline_handlers();
    let mut found: Vec<Check> = survey.gather(|view, module| {
        let of = |holder: NodeRef<'a>| {
            let mut checks = tested(view, holder);
            // That a check has run says less than that its answer was tested.
            let is_said = |after: &Check| {
                checks.iter().any(|it| it.way == Way::If(Concern::Genuine) || it.guards == after.guards)
            };
            let after = delegated(view, refusers, holder).filter(|it| !is_said(it));
            checks.extend(after);
            if let Some(site) = inline.get(&holder.ptr()) {
                checks.iter_mut().for_each(|check| check.site = site.clone());
            }
            checks
        };
        let handlers = module.functions().filter(|it| inline.contains_key(&it.ptr()));
        units(module).chain(handlers).filter(|_| !names::is_screen(module.path)).flat_map(of).collect()
    });
    found.iter_mut().for_each(|check| check.subjects.retain(|subject| survey.is_affordable(subject)));
    found.retain(|check| !check.subjects.is_empty());
    let by_way = grouped(found.iter().map(|it| (it.way, it)));
    let alike = by_way.into_values().flat_map(|checks| by_language(checks, |it| &it.site));
    alike.filter_map(|checks| draft(survey, checks)).collect()
}

/// The first test of each concern that a function makes before some work.
fn tested<'a>(view: &View<'a>, holder: NodeRef<'a>) -> Vec<Check> {
    let mut checks: Vec<Check> = Vec::new();
    for test in inline_tests::of(view, holder, concerns::may_have_one) {
        let Some(way) = concerns::of(&test).map(Way::If) else { continue };
        let subjects = subjects(view, holder, &test.behind(), &concerns::records(&test));
        let is_wanted = !subjects.is_empty() && checks.iter().all(|it| it.way != way);
        let guards = is_wanted.then(|| concerns::patterns(view, &test)).flatten();
        checks.extend(guards.map(|guards| Check { way, guards, subjects, site: Site::of(holder) }));
    }
    checks
}

/// The last helper that a function always calls to check its caller. The later of two asks for more.
fn delegated<'a>(view: &View<'a>, refusers: &Refusers, holder: NodeRef<'a>) -> Option<Check> {
    let is_guard = |call: &NodeRef<'a>| {
        !names::is_question(callee_name(call.node))
            && !names::lifts_protection(callee_name(call.node))
            && refusers.worth(view, *call).is_some_and(|worth| worth.is_access())
    };
    let own = statements(function::body(holder.node)?);
    let guard = own.iter().flat_map(|it| unconditional_calls(*it)).map(|it| holder.at(it)).filter(is_guard).last()?;
    let statement = ast::statement_of(guard.node);
    let later = own.iter().filter(|it| it.id() > statement.id()).flat_map(|it| it.descendants());
    let behind = Vec::from_iter(later.filter(|it| effects::is_work(*it)).map(|it| holder.at(it)));
    let results = ast::assignment(statement).into_iter().flat_map(|(target, _)| target.descendants());
    let subjects = subjects(view, holder, &behind, &Vec::from_iter(results.map(Node::text)));
    let guards = vec![spelling::call(guard)?];
    (!subjects.is_empty()).then(|| Check { way: Way::After, guards, subjects, site: Site::of(holder) })
}

/// Patterns for the writes behind a check, and then for the other methods that are called on the checked records.
fn subjects<'a>(view: &View<'a>, holder: NodeRef<'a>, behind: &[NodeRef<'a>], records: &[&str]) -> Vec<String> {
    let is_on_a_record = |it: &NodeRef<'a>| {
        call::receiver(it.node).is_some_and(|object| object.is(Kind::Name) && records.contains(&object.text()))
            && !names::only_looks(callee_name(it.node))
    };
    let writes = behind.iter().copied().filter(|it| effects::is_write(view, *it));
    let mut subjects = effects::subjects(writes.chain(behind.iter().copied().filter(is_on_a_record)));
    if !subjects.is_empty() {
        let others = holder.descendants().filter(|it| it.is(Kind::Call)).map(|it| holder.at(it));
        let unguarded = effects::subjects(others.filter(|it| !behind.contains(it)));
        subjects.retain(|subject| !unguarded.contains(subject));
    }
    subjects.truncate(MOST_OWN_SUBJECTS);
    subjects
}

fn draft(survey: &Survey<'_>, checks: Vec<&Check>) -> Option<Draft> {
    let way = checks.first()?.way;
    let mut by_guards = Vec::from_iter(grouped(checks.into_iter().map(|it| (&it.guards, it))).into_values());
    by_guards.sort_by_key(|own| Reverse(own.len()));
    by_guards.truncate(MOST_CLAUSES);

    // The functions share one scope, so a call that several of them make may stand behind any of their guards.
    let uses = by_guards.iter().flatten().flat_map(|&it| it.subjects.iter().map(move |subject| (subject, it)));
    let with_guards = grouped(uses)
        .into_iter()
        .map(|(subject, own)| (BTreeSet::from_iter(own.iter().flat_map(|&it| &it.guards)), (subject, own)));
    let claim = |(guards, mut uses): (BTreeSet<&String>, Vec<(&String, Vec<&Check>)>)| {
        uses.sort_by_key(|(_, own)| Reverse(own.len()));
        uses.truncate(MOST_SUBJECTS);
        let subjects = spelling::any_of(uses.iter().map(|(subject, _)| subject));
        let word = if way == Way::After { "after" } else { "if" };
        let sites = uses.iter().flat_map(|(_, own)| own).map(|it| it.site.clone()).collect();
        Claim::new(format!("allow {subjects} only {word} {}", spelling::any_of(guards)), sites)
    };
    let claims = grouped(with_guards).into_iter().map(claim).collect();
    survey.listing(Draft { claims, ..heading(way) }, MOST_CLAUSES)
}

fn heading(way: Way) -> Draft {
    let (habit, id, why, weight) = match way {
        Way::If(Concern::Owner) => {
            (Habit::Owner, "owners only", "A caller may touch only the records that are their own.", 1.6)
        }
        Way::If(Concern::Genuine) => {
            (Habit::Guard, "only if genuine", "Nothing is done on a signature or a password that is wrong.", 1.7)
        }
        Way::If(Concern::Once) => {
            (Habit::Guard, "done once", "A retry, or a second worker, must not do the work again.", 1.4)
        }
        Way::If(Concern::Access) => {
            (Habit::Guard, "only if permitted", "These functions act only for a caller who passes their test.", 1.2)
        }
        Way::After => {
            (Habit::Guard, "checked first", "These functions act only once the caller has been checked.", 1.25)
        }
    };
    Draft::new(habit, id, why.to_owned(), weight)
}
