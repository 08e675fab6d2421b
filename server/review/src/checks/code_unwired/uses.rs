//! Where a name is used. Nearly anything that is spelled like it counts, so that no use is missed.

use uphold_db::{FileId, NodeRef};
use uphold_diff::declaration;
use uphold_semantic::names::{Definition, is_handed_on, module_word};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Flags, Kind, Node};

use super::EntryPoints;
use super::exposure::{is_packaged, is_private, name_of};
use crate::code::is_local;
use crate::context::Context;
use crate::words::identifiers;

pub enum Users {
    None,
    Tests,
}

pub struct Uses<'c, 'a> {
    context: &'c Context<'a>,
    declared: NodeRef<'a>,
    name: &'a str,
    entries: &'c EntryPoints,
}

impl<'c, 'a> Uses<'c, 'a> {
    pub(super) fn of(context: &'c Context<'a>, declared: NodeRef<'a>, entries: &'c EntryPoints) -> Self {
        Uses { context, declared, name: name_of(declared), entries }
    }

    /// Who uses it, unless the product may.
    pub fn none_but_tests(&self) -> Option<Users> {
        let mut users = Users::None;
        for found in self.all() {
            if !self.context.is_test(found) {
                return None;
            }
            users = Users::Tests;
        }
        (!self.may_be_reached_unnamed()).then_some(users)
    }

    /// Whether it is called, and has no need to fit the type of a callback or the parameters of a namesake.
    pub fn are_only_calls(&self) -> bool {
        let mut uses = self.all().peekable();
        let namesakes = || self.context.new.functions_named(self.name, self.declared).len();
        uses.peek().is_some() && uses.all(|found| call::of_callee(found.node).is_some()) && namesakes() <= 1
    }

