//! `uphold fmt`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use uphold_contract::is_contract_file;
use uphold_syntax::languages::is_within;
use uphold_workspace::{TextFile, real_path};

use super::{current_repository, repo_path};
use crate::output::escape;
use crate::runtime::TROUBLE;
use crate::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Contract files, or folders to search; the default is the whole repository
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Change nothing, and exit with status 1 if a file is not formatted
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (mut has_trouble, mut has_unformatted) = (false, false);
    for (name, path) in files(&arguments.paths)? {
        match format(&name, &path, arguments.check) {
            Ok(false) => {}
            Ok(true) => {
                has_unformatted = true;
                let verb = if arguments.check { "would format" } else { "formatted" };
                terminal::print(&format!("{verb} {}\n", escape::line(&name)))?;
            }
            Err(error) => {
                has_trouble = true;
                terminal::print_error(&error);
            }
        }
    }
    Ok(ExitCode::from(if has_trouble { TROUBLE } else { u8::from(has_unformatted && arguments.check) }))
}

/// Each file's name for messages, and its place on disk.
fn files(arguments: &[PathBuf]) -> Result<BTreeMap<String, PathBuf>> {
    let repository = current_repository()?;
    let (mut files, mut folders) = (BTreeMap::new(), Vec::new());
    for argument in arguments {
        let written = argument.to_string_lossy();
        if argument.is_dir() {
            folders.push(repo_path(&repository, argument)?);
        } else {
            ensure!(argument.exists(), "there is no file or folder {written}");
            ensure!(!argument.is_symlink(), "{written} is a symbolic link\nhelp: name the file itself");
            ensure!(
                is_contract_file(&written),
                "{written} is not a contract file\nhelp: their names end in `.contract`"
            );
            let name = repo_path(&repository, argument).ok();
            ensure!(
                name.is_none() || real_path(&std::path::absolute(argument)?).starts_with(repository.root()),
                "{written} is reached through a symbolic link that leads out of the repository\nhelp: name the file itself"
            );
            let name = name.map_or_else(|| written.into_owned(), String::from);
            files.insert(name, argument.clone());
        }
    }
    if arguments.is_empty() || !folders.is_empty() {
        let is_wanted = |path: &str| folders.is_empty() || folders.iter().any(|folder| is_within(path, folder));
        let work_tree = repository.work_tree(None)?;
        let found = work_tree.files().filter(|(path, _)| is_contract_file(path) && is_wanted(path));
        let found = found.map(|(path, _)| (path.to_string(), repository.root().join(path.as_str())));
        // A sparse checkout lists files that are not on disk.
        files.extend(found.filter(|(_, path)| path.exists()));
    }
    Ok(files)
}

/// Whether the file's layout was not the canonical one.
fn format(name: &str, path: &Path, only_check: bool) -> Result<bool> {
    let mut file = TextFile::read(path)?;
    match uphold_contract::format(file.text().as_str()) {
        Ok(formatted) => file.replace(&formatted),
        Err(problems) => {
            let described = problems.iter().map(|problem| {
                let at = file.text().position(problem.span.start as u32);
                format!("\n{name}:{}:{}: {}\nhelp: {}", at.line, at.column, problem.message, problem.suggestion)
            });
            bail!("{name} does not parse, so it was left as it is{}", described.collect::<String>());
        }
    }
    if file.is_edited() && !only_check {
        file.save()?;
    }
    Ok(file.is_edited())
}
