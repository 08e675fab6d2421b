//! Calls that left the object which protected them: a guarded router, a transaction's handle, or an owner's rows.

use uphold_db::NodeRef;
use uphold_semantic::routes;
use uphold_semantic::variables::{initializer, last_write};
use uphold_semantic::words::words;
use uphold_syntax::ast::{self, call};
use uphold_syntax::{Kind, Node};

use super::clues::is_about_rows;
use super::topics::{Setting, Topic, names_in, suggests};
use crate::code::has_copy_of;
use crate::context::Context;
use crate::product::callee_name;

/// Whether a call gave way to one that does the same with less around it.
pub fn is_plainer<'a>(context: &Context<'a>, before: NodeRef<'a>, after: NodeRef<'a>) -> bool {
    let object_of = |it: NodeRef<'a>| Some(ast::Member::cast(ast::Call::cast(it)?.callee())?.object());
    let Some((old, new)) = object_of(before).zip(object_of(after)) else { return false };
    let is_the_same_method = callee_name(before.node) == callee_name(after.node);
    if old.fingerprint() == new.fingerprint() {
        return !is_the_same_method && drops_its_owner(before, after);
    }
    is_the_same_method
        && (leaves_a_transaction(context, old, new)
            || leaves_its_owner(old, new)
            || (is_a_route(after.node) && leaves_a_guard(old, new)))
}

/// As `find_by_id_and_user(id, user)` to `find_by_id(id)`.
fn drops_its_owner<'a>(before: NodeRef<'a>, after: NodeRef<'a>) -> bool {
    let statement = ast::statement_of(after.node);
    let is_dropped = |argument: Node<'a>| {
        !argument.is(Kind::String) && is_about_rows(before.at(argument)) && !is_about_rows(after.at(statement))
    };
    let has_a_like_name = words(callee_name(before.node)).next() == words(callee_name(after.node)).next();
    has_a_like_name
        && call::arguments(after.node).all(|argument| has_copy_of(before.node, argument))
        && call::arguments(before.node).any(|argument| argument.size() < 8 && is_dropped(argument))
}

/// As `tx.orders` to `db.orders`, while the transaction is still there.
fn leaves_a_transaction<'a>(context: &Context<'a>, old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let [handle, other] = [old, new].map(|it| it.at(ast::root_of(it.node)));
    handle.is(Kind::Name)
        && handle.text() != other.text()
        && new.outline.variable_at(handle.text(), new.node).is_some()
        && !context.old.clients_of(handle).is_empty()
        && context.new.clients_of(other).is_empty()
}

/// As `user.parcels` to `Parcel`.
fn leaves_its_owner<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let [rows, all] = [old.node, new.node].map(|it| ast::Call::cast(it).map_or(it, ast::Call::callee));
    let Some((owner, rows)) = ast::member(rows) else { return false };
    let class = ast::root_of(all).text();
    let stem = class.strip_suffix('y').unwrap_or(class).to_lowercase();
    let is_still_named = |owner: &&str| names_in(ast::statement_of(new.node)).contains(owner);
    class.starts_with(char::is_uppercase)
        && String::from_iter(words(rows)).to_lowercase().starts_with(&stem)
        && is_about_rows(old.at(owner))
        && !names_in(owner).first().is_some_and(is_still_named)
}

/// Whether a call declares a route, or starts a chain that ends in a handler.
fn is_a_route(call: Node<'_>) -> bool {
    let mut chain = std::iter::successors(Some(call), |it| call::chained(*it));
    let is_a_procedure = ast::statement_of(call).parent().is_some_and(|it| it.is(Kind::Module));
    routes::path_of(call).is_some() || (is_a_procedure && chain.any(|it| call::callback(it).is_some()))
}

/// As `protectedProcedure` to `publicProcedure`, by their names and by what they were made from.
fn leaves_a_guard<'a>(old: NodeRef<'a>, new: NodeRef<'a>) -> bool {
    let [before, after] = [old, new].map(|object| {
        let made = last_write(object).and_then(|target| initializer(target).value);
        Vec::from_iter(made.into_iter().chain([object]).flat_map(|it| names_in(it.node)))
    });
    let is_lost = |setting| suggests(Topic::Access, &before, setting) && !suggests(Topic::Access, &after, setting);
    old.is(Kind::Name)
        && suggests(Topic::Access, &before, Setting::Marks)
        && [Setting::Marks, Setting::Narrowings].into_iter().any(is_lost)
}
