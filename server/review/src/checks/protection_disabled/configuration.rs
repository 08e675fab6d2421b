//! Switches in configuration files and scripts, which are read line by line whatever their format.

use rustc_hash::FxHashSet;
use uphold_diff::hunks::line_location;
use uphold_engine::{Finding, Language, Text};

use super::{Switch, TABLE, plain};
use crate::context::{ChangedFile, Context, Version};

/// In bytes. A longer line is data.
const LONGEST_LINE: usize = 500;

/// The findings about a file's new lines, each after what it leaves unprotected.
pub fn thrown(context: &Context<'_>, file: &ChangedFile<'_>) -> Vec<(&'static str, Finding)> {
    let is_configuration = Language::of_path(file.path).is_none() && !TABLE.pages.matches(file.path);
    let version = file.new.filter(|_| is_configuration);
    let Some((version, text)) = version.zip(version.and_then(Version::text)) else { return Vec::new() };
    let edited = file.edited_span();
    // Two edits can lie a whole schema apart.
    let unchanged: FxHashSet<&str> = file.old_text().lines().map(str::trim).collect();
    let found = (text.line_of(edited.start)..=text.line_of(edited.end)).filter_map(|number| {
        let line = setting_on(text, number).filter(|line| !unchanged.contains(line.as_str()))?;
        let (switch, name) = TABLE.switch.iter().find_map(|switch| Some((switch, thrower(switch, &line)?)))?;
        let own = plain(text.line(number));
        let mut earlier =
            context.files.iter().map(ChangedFile::old_text).filter(|old| old.contains(name)).flat_map(str::lines);
        let location = line_location(context.diff.new, version.file, number);
        earlier.all(|old| plain(old) != own).then(|| (switch.protects.as_str(), switch.finding(location, name)))
    });
    found.collect()
}

/// `None` for a comment, and for a connection that never leaves the machine.
fn setting_on(text: &Text, number: u32) -> Option<String> {
    let line = text.line(number).trim();
    if line.len() > LONGEST_LINE || line.starts_with(['#', '/', ';', '*']) || line.contains("localhost") {
        return None;
    }
    // A list of variables has each value on the line after its name.
    let value = line.strip_prefix("value:").filter(|_| number > 1);
    Some(value.map_or_else(|| line.to_owned(), |value| format!("{}={value}", text.line(number - 1))))
}

/// The key or the flag with which a line throws a switch.
fn thrower<'l>(switch: &Switch, line: &'l str) -> Option<&'l str> {
    let is_gap = |it: char| !it.is_ascii_alphanumeric() && !"_-.".contains(it);
    let parts: Vec<&str> = line.split(is_gap).filter(|it| !it.is_empty()).collect();
    let is_set = |pair: &&[&str]| {
        let names = [pair[0], pair[0].rsplit('.').next().unwrap_or_default()];
        names.iter().any(|name| switch.is_thrown_by(&plain(name), || vec![plain(pair[1])]))
    };
    // A short flag is listed after its program.
    let is_flag = |flag: &&str| {
        let is_of = |program: &&str| switch.flags.matches(&format!("{program}:{flag}"));
        flag.starts_with('-') && (switch.flags.matches(flag) || parts.iter().any(is_of))
    };
    let key = parts.windows(2).find(is_set).map(|pair| pair[0]);
    key.or_else(|| parts.iter().copied().find(is_flag)).filter(|_| switch.applies_in(line))
}
