//! However a client spells a file or its own abilities, the server understands. These run on every platform.

use serde_json::json;

use super::client::{Client, uri};
use super::{API, CHARGE_ONCE, GUARD, shop};
use crate::support::Project;

/// Opens a broken buffer under this address, and expects its finding there.
#[track_caller]
fn expect_finding_at(project: &Project, address: &str) {
    let mut client = Client::start_with(project, json!({ "initializationOptions": { "diagnostics": "pull" } }));
    let document = json!({ "uri": address, "languageId": "python", "version": 1, "text": API.replace(GUARD, "") });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    let report = client.request("textDocument/diagnostic", json!({ "textDocument": { "uri": address } }));
    assert_eq!(report["items"][0]["code"], "charge-once", "{address}");
}

#[test]
fn any_character_of_a_uri_may_be_escaped() {
    let project = Project::with(&[("pay.contract", CHARGE_ONCE), ("Pay é#%[1]/api.py", API)]);
    let root = uri(project.root());
    for folder in ["Pay%20%C3%A9%23%25%5B1%5D", "%50ay%20%c3%a9%23%25[1]"] {
        expect_finding_at(&project, &format!("{root}/{folder}/api.py"));
    }
}

#[test]
fn a_uri_may_have_one_slash_or_name_this_host() {
    let project = shop();
    for start in ["file:/", "file://localhost/"] {
        expect_finding_at(&project, &uri(&project.path("api.py")).replacen("file:///", start, 1));
    }
}

#[test]
fn letter_case_counts_only_where_the_file_system_minds_it() {
    let project = shop();
    let mut client = Client::start(&project);
    let text = client.request("uphold/baselineText", json!({ "uri": client.uri("API.py") }))["text"].take();
    assert_eq!(text.as_str(), project.path("API.py").exists().then_some(API));
}

#[test]
fn a_path_in_another_letter_case_is_checked_or_refused() {
    let project = shop();
    project.write("api.py", API.replace(GUARD, ""));
    match project.path("API.py").exists() {
        true => _ = project.check("API.py").expect_block(&["charge-once api.py:2"]),
        false => project.check("API.py").expect_error(&["API.py"]),
    }
}

#[test]
fn a_backslash_separates_folders_only_on_windows() {
    let project = Project::with(&[("pay.contract", CHARGE_ONCE), ("pay/api.py", API)]);
    project.write("pay/api.py", API.replace(GUARD, ""));
    match cfg!(windows) {
        true => _ = project.check(r"pay\api.py").expect_block(&["charge-once pay/api.py:2"]),
        false => project.check(r"pay\api.py").expect_error(&[r"pay\api.py"]),
    }
}

/// VS Code writes `C:` as `c%3A`.
#[cfg(windows)]
#[test]
fn a_drive_letter_has_any_case_and_any_colon() {
    let project = shop();
    let address = uri(&project.path("api.py"));
    let (drive, rest) = address["file:///".len()..].split_once(':').unwrap();
    for drive in [drive.to_lowercase(), drive.to_uppercase()] {
        for colon in [":", "%3A", "%3a"] {
            expect_finding_at(&project, &format!("file:///{drive}{colon}{rest}"));
        }
    }
}

#[test]
fn values_that_the_protocol_leaves_open_do_not_fail_initialize() {
    let folding = json!({ "foldingRangeKind": { "valueSet": ["comment", "custom"] } });
    let capabilities = json!({ "textDocument": { "foldingRange": folding, "diagnostic": {} } });
    let client = Client::start_with(&shop(), json!({ "trace": "compact", "capabilities": capabilities }));
    assert!(client.capabilities["diagnosticProvider"].is_object());
}
