//! Runs the server on stdio, and ends it when the editor says so or is gone.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tower::ServiceExt;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::Request;

use crate::initialize;
use crate::input::Input;
use crate::output::Output;
use crate::server::Server;

/// Requests that wait for the analysis must leave room for the edits behind them.
const CONCURRENT_HANDLERS: usize = 256;
const PARENT_POLL: Duration = Duration::from_secs(2);
/// How long the end waits for a slow client to read a message that it has been sent.
const LAST_WRITE: Duration = Duration::from_secs(2);

/// Serves one editor on standard input and output.
pub fn serve() -> io::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(run())
}

async fn run() -> io::Result<ExitCode> {
    let (end, mut ended) = mpsc::unbounded_channel();
    let closed = end.clone();
    let (input, output) = (Input::start()?, Output::start(move || _ = closed.send(ExitCode::FAILURE))?);
    let notifier = output.notifier();
    let (service, socket) = LspService::build(|client| Server::new(client, notifier.clone()))
        .custom_method("uphold/review", Server::review)
        .custom_method("uphold/baselineText", Server::baseline_text)
        .finish();
    let (mut shut_down, diagnostics) = (false, notifier.clone());
    // tower-lsp goes on reading after `exit`, so the end is decided here.
    let service = service.map_request(move |request: Request| {
        match request.method() {
            "initialize" => {
                let editor = request.params().and_then(|params| params["processId"].as_u64()?.try_into().ok());
                let (end, gone) = (end.clone(), uphold_workspace::parent_is_gone(editor));
                tokio::spawn(async move {
                    while !gone() {
                        tokio::time::sleep(PARENT_POLL).await;
                    }
                    end.send(ExitCode::FAILURE)
                });
            }
            "shutdown" => shut_down = true,
            "exit" => {
                diagnostics.close();
                _ = end.send(if shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE });
            }
            _ => {}
        }
        mend(request)
    });
    let server = tower_lsp::Server::new(input, output, socket);
    let mut serving = std::pin::pin!(server.concurrency_level(CONCURRENT_HANDLERS).serve(service));
    let status = tokio::select! {
        () = &mut serving => ended.try_recv().unwrap_or(ExitCode::SUCCESS),
        Some(status) = ended.recv() => {
            // A client may send `exit` without waiting for the answer to `shutdown`, and still expects it.
            _ = tokio::time::timeout(Duration::from_millis(50), serving).await;
            status
        }
    };
    notifier.close();
    _ = tokio::time::timeout(LAST_WRITE, notifier.drain()).await;
    Ok(status)
}

/// Rewrites what the protocol allows and tower-lsp does not understand.
fn mend(request: Request) -> Request {
    let (method, id, mut params) = request.into_parts();
    match (&*method, &mut params) {
        ("shutdown" | "exit", _) => params = None,
        ("initialized" | "uphold/review", None | Some(Value::Null)) => params = Some(serde_json::json!({})),
        ("initialize", Some(params)) => initialize::mend(params),
        _ => {}
    }
    let mut request = Request::build(method);
    if let Some(id) = id {
        request = request.id(id);
    }
    if let Some(params) = params {
        request = request.params(params);
    }
    request.finish()
}
