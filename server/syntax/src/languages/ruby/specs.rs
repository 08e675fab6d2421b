//! RSpec's helpers, which are variables in all but their spelling.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::calls::move_to;
use super::statements::valued;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::span;
use crate::shapes::call_of;
use crate::{Flags, Kind, Language, Span};
use uphold_grammars::testing::Role;

const SUBJECT: &str = "subject";

/// A group of examples.
#[derive(Clone, Default)]
pub(super) struct Group {
    /// The class that it, or a group around it, is about.
    described: Option<Draft>,
}

pub(super) fn is_group(name: &str) -> bool {
    // The first test spares product code the reading of the table.
    ["describe", "context", "feature", "shared_"].iter().any(|word| name.contains(word))
        && Language::Ruby.data().testing().lists(Role::Suite, name)
}

/// Whether a call only runs its block, and makes no use of its value.
pub(super) fn is_runner(name: &str) -> bool {
    [Role::Suite, Role::Test, Role::Hook].into_iter().any(|role| Language::Ruby.data().testing().lists(role, name))
}

impl Lowerer<'_> {
    /// The group that the block of a call lies in, or is.
    pub(super) fn spec_within(&self, taker: &str, first_argument: Option<&Draft>) -> Option<Group> {
        if self.scope.method.is_some() || !is_group(taker) {
            return self.scope.spec.clone();
        }
        let class = first_argument.filter(|it| matches!(it.kind, Kind::Name | Kind::Member)).cloned();
        Some(Group { described: class.or_else(|| self.scope.spec.clone()?.described) })
    }

    /// The names that a `let` or a `subject` declares, and its block.
    fn helper_names<'t>(&self, syntax: Syntax<'t>) -> Option<(Vec<(&str, Span)>, Syntax<'t>)> {
        let block = self.scope.spec.as_ref().and_then(|_| syntax.child_in("block"))?;
        let (word, arguments) = self.directive(syntax)?;
        let mut names = Vec::from_iter(arguments.first().and_then(|it| Some((self.symbol(*it)?, span(*it)))));
        match word.trim_end_matches('!') {
            "let" | "let_it_be" | "given" => {}
            SUBJECT => names.push((SUBJECT, span(syntax.child_in("method")?))),
            _ => return None,
        }
        Some((names, block))
    }

    /// A helper can be used above its declaration.
    pub(super) fn declare_helpers(&self, statements: &[Syntax<'_>]) {
        let helpers = statements.iter().filter_map(|each| self.helper_names(*each));
        helpers.flat_map(|(names, _)| names).for_each(|(name, _)| self.declare(name));
    }

    /// Lowers a `let` or a `subject`. False for any other statement.
    pub(super) fn helper(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) -> bool {
        let Some((names, block)) = self.helper_names(syntax).filter(|(names, _)| !names.is_empty()) else {
            return false;
        };
        let mut value = valued(self.body(block.child_in("body")));
        if let [only] = &mut value.children[..]
            && only.kind == Kind::Tail
        {
            value = only.children.remove(0);
        }
        for (name, at) in names {
            let name = Draft::leaf(Kind::Name, at, name);
            let value = std::mem::replace(&mut value, name.clone());
            into.push(Draft::plain_let(span(syntax), name.with_flags(Flags::BINDS), value));
        }
        true
    }

    /// What `described_class` and `is_expected` are short for.
    pub(super) fn spec_word(&self, word: &str, at: Span) -> Option<Draft> {
        let group = self.scope.spec.as_ref()?;
        let name = |text: &str| Draft::leaf(Kind::Name, at, text);
        match word {
            "is_expected" => Some(call_of(at, name("expect"), vec![name(SUBJECT)])),
            "described_class" => group.described.clone().map(|mut class| {
                move_to(&mut class, at);
                class
            }),
            _ => None,
        }
    }

    /// `be > 3` is one matcher, named `be >`.
    pub(super) fn comparing_matcher(&self, mut operation: Draft) -> Draft {
        let is_be = |left: &Draft| left.kind == Kind::Call && matches!(&left.children[..], [name] if name.text == "be");
        if self.scope.spec.is_none() || operation.kind != Kind::Binary || !is_be(&operation.children[0]) {
            return operation;
        }
        let name = Draft::leaf(Kind::Name, operation.children[0].span, format!("be {}", operation.text));
        call_of(operation.span, name, operation.children.split_off(1))
    }
}
