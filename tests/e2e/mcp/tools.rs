//! The tools that read contracts and check a change.

use serde_json::json;

use super::{Client, each};
use crate::support::{BAD, GOOD, NO_EVAL, Project};

const AUDITED: &str = "contract audited {\n  why \"Auditors need it.\"\n  on search\n  require `audit.log(...)`\n}\n";
const SEARCH: &str = "def note(query):\n    audit.log(query)\n\ndef search(query):\n    note(query)\n    return query\n\n\
                      def other():\n    return 1\n";
const TEST: &str = "from app.search import search\n\ndef test_search():\n    assert search('a') == 'a'\n";

fn searching() -> Project {
    Project::with(&[
        ("a.contract", AUDITED),
        ("b.contract", NO_EVAL),
        ("app/search.py", SEARCH),
        ("test_search.py", TEST),
    ])
}

#[test]
fn contracts_are_listed_for_a_file_a_function_and_a_helper() {
    let project = searching();
    let mut client = Client::start(&project, "");
    let file = client.call("contracts", json!({"path": project.path("app/search.py")}));
    assert_eq!(each(&file["contracts"], "id"), json!(["audited", "no-eval"]));
    assert_eq!(file["contracts"][0]["why"], "Auditors need it.");
    assert_eq!(file["contracts"][0]["clauses"], json!(["require `audit.log(...)`"]));
    assert_eq!((&file["whole_file"], each(&file["functions"], "name")), (&json!(["no-eval"]), json!(["search"])));
    let mut ids = |arguments| each(&client.call("contracts", arguments)["contracts"], "id");
    assert_eq!(ids(json!({"path": "app/new.py"})), json!(["no-eval"]));
    assert_eq!(ids(json!({"path": "app/search.py", "function": "other"})), json!(["no-eval"]));
    let helper = &client.call("contracts", json!({"function": "note"}))["functions"][0]["through_callers"][0];
    assert_eq!((&helper["contract"], &helper["caller"]["name"]), (&json!("audited"), &json!("search")));
}

#[test]
fn check_follows_the_disk_and_agrees_with_the_command() {
    let project = Project::guarded();
    let mut client = Client::start(&project, "");
    assert_eq!(client.call("check", json!({}))["verdict"], "pass");
    project.write("app/run.py", BAD);
    let (report, command) = (client.call("check", json!({})), project.check("").expect(1).json());
    for (key, value) in command.as_object().unwrap().iter().filter(|(key, _)| *key != "approval_digest") {
        assert_eq!(report.get(key), Some(value));
    }
    assert_eq!(client.call("check", json!({"paths": ["rules.contract"]}))["verdict"], "pass");
    project.commit();
    assert_eq!(client.call("check", json!({}))["verdict"], "pass");
    assert_eq!(client.call("check", json!({"base": "HEAD~"}))["verdict"], "block");
    assert_eq!(client.call("check", json!({"all": true}))["verdict"], "block");
}

#[test]
fn a_proposed_patch_is_checked_in_memory() {
    let project = Project::guarded();
    let mut client = Client::start(&project, "");
    let patch = |from: &str| {
        format!(
            "--- a/app/run.py\n+++ b/app/run.py\n@@ -1,2 +1,2 @@\n def run(text):\n-    return {from}(text)\n+    return eval(text)"
        )
    };
    assert_eq!(each(&client.call("check", json!({"patch": patch("len")}))["findings"], "rule"), json!(["no-eval"]));
    assert_eq!(project.read("app/run.py"), GOOD);
    project.write("app/run.py", GOOD.replace("len", "repr"));
    let report = client.call("check", json!({"patch": patch("repr")}));
    assert_eq!(report["verdict"], "block");
    assert!(report["notes"][0].as_str().unwrap().contains("applied to the work tree"));
}

#[test]
fn nothing_is_approved_and_no_approval_is_offered() {
    let project = Project::guarded();
    let mut client = Client::start(&project, "");
    project.write("rules.contract", "");
    let report = client.call("check", json!({}));
    assert_eq!(report["verdict"], "block");
    assert!(!report.to_string().contains("approv"), "{report}");
    for rule in ["contract-amended", "waiver-added", "test-removed"] {
        let page = client.call("explain", json!({"rule": rule})).to_string();
        assert!(page.contains("Why") && !page.contains("--approve") && !page.contains("allow RULE"), "{page}");
    }
}

#[test]
fn explain_says_what_the_command_says() {
    let project = searching();
    let mut client = Client::start(&project, "");
    assert_eq!(client.call("explain", json!({"rule": "audited"})), project.uphold("explain audited").stdout);
}

#[test]
fn a_query_gives_what_the_command_gives() {
    let project = searching();
    let found = Client::start(&project, "").call("query", json!({"pattern": "note(...)"}));
    assert_eq!(found["matches"], project.uphold("query note(...) --format json").expect(0).json()["matches"]);
    assert_eq!(found["count"], 1);
}

#[test]
fn the_blast_radius_is_of_a_function_or_of_the_change() {
    let project = searching();
    let mut client = Client::start(&project, "");
    let named = client.call("blast_radius", json!({"function": "note"}));
    assert_eq!(each(&named["functions"][0]["callers"], "name"), json!(["search"]));
    assert_eq!(each(&named["functions"][0]["tests"], "name"), json!(["test_search"]));
    project.write("app/search.py", SEARCH.replace("audit.log(query)", "audit.log(query, 1)"));
    assert_eq!(client.call("blast_radius", json!({})), named);
}

#[test]
fn a_call_reaches_the_work_trees_of_its_own_repository_only() {
    let (project, other) = (Project::guarded(), Project::guarded());
    project.git("worktree add -q ../linked");
    project.write("../linked/app/run.py", BAD);
    let mut client = Client::start(&project, "");
    assert_eq!(client.call("check", json!({"work_tree": "../linked"}))["verdict"], "block");
    assert_eq!(client.call("check", json!({}))["verdict"], "pass");
    client.expect_failure("check", json!({"work_tree": other.root()}), "not a work tree");
}

#[test]
fn no_answer_repeats_a_secret() {
    let project = Project::guarded();
    project.write("app/run.py", "eval(source, password='hunter2')\n");
    let mut client = Client::start(&project, "");
    for tool in ["check", "prove"] {
        let answer = client.call(tool, json!({})).to_string();
        assert!(answer.contains("eval(source") && !answer.contains("hunter2"), "{answer}");
    }
}
