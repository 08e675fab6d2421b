//! `dependency-undeclared`: code, manifests and lock files that disagree about a package.

mod imports;
mod locks;
mod packages;
mod project;

use rustc_hash::FxHashSet;
use uphold_db::NodeRef;
use uphold_engine::Finding;

use self::imports::{Import, importers, imports_in};
use self::packages::Packages;
use self::project::{Project, declared, home};
use super::name_unresolved::relies_on_surroundings;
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
    for unit in context.functions.iter().chain(&context.top_levels).filter(|unit| unit.is_wanted) {
        let Some(new) = unit.new.filter(|it| !is_document(it.path) && (unit.is_test || !is_sample(it.path))) else {
            continue;
        };
        for import in own_code(new).filter_map(Import::at).filter(|import| !import.is_optional()) {
            let is_runner = unit.is_test && import.packages.runners.matches(&import.package);
            if !is_runner && judged.insert((new.file, import.package.clone())) && is_undeclared(context, &import) {
                let message = format!("no manifest of this project declares `{}`", import.package);
                let finding = CHECK.finding(head_location(import.code), message);
                found.push((
                    import.package,
                    finding.help("Check that it is the package that you mean, and declare it."),
                ));
            }
        }
    }
    for file in context.files.iter().filter(|file| file.is_wanted && !is_sample(file.path)) {
        let Some(packages) = Packages::of_manifest(file.path) else { continue };
        let stale = still_imported(context, packages, file)
            .into_iter()
            .flatten()
            .chain(locks::left_behind(context, packages, file));
        found.extend(stale.map(|finding| (file.path.to_owned(), finding)));
    }
    by_cause(found)
}

fn is_undeclared<'a>(context: &Context<'a>, import: &Import<'a>) -> bool {
    let Import { code, packages, ref package } = *import;
    let Some(project) = Project::around(&context.new, packages, code.path) else { return false };
    if project.provides(package) || !import.is_outside(&context.new) {
        return false;
    }
    let was_imported = || importers(&context.old, packages, &project.folder, package).any(|it| it.package == *package);
    // A new package that no import resembles may well be this one.
    let may_have_arrived = || {
        let earlier = Project::around(&context.old, packages, code.path);
        let is_new = |name: &&String| earlier.as_ref().is_none_or(|it| !it.declared.contains(name));
        let imports = || {
            context.files.iter().filter_map(ChangedFile::new_module).flat_map(NodeRef::imports).filter_map(Import::at)
        };
        project.declared.iter().filter(is_new).any(|name| !imports().any(|it| packages.provides(name, &it.package)))
    };
    // A manifest that lists nothing, beside code that needed something, is not where the packages come from.
    let needed_something = || {
        let earlier = context.diff.old_file(code.file).and_then(|file| context.old.module(file).ok());
        earlier.into_iter().flat_map(imports_in).any(|it| it.is_outside(&context.old))
            || relies_on_surroundings(context, code)
    };
    !(was_imported()
        || (packages.is_guessed() && may_have_arrived())
        || (project.declared.is_empty() && needed_something()))
}

/// The packages that a manifest drops, and that code still imports.
fn still_imported<'a>(
    context: &Context<'a>,
    packages: &'static Packages,
    file: &ChangedFile<'a>,
) -> Option<Vec<Finding>> {
    let (old, view) = (file.old?, &context.new);
    let (before, after) = (declared(&context.old, old.file)?, declared(view, file.new?.file)?);
    let dropped = before.iter().filter(|it| after.iter().all(|kept| kept.name != it.name));
    let found = dropped.filter(|it| !it.name.starts_with("@types/")).filter_map(|dependency| {
        let is_orphan = |import: &Import<'a>| {
            let project = Project::around(view, packages, import.code.path);
            project.is_some_and(|it| !it.provides(&import.package)) && !import.is_optional() && import.is_outside(view)
        };
        let words = packages.import_words(&dependency.name);
        let imports = words.iter().flat_map(|word| importers(view, packages, home(file.path), word));
        let mut users =
            imports.filter(|it| packages.provides(&dependency.name, &it.package) && !is_sample(it.code.path));
        let user = users.find(is_orphan)?.code;
        let message = format!("`{}` is no longer declared, and {} still imports it", dependency.name, user.path);
        let finding = CHECK.finding(context.diff.where_it_was(old.file, dependency.line), message);
        Some(
            finding
                .related(head_location(user), "the import")
                .help("Keep the package, or take it out of the code too."),
        )
    });
    Some(found.collect())
}
