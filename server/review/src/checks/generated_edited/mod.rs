//! `generated-edited`: the output of a tool changes, and its input does not.

mod checksums;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use uphold_diff::hunks::line_location;
use uphold_engine::{Finding, Language};
use uphold_semantic::Program;
use uphold_syntax::languages::{file_name, folder_of};

use crate::context::{ChangedFile, Context};
use crate::findings::{Details, by_cause};
use crate::skipping::{has_generated_name, header, is_vendored};
use crate::table::{is_document, is_sample, load};
use crate::words::Patterns;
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
    templates: Patterns,
    output_folders: Patterns,
    lock_files: Patterns,
    checksums: Vec<String>,
    sources: BTreeMap<Patterns, Patterns>,
}

fn run(context: &Context<'_>) -> Vec<Finding> {
    /// Nobody edits more generated files than this by hand.
    const FEW: usize = 3;
    let files = context.all_files().filter(|file| !is_vendored(file.path));
    let (outputs, inputs): (Vec<_>, Vec<_>) = files.partition(|file| !is_lock(file) && is_output(file));
    let is_reported = |file: &&&ChangedFile<'_>| file.is_wanted && file.old.is_some() && !is_sample(file.path);
    let locks = inputs.iter().filter(is_reported).filter(|file| is_lock(file));
    let mut found: Vec<Finding> = locks.filter_map(|file| checksums::mismatch(context, file)).collect();
    if outputs.len() <= FEW {
        found.extend(outputs.iter().filter(is_reported).filter_map(|file| edited_output(context, file, &inputs)));
    }
    by_cause(found.into_iter().enumerate())
}

fn is_lock(file: &ChangedFile<'_>) -> bool {
    TABLE.lock_files.matches(file_name(file.path))
}

fn is_output(file: &ChangedFile<'_>) -> bool {
    let text = if file.old.is_some() { file.old_text() } else { file.new_text() };
    let is_in_folder = folder_of(file.path).split('/').any(|it| TABLE.output_folders.matches(it));
    !TABLE.templates.matches(file.path) && (is_in_folder || has_generated_name(file.path) || has_notice(text))
}

/// The comments and the docstring that a file starts with, on one line.
fn notice(text: &str) -> String {
    const BLOCKS: [(&str, &str); 2] = [("\"\"\"", "\"\"\""), ("/*", "*/")];
    // In a page, headings and lists start with marks too, and are no comments.
    if text.starts_with("<!--") {
        let comments = text.split_inclusive("-->").take_while(|part| part.trim_start().starts_with("<!--"));
        return Vec::from_iter(comments.flat_map(str::lines)).join(" ");
    }
    let block = BLOCKS.iter().find_map(|(open, close)| text.strip_prefix(open)?.split(close).next());
    Vec::from_iter(block.into_iter().flat_map(str::lines).chain(header(text))).join(" ")
}

fn has_notice(text: &str) -> bool {
    let notice = notice(text).to_lowercase();
    let is_annotated = || {
        let marks = |line: &str| line.starts_with('@') && line.contains("Generated(");
        text.contains("Generated(") && text.lines().any(marks)
    };
    (notice.contains("generat") && TABLE.notices.iter().any(|it| notice.contains(it))) || is_annotated()
}

fn edited_output(context: &Context<'_>, file: &ChangedFile<'_>, inputs: &[&ChangedFile<'_>]) -> Option<Finding> {
    let (old, new, version) = (file.old_text(), file.new_text(), file.new?);
    let is_unmarked = has_notice(old) && !has_notice(new);
    let versions = |text| header(text).filter(|line| has_version(line));
    let is_of_another_release = !is_unmarked && versions(old).ne(versions(new));
    let origin = Origin::of(context.diff.old, file);
    let is_explained = is_of_another_release || inputs.iter().any(|input| origin.may_include(input));
    if is_explained || old.split_whitespace().eq(new.split_whitespace()) {
        return None;
    }
    let source = origin.source().map_or("its source".to_owned(), |name| format!("`{name}`"));
    let what = if is_unmarked { "loses its notice" } else { "changes" };
    let message = format!("this generated file {what}, while {source} and its generator do not change");
    let location = line_location(context.diff.new, version.file, version.text()?.line_of(file.edited_span().start));
    Some(CHECK.finding(location, message).help("Change the source, and run the generator."))
}

/// What a generated file says that it is made from.
struct Origin<'a> {
    output: &'a str,
    /// The names of the repository's files that its notice has.
    named: Vec<String>,
    /// The files that its generator reads, if that is a known one.
    sources: Option<&'static Patterns>,
}

impl<'a> Origin<'a> {
    fn of(program: &Program, file: &ChangedFile<'a>) -> Self {
        let (notice, own) = (notice(file.old_text()), file_name(file.path));
        let paths = notice.split(|it: char| !it.is_alphanumeric() && !"./_-".contains(it));
        let names = paths.map(|path| file_name(path.trim_end_matches('.')));
        let named = names.filter(|name| *name != own && name.contains('.') && !program.named(name).is_empty());
        let known = TABLE.sources.iter().find(|(tools, _)| tools.matches_a_word(&notice) || tools.matches_a_word(own));
        Origin { output: file.path, named: named.map(str::to_owned).collect(), sources: known.map(|(_, it)| it) }
    }

    fn source(&self) -> Option<&String> {
        self.named.iter().find(|name| !TABLE.tooling.matches(&name.to_lowercase()))
    }

    fn may_include(&self, input: &ChangedFile<'_>) -> bool {
        let (name, folder) = (file_name(input.path), folder_of(input.path));
        let is_in_tools =
            folder != folder_of(self.output) && folder.split('/').any(|it| TABLE.tooling_folders.matches(it));
        let may_be_read = match (self.source(), self.sources) {
            // One schema can include another.
            (Some(source), _) => {
                Language::of_path(name).is_none() && source.rsplit('.').next() == name.rsplit('.').next()
            }
            (None, Some(sources)) => sources.matches(name),
            (None, None) => !input.is_test && (!is_document(input.path) || is_document(self.output)),
        };
        may_be_read
            || is_in_tools
            || TABLE.tooling.matches(&name.to_lowercase())
            || self.named.iter().any(|it| it == name)
    }
}

/// Whether a line has a number such as `1.2`.
fn has_version(line: &str) -> bool {
    line.as_bytes().windows(3).any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}
