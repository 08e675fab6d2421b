//! Classes and functions that any file may use by their full name, with no import that says where they are.
//!
//! They are found by their declarations. That is right under every autoloader's rules, and for files that are loaded by hand.

use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};
use uphold_db::{FileId, Imported, NodePtr, NodeRef};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{file_name, shared_depth};
use uphold_syntax::{Flags, Kind, Language, Node, TypeRef};

use super::dependencies::Dependency;
use super::resolve::{Definition, Resolver};
use crate::View;
use crate::calls::whole_words;

impl<'a> View<'a> {
    /// The declaration that a full name leads to, if a module's name is one.
    pub(super) fn import_by_name(&self, from: FileId, spelled: &str) -> Option<Arc<Imported>> {
        let language = self.program.language(from)?;
        let is_path = spelled.contains('/') || Language::of_path(spelled) == Some(language);
        let is_name = spelled.contains(language.data().module_separator.as_str()) || is_constant(spelled);
        let parts = (is_name && !is_path).then(|| language.module_parts(spelled))?;
        let declaration = self.autoloadable(from, &parts)?;
        let mut item = Vec::from_iter(holders(declaration.node).map(|each| SmolStr::from(each.text())));
        item.reverse();
        Some(Arc::new(Imported { files: vec![declaration.file], item, is_missing: false }))
    }

