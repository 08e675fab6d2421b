//! What a reviewer of a whole change is given: its files, its baseline, and ways back.

use serde_json::{Value, json};

use super::actions::{actions, titled};
use super::client::Client;
use super::{API, CHARGE_ONCE, GUARD, shop};
use crate::support::{Project, each};

fn files(client: &mut Client) -> Value {
    client.request("uphold/review", json!({ "files": true }))["repositories"][0]["files"].take()
}

/// Waits for a status that has this value, and gives it.
#[track_caller]
fn status_with(client: &mut Client, key: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    client.wait(key, |client| client.all("uphold/status").last().is_some_and(|status| status[key] == value));
    (*client.all("uphold/status").last().unwrap()).clone()
}

#[test]
fn every_changed_file_is_listed_and_those_with_findings_first() {
    let project = shop();
    project.write("a_notes.txt", "Hello\n");
    project.write("api.py", API.replace(GUARD, ""));
    let mut client = Client::start(&project);
    let listed = files(&mut client);
    assert_eq!(each(&listed, "path"), json!(["api.py", "a_notes.txt"]));
    assert_eq!(each(&listed, "status"), json!(["edited", "added"]));
    let function = &listed[0]["functions"][0];
    assert_eq!((&function["name"], &function["behaviour"][0]["change"]), (&json!("charge"), &json!("lost")));

    client.open("a_notes.txt");
    assert_eq!(files(&mut client), listed);
    client.replace("a_notes.txt", "Hello", "Jello");
    assert_ne!(files(&mut client)[1]["digest"], listed[1]["digest"]);
}

#[test]
fn a_renamed_file_has_its_old_text() {
    let project = shop();
    project.git("mv api.py pay.py");
    project.write("pay.py", API.replace(GUARD, ""));
    let mut client = Client::start(&project);
    assert_eq!(files(&mut client)[0]["old_path"], "api.py");
    assert_eq!(client.request("uphold/baselineText", json!({ "uri": client.uri("pay.py") }))["text"], API);
}

#[test]
fn a_deleted_file_is_restored_byte_for_byte_and_none_is_overwritten() {
    let test = "\u{feff}def test_charge():\r\n    assert charge(1, 2)\r\n";
    let project = Project::with(&[("api.py", API), ("tests/test_api.py", test)]);
    project.git("rm -q tests/test_api.py");
    let mut client = Client::start(&project);
    client.expect_verdict("review");
    let command =
        titled(&actions(&mut client, "tests/test_api.py", 1, Value::Null), "Restore tests/")["command"].take();
    assert!(client.request("workspace/executeCommand", command).is_null());
    assert_eq!(project.read("tests/test_api.py"), test);
    client.expect_verdict("pass");
    for path in ["api.py", "never.py"] {
        assert!(client.execute("uphold.restoreFile", json!({ "uri": client.uri(path) }))["error"].is_object());
    }
}

#[test]
fn restore_is_offered_where_the_guard_was() {
    let code = "def charge(key):\n    log(key)\n    log(1)\n    audit(key)\n    log(2)\n    return pay(key)\n";
    let rules = "contract audited {\n  on charge\n  require `audit(...)`\n}\n";
    let project = Project::with(&[("a.contract", rules), ("api.py", code)]);
    let mut client = Client::start(&project);
    client.open_with("api.py", &code.replace("    audit(key)\n", ""));
    assert_eq!(
        each(&json!(actions(&mut client, "api.py", 4, Value::Null)), "title"),
        json!(["Restore `audit(key)` from the baseline"])
    );
}

#[test]
fn restore_is_offered_where_a_block_was_however_the_diff_slides() {
    let guard = "\tif locked(key) {\n\t\treturn errLocked\n\t}\n\n";
    let start = "package pay\n\nfunc charge(key string) error {\n\tif key == \"\" {\n\t\treturn errEmpty\n\t}\n\n";
    let end = "\tlog(key)\n\treturn pay(key)\n}\n";
    let rules = "contract unlocked {\n  on charge\n  allow `pay(...)` only if not `locked(...)`\n}\n";
    let project = Project::with(&[("a.contract", rules), ("pay.go", &[start, guard, end].concat())]);
    let mut client = Client::start(&project);
    client.open_with("pay.go", &[start, end].concat());
    for line in [7, 8] {
        titled(&actions(&mut client, "pay.go", line, Value::Null), "Restore");
    }
}

