//! `--format markdown`: for a pull request's comment or a job's summary.

use uphold_engine::report::Location;
use uphold_engine::{Finding, Language};

use super::escape::{markdown, markdown_block, markdown_code};
use super::snippet::{Excerpt, removed_lines};
use super::{Outcome, verdict_name};

pub fn render(outcome: &Outcome<'_>) -> String {
    let mut blocks = vec![format!("## Uphold: {}", verdict_name(outcome.report.verdict)), outcome.tally()];
    let (counted, old): (Vec<_>, Vec<_>) = outcome.report.findings.iter().partition(|finding| outcome.counts(finding));
    blocks.extend(counted.into_iter().flat_map(|finding| section(outcome, finding)));
    if !old.is_empty() {
        let item = |it: &&Finding| {
            format!("- {} {}: {}", markdown_code(it.label()), place(&it.location), markdown(&it.message))
        };
        blocks.push("<details><summary>Old findings, which do not affect the verdict</summary>".to_owned());
        blocks.push(old.iter().map(item).collect::<Vec<_>>().join("\n"));
        blocks.push("</details>".to_owned());
    }
    blocks.extend(outcome.remarks().map(|remark| format!("**Note:** {}", markdown(&remark))));
    blocks.join("\n\n") + "\n"
}

fn section(outcome: &Outcome<'_>, finding: &Finding) -> Vec<String> {
    let age = if finding.new { "" } else { "old " };
    let (message, details) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    let mut blocks = vec![
        format!("### {age}{}: {}", finding.severity, markdown_code(finding.label())),
        format!("{}: {}", place(&finding.location), markdown(message)),
    ];
    blocks.extend((!details.is_empty()).then(|| markdown_block("", details)));
    if let Some(excerpt) = Excerpt::of_finding(outcome.sources, &finding.location) {
        let language = Language::of_path(&finding.location.path).map_or("", Language::name);
        blocks.push(markdown_block(&language.to_lowercase(), &excerpt.source));
    }
    blocks.extend(finding.why.iter().map(|why| format!("**Why:** {}", markdown(why))));
    let steps = finding.related.iter().map(|related| {
        let state = if related.baseline { " in the baseline" } else { "" };
        format!("- {}{state}: {}", place(&related.location), markdown(&related.message))
    });
    blocks.extend(steps.reduce(|list, step| list + "\n" + &step));
    if let Some(removed) = &finding.removed {
        blocks.push(format!("The baseline had, at {}:", markdown_code(&format!("{}:{}", removed.path, removed.line))));
        let lines: Vec<_> = removed_lines(removed).lines().map(|line| format!("-{line}")).collect();
        blocks.push(markdown_block("diff", &lines.join("\n")));
        blocks.extend(removed.added_in.iter().map(|commit| markdown(&format!("That was {commit}"))));
    }
    blocks.extend(finding.help.iter().map(|help| format!("**Help:** {}", markdown(help))));
    blocks
}

fn place(location: &Location) -> String {
    markdown_code(&format!("{}:{}", location.path, location.line))
}
