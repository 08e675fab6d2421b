//! The files that the new stack compiles to, which may have the names of retired ones.

use uphold_config::{self as config, Tree, shell};
use uphold_grammars::stack::Checker;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards};

use super::settings::glob;
use crate::MigrationContext;
use crate::names::{extension, stem, without_extension};

const OUTPUT_FLAGS: [&str; 7] = ["-d", "-o", "--out-dir", "--outDir", "--outdir", "--outfile", "--out-file"];

/// Whether the new stack's build writes a file at this path.
pub fn is_build_output(context: &MigrationContext<'_>, path: &str) -> bool {
    let program = context.diff.new;
    let compiles_to_it =
        |source: &&str| Checker::transpiler_of(source).is_some_and(|it| it.compiles_to.matches(extension(path)));
    let sources: Vec<&str> =
        context.new_code.iter().map(|&file| program.path(file).as_str()).filter(compiles_to_it).collect();
    if sources.is_empty() {
        return false;
    }
    let has_source = sources.iter().any(|source| stem(source) == stem(path));
    let has_source_beside = sources.iter().any(|source| without_extension(source) == without_extension(path));
    let view = program.view();
    let mut near = folders_upwards(folder_of(path)).flat_map(|folder| program.in_folder(folder));
    near.any(|file| {
        let (name, folder) = (file_name(program.path(file)), folder_of(program.path(file)));
        let covers = |written: &str| glob(folder, written).is_some_and(|glob| glob.matches(path));
        let tree = || (*config::read(&view, file)).clone().ok();
        if name == ".gitignore" {
            let lines = view.text(file).into_iter().flat_map(|text| text.as_str().lines()).map(str::trim);
            lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '!'])).any(|line| {
                covers(line) || (!line.trim_end_matches('/').contains('/') && covers(&format!("**/{line}")))
            })
        } else if name.starts_with("tsconfig") {
            let Some(tree) = tree() else { return false };
            let option = |key| tree.get("compilerOptions").and_then(|options| options.text_at(key));
            let emits_in_place =
                option("noEmit") != Some("true") && tree.get("references").is_none() && name == "tsconfig.json";
            option("outDir").map_or(emits_in_place && has_source_beside, |folder| covers(folder) && has_source)
        } else if name == "package.json" {
            let tasks = tree().and_then(|tree| tree.get("scripts").cloned());
            tasks.iter().flat_map(Tree::entries).filter_map(|(_, task)| task.text()).any(|task| {
                shell::words(&task.replace('=', " "))
                    .windows(2)
                    .any(|it| OUTPUT_FLAGS.contains(&&*it[0]) && covers(&it[1]))
            })
        } else {
            false
        }
    })
}
