//! The `.case` format, which tests/cases/README.md describes.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Change {
    pub name: String,
    pub arguments: Option<String>,
    pub expectations: Vec<Expectation>,
    pub edits: Vec<Edit>,
}

#[derive(Debug, PartialEq)]
pub enum Expectation {
    Verdict(String),
    Finding(String),
    Absent(String),
}

#[derive(Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    pub action: Action,
    pub lines: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Write,
    Delete,
    /// These lines of the baseline's file, counted from 0.
    Replace(Range<usize>),
}

/// The baseline's files, and each change to them.
pub fn parse(text: &str) -> Result<(Vec<Edit>, Vec<Change>), String> {
    let (mut changes, mut current) = (Vec::new(), Change::default());
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(name) = line.strip_prefix("== ") {
            changes.push(std::mem::replace(&mut current, Change { name: name.to_owned(), ..Change::default() }));
        } else if let Some(header) = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            let (path, action) = action(header).unwrap_or((header, Action::Write));
            current.edits.push(Edit { path: path.to_owned(), action, lines: Vec::new() });
        } else if let Some(edit) = current.edits.last_mut() {
            edit.lines.push(line.to_owned());
        } else if !changes.is_empty() && !line.trim().is_empty() {
            match line.split_once(": ").map(|(key, value)| (key, value.trim().to_owned())) {
                Some(("args", value)) => current.arguments = Some(value),
                Some(("verdict", value)) => current.expectations.push(Expectation::Verdict(value)),
                Some(("finding", value)) => current.expectations.push(Expectation::Finding(value)),
                Some(("absent", value)) => current.expectations.push(Expectation::Absent(value)),
                _ => return Err(format!("line {number} is not an expectation: {line}")),
            }
        }
    }
    changes.push(current);
    let baseline = changes.remove(0).edits;
    for Change { name, expectations, edits, .. } in &changes {
        if expectations.is_empty() {
            return Err(format!("'{name}' expects nothing"));
        } else if let Some(edit) = edits.iter().find(|edit| baseline.contains(edit)) {
            return Err(format!("'{name}' does not change {}", edit.path));
        }
    }
    Ok((baseline, changes))
}

fn action(header: &str) -> Option<(&str, Action)> {
    let (path, how) = header.strip_suffix(')')?.rsplit_once(" (")?;
    let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
    let action = if how == "deleted" {
        Action::Delete
    } else if let Some(line) = how.strip_prefix("before line ") {
        Action::Replace(index(line)?..index(line)?)
    } else {
        let (first, last) = how.strip_prefix("lines ")?.split_once('-')?;
        Action::Replace(index(first)?..last.parse().ok()?)
    };
    Some((path, action))
}

#[test]
fn headers_say_how_a_file_changes() {
    let text = "About.\n-- a (1) --\nx\n== edit\nverdict: pass\n-- a (lines 2-3) --\ny\n-- a (before line 1) --\n-- b (deleted) --\n";
    let (baseline, changes) = parse(text).unwrap();
    assert_eq!(baseline, [Edit { path: "a (1)".into(), action: Action::Write, lines: vec!["x".into()] }]);
    let actions: Vec<_> = changes[0].edits.iter().map(|edit| &edit.action).collect();
    assert_eq!(actions, [&Action::Replace(1..3), &Action::Replace(0..0), &Action::Delete]);
}

#[test]
fn a_change_that_tests_nothing_is_refused() {
    assert_eq!(parse("== idle\nargs: check\n").unwrap_err(), "'idle' expects nothing");
    assert_eq!(parse("== typo\nverdcit: pass\n").unwrap_err(), "line 2 is not an expectation: verdcit: pass");
    assert_eq!(parse("-- a --\n== same\nverdict: pass\n-- a --\n").unwrap_err(), "'same' does not change a");
}
