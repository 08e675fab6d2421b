//! Applications that no code builds: the framework finds their routes by the names of files and settings.

use uphold_db::{FileId, NodeRef};
use uphold_grammars::routing::{FileRoutes, Framework, Makes, MiddlewareFile};
use uphold_syntax::Flags;
use uphold_syntax::languages::folder_of;

use super::Table;
use crate::routes::path;
use crate::routes::setup::{Arguments, Endpoint, Invocation, Item, PLAIN, RouterId, Use, Value};

impl<'a> Table<'_, 'a> {
    /// Each module that gives a setting a value, with that value.
    pub(super) fn settings(&mut self, name: &str) -> Vec<(NodeRef<'a>, Value)> {
        let view = self.setup.view;
        let modules = self.setup.project.mentioning(view, name).into_iter().filter_map(|file| view.module(file).ok());
        let declaring = modules.filter(|module| {
            !module.outline.is_imported(name) && module.outline.variable_at(name, module.node).is_some()
        });
        let valued = declaring.filter_map(|module| {
            self.setup.start(module.file);
            Some((module, self.setup.export(module.file, name)?))
        });
        valued.collect()
    }

    /// Adds an application for each setting that names a module of URLs.
    pub(super) fn add_url_modules(&mut self, framework: &'static Framework) {
        let Some(modules) = &framework.url_modules else { return };
        for (settings, root) in self.settings(&modules.root_setting) {
            let urls = self.setup.included(&root, framework, settings);
            if urls.is_opaque() {
                continue;
            }
            let application = self.setup.new_router(framework, Makes::Application, settings.ptr());
            let own = self.setup.export(settings.file, &modules.middleware_setting);
            if let Some(middleware) =
                own.or_else(|| Some(self.settings(&modules.middleware_setting).into_iter().next()?.1))
            {
                let mounted = self.setup.mounted(middleware, &plain(framework, settings));
                self.setup.routers[application.0].items.push(Item::Use(mounted));
            }
            self.setup.add(application, self.setup.endpoint(urls, settings.ptr()));
        }
    }

    /// Adds an application for each package that depends on a framework whose routes are files.
    pub(super) fn add_files(&mut self, framework: &'static Framework) {
        let view = self.setup.view;
        let language = view
            .program
            .sources()
            .find(|&file| self.setup.project.has(view, file))
            .and_then(|it| view.program.language(it));
        let Some(language) = language.filter(|_| !framework.files.is_empty()) else { return };
        let depends = |file: &FileId| {
            let text = view.text(*file).map_or("", |text| text.as_str());
            framework.packages.iter().any(|package| text.contains(&format!("\"{package}\"")))
        };
        let manifests =
            view.program.files().filter(|&file| language.is_manifest(view.program.path(file))).filter(depends);
        let mut roots: Vec<&str> = manifests.map(|file| folder_of(view.program.path(file))).collect();
        roots.dedup();
        for root in roots {
            for source_folder in framework.source_folders.iter().map(String::as_str).chain([""]) {
                self.add_folder(path::join(root, source_folder).trim_start_matches('/'), framework);
            }
        }
    }

    fn add_folder(&mut self, root: &str, framework: &'static Framework) {
        let view = self.setup.view;
        let start = if root.is_empty() { String::new() } else { format!("{root}/") };
        let mut application = None;
        for file in view.program.sources() {
            let Some(relative) = view.program.path(file).strip_prefix(&start) else { continue };
            let Some((row, path)) = framework.files.iter().find_map(|row| Some((row, served_path(row, relative)?)))
            else {
                continue;
            };
            let Some(module) =
                view.module(file).ok().filter(|_| row.name.is_some() || self.setup.project.has(view, file))
            else {
                continue;
            };
            let router =
                *application.get_or_insert_with(|| self.setup.new_router(framework, Makes::Application, module.ptr()));
            if self.setup.routers[router.0].items.is_empty()
                && let Some(data) = &framework.middleware_file
            {
                self.add_middleware_file(router, root, data, framework);
            }
            let fixed: Vec<&'static str> = row.http.iter().filter_map(|it| path::method_named(it)).collect();
            let exports = match row.exports_methods {
                true => path::METHODS.iter().map(|&method| (method, vec![method])).collect(),
                false => vec![("default", fixed)],
            };
            for (name, methods) in exports.into_iter().filter(|(name, _)| exports_it(module, name)) {
                let target = self.setup.export(file, name).unwrap_or_default();
                let path = match target.router() {
                    Some(_) => folder_of(&path).to_owned(),
                    // An application that is handed every request below a folder sees their whole paths.
                    None if self.setup.holds_router(&target) && path::has_rest(&path) => "/".to_owned(),
                    None => path.clone(),
                };
                self.setup
                    .add(router, Endpoint { methods, paths: vec![path], ..self.setup.endpoint(target, module.ptr()) });
            }
        }
    }

    fn add_middleware_file(
        &mut self,
        router: RouterId,
        root: &str,
        data: &MiddlewareFile,
        framework: &'static Framework,
    ) {
        let view = self.setup.view;
        for module in view
            .program
            .in_folder(root)
            .filter(|&it| data.names.iter().any(|name| name == stem(view.program.path(it))))
            .filter_map(|it| view.module(it).ok())
        {
            let mut exported =
                data.names.iter().map(String::as_str).chain(["default"]).filter(|name| exports_it(module, name));
            let Some(value) = exported.find_map(|name| self.setup.export(module.file, name)) else { continue };
            let config =
                self.setup.export(module.file, &data.matcher.0).filter(|_| exports_it(module, &data.matcher.0));
            let matcher = config.and_then(|config| self.setup.own_member(&config, &data.matcher.1));
            let invocation = plain(framework, module);
            let reach =
                self.setup.filters(&matcher.map(|it| self.setup.flattened(&it)).unwrap_or_default(), &invocation);
            let mounted = Use { reach, ..self.setup.mounted(value, &invocation) };
            self.setup.routers[router.0].items.push(Item::Use(mounted));
        }
    }
}

