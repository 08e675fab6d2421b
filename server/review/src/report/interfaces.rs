//! The breaks that `preserve api` would find, for the report of a change that no such contract covers.

use std::collections::BTreeSet;

use uphold_api::{Breaking, Format, Outcome};
use uphold_db::FileId;
use uphold_semantic::Program;
use uphold_syntax::languages::{folder_of, folders_upwards};

use super::{Behaviour, Direction, Symbol};
use crate::context::Context;

pub(super) fn lost(context: &Context<'_>) -> Vec<Behaviour> {
    let line = |breaking: Breaking| Behaviour {
        message: breaking.summary(),
        function: Symbol { path: breaking.location.path, line: breaking.location.line, name: breaking.entry },
        change: Direction::Lost,
        notable: false,
        removed: breaking.removed,
    };
    let breaks = [schemas(context), routes(context), classes(context)].into_iter().flat_map(|outcome| outcome.breaks);
    breaks.filter(|breaking| context.review.wants(&breaking.location.path)).map(line).collect()
}

/// A changed file may be a part of a schema whose other files are beside it or above it.
fn schemas(context: &Context<'_>) -> Outcome {
    let (diff, roles) = (context.diff, context.review.roles);
    let paths = diff.pairing.files.iter().flat_map(|pair| {
        [pair.old.map(|file| diff.old.path(file)), pair.new.map(|file| diff.new.path(file))].into_iter().flatten()
    });
    let changed = Vec::from_iter(paths.filter(|path| roles.may_be_product_schema(path)));
    let folders: BTreeSet<&str> = changed.iter().flat_map(|path| folders_upwards(folder_of(path))).collect();
    let files = |program: &Program| -> Vec<FileId> {
        let is_part = |file: &FileId| {
            let path = program.path(*file);
            // A `.proto` file names the others that it needs.
            let is_near = roles.may_be_product_schema(path) && Format::of_path(path) != Some(Format::Protobuf);
            is_near || changed.contains(&path)
        };
        let near: BTreeSet<FileId> =
            folders.iter().flat_map(|folder| program.in_folder(folder)).filter(is_part).collect();
        near.into_iter().collect()
    };
    uphold_api::compare_schemas(diff, [&files(diff.old), &files(diff.new)], false)
}

fn routes(context: &Context<'_>) -> Outcome {
    let touches_product = context.files.iter().any(|file| !file.is_test && file.old_module().is_some());
    if touches_product { uphold_api::compare_routes(context.diff, &context.old.routes()) } else { Outcome::default() }
}

/// Those of the changed files that say that they are serialised. One that is deleted is taken to be unused.
fn classes(context: &Context<'_>) -> Outcome {
    let diff = context.diff;
    let modules = context.files.iter().filter(|file| !file.is_test).filter_map(|file| file.old_module());
    let classes = modules.flat_map(uphold_api::types_in).filter(|&class| {
        let successor = uphold_api::successor(diff, class);
        successor.is_some_and(|new| new.source() != class.source()) && uphold_api::is_serialised(diff, class)
    });
    uphold_api::compare_classes(diff, &Vec::from_iter(classes))
}
