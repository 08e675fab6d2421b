//! A failure is reported, and never traps the agent.

use serde_json::json;

use super::{Agent, BREAK, VENDORS};
use crate::support::{BAD, GOOD, NO_EVAL, Project, Run};

#[test]
fn a_malformed_event_is_an_error_that_does_not_block() {
    let project = Project::guarded();
    let events = [
        ("", "empty"),
        ("stop", "not a JSON object"),
        ("[]", "not a JSON object"),
        ("{\"cwd\": ", "line 1"),
        ("{}", "`hook_event_name`"),
        ("{\"hook_event_name\": \"stop\"}", "_id`"),
        ("{\"hook_event_name\": \"stop\", \"session_id\": \"a\"}", "it has no"),
        ("{\"hook_event_name\": 3}", "expected a string"),
    ];
    for (vendor, (event, cause)) in VENDORS.into_iter().flat_map(|vendor| events.map(|event| (vendor, event))) {
        let run = Agent::unannounced(&project, vendor).run(event).expect(1);
        assert!(run.stdout.is_empty() && run.stderr.contains(cause) && run.stderr.contains("help:"), "{run:?}");
    }
}

#[test]
fn a_wrong_command_line_does_not_block_either() {
    let project = Project::guarded();
    for arguments in ["hook", "hook nobody", "hook claude --approve", "-C missing hook claude"] {
        assert!(project.uphold(arguments).expect(1).stderr.contains("error"));
    }
    project.uphold("check --base hook").expect(2);
}

#[test]
fn other_events_and_odd_output_of_tools_are_passed_over() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    project.write("app/run.py", BAD);
    assert_eq!(agent.send(&agent.event("Notification", json!({}))), json!({}));
    let output = format!("[\"\\ud83d\", {}{}]", "[".repeat(5000), "]".repeat(5000));
    let event = agent.event("PostToolUse", json!({"tool_response": "OUTPUT"})).to_string();
    let run = agent.run(&format!("\u{feff}{}", event.replace("\"OUTPUT\"", &output))).expect(0);
    assert!(run.stdout.contains("no-eval"));
}

#[test]
fn a_repository_that_cannot_be_read_is_reported_to_the_user() {
    for vendor in VENDORS {
        let project = Project::guarded();
        let mut agent = Agent::start(&project, vendor);
        project.write(".git/index", "nonsense");
        assert!(agent.expect_release().contains("Uphold failed"));
        agent.folder = project.root().with_file_name("missing");
        assert!(agent.expect_release().contains("missing"));
    }
}

#[test]
fn damaged_records_fall_back_to_head_and_say_so() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    let damage = "for file in .git/uphold/agents/records/*/*; do echo '{' > $file; done";
    Run::of(project.command("sh").args(["-ec", damage])).expect(0);
    assert!(agent.expect_release().contains("the baseline is HEAD"));
    agent.shell(BREAK);
    agent.expect_block(&["no-eval"]);
}

#[test]
fn a_copy_that_was_cut_off_is_not_believed_and_is_made_again() {
    let project = Project::with(&[("app/run.py", GOOD)]);
    project.write("rules.contract", NO_EVAL);
    let mut agent = Agent::start(&project, "claude");
    let told = agent.shell("for file in .git/uphold/agents/files/*; do : > $file; done; rm rules.contract");
    assert!(told.unwrap().contains("damaged"));

    project.write("rules.contract", NO_EVAL);
    agent.id = "the next one".to_owned();
    agent.announce("startup");
    agent.shell("rm rules.contract");
    agent.expect_block(&["contract-amended"]);
}

#[test]
fn with_nowhere_to_count_blocks_the_loop_signal_ends_them() {
    let project = Project::guarded();
    project.write(".git/uphold", "a file in the way");
    project.write("app/run.py", BAD);
    let mut agent = Agent::unannounced(&project, "claude");
    agent.expect_block(&["no-eval"]);
    let told = agent.expect_release();
    assert!(told.contains("no-eval") && told.contains(".git/uphold"), "{told}");
    let started = agent.send(&agent.event("SessionStart", json!({"source": "startup"})));
    assert!(started.to_string().contains("compares with HEAD"), "{started}");
}

#[test]
fn a_deleted_record_is_told_to_the_user() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    agent.shell("rm .git/uphold/agents/records/*/*.baseline");
    assert!(agent.expect_release().contains("the recorded one is lost"));
}
