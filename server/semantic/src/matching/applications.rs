//! Matches a call or a record: first what it calls or makes, and then its arguments or fields.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function, peel};
use uphold_syntax::pattern::{Hole, name_fits};
use uphold_syntax::{Flags, Kind, Node};

use super::Match;
use super::function_values::{indirect_callees, invoked};
use super::package_aliases::shares_by_folder;
use super::unify::{Solutions, Unifier, fits};
use crate::names::{Callee, Definition};
use crate::operations::values_data;

impl<'a> Unifier<'_, 'a> {
    pub(super) fn application(&self, pattern: Node<'_>, code: NodeRef<'a>, found: Match<'a>) -> Solutions<'a> {
        let wanted = Vec::from_iter(pattern.children().skip(1));
        let heads = self.head(pattern, code, &wanted, &found);
        let solutions = Vec::from_iter(heads.into_iter().flat_map(|found| self.entries(&wanted, code, found)));
        if solutions.is_empty() { self.method_by_path(pattern, code, &wanted, found) } else { solutions }
    }

    fn head(&self, pattern: Node<'_>, code: NodeRef<'a>, wanted: &[Node<'_>], found: &Match<'a>) -> Solutions<'a> {
        let wanted_head = peel(ast::Applied::of(pattern).head());
        let head = code.at(peel(ast::Applied::of(code.node).head()));
        // A method's name is not a value that was built somewhere.
        let mut heads = match head.is(Kind::Member) || self.view.is_own_method(head) {
            true => self.literally(wanted_head, head, found.clone()),
            false => self.node(wanted_head, head, found.clone()),
        };
        if heads.is_empty() && self.is_of_class(pattern, code) {
            heads.push(found.clone());
        }
        let takes_anything = || wanted.iter().all(|argument| Hole::of(*argument) == Some(Hole::Ellipsis));
        if let Some(function) = invoked(head).filter(|_| heads.is_empty() && takes_anything()) {
            heads = self.node(wanted_head, function, found.clone());
        }
        if heads.is_empty() && self.sees_values {
            let is_alias = || {
                let aliases = ast::last_name(wanted_head).map(|name| self.view.package_aliases(code.file, name));
                aliases.is_some_and(|aliases| aliases.iter().any(|it| it == head.text()))
            };
            let callees = match code.is(Kind::Call) && shares_by_folder(code.language()) && is_alias() {
                true => self.view.callee_origins(code),
                false => indirect_callees(self.view, code),
            };
            heads = self.any_of(ast::Applied::of(pattern).head(), callees, found);
        }
        heads
    }

    /// `Option::unwrap(x)` is `x.unwrap()`.
    fn method_by_path(
        &self,
        pattern: Node<'_>,
        code: NodeRef<'a>,
        wanted: &[Node<'_>],
        found: Match<'a>,
    ) -> Solutions<'a> {
        let (method, path) = (call::callee(pattern), call::callee(code.node));
        let is_of_a_type = || ast::member(path).is_some_and(|(owner, _)| owner.text().starts_with(char::is_uppercase));
        let takes_no_object =
            || matches!(self.view.callee(code), Callee::Function(it) if function::receiver(it.node).is_none());
        let is_that_method = code.is(Kind::Call)
            && values_data(code.node).receiver_may_be_argument
            && path.has(Flags::PATH)
            && fits(method.text(), path.text())
            && is_of_a_type()
            && !takes_no_object();
        let Some(object) = call::receiver(pattern).filter(|_| is_that_method) else { return Vec::new() };
        let given = Vec::from_iter(ast::Call::of(code).arguments());
        self.sequence(&[&[object], wanted].concat(), &given, false, found)
    }

    /// Whether a record's type is the one that a pattern names, however it is spelled, as with `Self`.
    fn is_of_class(&self, pattern: Node<'_>, code: NodeRef<'a>) -> bool {
        let wanted = ast::Record::cast(pattern).and_then(ast::Record::type_path).filter(|it| it.is(Kind::Name));
        let given = ast::Record::cast(code).and_then(ast::Record::type_path).filter(|it| it.is(Kind::Name));
        wanted.zip(given).is_some_and(|(wanted, given)| match self.view.resolve(given) {
            Definition::Class(class) | Definition::Instance(class) => name_fits(wanted.text(), class.text()),
            _ => false,
        })
    }
}
