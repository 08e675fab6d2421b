//! Breaks of the clauses about files, their imports and their interfaces.

use uphold_contract::{Clause, Unit};
use uphold_db::{FileId, NodeRef};
use uphold_semantic::names::dependencies;
use uphold_semantic::routes::Route;
use uphold_syntax::ast::function;
use uphold_syntax::languages::{file_name, folder_of};
use uphold_syntax::{Flags, Kind, Node};

use super::additions::{first_statement, statements};
use super::{Bench, STAND_IN, Trial, insert, replace};
use crate::clauses::stability::entries;
use crate::report::{Edit, Location};

/// An import of the module `{}`. Each language parses at least one of them.
const IMPORTS: [&str; 6] =
    ["import \"{}\";", "import {};", "use {};", "using {};", "#include \"{}\"", "require \"{}\""];
/// In how many files a break is tried.
const MAX_FILES: usize = 3;
/// How many files are searched for one that imports another folder.
const MAX_SEARCHED: usize = 200;

impl<'a> Bench<'_, 'a> {
    pub(super) fn changes_to_files(&self, clause: &Clause) -> Vec<Trial> {
        let (program, scope) = (self.view.program, &self.evaluator.scope);
        let among = |globs: &[uphold_contract::Spanned<uphold_contract::Glob>]| {
            Vec::from_iter(program.files().filter(|&file| globs.iter().any(|glob| glob.matches(program.path(file)))))
        };
        let covered = || program.files().filter(|&file| scope.has_code_file(file));
        let (description, attempts): (&str, Vec<Vec<Edit>>) = match clause {
            Clause::ForbidImport { module, files, .. } => {
                let is_target = |file: &FileId| files.as_ref().is_some_and(|glob| glob.matches(program.path(*file)));
                let target = program.sources().find(is_target);
                let importers = scope.files().filter(|file| program.language(*file).is_some() && !is_target(file));
                let imports = |file| {
                    let modules = target.map(|target| self.names_of(target, file)).unwrap_or_default();
                    let named = [module.value.clone()].into_iter().filter(|name| !name.contains('*'));
                    Vec::from_iter(modules.into_iter().chain(named).flat_map(|name| self.imports(file, &name)))
                };
                ("the import is added", importers.take(MAX_FILES).flat_map(imports).collect())
            }
            Clause::Layers(layers) => {
                let sources = |layer: usize| {
                    among(&layers[layer..=layer]).into_iter().filter(|it| program.language(*it).is_some())
                };
                let pairs = (1..layers.len()).flat_map(|layer| sources(layer).zip(sources(layer - 1)).take(MAX_FILES));
                (
                    "an earlier layer is imported",
                    pairs.flat_map(|(file, target)| self.imports_of(target, file)).collect(),
                )
            }
            Clause::ForbidCycle => {
                let elsewhere = |file: FileId| {
                    let targets = Vec::from_iter(dependencies(self.view, file).iter().flat_map(|it| it.files.clone()));
                    let is_apart = |it: &FileId| folder_of(program.path(*it)) != folder_of(program.path(file));
                    targets.into_iter().filter(|it| scope.has_file(*it)).find(is_apart).map(|target| (file, target))
                };
                let edges = scope.files().take(MAX_SEARCHED).filter_map(elsewhere).take(MAX_FILES);
                ("a circle is closed", edges.flat_map(|(file, target)| self.imports_of(file, target)).collect())
            }
            Clause::PreserveSignature => {
                let whole = |it: NodeRef<'a>| function::holder(it.node).unwrap_or(it.node);
                let mut functions = Vec::from_iter(self.roots().into_iter().filter(|root| root.is(Kind::Function)));
                functions.sort_by_key(|it| !whole(*it).has(Flags::PUBLIC));
                (
                    "a function is deleted",
                    functions.into_iter().map(|it| vec![replace(it, whole(it).span(), "")]).collect(),
                )
            }
            Clause::PreserveApi if scope.has_routes() => {
                let routes = scope.routes(self.view);
                ("a route is moved", routes.iter().take(MAX_FILES).filter_map(|it| self.moved(it)).collect())
            }
            Clause::PreserveApi if scope.is_selective() => {
                let types = (0..scope.written.on.len()).flat_map(|selector| scope.types(self.view, selector));
                ("a type is deleted", types.take(MAX_FILES).map(|it| vec![replace(it, it.span(), "")]).collect())
            }
            Clause::PreserveApi => {
                let schemas =
                    scope.schema_files().into_iter().filter(|&it| uphold_api::format_of(program, it).is_some());
                ("a schema is emptied", schemas.take(MAX_SEARCHED).filter_map(|it| self.emptied(it)).collect())
            }
            Clause::Freeze(_) if scope.is_selective() => {
                let bodies = self.roots().into_iter().filter_map(|it| first_statement(it.at(function::body(it.node)?)));
                (
                    "a statement is added",
                    bodies.take(MAX_FILES).flat_map(|it| statements(it, &format!("{STAND_IN}()"))).collect(),
                )
            }
            Clause::Freeze(_) => {
                ("a file is emptied", covered().filter_map(|it| self.emptied(it)).take(MAX_FILES).collect())
            }
            Clause::ChangeRequires { changed, .. } => (
                "a file is emptied",
                among(changed).into_iter().filter_map(|it| self.emptied(it)).take(MAX_FILES).collect(),
            ),
            Clause::ChangeOnly(_) => {
                let paths = [format!("{STAND_IN}.txt"), format!("{STAND_IN}/{STAND_IN}")];
                (
                    "a file is added elsewhere",
                    paths.map(|path| vec![Edit { location: Location::file(&path), text: STAND_IN.into() }]).into(),
                )
            }
            Clause::Limit { most, unit } => {
                let (files, lines) =
                    if *unit == Unit::Files { (most.saturating_add(1), 1) } else { (1, most.saturating_add(1)) };
                let blank = |file| Edit {
                    location: start_of(program.path(file)),
                    text: "\n".repeat(lines.min(1 << 20) as usize),
                };
                let is_counted = |file: &FileId| self.view.text(*file).is_ok();
                let edits = Vec::from_iter(covered().filter(is_counted).take(files as usize).map(blank));
                ("the limit is passed", Vec::from_iter((edits.len() as u64 == files).then_some(edits)))
            }
            Clause::ShrinkOnly(name) => {
                let lists = covered().filter_map(|file| Some((file, entries::of(self.view, file, name).ok()??)));
                let swaps = lists
                    .take(MAX_FILES)
                    .flat_map(|(file, list)| list.into_iter().take(MAX_FILES).map(move |it| (file, it)));
                (
                    "an entry is swapped for a new one",
                    swaps.filter_map(|(file, entry)| self.swapped(file, &entry)).collect(),
                )
            }
            _ => return Vec::new(),
        };
        let site = attempts.iter().flatten().next().map(|edit| edit.location.clone());
        Vec::from_iter(site.map(|site| Trial { site, description: description.to_owned(), attempts, is_alone: true }))
    }

    fn emptied(&self, file: FileId) -> Option<Vec<Edit>> {
        let text = self.view.text(file).ok().filter(|text| !text.as_str().trim().is_empty())?;
        let location = Location::new(self.view.program.path(file), text, (0..text.as_str().len()).into());
        Some(vec![Edit { location, text: String::new() }])
    }

    /// Gives a route another path. One whose declaration spells none loses its file.
    fn moved(&self, route: &Route) -> Option<Vec<Edit>> {
        let declaration = self.view.code(route.declaration);
        let is_path = |it: &Node<'_>| {
            it.is(Kind::String) && !it.text().is_empty() && route.path.contains(it.text().trim_matches('/'))
        };
        match declaration.descendants().find(is_path) {
            Some(path) => Some(vec![replace(declaration, path.span(), format!("\"/{STAND_IN}\""))]),
            None => self.emptied(declaration.file),
        }
    }

    fn swapped(&self, file: FileId, entry: &entries::Entry) -> Option<Vec<Edit>> {
        if self.view.program.language(file).is_some() {
            return Some(vec![Edit { location: entry.location.clone(), text: format!("\"{STAND_IN}\"") }]);
        }
        let text = self.view.text(file).ok()?;
        let line = text.line_span(entry.location.line);
        let start = line.start as usize + text.slice(line).rfind(entry.key.as_str())?;
        let location = Location::new(&entry.location.path, text, (start..start + entry.key.len()).into());
        Some(vec![Edit { location, text: STAND_IN.into() }])
    }

    fn imports_of(&self, target: FileId, importer: FileId) -> Vec<Vec<Edit>> {
        self.names_of(target, importer).iter().flat_map(|module| self.imports(importer, module)).collect()
    }

    /// A name under which one file can import another, if any of the usual ones leads there.
    fn names_of(&self, target: FileId, importer: FileId) -> Vec<String> {
        let program = self.view.program;
        let Some(language) = program.language(importer) else { return Vec::new() };
        let (parts, separator) = (program.module_name(target), language.data().module_separator.as_str());
        let stem = file_name(program.path(target)).split('.').next().unwrap_or_default();
        let upwards = "../".repeat(program.path(importer).matches('/').count());
        let endings = (0..parts.len()).map(|start| parts[start..].join(separator));
        let endings = endings.chain([format!("{}{separator}{stem}", parts.join(separator))]);
        let in_own_tree = language.data().modules().tree.as_ref().map(|tree| format!("{}{separator}", tree.root));
        let names = endings.flat_map(|name| [format!("{}{name}", in_own_tree.clone().unwrap_or_default()), name]);
        let mut names = names.chain([format!("./{upwards}{}", program.path(target))]);
        Vec::from_iter(names.find(|name| self.view.import(importer, name).files.contains(&target)))
    }

    /// The ways to add an import after a file's first one, or at its start.
    fn imports(&self, file: FileId, module_name: &str) -> Vec<Vec<Edit>> {
        let Ok(module) = self.view.module(file) else { return Vec::new() };
        let text = module.node.file().text();
        let first = module.children().find(|it| it.is(Kind::Import));
        let after_first = first.map(|import| text.line_span(text.line_of(import.span().end)).end);
        let add = |import: &str| {
            let import = import.replace("{}", module_name);
            let edits = after_first.map(|end| insert(module, end, format!("\n{import}"))).into_iter();
            Vec::from_iter(edits.chain([insert(module, 0, format!("{import}\n"))]).map(|edit| vec![edit]))
        };
        IMPORTS.into_iter().flat_map(add).collect()
    }
}

fn start_of(path: &str) -> Location {
    Location::new(path, &crate::Text::default(), (0..0).into())
}
