//! Protocol buffers: their binary and JSON forms, and their services.

mod imports;
mod syntax;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};
use uphold_db::FileId;

use self::syntax::{Binding, Declaration, File, Lines, Member, Method, qualified};
use crate::model::{
    Attribute, Entry, Field, Flow, Interface, Place, Presence, Record, Reserved, Role, Shape, Type, TypeId,
};
use crate::source::Source;

/// Those in one row are read alike from both forms.
const SCALARS: [&[&str]; 11] = [
    &["int32", "uint32"],
    &["int64", "uint64"],
    &["fixed32", "sfixed32"],
    &["fixed64", "sfixed64"],
    &["sint32"],
    &["sint64"],
    &["float"],
    &["double"],
    &["bool"],
    &["string"],
    &["bytes"],
];

/// Each of its types has a JSON form of its own, so that its name counts.
const WELL_KNOWN: &str = "google.protobuf.";

pub fn prefetch(source: Source<'_>, file: FileId) {
    source.parsed::<File>(file);
}

pub fn lower(source: Source<'_>, files: &[FileId]) -> Interface {
    let loaded = imports::load(source, files);
    let mut interface = Interface::default();
    let mut declared = FxHashMap::<SmolStr, Vec<(FileId, TypeId)>>::default();
    let mut ids = BTreeMap::<FileId, Vec<TypeId>>::new();
    interface.files.extend(loaded.keys());
    for (&file, each) in &loaded {
        match &*each.parsed {
            Ok(parsed) => {
                for declaration in &parsed.types {
                    let id = interface.add(Shape::Unknown);
                    declared.entry(qualified(&parsed.package, &declaration.name)).or_default().push((file, id));
                    ids.entry(file).or_default().push(id);
                }
            }
            Err(malformed) => interface.give_up(Place::new(file, malformed.line), malformed.cause.clone()),
        }
    }
    let mut scalars = FxHashMap::default();
    for (row, name) in SCALARS.iter().flat_map(|row| row.iter().map(move |name| (row, *name))) {
        scalars.insert(name, interface.add(opaque(name, row[0])));
    }
    for (&file, each) in &loaded {
        let Ok(parsed) = &*each.parsed else { continue };
        let visible = imports::visible(&loaded, file);
        let is_all_read = visible.iter().all(|other| loaded[other].parsed.is_ok());
        let names = Names { declared: &declared, scalars: &scalars, visible, is_all_read };
        let mut lowerer = Lowerer { source, interface: &mut interface, names, file, parsed };
        let ids = ids.remove(&file).unwrap_or_default();
        lowerer.types(&ids);
        if files.contains(&file) {
            lowerer.entries(&ids);
        }
    }
    interface
}

fn opaque(name: &str, key: &str) -> Type {
    Type { name: Some(name.into()), ..Shape::Opaque(key.into(), Vec::new()).into() }
}

/// What the names in one file can mean.
struct Names<'n> {
    declared: &'n FxHashMap<SmolStr, Vec<(FileId, TypeId)>>,
    scalars: &'n FxHashMap<&'static str, TypeId>,
    visible: Vec<FileId>,
    is_all_read: bool,
}

struct Lowerer<'l> {
    source: Source<'l>,
    interface: &'l mut Interface,
    names: Names<'l>,
    file: FileId,
    parsed: &'l File,
}

