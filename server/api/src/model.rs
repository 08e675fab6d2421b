//! One model of an interface, to which every format is lowered.
//!
//! An interface is a graph of [`Type`]s, which clients enter at its [`Entry`]s. All that has a name and can go is a
//! [`Field`]: an operation is a field whose arguments are its parameters, and whose type is a record of responses.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut, RangeInclusive};

use smol_str::SmolStr;
use uphold_db::{FileId, NodeRef, Reader, RepoPath};

/// Some lines of a file, in the state that the interface was read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: FileId,
    pub line: u32,
    pub last_line: u32,
}

impl Place {
    pub fn new(file: FileId, line: u32) -> Place {
        Place { file, line, last_line: line }
    }

    /// The first syntax error of a source file, or its start if it cannot be parsed at all.
    pub fn first_error(reader: &Reader<'_>, file: FileId) -> Place {
        let source = reader.module(file).ok().map(|module| module.node.file());
        let line = source.and_then(|source| Some(source.text().line_of(source.errors().first()?.start)));
        Place::new(file, line.unwrap_or(1))
    }

    pub fn of(code: NodeRef<'_>) -> Place {
        Place { file: code.file, line: code.line(), last_line: code.node.file().text().line_of(code.span().end) }
    }
}

/// Which way values travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flow {
    /// From the client, so the new type must accept all that the old one did.
    Input,
    /// To the client, so the new type must promise all that the old one did.
    Output,
    Both,
}

impl Flow {
    pub fn is_input(self) -> bool {
        self != Flow::Output
    }

    pub fn is_output(self) -> bool {
        self != Flow::Input
    }

    pub fn reversed(self) -> Flow {
        match self {
            Flow::Input => Flow::Output,
            Flow::Output => Flow::Input,
            Flow::Both => Flow::Both,
        }
    }

    /// The ways that both allow.
    pub fn within(self, other: Flow) -> Option<Flow> {
        match (self, other) {
            (Flow::Both, only) | (only, Flow::Both) => Some(only),
            _ => (self == other).then_some(self),
        }
    }
}

#[derive(Debug)]
pub struct Interface {
    pub entries: Vec<Entry>,
    types: Vec<Type>,
    /// Clients spell the names of types, so one type cannot stand in for another that is alike.
    pub is_nominal: bool,
    pub problems: Vec<Problem>,
    /// The files that it was read from.
    pub files: BTreeSet<FileId>,
}

impl Default for Interface {
    fn default() -> Self {
        let types = [Shape::Any, Shape::Null, Shape::Unknown].map(Type::from).into();
        Interface { entries: Vec::new(), types, is_nominal: false, problems: Vec::new(), files: BTreeSet::new() }
    }
}

impl Interface {
    pub fn add(&mut self, new: impl Into<Type>) -> TypeId {
        self.types.push(new.into());
        TypeId(self.types.len() as u32 - 1)
    }

    pub fn nullable(&mut self, present: TypeId) -> TypeId {
        self.add(Shape::Union(vec![present, TypeId::NULL]))
    }

    pub fn record(&mut self, fields: Vec<Field>) -> TypeId {
        self.add(Record { fields, ..Record::default() })
    }

    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// Notes that a part of a file means nothing. The rest is still compared.
    pub fn doubt(&mut self, place: Place, cause: String) {
        self.problems.push(Problem { place, cause, is_whole_file: false });
    }

    pub fn give_up(&mut self, place: Place, cause: String) {
        self.files.insert(place.file);
        self.problems.push(Problem { place, cause, is_whole_file: true });
    }
}

impl Index<TypeId> for Interface {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

impl IndexMut<TypeId> for Interface {
    fn index_mut(&mut self, id: TypeId) -> &mut Type {
        &mut self.types[id.0 as usize]
    }
}

/// Something that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub place: Place,
    /// A clause that can follow "because".
    pub cause: String,
    pub is_whole_file: bool,
}

/// What a client starts from: an operation, a route, or a type that it may use by itself.
#[derive(Debug)]
pub struct Entry {
    /// The file that offers it, which tells apart the namesakes of several services.
    pub origin: RepoPath,
    /// That of its type. Its arguments travel the other way.
    pub flow: Flow,
    pub field: Field,
    /// The ways to be let in. A client needs all the credentials of one of them.
    pub access: Vec<Access>,
}

