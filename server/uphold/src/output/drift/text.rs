//! The contracts' history for a terminal.

use uphold_evidence::drift::{Detail, Timeline};

use super::{condition, is_mending, kind, range, since};
use crate::drift::Drift;
use crate::output::{day, escape, short_id};
use crate::terminal::{BOLD, note};

const MOST_DETAILS: usize = 3;

pub fn render(drift: &Drift) -> String {
    let mut out = range(drift) + "\n";
    out.extend(drift.contracts.iter().map(|timeline| format!("\n{}\n", contract(timeline).join("\n"))));
    out.extend((!drift.notes.is_empty()).then_some("\n"));
    out.extend(drift.notes.iter().map(|remark| note(remark)));
    out
}

fn contract(timeline: &Timeline) -> Vec<String> {
    let (status, tone) = condition(timeline.status);
    let (id, style) = (escape::line(&timeline.id), tone.style());
    let mut lines = vec![format!("{BOLD}{id}{BOLD:#}: {style}{status}{style:#} {}", since(timeline))];
    for event in &timeline.events {
        let ((kind, tone), commit) = (kind(event.kind), &event.commit);
        let about = escape::line(&format!("{}: {}", commit.author, commit.subject));
        let (id, date, style) = (short_id(&commit.id), day(&commit.date), tone.style());
        lines.push(format!("  {style}{kind:<8}{style:#}  {id}  {date}  {about}"));
        lines.extend(details(&event.details, 12, if is_mending(event.kind) { "no longer: " } else { "" }));
    }
    lines.extend(details(&timeline.findings, 2, "").filter(|_| timeline.events.is_empty()));
    lines
}

fn details(details: &[Detail], indent: usize, opening: &'static str) -> impl Iterator<Item = String> {
    let shown =
        details.iter().take(MOST_DETAILS).map(move |it| format!("{opening}{}:{}: {}", it.path, it.line, it.message));
    let more = (details.len() > MOST_DETAILS).then(|| format!("… and {} more", details.len() - MOST_DETAILS));
    shown.chain(more).map(move |line| format!("{:indent$}{}", "", escape::line(&line)))
}
