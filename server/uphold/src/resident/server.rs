//! The resident process: it answers one question at a time, and ends by itself.

use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::Result;
use serde::de::IgnoredAny;
use uphold_engine::Engine;

use super::{Question, address};

const MOST_IDLE: Duration = Duration::from_secs(5 * 60);
const MOST_MEMORY: u64 = 500 << 20;
const PULSE: Duration = Duration::from_millis(500);

static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// Listens in the current folder.
pub fn serve() -> Result<ExitCode> {
    close_inherited_files();
    let identity = address::identity()?;
    let (socket, listener) = Socket::bind()?;
    let (sender, callers) = mpsc::channel();
    // A caller that is turned away does its own work, and so never waits behind another.
    let admitted = move || {
        let mut free = listener.incoming().flatten().filter(|_| !IS_BUSY.swap(true, Ordering::SeqCst));
        free.try_for_each(|caller| sender.send(caller))
    };
    thread::Builder::new().spawn(admitted)?;
    writeln!(io::stdout())?;

    // Freeing it would only put off the end of the process.
    let mut engine = ManuallyDrop::new(uphold_review::engine());
    let mut last_asked = Instant::now();
    while socket.is_in_place() && last_asked.elapsed() < MOST_IDLE {
        let Ok(mut caller) = callers.recv_timeout(PULSE) else { continue };
        let Some(answer) = answer(&caller, identity, &mut engine) else { break };
        if peak_memory() > MOST_MEMORY {
            socket.remove();
        }
        IS_BUSY.store(false, Ordering::SeqCst);
        _ = caller.write_all(&answer);
        last_asked = Instant::now();
    }
    socket.remove();
    Ok(ExitCode::SUCCESS)
}

/// Empty if the caller must find out for itself. `None` if it needs another process than this one.
fn answer(mut caller: &UnixStream, identity: u64, engine: &mut Engine) -> Option<Vec<u8>> {
    let mut request = Vec::new();
    let timeouts = caller.set_read_timeout(Some(PULSE * 4)).and_then(|()| caller.set_write_timeout(Some(PULSE * 4)));
    if timeouts.and_then(|()| caller.read_to_end(&mut request)).is_err() {
        return Some(Vec::new());
    }
    serde_json::from_slice::<(u64, IgnoredAny)>(&request).ok().filter(|(theirs, _)| *theirs == identity)?;
    let (_, question): (u64, Question) = serde_json::from_slice(&request).ok()?;
    let answer = with_pulse(caller, || question.answer(engine));
    Some(answer.ok().and_then(|answer| serde_json::to_vec(&answer).ok()).unwrap_or_default())
}

/// Tells the caller, with white space before the answer, that the work goes on. If the caller is killed, so is the work.
fn with_pulse<T>(mut caller: &UnixStream, work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while done.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                if caller.write_all(b" ").is_err() {
                    process::exit(0);
                }
            }
        });
        let _working = working;
        work()
    })
}

/// The name that callers connect to. A later process may take it over, and anybody may delete it.
struct Socket {
    path: PathBuf,
    inode: u64,
}

impl Socket {
    fn bind() -> io::Result<(Socket, UnixListener)> {
        let (own, path) = (process::id().to_string(), env::current_dir()?.join(address::SOCKET));
        _ = fs::remove_file(&own);
        let listener = UnixListener::bind(Path::new(&own))?;
        let inode = fs::symlink_metadata(&own)?.ino();
        fs::rename(&own, &path)?;
        Ok((Socket { path, inode }, listener))
    }

    fn is_in_place(&self) -> bool {
        fs::symlink_metadata(&self.path).is_ok_and(|found| found.ino() == self.inode)
    }

    fn remove(&self) {
        if self.is_in_place() {
            _ = fs::remove_file(&self.path);
        }
    }
}

/// Whoever started the command may be waiting for a pipe or a lock of its own to be let go.
fn close_inherited_files() {
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let open: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > libc::STDERR_FILENO) {
        // SAFETY: nothing in this process has a file open yet. The listing's own descriptor is closed already.
        unsafe { libc::close(descriptor) };
    }
}

/// In bytes.
fn peak_memory() -> u64 {
    // SAFETY: `rusage` is plain numbers, and `getrusage` writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 }
}
