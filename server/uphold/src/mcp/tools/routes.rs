use anyhow::Result;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::Value;

use super::Call;
use crate::commands::routes::Document;
use crate::mcp::context::Context;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Routes {
    /// Only the routes whose path starts with this, such as `/admin`
    prefix: Option<String>,
}

impl Call for Routes {
    const NAME: &str = "routes";
    const DESCRIPTION: &str = "The application's HTTP routes, each with its whole path, its handler, and the \
        middleware and guards that run before that.";

    fn call(self, context: &mut Context) -> Result<Value> {
        let (_, states) = context.states(None)?;
        let mut document = Document::of(context.change(&states).diff().new);
        document.routes.retain(|each| self.prefix.as_ref().is_none_or(|prefix| each.route.starts_with(prefix)));
        Ok(serde_json::to_value(document)?)
    }
}
