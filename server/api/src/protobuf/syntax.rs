//! What a `.proto` file declares, before its names are resolved.

use std::ops::RangeInclusive;

use smol_str::{SmolStr, format_smolstr};
use tree_sitter::{Node, Parser};
use uphold_syntax::Text;

use crate::source::{MAX_DEPTH, Malformed, Parse};

const MAX_FIELD_NUMBER: i64 = 536_870_911;

/// The first and the last line of something.
pub type Lines = (u32, u32);

#[derive(Default)]
pub struct File {
    pub package: SmolStr,
    pub package_line: u32,
    pub imports: Vec<Import>,
    /// Nested ones too.
    pub types: Vec<Declaration>,
    /// One for each `extend`, named for the message that it extends.
    pub extensions: Vec<(SmolStr, Declaration)>,
    pub methods: Vec<Method>,
}

pub struct Import {
    pub path: SmolStr,
    pub is_public: bool,
}

/// A message or an enum.
#[derive(Default)]
pub struct Declaration {
    /// Without the package.
    pub name: SmolStr,
    pub line: u32,
    pub is_enum: bool,
    pub members: Vec<Member>,
    pub reserved_numbers: Vec<(RangeInclusive<i64>, u32)>,
    pub reserved_names: Vec<(SmolStr, u32)>,
}

/// A field, or a value of an enum.
#[derive(Default)]
pub struct Member {
    pub name: SmolStr,
    pub number: i64,
    pub lines: Lines,
    pub type_name: SmolStr,
    pub map_key: Option<SmolStr>,
    pub is_repeated: bool,
    pub is_required: bool,
    pub is_group: bool,
    pub oneof: Option<(SmolStr, u32)>,
    pub json_name: Option<SmolStr>,
    pub default: Option<SmolStr>,
}

pub struct Method {
    pub service: (SmolStr, u32),
    pub name: SmolStr,
    pub lines: Lines,
    /// The request and the response, and whether each is a stream.
    pub messages: Vec<(SmolStr, bool)>,
    pub bindings: Vec<Binding>,
}

/// One rule of `google.api.http`.
#[derive(Default)]
pub struct Binding {
    pub verb: SmolStr,
    pub path: SmolStr,
    pub line: u32,
    pub body: Option<(SmolStr, u32)>,
    pub response_body: Option<(SmolStr, u32)>,
}

impl Parse for File {
    fn parse(_: &str, text: &Text) -> Result<File, Malformed> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_proto::LANGUAGE.into()).map_err(|error| Malformed::syntax(1, error))?;
        let tree = parser.parse(text.as_str(), None).ok_or_else(|| Malformed::syntax(1, "the parser gave up"))?;
        if tree.root_node().has_error() {
            return Err(first_error(tree.root_node()));
        }
        let mut reader = Reader { source: text.as_str(), depth: 0, file: File { package_line: 1, ..File::default() } };
        for item in children(tree.root_node()) {
            reader.item(item)?;
        }
        Ok(reader.file)
    }
}

fn first_error(root: Node<'_>) -> Malformed {
    let inward = std::iter::successors(Some(root), |node| children(*node).into_iter().find(Node::has_error));
    let error = inward.take(MAX_DEPTH).last().unwrap_or(root);
    match error.is_missing() && !error.is_named() {
        true => Malformed::syntax(line(error), format!("`{}` is missing", error.kind())),
        false => Malformed::syntax(line(error), "this is not valid protobuf"),
    }
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

fn line(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}

fn lines(node: Node<'_>) -> Lines {
    (line(node), node.end_position().row as u32 + 1)
}

pub fn qualified(scope: &str, name: &str) -> SmolStr {
    if scope.is_empty() { name.into() } else { format_smolstr!("{scope}.{name}") }
}

struct Reader<'s> {
    source: &'s str,
    file: File,
    depth: usize,
}

