//! GraphQL schemas. The files in scope make one schema, unless several of them define the same field.

mod syntax;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};
use uphold_db::FileId;
use uphold_syntax::languages::folder_of;

use self::syntax::{Definition, File, Kind, Member, Name, WrittenType};
use crate::Format;
use crate::model::{
    Entry, Field, Flow, Interface, Literal, Place, Presence, Record, Relation, Relative, Role, Shape, Type, TypeId,
};
use crate::source::{Parsed, Source, shared_parts};

const BUILT_IN: [&str; 5] = ["Int", "Float", "String", "Boolean", "ID"];
const ROOTS: [(&str, &str); 3] = [("query", "Query"), ("mutation", "Mutation"), ("subscription", "Subscription")];

pub fn prefetch(source: Source<'_>, file: FileId) {
    source.parsed::<File>(file);
}

/// False for a file of queries.
pub fn may_be_schema(source: Source<'_>, file: FileId) -> bool {
    !source.parsed::<File>(file).iter().any(|parsed| parsed.definitions.is_empty())
}

pub fn lower(source: Source<'_>, files: &[FileId]) -> Interface {
    let mut interface = Interface::default();
    interface.is_nominal = true;
    let loaded = load(source, files);
    interface.files.extend(loaded.keys());
    let mut parts = Vec::new();
    for (&file, parsed) in &loaded {
        match &**parsed {
            Ok(parsed) => parts.extend(parsed.definitions.iter().map(|definition| Part { file, definition })),
            Err(malformed) => interface.give_up(Place::new(file, malformed.line), malformed.cause.clone()),
        }
    }
    let is_all_read = interface.problems.is_empty();
    let mut lowerer = Lowerer { source, interface, types: Vec::new(), by_name: FxHashMap::default(), is_all_read };
    parts.sort_by_key(|part| part.definition.is_extension);
    parts.iter().for_each(|&part| lowerer.declare(part));
    lowerer.finish()
}

/// Some files, and those beside or below them that define the types which they lack.
fn load(source: Source<'_>, files: &[FileId]) -> BTreeMap<FileId, Parsed<File>> {
    let mut loaded: BTreeMap<_, _> = files.iter().map(|&file| (file, source.parsed::<File>(file))).collect();
    let program = source.program;
    let folders = Vec::from_iter(files.iter().map(|&file| folder_of(program.path(file))));
    let is_near =
        |path: &str| folders.iter().any(|folder| folder.is_empty() || path.starts_with(&format!("{folder}/")));
    loop {
        let definitions = || loaded.values().flat_map(|parsed| parsed.iter()).flat_map(|file| &file.definitions);
        let defined: FxHashSet<&str> = definitions().map(|it| it.name.text.as_str()).chain(BUILT_IN).collect();
        let lacking: FxHashSet<&str> = definitions().flat_map(used_names).filter(|it| !defined.contains(it)).collect();
        if lacking.is_empty() {
            return loaded;
        }
        let is_candidate = |file: &FileId| {
            let path = program.path(*file);
            Format::of_path(path) == Some(Format::GraphQl) && !loaded.contains_key(file) && is_near(path)
        };
        let defines_one = |file: &File| file.definitions.iter().any(|it| lacking.contains(it.name.text.as_str()));
        let candidates = program.files().filter(is_candidate).map(|file| (file, source.parsed::<File>(file)));
        let more = Vec::from_iter(candidates.filter(|(_, parsed)| parsed.iter().any(defines_one)));
        if more.is_empty() {
            return loaded;
        }
        loaded.extend(more);
    }
}

fn used_names(definition: &Definition) -> impl Iterator<Item = &str> {
    let members = definition.members.iter().flat_map(|member| member.arguments.iter().chain([member]));
    let listed = definition.listed.iter().filter(|_| definition.kind != Kind::Directive);
    members.filter_map(|member| Some(&member.ty.as_ref()?.name)).chain(listed).map(|name| name.text.as_str())
}

#[derive(Clone, Copy)]
struct Part<'s> {
    file: FileId,
    definition: &'s Definition,
}

