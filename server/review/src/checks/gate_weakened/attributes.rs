//! The levels of lints that a source file sets for itself, as with `#![deny(warnings)]`.

use uphold_engine::Finding;
use uphold_engine::facts::{call, last_name};
use uphold_engine::program::Code;
use uphold_engine::report::Location;
use uphold_syntax::Kind;

use super::dials::level;
use super::{CHECK, HELP, is_configuration};
use crate::code::is_inner_attribute;
use crate::context::{ChangedFile, Context};
use crate::findings::{Details, head_location};
use crate::product::callee_name;
use crate::product::words::identifiers;

struct Lint<'a> {
    /// The argument that names it.
    code: Code<'a>,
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
    let is_gained = |lint: &Lint<'_>| before.iter().all(|each| each.name != lint.name);
    let is_lost = |old: &&Lint<'a>| {
        // Lints are renamed and grouped, so any new one may be the successor of all but the broadest.
        let succeeds = |new: &Lint<'_>| new.name == old.name || (is_gained(new) && old.name != "warnings");
        // One that is now allowed is a suppression, and is reported as such.
        let is_allowed = after.iter().any(|new| new.name == old.name && new.strength < 0.0);
        old.strength > 0.0
            && !is_allowed
            && !after.iter().any(|new| succeeds(new) && new.strength >= old.strength)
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

fn lints(module: Option<Code<'_>>) -> Vec<Lint<'_>> {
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

/// Whether another source file starts to demand as much.
fn has_moved(context: &Context<'_>, lost: &Lint<'_>) -> bool {
    let demands = |module| lints(module).iter().any(|lint| lint.name == lost.name && lint.strength >= lost.strength);
    context.files.iter().any(|file| demands(file.new_module()) && !demands(file.old_module()))
}

/// Whether a manifest, a command or a variable such as `RUSTFLAGS` demands as much.
fn is_configured(context: &Context<'_>, lost: &Lint<'_>) -> bool {
    let strength = |word: &str| match word {
        "D" | "deny" | "forbid" => level("deny"),
        "W" | "warn" => level("warn"),
        _ => None,
    };
    let demands = |line: &str| {
        // A flag may be joined to its lint, as in `-Dwarnings`, and a lint may be spelled with hyphens.
        let line = line.replace("-D", " D ").replace("-W", " W ").replace("--", " ").replace('-', "_");
        identifiers(&line).any(|word| word == lost.name)
            && identifiers(&line).any(|word| strength(word).is_some_and(|it| it >= lost.strength))
    };
    let program = context.new.program;
    let files = program
        .files()
        .filter(|&file| is_configuration(program.path(file)) || program.path(file).contains(".cargo/config"));
    files.filter_map(|file| context.new.text(file).ok()).any(|text| text.as_str().lines().any(demands))
}
