//! Schemas, which other services rely on.

use std::collections::BTreeMap;

use uphold_api::{Format, supported_format_of};
use uphold_db::parallel;
use uphold_engine::scope::ResolvedScope;
use uphold_syntax::languages::folder_of;

use crate::Habit;
use crate::draft::{Claim, Draft, Site};
use crate::names;
use crate::survey::{Survey, can_be_written, common_folder};

/// One draft for each OpenAPI description, and one for the other schema files of each format in a top folder.
pub fn mine(survey: &Survey<'_>) -> Vec<Draft> {
    let (program, roles, everything) = (survey.program, survey.change.roles(), Default::default());
    let contracts = survey.contract_files.iter().flat_map(|(_, parsed)| &parsed.contracts);
    let scopes = contracts.filter(|it| it.preserves_api()).map(|it| ResolvedScope::new(&it.scope, &roles, program));
    let covered = Vec::from_iter(scopes.flat_map(|scope| scope.schema_files()));
    let mut files = ResolvedScope::new(&everything, &roles, program).schema_files();
    files.retain(|file| !covered.contains(file) && can_be_written(program.path(*file)) && is_own(program.path(*file)));
    let mut groups = BTreeMap::<(&str, &str), (Format, Vec<&str>)>::new();
    for (&file, format) in files.iter().zip(parallel::map(&files, |&file| supported_format_of(program, file))) {
        let (Some(format), path) = (format, program.path(file).as_str()) else { continue };
        let home = if format == Format::OpenApi { path } else { folder_of(path).split('/').next().unwrap_or_default() };
        groups.entry((home, format.name())).or_insert((format, Vec::new())).1.push(path);
    }
    groups.into_values().map(|(format, paths)| draft(format, &paths)).collect()
}

/// Descriptions are often kept with the documentation.
fn is_own(path: &str) -> bool {
    let is_documentation = |folder: &&str| folder.starts_with("doc");
    !names::is_peripheral(&Vec::from_iter(path.split('/').filter(|it| !is_documentation(it))).join("/"))
}

fn draft(format: Format, paths: &[&str]) -> Draft {
    let folder = common_folder(paths.iter().copied());
    let glob = |path: &&str| format!("{folder}/**/*.{}", path.rsplit('.').next().unwrap_or_default());
    let why = format!("Clients that were built from this {} schema must go on working.", format.name());
    let id = match format {
        Format::OpenApi => "rest-api",
        Format::Protobuf => "protobuf-api",
        Format::GraphQl => "graphql-api",
    };
    // A schema is a promise by itself, so one file is as much evidence as many.
    let mut draft = Draft::new(Habit::Interface, id, why, 1.0 + 1.0 / paths.len() as f64);
    draft.scope.within = match paths {
        [only] if format != Format::Protobuf || folder.is_empty() => vec![(*only).to_owned()],
        _ if folder.is_empty() => paths.iter().map(|&path| path.to_owned()).collect(),
        _ => paths.iter().map(glob).collect(),
    };
    draft.claims.push(Claim::new("preserve api".to_owned(), paths.iter().map(|path| Site::file(path)).collect()));
    Draft { noun: "files", remark: format!("of {}", format.name()), ..draft }
}
