//! The action that writes a contract from what a function does today.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::lsp_types::{self as lsp, CodeAction, CodeActionKind, Url};
use uphold_engine::report::{Edit, Location};
use uphold_engine::{Cancelled, Position, RepoPath};
use uphold_syntax::languages::{file_name, folder_of};

use super::{View, actions, lenses};

pub const KIND: CodeActionKind = CodeActionKind::new("refactor.protect");
const TITLE: &str = "Protect this function with a contract";
const FIRST_FILE: &str = "uphold.contract";

/// What an action that has no edit yet carries to `codeAction/resolve`.
#[derive(Serialize, Deserialize)]
pub struct Target {
    pub uri: Url,
    line: u32,
    /// That of the buffer, in which the line is counted.
    version: Option<i32>,
}

/// Writing the contract takes a check, so that is left for later where the client allows it.
pub fn offer(view: &View<'_>, path: &RepoPath, at: lsp::Position, is_automatic: bool) -> Option<CodeAction> {
    let line = at.line + 1;
    let name = uphold_suggest::protectable(view.change, path, Position { line, column: 1 })?;
    // Editors ask wherever the cursor rests, and would show a light bulb on every line.
    if is_automatic && name.line != line {
        return None;
    }
    let target = Target { uri: view.places.uri(path), line, version: version(view, path) };
    match view.places.setup.features.resolves_edits {
        true => Some(CodeAction {
            title: TITLE.into(),
            kind: Some(KIND),
            data: Some(json!(target)),
            ..CodeAction::default()
        }),
        false => (!is_automatic).then(|| action(view, path, &target)).flatten(),
    }
}

/// The action with its edit, or else why there is none. In a large repository this is slow, so it gives way to edits.
pub fn resolve(
    view: &View<'_>,
    path: &RepoPath,
    target: &Target,
) -> Result<Result<CodeAction, &'static str>, Cancelled> {
    if version(view, path) != target.version {
        return Ok(Err("The file has changed meanwhile, so Uphold wrote no contract. Protect the function again."));
    }
    let _working = view.places.setup.outbox.working("Trying a contract for the function".to_owned());
    let action = view.yielding(|| action(view, path, target))?;
    Ok(action.ok_or("Uphold has nothing to add to this function's contracts."))
}

fn version(view: &View<'_>, path: &RepoPath) -> Option<i32> {
    view.places.buffers.get(path).map(|buffer| buffer.document.version)
}

/// `None` when the function's contracts say everything already.
fn action(view: &View<'_>, path: &RepoPath, target: &Target) -> Option<CodeAction> {
    let contract = uphold_suggest::protect(view.change, path, Position { line: target.line, column: 1 })?.contract;
    let file = contract_file(view, path);
    let text = view.change.new_text(&file).unwrap_or_default();
    let end = text.position(text.as_str().len() as u32);
    let missing_breaks = 2usize.saturating_sub(text.as_str().chars().rev().take_while(|each| *each == '\n').count());
    let gap = if text.as_str().is_empty() { 0 } else { missing_breaks };
    let edit = Edit { location: Location::between(&file, end, end), text: "\n".repeat(gap) + &contract };
    let start = Position { line: end.line + gap as u32, column: 1 };
    let written = Location::between(&file, start, start);
    Some(CodeAction {
        command: lenses::show(view, &Location::file(path), "Show the contract", &[written]),
        ..actions::action(view, TITLE.into(), KIND, &[edit])
    })
}

/// The contract file in the nearest folder above some code, or else a new one at the root.
fn contract_file(view: &View<'_>, code: &str) -> RepoPath {
    let program = view.change.diff().new;
    let files = program.contract_files().iter().map(|&file| program.path(file));
    let above = files.filter(|path| folder_of(path).is_empty() || code.starts_with(&format!("{}/", folder_of(path))));
    let is_named_after_it =
        |path: &str| code.split(['/', '.']).any(|part| file_name(path).split('.').next() == Some(part));
    let nearest =
        above.min_by_key(|path| (Reverse(folder_of(path).len()), !is_named_after_it(path), *path != FIRST_FILE));
    nearest.cloned().unwrap_or_else(|| FIRST_FILE.into())
}
