//! Finds headers, and tells from a file's text whether it may define a name.

use smol_str::SmolStr;

use crate::languages::{Files, ModuleTarget, file_name, folder_of, join, shared_depth};

/// How far a definition's body may be from its name, in bytes.
const REACH: usize = 2000;

/// The file beside the includer, or else the nearest whose path ends so. The build's own search path is not read.
pub(super) fn header(from: &str, written: &str, files: &dyn Files) -> Option<ModuleTarget> {
    let path = written.trim_matches(['<', '>']);
    if !path.contains('.') {
        return None;
    }
    let is_quoted = path == written;
    let beside = join(folder_of(from), path).filter(|beside| is_quoted && files.exists(beside)).map(SmolStr::from);
    let nearest = || {
        let ending = format!("/{}", path.trim_start_matches("../"));
        // In angle brackets, a bare name such as `time.h` is the system's unless it lies where a search path leads.
        let fits = |file: &SmolStr| match file.strip_suffix(&ending) {
            Some(root) => is_quoted || path.contains('/') || matches!(file_name(root), "include" | "inc"),
            None => *file == path,
        };
        files.named(file_name(path)).into_iter().rev().filter(fits).max_by_key(|file| shared_depth(from, file))
    };
    Some(ModuleTarget { files: vec![beside.or_else(nearest)?], item: Vec::new() })
}

/// Whether a name between two texts may be that of a function with a body, a macro, a type or a global variable, or
/// the class of a method with a body.
pub(super) fn may_define(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let after = after[..after.floor_char_boundary(REACH)].trim_start();
    let statement = line.trim_start();
    if statement.starts_with('#') {
        return statement.trim_end().ends_with("define");
    }
    if statement.starts_with("typedef") || statement.starts_with('}') && after.starts_with([';', ',']) {
        return true;
    }
    let is_in_expression = line.contains('=') || line.ends_with(['.', '(', '!']) || line.ends_with("->");
    match after.chars().next() {
        // A macro may stand between a keyword and a class's name.
        Some(':' | '{' | 'f') if statement.starts_with("class ") || statement.starts_with("struct ") => true,
        _ if is_in_expression || statement.starts_with("return ") => false,
        Some('(' | ':' | '<') => has_body(after),
        Some('=' | ';' | '[' | ',' | '{') => statement == line && !line.contains('(') && !line.starts_with("extern"),
        _ => false,
    }
}

fn has_body(heading: &str) -> bool {
    let mut depth = 0;
    for character in heading.chars() {
        match character {
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            '{' if depth == 0 => return true,
            ';' | ')' | '}' | '.' if depth == 0 => return false,
            _ => {}
        }
    }
    false
}
