//! Finds declarations by their namespace, in languages where a path does not tell it.
//!
//! A name is looked for in the files that mention it, and only those whose text may declare it are parsed.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use uphold_db::{FileId, Imported, NodePtr, NodeRef, namespace_word};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{folder_of, folders_upwards};
use uphold_syntax::{Flags, Kind, Language, Modifiers, Node};

use super::module_word;
use super::resolve::{Definition, Resolver};
use crate::View;
use crate::calls::whole_words;

/// Something that a file declares at its top level, or an extension method of one of its classes.
#[derive(Clone)]
pub(super) struct Declared {
    pub name: SmolStr,
    /// With dots between its parts.
    pub namespace: SmolStr,
    pub at: NodePtr,
}

/// Says which namespace the declarations after it are in.
pub(super) fn is_heading(item: Node<'_>) -> bool {
    item.is(Kind::Import) && item.has(Flags::WILDCARD) && item.has(Flags::INERT)
}

pub(super) fn dotted(module: &str) -> SmolStr {
    module.replace("::", ".").trim_matches('.').into()
}

/// How many folders two paths share.
pub(super) fn nearness(left: &str, right: &str) -> usize {
    folder_of(left).split('/').zip(folder_of(right).split('/')).take_while(|(left, right)| left == right).count()
}

impl<'a> View<'a> {
    /// Whether code in a language can use declarations that no path leads to.
    pub(super) fn has_declared_namespaces(&self, language: Language) -> bool {
        self.program.languages().iter().any(|it| it.interoperates_with(language) && it.data().declared_namespaces)
    }

    /// Whether some file says that it is in a namespace, or in one inside it.
    pub fn is_namespace(&self, name: &str) -> bool {
        self.mentioning(name).iter().any(|&file| {
            let keyword = self.program.language(file).and_then(|it| it.data().words.namespace_keyword.as_deref());
            keyword.zip(self.text(file).ok()).is_some_and(|(keyword, text)| {
                whole_words(text.as_str(), name).any(|(before, _)| before.trim_end().ends_with(keyword))
            })
        })
    }

