//! Finds imported files, with no list of import roots.

use std::collections::BTreeMap;

use uphold_db::{FileId, parallel};
use uphold_syntax::languages::file_name;

use super::syntax::File;
use crate::source::{Parsed, Source, shared_parts};

pub struct Loaded {
    pub parsed: Parsed<File>,
    /// Those that were found, and whether each is public.
    imports: Vec<(FileId, bool)>,
}

/// Some files, and all that they import.
pub fn load(source: Source<'_>, files: &[FileId]) -> BTreeMap<FileId, Loaded> {
    let (mut loaded, mut next) = (BTreeMap::new(), files.to_vec());
    while !next.is_empty() {
        let read = |&file: &FileId| {
            let parsed = source.parsed::<File>(file);
            let written = parsed.iter().flat_map(|it| &it.imports);
            let imports = written.filter_map(|it| Some((find(source, file, &it.path)?, it.is_public))).collect();
            Loaded { parsed, imports }
        };
        loaded.extend(next.iter().copied().zip(parallel::map(&next, read)));
        let imported = next.iter().flat_map(|file| &loaded[file].imports).map(|(file, _)| *file);
        next = imported.filter(|file| !loaded.contains_key(file)).collect();
        next.sort_unstable();
        next.dedup();
    }
    loaded
}

/// The file whose path ends most like the import, and of several the nearest. The well-known ones are built in.
fn find(source: Source<'_>, from: FileId, spelled: &str) -> Option<FileId> {
    let program = source.program;
    let candidates = program.named(file_name(spelled)).iter().copied().filter(|&file| file != from);
    let rank = |file: &FileId| {
        let path = program.path(*file);
        (
            shared_parts(path.rsplit('/'), spelled.rsplit('/')),
            shared_parts(path.split('/'), program.path(from).split('/')),
        )
    };
    candidates.filter(|_| !spelled.starts_with("google/protobuf/")).max_by_key(rank)
}

/// The files whose names a file may use: itself, its imports, and what those import publicly.
pub fn visible(loaded: &BTreeMap<FileId, Loaded>, file: FileId) -> Vec<FileId> {
    let mut files = Vec::from_iter([file].into_iter().chain(loaded[&file].imports.iter().map(|(each, _)| *each)));
    let mut next = 1;
    while let Some(imported) = files.get(next) {
        for &(further, is_public) in &loaded[imported].imports {
            if is_public && !files.contains(&further) {
                files.push(further);
            }
        }
        next += 1;
    }
    files
}
