//! The protective steps that code makes, itself or through helpers.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::behaviour::{Exit, own_exits};
use uphold_semantic::names::Callee;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use crate::code::imported_from;
use crate::product::callee_name;
use crate::product::words::Vocabulary;
use uphold_semantic::purpose::{Purpose, purpose_of};

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    /// A call, a decorator's expression, a held resource, a named argument or a middleware.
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
    let guard = |name, purpose| Some(Guard { code, name, purpose });
    let named = match code.kind() {
        Kind::Call | Kind::Index if is_held(code.node) && mentions(code.child(0), "lock locks locked mutex") => {
            return guard(ast::last_name(code.child(0))?, Purpose::Lock);
        }
        Kind::Call => call::callee(code.node),
        Kind::If => return guard("a refusal", refusal(code)?),
        Kind::Pair if code.child(0).is(Kind::String) && !code.child(1).is(Kind::Null) => {
            let is_option =
                parent.is(Kind::Call) || parent.child(0).present().is_some() || call::taking(parent).is_some();
            let key = code.child(0).text();
            return guard(key, Purpose::Timeout).filter(|_| is_option && purpose_of(key) == Some(Purpose::Timeout));
        }
        // Whatever a block holds without naming or calling it is a lock, as with `synchronized`.
        Kind::Name | Kind::Member if is_held(code.node) => {
            let name = ast::last_name(code.node)?;
            let is_monitor = code.language().data().implicit_receiver;
            let purpose = purpose_of(&call::dotted(code.node)).filter(|purpose| *purpose != Purpose::Validation);
            return guard(name, purpose.or(is_monitor.then_some(Purpose::Lock))?);
        }
        Kind::Name | Kind::Member if parent.is(Kind::Decorator) || is_middleware(code.node) => code.node,
        // The unit of a limit that is passed by position, as in `future.get(5, TimeUnit.SECONDS)`.
        Kind::Member if call::taking(code.node).is_some_and(waits) && mentions(code.child(0), "unit") => {
            return guard(code.node.text(), Purpose::Timeout);
        }
        // A property, as in `if not user.is_admin: raise`.
        Kind::Member if is_tested(code) => {
            return guard(
                code.node.text(),
                purpose_of(code.text()).filter(|purpose| *purpose <= Purpose::Authentication)?,
            );
        }
        _ => return None,
    };
    let written = purpose_of(&call::dotted(named));
    match as_imported(code.at(named)) {
        Some((name, dotted)) => guard(name, purpose_of(&dotted).or(written)?),
        None => guard(ast::last_name(named)?, written?),
    }
}

/// The last name and the dotted name of something imported, as its own module spells them.
fn as_imported(named: NodeRef<'_>) -> Option<(&str, String)> {
    let root = if named.is(Kind::Member) { named.child(0) } else { named.node };
    let module = root.is(Kind::Name).then(|| imported_from(named.at(root)))??;
    let module = module.trim_end_matches(".js").rsplit(['.', '/', ':']).next()?;
    let declarer = named.outline.variable(root)?.declaration.parent()?;
    let original = match declarer.kind() {
        Kind::Import => declarer.child(1).present(),
        Kind::Pair => Some(declarer.child(0)),
        _ => None,
    };
    let original = original.map(Node::text).filter(|name| *name != "default");
    match named.kind() {
        Kind::Member => Some((named.node.text(), format!("{}.{}", original.unwrap_or(module), named.text()))),
        _ => original.map(|name| (name, format!("{module}.{name}"))),
    }
}

/// What a branch protects that turns its caller away with no protective call, as `if a != b: raise Forbidden` does.
fn refusal(branch: NodeRef<'_>) -> Option<Purpose> {
    const MOST_NODES: u32 = 60;
    let (condition, body) = (branch.child(0), branch.child(1));
    if body.size() > MOST_NODES
        || !leaves(branch.at(body))
        || condition.descendants().any(|each| guard_at(branch.at(each)).is_some())
    {
        return None;
    }
    let says = |list| body.descendants().any(|each| mentions(each, list));
    let looks_up = |each: Node<'_>| {
        let (set, item) = match each.kind() {
            Kind::Binary if each.text() == "in" => (each.child(1), each.child(0)),
            Kind::Index => (each.child(0), each.child(1)),
            Kind::Call if mentions(each.child(0), "has contains includes insert add") => {
                (each.child(0).child(0), each.child(1))
            }
            _ => return false,
        };
        // A set that a function is handed, or makes itself, only keeps it from walking in circles.
        let is_lasting = || branch.outline.variable(set).is_none_or(|variable| !variable.is_local());
        mentions(set, "processed handled delivered applied idempotency")
            || (mentions(set, "seen") && item.descendants().any(|part| mentions(part, "id key nonce")) && is_lasting())
    };
    match () {
        _ if says("forbidden permission denied 403") => Some(Purpose::Authorisation),
        _ if says("signature")
            && says("invalid bad mismatch")
            && condition.descendants().any(|each| each.text() == "==") =>
        {
            Some(Purpose::Signature)
        }
        _ if says("unauthorized unauthorised unauthenticated 401") => Some(Purpose::Authentication),
        _ => condition.descendants().any(looks_up).then_some(Purpose::Idempotency),
    }
}

