//! How a language's imports name packages.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_syntax::Language;
use uphold_syntax::languages::{file_name, folder_of, is_within};

use crate::table::{ByLanguage, load};
use crate::words::Patterns;
use crate::words::{identifiers, words};

static TABLE: LazyLock<ByLanguage<Packages>> = LazyLock::new(|| load(include_str!("packages.toml")));

/// See `packages.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Packages {
    manifests: Patterns,
    pub inline_manifests: Vec<String>,
    pub marks: Patterns,
    pub inherited: bool,
    pub naming: Naming,
    standard: Patterns,
    pub runners: Patterns,
    common: Patterns,
    pub locks: Patterns,
    pub locked: Patterns,
    pub unlocked: Patterns,
    providers: BTreeMap<Patterns, Patterns>,
}

/// How the name of a package relates to that in an import.
#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    #[default]
    Exact,
    /// The same but for punctuation, or for a word that names the language.
    Folded,
    /// The import's path starts with it.
    Prefix,
    /// It usually has the import's name in it.
    Resembling,
    /// They usually share a word.
    Words,
}

impl Packages {
    pub fn of(language: Language) -> Option<&'static Packages> {
        // Languages that call each other have the same packages.
        Language::ALL.into_iter().filter(|it| it.interoperates_with(language)).find_map(|it| TABLE.of(it))
    }

    pub fn of_manifest(path: &str) -> Option<&'static Packages> {
        Language::ALL.into_iter().filter_map(Packages::of).find(|packages| packages.is_manifest(path))
    }

    pub fn is_manifest(&self, path: &str) -> bool {
        let is_in_list_folder = file_name(folder_of(path)) == "requirements";
        self.manifests.matches(file_name(path))
            || (is_in_list_folder && self.manifests.matches(&path.replace('/', "-")))
    }

    /// Whether a package may offer modules of any name.
    pub fn is_guessed(&self) -> bool {
        matches!(self.naming, Naming::Resembling | Naming::Words)
    }

    /// The part of a module's name that names a package outside the standard library.
    pub fn in_module(&self, module: &str, separator: &str) -> Option<String> {
        // A path leads into the package that it starts with.
        let module = if self.naming == Naming::Resembling { module.split('/').next()? } else { module };
        let length = match self.naming {
            Naming::Prefix => usize::MAX,
            Naming::Words => 4,
            _ => 1 + usize::from(module.starts_with('@')),
        };
        let is_class = |part: &str| self.naming == Naming::Words && part.starts_with(char::is_uppercase);
        let parts = module.split('?').next()?.split(separator).take(length).take_while(|part| !is_class(part));
        Some(Vec::from_iter(parts).join(separator)).filter(|it| !it.is_empty() && !self.standard.matches(it))
    }

    /// Whether a package that a manifest declares may be what an import names.
    pub fn provides(&self, declared: &str, imported: &str) -> bool {
        let lower = declared.to_lowercase();
        let folded = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
        let is_named = match self.naming {
            Naming::Exact => {
                let typed = declared.strip_prefix("@types/");
                declared == imported || typed.is_some_and(|it| it == imported.replace('@', "").replace('/', "__"))
            }
            Naming::Folded => {
                let bare = declared.trim_start_matches("rust-").trim_end_matches("-rs");
                [declared, bare].map(folded).contains(&folded(imported))
            }
            Naming::Prefix => is_within(imported, declared),
            Naming::Resembling => folded(declared).contains(folded(imported).trim_end_matches('s')),
            Naming::Words => {
                let telling = words(imported).filter(|word| !self.common.matches(word));
                telling.take(2).any(|word| words(&lower).any(|it| it == word))
            }
        };
        is_named || self.listed_for(&lower).any(|imports| imports.matches(imported))
    }

    /// Words of which a file that imports a package has one.
    pub fn import_words(&self, declared: &str) -> Vec<String> {
        if matches!(self.naming, Naming::Exact | Naming::Prefix) {
            return vec![declared.to_owned()];
        }
        let lower = declared.to_lowercase();
        let own =
            identifiers(&lower).filter(|it| !self.common.matches(it)).flat_map(|it| [it, it.trim_start_matches("py")]);
        let listed = self.listed_for(&lower).flat_map(Patterns::iter);
        let as_written = identifiers(declared).next().filter(|it| it.contains(char::is_uppercase));
        own.chain(as_written).chain(listed).map(|word| word.replace('*', "")).chain([lower.replace('-', "_")]).collect()
    }

    fn listed_for(&self, package: &str) -> impl Iterator<Item = &Patterns> {
        self.providers.iter().filter(move |(_, packages)| packages.matches(package)).map(|(imports, _)| imports)
    }
}
