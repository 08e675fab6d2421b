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
    let mut stops = switch(&interpreter.unwrap_or_default(), Some('e'), "errexit").unwrap_or(false);
    let (mut pipes_fail, mut is_in_case) = (false, false);
    let program = |index: usize| words.get(index).and_then(|words| words.first()).map_or("", String::as_str);
    let mut missing = Vec::with_capacity(pieces.len());
    for (index, command) in words.iter().enumerate() {
        match program(index) {
            "set" => {
                stops = errexit(command).unwrap_or(stops);
                pipes_fail = switch(command, None, "pipefail").unwrap_or(pipes_fail);
            }
            "trap" => stops |= command.iter().any(|word| word == "ERR"),
            // Any other file than that of a virtual environment may set the options.
            "source" | "." if !command.iter().any(|word| word.ends_with("activate")) => {
                (stops, pipes_fail) = (true, true)
            }
            "case" | "esac" => is_in_case = program(index) == "case",
            _ => {}
        }
        let end = chain_end(pieces, index);
        let is_read =
            pieces.get(end + 1).is_some_and(|next| next.text.contains("$?") || next.text.contains("PIPESTATUS"));
        let is_asked =
            pieces[end].operator == "||" || matches!(program(index), "if" | "elif" | "while" | "until" | "exec");
        // The last status of a script, a function or a branch may be passed on.
        let is_last = matches!(program(end + 1), "" | "fi" | "else" | "elif")
            || (matches!(program(end + 1), "exit" | "return") && words[end + 1].len() == 1);
        let is_logged = pieces[index].operator == "|" && matches!(program(index + 1), "tee" | "tail" | "head" | "cat");
        missing.push(match () {
            _ if is_read => None,
            _ if !(stops || is_asked || is_last || is_in_case) => Some("set -e"),
            _ => (is_logged && !pipes_fail).then_some("set -o pipefail"),
        });
    }
    missing
}
