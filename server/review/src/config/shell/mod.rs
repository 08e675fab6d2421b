//! The commands of a shell script, and whether their failure counts.

mod options;

/// Stands for a word whose value is only known when the script runs.
pub const VARIABLE: &str = "$_";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub words: Vec<String>,
    /// How many lines after the script's first it starts.
    pub offset: u32,
    /// What keeps its failure from failing the script, such as `|| true`.
    pub excuse: Option<String>,
    /// The option without which a script that runs by itself goes on after this fails, such as `set -e`.
    pub missing_option: Option<&'static str>,
}

/// A command's text, and the operator that ends it.
struct Piece {
    text: String,
    offset: u32,
    operator: &'static str,
}

/// With `stops_on_error`, the script runs as under `set -e`.
pub fn commands(script: &str, mut stops_on_error: bool) -> Vec<Command> {
    let pieces = pieces(script);
    let words: Vec<Vec<String>> = pieces.iter().map(|piece| words(&piece.text)).collect();
    let program = |index: usize| words.get(index).and_then(|words| words.first()).map_or("", String::as_str);
    let argument = |index: usize| words[index].get(1).map_or("", String::as_str);
    let always_succeeds = |index| {
        matches!(program(index), "true" | ":" | "echo" | "printf" | "/bin/true")
            || (program(index) == "exit" && argument(index) == "0")
    };
    let last_verdict = (0..pieces.len()).rfind(|&index| {
        matches!(program(index), "exit" | "false" | "return") && !always_succeeds(index)
            || pieces[index].text.contains("$?")
    });
    let is_compound = (0..pieces.len()).any(|index| matches!(program(index), "if" | "for" | "while" | "case"));
    let (mut commands, mut relaxed, mut has_left) = (Vec::new(), false, false);
    let missing_options = options::missing(script, &pieces, &words);
    for (index, piece) in pieces.iter().enumerate() {
        if let Some(is_on) = options::errexit(&words[index]) {
            (stops_on_error, relaxed) = (is_on, !is_on);
        }
        let chain_end = chain_end(&pieces, index);
        let is_judged_later = last_verdict.is_some_and(|verdict| verdict > chain_end);
        let last = pieces.len() - 1;
        let excuse = match pieces[chain_end].operator {
            _ if has_left => Some("an earlier `exit 0`".to_owned()),
            _ if is_judged_later || chain_end == last => None,
            "||" => always_succeeds(chain_end + 1).then(|| format!("`|| {}`", pieces[chain_end + 1].text.trim())),
            _ if relaxed => Some("`set +e`".to_owned()),
            ";" if !stops_on_error && !always_succeeds(last) && !is_compound => {
                Some(format!("`; {}`", pieces[last].text.trim()))
            }
            _ => (!stops_on_error && always_succeeds(last) && pieces[last - 1].operator != "&&")
                .then(|| format!("`; {}`", pieces[last].text.trim())),
        };
        let is_unconditional = index == 0 || (index == 1 && always_succeeds(0) && pieces[0].operator != "||");
        has_left |= is_unconditional && program(index) == "exit" && always_succeeds(index);
        commands.push(Command {
            words: words[index].clone(),
            offset: piece.offset,
            excuse,
            missing_option: missing_options[index],
        });
    }
    commands
}

/// The last of the pieces that `&&` and `|` join to one.
fn chain_end(pieces: &[Piece], index: usize) -> usize {
    (index..pieces.len()).find(|&end| !matches!(pieces[end].operator, "&&" | "|")).unwrap_or(index)
}

/// The words of one command, without redirections.
pub fn words(command: &str) -> Vec<String> {
    let mut words = shlex::split(command).unwrap_or_else(|| command.split_whitespace().map(str::to_owned).collect());
    let is_redirection = |word: &String| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']);
    words.truncate(words.iter().position(is_redirection).unwrap_or(words.len()));
    words.retain(|word| !matches!(word.as_str(), "{" | "}"));
    words
}

