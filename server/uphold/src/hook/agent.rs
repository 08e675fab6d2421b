//! The coding agents, and how they differ.

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Agent {
    /// Claude Code
    Claude,
    /// OpenAI Codex
    Codex,
    /// GitHub Copilot: its command line, its cloud agent, and VS Code
    Copilot,
    /// Cursor
    Cursor,
    /// Gemini CLI
    Gemini,
    /// OpenCode, through the plugin that `uphold init --opencode` writes
    Opencode,
}

impl Agent {
    /// What its settings run.
    pub fn command(self) -> &'static str {
        match self {
            Agent::Claude => "uphold hook claude",
            Agent::Codex => "uphold hook codex",
            Agent::Copilot => "uphold hook copilot",
            Agent::Cursor => "uphold hook cursor",
            Agent::Gemini => "uphold hook gemini",
            Agent::Opencode => "uphold hook opencode",
        }
    }

    /// From the root of a project.
    pub fn settings_file(self) -> &'static str {
        match self {
            Agent::Claude => ".claude/settings.json",
            Agent::Codex => ".codex/hooks.json",
            Agent::Copilot => ".github/hooks/uphold.json",
            Agent::Cursor => ".cursor/hooks.json",
            Agent::Gemini => ".gemini/settings.json",
            Agent::Opencode => ".opencode/plugins/uphold.js",
        }
    }

    /// How many stops in a row are blocked at most. An agent could trade one finding for another without end.
    pub fn most_blocks(self) -> usize {
        match self {
            // These overrule the ninth, and then neither the agent nor its user would hear what remains.
            Agent::Claude | Agent::Copilot => 8,
            Agent::Codex | Agent::Cursor | Agent::Gemini | Agent::Opencode => 20,
        }
    }

    /// Whether a stop is in the same turn as an earlier one, given what its event says and whether that was blocked.
    pub fn is_same_turn(self, says_so: bool, was_sent_back: bool) -> bool {
        match self {
            // Its `loop_count` may run on over a whole conversation.
            Agent::Cursor => says_so && was_sent_back,
            // Its `stop_hook_active` is false again once the agent has used a tool.
            Agent::Gemini => says_so || was_sent_back,
            Agent::Claude | Agent::Codex | Agent::Copilot | Agent::Opencode => says_so,
        }
    }
}
