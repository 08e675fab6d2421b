//! Finds the modules, exports and variables that do not exist.

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_semantic::calls::whole_words;
use uphold_semantic::names::Definition;
use uphold_syntax::ast::{self, function};
use uphold_syntax::languages::{Files, folder_of, folders_upwards};
use uphold_syntax::{Extensions, Flags, Kind, Node};

use super::Names;
use crate::code::{is_conditional, is_script, is_target, variable_of};

/// A name that does not exist.
pub struct Absence {
    pub name: String,
    /// Completes a sentence that starts with the name.
    pub problem: String,
}

/// Looks for names in one state.
pub struct Search<'s, 'a> {
    pub view: &'s View<'a>,
    pub(super) names: &'static Names,
}

impl<'a> Search<'_, 'a> {
    pub fn absence(&self, code: NodeRef<'a>) -> Option<Absence> {
        let absence = match code.kind() {
            Kind::Import | Kind::Load => self.of_import(code),
            Kind::Name => self.of_variable(code),
            Kind::Member => self.of_selection(code, ast::Member::of(code).object(), code.node.text()),
            Kind::Pair => self.of_key(code),
            _ => None,
        };
        let absence = absence.or_else(|| self.of_autoloaded_class(code));
        let is_macro = |node: Node<'_>| {
            let name = ast::last_name(ast::Call::cast(node).map_or(node, ast::Call::callee)).unwrap_or_default();
            name.ends_with('!')
                && !node.file().language().data().marks_in_names
                && !(node.is(Kind::Call) && self.names.plain_macros.matches(name))
        };
        let is_attribute = |it: Node<'_>| it.is(Kind::Decorator) && !it.file().language().data().functions_are_objects;
        let is_unread =
            |node: Node<'_>| is_macro(node) || is_attribute(node) || function::is_macro(node) || node.has(Flags::TEST);
        absence.filter(|_| !code.lineage().any(is_unread))
    }

    fn of_import(&self, import: NodeRef<'a>) -> Option<Absence> {
        let (spelled, data) = (import.node.text(), import.language().data());
        let name = ast::Import::cast(import.node).and_then(ast::Import::imported).map(Node::text);
        let imported = self.view.import(import.file, spelled);
        let declares_a_file = import.has(Flags::INERT) && data.modules().tree.is_some() && !import.has(Flags::WILDCARD);
        if imported.is_missing || (declares_a_file && imported.files == [import.file] && !is_conditional(import.node)) {
            return Some(Absence { name: spelled.to_owned(), problem: "is not a module of this project".to_owned() });
        }
        if self.names.ambient_names && !self.is_unheard_of(name.unwrap_or(spelled), import) {
            return None;
        }
        match name {
            Some(class) if data.implicit_receiver && imported.files.is_empty() => {
                let is_missing = self.view.imported_files(import).is_empty() && self.is_own_package(import);
                is_missing.then(|| Absence { name: class.to_owned(), problem: format!("is not in `{spelled}`") })
            }
            Some(name) => self.of_export(import, spelled, name),
            None => self.of_export(import, spelled, imported.item.first().filter(|_| !declares_a_file)?),
        }
    }

    /// Whether no other file has a name, and its own file has it only as a member. Else a library may add it to any type.
    fn is_unheard_of(&self, name: &str, at: NodeRef<'a>) -> bool {
        let is_selected =
            |(before, _): (&str, &str)| before.ends_with('.') || before.ends_with("->") || at.is(Kind::Import);
        !at.has(Flags::WILDCARD)
            && self.view.mentioning(name).iter().all(|file| *file == at.file)
            && (at.is(Kind::Import) || !at.outline.is_imported(name))
            && whole_words(at.node.file().text().as_str(), name).all(is_selected)
    }

    /// Where folders mirror packages: whether one lies in the importer's source root, below where its folders branch.
    fn is_own_package(&self, import: NodeRef<'a>) -> bool {
        let program = self.view.program;
        let depth = program.module_name(import.file).len();
        let Some(root) = folders_upwards(folder_of(import.path)).nth(depth).filter(|_| depth > 0) else { return false };
        let package = format!("{root}/{}", import.text().replace('.', "/"));
        let mut folders = folders_upwards(package.trim_start_matches('/')).take(2).filter(|it| it.len() > root.len());
        folders.find(|folder| program.has_folder(folder)).is_some_and(|folder| {
            let inside =
                program.sources().filter_map(|file| program.path(file).strip_prefix(folder)?.strip_prefix('/'));
            let children: FxHashSet<&str> = inside.filter_map(|path| path.split('/').next()).collect();
            children.len() > 1 || children.iter().any(|child| child.contains('.'))
        })
    }

    fn of_export(&self, at: NodeRef<'a>, spelled: &str, name: &str) -> Option<Absence> {
        let name = self
            .view
            .missing_export(at.file, spelled, name)
            .filter(|it| it == "default" || !self.names.members.matches(it))?;
        let problem = if at.language().data().project().calls.explicit_exports { "exported by" } else { "in" };
        let module = spelled.split(&format!("::{name}")).next().unwrap_or(spelled);
        Some(Absence { name: name.into(), problem: format!("is not {problem} `{module}`") })
    }

    fn of_variable(&self, code: NodeRef<'a>) -> Option<Absence> {
        let (name, parent) = (code.node.text(), code.parent()?);
        if code.has(Flags::BINDS) || parent.is(Kind::Import) || variable_of(code).is_some() {
            return None;
        }
        if code.language().data().words.variable_mark.is_some_and(|mark| name.starts_with(mark)) {
            return self.of_marked_variable(code);
        }
        // The parameters of a receiver's type are not kept, and have short names.
        let is_type = code.ancestors().take(3).any(|it| it.is(Kind::Type));
        let is_exempt = self.names.ambient_names
            || (is_type && (self.names.ambient_types || name.len() <= 2))
            || self.names.predeclared.matches(name)
            || is_no_variable(code.node, parent)
            || is_script(code);
        let is_absent = !is_exempt && self.view.is_undeclared(code, name) && !may_be_package(code, parent);
        is_absent.then(|| Absence { name: name.to_owned(), problem: "is neither declared nor imported".to_owned() })
    }

    /// Where a variable needs no declaration: one that a function reads once, and gives no value in any way.
    fn of_marked_variable(&self, code: NodeRef<'a>) -> Option<Absence> {
        let (name, unit) = (code.node.text(), function::unit_of(code.node));
        let path = code.lineage().take_while(|it| ast::root_of(*it) == code.node).last()?;
        let is_only_read = path.parent().is_some_and(|user| {
            matches!(user.kind(), Kind::Binary | Kind::Template | Kind::Return)
                || ast::assignment(user).is_some_and(|(_, value)| value == path)
        }) || path.is(Kind::Call);
        let is_absent = unit.is(Kind::Function)
            && is_only_read
            && !self.names.predeclared.matches(name)
            && unit.source().matches(name).count() == 1
            && !unit.descendants().any(|it| it.is(Kind::Load) || self.names.variable_makers.matches(it.text()));
        is_absent.then(|| Absence { name: name.to_owned(), problem: "is never given a value".to_owned() })
    }

    pub(super) fn of_selection(&self, at: NodeRef<'a>, object: NodeRef<'a>, name: &str) -> Option<Absence> {
        let is_being_added = is_target(at.node) && at.language().data().functions_are_objects;
        let may_be_a_pointer = || {
            self.names.pointer_members.matches(name) && self.names.pointers.occurs_in(at.node.file().text().as_str())
        };
        if is_being_added || object.cast_type().is_some() || self.names.members.matches(name) || may_be_a_pointer() {
            return None;
        }
        let starts_a_path = at.has(Flags::PATH) && object.is(Kind::Name) && variable_of(object).is_none();
        match self.view.resolve(object) {
            // In an inline module, a relative path does not start from the file.
            _ if at.has(Flags::PATH) && at.ancestors().any(|it| it.is(Kind::Namespace)) => None,
            Definition::Module { .. } | Definition::Unknown
                if starts_a_path && !at.language().data().paths_as_members =>
            {
                self.of_export(at, object.node.text(), name)
            }
            Definition::Module { from, spelled, certain: true } if from == at.file => {
                self.of_export(at, &spelled, name)
            }
            Definition::Class(class) | Definition::Instance(class)
                if self.names.ambient_names && (class.has(Flags::PARTIAL) || !self.is_unheard_of(name, at)) =>
            {
                None
            }
            Definition::Class(_) | Definition::Instance(_) => {
                self.of_class(object, self.view.evident_class(object)?, name)
            }
            _ => None,
        }
    }
}

