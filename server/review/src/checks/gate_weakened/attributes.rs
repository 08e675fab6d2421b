//! The levels of lints that a source file sets for itself, as with `#![deny(warnings)]`.

use uphold_db::NodeRef;
use uphold_engine::Finding;
use uphold_engine::report::Location;
use uphold_syntax::Kind;
use uphold_syntax::ast::{call, last_name};
use uphold_syntax::languages::{file_name, folder_of, folders_upwards};

use super::strictness::level;
use super::{CHECK, HELP, is_configuration};
use crate::code::is_inner_attribute;
use crate::config::{self, Tree};
use crate::context::{ChangedFile, Context};
use crate::findings::{Details, head_location};
use crate::product::callee_name;
use crate::product::words::{Vocabulary, words};

const GROUPS: Vocabulary = Vocabulary(
    "all pedantic nursery restriction cargo style complexity perf suspicious correctness unused nonstandard_style \
    future_incompatible rust_2018_idioms",
);
const WARN_BY_DEFAULT: Vocabulary = Vocabulary(
    "warnings all dead_code deprecated unreachable_code unused_imports unused_variables unused_mut unused_must_use \
    unused nonstandard_style non_snake_case non_camel_case_types",
);

struct Lint<'a> {
    /// The argument that names it.
    code: NodeRef<'a>,
    name: &'a str,
    /// Such as `deny`.
    level: &'a str,
    strength: f64,
}

pub fn findings(context: &Context<'_>) -> Vec<Finding> {
    let files = context.files.iter().filter(|file| file.is_wanted && file.new_error.is_none());
    files.filter_map(|file| finding(context, file)).collect()
}

fn finding<'a>(context: &Context<'a>, file: &ChangedFile<'a>) -> Option<Finding> {
    let (before, after) = (lints(file.old_module()), lints(Some(file.new_module()?)));
    let is_lost = |old: &&Lint<'a>| {
        let is_weaker = match after.iter().filter(|new| new.name == old.name).map(|new| new.strength).reduce(f64::max) {
            // One that is now allowed is a suppression, and is reported as such.
            Some(strength) => (0.0..old.strength).contains(&strength),
            None => !is_default(old) && !after.iter().any(|new| takes_over(new, old, &before)),
        };
        old.strength > 0.0
            && is_weaker
            && !is_inherited(context, old)
            && !has_moved(context, old)
            && !is_configured(context, old)
    };
    let lost = before.iter().find(is_lost)?;
    let lint = lost.code.source();
    let (location, how) = match after.iter().find(|new| new.name == lost.name) {
        Some(new) => (head_location(new.code), format!("`{lint}` goes from {} to {}", lost.level, new.level)),
        None => (Location::file(file.path), format!("`{}({lint})` is gone", lost.level)),
    };
    Some(CHECK.finding(location, format!("this file checks less: {how}")).help(HELP).removed(lost.code))
}

fn lints(module: Option<NodeRef<'_>>) -> Vec<Lint<'_>> {
    let Some(module) = module else { return Vec::new() };
    let attributes = module.children().filter(|each| is_inner_attribute(*each));
    let mut lints = Vec::new();
    for setting in attributes.flat_map(|attribute| attribute.descendants()).filter(|each| each.is(Kind::Call)) {
        let Some(strength) = level(callee_name(setting)) else { continue };
        let named = call::arguments(setting).filter_map(|each| Some((module.at(each), last_name(each)?)));
        lints.extend(named.map(|(code, name)| Lint { code, name, level: callee_name(setting), strength }));
    }
    lints
}

fn is_default(lint: &Lint<'_>) -> bool {
    lint.level == "warn" && WARN_BY_DEFAULT.has(lint.name)
}

/// Whether a lint may be a group that has a lost one in it, or that one's new name.
fn takes_over(new: &Lint<'_>, lost: &Lint<'_>, before: &[Lint<'_>]) -> bool {
    let is_gained = before.iter().all(|each| each.name != new.name);
    let tool = |lint: &Lint<'_>| call::dotted(lint.code.node).split_once('.').map(|(tool, _)| tool.to_owned());
    let groups_it = GROUPS.has(new.name) && tool(new) == tool(lost) && (is_gained || !GROUPS.has(lost.name));
    let shares = words(new.name).filter(|word| words(lost.name).any(|other| other == *word)).count();
    new.strength >= lost.strength && lost.name != "warnings" && (groups_it || (is_gained && shares >= 2))
}

fn demands(module: Option<NodeRef<'_>>, lost: &Lint<'_>) -> bool {
    lints(module).iter().any(|lint| lint.name == lost.name && lint.strength >= lost.strength)
}

/// Whether another source file starts to demand as much.
fn has_moved(context: &Context<'_>, lost: &Lint<'_>) -> bool {
    context.files.iter().any(|file| demands(file.new_module(), lost) && !demands(file.old_module(), lost))
}

/// Whether a module that holds the file demands as much.
fn is_inherited(context: &Context<'_>, lost: &Lint<'_>) -> bool {
    let program = context.new.program;
    let near = folders_upwards(folder_of(lost.code.path)).flat_map(|folder| program.in_folder(folder));
    let is_root = |path: &str| matches!(file_name(path), "lib.rs" | "main.rs" | "mod.rs");
    // A library and a binary that lie side by side are two crates.
    let holds =
        |path: &str| is_root(path) && !(is_root(lost.code.path) && folder_of(path) == folder_of(lost.code.path));
    near.filter(|&file| holds(program.path(file))).any(|file| demands(context.new.module(file).ok(), lost))
}

/// Whether a manifest, a command or a variable such as `RUSTFLAGS` demands as much.
fn is_configured(context: &Context<'_>, lost: &Lint<'_>) -> bool {
    let is_as_strict = |word: &str| level(word).is_some_and(|strength| strength >= lost.strength);
    let is_named = |word: &str| word.rsplit(':').next().is_some_and(|name| name.replace('-', "_") == lost.name);
    let in_flags = |line: &str| {
        let line = line.replace("-D", " --deny ").replace("-W", " --warn ");
        let words: Vec<&str> = line
            .split(|each: char| each.is_whitespace() || "\"',=[]".contains(each))
            .filter(|word| !word.is_empty())
            .collect();
        let is_for_rustc = !line.contains("RUSTDOCFLAGS") || lost.code.source().starts_with("rustdoc");
        is_for_rustc
            && !line.trim_start().starts_with('#')
            && words.windows(2).any(|pair| pair[0].strip_prefix("--").is_some_and(is_as_strict) && is_named(pair[1]))
    };
    let in_manifest = |manifest: &Tree| {
        let tables = [Some(manifest), manifest.get("workspace")].into_iter().filter_map(|each| each?.get("lints"));
        let mut lints = tables.flat_map(Tree::entries).flat_map(|(_, tool)| tool.entries());
        lints.any(|(name, setting)| {
            is_named(name) && setting.text().or(setting.text_at("level")).is_some_and(is_as_strict)
        })
    };
    let (view, program) = (&context.new, context.new.program);
    let mut files = program
        .files()
        .filter(|&file| is_configuration(program.path(file)) || program.path(file).contains(".cargo/config"));
    files.any(|file| {
        view.text(file).is_ok_and(|text| text.as_str().lines().any(in_flags))
            || (program.path(file).ends_with("Cargo.toml")
                && (*config::read(view, file)).as_ref().is_ok_and(in_manifest))
    })
}
