//! `hollow`: an entry point in a manifest still names the old code.

use uphold_config::{self as config, Tree, Value};
use uphold_db::{FileId, NodeRef};
use uphold_diff::hunks;
use uphold_engine::Finding;
use uphold_semantic::View;
use uphold_semantic::constants::followed;
use uphold_syntax::Kind;
use uphold_syntax::ast;
use uphold_syntax::languages::{file_name, folder_of, join};

use super::is_build_output;
use crate::MigrationContext;
use crate::commands::Retired;
use crate::names::stem;

const BUILD_BACKEND: &str = "build-system/build-backend";
const MAIN_CLASS: &str = "mainClass";

/// A value in a manifest that says where a program or a package starts.
struct Entry {
    key: &'static str,
    line: u32,
    value: String,
}

pub fn findings(context: &MigrationContext<'_>, retired: &Retired<'_>) -> Vec<Finding> {
    let (program, view) = (context.diff.new, context.diff.new.view());
    let mut findings = Vec::new();
    for file in program.files() {
        let (path, folder) = (program.path(file), folder_of(program.path(file)));
        let counts = |_: &Entry| !context.is_aside(file) && !retired.has_file(path);
        for Entry { key, line, value } in entries(&view, file).into_iter().filter(counts) {
            let as_file = join(folder, &value).filter(|path| retired.has_file(path) && !is_build_output(context, path));
            let as_module = || {
                let module = value.rsplit('=').next()?.split_once(':')?.0.trim();
                retired.module_file(module, folder).map(str::to_owned)
            };
            let by_key = || match key {
                BUILD_BACKEND => retired.package(&value),
                // Another language of the JVM may now have the class.
                MAIN_CLASS => retired
                    .module_file(&value, folder)
                    .filter(|old| context.new_code.iter().all(|&file| stem(program.path(file)) != stem(old)))
                    .map(str::to_owned),
                _ => None,
            };
            let Some(old) = as_file.or_else(as_module).or_else(by_key) else { continue };
            let message = format!("the entry point `{}` still names the retired {old}", key.replace('/', "."));
            let help = "point it at the new code, or at what that compiles to";
            findings.push(context.error("hollow", hunks::line_location(program, file, line), message, help));
        }
    }
    findings.dedup();
    findings
}

fn entries(view: &View<'_>, file: FileId) -> Vec<Entry> {
    let keys: &[&str] = match file_name(view.program.path(file)) {
        "package.json" => &["main", "module", "bin", "exports", "browser"],
        "pyproject.toml" => {
            &["project/scripts", "project/gui-scripts", "project/entry-points", "tool/poetry/scripts", BUILD_BACKEND]
        }
        "setup.cfg" => &["options.entry_points"],
        "setup.py" => return view.module(file).map(in_setup_script).unwrap_or_default(),
        "Cargo.toml" => &["lib", "bin"],
        "pom.xml" | "build.gradle" | "build.gradle.kts" => &[MAIN_CLASS],
        "action.yml" | "action.yaml" => &["runs"],
        _ => return Vec::new(),
    };
    let manifest = config::read(view, file);
    // A native module takes the place of a Python one under the same name.
    let is_native = |tree: &Tree| tree.get("tool").is_some_and(|tools| tools.get("maturin").is_some());
    let Some(tree) = (*manifest).as_ref().ok().filter(|tree| !is_native(tree)) else { return Vec::new() };
    let at = |&key: &&'static str| {
        let entry = if key == MAIN_CLASS { anywhere(tree, key) } else { key.split('/').try_fold(tree, Tree::get) };
        let mut values = Vec::new();
        entry.into_iter().for_each(|entry| scalars(entry, &mut values));
        values.into_iter().map(move |(line, value)| Entry { key, line, value: value.to_owned() })
    };
    keys.iter().flat_map(at).collect()
}

fn in_setup_script(root: NodeRef<'_>) -> Vec<Entry> {
    let key = "entry_points";
    let pairs = root.descendants().filter_map(ast::Pair::cast).filter(|it| it.key().text() == key);
    let strings = pairs.flat_map(|pair| followed(root.at(pair.value())).descendants()).filter(|it| it.is(Kind::String));
    let lines = strings.flat_map(|string| (string.line()..).zip(string.text().lines()));
    lines.map(|(line, value)| Entry { key, line, value: value.to_owned() }).collect()
}

fn anywhere<'t>(tree: &'t Tree, key: &str) -> Option<&'t Tree> {
    tree.get(key).or_else(|| tree.entries().iter().find_map(|(_, value)| anywhere(value, key)))
}

fn scalars<'t>(tree: &'t Tree, into: &mut Vec<(u32, &'t str)>) {
    match &tree.value {
        Value::Scalar(text) => into.extend((tree.line..).zip(text.lines())),
        Value::List(items) => items.iter().for_each(|item| scalars(item, into)),
        Value::Map(entries) => entries.iter().for_each(|(_, value)| scalars(value, into)),
    }
}
