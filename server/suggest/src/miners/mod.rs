//! One file for each kind of habit.

mod arguments;
mod checks;
mod confinement;
mod families;
mod fields;
pub mod guards;
mod layers;
mod open_paths;
pub mod routes;
mod schemas;
mod scoping;
mod secrets;
pub mod sequels;
mod siblings;
mod steps;
pub mod traits;
mod transactions;

use std::collections::BTreeMap;

use uphold_db::NodeRef;
use uphold_syntax::Language;
use uphold_syntax::ast::function;

use crate::draft::{Draft, Site};
use crate::refusers::Refusers;
use crate::survey::Survey;

/// The drafts that one reading of each file gives.
pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    survey.read_routes();
    let miners = [
        routes::mine,
        open_paths::mine,
        transactions::mine,
        scoping::mine,
        secrets::mine,
        siblings::mine,
        arguments::options,
        layers::mine,
        confinement::libraries,
        fields::mine,
        schemas::mine,
    ];
    let refusers = Refusers::find(survey);
    let of_refusals = [checks::mine(survey, &refusers), steps::mine(survey, &refusers)].concat();
    miners.into_iter().flat_map(|mine| mine(survey)).chain(of_refusals).collect()
}

/// The drafts about every call of something. Finding each takes a search of the repository, and so does checking it.
pub fn mine_widely(survey: &Survey<'_>) -> Vec<Draft> {
    let miners = [guards::mine, sequels::mine, arguments::mine];
    miners.into_iter().flat_map(|mine| mine(survey)).collect()
}

fn grouped<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// The calls of a file that are not in tests.
fn calls(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    module.calls().filter(|call| !function::is_test_only(call.node))
}

/// The named functions of a file that lie in no other, and are not in tests.
fn units(module: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    module.functions().filter(|it| function::is_unit(it.node) && !function::is_test_only(it.node))
}

/// Patterns that share a contract must all be code in one language.
fn by_language<T>(found: Vec<&T>, site: impl Fn(&T) -> &Site) -> impl Iterator<Item = Vec<&T>> {
    let language = |it: &T| Language::of_path(site(it).path()).map(|language| language.data().folder);
    grouped(found.into_iter().map(|it| (language(it), it))).into_values()
}
