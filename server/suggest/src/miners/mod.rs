//! One file for each kind of habit.

mod arguments;
mod confinement;
mod families;
mod fields;
pub mod guards;
mod layers;
mod owners;
mod routes;
mod schemas;
mod scoping;
mod secrets;
pub mod sequels;
mod siblings;
mod steps;
mod stores;
pub mod traits;

use std::collections::BTreeMap;

use uphold_db::NodeRef;
use uphold_syntax::ast::function;

use crate::draft::Draft;
use crate::survey::Survey;

pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let miners = [
        routes::mine,
        owners::mine,
        scoping::mine,
        secrets::mine,
        siblings::mine,
        guards::mine,
        sequels::mine,
        arguments::mine,
        layers::mine,
        confinement::mine,
        stores::mine,
        fields::mine,
        steps::mine,
        schemas::mine,
    ];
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