/// Splits at the operators that stand outside quotes. What a `$(…)` runs becomes a piece of its own.
fn pieces(script: &str) -> Vec<Piece> {
    const OPERATORS: [&str; 7] = ["&&", "||", "|", ";", "\n", "(", ")"];
    let (mut pieces, mut text, mut quote) = (Vec::new(), String::new(), None);
    let (mut rest, mut offset, mut start) = (script, 0, 0);
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        if text.trim_start().is_empty() {
            start = offset;
        }
        if next == '\\' {
            length += rest[1..].chars().next().map_or(0, char::len_utf8);
            text.push_str(if rest.starts_with("\\\n") { " " } else { &rest[..length] });
        } else if rest.starts_with("${{") || rest.starts_with("$(") {
            let end = if rest.starts_with("$(") { ")" } else { "}}" };
            length = rest.find(end).map_or(rest.len(), |found| found + end.len());
            if let Some(inner) = rest[..length].strip_prefix("$(").filter(|inner| inner.contains(' ')) {
                let inner = inner.trim_start_matches("shell ").trim_end_matches(')');
                pieces.push(Piece { text: inner.to_owned(), offset, operator: "&&" });
            }
            text.push_str(VARIABLE);
            // What `grep -v` takes out of a list of packages is as good as a flag that skips it.
            if let Some((_, dropped)) = rest[..length].split_once("grep -v ") {
                text.push_str(&format!(" --grep-v={}", dropped.split([' ', ')']).next().unwrap_or_default()));
            }
        } else if quote.is_some() || next == '"' || next == '\'' {
            quote = quote.map_or(Some(next), |open| (open != next).then_some(open));
            text.push(next);
        } else if next == '#' && text.chars().next_back().is_none_or(char::is_whitespace) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if let Some(operator) = OPERATORS.into_iter().find(|operator| rest.starts_with(operator)) {
            length = operator.len();
            match pieces.last_mut() {
                _ if !text.trim().is_empty() => {
                    pieces.push(Piece { text: std::mem::take(&mut text), offset: start, operator });
                }
                Some(last) if last.operator == ")" => last.operator = operator,
                _ => {}
            }
        } else {
            text.push(next);
        }
        offset += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    if !text.trim().is_empty() {
        pieces.push(Piece { text, offset: start, operator: "" });
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excuse(script: &str, stops_on_error: bool) -> Option<String> {
        commands(script, stops_on_error).into_iter().find(|command| command.words[0] == "t").unwrap().excuse
    }

    #[test]
    fn failures_that_do_not_count() {
        for script in ["t || true", "t && u || :", "(t) || echo no", "set +e\nt\nu", "exit 0\nt", "t | tee x || exit 0"]
        {
            assert!(excuse(script, true).is_some(), "{script}");
        }
        assert!(excuse("t; exit 0", false).is_some());
        assert!(excuse("t; u", false).is_some());
    }

    #[test]
    fn options_that_a_script_lacks() {
        let missing = |script| commands(script, true).into_iter().find(|it| it.words == ["t"]).unwrap().missing_option;
        for script in ["t\nu", "set -ux\nt\nu", "#!/usr/bin/env bash\nt && u\nv", ". env/bin/activate\nt\nu"] {
            assert_eq!(missing(script), Some("set -e"), "{script}");
        }
        let in_vain =
            ["source .env\nt\nu", "trap 'echo failed' ERR\nt\nu", "t\necho \"t: $?\"\nu", "if v; then\nt\nfi\nu"];
        in_vain.into_iter().for_each(|script| assert_eq!(missing(script), Some("set -e"), "{script}"));
        assert_eq!(missing("set -e\nt | tee log"), Some("set -o pipefail"));
        let heeded = [
            "u\nt",
            "t && u",
            "set -x -e\nt\nu",
            "set -o errexit\nt\nu",
            "#!/bin/sh -eu\nt\nu",
            "t || fail\nu",
            "t\ncode=$?\nu",
            "t\nexit",
            "trap 'exit 1' ERR\nt\nu",
            ". ./common.sh\nt\nu",
            "if u; then\nt\nelse\nv\nfi",
            "f() {\nt\n}\nf",
            "case $1 in\na) t;;\nb) u;;\nesac",
            "set -euo pipefail\nt | tee log\nu",
            "t | (! grep .)",
            "#!/usr/bin/env -S bash -eo pipefail\nt | tee log\nu",
            "if u; then\nt\nelse\nif v; then\nw\nfi\nx\nfi",
        ];
        heeded.into_iter().for_each(|script| assert_eq!(missing(script), None, "{script}"));
    }

    #[test]
    fn failures_that_count() {
        let scripts =
            ["t", "u || true\nt", "t || { echo no; exit 1; }", "t 'a || true'", "t # || true", "t || t", "t; true"];
        for script in scripts.into_iter().chain(["set +e\nt\ncode=$?\nexit $code"]) {
            assert_eq!(excuse(script, true), None, "{script}");
        }
    }
}