    /// The class of a full name. Where a framework supplies the first parts, they may be left out.
    pub(crate) fn class_ending_in(&self, from: FileId, parts: &[SmolStr]) -> Option<NodeRef<'a>> {
        self.autoloadable(from, parts).filter(|found| found.is(Kind::Class)).or_else(|| {
            let namesakes = self.classes_named(parts.last()?).into_iter();
            let fitting = namesakes.filter(|it| !has_open_classes(it.language()) && full_name(*it).ends_with(parts));
            fitting.min_by_key(|class| full_name(*class).len())
        })
    }

    /// Of the declarations with a full name, the one that is nearest to a file.
    fn autoloadable(&self, from: FileId, parts: &[SmolStr]) -> Option<NodeRef<'a>> {
        let (program, name) = (self.program, parts.last().filter(|name| !name.starts_with('$'))?);
        let (language, is_test) = (program.language(from)?, program.has_test_path(from));
        let found = self.memo(("declaration named", language, is_test, parts), || -> Vec<NodePtr> {
            let files = self.files_that_may_declare(language, name);
            let (namesakes, others): (Vec<FileId>, Vec<FileId>) = files
                .iter()
                .filter(|&&file| is_test || !program.has_test_path(file))
                .partition(|&&file| is_named_after(program.path(file), name));
            // A module may be opened in hundreds of files, and any of them will do.
            let in_namesakes =
                Vec::from_iter(namesakes.into_iter().filter_map(|file| self.declarations_in(file, parts).next()));
            let elsewhere = || others.into_iter().find_map(|file| self.declarations_in(file, parts).next());
            let found = if in_namesakes.is_empty() { Vec::from_iter(elsewhere()) } else { in_namesakes };
            found.into_iter().map(NodeRef::ptr).collect()
        });
        let rank =
            |it: &&NodePtr| (!program.has_test_path(it.file), shared_depth(program.path(from), program.path(it.file)));
        found.iter().rev().max_by_key(rank).map(|&declaration| self.code(declaration))
    }

    fn declarations_in<'p>(
        &self,
        file: FileId,
        parts: &'p [SmolStr],
    ) -> impl Iterator<Item = NodeRef<'a>> + use<'a, 'p> {
        let is_free =
            |it: &NodeRef<'a>| function::class_of(it.node).is_none() && function::enclosing(it.node).is_none();
        let declared =
            self.module(file).into_iter().flat_map(move |it| it.classes().chain(it.functions().filter(is_free)));
        declared.filter(move |it| parts.last().is_some_and(|name| name == it.text()) && full_name(*it) == parts)
    }

    /// The files whose text has a name where a class or a free function is declared. None is parsed for this.
    fn files_that_may_declare(&self, language: Language, name: &str) -> Arc<Vec<FileId>> {
        self.memo(("may declare by name", language, name), || {
            let data = language.data();
            let Some(autoload) = data.autoload.as_ref().filter(|_| !data.types().builtins.contains(name)) else {
                return Vec::new();
            };
            let declares = |before: &str| {
                let line = before.rsplit('\n').next().unwrap_or(before);
                let keyword = line.trim_end_matches(|each: char| each.is_alphanumeric() || "_:".contains(each));
                let is_class = |word: &String| keyword.ends_with(' ') && keyword.trim_end().ends_with(word.as_str());
                autoload.function_starts.iter().any(|start| start == line)
                    || data.words.class_keywords.iter().any(is_class)
            };
            let may_declare = |file: &FileId| {
                self.program.language(*file) == Some(language)
                    && self
                        .text(*file)
                        .is_ok_and(|text| whole_words(text.as_str(), name).any(|(before, _)| declares(before)))
            };
            self.mentioning(name).iter().copied().filter(may_declare).collect()
        })
    }

    /// The other declarations that add to a class, and may have a member of this name.
    pub(super) fn reopenings(&self, class: NodeRef<'a>, member: &str) -> Vec<NodeRef<'a>> {
        if !has_open_classes(class.language()) || !class.is(Kind::Class) {
            return Vec::new();
        }
        let found = self.memo(("reopenings", class.ptr(), member), || -> Vec<NodePtr> {
            let (class, program) = (self.code(class.ptr()), self.program);
            let (files, name) = (self.files_that_may_declare(class.language(), class.text()), full_name(class));
            let counts =
                |file: &FileId| (*file == class.file || !program.has_test_path(*file)) && self.mentions(*file, member);
            let all = files.iter().copied().filter(counts).flat_map(|file| self.declarations_in(file, &name));
            all.filter(|other| *other != class && other.is(Kind::Class)).map(NodeRef::ptr).collect()
        });
        found.iter().map(|&other| self.code(other)).collect()
    }

    /// The classes that a file names without importing them.
    pub(super) fn autoloaded_dependencies(&self, module: NodeRef<'a>) -> Vec<Dependency> {
        let (language, mut found) = (module.language(), Vec::<Dependency>::new());
        let is_root = |node: &Node<'a>| {
            // An import of a namespace does not say which of its classes are used.
            let starts_a_path = node.parent().is_some_and(|it| it.is(Kind::Member) && it.has(Flags::PATH));
            let is_imported = || module.outline.is_imported(node.text()) && !starts_a_path;
            node.is(Kind::Name)
                && is_constant(node.text())
                && !node.has(Flags::BINDS)
                && !is_imported()
                && !node.parent().is_some_and(|parent| parent.is(Kind::Import))
        };
        for root in module.descendants().filter(is_root) {
            let longer = root.ancestors().take_while(|each| each.is(Kind::Member) && each.has(Flags::PATH));
            let paths = Vec::from_iter(std::iter::once(root).chain(longer).map(|path| module.at(path)));
            let whole = paths[paths.len() - 1];
            let spelled = call::dotted(whole.node).replace('.', &language.data().module_separator);
            if found.iter().any(|known| known.spelled == spelled) {
                continue;
            }
            let class = |path: &NodeRef<'a>| {
                if let Definition::Class(class) = self.resolve(*path) { Some(class) } else { None }
            };
            let written = language.module_parts(&spelled);
            let (parts, files) = match paths.iter().rev().find_map(class) {
                Some(class) if class.file == module.file => continue,
                Some(class) => (full_name(class), vec![class.file]),
                None => (written, Vec::new()),
            };
            // `Net::HTTP` is what `require "net/http"` brings, wherever that stands.
            let required = (files.is_empty() && has_open_classes(language))
                .then(|| parts.iter().map(|part| snake_case(part)).collect());
            found.extend(required.map(|parts| Dependency {
                at: whole.ptr(),
                spelled: spelled.clone(),
                parts,
                files: Vec::new(),
            }));
            found.push(Dependency { at: whole.ptr(), spelled, parts, files });
        }
        found
    }
}

