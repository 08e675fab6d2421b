//! A YAML or JSON document with its lines. An alias shares its node, so nothing is ever expanded.

use granit_parser::{Event, Parser, ScalarStyle};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};
use uphold_db::FileId;
use uphold_db::interruption::leave_if_cancelled;
use uphold_syntax::Text;

use crate::model::Place;
use crate::source::{MAX_DEPTH, Malformed, Parse};

/// How many nodes aliases may stand for in any document, and for each node that is written out.
const ALIASED: usize = 1_000_000;
const ALIASED_FOR_EACH: usize = 20;

#[derive(Default)]
pub struct Document {
    /// The root is the last.
    values: Vec<Value>,
    /// The files that its references name, as they are spelled.
    pub linked: Vec<SmolStr>,
}

enum Value {
    Null,
    Bool(bool),
    Number(SmolStr),
    String(SmolStr),
    List(Box<[Child]>),
    /// Sorted by key.
    Map(Box<[(SmolStr, Child)]>),
}

/// The line of a map's value is that of its key.
#[derive(Clone, Copy)]
struct Child {
    id: u32,
    line: u32,
}

impl Parse for Document {
    fn parse(path: &str, text: &Text) -> Result<Document, Malformed> {
        let mut document = Document::default();
        if path.ends_with(".json") {
            document.read_json(text)?
        } else {
            document.read_yaml(text)?
        }
        document.linked.sort_unstable();
        document.linked.dedup();
        Ok(document)
    }
}

impl Document {
    pub fn root(&self, file: FileId) -> Node<'_> {
        Node { document: self, file, id: self.values.len() as u32 - 1, line: 1 }
    }

    pub fn size(&self) -> usize {
        self.values.len()
    }

    fn push(&mut self, value: Value, line: u32) -> Child {
        if self.values.len().is_multiple_of(1 << 14) {
            leave_if_cancelled();
        }
        self.values.push(value);
        Child { id: self.values.len() as u32 - 1, line }
    }

    /// Of several entries with one key, the last counts.
    fn map(&mut self, mut entries: Vec<(SmolStr, Child)>) -> Value {
        entries.reverse();
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        entries.dedup_by(|later, first| later.0 == first.0);
        if let Some((_, target)) = entries.iter().find(|(key, _)| key == "$ref")
            && let Value::String(reference) = &self.values[target.id as usize]
        {
            let path = reference.split('#').next().filter(|path| !path.is_empty());
            self.linked.extend(path.map(SmolStr::new));
        }
        Value::Map(entries.into())
    }

    fn read_json(&mut self, text: &Text) -> Result<(), Malformed> {
        if let Some(offset) = too_deep_at(text.as_str()) {
            return Err(Malformed::too_deep(text.line_of(offset as u32)));
        }
        let parsed = jsonc_parser::parse_to_ast(text.as_str(), &Default::default(), &Default::default())
            .map_err(|error| Malformed::syntax(error.line_display() as u32, error.kind()))?;
        match parsed.value {
            Some(value) => self.add_json(&value, text),
            None => self.push(Value::Null, 1),
        };
        Ok(())
    }

    fn add_json(&mut self, json: &ast::Value<'_>, text: &Text) -> Child {
        let value = match json {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::BooleanLit(literal) => Value::Bool(literal.value),
            ast::Value::NumberLit(literal) => Value::Number(literal.value.into()),
            ast::Value::StringLit(literal) => Value::String(literal.value.as_ref().into()),
            ast::Value::Array(array) => Value::List(array.elements.iter().map(|it| self.add_json(it, text)).collect()),
            ast::Value::Object(object) => {
                let entries = object.properties.iter().map(|entry| {
                    let line = text.line_of(entry.start() as u32);
                    (entry.name.as_str().into(), Child { line, ..self.add_json(&entry.value, text) })
                });
                let entries = entries.collect();
                self.map(entries)
            }
        };
        self.push(value, text.line_of(json.start() as u32))
    }

    /// Reads the first document.
    fn read_yaml(&mut self, text: &Text) -> Result<(), Malformed> {
        struct Open {
            line: u32,
            anchor: usize,
            expanded_before: usize,
            children: Vec<Child>,
        }
        let (mut open, mut expanded) = (Vec::<Open>::new(), 0);
        let mut anchors = FxHashMap::<usize, (u32, usize)>::default();
        for event in Parser::new_from_str(text.as_str()) {
            let (event, span) = event.map_err(|error| Malformed::syntax(error.marker().line() as u32, error.info()))?;
            let line = span.start.line() as u32;
            let (child, anchor, expanded_before) = match event {
                Event::Scalar { value, style, anchor_id, .. } => {
                    (self.push(scalar(&value, style), line), anchor_id, expanded)
                }
                Event::Alias { anchor_id: anchor, .. } => {
                    let endless = || Malformed { line, cause: "its aliases expand without bound".to_owned() };
                    let &(id, size) = anchors.get(&anchor).ok_or_else(endless)?;
                    expanded += size;
                    if expanded > ALIASED + ALIASED_FOR_EACH * self.values.len() {
                        return Err(endless());
                    }
                    (Child { id, line }, 0, expanded)
                }
                Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() == MAX_DEPTH => {
                    return Err(Malformed::too_deep(line));
                }
                Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                    open.push(Open { line, anchor, expanded_before: expanded, children: Vec::new() });
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let Some(Open { line, anchor, expanded_before, children }) = open.pop() else { continue };
                    let is_list = matches!(event, Event::SequenceEnd { .. });
                    let value = if is_list { Value::List(children.into()) } else { self.yaml_map(&children) };
                    (self.push(value, line), anchor, expanded_before)
                }
                _ => continue,
            };
            expanded += 1;
            if anchor != 0 {
                anchors.insert(anchor, (child.id, expanded - expanded_before));
            }
            match open.last_mut() {
                Some(parent) => parent.children.push(child),
                None => return Ok(()),
            }
        }
        self.push(Value::Null, 1);
        Ok(())
    }

    fn yaml_map(&mut self, keys_and_values: &[Child]) -> Value {
        let (mut merged, mut own) = (Vec::new(), Vec::with_capacity(keys_and_values.len() / 2));
        let value_of = |child: &Child| &self.values[child.id as usize];
        for [key, value] in keys_and_values.as_chunks().0 {
            let name = match value_of(key) {
                Value::String(text) | Value::Number(text) => text.clone(),
                Value::Bool(truth) => format_smolstr!("{truth}"),
                _ => SmolStr::new_static("null"),
            };
            if name != "<<" {
                own.push((name, Child { line: key.line, ..*value }));
                continue;
            }
            let sources = if let Value::List(all) = value_of(value) { &all[..] } else { std::slice::from_ref(value) };
            for source in sources.iter().rev() {
                if let Value::Map(entries) = value_of(source) {
                    merged.extend_from_slice(entries);
                }
            }
        }
        own.splice(0..0, merged);
        self.map(own)
    }
}

