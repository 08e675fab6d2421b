//! The commands of a shell script, and whether their failure counts.

mod options;
mod source;
mod walk;

use uphold_syntax::languages::file_name;

use self::walk::{Surroundings, Walk};
use super::Chain;

/// Stands for a word whose value is only known when the script runs.
pub const VARIABLE: &str = "$_";
pub const SHELLS: [&str; 6] = ["sh", "bash", "dash", "zsh", "ksh", "ash"];
const UNCALLED: &str = "a function that is never called";

pub struct Script {
    /// In the order in which they run. Those of a function come once for each call.
    pub commands: Vec<Command>,
    /// The names of the functions that it defines, each with the offset of its line.
    pub functions: Vec<(String, u32)>,
    /// False if the budget ran out before the script's end.
    pub is_complete: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    pub words: Vec<String>,
    /// As it is written.
    pub source: String,
    /// How many lines after the script's first it starts.
    pub offset: u32,
    /// What keeps its failure from failing the script, such as `|| true`.
    pub excuse: Option<String>,
    /// The option without which a script that runs by itself goes on after this fails, such as `set -e`.
    pub missing_option: Option<&'static str>,
    pub leak: Option<Leak>,
    /// The branches that it is in, and the earlier exits that may keep it from running, as they are written.
    pub conditions: Chain<String>,
    /// Its standard output does not reach whoever started the script.
    pub is_redirected: bool,
    /// The file that its standard output is written to.
    pub output: Option<String>,
}

/// A place where even `set -e` overlooks a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leak {
    /// Before a `|`, unless the shell is started with `pipefail`.
    Pipe,
    /// Before a `&&`, in a statement that is not the last.
    AndList,
    /// Before `|| [ $? -eq 1 ]`, which forgives some failures.
    StatusTest,
    /// In `$(…)`, where the status is that of the command around it, such as `export`.
    Substitution,
}

impl Command {
    /// The first word that is no assignment.
    pub fn program(&self) -> Option<&str> {
        self.words.iter().map(String::as_str).find(|word| !word.contains('='))
    }
}

impl Script {
    /// With `stops_on_error`, the script runs as under `set -e`.
    pub fn read(text: &str, stops_on_error: bool) -> Script {
        let mut script = Script { commands: Vec::new(), functions: Vec::new(), is_complete: true };
        let mut steps_left = 2000 + 4 * text.len();
        Walk::read(&text.replace("\r\n", "\n"), stops_on_error, &Surroundings::default(), &mut script, &mut steps_left);
        script
    }

    /// Takes a script that only defines functions for one whose functions other scripts call.
    pub fn allow_for_library(&mut self) {
        let is_uncalled = |command: &Command| command.excuse.as_deref() == Some(UNCALLED);
        if self.commands.iter().all(|command| is_uncalled(command) || command.program().is_none()) {
            self.commands.iter_mut().for_each(|command| command.excuse = None);
        }
    }
}

pub fn commands(script: &str, stops_on_error: bool) -> Vec<Command> {
    Script::read(script, stops_on_error).commands
}

/// The words of a list of arguments, without redirections.
pub fn words(arguments: &str) -> Vec<String> {
    let mut words =
        shlex::split(arguments).unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
    let is_redirection = |word: &String| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']);
    words.truncate(words.iter().position(is_redirection).unwrap_or(words.len()));
    words
}

pub fn is_shell(word: &str) -> bool {
    SHELLS.contains(&file_name(word))
}

/// The position of the script in `sh -c SCRIPT` or `eval SCRIPT`.
pub fn inline_script(words: &[String]) -> Option<usize> {
    if matches!(words, [program, _] if program == "eval") {
        return Some(1);
    }
    let shell = words.iter().position(|word| is_shell(word)).filter(|_| words[0] != "echo")?;
    let takes_script = |flag: &String| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c');
    let is_option = |word: &&String| word.starts_with('-') || *word == "pipefail";
    let flag = words[shell + 1..].iter().take_while(is_option).position(takes_script)?;
    Some(shell + flag + 2).filter(|script| *script < words.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excuse(script: &str, stops_on_error: bool) -> Option<String> {
        commands(script, stops_on_error).into_iter().find(|command| command.words[0] == "t").expect(script).excuse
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
    fn commands_that_never_run_or_are_never_waited_for() {
        let scripts = [
            "t &",
            "t &\nwait",
            "f() {\n  t\n}",
            "f() { t; }\nf || true",
            "f() { return 0; t; }\nf",
            "if false; then t; fi",
            "if true; then u; else t; fi",
            "true || t",
            "false && t",
            "u\nv\nexit\nt",
            "if ! t; then echo failed; fi",
            "if t; then u; fi",
            "! t",
            "t || failed=1",
            "t || { echo no >&2; exit 0; }",
            "t || true\nu || exit 1",
            "trap 'exit 0' EXIT\nt",
            "bash -c 't || true'",
            "sh -c 't; u'",
            "t <<EOF || true\na\nEOF",
            "echo \"$(t -q)\"",
            "t \\\r\n  -q || true\r\nu\r\n",
        ];
        scripts.into_iter().for_each(|script| assert!(excuse(script, true).is_some(), "{script}"));
    }

    #[test]
    fn commands_that_run_in_a_roundabout_way() {
        let scripts = [
            "cat <<EOF\nit's time\nEOF\nt",
            "cat <<EOF\r\nit's time\r\nEOF\r\nt\r\n",
            "bash -e <<'EOF'\nt\nu\nEOF",
            "f() { t; }\nf",
            "function f { t; }\ng() { f; }\ng",
            "f() { t; }\n\"$@\"",
            "f() { t; }\ntrap f EXIT",
            "f() { u; return 0; }\nf\nt",
            "t &\npid=$!\nwait $pid",
            "u &\nt",
            "(exit 0)\nt",
            "[ -f a ] || exit 0\nt",
            "if ! t; then echo failed; exit 1; fi",
            "t || failed=1\nexit $failed",
            "t > log || true\nif grep FAIL log; then exit 1; fi",
            "test -z \"$(t -l)\"",
            "u ${{ a && 'b' || 'c' }} << parameters.d >>\nt",
            "if ($env:CI) { Write-Host 'a' }\nt",
        ];
        scripts.into_iter().for_each(|script| assert_eq!(excuse(script, true), None, "{script}"));
    }

    #[test]
    fn text_is_no_command() {
        for script in ["cat > a <<EOF\nt\nEOF", ": <<'END'\nt\nEND", "echo 'a\nt\n'", "t() { :; }\nt", "a=(\nt\n)"] {
            assert!(commands(script, true).iter().all(|command| command.words[0] != "t"), "{script}");
        }
    }

    #[test]
    fn words_lose_their_quotes_and_what_is_computed() {
        let script = "A='b c' t \"$D\"/e --f=${{ g.h }} $(i j) 'é' >log";
        assert_eq!(commands(script, true).last().unwrap().words, ["A=b c", "t", "$D/e", "--f=$_", "$_", "é"]);
    }

    #[test]
    fn functions_that_multiply_spend_the_budget() {
        let functions: String = (0..40).map(|n| format!("f{}() {{ f{n}; f{n}; }}\n", n + 1)).collect();
        assert!(!Script::read(&format!("{functions}f40"), true).is_complete);
        assert!(Script::read("f() { f; }\nf", true).is_complete);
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
