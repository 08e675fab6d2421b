//! The review, the baseline and approval.

use serde_json::{Value, json};

use super::client::Client;
use super::{API, CHARGE_ONCE, GUARD, shop};
use crate::support::Project;

/// A branch whose one commit drops the guard.
fn branch() -> Project {
    let project = shop();
    project.git("switch -qc feature");
    project.write("api.py", API.replace(GUARD, ""));
    project.commit();
    project
}

#[test]
fn the_review_is_the_report_of_the_command_line() {
    let project = shop();
    project.write("api.py", API.replace(GUARD, ""));
    let (mut client, report) = (Client::start(&project), project.check("").json());
    let review = &client.reviews()[0];
    assert_eq!(review["verdict"], "block");
    for key in ["verdict", "base", "findings", "contracts", "approval_digest"] {
        assert_eq!(review[key], report[key], "{key}");
    }
}

#[test]
fn a_command_sets_the_baseline() {
    let project = branch();
    let mut client = Client::start(&project);
    for revision in ["main", "@{default}", "HEAD~1"] {
        assert!(client.execute("uphold.setBaseline", json!({ "revision": revision }))["error"].is_null());
        client.expect(&["charge-once api.py:2"]);
        assert_eq!(client.expect_verdict("block")["baseline"], revision);
        assert_eq!(client.request("uphold/baselineText", json!({ "uri": client.uri("api.py") }))["text"], API);
        client.execute("uphold.setBaseline", Value::Null);
        // The guard's only call is gone from `HEAD`, so the contract has lost an anchor.
        client.expect(&["anchor-lost pay.contract:4"]);
        assert_eq!(client.expect_verdict("review")["errors"], 0);
    }
    assert!(client.request("uphold/baselineText", json!({ "uri": client.uri("none.py") }))["text"].is_null());
}

#[test]
fn an_unknown_revision_is_refused_and_the_baseline_stays() {
    let project = branch();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "baseline": "main" } }));
    let response = client.execute("uphold.setBaseline", json!({ "revision": "mian" }));
    assert!(response["error"]["message"].as_str().unwrap().contains("`mian` is not a commit"), "{response}");
    assert_eq!(client.reviews()[0]["baseline"], "main");
    client.expect(&["charge-once api.py:2"]);
}

#[test]
fn a_setting_sets_the_baseline() {
    let project = branch();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "baseline": "mian" } }));
    client.wait("a warning", |client| !client.all("window/showMessage").is_empty());
    assert_eq!(client.reviews()[0]["baseline"], "HEAD");
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "uphold": { "baseline": "main" } } }));
    client.expect(&["charge-once api.py:2"]);
}

#[test]
fn a_baseline_whose_branch_is_deleted_falls_back_to_head() {
    let project = branch();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "baseline": "main" } }));
    client.expect(&["charge-once api.py:2"]);
    project.git("branch -qD main");
    client.expect(&["anchor-lost pay.contract:4"]);
    client.wait("a warning", |client| !client.all("window/showMessage").is_empty());
    assert!(client.all("window/showMessage")[0]["message"].as_str().unwrap().contains("`main` is not a commit"));
}

#[test]
fn approval_covers_exactly_what_was_shown() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open("pay.contract");
    client.edit("pay.contract", &CHARGE_ONCE.replace("  on charge", "  severity warning\n  on charge"));
    assert_eq!(client.expect_verdict("block")["approvable"], 1);
    let digest = client.reviews()[0]["approval_digest"].clone();

    assert!(client.execute("uphold.approve", json!({ "digest": "0123" }))["error"].is_object());
    assert_eq!(client.reviews()[0]["verdict"], "block");
    assert!(client.execute("uphold.approve", json!({ "digest": digest }))["error"].is_null());
    assert_eq!(client.expect_verdict("pass")["approvable"], 0);

    client.replace("pay.contract", "warning", "info");
    client.expect_verdict("block");
    client.execute("uphold.approve", json!({}));
    client.expect_verdict("pass");
}
