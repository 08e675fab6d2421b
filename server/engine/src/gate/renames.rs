//! The renames in a change that a contract's words depend on.

use smol_str::SmolStr;
use uphold_contract::{Clause, Contract, FlowSource, NamePattern, Requirement, Selector, Spanned};
use uphold_db::NodeRef;
use uphold_diff::Diff;
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;
use uphold_semantic::names::{Callee, module_word};
use uphold_syntax::Node;
use uphold_syntax::ast::{self, function};

use super::followed::Followed;
use super::moves;
use crate::scope::ResolvedScope;

/// An identifier that a function, its class, its file or one of its parameters had, and has now.
struct Rename<'a> {
    from: SmolStr,
    to: SmolStr,
    old: NodeRef<'a>,
    new: NodeRef<'a>,
    is_parameter: bool,
}

/// All of a change's renames.
pub struct Renames<'a> {
    diff: Diff<'a>,
    all: Vec<Rename<'a>>,
}

impl<'a> Renames<'a> {
    pub fn of(diff: Diff<'a>) -> Self {
        let (old_view, new_view) = (diff.old.view(), diff.new.view());
        let mut all = Vec::new();
        for (old, new) in diff.pairing.touched.iter().map(|&(old, new)| (old_view.code(old), new_view.code(new))) {
            let mut note = |from: Option<&str>, to: Option<&str>, is_parameter| {
                all.extend(from.zip(to).filter(|(from, to)| from != to).map(|(from, to)| Rename {
                    from: from.into(),
                    to: to.into(),
                    old,
                    new,
                    is_parameter,
                }));
            };
            note(function::name(old.node), function::name(new.node), false);
            note(function::owner(old.node), function::owner(new.node), false);
            if old.path != new.path {
                note(Some(&module_word(old.path)), Some(&module_word(new.path)), false);
            }
            let parameters =
                |function: NodeRef<'a>| ast::Function::cast(function).map(|it| it.parameter_list().fingerprint());
            if parameters(old) != parameters(new) {
                let names = |function: NodeRef<'a>| -> Vec<&'a str> {
                    function::parameters(function.node).flat_map(function::parameter_names).map(Node::text).collect()
                };
                let (before, after) = (names(old), names(new));
                let (gone, come): (Vec<_>, Vec<_>) = (
                    before.iter().filter(|name| !after.contains(name)).collect(),
                    after.iter().filter(|name| !before.contains(name)).collect(),
                );
                let position = |names: &[&str], name: &str| names.iter().position(|each| *each == name);
                let is_same = |(from, to): &(&&&str, &&&str)| {
                    gone.len() == come.len() || position(&before, from) == position(&after, to)
                };
                gone.iter().zip(&come).filter(is_same).for_each(|(from, to)| note(Some(from), Some(to), true));
            }
        }
        Renames { diff, all }
    }