#[test]
fn a_relative_baseline_is_pinned_and_can_be_handed_to_the_next_server() {
    let project = shop();
    let start = project.git("rev-parse HEAD").trim().to_owned();
    project.write("api.py", API.replace(GUARD, ""));
    project.commit();
    let mut client = Client::start(&project);
    client.execute("uphold.setBaseline", json!({ "revision": "HEAD~1" }));
    project.write("more.txt", "");
    project.commit();
    client.wait("both files", |client| client.all("uphold/status").last().is_some_and(|it| it["files"] == 2));
    let status = client.expect_verdict("block");
    assert_eq!(status["summary"], format!("2 files have changed since commit {start:.8}."));
    assert_eq!(status["choice"], start);

    let options = json!({ "statusNotifications": true, "choices": { status["root"].as_str().unwrap(): start } });
    let mut next = Client::start_with(&project, json!({ "initializationOptions": options }));
    next.expect_verdict("block");
    assert_eq!(next.all("uphold/status")[0]["choice"], start);
}

#[test]
fn a_commit_that_hides_findings_brings_an_offer() {
    for branch in ["main", "feature"] {
        let project = shop();
        let start = project.git("rev-parse HEAD").trim().to_owned();
        project.git(&format!("switch -qC {branch}"));
        project.write("api.py", API.replace(GUARD, ""));
        let mut client = Client::start(&project);
        assert!(client.expect_verdict("block")["offer"].is_null());
        project.commit();
        let second = project.commit();
        let status = status_with(&mut client, "base", second);
        assert!(status["summary"].as_str().unwrap().starts_with("Nothing has changed since the last commit"));
        assert_eq!(status["offer"]["revision"], if branch == "main" { start.as_str() } else { "@{default}" });
        client.execute("uphold.setBaseline", json!({ "revision": status["offer"]["revision"] }));
        assert!(client.expect_verdict("block")["offer"].is_null());
    }
}

#[test]
fn a_folder_without_git_says_that_nothing_is_compared() {
    let project = Project::plain();
    project.write("api.py", API);
    let status = Client::start(&project).expect_verdict("pass");
    assert!(status["since"].is_null() && status["summary"].as_str().unwrap().contains("only contracts"), "{status}");
}

#[test]
fn an_approval_is_asked_for_and_does_not_lapse_in_silence() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open_with("pay.contract", &CHARGE_ONCE.replace("  on charge", "  severity warning\n  on charge"));
    client.expect_verdict("block");
    assert!(client.diagnostics("pay.contract")[0]["message"].as_str().unwrap().contains("until a reviewer approves"));
    client.execute("uphold.approve", json!({}));
    client.expect_verdict("pass");
    client.replace("pay.contract", "contract ", "# A note.\ncontract ");
    client.wait("a warning", |client| {
        client.all("window/showMessage").iter().any(|it| it.to_string().contains("lapsed"))
    });
}

#[test]
fn a_reftable_is_watched() {
    for project in Project::guarded_in_new_formats() {
        project.write("app/run.py", crate::support::BAD);
        let mut client = Client::start(&project);
        client.expect_verdict("block");
        project.commit();
        client.expect_verdict("pass");
    }
}

#[test]
fn a_jj_workspace_that_git_does_not_see_gets_no_verdict() {
    let project = Project::plain();
    project.write(".jj/working_copy/type", "local");
    project.write("api.py", API);
    let mut client = Client::start(&project);
    let status = status_with(&mut client, "verdict", Value::Null);
    assert!(status["problem"].as_str().unwrap().contains("jj git colocation enable"), "{status}");
}
