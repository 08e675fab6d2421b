//! Runs every `.case` file under tests/cases. `CASE=WORD` picks those whose path has that word.

mod parse;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use parse::{Action, Change, Edit, Expectation};
use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Project, new_findings, source_root};

#[test]
fn every_case_holds() {
    run_all("\n");
}

#[test]
#[ignore = "it doubles the time that the cases take; `.ci/run rust` runs it"]
fn every_case_holds_with_crlf() {
    run_all("\r\n");
}

fn run_all(line_end: &str) {
    let wanted = env::var("CASE").unwrap_or_default();
    let mut files = case_files(&source_root().join("tests/cases"));
    files.retain(|file| file.to_string_lossy().contains(&wanted));
    files.sort();
    assert!(!files.is_empty(), "there is no case to run");
    let faults: Vec<String> = files.par_iter().flat_map_iter(|file| run_file(file, line_end)).collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

fn case_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| case_files(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|extension| *extension == "case").map(|_| path.to_owned()).into_iter().collect()
        }
    }
}

fn run_file(file: &Path, line_end: &str) -> Vec<String> {
    let name = file.file_name().unwrap().to_string_lossy();
    let (baseline, changes) = match parse::parse(&fs::read_to_string(file).unwrap()) {
        Ok(case) => case,
        Err(problem) => return vec![format!("{name}: {problem}")],
    };
    let project = Project::unborn();
    write(&project, &baseline, line_end);
    project.commit();
    let unchanged = Change {
        name: "the unchanged baseline".to_owned(),
        expectations: vec![Expectation::Verdict("pass".to_owned())],
        ..Change::default()
    };
    let run = |change: Change| {
        write(&project, &change.edits, line_end);
        let faults = faults(&project, &change);
        undo(&project, &change.edits, &baseline, line_end);
        (!faults.is_empty()).then(|| format!("{name}: {}: {}", change.name, faults.join("; ")))
    };
    let faults = [unchanged].into_iter().chain(changes).filter_map(run).collect();
    assert_eq!(project.git("status --porcelain"), "", "{name}: a change was not undone");
    faults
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

fn faults(project: &Project, change: &Change) -> Vec<String> {
    let arguments = change.arguments.as_deref().unwrap_or("check");
    let run = project.uphold(&format!("{arguments} --format json"));
    let Ok(report) = serde_json::from_str::<Value>(&run.stdout) else {
        return vec![format!("exit {:?} without JSON: {}", run.status, run.stderr.trim())];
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
        faults.push(format!("got {:?}", run.found()));
    }
    faults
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
