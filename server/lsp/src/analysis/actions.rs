//! Code actions: the engine's fixes, a waiver, and all of a file's fixes at once.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::json;
use tower_lsp::lsp_types::*;
use uphold_engine::report::{Edit, Fix, FixKind};
use uphold_engine::{Finding, RepoPath, Text};

use super::{View, protect, waiver};
use crate::capabilities::FIX_ALL;
use crate::document::with_line_ends;
use crate::protocol::{RESTORE_FILE, WAIVE, Waiver};

/// Stands for the reason where the client cannot ask for one.
const REASON_PLACEHOLDER: &str = "TODO: give the reason";

/// The actions for the findings on the lines of `range`, of the kinds that the client wants.
pub fn at(view: &View<'_>, path: &RepoPath, range: Range, context: &CodeActionContext) -> CodeActionResponse {
    let only = context.only.as_deref();
    let is_asked_for = |kind: &CodeActionKind| {
        let is_within =
            |wanted: &CodeActionKind| format!("{}.", kind.as_str()).starts_with(&format!("{}.", wanted.as_str()));
        only.map(|only| only.iter().any(is_within))
    };
    let mut actions = Vec::new();
    if is_asked_for(&CodeActionKind::QUICKFIX) != Some(false) {
        actions.extend(restore_file(view, path));
        actions.extend(quick_fixes(view, path, range));
    }
    // A function that has just been broken is not one to hold others to.
    if is_asked_for(&protect::KIND) != Some(false) && actions.is_empty() {
        let is_automatic = context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
        actions.extend(protect::offer(view, path, range.start, is_automatic));
    }
    if is_asked_for(&FIX_ALL) == Some(true) {
        // This kind runs on save, where restoring code would undo what the user meant to do.
        let new = view.shown.findings(path).iter().filter(|finding| finding.new);
        let rewrites = new.filter_map(|finding| finding.fixes.iter().find(|fix| fix.kind == FixKind::Rewrite));
        let edits = merge(rewrites).0;
        actions.extend((!edits.is_empty()).then(|| action(view, "Apply the contracts' fixes".into(), FIX_ALL, &edits)));
    }
    actions.into_iter().map(CodeActionOrCommand::CodeAction).collect()
}

fn quick_fixes(view: &View<'_>, path: &RepoPath, range: Range) -> Vec<CodeAction> {
    let (mut actions, mut waivers) = (Vec::<CodeAction>::new(), Vec::new());
    let (mut first_fixes, mut elsewhere) = (Vec::new(), Vec::new());
    for (finding, diagnostic) in view.shown.findings(path).iter().zip(view.shown.diagnostics(path)) {
        let is_here = touches(range, diagnostic.range.start.line..=diagnostic.range.end.line);
        if !is_here && !gap(view, finding).is_some_and(|lines| touches(range, lines)) {
            elsewhere.push(finding);
            continue;
        }
        let (fixes, diagnostics) = (view.change.fixes(finding), Some(vec![diagnostic.clone()]));
        for (rank, fix) in fixes.iter().enumerate() {
            let action = action(view, fix.title.clone(), CodeActionKind::QUICKFIX, &fix.edits);
            if !actions.iter().any(|other| other.edit == action.edit) {
                actions.push(CodeAction { diagnostics: diagnostics.clone(), is_preferred: Some(rank == 0), ..action });
            }
        }
        first_fixes.extend(fixes.into_iter().next().filter(|_| finding.new));
        waivers
            .extend(is_here.then(|| waive(view, finding)).flatten().map(|action| CodeAction { diagnostics, ..action }));
    }
    if !actions.is_empty() {
        actions.extend(fix_all(view, first_fixes, &elsewhere));
    }
    waivers.dedup_by(|a, b| a.title == b.title);
    actions.extend(waivers);
    actions
}

fn touches(range: Range, lines: RangeInclusive<u32>) -> bool {
    *lines.start() <= range.end.line && range.start.line <= *lines.end()
}

/// The lines on either side of where a finding's lost code was, counted from 0.
fn gap(view: &View<'_>, finding: &Finding) -> Option<RangeInclusive<u32>> {
    let (diff, removed) = (view.change.diff(), finding.removed.as_ref()?);
    let place = diff.where_it_was(diff.old.file(&removed.path)?, removed.line);
    let text = view.change.new_text(&place.path).filter(|_| place.path == finding.location.path)?;
    // A diff may as well take the closing line and the blank ones from the block above.
    let may_be_above = |line: &str| line.trim().is_empty() || removed.text.lines().last() == Some(line);
    let below = (place.line..=text.line_count()).find(|&line| !may_be_above(text.line(line))).unwrap_or(place.line);
    Some(place.line.saturating_sub(2)..=below.saturating_sub(1))
}

