//! Protective calls that follow no rule, and that the functions which make them should go on making.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::names::Callee;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::steps::callee_name;
use uphold_syntax::ast::call;
use uphold_syntax::{Kind, Language};

use super::{by_language, calls, grouped};
use crate::draft::{Claim, Draft, Site};
use crate::refusers::Refusers;
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Duty {
    Access,
    Hashing,
    Escaping,
    /// An audit record, an event, or the eviction of what is cached.
    Announcing,
    /// A rate limit, or a test for a repeat.
    Limiting,
}

struct Step {
    duty: Duty,
    pattern: String,
    /// It is a decorator, or mounts middleware. Those can move to a class or a router, and protect as much.
    is_declared: bool,
    site: Site,
}

pub fn mine(survey: &Survey<'_>, refusers: &Refusers) -> Vec<Draft> {
    let found = survey.gather(|view, module| calls(module).filter_map(|it| step(survey, view, refusers, it)).collect());
    let declared = BTreeSet::from_iter(found.iter().filter(|it| it.is_declared).map(|it| &it.pattern));
    let kept = found.iter().filter(|it| !declared.contains(&it.pattern) && it.site.name.is_some());
    // Beside a server, code in another language is its client, whose checks protect nothing.
    let language = |path: &str| Language::of_path(path).map(|it| it.data().folder);
    let routes = survey.program.view().routes();
    let served = BTreeSet::from_iter(routes.iter().filter_map(|it| language(survey.program.path(it.site().file))));
    let is_served = |site: &Site| served.is_empty() || language(site.path()).is_some_and(|it| served.contains(it));
    let kept = kept.filter(|it| it.duty == Duty::Escaping || is_served(&it.site));
    let alike = grouped(kept.map(|it| (it.duty, it))).into_values().flat_map(|steps| by_language(steps, |it| &it.site));
    let is_a_habit = |steps: &Vec<&Step>| steps.len() > 1 || steps[0].duty == Duty::Hashing;
    alike.filter(is_a_habit).map(|steps| draft(survey, steps)).collect()
}

fn step<'a>(survey: &Survey<'_>, view: &View<'a>, refusers: &Refusers, code: NodeRef<'a>) -> Option<Step> {
    let duty = duty_of(view, refusers, code).filter(|it| *it == Duty::Escaping || !names::is_screen(code.path))?;
    let is_declared = code.lineage().any(|it| it.is(Kind::Decorator)) || survey.is_mounted(code.ptr());
    Some(Step { duty, pattern: spelling::call(code)?, is_declared, site: Site::of(code.unit()) })
}

fn duty_of<'a>(view: &View<'a>, refusers: &Refusers, code: NodeRef<'a>) -> Option<Duty> {
    let name = callee_name(code.node);
    // The result of a getter goes by the getter's name.
    let getter = call::receiver(code.node).filter(|it| it.is(Kind::Call)).map(callee_name);
    let dotted = getter.map_or_else(|| call::dotted(call::callee(code.node)), |getter| format!("{getter}.{name}"));
    if names::hashes_a_secret(&dotted) || refusers.hashes(view, code) {
        return Some(Duty::Hashing);
    }
    let Some(worth) = refusers.worth(view, code) else {
        let is_step = call::meaning(code.node).is_none() && (names::evicts(&dotted) || names::announces(&dotted));
        return is_step.then_some(Duty::Announcing);
    };
    // A library's escaping, locks and timeouts come and go with the code that needs them.
    let is_own = || matches!(view.callee(code), Callee::Function(_));
    let is_outside = || matches!(view.callee(code), Callee::Outside);
    // What the answer to another question is used for is not known.
    let is_question = names::is_question(name);
    match worth.purpose {
        _ if names::lifts_protection(name) || names::thins_a_list(name) => None,
        Purpose::Signature => Some(Duty::Access),
        // A library's calls of these names set it up, or log in to another service.
        Purpose::Authorisation => (!is_outside()).then_some(Duty::Access),
        Purpose::Authentication => {
            (!is_question && !is_outside() && !names::is_a_client(&dotted)).then_some(Duty::Access)
        }
        Purpose::Audit => names::records(name).then_some(Duty::Announcing),
        Purpose::Escaping => (names::is_sanitizer(&dotted) && is_own()).then_some(Duty::Escaping),
        Purpose::Idempotency | Purpose::RateLimit => is_own().then_some(Duty::Limiting),
        _ => None,
    }
}

fn draft(survey: &Survey<'_>, steps: Vec<&Step>) -> Draft {
    let (id, why, weight) = match steps[0].duty {
        Duty::Access => ("keep access checks", "A function that checks its caller must go on doing so.", 1.1),
        Duty::Hashing => ("keep hashing", "A password is stored only as its hash.", 1.2),
        Duty::Escaping => ("keep sanitising", "These clean what users have written before it is used.", 0.95),
        Duty::Announcing => {
            ("keep announcing changes", "Caches, listeners and the audit trail learn of a change by these calls.", 1.0)
        }
        Duty::Limiting => ("keep limits", "These stop a request from being repeated at will.", 0.95),
    };
    let claim = |(name, own): (&str, Vec<&Step>)| {
        let mut patterns = BTreeSet::from_iter(own.iter().map(|it| it.pattern.clone()));
        // `$_.check(...)` covers `auth.check(...)`.
        let on_any = format!("$_.{name}(...)");
        if patterns.contains(&on_any) {
            patterns.retain(|it| *it == on_any || !spelling::title(it).contains('.'));
        }
        Claim::new(format!("preserve {}", spelling::any_of(patterns)), own.iter().map(|it| it.site.clone()).collect())
    };
    let claims =
        grouped(steps.iter().map(|&it| (spelling::last_word(&it.pattern), it))).into_iter().map(claim).collect();
    survey.around(Draft { claims, ..Draft::new(Habit::Step, id, why.to_owned(), weight) }, MOST_CLAUSES)
}
