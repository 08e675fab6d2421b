//! Steps that moved out of a function, to code that runs before it.

use std::cell::OnceCell;

use uphold_db::NodeRef;
use uphold_diff::owner_of;
use uphold_syntax::{Kind, ast};

use crate::context::Context;
use crate::guards::{self, Guard, guard_at};
use uphold_semantic::purpose::Purpose;

/// The steps that changed code makes in a middleware or for a whole client, before and after the change.
#[derive(Default)]
pub struct Central<'a>(OnceCell<Vec<[Vec<Guard<'a>>; 2]>>);

impl<'a> Central<'a> {
    /// Whether the change now makes a function's step centrally, or every caller makes it.
    pub fn has_taken_over(&self, context: &Context<'a>, guard: &Guard<'a>, new: NodeRef<'a>) -> bool {
        let units = self.0.get_or_init(|| {
            let changed = context.functions.iter().chain(&context.top_levels).filter(|unit| !unit.is_test);
            let steps = changed.filter_map(|unit| {
                let after = Some(central_steps(unit.new?)).filter(|steps| !steps.is_empty())?;
                Some([unit.old.map(central_steps).unwrap_or_default(), after])
            });
            steps.collect()
        });
        let count = |guards: &[Guard<'a>]| guards.iter().filter(|each| each.can_replace(guard)).count();
        units.iter().any(|[before, after]| count(after) > count(before))
            || (new.is(Kind::Function) && do_all_callers_guard(context, guard, new, 2))
    }
}

fn central_steps(unit: NodeRef<'_>) -> Vec<Guard<'_>> {
    let is_central = |each: &Guard<'_>| {
        let is_for_one_route = each.code.ancestors().take(3).any(guards::is_route);
        !is_for_one_route
            && (guards::is_middleware(each.code.node)
                || each.purpose == Purpose::Timeout
                || owner_of(each.code).is(Kind::Module))
    };
    guards::direct(unit).into_iter().filter(is_central).collect()
}

fn do_all_callers_guard<'a>(context: &Context<'a>, guard: &Guard<'a>, function: NodeRef<'a>, depth: usize) -> bool {
    let references = context.new.references(function.ptr());
    let uses =
        references.iter().map(|reference| context.new.code(reference.ptr())).filter(|code| !context.is_test(*code));
    let mut callers = uses.map(|code| (code, owner_of(code))).filter(|(_, caller)| *caller != function).peekable();
    callers.peek().is_some()
        && callers.all(|(code, caller)| {
            // At the top level, only the statement that hands the function on can guard it.
            let own =
                || ast::statement_of(code.node).descendants().filter_map(|each| guard_at(code.at(each))).collect();
            let steps: Vec<Guard<'a>> =
                if caller.is(Kind::Module) { own() } else { guards::reached(&context.new, caller) };
            steps
                .iter()
                .any(|each| each.is_same_step(guard) || (each.purpose == guard.purpose && context.is_new(each.code)))
                || (depth > 0 && caller.is(Kind::Function) && do_all_callers_guard(context, guard, caller, depth - 1))
        })
}
