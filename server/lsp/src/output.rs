//! Standard output, on a thread of its own.
//!
//! Tokio's goes to another thread and back for a message's header, and again for its body, which a keystroke feels.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, ready};
use std::{mem, thread};

use serde::Serialize;
use tokio::io::AsyncWrite;
use tokio::sync::oneshot;
use tower_lsp::lsp_types::notification::Notification;

/// Whole messages, and who waits for them to be written.
type Batch = (Vec<u8>, Option<oneshot::Sender<()>>);

pub struct Output {
    unflushed: Vec<u8>,
    batches: mpsc::Sender<Batch>,
    /// Tells when the last batch has been written.
    flushing: Option<oneshot::Receiver<()>>,
}

impl Output {
    /// Calls `on_closed` when nobody reads any more. Writing never fails, because tower-lsp would panic.
    pub fn start(on_closed: impl Fn() + Send + 'static) -> io::Result<Output> {
        let (batches, queue) = mpsc::channel();
        let output = Output { unflushed: Vec::new(), batches, flushing: None };
        thread::Builder::new().name("output".into()).spawn(move || {
            for (bytes, done) in queue {
                let mut stdout = io::stdout().lock();
                if stdout.write_all(&bytes).and_then(|()| stdout.flush()).is_err() {
                    on_closed();
                }
                _ = done.map(|done| done.send(()));
            }
        })?;
        Ok(output)
    }

    pub fn notifier(&self) -> Notifier {
        Notifier { batches: self.batches.clone(), is_closed: Arc::default() }
    }
}

/// Sends notifications from any thread without waking tower-lsp's. They can overtake what it has yet to send.
#[derive(Clone)]
pub struct Notifier {
    batches: mpsc::Sender<Batch>,
    is_closed: Arc<AtomicBool>,
}

impl Notifier {
    /// Silences this one and its clones.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
    }

    /// Waits until all that was sent has been written.
    pub async fn drain(&self) {
        let (done, written) = oneshot::channel();
        _ = self.batches.send((Vec::new(), Some(done)));
        _ = written.await;
    }

    pub fn notify<N: Notification>(&self, params: N::Params) {
        #[derive(Serialize)]
        struct Message<P> {
            jsonrpc: &'static str,
            method: &'static str,
            params: P,
        }
        match serde_json::to_string(&Message { jsonrpc: "2.0", method: N::METHOD, params }) {
            Ok(_) if self.is_closed.load(Ordering::SeqCst) => {}
            Ok(body) => _ = self.batches.send((frame(&body).into_bytes(), None)),
            Err(error) => tracing::error!("cannot send {}: {error}", N::METHOD),
        }
    }
}

pub fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

impl AsyncWrite for Output {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.unflushed.extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        loop {
            if let Some(flushing) = &mut self.flushing {
                _ = ready!(Pin::new(flushing).poll(task));
                self.flushing = None;
            }
            if self.unflushed.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let ((done, flushing), bytes) = (oneshot::channel(), mem::take(&mut self.unflushed));
            _ = self.batches.send((bytes, Some(done)));
            self.flushing = Some(flushing);
        }
    }

    fn poll_shutdown(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(task)
    }
}
