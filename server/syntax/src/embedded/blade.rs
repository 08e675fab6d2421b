//! Laravel's Blade templates.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::code::{Embedding, Writer};
use super::markup::{Braces, Markup, Part};
use super::script::find_outermost;
use crate::{Language, Unreadable};

/// Directives that end in `@end…` and decide nothing, or whose branches are read as plain code.
const CONTAINING: [&str; 11] =
    ["section", "push", "prepend", "component", "slot", "pushOnce", "fragment", "switch", "script", "assets", "lang"];
/// Conditions that `@endif` closes.
const LIKE_IF: [&str; 2] = ["hasSection", "sectionMissing"];
const OF_STYLE_SHEETS: [&str; 5] = ["media", "supports", "container", "import", "scope"];

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let (mut writer, mut scan) = (Writer::new(text, Language::Php), Markup::new(text, Braces::None));
    let last_end = |name: &str| text.rfind(&format!("@end{name}"));
    let (mut open, mut ends) = (Vec::new(), FxHashMap::default());
    writer.join("<?php\n");
    while !scan.rest().is_empty() {
        scan.advance(scan.rest().find(['{', '@', '<']));
        let start = scan.at;
        if scan.eat("{{--") {
            writer.comment(scan.until("--}}"));
        } else if scan.eat("@{{") {
            scan.until("}}");
        } else if let Some((before, end, after)) = output(&mut scan) {
            writer.spell(start..scan.at, before);
            writer.wrap("", scan.until(end), after);
        } else if scan.eat("<?php") {
            writer.wrap("", scan.until("?>"), "\n;");
        } else if scan.rest().starts_with("<x-") {
            component(&mut writer, start);
            scan.skip_one();
        } else if !text[..start].ends_with(|last: char| last.is_alphanumeric() || last == '@') && scan.eat("@") {
            let word = scan.advance(scan.rest().find(|each: char| !each.is_alphanumeric() && each != '_'));
            let name = &text[word.clone()];
            let is_block = ends.entry(name).or_insert_with(|| last_end(name)).is_some_and(|end| end > start);
            directive(&mut writer, &mut scan, word, is_block, &mut open);
        } else {
            scan.skip_one();
        }
    }
    Ok(writer.finish())
}

/// Moves past a mark that prints a value. Gives the code that it stands for, its closing mark, and the code for that.
fn output(scan: &mut Markup<'_>) -> Option<(&'static str, &'static str, &'static str)> {
    let marks = [("{!!", ("echo ", "!!}", "\n;")), ("{{", ("echo e(", "}}", "\n);")), ("<?=", ("echo ", "?>", "\n;"))];
    marks.into_iter().find(|(mark, _)| scan.eat(mark)).map(|(_, code)| code)
}

fn component(writer: &mut Writer<'_>, at: usize) {
    if let Some(Part::Open(tag)) = (Markup { at, ..Markup::new(writer.saved, Braces::None) }).next() {
        let bound = tag.attributes.iter().filter(|it| it.name.starts_with(':') && !it.name.starts_with("::"));
        bound.for_each(|attribute| writer.value(attribute.value.clone()));
    }
}

/// Moves past the parentheses of a directive, and gives what they hold.
fn arguments(scan: &mut Markup<'_>) -> Option<Range<usize>> {
    let inside = scan.rest().trim_start_matches(' ').strip_prefix('(')?;
    let start = scan.text.len() - inside.len();
    let close = find_outermost(scan.text, start..scan.text.len(), &[")"]).unwrap_or(scan.text.len()..scan.text.len());
    scan.at = close.end;
    Some(start..close.start)
}

/// `open` has the names of the blocks that are open.
fn directive<'t>(
    writer: &mut Writer<'t>,
    scan: &mut Markup<'t>,
    word: Range<usize>,
    is_block: bool,
    open: &mut Vec<&'t str>,
) {
    let text = writer.saved;
    let name = &text[word.clone()];
    if let Some(closed) = name.strip_prefix("end") {
        return writer.join(open.pop_if(|last| *last == closed || closed == "if").map_or("", |_| "}"));
    }
    let takes_none = name.is_empty() || name == "else" || OF_STYLE_SHEETS.contains(&name);
    let arguments = if takes_none { None } else { arguments(scan) };
    let opening = match (name, arguments) {
        ("php", None) => return writer.wrap("", scan.until("@endphp"), "\n;"),
        ("verbatim", _) => {
            scan.until("@endverbatim");
            return;
        }
        ("else", _) => return writer.join("} else {"),
        ("empty", None) => return writer.join("} {"),
        ("elseif", Some(condition)) => return writer.wrap("} elseif (", condition, "\n) {"),
        ("if", Some(condition)) => ("if (", condition, "\n) {"),
        ("unless", Some(condition)) => ("if (!(", condition, "\n)) {"),
        ("foreach" | "forelse", Some(header)) => ("foreach (", header, "\n) {"),
        ("for", Some(header)) => ("for (", header, "\n) {"),
        ("while", Some(condition)) => ("while (", condition, "\n) {"),
        // `@can('edit', $page)` asks `can('edit', $page)`.
        (_, arguments)
            if (is_block && !name.is_empty() && name != "php" && !CONTAINING.contains(&name))
                || LIKE_IF.contains(&name) =>
        {
            writer.wrap("if (", word, "(");
            ("", arguments.unwrap_or_default(), "\n)) {")
        }
        (_, arguments) => return writer.value(arguments.unwrap_or_default()),
    };
    writer.wrap(opening.0, opening.1, opening.2);
    open.push(name);
}
