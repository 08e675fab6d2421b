//! From the bytes of a patch to its files and hunks.

use gix::bstr::ByteSlice;

use super::hunk::{Hunk, Line, Sign, without_line_end};
use super::{MAKE_AGAIN, PatchError, name};

#[derive(Default)]
pub(super) struct FileDiff<'a> {
    /// Git's diffs give exact paths. The names in a plain one may have a prefix.
    pub(super) is_git: bool,
    pub(super) old: Option<String>,
    pub(super) new: Option<String>,
    pub(super) is_rename: bool,
    pub(super) is_binary: bool,
    pub(super) mode: Option<Mode>,
    /// The rest of the `index` line.
    pub(super) blob_ids: &'a [u8],
    pub(super) hunks: Vec<Hunk<'a>>,
}

impl FileDiff<'_> {
    /// Whether the header announces new content, or nothing at all, and no hunk follows it.
    fn lacks_hunks(&self) -> bool {
        // How the empty file's id begins, in SHA-1 and in SHA-256.
        let is_empty = |id: &[u8]| id.starts_with(b"e69d") || id.starts_with(b"473a");
        let needs_hunks = match self.blob_ids.split_once_str("..") {
            Some((old, new)) => self.new.is_some() && !new.starts_with(old) && !is_empty(new),
            None => self.old == self.new && self.mode.is_none(),
        };
        needs_hunks && self.hunks.is_empty() && !self.is_binary
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Regular,
    Executable,
    Link,
    Submodule,
}

impl Mode {
    fn read(octal: &[u8]) -> Mode {
        match octal.trim() {
            b"120000" => Mode::Link,
            b"160000" => Mode::Submodule,
            b"100755" => Mode::Executable,
            _ => Mode::Regular,
        }
    }
}

struct Reader<'a> {
    lines: Vec<&'a [u8]>,
    /// How many lines have been read, which is also the number of the last of them.
    done: usize,
}

/// The diffs of each commit: one, unless the patch is a mailbox from `git format-patch`.
pub(super) fn commits(patch: &[u8]) -> Result<Vec<Vec<FileDiff<'_>>>, PatchError> {
    let mut reader = Reader { lines: patch.lines_with_terminator().collect(), done: 0 };
    let (mut commits, mut current) = (Vec::new(), Vec::new());
    while let Some(line) = reader.peek(0) {
        if let Some(names) = reader.take("diff --git ") {
            current.push(reader.git_diff(names)?);
        } else if let Some([old, new]) = reader.sides() {
            current.push(FileDiff { old, new, hunks: reader.hunks()?, ..FileDiff::default() });
        } else if let Some(names) = line.strip_prefix(b"Binary files ").and_then(|rest| rest.strip_suffix(b" differ")) {
            reader.done += 1;
            let (old, new) = names.split_once_str(" and ").unwrap_or((names, names));
            let [old, new] = name::of_sides(old, new);
            current.push(FileDiff { old, new, is_binary: true, ..FileDiff::default() });
        } else if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") {
            return Err(PatchError {
                problem: "the patch is a combined diff of a merge, which cannot be applied".to_owned(),
                remedy: "compare with one parent, as `git diff HEAD^ HEAD` does",
            });
        } else if line.starts_with(b"@@ -") {
            return Err(PatchError::malformed(
                reader.done + 1,
                "this hunk has no `---` and `+++` lines to name its file",
            ));
        } else {
            if line.starts_with(b"From ") && !current.is_empty() {
                commits.push(std::mem::take(&mut current));
            }
            reader.done += 1;
        }
    }
    if commits.is_empty() && current.is_empty() {
        let (problem, remedy) = match patch.contains_str("\x1b[") {
            // A `git diff` that fails prints nothing, and a pipe hides its status.
            _ if patch.trim().is_empty() => (
                "the patch is empty, so nothing was checked",
                "see whether the command that made it failed; `--base REV --head REV` compares commits without one",
            ),
            true => ("the patch holds a terminal's colour codes", "make it again with `git diff --no-color`"),
            false => ("the patch holds no unified diff", MAKE_AGAIN),
        };
        return Err(PatchError { problem: problem.to_owned(), remedy });
    }
    commits.push(current);
    Ok(commits)
}

