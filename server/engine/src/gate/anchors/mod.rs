//! Tells when a contract's words no longer name what they did, or name nothing at all.

mod clauses;
mod globs;
mod guards;
mod interfaces;
mod routes;
mod scope;
mod untouched;

use std::ops::Range;

use uphold_contract::Contract;
use uphold_diff::Diff;

use super::contracts::Written;
use super::rules::Rule;
use crate::check::Check;
use crate::report::{Edit, Fix, FixKind};
use crate::scope::ResolvedScope;
use crate::{Finding, Severity};

pub const LOST: &str = "anchor-lost";

struct Anchors<'c, 'a> {
    check: &'c Check<'a>,
    rule: &'c Rule<'a>,
    written: Written<'a>,
    is_established: bool,
    diff: Diff<'a>,
    /// What the contract's own words select, on each side.
    old: ResolvedScope<'c>,
    new: ResolvedScope<'c>,
    findings: Vec<Finding>,
    removed_guards: Vec<Finding>,
}

#[derive(Default)]
pub struct Anchoring {
    pub findings: Vec<Finding>,
    /// About guards whose last match the change removes. A violation of the contract says that better.
    pub removed_guards: Vec<Finding>,
}

pub fn check<'a>(check: &Check<'a>, rule: &Rule<'a>) -> Anchoring {
    let (diff, roles) = (check.diff, check.roles);
    let Some(written) = rule.written.filter(|written| !written.contract.has_invalid_scope()) else {
        return Anchoring::default();
    };
    let undone = rule.followed.undo(written.contract);
    let (old, new) = (
        ResolvedScope::new(&undone.scope, roles, diff.old),
        ResolvedScope::new(&written.contract.scope, roles, diff.new),
    );
    let is_established = untouched::is_established(check, written);
    let mut anchors = Anchors {
        check,
        rule,
        written,
        is_established,
        diff,
        old,
        new,
        findings: Vec::new(),
        removed_guards: Vec::new(),
    };
    if anchors.globs(&undone) {
        (0..written.contract.scope.on.len()).for_each(|selector| anchors.selector(selector));
    }
    anchors.interfaces();
    anchors.exceptions();
    anchors.code();
    anchors.excepted_routes();
    anchors.patterns();
    anchors.globs_of_clauses();
    Anchoring { findings: anchors.findings, removed_guards: anchors.removed_guards }
}

impl<'a> Anchors<'_, 'a> {
    fn contract(&self) -> &'a Contract {
        self.written.contract
    }

    fn report(
        &mut self,
        rule: &str,
        severity: Severity,
        span: &Range<usize>,
        message: String,
        help: String,
    ) -> &mut Finding {
        let message = format!("contract `{}`: {message}", self.contract().id.value);
        let finding = Finding::new(rule, "contract", severity, self.written.source.location(span), message);
        self.findings.push(Finding { why: self.contract().why.clone(), help: Some(help), ..finding });
        self.findings.last_mut().expect("just pushed")
    }

    fn moved(&mut self, span: &Range<usize>, message: String, replacement: String) {
        let shown = if replacement.contains('"') { replacement.clone() } else { format!("`{replacement}`") };
        let edit = Edit { location: self.written.source.location(span), text: replacement };
        let finding = self.report(
            "anchor-moved",
            Severity::Warning,
            span,
            message,
            format!("write {shown} here, so that the contract follows"),
        );
        finding.fixes.push(Fix {
            kind: FixKind::Anchor,
            title: format!("Update the contract to {shown}"),
            edits: vec![edit],
        });
    }

    fn lost(&mut self, span: &Range<usize>, what: String, matched_before: bool, suggestion: Option<String>) {
        let (severity, message, help) = match matched_before {
            true => (
                self.contract().severity,
                format!("{what} matches nothing any more"),
                "restore what the contract guarded".to_owned(),
            ),
            false => (
                Severity::Warning,
                format!("{what} matches nothing, so it guards nothing"),
                suggestion.map_or("check its spelling".to_owned(), |name| format!("did you mean `{name}`?")),
            ),
        };
        self.report(LOST, severity, span, message, help);
    }

    fn source_of(&self, span: &Range<usize>) -> &'a str {
        self.written.source.text.slice(span.clone().into())
    }
}
