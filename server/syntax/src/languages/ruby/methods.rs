//! Methods and their parameters.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use tree_sitter::Node as Syntax;

use super::blocks::{BLOCK, drop_final_return, parameter_named};
use super::filters::halt_after_responses;
use super::results::mark_result;
use super::{Lowerer, Method, Scope};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::span;
use crate::recovery::parts;
use crate::shapes::{closure, variable};
use crate::{Flags, Kind, Modifiers, Span};

/// What a method takes from the class around it.
#[derive(Default)]
pub(super) struct Place {
    pub visibility: Modifiers,
    pub is_static: bool,
    pub role: Role,
    /// An action that its class also calls, so that it has a result.
    pub is_called: bool,
    /// The calls of the filters that run before an action.
    pub filters: Vec<Draft>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    #[default]
    Plain,
    Action,
    /// It may run before an action, which it stops by responding.
    Filter,
}

impl Lowerer<'_> {
    pub(super) fn method(&self, syntax: Syntax<'_>, place: &Place) -> Draft {
        let lower = || self.lower_method(syntax, place);
        // Filters, the helpers of a spec, and the heredoc of a method with no `end` lie outside its text.
        if !place.filters.is_empty()
            || self.scope.spec.is_some()
            || syntax.child_in("body").is_some_and(|it| it.kind() != "body_statement")
        {
            return lower();
        }
        let context = (self.scope.class, place.visibility, place.is_static, place.role, place.is_called);
        self.reusable(span(syntax), FxBuildHasher.hash_one(context), lower)
    }

    fn lower_method(&self, syntax: Syntax<'_>, place: &Place) -> Draft {
        let name = self.field_text(syntax, "name");
        let is_static = place.is_static || syntax.kind() == "singleton_method";
        let method = Rc::new(Method { name, ..Method::default() });
        let inner = self.within(Scope { method: Some(method.clone()), is_static, ..self.closed_scope() });
        let mut parameters = inner.parameters(syntax.child_in("parameters"));
        *method.forwarded.borrow_mut() = parameters.iter().map(as_argument).collect();
        let mut body = inner.body(syntax.child_in("body"));
        drop_final_return(&mut body);
        let is_setter = syntax.child_in("name").is_some_and(|name| name.kind() == "setter");
        let is_procedure =
            is_setter || matches!(name, "initialize" | "setup" | "teardown") || name.starts_with("test_");
        if place.role == Role::Filter {
            halt_after_responses(&mut body);
        }
        if !is_procedure && (place.role != Role::Action || place.is_called) {
            mark_result(&mut body, Kind::Return);
        }
        body.children.splice(0..0, place.filters.iter().cloned());
        if method.block.get() == Some(BLOCK) {
            let block = parameter_named(Draft::leaf(Kind::Name, Span::default(), BLOCK));
            parameters.push(block.with_flags(Flags::TRAILING | Flags::OPTIONAL));
        }
        let visibility = if syntax.kind() == "method" { place.visibility } else { Modifiers::empty() };
        closure(span(syntax), parameters, body)
            .with_text(name)
            .flagged_if(visibility.is_empty(), Flags::PUBLIC)
            .flagged_if(is_static, Flags::STATIC)
            .flagged_if(name == "initialize", Flags::CONSTRUCTS)
            .with_modifiers(visibility)
            .modified_if(is_setter, Modifiers::SETTER)
    }

    pub(super) fn parameters(&self, list: Option<Syntax<'_>>) -> Vec<Draft> {
        list.map(parts).unwrap_or_default().into_iter().filter_map(|each| self.parameter(each)).collect()
    }

    fn parameter(&self, syntax: Syntax<'_>) -> Option<Draft> {
        let flags = match syntax.kind() {
            "hash_splat_nil" => return None,
            "splat_parameter" | "forward_parameter" => Flags::REST,
            "hash_splat_parameter" => Flags::REST | Flags::NAMED_ONLY,
            "keyword_parameter" => Flags::NAMED_ONLY,
            "block_parameter" => Flags::TRAILING | Flags::OPTIONAL,
            _ => Flags::POSITIONAL_ONLY,
        };
        // One that has no name, such as `*`, is passed on under its mark.
        let name = syntax.child_in("name").unwrap_or(syntax);
        if let Some(method) =
            self.scope.method.as_ref().filter(|_| flags.contains(Flags::TRAILING) && self.scope.block.is_none())
        {
            method.block.set(Some(self.text(name)));
        }
        let target = self.parameter_name(name);
        Some(
            variable(Kind::Param, span(syntax), target, Draft::missing(), self.field(syntax, "value"))
                .with_flags(flags),
        )
    }

    pub(super) fn parameter_name(&self, syntax: Syntax<'_>) -> Draft {
        if syntax.kind() == "destructured_parameter" {
            let name = |this: &Self, part: Syntax<'_>| this.parameter_name(part.child_in("name").unwrap_or(part));
            return Draft::new(Kind::List, span(syntax), self.each(syntax, name));
        }
        self.declare(self.text(syntax));
        self.binding(syntax)
    }
}

/// A parameter as an argument that passes its value on.
fn as_argument(parameter: &Draft) -> Draft {
    let name = Draft::leaf(Kind::Name, parameter.span, parameter.children[1].text.clone());
    if parameter.flags.contains(Flags::REST) {
        name.inside(Kind::Spread)
    } else if parameter.flags.contains(Flags::NAMED_ONLY) {
        Draft::new(Kind::Pair, name.span, [Draft { kind: Kind::String, ..name.clone() }, name])
    } else {
        name.with_flags(parameter.flags & Flags::TRAILING)
    }
}
