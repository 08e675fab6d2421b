//! Tells the anchors that a change cannot have taken away.
//!
//! Finding one match of each pattern can mean reading much of a large repository. There, a contract's anchors are all
//! looked for when it is written or edited, and after that only when the change comes near them.

use uphold_contract::{Patterns, Selector};
use uphold_db::NodePtr;
use uphold_semantic::calls::whole_words;
use uphold_semantic::matching::Matcher;
use uphold_syntax::pattern::is_literal_name;

use super::Anchors;
use crate::check::Check;
use crate::gate::contracts::Written;

/// Whether a contract's anchors were all looked for in an earlier change, and need not be again.
pub(super) fn is_established(check: &Check<'_>, written: Written<'_>) -> bool {
    let new = check.diff.new;
    let is_edited = new.file(&written.source.path).is_none_or(|file| check.diff.touches(file));
    !is_edited && !check.options.all && check.has_many_sources()
}

impl Anchors<'_, '_> {
    pub(super) fn leaves_alone(&self, patterns: &Patterns) -> bool {
        self.is_established && {
            let (view, matcher) = (self.diff.new.view(), Matcher::of(patterns));
            let names = self.new.languages().iter().flat_map(|&language| matcher.names_in(&view, language));
            !self.may_take_away(&Vec::from_iter(names))
        }
    }

    pub(super) fn leaves_selector_alone(&self, selector: &Selector) -> bool {
        match selector {
            Selector::Marked(patterns) | Selector::PassedTo(patterns) => self.leaves_alone(patterns),
            Selector::Function(name) | Selector::Class(name) | Selector::ClassExtends(name) => {
                self.is_established && !self.may_take_away(&[&name.name])
            }
            Selector::Route(_) => false,
        }
    }

    /// Whether the code that the change replaces has one of some names.
    fn may_take_away(&self, names: &[&str]) -> bool {
        let view = self.diff.old.view();
        let is_vague = names.is_empty() || !names.iter().any(|name| is_literal_name(name));
        if let Some(splices) = self.check.statement_edits() {
            let has_one = |&statement: &NodePtr| {
                let source = view.code(statement).source();
                is_vague || names.iter().any(|name| whole_words(source, name).next().is_some())
            };
            return splices.iter().flat_map(|splice| &splice.statements[0]).any(has_one);
        }
        let mut replaced = self.diff.pairing.files.iter().filter_map(|pair| pair.old);
        replaced.any(|file| {
            let has_one = || is_vague || names.iter().any(|name| view.has_word(file, name));
            self.diff.old.is_manifest(file) || (self.diff.old.language(file).is_some() && has_one())
        })
    }
}
