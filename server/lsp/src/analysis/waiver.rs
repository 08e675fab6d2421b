//! Where a waiver can be written, and how.

use std::sync::Arc;

use uphold_contract::BUILT_IN_RULES;
use uphold_engine::report::Location;
use uphold_engine::{Change, Finding, Language, Position, Text};
use uphold_syntax::SourceFile;
use uphold_syntax::embedded::{self, Container};

/// The last two are for markup.
const COMMENT_MARKS: [(&str, &str); 4] = [("//", ""), ("#", ""), ("{/*", " */}"), ("<!--", " -->")];

/// A line to insert, with the reason between its two parts.
pub struct Comment {
    pub location: Location,
    pub before: String,
    pub after: String,
}

/// A waiver for the line above a finding. The parser decides which kind of comment can stand there, if any can.
pub fn comment_for(finding: &Finding, change: &Change) -> Option<Comment> {
    let Location { path, line, .. } = &finding.location;
    let text = change.new_text(path).filter(|_| !BUILT_IN_RULES.contains(&finding.rule.as_str()))?;
    let script = || embedded::may_be_script(path).then(|| embedded::language_of_script(text.as_str().as_bytes()))?;
    let language = Language::of_file(path).or_else(script)?;
    let parse = |text: Arc<Text>, previous: Option<&SourceFile>| match Container::of_path(path) {
        Some(container) => SourceFile::parse_embedded(container, text).ok(),
        None => SourceFile::parse(language, text, previous).ok(),
    };
    let file = parse(text.clone(), None)?;
    let (code, start) = (text.line(*line), text.line_span(*line).start);
    let indent = &code[..code.len() - code.trim_start().len()];
    let (head, tail) = text.as_str().split_at(start as usize);
    COMMENT_MARKS.into_iter().find_map(|(open, close)| {
        let (before, after) = (format!("{indent}{open} uphold: allow {} -- ", finding.rule), format!("{close}\n"));
        let waived = Arc::new(Text::new(&[head, &before, "reason", &after, tail].concat()));
        let waived = parse(waived, Some(&file))?;
        let is_comment = waived.is_in_comment(start + before.len() as u32);
        let is_harmless = waived.errors().len() <= file.errors().len() && !head.ends_with("\\\n");
        let position = Position { line: *line, column: 1 };
        (is_comment && is_harmless).then(|| Comment {
            location: Location::between(path, position, position),
            before,
            after,
        })
    })
}
