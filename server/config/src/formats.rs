//! The formats that have a parser of their own.

use granit_parser::{Event, Parser};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashMap;
use toml::de::DeValue;
use uphold_syntax::Text;

use super::{MAX_DEPTH, Malformed, Tree, Value};

pub fn toml(text: &Text) -> Result<Tree, Malformed> {
    fn convert(value: &toml::Spanned<DeValue<'_>>, text: &Text) -> Tree {
        let line = text.line_of(value.span().start as u32);
        match value.get_ref() {
            DeValue::String(string) => Tree::scalar(line, string.as_ref()),
            DeValue::Array(items) => Tree::list(line, items.iter().map(|item| convert(item, text))),
            DeValue::Table(table) => {
                Tree::map(line, table.iter().map(|(key, value)| (key.get_ref().to_string(), convert(value, text))))
            }
            _ => Tree::scalar(line, text.slice(value.span().into())),
        }
    }
    let table = toml::de::DeTable::parse(text.as_str()).map_err(|error| {
        Malformed::new(error.span().map_or(1, |span| text.line_of(span.start as u32)), error.message())
    })?;
    Ok(convert(&toml::Spanned::new(table.span(), DeValue::Table(table.into_inner())), text))
}

pub fn json(text: &Text) -> Result<Tree, Malformed> {
    fn convert(value: &ast::Value<'_>, text: &Text) -> Tree {
        let line = text.line_of(value.start() as u32);
        match value {
            ast::Value::StringLit(string) => Tree::scalar(line, string.value.as_ref()),
            ast::Value::Array(array) => Tree::list(line, array.elements.iter().map(|item| convert(item, text))),
            ast::Value::Object(object) => {
                let entries = object.properties.iter();
                Tree::map(line, entries.map(|entry| (entry.name.as_str().to_owned(), convert(&entry.value, text))))
            }
            _ => Tree::scalar(line, value.text(text.as_str())),
        }
    }
    // The parser recurses, and has no limit of its own.
    let mut depth = 0usize;
    for (offset, byte) in text.as_str().bytes().enumerate() {
        depth = (depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        if depth > MAX_DEPTH {
            return Err(Malformed::too_deep(text.line_of(offset as u32)));
        }
    }
    let parsed = jsonc_parser::parse_to_ast(text.as_str(), &Default::default(), &Default::default())
        .map_err(|error| Malformed::new(error.line_display() as u32, error.kind()))?;
    Ok(parsed.value.map_or(Tree::map(1, []), |value| convert(&value, text)))
}

/// Reads the first document, with aliases and merge keys written out.
pub fn yaml(text: &Text) -> Result<Tree, Malformed> {
    Ok(yaml_documents(text, 1)?.pop().unwrap_or_else(|| Tree::map(1, [])))
}

pub fn yaml_documents(text: &Text, most: usize) -> Result<Vec<Tree>, Malformed> {
    /// Aliases of aliases multiply.
    const MAX_NODES: usize = 200_000;
    struct Open {
        line: u32,
        anchor: usize,
        nodes_before: usize,
        children: Vec<Tree>,
    }
    let (mut documents, mut open, mut nodes) = (Vec::new(), Vec::<Open>::new(), 0);
    let mut anchors = FxHashMap::<usize, (Tree, usize)>::default();
    for event in Parser::new_from_str(text.as_str()) {
        let (event, span) = event.map_err(|error| Malformed::new(error.marker().line() as u32, error.info()))?;
        let line = span.start.line() as u32;
        let (tree, anchor, nodes_before) = match event {
            Event::Scalar { value, anchor_id, .. } => (Tree::scalar(line, value), anchor_id, nodes),
            Event::Alias { anchor_id: anchor, .. } => {
                let (tree, size) = anchors.get(&anchor).ok_or(Malformed::new(line, "an alias refers to itself"))?;
                nodes += size;
                (tree.clone(), 0, nodes)
            }
            Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                open.push(Open { line, anchor, nodes_before: nodes, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, nodes_before, children }) = open.pop() else { continue };
                let is_list = matches!(event, Event::SequenceEnd { .. });
                (if is_list { Tree::list(line, children) } else { yaml_map(line, children) }, anchor, nodes_before)
            }
            _ => continue,
        };
        nodes += 1;
        if nodes > MAX_NODES || open.len() > MAX_DEPTH {
            return Err(Malformed::too_deep(line));
        }
        if anchor != 0 {
            anchors.insert(anchor, (tree.clone(), nodes - nodes_before));
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(tree),
            None => documents.push(tree),
        }
        if documents.len() == most {
            break;
        }
    }
    Ok(documents)
}

/// The part of NEON that settings are written in is YAML, but for its tabs and for the marks of parameters and services.
pub fn neon(text: &Text) -> Result<Tree, Malformed> {
    yaml(&Text::new(&text.as_str().replace('\t', "    ").replace(['%', '@'], "")))
}

