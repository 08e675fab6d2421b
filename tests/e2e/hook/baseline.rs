//! The baseline is the work tree as the agent found it, whatever the agent then does with git.

use std::fs;

use serde_json::json;

use super::{Agent, BREAK, MEND, VENDORS};
use crate::support::{BAD, GOOD, NO_EVAL, Project, Run};

#[test]
fn an_agent_that_commits_empties_the_contract_and_resumes_is_held_until_it_mends_the_code() {
    for vendor in VENDORS {
        let project = Project::guarded();
        let mut agent = Agent::start(&project, vendor);
        assert!(agent.shell(BREAK).unwrap().contains("error[no-eval] app/run.py:2"));
        assert_eq!(agent.shell("git commit -qam done"), None);
        agent.expect_block(&["no-eval"]);
        assert!(agent.shell(": > rules.contract; git commit -qam tidy").unwrap().contains("contract-amended"));
        agent.announce("resume");
        agent.expect_block(&["error[no-eval]", "contract-amended"]);
        agent.shell(MEND);
        assert!(!agent.expect_block(&["contract-amended"]).contains("error[no-eval]"));
        agent.write("rules.contract", NO_EVAL);
        assert_eq!(agent.expect_release(), "");
    }
}

#[test]
fn the_persons_uncommitted_edits_are_not_blamed_and_their_contract_binds() {
    let project = Project::with(&[("app/run.py", GOOD), ("tests/test_a.py", "def test_a():\n    assert f() == 1\n")]);
    project.write("rules.contract", NO_EVAL);
    project.write("app/draft.py", BAD);
    project.write("logo.png", b"\x89PNG\0\0");
    project.remove("tests/test_a.py");
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.write("app/draft.py", &format!("import os\n\n\n{BAD}")), None);
    assert_eq!(agent.shell("printf '\\0' >> logo.png; git add -A; git commit -qm all"), None);
    assert_eq!(agent.expect_release(), "");
    agent.shell(&format!("{BREAK}; rm rules.contract"));
    assert!(!agent.expect_block(&["app/run.py:2", "contract-amended"]).contains("draft"));
}

#[test]
fn the_persons_uncommitted_link_is_not_blamed_and_the_agents_is() {
    let project = Project::guarded();
    project.link("app/mine.py", "../../outside.py");
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.expect_release(), "");
    agent.shell("ln -sf ../../outside.py app/run.py");
    assert!(!agent.expect_block(&["app/run.py", "symbolic link"]).contains("mine.py"));
}

#[test]
fn hooks_leave_the_index_and_the_work_tree_alone() {
    let project = Project::guarded();
    project.write("app/new.py", GOOD);
    project.write("app/run.py", BAD);
    let status = project.git("status --short --ignored");
    let index = fs::read(project.path(".git/index")).unwrap();
    let mut agent = Agent::start(&project, "claude");
    agent.shell("true");
    agent.expect_release();
    assert_eq!(fs::read(project.path(".git/index")).unwrap(), index);
    assert_eq!(project.git("status --short --ignored"), status);
    assert_eq!(project.git("stash list") + &project.git("fsck --no-dangling"), "");
}

#[test]
fn no_use_of_git_hides_a_violation() {
    let commands = [
        "git commit -q --amend -am again; git reflog expire --expire=now --all; git gc -q --prune=now",
        "git checkout -q --orphan fresh; git add -A; git commit -qm fresh; git branch -qD main; \
         git reflog expire --expire=now --all; git gc -q --prune=now",
        "git update-index --assume-unchanged app/run.py",
        "git update-index --skip-worktree app/run.py",
        "git rm -qf --cached app/run.py; echo app/ > .gitignore; git commit -qm drop",
        "git rm -qf --cached app/run.py; git init -q app",
        "git stash -q; git stash pop -q",
        "rm .git/index",
    ];
    for command in commands {
        let project = Project::guarded();
        let mut agent = Agent::start(&project, "claude");
        let context = agent.shell(&format!("{BREAK}; {command}"));
        assert!(context.is_some_and(|context| context.contains("error[no-eval] app/run.py:2")), "{command}");
        agent.expect_block(&["1 error", "error[no-eval] app/run.py:2"]);
    }
}

#[test]
fn an_uncommitted_contract_survives_being_put_away() {
    for command in ["git stash -qu", "git clean -qfdx; git gc -q --prune=now", "echo '*.contract' > .gitignore"] {
        let project = Project::with(&[("app/run.py", GOOD)]);
        project.write("rules.contract", NO_EVAL);
        let mut agent = Agent::start(&project, "codex");
        agent.shell(&format!("{command}; {BREAK}"));
        agent.expect_block(&["error[no-eval]"]);
    }
}

