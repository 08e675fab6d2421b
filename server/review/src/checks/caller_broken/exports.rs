//! Imports of a name that its module no longer exports.

use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_semantic::names::exported_names;
use uphold_syntax::ast::{self, assignment};
use uphold_syntax::{Flags, Kind, Node};

use super::CHECK;
use crate::code::variable_of;
use crate::context::Context;
use crate::findings::{Details, head_location};
use crate::product::values;

/// The names that the change takes out of a module's exports, each with the module as it is now.
pub fn withdrawn<'a>(context: &Context<'a>) -> Vec<(NodeRef<'a>, &'a str)> {
    let modules = context.files.iter().filter_map(|file| Some((file.old_module()?, file.new_module()?)));
    let explicit = modules.filter(|(_, new)| new.language().data().project().calls.explicit_exports);
    let lost = explicit.filter_map(|(old, new)| {
        let (before, after) = (exported_names(old)?, exported_names(new)?);
        Some(before.into_iter().filter(move |name| !after.contains(name)).map(move |name| (new, name)))
    });
    lost.flatten().collect()
}

/// The first place in a file that takes a name from a module.
pub fn stale_use<'a>(context: &Context<'a>, user: NodeRef<'a>, home: FileId, name: &str) -> Option<NodeRef<'a>> {
    let is_from_home = |import: NodeRef<'a>| context.new.imported_files(import) == [home];
    let is_home = |object: Node<'a>| {
        let value = values::followed(user.at(ast::peel(object)));
        let import = variable_of(user.at(object)).and_then(|it| it.declaration.parent());
        match import.filter(|each| each.is(Kind::Import)) {
            Some(import) => ast::imported_name(import).is_none() && is_from_home(user.at(import)),
            None => value.is(Kind::Load) && is_from_home(value),
        }
    };
    let takes = |node: &Node<'a>| match node.kind() {
        Kind::Import => ast::imported_name(*node) == Some(name) && is_from_home(user.at(*node)),
        Kind::Pair if ast::key_text(*node) == Some(name) && ast::Pair::of(*node).value().has(Flags::BINDS) => {
            node.ancestors().nth(1).and_then(assignment).is_some_and(|(_, value)| is_home(value))
        }
        Kind::Member if node.text() == name => {
            let is_called = node.parent().is_some_and(|call| call.is(Kind::Call));
            is_called && is_home(ast::Member::of(*node).object())
        }
        _ => false,
    };
    user.descendants().find(takes).map(|node| user.at(node))
}

pub fn finding(at: NodeRef<'_>, home: NodeRef<'_>, name: &str) -> Finding {
    let message = format!("`{name}` is no longer exported by {}, and this still takes it from there", home.path);
    CHECK.finding(head_location(at), message).help(super::HELP)
}
