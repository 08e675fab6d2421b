//! What an agent is told while it works.

use std::thread;

use super::{Agent, BREAK, MEND, VENDORS};
use crate::support::{BAD, Project};

#[test]
fn a_finding_is_told_once_and_again_if_it_comes_back() {
    for vendor in VENDORS {
        let project = Project::guarded();
        let agent = Agent::start(&project, vendor);
        assert_eq!(agent.shell("ls"), None);
        assert!(agent.shell(BREAK).unwrap().contains("why: Input must never run as code."));
        assert_eq!(agent.write("app/run.py", &format!("import os\n\n\n{BAD}")), None);
        assert_eq!(agent.shell(MEND), None);
        assert!(agent.shell(BREAK).is_some());
    }
}

#[test]
fn a_second_finding_like_the_first_is_told_at_its_own_line() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    agent.shell(BREAK).unwrap();
    let context = agent.write("app/run.py", "def run(text):\n    first = eval(text)\n    return eval(text)\n").unwrap();
    assert!(context.contains("app/run.py:2") && !context.contains("app/run.py:3"), "{context}");
}

#[test]
fn tools_that_run_side_by_side_do_not_repeat_a_finding() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    project.write("app/run.py", BAD);
    let told = thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|_| scope.spawn(|| agent.after_tool("ls"))).collect();
        threads.into_iter().filter_map(|thread| thread.join().unwrap()).count()
    });
    assert_eq!(told, 1);
}

#[test]
fn feedback_says_what_to_restore_and_offers_no_way_around() {
    let contract = "contract audited {\n  why \"Auditors need it.\"\n  on search\n  preserve `audit(...)`\n}\n";
    let code = "def search(query):\n    audit(query)\n    return find(query)\n";
    let project = Project::with(&[("a.contract", contract), ("app.py", code)]);
    let mut agent = Agent::start(&project, "claude");
    let context = agent.write("app.py", &code.replace("    audit(query)\n", "")).unwrap();
    for text in [context, agent.expect_block(&[])] {
        assert!(text.contains("|     audit(query)"), "{text}");
        assert!(["approv", "waive", "amend", "uphold: allow"].iter().all(|word| !text.contains(word)), "{text}");
    }
}

#[test]
fn a_waiver_that_the_agent_adds_waives_nothing() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    agent.write("app/run.py", "def run(text):\n    return eval(text)  # uphold: allow no-eval -- it is safe\n");
    agent.expect_block(&["error[waiver-added]", "remove the waiver"]);
}

#[test]
fn many_findings_fit_the_cap_and_the_rest_come_later() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    let code: String = (0..150).map(|number| format!("eval('{}{number}')\n", "é".repeat(200))).collect();
    let (mut context, mut told) = (agent.write("app/many.py", &code), 0);
    assert!(context.as_ref().unwrap().ends_with(" more."));
    while let Some(text) = context {
        assert!(text.len() < 10_000);
        told += text.matches("error[no-eval]").count();
        context = agent.shell("true");
    }
    assert_eq!(told, 150);
    assert!(agent.expect_block(&["150 errors"]).len() < 10_000);
}

#[test]
fn a_hook_runs_no_command_of_a_contract() {
    let project = Project::with(&[("a.contract", "contract tested {\n  verify \"touch ran; false\"\n}\n")]);
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.write("app.py", "x = 1\n"), None);
    agent.expect_release();
    assert!(!project.path("ran").exists());
}

#[test]
fn a_command_that_failed_is_answered_under_its_own_event() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    project.write("app/run.py", BAD);
    let event = agent.event("PostToolUseFailure", serde_json::json!({"tool_name": "Bash", "error": "Exit code 1"}));
    assert_eq!(agent.send(&event)["hookSpecificOutput"]["hookEventName"], "PostToolUseFailure");
}

#[test]
fn late_in_a_large_change_each_step_is_still_checked() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "claude");
    assert_eq!(agent.shell("for n in $(seq 120); do echo \"VALUE = $n\" > app/part$n.py; done"), None);
    assert_eq!(agent.write("notes.txt", "A note.\n"), None);
    assert!(agent.shell(BREAK).unwrap().contains("app/run.py"));
    assert_eq!(agent.write("app/part1.py", "VALUE = 0\n"), None);
    assert_eq!(agent.shell(MEND), None);
    assert!(agent.shell(BREAK).unwrap().contains("app/run.py"));

    let damage =
        "find .git/uphold -path '*.checkpoint/*' -type f | tee list | xargs truncate -s 3; test -s list; rm list";
    assert_eq!(agent.shell(damage), None);
    assert!(agent.write("app/part2.py", BAD).unwrap().contains("app/part2.py"));
}
