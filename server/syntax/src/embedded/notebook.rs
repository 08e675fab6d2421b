//! Jupyter notebooks.

use std::ops::Range;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;

use super::code::{Embedding, Writer};
use crate::{Language, Text, Unreadable};

/// Magics that run the Python after them.
const RUNNING: [&str; 5] = ["time", "timeit", "capture", "prun", "debug"];
/// Magics that are often written without their `%`.
const AUTOMATIC: [&str; 5] = ["pip ", "conda ", "cd ", "ls ", "mkdir "];

/// A character of a cell, and where the file spells it.
type Spelled = (char, Range<usize>);

fn parse(text: &str) -> Result<Option<Object<'_>>, Unreadable> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    // The parser that gives positions accepts more than JSON, and has no limit on nesting.
    serde_json::from_str::<serde_json::Value>(text)
        .map_err(|error| Unreadable::NotJson { line: error.line() as u32 })?;
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).map(|parsed| parsed.value) {
        Ok(Some(Value::Object(notebook))) => Ok(Some(notebook)),
        _ => Err(Unreadable::NotJson { line: 1 }),
    }
}

/// Notebooks of version 3 and below keep them in worksheets.
fn cells<'n, 't>(notebook: &'n Object<'t>) -> Vec<&'n Object<'t>> {
    let objects = |holder: &'n Object<'t>, key: &str| {
        let elements = holder.get_array(key).into_iter().flat_map(|array| &array.elements);
        elements.filter_map(Value::as_object).collect::<Vec<_>>()
    };
    let sheets = objects(notebook, "worksheets").into_iter().chain([notebook]);
    sheets.flat_map(|sheet| objects(sheet, "cells")).collect()
}

/// Of a key that is there twice, JSON's readers take the last.
fn field<'n, 't>(object: &'n Object<'t>, key: &str) -> Option<&'n Value<'t>> {
    object.properties.iter().rfind(|property| property.name.as_str() == key).map(|property| &property.value)
}

fn string<'n>(object: &'n Object<'_>, key: &str) -> Option<&'n str> {
    Some(&field(object, key)?.as_string_lit()?.value)
}

pub(super) fn without_outputs(text: &str) -> Result<Text, Unreadable> {
    let Some(notebook) = parse(text)? else { return Ok(Text::new(text)) };
    let widgets = notebook.get_object("metadata").and_then(|metadata| field(metadata, "widgets"));
    let outputs = cells(&notebook).into_iter().filter_map(|cell| field(cell, "outputs")).chain(widgets);
    let mut ranges: Vec<Range<usize>> = outputs
        .filter(|value| matches!(value, Value::Array(_) | Value::Object(_)))
        .map(|value| value.start() + 1..value.end() - 1)
        .collect();
    ranges.sort_by_key(|range| range.start);
    let (mut kept, mut done) = (String::new(), 0);
    for range in ranges {
        kept.push_str(&text[done..range.start]);
        let output = &text[range.clone()];
        kept.extend(output.matches('\n'));
        kept.extend(output.chars().rev().take_while(|each| *each != '\n').map(|_| ' '));
        done = range.end;
    }
    Ok(Text::new(&(kept + &text[done..])))
}

pub(super) fn code_in(text: &str) -> Result<Embedding, Unreadable> {
    let mut writer = Writer::new(text, Language::Python);
    if let Some(notebook) = parse(text)? {
        let declared = |holder: &str, key: &str| string(notebook.get_object("metadata")?.get_object(holder)?, key);
        let language = declared("kernelspec", "language").or_else(|| declared("language_info", "name"));
        if language.is_some_and(|name| !name.is_empty() && !name.to_ascii_lowercase().contains("python")) {
            return Err(Unreadable::Foreign);
        }
        for cell in cells(&notebook).into_iter().filter(|cell| string(cell, "cell_type") == Some("code")) {
            let source = field(cell, "source").or_else(|| field(cell, "input"));
            let strings = source.map(|it| it.as_array().map_or(std::slice::from_ref(it), |array| &array.elements));
            let strings = strings.unwrap_or_default().iter().filter_map(Value::as_string_lit);
            let characters: Vec<Spelled> = strings.flat_map(|it| decode(text, it.start() + 1..it.end() - 1)).collect();
            write_cell(&mut writer, &characters);
        }
    }
    let mut embedding = writer.finish();
    embedding.doubtful_from = u32::MAX;
    Ok(embedding)
}

/// Some code that starts inside one of a cell's strings, and may run on through the next ones.
pub(super) fn unescaped(saved: &str) -> String {
    let mut is_inside = true;
    let characters = decode(saved, 0..saved.len()).into_iter().filter(|(character, range)| {
        let is_delimiter = *character == '"' && range.len() == 1;
        is_inside ^= is_delimiter;
        is_inside && !is_delimiter
    });
    characters.map(|(character, _)| character).collect()
}

