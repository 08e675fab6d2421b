//! Runs a command in a scratch copy of any state, the work tree too.

use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use uphold_engine::{RepoPath, Snapshot};

use super::Shell;
use super::process::{self, Interruption, ProcessGroup};
use super::scratch::Scratch;
use super::stream::Stream;
use crate::States;

const POLL: Duration = Duration::from_millis(5);

/// A command must not reach this repository's index through the variables that git sets for a hook.
const HOOK_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_WORK_TREE", "UPHOLD_APPROVE"];

/// Commands take turns: they share the signal handlers.
static TURN: Mutex<()> = Mutex::new(());

/// What a command did.
#[derive(Debug, Clone, Default)]
pub struct Transcript {
    /// Completes "the command …".
    pub ending: String,
    /// `None` when it did not end by itself. After a signal it is 128 plus the signal's number, as in a shell.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// A hash of all of its standard output.
    pub digest: u64,
}

impl Shell<'_> {
    /// `files` are those of the new state, with a few changes.
    pub fn run_in_copy(&self, files: &Snapshot, executables: &[RepoPath], script: &str) -> Transcript {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        // Dropped last, so that a signal takes effect only once the processes and the copy are gone.
        let interruption = Interruption::defer();
        let run = || {
            let states = States { new: files.clone(), ..self.states.clone() };
            let scratch = Scratch::of(self.repository, &states, executables, &interruption)?;
            self.transcribe(&scratch, script, &interruption)
        };
        run().unwrap_or_else(|error| Transcript {
            ending: format!("could not be started: {error}"),
            ..Transcript::default()
        })
    }

    fn transcribe(&self, scratch: &Scratch, script: &str, interruption: &Interruption) -> io::Result<Transcript> {
        let ((stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?);
        let folder = crate::real_path(scratch.path());
        let mut command = process::shell(script);
        command.current_dir(&folder).env("PWD", &folder).stdin(Stdio::null()).stdout(out).stderr(err);
        command.env("UPHOLD_ROOT", self.repository.root());
        HOOK_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        let mut group = ProcessGroup::spawn(command)?;
        let folder = folder.to_string_lossy();
        let (stdout, stderr) = (Stream::follow(stdout, &folder)?, Stream::follow(stderr, &folder)?);
        let started = Instant::now();
        let (ending, status) = loop {
            match group.status()? {
                Some(status) => break (describe(status), Some(status.code().unwrap_or_else(|| 128 + signal(status)))),
                None if interruption.is_pending() => break ("was interrupted".to_owned(), None),
                None if started.elapsed() >= self.time_limit => {
                    break (
                        format!("was ended at its time limit of {} s (see --timeout)", self.time_limit.as_secs()),
                        None,
                    );
                }
                None => thread::sleep(POLL),
            }
        };
        drop(group);
        let ((stdout, digest), (stderr, _)) = (stdout.finish(), stderr.finish());
        Ok(Transcript { ending, status, stdout, stderr, digest })
    }
}

fn signal(_status: ExitStatus) -> i32 {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::signal(&_status).unwrap_or_default();
    #[cfg(not(unix))]
    0
}

fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(|| format!("was ended by {status}"), |code| format!("exited with status {code}"))
}