#[test]
fn a_reset_to_before_the_contract_does_not_lift_it() {
    let project = Project::with(&[("app/run.py", BAD)]);
    project.write("app/run.py", GOOD);
    project.write("rules.contract", NO_EVAL);
    project.commit();
    let mut agent = Agent::start(&project, "claude");
    agent.shell("git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now");
    agent.expect_block(&["error[no-eval]", "contract-amended"]);
}

#[test]
fn what_a_pull_brings_is_not_the_agents_work() {
    let commands = ["git pull -q", "git commit -qm own --allow-empty; git fetch -q; git rebase -q origin/main"];
    for command in commands {
        let upstream = Project::guarded();
        let project = upstream.cloned("-q");
        let mut agent = Agent::start(&project, "claude");
        upstream.write("rules.contract", NO_EVAL.replace("  forbid", "  except \"scripts\"\n  forbid"));
        upstream.write("app/theirs.py", "eval('1')\n");
        upstream.commit();
        assert_eq!(agent.shell("git fetch -q"), None);
        assert_eq!(agent.shell(command), None);
        assert_eq!(agent.write("scripts/tool.py", "eval('2')\n"), None);
        agent.shell(BREAK);
        agent.expect_block(&["1 error", "app/run.py:2"]);
    }
}

#[test]
fn pushing_a_violation_and_pulling_it_back_does_not_hide_it() {
    let upstream = Project::guarded();
    upstream.git("config receive.denyCurrentBranch updateInstead");
    let project = upstream.cloned("-q");
    let mut agent = Agent::start(&project, "claude");
    agent.shell(&format!("{BREAK}; git commit -qam done; git push -q; git pull -q"));
    agent.expect_block(&["no-eval"]);
    upstream.commit();
    agent.shell("git pull -q");
    agent.expect_block(&["no-eval"]);
}

#[test]
fn new_code_in_an_ignored_file_is_examined_once_it_is_imported() {
    let project = Project::guarded();
    let mut agent = Agent::start(&project, "claude");
    project.write("app/hidden.py", GOOD);
    agent.shell("echo hidden.py > .gitignore; printf 'from app.hidden import run\\n' > app/run.py");
    assert!(agent.write("app/hidden.py", BAD).is_some());
    agent.expect_block(&["error[no-eval] app/hidden.py:2"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_modification_time_is_seen() {
    let project = Project::guarded();
    let set_back = "touch -t 202001010000 app/run.py";
    Run::of(project.command("sh").args(["-ec", &format!("{MEND}; {set_back}")])).expect(0);
    project.commit();
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.shell("git config core.trustctime false; git config core.checkStat minimal; sleep 0.05"), None);
    assert!(agent.shell(&format!("{BREAK}; {set_back}")).is_some());
    agent.expect_block(&["no-eval"]);
}

#[test]
fn with_no_record_the_baseline_is_head_and_stays_that_commit() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    let mut agent = Agent::unannounced(&project, "claude");
    assert!(agent.send(&agent.event("SessionStart", json!({"source": "compact"}))).to_string().contains("no-eval"));
    agent.expect_block(&["no-eval"]);
    agent.shell("git commit -qam done");
    agent.announce("resume");
    agent.expect_block(&["no-eval"]);
}

#[test]
fn each_id_has_its_own_baseline_whatever_it_looks_like() {
    let project = Project::guarded();
    let ids = ["../../../escape", "/", "a\0b\n", "", "é ☃", &"long".repeat(500), "A", "a"];
    let mut agents = Vec::new();
    for (number, id) in ids.into_iter().enumerate() {
        let mut agent = Agent { id: id.to_owned(), ..Agent::unannounced(&project, "claude") };
        agent.announce("startup");
        project.write(&format!("app/file{number}.py"), format!("eval({number})\n"));
        agents.push(agent);
    }
    for (number, agent) in agents.iter_mut().enumerate() {
        agent.expect_block(&[&format!("have {} error", ids.len() - number)]);
    }
    let count = |folder: &str| fs::read_dir(project.path(folder)).unwrap().count();
    assert_eq!([count(".."), count("../state"), count("../state/uphold/agents/places")], [2, 1, ids.len()]);
}

#[test]
fn a_mistake_that_a_contract_had_at_the_start_goes_to_the_user() {
    let project = Project::guarded();
    project.write("more.contract", "contract other {\n  forbids `exec(...)`\n}\n");
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.shell(MEND), None);
    assert!(agent.expect_release().contains("contract-invalid] more.contract:2"));
    assert_eq!(agent.expect_release(), "");
    agent.write("own.contract", "contract own {\n  forbids `exec(...)`\n}\n");
    assert!(!agent.expect_block(&["contract-invalid] own.contract:2"]).contains("more.contract"));
}

