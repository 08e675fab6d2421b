//! `--format text`: source snippets in the manner of rustc.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Patch, Renderer, Snippet};
use anstream::adapter::strip_str;
use uphold_engine::report::{FixKind, Location, Related, Removed};
use uphold_engine::{Finding, Severity, Verdict};

use super::snippet::{Excerpt, removed_lines};
use super::tone::Tone;
use super::{Outcome, Sources, escape, verdict_name};
use crate::terminal::{BOLD, count, note};

/// Wide enough that the renderer never cuts a line that an excerpt has already shortened.
const RENDERER: Renderer = Renderer::styled().term_width(200);

pub fn render(outcome: &Outcome<'_>) -> String {
    let (counted, old): (Vec<_>, Vec<_>) = outcome.report.findings.iter().partition(|finding| outcome.counts(finding));
    let mut out = String::new();
    out.extend(counted.iter().map(|each| finding(outcome.sources, each)));
    if !old.is_empty() {
        out += &format!("{BOLD}Old findings in the changed files, which do not affect the verdict:{BOLD:#}\n");
        for Finding { location: at, severity, rule, message, .. } in old {
            let message = message.lines().next().unwrap_or_default();
            let line = format!("{}:{}:{}: old {severity}[{rule}]: {message}", at.path, at.line, at.column);
            out += &format!("  {}\n", escape::line(&line));
        }
        out += "\n";
    }
    let fixable = counted.iter().filter(|finding| finding.fixes.iter().any(|fix| fix.kind == FixKind::Rewrite)).count();
    let fix_hint = (fixable > 0).then(|| format!("`--fix` can mend {} in the work tree", count(fixable, "finding")));
    out.extend(outcome.remarks().chain(fix_hint).map(|remark| note(&remark)));
    out + &verdict(outcome.report.verdict, &outcome.tally())
}

/// The last line.
pub fn verdict(verdict: Verdict, tally: &str) -> String {
    let style = Tone::of(verdict).style();
    format!("{style}{}{style:#}: {tally}\n", verdict_name(verdict))
}

/// One finding, and an empty line.
pub fn finding(sources: &dyn Sources, finding: &Finding) -> String {
    let rendered = RENDERER.render(&groups(sources, finding));
    // A snippet that follows its own origin gets an empty second one.
    let lines = rendered.lines().filter(|line| strip_str(line).to_string().trim() != ":::");
    lines.flat_map(|line| [line, "\n"]).chain(["\n"]).collect()
}

fn groups(sources: &dyn Sources, finding: &Finding) -> Vec<Group<'static>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
    };
    let name = format!("{}{}", if finding.new { "" } else { "old " }, finding.severity);
    let (message, details) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    let title = level.with_name(name).primary_title(escape::line(message)).id(escape::line(finding.label()));
    let mut main = title.elements(place(&finding.location, Excerpt::of_finding(sources, &finding.location), ""));
    if !details.is_empty() {
        // Quoted, so that a command's output cannot pass for Uphold's own, or for a workflow command.
        let quoted: Vec<_> = details.lines().map(|line| format!("> {}", escape::line(line))).collect();
        main = main.element(Level::NOTE.no_name().message(quoted.join("\n")));
    }
    main = main.elements(finding.why.iter().map(|why| Level::NOTE.with_name("why").message(escape::lines(why))));
    let mut groups = vec![main];
    groups.extend(finding.related.iter().map(|related| step(sources, related)));
    groups.extend(finding.removed.iter().map(removal));
    groups.extend(finding.help.iter().map(|help| Group::with_title(Level::HELP.secondary_title(escape::lines(help)))));
    groups
}

fn step(sources: &dyn Sources, related: &Related) -> Group<'static> {
    let Related { location, message, baseline } = related;
    let excerpt = sources.text(&location.path, *baseline).and_then(|text| Excerpt::new(&text, location));
    let label = if *baseline { "in the baseline" } else { "" };
    Level::NOTE.secondary_title(escape::lines(message)).elements(place(location, excerpt, label))
}

fn removal(removed: &Removed) -> Group<'static> {
    let lines = removed_lines(removed) + "\n";
    let everything = Patch::new(0..lines.len(), "");
    let snippet = Snippet::source(lines).path(escape::line(&removed.path)).line_start(removed.line as usize);
    let origin = removed.added_in.as_ref().map(|commit| format!(" this, {commit}")).unwrap_or_default();
    Level::NOTE.secondary_title(escape::line(&format!("the baseline had{origin}"))).element(snippet.patch(everything))
}

fn place(at: &Location, excerpt: Option<Excerpt>, label: &'static str) -> Vec<Element<'static>> {
    let path = escape::line(&at.path);
    let origin = Origin::path(path.clone());
    let exact = origin.clone().line(at.line as usize).char_column(at.column as usize);
    let Some(Excerpt { source, mark }) = excerpt else {
        return vec![if *at == Location::file(&at.path) { origin } else { exact }.into()];
    };
    // The renderer counts the column in the excerpt, which is wrong once the line was cut or escaped.
    let keeps_column = source[..mark.start].chars().count() + 1 == at.column as usize;
    let annotation = AnnotationKind::Primary.span(mark).label((!label.is_empty()).then_some(label));
    let snippet = Snippet::source(source).line_start(at.line as usize).annotation(annotation);
    if keeps_column { vec![snippet.path(path).into()] } else { vec![exact.into(), snippet.into()] }
}
