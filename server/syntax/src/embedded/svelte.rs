//! Svelte's components.

use std::ops::Range;

use super::code::{Embedding, Writer};
use super::markup::{Attribute, Braces, Expression, Markup, Part};
use super::script::{find_outermost, trimmed};
use crate::{Language, Unreadable};

/// Directives that name a function after their colon.
const CALLING: [&str; 5] = ["use:", "transition:", "in:", "out:", "animate:"];

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let mut writer = Writer::new(text, Language::TypeScript);
    let parts: Vec<Part<'_>> = Markup::new(text, Braces::Single).collect();
    writer.scripts(&parts)?;
    let mut blocks = Vec::new();
    for part in &parts {
        match part {
            Part::Open(tag) if tag.is("script") || tag.is("style") => {}
            Part::Open(tag) => {
                writer.component(tag);
                tag.attributes.iter().for_each(|each| attribute(&mut writer, each));
            }
            Part::Expression(expression) => braced(&mut writer, expression, &mut blocks),
            Part::Close(_) | Part::Comment(_) => {}
        }
    }
    Ok(writer.finish())
}

fn attribute(writer: &mut Writer<'_>, attribute: &Attribute<'_>) {
    if let Some(rest) = CALLING.iter().find_map(|prefix| attribute.name.strip_prefix(prefix)) {
        let start = attribute.name_range.end - rest.len();
        writer.value(start..start + rest.find('|').unwrap_or(rest.len()));
    }
    attribute.expressions.iter().for_each(|expression| braced(writer, expression, &mut Vec::new()));
}

/// Writes an expression, or a tag such as `{#if a}`. `blocks` has the keywords of those that are open.
fn braced<'t>(writer: &mut Writer<'t>, expression: &Expression, blocks: &mut Vec<&'t str>) {
    let text = writer.saved;
    let whole = trimmed(text, expression.range.clone());
    let (keyword, rest) = split_keyword(text, whole.clone());
    match keyword {
        "#if" => writer.wrap("if (", rest, "\n) {"),
        ":else" => match split_keyword(text, rest) {
            ("if", condition) => writer.wrap("} else if (", condition, "\n) {"),
            _ => writer.join(if blocks.last() == Some(&"#if") { "} else {" } else { "} {" }),
        },
        "#each" => open_loop(writer, rest),
        "#key" => writer.wrap("{ [", rest, "\n];"),
        "#await" => {
            let settled = find_outermost(text, rest.clone(), &["then", "catch"]).unwrap_or(rest.end..rest.end);
            writer.wrap("{ const $awaited = ", rest.start..settled.start, "\n; {");
            bind_awaited(writer, settled.end..rest.end);
        }
        ":then" | ":catch" => {
            writer.join("} {");
            bind_awaited(writer, rest);
        }
        "#snippet" => {
            let parameters = find_outermost(text, rest.clone(), &["(", "<"]).map_or(rest.end, |open| open.start);
            writer.wrap("[", parameters..rest.end, " => {");
        }
        "/if" | "/each" | "/key" => writer.join("}"),
        "/await" => writer.join("} }"),
        "/snippet" => writer.join("}];"),
        "@const" => writer.wrap("const ", rest, "\n;"),
        "const" | "let" => writer.wrap("", whole, "\n;"),
        "@html" | "@render" | "@debug" | "@attach" => writer.wrap("[", rest, "\n];"),
        _ => writer.expression(expression, ";"),
    }
    match keyword {
        "/if" | "/each" | "/key" | "/await" | "/snippet" => _ = blocks.pop(),
        _ if keyword.starts_with('#') => blocks.push(keyword),
        _ => {}
    }
}

/// The first word of some code, with the mark before it, and what follows.
fn split_keyword(text: &str, range: Range<usize>) -> (&str, Range<usize>) {
    let code = &text[range.clone()];
    let word = code.strip_prefix(['#', ':', '/', '@']).unwrap_or(code);
    let length = code.len() - word.trim_start_matches(|each: char| each.is_alphanumeric() || "_$".contains(each)).len();
    (&code[..length], trimmed(text, range.start + length..range.end))
}

fn bind_awaited(writer: &mut Writer<'_>, target: Range<usize>) {
    if !writer.saved[target.clone()].trim().is_empty() {
        writer.wrap("const ", target, " = $awaited;");
    }
}

/// `items as item, index (key)`, of which only the items are needed.
fn open_loop(writer: &mut Writer<'_>, header: Range<usize>) {
    let text = writer.saved;
    // An earlier `as` is a cast.
    let next_as = |from: usize| find_outermost(text, from..header.end, &["as"]);
    let last_as = std::iter::successors(next_as(header.start), |found| next_as(found.end)).last();
    let comma = || find_outermost(text, header.clone(), &[","]).map(|comma| comma.start..comma.start);
    let keyword = last_as.or_else(comma).unwrap_or(header.end..header.end);
    let key = find_outermost(text, keyword.end..header.end, &["("]).map_or(header.end, |open| open.start);
    writer.open_loop(keyword.end..key, header.start..keyword.start);
    writer.value(key..header.end);
}
