//! One repository's analysis, on a thread of its own.
//!
//! The thread takes all waiting events, checks the edited files and publishes them, and only then checks the whole
//! change. The next edit cancels that last step.

pub mod actions;
mod baseline;
mod buffers;
mod checker;
pub mod covered;
pub mod diagnostics;
mod files;
mod half_typed;
pub mod lenses;
pub mod named;
pub mod patterns;
mod progress;
pub mod protect;
mod shown;
mod view;
mod waiver;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

pub use baseline::Baseline;
use checker::Checker;
use tokio::sync::oneshot;
use tower_lsp::lsp_types::Url;
use uphold_engine::{Cancelled, RepoPath};
use uphold_workspace::DiskChanges;
pub use view::View;

use crate::capabilities::Features;
use crate::document::Document;
use crate::outbox::Outbox;

/// An error is a message for the user.
pub type Answer<T> = oneshot::Receiver<Result<T, String>>;
pub type Reply<T> = oneshot::Sender<Result<T, String>>;

pub struct Setup {
    pub root: PathBuf,
    /// The root as the client spells it.
    pub uri: Url,
    pub features: Features,
    pub outbox: Outbox,
    pub baseline: Baseline,
}

pub enum Event {
    /// A document was opened or changed.
    Edited(RepoPath, Document),
    Saved(RepoPath),
    Closed(RepoPath),
    Disk(DiskChanges),
    Baseline(Baseline, Option<Reply<()>>),
    /// Writes a deleted file back.
    Restore(RepoPath, Reply<()>),
    /// Approves what has this digest, or whatever awaits approval now.
    Approve(Option<String>, Reply<()>),
    Question(Question),
    Stop,
}

/// How much must be checked before a question is answered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// The files that were edited before it was asked.
    Edits,
    /// Whatever a client that has diagnostics pushed would get.
    AllDiagnostics,
    /// The whole change as it is now, even while a function is half typed.
    Report,
}

pub struct Question {
    needs: Needs,
    /// Says whether it has answered. If not, an edit got in its way, and it is asked again after that.
    answer: Box<dyn FnMut(&View<'_>) -> bool + Send>,
}

/// The thread ends, and clears its diagnostics, when this is dropped.
pub struct Analysis {
    events: mpsc::Sender<Event>,
    /// Set when an event should not wait for the whole check.
    interrupt: Arc<AtomicBool>,
}

impl Analysis {
    pub fn start(setup: Setup) -> io::Result<Analysis> {
        let ((events, inbox), interrupt) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let analysis = Analysis { events: events.clone(), interrupt: interrupt.clone() };
        let work = move || run(Checker::new(setup, events, interrupt.clone()), &inbox, &interrupt);
        thread::Builder::new().name("analysis".into()).stack_size(uphold_db::parallel::stack_size()).spawn(work)?;
        Ok(analysis)
    }

    pub fn tell(&self, event: Event) {
        let is_urgent = !matches!(event, Event::Question(_) | Event::Saved(_));
        _ = self.events.send(event);
        // The thread clears the flag before it takes events, so in this order no interruption is lost.
        self.interrupt.fetch_or(is_urgent, Ordering::SeqCst);
    }

    /// Queues a question behind the events so far.
    pub fn ask<T: Send + 'static>(
        &self,
        needs: Needs,
        question: impl FnOnce(&View<'_>) -> T + Send + 'static,
    ) -> Answer<T> {
        let mut question = Some(question);
        self.ask_yielding(needs, move |view| question.take().map(|question| question(view)).ok_or(Cancelled))
    }

    /// Queues a question that gives way to edits, and starts again once they have been checked.
    pub fn ask_yielding<T: Send + 'static>(
        &self,
        needs: Needs,
        mut question: impl FnMut(&View<'_>) -> Result<T, Cancelled> + Send + 'static,
    ) -> Answer<T> {
        let (reply, answer) = oneshot::channel();
        let mut waiting = Some(reply);
        let respond = move |view: &View<'_>| {
            // Editors cancel most questions, by typing on.
            if let Some(reply) = waiting.take().filter(|reply| !reply.is_closed()) {
                match question(view) {
                    Ok(value) => _ = reply.send(Ok(value)),
                    Err(Cancelled) => waiting = Some(reply),
                }
            }
            waiting.is_none()
        };
        self.tell(Event::Question(Question { needs, answer: Box::new(respond) }));
        answer
    }
}

impl Drop for Analysis {
    fn drop(&mut self) {
        self.tell(Event::Stop);
    }
}

/// When the checker takes its next step, unless an event comes first.
enum Next {
    Now,
    /// The pause leaves the cores to the threads that deliver what was just found.
    AfterPause,
    AtEvent,
}

const PAUSE: Duration = Duration::from_millis(5);

fn run(mut checker: Checker, inbox: &mpsc::Receiver<Event>, interrupt: &AtomicBool) {
    let mut next = Next::Now;
    loop {
        let first = match next {
            Next::Now => None,
            Next::AfterPause => inbox.recv_timeout(PAUSE).ok(),
            Next::AtEvent => inbox.recv().ok(),
        };
        interrupt.store(false, Ordering::SeqCst);
        for event in first.into_iter().chain(inbox.try_iter()) {
            if matches!(event, Event::Stop) {
                return checker.stop();
            }
            checker.take(event);
        }
        next = catch_unwind(AssertUnwindSafe(|| checker.step())).unwrap_or_else(|_| {
            checker.recover();
            Next::AtEvent
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_loses_one_answer_and_no_buffer() {
        let folder = tempfile::tempdir().unwrap();
        let (root, uri) = (folder.path().to_owned(), Url::from_file_path(folder.path()).unwrap());
        let (features, outbox, baseline) = (Features::default(), Outbox::closed(), Baseline::default());
        let analysis = Analysis::start(Setup { root, uri: uri.clone(), features, outbox, baseline }).unwrap();
        let document = Document { uri, version: 1, rope: "x = 1\n".into(), path: None, is_contract: false };
        analysis.tell(Event::Edited("a.py".into(), document));

        assert!(analysis.ask::<()>(Needs::Edits, |_| panic!("on purpose")).blocking_recv().is_err());
        let text = analysis.ask(Needs::Report, |view| view.change.new_text("a.py").unwrap());
        assert_eq!(text.blocking_recv().unwrap().unwrap().as_str(), "x = 1\n");
    }
}
