//! The files that decide where imports lead.

use ignore::gitignore::GitignoreBuilder;
use uphold_syntax::languages::{Files, file_name, folder_of, folders_upwards, join};

use crate::{Database, FileId};

const IGNORE_FILE: &str = ".gitignore";

impl Database {
    /// Whether a file of this name can be one for which [`Self::is_manifest`] holds.
    pub fn may_be_manifest(&self, path: &str) -> bool {
        self.has_manifest_name(path) || path.ends_with(".json")
    }

    fn has_manifest_name(&self, path: &str) -> bool {
        file_name(path) == IGNORE_FILE || self.languages().iter().any(|language| language.is_manifest(path))
    }

    /// Whether an edit of a file can change what an import in another refers to.
    pub fn is_manifest(&self, file: FileId) -> bool {
        let has_manifest_key = || {
            let text = self.reader().text(file);
            text.is_ok_and(|json| self.languages().iter().any(|language| language.has_manifest_key(json.as_str())))
        };
        self.has_manifest_name(self.path(file)) || (self.may_be_manifest(self.path(file)) && has_manifest_key())
    }
}

/// Whether the repository's `.gitignore` files would keep a path out of it.
pub(crate) fn is_ignored(path: &str, is_folder: bool, files: &dyn Files) -> bool {
    let verdict = folders_upwards(folder_of(path)).find_map(|folder| {
        let rules = files.cached(&format!("ignored:{folder}"), || {
            let text = files.manifest(&join(folder, IGNORE_FILE)?)?;
            let mut rules = GitignoreBuilder::new("");
            // git skips a line that it cannot read too.
            text.as_str().lines().for_each(|line| _ = rules.add_line(None, line));
            rules.build().ok()
        });
        let below = path[folder.len()..].trim_start_matches('/');
        let found = rules.as_ref().as_ref()?.matched_path_or_any_parents(below, is_folder);
        (!found.is_none()).then(|| found.is_ignore())
    });
    verdict.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::{Database, Snapshot};

    #[test]
    fn an_import_follows_each_edit_of_what_it_rests_on() {
        let mut snapshot = Snapshot::empty();
        let mut write = |path: &str, text: &str| {
            snapshot.set_content(path.into(), text.as_bytes().into());
            snapshot.clone()
        };
        for path in ["e.ts", "a/h.ts", "b/h.ts", "vite.config.ts", "base.json", ".gitignore"] {
            write(path, "");
        }
        let mut database = Database::new(&write("tsconfig.json", r#"{"extends": "./base"}"#), None, None);
        for (path, text, expected) in [
            ("e.ts", "run()", "missing"),
            (".gitignore", "h.ts", "outside"),
            ("vite.config.ts", "export default { resolve: { alias: { '@': '/a' } } }", "a/h.ts"),
            ("base.json", r#"{"compilerOptions": {"paths": {"@/*": ["b/*"]}}}"#, "b/h.ts"),
            ("base.json", "{}", "a/h.ts"),
        ] {
            database = Database::new(&write(path, text), Some(&database), None);
            let imported = database.import(database.file("e.ts").unwrap(), "@/h");
            let otherwise = if imported.is_missing { "missing" } else { "outside" };
            assert_eq!(imported.files.first().map_or(otherwise, |&file| database.path(file)), expected, "{path}");
        }
    }
}
