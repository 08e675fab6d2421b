//! Vue's single-file components.

use std::ops::Range;

use super::code::{Embedding, Writer};
use super::markup::{Attribute, Braces, Markup, Part, Tag};
use super::script::{find_outermost, trimmed};
use crate::{Language, Unreadable};

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let mut writer = Writer::new(text, Language::TypeScript);
    let parts = parts_of(text)?;
    writer.scripts(&parts)?;
    // Each element that is open, with the text that ends the statements which its directives began.
    let mut open: Vec<(&str, String)> = Vec::new();
    for part in &parts {
        match part {
            Part::Open(tag) if tag.is("script") || tag.is("style") => {}
            Part::Open(tag) => {
                let end = element(&mut writer, tag);
                if tag.is_complete { writer.join(&end) } else { open.push((tag.name, end)) }
            }
            Part::Close(name) => {
                let outermost = open.iter().rposition(|(each, _)| each.eq_ignore_ascii_case(name));
                open.drain(outermost.unwrap_or(open.len())..).rev().for_each(|(_, end)| writer.join(&end));
            }
            Part::Expression(expression) => writer.value(expression.range.clone()),
            Part::Comment(_) => {}
        }
    }
    open.iter().rev().for_each(|(_, end)| writer.join(end));
    Ok(writer.finish())
}

/// The parts of a component, without its custom blocks, such as `<i18n>`.
fn parts_of(text: &str) -> Result<Vec<Part<'_>>, Unreadable> {
    let (mut markup, mut parts, mut templates) = (Markup::new(text, Braces::Double), Vec::new(), 0_usize);
    while let Some(part) = markup.next() {
        match &part {
            Part::Open(tag) if tag.is("template") && !tag.is_complete => {
                if templates == 0 && tag.attribute("lang").is_some_and(|lang| &text[lang.value.clone()] != "html") {
                    return Err(Unreadable::Foreign);
                }
                templates += 1;
            }
            Part::Open(tag) if templates == 0 && !tag.is_complete => {
                markup.body_of(tag.name);
                continue;
            }
            Part::Close("template") => templates = templates.saturating_sub(1),
            _ => {}
        }
        parts.push(part);
    }
    Ok(parts)
}

/// Writes a start tag, and gives the text that must follow the element.
fn element(writer: &mut Writer<'_>, tag: &Tag<'_>) -> String {
    let mut end = String::new();
    for (name, opening) in [("v-if", "if ("), ("v-else-if", "else if (")] {
        if let Some(condition) = tag.attribute(name) {
            writer.decoded(opening, condition.value.clone(), "\n) {");
            end.push('}');
        }
    }
    if tag.attribute("v-else").is_some() {
        writer.join("else {");
        end.push('}');
    }
    if let Some(repetition) = tag.attribute("v-for") {
        open_loop(writer, repetition.value.clone());
        end.push('}');
    }
    writer.component(tag);
    tag.attributes.iter().for_each(|attribute| directive(writer, attribute));
    if let Some(slot) = tag.attributes.iter().find(|attribute| is_slot(attribute) && !attribute.value.is_empty()) {
        writer.decoded("[(", slot.value.clone(), ") => {");
        end.insert_str(0, "}];");
    }
    end
}

fn is_slot(attribute: &Attribute<'_>) -> bool {
    attribute.name.starts_with('#') || attribute.name.starts_with("v-slot") || attribute.name == "slot-scope"
}

fn directive(writer: &mut Writer<'_>, attribute: &Attribute<'_>) {
    let name = attribute.name;
    if name.starts_with('@') || name.starts_with("v-on:") {
        writer.handler(attribute.value.clone());
    } else if (name.starts_with([':', '.']) || name.starts_with("v-"))
        && !matches!(name, "v-if" | "v-else-if" | "v-for")
        && !is_slot(attribute)
    {
        writer.value(attribute.value.clone());
    }
}

/// `item in items`, or `(item, index) of items`.
fn open_loop(writer: &mut Writer<'_>, value: Range<usize>) {
    let keyword = find_outermost(writer.saved, value.clone(), &["in", "of"]).unwrap_or(value.start..value.start);
    let mut names = trimmed(writer.saved, value.start..keyword.start);
    if writer.saved[names.clone()].starts_with('(') && writer.saved[names.clone()].ends_with(')') {
        names = names.start + 1..names.end - 1;
    }
    writer.open_loop(names, keyword.end..value.end);
}
