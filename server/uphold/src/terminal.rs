//! Writing to standard output and standard error.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use clap::builder::styling::{AnsiColor, Style};

use crate::output::escape;

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();

/// Prints text whose styles are dropped unless colour is on. A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    write(AutoStream::auto(io::stdout().lock()), text)
}

/// Prints text exactly as it is.
pub fn print_raw(text: &str) -> Result<()> {
    write(io::stdout().lock(), text)
}

fn write(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// A line of the error that starts with `help: ` is its remedy.
pub fn print_error(error: &anyhow::Error) {
    let message = escape::lines(&format!("{error:#}")).replace("\nhelp: ", &format!("\n{CYAN}help{CYAN:#}: "));
    _ = write(AutoStream::auto(io::stderr()), &format!("{RED}error{RED:#}: {message}\n"));
}

pub fn set_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    }
    .write_global();
}

/// A remark on a line of its own.
pub fn note(text: &str) -> String {
    format!("{CYAN}note{CYAN:#}: {}\n", escape::line(text))
}

/// Each number with its noun, as [`count`] puts it, without those that are zero.
pub fn counts<'a>(numbers: impl IntoIterator<Item = (usize, &'a str)>) -> Vec<String> {
    numbers.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)).collect()
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A paragraph as indented lines that fit a terminal.
pub fn wrap(text: &str, indent: usize) -> String {
    const WIDTH: usize = 100;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(" ".repeat(indent) + word),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
