//! Editing contract files.

use serde_json::{Value, json};

use super::client::Client;
use super::{CHARGE_ONCE, shop, text};
use crate::support::{BAD, NO_EVAL, Project};

/// The labels that are offered at the `|` in a text.
fn complete(client: &mut Client, path: &str, marked: &str) -> Vec<String> {
    client.open_with(path, &marked.replace('|', ""));
    let position = text::position(marked, marked.find('|').unwrap(), client.encoding());
    let items = client.ask("completion", path, json!({ "position": position }));
    items
        .get("items")
        .unwrap_or(&items)
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| item["label"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_contract_takes_effect_as_it_is_typed_and_a_mistake_stops_no_other() {
    let project = Project::with(&[("rules.contract", NO_EVAL)]);
    project.write("a.py", format!("{BAD}exec(text)\n"));
    let mut client = Client::start(&project);
    client.open_with("new.contract", "contract no-exec {\n  forbd `exec(...)`\n}\n");
    client.expect(&["no-eval a.py:2", "contract-invalid new.contract:2"]);
    assert!(client.diagnostics("new.contract")[0]["message"].as_str().unwrap().contains("forbid"));
    client.replace("new.contract", "forbd", "forbid");
    client.expect(&["no-eval a.py:2", "no-exec a.py:3"]);
}

#[test]
fn keywords_are_offered_where_they_fit() {
    let project = shop();
    let mut client = Client::start(&project);
    for (marked, expected) in [
        ("|", &["contract", "migration", "settings"][..]),
        ("contract a {\n  freeze\n}\ncon|", &["contract", "migration", "settings"]),
        ("settings {\n  |\n}", &["check", "fails", "ignore", "tests"]),
        ("settings {\n  ignore \"a\" # why\n  ch|", &["check", "fails", "ignore", "tests"]),
        ("contract a {\n  severity w|\n}", &["error", "info", "warning"]),
        ("contract a {\n  allow `🙂` or `b` |\n}", &["only", "or"]),
        ("contract a {\n  allow `a` only |\n}", &["after", "if", "in", "inside"]),
        ("contract a {\n  require `a` checked |\n}", &["when", "with"]),
        ("contract a {\n  on b,\n    |\n}", &["class", "marked", "passed", "charge"]),
        ("contract a {\n  forbid `ev|al`\n}", &[]),
        ("contract a {\n  why \"a|\"\n}", &[]),
        ("contract a {\n  # a no|te\n}", &[]),
    ] {
        assert_eq!(complete(&mut client, "a.contract", marked), expected, "{marked}");
    }
    assert!(complete(&mut client, "a.contract", "settings {\n  check |\n}").contains(&"test-removed".to_owned()));
    assert!(complete(&mut client, "a.py", "|").is_empty());
}

#[test]
fn paths_are_offered_a_folder_at_a_time() {
    let project = Project::with(&[("app/pay/api.py", ""), ("app/main.py", ""), ("docs/a.md", "")]);
    let mut client = Client::start(&project);
    for (line, expected) in [
        ("in \"|\"", &["app", "docs"][..]),
        ("in \"docs\", \"app/p|", &["a.contract", "main.py", "pay"]),
        ("allow `a` only in \"./pay/|\"", &["api.py"]),
    ] {
        assert_eq!(
            complete(&mut client, "app/a.contract", &format!("contract a {{\n  {line}\n}}\n")),
            expected,
            "{line}"
        );
    }
}

#[test]
fn blocks_and_statements_are_symbols() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open_with(
        "pay.contract",
        &format!("{CHARGE_ONCE}settings {{\n  # a note\n  ignore  \"vendor\"\n}}\ncontract {{"),
    );
    let symbols = client.ask("documentSymbol", "pay.contract", json!({}));
    let names = |symbols: &Value| Vec::from_iter(symbols.as_array().unwrap().iter().map(|it| it["name"].clone()));
    assert_eq!(names(&symbols), ["charge-once", "settings", "contract"]);
    assert_eq!(names(&symbols[1]["children"]), ["ignore \"vendor\""]);
    assert_eq!(text::slice(client.text("pay.contract"), &symbols[0]["range"], "utf-16"), CHARGE_ONCE.trim_end());
}

#[test]
fn formatting_keeps_line_ends_and_leaves_a_broken_file_alone() {
    let project = shop();
    let mut client = Client::start(&project);
    let mut format = |text: &str| {
        client.open_with("pay.contract", text);
        client.ask("formatting", "pay.contract", json!({ "options": { "tabSize": 8, "insertSpaces": false } }))
    };
    let untidy = CHARGE_ONCE.replace("  on ", "on    ").replace('\n', "\r\n");
    assert_eq!(text::apply(&untidy, &format(&untidy), "utf-16"), CHARGE_ONCE.replace('\n', "\r\n"));
    assert_eq!(format(CHARGE_ONCE), json!([]));
    assert_eq!(format("contract a {\nforbd\n"), Value::Null);
}

#[test]
fn tokens_come_from_the_highlight_query() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open_with("a.contract", "contract a {\n  why \"🙂\" # b\n}\n");
    let data = client.ask("semanticTokens/full", "a.contract", json!({}))["data"].take();
    let types = &client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"];
    let describe = |it: &[Value]| json!([it[0], it[1], it[2], types[it[3].as_u64().unwrap() as usize]]);
    let tokens: Value = data.as_array().unwrap().chunks(5).map(describe).collect();
    let expected = json!([
        [0, 0, 8, "keyword"],
        [0, 9, 1, "namespace"],
        [1, 2, 3, "keyword"],
        [0, 4, 4, "string"],
        [0, 5, 3, "comment"]
    ]);
    assert_eq!(tokens, expected);
}

