//! Stand-ins that answer in place of the code under test.

use crate::product::callee_name;
use crate::product::first_argument;
use uphold_db::NodeRef;
use uphold_grammars::testing::Role;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::Run;
use crate::code::imported_from;
use crate::testing::model::names::{Called, decorators};
use crate::testing::model::term::{Term, known};

impl<'a> Run<'_, 'a> {
    /// Notes what a call such as `patch("shop.price")` replaces.
    pub(super) fn note_patch(&mut self, code: NodeRef<'a>, called: &Called<'a>, value: &Term<'a>) {
        let is_stubbed_spy = called.is(Role::Spy) && call::chained(code.node).is_some();
        let wraps = value.entry("wraps").is_some();
        let name = value.parts.iter().take(3).find_map(Term::string);
        if called.is(Role::Stubbing) {
            // `when(spy.total())`, `doReturn(1).when(spy).total()`, or a method by its name.
            let stubbed = first_argument(code.node).and_then(|first| match first.kind() {
                Kind::Call => Some(call::dotted(call::callee(first))),
                Kind::String => Some(format!("{}.{}", call::dotted(stubbed_object(code.node)?), first.text())),
                _ => Some(format!("{}.{}", call::dotted(first), callee_name(call::chained(code.node)?))),
            });
            self.mocks.extend(stubbed.map(|name| (name.into(), code)));
        } else if called.is(Role::PatchModule) {
            self.mocks.extend(name.map(|module| (module.into(), code)));
        } else if (called.is(Role::Patch) || is_stubbed_spy) && !wraps {
            let name =
                name.and_then(|path| path.rsplit('.').next()).or_else(|| ast::last_name(first_argument(code.node)?));
            self.mocks.extend(name.map(|name| (name.into(), code)));
        }
    }

    pub(super) fn read_patching_decorators(&mut self, declaration: NodeRef<'a>) {
        for call in decorators(declaration.node).filter_map(|link| link.call).map(|call| declaration.at(call)) {
            if Called::of(call).is(Role::Patch) {
                self.evaluate(call);
            }
        }
    }

    /// Notes `module.function = stand_in`, and `stand_in.method = function`.
    pub(super) fn note_replacement(&mut self, target: NodeRef<'a>, value: &Term<'a>) {
        if !target.is(Kind::Member) {
            return;
        }
        self.real_members.retain(|name| *name != target.text());
        if value.is(Kind::Function) || is_mock(value) {
            self.mocks.push((target.text().into(), target));
        } else if value.walk().any(|part| self.names_product_function(part.origin)) {
            self.real_members.push(target.node.text());
        }
    }

    fn names_product_function(&self, code: NodeRef<'a>) -> bool {
        matches!(code.kind(), Kind::Name | Kind::Member)
            && matches!(self.view.resolve(code), Definition::Function(function) if !self.is_test_code(function))
    }

    pub(super) fn is_mock_field(&self, field: NodeRef<'a>) -> bool {
        field.is(Kind::Let) && decorators(field.node).any(|decorator| self.data.lists(Role::Mock, decorator.name))
    }

    /// The stand-in that gives a subject its value, if one does.
    pub(super) fn mock_of(&self, subject: &Term<'a>) -> Option<NodeRef<'a>> {
        let call = std::iter::successors(Some(subject), |term| term.parts.first().filter(|_| !term.is(Kind::Call)))
            .take_while(|term| term.object_of(known::CALLS).or(term.object_of(known::ARGUMENTS)).is_none())
            .find(|term| term.is(Kind::Call))?;
        let callee = call.parts.first()?;
        // Such a call sets a stand-in up, and gives the stand-in itself.
        if callee.text.starts_with("mock") && callee.is(Kind::Member) {
            return None;
        }
        if is_mock(callee) {
            let is_real = callee.is(Kind::Member) && self.real_members.contains(&callee.text.as_str());
            return (!is_real).then_some(callee.origin);
        }
        let is_module = |name: &str| {
            let stem = |path: &'_ str| path.trim_end_matches(".js").trim_end_matches(".ts").to_owned();
            imported_from(callee.origin).is_some_and(|module| stem(module) == stem(name))
        };
        let replaces = |name: &str| name == callee.text || is_module(name) || name == call::dotted(callee.origin.node);
        self.mocks.iter().find(|(name, _)| replaces(name)).map(|(_, code)| *code)
    }
}

/// `a` in `a.stub(:b)` and in `allow(a).to receive(:b)`.
fn stubbed_object(stubbing: Node<'_>) -> Option<Node<'_>> {
    call::receiver(stubbing).or_else(|| {
        let last = std::iter::successors(Some(stubbing), |link| call::chained(*link)).last()?;
        first_argument(call::receiver(call::taking(last)?).filter(|it| it.is(Kind::Call))?)
    })
}

/// Whether a value is a stand-in, or comes from one.
pub(super) fn is_mock(value: &Term<'_>) -> bool {
    let mut chain = std::iter::successors(Some(value), |term| {
        term.parts.first().filter(|_| matches!(term.kind, Kind::Call | Kind::Member))
    });
    chain.any(|term| term.is_known(known::MOCK))
}
