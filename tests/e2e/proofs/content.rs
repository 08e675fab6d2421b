//! What a proof holds.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{PROOF, assert_verifies, changed, differences, prove};
use crate::support::{BAD, GOOD, NO_EVAL, Project};
use crate::traces::{AUDITED, export};

fn tree(proof: &Value) -> String {
    format!("{}\n", proof["subject"][0]["digest"]["gitTree"].as_str().unwrap())
}

#[test]
fn the_subject_is_the_tree_that_git_would_commit() {
    let project = Project::with(&[("a.b", "1"), ("a/gone", "2"), ("a-b/c", "3"), (".gitignore", "*.log\n")]);
    project.remove("a/gone");
    project.write("a/né w/file", "4");
    project.write("a/run.log", "ignored");
    project.write("large.bin", vec![7; 9 << 20]);
    project.git("init -q nested");
    project.git("-C nested commit -q --allow-empty -m nested");
    #[cfg(unix)]
    {
        project.write_script("a-b/c", "true");
        std::os::unix::fs::symlink("../a.b", project.path("a/link")).unwrap();
    }
    let of_work_tree = tree(&prove(&project, "", 0));
    assert_eq!(tree(&prove(&project, "--staged", 0)), project.git("write-tree"));
    project.git("add -A");
    let expected = project.git("write-tree");
    assert_eq!([of_work_tree, tree(&prove(&project, "--staged", 0))], [expected.clone(), expected.clone()]);
    project.commit();
    assert_eq!([tree(&prove(&project, "--head HEAD", 0)), tree(&prove(&project, "", 0))], [expected.clone(), expected]);

    project.write("a.b", "5\n");
    project.write("../change.patch", project.git("diff"));
    project.git("add -A");
    assert_eq!(tree(&prove(&project, "--patch ../change.patch", 0)), project.git("write-tree"));
    assert_verifies(&project, PROOF);
    assert_verifies(&project, &format!("{PROOF} --patch ../change.patch"));
}

#[test]
fn the_same_input_gives_the_same_bytes_anywhere() {
    let (here, elsewhere) = (changed(), |project: &Project| project.cloned("--config core.autocrlf=true"));
    let there = elsewhere(&here);
    there.write("app/run.py", here.read("app/run.py").replace('\n', "\r\n"));
    here.uphold("prove --output first.json").expect(0);
    here.uphold("-C app prove --output second.json").expect(0);
    let printed = there.uphold("prove").expect(0).stdout;
    assert_eq!([here.read("first.json"), here.read("app/second.json")], [printed.clone(), printed]);
    assert_verifies(&here, "first.json");
    here.commit();
    assert_verifies(&here, "first.json --head HEAD");
}

#[test]
fn every_clause_has_its_status_and_places_even_in_code_that_did_not_change() {
    let rules =
        "contract paid {\n  on pay\n  allow `charge()` only after `check()`\n  require `log()`\n  verify \"true\"\n}\n";
    let code = "def pay():\n    check()\n    charge()\n\n\ndef other(x):\n    eval(x)  # uphold: allow no-eval -- trusted\n    log()\n";
    let project = Project::with(&[("a.contract", rules), ("b.contract", NO_EVAL), ("pay.py", code)]);
    let proof = prove(&project, "", 0);
    assert_eq!(proof["_type"], "https://in-toto.io/Statement/v1");
    let predicate = &proof["predicate"];
    assert_eq!(predicate["baseline"], project.git("rev-parse HEAD").trim());
    assert_eq!((&predicate["verdict"], &predicate["contracts"][1]["status"]), (&json!("pass"), &json!("violated")));
    assert_eq!(predicate["contracts"][1]["digest"], format!("sha256:{:x}", Sha256::digest(rules.trim_end())));
    let clauses = json!([
        {"clause": "allow `charge()` only after `check()`", "status": "held", "places": ["pay.py:3:5"], "faults": []},
        {"clause": "require `log()`", "status": "violated", "places": ["pay.py:1:5"], "faults": ["pay.py:1:5"]},
        {"clause": "verify \"true\"", "status": "not-run", "places": [], "faults": []},
    ]);
    assert_eq!(predicate["contracts"][1]["clauses"], clauses);
    let waivers = predicate["waivers"].as_array().unwrap();
    assert_eq!((waivers.len(), &waivers[0]["reason"], &waivers[0]["new"]), (1, &json!("trusted"), &json!(false)));
    prove(&project, "--all", 1);
    assert_verifies(&project, PROOF);
}

