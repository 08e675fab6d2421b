//! A contract for one function, from what it does today.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_engine::report::Location;
use uphold_engine::{Change, Position};
use uphold_semantic::View;
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call, excerpt, function};

use crate::draft::{Claim, Draft, DraftScope, Site};
use crate::inline_tests::{self, InlineTest};
use crate::miners::{guards, sequels, traits};
use crate::survey::{Survey, can_be_written};
use crate::{Habit, Suggestion, concerns, effects, names, spelling, trial};

const MOST_CLAUSES: usize = 10;

/// The name of the function at a position, if [`protect`] can write a contract for it. This is cheap.
pub fn protectable(change: &Change, path: &str, position: Position) -> Option<Location> {
    Some(Site::of(function_at(&change.diff().new.view(), path, position)?).location)
}

/// A contract that holds the function at a position to the precautions that it takes, and to its signature.
pub fn protect(change: &Change, path: &str, position: Position) -> Option<Suggestion> {
    let survey = Survey::new(change);
    let view = survey.program.view();
    let function = function_at(&view, path, position)?;
    let (site, label) = (Site::of(function), function::label(function.node));
    let mut seen = BTreeSet::new();
    let wordings = clauses(&view, function).into_iter().filter(|wordings| seen.insert(wordings.clone()));
    let mut tests = inline_tests::of(&view, function, |_| true);
    tests.retain(|test| test.refusal.is_some() || concerns::of(test).is_some());
    let guarded = guards::guarded_calls(&view, function);
    let of_tests: Vec<Vec<String>> = tests.iter().map(|test| keeping_test(&view, test, &guarded)).collect();
    let wordings: Vec<Vec<String>> = wordings.take(MOST_CLAUSES).collect();
    let others = of_tests.iter().filter(|it| !it.is_empty() && seen.insert(it.to_vec())).cloned();
    let wordings = wordings.into_iter().chain(others).chain([vec!["preserve signature".to_owned()]]);
    let why = format!("Callers rely on what {label} does today.");
    let mut draft = Draft {
        claims: wordings.map(|wordings| Claim { wordings, sites: vec![site.clone()] }).collect(),
        noun: "functions",
        ..Draft::new(Habit::Function, &format!("protect {label}"), why, 1.0)
    };
    draft.scope =
        DraftScope { within: vec![path.to_owned()], on: vec![label], names_sites: true, ..DraftScope::default() };
    survey.drop_known_claims(&mut draft);
    let on_trial: Vec<Vec<String>> = draft.claims.iter().map(|claim| claim.wordings.clone()).collect();
    let held = trial::holding(&survey, vec![draft]).pop()?;
    let is_left_out = |wordings: &Vec<String>| {
        let holds = held.claims.iter().any(|claim| wordings.contains(&claim.wordings[0]));
        wordings.is_empty() || (on_trial.contains(wordings) && !holds)
    };
    let left_out =
        tests.iter().zip(&of_tests).filter(|(test, wordings)| !test.behind().is_empty() && is_left_out(wordings));
    let notes: String =
        left_out.map(|(test, _)| format!("  # Not covered: the test `{}`\n", excerpt(test.condition.node))).collect();
    let mut suggestion = survey.publish(vec![held]).pop()?;
    suggestion.contract.insert_str(suggestion.contract.rfind('}')?, &notes);
    Some(suggestion)
}

/// Clauses that keep a test before what stands behind it, strongest first.
fn keeping_test<'a>(view: &View<'a>, test: &InlineTest<'a>, guarded: &[guards::Guarded]) -> Vec<String> {
    const MOST_SUBJECTS: usize = 4;
    let called = test.condition.at(ast::peel(test.condition.node));
    let named = called.is(Kind::Call).then(|| spelling::call(called)).flatten();
    if let Some(known) = guarded.iter().find(|it| named.as_ref() == Some(&it.precaution.pattern)) {
        return known.precaution.manner.wordings(&known.subject, &spelling::any_of([&known.precaution.pattern]));
    }
    let Some(pattern) = spelling::verbatim(test.condition) else { return Vec::new() };
    let behind = test.behind();
    let writes = effects::subjects(behind.iter().copied().filter(|it| effects::is_write(view, *it)));
    let calls = effects::subjects(behind.into_iter());
    let clause = |subjects: &[String]| {
        format!("allow {} only if {}`{pattern}`", spelling::any_of(subjects), if test.must_be { "" } else { "not " })
    };
    // A callee that is also called before the test cannot be said to come only after it.
    let together = (writes.len() > 1).then(|| clause(&writes[..writes.len().min(MOST_SUBJECTS)]));
    let alone = if writes.is_empty() { &calls } else { &writes };
    together.into_iter().chain(alone.chunks(1).take(MOST_SUBJECTS).map(clause)).collect()
}

fn function_at<'a>(view: &View<'a>, path: &str, position: Position) -> Option<NodeRef<'a>> {
    let module = view.module(view.program.file(path).filter(|_| can_be_written(path))?).ok()?;
    let place = Location::between(path, position, position);
    let functions = module.functions();
    functions.filter(|each| function::is_unit(each.node) && function::body(each.node).is_some()).find(|each| {
        Site::of(*each).holds(&place) && function::label(each.node).split('.').all(names::is_plain) && !each.is_broken()
    })
}

/// Each clause's wordings, the most telling clause first.
fn clauses<'a>(view: &View<'a>, function: NodeRef<'a>) -> Vec<Vec<String>> {
    let guarded = guards::guarded_calls(view, function);
    let (declared, run): (Vec<_>, Vec<_>) = traits::of(function).into_iter().partition(|each| each.is_declared);
    let mut clauses: Vec<Vec<String>> =
        declared.iter().filter(|each| each.worth(view).is_some()).map(traits::Trait::wordings).collect();
    clauses.extend(
        guarded
            .iter()
            .map(|each| each.precaution.manner.wordings(&each.subject, &spelling::any_of([&each.precaution.pattern]))),
    );
    let calls = || {
        ast::function::body(function.node)
            .into_iter()
            .flat_map(|body| body.descendants())
            .filter(|node| node.is(Kind::Call))
            .map(|node| function.at(node))
    };
    let followed = calls().filter_map(|code| sequels::of(view, code));
    clauses.extend(followed.map(|sequel| vec![sequels::wording(&sequel.patterns, &sequel.trigger)]));
    let keeping = |pattern: String| vec![format!("require `{pattern}`"), format!("preserve `{pattern}`")];
    let by_name = calls()
        .filter(|code| names::worth_of(&call::dotted(call::callee(code.node))).is_some())
        .filter_map(spelling::call);
    let by_definition = run.into_iter().filter(|each| each.worth(view).is_some()).map(|each| each.pattern);
    let is_unsaid = |pattern: &String| guarded.iter().all(|each| each.precaution.pattern != *pattern);
    clauses.extend(by_name.chain(by_definition).filter(is_unsaid).map(keeping));
    if clauses.is_empty() {
        clauses.extend(
            calls()
                .filter_map(|code| guards::effect(view, code))
                .filter(|(_, writes)| *writes)
                .map(|(pattern, _)| keeping(pattern)),
        );
    }
    clauses
}
