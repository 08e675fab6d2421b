//! One file for each command.

pub mod audit;
pub mod check;
pub mod completions;
pub mod drift;
pub mod explain;
pub mod fmt;
pub mod hook;
pub mod init;
pub mod lsp;
pub mod mcp;
mod pre_commit;
pub mod prove;
pub mod query;
pub mod review;
pub mod routes;
mod shared;
pub mod suggest;
pub mod test;
pub mod verify;

use std::path::Path;

use anyhow::{Context, Result};
use uphold_engine::RepoPath;
use uphold_workspace::Repository;

fn current_repository() -> Result<Repository> {
    Ok(Repository::discover_with_environment(Path::new("."))?)
}

/// A path from the command line, as a path from the repository's root. The root itself is `""`.
fn repo_path(repository: &Repository, argument: &Path) -> Result<RepoPath> {
    let path = std::path::absolute(argument).ok().and_then(|absolute| repository.repo_path(&absolute));
    path.with_context(|| {
        let (argument, root) = (argument.display(), repository.root().display());
        format!("{argument} is outside {root}\nhelp: start in its own repository, or name that with `-C DIR`")
    })
}
