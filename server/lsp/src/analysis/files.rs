//! The files of a change, as a reviewer goes through them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use uphold_engine::{Cancelled, Change, ContentId, Finding, RepoPath};
use uphold_review::report::{self, Behaviour, FileChange};

use super::View;
use crate::protocol::{File, Function, Remark};

/// Each file that has changed or has a finding. Those with the gravest new findings come first.
pub fn of(view: &View<'_>, findings: &[Finding]) -> Result<Vec<File>, Cancelled> {
    let (changed, behaviour) = view.yielding(|| report::outline(view.change, &view.options()))?;
    let mut files: BTreeMap<RepoPath, File> =
        changed.into_iter().map(|file| (file.path.clone(), changed_file(view.change, file))).collect();
    let is_news = |line: &Behaviour| findings.iter().all(|finding| !finding.message.contains(&line.message));
    for line in behaviour.into_iter().filter(is_news) {
        if let Some(file) = files.get_mut(&line.function.path) {
            add_remark(file, line);
        }
    }
    let mut gravest = BTreeMap::new();
    for finding in findings {
        let path = &finding.location.path;
        files.entry(path.clone()).or_insert_with(|| unchanged_file(view.change, path));
        let rank = gravest.entry(path).or_insert(None);
        *rank = finding.new.then_some(finding.severity).max(*rank);
    }
    let mut files = Vec::from_iter(files.into_values());
    files.sort_by_key(|file| Reverse(gravest.get(&file.path).copied()));
    Ok(files)
}

fn changed_file(change: &Change, file: FileChange) -> File {
    let function = |it: report::FunctionChange| Function {
        name: it.symbol.name,
        line: it.symbol.line,
        changes: it.changes,
        behaviour: Vec::new(),
    };
    File {
        digest: digest(change, file.old_path.as_ref().unwrap_or(&file.path), &file.path),
        path: file.path,
        old_path: file.old_path,
        status: Some(file.status),
        lines: file.lines,
        top_level: file.top_level,
        functions: file.functions.into_iter().map(function).collect(),
    }
}

fn unchanged_file(change: &Change, path: &RepoPath) -> File {
    let (digest, lines) = (digest(change, path, path), Default::default());
    File { path: path.clone(), old_path: None, status: None, digest, lines, top_level: false, functions: Vec::new() }
}

fn add_remark(file: &mut File, Behaviour { function, change, message, .. }: Behaviour) {
    let known = file.functions.iter().position(|it| it.line == function.line && it.name == function.name);
    let index = known.unwrap_or(file.functions.len());
    if known.is_none() {
        let (name, line) = (function.name, function.line);
        file.functions.push(Function { name, line, changes: Vec::new(), behaviour: Vec::new() });
    }
    file.functions[index].behaviour.push(Remark { change, message });
}

/// Of the texts where there are any, so that saving a buffer does not alter it.
fn digest(change: &Change, old_path: &str, path: &str) -> String {
    let diff = change.diff();
    let sides = [
        (change.baseline_text(old_path), diff.old.snapshot().id(old_path)),
        (change.new_text(path), diff.new.snapshot().id(path)),
    ];
    let ids = sides.map(|(text, id)| text.map(|text| ContentId::of_bytes(text.as_str().as_bytes())).or(id));
    format!("{:?}", ContentId::of_bytes(format!("{ids:?}").as_bytes()))
}
