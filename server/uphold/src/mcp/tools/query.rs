use anyhow::{Result, ensure};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::Value;
use uphold_syntax::languages::is_within;

use super::Call;
use crate::commands::query::search;
use crate::mcp::context::{Context, repo_path};

/// More would crowd an agent's context.
const MAX_MATCHES: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// Code with holes, as in a contract: `$X` is any expression, and `...` any arguments
    pattern: String,
    /// Search only these files and folders
    paths: Option<Vec<String>>,
}

impl Call for Query {
    const NAME: &str = "query";
    const DESCRIPTION: &str = "The code that a contract's pattern matches, through imports, aliases and types. With no \
        match, the nearest misses and why each fails. Try a pattern here before you put it in a contract.";

    fn call(self, context: &mut Context) -> Result<Value> {
        let (repository, states) = context.states(None)?;
        let mut paths = Vec::new();
        for written in self.paths.iter().flatten() {
            let path = repo_path(&repository, written)?;
            ensure!(states.new.files().any(|(file, _)| is_within(file, &path)), "there is no file or folder {written}");
            paths.push(path);
        }
        let mut document = search(&context.change(&states), &self.pattern, &paths)?;
        let count = document.answer.matches.len();
        document.answer.matches.truncate(MAX_MATCHES);
        let mut value = serde_json::to_value(document)?;
        value["count"] = count.into();
        Ok(value)
    }
}
