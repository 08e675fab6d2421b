//! The state of one repository's analysis, and the steps that bring it up to date.

mod disk;
mod status;

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};

use uphold_engine::{Approval, Engine, Finding, Options, RepoPath};
use uphold_workspace::{DiskChanges, LiveTree};

use super::buffers::Buffers;
use super::diagnostics::Places;
use super::shown::Shown;
use super::view::{Current, View};
use super::{Baseline, Event, Needs, Next, Question, Reply, Setup};
use crate::outbox::{Outgoing, Working};
use crate::protocol::Status;

pub struct Checker {
    setup: Setup,
    /// For the watcher.
    events: mpsc::Sender<Event>,
    interrupt: Arc<AtomicBool>,
    engine: Engine,
    tree: Option<LiveTree>,
    buffers: Buffers,
    pending: Pending,
    baseline: Baseline,
    /// The digest of what the user approved.
    approved: Option<String>,
    current: Option<Current>,
    /// The approval covered the change when it was last checked whole.
    is_approved: bool,
    /// The last edit left a function half typed, so other files keep their diagnostics for now.
    is_half_typed: bool,
    shown: Shown,
    /// The last status that was sent, and the findings behind it.
    announced: Option<(Status, Vec<Finding>)>,
    indexing: Option<Working>,
    /// Why the disk could not be read. Trying again can be slow, so a keystroke is not reason enough.
    failure: Option<String>,
}

/// What the events ask for.
#[derive(Default)]
struct Pending {
    edited: BTreeSet<RepoPath>,
    closed: BTreeSet<RepoPath>,
    disk: DiskChanges,
    baselines: Vec<(Baseline, Option<Reply<()>>)>,
    restores: Vec<(RepoPath, Reply<()>)>,
    approvals: Vec<(Option<String>, Reply<()>)>,
    questions: Vec<Question>,
    /// Something has changed that lenses in other files may show.
    lenses: bool,
}

impl Checker {
    pub fn new(setup: Setup, events: mpsc::Sender<Event>, interrupt: Arc<AtomicBool>) -> Self {
        let configured = (setup.baseline != Baseline::default()).then(|| (setup.baseline.clone(), None));
        Checker {
            indexing: Some(setup.outbox.working(format!("Checking {}", setup.root.display()))),
            pending: Pending { baselines: configured.into_iter().collect(), ..Pending::default() },
            setup,
            events,
            interrupt,
            engine: uphold_review::engine(),
            tree: None,
            buffers: Buffers::default(),
            baseline: Baseline::default(),
            approved: None,
            current: None,
            is_approved: false,
            is_half_typed: false,
            shown: Shown::default(),
            announced: None,
            failure: None,
        }
    }

    /// Notes an event. The work is left to [`Checker::step`].
    pub fn take(&mut self, event: Event) {
        match &event {
            Event::Question(_) => {}
            Event::Edited(path, _) if self.buffers.get(path).is_some() => {}
            _ => self.failure = None,
        }
        self.pending.lenses |= matches!(event, Event::Disk(_));
        match event {
            Event::Edited(path, document) => {
                self.pending.lenses |= document.is_contract;
                self.buffers.set(path.clone(), document);
                self.pending.edited.insert(path);
            }
            Event::Saved(path) => _ = self.pending.disk.paths.insert(path),
            Event::Closed(path) => {
                self.buffers.close(&path);
                self.pending.edited.remove(&path);
                self.pending.disk.paths.insert(path.clone());
                self.pending.closed.insert(path);
            }
            Event::Disk(changes) => self.pending.disk.add(changes),
            Event::Baseline(revision, reply) => self.pending.baselines.push((revision, reply)),
            Event::Restore(path, reply) => self.pending.restores.push((path, reply)),
            Event::Approve(digest, reply) => self.pending.approvals.push((digest, reply)),
            Event::Question(question) => self.pending.questions.push(question),
            Event::Stop => {}
        }
    }

    /// Does the most urgent work.
    pub(super) fn step(&mut self) -> Next {
        match self.work() {
            _ if !self.pending.questions.is_empty() => Next::Now,
            next => next,
        }
    }

