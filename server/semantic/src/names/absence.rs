//! Names that surely do not exist. That a name does not resolve says less, since it may come from code that is not read.

use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Flags, Kind, Node};

use super::module_word;
use super::modules::submodule;
use super::resolve::{Definition, Resolver};
use super::types::Head;
use crate::View;

impl<'a> View<'a> {
    /// Whether nothing in the repository, and no import, gives a bare name a meaning at a node. The language still may.
    pub fn is_undeclared(&self, at: NodeRef<'a>, name: &str) -> bool {
        let unit = function::unit_of(at.node);
        // The outline knows neither the members of classes nor every way in which a binding leaves its block.
        let may_be_seen = |node: Node<'a>| {
            declares(node, name) && (at.outline.variable(node).is_none() || function::unit_of(node) == unit)
        };
        let may_inherit = |class: Node<'a>| {
            class.is(Kind::Class) && at.language().data().implicit_receiver && self.has_outside_base(at.at(class))
        };
        at.outline.variable_at(name, at.node).is_none()
            && Resolver::new(self, at).name(at, name) == Definition::Unknown
            && !at.lineage().flat_map(Node::type_parameters).any(|parameter| parameter.name == name)
            && !at.ancestors().any(may_inherit)
            && !self.may_offer(at.file, name, false, &mut Vec::new())
            && !at.root().descendants().any(|node| !node.is(Kind::Member) && may_be_seen(node))
            && self.host(at.file).is_none_or(|host| !host.includes)
    }

    /// The name that is not there when `from` takes `name` from one of the repository's modules: that name, or one on
    /// the way to it.
    pub fn missing_export(&self, from: FileId, spelled: &str, name: &str) -> Option<SmolStr> {
        let (language, imported) = (self.program.language(from)?, self.import(from, spelled));
        let name = imported.item.first().map_or(name, SmolStr::as_str);
        let is_package = |file: &FileId| {
            let stem = file_name(self.program.path(*file)).split('.').next();
            language.data().module_separator == "." && stem == language.data().words.folder_module.as_deref()
        };
        let may_be_part =
            imported.files.iter().any(is_package) && !self.import(from, &submodule(language, spelled, name)).is_missing;
        // A library and a program may share a folder, and a file there may belong to either.
        let is_root = |file: &FileId| {
            language.data().project().modules.roots.iter().any(|it| *it == module_word(self.program.path(*file)))
        };
        let twins = imported
            .files
            .iter()
            .copied()
            .filter(is_root)
            .flat_map(|root| self.program.in_folder(folder_of(self.program.path(root))));
        let mut files = imported.files.iter().copied().chain(twins.filter(is_root));
        let is_offered = files.any(|file| self.may_offer(file, name, true, &mut Vec::new()));
        (!imported.files.is_empty() && !is_offered && !may_be_part).then(|| name.into())
    }

    /// Whether a file may have a name at its top level: for other files, or else for its own code.
    fn may_offer(&self, file: FileId, name: &str, to_others: bool, seen: &mut Vec<FileId>) -> bool {
        let Some(data) = self.program.language(file).map(|language| language.data()) else { return true };
        let is_entered = !seen.is_empty() || to_others;
        if seen.contains(&file) || (is_entered && !data.reexports && !self.has_word(file, name)) {
            return false;
        }
        seen.push(file);
        // A framework gives a component names and exports of its own.
        let is_whole = |module: &NodeRef<'a>| self.is_sound(file) && module.node.file().container().is_none();
        let Some(module) = self.module(file).ok().filter(is_whole) else { return true };
        let is_exported = || {
            let has_default = || module.exports().any(|export| export.text() == "default");
            let names =
                own_exports(module).filter(|names| !names.is_empty() || has_default() || module.imports().count() > 0);
            names.is_none_or(|names| names.contains(&name) || (name == "default" && has_default()))
        };
        let is_own = match data.project().calls.explicit_exports {
            true => to_others && is_exported(),
            false => module.outline.variable_at(name, module.node).is_some(),
        };
        let mut wildcards = module.imports().filter(|import| import.has(Flags::WILDCARD));
        is_own
            || wildcards.any(|import| (data.reexports || !is_entered) && self.may_bring(import, name, seen))
            || (!data.project().calls.explicit_exports && may_make(module, name))
    }

    fn may_bring(&self, wildcard: NodeRef<'a>, name: &str, seen: &mut Vec<FileId>) -> bool {
        let imported = self.import(wildcard.file, wildcard.text());
        let is_capital = |name: &str| name.starts_with(char::is_uppercase);
        let is_of_classes = wildcard.language().data().paths_as_members && !wildcard.text().split('.').any(is_capital);
        let files = match imported.files.is_empty() {
            true if is_of_classes && !is_capital(name) => return false,
            true if is_of_classes && wildcard.has(Flags::INERT) => {
                let neighbours = self.program.in_folder(folder_of(wildcard.path));
                neighbours.filter(|&file| self.program.language(file).is_some()).collect()
            }
            false if imported.item.is_empty() => imported.files.clone(),
            _ => return true,
        };
        files.into_iter().any(|file| self.may_offer(file, name, true, seen))
    }

    /// The class that an expression names or is an object of. Unlike [`Self::resolve`], it sees through no wrapper.
    pub fn evident_class(&self, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let value = Resolver::new(self, code).evaluate(code);
        let is_class_literal = code.language().data().types().class_literal.as_deref() == Some(code.text());
        match (value.head(), &value) {
            _ if is_class_literal => None,
            (Some(Head::Class(class)), _) | (None, &(Definition::Class(class) | Definition::Instance(class))) => {
                Some(class)
            }
            _ => None,
        }
    }

    /// The classes whose members an object of a class may have: its bases, and without a checker its subclasses' too.
    pub fn family(&self, class: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let parts = class.classes().filter(|other| other.text() == class.text());
        let is_dynamic = class.language().data().functions_are_objects || class.language().data().autoload.is_some();
        let subtypes = if is_dynamic { self.subtypes(class) } else { Vec::new() };
        parts.chain(subtypes).flat_map(|each| self.lineage(each)).collect()
    }

    /// Whether a class has a member, or its code could give it one.
    pub fn may_have_member(&self, class: NodeRef<'a>, name: &str) -> bool {
        let data = class.language().data();
        let fallbacks = &data.project().calls.fallbacks;
        let may_add = |node: Node<'a>| match node.kind() {
            Kind::Function | Kind::Name | Kind::Member if fallbacks.iter().any(|it| it == node.text()) => true,
            Kind::Member if node.text() == "__dict__" || data.words.mergers.contains(&call::dotted(node)) => true,
            Kind::String => node.text() == name && (data.functions_are_objects || data.autoload.is_some()),
            Kind::Call => call::is_item_macro(node),
            Kind::Name if node.text().starts_with('$') && data.modules().macros.is_some() => true,
            // A local variable of the same name says nothing about a member.
            Kind::Member => declares(node, name),
            _ => {
                declares(node, name)
                    && class
                        .outline
                        .variable(node)
                        .is_none_or(|it| !it.is_local() || it.parameter().is_some_and(|it| it.has(Flags::FIELD)))
            }
        };
        // An index signature is not in the neutral form.
        let is_indexed = data.members_by_index && ["string]:", "number]:"].iter().any(|it| class.source().contains(it));
        let is_alias = class.written_type().is_some() && !class.has(Flags::EXTENSION);
        is_indexed
            || is_alias
            || class.is_broken()
            || class.ancestors().any(|it| function::is_macro(it) || call::is_item_macro(it))
            || Resolver::new(self, class).class_member(class, name).is_some()
            || ast::Class::of(class)
                .bases()
                .any(|base| ast::Type::cast(base).and_then(ast::Type::path).is_some_and(|it| it.text() == name))
            || class.descendants().any(may_add)
    }
}

