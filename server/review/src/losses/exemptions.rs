//! Code that stays as it was, and is now marked to go without the checks that its framework runs for all.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::{Kind, Node};

use super::HELP;
use super::topics::{Setting, Topic, names_in, suggests};
use crate::Check;
use crate::context::{Context, own_code};
use crate::findings::{Details, by_cause};
use crate::product::{callee_name, subject};

pub fn findings(context: &Context<'_>, check: &Check) -> Vec<Finding> {
    let edited = context.product().filter_map(|(old, new)| Some((old?, new)));
    let marks = edited.flat_map(|(old, new)| {
        let added = own_code(new).filter(|it| is_an_exemption(it.node) && context.is_new(*it));
        added.filter_map(move |mark| Some((mark, exempted(mark, old, new)?)))
    });
    by_cause(marks.map(|(mark, name)| {
        let message = format!("{name} is now let off a check by `{}`", ast::excerpt(mark.node));
        (mark.fingerprint(), check.finding(mark.location(), message).help(HELP))
    }))
}

fn is_an_exemption(code: Node<'_>) -> bool {
    if let Some(mark) = ast::Decorator::cast(code).map(ast::Decorator::expression) {
        let name = ast::last_name(ast::Call::cast(mark).map_or(mark, ast::Call::callee));
        return suggests(Topic::Access, name.as_slice(), Setting::Exemptions);
    }
    let skips = || code.file().language().data().filters.skip.iter().any(|it| it == callee_name(code));
    code.is(Kind::Call) && skips() && suggests(Topic::Access, &names_in(call::argument(code, 0)), Setting::Marks)
}

/// The function or class that a mark is for, if the baseline has it too.
fn exempted(mark: NodeRef<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> Option<String> {
    if function::enclosing(mark.node).is_some() {
        return Some(subject(new.node));
    }
    let class = mark.ancestors().find(|it| it.is(Kind::Class))?;
    old.classes().any(|it| it.text() == class.text()).then(|| format!("`{}`", class.text()))
}
