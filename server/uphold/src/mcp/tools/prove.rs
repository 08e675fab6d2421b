use std::path::PathBuf;

use anyhow::{Result, ensure};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use uphold_evidence::proof::{self, ProveRequest, StoredProof};
use uphold_workspace::{ChangeRequest, NewState, Repository, real_path};

use super::Call;
use super::check_traces::trace_files;
use crate::mcp::context::{Context, repo_path};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prove {
    /// Write the proof to this file in the repository, and return only the verdict. A proof can be long
    output: Option<String>,
    /// Compare with where the work left this revision, and not with HEAD
    base: Option<String>,
    /// Files of OTLP JSON, for the `trace` clauses
    #[serde(default)]
    traces: Vec<String>,
    /// Also run the commands of `verify` clauses
    #[serde(default)]
    run: bool,
}

impl Call for Prove {
    const NAME: &str = "prove";
    const DESCRIPTION: &str = "Evaluates every contract on the work tree, and gives the proof of the result: an \
        in-toto Statement that `uphold verify` can compute again. A failing change gets one too.";
    const WRITES: bool = true;

    fn call(self, context: &mut Context) -> Result<Value> {
        let repository = context.repository()?;
        let file = self.output.as_ref().map(|path| destination(&repository, path)).transpose()?;
        let request = ProveRequest {
            change: ChangeRequest { base: self.base, new: NewState::WorkTree },
            run: context.time_limit_if(self.run)?,
            traces: &trace_files(&repository, &self.traces)?,
            destination: file.as_deref(),
            ..ProveRequest::default()
        };
        let proved = proof::prove(uphold_review::engine(), &repository, &request)?;
        let Some(file) = &file else { return Ok(proved.proof.statement.into()) };
        proved.proof.write(file)?;
        Ok(json!({"verdict": proved.report.verdict, "tree": proved.tree, "base": proved.base, "output": self.output}))
    }
}

/// This tool must be no way to overwrite other files, or to write into git's own folder.
fn destination(repository: &Repository, path: &str) -> Result<PathBuf> {
    let file = real_path(&repository.root().join(repo_path(repository, path)?.as_str()));
    let is_in_git = |part: &str| part.eq_ignore_ascii_case(".git");
    let inside = repo_path(repository, &file.to_string_lossy())?;
    ensure!(!inside.split('/').any(is_in_git), "{path} is in git's own folder\nhelp: name a file of the work tree");
    ensure!(file.symlink_metadata().is_err() || file.is_file(), "{path} is not a file\nhelp: name another");
    StoredProof::ensure_room(&file, false)?;
    Ok(file)
}
