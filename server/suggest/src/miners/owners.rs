//! Functions that compare a record's owner with the caller before they touch it.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::operations::{Operation, operation};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::grouped;
use crate::Habit;
use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::inline_tests::{self, InlineTest, subjects};
use crate::survey::Survey;
use crate::{names, spelling};

const MOST_CLAUSES: usize = 12;
const MOST_TESTS: usize = 6;

/// One function's check.
struct Check {
    /// True when the caller may go on.
    test: String,
    subjects: Vec<String>,
    site: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let is_own = |it: &NodeRef<'_>| function::is_unit(it.node) && !function::is_test_only(it.node);
        module.functions().filter(is_own).filter_map(|it| check(view, it)).collect()
    });
    // Tests that are joined by `or` must all be code in one language.
    let by_language = grouped(found.iter().map(|it| (it.site.path().rsplit('.').next(), it)));
    by_language.into_values().filter_map(|checks| draft(survey, checks)).collect()
}

fn check<'a>(view: &View<'a>, holder: NodeRef<'a>) -> Option<Check> {
    let site = Some(Site::of(holder)).filter(|site| site.name.is_some() && !names::is_screen(holder.path))?;
    inline_tests::of(view, holder).into_iter().find_map(|test| {
        let sides =
            test.condition.descendants().find_map(|it| compared_owners(it).filter(|_| demands_equality(&test, it)))?;
        let mut guarded = test.writes(view);
        if guarded.is_empty() {
            let records = sides.map(|side| start_of(side).text());
            let is_on_record = |it: &NodeRef<'a>| {
                call::receiver(it.node).is_some_and(|it| it.is(Kind::Name) && records.contains(&it.text()))
            };
            guarded = subjects(
                test.behind
                    .iter()
                    .copied()
                    .filter(is_on_record)
                    .filter(|it| !names::reads(uphold_semantic::steps::callee_name(it.node))),
            );
        }
        (!guarded.is_empty()).then_some(Check { test: positive(&test)?, subjects: guarded, site: site.clone() })
    })
}

/// A test as a pattern that holds where the function goes on.
fn positive(test: &InlineTest<'_>) -> Option<String> {
    let pattern = test.pattern()?;
    let is_inequality = test.condition.is(Kind::Not) && pattern.matches("!=").count() == 1;
    let has_keyword = test.condition.language().data().scoping == uphold_syntax::Scoping::Function;
    Some(match () {
        _ if test.must_be => pattern,
        _ if is_inequality => pattern.replace("!==", "===").replace("!=", "=="),
        _ if has_keyword => format!("not ({pattern})"),
        _ => format!("!({pattern})"),
    })
}

/// The two sides of a test for equality, if one is a record's owner and the other is the caller.
fn compared_owners(test: Node<'_>) -> Option<[Node<'_>; 2]> {
    let sides = match (ast::Binary::cast(test).filter(|it| it.is(Kind::Binary) && it.text() == "=="), operation(test)) {
        (Some(comparison), _) => [comparison.left(), comparison.right()],
        (_, Some((Operation::Equals, operands))) => [*operands.first()?, *operands.get(1)?],
        _ => return None,
    };
    let is_value = |side: Node<'_>| matches!(side.kind(), Kind::Name | Kind::Member | Kind::Call);
    let is_owner = |side: Node<'_>| is_value(side) && names::is_owner(side.source());
    let is_field =
        |side: Node<'_>| !side.is(Kind::Name) && ast::last_name(spelling::named(side)).is_some_and(names::is_owner);
    let is_caller = |side: Node<'_>| names::is_caller(side.source());
    let fits = |[record, caller]: [Node<'_>; 2]| is_field(record) && is_owner(caller) && is_caller(caller);
    (fits(sides) || fits([sides[1], sides[0]])).then_some(sides)
}

/// Whether the function is helped on by a comparison that comes out equal, and not by one that does not.
fn demands_equality(test: &InlineTest<'_>, comparison: Node<'_>) -> bool {
    let negations = comparison.ancestors().take_while(|it| test.condition.contains(*it)).filter(|it| it.is(Kind::Not));
    negations.count().is_multiple_of(2) == test.must_be
}

fn start_of(mut side: Node<'_>) -> Node<'_> {
    while ast::root_of(side).is(Kind::Call) {
        side = call::callee(ast::root_of(side));
    }
    ast::root_of(side)
}

fn draft(survey: &Survey<'_>, checks: Vec<&Check>) -> Option<Draft> {
    let mut by_test: Vec<(&String, Vec<&Check>)> =
        grouped(checks.into_iter().map(|it| (&it.test, it))).into_iter().collect();
    by_test.sort_by_key(|(_, own)| std::cmp::Reverse(own.len()));
    by_test.truncate(MOST_TESTS);
    let checks: Vec<&Check> = by_test.iter().flat_map(|(_, own)| own).copied().collect();
    let claim = |(subject, own): (&String, Vec<&Check>)| {
        let own_tests = spelling::any_of(BTreeSet::from_iter(own.iter().map(|it| &it.test)));
        let mut wordings = [own_tests, spelling::any_of(by_test.iter().map(|(test, _)| test))]
            .map(|tests| format!("allow `{subject}` only if {tests}"))
            .to_vec();
        wordings.dedup();
        Claim { wordings, sites: own.iter().map(|it| it.site.clone()).collect() }
    };
    let by_subject = grouped(checks.iter().flat_map(|&it| it.subjects.iter().map(move |subject| (subject, it))));
    let mut claims: Vec<Claim> = by_subject.into_iter().map(claim).collect();
    claims.sort_by_key(|claim| std::cmp::Reverse(claim.sites.len()));
    claims.truncate(MOST_CLAUSES);
    let on = checks.iter().filter_map(|it| it.site.name.clone()).collect();
    let scope = DraftScope { on, names_sites: true, ..survey.scope(checks.iter().map(|it| it.site.path())) };
    let why = "A caller may touch only the records that are their own.".to_owned();
    (!claims.is_empty()).then(|| Draft {
        scope,
        claims,
        noun: "functions",
        ..Draft::new(Habit::Owner, "owners only", why, 1.5)
    })
}
