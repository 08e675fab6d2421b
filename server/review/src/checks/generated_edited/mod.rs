//! `generated-edited`: the output of a tool changes, and its input does not.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use uphold_diff::hunks::line_location;
use uphold_engine::{Finding, Language};
use uphold_syntax::languages::{file_name, folder_of};

use crate::context::{ChangedFile, Context};
use crate::findings::{Details, by_cause};
use crate::product::words::words;
use crate::skipping::{has_generated_name, header, is_vendored};
use crate::table::{Patterns, is_document, is_sample, load};
use crate::{Check, Example};

pub const CHECK: Check = Check {
    name: "generated-edited",
    what: "A file that says that it is generated changes, or loses that notice, while neither its source nor its \
        generator changes; or a version in a lock file changes while its checksum does not.\n\n\
        It stays quiet when the header names another version of the generator, when many generated files change at \
        once, and when a lock file is refreshed.",
    why: "The next run of the generator undoes the edit, and a checksum of another version fails the next install.",
    example: Example {
        before: &[
            ("wire.idl", "message Frame { u32 length; }\n"),
            ("wire.rs", "// @generated from wire.idl\npub struct Frame { pub length: u32 }\n"),
        ],
        after: &[("wire.rs", "// @generated from wire.idl\npub struct Frame { pub length: u64 }\n")],
    },
    cannot_see: "Whether the output fits a source that changed too, and whether it was only out of date. If the header \
        names neither the source nor a known generator, any changed code or schema is taken for the source.",
    run,
};

static TABLE: LazyLock<Table> = LazyLock::new(|| load(include_str!("generators.toml")));

/// See `generators.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    notices: Vec<String>,
    tooling: Patterns,
    tooling_folders: Patterns,
    output_folders: Patterns,
    lock_files: Patterns,
    checksums: Vec<String>,
    sources: BTreeMap<String, Patterns>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    /// Nobody edits more generated files than this by hand.
    const FEW: usize = 3;
    let is_lock = |file: &ChangedFile<'_>| TABLE.lock_files.matches(file_name(file.path));
    let files = context.all_files().filter(|file| !is_vendored(file.path));
    let (outputs, inputs): (Vec<_>, Vec<_>) = files.clone().partition(|file| {
        let text = if file.old.is_some() { file.old_text() } else { file.new_text() };
        !is_lock(file)
            && (has_notice(text)
                || has_generated_name(file.path)
                || folder_of(file.path).split('/').any(|it| TABLE.output_folders.matches(it)))
    });
    let is_reported = |file: &&ChangedFile<'_>| file.is_wanted && file.old.is_some() && !is_sample(file.path);
    let locks = files.filter(is_reported).filter(|file| is_lock(file)).filter_map(|file| edited_lock(context, file));
    let edited = outputs.iter().copied().filter(|_| outputs.len() <= FEW).filter(is_reported);
    by_cause(locks.chain(edited.filter_map(|file| edited_output(context, file, &inputs))).enumerate())
}

/// The comments and the docstring that a file starts with, on one line.
fn notice(text: &str) -> String {
    let block = ["\"\"\"", "/*", "<!--"]
        .iter()
        .zip(["\"\"\"", "*/", "-->"])
        .find_map(|(open, close)| text.strip_prefix(open)?.split(close).next());
    Vec::from_iter(block.into_iter().flat_map(str::lines).chain(header(text))).join(" ")
}

fn has_notice(text: &str) -> bool {
    let notice = notice(text).to_lowercase();
    let is_annotated = || text.lines().any(|line| line.starts_with('@') && line.contains("Generated("));
    (notice.contains("generat") && TABLE.notices.iter().any(|it| notice.contains(it))) || is_annotated()
}

