//! The first stage: did the migration happen? One file for each kind of finding.

mod api;
mod api_lost;
mod build_output;
mod copied;
mod delegated;
mod entry_points;
mod hollow;
mod loosened;
mod not_adopted;
mod offered;
mod outlines;
mod printing;
mod reaching;
mod scripts;
mod settings;
mod smuggled;
mod stubs;
mod unchecked;
mod work;

use rustc_hash::FxHashSet;
use uphold_contract::Subject;
use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::migration::Use;
use uphold_engine::report::Location;
use uphold_grammars::stack::Stack;
use uphold_syntax::{Node, ast};

use crate::MigrationContext;
use crate::commands::Retired;

pub(crate) use build_output::is_build_output;

pub fn findings(context: &MigrationContext<'_>) -> Vec<Finding> {
    let smuggled = smuggled::findings(context);
    let retired =
        Retired::new(context, smuggled.iter().filter(|it| it.is_whole).map(|it| it.finding.location.path.clone()));
    let mut commands = [delegated::findings(context, &retired), scripts::findings(context, &retired)].concat();
    // A build script is read both as code and as configuration.
    let mut seen = FxHashSet::default();
    commands.retain(|it| seen.insert((it.kind, it.location.path.clone(), it.location.line)));
    let kinds = [
        remnants(context),
        not_adopted::findings(context),
        smuggled.into_iter().map(|each| each.finding).collect(),
        commands,
        hollow::findings(context),
        entry_points::findings(context, &retired),
        unchecked::findings(context),
        copied::findings(context),
        api_lost::findings(context),
        unparsed(context),
    ];
    kinds.concat()
}

fn remnants(context: &MigrationContext<'_>) -> Vec<Finding> {
    let finding = |term: usize, subject: &Subject, each: &Use| {
        let label = &each.label;
        let (kind, message, help) = match (each.why_unknown(), subject) {
            (Some(message), _) => (Finding::UNKNOWN, message, "have a person check this file"),
            (_, Subject::Files(_)) => {
                ("remnant", format!("{label} is retired, and still here"), "port it or delete it")
            }
            (_, Subject::Dependency(_)) => (
                "remnant",
                format!("the retired dependency `{label}` is still declared"),
                "remove it from the manifest",
            ),
            (_, Subject::Import { .. }) => {
                ("remnant", format!("`{label}` is retired, and still used"), "convert this code")
            }
            (_, Subject::Pattern(_)) => ("remnant", format!("`{label}` is the retired {subject}"), "convert this code"),
        };
        Finding {
            help: Some(help.to_owned()),
            ..context.migration.finding(kind, Some(term), each.location.clone(), message)
        }
    };
    let terms = context.migration.retired().zip(&context.remnants);
    let mut findings: Vec<Finding> = terms
        .flat_map(|((term, subject), (_, uses))| uses.iter().map(move |each| finding(term, subject, each)))
        .collect();
    // Two globs may name one file.
    findings.sort_by(|left, right| (&left.location, &left.message).cmp(&(&right.location, &right.message)));
    findings.dedup_by(|left, right| (&left.location, &left.message) == (&right.location, &right.message));
    findings
}

/// An `unknown` for each file of the new code that is in a language Uphold reads, and could not be read.
fn unparsed(context: &MigrationContext<'_>) -> Vec<Finding> {
    let (program, view) = (context.diff.new, context.diff.new.view());
    let sources = context
        .new_code
        .iter()
        .filter(|&&file| program.language(file).and(Stack::of_path(program.path(file))).is_some());
    let finding = |&file| {
        let (path, cause) = (program.path(file), view.module(file).err()?);
        let at = Location::file(path);
        Some(context.error(
            Finding::UNKNOWN,
            at,
            format!("cannot audit {path}, because {cause}"),
            "have a person check this file",
        ))
    };
    sources.filter_map(finding).collect()
}

/// "src/a.cpp and 2 more files are C or C++, which Uphold does not parse"
fn why_unread(context: &MigrationContext<'_>) -> Option<String> {
    let files = context.unread_files();
    let first = *files.first()?;
    let path = context.diff.old.path(first);
    let subject = match files.len() - 1 {
        0 => path.to_string(),
        1 => format!("{path} and 1 more retired file"),
        more => format!("{path} and {more} more retired files"),
    };
    Some(match context.diff.old.language(first) {
        Some(_) => format!("Uphold could not parse {subject}"),
        None => format!("Uphold does not parse {} ({subject})", Stack::of_path(path)?.name),
    })
}

/// A function's body, which has no statements if there is none.
fn body_of(function: NodeRef<'_>) -> Node<'_> {
    ast::Function::of(function.node).body_or_missing()
}
