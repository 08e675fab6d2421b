//! Code actions.

use serde_json::{Value, json};

use super::client::Client;
use super::{API, GUARD, shop, text};
use crate::support::{NO_EVAL, Project};

const SAFE_LOAD: &str = "contract safe-load {\n  forbid `yaml.load($X)` fix `yaml.safe_load($X)`\n}\n";

/// The actions at the start of a line, which counts from 1.
pub fn actions(client: &mut Client, path: &str, line: u32, only: Value) -> Vec<Value> {
    let position = json!({ "line": line - 1, "character": 0 });
    let params =
        json!({ "range": { "start": position, "end": position }, "context": { "diagnostics": [], "only": only } });
    client.ask("codeAction", path, params).as_array().unwrap().clone()
}

#[track_caller]
pub fn titled(actions: &[Value], start: &str) -> Value {
    let action = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with(start));
    action.unwrap_or_else(|| panic!("no {start} in {actions:#?}")).clone()
}

pub fn apply(client: &mut Client, path: &str, action: &Value) {
    let edits = &action["edit"]["changes"][client.uri(path)];
    client.edit(path, &text::apply(client.text(path), edits, client.encoding()));
}

#[test]
fn restoring_leaves_the_rest_of_the_edit_and_the_line_ends_alone() {
    for line_end in ["\n", "\r\n"] {
        let project = shop();
        let mut client = Client::start(&project);
        let wanted = format!("# 🙂\n{API}\nRATE = 2\n");
        client.open_with("api.py", &wanted.replace(GUARD, "").replace('\n', line_end));
        assert!(actions(&mut client, "api.py", 1, Value::Null).is_empty());
        let restore = titled(&actions(&mut client, "api.py", 3, Value::Null), "Restore");
        assert_eq!(
            (&restore["isPreferred"], &restore["diagnostics"][0]["code"]),
            (&json!(true), &json!("charge-once"))
        );
        assert!(actions(&mut client, "api.py", 3, json!(["source.fixAll"])).is_empty());
        apply(&mut client, "api.py", &restore);
        assert_eq!(client.text("api.py"), wanted.replace('\n', line_end));
        client.expect(&[]);
    }
}

#[test]
fn an_edit_names_the_version_that_it_is_for() {
    let project = shop();
    let workspace = json!({ "workspaceEdit": { "documentChanges": true } });
    let mut client = Client::start_with(&project, json!({ "capabilities": { "workspace": workspace } }));
    client.open("api.py");
    client.replace("api.py", GUARD, "");
    let restore = titled(&actions(&mut client, "api.py", 2, json!(["quickfix"])), "Restore");
    assert_eq!(restore["edit"]["documentChanges"][0]["textDocument"]["version"], client.buffers["api.py"].0);
}

#[test]
fn a_file_that_does_not_decode_exactly_gets_no_edit() {
    let project = Project::with(&[("rules.contract", SAFE_LOAD)]);
    project.write("a.py", b"a = yaml.load(x)  # caf\xe9\n");
    let mut client = Client::start(&project);
    client.open_with("a.py", "a = yaml.load(x)  # caf\u{fffd}\n");
    let offered = [Value::Null, json!(["source.fixAll"])].map(|only| actions(&mut client, "a.py", 1, only)).concat();
    assert_eq!(offered.len(), 3);
    for action in offered {
        assert_eq!((&action["edit"], &action["command"]), (&Value::Null, &Value::Null));
        assert!(action["disabled"]["reason"].as_str().unwrap().contains("save it as UTF-8"), "{action}");
    }
}

#[test]
fn a_contracts_fix_is_applied_once_or_everywhere() {
    let project = Project::with(&[("rules.contract", SAFE_LOAD)]);
    let mut client = Client::start(&project);
    let (unsafe_code, safe) =
        ("a = '🙂', yaml.load(x)\nb = yaml.load(y)\n", "a = '🙂', yaml.safe_load(x)\nb = yaml.safe_load(y)\n");
    client.open_with("a.py", unsafe_code);
    let offered = actions(&mut client, "a.py", 1, Value::Null);
    let on_save = actions(&mut client, "a.py", 1, json!(["source.fixAll"]));
    assert_eq!(on_save.len(), 1);
    for action in [&titled(&offered, "Apply all 2"), &on_save[0]] {
        apply(&mut client, "a.py", action);
        assert_eq!(client.text("a.py"), safe);
        client.edit("a.py", unsafe_code);
    }
    apply(&mut client, "a.py", &offered[0]);
    client.expect(&["safe-load a.py:2"]);
}

#[test]
fn a_contract_is_updated_after_a_rename() {
    let project = shop();
    let mut client = Client::start(&project);
    client.open("pay.contract");
    client.open("api.py");
    client.replace("api.py", "def charge", "def take_payment");
    client.wait("the moved anchor", |client| client.shown().iter().any(|it| it.starts_with("anchor-moved")));
    let path = ["pay.contract", "api.py"].into_iter().find(|path| !client.diagnostics(path).is_empty()).unwrap();
    let line = client.diagnostics(path)[0]["range"]["start"]["line"].as_u64().unwrap() as u32 + 1;
    let update = actions(&mut client, path, line, Value::Null).remove(0);
    apply(&mut client, "pay.contract", &update);
    assert!(client.text("pay.contract").contains("on take_payment\n"));
    client.expect(&[]);
}

