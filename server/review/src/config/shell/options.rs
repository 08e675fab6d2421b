//! The options that make a script stop at a failure.

use super::{Piece, chain_end};

/// Whether a `set` command turns `-e` on or off.
pub fn errexit(command: &[String]) -> Option<bool> {
    command.first().filter(|program| *program == "set").and_then(|_| switch(command, Some('e'), "errexit"))
}

/// What some flags say last of an option: `-e` and `-o errexit` turn it on, and a `+` turns it off.
fn switch(flags: &[String], letter: Option<char>, name: &str) -> Option<bool> {
    let says = |(position, flag): (usize, &String)| {
        let letters = flag.strip_prefix(['-', '+']).filter(|letters| !letters.starts_with('-'))?;
        let is_named = letters.ends_with('o') && flags.get(position + 1).is_some_and(|next| next == name);
        (is_named || letter.is_some_and(|letter| letters.contains(letter))).then(|| flag.starts_with('-'))
    };
    flags.iter().enumerate().rev().find_map(says)
}

/// For each piece, the option for lack of which its failure surely goes unnoticed.
pub fn missing(script: &str, pieces: &[Piece], words: &[Vec<String>]) -> Vec<Option<&'static str>> {
    let interpreter = script.lines().next().and_then(|line| line.strip_prefix("#!")).map(super::words);
    let starts_with = |letter, name| interpreter.as_ref().and_then(|flags| switch(flags, letter, name)) == Some(true);
    let (mut stops, mut pipes_fail) = (starts_with(Some('e'), "errexit"), starts_with(None, "pipefail"));
    let mut is_in_case = false;
    let program = |index: usize| words.get(index).and_then(|words| words.first()).map_or("", String::as_str);
    let mut missing = Vec::with_capacity(pieces.len());
    for (index, command) in words.iter().enumerate() {
        match program(index) {
            "set" => {
                stops = errexit(command).unwrap_or(stops);
                pipes_fail = switch(command, None, "pipefail").unwrap_or(pipes_fail);
            }
            "trap" => stops |= command.iter().any(|word| word == "ERR") && !only_prints(&command[1]),
            // Any other file than that of an environment may set the options.
            "source" | "." if !command.iter().any(|word| word.ends_with("activate") || word.ends_with(".env")) => {
                (stops, pipes_fail) = (true, true)
            }
            "case" | "esac" => is_in_case = program(index) == "case",
            _ => {}
        }
        let end = chain_end(pieces, index);
        let next = pieces.get(end + 1).map(|next| &next.text).filter(|next| !only_prints(next));
        let is_read = next.is_some_and(|next| next.contains("$?") || next.contains("PIPESTATUS"));
        let is_asked =
            pieces[end].operator == "||" || matches!(program(index), "if" | "elif" | "while" | "until" | "exec");
        // The last status of a script or a function may be passed on.
        let after = after_branches(words, end + 1);
        let is_last =
            program(after).is_empty() || (matches!(program(after), "exit" | "return") && words[after].len() == 1);
        let is_logged = pieces[index].operator == "|" && matches!(program(index + 1), "tee" | "tail" | "head" | "cat");
        missing.push(match () {
            _ if is_read => None,
            _ if !(stops || is_asked || is_last || is_in_case) => Some("set -e"),
            _ => (is_logged && !pipes_fail).then_some("set -o pipefail"),
        });
    }
    missing
}

fn only_prints(script: &str) -> bool {
    let is_message = |piece: &Piece| matches!(piece.text.split_whitespace().next(), Some("echo" | "printf"));
    super::pieces(script).iter().all(is_message) && !script.contains('>')
}

/// The piece that runs next when control reaches `index`, which may be the end of a branch.
fn after_branches(words: &[Vec<String>], index: usize) -> usize {
    // How many `fi`s must pass before anything runs again.
    let mut open = 0_usize;
    let runs = |command: &Vec<String>| {
        let has = |keyword: &str| command.iter().take(2).any(|word| word == keyword);
        match command.first().map_or("", String::as_str) {
            "fi" => open = open.saturating_sub(1),
            "else" | "elif" => open = open.max(1) + usize::from(has("if")),
            _ if open == 0 => return true,
            _ => open += usize::from(has("if")),
        }
        false
    };
    words[index..].iter().position(runs).map_or(words.len(), |found| index + found)
}
