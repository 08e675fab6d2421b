//! Adds the hooks to a coding agent's settings. All that was there keeps its place and layout.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde::de::IgnoredAny;

use super::Edit;
use crate::hook::Agent;

pub fn edit(root: &Path, agent: Agent) -> Result<Edit> {
    let mut edit = Edit::open(&root.join(agent.settings_file()), &[root])?;
    let (file, text) = (agent.settings_file(), edit.text().unwrap_or_default());
    let merged = if agent == Agent::Opencode { plugin(text) } else { merge(text, agent) };
    let merged = merged.map_err(|error| {
        anyhow!("cannot add the hooks to {file}: {error}\nhelp: mend that file, and run this again")
    })?;
    edit.set_text(&merged);
    edit.notes.extend(caveat(agent).map(str::to_owned));
    Ok(edit)
}

/// What could keep the hooks from running.
fn caveat(agent: Agent) -> Option<&'static str> {
    match agent {
        Agent::Claude => Some("Claude Code reads these settings only when it is started in this folder"),
        Agent::Codex => Some("Codex runs a new hook only after you have reviewed and trusted it there"),
        Agent::Copilot => Some(
            "Copilot runs these hooks in a folder that you trust; for its cloud agent, install `uphold` in \
             .github/workflows/copilot-setup-steps.yml",
        ),
        Agent::Gemini => Some("Gemini CLI runs these hooks only when it is started in this folder, and you trust it"),
        Agent::Cursor | Agent::Opencode => None,
    }
}

/// OpenCode has plugins in the place of hooks. One that is there already may have been adapted, and stays.
fn plugin(text: &str) -> Result<String> {
    if text.trim().is_empty() {
        return Ok(include_str!("opencode.js").to_owned());
    }
    ensure!(text.contains(Agent::Opencode.command()), "it is another plugin, which needs another name");
    Ok(text.to_owned())
}

/// Each event, with the tools or triggers for which it matters. An event that has none needs no matcher.
fn events(agent: Agent) -> &'static [(&'static str, &'static [&'static str])] {
    match agent {
        // A command that edits a file and then fails does not count as `PostToolUse`.
        Agent::Claude => &[
            ("SessionStart", &[]),
            ("PostToolUse", &["Edit", "Write", "Bash", "PowerShell", "NotebookEdit"]),
            ("PostToolUseFailure", &["Bash", "PowerShell"]),
            ("Stop", &[]),
            ("SubagentStart", &[]),
            ("SubagentStop", &[]),
        ],
        Agent::Codex => &[
            ("SessionStart", &[]),
            ("PostToolUse", &["Edit", "Write", "Bash", "apply_patch"]),
            ("Stop", &[]),
            ("SubagentStart", &[]),
            ("SubagentStop", &[]),
        ],
        // With capitals, its command line and its cloud agent send what VS Code does.
        Agent::Copilot => &[
            ("SessionStart", &[]),
            ("PostToolUse", &[]),
            ("PreCompact", &[]),
            ("Stop", &[]),
            ("SubagentStart", &[]),
            ("SubagentStop", &[]),
        ],
        Agent::Cursor => &[("sessionStart", &[]), ("postToolUse", &[]), ("preCompact", &[]), ("stop", &[])],
        Agent::Gemini => &[
            ("SessionStart", &[]),
            ("AfterTool", &["write_file", "replace", "run_shell_command"]),
            ("PreCompress", &["manual"]),
            ("AfterAgent", &[]),
        ],
        Agent::Opencode => &[],
    }
}

fn merge(text: &str, agent: Agent) -> Result<String> {
    let options = ParseOptions { allow_loose_object_property_names: false, ..ParseOptions::default() };
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    let document = CstRootNode::parse(text, &options)?;
    ensure_punctuation(text, agent)?;
    if !allows_comments(agent) {
        serde_json::from_str::<IgnoredAny>(text)?;
    }
    let settings = document.object_value_or_create().context("it is not a JSON object")?;
    if matches!(agent, Agent::Copilot | Agent::Cursor) {
        match settings.get("version").and_then(|property| property.value()) {
            None => _ = settings.insert(0, "version", json!(1)),
            Some(version) => ensure!(version.to_string() == "1", "its `version` is {version}, and only 1 is known"),
        }
    }
    ensure_single(&settings, "hooks")?;
    let hooks = settings.object_value_or_create("hooks").context("`hooks` is not an object")?;
    for &(event, tools) in events(agent) {
        ensure_single(&hooks, event)?;
        let entries = hooks.array_value_or_create(event).with_context(|| format!("`hooks.{event}` is not a list"))?;
        add_hook(&entries, agent, event, tools);
    }
    Ok(document.to_string())
}

