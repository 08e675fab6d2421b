//! Each sender gets the answer that it reads.

use serde_json::{Value, json};

use super::{Agent, BREAK};
use crate::support::{BAD, Project, Run};

/// As VS Code sends it to a hook in Claude Code's settings, which has no `cwd` of its own.
fn send_as_copilot(project: &Project, name: &str, mut event: Value) -> Value {
    event["timestamp"] = "2026-02-09T10:30:00.000Z".into();
    (event["hook_event_name"], event["session_id"]) = (name.into(), "chat-1".into());
    super::reply(&Run::with_input(&mut project.uphold_command("hook claude"), event.to_string().as_bytes()).expect(0))
}

#[test]
fn copilot_finds_its_decision_where_it_looks() {
    let project = Project::guarded();
    assert_eq!(send_as_copilot(&project, "SessionStart", json!({"source": "new"})), json!({}));
    project.write("app/run.py", BAD);
    let subagent = json!({"agent_id": "subagent-456", "agent_type": "Plan", "stop_hook_active": false});
    assert_eq!(send_as_copilot(&project, "SubagentStop", subagent)["decision"], "block");
    let told = send_as_copilot(&project, "PostToolUse", json!({"tool_name": "editFiles", "tool_response": "done"}));
    assert!(told["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("no-eval"));
    assert_eq!(told["additionalContext"], told["hookSpecificOutput"]["additionalContext"]);
    let inner = &send_as_copilot(&project, "Stop", json!({"stop_hook_active": false}))["hookSpecificOutput"];
    assert_eq!([&inner["hookEventName"], &inner["decision"]], ["Stop", "block"]);
    assert!(inner["reason"].as_str().unwrap().contains("no-eval"));
}

#[test]
fn claude_code_and_codex_get_no_other_key() {
    for vendor in ["claude", "codex"] {
        let project = Project::guarded();
        let agent = Agent::start(&project, vendor);
        agent.shell(BREAK);
        let reply = agent.send(&agent.stop_event());
        assert_eq!(Vec::from_iter(reply.as_object().unwrap().keys()), ["decision", "reason"]);
    }
}

fn send(project: &Project, arguments: &str, mut event: Value, fields: Value) -> Value {
    event["cwd"] = json!(project.root());
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let mut hook = project.uphold_command(&format!("hook {arguments}"));
    super::reply(
        &Run::with_input(hook.env("CLAUDE_PROJECT_DIR", project.root()), event.to_string().as_bytes()).expect(0),
    )
}

#[test]
fn copilots_events_in_camel_case_are_known_by_their_shape() {
    let project = Project::guarded();
    let send = |fields| send(&project, "copilot", json!({"sessionId": "1", "timestamp": 1704614400000_u64}), fields);
    project.write("app/ours.py", BAD);
    assert_eq!(send(json!({"source": "new", "initialPrompt": "Go"})), json!({}));
    project.write("app/run.py", BAD);
    assert_eq!(send(json!({"toolName": "edit", "toolArgs": {}})), json!({}));
    let tool =
        json!({"toolName": "edit", "toolArgs": {}, "toolResult": {"resultType": "success", "textResultForLlm": ""}});
    assert!(send(tool.clone())["additionalContext"].as_str().unwrap().contains("1 new error"));
    assert_eq!(send(tool.clone()), json!({}));
    assert_eq!(send(json!({"transcriptPath": "", "trigger": "auto", "customInstructions": ""})), json!({}));
    assert!(send(tool)["additionalContext"].as_str().unwrap().contains("still has 1 error"));
    assert_eq!(send(json!({"transcriptPath": "", "stopReason": "end_turn"}))["decision"], "block");
    assert_eq!(send(json!({"reason": "complete"})), json!({}));
}

#[test]
fn gemini_is_let_go_though_it_forgets_that_it_was_sent_back() {
    let project = Project::guarded();
    let common = json!({"session_id": "1", "transcript_path": "chat.jsonl", "timestamp": "2027-01-02T09:55:48.499Z"});
    let send = |fields| send(&project, "gemini", common.clone(), fields);
    let tool = json!({"hook_event_name": "AfterTool", "tool_name": "replace", "tool_input": {}, "tool_response": {}});
    let stop =
        json!({"hook_event_name": "AfterAgent", "prompt": "Go", "prompt_response": "", "stop_hook_active": false});
    send(json!({"hook_event_name": "SessionStart", "source": "startup"}));
    project.write("app/run.py", BAD);
    assert_eq!(send(tool.clone())["hookSpecificOutput"]["hookEventName"], "AfterTool");
    for _turn in 0..2 {
        for _ in 0..3 {
            assert_eq!(send(stop.clone())["decision"], "deny");
            send(json!({"hook_event_name": "PreCompress", "trigger": "auto"}));
            assert_eq!(send(tool.clone()), json!({}));
        }
        assert!(send(stop.clone())["systemMessage"].as_str().unwrap().contains("gave up"));
    }
}

#[test]
fn a_hook_that_is_set_up_twice_answers_once() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    let stop = json!({"hook_event_name": "Stop", "session_id": "1"});
    let as_plugin = || send(&project, "claude --plugin", stop.clone(), json!({}));
    assert_eq!(as_plugin()["decision"], "block");
    project.uphold("init --claude --copilot").expect(0);
    assert_eq!(as_plugin(), json!({}));
    assert_eq!(send_as_copilot(&project, "Stop", json!({})), json!({}));
}

#[test]
fn after_a_compaction_what_is_open_is_told_again() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    let compacted = agent.event("SessionStart", json!({"source": "compact"}));
    assert_eq!(agent.send(&compacted), json!({}));
    agent.shell(BREAK).unwrap();
    let told = &agent.send(&compacted)["hookSpecificOutput"];
    assert_eq!(told["hookEventName"], "SessionStart");
    assert!(told["additionalContext"].as_str().unwrap().contains("app/run.py:2"));
    assert_eq!(agent.shell("true"), None);
}
