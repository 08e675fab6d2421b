//! `uphold query`

use serde_json::json;

use crate::support::{Project, each};

fn project() -> Project {
    Project::with(&[
        ("rates.py", "import requests as http\n\ndef fetch(url):\n    return http.get(url)\n"),
        ("jobs/run.py", "def login(password): ...\n\nlogin('k8Jq2xLp0Zr7')\nrequests.get(URL, verify=False)\n"),
    ])
}

#[test]
fn matches_are_listed_with_their_places() {
    let project = project();
    let found = project.uphold("query requests.get(...) rates.py --format json").expect(0).json();
    let place =
        json!({"path": "rates.py", "line": 4, "column": 12, "end_line": 4, "end_column": 25, "text": "http.get(url)"});
    assert_eq!((&found["schema"], &found["matches"]), (&json!(1), &json!([place])));
    let text = project.uphold("query requests.get(...)").expect(0).stdout;
    assert_eq!(text, "jobs/run.py:4:1: requests.get(URL, verify=False)\nrates.py:4:12: http.get(url)\n2 matches\n");
}

#[test]
fn each_miss_has_its_reason() {
    let project = project();
    let reasons = |pattern: &str| {
        each(&project.uphold(&format!("query {pattern} rates.py --format json")).expect(1).json()["misses"], "reason")
    };
    assert_eq!(reasons("requests.get(...,timeout=$_)"), json!(["it has no argument `timeout`"]));
    assert_eq!(reasons("reqests.get(...)"), json!(["it has `requests` for `reqests`"]));
    assert_eq!(reasons("session.get(...)"), json!(["its object `http` is not `session`"]));
    assert_eq!(reasons("requests.get(\"...\")"), json!(["`url` is not `\"...\"`"]));
}

#[test]
fn a_match_repeats_no_secret() {
    assert!(!project().uphold("query login(...)").expect(0).stdout.contains("k8Jq2xLp0Zr7"));
}

#[test]
fn bad_input_has_a_remedy() {
    let project = project();
    project.uphold("query f((").expect_error(&["not code in Python", "brackets"]);
    project.uphold("query f(\"=~/(a/\")").expect_error(&["unclosed group"]);
    project.uphold("query f() nowhere").expect_error(&["no file or folder nowhere"]);
}