/// Whether a node declares a name, or assigns to it.
fn declares(node: Node<'_>, name: &str) -> bool {
    let is_target = || {
        let assigned = ast::declarer(node).and_then(ast::assignment);
        assigned.is_some_and(|(target, _)| target.contains(node))
    };
    node.text() == name
        && match node.kind() {
            Kind::Function | Kind::Class | Kind::Namespace => true,
            Kind::Name | Kind::Member => node.has(Flags::BINDS) || is_target(),
            _ => false,
        }
}

/// Whether a module's code may make a name that its top level does not declare.
fn may_make(module: NodeRef<'_>, name: &str) -> bool {
    let data = module.language().data();
    let is_fallback = |node: Node<'_>| data.project().calls.fallbacks.iter().any(|it| it == node.text());
    module.descendants().any(|node| match node.kind() {
        Kind::Function => is_fallback(node) && !function::is_method(node),
        Kind::Call if data.functions_are_objects => {
            let (callee, reflection) = (call::dotted(call::callee(node)), &data.reflection);
            let is_at_top = function::enclosing(node).is_none() && is_fallback(call::callee(node));
            is_at_top
                || reflection.evaluates.contains(&callee)
                || ["globals", "locals", "vars"].contains(&callee.as_str()) && call::arguments(node).next().is_none()
        }
        Kind::Call => call::is_item_macro(node),
        // A derived type is named by an attribute, or after the type that it is derived from.
        Kind::Decorator => data.modules().macros.is_some() && node.descendants().any(|it| it.text() == name),
        Kind::Class => {
            data.modules().macros.is_some()
                && name.contains(node.text())
                && ast::Class::of(node).decorators().next().is_some()
        }
        // An assignment to a global, a macro, or an item of a block of foreign functions.
        Kind::Name => declares(node, name) && module.outline.variable(node).is_none() && !node.has(Flags::BINDS),
        _ => false,
    }) || module.functions().any(|it| {
        it.text().trim_end_matches('!') == name
            && (function::is_macro(it.node) || function::body(it.node).is_none() && !function::is_method(it.node))
    })
}

