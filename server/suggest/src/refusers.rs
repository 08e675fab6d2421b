//! Helpers that exist to turn callers away, or to hash a password, though their names do not say so.

use rustc_hash::{FxHashMap, FxHashSet};
use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::steps::callee_name;
use uphold_syntax::Kind;
use uphold_syntax::ast::{call, function};

use crate::miners::traits::refusal_in;
use crate::names::{self, WORDS, Worth};
use crate::precautions::worth_at;
use crate::survey::Survey;

/// A larger function does more than check.
const MOST_NODES: u32 = 300;

pub struct Refusers {
    names: FxHashSet<String>,
    worths: FxHashMap<NodePtr, Worth>,
    hashers: FxHashMap<String, NodePtr>,
}

impl Refusers {
    pub fn find(survey: &Survey<'_>) -> Refusers {
        let found = survey.gather(|_, module| {
            let refuser = |helper: NodeRef<'_>| {
                let name = function::name(helper.node).filter(|name| names::may_check(name))?;
                let writes = || helper.descendants().any(|it| it.is(Kind::Call) && names::writes(callee_name(it)));
                let worth = refusal_in(helper).filter(|_| !writes())?;
                Some((name.to_owned(), (helper.ptr(), worth)))
            };
            let is_small = |it: &NodeRef<'_>| function::is_unit(it.node) && it.size() <= MOST_NODES;
            module.functions().filter(is_small).filter_map(refuser).collect()
        });
        let (names, worths) = found.into_iter().unzip();
        let hashers = survey.gather(|_, module| module.functions().filter_map(hasher).collect());
        Refusers { names, worths, hashers: hashers.into_iter().collect() }
    }

    /// Whether a call runs a helper that does little but hash a secret.
    pub fn hashes<'a>(&self, view: &View<'a>, call: NodeRef<'a>) -> bool {
        let hasher = self.hashers.get(callee_name(call.node));
        hasher.is_some_and(|hasher| view.bodies(call).iter().any(|it| it.ptr() == *hasher))
    }

    /// How protective a call is, by its name or else by the helper that it runs.
    pub fn worth<'a>(&self, view: &View<'a>, call: NodeRef<'a>) -> Option<Worth> {
        let by_name = worth_at(call);
        let by_body = || {
            let helpers = self.names.contains(callee_name(call.node)).then(|| view.bodies(call))?;
            helpers.iter().find_map(|it| self.worths.get(&it.ptr())).copied()
        };
        by_name.filter(|it| it.is_access()).or_else(by_body).or(by_name)
    }
}

fn hasher(helper: NodeRef<'_>) -> Option<(String, NodePtr)> {
    const MOST_NODES: u32 = 60;
    let name = function::name(helper.node).filter(|_| helper.size() <= MOST_NODES)?;
    let mut calls = helper.descendants().filter(|it| it.is(Kind::Call));
    let hashes =
        WORDS.passwords.occurs_in(name) && calls.any(|it| names::hashes_a_secret(&call::dotted(call::callee(it))));
    hashes.then(|| (name.to_owned(), helper.ptr()))
}
