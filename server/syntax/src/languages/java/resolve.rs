//! Finds Java classes by the convention that folders mirror packages.

use smol_str::SmolStr;

use crate::languages::{Files, ModuleTarget, folder_of, shared_depth};

/// Packages that are never in the importer's folder by accident of naming.
const PLATFORM: [&str; 3] = ["java", "javax", "jakarta"];

/// The file that declares a class, which may be nested. A package has none.
pub(super) fn class(from: &str, name: &str, files: &dyn Files) -> Option<ModuleTarget> {
    let parts: Vec<&str> = name.split('.').filter(|part| !part.is_empty()).collect();
    let mut classes = (0..parts.len()).filter(|&position| !parts[position].starts_with(char::is_lowercase));
    classes.find_map(|position| {
        let (package, item) = parts.split_at(position);
        // Kotlin's compiler makes the class `StepsKt` of the functions in `Steps.kt`.
        let of_kotlin =
            item[0].strip_suffix("Kt").and_then(|stem| class_file(from, package, &format!("{stem}.kt"), files));
        let (file, item) = match of_kotlin {
            Some(file) => (file, &item[1..]),
            None => (class_file(from, package, &format!("{}.java", item[0]), files)?, item),
        };
        Some(ModuleTarget { files: vec![file], item: item.iter().copied().map(SmolStr::from).collect() })
    })
}

fn class_file(from: &str, package: &[&str], file_name: &str, files: &dyn Files) -> Option<SmolStr> {
    let candidates = files.named(file_name);
    let is_neighbour = |path: &&SmolStr| folder_of(path) == folder_of(from);
    let in_package = |path: &&SmolStr| match package {
        [] => is_neighbour(path) || (package_of(path).is_empty() && package_of(from).is_empty()),
        _ => folder_of(path).rsplit('/').take(package.len()).eq(package.iter().rev().copied()),
    };
    // Of equally near files, the first that is not a test is the one that others can depend on.
    let rank = |path: &&SmolStr| (shared_depth(from, path), !path.contains("/test/"));
    let mirrored = candidates.iter().rev().filter(in_package).max_by_key(rank);
    let may_be_own_package = || {
        package.first().is_some_and(|root| !PLATFORM.contains(root))
            && below_source_root(from).is_none_or(|folders| folders.is_empty())
    };
    mirrored.or_else(|| candidates.iter().find(is_neighbour).filter(|_| may_be_own_package())).cloned()
}

/// The folders between a source root such as `src/main/java` and a file.
fn below_source_root(path: &str) -> Option<Vec<&str>> {
    let folders: Vec<&str> = folder_of(path).split('/').collect();
    let root = folders
        .windows(3)
        .position(|names| names[0] == "src" && (names[2].starts_with("java") || names[2] == "kotlin"))?;
    Some(folders[root + 3..].to_vec())
}

pub(super) fn package_of(path: &str) -> Vec<SmolStr> {
    let folders = below_source_root(path).unwrap_or_else(|| {
        let folders: Vec<&str> = folder_of(path).split('/').filter(|name| !name.is_empty()).collect();
        let root = ["src", "java"].iter().find_map(|root| folders.iter().position(|name| name == root));
        folders[root.map_or(0, |root| root + 1)..].to_vec()
    });
    folders.into_iter().map(SmolStr::from).collect()
}
