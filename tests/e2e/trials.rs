//! `uphold test`

use serde_json::json;

use crate::support::Project;

const API: &str = "\
def remove(user, id):
    if not owns(user, id):
        raise Denied()
    db.delete(id, timeout=3)
    audit(user)
";

fn project(clauses: &str) -> Project {
    Project::with(&[("api.py", API), ("a.contract", &format!("contract c {{\n{clauses}\n}}\n"))])
}

#[test]
fn each_break_is_caught_and_no_file_is_touched() {
    let project = project("allow `db.delete(...)` only if `owns(...)`\nrequire `audit(...)`\nforbid `eval(...)`");
    let tested = project.uphold("test --format json").expect(0).json();
    let contract = json!({"id": "c", "tried": 4, "caught": 4, "survivors": [], "untried": []});
    assert_eq!(tested, json!({"schema": 1, "contracts": [contract]}));
    assert_eq!(project.git("status --short"), "");
}

#[test]
fn an_excuse_that_fits_everything_lets_breaks_survive() {
    project("forbid `db.delete(...)` unless `db.delete(..., timeout=$_)`").uphold("test").expect(0);
    let tested =
        project("forbid `db.delete(...)` unless `$_.delete(...)`").uphold("test --format json").expect(1).json();
    assert_eq!(tested["contracts"][0]["caught"], 0);
    assert_eq!(tested["contracts"][0]["survivors"][0]["line"], 4);
}

#[test]
fn a_dead_contract_has_nothing_to_break() {
    let text = project("allow `db.erase(...)` only if `owns(...)`").uphold("test c").expect(1).stdout;
    assert!(text.starts_with("c: nothing to break\n  not tried: allow"), "{text}");
}

#[test]
fn an_unknown_id_gets_a_suggestion() {
    Project::guarded().uphold("test no_eval").expect_error(&["did you mean `no-eval`?"]);
    Project::with(&[("api.py", API)]).uphold("test").expect_error(&["no contract"]);
}