/// A definition and its extensions.
#[derive(Clone)]
struct Declared<'s> {
    id: TypeId,
    parts: Vec<Part<'s>>,
}

struct Lowerer<'s> {
    source: Source<'s>,
    interface: Interface,
    types: Vec<Declared<'s>>,
    /// Indices into `types`. A directive's name starts with `@`.
    by_name: FxHashMap<SmolStr, Vec<usize>>,
    is_all_read: bool,
}

fn key_of(definition: &Definition) -> SmolStr {
    let name = &definition.name.text;
    if definition.kind == Kind::Directive { format_smolstr!("@{name}") } else { name.clone() }
}

impl<'s> Lowerer<'s> {
    fn declare(&mut self, part: Part<'s>) {
        let (definition, key) = (part.definition, key_of(part.definition));
        let repeats_a_member = |index: usize| {
            let names: FxHashSet<&str> = definition.members.iter().map(|it| it.name.text.as_str()).collect();
            let others = self.types[index].parts.iter().filter(|other| other.file != part.file);
            others.flat_map(|other| &other.definition.members).any(|member| names.contains(member.name.text.as_str()))
        };
        match self.nearest(&key, part.file).filter(|&index| definition.is_extension || !repeats_a_member(index)) {
            Some(index) => self.types[index].parts.push(part),
            None => {
                self.by_name.entry(key).or_default().push(self.types.len());
                self.types.push(Declared { id: self.interface.add(Shape::Unknown), parts: vec![part] });
            }
        }
    }

    fn nearest(&self, name: &str, from: FileId) -> Option<usize> {
        let segments = |file: FileId| self.source.program.path(file).split('/');
        let nearness = |index: &usize| {
            self.types[*index].parts.iter().map(|part| shared_parts(segments(part.file), segments(from))).max()
        };
        match &self.by_name.get(name)?[..] {
            [only] => Some(*only),
            rivals => rivals.iter().copied().max_by_key(nearness),
        }
    }

    fn finish(mut self) -> Interface {
        let types = self.types.clone();
        let has_schema = types
            .iter()
            .any(|it| it.parts.iter().any(|it| it.definition.kind == Kind::Schema && !it.definition.is_extension));
        for Declared { id, parts } in &types {
            let Part { file, definition } = parts[0];
            let (path, place) = (self.source.program.path(file), Place::new(file, definition.name.line));
            let name = key_of(definition);
            let flow = if matches!(definition.kind, Kind::Input) { Flow::Input } else { Flow::Output };
            let mut fields = Vec::new();
            match definition.kind {
                Kind::Schema => fields.extend(self.members(parts, Role::Type)),
                Kind::Directive => {
                    let location = |name: &Name| {
                        Field::new(Role::Location, name.text.clone(), Place::new(file, name.line), TypeId::ANY)
                    };
                    let locations = self.interface.record(definition.listed.iter().map(location).collect());
                    let arguments = self.members(parts, Role::Argument);
                    fields.push(Field { arguments, ..Field::new(Role::Directive, name, place, locations) });
                }
                _ => {
                    self.interface[*id] = Type::named(name.clone(), place, self.shape(parts));
                    let root = ROOTS.iter().find(|(_, usual)| *usual == name && !has_schema);
                    let root = root.map(|(operation, _)| Field::new(Role::Type, root_key(operation), place, *id));
                    fields.extend(root.map(|root| Field { label: name.clone(), ..root }));
                    fields.push(Field { may_go: true, ..Field::new(Role::Type, name, place, *id) });
                }
            }
            for mut field in fields {
                if definition.kind == Kind::Schema {
                    field.key = root_key(&field.key);
                }
                self.interface.entries.push(Entry::new(path, flow, field));
            }
        }
        self.link_implementations(&types);
        self.interface
    }

