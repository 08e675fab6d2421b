//! HTML pages, which may be templates that a server fills in.

use std::ops::Range;

use super::code::{Embedding, Writer};
use super::markup::{Attribute, Braces, Markup, Part};
use super::script::trimmed;
use crate::{Language, Unreadable, parse};

/// The tags of the servers' template languages, and whether each prints a value.
const TEMPLATE_TAGS: [(&str, &str, bool); 9] = [
    ("{{{", "}}}", true),
    ("{{", "}}", true),
    ("{%", "%}", false),
    ("{#", "#}", false),
    ("<%=", "%>", true),
    ("<%-", "%>", true),
    ("<%", "%>", false),
    ("<?=", "?>", true),
    ("<?php", "?>", false),
];
/// The first words of the tags in double braces that only steer the template.
const STEERING: [&str; 7] = ["if", "else", "end", "range", "with", "define", "block"];
/// How the names of attributes start whose values are statements: the browser's, and those of Vue, Alpine, htmx and
/// Angular.
const HANDLERS: [&str; 8] = ["on", "@", "v-on:", "x-on:", "x-init", "x-effect", "hx-on", "("];
/// The same, for expressions.
const BINDINGS: [&str; 14] = [
    ":",
    "v-bind",
    "v-if",
    "v-else-if",
    "v-show",
    "v-text",
    "v-html",
    "v-model",
    "x-bind",
    "x-data",
    "x-if",
    "x-show",
    "x-text",
    "x-html",
];
const ADDRESS: &str = "javascript:";

enum Code {
    Statements(Range<usize>),
    Value(Range<usize>),
}

pub(super) fn code_in(saved: &str) -> Result<Embedding, Unreadable> {
    let parts: Vec<Part<'_>> = Markup::new(saved, Braces::None).collect();
    let tags = || parts.iter().filter_map(|part| if let Part::Open(tag) = part { Some(tag) } else { None });
    let attributes: Vec<Code> = tags().flat_map(|tag| &tag.attributes).filter_map(|it| code_of(saved, it)).collect();
    let (mut text, mut has_filled_script) = (saved.to_owned(), false);
    for script in tags().filter(|tag| tag.is("script")) {
        has_filled_script |= fill_in(&mut text, script.body.clone());
    }
    for Code::Statements(range) | Code::Value(range) in &attributes {
        fill_in(&mut text, range.clone());
    }
    let mut writer = Writer::new(&text, Language::JavaScript);
    writer.scripts(&parts)?;
    for code in attributes {
        match code {
            Code::Statements(range) => writer.handler(range),
            Code::Value(range) => writer.value(range),
        }
    }
    let mut embedding = writer.finish();
    if has_filled_script {
        embedding.doubtful_from = 0;
    }
    Ok(embedding)
}

fn code_of(text: &str, attribute: &Attribute<'_>) -> Option<Code> {
    let (name, value) = (attribute.name.to_ascii_lowercase(), trimmed(text, attribute.value.clone()));
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if text[value.clone()].get(..ADDRESS.len()).is_some_and(|start| start.eq_ignore_ascii_case(ADDRESS)) {
        Some(Code::Statements(value.start + ADDRESS.len()..value.end))
    } else if starts_with_any(&HANDLERS) {
        Some(Code::Statements(value))
    } else {
        starts_with_any(&BINDINGS).then_some(Code::Value(value))
    }
}

/// Puts a name in the place of each tag that prints a value, and spaces in the place of the others.
///
/// Code that is valid as it stands is left alone, since what looks like a tag there may run.
fn fill_in(text: &mut String, range: Range<usize>) -> bool {
    let code = &text[range.clone()];
    // Without this, each tag that is never closed would be searched to the end.
    let last_ends = TEMPLATE_TAGS.map(|(_, close, _)| code.rfind(close));
    let (mut filled, mut done) = (String::new(), 0);
    for (at, _) in code.match_indices(['{', '<']) {
        let may_end = |last: &Option<usize>| at >= done && last.is_some_and(|last| last > at);
        let mut tags = TEMPLATE_TAGS.iter().zip(last_ends).filter(|(_, last)| may_end(last));
        let found = tags.find_map(|((open, close, prints), _)| {
            let (inside, _) = code[at..].strip_prefix(open)?.split_once(close)?;
            let word = inside.trim_start_matches('-').split_whitespace().next().unwrap_or_default();
            let steers = word.starts_with(['#', '/', '^']) || STEERING.contains(&word);
            Some((open.len() + inside.len() + close.len(), *prints && !steers))
        });
        if let Some((length, prints)) = found {
            filled.push_str(&code[done..at]);
            filled.extend(std::iter::repeat_n(if prints { '_' } else { ' ' }, length));
            done = at + length;
        }
    }
    let is_template = done > 0 && !parse::accepts(Language::JavaScript, code);
    if is_template {
        text.replace_range(range.start..range.start + done, &filled);
    }
    is_template
}