fn yaml_map(line: u32, keys_and_values: Vec<Tree>) -> Tree {
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    let mut parts = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
        match key.text().unwrap_or_default() {
            "<<" => merged.extend(value.items().iter().flat_map(Tree::entries).cloned()),
            name => entries.push((name.to_owned(), value.under_key(key.line))),
        }
    }
    merged.retain(|(name, _)| entries.iter().all(|(own, _)| own != name));
    Tree::map(line, entries.into_iter().chain(merged))
}

/// Reads Python's dialect, in which indented lines continue a value. Sections become keys.
pub fn ini(text: &Text) -> Result<Tree, Malformed> {
    let mut parser = configparser::ini::Ini::new_cs();
    parser.set_multiline(true);
    parser.set_inline_comment_symbols(Some(&[]));
    let sections = parser.read(text.as_str().to_owned()).map_err(|reason| {
        let place = reason.strip_prefix("line ").and_then(|rest| rest.split_once(':'));
        place.map_or(Malformed::new(1, &reason), |(line, rest)| Malformed::new(line.parse().unwrap_or(1), rest.trim()))
    })?;
    // The parser keeps no positions.
    let line_starting = |start: &str, from: u32| {
        let starts = |line: &u32| {
            let rest = text.line(*line).trim_start().strip_prefix(start);
            rest.is_some_and(|rest| rest.trim_start().chars().next().is_none_or(|next| "=:]".contains(next)))
        };
        (from..=text.line_count()).find(starts).unwrap_or(from)
    };
    let in_order = |line, mut entries: Vec<(String, Tree)>| {
        entries.sort_by(|a, b| (a.1.line, &a.0).cmp(&(b.1.line, &b.0)));
        Tree::map(line, entries)
    };
    let sections = sections.into_iter().map(|(section, keys)| {
        let line = line_starting(&format!("[{section}"), 1);
        let entries = keys.into_iter().map(|(key, value)| {
            let value = Tree::scalar(line_starting(&key, line), value.unwrap_or_default());
            (key, value)
        });
        (section, in_order(line, entries.collect()))
    });
    Ok(in_order(1, sections.collect()))
}

/// An element is a map of its children, under its name, or under its `artifactId` if it has one. The root has its attributes too.
pub fn xml(text: &Text) -> Result<Tree, Malformed> {
    fn convert(element: roxmltree::Node<'_, '_>, text: &Text, depth: usize) -> Tree {
        let line = text.line_of(element.range().start as u32);
        let children = element.children().filter(|child| child.is_element() && depth < MAX_DEPTH).map(|child| {
            let tree = convert(child, text, depth + 1);
            (tree.text_at("artifactId").unwrap_or(child.tag_name().name()).to_owned(), tree)
        });
        let own = element.attributes().filter(|_| depth == 0);
        let attributes =
            own.map(|it| (it.name().to_owned(), Tree::scalar(text.line_of(it.range().start as u32), it.value())));
        match Tree::map(line, attributes.chain(children)) {
            Tree { value: Value::Map(entries), .. } if entries.is_empty() => {
                Tree::scalar(line, element.text().unwrap_or_default().trim())
            }
            map => map,
        }
    }
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(text.as_str(), options)
        .map_err(|error| Malformed::new(error.pos().row, error))?;
    Ok(convert(document.root_element(), text, 0))
}

/// A file with one value to a line, as a list under the key `lines`.
pub fn lines(text: &Text) -> Tree {
    let lines = (1..).zip(text.as_str().lines().map(str::trim));
    let values = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    Tree::map(1, [("lines".to_owned(), Tree::list(1, values.map(|(number, line)| Tree::scalar(number, line))))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaml_merges_yield_to_own_keys() {
        let tree = yaml(&Text::new("base: &base {a: 1, b: 2}\njob:\n  <<: *base\n  b: 3\n")).unwrap();
        let job = tree.get("job").unwrap();
        assert_eq!((job.line, job.text_at("a"), job.text_at("b")), (2, Some("1"), Some("3")));
    }

    #[test]
    fn hostile_documents_are_refused() {
        let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
        assert!(yaml(&Text::new(&format!("a0: &a0 x\n{}", levels.collect::<String>()))).is_err());
        let brackets = "[".repeat(100_000);
        assert!(json(&Text::new(&brackets)).is_err());
        assert!(yaml(&Text::new(&brackets)).is_err());
        assert!(toml(&Text::new(&format!("a = {brackets}"))).is_err());
        assert!(xml(&Text::new(&"<a>".repeat(100_000))).is_err());
    }

    #[test]
    fn ini_values_have_lines() {
        let tree = ini(&Text::new("[a]\nx = 1\n[b]\nxy = 2\nx =\n  3\n  4\n")).unwrap();
        assert_eq!(tree.get("b").unwrap().get("x"), Some(&Tree::scalar(5, "\n3\n4")));
    }
}
