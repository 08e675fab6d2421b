//! Diagnostics while files are edited.

use serde_json::json;

use super::client::Client;
use super::{API, CHARGE_ONCE, GUARD, shop, text};
use crate::support::{BAD, GOOD, NO_EVAL, Project};

#[test]
fn an_unsaved_edit_is_caught_and_cleared() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open("api.py");
    client.replace("api.py", GUARD, "");
    client.expect(&["charge-once api.py:2"]);

    let diagnostic = &client.diagnostics("api.py")[0];
    assert_eq!((&diagnostic["source"], &diagnostic["severity"]), (&json!("uphold"), &json!(1)));
    assert!(diagnostic["message"].as_str().unwrap().contains("must never charge twice"));
    let related = diagnostic["relatedInformation"].as_array().unwrap();
    assert!(related.iter().any(|it| it["location"]["uri"] == client.uri("pay.contract")), "{related:?}");
    assert_eq!(client.expect_verdict("block")["errors"], 1);

    client.change("api.py", API, json!([{ "text": API }]));
    client.expect(&[]);
    client.expect_verdict("pass");
    assert_eq!(project.read("api.py"), API);
}

#[test]
fn an_edit_in_a_helper_reaches_a_file_that_is_not_open() {
    let project = Project::with(&[
        ("rules.contract", "contract audited {\n  on search\n  require `audit.log(...)`\n}\n"),
        ("search.py", "from trail import note\n\ndef search(query):\n    note(query)\n"),
        ("trail.py", "def note(query):\n    audit.log(query)\n    return query\n"),
    ]);
    let mut client = Client::start(&project);
    client.open("trail.py");
    client.replace("trail.py", "audit.log", "cache.put");
    client.wait("the caller", |client| client.shown().contains(&"audited search.py:3".to_owned()));
    client.close("trail.py");
    client.expect(&[]);
}

#[test]
fn old_findings_are_information_and_only_in_changed_files() {
    let project = Project::with(&[("rules.contract", NO_EVAL), ("a.py", BAD)]);
    let mut client = Client::start(&project);
    client.open("a.py");
    client.expect(&[]);
    client.replace("a.py", "def", "import os\ndef");
    client.expect(&["old no-eval a.py:3"]);
    assert_eq!(client.diagnostics("a.py")[0]["severity"], 3);
    client.save("a.py");
    client.edit("a.py", BAD);
    client.expect(&[]);
}

#[test]
fn columns_are_right_after_an_emoji_however_the_file_is_saved() {
    for encoding in text::ENCODINGS {
        for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
            let project = Project::guarded();
            let general = json!({ "positionEncodings": ["utf-7", encoding] });
            let mut client = Client::start_with(&project, json!({ "capabilities": { "general": general } }));
            assert_eq!(client.encoding(), encoding);
            client.open_with("é 🙂#.py", &format!("{mark}a = '🙂é', len(x){line_end}b = '𝄞', len(y){line_end}"));
            client.replace("é 🙂#.py", "len", "eval");
            client.replace("é 🙂#.py", "len", "eval");
            client.expect(&["no-eval é 🙂#.py:1", "no-eval é 🙂#.py:2"]);
            let marked = client.diagnostics("é 🙂#.py").iter();
            let marked: Vec<_> =
                marked.map(|it| text::slice(client.text("é 🙂#.py"), &it["range"], encoding)).collect();
            assert_eq!(marked, ["eval(x)", "eval(y)"]);
        }
    }
}

#[test]
fn a_burst_of_edits_is_applied_in_order() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    client.open_with("a.py", "");
    let wanted = "value = 1\n".repeat(150) + "eval(value)\n";
    (1..=wanted.len()).for_each(|typed| client.edit("a.py", &wanted[..typed]));
    client.expect(&["no-eval a.py:151"]);
    let versions: Vec<_> =
        client.all("textDocument/publishDiagnostics").iter().map(|it| it["version"].as_u64()).collect();
    assert!(versions.is_sorted(), "{versions:?}");
}

#[test]
fn the_changes_of_one_message_build_on_each_other() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    client.open_with("a.py", "x\n");
    let insert = |line, character, text| {
        let position = json!({ "line": line, "character": character });
        json!({ "range": { "start": position, "end": position }, "text": text })
    };
    client.change("a.py", "\neval(x)\n", json!([insert(0, 0, "\neval("), insert(1, 99, ")")]));
    client.expect(&["no-eval a.py:2"]);
}

#[test]
fn a_half_typed_function_keeps_its_findings_without_flicker() {
    let both = format!("{API}\n\ndef run(text):\n    return len(text)\n");
    let project = Project::with(&[("pay.contract", CHARGE_ONCE), ("rules.contract", NO_EVAL), ("api.py", &both)]);
    let mut client = Client::start(&project);
    client.open("api.py");
    client.replace("api.py", GUARD, "");
    client.expect(&["charge-once api.py:2"]);
    client.expect_verdict("block");

    let (unguarded, typing) = (client.text("api.py").to_owned(), "note = {'total': [amount, 1]}");
    client.received.clear();
    for typed in 0..=typing.len() {
        client.edit("api.py", &unguarded.replacen("    return", &format!("    {}\n    return", &typing[..typed]), 1));
        client.wait("this version", Client::is_current);
        assert_eq!(client.shown(), ["charge-once api.py:3"], "after {:?}", &typing[..typed]);
    }
    let is_steady = |params: &&serde_json::Value| params["diagnostics"].as_array().unwrap().len() == 1;
    assert!(client.all("textDocument/publishDiagnostics").iter().all(is_steady));
    assert!(client.all("uphold/status").iter().all(|status| status["verdict"] == "block"));

    client.replace("api.py", "[amount, 1]", "[amount, 1] +* 2");
    client.wait("this version", Client::is_current);
    client.replace("api.py", "len(text)", "eval(text)");
    // An edit outside the broken function has the whole change checked. With the violation undecided, that tells of the guard.
    client.expect(&["charge-once api.py:3", "no-eval api.py:7", "anchor-lost pay.contract:4"]);
}

