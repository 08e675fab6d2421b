//! Which package an import names, and which ones a project declares.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use uphold_config::dependencies::Dependency;
use uphold_db::{FileId, NodeRef};
use uphold_semantic::View;
use uphold_syntax::languages::{file_name, folder_of, is_within};
use uphold_syntax::{Flags, Kind, Language};

use crate::config::dependencies;
use crate::product::words::{identifiers, words};
use crate::table::{ByLanguage, Patterns, load};

static TABLE: LazyLock<ByLanguage<Packages>> = LazyLock::new(|| load(include_str!("packages.toml")));

/// See `packages.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    manifests: Patterns,
    marks: Patterns,
    pub inherited: bool,
    pub naming: Naming,
    standard: Patterns,
    pub runners: Patterns,
    common: Patterns,
    pub locks: Patterns,
    pub unlocked: Patterns,
    providers: BTreeMap<Patterns, Patterns>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    #[default]
    Exact,
    Path,
    Loose,
    Words,
}

impl Packages {
    pub fn of(language: Language) -> Option<&'static Packages> {
        TABLE.of(language)
    }

    pub fn of_manifest(path: &str) -> Option<&'static Packages> {
        Language::ALL.into_iter().filter_map(Packages::of).find(|packages| packages.is_manifest(path))
    }

    fn is_manifest(&self, path: &str) -> bool {
        let is_listed = |name: &str| self.manifests.matches(name);
        is_listed(file_name(path))
            || (file_name(folder_of(path)) == "requirements" && is_listed(&path.replace('/', "-")))
    }

    /// The part of an import, or of a path that needs none, that names a package outside the standard library.
    pub fn named_by(&self, code: NodeRef<'_>) -> Option<String> {
        let (data, spelled) = (code.language().data(), code.node.text());
        let has_tree = data.modules().tree.is_some();
        let is_import = matches!(code.kind(), Kind::Import | Kind::Load) && !code.has(Flags::INERT | Flags::WILDCARD);
        let starts_a_path = has_tree && code.is(Kind::Name) && code.parent().is_some_and(|it| it.has(Flags::PATH));
        if !(is_import || starts_a_path) || (has_tree && !spelled.starts_with(char::is_lowercase)) {
            return None;
        }
        let parts = spelled.split('?').next()?.split(data.module_separator.as_str());
        let length = match self.naming {
            Naming::Path => usize::MAX,
            Naming::Words => 4,
            _ => 1 + usize::from(spelled.starts_with('@')),
        };
        let is_package = |part: &&str| self.naming != Naming::Words || !part.starts_with(char::is_uppercase);
        let package = Vec::from_iter(parts.take(length).take_while(is_package)).join(&data.module_separator);
        (!package.is_empty() && !self.standard.matches(&package)).then_some(package)
    }

    /// Whether a package that a manifest declares may be what an import names.
    pub fn provides(&self, declared: &str, imported: &str) -> bool {
        let lower = declared.to_lowercase();
        let squashed = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
        let is_named = match self.naming {
            Naming::Exact => {
                [imported, &format!("@types/{}", imported.replace('@', "").replace('/', "__"))].contains(&declared)
            }
            Naming::Path => is_within(imported, declared),
            Naming::Loose if self.inherited => squashed(declared).contains(squashed(imported).trim_end_matches('s')),
            Naming::Loose => {
                squashed(declared) == squashed(imported)
                    || words(declared).any(|it| it == imported) && declared.ends_with("-rs")
                    || declared.strip_prefix("rust-") == Some(imported)
            }
            Naming::Words => {
                let telling = words(imported).filter(|word| !self.common.matches(word));
                telling.take(2).any(|word| words(&lower).any(|it| it == word))
            }
        };
        is_named
            || self.providers.iter().any(|(imports, packages)| imports.matches(imported) && packages.matches(&lower))
    }

    /// Words of which a file that imports a package has one.
    pub fn import_words(&self, declared: &str) -> Vec<String> {
        let lower = declared.to_lowercase();
        if matches!(self.naming, Naming::Exact | Naming::Path) {
            return vec![declared.to_owned()];
        }
        let listed = self
            .providers
            .iter()
            .filter(|(_, packages)| packages.matches(&lower))
            .flat_map(|(imports, _)| imports.iter());
        let own = identifiers(&lower)
            .flat_map(|word| [word, word.trim_start_matches("py")])
            .filter(|it| !self.common.matches(it));
        own.chain(listed).map(|word| word.replace('*', "")).chain([lower.replace('-', "_")]).collect()
    }
}

