//! Verdicts, patches, approval and the README's example.

use std::fs;

use crate::support::{BAD, GOOD, NO_EVAL, Project, Run, source_root};

#[test]
fn the_example_with_no_contract_is_caught() {
    let project = Project::unborn();
    for path in ["docs/example/refunds/service.py", "docs/example/refund-twice.patch"] {
        project.write(path, fs::read(source_root().join(path)).unwrap());
    }
    project.commit();
    let output = project.uphold("check --strict --patch docs/example/refund-twice.patch").expect(1).stdout;
    let readme = fs::read_to_string(source_root().join("README.md")).unwrap();
    let shown = readme.lines().find(|line| line.starts_with("warning[guard-removed]")).unwrap();
    assert!(output.starts_with(shown), "{output}");
}

#[test]
fn the_example_is_caught() {
    let project = Project::unborn();
    for file in ["payments.contract", "payments/service.py", "drop-the-check.patch"] {
        let path = format!("docs/example/{file}");
        project.write(&path, fs::read(source_root().join(&path)).unwrap());
    }
    project.commit();
    project.check("--all").expect_pass();
    project.uphold("fmt --check").expect(0);
    let output = project.uphold("check --patch docs/example/drop-the-check.patch").expect(1).stdout;
    for part in [
        "error[charge-once]",
        "A retried request must never charge twice.",
        "if self.ledger.seen(order.id):",
        "block: 1 error",
    ] {
        assert!(output.contains(part), "{part} is not in:\n{output}");
    }
}

#[test]
fn a_warning_fails_only_under_strict() {
    let project = Project::with(&[("rules.contract", &NO_EVAL.replace("  forbid", "  severity warning\n  forbid"))]);
    project.write("run.py", BAD);
    assert_eq!(project.check("").expect(0).json()["verdict"], "review");
    assert_eq!(project.check("--strict").expect(1).json()["verdict"], "review");
}

#[test]
fn old_findings_count_only_under_all() {
    let project = Project::with(&[("rules.contract", NO_EVAL), ("run.py", BAD)]);
    project.write("run.py", format!("import os\n{BAD}"));
    assert!(project.uphold("check").expect(0).stdout.contains("run.py:3:12: old error[no-eval]"));
    assert_eq!(project.check("--all").expect(1).json()["findings"][0]["new"], false);
}

#[test]
fn a_patch_is_applied_in_memory_to_the_baseline() {
    let project = Project::guarded();
    let base = project.commit();
    project.git("mv app/run.py app/é.py");
    project.write("app/é.py", BAD);
    project.write("logo.png", b"\x89PNG\0\0\0");
    project.commit();
    let patch = project.git("diff --binary -M10 HEAD~1");
    let check = |arguments: &str| Run::with_input(&mut project.uphold_command(arguments), patch.as_bytes());
    check("check --patch -").expect_error(&["the patch creates", "--base"]);
    check(&format!("check --format json --patch - --base {base}")).expect_block(&["no-eval app/é.py:2"]);
    project.git(&format!("reset -q --hard {base}"));
    check("check --format json --patch -").expect_block(&["no-eval app/é.py:2"]);
    assert_eq!((project.read("app/run.py").as_str(), project.git("status --short").as_str()), (GOOD, ""));
}

#[test]
fn an_empty_patch_has_no_verdict() {
    let project = Project::guarded();
    for content in [&b""[..], b"\r\n \n", b"\xef\xbb\xbf", b"\xff\xfe"] {
        project.write("../empty.patch", content);
        for command in ["check", "review", "prove"] {
            project.uphold(&format!("{command} --patch ../empty.patch")).expect_error(&["the patch is empty"]);
        }
    }
    project.check("--patch -").expect_error(&["the patch is empty", "failed"]);
}

#[test]
fn a_digest_approves_exactly_what_was_seen() {
    let project = Project::guarded();
    project.remove("rules.contract");
    let digest = project.check("").expect(1).json()["approval_digest"].as_str().unwrap().to_owned();
    assert!(project.uphold("check").stdout.contains(&format!("--approve={digest}")));
    let with_variable = |value: &str| Run::of(project.uphold_command("check").env("UPHOLD_APPROVE", value));
    for (arguments, status) in
        [("--approve", 0), (&format!("--approve={digest}"), 0), ("--approve=1", 1), ("--approve=", 1)]
    {
        project.check(arguments).expect(status);
    }
    for (value, status) in [("1", 0), (&digest, 0), ("0", 1), ("", 1), ("no", 1)] {
        with_variable(value).expect(status);
    }
    project.write("rules.contract", NO_EVAL.replace("  forbid", "  severity info\n  forbid"));
    project.check(&format!("--approve={digest}")).expect(1);
}

#[test]
fn every_format_names_the_finding_and_keeps_the_exit_status() {
    let project = Project::guarded();
    project.write("app/run.py", BAD);
    for format in ["text", "json", "sarif", "github", "markdown"] {
        let output = project.uphold(&format!("check --format {format}")).expect(1).stdout;
        assert!(
            ["no-eval", "app/run.py", "Input must never run as code."].iter().all(|part| output.contains(part)),
            "{output}"
        );
    }
}

#[test]
fn a_baseline_with_no_files_is_still_a_baseline() {
    let project = Project::unborn();
    project.git("commit -q --allow-empty -m start");
    project.write(
        "load.py",
        "def load(path):\n    try:\n        return parse(path)\n    except Exception:\n        return []\n",
    );
    assert_eq!(project.check("").expect(0).json()["findings"][0]["rule"], "error-swallowed");
}

#[test]
fn on_github_the_digest_comes_first_and_the_summary_has_every_finding() {
    let project = Project::guarded();
    project.write("rules.contract", "");
    (0..12).for_each(|number| project.write(&format!("app/{number}.py"), BAD));
    project.write("../summary", "Earlier.\n");
    let mut command = project.uphold_command("check --format github");
    let output = Run::of(command.env("GITHUB_STEP_SUMMARY", project.path("../summary"))).expect(1).stdout;
    assert!(output.lines().next().unwrap().contains("--approve="), "{output}");
    assert!(output.contains("title=no-eval::app/11.py:2: "), "{output}");
    assert_eq!(project.read("../summary"), format!("Earlier.\n{}", project.uphold("check --format markdown").stdout));
    assert!(Run::of(command.env("GITHUB_STEP_SUMMARY", project.root())).expect(1).stderr.contains("job's summary"));
}

#[test]
fn a_contract_with_an_invalid_line_is_not_said_to_hold() {
    let project = Project::guarded();
    project.write("more.contract", "contract half-written {\n  forbid `exec(`\n}\n");
    let report = project.check("").expect(1).json();
    let contracts = report["contracts"].as_array().unwrap();
    assert_eq!(contracts.iter().find(|it| it["id"] == "half-written").unwrap()["status"], "unknown");
}
