//! The anchors in a contract's clauses: patterns, parameters and modules.

use uphold_contract::{Clause, FlowTarget, Patterns, Spanned};
use uphold_db::FileId;
use uphold_semantic::View;
use uphold_semantic::matching::Matcher;

use super::Anchors;
use crate::clauses::stability::has_list;
use crate::gate::patterns::problem;
use crate::gate::renames::parameter_of;
use crate::nearest;
use crate::report::{Edit, Fix, FixKind};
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
            let both_spellings = followed.widen(self.contract().clone());
            let both_spellings = &both_spellings.clauses[index];
            match (&clause.value, subject_of(clause).zip(subject_of(both_spellings))) {
                (Clause::ShrinkOnly(name), _) => self.list(name),
                (_, Some((subject, both)))
                    if !self.leaves_alone(both) && self.is_code(subject) && !self.is_used_now(&Matcher::of(both)) =>
                {
                    let respelling =
                        self.respelling(subject, |scope, view, it| is_used(scope, view, &Matcher::new([it])));
                    self.lost_pattern(subject, false, respelling);
                }
                _ => self.guard(clause, both_spellings),
            }
        }
    }

    fn list(&mut self, name: &Spanned<String>) {
        let (old, new) = (self.diff.old.view(), self.diff.new.view());
        if !has_list(&new, &self.new, name) {
            let mut near = nearest::words(&new, self.new.files(), &[name.as_str()]).concat().into_iter();
            let meant = near.find(|word| has_list(&new, &self.new, word));
            self.lost(&name.span, format!("`{}`", name.value), has_list(&old, &self.old, name), meant);
        }
    }

    /// A changed file is parsed already, and mostly still has the match that it had.
    pub(super) fn is_used_now(&self, matcher: &Matcher) -> bool {
        let view = self.diff.new.view();
        let has_match = |file: FileId| {
            let words = self.diff.new.language(file).and_then(|language| matcher.key_words(&view, language));
            words.is_some_and(|words| words.iter().any(|word| view.has_word(file, word)))
                && matcher.may_match_in(&view, file)
        };
        self.diff.pairing.files.iter().filter_map(|pair| pair.new).any(has_match) || is_used(&self.new, &view, matcher)
    }

    /// Whether some patterns can be read. If not, that is the finding.
    pub(super) fn is_code(&self, patterns: &Patterns) -> bool {
        let (view, languages) = (self.diff.new.view(), self.new.languages());
        !languages.is_empty() && patterns.iter().any(|pattern| problem(&view, pattern, languages).is_none())
    }

    /// The place of one of some patterns, and a spelling that differs in one word and `has_a_match`.
    pub(super) fn respelling(
        &self,
        patterns: &Patterns,
        has_a_match: impl Fn(&ResolvedScope<'_>, &View<'_>, &str) -> bool,
    ) -> Option<Spanned<String>> {
        let view = self.diff.new.view();
        patterns.iter().find_map(|pattern| {
            let files = self.new.files().chain(self.new.other_files());
            let (span, word) = nearest::respelling(&view, files, pattern, |it| has_a_match(&self.new, &view, it))?;
            Some(Spanned { value: nearest::replaced(pattern, &span, &word), span: pattern.span.clone() })
        })
    }

    pub(super) fn lost_pattern(&mut self, patterns: &Patterns, matched_before: bool, meant: Option<Spanned<String>>) {
        let suggestion = meant.as_ref().map(|meant| meant.value.clone());
        self.lost(&patterns[0].span, Matcher::of(patterns).to_string(), matched_before, suggestion);
        if let Some((meant, finding)) = meant.filter(|_| !matched_before).zip(self.findings.last_mut()) {
            let edit = Edit { location: self.written.source.location(&meant.span), text: meant.value };
            finding.fixes.push(Fix {
                kind: FixKind::Anchor,
                title: format!("Change to `{}`", edit.text),
                edits: vec![edit],
            });
        }
    }
}

/// What a clause would ask nothing without.
fn subject_of(clause: &Clause) -> Option<&Patterns> {
    match clause {
        Clause::Allow { subject, .. }
        | Clause::RequireAfter { trigger: subject, .. }
        | Clause::RequireFlow { target: FlowTarget::Pattern(subject), .. } => Some(subject),
        _ => None,
    }
}

/// Whether a pattern matches anywhere: in scope, or in a helper. A file that does not parse may hide a match.
pub(super) fn is_used(scope: &ResolvedScope<'_>, view: &View<'_>, matcher: &Matcher) -> bool {
    let has_match = |file: FileId| matcher.may_match_in(view, file);
    *view.memo(("is used", scope.key(), matcher.key()), || {
        scope.files_mentioning(view, matcher, scope.files()).into_iter().any(has_match)
            || scope.files_mentioning(view, matcher, scope.other_files()).into_iter().any(has_match)
    })
}