impl<'a> Resolver<'_, 'a> {
    /// A class or a function of the top level, where no import or namespace stands between files.
    pub(super) fn autoloaded(&mut self, at: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let view = self.view;
        let declaration = has_open_classes(at.language()).then(|| view.autoloadable(at.file, &[name.into()]))??;
        Some(self.declared(declaration))
    }

    /// A constant that another file declares inside a class.
    pub(super) fn autoloaded_member(&mut self, class: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let view = self.view;
        if !has_open_classes(class.language()) || !is_constant(name) {
            return None;
        }
        let parts = [full_name(class), vec![name.into()]].concat();
        if let Some(nested) = view.autoloadable(class.file, &parts) {
            return Some(self.declared(nested));
        }
        let has_no_lower_case = !name.contains(char::is_lowercase);
        let others = if has_no_lower_case { view.reopenings(class, name) } else { Vec::new() };
        others.into_iter().find_map(|other| view.declared_field(other, name)).map(|field| self.written(field))
    }
}

pub(super) fn has_open_classes(language: Language) -> bool {
    language.data().autoload.as_ref().is_some_and(|autoload| autoload.open_classes)
}

/// Whether a call's receiver is a class, if that is plain to see, where a class and its objects may have methods of one name.
pub(super) fn is_on_a_class(call: NodeRef<'_>) -> Option<bool> {
    has_open_classes(call.language()).then(|| match call::receiver(call.node) {
        Some(object) if !super::is_receiver(call.at(object)) => ast::last_name(object).is_some_and(is_constant),
        _ => call.ancestors().filter(|each| each.is(Kind::Function)).last().is_none_or(|it| it.has(Flags::STATIC)),
    })
}

/// Whether a class is declared as `Outer::Name`, so that `Name` alone is another.
pub(super) fn is_declared_by_path(declaration: NodeRef<'_>) -> bool {
    declaration.is(Kind::Class) && has_open_classes(declaration.language()) && declaration.written_type().is_some()
}

fn is_constant(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

/// A declaration, and the classes around it, innermost first.
fn holders(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(declaration).chain(declaration.ancestors().filter(|each| each.is(Kind::Class)))
}

/// The namespace that a declaration stands in, the classes around it, and its own name.
fn full_name(declaration: NodeRef<'_>) -> Vec<SmolStr> {
    let language = declaration.language();
    let namespaces = declaration.imports().filter(|it| it.has(Flags::INERT) && it.id() < declaration.id());
    let namespace = namespaces.map(|it| language.module_parts(it.text())).rfind(|parts| !parts.is_empty());
    let mut parts = Vec::new();
    for holder in holders(declaration.node) {
        match holder.written_type() {
            Some(TypeRef::Named { path, .. }) if holder.is(Kind::Class) => {
                parts.extend(path.rsplit('.').map(SmolStr::from))
            }
            _ => parts.push(holder.text().into()),
        }
    }
    namespace.into_iter().flatten().chain(parts.into_iter().rev()).collect()
}

fn is_named_after(path: &str, name: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    stem.replace('_', "").eq_ignore_ascii_case(&name.replace('_', ""))
}

fn snake_case(name: &str) -> SmolStr {
    let mut characters = name.char_indices().skip(1);
    match characters.find(|(at, each)| each.is_uppercase() && name[..*at].ends_with(char::is_lowercase)) {
        Some((at, _)) => format_smolstr!("{}_{}", name[..at].to_lowercase(), snake_case(&name[at..])),
        None => name.to_lowercase().into(),
    }
}
