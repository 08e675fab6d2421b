//! The tools, one to a file. Each is a struct of its arguments, from which its schema is made.

mod audit;
mod blast_radius;
mod check;
mod check_traces;
mod contracts;
mod drift;
mod explain;
mod probe;
mod prove;
mod query;
mod routes;

use anyhow::{Result, anyhow, bail};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Context;

/// The argument that every tool takes.
const WORK_TREE: &str = "work_tree";
/// The argument that makes a tool run commands. It is listed only under `--allow-run`.
const RUN: &str = "run";

trait Call: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    /// It is offered only under `--allow-run`.
    const RUNS_COMMANDS: bool = false;
    const WRITES: bool = false;

    /// An object, or a string of plain text.
    fn call(self, context: &mut Context) -> Result<Value>;
}

pub struct Tool {
    pub definition: model::Tool,
    pub is_offered: bool,
    call: fn(JsonObject, &mut Context) -> Result<Value>,
}

pub fn all(may_run: bool) -> Vec<Tool> {
    let tools = [
        Tool::of::<contracts::Contracts>,
        Tool::of::<check::Check>,
        Tool::of::<explain::Explain>,
        Tool::of::<query::Query>,
        Tool::of::<blast_radius::BlastRadius>,
        Tool::of::<routes::Routes>,
        Tool::of::<audit::Audit>,
        Tool::of::<probe::Probe>,
        Tool::of::<check_traces::CheckTraces>,
        Tool::of::<prove::Prove>,
        Tool::of::<drift::Drift>,
    ];
    tools.into_iter().map(|tool| tool(may_run)).collect()
}

pub fn find(name: &str, may_run: bool) -> Result<Tool, String> {
    let (offered, withheld): (Vec<_>, Vec<_>) = all(may_run).into_iter().partition(|tool| tool.is_offered);
    if withheld.iter().any(|tool| tool.definition.name == name) {
        return Err(format!("`{name}` runs commands, so your user must start the server as `uphold mcp --allow-run`"));
    }
    let names = offered.iter().map(|tool| &*tool.definition.name).collect::<Vec<_>>().join(", ");
    let found = offered.into_iter().find(|tool| tool.definition.name == name);
    found.ok_or_else(|| format!("there is no tool `{name}`; the tools are {names}"))
}

impl Tool {
    fn of<T: Call>(may_run: bool) -> Tool {
        let mut schema = Value::Object((*schema_for_type::<T>()).clone());
        schema["properties"][WORK_TREE] = json!({
            "type": "string",
            "description": "The path of a linked git work tree, if you work in one and the server does not",
        });
        if let Some(properties) = schema["properties"].as_object_mut().filter(|_| !may_run) {
            properties.shift_remove(RUN);
        }
        let can_run = T::RUNS_COMMANDS || schema["properties"].get(RUN).is_some();
        let mut schema = model::object(schema);
        schema.shift_remove("title");
        let annotations =
            ToolAnnotations::new().read_only(!can_run && !T::WRITES).destructive(can_run).open_world(can_run);
        Tool {
            definition: model::Tool::new(T::NAME, T::DESCRIPTION, schema).with_annotations(annotations),
            is_offered: may_run || !T::RUNS_COMMANDS,
            call: |arguments, context| {
                let arguments: Result<T, _> = serde_json::from_value(arguments.into());
                arguments.map_err(|error| anyhow!("bad arguments for `{}`: {error}", T::NAME))?.call(context)
            },
        }
    }

    pub fn call(&self, mut arguments: JsonObject, context: &mut Context) -> Result<Value> {
        // Some models fill in every argument that they have no use for.
        arguments.retain(|_, value| !value.is_null());
        for (name, value) in &arguments {
            self.check_type(name, value)?;
        }
        context.enter(arguments.shift_remove(WORK_TREE).as_ref().and_then(Value::as_str))?;
        (self.call)(arguments, context)
    }

    /// Serde would say which type it expected, but not for which argument.
    fn check_type(&self, name: &str, value: &Value) -> Result<()> {
        let declared = &self.definition.input_schema["properties"][name]["type"];
        let expected = declared.as_str().or(declared[0].as_str());
        let is_right = match expected {
            Some("string") => value.is_string(),
            Some("boolean") => value.is_boolean(),
            Some("array") => value.is_array(),
            Some("integer") => value.is_u64(),
            _ => true,
        };
        if !is_right {
            let (tool, expected) = (&self.definition.name, expected.unwrap_or_default());
            bail!("bad arguments for `{tool}`: `{name}` must be of type {expected}");
        }
        Ok(())
    }
}
