//! What every command runs inside: large stacks, logging, and a last word for errors and panics.

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::{io, panic, thread};

use anyhow::{Context, Result, anyhow};
use tracing_subscriber::EnvFilter;

use crate::terminal;

/// The exit status when there is no verdict.
pub const TROUBLE: u8 = 2;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn run(command: impl FnOnce() -> Result<ExitCode> + Send + 'static) -> ExitCode {
    if let Ok(filter) = EnvFilter::try_from_env("UPHOLD_LOG") {
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr).init();
    }
    // The engine survives a panic on one file, so a panic is only shown if it ends the command.
    panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = panic.to_string().replace('\n', " ");
    }));
    on_large_stacks(command).unwrap_or_else(|error| {
        terminal::print_error(&error);
        ExitCode::from(TROUBLE)
    })
}

fn on_large_stacks(command: impl FnOnce() -> Result<ExitCode> + Send + 'static) -> Result<ExitCode> {
    const NO_THREAD: &str = "cannot start a thread; raise the limit on memory or processes, or set RAYON_NUM_THREADS=1";
    let stack_size = uphold_db::parallel::stack_size();
    rayon::ThreadPoolBuilder::new().stack_size(stack_size).build_global().context(NO_THREAD)?;
    thread::Builder::new().stack_size(stack_size).spawn(command).context(NO_THREAD)?.join().unwrap_or_else(|_| {
        let panic = LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
        Err(anyhow!("Uphold {panic}\nhelp: this is a bug in Uphold; please report it, with the command that you ran"))
    })
}
