//! What a change does to code that Uphold has no grammar for.

use uphold_db::{FileId, Unexamined};
use uphold_semantic::Program;
use uphold_syntax::embedded::Container;
use uphold_syntax::unread::{self, CodeLine};

use crate::{Diff, FilePair, hunks};

/// Whether a file's code is in a language that is read. A component or a page may turn out to hold another.
pub fn is_read(program: &Program, file: FileId) -> bool {
    let is_foreign = || {
        Container::of_path(program.path(file)).is_some()
            && program.view().module(file).is_err_and(|cause| *cause == Unexamined::NotSource)
    };
    program.language(file).is_some() && !is_foreign()
}

/// The code of a file in a language that is not read. It is empty for any other file.
pub fn code_of(program: &Program, file: FileId) -> std::sync::Arc<Vec<CodeLine>> {
    let view = program.view();
    view.memo(("unread code", file), || {
        if is_read(program, file) {
            return Vec::new();
        }
        let format = unread::format_of_path(program.path(file));
        match view.text(file).map(|text| text.as_str()) {
            Ok(text) => {
                let format = format.or_else(|| unread::format_of_script(text));
                format.map(|format| unread::code_lines(format, text)).unwrap_or_default()
            }
            // Without its text, any change to such a file may be one to its code.
            Err(_) => {
                Vec::from_iter(format.map(|_| CodeLine { number: 1, code: format!("{:?}", program.content_id(file)) }))
            }
        }
    })
}

/// A difference in more than comments and layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edit {
    /// The first line that it alters in the old version. `None` if it only adds lines, or names to imports.
    pub old_line: Option<u32>,
    /// `None` if it only removes lines.
    pub new_line: Option<u32>,
}

/// The edits to the unread code of a changed file, in order.
pub fn edits(diff: Diff<'_>, pair: FilePair) -> Vec<Edit> {
    let old = pair.old.map(|file| code_of(diff.old, file)).unwrap_or_default();
    let new = pair.new.map(|file| code_of(diff.new, file)).unwrap_or_default();
    // A string may hold line breaks, and each entry must stay one line.
    let joined = |lines: &[CodeLine], separator: &str| {
        Vec::from_iter(lines.iter().map(|it| it.code.replace('\n', "\\n"))).join(separator)
    };
    if joined(&old, "") == joined(&new, "") {
        return Vec::new();
    }
    let edit = |hunk: hunks::Hunk| {
        let indices = |lines: std::ops::Range<u32>| lines.start as usize - 1..lines.end as usize - 1;
        let (before, after) = (&old[indices(hunk.old)], &new[indices(hunk.new)]);
        let is_lost = |line: &&CodeLine| !after.iter().any(|wider| line.is_import_within(wider));
        let old_line = before.iter().find(is_lost).map(|line| line.number);
        (joined(before, "") != joined(after, ""))
            .then(|| Edit { old_line, new_line: after.first().map(|it| it.number) })
    };
    hunks::between(&joined(&old, "\n"), &joined(&new, "\n")).into_iter().filter_map(edit).collect()
}
