//! A lock file that its manifest has left behind.

use std::cell::LazyCell;

use uphold_config::dependencies::Dependency;
use uphold_diff::hunks::line_location;
use uphold_engine::Finding;
use uphold_syntax::Text;
use uphold_syntax::languages::{file_name, folder_of, folders_upwards, join};

use super::CHECK;
use super::packages::Packages;
use super::project::declared;
use crate::context::{ChangedFile, Context};
use crate::findings::Details;

pub fn left_behind(context: &Context<'_>, packages: &Packages, file: &ChangedFile<'_>) -> Option<Finding> {
    let (old, new, program) = (file.old?, file.new?, context.diff.new);
    let places = |folder| packages.locks.iter().filter_map(move |name| join(folder, name));
    let lock = folders_upwards(folder_of(file.path)).flat_map(places).find_map(|path| program.file(&path));
    let lock = lock.filter(|_| packages.locked.matches(file_name(file.path)))?;

    let (before, after) = (declared(&context.old, old.file)?, declared(&context.new, new.file)?);
    let (old_text, text) = (old.text()?, new.text()?);
    let is_kept =
        |it: &Dependency| before.iter().any(|was| was.name == it.name && wanted(old_text, was) == wanted(text, it));
    let locked = LazyCell::new(|| context.new.text(lock).map(|text| folded(text.as_str())).unwrap_or_default());
    let is_behind = |it: &&Dependency| versions(&locked, &it.name).all(|version| version < wanted(text, it));
    // Not every lock file lists the workspace's own packages.
    let is_sibling = |it: &Dependency| {
        let headings = [format!("\"name\": \"{}\"", it.name), format!("\nname = \"{}\"", it.name)];
        let mut manifests = program.named(file_name(file.path)).iter().filter_map(|&it| context.new.text(it).ok());
        manifests.any(|text| headings.iter().any(|heading| text.as_str().contains(heading)))
    };
    let changed = after.iter().filter(|it| !is_kept(it) && is_locked(packages, text, it));
    let stale = changed.filter(is_behind).find(|it| !is_sibling(it))?;

    // A lock file that never had the manifest's packages belongs to another project.
    let known = before.iter().filter(|it| versions(&locked, &it.name).next().is_some());
    let message = format!("{} does not have `{}` as this asks for it", program.path(lock), stale.name);
    let finding = CHECK.finding(line_location(program, new.file, stale.line), message);
    (known.count() * 2 >= before.len()).then(|| finding.help("Let the package manager update the lock file."))
}

fn is_locked(packages: &Packages, text: &Text, dependency: &Dependency) -> bool {
    let mut above = (1..dependency.line).rev().map(|line| text.line(line).trim());
    let heading = above.find(|line| line.starts_with('[') || line.ends_with('{')).unwrap_or_default();
    let line = text.line(dependency.line);
    let is_local =
        ["workspace:", "file:", "link:", "=>", "v0.0.0 ", "-00010101"].iter().any(|mark| line.contains(mark))
            || line.ends_with("v0.0.0");
    !packages.unlocked.occurs_in(heading) && !is_local && dependency.name != "python"
}

fn folded(text: &str) -> String {
    text.to_lowercase().replace('_', "-")
}

/// The least version that a declaration admits.
fn wanted(text: &Text, dependency: &Dependency) -> Option<Vec<u64>> {
    let (_, rest) = text.line(dependency.line).split_once(&dependency.name)?;
    let range = rest.split([',', ';', '<', '!']).next()?;
    first_version(range)
}

fn first_version(text: &str) -> Option<Vec<u64>> {
    let mut parts = text.split(|it: char| !it.is_alphanumeric() && it != '.').map(|part| part.trim_start_matches('v'));
    let numbers = parts.find(|part| part.split('.').next().is_some_and(|major| major.parse::<u64>().is_ok()))?;
    Some(numbers.split('.').map_while(|number| number.parse().ok()).chain([0, 0]).take(3).collect())
}

/// For each place where a lock file names a package, the version that follows, if one does.
fn versions(lock: &str, name: &str) -> impl Iterator<Item = Option<Vec<u64>>> {
    /// In bytes.
    const NEARBY: usize = 60;
    let (name, is_part) = (folded(name), |it: char| it.is_alphanumeric() || it == '-');
    let ends: Vec<usize> = lock
        .match_indices(&name)
        .filter(|(at, _)| !lock[..*at].ends_with(is_part))
        .map(|(at, _)| at + name.len())
        .collect();
    let rests = ends.into_iter().map(|end| &lock[end..lock.floor_char_boundary(end + NEARBY)]);
    rests.filter(move |rest| !rest.starts_with(is_part) && !rest.starts_with('/')).map(first_version)
}
