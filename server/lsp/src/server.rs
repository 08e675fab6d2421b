//! The protocol's handlers.
//!
//! tower-lsp starts handlers in order and then interleaves them, so each one changes state, or queues its question to
//! the analysis, before its first `await`.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};
use uphold_engine::{Cancelled, RepoPath};

use crate::analysis::{
    Answer, Baseline, Event, Needs, View, actions, covered, diagnostics, lenses, named, patterns, protect,
};
use crate::capabilities::{self, Features};
use crate::contract::{self, ContractDocument};
use crate::document::Document;
use crate::outbox::{Outbox, Outgoing};
use crate::output::Notifier;
use crate::protocol::{self, Arguments, BaselineText, BaselineTextParams, InitializationOptions, Reviews};
use crate::workspace::{Documents, Workspace};

const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub struct Server {
    client: Client,
    notifier: Notifier,
    documents: Documents,
    workspace: OnceLock<Mutex<Workspace>>,
    registrations: OnceLock<Vec<Registration>>,
}

impl Server {
    pub fn new(client: Client, notifier: Notifier) -> Self {
        Server {
            client,
            notifier,
            documents: Documents::new(),
            workspace: OnceLock::new(),
            registrations: OnceLock::new(),
        }
    }

    fn workspace(&self) -> MutexGuard<'_, Workspace> {
        let workspace = self.workspace.get().expect("tower-lsp calls no handler before `initialize`");
        workspace.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks the analysis that holds a file. `None` when there is none.
    async fn ask_about<T: Send + 'static>(
        &self,
        uri: &Url,
        question: impl FnOnce(&View<'_>, &RepoPath) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let answer = (self.workspace().locate(uri))
            .map(|(analysis, path)| analysis.ask(Needs::Edits, move |view| question(view, &path)));
        Ok(gather(answer).await?.pop())
    }

    /// Like [`Self::ask_about`], for what must not hold up the diagnostics of an edit.
    async fn ask_at_leisure<T: Send + 'static>(
        &self,
        uri: &Url,
        needs: Needs,
        question: impl Fn(&View<'_>, &RepoPath) -> std::result::Result<T, Cancelled> + Send + 'static,
    ) -> Result<Option<T>> {
        let answer = (self.workspace().locate(uri))
            .map(|(analysis, path)| analysis.ask_yielding(needs, move |view| question(view, &path)));
        Ok(gather(answer).await?.pop())
    }

    /// Answers from the text of a contract file. Other files get nothing.
    fn in_contract<T>(&self, uri: &Url, answer: impl FnOnce(&ContractDocument<'_>) -> Option<T>) -> Result<Option<T>> {
        let Some(document) = self.documents.get(uri).filter(|document| document.is_contract) else { return Ok(None) };
        let encoding = self.workspace().features().encoding;
        catch_unwind(AssertUnwindSafe(|| answer(&ContractDocument::new(&document, encoding))))
            .map_err(|_| Error::internal_error())
    }

    pub async fn review(&self, arguments: Arguments) -> Result<Reviews> {
        let Arguments { root, files, .. } = arguments;
        let answers: Vec<_> = (self.workspace().select(root.as_ref()).into_iter())
            .map(|analysis| analysis.ask_yielding(Needs::Report, move |view| view.review(files)))
            .collect();
        Ok(Reviews { repositories: gather(answers).await?.into_iter().flatten().collect() })
    }

    async fn restore_file(&self, uri: Option<&Url>) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        let elsewhere = || Error::invalid_params("`uri` must be that of a file in a repository that is being checked");
        {
            let workspace = self.workspace();
            let (analysis, path) = uri.and_then(|uri| workspace.locate(uri)).ok_or_else(elsewhere)?;
            analysis.tell(Event::Restore(path, reply));
        }
        gather([answer]).await.map(drop)
    }

    pub async fn baseline_text(&self, params: BaselineTextParams) -> Result<BaselineText> {
        let text = self.ask_about(&params.uri, |view, path| view.baseline_text(path)).await?;
        Ok(BaselineText { text: text.flatten().map(|text| text.as_str().to_owned()) })
    }
}