    fn shape(&mut self, parts: &[Part<'s>]) -> Shape {
        let definition = parts[0].definition;
        let (kind, role, relation) = match definition.kind {
            Kind::Object => ("object", Role::Field, Relation::Interface),
            Kind::Interface => ("interface", Role::Field, Relation::Interface),
            Kind::Union => ("union", Role::Field, Relation::Member),
            Kind::Enum => ("enum", Role::Value, Relation::Member),
            Kind::Input => ("input", Role::Field, Relation::Member),
            _ => ("scalar", Role::Field, Relation::Member),
        };
        let listed = parts.iter().flat_map(|part| part.definition.listed.iter().map(|name| (part.file, name)));
        let relative = |(file, name): (FileId, &Name)| Relative {
            relation,
            ty: self.named_type(file, name),
            place: Place::new(file, name.line),
        };
        let relatives = listed.map(relative).collect();
        Record { kind, fields: self.members(parts, role), relatives, ..Record::default() }.into()
    }

    /// A client can name an implementation only where a field has the interface as its type.
    fn link_implementations(&mut self, types: &[Declared<'s>]) {
        let members = types.iter().flat_map(|it| &it.parts).flat_map(|part| &part.definition.members);
        let returned: FxHashSet<&str> = members.filter_map(|it| Some(it.ty.as_ref()?.name.text.as_str())).collect();
        for Declared { id, parts } in types {
            for part in parts.iter().filter(|part| part.definition.kind == Kind::Object) {
                for name in part.definition.listed.iter().filter(|name| returned.contains(name.text.as_str())) {
                    let Some(index) = self.nearest(&name.text, part.file) else { continue };
                    if let Shape::Record(record) = &mut self.interface[types[index].id].shape {
                        let place = Place::new(part.file, name.line);
                        record.relatives.push(Relative { relation: Relation::Implementation, ty: *id, place });
                    }
                }
            }
        }
    }

    fn members(&mut self, parts: &[Part<'s>], role: Role) -> Vec<Field> {
        let is_input = role == Role::Argument || parts[0].definition.kind == Kind::Input;
        let members = parts.iter().flat_map(|part| part.definition.members.iter().map(|member| (part.file, member)));
        members.map(|(file, member)| self.field(file, member, role, is_input)).collect()
    }

    fn field(&mut self, file: FileId, member: &Member, role: Role, is_input: bool) -> Field {
        let last_line = member.ty.as_ref().map_or(member.name.line, |ty| ty.name.line);
        let ty = member.ty.as_ref().map_or(TypeId::ANY, |written| self.written_type(file, written));
        let mut field = Field::new(role, member.name.text.clone(), Place::new(file, member.name.line), ty);
        let is_non_null = member.ty.as_ref().is_some_and(|ty| !ty.nullable[0]);
        let default = member.default.clone().filter(|text| text != "null");
        field.causes.push(Place::new(file, last_line));
        field.presence = Presence::required_if(is_input && is_non_null && default.is_none());
        field.default = default.map(|text| Literal { text, place: Place::new(file, last_line) });
        field.arguments = member.arguments.iter().map(|it| self.field(file, it, Role::Argument, true)).collect();
        field
    }

    fn written_type(&mut self, file: FileId, written: &WrittenType) -> TypeId {
        let mut ty = self.named_type(file, &written.name);
        for (level, &is_nullable) in written.nullable.iter().rev().enumerate() {
            if level > 0 {
                ty = self.interface.add(Shape::List(ty));
            }
            if is_nullable {
                ty = self.interface.nullable(ty);
            }
        }
        ty
    }

    fn named_type(&mut self, file: FileId, name: &Name) -> TypeId {
        if let Some(index) = self.nearest(&name.text, file) {
            return self.types[index].id;
        }
        let is_built_in = BUILT_IN.contains(&name.text.as_str());
        if !is_built_in && !self.is_all_read {
            return TypeId::UNKNOWN;
        }
        if is_built_in {
            return self.interface.add(Shape::Opaque(name.text.clone(), Vec::new()));
        }
        self.interface.doubt(Place::new(file, name.line), format!("the type `{}` is not defined", name.text));
        self.interface.add(Type { name: Some(name.text.clone()), ..Shape::Unknown.into() })
    }
}

/// It differs from the name of every type.
fn root_key(operation: &str) -> SmolStr {
    format_smolstr!("root {operation}")
}
