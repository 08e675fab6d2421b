//! Scripts whose first line names their language.

use crate::Language;
use crate::languages::file_name;

/// Names such as `LICENSE` and `Makefile` are passed over, so that most repositories have no file to look into.
pub fn may_be_script(path: &str) -> bool {
    let name = file_name(path);
    !name.contains('.') && !name.starts_with(char::is_uppercase)
}

/// The language of the program that a file's `#!` line names.
pub fn language_of_script(content: &[u8]) -> Option<Language> {
    let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    let line = content.strip_prefix(b"#!")?.split(|byte| matches!(byte, b'\n' | b'\r')).next()?;
    let mut words = std::str::from_utf8(line).ok()?.split_whitespace().map(file_name);
    let is_launcher =
        |word: &str| matches!(word, "env" | "npx" | "bunx") || word.starts_with('-') || word.contains('=');
    let program = words.find(|word| !is_launcher(word))?;
    Some(match program.trim_end_matches(|each: char| each.is_ascii_digit() || each == '.') {
        "python" | "pypy" | "uv" | "pipx" => Language::Python,
        "node" | "nodejs" | "zx" => Language::JavaScript,
        "deno" | "bun" | "tsx" | "ts-node" => Language::TypeScript,
        "php" => Language::Php,
        "ruby" | "jruby" => Language::Ruby,
        _ => return None,
    })
}
