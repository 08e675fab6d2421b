//! What the manifests that govern a file declare.

use std::sync::Arc;

use uphold_config::dependencies::Dependency;
use uphold_db::FileId;
use uphold_semantic::View;
use uphold_syntax::languages::{folder_of, is_within};

use super::packages::{Naming, Packages};
use crate::config::dependencies;

pub struct Project {
    packages: &'static Packages,
    /// The folder of the nearest manifest.
    pub folder: String,
    pub declared: Vec<String>,
    /// The names that the manifests have in other roles: an alias, an indirect requirement, the project's own.
    others: Vec<String>,
}

impl Project {
    /// `None` if no manifest governs the file, or one cannot be read.
    pub fn around(view: &View<'_>, packages: &'static Packages, path: &str) -> Option<Arc<Project>> {
        let (program, table) = (view.program, std::ptr::from_ref(packages).addr());
        let is_own = |path: &str| packages.is_manifest(path) && !dependencies::is_foreign(path);
        let all =
            view.memo(("manifests", table), || Vec::from_iter(program.files().filter(|&it| is_own(program.path(it)))));
        let text = |file: FileId| view.text(file).map_or("", |text| text.as_str());
        let has_a_list = |file: &FileId| {
            packages.marks.is_empty()
                || program.path(*file).contains("requirements")
                || packages.marks.occurs_in(text(*file))
        };
        let home_of = |file: FileId| home(program.path(file));
        let above = all.iter().copied().filter(|&file| is_within(path, home_of(file)));
        let folder = above.filter(has_a_list).map(home_of).max_by_key(|folder| folder.len())?;
        // Python's environments and Java's modules do not follow the folders.
        let governs = |file: &FileId| {
            packages.is_guessed()
                || home_of(*file) == folder
                || (packages.inherited && is_within(folder, home_of(*file)))
        };
        let project = view.memo(("project", table, folder), || {
            let mut project = Project { packages, folder: folder.to_owned(), declared: Vec::new(), others: Vec::new() };
            for file in all.iter().copied().filter(governs) {
                project.declared.extend(declared(view, file)?.into_iter().map(|it| it.name));
                project
                    .others
                    .extend(text(file).lines().flat_map(|line| other_names(packages, line)).map(str::to_owned));
            }
            Some(Arc::new(project))
        });
        Option::clone(&project)
    }

    pub fn provides(&self, imported: &str) -> bool {
        self.declared.iter().chain(&self.others).any(|name| self.packages.provides(name, imported))
    }
}

/// The folder that a manifest is about.
pub fn home(manifest: &str) -> &str {
    folder_of(manifest).trim_end_matches("requirements").trim_end_matches('/')
}

/// `None` for a manifest that does not parse.
pub fn declared(view: &View<'_>, manifest: FileId) -> Option<Vec<Dependency>> {
    Arc::unwrap_or_clone(dependencies::read(view, manifest)?).ok()
}

fn other_names<'t>(packages: &Packages, line: &'t str) -> Vec<&'t str> {
    let mut names =
        line.split(|it: char| it.is_whitespace() || "\"'=:,{}[]<>".contains(it)).filter(|it| !it.is_empty());
    let starts_with_one = ["npm:", "package =", "path =", "=="].iter().any(|mark| line.contains(mark));
    match packages.naming {
        Naming::Prefix => names.filter(|name| name.contains('.')).collect(),
        Naming::Words if line.contains("group") || line.contains("artifactId") => names.collect(),
        _ if starts_with_one => names.take(1).collect(),
        Naming::Exact => Vec::from_iter(names.next().filter(|key| *key == "name").and(names.next())),
        _ => names.filter_map(|heading| Some(heading.split_once("dependencies.")?.1)).collect(),
    }
}