fn plain(framework: &'static Framework, at: NodeRef<'_>) -> Invocation {
    Invocation {
        framework,
        row: &PLAIN,
        receiver: None,
        name: Default::default(),
        arguments: Arguments::default(),
        at: at.ptr(),
    }
}

/// A path without its extension, from its last folder on.
fn stem(path: &str) -> &str {
    let name = uphold_syntax::languages::file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The path that a file serves, by its place below an application's root.
fn served_path(row: &FileRoutes, relative: &str) -> Option<String> {
    let inside = relative.strip_prefix(&row.folder)?.strip_prefix('/')?;
    let last = match (&row.name, stem(inside)) {
        (Some(name), own) if name != own => return None,
        (Some(_), _) | (None, "index") => "",
        (None, own) => own,
    };
    let segments: Vec<&str> = folder_of(inside).split('/').chain([last]).collect();
    let is_private = segments.iter().any(|it| it.starts_with('_'));
    let shown: Vec<&str> = segments.into_iter().filter(|it| !it.starts_with(['(', '@'])).collect();
    let path = path::join("", &shown.join("/"));
    (!is_private && path::covers(&path::join(&row.below, "**"), &path)).then_some(path)
}

fn exports_it(module: NodeRef<'_>, name: &str) -> bool {
    let is_public = |node: uphold_syntax::Node<'_>| node.lineage().any(|it| it.has(Flags::PUBLIC));
    let passes_on =
        |import: NodeRef<'_>| import.has(Flags::PUBLIC) && import.children().next().is_some_and(|it| it.text() == name);
    module.exports().any(|export| export.text() == name)
        || module.imports().any(passes_on)
        || module.outline.variable_at(name, module.node).is_some_and(|it| is_public(it.declaration))
}
