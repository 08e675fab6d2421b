//! Uses of a class that is gone. One that had a constructor is found by the calls of that.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_semantic::names::Definition;
use uphold_syntax::{Flags, Kind, ast};

use super::{CHECK, origin, twin, wildcards};
use crate::context::{ChangedFile, Context};
use crate::findings::{Details, head_location};

pub fn is_still_declared(context: &Context<'_>, class: NodeRef<'_>) -> bool {
    new_home(context, class).is_some_and(|home| home.classes().any(|each| each.text() == class.text()))
}

fn new_home<'a>(context: &Context<'a>, class: NodeRef<'_>) -> Option<NodeRef<'a>> {
    context.new.module(context.diff.new_file(class.file)?).ok()
}

/// The baseline's classes without a constructor that their files can no longer offer in any way.
pub fn gone<'a>(context: &Context<'a>) -> Vec<NodeRef<'a>> {
    let may_offer = |home: NodeRef<'_>, name: &str| {
        let fallbacks = &home.language().data().project().calls.fallbacks;
        context.new.mentions(home.file, name)
            || home.imports().any(|import| import.has(Flags::WILDCARD | Flags::PUBLIC))
            || fallbacks.iter().any(|fallback| context.new.mentions(home.file, fallback))
    };
    let is_gone = |class: &NodeRef<'a>| {
        class.parent().is_some_and(|parent| parent.is(Kind::Module))
            && !class.has(Flags::EXTENSION)
            && !ast::Class::of(class.node).members().any(|member| member.has(Flags::CONSTRUCTS))
            && !new_home(context, *class).is_some_and(|home| may_offer(home, class.text()))
    };
    let modules = context.files.iter().filter(|file| file.new_error.is_none()).filter_map(ChangedFile::old_module);
    modules.flat_map(NodeRef::classes).filter(is_gone).collect()
}

/// The first place in a file that named the class in the baseline, and now names nothing.
pub fn stale_use<'a>(context: &Context<'a>, user: NodeRef<'a>, class: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let mut names = user.descendants().filter(|node| {
        ast::last_name(*node) == Some(class.text())
            && !node.has(Flags::BINDS)
            && node.parent().is_some_and(|parent| !parent.is(Kind::Import))
    });
    names.next().map(|node| user.at(node)).filter(|&name| {
        matches!(context.new.resolve(name), Definition::Unknown | Definition::Outside)
            && twin(context, name, |each| context.old.resolve(each) == Definition::Class(class))
                .is_some_and(|earlier| origin(earlier) == origin(name) && wildcards(name) <= wildcards(earlier))
    })
}

pub fn finding(at: NodeRef<'_>, class: NodeRef<'_>) -> Finding {
    let message = format!("`{}` is no longer in {}, and this still uses it", class.text(), class.path);
    CHECK.finding(head_location(at), message).help(super::HELP).removed_name(class)
}