/// Whether a name is that of a crate, a package that is written in full, an element of HTML or the label of a case.
fn is_no_variable(name: Node<'_>, parent: Node<'_>) -> bool {
    let data = name.file().language().data();
    let is_capital = |node: Node<'_>| node.text().starts_with(char::is_uppercase);
    let is_package = || name.ancestors().take_while(|it| it.is(Kind::Member)).any(is_capital);
    let is_element = || ast::Record::cast(parent).and_then(ast::Record::type_path) == Some(name);
    match parent.kind() {
        Kind::Group => data.implicit_receiver && parent.parent().is_some_and(|it| it.is(Kind::Case)),
        _ if is_capital(name) => false,
        Kind::Member => parent.has(Flags::PATH) || (data.paths_as_members && is_package()),
        _ => data.members_by_index && is_element(),
    }
}

/// Whether a name may be that of an imported package, which need not be named as its path ends.
fn may_be_package(name: NodeRef<'_>, parent: Node<'_>) -> bool {
    let imports = name.imports().filter_map(|import| ast::Import::cast(import.node));
    let mut locals = imports.filter_map(ast::Import::local).filter(|local| local.has(Flags::BINDS));
    name.language().data().extensions == Extensions::Folder
        && parent.is(Kind::Member)
        && locals.any(|local| name.outline.uses(local).next().is_none())
}