    pub(super) fn declared_in(&self, file: FileId) -> Arc<Vec<Declared>> {
        self.memo(("declared in", file), || {
            let (mut found, mut namespace) = (Vec::new(), SmolStr::default());
            let Ok(module) = self.module(file) else { return found };
            for item in module.children() {
                let mut add = |node: Node<'a>, name: &str, namespace: &str| {
                    found.push(Declared { name: name.into(), namespace: namespace.into(), at: module.at(node).ptr() });
                };
                let own = if item.has(Flags::MACRO) { "" } else { namespace.as_str() };
                match item.kind() {
                    _ if is_heading(item) => namespace = dotted(item.text()),
                    Kind::Function => add(item, item.text(), own),
                    Kind::Let => add(item, ast::Let::of(item).target().text(), own),
                    Kind::Class => {
                        add(item, item.text(), own);
                        for member in ast::Class::of(item).members().filter(|it| it.is(Kind::Function)) {
                            if member.has(Flags::EXTENSION) {
                                add(member, member.text(), own);
                            } else if item.has(Flags::EXTENSION) {
                                // What stands before its name may be a namespace, and no class.
                                add(member, member.text(), &dotted(&format!("{own}.{}", item.text())));
                            }
                        }
                    }
                    _ => {}
                }
            }
            found
        })
    }

    /// All that is declared under a name, in any namespace, by code that a language can use.
    pub(super) fn declared_as(&self, name: &str, language: Language) -> Arc<Vec<Declared>> {
        self.memo(("declared as", name, language), || {
            let may_declare = |file: &FileId| {
                let Some(own) = self.program.language(*file).filter(|it| it.interoperates_with(language)) else {
                    return false;
                };
                self.text(*file).is_ok_and(|text| {
                    whole_words(text.as_str(), name).any(|(before, after)| own.may_declare(before, after))
                })
            };
            let files: Vec<FileId> =
                self.may_declare_in_namespace(name, language).into_iter().filter(may_declare).collect();
            self.prefetch(&files);
            let named = |file| Vec::from_iter(self.declared_in(file).iter().filter(|it| it.name == name).cloned());
            files.into_iter().flat_map(named).collect::<Vec<_>>()
        })
    }

    /// The files to search for a name. Where paths tell the namespaces, only one that is named after it declares it.
    fn may_declare_in_namespace(&self, name: &str, language: Language) -> Vec<FileId> {
        let mut files = self.mentioning_in(name, |it| it.interoperates_with(language) && it.data().declared_namespaces);
        // A language whose paths tell its namespaces has found its own by then.
        if language.data().declared_namespaces {
            files.extend(self.files_by_module_word(language).get(name).into_iter().flatten());
        }
        files
    }

    /// The files that a language can use, in the languages whose paths tell their namespaces.
    fn files_by_module_word(&self, language: Language) -> Arc<FxHashMap<SmolStr, Vec<FileId>>> {
        self.memo(("files by module word", language), || {
            let is_by_path = |other: Language| other.interoperates_with(language) && !other.data().declared_namespaces;
            let mut files = FxHashMap::<SmolStr, Vec<FileId>>::default();
            for file in self.program.files().filter(|&file| self.program.language(file).is_some_and(is_by_path)) {
                files.entry(module_word(self.program.path(file))).or_default().push(file);
            }
            files
        })
    }

    /// Whether the file `from` can use a declaration. Test doubles are no part of the product.
    pub(super) fn is_offered(&self, declaration: NodeRef<'a>, from: FileId) -> bool {
        let extension = declaration.path.rsplit('.').next().unwrap_or_default();
        let is_in_header = || declaration.language().data().headers.iter().any(|it| it == extension);
        let is_private = declaration.has(Flags::MACRO) || declaration.has_modifier(Modifiers::PRIVATE);
        let is_double = self.program.has_test_path(declaration.file) && !self.program.has_test_path(from);
        declaration.file == from || (!is_double && (!is_private || is_in_header()))
    }

    /// Of the declarations that a file can use, those that lie nearest to it.
    pub(super) fn nearest(&self, from: FileId, declarations: impl Iterator<Item = NodePtr>) -> Vec<NodeRef<'a>> {
        let mut found: Vec<_> = declarations.map(|at| self.code(at)).filter(|it| self.is_offered(*it, from)).collect();
        let rank = |it: &NodeRef<'a>| (it.file == from, nearness(it.path, self.program.path(from)));
        let best = found.iter().map(rank).max();
        found.retain(|it| Some(rank(it)) == best);
        found
    }

    /// The namespaces whose names a file has without an import, innermost first.
    fn namespaces_around(&self, file: FileId) -> Arc<Vec<SmolStr>> {
        self.memo(("namespaces around", file), || {
            let module = self.module(file).ok().filter(|it| it.language().data().nested_namespaces);
            let mut found = vec![SmolStr::default()];
            for own in module
                .into_iter()
                .flat_map(NodeRef::imports)
                .filter(|it| is_heading(it.node))
                .map(|it| dotted(it.text()))
            {
                found.extend(own.match_indices('.').map(|(at, _)| SmolStr::from(&own[..at])).chain([own.clone()]));
            }
            found.sort_by(|left, right| right.len().cmp(&left.len()).then(left.cmp(right)));
            found.dedup();
            found
        })
    }

    /// The declaration that a qualified name starts with, and the names that lead on from it.
    pub(super) fn import_by_namespace(&self, from: FileId, spelled: &str, language: Language) -> Option<Imported> {
        let path = dotted(spelled);
        let parts: Vec<&str> = path.split('.').collect();
        if path.is_empty() || path.contains(['/', '<']) {
            return None;
        }
        parts.iter().enumerate().find_map(|(position, name)| {
            if !self.may_be_in_namespace(&parts[..position].join("."), name, language) {
                return None;
            }
            let candidates = Some(self.declared_as(name, language)).filter(|it| !it.is_empty())?;
            let in_namespace = |outer: &SmolStr| {
                let wanted = dotted(&format!("{outer}.{}", parts[..position].join(".")));
                let is_item = |it: &&Declared| it.namespace == wanted && is_named_by_namespace(self.code(it.at).node);
                Some(self.nearest(from, candidates.iter().filter(is_item).map(|it| it.at))).filter(|it| !it.is_empty())
            };
            let mut files: Vec<FileId> =
                self.namespaces_around(from).iter().find_map(in_namespace)?.iter().map(|it| it.file).collect();
            files.dedup();
            Some(Imported {
                files,
                item: parts[position..].iter().copied().map(SmolStr::from).collect(),
                is_missing: false,
            })
        })
    }

    /// Most imports are of outside code, which this tells without reading a file.
    fn may_be_in_namespace(&self, namespace: &str, name: &str, language: Language) -> bool {
        let is_declared = |it: Language| it.interoperates_with(language) && it.data().declared_namespaces;
        let members = || self.mentioning_in(&namespace_word(namespace), is_declared);
        language.data().nested_namespaces
            || (language.data().declared_namespaces && self.files_by_module_word(language).contains_key(name))
            || self.memo(("in namespace", namespace, language), members).iter().any(|&file| self.mentions(file, name))
    }

    /// A file's imports of whole namespaces in which the repository does not declare a name. This spares a search for each.
    pub(super) fn namespaces_without(&self, code: NodeRef<'a>, name: &str) -> Vec<NodePtr> {
        if !code.language().data().declared_namespaces {
            return Vec::new();
        }
        let file = code.file;
        let imported = self.memo(("imported namespaces", file), || {
            let imports = self.module(file).ok().into_iter().flat_map(NodeRef::imports);
            let whole = imports.filter(|it| it.has(Flags::WILDCARD) && self.import(file, it.text()).files.is_empty());
            whole.map(|it| (it.ptr(), dotted(it.text()))).collect::<Vec<_>>()
        });
        let declared = self.declared_as(name, code.language());
        let has_it = |namespace: &str| declared.iter().any(|it| it.namespace.ends_with(namespace));
        imported.iter().filter(|(_, namespace)| !has_it(namespace)).map(|(at, _)| *at).collect()
    }

    /// The nearest manifest of its language above some code.
    pub(super) fn project_of(&self, code: NodeRef<'a>) -> Option<FileId> {
        let language = code.language();
        let manifest_in = |folder: &str| {
            *self.memo(("manifest in", folder, language), || {
                self.program.in_folder(folder).find(|&it| language.is_manifest(self.program.path(it)))
            })
        };
        folders_upwards(folder_of(code.path)).find_map(manifest_in)
    }

    /// The modules that a project imports into each of its files.
    pub(crate) fn global_imports(&self, code: NodeRef<'a>) -> Arc<Vec<SmolStr>> {
        let language = code.language();
        let Some(opening) = &language.data().words.global_import else { return Arc::default() };
        let project = self.project_of(code);
        self.memo(("global imports", project, language), || {
            let manifest = project.and_then(|it| self.text(it).ok());
            let listed = manifest.map(|text| language.imports_in_manifest(text.as_str())).unwrap_or_default();
            let mut found: Vec<SmolStr> = listed.into_iter().map(SmolStr::from).collect();
            let files = self.mentioning(opening.split(' ').next().unwrap_or_default());
            let has_one = |file: &&FileId| self.text(**file).is_ok_and(|text| text.as_str().contains(opening.as_str()));
            for module in files.iter().filter(has_one).filter_map(|&file| self.module(file).ok()) {
                let is_global = |it: &NodeRef<'a>| {
                    it.has(Flags::PUBLIC) && it.has(Flags::WILDCARD) && self.project_of(*it) == project
                };
                found.extend(module.imports().filter(is_global).map(|it| it.text().into()));
            }
            found
        })
    }

    /// Whether a file can use a name of a namespace without spelling the namespace.
    pub(super) fn sees(&self, code: NodeRef<'a>, declared: &Declared) -> bool {
        let around = self.namespaces_around(code.file);
        let is_it =
            |module: &str| around.iter().any(|outer| dotted(&format!("{outer}.{module}")) == declared.namespace);
        let brings_it = |import: NodeRef<'a>| {
            let is_named = || {
                ast::Import::cast(import.node)
                    .and_then(ast::Import::imported)
                    .is_some_and(|it| it.text() == declared.name)
            };
            (import.has(Flags::WILDCARD) || is_named()) && is_it(import.text())
        };
        is_it("") || code.imports().any(brings_it) || self.global_imports(code).iter().any(|it| is_it(it))
    }

    /// The target that declares a variable which some code uses by its bare name, in another file.
    pub(crate) fn variable_in_namespace(&self, code: NodeRef<'a>, name: &str) -> Option<NodeRef<'a>> {
        let all = self.declared_as(name, code.language());
        let seen = self.nearest(code.file, all.iter().filter(|it| self.sees(code, it)).map(|it| it.at));
        seen.into_iter().find_map(ast::Let::cast).map(ast::Let::target)
    }

    /// The functions of one namespace that share a name with this one, of which a call runs any that it fits.
    pub(crate) fn namesakes(&self, call: NodeRef<'a>, function: NodeRef<'a>) -> Vec<NodeRef<'a>> {
        let own = self.declared_in(function.file);
        let Some(own) = own.iter().find(|it| it.at == function.ptr()) else { return vec![function] };
        let all = self.declared_as(&own.name, call.language());
        let same = all.iter().filter(|it| it.namespace == own.namespace).map(|it| it.at);
        let is_candidate =
            |at: &NodePtr| self.code(*at).is(Kind::Function) && call::fits(call.node, self.code(*at).node);
        let found = self.nearest(call.file, same.filter(is_candidate));
        if found.is_empty() { vec![function] } else { found }
    }
}