/// `None` for a manifest that does not parse.
pub fn declared(view: &View<'_>, manifest: FileId) -> Option<Vec<Dependency>> {
    Arc::unwrap_or_clone(dependencies::read(view, manifest)?).ok()
}

/// What the manifests that govern a file declare.
pub struct Project {
    packages: &'static Packages,
    /// The folder of the nearest one.
    pub folder: String,
    pub declared: Vec<String>,
    /// The names that they have in other roles: an alias, an indirect requirement, the project's own.
    others: Vec<String>,
}

impl Project {
    /// `None` if no manifest governs the file, or one cannot be read.
    pub fn around(view: &View<'_>, packages: &'static Packages, path: &str) -> Option<Project> {
        let program = view.program;
        let key = ("manifests", std::ptr::from_ref(packages).addr());
        let all =
            view.memo(key, || Vec::from_iter(program.files().filter(|&file| packages.is_manifest(program.path(file)))));
        let text = |file: FileId| view.text(file).map_or("", |text| text.as_str());
        let home = |file: FileId| folder_of(program.path(file)).trim_end_matches("requirements").trim_end_matches('/');
        let declares = |file: FileId| {
            packages.marks.iter().next().is_none()
                || program.path(file).contains("requirements")
                || packages.marks.occurs_in(text(file))
        };
        let above = all.iter().copied().filter(|&file| is_within(path, home(file)));
        let folder = above.clone().filter(|&file| declares(file)).map(home).max_by_key(|folder| folder.len())?;
        let manifests: Vec<FileId> = match packages.naming {
            // Python's environments and Java's modules do not follow the folders.
            Naming::Loose | Naming::Words if packages.inherited => {
                all.iter().copied().filter(|&it| !dependencies::is_foreign(program.path(it))).collect()
            }
            _ => above.filter(|&file| packages.inherited || home(file) == folder).collect(),
        };
        let mut project = Project { packages, folder: folder.to_owned(), declared: Vec::new(), others: Vec::new() };
        for file in manifests {
            project.declared.extend(declared(view, file)?.into_iter().map(|it| it.name));
            project.others.extend(text(file).lines().flat_map(|line| other_names(packages, line)).map(str::to_owned));
        }
        Some(project)
    }

    pub fn provides(&self, imported: &str) -> bool {
        self.declared.iter().chain(&self.others).any(|name| self.packages.provides(name, imported))
    }
}

fn other_names<'t>(packages: &Packages, line: &'t str) -> Vec<&'t str> {
    let mut names =
        line.split(|it: char| it.is_whitespace() || "\"'=:,{}[]<>".contains(it)).filter(|it| !it.is_empty());
    match packages.naming {
        Naming::Path => names.filter(|name| name.contains('.')).collect(),
        Naming::Words if line.contains("roup") || line.contains("artifactId") => names.collect(),
        _ if line.contains("npm:") || line.contains("package =") || line.contains("path =") => names.take(1).collect(),
        Naming::Exact => Vec::from_iter(names.next().filter(|key| *key == "name").and(names.next())),
        _ if line.contains("==") => names.take(1).collect(),
        _ => Vec::from_iter(
            line.trim()
                .strip_prefix('[')
                .and_then(|it| it.split_once("dependencies."))
                .map(|it| it.1.trim_end_matches(']')),
        ),
    }
}
