//! Each agent's events and replies, as its vendor spells them.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uphold_workspace::without_slash_before_drive;

use super::Agent;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    Start,
    /// A conversation goes on under a new id.
    Fork,
    AfterTool,
    /// The conversation is about to be summed up, and what the agent was told may be lost.
    Compacting,
    Compacted,
    /// `is_repeat` when a hook has already sent the agent back in this turn.
    Stop {
        is_repeat: bool,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    /// Cursor and Copilot also run the hooks in Claude Code's settings, with their own events.
    pub sender: Agent,
    name: String,
    pub moment: Moment,
    /// The conversation's, which its subagents share.
    pub id: String,
    pub subagent: Option<String>,
    pub is_resumed: bool,
    pub folders: Vec<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// Where Claude Code was started.
    pub project: Option<PathBuf>,
}

/// The rest is skipped unread: a tool's output can be deep, huge or badly encoded.
#[derive(Deserialize)]
struct Fields {
    hook_event_name: Option<String>,
    session_id: Option<String>,
    conversation_id: Option<String>,
    agent_id: Option<String>,
    transcript_path: Option<PathBuf>,
    /// Of the senders that use Claude Code's settings, only Copilot has this.
    timestamp: Option<IgnoredAny>,
    /// VS Code's manual spells these two so.
    #[serde(rename = "hookEventName")]
    camel_event_name: Option<String>,
    #[serde(rename = "sessionId")]
    camel_session_id: Option<String>,
    cwd: Option<String>,
    workspace_roots: Option<Vec<String>>,
    cursor_version: Option<String>,
    source: Option<String>,
    status: Option<String>,
    stop_hook_active: Option<bool>,
    loop_count: Option<u64>,
    trigger: Option<String>,
    /// Copilot's events in camel case have no name, and these tell them apart.
    #[serde(rename = "toolResult")]
    tool_result: Option<IgnoredAny>,
    #[serde(rename = "stopReason")]
    stop_reason: Option<IgnoredAny>,
    #[serde(rename = "agentName")]
    agent_name: Option<IgnoredAny>,
}

impl Fields {
    fn name(&self, sender: Agent) -> Option<String> {
        let by_shape = || match self {
            Fields { stop_reason: Some(_), agent_name: Some(_), .. } => "SubagentStop",
            Fields { stop_reason: Some(_), .. } => "Stop",
            Fields { agent_name: Some(_), .. } => "SubagentStart",
            Fields { tool_result: Some(_), .. } => "PostToolUse",
            Fields { source: Some(_), .. } => "SessionStart",
            Fields { trigger: Some(_), .. } => "PreCompact",
            _ => "",
        };
        let is_nameless = sender == Agent::Copilot && self.timestamp.is_some();
        let given = self.hook_event_name.as_deref().or(self.camel_event_name.as_deref());
        given.or_else(|| is_nameless.then(by_shape)).map(str::to_owned)
    }

    /// `kind` is the event's name in lower case.
    fn moment(&self, kind: &str) -> Option<Moment> {
        Some(match (kind, self.source.as_deref()) {
            ("sessionstart", Some("compact")) => Moment::Compacted,
            ("sessionstart", Some("fork")) => Moment::Fork,
            ("sessionstart" | "subagentstart", _) => Moment::Start,
            ("posttooluse" | "posttoolusefailure" | "aftertool", _) => Moment::AfterTool,
            ("precompact", _) => Moment::Compacting,
            // Gemini CLI sends an automatic one before every request, whether or not it then compresses anything.
            ("precompress", _) if self.trigger.as_deref() == Some("manual") => Moment::Compacting,
            // A person who has stopped the agent does not want it started again.
            _ if matches!(self.status.as_deref(), Some("aborted" | "error")) => return None,
            ("stop" | "subagentstop" | "afteragent", _) => {
                Moment::Stop { is_repeat: self.stop_hook_active == Some(true) || self.loop_count > Some(0) }
            }
            _ => return None,
        })
    }
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// Context after a tool. At a stop, the reason to go on.
    pub to_agent: Option<String>,
    pub to_user: Vec<String>,
}

