//! A lock file in which a checksum now stands beside another version.

use rustc_hash::FxHashMap;
use uphold_diff::hunks::line_location;
use uphold_engine::Finding;

use super::{CHECK, TABLE, has_version};
use crate::context::{ChangedFile, Context};
use crate::findings::Details;

struct Entry<'t> {
    checksum: &'t str,
    version: &'t str,
    /// That of the version.
    line: u32,
}

pub fn mismatch(context: &Context<'_>, file: &ChangedFile<'_>) -> Option<Finding> {
    let mut before = FxHashMap::<&str, Vec<&str>>::default();
    entries(file.old_text()).for_each(|entry| before.entry(entry.checksum).or_default().push(entry.version));
    let has_moved = |entry: &Entry<'_>| before.get(entry.checksum).is_some_and(|it| !it.contains(&entry.version));
    let location = line_location(context.diff.new, file.new?.file, entries(file.new_text()).find(has_moved)?.line);
    let finding = CHECK.finding(location, "a locked version changes, and its checksum does not");
    Some(finding.help("Let the package manager update the lock file."))
}

/// In every format, a checksum follows its version, which is in a field of that name or in a heading.
fn entries(text: &str) -> impl Iterator<Item = Entry<'_>> {
    const SHORTEST_CHECKSUM: usize = 8;
    let is_gap = |it: char| it.is_whitespace() || "\"',{}@".contains(it);
    let mut last = ("", 0);
    // Many releases of a Go module have the same `go.mod`.
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.contains("/go.mod "));
    lines.filter_map(move |(number, line)| {
        let is_field = line.trim_start_matches([' ', '"']).starts_with("version");
        if is_field || line.ends_with(':') || line.contains(" h1:") {
            let version = line.split(|it| is_gap(it) || ":/(_".contains(it)).find(|it| has_version(it));
            // A version may be a plain number.
            let version = version.or_else(|| line.rsplit(is_gap).find(|it| is_field && !it.is_empty()));
            last = version.map_or(last, |version| (version, number));
        }
        let (_, rest) = TABLE.checksums.iter().find_map(|mark| line.split_once(mark))?;
        let checksum = rest.split(is_gap).find(|it| it.len() >= SHORTEST_CHECKSUM && !it.contains('.'))?;
        Some(Entry { checksum, version: last.0, line: last.1 })
    })
}
