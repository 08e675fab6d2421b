//! Finds the frameworks that a repository uses, and the code that sets up their routes.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use uphold_db::{FileId, NodePtr, NodeRef};
use uphold_grammars::library::name_parts;
use uphold_grammars::routing::{FRAMEWORKS, Framework, Makes, Row};
use uphold_syntax::ast::{self, call, function};
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Flags, Kind, Node};

use super::{Interpreter, Outside};
use crate::View;
use crate::names::{Definition, module_word};
use crate::steps::callee_name;

/// The code of one language that uses some framework.
#[derive(Clone)]
pub struct Project {
    pub folder: &'static str,
    pub frameworks: Vec<&'static Framework>,
    /// The files that use one, each with those that it uses.
    pub files: Vec<(FileId, Vec<&'static Framework>)>,
    /// The functions, classes and modules that make a router or get hold of one.
    pub(super) wiring: FxHashSet<NodePtr>,
}

impl Project {
    /// `None` if no file of the languages of a data folder uses a framework.
    pub fn find(view: &View<'_>, folder: &'static str) -> Option<Project> {
        let is_of_language = |file: &FileId| view.program.language(*file).is_some_and(|it| it.data().folder == folder);
        view.program.files().find(is_of_language)?;
        let mut project = Project { folder, frameworks: Vec::new(), files: Vec::new(), wiring: FxHashSet::default() };
        let candidates = FRAMEWORKS.iter().filter(|it| it.languages.iter().any(|each| each == folder));
        for framework in candidates {
            let files = project.users(view, framework);
            let is_plain = framework.packages.is_empty() && framework.words.is_empty();
            if !files.is_empty() || is_plain || !framework.files.is_empty() {
                project.frameworks.push(framework);
            }
            for file in files {
                match project.files.binary_search_by_key(&file, |(each, _)| *each) {
                    Ok(index) => project.files[index].1.push(framework),
                    Err(index) => project.files.insert(index, (file, vec![framework])),
                }
            }
        }
        (!project.files.is_empty() || project.frameworks.iter().any(|it| !it.files.is_empty())).then_some(project)
    }

    /// The product's files of this language in which a word may occur.
    pub fn mentioning(&self, view: &View<'_>, word: &str) -> Vec<FileId> {
        view.mentioning(word).iter().copied().filter(|&file| self.has(view, file)).collect()
    }

    pub fn has(&self, view: &View<'_>, file: FileId) -> bool {
        view.program.language(file).is_some_and(|it| it.data().folder == self.folder)
            && !view.program.has_test_path(file)
    }

    pub fn uses_framework(&self, file: FileId) -> bool {
        self.files.binary_search_by_key(&file, |(each, _)| *each).is_ok()
    }

    fn users(&self, view: &View<'_>, framework: &Framework) -> BTreeSet<FileId> {
        let mut users: BTreeSet<FileId> = framework.words.iter().flat_map(|word| self.mentioning(view, word)).collect();
        // Where the places of files say it all, an import adds nothing.
        for package in framework.packages.iter().filter(|_| !framework.rows.is_empty()) {
            let words: Vec<&str> = package.split(|each: char| !each.is_alphanumeric() && each != '_').collect();
            let Some(longest) = words.iter().max_by_key(|word| word.len()) else { continue };
            let mut files = self.mentioning(view, longest);
            files.retain(|&file| words.iter().all(|word| word.is_empty() || view.mentions(file, word)));
            files.retain(|&file| may_declare_routes(view, file, framework));
            view.prefetch(&files);
            let modules = files.into_iter().filter_map(|file| view.module(file).ok());
            users.extend(modules.filter(|module| imports(*module, package)).map(|module| module.file));
        }
        users
    }

    /// Runs each piece of set-up code that no other piece runs.
    pub fn run<'v, 'a>(mut self, view: &'v View<'a>) -> Interpreter<'v, 'a> {
        let (mut starts, mut fallbacks) = (Vec::new(), Vec::new());
        for (file, frameworks) in &self.files {
            let Ok(module) = view.module(*file) else { continue };
            for framework in frameworks {
                find_starts(view, module, framework, &mut starts, &mut fallbacks);
            }
        }
        self.wiring.extend(starts.iter().chain(&fallbacks));

        // A first run finds the code that uses the routers, and shows which starts are reached from others.
        let mut first = Interpreter::new(view, self);
        let (mut roots, mut seen) = (Vec::new(), FxHashSet::default());
        starts.reverse();
        fallbacks.reverse();
        while let Some(start) = starts.pop().or_else(|| fallbacks.pop()) {
            if first.entered.contains(&start) || !seen.insert(start) {
                continue;
            }
            roots.push(start);
            let result = first.run_root(view.code(start));
            let mut holders = first.shared_routers();
            holders.extend(first.holds_router(&result).then_some(start));
            for holder in holders.into_iter().filter(|holder| *holder == start || seen.insert(*holder)) {
                let users = first.project.users_of(view, view.code(holder));
                first.project.wiring.extend(&users);
                starts.splice(0..0, users);
            }
        }
        roots.retain(|root| !first.entered.contains(root));
        let mut second = Interpreter::new(view, first.project);
        for root in roots {
            second.run_root(view.code(root));
        }
        second
    }