impl<'s> Reader<'s> {
    fn text(&self, node: Node<'_>) -> &'s str {
        &self.source[node.byte_range()]
    }

    /// A name, which may be spread over lines.
    fn name(&self, node: Node<'_>, kind: &str) -> SmolStr {
        child(node, kind).map(|name| self.text(name).split_whitespace().collect()).unwrap_or_default()
    }

    /// A constant. Strings that follow each other are one.
    fn constant(&self, node: Node<'_>) -> SmolStr {
        let text = self.text(node);
        match text.chars().next() {
            Some(quote @ ('"' | '\'')) => text.split(quote).skip(1).step_by(2).collect(),
            _ => text.into(),
        }
    }

    fn integer(&self, node: Node<'_>) -> i64 {
        let text = self.text(node).to_ascii_lowercase();
        let radix = if text.starts_with("0x") {
            16
        } else if text.starts_with('0') {
            8
        } else {
            10
        };
        i64::from_str_radix(text.trim_start_matches("0x"), radix).unwrap_or(i64::MAX)
    }

    /// The name and the value of an option.
    fn option<'t>(&self, option: Node<'t>) -> Option<(String, Node<'t>)> {
        let parts = children(option);
        let name = parts.iter().skip_while(|part| part.kind() == "option").take_while(|part| part.kind() != "=");
        Some((name.map(|part| self.text(*part)).collect(), child(option, "constant")?))
    }

    fn item(&mut self, item: Node<'_>) -> Result<(), Malformed> {
        match item.kind() {
            "package" => (self.file.package, self.file.package_line) = (self.name(item, "full_ident"), line(item)),
            "import" => {
                let path = child(item, "string").map(|path| self.constant(path)).unwrap_or_default();
                self.file.imports.push(Import { path, is_public: child(item, "public").is_some() });
            }
            "service" => {
                let service = (self.name(item, "service_name"), line(item));
                for rpc in children(item).into_iter().filter(|each| each.kind() == "rpc") {
                    self.file.methods.push(self.method(rpc, service.clone()));
                }
            }
            _ => self.declaration(item, "")?,
        }
        Ok(())
    }

    fn declaration(&mut self, node: Node<'_>, scope: &str) -> Result<(), Malformed> {
        let (name, body) = match node.kind() {
            "message" | "group" => ("message_name", "message_body"),
            "enum" => ("enum_name", "enum_body"),
            "extend" => ("full_ident", "message_body"),
            _ => return Ok(()),
        };
        if self.depth == MAX_DEPTH {
            return Err(Malformed::too_deep(line(node)));
        }
        let (own_name, is_extension) = (self.name(node, name), node.kind() == "extend");
        let name = if is_extension { scope.into() } else { qualified(scope, &own_name) };
        let mut declaration =
            Declaration { name, line: line(node), is_enum: node.kind() == "enum", ..Default::default() };
        self.depth += 1;
        for part in child(node, body).map(children).unwrap_or_default() {
            self.part(part, None, &mut declaration)?;
        }
        self.depth -= 1;
        if is_extension {
            self.file.extensions.push((own_name, declaration));
        } else {
            self.file.types.push(declaration);
        }
        Ok(())
    }

    fn part(
        &mut self,
        part: Node<'_>,
        oneof: Option<&(SmolStr, u32)>,
        into: &mut Declaration,
    ) -> Result<(), Malformed> {
        match part.kind() {
            "field" | "oneof_field" | "map_field" | "enum_field" | "group" => {
                into.members.push(Member { oneof: oneof.cloned(), ..self.member(part) });
            }
            "oneof" => {
                let oneof = (self.name(part, "identifier"), line(part));
                children(part).into_iter().try_for_each(|each| self.part(each, Some(&oneof), into))?;
            }
            "reserved" => self.reservation(part, into),
            _ => {}
        }
        if part.is_named() { self.declaration(part, &into.name) } else { Ok(()) }
    }

