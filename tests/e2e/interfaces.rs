//! `preserve api` beyond its verdicts, which are in tests/cases/api.

use serde_json::json;

use crate::support::{Project, each};

const SCHEMA: &str = "type Query {\n  open: Int\n  closed: Int\n}\n";
const CONTRACT: &str = "contract api {\n  in \"schema.graphql\"\n  preserve api\n}\n";

#[test]
fn a_reviewer_can_approve_a_break() {
    let project = Project::with(&[("schema.graphql", SCHEMA), ("api.contract", CONTRACT)]);
    project.write("schema.graphql", SCHEMA.replace("  open: Int\n", ""));
    let report = project.check("").expect(1).json();
    assert_eq!(report["findings"][0]["message"], "the field `Query.open` is gone, so a client that uses it is refused");
    let approval = format!("--approve={}", report["approval_digest"].as_str().unwrap());
    project.check(&approval).expect(0);
    project.write("schema.graphql", "type Query {\n  other: Int\n}\n");
    project.check(&approval).expect(1);
}

#[test]
fn with_no_contract_a_break_is_reported_and_a_contract_suggested() {
    let project = Project::with(&[("schema.graphql", SCHEMA)]);
    let suggestions = project.uphold("suggest --format json").expect(0).json();
    assert_eq!(each(&suggestions["suggestions"], "kind"), json!(["interface"]));
    project.write("schema.graphql", SCHEMA.replace("open: Int", "open: ID"));
    let report = project.uphold("review --format json").expect(0).json();
    assert_eq!(each(&report["behaviour"], "line"), json!([2]));
}
