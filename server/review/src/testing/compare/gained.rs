//! Expected values that gain a field because the code under test does.

use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_syntax::ast;
use uphold_syntax::ast::function;
use uphold_syntax::{Flags, Kind};

use super::judge::Judge;
use crate::code::field_names;
use crate::testing::model::term::Term;

impl<'a> Judge<'_, 'a> {
    /// The new value without the fields that the change adds to the product code, if the old one has just the rest.
    pub(super) fn without_gained_fields(&self, old: &Term<'a>, new: &Term<'a>) -> Option<Term<'a>> {
        if old.kind != new.kind || !matches!(new.kind, Kind::Record | Kind::Call) || new.parts.len() <= old.parts.len()
        {
            return None;
        }
        let declared = fields(&self.context.old, old).zip(fields(&self.context.new, new));
        let is_gained = |position: usize, part: &Term<'a>| match (&declared, part.as_pair()) {
            (Some((before, after)), Some((key, _))) => after.contains(&key) && !before.contains(&key),
            (Some((before, after)), None) => after.get(position).is_some_and(|field| !before.contains(field)),
            (None, Some((key, _))) => new.is(Kind::Record) && old.entry(key).is_none() && self.source().adds(key),
            (None, None) => false,
        };
        let (callee, given) = new.parts.split_at(usize::from(new.is(Kind::Call)));
        let kept = given.iter().enumerate().filter(|(position, part)| !is_gained(*position, part));
        let parts: Vec<_> = callee.iter().chain(kept.map(|(_, part)| part)).cloned().collect();
        (parts.len() == old.parts.len()).then(|| Term::new(new.kind, new.text.clone(), parts, new.origin))
    }
}

/// The names of the values that make an object, in order, if a term makes one of a class of the repository.
fn fields<'a>(view: &View<'a>, made: &Term<'a>) -> Option<Vec<&'a str>> {
    let written = Some(made.origin).filter(|origin| origin.is(made.kind))?;
    let Definition::Class(class) = view.resolve(written.at(written.children().next()?.present()?)) else { return None };

    let takes_values = |member: &_| function::parameters(*member).next().is_some();
    let mut constructors =
        ast::Class::of(class.node).members().filter(|member| member.has(Flags::CONSTRUCTS)).filter(takes_values);
    match (constructors.next(), constructors.next()) {
        (None, _) => Some(field_names(class.node).collect()),
        (Some(only), None) => {
            Some(function::parameters(only).map(|parameter| ast::Param::of(parameter).target().text()).collect())
        }
        _ => None,
    }
}