impl Lowerer<'_> {
    fn place(&self, line: u32) -> Place {
        Place::new(self.file, line)
    }

    fn span(&self, (line, last_line): Lines) -> Place {
        Place { file: self.file, line, last_line }
    }

    fn attribute(&self, what: &'static str, (value, line): (SmolStr, u32)) -> Attribute {
        Attribute { what, value, place: self.place(line) }
    }

    fn types(&mut self, ids: &[TypeId]) {
        for (declaration, &id) in self.parsed.types.iter().zip(ids) {
            let record = self.record(declaration);
            self.interface[id] = Type::named(declaration.name.clone(), self.place(declaration.line), record.into());
        }
    }

    fn entries(&mut self, ids: &[TypeId]) {
        let (parsed, path) = (self.parsed, self.source.program.path(self.file));
        // A file's package is part of the name of every type in `Any`, and in all generated code.
        let mut file = Field::new(Role::File, path.clone(), self.place(parsed.package_line), TypeId::ANY);
        file.attributes.push(self.attribute("package", (parsed.package.clone(), parsed.package_line)));
        let mut fields = vec![file];
        for (declaration, &id) in parsed.types.iter().zip(ids) {
            let name = qualified(&parsed.package, &declaration.name);
            fields.push(Field::new(Role::Type, name, self.place(declaration.line), id));
        }
        for (extended, declaration) in parsed.extensions.iter().filter(|(name, _)| !name.contains(WELL_KNOWN)) {
            for member in &declaration.members {
                let field = self.field(&declaration.name, member);
                let key = format_smolstr!("{} {extended} {}", parsed.package, member.number);
                fields.push(Field { key, names: Vec::new(), ..field });
            }
        }
        // A type that goes is missed by the fields and methods that have it.
        fields.iter_mut().for_each(|field| field.may_go = true);
        fields.extend(parsed.methods.iter().map(|method| self.method(method)));
        self.interface.entries.extend(fields.into_iter().map(|field| Entry::new(path, Flow::Both, field)));
    }

    fn record(&mut self, declaration: &Declaration) -> Record {
        let mut by_number = BTreeMap::<i64, Field>::new();
        for member in &declaration.members {
            let field = if declaration.is_enum { self.value(member) } else { self.field(&declaration.name, member) };
            match by_number.get_mut(&member.number) {
                Some(first) if declaration.is_enum => first.names.push(member.name.clone()),
                Some(first) => {
                    let cause = format!("`{}` and `{}` have the same number", first.label, member.name);
                    self.interface.doubt(field.place, cause);
                }
                None => drop(by_number.insert(member.number, field)),
            }
        }
        let reserved = Reserved {
            numbers: declaration.reserved_numbers.iter().map(|(it, line)| (it.clone(), self.place(*line))).collect(),
            names: declaration.reserved_names.iter().map(|(it, line)| (it.clone(), self.place(*line))).collect(),
        };
        let kind = if declaration.is_enum { "enum" } else { "message" };
        Record { kind, fields: by_number.into_values().collect(), reserved: Some(reserved), ..Record::default() }
    }

    fn value(&self, member: &Member) -> Field {
        let field = Field::new(Role::Value, format_smolstr!("{}", member.number), self.span(member.lines), TypeId::ANY);
        Field { label: member.name.clone(), names: vec![member.name.clone()], ..field }
    }

    fn field(&mut self, scope: &str, member: &Member) -> Field {
        let (place, line) = (self.span(member.lines), member.lines.0);
        let mut ty = self.resolve(scope, &member.type_name, place);
        if let Some(key) = &member.map_key {
            let key = self.resolve(scope, key, place);
            ty = self.interface.add(Shape::Opaque("map".into(), vec![key, ty]));
        } else if member.is_repeated {
            ty = self.interface.add(Shape::List(ty));
        }
        let json_name = member.json_name.clone().unwrap_or_else(|| json_name(&member.name));
        let default = member.default.clone().filter(|it| !["", "0", "0.0", "false"].contains(&it.as_str()));
        let attributes = [
            Some(Attribute { what: "JSON name", value: json_name, place }),
            member.oneof.clone().map(|oneof| self.attribute("oneof", oneof)),
            member.is_group.then(|| self.attribute("encoding", ("group".into(), line))),
            default.map(|value| Attribute { what: "default", value, place }),
        ];
        Field {
            role: Role::Field,
            ty,
            presence: Presence::required_if(member.is_required),
            attributes: attributes.into_iter().flatten().collect(),
            ..self.value(member)
        }
    }

    fn method(&mut self, method: &Method) -> Field {
        let (place, (service, service_line)) = (self.span(method.lines), &method.service);
        let mut parts = Vec::from_iter(method.bindings.iter().map(|binding| self.binding(binding)));
        for ((name, is_stream), (role, key)) in
            method.messages.iter().zip([(Role::Request, "request"), (Role::Response, "response")])
        {
            let mut part = Field::new(role, key, place, self.resolve("", name, place));
            let value = if *is_stream { "stream" } else { "one message" }.into();
            part.attributes.push(Attribute { what: "form", value, place });
            parts.push(part);
        }
        let label = qualified(service, &method.name);
        let key = qualified(&self.parsed.package, &label);
        let causes = vec![self.place(*service_line), self.place(self.parsed.package_line)];
        Field { label, causes, ..Field::new(Role::Method, key, place, self.interface.record(parts)) }
    }

    fn binding(&self, binding: &Binding) -> Field {
        let key = format_smolstr!("{} {}", binding.verb, binding.path.replace("=*}", "}"));
        let mut field = Field::new(Role::Binding, key, self.place(binding.line), TypeId::ANY);
        field.attributes.extend(binding.body.clone().map(|body| self.attribute("body", body)));
        field.attributes.extend(binding.response_body.clone().map(|body| self.attribute("response body", body)));
        field
    }

    /// Looks in `scope`, which is a message, and then in each message and package around it.
    fn resolve(&mut self, scope: &str, name: &str, place: Place) -> TypeId {
        if let Some(&scalar) = self.names.scalars.get(name) {
            return scalar;
        }
        let whole = name.trim_start_matches('.');
        let scope = if whole == name { qualified(&self.parsed.package, scope) } else { SmolStr::default() };
        let outwards = std::iter::successors(Some(scope.trim_end_matches('.')), |scope| {
            (!scope.is_empty()).then(|| scope.rsplit_once('.').map_or("", |(outer, _)| outer))
        });
        for candidate in outwards.map(|scope| qualified(scope, whole)) {
            let mut namesakes = self.names.declared.get(&candidate).into_iter().flatten();
            match (candidate.strip_prefix(WELL_KNOWN), namesakes.find(|(file, _)| self.names.visible.contains(file))) {
                (Some("Empty"), _) => {
                    let empty = Record { kind: "message", ..Record::default() };
                    return self.interface.add(Type::named(candidate, place, empty.into()));
                }
                (Some(rest), _) if !rest.starts_with("google.") => {
                    return self.interface.add(opaque(&candidate, &candidate));
                }
                (_, Some(&(_, id))) => return id,
                _ => {}
            }
        }
        if !self.names.is_all_read {
            return TypeId::UNKNOWN;
        }
        self.interface
            .doubt(place, format!("the type `{whole}` is in no file of the repository that this one imports"));
        self.interface.add(Type { name: Some(whole.into()), ..Shape::Unknown.into() })
    }
}

fn json_name(name: &str) -> SmolStr {
    let mut words = name.split('_');
    let mut camel = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters));
    }
    camel.into()
}
