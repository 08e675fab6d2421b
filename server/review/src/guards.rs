//! The protective steps that code makes, itself or through helpers.

use uphold_db::NodeRef;
use uphold_semantic::purpose::{Purpose, purpose_of};
use uphold_semantic::{View, routes};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use crate::lexicon::LEXICON;
use crate::product::callee_name;

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    /// A call, a decorator's expression, a held resource or a middleware.
    pub code: NodeRef<'a>,
    pub name: &'a str,
    pub purpose: Purpose,
}

impl Guard<'_> {
    pub fn is_same_step(&self, other: &Guard<'_>) -> bool {
        self.purpose == other.purpose && self.name == other.name
    }

    /// Whether this step does the other's job. Knowing what someone may do includes knowing who they are.
    pub fn can_replace(&self, other: &Guard<'_>) -> bool {
        use Purpose::{Authentication, Authorisation, Signature};
        self.purpose == other.purpose
            || matches!(
                (self.purpose, other.purpose),
                (Authorisation | Signature, Authentication) | (Authentication, Signature)
            )
    }
}

/// The step that a node makes, judged by its name.
pub fn guard_at(code: NodeRef<'_>) -> Option<Guard<'_>> {
    let parent = code.parent()?;
    let is_held = parent.is(Kind::Group) && parent.parent().is_some_and(|with| with.is(Kind::With));
    let is_installed =
        call::taking(if parent.is(Kind::List) { parent } else { code.node }).is_some_and(takes_middleware);
    let named = match code.kind() {
        Kind::Call => call::callee(code.node),
        Kind::Name | Kind::Member if is_held || is_installed || parent.is(Kind::Decorator) => code.node,
        _ => return None,
    };
    Some(Guard { code, name: ast::last_name(named)?, purpose: purpose_of(&call::dotted(named))? })
}

fn takes_middleware(call: Node<'_>) -> bool {
    routes::path_of(call).is_some() || LEXICON.habits.installing.has(callee_name(call))
}

/// The steps of a function, of its class's decorators, and of the helpers that it can run.
pub fn reached<'a>(view: &View<'a>, function: NodeRef<'a>) -> Vec<Guard<'a>> {
    const MOST_FUNCTIONS: usize = 200;
    let whole = function::holder(function.node).unwrap_or(function.node);
    let class = function::class_of(function.node).into_iter().flat_map(|class| ast::Class::of(class).decorators());
    let helpers = view.reachable([function.ptr()]).take(MOST_FUNCTIONS).map(|helper| view.code(helper));
    let code = class.chain([whole]).map(|node| function.at(node)).chain(helpers);
    code.flat_map(|code| code.descendants().filter_map(move |node| guard_at(code.at(node)))).collect()
}
