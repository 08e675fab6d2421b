//! Whether a test can fail.

use crate::product::is_decorated;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_syntax::ast::call;
use uphold_syntax::ast::{self, function};
use uphold_syntax::{Kind, Node};

use crate::lexicon::LEXICON;
use crate::product::errors::handlers::Handler;
use crate::testing::model::claim::Relation;
use crate::testing::model::discover::Test;
use crate::testing::model::names::Called;
use crate::testing::model::term::known;
use crate::testing::model::{Assertion, Guard, Outcome};

pub enum Vacuity<'a> {
    CallsNothing,
    OnlyConstants(NodeRef<'a>),
    ComparesWithItself(NodeRef<'a>),
    CatchesItsFailures(NodeRef<'a>),
}

pub fn of<'a>(test: &Test<'a>, outcome: &Outcome<'a>) -> Option<Vacuity<'a>> {
    let own = || outcome.assertions.iter().filter(|each| test.code.contains(each.site.node) && !each.is_implicit);
    let Some(first) = own().find(|each| each.claim.relation != Relation::Runs) else {
        // A framework's annotation on the class may start what is tested.
        let is_driven = test.code.ancestors().any(|outer| outer.is(Kind::Class) && is_decorated(outer));
        let has_run = own().next().is_some() && test.function.is_some();
        return (has_run && !outcome.reaches_code && !is_driven).then_some(Vacuity::CallsNothing);
    };
    if own().all(is_caught) {
        return Some(Vacuity::CatchesItsFailures(first.site));
    }
    let is_foregone = |each: &Assertion<'a>| {
        // Comparing two values of a type runs that type's code.
        let uses_a_type = || each.claim.subject.walk().any(|part| part.is(Kind::Record) && !part.text.is_empty());
        let subject = &each.claim.subject;
        let is_canned = each.mock.is_some()
            && each.claim.expected.is_constant()
            && (subject.state == 0 || only_uses_mock(test, each))
            && !subject.walk().any(|part| part.is(Kind::Name));
        // What an object does not have itself, it may inherit.
        let is_inherited = subject.is_known(known::UNSET) && subject.origin.is(Kind::Member);
        // The code under test may have altered the helper that gives the value, as a mocking library does.
        let is_from_helper = outcome.reaches_code
            && !test.code.contains(subject.origin.node)
            && function::enclosing(subject.origin.node).is_some();
        ((each.claim.is_constant() || is_canned)
            && !each.setting.is_indirect
            && !uses_a_type()
            && !is_inherited
            && !is_from_helper)
            || is_self_comparison(each, test)
    };
    (own().all(is_foregone) && !outcome.has_tripwire).then(|| match is_self_comparison(first, test) {
        true => Vacuity::ComparesWithItself(first.site),
        false => Vacuity::OnlyConstants(first.site),
    })
}

/// Whether an assertion of the test's own can fail, whatever the rest of the test does.
pub fn is_refuted<'a>(test: &Test<'a>, outcome: &Outcome<'a>) -> bool {
    let is_own = |each: &Assertion<'a>| test.code.contains(each.site.node) && each.claim.relation != Relation::Runs;
    let always_runs = |each: &Assertion<'a>| each.setting.skips.iter().all(|skip| skip.is_conditional);
    outcome.assertions.iter().any(|each| is_own(each) && always_runs(each)) && of(test, outcome).is_none()
}

/// Whether a test calls nothing but the stand-in that an assertion is about, so that only the test has set it up.
fn only_uses_mock(test: &Test<'_>, assertion: &Assertion<'_>) -> bool {
    let root = |call: Node<'_>| ast::root_of(call::callee(call)).fingerprint();
    let mock = Some(assertion.claim.subject.origin.node).filter(|it| it.is(Kind::Call)).map(root);
    let mut calls = test.code.descendants().filter(|each| each.is(Kind::Call)).map(|each| test.code.at(each));
    calls.all(|call| Some(root(call.node)) == mock || Called::of(call).is(Role::Mock) || call == assertion.code)
}

/// Whether an assertion stands in a `try` that discards every error.
fn is_caught(assertion: &Assertion<'_>) -> bool {
    let Some(Guard::Handler(attempt)) = assertion.guard else { return false };
    let mut handlers = ast::Try::cast(attempt).into_iter().flat_map(ast::Try::catches).filter_map(Handler::at);
    handlers.any(|handler| handler.is_broad() && handler.discards().is_some())
}

/// Whether both sides are one evaluation, or two with nothing between. `before == after` is neither.
fn is_self_comparison(assertion: &Assertion<'_>, test: &Test<'_>) -> bool {
    let claim = &assertion.claim;
    let sides = [claim.subject.origin, claim.expected.origin];
    let are_together =
        sides[0].fingerprint() == sides[1].fingerprint() && sides.iter().all(|side| assertion.code.contains(side.node));
    let meanings = if sides[0] == sides[1] { &LEXICON.tests.reflexivity } else { &LEXICON.tests.sameness };
    (claim.compares_with_itself() || (claim.is_exact() && are_together && claim.subject.hash == claim.expected.hash))
        && !claim.subject.is_constant()
        && (sides[0] == sides[1] || are_together)
        && !meanings.occurs_in(test.name)
}
