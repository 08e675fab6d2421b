//! No output repeats a secret.

use serde_json::json;

use crate::support::{Project, Run};

/// Every secret here has this near its start, so that a cut one is noticed too.
const MARK: &str = "zq7";

const CONTRACTS: &str = r#"contract no-connect {
  forbid `connect(...)` fix `open_pool(...)`
}

contract signed-in {
  on sync
  require `sign_in(...)`
}

contract healthy {
  verify "echo DB_PASSWORD=zq7printed; exit 1"
}
"#;

const BEFORE: &str = r#"def sync(rows):
    sign_in(
        password="zq7removed",
    )
    return rows
"#;

const AFTER: &str = r#"API_KEY = "zq7nearby"

def sync(rows):
    connect(host="db", password="zq7named")
    connect("db", "admin", "zq7positional")
    connect("postgres://a-rather-long-user-name:zq7-cut-off-before-its-end@db/app")
    return rows
"#;

fn leaky() -> Project {
    let project = Project::with(&[("rules.contract", CONTRACTS), ("app.py", BEFORE), ("old.env", "OLD=zq7deleted\n")]);
    project.write("app.py", AFTER);
    project.remove("old.env");
    project.write(".env", "\u{feff}REGION=zq7any\r\n# WAS=zq7comment\r\n");
    project.write("deploy/id_ed25519", "zq7key\n");
    project.write("compose.yml", "db:\n  password: zq7yaml\n  port: 5432\n");
    project
}

#[track_caller]
fn assert_clean(run: &Run, shown: &[&str]) {
    let output = format!("{}{}", run.stdout, run.stderr);
    assert!(!output.contains(MARK), "{output}");
    assert!(shown.iter().all(|word| output.contains(word)), "{shown:?} are not all in:\n{output}");
}

#[test]
fn findings_reports_and_proofs() {
    let project = leaky();
    for format in ["text", "json", "sarif", "github", "markdown"] {
        let run = project.uphold(&format!("check --run --format {format}")).expect(1);
        assert_clean(&run, &["no-connect", "signed-in", "DB_PASSWORD="]);
    }
    for format in ["text", "json", "markdown"] {
        assert_clean(&project.uphold(&format!("review --format {format}")).expect(1), &["no-connect"]);
    }
    assert_clean(&project.uphold("review --format html").expect(1), &["REGION=", "5432", "API_KEY", "id_ed25519"]);
    let proof = project.uphold("prove --run").expect(1);
    assert_clean(&proof, &["no-connect"]);
    project.write("../proof.json", proof.stdout);
    project.uphold("verify ../proof.json").expect(0);
}

#[test]
fn a_password_that_is_passed_by_position() {
    let (rules, helper) = ("contract no-start {\n  forbid `start(...)`\n}\n", "def start(user, password):\n    pass\n");
    let project = Project::with(&[("rules.contract", rules), ("store.py", helper)]);
    let long = "a-user-with-a-name-that-leaves-little-room";
    let calls = format!("start('app', 'zq7 plain')\nstart('{long}', 'zq7-is-cut-off')\nother('app', 'zq7Hunter2x')\n");
    project.write("app.py", format!("from store import start\n{calls}"));
    for command in ["text", "json", "sarif", "github", "markdown"].map(|format| format!("check --format {format}")) {
        assert_clean(&project.uphold(&command).expect(1), &["no-start", long]);
    }
    assert_clean(&project.uphold("review --format html").expect(1), &["no-start"]);
}

#[test]
fn history() {
    let project = leaky();
    project.git("add -A");
    project.git("commit -qm use:password='zq7subject'");
    for format in ["text", "json", "html"] {
        assert_clean(&project.uphold(&format!("drift --format {format}")).expect(0), &["connect("]);
    }
    assert_clean(&project.uphold("review --head HEAD --format html").expect(1), &["use:password"]);
}

#[test]
fn a_hooks_answer() {
    let project = leaky();
    let event = json!({"hook_event_name": "Stop", "session_id": "a", "cwd": project.root()});
    let run = Run::with_input(&mut project.uphold_command("hook claude"), event.to_string().as_bytes());
    assert_clean(&run, &["no-connect", "when you began"]);
}

#[test]
fn a_fix_keeps_the_secret_on_disk_and_out_of_the_report() {
    let project = leaky();
    assert_eq!(project.check("").json()["findings"][1]["fixes"][0]["edits"], json!([]));
    project.check("--fix");
    assert!(project.read("app.py").contains(r#"open_pool(host="db", password="zq7named")"#));
}