fn restore_file(view: &View<'_>, path: &RepoPath) -> Option<CodeAction> {
    let diff = view.change.diff();
    diff.old.file(path).filter(|&old| diff.new.file(path).is_none() && diff.new_file(old).is_none())?;
    let title = format!("Restore {path} from the baseline");
    let command = Command::new(title.clone(), RESTORE_FILE.into(), Some(vec![json!({"uri": view.places.uri(path)})]));
    Some(CodeAction { title, kind: Some(CodeActionKind::QUICKFIX), command: Some(command), ..CodeAction::default() })
}

fn fix_all(view: &View<'_>, mut fixes: Vec<Fix>, others: &[&Finding]) -> Option<CodeAction> {
    for finding in others.iter().filter(|finding| finding.new) {
        // Each of these can cost a check, and a waiting edit makes the answer useless.
        if view.is_interrupted() {
            return None;
        }
        fixes.extend(finding.fixes.first().cloned().or_else(|| view.change.fixes(finding).into_iter().next()));
    }
    let (edits, count) = merge(&fixes);
    (count > 1)
        .then(|| action(view, format!("Apply all {count} fixes for this file"), CodeActionKind::QUICKFIX, &edits))
}

/// The edits of the fixes that touch no earlier one, and how many fixes those are.
fn merge<'a>(fixes: impl IntoIterator<Item = &'a Fix>) -> (Vec<Edit>, usize) {
    let touch = |Edit { location: a, .. }: &Edit, Edit { location: b, .. }: &Edit| {
        a.path == b.path && (a.start() == b.start() || (a.start() < b.end() && b.start() < a.end()))
    };
    let (mut edits, mut count) = (Vec::<Edit>::new(), 0);
    for fix in fixes {
        if !fix.edits.iter().any(|edit| edits.iter().any(|earlier| touch(edit, earlier))) {
            edits.extend(fix.edits.iter().cloned());
            count += 1;
        }
    }
    (edits, count)
}

fn waive(view: &View<'_>, finding: &Finding) -> Option<CodeAction> {
    let waiver::Comment { location, before, after } = waiver::comment_for(finding, view.change)?;
    let title = format!("Waive {} with a reason", finding.rule);
    if !view.places.setup.features.prompts_for_reason || refusal(view, &location.path).is_some() {
        let text = [&before, REASON_PLACEHOLDER, &after].concat();
        return Some(action(view, title, CodeActionKind::QUICKFIX, &[Edit { location, text }]));
    }
    let after = with_line_ends(&after, &view.snapshot.read(&location.path).ok()?);
    let waiver =
        Waiver { uri: view.places.uri(&location.path), position: view.places.range(&location).start, before, after };
    let command = Command::new(title.clone(), WAIVE.into(), Some(vec![json!(waiver)]));
    Some(CodeAction { title, kind: Some(CodeActionKind::QUICKFIX), command: Some(command), ..CodeAction::default() })
}

pub fn action(view: &View<'_>, title: String, kind: CodeActionKind, edits: &[Edit]) -> CodeAction {
    let disabled = edits.iter().find_map(|edit| refusal(view, &edit.location.path));
    let edit = disabled.is_none().then(|| workspace_edit(view, edits));
    CodeAction { title, kind: Some(kind), edit, disabled, ..CodeAction::default() }
}

/// A file that did not decode exactly has lost bytes, and an edit would have the editor save it so.
fn refusal(view: &View<'_>, path: &RepoPath) -> Option<CodeActionDisabled> {
    let is_lossy = view.change.new_text(path)?.encoding().is_none();
    is_lossy.then(|| CodeActionDisabled { reason: format!("cannot edit {path}: {}", Text::NOT_EXACT) })
}

fn workspace_edit(view: &View<'_>, edits: &[Edit]) -> WorkspaceEdit {
    let mut files: BTreeMap<&RepoPath, Vec<TextEdit>> = BTreeMap::new();
    for Edit { location, text } in edits {
        let text = with_line_ends(text, &view.snapshot.read(&location.path).unwrap_or_default());
        files.entry(&location.path).or_default().push(TextEdit::new(view.places.range(location), text));
    }
    if !view.places.setup.features.versioned_edits {
        return WorkspaceEdit::new(files.into_iter().map(|(path, edits)| (view.places.uri(path), edits)).collect());
    }
    let mut operations = Vec::new();
    for (path, edits) in files {
        let (uri, buffer) = (view.places.uri(path), view.places.buffers.get(path));
        if view.snapshot.id(path).is_none() && buffer.is_none() {
            let create = CreateFile { uri: uri.clone(), options: None, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
        }
        let text_document =
            OptionalVersionedTextDocumentIdentifier { uri, version: buffer.map(|it| it.document.version) };
        let edits = edits.into_iter().map(OneOf::Left).collect();
        operations.push(DocumentChangeOperation::Edit(TextDocumentEdit { text_document, edits }));
    }
    WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() }
}