/// The characters of a valid JSON string.
fn decode(text: &str, range: Range<usize>) -> Vec<Spelled> {
    let (mut characters, mut at) = (Vec::new(), range.start);
    while let Some(first) = text.get(at..range.end).and_then(|rest| rest.chars().next()) {
        let escape = |length: usize| {
            let character = serde_json::from_str(&format!("\"{}\"", text.get(at..at + length)?)).ok()?;
            Some((character, length))
        };
        let escaped = (first == '\\').then(|| [2, 6, 12].into_iter().find_map(escape)).flatten();
        let (character, length) = escaped.unwrap_or((first, first.len_utf8()));
        if !matches!(character, '\r' | '\u{feff}') {
            characters.push((character, at..at + length));
        }
        at += length;
    }
    characters
}

fn write_cell(writer: &mut Writer<'_>, cell: &[Spelled]) {
    let (mut statement, mut continues_magic) = (Statement::default(), false);
    for line in cell.split_inclusive(|(character, _)| *character == '\n') {
        let text: String = line.iter().map(|(character, _)| character).collect();
        let code = text.trim_start();
        let indent = text.chars().take_while(|each| matches!(each, ' ' | '\t')).count();
        let magic = if continues_magic { Some(0) } else { magic_in(code).filter(|_| statement.is_complete()) };
        let Some(start) = magic else {
            statement.read(&text);
            write(writer, line);
            continue;
        };
        let command = code[start..].trim_start_matches('%');
        let (name, operand) = command.split_once([' ', '\n']).unwrap_or((command, ""));
        let runs = code[start..].starts_with('%') && RUNNING.contains(&name);
        let is_for_cell = code.starts_with("%%");
        if is_for_cell && !runs {
            return;
        }
        let count = |part: &str| part.chars().count();
        if !continues_magic {
            write(writer, &line[..indent + count(&code[..start])]);
        }
        if runs && !is_for_cell && !operand.trim().is_empty() && !operand.starts_with('-') {
            statement.read(operand);
            write(writer, &line[line.len() - count(operand)..]);
            continue;
        }
        writer.join(match (continues_magic, start) {
            (true, _) => "",
            (_, 0) => "pass\n",
            _ => "...\n",
        });
        continues_magic = text.trim_end().ends_with('\\');
    }
    writer.join("\n");
}

fn write(writer: &mut Writer<'_>, characters: &[Spelled]) {
    let is_plain = |(character, range): &Spelled| character.len_utf8() == range.len();
    for run in characters.chunk_by(|left, right| is_plain(left) && is_plain(right) && left.1.end == right.1.start) {
        let text: String = run.iter().map(|(character, _)| character).collect();
        writer.spell(run[0].1.start..run[run.len() - 1].1.end, &text);
    }
}

/// Where a statement stops being Python: `%magic`, `!command`, `name?`, or one of those after `name =`.
fn magic_in(line: &str) -> Option<usize> {
    let is_name = |text: &str| text.chars().all(|each| each.is_alphanumeric() || "_., *".contains(each));
    let asks_for_help = line.trim_end().ends_with('?') && !line.contains(['#', '"', '\'', ';']);
    let is_command = |rest: &str| !rest.contains(['=', '(']) || rest.starts_with("install");
    let is_automatic = AUTOMATIC.iter().any(|magic| line.strip_prefix(magic).is_some_and(is_command));
    if line.starts_with(['%', '!', '?']) || asks_for_help || is_automatic {
        return Some(0);
    }
    let (target, value) = line.split_once('=')?;
    (is_name(target) && value.trim_start().starts_with(['%', '!'])).then(|| line.len() - value.trim_start().len())
}

/// How far a statement has got. Inside one, a line may start with the operators `%` and `!=`.
#[derive(Default)]
struct Statement {
    brackets: usize,
    quote: Option<&'static str>,
    is_continued: bool,
}

impl Statement {
    fn is_complete(&self) -> bool {
        self.brackets == 0 && self.quote.is_none() && !self.is_continued
    }

    fn read(&mut self, line: &str) {
        let mut rest = line.as_bytes();
        while let Some(&first) = rest.first().filter(|first| **first != b'#' || self.quote.is_some()) {
            let mut quotes = ["\"\"\"", "'''", "\"", "'"].into_iter();
            let mark = quotes.find(|it| self.quote.is_none_or(|open| open == *it) && rest.starts_with(it.as_bytes()));
            match first {
                _ if mark.is_some() => self.quote = self.quote.xor(mark),
                b'(' | b'[' | b'{' if self.quote.is_none() => self.brackets += 1,
                b')' | b']' | b'}' if self.quote.is_none() => self.brackets = self.brackets.saturating_sub(1),
                _ => {}
            }
            rest = rest.get(mark.map_or(1 + usize::from(first == b'\\'), str::len)..).unwrap_or_default();
        }
        self.is_continued = rest.is_empty() && line.ends_with("\\\n");
        self.quote = self.quote.filter(|quote| quote.len() > 1 || self.is_continued);
    }
}