fn edited_output(context: &Context<'_>, file: &ChangedFile<'_>, inputs: &[&ChangedFile<'_>]) -> Option<Finding> {
    let (old, new, version) = (file.old_text(), file.new_text(), file.new?);
    let notice = notice(old);
    let is_unmarked = has_notice(old) && !has_notice(new);
    let has_new_header =
        || header(old).filter(|line| is_versioned(line)).ne(header(new).filter(|line| is_versioned(line)));
    if old.split_whitespace().eq(new.split_whitespace()) || (!is_unmarked && has_new_header()) {
        return None;
    }
    let paths = notice
        .split(|it: char| !it.is_alphanumeric() && !"./_-".contains(it))
        .map(|it| file_name(it.trim_end_matches('.')));
    let named: Vec<&str> = paths
        .filter(|name| *name != file_name(file.path) && name.contains('.') && !context.diff.old.named(name).is_empty())
        .collect();
    let is_tool = |path: &str| {
        TABLE.tooling.matches(&file_name(path).to_lowercase())
            || folder_of(path).split('/').any(|it| TABLE.tooling_folders.matches(it))
    };
    let label = format!("{notice} {}", file_name(file.path)).to_lowercase();
    let known = TABLE.sources.iter().find(|(tools, _)| tools.split(' ').any(|tool| words(&label).any(|it| it == tool)));
    let source = named.iter().find(|name| !is_tool(name));
    let may_be_source = |input: &&ChangedFile<'_>| {
        let (name, is_code) = (file_name(input.path), Language::of_path(input.path).is_some());
        let is_like = |source: &str| !is_code && source.rsplit('.').next() == name.rsplit('.').next();
        named.contains(&name)
            || (is_tool(input.path) && folder_of(input.path) != folder_of(file.path))
            || TABLE.tooling.matches(&name.to_lowercase())
            || match (source, known) {
                (Some(source), _) => is_like(source),
                (None, Some((_, sources))) => sources.matches(name),
                (None, None) => !input.is_test && (!is_document(input.path) || is_document(file.path)),
            }
    };
    if inputs.iter().any(may_be_source) {
        return None;
    }
    let source = source.map_or("its source".to_owned(), |name| format!("`{name}`"));
    let what = if is_unmarked { "loses its notice" } else { "changes" };
    let location = line_location(context.diff.new, version.file, version.text()?.line_of(file.edited_span().start));
    let finding =
        CHECK.finding(location, format!("this generated file {what}, while {source} and its generator do not change"));
    Some(finding.help("Change the source, and run the generator."))
}

/// Whether a line has a number such as `1.2`.
fn is_versioned(line: &str) -> bool {
    line.as_bytes().windows(3).any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}

fn edited_lock(context: &Context<'_>, file: &ChangedFile<'_>) -> Option<Finding> {
    let mut before = FxHashMap::<&str, Vec<&str>>::default();
    checksums(file.old_text()).for_each(|(sum, version, _)| before.entry(sum).or_default().push(version));
    let (_, _, line) =
        checksums(file.new_text()).find(|(sum, version, _)| before.get(sum).is_some_and(|it| !it.contains(version)))?;
    let finding = CHECK.finding(
        line_location(context.diff.new, file.new?.file, line),
        "a locked version changes, and its checksum does not",
    );
    Some(finding.help("Let the package manager update the lock file."))
}

/// Each checksum of a lock file, with the version that it belongs to and the line of that.
fn checksums(text: &str) -> impl Iterator<Item = (&str, &str, u32)> {
    let mut version = ("", 0);
    (1..).zip(text.lines()).filter_map(move |(number, line)| {
        let is_gap = |it: char| it.is_whitespace() || "\"',{}@".contains(it);
        let is_heading = line.trim_start().trim_start_matches('"').starts_with("version")
            || line.ends_with(':')
            || line.contains(" h1:");
        if let Some(found) = line.split(is_gap).rfind(|it| is_heading && is_versioned(it) && !it.starts_with("h1:")) {
            version = (found, number);
        }
        let (_, rest) =
            TABLE.checksums.iter().find_map(|mark| line.split_once(mark)).filter(|_| !line.contains("/go.mod "))?;
        let sum = rest.split(is_gap).find(|it| it.len() >= 8 && !it.contains('.'))?;
        Some((sum, version.0, version.1))
    })
}