fn scalar(text: &str, style: ScalarStyle) -> Value {
    let is_numeric = |first: char| first.is_ascii_digit() || "+-.".contains(first);
    match text {
        _ if !matches!(style, ScalarStyle::Plain { .. }) => Value::String(text.into()),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if text.starts_with(is_numeric) && text.parse().is_ok_and(f64::is_finite) => Value::Number(text.into()),
        _ => Value::String(text.into()),
    }
}

/// The parser of JSON has no limit of its own.
fn too_deep_at(json: &str) -> Option<usize> {
    let (mut depth, mut is_in_string, mut is_escaped) = (0usize, false, false);
    json.bytes().position(|byte| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// A value, and the line at which it was reached.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document,
    pub file: FileId,
    id: u32,
    line: u32,
}

/// The same for one value, however it is reached.
pub type NodeKey = (FileId, u32);

impl<'d> Node<'d> {
    fn value(self) -> &'d Value {
        &self.document.values[self.id as usize]
    }

    fn child(self, Child { id, line }: Child) -> Node<'d> {
        Node { id, line, ..self }
    }

    pub fn key(self) -> NodeKey {
        (self.file, self.id)
    }

    pub fn place(self) -> Place {
        Place::new(self.file, self.line)
    }

    pub fn get(self, key: &str) -> Option<Node<'d>> {
        let Value::Map(entries) = self.value() else { return None };
        let position = entries.binary_search_by(|(each, _)| each.as_str().cmp(key)).ok()?;
        Some(self.child(entries[position].1))
    }

    pub fn entries(self) -> impl Iterator<Item = (&'d str, Node<'d>)> {
        let entries = if let Value::Map(entries) = self.value() { &entries[..] } else { &[] };
        entries.iter().map(move |(key, child)| (key.as_str(), self.child(*child)))
    }

    pub fn items(self) -> impl Iterator<Item = Node<'d>> {
        let items = if let Value::List(items) = self.value() { &items[..] } else { &[] };
        items.iter().map(move |child| self.child(*child))
    }

    pub fn entries_at(self, key: &str) -> impl Iterator<Item = (&'d str, Node<'d>)> + use<'d> {
        self.get(key).into_iter().flat_map(Node::entries)
    }

    pub fn items_at(self, key: &str) -> impl Iterator<Item = Node<'d>> + use<'d> {
        self.get(key).into_iter().flat_map(Node::items)
    }

    /// Of a string, or of a number as it is written.
    pub fn text(self) -> Option<&'d str> {
        if let Value::String(text) | Value::Number(text) = self.value() { Some(text) } else { None }
    }

    pub fn text_at(self, key: &str) -> Option<&'d str> {
        self.get(key)?.text()
    }

    pub fn number(self) -> Option<f64> {
        self.text()?.parse().ok()
    }

    pub fn truth(self) -> Option<bool> {
        if let Value::Bool(truth) = self.value() { Some(*truth) } else { None }
    }

    pub fn is_set(self, key: &str) -> bool {
        self.get(key).and_then(Node::truth) == Some(true)
    }

    pub fn is_null(self) -> bool {
        matches!(self.value(), Value::Null)
    }

    /// As JSON, in one spelling for all that are equal.
    pub fn canonical(self) -> String {
        self.canonical_without(&[])
    }

    /// The same, with the entries of these keys left out at every level.
    pub fn canonical_without(self, keys: &[&str]) -> String {
        let joined = |parts: Vec<String>| parts.join(",");
        match self.value() {
            Value::Null => "null".to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::Number(text) => self.number().map_or_else(|| text.to_string(), |number| number.to_string()),
            Value::String(text) => format!("{text:?}"),
            Value::List(_) => format!("[{}]", joined(self.items().map(|item| item.canonical_without(keys)).collect())),
            Value::Map(_) => {
                let kept = self.entries().filter(|(key, _)| !keys.contains(key));
                let entries = kept.map(|(key, value)| format!("{key:?}:{}", value.canonical_without(keys)));
                format!("{{{}}}", joined(entries.collect()))
            }
        }
    }
}
