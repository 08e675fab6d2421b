//! The anchors of `preserve api`: its schemas, and its classes, which need have no methods.

use uphold_api::{format_of, name_of, successor};
use uphold_contract::{Clause, Selector};

use super::Anchors;

impl Anchors<'_, '_> {
    /// Follows the renames and moves of the types that an `on` entry selects, and says whether any is left.
    pub(super) fn serialised_types(&mut self, index: usize) -> bool {
        let (contract, diff) = (self.contract(), self.diff);
        let selector = &contract.scope.on[index];
        let (Selector::Class(name), true) = (&selector.value, contract.preserves_api()) else { return false };
        let selects_now = !self.new.types(&diff.new.view(), index).is_empty();
        let before = self.old.types(&diff.old.view(), index);
        let survivors = Vec::from_iter(before.into_iter().filter_map(|old| Some((old, successor(diff, old)?))));
        for &(old, new) in &survivors {
            let (was, is) = (name_of(old), name_of(new));
            if !name.matches(None, is) {
                let kept = if selects_now { format!("{}, ", self.source_of(&selector.span)) } else { String::new() };
                self.moved(&selector.span, format!("`{was}` is now `{is}`"), format!("{kept}{is}"));
            }
            let left_its_file = diff.new_file(old.file) != Some(new.file) && !self.new.lists(new.path);
            if let Some(glob) = contract.scope.within.last().filter(|_| left_its_file) {
                let widened = format!("{}, {:?}", self.source_of(&glob.span), new.path);
                self.moved(&glob.span, format!("`{was}` moved to {}", new.path), widened);
            }
        }
        selects_now || !survivors.is_empty()
    }

    /// Warns of a clause whose scope has no interface in either state. One that is deleted is a break.
    pub(super) fn interfaces(&mut self) {
        let (contract, diff) = (self.contract(), self.diff);
        let Some(clause) = contract.clauses.iter().find(|clause| clause.value == Clause::PreserveApi) else { return };
        let has_schema = [(&self.new, diff.new), (&self.old, diff.old)]
            .into_iter()
            .any(|(scope, program)| scope.schema_files().into_iter().any(|file| format_of(program, file).is_some()));
        let names_an_interface = |(index, selector): (usize, &Selector)| match selector {
            Selector::Route(_) | Selector::Class(_) | Selector::ClassExtends(_) => true,
            _ => !self.new.types(&diff.new.view(), index).is_empty(),
        };
        let is_selected = contract.scope.on.iter().map(|selector| &selector.value).enumerate().any(names_an_interface);
        if !has_schema && !is_selected && self.findings.is_empty() {
            let message = "`preserve api` has no schema, route or class in its scope, so it guards nothing".to_owned();
            let help =
                "name OpenAPI, protobuf or GraphQL files with `in`, or write `on route` or `on class`".to_owned();
            self.report(super::LOST, crate::Severity::Warning, &clause.span, message, help);
        }
    }
}
