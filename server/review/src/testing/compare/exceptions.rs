//! Whether a new expected exception is as narrow as the old one.

use uphold_grammars::testing::Role;
use uphold_semantic::View;
use uphold_semantic::names::Definition;
use uphold_syntax::Kind;
use uphold_syntax::ast;

use super::judge::{Judge, Loosening, Verdict};
use crate::testing::model::names::data;
use crate::testing::model::term::{Term, known};

impl<'a> Judge<'_, 'a> {
    pub(super) fn exception(&self, old: &Term<'a>, new: &Term<'a>) -> Verdict<'a> {
        let types = |term: &Term<'a>| if term.is(Kind::List) { term.parts.clone() } else { vec![term.clone()] };
        let covers = |view, wide: &Term<'a>, narrow: &Term<'a>| {
            types(narrow).iter().all(|each| types(wide).iter().any(|other| extends(view, each, other)))
        };
        let is_broad = |term: &Term<'a>| data(term.origin.language()).lists(Role::BroadError, &term.text);
        let is_any = |term: &Term<'a>| term.is_known(known::ANYTHING);
        let is_narrower = covers(&self.context.new, old, new) && !is_broad(new) && !is_any(new);
        if old.hash == new.hash || is_any(old) || is_narrower || (is_broad(old) && is_any(new)) {
            Verdict::Kept
        } else if covers(&self.context.old, new, old) {
            Verdict::Looser(Loosening::BroaderException)
        } else {
            self.difference(old, new).into()
        }
    }
}

/// Whether one exception type is another, or extends it.
fn extends<'a>(view: &View<'a>, narrow: &Term<'a>, wide: &Term<'a>) -> bool {
    let data = data(wide.origin.language());
    let is_known_subtype = |name: &str| {
        name == wide.text
            || data.subtypes.get(wide.text.as_str()).is_some_and(|names| names.iter().any(|it| it == name))
    };
    if wide.is_known(known::ANYTHING) || data.lists(Role::BroadError, &wide.text) || is_known_subtype(&narrow.text) {
        return true;
    }
    let Definition::Class(class) = view.resolve(narrow.origin) else { return false };
    view.lineage(class)
        .iter()
        .flat_map(|each| ast::Class::of(each.node).bases())
        .filter_map(|base| ast::Type::cast(base)?.path())
        .any(|base| is_known_subtype(base.text()))
}