#[test]
fn a_clause_is_not_held_where_its_code_is_unreadable_or_gone() {
    let rules = "contract paid {\n  on pay\n  require `log()`\n}\n";
    for code in ["def pay(:\n    log(\n", "def other():\n    log()\n"] {
        let proof = prove(&Project::with(&[("a.contract", rules), ("pay.py", code)]), "", 0);
        assert_eq!(proof["predicate"]["contracts"][0]["clauses"][0]["status"], "unknown", "{code}");
    }
}

#[test]
fn a_failing_change_and_an_approved_one_are_proved_too() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    project.write("rules.contract", NO_EVAL.replace("eval(", "exec("));
    let predicate = prove(&project, "--approve=0123", 1)["predicate"].take();
    assert_eq!((&predicate["verdict"], &predicate["amendments"][0]["approved"]), (&json!("block"), &json!(false)));
    assert_ne!(predicate["contracts"][0]["digest"], predicate["contracts"][0]["baseline_digest"]);
    assert_verifies(&project, PROOF);
    let approved = prove(&project, &format!("--approve={}", predicate["approval_digest"].as_str().unwrap()), 0);
    assert_eq!(approved["predicate"]["amendments"][0]["approved"], true);
    assert!(project.uphold(&format!("verify {PROOF}")).expect(0).stdout.contains("approved"));
}

#[test]
fn a_folder_without_git_can_be_proved() {
    let project = Project::plain();
    project.write("rules.contract", NO_EVAL);
    project.write("run.py", GOOD);
    assert_eq!(prove(&project, "", 0)["predicate"]["baseline"], Value::Null);
    assert_verifies(&project, PROOF);
    project.uphold("prove --note").expect_error(&["`--note` needs a git repository"]);
}

#[test]
fn traces_are_recorded_by_digest_and_version() {
    let project = Project::with(&[("runtime.contract", AUDITED)]);
    let good = export(1, &[("GET /search", 0), ("audit.log", 1)]);
    project.write("../good.json", &good);
    project.write("../bad.json", export(1, &[("GET /search", 0)]));
    let traces = prove(&project, "--traces ../good.json", 0)["predicate"]["traces"].take();
    assert_eq!(traces["files"][0]["sha256"], format!("{:x}", Sha256::digest(&good)));
    assert_eq!(traces["services"][0]["service.version"], "2.4.1");
    assert!(project.uphold(&format!("verify {PROOF}")).expect(0).stdout.contains("not recomputed: what the traces"));
    project.uphold(&format!("verify {PROOF} --strict")).expect(1);
    assert_verifies(&project, &format!("{PROOF} --strict --traces ../good.json"));
    assert!(differences(&project, &format!("{PROOF} --traces ../bad.json"))[0].starts_with("traces: "));
    prove(&project, "--traces ../bad.json", 1);
    assert_verifies(&project, PROOF);
}

#[cfg(unix)]
#[test]
fn a_command_runs_once_and_again_only_on_request() {
    let project = Project::with(&[("rules.contract", "contract tests {\n  verify \"./test.sh\"\n}\n")]);
    project.write_script("test.sh", "cd \"$UPHOLD_ROOT\"; echo run >> ../runs; echo process $$; test -e ../mended");
    let proof = prove(&project, "--run", 1);
    let run = json!({"command": "./test.sh", "succeeded": false, "reason": "exited with status 1"});
    assert_eq!(proof["predicate"]["runs"], json!([run]));
    assert_verifies(&project, PROOF);
    assert_eq!(project.read("../runs"), "run\n");
    assert_eq!(prove(&project, "--run", 1), proof);
    assert_verifies(&project, &format!("{PROOF} --run --strict"));
    project.write("../mended", "");
    let expected = "result: runs > ./test.sh > succeeded: the proof says false, and it is true".to_owned();
    assert!(differences(&project, &format!("{PROOF} --run")).contains(&expected));
}