    /// The code that uses a function, a class or a variable which gives a router.
    fn users_of<'a>(&self, view: &View<'a>, declaration: NodeRef<'a>) -> Vec<NodePtr> {
        let is_function = declaration.is(Kind::Function);
        let name = if is_function { function::known_as(declaration.node) } else { Some(declaration.node.text()) };
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Vec::new() };
        let (folder, stem) = (folder_of(declaration.path), module_word(declaration.path));
        let is_near = |file: &FileId| {
            folder_of(view.program.path(*file)) == folder
                || view.mentions(*file, &stem)
                || view.mentions(*file, file_name(folder))
        };
        let mut files: BTreeSet<FileId> = self.mentioning(view, name).into_iter().filter(is_near).collect();
        if declaration.exports().any(|export| export.text() == "default") {
            files.extend(self.mentioning(view, &stem));
        }
        view.prefetch(&Vec::from_iter(files.iter().copied()));
        let mut users = Vec::new();
        for module in files.into_iter().filter_map(|file| view.module(file).ok()) {
            let imports = module.imports().filter(|import| view.imported_files(*import).contains(&declaration.file));
            let imports: Vec<NodeRef<'a>> = imports.collect();
            let locals = imports.iter().filter_map(|import| local_name(import.node, name));
            let ids = locals.chain([name]).flat_map(|each| view.occurrences(module.file, each));
            let loads = imports.iter().copied().filter(|import| import.is(Kind::Load));
            let is_use = |used: &NodeRef<'a>| match declaration.kind() {
                _ if used.has(Flags::BINDS) || function::is_test_only(used.node) => false,
                Kind::Function if !used.is(Kind::Load) && !declaration.has(Flags::CONSTRUCTS) => {
                    !matches!(view.resolve(*used), Definition::Function(other) if other != declaration)
                        && (call::of_callee(used.node).is_some() || call::taking(used.node).is_some())
                }
                Kind::Name => {
                    call::taking(used.node).is_some()
                        || call::of_callee(used.node).is_some()
                        || call::chained(used.node).is_some_and(|it| self.is_verb(it))
                        || used.parent().is_some_and(|it| {
                            it.is(Kind::Member) && it.parent().is_some_and(|it| it.is(Kind::Decorator))
                        })
                }
                _ => call::of_callee(used.node).is_some(),
            };
            users.extend(ids.map(|id| module.at_id(id)).chain(loads).filter(is_use).map(|used| start_of(used).ptr()));
        }
        users.dedup();
        users
    }

    /// Whether a call is spelled like a method of a router.
    pub(super) fn is_verb(&self, call: Node<'_>) -> bool {
        let mut rows = self.frameworks.iter().flat_map(|it| &it.rows);
        call.is(Kind::Call) && rows.any(|row| row.methods.iter().any(|method| method == callee_name(call)))
    }
}

/// Whether a file has the name of any row, which spares parsing those that only use a framework's other parts.
fn may_declare_routes(view: &View<'_>, file: FileId, framework: &Framework) -> bool {
    framework.rows.iter().any(|row| {
        let patterns = [&row.functions, &row.annotations, &row.types, &row.subclasses].into_iter().flatten();
        let mut words =
            patterns.filter_map(|pattern| pattern.last()).chain(row.literal.as_deref()).chain(row.chain.as_deref());
        words.any(|word| word.contains('-') || view.has_word(file, word))
    })
}

fn imports(module: NodeRef<'_>, package: &str) -> bool {
    let is_of_package = |import: NodeRef<'_>| {
        let imported = ast::Import::cast(import.node).and_then(ast::Import::imported).map(Node::text);
        let mut parts = name_parts(import.node.text()).chain(imported);
        name_parts(package).all(|wanted| parts.next() == Some(wanted))
    };
    // A path such as `axum::Router` needs no import.
    let starts_path = |node: Node<'_>| {
        node.is(Kind::Name) && node.text() == package && node.parent().is_some_and(|it| it.has(Flags::PATH))
    };
    module.imports().any(is_of_package) || module.descendants().any(starts_path)
}