#[test]
fn a_waiver_is_a_comment_of_the_files_language() {
    let project = Project::with(&[("rules.contract", NO_EVAL)]);
    let mut client = Client::start(&project);
    for (path, code, comment) in [
        ("a.py", "def run(x):\n\teval(x)\n", "\t# uphold: allow no-eval -- TODO: give the reason"),
        ("b.ts", "function run(x) {\n  eval(x);\n}\n", "  // uphold: allow no-eval -- TODO: give the reason"),
        ("c.tsx", "const a = <p>\n  {eval(x)}\n</p>;\n", "  {/* uphold: allow no-eval -- TODO: give the reason */}"),
    ] {
        client.open_with(path, code);
        let waive = titled(&actions(&mut client, path, 2, Value::Null), "Waive no-eval");
        apply(&mut client, path, &waive);
        assert_eq!(client.text(path).lines().nth(1), Some(comment));
        client.wait("this version", Client::is_current);
        assert_eq!(Vec::from_iter(client.diagnostics(path).iter().map(|it| &it["code"])), ["waiver-added"]);
    }
    client.open_with("d.js", "const a = `text\n${eval(x)}`;\n");
    assert_eq!(actions(&mut client, "d.js", 2, Value::Null), [] as [Value; 0]);
}

#[test]
fn a_client_that_can_ask_for_the_reason_gets_a_command() {
    let project = shop();
    let mut client = Client::start_with(&project, json!({ "initializationOptions": { "promptsForReason": true } }));
    client.open_with("api.py", &API.replace(GUARD, ""));
    let command = &titled(&actions(&mut client, "api.py", 2, Value::Null), "Waive")["command"];
    let (position, before) = (json!({ "line": 1, "character": 0 }), "    # uphold: allow charge-once -- ");
    let waiver = json!({ "uri": client.uri("api.py"), "position": position, "before": before, "after": "\n" });
    assert_eq!((&command["command"], &command["arguments"]), (&json!("uphold.waive"), &json!([waiver])));
}

const REMOVAL: &str = "\
@login_required
def remove(user, order):
    if not can_delete(user, order):
        return None
    orders.delete_order(order)
";

#[test]
fn protecting_a_function_adds_a_contract_that_holds_and_then_binds() {
    let project = Project::with(&[("rules.contract", NO_EVAL), ("shop/orders.py", REMOVAL)]);
    let mut client = Client::start(&project);
    client.open("rules.contract");
    client.open("shop/orders.py");
    let protect = titled(&actions(&mut client, "shop/orders.py", 3, Value::Null), "Protect");
    apply(&mut client, "rules.contract", &protect);
    let expected = "
contract protect-remove {
  why \"Callers rely on what remove does today.\"
  in \"shop/orders.py\"
  on remove
  require declared `@login_required`
  allow `orders.delete_order(...)` only if `can_delete(...)`
  preserve signature
}
";
    assert_eq!(client.text("rules.contract"), format!("{NO_EVAL}{expected}"));
    client.expect(&[]);
    assert!(actions(&mut client, "shop/orders.py", 3, Value::Null).is_empty());
    client.replace("shop/orders.py", "not can_delete", "can_delete");
    client.wait("the violation", |client| client.shown().contains(&"protect-remove shop/orders.py:5".to_owned()));
}

#[test]
fn protecting_covers_the_tests_that_a_function_makes_by_itself() {
    let code = "\
def change(session, user, item, body):
    if not user.is_superuser and (item.owner_id != user.id):
        raise Forbidden()
    verified, _ = compare(body.password, user.hash)
    if not verified:
        raise Refused()
    if body.note == \"`\":
        raise Refused()
    session.delete(item)
";
    let project = Project::with(&[("rules.contract", NO_EVAL), ("items.py", code)]);
    let mut client = Client::start(&project);
    client.open("rules.contract");
    client.open("items.py");
    let protect = titled(&actions(&mut client, "items.py", 1, Value::Null), "Protect");
    apply(&mut client, "rules.contract", &protect);
    let text = client.text("rules.contract");
    assert!(text.contains("only if not `not user.is_superuser and (item.owner_id != user.id)`"), "{text}");
    assert!(text.contains("only if `verified`") && text.contains("# Not covered: the test `body.note"), "{text}");
    client.expect(&[]);
    client.replace("items.py", "    if not verified:\n        raise Refused()\n", "");
    client.wait("the violation", |client| client.shown().iter().any(|it| it.starts_with("protect-change items.py")));
}

#[test]
fn protecting_is_offered_at_the_name_and_worked_out_only_when_chosen() {
    let project = Project::with(&[("orders.py", REMOVAL)]);
    let capabilities = json!({
        "textDocument": { "codeAction": { "resolveSupport": { "properties": ["edit"] } } },
        "workspace": { "workspaceEdit": { "documentChanges": true } },
    });
    let mut client = Client::start_with(&project, json!({ "capabilities": capabilities }));
    client.open("orders.py");
    let mut resting_on = |line: u32| {
        let position = json!({ "line": line - 1, "character": 0 });
        let context = json!({ "diagnostics": [], "triggerKind": 2 });
        client.ask(
            "codeAction",
            "orders.py",
            json!({ "range": { "start": position, "end": position }, "context": context }),
        )
    };
    assert_eq!(resting_on(3), json!([]));
    let offered = resting_on(2)[0].take();
    assert_eq!((&offered["kind"], &offered["edit"]), (&json!("refactor.protect"), &Value::Null));
    let changes = client.request("codeAction/resolve", offered.clone())["edit"]["documentChanges"].take();
    assert_eq!(changes[0], json!({ "kind": "create", "uri": client.uri("uphold.contract") }));
    assert!(changes[1]["edits"][0]["newText"].as_str().unwrap().starts_with("contract protect-remove {"));

    // By now its line may be another function's.
    client.edit("orders.py", &format!("\n{REMOVAL}"));
    assert!(client.request("codeAction/resolve", offered)["edit"].is_null());
}