impl Drop for Server {
    /// The analyses are about to withdraw their diagnostics, and nobody is left to read that.
    fn drop(&mut self) {
        self.notifier.close();
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let options = serde_json::from_value(params.initialization_options.unwrap_or_default());
        let (options, mistake): (Option<InitializationOptions>, _) = match options {
            Ok(options) => (options, None),
            Err(error) => (None, Some(format!("Uphold is using none of its initializationOptions: {error}."))),
        };
        let options = options.unwrap_or_default();
        let features = Features::negotiate(&params.capabilities, &options);
        let (capabilities, registrations) = capabilities::offer(&params.capabilities, features);
        let mut folders = uris(params.workspace_folders.unwrap_or_default());
        if folders.is_empty() {
            folders.extend(params.root_uri);
        }
        let outbox = Outbox::open(self.client.clone(), self.notifier.clone(), features);
        mistake.into_iter().for_each(|mistake| outbox.send(Outgoing::Warning(mistake)));
        let baseline = or_default_baseline(options.baseline.as_deref()).to_owned();
        self.workspace
            .get_or_init(|| Mutex::new(Workspace::new(features, outbox, baseline, options.choices, &folders)));
        self.registrations.get_or_init(|| registrations);
        let server_info = ServerInfo { name: "uphold".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult { capabilities, server_info: Some(server_info) })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.workspace().change_folders(&[], &[], &self.documents);
        if let Some(registrations) = self.registrations.get().filter(|all| !all.is_empty()).cloned() {
            let client = self.client.clone();
            tokio::spawn(async move { client.register_capability(registrations).await });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.workspace().change_folders(&uris(params.event.added), &uris(params.event.removed), &self.documents);
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Some(baseline) = params.settings["uphold"].get("baseline") {
            self.workspace().configure_baseline(or_default_baseline(baseline.as_str()));
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let document = Document::new(params.text_document);
        self.workspace().open(&document);
        self.documents.insert(document.uri.clone(), document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let Some(mut document) = self.documents.get_mut(&params.text_document.uri) else { return };
        let workspace = self.workspace();
        params.content_changes.iter().for_each(|change| document.apply(change, workspace.features().encoding));
        document.version = params.text_document.version;
        workspace.tell(&document, |path| Event::Edited(path, document.clone()));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some(document) = self.documents.get(&params.text_document.uri) {
            self.workspace().tell(&document, Event::Saved);
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some((_, document)) = self.documents.remove(&params.text_document.uri) {
            self.workspace().tell(&document, Event::Closed);
        }
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        let items = self.ask_about(&params.text_document.uri, |view, path| view.shown.diagnostics(path).to_vec());
        Ok(diagnostics::document_report(items.await?.unwrap_or_default(), params.previous_result_id).into())
    }

    async fn workspace_diagnostic(&self, params: WorkspaceDiagnosticParams) -> Result<WorkspaceDiagnosticReportResult> {
        let answers: Vec<_> = (self.workspace().select(None).into_iter())
            .map(|analysis| analysis.ask(Needs::AllDiagnostics, |view| view.shown.all()))
            .collect();
        let previous: HashMap<_, _> = params.previous_result_ids.into_iter().map(|id| (id.uri, id.value)).collect();
        Ok(diagnostics::workspace_report(gather(answers).await?.concat(), previous).into())
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (range, context) = (params.range, params.context);
        self.ask_about(&params.text_document.uri, move |view, path| actions::at(view, path, range, &context)).await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        let target = action.data.clone().and_then(|data| serde_json::from_value::<protect::Target>(data).ok());
        let Some(target) = target else { return Ok(action) };
        let uri = target.uri.clone();
        let resolve = move |view: &View<'_>, path: &RepoPath| protect::resolve(view, path, &target);
        match self.ask_at_leisure(&uri, Needs::Edits, resolve).await? {
            Some(Ok(resolved)) => return Ok(resolved),
            Some(Err(reason)) => self.client.show_message(MessageType::INFO, reason).await,
            None => {}
        }
        Ok(action)
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let in_contract = self.in_contract(&text_document.uri, |file| Some(file.offset(position)))?;
        let hover = move |view: &View<'_>, path: &RepoPath| match in_contract {
            Some(offset) => patterns::hover(view, path, offset),
            None => covered::hover(view, path, position),
        };
        Ok(self.ask_at_leisure(&text_document.uri, Needs::Edits, hover).await?.flatten())
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.ask_at_leisure(&params.text_document.uri, Needs::AllDiagnostics, lenses::of).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        let Some(offset) = self.in_contract(&text_document.uri, |file| Some(file.offset(position)))? else {
            return Ok(None);
        };
        let found =
            self.ask_about(&text_document.uri, move |view, path| named::definitions(view, path, offset)).await?;
        Ok(found.map(GotoDefinitionResponse::Array))
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position;
        let Some(offset) = self.in_contract(&text_document.uri, |file| Some(file.offset(position)))? else {
            return Ok(None);
        };
        let find = move |view: &View<'_>, path: &RepoPath| patterns::references(view, path, offset);
        self.ask_at_leisure(&text_document.uri, Needs::Edits, find).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let arguments: Arguments = match params.arguments.into_iter().next() {
            None | Some(Value::Null) => Arguments::default(),
            Some(argument) => serde_json::from_value(argument).map_err(|_| {
                Error::invalid_params("the argument must be an object, whose `root`, `revision` and `digest` are text")
            })?,
        };
        let event: &(dyn Fn(_) -> Event + Sync) = match params.command.as_str() {
            protocol::SET_BASELINE => &|reply| {
                Event::Baseline(Baseline::chosen(or_default_baseline(arguments.revision.as_deref())), Some(reply))
            },
            protocol::APPROVE => &|reply| Event::Approve(arguments.digest.clone(), reply),
            protocol::RESTORE_FILE => return self.restore_file(arguments.uri.as_ref()).await.map(|()| None),
            other => return Err(Error::invalid_params(format!("Uphold has no command `{other}`"))),
        };
        let answers: Vec<_> = (self.workspace().select(arguments.root.as_ref()).into_iter())
            .map(|analysis| {
                let (reply, answer) = oneshot::channel();
                analysis.tell(event(reply));
                answer
            })
            .collect();
        if answers.is_empty() {
            return Err(failed("no repository is being checked there; open a folder or a file of one".into()));
        }
        gather(answers).await.map(|_| None)
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let TextDocumentPositionParams { text_document: TextDocumentIdentifier { uri }, position } =
            params.text_document_position;
        let items = match self.in_contract(&uri, |file| contract::completion::at(file, position))? {
            Some(contract::completion::Wanted::Words(items)) => Some(items),
            Some(contract::completion::Wanted::Paths(typed)) => {
                self.ask_about(&uri, move |view, path| typed.complete(path, view.snapshot)).await?
            }
            Some(contract::completion::Wanted::Names(mut items, typed)) => {
                let names = self.ask_about(&uri, move |view, path| named::complete(view, path, &typed)).await?;
                let (names, is_complete) = names.unwrap_or((Vec::new(), true));
                items.extend(names);
                if !is_complete {
                    return Ok(Some(CompletionList { is_incomplete: true, items }.into()));
                }
                Some(items)
            }
            None => None,
        };
        Ok(items.map(CompletionResponse::Array))
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.in_contract(&params.text_document.uri, |file| contract::symbols::of(file).map(Into::into))
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.in_contract(&params.text_document.uri, |file| file.format())
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.in_contract(&params.text_document.uri, |file| contract::tokens::of(file).map(Into::into))
    }
}

async fn gather<T>(answers: impl IntoIterator<Item = Answer<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for answer in answers {
        let lost = |_| failed("Uphold could not check this repository; its log has the cause".into());
        values.push(answer.await.map_err(lost)?.map_err(failed)?);
    }
    Ok(values)
}

fn failed(message: String) -> Error {
    Error { code: REQUEST_FAILED, message: message.into(), data: None }
}

fn uris(folders: Vec<WorkspaceFolder>) -> Vec<Url> {
    folders.into_iter().map(|folder| folder.uri).collect()
}

fn or_default_baseline(revision: Option<&str>) -> &str {
    revision.map(str::trim).filter(|revision| !revision.is_empty()).unwrap_or(protocol::DEFAULT_BASELINE)
}
