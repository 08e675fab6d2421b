//! Decorators and annotations that only compose others.

use uphold_db::{NodePtr, NodeRef};
use uphold_semantic::View;
use uphold_semantic::matching::{Arguments, Matcher, initial_value, passed_to};
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

/// How many compositions in a row are looked through.
const MAX_DEPTH: usize = 4;

/// Whether a decorator's expression matches, or always applies one that does.
pub(super) fn is_mark<'a>(view: &View<'a>, patterns: &Matcher, mark: NodeRef<'a>) -> bool {
    Search { view, patterns }.applies(mark, &[], 0)
}

/// Whether a parameter's type is another name for one that has such a mark.
pub(super) fn is_in_alias<'a>(view: &View<'a>, patterns: &Matcher, declared_type: NodeRef<'a>) -> bool {
    let declaration = ast::Type::of(declared_type).path().and_then(|path| view.declaration(path));
    let aliased = declaration.and_then(|it| uphold_semantic::variables::initializer(it).value);
    aliased.filter(|it| it.is(Kind::Index)).is_some_and(|alias| {
        alias.descendants().any(|part| part.is(Kind::Call) && patterns.matches(view, alias.at(part)))
    })
}

struct Search<'s, 'a> {
    view: &'s View<'a>,
    patterns: &'s Matcher,
}

impl<'a> Search<'_, 'a> {
    fn applies(&self, mark: NodeRef<'a>, passed: &[(NodePtr, NodeRef<'a>)], depth: usize) -> bool {
        if self.patterns.matches_decorator_with(self.view, mark, Arguments::Passed(passed)) {
            return true;
        }
        let name = ast::Call::cast(mark).map_or(mark, ast::Call::callee);
        match self.view.resolve(name) {
            _ if depth == MAX_DEPTH => false,
            Definition::Class(class) => {
                let mut own = ast::Class::of(class).decorators().map(|it| ast::Decorator::of(it).expression());
                class.has(uphold_syntax::Flags::INTERFACE) && own.any(|it| self.applies(it, &[], depth + 1))
            }
            Definition::Function(composer) => {
                let own = if mark.is(Kind::Call) { passed_to(mark, composer) } else { Vec::new() };
                let body = function::body(composer.node).map(|body| composer.at(body));
                body.is_some_and(|body| self.is_applied_in(body, &[passed, &own].concat(), depth))
            }
            _ => initial_value(self.view, name).is_some_and(|value| self.is_applied_in(value, passed, depth)),
        }
    }

    fn is_applied_in(&self, code: NodeRef<'a>, passed: &[(NodePtr, NodeRef<'a>)], depth: usize) -> bool {
        let is_optional = |node: Node<'a>| {
            matches!(node.kind(), Kind::If | Kind::Switch | Kind::Loop | Kind::And | Kind::Or | Kind::Catch)
        };
        let mut has_returned = false;
        for node in code.descendants_until(is_optional) {
            has_returned |= is_optional(node) && function::returns(node).next().is_some();
            let is_candidate = match node.kind() {
                // A decorator that is made and dropped does nothing.
                Kind::Call => !ast::is_statement(node),
                Kind::Name | Kind::Member => {
                    call::taking(node).is_some() || node.parent().is_some_and(|it| it.is(Kind::Decorator))
                }
                _ => false,
            };
            if is_candidate
                && !has_returned
                && !is_in_wrapper(node, code.node)
                && self.applies(code.at(node), passed, depth + 1)
            {
                return true;
            }
        }
        false
    }
}

/// Whether some code runs with each call of the decorated function, and not when that is decorated.
fn is_in_wrapper(node: Node<'_>, composer: Node<'_>) -> bool {
    let takes_anything =
        |function: Node<'_>| function::parameters(function).any(|it| it.has(uphold_syntax::Flags::REST));
    let is_in_decorator = node.ancestors().any(|it| it.is(Kind::Decorator));
    !is_in_decorator
        && node
            .ancestors()
            .take_while(|it| composer.contains(*it))
            .any(|it| it.is(Kind::Function) && takes_anything(it))
}
