//! Standard output, on a thread of its own.
//!
//! Tokio's goes to another thread and back for a message's header, and again for its body, which a keystroke feels.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll, ready};
use std::{mem, thread};

use tokio::io::AsyncWrite;
use tokio::sync::oneshot;

pub struct Output {
    unflushed: Vec<u8>,
    batches: mpsc::Sender<(Vec<u8>, oneshot::Sender<()>)>,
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
                _ = done.send(());
            }
        })?;
        Ok(output)
    }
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
            _ = self.batches.send((bytes, done));
            self.flushing = Some(flushing);
        }
    }

    fn poll_shutdown(self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(task)
    }
}
