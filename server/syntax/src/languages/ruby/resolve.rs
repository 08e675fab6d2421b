//! From a `require` to its file. Constants are found by their names, in `uphold_semantic`.

use smol_str::{SmolStr, format_smolstr};

use crate::languages::{Files, file_name, folder_of, is_within, join, shared_depth};

/// The path that a `require_relative` names, without an extension.
pub(super) fn relative_path(from: &str, module: &str) -> Option<String> {
    join(folder_of(from), module.strip_suffix(".rb").unwrap_or(module)).filter(|_| module.starts_with('.'))
}

pub(super) fn required_file(from: &str, module: &str, files: &dyn Files) -> Option<SmolStr> {
    if module.starts_with('.') {
        return Some(format_smolstr!("{}.rb", relative_path(from, module)?)).filter(|path| files.exists(path));
    }
    let wanted = format_smolstr!("{}.rb", module.strip_suffix(".rb").unwrap_or(module));
    let is_on_load_path = |path: &SmolStr| {
        let tests = path.strip_suffix(wanted.as_str()).and_then(|folder| folder.strip_suffix('/'));
        let is_beside_tests = tests.is_some_and(|it| matches!(file_name(it), "spec" | "test") && is_within(from, it));
        path != from && (below_load_path(path) == wanted || is_beside_tests)
    };
    files.named(file_name(&wanted)).into_iter().filter(is_on_load_path).max_by_key(|path| shared_depth(from, path))
}

/// A path from the folder that gems and Rails put on the load path: `lib`, or one in `app`.
pub(super) fn below_load_path(path: &str) -> &str {
    let after = |folder: &str| path.strip_prefix(&folder[1..]).or_else(|| Some(path.split_once(folder)?.1));
    after("/lib/").or_else(|| Some(after("/app/")?.split_once('/')?.1)).unwrap_or(path)
}