    fn member(&self, node: Node<'_>) -> Member {
        let (mut member, mut sign) = (Member { lines: lines(node), ..Member::default() }, 1);
        for part in children(node) {
            match part.kind() {
                "repeated" => member.is_repeated = true,
                "required" => member.is_required = true,
                "-" => sign = -1,
                "identifier" if member.name.is_empty() => member.name = self.text(part).into(),
                "field_number" | "int_lit" => member.number = sign * self.integer(part),
                "type" => member.type_name = self.text(part).split_whitespace().collect(),
                "key_type" => member.map_key = Some(self.text(part).into()),
                "message_name" => {
                    (member.name, member.type_name) = (self.text(part).to_lowercase().into(), self.text(part).into());
                    member.is_group = true;
                }
                "field_options" => self.field_options(part, &mut member),
                _ => {}
            }
        }
        member
    }

    fn field_options(&self, options: Node<'_>, member: &mut Member) {
        for (name, value) in children(options).into_iter().filter_map(|option| self.option(option)) {
            match (name.as_str(), self.constant(value)) {
                ("json_name", value) => member.json_name = Some(value),
                ("default", value) => member.default = Some(value),
                ("features.field_presence", value) => member.is_required = value == "LEGACY_REQUIRED",
                ("features.message_encoding", value) => member.is_group = value == "DELIMITED",
                _ => {}
            }
        }
    }

    fn reservation(&self, node: Node<'_>, into: &mut Declaration) {
        let greatest = if into.is_enum { i32::MAX.into() } else { MAX_FIELD_NUMBER };
        for each in children(node).into_iter().flat_map(children) {
            match (each.kind(), &children(each)[..]) {
                ("reserved_identifier", _) => into.reserved_names.push((self.constant(each), line(each))),
                ("range", [first, rest @ ..]) => {
                    let last = rest.last().unwrap_or(first);
                    let last = if last.kind() == "max" { greatest } else { self.integer(*last) };
                    into.reserved_numbers.push((self.integer(*first)..=last, line(each)));
                }
                _ => {}
            }
        }
    }

    fn method(&self, rpc: Node<'_>, service: (SmolStr, u32)) -> Method {
        let (mut messages, mut is_stream) = (Vec::new(), false);
        let mut bindings = vec![Binding::default()];
        for part in children(rpc) {
            match part.kind() {
                "stream" => is_stream = true,
                "message_or_enum_type" => {
                    messages.push((self.text(part).split_whitespace().collect(), std::mem::take(&mut is_stream)));
                }
                "option" => {
                    if let Some((name, value)) = self.option(part)
                        && let Some(key) = name.replace("(.", "(").strip_prefix("(google.api.http)")
                    {
                        self.http_rule(key.trim_start_matches('.'), value, 0, &mut bindings);
                    }
                }
                _ => {}
            }
        }
        bindings.retain(|binding| !binding.path.is_empty());
        let last = child(rpc, "{").map_or(lines(rpc).1, line);
        Method { service, name: self.name(rpc, "rpc_name"), lines: (line(rpc), last), messages, bindings }
    }

    /// Sets a key of the binding at `index`.
    fn http_rule(&self, key: &str, value: Node<'_>, mut index: usize, bindings: &mut Vec<Binding>) {
        if let Some(block) = child(value, "block_lit") {
            if key == "additional_bindings" {
                index = bindings.len();
                bindings.push(Binding::default());
            }
            let may_hold = |inner: &str| {
                matches!((key, inner), ("", "additional_bindings") | ("" | "additional_bindings", "custom"))
            };
            let mut inner = "";
            for part in children(block) {
                match part.kind() {
                    "identifier" => inner = self.text(part),
                    "constant" if may_hold(inner) || child(part, "block_lit").is_none() => {
                        self.http_rule(inner, part, index, bindings);
                    }
                    _ => {}
                }
            }
            return;
        }
        let (binding, text) = (&mut bindings[index], self.constant(value));
        match key {
            "body" => binding.body = Some((text, line(value))),
            "response_body" => binding.response_body = Some((text, line(value))),
            "kind" => binding.verb = text,
            "path" => (binding.path, binding.line) = (text, line(value)),
            "get" | "put" | "post" | "delete" | "patch" => {
                (binding.verb, binding.path, binding.line) = (key.to_uppercase().into(), text, line(value));
            }
            _ => {}
        }
    }
}
