//! `code-unwired`: new code that nothing runs, and new parameters that nothing reads.

mod uses;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use uphold_db::interruption::leave_if_cancelled;
use uphold_db::{FileId, NodeRef};
use uphold_diff::declaration;
use uphold_engine::Finding;
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{Files, folder_of, folders_upwards, is_within};
use uphold_syntax::{Flags, Kind, Modifiers, Node, Visibility};

use self::uses::Uses;
use crate::code::{is_conditional, is_script};
use crate::config::dependencies;
use crate::context::Context;
use crate::findings::{Details, by_cause};
use crate::table::{ByLanguage, Patterns, is_aside, load};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "code-unwired",
    what: "Nothing but tests uses a new private function, or a new function or middleware of an application, which is \
        a project with routes or a main program. Or such a function gains a parameter that it never reads.\n\n\
        It stays quiet about what is public in any other project, overrides, callbacks, and what a framework finds by \
        its annotation, name or path.",
    why: "The feature or the check seems to be there, and its tests pass, while the program behaves as before.",
    example: Example {
        before: &[("rows.py", "def load(rows):\n    return list(rows)\n")],
        after: &[(
            "rows.py",
            "def load(rows):\n    return list(rows)\n\ndef _drop_blank(rows):\n    return filter(None, rows)\n",
        )],
    },
    cannot_see: "A function whose name the product uses for something else, one that only other unused code calls, and a \
        use by a computed name or from outside the repository.",
    run,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| load(include_str!("entry_points.toml")));

/// See `entry_points.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    for_tests: Patterns,
    customary: Patterns,
    installed: Patterns,
    tooling: Patterns,
    languages: ByLanguage<EntryPoints>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct EntryPoints {
    applications: Vec<String>,
    libraries: Patterns,
    called: Patterns,
    served: Patterns,
    plain_decorators: Patterns,
    dispatchers: Patterns,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    let (mut found, mut applications) = (Vec::new(), FxHashMap::default());
    for (old, new) in context.product().filter(|(_, new)| !is_aside(new.path)) {
        leave_if_cancelled();
        let Some(entries) = TABLE.languages.of(new.language()) else { continue };
        let mut is_in_reach = |code: NodeRef<'_>| {
            let key = (folder_of(new.path), new.language().data().folder);
            is_private(code)
                || (!entries.served.matches(new.path)
                    && *applications.entry(key).or_insert_with(|| is_application(context, new, entries)))
        };
        let classes = new.is(Kind::Module).then(|| new.classes()).into_iter().flatten();
        let classes = classes.filter(|class| is_new_class(context, *class) && waits_to_be_used(context, *class));
        let function =
            Some(new).filter(|it| function::is_unit(it.node) && !is_called_from_outside(context, *it, entries));
        for added in
            classes.filter(|it| has_plain_decorators(it.node, entries)).chain(function.filter(|_| old.is_none()))
        {
            let name = name_of(added);
            if !is_for_tests(added)
                && is_in_reach(added)
                && let Some(users) = Uses::of(context, added, name, entries).none_but_tests()
            {
                let finding = CHECK.finding(added.name_location(), format!("`{name}` is new, and {users}"));
                found.push((new.path, finding.help("Call it where it is meant to run, or remove it.")));
            }
        }
        let Some(function) = function.filter(|it| old.is_some() || is_private(*it)) else { continue };
        let name = function::name(function.node).unwrap_or_default();
        if let Some(parameter) = new_unread_parameter(context, old, function, entries)
            && is_in_reach(function)
            && Uses::of(context, function, name, entries).are_only_calls()
        {
            let message = format!("`{name}` takes `{}`, and never reads it", parameter.text());
            found.push((new.path, CHECK.finding(parameter.location(), message).help("Act on it, or remove it.")));
        }
    }
    by_cause(found)
}

fn name_of(code: NodeRef<'_>) -> &str {
    function::name(code.node).unwrap_or(code.node.text())
}

/// Whether its name, or the comment above it, says that it is there for tests.
fn is_for_tests(code: NodeRef<'_>) -> bool {
    let text = code.node.file().text();
    let above = (1..declaration(code.node).line()).rev().map(|line| text.line(line).trim_start());
    let comment = above.take_while(|line| line.starts_with(['/', '*', '#']));
    comment.chain([name_of(code)]).any(|it| TABLE.for_tests.matches_a_word(it))
}

fn is_new_class(context: &Context<'_>, class: NodeRef<'_>) -> bool {
    let mut olds =
        context.files.iter().filter(|file| file.old_text().contains(class.text())).filter_map(|file| file.old_module());
    !olds.any(|old| old.classes().any(|it| it.text() == class.text()))
}