/// Whether a name or a literal has one of some words, which are written with spaces between them.
pub fn mentions(node: Node<'_>, list: &'static str) -> bool {
    match node.kind() {
        Kind::Name | Kind::Member | Kind::String => Vocabulary(list).occurs_in(node.text()),
        kind => kind == Kind::Number && Vocabulary(list).has(node.text()),
    }
}

pub fn is_held(node: Node<'_>) -> bool {
    node.parent().is_some_and(|group| group.is(Kind::Group) && group.parent().is_some_and(|with| with.is(Kind::With)))
}

fn waits(call: Node<'_>) -> bool {
    Vocabulary("get await wait poll offer join").starts(callee_name(call)) && call::arguments(call).count() > 1
}

fn is_tested(node: NodeRef<'_>) -> bool {
    let is_logic = |each: &Node<'_>| matches!(each.kind(), Kind::Not | Kind::And | Kind::Or);
    let condition = node.ancestors().take_while(is_logic).last().unwrap_or(node.node);
    condition
        .parent()
        .is_some_and(|branch| branch.is(Kind::If) && branch.child(0) == condition && leaves(node.at(branch)))
}

/// Whether a branch ends the function, or one of the branches of an `If` does.
pub fn leaves(code: NodeRef<'_>) -> bool {
    if let Some(choice) = ast::If::cast(code) {
        return leaves(choice.then_branch()) || choice.else_branch().is_some_and(leaves);
    }
    own_exits(code).iter().all(|exit| !matches!(exit, Exit::Ends | Exit::Jumps))
}

/// Whether a call registers a handler for a path, as `router.post("/carts", …)` does.
pub fn is_route(node: Node<'_>) -> bool {
    let path = node.child(1);
    let is_path = || path.is(Kind::String) && path.text().rsplit(' ').next().is_some_and(|path| path.starts_with('/'));
    node.is(Kind::Call)
        && is_path()
        && call::receiver(node).is_some()
        && node.child(2).present().is_some()
        && !installs(node)
}

fn installs(call: Node<'_>) -> bool {
    let name = ast::last_name(call::callee(call)).unwrap_or_default();
    ["use", "with", "group", "depends", "layer", "addhook"].iter().any(|each| name.eq_ignore_ascii_case(each))
}

/// Whether an argument is installed to run before handlers.
pub fn is_middleware(argument: Node<'_>) -> bool {
    let argument = argument.parent().filter(|list| list.is(Kind::List)).unwrap_or(argument);
    call::taking(argument).is_some_and(|taker| is_route(taker) || installs(taker))
}

/// What a function does and what stands around it: its code, its class's decorators, and the calls that wrap it.
pub fn extent(unit: NodeRef<'_>) -> impl Iterator<Item = NodeRef<'_>> {
    let is_function = unit.is(Kind::Function);
    let wrapped = unit
        .ancestors()
        .take_while(move |each| each.is(Kind::Call) && is_function && function::enclosing(*each).is_none());
    let outermost = wrapped.last().unwrap_or(unit.node);
    let class = function::class_of(unit.node)
        .filter(|_| is_function)
        .into_iter()
        .flat_map(|class| class.child(0).descendants());
    let is_apart = move |node: Node<'_>| !is_function && node.is(Kind::Function);
    outermost.descendants_until(is_apart).chain(class).map(move |node| unit.at(node))
}

pub fn direct(unit: NodeRef<'_>) -> Vec<Guard<'_>> {
    extent(unit).filter_map(guard_at).collect()
}

/// The function that a call, a decorator or a middleware runs.
pub fn helper_at<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let callee = match code.kind() {
        Kind::Call => view.callee(code),
        Kind::Name | Kind::Member if code.parent()?.is(Kind::Decorator) || call::taking(code.node).is_some() => {
            view.callable(code)
        }
        _ => return None,
    };
    if let Callee::Function(helper) = callee { Some(helper) } else { None }
}

/// A function and its helpers, nearest first.
pub fn reach<'a>(view: &View<'a>, unit: NodeRef<'a>, depth: usize) -> Vec<NodeRef<'a>> {
    const MOST: usize = 200;
    let (mut found, mut seen, mut start) = (vec![unit], FxHashSet::from_iter([unit.ptr()]), 0);
    for _ in 0..depth {
        let end = found.len();
        for index in start..end {
            let helpers: Vec<_> = extent(found[index]).filter_map(|code| helper_at(view, code)).collect();
            found.extend(helpers.into_iter().filter(|helper| seen.len() < MOST && seen.insert(helper.ptr())));
        }
        start = end;
    }
    found
}

/// The steps of a function and of its helpers.
pub fn reached<'a>(view: &View<'a>, unit: NodeRef<'a>) -> Vec<Guard<'a>> {
    reach(view, unit, 3).into_iter().flat_map(direct).collect()
}