#[test]
fn formatting_is_registered_for_contract_files_alone_where_the_client_allows() {
    let project = shop();
    let capabilities = json!({ "textDocument": { "formatting": { "dynamicRegistration": true } } });
    let mut client = Client::start_with(&project, json!({ "capabilities": capabilities }));
    assert!(client.capabilities["documentFormattingProvider"].is_null());
    client.wait("a registration", |client| !client.all("client/registerCapability").is_empty());
    let registration = &client.all("client/registerCapability")[0]["registrations"][0];
    assert_eq!(registration["method"], "textDocument/formatting");
    assert_eq!(registration["registerOptions"]["documentSelector"][0]["language"], "contract");
}

const REFUNDS: &str = "class Refunds:\n    def issue(self):\n        pass\n\ndef handle_refund():\n    pass\n";

#[test]
fn names_are_offered_from_the_files_in_scope() {
    let project = Project::with(&[("pay/refunds.py", REFUNDS), ("mail.py", "def send():\n    pass\n")]);
    let mut client = Client::start(&project);
    for (line, expected) in [
        ("in \"pay\"\n  on |", &["class", "marked", "passed", "route", "Refunds.issue", "handle_refund", "issue"][..]),
        ("in \"mail.py\"\n  on a, se|", &["class", "marked", "passed", "send"]),
        ("on class extends |", &["Refunds"]),
        ("in \"pay\"\n  except on |", &["route", "Refunds", "Refunds.issue", "handle_refund", "issue"]),
        ("in \"pay\"\n  require `mail.se|`", &["send"]),
    ] {
        assert_eq!(complete(&mut client, "a.contract", &format!("contract a {{\n  {line}\n}}\n")), expected, "{line}");
    }
}

#[test]
fn an_entry_of_on_leads_to_what_it_names() {
    let project = Project::with(&[("a.py", REFUNDS), ("b.py", "@route('/🙂')\ndef handle_order():\n    pass\n")]);
    let mut client = Client::start(&project);
    for (line, expected) in [
        ("on Refunds.is|sue", &["a.py:1:8"][..]),
        ("on issue, handle_|*", &["a.py:4:4", "b.py:1:4"]),
        ("on marked `@rou|te(...)`", &["b.py:1:4"]),
        ("on class Ref|unds", &["a.py:0:6"]),
        ("except on handle_or|der", &["b.py:1:4"]),
        ("on nothi|ng", &[]),
        ("why \"iss|ue\"", &[]),
    ] {
        let marked = format!("contract a {{\n  {line}\n  freeze\n}}\n");
        client.open_with("a.contract", &marked.replace('|', ""));
        let position = text::position(&marked, marked.find('|').unwrap(), client.encoding());
        let describe = |it: &Value| {
            let (file, start) = (it["uri"].as_str().unwrap().rsplit('/').next().unwrap(), &it["range"]["start"]);
            format!("{file}:{}:{}", start["line"], start["character"])
        };
        let found = client.ask("definition", "a.contract", json!({ "position": position }));
        assert_eq!(found.as_array().unwrap().iter().map(describe).collect::<Vec<_>>(), expected, "{line}");
    }
}
