//! Names of functions and files, as they compare across languages.

use uphold_grammars::stack::Stack;
use uphold_syntax::languages::{file_name, folder_of};

/// The same for `bump_version`, `bumpVersion` and `BumpVersion`; and for `valid?` and `isValid`.
pub fn folded(name: &str) -> String {
    let question = if name.ends_with('?') && !name.contains('_') { "is" } else { "" };
    question.chars().chain(name.chars()).filter(|each| each.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn without_extension(path: &str) -> &str {
    path.strip_suffix(extension(path)).and_then(|rest| rest.strip_suffix('.')).unwrap_or(path)
}

/// A file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').find(|part| !part.is_empty()).unwrap_or_default()
}

/// The folded name of the module that a file is. Some files stand for their folder.
pub fn module(path: &str) -> String {
    let own = stem(path);
    folded(if Stack::of_path(path).is_some_and(|it| it.folder_modules.matches(own)) {
        file_name(folder_of(path))
    } else {
        own
    })
}

/// Whether a file lies in a folder such as `tests` or `test_apps`.
pub fn is_among_tests(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| folder.trim_start_matches('_').starts_with("test"))
}
