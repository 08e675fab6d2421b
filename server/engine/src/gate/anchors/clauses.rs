//! The anchors in a contract's clauses: patterns, parameters and modules.

use uphold_contract::{Clause, Patterns, Spanned};
use uphold_db::FileId;
use uphold_semantic::View;
use uphold_semantic::matching::{Matcher, compile};

use super::Anchors;
use crate::gate::renames::parameter_of;
use crate::scope::ResolvedScope;

impl Anchors<'_, '_> {
    pub(super) fn patterns(&mut self) {
        let (view, followed) = (self.diff.new.view(), &self.rule.followed);
        for pattern in self.contract().patterns() {
            if let Some((_, respelled)) = followed
                .patterns
                .iter()
                .find(|(old, new)| *old == pattern.value && !self.contract().patterns().any(|each| each.value == *new))
            {
                let is_still_used = is_used(&self.new, &view, &Matcher::new([&pattern.value]));
                let text =
                    if is_still_used { format!("{}` or `{respelled}", pattern.value) } else { respelled.clone() };
                self.moved(&pattern.span, format!("`{}` is now `{respelled}`", pattern.value), text);
            }
        }
        for (index, clause) in self.contract().clauses.iter().enumerate() {
            let renamed = parameter_of(clause)
                .and_then(|name| Some((name, followed.parameters.iter().find(|(old, _)| *old == name.value)?)));
            if let Some((name, (old, new))) = renamed {
                self.moved(&name.span, format!("the parameter `{old}` is now `{new}`"), new.to_string());
            }
            if let Clause::ForbidImport { module, .. } = &clause.value
                && let Some((old, new)) = followed.modules.iter().find(|(old, _)| *old == module.value)
            {
                self.moved(&module.span, format!("the module {old:?} is now {new:?}"), format!("{new:?}"));
            }
            let Some(subject) = subject_of(clause) else { continue };
            let both_spellings = followed.widen(self.contract().clone());
            let is_code = |pattern: &Spanned<String>| {
                self.new.languages().iter().any(|&language| compile(&view, language, pattern).is_some())
            };
            if subject.iter().any(is_code)
                && !subject_of(&both_spellings.clauses[index])
                    .is_some_and(|subject| is_used(&self.new, &view, &Matcher::of(subject)))
            {
                self.lost(&subject[0].span, Matcher::of(subject).to_string(), false, None);
            }
        }
    }
}

/// What a clause would ask nothing without.
fn subject_of(clause: &Clause) -> Option<&Patterns> {
    match clause {
        Clause::Allow { subject, .. } | Clause::RequireAfter { trigger: subject, .. } => Some(subject),
        _ => None,
    }
}

/// Whether a pattern matches anywhere: in scope, or in a helper. A file that does not parse may hide a match.
fn is_used(scope: &ResolvedScope<'_>, view: &View<'_>, matcher: &Matcher) -> bool {
    let has_match = |file: FileId| !matcher.find(view, file).sure.is_empty() || !view.is_sound(file);
    *view.memo(("is used", scope.key(), matcher.key()), || {
        scope.files_mentioning(view, matcher, scope.files()).into_iter().any(has_match)
            || scope.files_mentioning(view, matcher, scope.other_files()).into_iter().any(has_match)
    })
}
