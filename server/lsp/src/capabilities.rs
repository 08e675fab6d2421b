//! What the client can do, and what the server offers it.

use serde_json::{Value, json};
use tower_lsp::lsp_types::*;

use crate::analysis::protect;
use crate::contract;
use crate::position::Encoding;
use crate::protocol::{self, Delivery, InitializationOptions};

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.uphold");

#[derive(Debug, Clone, Copy, Default)]
pub struct Features {
    pub encoding: Encoding,
    pub pulls_diagnostics: bool,
    pub refreshes_diagnostics: bool,
    pub progress: bool,
    pub versioned_edits: bool,
    pub status_notifications: bool,
    pub change_notifications: bool,
    pub prompts_for_reason: bool,
    pub shows_locations: bool,
    pub refreshes_lenses: bool,
    pub resolves_edits: bool,
}

impl Features {
    pub fn negotiate(client: &ClientCapabilities, options: &InitializationOptions) -> Self {
        let workspace = client.workspace.as_ref();
        let can_pull = client.text_document.as_ref().is_some_and(|text| text.diagnostic.is_some());
        let actions = client.text_document.as_ref().and_then(|text| text.code_action.as_ref());
        let resolved = actions.and_then(|actions| actions.resolve_support.as_ref());
        Features {
            encoding: Encoding::choose(client.general.as_ref().and_then(|each| each.position_encodings.as_deref())),
            pulls_diagnostics: options.diagnostics.map_or(can_pull, |delivery| delivery == Delivery::Pull),
            refreshes_diagnostics: workspace.and_then(|each| each.diagnostic.as_ref()?.refresh_support) == Some(true),
            progress: client.window.as_ref().and_then(|window| window.work_done_progress) == Some(true),
            versioned_edits: workspace.and_then(|each| each.workspace_edit.as_ref()?.document_changes) == Some(true),
            status_notifications: options.status_notifications,
            change_notifications: options.change_notifications,
            prompts_for_reason: options.prompts_for_reason,
            shows_locations: options.shows_locations,
            refreshes_lenses: workspace.and_then(|each| each.code_lens.as_ref()?.refresh_support) == Some(true),
            resolves_edits: resolved.is_some_and(|support| support.properties.iter().any(|name| name == "edit")),
        }
    }
}

/// The capabilities to announce at once, and those to register after `initialized`.
pub fn offer(client: &ClientCapabilities, features: Features) -> (ServerCapabilities, Vec<Registration>) {
    let mut capabilities = for_every_file(features);
    let mut registrations = Vec::new();
    // Only a registration can limit a feature to contract files. Without one, an editor takes Uphold for a second
    // formatter of every language.
    let text = serde_json::to_value(&client.text_document).unwrap_or_default();
    let mut announce = |feature: &str, mut options: Value| {
        let dynamic = text[feature]["dynamicRegistration"] == true;
        if dynamic {
            options["documentSelector"] = json!([{ "language": "contract" }, { "pattern": "**/*.contract" }]);
            let method = format!("textDocument/{feature}");
            registrations.push(Registration { id: method.clone(), method, register_options: Some(options) });
        }
        !dynamic
    };
    let completion =
        CompletionOptions { trigger_characters: Some(vec!["\"".into(), "/".into()]), ..Default::default() };
    let tokens = SemanticTokensOptions {
        legend: contract::tokens::legend(),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    capabilities.document_formatting_provider = announce("formatting", json!({})).then_some(OneOf::Left(true));
    capabilities.document_symbol_provider = announce("documentSymbol", json!({})).then_some(OneOf::Left(true));
    capabilities.definition_provider = announce("definition", json!({})).then_some(OneOf::Left(true));
    capabilities.references_provider = announce("references", json!({})).then_some(OneOf::Left(true));
    capabilities.completion_provider = announce("completion", json!(completion)).then_some(completion);
    capabilities.semantic_tokens_provider = announce("semanticTokens", json!(tokens)).then_some(tokens.into());
    (capabilities, registrations)
}

fn for_every_file(features: Features) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(features.encoding.kind()),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        })),
        diagnostic_provider: features.pulls_diagnostics.then(|| {
            DiagnosticServerCapabilities::Options(DiagnosticOptions {
                identifier: Some("uphold".into()),
                inter_file_dependencies: true,
                workspace_diagnostics: true,
                ..Default::default()
            })
        }),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, FIX_ALL, protect::KIND]),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        hover_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![protocol::SET_BASELINE.into(), protocol::APPROVE.into(), protocol::RESTORE_FILE.into()],
            ..Default::default()
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        ..Default::default()
    }
}