    fn work(&mut self) -> Next {
        if self.failure.is_none() {
            self.failure = self.read_disk().err().map(|error| error.to_string());
        }
        if let Some(cause) = self.failure.clone() {
            self.give_up(cause);
            return Next::AtEvent;
        }
        let (edited, closed) = (take(&mut self.pending.edited), take(&mut self.pending.closed));
        let fresh = self.fresh_change();
        let has_changed = fresh.is_some();
        // Freeing the change that this one replaces can wait until the diagnostics are out.
        let replaced = fresh.and_then(|fresh| self.current.replace(fresh));
        if has_changed || !closed.is_empty() {
            self.is_half_typed = false;
        }
        // An `unknown` in other files is toned down only while the broken file is open.
        if let Some(current) = self.current.as_mut().filter(|_| !closed.is_empty()) {
            current.report.take_if(|report| report.findings.iter().any(|it| it.new && it.kind == Finding::UNKNOWN));
        }
        let touched = Vec::from_iter(edited.union(&closed).cloned());
        if !touched.is_empty() {
            self.check_files(&touched);
            self.answer(Needs::Edits);
            // Edits that came meanwhile go first.
            return Next::AfterPause;
        }
        drop(replaced);
        self.answer(Needs::Edits);
        let is_wanted = !self.pending.approvals.is_empty()
            || self.pending.questions.iter().any(|question| question.needs == Needs::Report);
        if self.is_half_typed && !is_wanted && self.indexing.is_none() {
            self.answer(Needs::AllDiagnostics);
            return Next::AtEvent;
        }
        if !self.check_whole_change() {
            return Next::Now;
        }
        self.answer(Needs::Report);
        if self.approve() { Next::Now } else { Next::AtEvent }
    }

    /// Starts afresh after a panic, at the next event. The buffers and the baseline are kept.
    pub fn recover(&mut self) {
        (self.engine, self.current) = (uphold_review::engine(), None);
        self.pending.disk.everything = true;
        self.give_up("it met an internal error, which is in the server's log; it tries again at the next edit".into());
    }

    pub fn stop(mut self) {
        self.shown.clear(&self.setup.outbox);
        let status = Status::unchecked(self.setup.uri, &self.baseline.spelling, None);
        self.setup.outbox.send(Outgoing::Status(Box::new(status)));
    }

    fn give_up(&mut self, cause: String) {
        let problem = format!("Uphold cannot check {}: {cause}", self.setup.root.display());
        let baselines = self.pending.baselines.iter_mut().filter_map(|(_, reply)| reply.take());
        let restores = self.pending.restores.drain(..).map(|(_, reply)| reply);
        for reply in baselines.chain(restores).chain(self.pending.approvals.drain(..).map(|(_, reply)| reply)) {
            _ = reply.send(Err(problem.clone()));
        }
        self.pending.questions.clear();
        self.indexing = None;
        if self.announce(Status::unchecked(self.setup.uri.clone(), &self.baseline.spelling, Some(problem.clone())), &[])
        {
            tracing::error!("{problem}");
            self.setup.outbox.send(Outgoing::Warning(problem));
        }
        if let Some(current) = &mut self.current {
            current.report = None;
        }
    }

    /// Hands the engine the present state, unless that is the same as the last.
    fn fresh_change(&mut self) -> Option<Current> {
        let tree = self.tree.as_ref()?;
        let (snapshot, base) = (self.buffers.overlay(tree), tree.baseline().map(|baseline| baseline.commit.clone()));
        // A merge that begins or ends alters the baseline, and not its commit.
        let baseline = tree.baseline().map(|baseline| baseline.snapshot.clone());
        let has_baseline = |old: &Current| {
            old.base == base && old.baseline.iter().zip(&baseline).all(|(earlier, now)| now.has_same_entries(earlier))
        };
        if self.current.as_ref().is_some_and(|old| has_baseline(old) && old.snapshot.has_same_entries(&snapshot)) {
            return None;
        }
        let change = self.engine.change(baseline.as_ref(), &snapshot);
        tree.close_packs();
        Some(Current { base, baseline, snapshot, change, report: None })
    }

