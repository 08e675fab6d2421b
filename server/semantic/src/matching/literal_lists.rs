//! The lists that code spells out, and only goes through or spreads.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, call, peel};
use uphold_syntax::{Kind, Node};

use super::unify::initial_value;
use crate::View;

/// A longer list is a table, and its items are not told apart.
const MAX_ITEMS: usize = 12;

/// The items of a list, or of a variable that holds one which nothing in its file can change.
pub fn literal_items<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
    let code = code.at(peel(code.node));
    let list = ast::List::cast(initial_value(view, code).unwrap_or(code))?;
    let is_only_read = |mention: Node<'a>| {
        let holder = mention.parent();
        holder.is_some_and(|it| matches!(it.kind(), Kind::Spread | Kind::Loop | Kind::Export))
    };
    let is_fixed = match list.parent().and_then(ast::assignment) {
        Some((target, _)) => list.outline.variable(target).is_some() && list.outline.uses(target).all(is_only_read),
        None => *list == code,
    };
    let items = Vec::from_iter(list.elements());
    let is_plain = (1..=MAX_ITEMS).contains(&items.len()) && !items.iter().any(|it| it.is(Kind::Spread));
    (is_fixed && is_plain).then_some(items)
}

/// The iterable of the loop that alone gives a variable its values, as `checks` does in `for check in checks`.
pub fn iterable_of(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.variable()?;
    let each = ast::Loop::cast(ast::declarer(variable.declaration)?)?;
    let is_item = item_target(each) == Some(variable.declaration) && name.outline.writes(variable).count() == 1;
    each.iterable().filter(|_| is_item).map(|iterable| name.at(iterable))
}

/// The name that a loop gives each whole item.
pub fn item_target<'a>(each: ast::Loop<Node<'a>>) -> Option<Node<'a>> {
    let target = each.target()?;
    let item = match each.has(uphold_syntax::Flags::OVER_KEYS) {
        true => ast::List::cast(target)?.elements().nth(1)?,
        false => target,
    };
    item.is(Kind::Name).then_some(item)
}

/// A call's arguments with each such list in the place of its spread. `None` if there is none.
pub(super) fn spread_arguments<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<Vec<NodeRef<'a>>> {
    if !code.is(Kind::Call) || !call::arguments(code.node).any(|it| it.is(Kind::Spread)) {
        return None;
    }
    let mut arguments = Vec::new();
    for argument in ast::Call::of(code).arguments() {
        match ast::Spread::cast(argument) {
            Some(spread) => arguments.extend(literal_items(view, spread.value())?),
            None => arguments.push(argument),
        }
    }
    Some(arguments)
}
