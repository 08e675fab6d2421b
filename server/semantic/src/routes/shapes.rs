//! Calls that declare a route, told by their shape.

use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

/// The path in `router.get("/carts", …)`, `mux.Handle("GET /carts", …)` or `route(router, "get", "/carts", …)`.
pub fn path_of(call: Node<'_>) -> Option<&str> {
    let texts = ast::Call::cast(call)?.arguments().take(3).filter(|it| it.is(Kind::String)).map(Node::text);
    let path = texts.into_iter().find(|text| text.rsplit(' ').next().is_some_and(|path| path.starts_with('/')))?;
    let is_a_handler =
        |it: Node<'_>| matches!(call::value_of(it).kind(), Kind::Function | Kind::Name | Kind::Member | Kind::Call);
    let has_a_handler = call::arguments(call).last().is_some_and(is_a_handler);
    (has_a_handler || call.parent().is_some_and(|it| it.is(Kind::Decorator))).then_some(path)
}
