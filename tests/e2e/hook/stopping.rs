//! When an agent is sent back, and when it is let go.

use serde_json::json;

use super::{Agent, BREAK, VENDORS};
use crate::support::{BAD, GOOD, Project};

const TEST: &str = "from app.run import run\n\ndef test_run():\n    assert run('ab') == 2\n";

#[test]
fn the_hook_gives_up_after_three_blocks_with_no_progress() {
    for vendor in VENDORS {
        let project = Project::guarded();
        let mut agent = Agent::start(&project, vendor);
        agent.shell(BREAK);
        for _turn in 0..2 {
            agent.expect_block(&["no-eval"]);
            agent.shell("echo '# thinking' >> app/run.py");
            agent.expect_block(&["no-eval"]);
            agent.expect_block(&["no-eval", "tell your user"]);
            let told = agent.expect_release();
            assert!(told.contains("gave up") && told.contains("app/run.py:2"), "{told}");
        }
    }
}

#[test]
fn progress_earns_more_tries() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    let files = ["a.py", "b.py", "c.py"];
    files.iter().for_each(|file| project.write(file, BAD));
    for file in files {
        agent.expect_block(&[file]);
        agent.expect_block(&[file]);
        agent.write(file, GOOD);
    }
    assert_eq!(agent.expect_release(), "");
}

#[test]
fn an_agent_that_never_sends_the_loop_signal_is_let_go_too() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    agent.shell(BREAK);
    for _ in 0..3 {
        agent.expect_block(&[]);
        agent.blocks = 0;
    }
    assert!(agent.expect_release().contains("gave up"));
}

#[test]
fn a_warning_blocks_once() {
    for vendor in VENDORS {
        let project = Project::with(&[
            ("app/run.py", GOOD),
            ("tests/test_a.py", TEST),
            ("tests/test_b.py", &TEST.replace("'ab') == 2", "'') == 0")),
        ]);
        let mut agent = Agent::start(&project, vendor);
        assert!(agent.shell("rm tests/test_a.py").unwrap().contains("warning[test-removed]"));
        agent.expect_block(&["test-removed", "tell your user why"]);
        assert!(agent.expect_release().contains("test-removed"));
        assert_eq!(agent.expect_release(), "");
        agent.shell("rm tests/test_b.py");
        agent.expect_block(&["tests/test_b.py"]);
        agent.expect_release();
    }
}

#[test]
fn cursor_is_not_started_again_after_a_person_has_stopped_it() {
    let project = Project::guarded();
    let agent = Agent::start(&project, "cursor");
    agent.shell(BREAK);
    assert_eq!(agent.send(&agent.event("stop", json!({"status": "aborted", "loop_count": 0}))), json!({}));
}

#[test]
fn cursor_gets_one_answer_when_it_also_runs_the_hooks_of_claude_code() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    let (event, claude) = (Agent::unannounced(&project, "cursor").stop_event(), Agent::unannounced(&project, "claude"));
    assert!(claude.send(&event)["followup_message"].is_string());
    project.uphold("init --cursor").expect(0);
    assert_eq!(claude.send(&event), json!({}));
}

#[test]
fn claude_code_gets_its_last_block_before_it_would_overrule_one() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    (0..10).for_each(|number| project.write(&format!("{number}.py"), BAD));
    for number in 0..8 {
        assert_eq!(agent.expect_block(&[]).contains("tell your user plainly"), number == 7);
        agent.write(&format!("{number}.py"), GOOD);
    }
    assert!(agent.expect_release().contains("gave up"));
}

#[test]
fn cursor_gets_a_new_count_even_if_its_own_runs_on() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "cursor");
    agent.shell(BREAK);
    for turn in 0..2 {
        agent.blocks = turn * 3;
        (0..3).for_each(|_| _ = agent.expect_block(&[]));
        assert!(agent.expect_release().contains("gave up"));
    }
}