/// Whether a class has work to do, and no framework can find it by its base.
fn waits_to_be_used<'a>(context: &Context<'a>, class: NodeRef<'a>) -> bool {
    let has_work = || {
        context.new.methods(class, None).iter().any(|it| function::body(it.node).is_some() && it.text() != "main")
            && context.new.methods(class, Some("main")).is_empty()
    };
    let is_plain = class.parent().is_some_and(|it| it.is(Kind::Module))
        && !class.flags().intersects(Flags::EXTENSION | Flags::INTERFACE);
    is_plain
        && (TABLE.installed.matches(class.text()) || (ast::Class::of(class).bases().next().is_none() && has_work()))
}

fn is_private(code: NodeRef<'_>) -> bool {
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

fn has_plain_decorators(code: Node<'_>, entries: &EntryPoints) -> bool {
    let decorators = ast::Decorated::of(code).decorators().map(|it| ast::Decorator::of(it).expression());
    let mut names = decorators.map(|it| ast::Call::cast(it).map_or(it, ast::Call::callee));
    names.all(|name| entries.plain_decorators.matches(name.text()))
}

/// Whether the language, a framework or a base class may call a function that no code names.
fn is_called_from_outside<'a>(context: &Context<'a>, function: NodeRef<'a>, entries: &EntryPoints) -> bool {
    let (view, name) = (&context.new, function::name(function.node).unwrap_or_default());
    let holder = function::holder(function.node);
    let may_override = |class: Node<'a>| {
        let is_hidden = function.has_modifier(Modifiers::PRIVATE) || name.starts_with('#');
        let implements = class.has(Flags::EXTENSION) && ast::Class::of(class).bases().next().is_some();
        let is_inherited =
            || view.lineage(function.at(class))[1..].iter().any(|base| view.method(*base, name).is_some());
        let may_inherit = !class.has(Flags::EXTENSION) && !is_hidden;
        implements
            || class.has(Flags::INTERFACE)
            || (may_inherit && (view.has_outside_base(function.at(class)) || is_inherited()))
    };
    entries.called.matches(name)
        || function.flags().intersects(Flags::CONSTRUCTS | Flags::GETTER)
        || function.modifiers().intersects(Modifiers::OVERRIDE | Modifiers::SETTER)
        || function::body(function.node).is_none()
        || function::is_macro(function.node)
        || function.lineage().any(is_conditional)
        || !has_plain_decorators(function.node, entries)
        || holder.is_some_and(|it| function.parent() != Some(it) || (!it.is(Kind::Let) && !it.lineage().any(|it| it.is(Kind::Export))))
        || function::class_of(function.node).is_some_and(may_override)
        // A new class is judged as a whole, since its methods may be there for a protocol that is not written down.
        || (!is_private(function) && view.owning_class(function).is_some_and(|it| !it.has(Flags::EXTENSION) && is_new_class(context, it)))
}

/// Whether the project around a file has routes or a main program, and is not published for others to import.
fn is_application(context: &Context<'_>, code: NodeRef<'_>, entries: &EntryPoints) -> bool {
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

fn new_unread_parameter<'a>(
    context: &Context<'a>,
    old: Option<NodeRef<'a>>,
    new: NodeRef<'a>,
    entries: &EntryPoints,
) -> Option<NodeRef<'a>> {
    let names = |function: NodeRef<'a>| function::parameters(function.node).flat_map(function::parameter_names);
    let is_new = |name: &Node<'a>| {
        old.is_none_or(|old| names(old).count() < names(new).count() && names(old).all(|it| it.text() != name.text()))
    };
    let may_read = |node: Node<'a>, name: Node<'a>| match node.kind() {
        Kind::Name => (node != name && node.text() == name.text()) || entries.dispatchers.matches(node.text()),
        Kind::String => call::taking(node).is_some() && node.text().contains('{') && node.text().contains(name.text()),
        _ => false,
    };
    // A name beside a rest is there to be left out of it.
    let is_omitted = |name: &Node<'a>| {
        name.ancestors().nth(1).is_some_and(|it| it.is(Kind::Record) && it.children().any(|it| it.is(Kind::Spread)))
    };
    let mut added = names(new).filter(is_new).filter(|name| !TABLE.customary.matches(name.text()) && !is_omitted(name));
    let unread = added.find(|name| !new.descendants().any(|node| may_read(node, *name)))?;
    context.new.stub(new, &|_| false).is_none().then(|| new.at(unread))
}