impl Event {
    /// `None` for an event that is no business of the gate.
    pub fn parse(agent: Agent, input: &str) -> Result<Option<Event>> {
        let input = input.trim_start_matches('\u{feff}').trim();
        ensure!(!input.is_empty(), "it is empty");
        ensure!(input.starts_with('{'), "it is not a JSON object");
        let fields: Fields = serde_json::from_str(input)?;
        let sender = match agent {
            _ if fields.cursor_version.is_some() => Agent::Cursor,
            Agent::Claude if fields.timestamp.is_some() => Agent::Copilot,
            _ => agent,
        };
        let name = fields.name(sender).context("it has no `hook_event_name`")?;
        let kind = name.to_ascii_lowercase();
        let Some(moment) = fields.moment(&kind) else { return Ok(None) };
        let subagent = fields.agent_id.or_else(|| kind.starts_with("subagent").then(String::new));
        let cwd = fields.cwd.filter(|cwd| !cwd.is_empty());
        let (id, folders) = match sender {
            Agent::Cursor => (
                fields.conversation_id.or(fields.session_id).context("it has no `conversation_id`")?,
                fields.workspace_roots.context("it has no `workspace_roots`")?,
            ),
            // VS Code may leave out either.
            Agent::Copilot => (
                fields.session_id.or(fields.camel_session_id).unwrap_or_default(),
                vec![cwd.unwrap_or_else(|| ".".to_owned())],
            ),
            _ => (fields.session_id.context("it has no `session_id`")?, vec![cwd.context("it has no `cwd`")?]),
        };
        let folders = folders.iter().map(|folder| std::path::absolute(native_path(folder)));
        let folders = folders.collect::<Result<_, _>>()?;
        let is_resumed = fields.source.as_deref() == Some("resume");
        let project = env::var_os("CLAUDE_PROJECT_DIR").and_then(|folder| std::path::absolute(folder).ok());
        Ok(Some(Event {
            sender,
            name,
            moment,
            id,
            subagent,
            is_resumed,
            folders,
            transcript: fields.transcript_path,
            project,
        }))
    }

    /// The JSON that says a reply. Codex refuses a key that it does not know. Cursor has none for the user.
    pub fn answer(&self, reply: &Reply) -> Value {
        let is_stop = matches!(self.moment, Moment::Stop { .. });
        let mut answer = match (&reply.to_agent, self.sender) {
            (None, _) => json!({}),
            (Some(text), Agent::Cursor) if is_stop => json!({"followup_message": text}),
            (Some(text), Agent::Cursor) => json!({"additional_context": text}),
            // VS Code reads the inner decision at a stop, and the outer one at a subagent's.
            (Some(text), Agent::Copilot) if is_stop => json!({
                "decision": "block",
                "reason": text,
                "hookSpecificOutput": {"hookEventName": self.name, "decision": "block", "reason": text},
            }),
            // Its command line reads the outer key, and VS Code the inner one.
            (Some(text), Agent::Copilot) => json!({
                "additionalContext": text,
                "hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text},
            }),
            (Some(text), Agent::Gemini) if is_stop => json!({"decision": "deny", "reason": text}),
            (Some(text), _) if is_stop => json!({"decision": "block", "reason": text}),
            (Some(text), _) => json!({"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}),
        };
        if self.sender != Agent::Cursor && !reply.to_user.is_empty() {
            answer["systemMessage"] = reply.to_user.join("\n").into();
        }
        answer
    }
}

/// On Windows, Cursor writes `C:\code` as `/c:/code`.
fn native_path(path: &str) -> &str {
    if cfg!(windows) { without_slash_before_drive(path) } else { path }
}
