//! The anchors in a contract's `in`, `on` and `except` lines.

use uphold_contract::{Clause, Contract, NamePattern, Selector, is_contract_file};
use uphold_db::{FileId, NodePtr};
use uphold_diff::unread;
use uphold_semantic::View;
use uphold_syntax::ast::function;

use super::{Anchors, LOST};
use crate::Severity;
use crate::gate::moves::{exempting_globs, moved_files};
use crate::scope::ResolvedScope;

impl Anchors<'_, '_> {
    /// Checks the `in` globs, and tells whether any file is left in scope.
    pub(super) fn globs(&mut self, undone: &Contract) -> bool {
        let (old, new) = (self.diff.old, self.diff.new);
        for (glob, before) in self.contract().scope.within.iter().zip(&undone.scope.within) {
            let matches_now = self.new.files().chain(new.files()).any(|file| glob.matches(new.path(file)));
            let escaped = moved_files(self.diff)
                .filter(|&(from, _)| self.is_about(from, matches_now))
                .map(|(from, to)| (old.path(from), new.path(to)))
                .filter(|(from, to)| {
                    glob.matches(from) && !glob.matches(to) && !self.new.lists(to) && self.old.lists(from)
                })
                .map(|(from, to)| (from.clone(), to.clone()))
                .next();
            match (escaped, self.rule.followed.globs.iter().find(|(old, _)| *old == glob.value)) {
                (Some((from, to)), followed) if !matches_now => {
                    self.moved(
                        &glob.span,
                        format!("{from} moved to {to}"),
                        format!("{:?}", followed.map_or(to.as_str(), |(_, new)| new.as_str())),
                    );
                }
                (Some((from, to)), _) => self.moved(
                    &glob.span,
                    format!("{from} moved out of scope, to {to}"),
                    format!("{}, {:?}", self.source_of(&glob.span), to.as_str()),
                ),
                (None, _) if !matches_now => {
                    let matched_before =
                        old.files().any(|file| before.matches(old.path(file)) && self.is_about(file, false));
                    self.lost(&glob.span, format!("`in {}`", self.source_of(&glob.span)), matched_before, None);
                }
                (None, _) => {}
            }
        }
        self.new.files().next().is_some()
            || self.contract().scope.within.is_empty()
            || self.diff.pairing.files.iter().any(|pair| pair.old.is_some() && pair.new.is_some())
    }

    /// Checks that a contract about code has some among its files.
    pub(super) fn code(&mut self) {
        let is_about_code = |clause: &Clause| {
            matches!(
                clause,
                Clause::ForbidImport { .. } | Clause::ForbidCycle | Clause::Layers(_) | Clause::PreserveSignature
            ) || clause.patterns().next().is_some()
        };
        let (contract, new) = (self.contract(), self.diff.new);
        let Some(glob) = contract.scope.within.first().filter(|_| self.findings.is_empty()) else { return };
        let may_hold_code = |file: FileId| new.language(file).is_some() || !unread::code_of(new, file).is_empty();
        if contract.clauses.iter().any(|clause| is_about_code(clause)) && !self.new.files().any(may_hold_code) {
            let had_code = !self.old.languages().is_empty();
            let severity = if had_code { contract.severity } else { Severity::Warning };
            let message = "its clauses are about code, and its files hold none".to_owned();
            self.report(LOST, severity, &glob.span, message, "name the source files in the `in` line".to_owned());
        }
    }

    /// Whether it matters to the contract that a file of the baseline stays in scope.
    fn is_about(&self, file: FileId, has_other_files: bool) -> bool {
        let old = self.diff.old;
        let is_about_any_file =
            |clause: &Clause| matches!(clause, Clause::Freeze(_) | Clause::ShrinkOnly(_) | Clause::Limit { .. });
        let is_schema = || self.contract().preserves_api() && uphold_api::format_of(old, file).is_some();
        let is_code = || old.language(file).is_some() || is_schema() || !unread::code_of(old, file).is_empty();
        !is_contract_file(old.path(file))
            && (!has_other_files || self.contract().clauses.iter().any(|clause| is_about_any_file(clause)) || is_code())
    }