/// The others read plain JSON, and run no hook of a file that has anything more.
fn allows_comments(agent: Agent) -> bool {
    matches!(agent, Agent::Cursor | Agent::Gemini)
}

/// The parser that keeps layout lets comments, stray or missing commas and single quotes pass, and the agents do not.
fn ensure_punctuation(text: &str, agent: Agent) -> Result<()> {
    use jsonc_parser::tokens::Token;
    let mut scanner = jsonc_parser::Scanner::new(text);
    let (mut follows_value, mut follows_comma) = (false, false);
    while let Some(token) = scanner.scan()? {
        let line = || text[..scanner.token_start()].matches('\n').count() + 1;
        follows_value = match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => {
                ensure!(
                    allows_comments(agent),
                    "line {} has a comment, for which the agent rejects the whole file",
                    line()
                );
                continue;
            }
            Token::Comma | Token::Colon => false,
            Token::CloseBrace | Token::CloseBracket => {
                ensure!(
                    agent == Agent::Cursor || !follows_comma,
                    "there is a trailing comma on or before line {}",
                    line()
                );
                true
            }
            _ => {
                ensure!(!follows_value, "a comma is missing on or before line {}", line());
                ensure!(!text[scanner.token_start()..].starts_with('\''), "line {} has single quotes", line());
                !matches!(token, Token::OpenBrace | Token::OpenBracket)
            }
        };
        follows_comma = matches!(token, Token::Comma);
    }
    Ok(())
}

/// Of two keys alike, an agent reads the last or refuses both, so adding to one could have no effect.
fn ensure_single(object: &CstObject, key: &str) -> Result<()> {
    let names = object.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    ensure!(names.filter(|name| name == key).count() <= 1, "it has the key `{key}` twice");
    Ok(())
}

/// Makes the hook run once for an event, after each of these tools.
fn add_hook(entries: &CstArray, agent: Agent, event: &str, tools: &[&str]) {
    let ours: Vec<CstObject> = objects(entries).filter(|entry| has_hook(entry, agent)).collect();
    let is_covered = |tool: &str| ours.iter().any(|entry| may_match(entry, tool));
    let missing: Vec<&str> = tools.iter().copied().filter(|tool| !is_covered(tool)).collect();
    if !ours.is_empty() && missing.is_empty() {
        return;
    }
    // The matcher of an entry that has other hooks too is theirs as well.
    let alone = ours.iter().find(|entry| entry.array_value("hooks").is_some_and(|hooks| hooks.elements().len() == 1));
    match alone.and_then(|entry| Some((entry.get("matcher")?, string(entry, "matcher")?))) {
        Some((property, matcher)) => property.set_value(format!("{matcher}|{}", missing.join("|")).into()),
        None => _ = entries.append(entry(agent, event, &missing)),
    }
}

/// A matcher that is more than a list of names is a regular expression, and is taken to be meant as it is.
fn may_match(entry: &CstObject, tool: &str) -> bool {
    let matcher = string(entry, "matcher").unwrap_or_default();
    let is_list = !matcher.is_empty() && matcher.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '|'));
    !is_list || matcher.split('|').any(|name| name == tool)
}

/// It may have been given a path or options since, and its arguments may be in `args`.
fn has_hook(entry: &CstObject, agent: Agent) -> bool {
    let arguments = entry.array_value("args").map(|list| list.elements()).unwrap_or_default();
    let words: Vec<String> = string(entry, "command").into_iter().chain(arguments.iter().filter_map(text)).collect();
    let command = words.join(" ");
    let runs_uphold = command.contains("uphold") && command.contains(agent.command().trim_start_matches("uphold"));
    runs_uphold || entry.array_value("hooks").is_some_and(|hooks| objects(&hooks).any(|it| has_hook(&it, agent)))
}

fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|node| node.as_object())
}

fn string(object: &CstObject, key: &str) -> Option<String> {
    text(&object.get(key)?.value()?)
}

fn text(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn entry(agent: Agent, event: &str, tools: &[&str]) -> CstInputValue {
    let command = agent.command();
    let matcher = tools.join("|");
    match (agent, tools) {
        // Cursor may count its limit over a whole conversation, and the hook has limits of its own.
        (Agent::Cursor, _) if event == "stop" => json!({"command": command, "loop_limit": null}),
        (Agent::Cursor, _) => json!({"command": command}),
        // Its default of 30 seconds is short for a stop in a large repository.
        (Agent::Copilot, _) => json!({"type": "command", "command": command, "timeoutSec": 120}),
        (_, []) => json!({"hooks": [{"type": "command", "command": command}]}),
        _ => json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]}),
    }
}
