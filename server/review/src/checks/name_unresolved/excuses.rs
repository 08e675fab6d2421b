//! The reasons why a name that cannot be found may be fine.

use uphold_db::{FileId, NodeRef};
use uphold_semantic::names::is_receiver;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Extensions, Flags, Kind, Node};

use super::{Names, Search, TABLE};
use crate::code::{is_script, is_target};
use crate::context::Context;

/// A name that is in more files than this is no invention.
const MOST_FILES: usize = 100;

/// Whether the code is prepared for the name not to exist.
pub(super) fn is_guarded(code: NodeRef<'_>, name: &str, names: &Names) -> bool {
    let root = ast::root_of(code.node);
    let is_probe = |node: Node<'_>| !node.is(Kind::String) && names.probes.matches(node.text());
    let mut attempts = code.ancestors().filter_map(ast::Try::cast);
    let is_loaded = matches!(root.kind(), Kind::Import | Kind::Load);
    let is_tried = attempts.any(|it| is_loaded || it.catches().flat_map(Node::descendants).any(is_probe));
    let is_optional = code.node.file().text().as_str()[code.span().end as usize..].starts_with("?.");
    let asks = |probe: Node<'_>| {
        let question = if probe.is(Kind::Name) { probe.parent().unwrap_or(probe) } else { probe };
        question.descendants().any(|it| it.text() == name || it.text() == root.text())
    };
    let mut probes = function::own_nodes(function::unit_of(code.node)).filter(|it| is_probe(*it));
    is_tried || is_optional || (!is_loaded && probes.any(asks))
}

/// Whether the name may come from a build or from the surroundings, or the baseline did without it as well.
pub(super) fn is_explained<'a>(context: &Context<'a>, code: NodeRef<'a>, name: &str, names: &'static Names) -> bool {
    let (search, program) = (Search { view: &context.old, names }, context.diff.new);
    let is_bare = code.is(Kind::Name);
    let may_be_built = code.is(Kind::Import) || (is_bare && name.starts_with(char::is_uppercase));
    let is_built =
        || names.generated.matches(name) || program.files().any(|it| names.generators.matches(program.path(it)));
    let lacked_it = |file: &FileId| {
        let Ok(module) = context.old.module(*file) else { return false };
        let mut alike = module.descendants().filter(|node| node.kind() == code.kind() && node.text() == code.text());
        alike.any(|node| search.absence(module.at(node)).is_some_and(|it| it.name == name))
    };
    // Where any file of a package may declare a method, the parts that are not read may hold this one.
    let may_be_a_sibling = code.is(Kind::Member) && code.language().data().extensions == Extensions::Folder;
    ((is_bare || may_be_a_sibling) && relies_on_surroundings(context, code))
        || (may_be_built && is_built())
        || context.is_named_outside_code(name)
        || (!matches!(code.kind(), Kind::Import | Kind::Load) && may_be_supplied(context, code, name))
        || context.old.mentioning(name).iter().take(MOST_FILES).any(lacked_it)
}

/// Whether a file is completed by something that is not read, such as a template or a preamble. Its old version shows
/// that by names that nothing declares. A new file shows it by having no imports, or through its neighbours.
pub fn relies_on_surroundings<'a>(context: &Context<'a>, code: NodeRef<'a>) -> bool {
    const NEIGHBOURS: usize = 4;
    let (view, program) = (&context.old, context.diff.old);
    let Some(names) = TABLE.of(code.language()) else { return false };
    let relied = |file: FileId| {
        *view.memo(("relies on surroundings", file), || {
            let Ok(module) = view.module(file) else { return false };
            let mut bare = module.descendants().filter(|node| node.is(Kind::Name));
            bare.any(|name| Search { view, names }.absence(module.at(name)).is_some())
        })
    };
    if let Some(old) = context.diff.old_file(code.file) {
        return relied(old);
    }
    let is_peer = |file: &FileId| program.language(*file) == Some(code.language()) && !program.has_test_path(*file);
    code.imports().all(|import| import.has(Flags::INERT))
        || program.in_folder(folder_of(code.path)).filter(is_peer).take(NEIGHBOURS).any(relied)
}

/// Whether code elsewhere may give an object, a module or the global scope this name.
fn may_be_supplied<'a>(context: &Context<'a>, code: NodeRef<'a>, name: &str) -> bool {
    let files = context.new.mentioning(name);
    let modules = || files.iter().filter_map(|&file| context.new.module(file).ok());
    let namesakes = || {
        modules()
            .flat_map(|module| module.node.descendants().map(move |it| module.at(it)))
            .filter(|it| it.text() == name)
    };
    let mut lines = code.node.file().text().as_str().lines();
    if files.len() > MOST_FILES || lines.any(|line| line.contains("/* global") && line.contains(name)) {
        return true;
    }
    let data = code.language().data();
    if data.extensions != Extensions::Anywhere {
        return data.functions_are_objects
            && namesakes().any(|it| is_attached(it) || (code.is(Kind::Name) && is_global(it)));
    }
    // A trait can give any type a method. Of other crates' traits, the baseline shows which methods are in use.
    let is_of_a_trait = |method: &NodeRef<'a>| {
        let class = function::class_of(method.node).map(ast::Class::of);
        class.is_some_and(|class| class.has(Flags::INTERFACE) || class.bases().next().is_some())
    };
    let was_used = || context.old.mentioning(name).iter().any(|&file| context.old.mentions_as_member(file, name));
    let methods: Vec<_> = namesakes().filter(|it| it.is(Kind::Function)).collect();
    code.is(Kind::Member) && (methods.iter().any(is_of_a_trait) || (methods.is_empty() && was_used()))
}

/// Whether a name is stored on some object from outside its class.
fn is_attached(name: NodeRef<'_>) -> bool {
    let setters = &name.language().data().words.setters;
    match ast::Member::cast(name) {
        Some(member) => is_target(name.node) && !is_receiver(member.object()),
        None => call::taking(name.node).is_some_and(|it| setters.contains(&call::dotted(call::callee(it)))),
    }
}

/// Whether a name is declared for every file: in a script, an ambient declaration or a bundler's configuration.
fn is_global(name: NodeRef<'_>) -> bool {
    if name.is(Kind::String) {
        return name.path.contains("config") && name.parent().is_some_and(|it| it.is(Kind::Pair));
    }
    let is_declared = name.has(Flags::BINDS) || matches!(name.kind(), Kind::Function | Kind::Class | Kind::Namespace);
    is_declared && (is_script(name) || name.node.file().text().as_str().contains("declare "))
}
