//! Adds the check to git's `pre-commit` hook.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use uphold_config::shell::{self, SHELLS};
use uphold_workspace::Repository;

use super::{Edit, is_executable};

const COMMAND: &str = "uphold check --staged";

pub fn edit(repository: &Repository) -> Result<Edit> {
    let hooks = repository.hooks_folder()?;
    ensure!(
        !hooks.exists() || hooks.is_dir(),
        "git runs no hooks here, because `core.hooksPath` is {}\nhelp: run `git config --unset core.hooksPath`",
        hooks.display()
    );
    // Husky writes that folder anew on each install. Its scripts pass on to those in the folder above.
    let is_husky = hooks.ends_with("_") && hooks.join("h").is_file();
    let folder = hooks.parent().filter(|_| is_husky).unwrap_or(&hooks);
    let git_dirs = repository.git_dirs();
    let bounds: Vec<&Path> = git_dirs.iter().map(PathBuf::as_path).chain([folder, repository.root()]).collect();
    let mut edit = Edit::open(&folder.join("pre-commit"), &bounds)?;
    edit.executable = !is_husky;

    let is_private = git_dirs.iter().any(|git_dir| edit.path.starts_with(git_dir));
    let is_committed = !is_private && edit.path.starts_with(repository.root());
    let script = edit.text().filter(|text| !text.trim().is_empty()).unwrap_or("#!/bin/sh\n").to_owned();
    if !runs_check(&script) {
        let (first, rest) =
            if script.starts_with("#!") { script.split_once('\n').unwrap_or((&script, "")) } else { ("", &*script) };
        ensure!(
            first.is_empty() || first.split([' ', '\t', '/']).any(|word| SHELLS.contains(&word)),
            "{} is not a shell script\nhelp: make it run `{COMMAND}`, and fail when that does",
            edit.path.display()
        );
        // It goes first, because a script may end in `exit` or `exec`.
        let lines = [first, "# Added by `uphold init --git-hook`.", &command(is_committed), rest];
        edit.set_text(lines.join("\n").trim_start_matches('\n'));
    }
    if edit.executable && edit.text().is_some() && !is_executable(&edit.path) {
        edit.notes.push("the pre-commit hook was not executable, so git passed over it; now all of it runs".to_owned());
    }
    if !is_private && !is_committed {
        edit.notes.push("`core.hooksPath` is outside this repository, so others may run that hook too".to_owned());
    }
    if script.contains("pre-commit.com") {
        edit.notes
            .push("`pre-commit install` overwrites that hook; list `uphold` in .pre-commit-config.yaml".to_owned());
    }
    Ok(edit)
}

fn runs_check(script: &str) -> bool {
    shell::commands(script, true).iter().filter(|command| command.excuse.is_none()).any(|command| {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        let from_program = words.iter().position(|word| Path::new(word).file_stem().is_some_and(|it| it == "uphold"));
        !matches!(words[..], ["echo" | "printf" | ":", ..])
            && from_program.is_some_and(|at| ["check", "--staged"].iter().all(|word| words[at..].contains(word)))
    })
}

/// An editor's git often has a shorter `PATH` than a terminal's. A file that others get cannot name this machine's.
fn command(is_committed: bool) -> String {
    let program = env::current_exe().ok().filter(|_| cfg!(unix) && !is_committed);
    match program.as_deref().and_then(Path::parent).and_then(Path::to_str) {
        Some(folder) => format!("PATH=\"$PATH\":'{}' {COMMAND} || exit $?", folder.replace('\'', r"'\''")),
        None => format!("{COMMAND} || exit $?"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_only_mentions_the_check_does_not_run_it() {
        for line in [
            &command(false),
            "if ! uv run uphold check --staged; then exit 1; fi",
            "echo go && ~/bin/uphold check --staged",
        ] {
            assert!(runs_check(line), "{line}");
        }
        for line in ["# uphold check --staged", "echo \"run uphold check --staged\"", "echo uphold check --staged"] {
            assert!(!runs_check(line), "{line}");
        }
        for script in
            ["cat <<EOF\nuphold check --staged\nEOF", "f() {\nuphold check --staged\n}", "uphold check --staged &"]
        {
            assert!(!runs_check(script), "{script}");
        }
    }
}
