//! Puts a question to the resident process, and starts one if there is none.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use uphold_workspace::Repository;

use super::{Answer, Question, address};

/// A process that is at work says so far more often than this.
const SILENCE: Duration = Duration::from_secs(3);

/// `None` leaves the work to the caller.
pub fn ask(repository: &Repository, question: &Question) -> Option<Answer> {
    let socket = address::socket_of(repository)?;
    let stream = UnixStream::connect(&socket).or_else(|_| start(&socket)).ok()?;
    match exchange(stream, question) {
        Ok(answer) => serde_json::from_slice(&answer).ok(),
        Err(error) => {
            // One that has stopped must not hold up the next command too.
            if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) {
                _ = fs::remove_file(&socket);
            }
            None
        }
    }
}

fn start(socket: &Path) -> io::Result<UnixStream> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("resident").current_dir(socket.with_file_name("")).process_group(0);
    let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    // It prints a byte once it listens.
    process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?.read_exact(&mut [0])?;
    UnixStream::connect(socket)
}

fn exchange(mut stream: UnixStream, question: &Question) -> io::Result<Vec<u8>> {
    stream.set_read_timeout(Some(SILENCE))?;
    stream.set_write_timeout(Some(SILENCE))?;
    stream.write_all(&serde_json::to_vec(&(address::identity()?, question))?)?;
    stream.shutdown(Shutdown::Write)?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    Ok(answer)
}
