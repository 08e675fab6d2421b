//! Hover and code lenses.

use serde_json::{Value, json};

use super::client::Client;
use super::{API, CHARGE_ONCE, GUARD, shop};
use crate::support::{NO_EVAL, Project};

const WHY: &str = "A retried request must never charge twice.";

/// Each lens as "LINE TITLE".
fn titles(client: &mut Client, path: &str) -> Vec<String> {
    let describe = |lens: &Value| {
        format!(
            "{} {}",
            lens["range"]["start"]["line"].as_u64().unwrap() + 1,
            lens["command"]["title"].as_str().unwrap()
        )
    };
    client.ask("codeLens", path, json!({})).as_array().unwrap().iter().map(describe).collect()
}

fn hover(client: &mut Client, path: &str, line: u32) -> Value {
    client.ask("hover", path, json!({ "position": { "line": line - 1, "character": 5 } }))
}

#[test]
fn a_covered_function_shows_its_contract_and_how_it_stands() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open_with("api.py", &format!("{API}\ndef refund():\n    pass\n"));
    assert_eq!(titles(&mut client, "api.py"), [format!("1 charge-once: holds · {WHY}")]);
    let shown = hover(&mut client, "api.py", 1);
    assert_eq!(shown["range"]["end"], json!({ "line": 0, "character": 10 }));
    for part in ["**charge-once**: holds", "pay.contract:1", WHY, "allow `gateway.charge(...)` only if not"] {
        assert!(shown["contents"]["value"].as_str().unwrap().contains(part), "{shown}");
    }
    assert_eq!([hover(&mut client, "api.py", 2), hover(&mut client, "api.py", 6)], [Value::Null, Value::Null]);

    client.replace("api.py", GUARD, "");
    assert_eq!(titles(&mut client, "api.py"), [format!("1 charge-once: violated · {WHY}")]);
    assert!(hover(&mut client, "api.py", 1)["contents"]["value"].as_str().unwrap().contains(": violated"));

    // A new waiver excuses nothing yet.
    client.replace(
        "api.py",
        "(key, amount):\n",
        "(key, amount):\n    # uphold: allow charge-once -- it is idempotent\n",
    );
    assert_eq!(titles(&mut client, "api.py"), [format!("1 charge-once: violated · {WHY}")]);
}

#[test]
fn a_function_that_was_broken_before_is_not_said_to_hold() {
    let project = Project::with(&[("pay.contract", CHARGE_ONCE), ("api.py", &API.replace(GUARD, ""))]);
    let mut client = Client::start(&project);
    client.open("api.py");
    assert_eq!(titles(&mut client, "api.py"), [format!("1 charge-once: violated before this change · {WHY}")]);
}

#[test]
fn a_contract_for_whole_files_stands_only_over_functions_that_it_concerns() {
    let everywhere = CHARGE_ONCE.replace("  on charge\n", "");
    let code = format!("import os\n\ndef other():\n    pass\n\n{API}");
    let project = Project::with(&[("pay.contract", &everywhere), ("eval.contract", NO_EVAL), ("api.py", &code)]);
    let mut client = Client::start(&project);
    client.open("api.py");
    assert_eq!(
        titles(&mut client, "api.py"),
        [format!("6 charge-once: holds · {WHY}"), "1 no-eval: holds in this file".into()]
    );
    assert!(hover(&mut client, "api.py", 3)["contents"]["value"].as_str().unwrap().contains("no-eval"));
}

#[test]
fn a_reason_stays_text() {
    let project = Project::with(&[("pay.contract", &CHARGE_ONCE.replace(WHY, "![a](b.png) <img>")), ("api.py", API)]);
    let mut client = Client::start(&project);
    client.open("api.py");
    assert!(hover(&mut client, "api.py", 1)["contents"]["value"].as_str().unwrap().contains(r"!\[a\](b.png) \<img\>"));
}

#[test]
fn a_contract_counts_its_sites_in_files_that_did_not_change() {
    let project = Project::with(&[("pay.contract", CHARGE_ONCE), ("api.py", API), ("old.py", API)]);
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "showsLocations": true } }));
    client.open("pay.contract");
    let lenses = titles(&mut client, "pay.contract");
    assert_eq!(lenses[..2], ["1 2 sites · holds", "1 on 2 definitions"]);
    assert_eq!(lenses[2..], ["4 gateway.charge(...): 2 matches", "4 ledger.seen(...): 2 matches"]);
    client.open_with("old.py", &API.replace(GUARD, ""));
    assert_eq!(titles(&mut client, "pay.contract")[0], "1 2 sites · 1 violation");
    let command = client.ask("codeLens", "pay.contract", json!({}))[0]["command"].take();
    assert_eq!(command["command"], "uphold.showLocations");
    assert_eq!(command["arguments"][0]["locations"][0]["uri"], client.uri("old.py"));
}

