//! Follows imports, exports and re-exports.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};
use uphold_db::{FileId, Imported, NodeRef};
use uphold_syntax::ast;
use uphold_syntax::languages::folder_of;
use uphold_syntax::{Flags, Kind, Language, Scoping};

use super::absence::is_assigned;
use super::module_word;
use super::resolve::{Definition, Resolver};
use crate::View;

/// Whether some code is a name that an import binds, and that no parameter hides.
pub(crate) fn may_be_imported(name: NodeRef<'_>) -> bool {
    name.is(Kind::Name)
        && name.outline.is_imported(name.text())
        && name.outline.variable(name.node).is_none_or(|variable| variable.parameter().is_none())
}

impl View<'_> {
    /// What the file `from` means by a module's name.
    pub fn import(&self, from: FileId, spelled: &str) -> Arc<Imported> {
        let data = self.program.language(from).map(Language::data);
        let Some((data, tree)) = data.and_then(|data| Some((data, data.modules().tree.as_ref()?))) else {
            let imported = self.import_by_path_or_namespace(from, spelled);
            let may_be_name = imported.files.is_empty() && data.is_some_and(|data| data.autoload.is_some());
            return may_be_name.then(|| self.import_by_name(from, spelled)).flatten().unwrap_or(imported);
        };
        let imported =
            self.memo(("import", from, spelled), || self.import_in_tree(from, spelled, tree, &data.module_separator));
        Arc::clone(&imported)
    }

    fn import_by_path_or_namespace(&self, from: FileId, spelled: &str) -> Arc<Imported> {
        let by_path = self.program.import(from, spelled);
        let language =
            self.program.language(from).filter(|it| by_path.files.is_empty() && self.has_declared_namespaces(*it));
        language.and_then(|language| self.import_by_namespace(from, spelled, language)).map_or(by_path, Arc::new)
    }

    /// The files that an `Import` or `Load` brings in: those of the imported name if it is a module, or else those
    /// of the module that it is taken from.
    pub fn imported_files(&self, import: NodeRef<'_>) -> Vec<FileId> {
        let name = ast::imported_name(import.node).filter(|_| !import.language().data().module_separator.contains('/'));
        let part = name.map(|name| self.import(import.file, &submodule(import.language(), import.text(), name)));
        part.filter(|part| !part.files.is_empty())
            .unwrap_or_else(|| self.import(import.file, import.text()))
            .files
            .clone()
    }
}

impl<'a> View<'a> {
    /// The `Import` or `Load` that a callee comes from, if its module looks like the repository's own and is not there.
    pub(crate) fn missing_import(&self, callee: NodeRef<'a>) -> Option<NodeRef<'a>> {
        let root = ast::root_of(callee.node);
        let is_imported = root.is(Kind::Load) || may_be_imported(callee.at(root));
        // Where names are not passed on, only the file's own imports are on the way.
        let has_one = || {
            let is_missing = |import: NodeRef<'a>| self.import(import.file, import.text()).is_missing;
            *self.memo(("has missing import", callee.file), || self.code(callee.ptr()).imports().any(is_missing))
        };
        let may_be_missing = is_imported && (callee.language().data().reexports || has_one());
        let is_module = |code: NodeRef<'a>| {
            let mut resolver = Resolver::new(self, code);
            matches!(resolver.resolve(code), Definition::Module { .. }).then_some(resolver.missing)
        };
        // The members of a class or an object are in no missing module, and finding them reads other files.
        may_be_missing.then(|| is_module(callee.at(root)))??;
        is_module(callee)?
    }

    /// Whether a module spells a name, or can pass on one that it does not.
    fn may_export(&self, file: FileId, name: &str) -> bool {
        let is_open = |module: NodeRef<'a>| {
            module.language().data().modules().macros.is_some()
                || module.imports().any(|import| import.has(Flags::WILDCARD))
                || module.exports().any(|export| export.text() == "default")
        };
        self.has_word(file, name) || *self.memo(("is open", file), || self.module(file).is_ok_and(is_open))
    }

    /// The files whose exports some code has without importing them.
    fn auto_imported_files(&self, at: NodeRef<'a>) -> Arc<Vec<FileId>> {
        self.memo(("auto-imported files", folder_of(at.path), at.language()), || {
            let (program, language) = (self.program, at.language());
            let mut found = Vec::new();
            if language.data().modules().tools.iter().all(|tool| tool.auto_imports.is_empty()) {
                return found;
            }
            for root in std::iter::successors(Some(folder_of(at.path)), |it| (!it.is_empty()).then(|| folder_of(it))) {
                let tools = program.in_folder(root).flat_map(|file| language.tools_of(program.path(file)));
                let folders: Vec<&str> = tools.flat_map(|tool| &tool.auto_imports).map(String::as_str).collect();
                let is_offered = |path: &str| path.split('/').any(|part| folders.contains(&part));
                if !folders.is_empty() {
                    found.extend(
                        program.sources().filter(|&it| program.path(it).strip_prefix(root).is_some_and(is_offered)),
                    );
                }
            }
            found
        })
    }

    /// The function that other files get when they import a name from a module.
    pub fn top_level_function(&self, module: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        if let Some(Definition::Function(function)) = Resolver::new(self, module).exported(module, name) {
            Some(function)
        } else {
            None
        }
    }
}

