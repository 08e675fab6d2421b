//! The writes that functions make in a transaction, and the messages that they send outside it.

use std::collections::BTreeSet;

use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::purpose::Purpose;
use uphold_semantic::steps::callee_name;
use uphold_syntax::ast::{self, call};

use super::{by_language, grouped, units};
use crate::draft::{Claim, Draft, Site};
use crate::precautions::{self, Manner, Precaution};
use crate::survey::Survey;
use crate::{Habit, effects, names, spelling};

const MOST_CLAUSES: usize = 12;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// A write, with its spellings from the widest on.
    Inside(Vec<String>),
    /// A call that a rollback could not take back.
    After(String),
}

struct Use {
    place: Place,
    opener: String,
    site: Site,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let mut found: Vec<Use> = survey.gather(|view, module| units(module).flat_map(|it| uses(view, it)).collect());
    found.retain_mut(|each| match &mut each.place {
        Place::Inside(spellings) => {
            spellings.retain(|subject| survey.is_affordable(subject));
            !spellings.is_empty()
        }
        Place::After(subject) => survey.is_affordable(subject),
    });
    let draft = |uses: Vec<&Use>| {
        let claims = grouped(uses.into_iter().map(|it| (&it.place, it))).into_iter().map(claim).collect();
        let why = "These writes succeed or fail together, and nothing is sent that a rollback cannot undo.".to_owned();
        survey.listing(Draft { claims, ..Draft::new(Habit::Region, "in one transaction", why, 1.35) }, MOST_CLAUSES)
    };
    by_language(found.iter().collect(), |it| &it.site).filter_map(draft).collect()
}

fn uses<'a>(view: &View<'a>, holder: NodeRef<'a>) -> Vec<Use> {
    let calls = || holder.descendants().filter(|it| effects::is_work(*it)).map(|it| holder.at(it));
    if !calls().any(|it| precautions::worth_at(it).is_some_and(|worth| worth.purpose == Purpose::Transaction)) {
        return Vec::new();
    }
    let is_transaction = |it: &&Precaution| it.manner == Manner::Inside && it.worth.purpose == Purpose::Transaction;
    let mut inside: Vec<(NodeRef<'a>, String)> = Vec::new();
    precautions::visit(view, holder, &mut |call, standing| {
        inside.extend(standing.iter().rfind(is_transaction).map(|opener| (call, opener.pattern.clone())));
    });
    let is_write = |it: NodeRef<'a>| {
        let is_opener = precautions::worth_at(it).is_some_and(|worth| worth.purpose == Purpose::Transaction);
        effects::is_write(view, it) && !is_opener && !names::ends_a_transaction(callee_name(it.node))
    };
    let writes = Vec::from_iter(inside.iter().filter(|(call, _)| is_write(*call)));
    // One write is atomic by itself.
    let [(first, opener), _, ..] = writes[..] else { return Vec::new() };
    let site = Site::of(holder);
    let mut uses = Vec::new();
    for (write, opener) in &writes {
        let mut spellings = Vec::from_iter(spelling::call(*write).into_iter().chain(spelling::subject(view, *write)));
        spellings.dedup();
        // The handle exists only in the transaction, so a clause about it alone could not fail.
        spellings.retain(|it| !names::is_a_handle(it.split('.').next().unwrap_or_default()));
        if spellings.is_empty() {
            continue;
        }
        uses.push(Use { place: Place::Inside(spellings), opener: opener.clone(), site: site.clone() });
    }
    let is_sent_after = |it: &NodeRef<'a>| {
        it.id() > first.id()
            && inside.iter().all(|(call, _)| call != it)
            && ast::last_name(call::callee(it.node)).is_some_and(names::sends)
    };
    for subject in effects::subjects(calls().filter(is_sent_after)).into_iter().filter(|it| it != "$_.send(...)") {
        uses.push(Use { place: Place::After(subject), opener: opener.clone(), site: site.clone() });
    }
    uses
}

fn claim((place, uses): (&Place, Vec<&Use>)) -> Claim {
    let openers = spelling::any_of(BTreeSet::from_iter(uses.iter().map(|it| &it.opener)));
    let wordings = match place {
        Place::Inside(spellings) => spellings.iter().map(|it| format!("allow `{it}` only inside {openers}")).collect(),
        Place::After(subject) => vec![format!("forbid `{subject}` inside {openers}")],
    };
    Claim { wordings, sites: uses.iter().map(|it| it.site.clone()).collect() }
}
