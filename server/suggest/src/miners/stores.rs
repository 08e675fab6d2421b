//! How the objects that keep data are used: from which files, and never once for each item.

use std::collections::BTreeSet;

use uphold_contract::quoted;
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::words::{Vocabulary, words};
use uphold_syntax::Kind;
use uphold_syntax::ast::{self, call};
use uphold_syntax::languages::file_name;

use super::{calls, grouped};
use crate::draft::{Claim, Draft, Site};
use crate::survey::Survey;
use crate::{Habit, names, spelling};

const MOST_CLAUSES: usize = 8;
const STORES: Vocabulary = Vocabulary("repository repo dao storage");

/// The files that are meant to call a store end in one of these words.
const CALLERS: Vocabulary = Vocabulary("service impl controller handler usecase resolver");

struct Use {
    site: Site,
    is_in_loop: bool,
}

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let found = survey.gather(|view, module| {
        let of = |code: NodeRef<'_>| Use {
            site: Site::of(code),
            is_in_loop: code.ancestors().any(|each| each.is(Kind::Loop)),
        };
        calls(module).filter_map(|code| Some((store_of(view, code)?, of(code)))).collect()
    });
    let mut stores: Vec<(String, Vec<Use>)> = grouped(found).into_iter().collect();
    stores.sort_by_key(|(_, uses)| std::cmp::Reverse(uses.len()));
    [outside_loops(&stores), callers(&stores)].into_iter().flatten().collect()
}

/// The pattern for any call on the same type of store.
fn store_of<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<String> {
    let receiver = call::receiver(code.node).filter(|object| object.is(Kind::Member) || object.is(Kind::Name))?;
    let name = ast::last_name(call::callee(code.node))?;
    if !names::reads(name) && !names::writes(name) && !STORES.occurs_in(ast::last_name(receiver)?) {
        return None;
    }
    view.qualified_names(spelling::callee(code)).iter().find_map(|spelling| match &spelling.parts[..] {
        [.., owner, _] if STORES.ends(owner) && owner.starts_with(char::is_uppercase) => {
            Some(format!("{owner}.$*(...)"))
        }
        _ => None,
    })
}

fn sites(uses: &[Use]) -> Vec<Site> {
    uses.iter().map(|each| each.site.clone()).collect()
}

fn outside_loops(stores: &[(String, Vec<Use>)]) -> Option<Draft> {
    let kept = stores.iter().filter(|(_, uses)| uses.iter().all(|each| !each.is_in_loop)).take(MOST_CLAUSES);
    let claims = kept.map(|(store, uses)| Claim::new(format!("forbid `{store}` inside loop"), sites(uses))).collect();
    let why = "A query for each item grows with the data. Fetch them all at once.".to_owned();
    Some(Draft { claims, ..Draft::new(Habit::Loop, "no query in a loop", why, 0.66) })
        .filter(|draft| draft.sites().len() >= 4)
}

fn callers(stores: &[(String, Vec<Use>)]) -> Option<Draft> {
    let claim = |(store, uses): &(String, Vec<Use>)| {
        let globs: BTreeSet<String> = uses.iter().map(|each| role_glob(each.site.path())).collect::<Option<_>>()?;
        let glob = globs.first().filter(|_| globs.len() == 1)?.clone();
        Some((glob.clone(), Claim::new(format!("allow `{store}` only in {}", quoted(&glob)), sites(uses))))
    };
    let (glob, mut claims) =
        grouped(stores.iter().filter_map(claim)).into_iter().max_by_key(|(_, claims)| claims.len())?;
    claims.truncate(MOST_CLAUSES);
    let why = format!("Only {} files reach the data layer.", glob.trim_start_matches("**/"));
    // Where entry points call the store themselves, a layer between them would be welcome.
    let weight = if Vocabulary("controller handler resolver").occurs_in(&glob) { 0.45 } else { 0.8 };
    Some(Draft { claims, ..Draft::new(Habit::Confinement, "confine data access", why, weight) })
        .filter(|draft| draft.sites().len() >= 3)
}

/// `**/*Service.java` for `OrderService.java`.
fn role_glob(path: &str) -> Option<String> {
    let (stem, extension) = file_name(path).rsplit_once('.')?;
    let role = words(stem).last().filter(|role| CALLERS.has(role) && stem.ends_with(role))?;
    Some(format!("**/*{role}.{extension}"))
}
