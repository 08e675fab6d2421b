//! Respells a contract for either side of a change.

use uphold_contract::{
    Clause, Contract, FlowSource, Glob, NamePattern, Permission, Requirement, Scope, Selector, Spanned,
};

use crate::clauses::ParameterAliases;

/// A piece of a contract as it would be written for the baseline, and for the new state.
pub type Respelling<T> = (T, T);

/// The renames that bear on one contract.
#[derive(Default, Clone)]
pub struct Followed {
    pub patterns: Vec<Respelling<String>>,
    pub parameters: ParameterAliases,
    pub names: Vec<Respelling<NamePattern>>,
    pub globs: Vec<Respelling<Glob>>,
    /// What `forbid import` names.
    pub modules: Vec<Respelling<String>>,
}

impl Followed {
    /// The contract with each pattern in both its spellings, so that it holds on either side of the change.
    pub fn widen(&self, mut widened: Contract) -> Contract {
        for list in widened.pattern_lists_mut() {
            list.extend(respelled(list, &self.patterns));
        }
        let Scope { except, except_on, .. } = &mut widened.scope;
        except.extend(respelled(except, &self.globs));
        except_on.extend(respelled(except_on, &self.names));
        for clause in &mut widened.clauses {
            if let Clause::Allow { permission: Permission::In(places), .. } = &mut clause.value {
                places.extend(respelled(places, &self.globs));
            }
        }
        replace_modules(&mut widened, self.modules.iter().map(|(old, new)| (old, new)));
        widened
    }

    /// Spells the modules of `forbid import` for the baseline. A clause names only one, so it cannot be widened.
    pub fn undo_modules(&self, contract: &mut Contract) {
        replace_modules(contract, self.modules.iter().map(|(old, new)| (new, old)));
    }

    /// The contract as it would have been written for the baseline.
    pub fn undo(&self, contract: &Contract) -> Contract {
        fn back<T: PartialEq + Clone>(value: &mut T, spellings: &[Respelling<T>]) {
            if let Some((old, _)) = spellings.iter().find(|(_, new)| new == value) {
                *value = old.clone();
            }
        }
        let mut undone = contract.clone();
        undone.patterns_mut().for_each(|pattern| back(&mut pattern.value, &self.patterns));
        undone
            .scope
            .within
            .iter_mut()
            .chain(&mut undone.scope.except)
            .for_each(|glob| back(&mut glob.value, &self.globs));
        undone.scope.except_on.iter_mut().for_each(|name| back(&mut name.value, &self.names));
        for selector in &mut undone.scope.on {
            if let Selector::Function(name) | Selector::Class(name) = &mut selector.value {
                back(name, &self.names);
            }
        }
        let parameters: Vec<_> = self.parameters.iter().map(|(old, new)| (old.to_string(), new.to_string())).collect();
        for clause in &mut undone.clauses {
            if let Clause::Require(Requirement { unchanged: Some(name), .. })
            | Clause::RequireFlow { source: FlowSource::Parameter(name), .. }
            | Clause::ForbidFlow { source: FlowSource::Parameter(name), .. } = &mut clause.value
            {
                back(&mut name.value, &parameters);
            }
            if let Clause::Allow { permission: Permission::In(places), .. } = &mut clause.value {
                places.iter_mut().for_each(|glob| back(&mut glob.value, &self.globs));
            }
        }
        self.undo_modules(&mut undone);
        undone
    }
}

/// The other spellings of a list's entries.
fn respelled<T: PartialEq + Clone>(list: &[Spanned<T>], spellings: &[Respelling<T>]) -> Vec<Spanned<T>> {
    let both_ways = spellings.iter().flat_map(|(old, new)| [(old, new), (new, old)]);
    both_ways
        .filter_map(|(own, other)| {
            Some(Spanned { value: other.clone(), span: list.iter().find(|each| each.value == *own)?.span.clone() })
        })
        .collect()
}

fn replace_modules<'a>(contract: &mut Contract, pairs: impl Iterator<Item = (&'a String, &'a String)> + Clone) {
    for clause in &mut contract.clauses {
        if let Clause::ForbidImport { module, files, .. } = &mut clause.value
            && let Some((_, other)) = pairs.clone().find(|(own, _)| **own == module.value)
        {
            module.value.clone_from(other);
            *files = Glob::new(other, "").ok();
        }
    }
}
