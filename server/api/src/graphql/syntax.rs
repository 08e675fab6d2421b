//! What a GraphQL file defines, before its names are resolved. Queries and fragments are left out.

use apollo_parser::cst::{self, CstNode};
use apollo_parser::{Parser, SyntaxNode};
use smol_str::SmolStr;
use uphold_syntax::Text;

use crate::source::{MAX_DEPTH, Malformed, Parse};

#[derive(Default)]
pub struct File {
    pub definitions: Vec<Definition>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Its members are the root operations.
    Schema,
    Scalar,
    Object,
    Interface,
    Union,
    Enum,
    Input,
    /// Its members are its arguments.
    Directive,
}

pub struct Definition {
    pub kind: Kind,
    pub name: Name,
    pub is_extension: bool,
    pub members: Vec<Member>,
    /// The interfaces of an object, the members of a union, or the locations of a directive.
    pub listed: Vec<Name>,
}

#[derive(Default)]
pub struct Name {
    pub text: SmolStr,
    pub line: u32,
}

#[derive(Default)]
pub struct Member {
    pub name: Name,
    pub ty: Option<WrittenType>,
    pub default: Option<SmolStr>,
    pub arguments: Vec<Member>,
}

pub struct WrittenType {
    pub name: Name,
    /// Whether each level may be null: the outermost list first, and the named type last.
    pub nullable: Vec<bool>,
}

impl Parse for File {
    fn parse(_: &str, text: &Text) -> Result<File, Malformed> {
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        if text.as_str().lines().all(is_blank) {
            return Ok(File::default());
        }
        let tree = Parser::new(text.as_str()).recursion_limit(MAX_DEPTH).parse();
        if let Some(error) = tree.errors().next() {
            let line = text.line_of(error.index() as u32);
            return Err(if error.is_limit() {
                Malformed::too_deep(line)
            } else {
                Malformed::syntax(line, error.message())
            });
        }
        let definitions = tree.document().definitions().filter_map(|each| Reader { text }.definition(&each));
        Ok(File { definitions: definitions.collect() })
    }
}

struct Reader<'t> {
    text: &'t Text,
}

/// A definition and its extension have parts of the same kinds, so parts are found by their kind.
fn parts<N: CstNode>(node: &SyntaxNode) -> impl Iterator<Item = N> + use<N> {
    node.children().filter_map(N::cast)
}

impl Reader<'_> {
    fn line(&self, node: &SyntaxNode) -> u32 {
        self.text.line_of(node.text_range().start().into())
    }

    fn name(&self, name: Option<cst::Name>) -> Name {
        name.map(|name| Name { text: name.text().as_str().into(), line: self.line(name.syntax()) }).unwrap_or_default()
    }

    fn definition(&self, definition: &cst::Definition) -> Option<Definition> {
        use cst::Definition as D;
        let kind = match definition {
            D::OperationDefinition(_) | D::FragmentDefinition(_) => return None,
            D::SchemaDefinition(_) | D::SchemaExtension(_) => Kind::Schema,
            D::ScalarTypeDefinition(_) | D::ScalarTypeExtension(_) => Kind::Scalar,
            D::ObjectTypeDefinition(_) | D::ObjectTypeExtension(_) => Kind::Object,
            D::InterfaceTypeDefinition(_) | D::InterfaceTypeExtension(_) => Kind::Interface,
            D::UnionTypeDefinition(_) | D::UnionTypeExtension(_) => Kind::Union,
            D::EnumTypeDefinition(_) | D::EnumTypeExtension(_) => Kind::Enum,
            D::InputObjectTypeDefinition(_) | D::InputObjectTypeExtension(_) => Kind::Input,
            D::DirectiveDefinition(_) => Kind::Directive,
        };
        let (mut members, mut listed) = (Vec::new(), Vec::new());
        members.extend(parts(definition.syntax()).map(|root| self.root_operation(&root)));
        for list in definition.syntax().children() {
            members.extend(parts(&list).map(|field| self.field(&field)));
            members.extend(parts(&list).map(|input| self.input(&input)));
            members.extend(parts(&list).map(|value| self.enum_value(&value)));
            listed.extend(parts(&list).map(|named: cst::NamedType| self.name(named.name())));
            listed.extend(parts(&list).map(|location| self.location(location)));
        }
        let name = self.name(definition.name());
        if let D::DirectiveDefinition(directive) = definition
            && directive.repeatable_token().is_some()
        {
            listed.push(Name { text: "repeatable".into(), line: name.line });
        }
        Some(Definition { kind, name, is_extension: definition.is_extension_definition(), members, listed })
    }

    fn root_operation(&self, root: &cst::RootOperationTypeDefinition) -> Member {
        let operation = root.operation_type().map(|it| it.source_string()).unwrap_or_default();
        let name = Name { text: operation.trim().into(), line: self.line(root.syntax()) };
        let ty = WrittenType { name: self.name(root.named_type().and_then(|it| it.name())), nullable: vec![false] };
        Member { name, ty: Some(ty), ..Member::default() }
    }

    fn location(&self, location: cst::DirectiveLocation) -> Name {
        let line = self.line(location.syntax());
        Name { text: location.text().map(|text| text.as_str().into()).unwrap_or_default(), line }
    }

    fn enum_value(&self, value: &cst::EnumValueDefinition) -> Member {
        Member { name: self.name(value.enum_value().and_then(|it| it.name())), ..Member::default() }
    }

    fn field(&self, field: &cst::FieldDefinition) -> Member {
        let arguments = field.arguments_definition().into_iter().flat_map(|all| all.input_value_definitions());
        let arguments = arguments.map(|argument| self.input(&argument)).collect();
        Member { name: self.name(field.name()), ty: self.written_type(field.ty()), default: None, arguments }
    }

    fn input(&self, input: &cst::InputValueDefinition) -> Member {
        let default = input.default_value().and_then(|it| it.value()).map(|value| canonical(&value).into());
        Member { name: self.name(input.name()), ty: self.written_type(input.ty()), default, arguments: Vec::new() }
    }

    fn written_type(&self, mut ty: Option<cst::Type>) -> Option<WrittenType> {
        let mut nullable = Vec::new();
        loop {
            let (named, list, is_nullable) = match ty? {
                cst::Type::NamedType(named) => (Some(named), None, true),
                cst::Type::ListType(list) => (None, Some(list), true),
                cst::Type::NonNullType(inner) => (inner.named_type(), inner.list_type(), false),
            };
            nullable.push(is_nullable);
            if let Some(named) = named {
                return Some(WrittenType { name: self.name(named.name()), nullable });
            }
            ty = list?.ty();
        }
    }
}

/// One spelling for all values that are equal.
fn canonical(value: &cst::Value) -> String {
    match value {
        cst::Value::ListValue(list) => {
            format!("[{}]", Vec::from_iter(list.values().map(|it| canonical(&it))).join(", "))
        }
        cst::Value::ObjectValue(object) => {
            let field =
                |it: cst::ObjectField| Some(format!("{}: {}", it.name()?.text().as_str(), canonical(&it.value()?)));
            let mut fields = Vec::from_iter(object.object_fields().filter_map(field));
            fields.sort_unstable();
            format!("{{{}}}", fields.join(", "))
        }
        _ => {
            let text = value.syntax().first_token().map(|token| token.text().to_owned()).unwrap_or_default();
            let is_number = matches!(value, cst::Value::IntValue(_) | cst::Value::FloatValue(_));
            text.parse::<f64>().ok().filter(|_| is_number).map_or(text, |number| number.to_string())
        }
    }
}
