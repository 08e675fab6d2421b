//! The value of a method, a block or a branch, which is that of its last statement.

use crate::draft::Draft;
use crate::shapes::implicit;
use crate::{Flags, Kind};

/// Marks what gives a statement its value with a `Return` or a `Tail`, in each of its branches.
pub(super) fn mark_result(statement: &mut Draft, marker: Kind) {
    let is_compound = |draft: &Draft| draft.children.get(1).is_some_and(|then| then.kind == Kind::Block);
    match statement.kind {
        Kind::Block => mark_last(statement, marker),
        Kind::If if is_compound(statement) => statement.children[1..].iter_mut().for_each(|it| mark_result(it, marker)),
        Kind::Switch => {
            let bodies = statement.children[1..].iter_mut().filter_map(|case| case.children.last_mut());
            bodies.for_each(|body| mark_result(body, marker));
        }
        Kind::Try => {
            let [body, catches, otherwise, _] = &mut statement.children[..] else { return };
            mark_result(if otherwise.kind == Kind::Missing { body } else { otherwise }, marker);
            catches.children.iter_mut().filter_map(|it| it.children.last_mut()).for_each(|it| mark_result(it, marker));
        }
        Kind::Missing | Kind::Return | Kind::Throw | Kind::Break | Kind::Continue | Kind::Tail => {}
        Kind::Loop | Kind::Class | Kind::Let | Kind::Assign | Kind::Load => {}
        Kind::Function if !statement.text.is_empty() => {}
        _ => *statement = implicit(marker, std::mem::replace(statement, Draft::missing())),
    }
}

fn mark_last(block: &mut Draft, marker: Kind) {
    let Some(last) = block.children.last_mut() else { return };
    // An assignment at the end is there for its effect, unless it keeps a result for the next call.
    let gives_its_target = last.kind == Kind::Assign && (last.text == "||" || marker == Kind::Tail);
    match gives_its_target.then(|| last.children[0].echo()) {
        Some(mut target) => {
            target.flags -= Flags::BINDS | Flags::HOISTED;
            block.children.push(implicit(marker, target));
        }
        None => mark_result(last, marker),
    }
}