pub(super) fn submodule(language: Language, module: &str, name: &str) -> SmolStr {
    let separator = language.data().module_separator.as_str();
    format_smolstr!("{module}{}{name}", if module.ends_with(separator) { "" } else { separator })
}

impl<'a> Resolver<'_, 'a> {
    pub fn whole_module(&mut self, from: FileId, spelled: &str) -> Definition<'a> {
        self.spell_import(from, spelled, None);
        let imported = self.view.import(from, spelled);
        match imported.item.split_first() {
            Some((first, rest)) => self.item(&imported.files, first, rest).unwrap_or(Definition::Unknown),
            None => Definition::Module { from, spelled: spelled.into(), certain: true },
        }
    }

    fn spell_import(&mut self, from: FileId, spelled: &str, name: Option<&str>) {
        if let Some(language) = self.view.program.language(from) {
            self.spell(true, || language.module_parts(spelled).into_iter().chain(name.map(SmolStr::from)).collect());
        }
    }

    /// What an `Import` binds, or a `Load` gives.
    pub fn import(&mut self, import: NodeRef<'a>) -> Definition<'a> {
        if !import.has(Flags::INERT) && self.view.import(import.file, import.text()).is_missing {
            self.missing = Some(import);
        }
        let Some(name) = ast::imported_name(import.node) else {
            return self.whole_module(import.file, import.text());
        };
        let is_default = name == "default";
        self.spell_import(import.file, import.text(), Some(name).filter(|_| !is_default));
        match self.module_member(import.file, import.text(), name) {
            // Without a default export, or from outside, the default is the module itself.
            None | Some(Definition::Module { certain: false, .. }) if is_default => {
                Definition::Module { from: import.file, spelled: import.text().into(), certain: true }
            }
            found => found.unwrap_or(Definition::Unknown),
        }
    }

    /// What a later wildcard puts under the name that an import binds, where imports run as statements do.
    pub fn hidden_by_wildcard(&mut self, import: NodeRef<'a>) -> Option<Definition<'a>> {
        if import.language().data().scoping != Scoping::Function {
            return None;
        }
        let name = ast::local_name(import.node);
        let later = import.imports().rev().take_while(|it| it.id() > import.id());
        later.filter(|it| it.has(Flags::WILDCARD)).find_map(|wildcard| {
            let files = self.view.import(wildcard.file, wildcard.text());
            let is_declared = |it: &Definition<'a>| matches!(it, Definition::Function(_) | Definition::Class(_));
            self.item(&files.files, name, &[]).filter(is_declared)
        })
    }

    pub fn module_member(&mut self, from: FileId, spelled: &str, name: &str) -> Option<Definition<'a>> {
        let language = self.view.program.language(from)?;
        let imported = self.view.import(from, spelled);
        let declared = match imported.item.split_first() {
            Some((first, rest)) => {
                self.unspelled(|this| this.item(&imported.files, first, rest)).map(|owner| self.member(owner, name))
            }
            None => self.item(&imported.files, name, &[]),
        };
        if declared.as_ref().is_some_and(|found| *found != Definition::Unknown) {
            return declared;
        }
        let spelled = submodule(language, spelled, name);
        let part = self.view.import(from, &spelled);
        match part.item.split_first() {
            Some((first, rest)) if imported.files != part.files => self.item(&part.files, first, rest),
            None if !part.files.is_empty() => Some(Definition::Module { from, spelled, certain: true }),
            None if imported.files.is_empty() => Some(Definition::Module { from, spelled, certain: false }),
            _ => declared,
        }
    }

    /// A top-level name of one of some files, and then members of it.
    fn item(&mut self, files: &[FileId], name: &str, members: &[SmolStr]) -> Option<Definition<'a>> {
        let view = self.view;
        let candidates = files.iter().filter(|&&file| files.len() == 1 || view.mentions(file, name));
        let mut unparsed = None;
        let found = candidates.into_iter().find_map(|&file| {
            let module = view.module(file).ok();
            unparsed = unparsed.or((!view.is_sound(file) && view.mentions(file, name)).then_some(file));
            self.exported(module?, name)
        });
        let found = found.or(unparsed.map(Definition::Unparsed))?;
        Some(members.iter().fold(found, |owner, member| self.member(owner, member)))
    }

    fn exported(&mut self, module: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        // `from . import x` in a package's own file asks for the submodule, not for itself.
        let lookup = (module.file, SmolStr::from(name));
        if !self.view.may_export(module.file, name) || self.out_of_steps() || self.exporting.contains(&lookup) {
            return None;
        }
        self.exporting.push(lookup);
        let found = self.find_export(module, name);
        self.exporting.pop();
        found
    }

    fn find_export(&mut self, module: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let export = |name: &str| module.exports().rev().find(|export| export.text() == name);
        // Assigning to the whole of a module's value replaces what earlier assignments put into it.
        let is_replaced = |named: &NodeRef<'a>| {
            export("default").is_some_and(|whole| {
                whole.id() > named.id() && is_assigned(whole.node) && ast::Export::of(whole).value().is(Kind::Record)
            })
        };
        if let Some(export) = export(name).filter(|named| !is_replaced(named)) {
            return Some(self.value_of_export(export));
        }
        let mut imports = module.imports();
        let is_passed_on = |import: &NodeRef<'a>| {
            let local = ast::Import::cast(*import).and_then(ast::Import::local);
            local.is_some_and(|local| local.text() == name && !local.has(Flags::BINDS))
        };
        if let Some(import) = imports.find(is_passed_on) {
            return Some(self.import(import));
        }
        let from_default = export("default").map(|default| {
            let owner = self.unspelled(|this| this.value_of_export(default));
            let owner = self.erased(owner);
            self.member(owner, name)
        });
        from_default
            .filter(|found| !matches!(found, Definition::Unknown | Definition::Outside))
            .or_else(|| module.outline.variable_at(name, module.node).map(|variable| self.variable(module, variable)))
            .or_else(|| self.view.macro_item(module.file, None, name).map(|item| self.written(item)))
            .or_else(|| self.qualified_definition(module, name))
            .or_else(|| self.through_wildcards(module, name, true))
    }

    /// A name that its file does not declare itself: a macro does, a wildcard brings it in, or the file is included
    /// in one that has it.
    pub fn undeclared(&mut self, at: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let view = self.view;
        let declared = view.macro_item(at.file, None, name).map(|item| self.written(item));
        let declared = declared.or_else(|| self.autoloaded(at, name));
        let imported = declared.or_else(|| self.through_wildcards(at, name, false));
        imported.or_else(|| self.in_namespaces(at, name)).or_else(|| self.auto_imported(at, name)).or_else(|| {
            let host = view.host(at.file).filter(|host| host.includes && !self.out_of_steps())?;
            Some(self.name(view.module(host.file).ok()?, name))
        })
    }

    /// A name that a framework gives to every file of its project.
    fn auto_imported(&mut self, at: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let view = self.view;
        let files = view.auto_imported_files(at);
        let mut modules = files.iter().filter(|&&file| file != at.file).filter_map(|&file| {
            let is_default = module_word(view.program.path(file)) == name;
            Some((view.has_word(file, name) || is_default).then(|| view.module(file).ok())??).map(|it| (it, is_default))
        });
        modules.find_map(|(module, is_default)| {
            let is_public =
                |variable: ast::Variable<'a>| variable.declaration.lineage().any(|it| it.has(Flags::PUBLIC));
            let is_exported = module.outline.variable_at(name, module.node).is_some_and(is_public)
                || module.exports().any(|export| export.text() == name);
            match is_exported {
                true => self.exported(module, name),
                false => is_default.then(|| self.exported(module, "default"))?,
            }
        })
    }

    fn value_of_export(&mut self, export: NodeRef<'a>) -> Definition<'a> {
        let value = ast::Export::of(export).value();
        // An export may stand above the declaration that it names.
        if value.is(Kind::Name) { self.name(value.root(), value.text()) } else { self.resolve(value) }
    }

    /// A name that one of a file's wildcard imports brings in. With `passed_on`, only those that it re-exports.
    pub fn through_wildcards(&mut self, at: NodeRef<'a>, name: &str, passed_on: bool) -> Option<Definition<'a>> {
        let imports = at.imports();
        let wildcards =
            imports.filter(|import| import.has(Flags::WILDCARD) && (!passed_on || import.has(Flags::PUBLIC)));
        let lacking = self.view.namespaces_without(at, name);
        wildcards.into_iter().find_map(|import| {
            let lacks_it = lacking.contains(&import.ptr());
            let found = if lacks_it { None } else { self.module_member(at.file, import.text(), name) };
            let is_outside = lacks_it || matches!(found, Some(Definition::Module { certain: false, .. }));
            // The name may come from any outside module that is imported whole.
            if (is_outside && !import.has(Flags::INERT)) || (found.is_some() && !is_outside) {
                self.spell_import(at.file, import.text(), Some(name));
            }
            found.filter(|_| !is_outside)
        })
    }

    /// What is called when a module itself is: its default export.
    pub fn default_export(&mut self, from: FileId, spelled: &str) -> Option<Definition<'a>> {
        let imported = self.view.import(from, spelled);
        self.item(&imported.files, "default", &[])
    }
}
