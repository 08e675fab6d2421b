//! Runs every `.case` file under tests/cases as a test of its own.

mod parse;
#[allow(dead_code, reason = "it also serves the end-to-end tests")]
#[path = "../e2e/support.rs"]
mod support;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use parse::{Action, Change, Edit, Expectation};
use serde_json::Value;

use crate::support::{Project, new_findings, source_root};

fn main() -> ExitCode {
    let folder = source_root().join("tests/cases");
    let mut files = case_files(&folder);
    files.sort();
    let trial = |file: &PathBuf, prefix: &str, line_end: &'static str| {
        let name = file.strip_prefix(&folder).unwrap().with_extension("").to_string_lossy().replace('\\', "/");
        let file = file.clone();
        Trial::test(format!("{prefix}{name}"), move || {
            let messages = run_file(&file, line_end)?;
            compare_with_snapshot(&file, &messages);
            Ok(())
        })
    };
    // CRLF doubles the time that the cases take. `.ci/run rust` runs it.
    let with_crlf = files.iter().map(|file| trial(file, "crlf/", "\r\n").with_ignored_flag(true));
    let trials = files.iter().map(|file| trial(file, "", "\n")).chain(with_crlf);
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn case_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| case_files(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|extension| *extension == "case").map(|_| path.to_owned()).into_iter().collect()
        }
    }
}

/// The snapshot lies beside its case, and serves both kinds of line end.
fn compare_with_snapshot(file: &Path, messages: &str) {
    let name = file.file_stem().unwrap().to_str().unwrap();
    insta::with_settings!(
        { snapshot_path => file.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true },
        { insta::assert_snapshot!(name, messages) }
    );
}

/// What `uphold` says of each change, or else the expectations that it does not meet.
fn run_file(file: &Path, line_end: &str) -> Result<String, String> {
    let name = file.file_name().unwrap().to_string_lossy();
    let (baseline, changes) =
        parse::parse(&fs::read_to_string(file).unwrap()).map_err(|problem| format!("{name}: {problem}"))?;
    let project = Project::unborn();
    write(&project, &baseline, line_end);
    project.commit();
    let unchanged = Change {
        name: "the unchanged baseline".to_owned(),
        expectations: vec![Expectation::Verdict("pass".to_owned())],
        ..Change::default()
    };
    let (mut messages, mut failures) = (String::new(), Vec::new());
    for change in [unchanged].into_iter().chain(changes) {
        write(&project, &change.edits, line_end);
        match run_change(&project, &change) {
            Ok(said) if said.is_empty() => {}
            Ok(said) => messages += &format!("== {}\n{said}", change.name),
            Err(faults) => failures.push(format!("{name}: {}: {faults}", change.name)),
        }
        undo(&project, &change.edits, &baseline, line_end);
    }
    assert_eq!(project.git("status --porcelain"), "", "{name}: a change was not undone");
    if failures.is_empty() { Ok(messages) } else { Err(failures.join("\n")) }
}

/// Puts the baseline's files back. Two runs of git for each change would take longer.
fn undo(project: &Project, edits: &[Edit], baseline: &[Edit], line_end: &str) {
    for Edit { path, .. } in edits {
        _ = fs::remove_file(project.path(path));
        // This stops at the first folder that is not empty.
        _ = project.path(path).ancestors().skip(1).try_for_each(fs::remove_dir);
    }
    write(project, baseline.iter().filter(|file| edits.iter().any(|edit| edit.path == file.path)), line_end);
}

fn write<'a>(project: &Project, edits: impl IntoIterator<Item = &'a Edit>, line_end: &str) {
    let mut edits = Vec::from_iter(edits);
    // From the bottom up, so that line numbers keep meaning the baseline's.
    edits.sort_by_key(|edit| Reverse(if let Action::Replace(lines) = &edit.action { lines.start } else { 0 }));
    for Edit { path, action, lines } in edits {
        let text: String = lines.iter().flat_map(|line| [line, line_end]).collect();
        match action {
            Action::Write => project.write(path, text),
            Action::Delete => project.remove(path),
            Action::Replace(range) => {
                let old = project.read(path);
                let mut lines: Vec<&str> = old.split_inclusive('\n').collect();
                lines.splice(range.start.min(lines.len())..range.end.min(lines.len()), [text.as_str()]);
                project.write(path, lines.concat());
            }
        }
    }
}

fn run_change(project: &Project, change: &Change) -> Result<String, String> {
    let arguments = change.arguments.as_deref().unwrap_or("check");
    let run = project.uphold(&format!("{arguments} --format json"));
    let Ok(report) = serde_json::from_str::<Value>(&run.stdout) else {
        return Err(format!("exit {:?} without JSON: {}", run.status, run.stderr.trim()));
    };
    let verdict = report["verdict"].as_str().unwrap();
    let found = new_findings(&report);
    let is_found = |wanted: &str| found.iter().any(|finding| matches(finding, wanted));
    let fault = |expectation: &Expectation| match expectation {
        Expectation::Verdict(wanted) => (wanted != verdict).then(|| format!("verdict {verdict}, not {wanted}")),
        Expectation::Finding(wanted) => (!is_found(wanted)).then(|| format!("missed {wanted}")),
        Expectation::Absent(unwanted) => is_found(unwanted).then(|| format!("false {unwanted}")),
    };
    let mut faults: Vec<String> = change.expectations.iter().filter_map(fault).collect();
    let fails = verdict == "block" || (verdict == "review" && arguments.contains("--strict"));
    if run.status != Some(fails.into()) {
        faults.push(format!("exit {:?} with verdict {verdict}", run.status));
    }
    if !faults.is_empty() {
        return Err(format!("{}; got {:?}", faults.join("; "), run.found()));
    }
    Ok(found.into_iter().map(message).collect())
}

fn message(finding: &Value) -> String {
    let text = |key: &str| finding[key].as_str().unwrap();
    format!("{}[{}] {}:{}: {}\n", text("severity"), text("rule"), text("path"), finding["line"], text("message"))
}

/// `wanted` is `RULE[/KIND] [PATH[:LINE]]`.
fn matches(finding: &Value, wanted: &str) -> bool {
    fn split(text: &str, separator: char) -> (&str, &str) {
        text.split_once(separator).unwrap_or((text, ""))
    }
    let (name, place) = split(wanted, ' ');
    let ((rule, kind), (path, line)) = (split(name, '/'), split(place, ':'));
    finding["rule"] == rule
        && (kind.is_empty() || finding["kind"] == kind)
        && (path.is_empty() || finding["path"] == path)
        && (line.is_empty() || finding["line"].as_u64() == line.parse().ok())
}