#[test]
fn a_pattern_shows_its_matches_and_a_keyword_its_meaning() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open("pay.contract");
    let at = |line: u32, character: u32| json!({ "position": { "line": line - 1, "character": character } });
    let mut hover =
        |line, character| client.ask("hover", "pay.contract", at(line, character))["contents"]["value"].take();
    assert!(hover(4, 12).as_str().unwrap().starts_with("**1 match**\n\n- [api.py:"));
    assert!(hover(4, 3).as_str().unwrap().contains("only where the second was tested and was false"));
    assert!(hover(3, 2).as_str().unwrap().starts_with("The functions that the clauses are about"));
    assert_eq!(hover(2, 12), Value::Null);
    let mut asked = at(4, 12);
    asked["context"] = json!({ "includeDeclaration": false });
    assert_eq!(client.ask("references", "pay.contract", asked)[0]["uri"], client.uri("api.py"));
}

#[test]
fn lenses_are_refreshed_when_a_contract_is_edited() {
    let project = shop();
    let mut client = Client::start_with(
        &project,
        json!({ "capabilities": { "workspace": { "codeLens": { "refreshSupport": true } } } }),
    );
    client.open("pay.contract");
    client.wait("the first refresh", |client| !client.all("workspace/codeLens/refresh").is_empty());
    client.reviews();
    client.received.clear();
    client.replace("pay.contract", "retried", "repeated");
    client.wait("a refresh", |client| !client.all("workspace/codeLens/refresh").is_empty());
    assert!(titles(&mut client, "api.py")[0].contains("repeated"));
}

#[test]
fn a_lens_that_edits_interrupt_is_still_answered() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open("api.py");
    for round in 0..20 {
        let params = json!({ "textDocument": { "uri": client.uri("pay.contract") } });
        let request = json!({ "jsonrpc": "2.0", "id": format!("lens {round}"), "method": "textDocument/codeLens", "params": params });
        client.send_raw(&request.to_string());
        client.edit("api.py", &format!("{API}RATE = {round}\n"));
    }
    let is_answer =
        |message: &&Value| message["id"].is_string() && message["result"][0]["command"]["title"] == "1 site · holds";
    client.wait("every lens", |client| client.received.iter().filter(is_answer).count() == 20);
}

#[test]
fn a_migration_shows_its_progress_and_the_ratchet_holds() {
    const SWAP: &str = "migration swap {\n  retire import \"requests\"\n}\n";
    const OLD: &str = "import requests\n";
    let project = Project::with(&[("swap.contract", SWAP), ("a.py", OLD), ("b.py", OLD), ("c.py", "import os\n")]);
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "showsLocations": true } }));
    client.open("swap.contract");
    client.open("b.py");
    assert_eq!(titles(&mut client, "swap.contract"), ["1 2 left (2 of import \"requests\")"]);
    assert_eq!(titles(&mut client, "b.py"), ["1 swap: 1 left in this file"]);

    client.open_with("a.py", "import httpx\n");
    assert_eq!(titles(&mut client, "swap.contract"), ["1 1 left, down from 2 (1 of import \"requests\")"]);
    assert!(titles(&mut client, "a.py").is_empty());
    let command = client.ask("codeLens", "swap.contract", json!({}))[0]["command"].take();
    assert_eq!(command["arguments"][0]["locations"][0]["uri"], client.uri("b.py"));

    client.edit("b.py", "import httpx\n");
    let finished = "1 nothing retired is left, down from 2 · `uphold audit swap` tells whether it is finished";
    assert_eq!(titles(&mut client, "swap.contract"), [finished]);

    client.open_with("c.py", "import os\nimport requests\n");
    assert_eq!(titles(&mut client, "c.py"), ["1 swap: 1 left in this file"]);
    let finding = client.reviews()[0]["findings"][0].take();
    assert_eq!((&finding["rule"], &finding["severity"]), (&json!("swap"), &json!("error")));
}

#[test]
fn an_invalid_contract_does_not_hold() {
    let rules = CHARGE_ONCE.replace("  on charge", "  on charge\n  forbd `eval(...)`");
    for project in [shop(), Project::with(&[("api.py", API)])] {
        project.write("pay.contract", &rules);
        let mut client = Client::start(&project);
        assert_eq!(titles(&mut client, "pay.contract"), ["1 invalid · 1 mistake"]);
        assert_eq!(titles(&mut client, "api.py"), [format!("1 charge-once: invalid · {WHY}")]);
    }
}
