use anstream::adapter::strip_str;
use anyhow::Result;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::Value;

use super::Call;
use crate::explain::{Reader, pages};
use crate::mcp::Context;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// A contract's id or a built-in rule, as the `rule` of a finding names it
    rule: String,
}

impl Call for Explain {
    const NAME: &str = "explain";
    const DESCRIPTION: &str = "What a contract or a built-in rule means, why it is there, and how to keep it.";

    fn call(self, context: &mut Context) -> Result<Value> {
        Ok(strip_str(&pages(context.repository(), &self.rule, Reader::Agent)?).to_string().into())
    }
}
