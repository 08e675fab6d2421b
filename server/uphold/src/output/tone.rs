//! How good some news is, which gives it its colour on a page and in a terminal.

use clap::builder::styling::Style;
use uphold_engine::Verdict;

use crate::terminal::{CYAN, GREEN, RED, YELLOW};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Warn,
    Bad,
    Info,
    Plain,
}

impl Tone {
    pub fn of(verdict: Verdict) -> Tone {
        match verdict {
            Verdict::Pass => Tone::Good,
            Verdict::Review => Tone::Warn,
            Verdict::Block => Tone::Bad,
        }
    }

    /// Its class in `page.css`.
    pub fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Warn => "warn",
            Tone::Bad => "bad",
            Tone::Info => "info",
            Tone::Plain => "plain",
        }
    }

    /// The same colour in a terminal.
    pub fn style(self) -> Style {
        match self {
            Tone::Good => GREEN,
            Tone::Warn => YELLOW,
            Tone::Bad => RED,
            Tone::Info => CYAN,
            Tone::Plain => Default::default(),
        }
    }
}
