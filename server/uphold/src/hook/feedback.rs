//! The words that an agent and its user get. They are short, and only ever ask for the code to be mended.

use uphold_engine::Finding;

use super::findings::Found;
use crate::output::{escape, removed_lines};
use crate::terminal::counts;

/// In bytes, which no way of counting characters exceeds. Claude Code cuts a message at 10,000 characters.
const BUDGET: usize = 8_000;
/// Past this, findings get one line each.
const DETAILED: usize = 5_000;
/// A single finding can have long lines.
const LONGEST_DETAIL: usize = 3_000;
const MOST_STEPS: usize = 4;
const MOST_FOR_USER: usize = 3;

pub struct Message {
    pub text: String,
    /// How many of the findings it had room for.
    pub shown: usize,
}

pub fn context(found: &[&Found]) -> Message {
    list(format!("Uphold: the work tree now has {}. Mend this before you finish.\n", tally(found, "new ")), found)
}

pub fn reminder(found: &[&Found]) -> Message {
    list(format!("Uphold: the work tree still has {}. Mend this before you finish.\n", tally(found, "")), found)
}

pub fn block(found: &[Found], is_last: bool) -> String {
    let found: Vec<&Found> = found.iter().collect();
    let mut text = format!("Uphold: the changes since you began have {}.", tally(&found, ""));
    if found.iter().any(|each| each.is_error()) {
        text += " Mend each error before you finish.";
    }
    if found.iter().any(|each| !each.is_error()) {
        text += " Mend each warning, or tell your user why it should stay.";
    }
    if is_last {
        text += " If you cannot, tell your user plainly which findings remain, and why.";
    }
    list(text + "\n", &found).text
}

pub fn gave_up(found: &[Found]) -> String {
    summary("Uphold gave up: it sent the agent back, and there was no progress. The work still has", found)
}

pub fn left(found: &[Found]) -> String {
    summary("Uphold: the agent was asked to mend or explain, and has left", found)
}

pub fn notes(notes: &[&String]) -> String {
    let shown = notes.iter().take(MOST_FOR_USER).map(|note| format!("Uphold: {}", escape::line(note)));
    shown.collect::<Vec<_>>().join("\n")
}

pub fn failure(error: &anyhow::Error) -> String {
    format!("Uphold failed, so the agent's work is not being checked: {}", escape::lines(&format!("{error:#}")))
}

pub fn unrecorded(error: &uphold_workspace::Error) -> String {
    format!(
        "Uphold can keep no record, so it compares with HEAD and sends the agent back only once: {}",
        escape::lines(&error.to_string())
    )
}

pub fn headline(Found { finding, prefix, .. }: &Found) -> String {
    let Finding { severity, rule, location, message, .. } = finding;
    escape::line(&format!("{severity}[{rule}] {prefix}{}:{}: {message}", location.path, location.line))
}

fn summary(opening: &str, found: &[Found]) -> String {
    let lines: String = found.iter().take(MOST_FOR_USER).map(|each| format!("\n  {}", headline(each))).collect();
    let more = if found.len() > MOST_FOR_USER { "\n  …" } else { "" };
    format!("{opening} {}:{lines}{more}", tally(&found.iter().collect::<Vec<_>>(), ""))
}

fn tally(found: &[&Found], adjective: &str) -> String {
    let errors = found.iter().filter(|each| each.is_error()).count();
    let (error, warning) = (format!("{adjective}error"), format!("{adjective}warning"));
    counts([(errors, &*error), (found.len() - errors, &*warning)]).join(" and ")
}

fn list(mut text: String, found: &[&Found]) -> Message {
    for (index, each) in found.iter().enumerate() {
        let mut entry = format!("\n{}\n", headline(each));
        // The reason and the remedy are not repeated for a run of findings that share them.
        let previous = index.checked_sub(1).map(|previous| &found[previous].finding);
        for line in details(each, previous).into_iter().filter(|_| text.len() < DETAILED) {
            if entry.len() + line.len() < LONGEST_DETAIL {
                entry += &format!("  {line}\n");
            }
        }
        if text.len() + entry.len() > BUDGET {
            return Message { text: format!("{text}\n… and {} more.", found.len() - index), shown: index };
        }
        text += &entry;
    }
    Message { text: text.trim_end().to_owned(), shown: found.len() }
}

fn details(Found { finding, prefix, .. }: &Found, previous: Option<&Finding>) -> Vec<String> {
    let why = finding.why.iter().filter(|_| previous.is_none_or(|previous| previous.why != finding.why));
    let help = finding.help.iter().filter(|_| previous.is_none_or(|previous| previous.help != finding.help));
    let mut lines: Vec<String> = why.map(|why| format!("why: {}", escape::line(why))).collect();
    lines.extend(help.map(|help| format!("help: {}", escape::line(help))));
    // The last step is the clause, which is worth more than the middle of a chain.
    let last = finding.related.len().saturating_sub(1);
    let steps = finding.related.iter().enumerate().filter(|(index, _)| index + 1 < MOST_STEPS || *index == last);
    lines.extend(steps.map(|(_, step)| {
        let when = if step.baseline { " when you began" } else { "" };
        escape::line(&format!("{prefix}{}:{}{when}: {}", step.location.path, step.location.line, step.message))
    }));
    if let Some(removed) = &finding.removed {
        lines.push(escape::line(&format!("when you began, {prefix}{}:{} had:", removed.path, removed.line)));
        lines.extend(removed_lines(removed).lines().map(|line| format!("| {line}")));
        lines.extend(removed.added_in.iter().map(|commit| escape::line(&format!("that was {commit}"))));
    }
    lines
}