/// The name that an `Import` or a `Load` gives to a module's default export, or to its item `name`.
fn local_name<'a>(import: Node<'a>, name: &str) -> Option<&'a str> {
    let Some(import) = ast::Import::cast(import) else {
        return ast::assignment(import.parent()?).map(|(target, _)| target.text()).filter(|it| !it.is_empty());
    };
    import.imported().filter(|it| it.text() == "default" || it.text() == name)?;
    Some(import.local()?.text())
}

/// What has to run for some code to: its function, the class that it initialises, or its module.
fn start_of(code: NodeRef<'_>) -> NodeRef<'_> {
    let mut inner = code.node;
    for outer in code.ancestors() {
        // Decorators and defaults run where their function is defined.
        let is_body = || !matches!(inner.kind(), Kind::Group);
        match outer.kind() {
            Kind::Function if is_body() && !outer.has(Flags::CONSTRUCTS) => return code.at(outer),
            Kind::Class if is_body() && !is_in_decorator(code.node, outer) => return code.at(outer),
            _ => inner = outer,
        }
    }
    code.root()
}

/// Whether some code is a decorator of a method, which runs when the class is defined.
fn is_in_decorator(code: Node<'_>, class: Node<'_>) -> bool {
    code.ancestors().take_while(|each| *each != class).any(|each| each.is(Kind::Decorator))
}

/// Adds the code that makes routers to `starts`, and to `fallbacks` what only looks as if it added routes to one.
fn find_starts<'a>(
    view: &View<'a>,
    module: NodeRef<'a>,
    framework: &Framework,
    starts: &mut Vec<NodePtr>,
    fallbacks: &mut Vec<NodePtr>,
) {
    let named = |code: NodeRef<'a>| Outside { names: view.outside_names(code), ..Outside::default() };
    let makers: Vec<&Row> = framework.rows.iter().filter(|row| row.makes.is_some()).collect();
    let is_verb = |name: &str| framework.rows.iter().any(|row| row.methods.iter().any(|method| method == name));
    for code in module.descendants().map(|node| module.at(node)) {
        match code.kind() {
            Kind::Call | Kind::Record if !function::is_test_only(code.node) => {
                let callee = ast::Call::cast(code).map(ast::Call::callee).or_else(|| ast::Record::of(code).type_path());
                let Some(callee) = callee else { continue };
                let is_method = code.is(Kind::Call) && is_verb(callee_name(code.node));
                if may_be_outside(callee) && {
                    let it = named(callee);
                    makers.iter().any(|row| it.is_named(&row.functions))
                } {
                    starts.push(start_of(code).ptr());
                } else if is_method && call::arguments(code.node).any(looks_like_path) {
                    fallbacks.push(start_of(code).ptr());
                }
            }
            Kind::Class if !function::is_test_only(code.node) => {
                let is_router =
                    |base| makers.iter().any(|row| !row.functions.is_empty() && named(base).is_named(&row.functions));
                let mut bases = ast::Class::of(code).bases().filter(|_| code.language().data().functions_are_objects);
                starts.extend(bases.any(is_router).then(|| code.ptr()));
            }
            Kind::Param if !function::is_test_only(code.node) => {
                let Some((declared, owner)) = ast::Param::of(code).declared_type().zip(function::enclosing(code.node))
                else {
                    continue;
                };
                let mut extensions = makers.iter().filter(|row| row.makes == Some(Makes::Extension));
                if extensions.any(|row| !row.types.is_empty() && named(declared).is_named(&row.types)) {
                    starts.push(code.at(owner).ptr());
                }
            }
            _ => {}
        }
    }
}

/// Whether a callee starts at an import or an undeclared name, and not at a variable that would have to be followed.
fn may_be_outside(callee: NodeRef<'_>) -> bool {
    let mut root = ast::root_of(callee.node);
    while root.is(Kind::Call) {
        root = ast::root_of(call::callee(root));
    }
    let is_foreign = || callee.outline.is_imported(root.text()) || callee.outline.variable(root).is_none();
    root.is(Kind::Load) || (root.is(Kind::Name) && is_foreign())
}

fn looks_like_path(argument: Node<'_>) -> bool {
    argument.is(Kind::String) && crate::routes::path::split_method(argument.text()).1.starts_with('/')
}