impl Entry {
    pub fn new(origin: &RepoPath, flow: Flow, field: Field) -> Entry {
        Entry { origin: origin.clone(), flow, field, access: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub struct Access {
    pub credentials: BTreeSet<SmolStr>,
    pub places: Vec<Place>,
}

/// What people call a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Operation,
    Method,
    Binding,
    Parameter,
    Request,
    Response,
    MediaType,
    Header,
    Type,
    Field,
    Argument,
    Value,
    Directive,
    Location,
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    /// It is always written, but a reader does without it.
    Expected,
    Optional,
}

impl Presence {
    pub fn required_if(is_required: bool) -> Presence {
        if is_required { Presence::Required } else { Presence::Optional }
    }
}

#[derive(Debug, Clone)]
pub struct Field {
    pub role: Role,
    /// What it is known by on the wire.
    pub key: SmolStr,
    /// Keys that include this one, narrowest first: `text/*` for `text/csv`.
    pub wider_keys: Vec<SmolStr>,
    pub label: SmolStr,
    /// The names that a reader knows it by, where those may differ from its key.
    pub names: Vec<SmolStr>,
    pub place: Place,
    /// Other lines that decide its key or its presence.
    pub causes: Vec<Place>,
    pub ty: TypeId,
    pub presence: Presence,
    /// It is compared for as long as it is there, and no client misses it.
    pub may_go: bool,
    pub flow: Flow,
    pub default: Option<Literal>,
    pub attributes: Vec<Attribute>,
    pub arguments: Vec<Field>,
}

impl Field {
    pub fn new(role: Role, key: impl Into<SmolStr>, place: Place, ty: TypeId) -> Field {
        let key = key.into();
        Field {
            role,
            label: key.clone(),
            key,
            wider_keys: Vec::new(),
            names: Vec::new(),
            place,
            causes: Vec::new(),
            ty,
            presence: Presence::Optional,
            may_go: false,
            flow: Flow::Both,
            default: None,
            attributes: Vec::new(),
            arguments: Vec::new(),
        }
    }
}

/// A fact about a field that may not change at all.
#[derive(Debug, Clone)]
pub struct Attribute {
    pub what: &'static str,
    pub value: SmolStr,
    pub place: Place,
}

/// A constant, spelled as in JSON.
#[derive(Debug, Clone)]
pub struct Literal {
    pub text: SmolStr,
    pub place: Place,
}

impl Literal {
    pub fn kind(&self) -> Option<ScalarKind> {
        match self.text.as_str() {
            "true" | "false" => Some(ScalarKind::Boolean),
            text if text.starts_with('"') => Some(ScalarKind::String),
            text if text.parse::<i128>().is_ok() => Some(ScalarKind::Integer),
            text => text.parse::<f64>().is_ok().then_some(ScalarKind::Number),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    pub const ANY: TypeId = TypeId(0);
    pub const NULL: TypeId = TypeId(1);
    pub const UNKNOWN: TypeId = TypeId(2);
}

#[derive(Debug, Clone)]
pub struct Type {
    pub name: Option<SmolStr>,
    pub places: Vec<Place>,
    pub shape: Shape,
    pub limits: Vec<Limit>,
    /// A fingerprint of the code that decides its form, where that cannot be read.
    pub custom: Option<u64>,
    /// For one value of an enum: what the code calls it, which is what the value means.
    pub variant: Option<SmolStr>,
}

impl Type {
    pub fn named(name: impl Into<SmolStr>, place: Place, shape: Shape) -> Type {
        Type { name: Some(name.into()), places: vec![place], ..shape.into() }
    }
}

impl From<Shape> for Type {
    fn from(shape: Shape) -> Type {
        Type { name: None, places: Vec::new(), shape, limits: Vec::new(), custom: None, variant: None }
    }
}

impl From<Record> for Type {
    fn from(record: Record) -> Type {
        Shape::from(record).into()
    }
}

#[derive(Debug, Clone)]
pub enum Shape {
    Any,
    Null,
    /// A [`Problem`] says why. It may have a name, and is then the same only as a namesake.
    Unknown,
    Scalar(Scalar),
    Enum(Vec<Literal>),
    List(TypeId),
    Tuple(Vec<TypeId>),
    Record(Box<Record>),
    Union(Vec<TypeId>),
    /// Another name for a type, which may not have its shape yet.
    Same(TypeId),
    /// A type that is known only by a name and its arguments.
    Opaque(SmolStr, Vec<TypeId>),
}

impl From<Record> for Shape {
    fn from(record: Record) -> Shape {
        Shape::Record(Box::new(record))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scalar {
    pub kind: ScalarKind,
    /// Such as `int32` or `date`. With none, every value of the kind is allowed.
    pub format: Option<SmolStr>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScalarKind {
    Boolean,
    Integer,
    Number,
    String,
}

impl ScalarKind {
    pub const ALL: [ScalarKind; 4] = [ScalarKind::Boolean, ScalarKind::Integer, ScalarKind::Number, ScalarKind::String];

    pub fn name(self) -> &'static str {
        match self {
            ScalarKind::Boolean => "boolean",
            ScalarKind::Integer => "integer",
            ScalarKind::Number => "number",
            ScalarKind::String => "string",
        }
    }

    pub fn named(name: &str) -> Option<ScalarKind> {
        ScalarKind::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn widest(self) -> ScalarKind {
        if self == ScalarKind::Integer { ScalarKind::Number } else { self }
    }

    pub fn includes(self, other: ScalarKind) -> bool {
        self == other || (self, other) == (ScalarKind::Number, ScalarKind::Integer)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Record {
    /// Such as `interface` or `enum`, where a format has several kinds. One kind never stands in for another.
    pub kind: &'static str,
    pub fields: Vec<Field>,
    /// The type of the fields that are not listed.
    pub rest: Option<TypeId>,
    /// Where fields are numbered: the numbers and names that no field may have again.
    pub reserved: Option<Reserved>,
    /// The types that a client may ask this one to be.
    pub relatives: Vec<Relative>,
}

#[derive(Debug, Clone, Default)]
pub struct Reserved {
    pub numbers: Vec<(RangeInclusive<i64>, Place)>,
    pub names: Vec<(SmolStr, Place)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Relative {
    pub relation: Relation,
    pub ty: TypeId,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Interface,
    Implementation,
    Member,
}

/// A condition on the values of a type.
#[derive(Debug, Clone)]
pub struct Limit {
    /// What is limited, such as `length`.
    pub what: &'static str,
    pub bound: Bound,
    pub place: Place,
}

impl Limit {
    /// What is demanded by a record that refuses the fields which it does not list.
    pub const CLOSED: &str = "an object with no other fields";
}

#[derive(Debug, Clone, PartialEq)]
pub enum Bound {
    AtMost(f64),
    Below(f64),
    AtLeast(f64),
    Above(f64),
    MultipleOf(f64),
    /// One that only implies itself, such as a regular expression.
    Exactly(SmolStr),
}