    fn check_files(&mut self, paths: &[RepoPath]) {
        let Some(current) = &self.current else { return };
        // A part of the change has another digest than the whole, so the whole check's answer stands in for it.
        let approval = if self.is_approved { Approval::Everything } else { Approval::Nothing };
        let mut checked;
        let report = match &current.report {
            Some(report) => report,
            None => {
                let is_provisional = self.indexing.is_some();
                checked = current.change.check(&Options {
                    paths,
                    approval,
                    is_provisional,
                    is_hasty: true,
                    ..Options::default()
                });
                let Ok(report) = &mut checked else { return };
                self.tree.iter_mut().for_each(|tree| tree.blame(&mut report.findings));
                report
            }
        };
        let places = Places { setup: &self.setup, buffers: &self.buffers, change: &current.change };
        self.is_half_typed = self.shown.update_files(paths, &report.findings, places);
    }

    /// Says whether it finished.
    fn check_whole_change(&mut self) -> bool {
        let (Some(current), Some(tree)) = (&mut self.current, &mut self.tree) else { return true };
        if current.report.is_some() {
            return true;
        }
        let approval = self.approved.clone().map_or(Approval::Nothing, Approval::Digest);
        let options = Options { approval, cancel: Some(&self.interrupt), ..Options::default() };
        let Ok(mut report) = current.change.check(&options) else { return false };
        tree.blame(&mut report.findings);
        let was_approved = self.is_approved;
        self.is_approved = self.approved.is_some() && self.approved == report.approval_digest;
        if was_approved && !self.is_approved && report.approval_digest.is_some() {
            self.setup.outbox.send(Outgoing::Warning(status::LAPSED.to_owned()));
        }
        let places = Places { setup: &self.setup, buffers: &self.buffers, change: &current.change };
        self.shown.update_all(&report.findings, places, |path| !tree.is_in_nested_repository(path));
        self.indexing = None;

        let (verdict, findings) = (report.verdict, current.report.insert(report).findings.clone());
        let status = self.status(verdict, &findings);
        if self.announce(status, &findings) | take(&mut self.pending.lenses) {
            self.setup.outbox.send(Outgoing::RefreshLenses);
        }
        self.setup.outbox.send(Outgoing::Changed(self.setup.uri.clone()));
        true
    }

    /// Sends the status unless the client knows all of this already, and says whether it did.
    fn announce(&mut self, status: Status, findings: &[Finding]) -> bool {
        let is_news = self.announced.as_ref().is_none_or(|(old, behind)| *old != status || behind != findings);
        if is_news {
            self.setup.outbox.send(Outgoing::Status(Box::new(status.clone())));
            self.announced = Some((status, findings.to_vec()));
        }
        is_news
    }

    fn answer(&mut self, checked: Needs) {
        let Some(current) = &self.current else { return };
        let view = View {
            change: &current.change,
            snapshot: &current.snapshot,
            shown: &self.shown,
            places: Places { setup: &self.setup, buffers: &self.buffers, change: &current.change },
            interrupt: &self.interrupt,
            is_approved: self.is_approved,
            current,
            baseline: &self.baseline.spelling,
        };
        self.pending.questions.retain_mut(|question| question.needs > checked || !(question.answer)(&view));
    }

    /// Says whether the change must be checked again.
    fn approve(&mut self) -> bool {
        let Some(current) = self.current.as_mut().filter(|_| !self.pending.approvals.is_empty()) else { return false };
        let digest = current.report.take().and_then(|report| report.approval_digest);
        for (wanted, reply) in self.pending.approvals.drain(..) {
            if wanted.is_none() || wanted == digest {
                self.approved.clone_from(&digest);
                _ = reply.send(Ok(()));
            } else {
                _ = reply.send(Err("what needs approval has changed since it was shown; review it again".into()));
            }
        }
        true
    }
}
