//! Protective calls that follow no rule, and that the functions which make them should go on making.

use std::collections::BTreeSet;

use uphold_semantic::names::Callee;
use uphold_semantic::purpose::Purpose;
use uphold_syntax::Kind;
use uphold_syntax::ast::{call, function};

use super::{calls, grouped};
use crate::draft::{Claim, Draft, Site};
use crate::names::{Worth, is_question, worth_of};
use crate::survey::{Survey, common_folder};
use crate::{Habit, spelling};

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let steps = calls(module).filter_map(|code| {
            let worth = worth_of(&call::dotted(call::callee(code.node)))?;
            let is_own = matches!(view.callee(code), Callee::Function(_));
            // A library's escaping, locks and timeouts come and go with the code that needs them.
            let matters = match worth.purpose {
                Purpose::Signature | Purpose::Authentication | Purpose::Authorisation | Purpose::Audit => true,
                Purpose::Escaping | Purpose::Idempotency | Purpose::RateLimit => is_own,
                _ => false,
            };
            let unit = function::unit_of(code.node);
            // What a decorator declares can move to the class, and protect as much.
            let is_step = matters && unit.is(Kind::Function) && !code.lineage().any(|it| it.is(Kind::Decorator));
            Some((spelling::call(code).filter(|_| is_step)?, (worth, Site::of(code.at(unit)))))
        });
        steps.collect()
    });
    let draft = |(pattern, uses): (String, Vec<(Worth, Site)>)| {
        let (name, word, worth) = (spelling::title(&pattern), spelling::last_word(&pattern), uses[0].0);
        let why = format!("No function may lose its call of {name}.");
        // What a question's answer is used for is not known.
        let weight =
            worth.weight * if is_question(word) && worth.purpose != Purpose::Authorisation { 0.5 } else { 0.74 };
        let paths: BTreeSet<&str> = uses.iter().map(|(_, site)| site.path()).collect();
        let scope = survey.scope([common_folder(paths)]);
        let draft = Draft::new(Habit::Step, &format!("keep {word}"), why, weight);
        let (topic, remark) = (word.to_owned(), format!("with a call of {name}"));
        let claims =
            vec![Claim::new(format!("preserve `{pattern}`"), uses.iter().map(|(_, site)| site.clone()).collect())];
        Draft { scope, claims, topic, noun: "functions", remark, ..draft }
    };
    grouped(found).into_iter().map(draft).collect()
}
