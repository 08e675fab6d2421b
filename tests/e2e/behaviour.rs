//! What a change lost and gained, and the commit that added the lost lines.

use serde_json::json;

use crate::support::{Project, each};

const CHARGE: &str = "def charge(order):\n    receipt = gateway.charge(order)\n    return receipt\n";
const LOOK_UP: &str = "    earlier = payments.find_one(order.id)\n    if earlier:\n        return earlier\n";

fn commit_as(project: &Project, subject: &str) -> String {
    project.git("add -A");
    project.git(&format!("commit -q -m {subject}"));
    project.git("rev-parse HEAD").trim().to_owned()
}

/// A look-up that was added on a branch, merged, moved to another file and then left alone for a while.
fn history() -> (Project, String) {
    let project = Project::with(&[("old.py", CHARGE)]);
    project.git("checkout -q -b topic");
    project.write("old.py", CHARGE.replace("    receipt =", &format!("{LOOK_UP}    receipt =")));
    let added = commit_as(&project, "Never-charge-twice");
    project.git("checkout -q -");
    project.git("merge -q --no-ff -m Merge topic");
    project.git("mv old.py pay.py");
    commit_as(&project, "Move");
    for number in 0..5 {
        project.write("notes.txt", number.to_string());
        commit_as(&project, "Notes");
    }
    project.write("pay.py", CHARGE);
    (project, added)
}

#[test]
fn a_loss_names_the_commit_that_added_its_lines() {
    let (project, added) = history();
    let report = project.uphold("check --format json").json();
    let message =
        "`charge` now calls `gateway.charge` without first leaving when `payments.find_one(order.id)` gives something";
    assert_eq!(each(&report["findings"], "message"), json!([message]));
    assert_eq!(report["findings"][0]["removed"]["added_in"], json!({"commit": added, "subject": "Never-charge-twice"}));
    for format in ["text", "markdown", "html"] {
        let page = project.uphold(&format!("review --format {format}")).stdout;
        assert!(page.contains("Behaviour") && page.contains(&format!("added in {}", &added[..10])), "{page}");
    }
}

#[test]
fn history_that_is_cut_off_names_no_commit() {
    let (project, _) = history();
    let shallow = project.cloned("--depth 2");
    shallow.write("pay.py", CHARGE);
    let report = shallow.uphold("check --format json").json();
    assert_eq!(each(&report["findings"], "rule"), json!(["guard-removed"]));
    assert_eq!(report["findings"][0]["removed"].get("added_in"), None);
}

#[test]
fn the_report_lists_losses_before_gains() {
    let routes = |middleware: &str| format!("router.post('/notify', {middleware}notify);\n");
    let project = Project::with(&[("a.py", CHARGE), ("routes.js", &routes("requireAuth, "))]);
    project.write(
        "a.py",
        CHARGE.replace("    receipt =", "    if order.total < 0:\n        raise Refused()\n    receipt ="),
    );
    project.write("routes.js", routes(""));
    let behaviour = &project.uphold("review --format json").json()["behaviour"];
    let messages =
        ["the route `POST /notify` now runs without `requireAuth`", "`charge` now fails when `order.total < 0`"];
    assert_eq!(each(behaviour, "message"), json!(messages));
    assert_eq!(
        (each(behaviour, "change"), each(behaviour, "notable")),
        (json!(["lost", "gained"]), json!([true, false]))
    );
}

#[test]
fn a_test_that_builds_the_router_does_not_reach_each_handler() {
    let app = |status: u32| {
        format!("function list() {{ return {status}; }}\nexport function build(app) {{ app.get('/a', list); }}\n")
    };
    let test = "import { build } from './app';\ntest('builds', () => { expect(build(app)).toBe(1); });\n";
    let project = Project::with(&[("app.js", &app(200)), ("app.test.js", test)]);
    project.write("app.js", app(204));
    let radius = &project.uphold("review --format json").json()["blast_radius"]["functions"][0];
    assert_eq!((&radius["tested"], &radius["test_count"]), (&json!("unknown"), &json!(0)));
}
