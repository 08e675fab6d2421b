//! `dependency-undeclared`: code, manifests and lock files that disagree about a package.

mod locks;
mod packages;

use rustc_hash::FxHashSet;
use uphold_db::{FileId, NodeRef};
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_syntax::ast::{call, function};
use uphold_syntax::languages::{file_name, folder_of, is_within};
use uphold_syntax::{Flags, Kind, Language};

use self::packages::{Naming, Packages, Project, declared};
use super::name_unresolved::relies_on_surroundings;
use crate::code::is_conditional;
use crate::context::{ChangedFile, Context, own_code};
use crate::findings::{Details, by_cause, head_location};
use crate::table::{is_document, is_sample};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "dependency-undeclared",
    what: "New code imports a package that no manifest of its project declares; or a manifest drops a package that is \
        still imported; or it gains a package, or asks for a later version, and its lock file stays behind.\n\n\
        It stays quiet about a project with no manifest, the standard library, aliases, other packages of the \
        workspace, optional imports, examples, and a package that the project already imported.",
    why: "The code runs where it was written, and fails on a clean install. A package whose name was invented can be \
        registered by anyone.",
    example: Example {
        before: &[("package.json", "{ \"dependencies\": { \"sharp\": \"^0.33.0\" } }\n")],
        after: &[("thumb.js", "import { upright } from \"exif-upright\";\n")],
    },
    cannot_see: "Whether a package exists, since it asks no registry. In Python and Java an import need not be named \
        after its package, so one that resembles a declared package, or arrives with a new one, passes.",
    run,
};

fn run(context: &Context<'_>) -> Vec<Finding> {
    let (mut found, mut judged) = (Vec::new(), FxHashSet::default());
    let units = context.functions.iter().chain(&context.top_levels).filter(|unit| unit.is_wanted);
    for (is_test, unit) in units.filter_map(|unit| Some((unit.is_test, unit.new?))) {
        let Some(packages) = Packages::of(unit.language()) else { continue };
        if is_document(unit.path) || (is_sample(unit.path) && !is_test) {
            continue;
        }
        for (code, package) in own_code(unit).filter_map(|code| Some((code, packages.named_by(code)?))) {
            let is_runner = is_test && packages.runners.matches(&package);
            if !is_runner
                && !is_optional(code)
                && judged.insert((code.file, package.clone()))
                && is_undeclared(context, packages, code, &package)
            {
                let finding =
                    CHECK.finding(head_location(code), format!("no manifest of this project declares `{package}`"));
                found.push((package, finding.help("Check that the package is the one that you mean, and declare it.")));
            }
        }
    }
    for file in context.files.iter().filter(|file| file.is_wanted && !is_sample(file.path)) {
        let Some(packages) = Packages::of_manifest(file.path) else { continue };
        found.extend(still_imported(context, packages, file));
        found.extend(locks::left_behind(context, packages, file).map(|finding| (file.path.to_owned(), finding)));
    }
    by_cause(found)
}

/// Whether the code is prepared to do without an import.
fn is_optional(code: NodeRef<'_>) -> bool {
    let is_late = function::enclosing(code.node).is_some();
    let is_tried = |node| match uphold_syntax::Node::kind(node) {
        Kind::Try => true,
        Kind::If => !is_late,
        _ => false,
    };
    (!code.is(Kind::Name) && code.ancestors().any(is_tried))
        || code.ancestors().any(|it| {
            function::is_macro(it) || call::taking(it).is_some_and(|it| call::callee(it).text().starts_with("quote"))
        })
        || (code.has(Flags::INERT) && is_conditional(code.node))
}

fn is_undeclared<'a>(context: &Context<'a>, packages: &'static Packages, code: NodeRef<'a>, package: &str) -> bool {
    let view = &context.new;
    let Some(project) = Project::around(view, packages, code.path) else { return false };
    let was_imported = || importers(&context.old, packages, &project.folder, package).any(|(_, it)| it == package);
    // A package's name need not resemble what it offers.
    let may_have_arrived = || {
        let is_guessed = packages.naming == Naming::Words || (packages.naming == Naming::Loose && packages.inherited);
        let earlier = Project::around(&context.old, packages, code.path).map(|it| it.declared).unwrap_or_default();
        let imports = || context.files.iter().filter_map(ChangedFile::new_module).flat_map(NodeRef::imports);
        let is_matched =
            |name: &String| imports().filter_map(|it| packages.named_by(it)).any(|it| packages.provides(name, &it));
        is_guessed && project.declared.iter().any(|name| !earlier.contains(name) && !is_matched(name))
    };
    // A manifest that lists nothing, beside code that needed something, is not where the packages come from.
    let is_unkept = || {
        let earlier = context.diff.old_file(code.file).and_then(|file| context.old.module(file).ok());
        let mut nodes = earlier.into_iter().flat_map(|module| module.node.descendants().map(move |it| module.at(it)));
        let is_needed =
            |it: NodeRef<'a>| packages.named_by(it).is_some_and(|name| is_outside(&context.old, packages, it, &name));
        project.declared.is_empty() && (nodes.any(is_needed) || relies_on_surroundings(context, code))
    };
    !project.provides(package)
        && is_outside(view, packages, code, package)
        && !may_have_arrived()
        && !was_imported()
        && !is_unkept()
}