#[test]
fn a_saved_file_that_does_not_parse_is_unknown() {
    let project = Project::guarded();
    let mut client = Client::start(&project);
    client.open("app/run.py");
    client.expect(&[]);
    client.replace("app/run.py", "len(text)", "eval(text +* ]");
    client.expect(&[]);
    client.save("app/run.py");
    client.wait("unknown", |client| client.diagnostics("app/run.py").iter().any(|it| it["data"]["kind"] == "unknown"));
    client.expect_verdict("block");
    client.edit("app/run.py", GOOD);
    client.expect(&[]);
}

#[test]
fn the_callers_of_a_helper_that_is_being_typed_get_no_errors() {
    let contract = "contract audited {\n  on sell\n  require `audit()`\n}\n";
    let (app, helper) = ("from notes import note\ndef sell():\n    note()\n", "def note():\n    audit()\n");
    let project = Project::with(&[("a.contract", contract), ("app.py", app), ("notes.py", helper)]);
    let mut client = Client::start(&project);
    client.open("notes.py");
    client.replace("notes.py", "audit()", "audit(, , 1)");
    client.save("notes.py");
    client.wait("a warning", |client| client.diagnostics("app.py").iter().any(|it| it["severity"] == 2));
    client.expect_verdict("block");
    client.close("notes.py");
    client.wait("an error", |client| client.diagnostics("app.py").iter().any(|it| it["severity"] == 1));
}

#[test]
fn one_syntax_error_is_shown_once_under_many_contracts() {
    let contracts: String = (0..5).map(|it| format!("contract c{it} {{\n  forbid `eval(...)`\n}}\n")).collect();
    let project = Project::with(&[("rules.contract", &contracts), ("run.py", GOOD)]);
    project.write("run.py", GOOD.replace("len(text)", "len(text, , 1)"));
    let mut client = Client::start(&project);
    client.expect_verdict("block");
    client
        .wait("one error", |client| client.diagnostics("run.py").iter().filter(|it| it["severity"] == 1).count() == 1);
}

#[test]
fn an_ignored_file_is_not_checked_for_being_open() {
    let project = Project::with(&[("rules.contract", NO_EVAL), (".gitignore", "build/\n")]);
    project.write("build/out.py", GOOD);
    let mut client = Client::start(&project);
    for path in ["build/out.py", ".git/hook.py", "new.py"] {
        client.open_with(path, BAD);
    }
    client.expect(&["no-eval new.py:2"]);
}

#[test]
fn a_client_that_pulls_is_pushed_nothing() {
    let project = Project::guarded();
    let workspace = json!({ "diagnostics": { "refreshSupport": true } });
    let capabilities = json!({ "textDocument": { "diagnostic": {} }, "workspace": workspace });
    let mut client = Client::start_with(&project, json!({ "capabilities": capabilities }));
    assert_eq!(client.capabilities["diagnosticProvider"]["interFileDependencies"], true);
    client.open("app/run.py");
    client.replace("app/run.py", "len", "eval");
    let report = client.ask("diagnostic", "app/run.py", json!({}));
    assert_eq!(report["items"][0]["code"], "no-eval");
    let again = client.ask("diagnostic", "app/run.py", json!({ "previousResultId": report["resultId"] }));
    assert_eq!(again["kind"], "unchanged");

    project.write("other.py", BAD);
    client.wait("a refresh", |client| !client.all("workspace/diagnostic/refresh").is_empty());
    client.wait("both errors", |client| client.all("uphold/status").last().is_some_and(|it| it["errors"] == 2));
    client.close("app/run.py");
    let previous = json!([{ "uri": client.uri("app/run.py"), "value": report["resultId"] }]);
    let all = client.request("workspace/diagnostic", json!({ "previousResultIds": previous }));
    let counts: Vec<_> =
        all["items"].as_array().unwrap().iter().map(|it| json!([it["uri"], it["items"][0]["code"]])).collect();
    assert_eq!(counts, [json!([client.uri("other.py"), "no-eval"]), json!([client.uri("app/run.py"), null])]);
    assert!(client.published.is_empty());
}

#[test]
fn a_client_that_could_pull_may_ask_for_push() {
    let project = Project::guarded();
    let capabilities = json!({ "textDocument": { "diagnostic": {} } });
    let params = json!({ "capabilities": capabilities, "initializationOptions": { "diagnostics": "push" } });
    let mut client = Client::start_with(&project, params);
    assert!(client.capabilities["diagnosticProvider"].is_null());
    client.open_with("a.py", BAD);
    client.expect(&["no-eval a.py:2"]);
    assert!(client.all("uphold/status").is_empty());
}

#[test]
fn a_new_use_of_something_retired_is_caught_as_it_is_typed() {
    let migration = "migration swap {\n  retire import \"requests\"\n}\n";
    let project =
        Project::with(&[("rules.contract", migration), ("old.py", "import requests\n"), ("new.py", "import os\n")]);
    let mut client = Client::start(&project);
    client.open("new.py");
    client.replace("new.py", "os", "requests");
    client.expect(&["swap new.py:1"]);
    client.replace("new.py", "requests", "httpx");
    client.expect(&[]);
}