    /// What bears on a contract, whichever side of the change its words were written for.
    pub fn follow(&self, contract: &Contract, baseline: &ResolvedScope<'_>) -> Followed {
        let (globs, modules) = (moves::globs(self.diff, contract), moves::modules(self.diff, contract));
        let mut followed = Followed { globs, modules, ..Followed::default() };
        let old_view = self.diff.old.view();
        for rename in &self.all {
            for pattern in contract.patterns() {
                let (earlier, later) =
                    (respell(pattern, &rename.to, &rename.from), respell(pattern, &rename.from, &rename.to));
                if later != pattern.value && self.leads_away(rename, pattern, &later) {
                    followed.patterns.push((pattern.value.clone(), later));
                }
                if earlier != pattern.value && self.uses(rename, &earlier, pattern) == (true, true) {
                    followed.patterns.push((earlier, pattern.value.clone()));
                }
            }
            let is_named = |name: &Spanned<String>| name.value == rename.from || name.value == rename.to;
            if rename.is_parameter
                && contract.clauses.iter().filter_map(|clause| parameter_of(clause)).any(is_named)
                && baseline.covers(&old_view, rename.old)
            {
                followed.parameters.push((rename.from.clone(), rename.to.clone()));
            }
        }
        for name in names_of(contract).filter(|name| !name.name.contains('*')) {
            for rename in self.all.iter().filter(|rename| !rename.is_parameter && baseline.has_file(rename.old.file)) {
                let spell = |function: NodeRef<'_>, is_class: bool| NamePattern {
                    owner: name.owner.as_ref().and(function::owner(function.node)).map(str::to_owned),
                    name: if is_class { function::owner(function.node) } else { function::name(function.node) }
                        .unwrap_or_default()
                        .to_owned(),
                };
                let spellings =
                    [false, true].map(|is_class| (spell(rename.old, is_class), spell(rename.new, is_class)));
                followed
                    .names
                    .extend(spellings.into_iter().filter(|(old, new)| old != new && (old == name || new == name)));
            }
        }
        followed.names.extend(self.renamed_types(contract));
        followed.patterns.dedup();
        followed.names.dedup();
        followed
    }

    /// The serialised classes that a contract names by either of their names. They need have no methods.
    fn renamed_types(&self, contract: &Contract) -> Vec<(NamePattern, NamePattern)> {
        let view = self.diff.old.view();
        let changed =
            self.diff.pairing.files.iter().filter(|_| contract.preserves_api() && !contract.scope.on.is_empty());
        let types = changed.filter_map(|pair| view.module(pair.old?).ok()).flat_map(uphold_api::types_in);
        let name = |class: NodeRef<'_>| NamePattern { owner: None, name: uphold_api::name_of(class).to_owned() };
        let pairs = types.filter_map(|old| Some((name(old), name(uphold_api::successor(self.diff, old)?))));
        pairs.filter(|(old, new)| old != new && names_of(contract).any(|each| each == old || each == new)).collect()
    }

    /// Whether a rename takes code out of the reach of a pattern that is spelled for the baseline.
    ///
    /// The declaration alone can show it: what is forbidden has no callers, until it has been renamed.
    fn leads_away(&self, rename: &Rename<'a>, old: &str, new: &str) -> bool {
        let (was_used, is_used) = self.uses(rename, old, new);
        let names_it = || {
            Matcher::new([old]).calls(&self.diff.old.view(), rename.old)
                && Matcher::new([new]).calls(&self.diff.new.view(), rename.new)
                && !Matcher::new([old]).calls(&self.diff.new.view(), rename.new)
        };
        if rename.is_parameter { was_used && is_used } else { is_used || names_it() }
    }

    /// Whether the baseline uses what was renamed in a way that only the old spelling matches, and the new state in
    /// a way that only the new one does.
    fn uses(&self, rename: &Rename<'a>, old: &str, new: &str) -> (bool, bool) {
        let (old, new) = (Matcher::new([old]), Matcher::new([new]));
        let is_used = |view: View<'a>, function: NodeRef<'a>, own: &Matcher, other: &Matcher| {
            let uses = match rename.is_parameter {
                true => own.find_in(&view, function),
                false => view
                    .references(function.ptr())
                    .iter()
                    .map(|reference| view.code(reference.ptr()))
                    .filter(|call| view.callee(*call) == Callee::Function(function))
                    .collect(),
            };
            uses.into_iter().any(|code| own.matches(&view, code) && !other.matches(&view, code))
        };
        (is_used(self.diff.old.view(), rename.old, &old, &new), is_used(self.diff.new.view(), rename.new, &new, &old))
    }
}

/// The parameter that a clause names.
pub fn parameter_of(clause: &Clause) -> Option<&Spanned<String>> {
    match clause {
        Clause::Require(Requirement { unchanged, .. }) => unchanged.as_ref(),
        Clause::ForbidFlow { source: FlowSource::Parameter(name), .. }
        | Clause::RequireFlow { source: FlowSource::Parameter(name), .. } => Some(name),
        _ => None,
    }
}

fn names_of(contract: &Contract) -> impl Iterator<Item = &NamePattern> {
    let selected = contract.scope.on.iter().filter_map(|selector| {
        if let Selector::Function(name) | Selector::Class(name) = &selector.value { Some(name) } else { None }
    });
    selected.chain(contract.scope.except_on.iter().map(|name| &name.value))
}

/// Replaces an identifier wherever it stands as a whole word outside quotes.
fn respell(pattern: &str, from: &str, to: &str) -> String {
    let is_word = |each: char| each.is_alphanumeric() || each == '_' || each == '$';
    let (mut respelled, mut done) = (String::new(), 0);
    for (at, _) in pattern.match_indices(from).filter(|_| !from.is_empty()) {
        let (before, after) = (&pattern[..at], &pattern[at + from.len()..]);
        if !before.ends_with(is_word) && !after.starts_with(is_word) && before.matches(['"', '\'']).count() % 2 == 0 {
            respelled.extend([&pattern[done..at], to]);
            done = at + from.len();
        }
    }
    respelled + &pattern[done..]
}
