//! What a client sent, by the `input` of `grammars/libraries` and by the routes that functions serve.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use crate::libraries::{Effect, OutsideName};
use crate::names::Definition;
use crate::{View, routes};

impl<'a> View<'a> {
    /// Whether a name, a member or a call's result is a part of a request.
    pub fn is_request_input(&self, code: NodeRef<'a>) -> bool {
        let named = if code.is(Kind::Call) { code.at(call::callee(code.node)) } else { code };
        let root = code.at(ast::root_of(named.node));
        let variable = root.is(Kind::Name).then(|| root.outline.variable(root.node)).flatten();
        let is_given = variable.is_some_and(|variable| match variable.parameter() {
            Some(parameter) => self.is_sent(code.at(parameter), root),
            None => root.outline.uses(variable.declaration).any(|it| self.is_filled_from_input(code.at(it))),
        });
        is_given || self.names_input(named)
    }

    fn names_input(&self, code: NodeRef<'a>) -> bool {
        let is_listed = |name: &OutsideName| {
            let mut patterns = code.language().data().libraries().flat_map(|library| &library.input);
            patterns.any(|pattern| name.starts_with(pattern))
        };
        self.outside_names(code).iter().any(is_listed)
    }

    /// Whether a framework takes a parameter from the request, and does not provide it in some other way.
    fn is_sent(&self, parameter: NodeRef<'a>, mention: NodeRef<'a>) -> bool {
        let declared = ast::Param::of(parameter);
        let annotations = declared.decorators().filter_map(ast::Decorator::cast).map(ast::Decorator::expression);
        let providers = Vec::from_iter(annotations.chain(declared.default().filter(|it| it.is(Kind::Call))));
        if !providers.is_empty() {
            return providers.into_iter().any(|provider| self.names_input(provider));
        }
        let wrappers = function::enclosing(parameter.node).into_iter().flat_map(function::wrappers);
        let is_an_annotation = |wrapper: &Node<'a>| wrapper.parent().is_some_and(|it| it.is(Kind::Decorator));
        let Some(path) = wrappers.filter(is_an_annotation).find_map(routes::path_of) else { return false };
        let class = declared.declared_type().and_then(ast::Type::cast).and_then(ast::Type::path);
        let is_provided = class.is_some_and(|class| {
            class.outline.is_imported(ast::root_of(class.node).text())
                && !matches!(self.resolve(class), Definition::Class(_))
        });
        !is_provided || crate::words::identifiers(path).any(|part| part == mention.text())
    }

    /// As `order` is in `json.NewDecoder(r.Body).Decode(&order)`.
    fn is_filled_from_input(&self, mention: NodeRef<'a>) -> bool {
        let Some(taker) = call::taking(mention.node).map(|it| mention.at(it)) else { return false };
        let fills = || self.library_row(taker).is_some_and(|row| matches!(row.does, Effect::Fill { .. }));
        let mut members = taker.descendants().filter(|it| it.is(Kind::Member));
        let is_by_reference = mention.has_modifier(uphold_syntax::Modifiers::REFERENCE);
        is_by_reference && (self.names_input(taker) || (fills() && members.any(|it| self.names_input(taker.at(it)))))
    }
}