impl<'a> Reader<'a> {
    fn peek(&self, ahead: usize) -> Option<&'a [u8]> {
        self.lines.get(self.done + ahead).copied().map(without_line_end)
    }

    /// The rest of the next line, if it starts with `prefix`.
    fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        self.peek(0)?.strip_prefix(prefix.as_bytes()).inspect(|_| self.done += 1)
    }

    fn at_sides(&self) -> bool {
        self.peek(0).zip(self.peek(1)).is_some_and(|(old, new)| old.starts_with(b"--- ") && new.starts_with(b"+++ "))
    }

    fn sides(&mut self) -> Option<[Option<String>; 2]> {
        self.at_sides().then(|| Some(name::of_sides(self.take("--- ")?, self.take("+++ ")?)))?
    }

    fn git_diff(&mut self, names: &[u8]) -> Result<FileDiff<'a>, PatchError> {
        let (start, path) = (self.done, name::of_git_header(names));
        let mut diff = FileDiff { is_git: true, old: path.clone(), new: path, ..FileDiff::default() };
        loop {
            if let Some(mode) = self.take("new file mode ") {
                (diff.old, diff.mode) = (None, Some(Mode::read(mode)));
            } else if let Some(mode) = self.take("deleted file mode ") {
                (diff.new, diff.mode) = (None, Some(Mode::read(mode)));
            } else if let Some(mode) = self.take("new mode ") {
                diff.mode = Some(Mode::read(mode));
            } else if let Some(path) = self.take("rename from ") {
                (diff.old, diff.is_rename) = (Some(name::read(path).0), true);
            } else if let Some(path) = self.take("copy from ") {
                diff.old = Some(name::read(path).0);
            } else if let Some(path) = self.take("rename to ").or_else(|| self.take("copy to ")) {
                diff.new = Some(name::read(path).0);
            } else if let Some(ids) = self.take("index ") {
                diff.blob_ids = ids;
                diff.mode = ids.split_once_str(" ").map(|(_, mode)| Mode::read(mode)).or(diff.mode);
            } else if self.take("Binary files ").or_else(|| self.take("GIT binary patch")).is_some() {
                diff.is_binary = true;
            } else if ["old mode ", "similarity index ", "dissimilarity index "]
                .iter()
                .all(|it| self.take(it).is_none())
            {
                break;
            }
        }
        if let Some([old, new]) = self.sides() {
            if diff.old.is_none() && diff.new.is_none() {
                (diff.is_git, diff.old, diff.new) = (false, old, new);
            } else {
                (diff.old, diff.new) = (old.and(diff.old), new.and(diff.new));
            }
            diff.hunks = self.hunks()?;
        }
        if diff.lacks_hunks() && self.peek(1).is_none() {
            return Err(PatchError::malformed(start, "the patch is cut off after this file's header"));
        }
        if diff.old.is_none() && diff.new.is_none() {
            return Err(PatchError::malformed(start, "cannot tell which file this header names"));
        }
        Ok(diff)
    }

    fn hunks(&mut self) -> Result<Vec<Hunk<'a>>, PatchError> {
        let mut hunks = Vec::new();
        while let Some(header) = self.take("@@ -") {
            hunks.push(self.hunk(header)?);
            while self.peek(0).is_some_and(|line| line.trim().is_empty()) {
                self.done += 1;
            }
        }
        // `git format-patch` ends with "-- ".
        let is_stray = |line: &[u8]| matches!(line, [b'+' | b'-' | b' ', ..]) && line.trim() != b"--";
        if hunks.is_empty() {
            Err(PatchError::malformed(self.done + 1, "a hunk should start here, with `@@ -`"))
        } else if self.peek(0).is_some_and(is_stray) && !self.at_sides() {
            Err(PatchError::malformed(self.done + 1, "the hunk above has more lines than its header says"))
        } else {
            Ok(hunks)
        }
    }

    fn hunk(&mut self, header: &[u8]) -> Result<Hunk<'a>, PatchError> {
        let start = self.done;
        let [(old_start, mut old_left), (_, mut new_left)] =
            ranges(header).ok_or_else(|| PatchError::malformed(start, "expected a header like `@@ -1,4 +1,5 @@`"))?;
        let miscounted = || PatchError::malformed(start, "this hunk is cut off, or its header miscounts its lines");
        let mut lines: Vec<Line<'a>> = Vec::new();
        while old_left > 0 || new_left > 0 {
            let (sign, text) = match *self.lines.get(self.done).ok_or_else(miscounted)? {
                [b' ', text @ ..] => (Sign::Kept, text),
                [b'-', text @ ..] => (Sign::Removed, text),
                [b'+', text @ ..] => (Sign::Added, text),
                // Editors and mail strip the space from an empty line of context.
                text @ (b"\n" | b"\r\n") => (Sign::Kept, text),
                _ => return Err(miscounted()),
            };
            self.done += 1;
            old_left = old_left.checked_sub(usize::from(sign != Sign::Added)).ok_or_else(miscounted)?;
            new_left = new_left.checked_sub(usize::from(sign != Sign::Removed)).ok_or_else(miscounted)?;
            lines.push(Line { sign, text, is_ended: self.take("\\").is_none() });
        }
        let is_converted = self.lines[start - 1].ends_with(b"\r\n");
        Ok(Hunk { old_start, patch_line: start, is_converted, lines })
    }
}

/// The start and length of each side, from `1,4 +1,5 @@`.
fn ranges(header: &[u8]) -> Option<[(usize, usize); 2]> {
    let (old, new) = header.split_once_str(" @@")?.0.to_str().ok()?.split_once(" +")?;
    let range = |text: &str| {
        let (start, length) = text.split_once(',').unwrap_or((text, "1"));
        Some((start.parse::<u32>().ok()? as usize, length.parse().ok()?))
    };
    Some([range(old)?, range(new)?])
}