    pub(super) fn selector(&mut self, index: usize) {
        let (old, new, selector) = (self.diff.old.view(), self.diff.new.view(), &self.contract().scope.on[index]);
        if let Selector::Route(pattern) = &selector.value {
            return self.route(pattern, &selector.span);
        }
        if self.leaves_selector_alone(&selector.value) {
            return;
        }
        let changed = self.diff.pairing.files.iter().filter_map(|pair| pair.old);
        let survivors: Vec<(NodePtr, NodePtr)> = changed
            .flat_map(|file| self.old.selected_by(&old, index, file))
            .filter_map(|before| Some((before, self.diff.new_function(before)?)))
            .collect();
        let has_types = self.serialised_types(index);
        let selects_now = selects_any(&self.new, &new, index);
        let (Selector::Function(name) | Selector::Class(name)) = &selector.value else {
            if !selects_now && survivors.is_empty() {
                self.lost(&selector.span, format!("on {}", selector.value), selects_any(&self.old, &old, index), None);
            }
            return;
        };
        for (before, after) in survivors
            .iter()
            .filter(|(_, after)| !self.new.roots(&new, after.file).contains(after))
            .map(|&(before, after)| (old.code(before), new.code(after)))
            .collect::<Vec<_>>()
        {
            let (was, is) = (function::label(before.node), function::label(after.node));
            let owner = function::owner(after.node).map(str::to_owned);
            let respelled = match selector.value {
                Selector::Class(_) => NamePattern { owner: None, name: owner.unwrap_or_default() },
                _ => NamePattern {
                    owner: name.owner.as_ref().and(owner),
                    name: function::name(after.node).unwrap_or_default().to_owned(),
                },
            };
            if !name.matches(respelled.owner.as_deref(), &respelled.name) && !respelled.name.is_empty() {
                let kept = if selects_now { format!("{}, ", self.source_of(&selector.span)) } else { String::new() };
                self.moved(&selector.span, format!("`{was}` is now `{is}`"), format!("{kept}{respelled}"));
            }
            let left_its_file = self.diff.new_file(before.file) != Some(after.file) && !self.new.lists(after.path);
            if let Some(glob) = self.contract().scope.within.last().filter(|_| left_its_file) {
                self.moved(
                    &glob.span,
                    format!("`{was}` moved to {}", after.path),
                    format!("{}, {:?}", self.source_of(&glob.span), after.path),
                );
            }
        }
        self.findings.dedup_by(|later, earlier| later.fixes == earlier.fixes && later.location == earlier.location);
        // What a syntax error hides is unknown, and not lost.
        let is_hidden = |file: FileId| self.new.may_select(&new, index, file) && !new.is_sound(file);
        if !selects_now && !has_types && survivors.is_empty() && !self.new.files().any(is_hidden) {
            self.lost(
                &selector.span,
                format!("`on {}`", selector.value),
                selects_any(&self.old, &old, index),
                closest_function(&self.new, &new, &name.name),
            );
        }
    }

    pub(super) fn exceptions(&mut self) {
        let (contract, followed) = (self.contract(), &self.rule.followed);
        let scope = &contract.scope;
        for glob in exempting_globs(contract) {
            if let Some((old, new)) = followed
                .globs
                .iter()
                .find(|(old, new)| *old == glob.value && !exempting_globs(contract).any(|each| each.value == *new))
            {
                self.moved(
                    &glob.span,
                    format!("{} moved to {}", old.as_str(), new.as_str()),
                    format!("{:?}", new.as_str()),
                );
            }
        }
        for name in &scope.except_on {
            if let Some((old, new)) = followed
                .names
                .iter()
                .find(|(old, new)| *old == name.value && !scope.except_on.iter().any(|each| each.value == *new))
            {
                self.moved(&name.span, format!("`{old}` is now `{new}`"), new.to_string());
            }
        }
    }
}

fn selects_any(scope: &ResolvedScope<'_>, view: &View<'_>, selector: usize) -> bool {
    *view.memo(("selects any", scope.key(), selector), || {
        view.index(&scope.files().collect::<Vec<_>>());
        scope
            .outlying_files(view)
            .into_iter()
            .chain(scope.files())
            .any(|file| !scope.declarations(view, selector, file).is_empty())
    })
}

fn closest_function(scope: &ResolvedScope<'_>, view: &View<'_>, wanted: &str) -> Option<String> {
    const MAX_FILES: usize = 200;
    let modules = scope.files().take(MAX_FILES).filter_map(|file| view.module(file).ok());
    let names = modules.flat_map(|module| module.functions().filter_map(|each| function::name(each.node)));
    names
        .map(|name| (strsim::damerau_levenshtein(name, wanted), name))
        .min()
        .filter(|(distance, _)| (1..=2).contains(distance))
        .map(|(_, name)| name.to_owned())
}