/// All that a module exports by name. `None` if that is not plain to see.
pub fn exported_names(module: NodeRef<'_>) -> Option<Vec<&str>> {
    own_exports(module).filter(|_| !module.imports().any(|import| import.has(Flags::WILDCARD)))
}

/// The same, without what it passes on whole.
fn own_exports(module: NodeRef<'_>) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    for item in module.children().filter(|item| item.has(Flags::PUBLIC)) {
        match item.kind() {
            Kind::Import => names.push(ast::local_name(item)),
            Kind::Let => names
                .extend(ast::Let::of(item).target().descendants().filter(|it| it.has(Flags::BINDS)).map(Node::text)),
            _ => names.push(item.text()),
        }
    }
    for export in module.exports() {
        let value = ast::Export::of(export).value();
        match export.text() {
            "default" if is_assigned(export.node) => {
                let entries = value.children().skip(1);
                let is_keyed = |entry: Node<'_>| ast::Pair::cast(entry).is_some_and(|it| it.key().is(Kind::String));
                (value.is(Kind::Record) && entries.clone().all(is_keyed)).then_some(())?;
                names.extend(entries.filter_map(ast::key_text));
            }
            // What is exported where it is declared, and as the default, has no other name.
            "default" => {
                let declared = module.children().find(|it| it.has(Flags::PUBLIC) && it.span() == export.span());
                names.retain(|name| declared.is_none_or(|it| it.text() != *name));
            }
            name => names.push(name),
        }
    }
    let hands_them_on = module.descendants().any(|each| ast::last_name(each) == Some("exports") && !is_export(each));
    (!hands_them_on && module.node.file().errors().is_empty() && module.node.file().container().is_none())
        .then_some(names)
}

/// Whether an export replaces the module's whole value, so that its members are the exports.
pub(super) fn is_assigned(export: Node<'_>) -> bool {
    let head = export.source().split_whitespace().nth(1);
    head != Some("default") && head != Some("{")
}

/// The `exports` in `exports.name`, as opposed to the object being passed to code that may add to it.
fn is_export(object: Node<'_>) -> bool {
    object.parent().is_some_and(|parent| parent.is(Kind::Member))
}
