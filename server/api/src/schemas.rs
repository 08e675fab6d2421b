//! Compares the schema files of two states.

use uphold_db::{FileId, parallel};
use uphold_diff::Diff;
use uphold_semantic::Program;

use crate::model::Interface;
use crate::outcome::Outcome;
use crate::source::Source;
use crate::{graphql, openapi, protobuf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    OpenApi,
    Protobuf,
    GraphQl,
}

impl Format {
    pub const ALL: [Format; 3] = [Format::OpenApi, Format::Protobuf, Format::GraphQl];

    /// The format that a file would have if it were a schema, or a part of one.
    pub fn of_path(path: &str) -> Option<Format> {
        match path.rsplit_once('.')?.1 {
            "yaml" | "yml" | "json" => Some(Format::OpenApi),
            "proto" => Some(Format::Protobuf),
            "graphql" | "graphqls" | "gql" => Some(Format::GraphQl),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::OpenApi => "OpenAPI",
            Format::Protobuf => "protobuf",
            Format::GraphQl => "GraphQL",
        }
    }

    /// Those of some files from which an interface is read.
    fn roots(self, source: Source<'_>, files: &[FileId]) -> Vec<FileId> {
        let is_own = |file: &FileId| Format::of_path(source.program.path(*file)) == Some(self);
        let own = Vec::from_iter(files.iter().copied().filter(is_own));
        if self == Format::OpenApi { openapi::roots(source, &own) } else { own }
    }

    fn prefetch(self, source: Source<'_>, file: FileId) {
        match self {
            Format::OpenApi => openapi::prefetch(source, file),
            Format::Protobuf => protobuf::prefetch(source, file),
            Format::GraphQl => graphql::prefetch(source, file),
        }
    }

    fn lower(self, source: Source<'_>, roots: &[FileId]) -> Interface {
        match self {
            Format::OpenApi => openapi::lower(source, roots),
            Format::Protobuf => protobuf::lower(source, roots),
            Format::GraphQl => graphql::lower(source, roots),
        }
    }
}

/// The format of a file that is a schema by itself, as a part of an OpenAPI description or a file of queries is not.
pub fn format_of(program: &Program, file: FileId) -> Option<Format> {
    let source = Source { program, baseline: None };
    Format::of_path(program.path(file)).filter(|format| match format {
        Format::OpenApi => openapi::may_be_root(source.text(file)),
        Format::Protobuf => true,
        Format::GraphQl => graphql::may_be_schema(source, file),
    })
}

/// The same, but `None` for Swagger 2, which is not read.
pub fn supported_format_of(program: &Program, file: FileId) -> Option<Format> {
    let is_version_3 = || openapi::has_version(Source { program, baseline: None }.text(file), "openapi");
    format_of(program, file).filter(|format| *format != Format::OpenApi || is_version_3())
}

/// Compares the schemas among `files`, which are those of the old and the new state. Unless `is_everywhere`, a schema
/// that the change leaves alone is not read.
pub fn compare_schemas(diff: Diff<'_>, files: [&[FileId]; 2], is_everywhere: bool) -> Outcome {
    let old = Source { program: diff.old, baseline: None };
    let new = Source { program: diff.new, baseline: Some(diff.old) };
    let mut outcome = Outcome::default();
    for format in Format::ALL {
        let changed = |program: &Program, file: Option<FileId>| {
            file.filter(|&file| Format::of_path(program.path(file)) == Some(format))
        };
        let removed = Vec::from_iter(diff.pairing.files.iter().filter_map(|pair| changed(diff.old, pair.old)));
        let added = Vec::from_iter(diff.pairing.files.iter().filter_map(|pair| changed(diff.new, pair.new)));
        if removed.is_empty() && added.is_empty() && !is_everywhere {
            continue;
        }
        let (olds, news) = (format.roots(old, files[0]), format.roots(new, files[1]));
        let may_read = |source: Source<'_>, roots: &[FileId], changed: &[FileId]| {
            let may_link = |file: FileId| format != Format::OpenApi || openapi::may_link(source.text(file));
            roots.iter().any(|&file| changed.contains(&file) || may_link(file))
        };
        if !is_everywhere && !may_read(old, &olds, &removed) && !may_read(new, &news, &added) {
            continue;
        }
        let (before, after) = lower_both(format, (old, &olds), (new, &news));
        let reads = |interface: &Interface, changed: &[FileId]| changed.iter().any(|it| interface.files.contains(it));
        if is_everywhere || reads(&before, &removed) || reads(&after, &added) {
            outcome.add(diff, &before, &after);
        }
    }
    outcome
}

type Version<'v> = (Source<'v>, &'v [FileId]);

fn lower_both(format: Format, (old, olds): Version<'_>, (new, news): Version<'_>) -> (Interface, Interface) {
    // The files that the two share are parsed first, so that they are parsed once.
    let shared = Vec::from_iter(news.iter().copied().filter(|&file| new.in_baseline(file).is_some()));
    parallel::for_each(&shared, |&file| format.prefetch(new, file));
    parallel::join(|| format.lower(old, olds), || format.lower(new, news))
}
