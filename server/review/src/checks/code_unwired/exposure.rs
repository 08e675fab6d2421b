//! Whether all the users of a declaration must be in the repository, and must name it.

use uphold_db::{FileId, NodeRef};
use uphold_diff::declaration;
use uphold_semantic::View;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::{Files, folder_of, folders_upwards, is_within};
use uphold_syntax::{Flags, Kind, Modifiers, Node, Visibility};

use super::{EntryPoints, TABLE};
use crate::code::{is_conditional, is_script};
use crate::config::dependencies;
use crate::context::Context;
use crate::table::is_aside;

pub fn name_of(code: NodeRef<'_>) -> &str {
    function::name(code.node).unwrap_or(code.node.text())
}

pub fn is_private(code: NodeRef<'_>) -> bool {
    let (item, data) = (declaration(code.node), code.language().data());
    match code.visibility().max(item.visibility()) {
        Visibility::Private if data.project().calls.explicit_exports && function::class_of(code.node).is_none() => {
            let mut exported = code.exports().flat_map(|export| export.node.descendants());
            !is_script(code) && !exported.any(|it| it == code.node || it.text() == name_of(code))
        }
        Visibility::Private => true,
        Visibility::Package => !data.implicit_receiver,
        _ => false,
    }
}

/// Whether only the files of its own package can name it.
pub fn is_packaged(code: NodeRef<'_>) -> bool {
    let visibility = code.visibility().max(declaration(code.node).visibility());
    let data = code.language().data();
    if is_private(code) { !data.reexports } else { visibility == Visibility::Package && data.visible_in_package }
}

pub(super) fn has_plain_decorators(code: Node<'_>, entries: &EntryPoints) -> bool {
    let decorators = ast::Decorated::of(code).decorators().map(|it| ast::Decorator::of(it).expression());
    let mut names = decorators.map(|it| ast::Call::cast(it).map_or(it, ast::Call::callee));
    names.all(|name| entries.plain_decorators.matches(name.text()))
}

/// Whether the language, a framework or a base class may call a function that no code names.
pub(super) fn is_called_from_outside<'a>(view: &View<'a>, function: NodeRef<'a>, entries: &EntryPoints) -> bool {
    let is_implicit = entries.called.matches(name_of(function))
        || (!function.has_modifier(Modifiers::PRIVATE) && entries.called_if_visible.matches(name_of(function)))
        || function.flags().intersects(Flags::CONSTRUCTS | Flags::GETTER)
        || function.has_modifier(Modifiers::SETTER);
    let is_declaration = function::body(function.node).is_none() || function::is_macro(function.node);
    let is_handed_over = function::holder(function.node).is_some_and(|holder| {
        let is_variable = holder.is(Kind::Let) || holder.lineage().any(|it| it.is(Kind::Export));
        function.parent() != Some(holder) || !is_variable
    });
    is_implicit
        || is_declaration
        || is_handed_over
        || !has_plain_decorators(function.node, entries)
        || function.lineage().any(is_conditional)
        || may_override(view, function)
}

fn may_override<'a>(view: &View<'a>, method: NodeRef<'a>) -> bool {
    let (Some(class), name) = (function::class_of(method.node).map(|it| method.at(it)), name_of(method)) else {
        return false;
    };
    if class.has(Flags::EXTENSION) {
        return ast::Class::of(class).bases().next().is_some();
    }
    let is_hidden = method.has_modifier(Modifiers::PRIVATE) || name.starts_with('#');
    let is_inherited = || view.bases(class).into_iter().any(|base| view.method(base, name).is_some());
    class.has(Flags::INTERFACE) || (!is_hidden && (view.has_outside_base(class) || is_inherited()))
}

/// Whether the project around a file has routes or a main program, and is not published for others to import.
pub(super) fn is_application(context: &Context<'_>, code: NodeRef<'_>, entries: &EntryPoints) -> bool {
    let (view, program) = (&context.new, context.diff.new);
    let manifests =
        |folder: &str| Vec::from_iter(program.in_folder(folder).filter(|&it| dependencies::read(view, it).is_some()));
    let root = folders_upwards(folder_of(code.path)).find(|folder| !manifests(folder).is_empty()).unwrap_or_default();
    let text = |file: FileId| view.text(file).map_or("", |text| text.as_str());
    let is_product = |file: FileId| {
        let path = program.path(file);
        is_within(path, root)
            && program.language(file).is_some_and(|it| it.interoperates_with(code.language()))
            && context.review.roles.is_product(path)
            && !is_aside(path)
            && !path.split(['/', '.']).any(|part| TABLE.tooling.matches(part))
    };
    // Where a folder is a package, one at the root that is no program is there to be imported.
    let is_importable = code.language().data().project().modules.program_clause.as_ref().is_some_and(|clause| {
        let is_program = |file: FileId| text(file).contains(clause.as_str());
        let mut at_root = program.in_folder(root).filter(|&file| is_product(file));
        !is_program(code.file)
            && !code.path.contains("internal/")
            && (at_root.any(|file| !is_program(file))
                || program.has_folder(format!("{root}/internal").trim_start_matches('/')))
    });
    let shows = |mark: &String| {
        let starts = |file: &FileId| {
            let is_code = |line: &str| line.trim_start().starts_with(|it: char| it.is_alphabetic() || it == '@');
            is_product(*file) && text(*file).lines().any(|line| line.contains(mark) && is_code(line))
        };
        view.mentioning(mark).iter().any(starts)
    };
    !is_importable
        && !manifests(root).into_iter().any(|file| entries.libraries.occurs_in(text(file)))
        && entries.applications.iter().any(shows)
}