/// Whether `namespace.name` names a declaration. A part of a class, and an extension method in one, have other names.
fn is_named_by_namespace(declaration: Node<'_>) -> bool {
    let is_in_class = || declaration.is(Kind::Class) || function::class_of(declaration).is_some();
    !(declaration.has(Flags::EXTENSION) && is_in_class())
}

impl<'a> Resolver<'_, 'a> {
    /// A name of a namespace around some code, or of one that its project imports.
    pub(super) fn in_namespaces(&mut self, at: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let view = self.view;
        if !at.language().data().nested_namespaces
            || view.declared_as(name, at.language()).is_empty() && view.global_imports(at).is_empty()
        {
            return None;
        }
        let modules = view.global_imports(at);
        let mut paths = [name.to_owned()].into_iter().chain(modules.iter().map(|module| format!("{module}.{name}")));
        let path = paths.find(|path| !view.import(at.file, path).item.is_empty())?;
        Some(self.whole_module(at.file, &path))
    }

    /// What `object.name` is if `object`, which names nothing, is a namespace.
    pub(super) fn in_written_namespace(&mut self, object: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let is_path =
            || ast::root_of(object.node).is(Kind::Name) && object.descendants().all(|it| ast::last_name(it).is_some());
        let data = object.language().data();
        let may_be_namespace = data.declared_namespaces && data.module_separator == "." && is_path();
        let path = may_be_namespace.then(|| format!("{}.{name}", call::dotted(object.node)))?;
        let is_variable = object.outline.variable(ast::root_of(object.node)).is_some();
        (!is_variable && !self.view.import(object.file, &path).item.is_empty())
            .then(|| self.whole_module(object.file, &path))
    }

    /// A function that is defined as `namespace::name`.
    pub(super) fn qualified_definition(&mut self, module: NodeRef<'a>, name: &str) -> Option<Definition<'a>> {
        let declared = module.language().data().nested_namespaces.then(|| self.view.declared_in(module.file))?;
        let function = self.view.code(declared.iter().find(|it| it.name == name)?.at);
        function.is(Kind::Function).then(|| self.declared(function))
    }
}
