//! Finds Go packages through the module paths in `go.mod` files.

use std::sync::Arc;

use super::OWN_PACKAGE;
use crate::languages::{Files, ModuleTarget, folder_of, folders_upwards, join, shared_depth};

struct Module {
    path: String,
    folder: String,
}

fn modules(files: &dyn Files) -> Arc<Vec<Module>> {
    files.cached("go-modules", || {
        let read = |manifest: &str| {
            let path = module_path(files.manifest(manifest)?.as_str())?.to_owned();
            Some(Module { path, folder: folder_of(manifest).to_owned() })
        };
        files.named("go.mod").iter().filter_map(|manifest| read(manifest)).collect()
    })
}

fn module_path(manifest: &str) -> Option<&str> {
    let lines = manifest.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let mut words = lines.flat_map(str::split_whitespace).skip_while(|word| *word != "module").skip(1);
    Some(words.find(|word| *word != "(")?.trim_matches(['"', '`']))
}

pub(super) fn package(from: &str, import: &str, files: &dyn Files) -> Option<ModuleTarget> {
    let with_tests = import == OWN_PACKAGE && from.ends_with("_test.go");
    let in_folder = |folder: String| {
        let mut sources = files.in_folder(&folder);
        sources.retain(|path| path.ends_with(".go") && (with_tests || !path.ends_with("_test.go")));
        (!sources.is_empty()).then_some(ModuleTarget { files: sources, item: Vec::new() })
    };
    if import.starts_with('.') {
        return in_folder(join(folder_of(from), import)?);
    }
    let modules = modules(files);
    let candidates = modules.iter().filter_map(|module| {
        let rest = import.strip_prefix(&module.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let rank = (module.path.len(), shared_depth(from, &module.folder), std::cmp::Reverse(module.folder.len()));
        Some((rank, in_folder(join(&module.folder, rest)?)?))
    });
    candidates.max_by_key(|(rank, _)| *rank).map(|(_, target)| target)
}

/// The path by which a file's package is imported; outside any module, its folder.
pub(super) fn import_path(file: &str, files: &dyn Files) -> String {
    let (folder, modules) = (folder_of(file), modules(files));
    match folders_upwards(folder).find_map(|above| modules.iter().find(|module| module.folder == above)) {
        Some(module) => format!("{}/{}", module.path, &folder[module.folder.len()..]),
        None => folder.to_owned(),
    }
}