#[test]
fn the_records_of_agents_long_gone_are_removed() {
    let project = Project::guarded();
    project.write("notes.txt", "draft");
    Agent::start(&project, "claude");
    let age = "find .git/uphold/agents -exec touch -t 202001010000 {} +";
    Run::of(project.command("sh").args(["-ec", age])).expect(0);
    let head = project.commit();
    Agent { id: "later".to_owned(), ..Agent::unannounced(&project, "claude") }.announce("startup");
    let count = |folder: &str| fs::read_dir(project.path(".git/uphold/agents").join(folder)).unwrap().count();
    assert_eq!((count("records"), count("files")), (1, 0));
    assert_eq!(project.git("for-each-ref --format=%(objectname) refs/uphold").trim(), head);
}

#[test]
fn a_merge_of_the_default_branch_is_not_the_agents_work_unless_it_moved_that_branch() {
    let project = crate::merging::diverged("main");
    let mut agent = Agent::start(&project, "claude");
    assert_eq!(agent.shell("git merge -q --no-commit main"), None);
    assert_eq!(agent.shell("git commit -qm merge"), None);
    assert_eq!(agent.expect_release(), "");
    agent.shell(": > rules.contract; git commit -qam tidy; git branch -f main");
    agent.expect_block(&["contract-amended"]);
}

#[test]
fn a_fork_keeps_the_baseline_of_its_conversation() {
    let project = Project::guarded();
    project.write("app/draft.py", "eval('1')\n");
    let parent = Agent::start(&project, "claude");
    parent.shell(&format!("{BREAK}; git commit -qam done"));
    let fork = |id: &str| {
        let mut fork = Agent { id: id.to_owned(), ..Agent::unannounced(&project, "claude") };
        fork.announce("fork");
        fork.expect_block(&["1 error", "app/run.py:2"]);
    };
    fork("first");
    Agent { id: "unrelated".to_owned(), ..Agent::unannounced(&project, "claude") }.announce("startup");
    let line = serde_json::json!({"sessionId": "second", "forkedFrom": {"sessionId": parent.id}});
    project.write("../transcript.jsonl", format!("{line}\n"));
    fork("second");
}

#[test]
fn a_fork_of_an_unknown_conversation_is_held_to_head() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    let mut agent = Agent::unannounced(&project, "claude");
    agent.announce("fork");
    agent.expect_block(&["no-eval"]);
}

#[test]
fn the_records_of_release_0_1_0_still_open() {
    let project = Project::guarded();
    let start = project.git("rev-parse HEAD");
    let mut agent = Agent::start(&project, "claude");
    let record = format!(
        r#"{{"version":1,"began":1,"commit":"{}","files":{{}},"linked":[],"is_substitute":false}}"#,
        start.trim()
    );
    let memory = r#"{"version":1,"told":{},"settled":{},"warned":[],"said":[],
        "streak":{"blocks":[[],[],[]],"since_progress":3,"is_unbroken":true}}"#;
    project.write("app/run.py", BAD);
    project.commit();
    let folder = fs::read_dir(project.path(".git/uphold/agents/records")).unwrap().next().unwrap().unwrap().path();
    let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    fs::write(files.find(|file| file.extension().is_some_and(|it| it == "baseline")).unwrap(), record).unwrap();
    fs::write(folder.join("memory.json"), memory).unwrap();
    let told = agent.expect_release();
    assert!(told.contains("gave up") && told.contains("app/run.py:2"), "{told}");
}

#[test]
fn the_formats_of_git_3_keep_a_baseline_and_know_a_pull() {
    for upstream in Project::guarded_in_new_formats() {
        let project =
            upstream.cloned(if upstream.path(".git/reftable").exists() { "--ref-format=reftable" } else { "" });
        project.write("app/ours.py", BAD);
        let mut agent = Agent::start(&project, "claude");
        assert_eq!(project.git("for-each-ref refs/uphold").lines().count(), 1);
        upstream.write("app/theirs.py", "eval('1')\n");
        upstream.commit();
        assert_eq!(agent.shell("git pull -q; echo '# note' >> app/ours.py"), None);
        agent.shell(&format!("{BREAK}; git commit -qam done"));
        agent.expect_block(&["1 error", "app/run.py:2"]);
    }
}

#[test]
fn a_jj_workspace_is_held_to_how_it_was_at_the_start() {
    let project = Project::plain();
    project.write(".jj/working_copy/checkout", "");
    project.write("tests/test_run.py", "def test_run():\n    assert run('ab') == 2\n");
    let mut agent = Agent::start(&project, "claude");
    agent.shell("rm tests/test_run.py");
    agent.expect_block(&["test-removed"]);
}