/// Whether an import cannot be the repository's own code, even by way of a search path that is set elsewhere.
fn is_outside<'a>(view: &View<'a>, packages: &Packages, code: NodeRef<'a>, package: &str) -> bool {
    let imported = view.import(code.file, code.text());
    let folder = package.trim_start_matches('@').replace('.', "/");
    let is_local = |path: &str| {
        let is_module = packages.naming == Naming::Loose && file_name(path).split('.').next() == Some(package);
        is_module || format!("/{path}").contains(&format!("/{folder}/"))
    };
    let has_tree = code.language().data().modules().tree.is_some();
    let has_inline_manifest = code.node.file().text().as_str().contains("# /// script");
    imported.files.is_empty()
        && !imported.is_missing
        && !has_inline_manifest
        && view.imported_files(code).is_empty()
        && match has_tree {
            true => is_unbound(view, code, package),
            false => !view.program.files().any(|file| is_local(view.program.path(file))),
        }
}

/// Whether the first name of a path is a crate's, as opposed to one that is in scope.
fn is_unbound<'a>(view: &View<'a>, code: NodeRef<'a>, name: &str) -> bool {
    let binds_itself = code.is(Kind::Import)
        && code.text() == name
        && code.outline.variable_at(name, code.node).is_some_and(|it| code.contains(it.declaration));
    binds_itself || view.is_undeclared(code, name)
}

/// The imports below a folder, in the files that have a name.
fn importers<'a>(
    view: &View<'a>,
    packages: &'static Packages,
    folder: &str,
    name: &str,
) -> impl Iterator<Item = (NodeRef<'a>, String)> {
    let is_candidate = move |file: &FileId| {
        let is_own = |language: Language| Packages::of(language).is_some_and(|it| std::ptr::eq(it, packages));
        view.program.language(*file).is_some_and(is_own)
            && is_within(view.program.path(*file), folder)
            && view.text(*file).is_ok_and(|text| text.as_str().contains(name))
    };
    let files: Vec<FileId> = view.mentioning(name).iter().copied().filter(is_candidate).collect();
    let modules = files.into_iter().filter_map(|file| view.module(file).ok());
    let nodes = modules.flat_map(|module| module.node.descendants().map(move |node| module.at(node)));
    nodes.filter_map(move |code| Some((code, packages.named_by(code)?)))
}

/// The packages that a manifest drops, and that code still imports.
fn still_imported(
    context: &Context<'_>,
    packages: &'static Packages,
    file: &ChangedFile<'_>,
) -> Vec<(String, Finding)> {
    let (Some(old), Some(new), view) = (file.old, file.new, &context.new) else { return Vec::new() };
    let (Some(before), Some(after)) = (declared(&context.old, old.file), declared(view, new.file)) else {
        return Vec::new();
    };
    let dropped =
        before.iter().filter(|it| after.iter().all(|kept| kept.name != it.name) && !it.name.starts_with("@types/"));
    let found = dropped.filter_map(|dependency| {
        let name = dependency.name.as_str();
        let is_orphan = |(code, package): &(NodeRef<'_>, String)| {
            packages.provides(name, package)
                && !is_optional(*code)
                && !is_sample(code.path)
                && Project::around(view, packages, code.path).is_some_and(|it| !it.provides(package))
                && is_outside(view, packages, view.code(code.ptr()), package)
        };
        let folder = folder_of(file.path).trim_end_matches("requirements").trim_end_matches('/');
        let (user, _) = packages
            .import_words(name)
            .iter()
            .find_map(|word| importers(view, packages, folder, word).find(is_orphan))?;
        let finding = CHECK
            .finding(
                context.diff.where_it_was(old.file, dependency.line),
                format!("`{name}` is no longer declared, and {} still imports it", user.path),
            )
            .related(head_location(user), "the import")
            .help("Keep the package, or take it out of the code too.");
        Some((name.to_owned(), finding))
    });
    found.collect()
}