    /// Those in its own file come first, since they need no search.
    fn all(&self) -> impl Iterator<Item = NodeRef<'a>> {
        let (view, home, name) = (&self.context.new, self.declared, self.name);
        let is_unshared = is_private(home) && home.language().data().project().calls.explicit_exports;
        let others = std::iter::once_with(move || match () {
            _ if is_unshared => Vec::new(),
            _ if is_packaged(home) => self.mentioning_in_package(),
            _ => view.mentioning(name).to_vec(),
        });
        let is_callable = move |file: &FileId| {
            *file != home.file && view.program.language(*file).is_some_and(|it| it.interoperates_with(home.language()))
        };
        let files = std::iter::once(home.file).chain(others.flatten().filter(is_callable));
        let modules = files.filter_map(|file| view.module(file).ok());
        modules.flat_map(move |module| {
            let nodes = module.node.descendants().filter(move |node| self.is_use(module.at(*node)));
            nodes.map(move |node| module.at(node))
        })
    }

    /// A package that is not private to one folder has a folder of its name under each source root.
    fn mentioning_in_package(&self) -> Vec<FileId> {
        let (view, home) = (&self.context.new, folder_of(self.declared.path));
        let is_alike = |file: &FileId| file_name(folder_of(view.program.path(*file))) == file_name(home);
        let mut files = match is_private(self.declared) {
            true => Vec::from_iter(view.program.in_folder(home)),
            false => Vec::from_iter(view.program.sources().filter(is_alike)),
        };
        view.index(&files);
        files.retain(|&file| view.program.language(file).is_some() && view.mentions(file, self.name));
        files
    }

    fn is_use(&self, code: NodeRef<'a>) -> bool {
        let (name, is_home) = (self.name, code.file == self.declared.file);
        let is_named = match code.kind() {
            Kind::Name | Kind::Member => code.text() == name && !code.has(Flags::BINDS) && !self.is_namesake(code),
            Kind::Type => code.text().contains(name) && identifiers(code.text()).any(|it| it == name),
            Kind::String => refers_to(code.text(), name) && !ast::is_statement(code.node) && !is_new_key(code.node),
            // An interface asks for it.
            Kind::Function => {
                code.text() == name && function::class_of(code.node).is_some_and(|it| it.has(Flags::INTERFACE))
            }
            Kind::Other => code.is_broken(),
            _ => false,
        };
        let is_receiver_type = || code.lineage().any(|it| it.has(Flags::RECEIVER));
        if !is_named
            || is_receiver_type()
            || (is_home && (declaration(self.declared.node).contains(code.node) || is_in_export(code.node)))
        {
            return false;
        }
        // An import is no use, unless it passes the name on or changes it.
        let import = code.parent().and_then(ast::Import::cast);
        let is_selected = |pair: ast::Pair<Node<'_>>| pair.value().has(Flags::BINDS) && pair.value().text() == name;
        let is_passed_on = |import: ast::Import<Node<'_>>| {
            let passes_on_in = code.language().data().project().modules.passes_on_in.as_deref();
            import.has(Flags::PUBLIC) && passes_on_in.is_none_or(|stem| code.path.contains(stem))
        };
        import.is_none_or(|it| is_passed_on(it) || it.local().is_none_or(|local| local.text() != name))
            && !code.parent().and_then(ast::Pair::cast).is_some_and(is_selected)
    }

    /// Whether something that is spelled alike is plainly a variable, or a member of an object where this is none.
    fn is_namesake(&self, code: NodeRef<'a>) -> bool {
        let Some(member) = ast::Member::cast(code) else {
            let is_imported = code.outline.is_imported(self.name);
            return is_local(code) && !is_imported && call::of_callee(code.node).is_none();
        };
        let is_free = self.declared.is(Kind::Function) && !function::is_method(self.declared.node);
        is_free
            && match self.context.new.resolve(member.object()) {
                Definition::Instance(_) | Definition::Outside => true,
                Definition::Value(object) => {
                    object.file != self.declared.file && !object.descendants().any(|it| it.is(Kind::Spread))
                }
                _ => false,
            }
    }

    /// Whether a template, a computed name or foreign code may reach it, or other code takes its module as a whole.
    fn may_be_reached_unnamed(&self) -> bool {
        let (view, home) = (&self.context.new, self.declared);
        let bases = function::class_of(home.node).map(|class| view.lineage(home.at(class))).unwrap_or_default();
        let mut around = bases.into_iter().chain([home]).flat_map(|code| code.root().node.descendants());
        let is_in_module = !is_private(home)
            && home.language().data().functions_are_objects
            && function::class_of(home.node).is_none();
        let is_imported_whole = || {
            let files = view.mentioning(&module_word(home.path));
            let product = files.iter().filter(|&&file| self.context.review.roles.is_product_file(view.program, file));
            product.filter_map(|&file| view.module(file).ok()).flat_map(NodeRef::imports).any(|it| self.takes_whole(it))
        };
        self.context.is_named_outside_code(self.name)
            || around.any(|node| self.computes_a_name(node))
            || home.node.file().text().as_str().contains(&format!("//export {}", self.name))
            || (is_in_module && is_imported_whole())
    }

    fn computes_a_name(&self, node: Node<'a>) -> bool {
        match node.kind() {
            Kind::Call if self.entries.dispatchers.matches(call::callee(node).text()) => {
                ast::Call::of(node).argument(1).is_none_or(|name| !name.is(Kind::String))
            }
            Kind::Index => ast::Index::of(node).object().text() == "this",
            Kind::String if node.text().len() > 2 && node.text().ends_with('_') => self.name.starts_with(node.text()),
            _ => false,
        }
    }

    /// Whether an import of its module is handed on or indexed, or is used at all where this is the default export.
    fn takes_whole(&self, import: NodeRef<'a>) -> bool {
        let home = self.declared;
        let is_default = home.exports().filter(|export| export.text() == "default").any(|export| {
            let value = ast::Export::of(export.node).value();
            value == home.node || value.text() == self.name
        });
        let is_module = |name: Node<'a>| name.text() == "default" || name.text() == module_word(home.path);
        let local = match ast::Import::cast(import.node) {
            Some(it) => it.local().filter(|_| it.imported().is_none_or(is_module)),
            None => Some(import.parent().and_then(ast::assignment).map_or(import.node, |(target, _)| target)),
        };
        let escapes = |it: Node<'a>| {
            is_default
                || is_handed_on(it)
                || it.parent().is_some_and(|it| matches!(it.kind(), Kind::Index | Kind::Spread))
        };
        let is_used = |local: Node<'a>| match local.has(Flags::BINDS) {
            true => import.outline.uses(local).any(escapes),
            false => !local.is(Kind::Record) && escapes(local),
        };
        self.context.new.imported_files(import).contains(&home.file) && local.is_some_and(is_used)
    }
}

/// Whether a name only stands in the list of what its module exports.
fn is_in_export(name: Node<'_>) -> bool {
    let holder = name.ancestors().find(|it| !matches!(it.kind(), Kind::Pair | Kind::Record));
    holder.is_some_and(|it| it.is(Kind::Export))
}

/// Whether a string is a path that ends in a name, or has a call of it.
fn refers_to(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        after.starts_with('(') || (after.is_empty() && (before.is_empty() || before.ends_with(['.', ':', '#'])))
    })
}

/// Whether a string names a field that is being given, as opposed to one that is taken out.
fn is_new_key(string: Node<'_>) -> bool {
    let pair = string.parent().and_then(ast::Pair::cast).filter(|pair| pair.key() == string);
    pair.is_some_and(|pair| !pair.value().descendants().take(2).any(|it| it.has(Flags::BINDS)))
}
