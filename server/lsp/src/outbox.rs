//! Carries messages from the analysis threads to the client, without making those threads wait.

use tokio::sync::{mpsc, oneshot};
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::{Progress, PublishDiagnostics};
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use crate::capabilities::Features;
use crate::output::Notifier;
use crate::protocol::{Changed, Status};

#[derive(Clone)]
pub struct Outbox {
    queue: mpsc::UnboundedSender<Outgoing>,
    /// `None` when the client pulls diagnostics.
    diagnostics: Option<Notifier>,
}

pub enum Outgoing {
    /// Diagnostics changed in files that were not edited, which a client that pulls them cannot know.
    Refresh,
    RefreshLenses,
    Status(Box<Status>),
    /// In the repository with this root.
    Changed(Url),
    Warning(String),
    Working {
        message: String,
        done: oneshot::Receiver<()>,
    },
}

/// Progress is shown until this is dropped.
pub type Working = oneshot::Sender<()>;

impl Outbox {
    /// Starts delivering. What the client has no use for is dropped.
    pub fn open(client: Client, notifier: Notifier, features: Features) -> Self {
        let (queue, receiver) = mpsc::unbounded_channel();
        tokio::spawn(deliver(client, features, receiver));
        Outbox { queue, diagnostics: Some(notifier).filter(|_| !features.pulls_diagnostics) }
    }

    #[cfg(test)]
    pub fn closed() -> Self {
        Outbox { queue: mpsc::unbounded_channel().0, diagnostics: None }
    }

    /// Someone is waiting for these, so they go ahead of the queue.
    pub fn publish(&self, params: PublishDiagnosticsParams) {
        if let Some(notifier) = &self.diagnostics {
            notifier.notify::<PublishDiagnostics>(params);
        }
    }

    pub fn send(&self, message: Outgoing) {
        // This fails only while the server ends.
        _ = self.queue.send(message);
    }

    pub fn working(&self, message: String) -> Working {
        let (working, done) = oneshot::channel();
        self.send(Outgoing::Working { message, done });
        working
    }
}

/// Requests get tasks of their own, so that a client that never answers holds nothing up.
async fn deliver(client: Client, features: Features, mut receiver: mpsc::UnboundedReceiver<Outgoing>) {
    while let Some(message) = receiver.recv().await {
        match message {
            Outgoing::Refresh if features.pulls_diagnostics && features.refreshes_diagnostics => {
                let client = client.clone();
                tokio::spawn(async move { client.workspace_diagnostic_refresh().await });
            }
            Outgoing::RefreshLenses if features.refreshes_lenses => {
                let client = client.clone();
                tokio::spawn(async move { client.code_lens_refresh().await });
            }
            Outgoing::Status(status) if features.status_notifications => {
                client.send_notification::<Status>(serde_json::json!(status)).await;
            }
            Outgoing::Changed(root) if features.change_notifications => {
                client.send_notification::<Changed>(serde_json::json!({ "root": root })).await;
            }
            Outgoing::Warning(message) => client.show_message(MessageType::WARNING, message).await,
            Outgoing::Working { message, done } if features.progress => {
                tokio::spawn(show_progress(client.clone(), message, done));
            }
            _ => {}
        }
    }
}

async fn show_progress(client: Client, message: String, done: oneshot::Receiver<()>) {
    let token = NumberOrString::String(format!("uphold/{}", client.next_request_id()));
    let create = WorkDoneProgressCreateParams { token: token.clone() };
    if client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
        return;
    }
    let report = |value| {
        let params = ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(value) };
        client.send_notification::<Progress>(params)
    };
    let begin = WorkDoneProgressBegin { title: "Uphold".into(), message: Some(message), ..Default::default() };
    report(WorkDoneProgress::Begin(begin)).await;
    _ = done.await;
    report(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
}
