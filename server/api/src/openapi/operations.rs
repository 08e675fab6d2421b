//! Operations, with their parameters, bodies and responses.

use std::collections::BTreeMap;

use smol_str::{SmolStr, format_smolstr};

use super::Lowerer;
use super::document::Node;
use crate::model::{Attribute, Entry, Field, Flow, Presence, Role, TypeId};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// Where some operations are found.
#[derive(Clone, Copy)]
struct Site<'s, 'd> {
    root: Node<'d>,
    /// A path, or the name of a webhook or callback.
    path: &'s str,
    /// That of the responses. They come from the client if it is the service that calls.
    flow: Flow,
}

impl<'d> Lowerer<'d> {
    pub(super) fn operations(&mut self, root: Node<'d>) {
        for (section, flow) in [("paths", Flow::Output), ("webhooks", Flow::Input)] {
            let Some(written) = root.get(section) else { continue };
            let Some(items) = self.resolve(written) else {
                self.interface.give_up(written.place(), format!("its `{section}` cannot be read"));
                continue;
            };
            let mut items = Vec::from_iter(items.entries().filter(|(path, _)| !path.starts_with("x-")));
            items.sort_by_key(|(_, item)| item.place());
            for (path, item) in items {
                self.path_item(Site { root, path, flow }, item);
            }
        }
    }

    fn path_item(&mut self, site: Site<'_, 'd>, written: Node<'d>) {
        let item = self.resolve(written);
        for method in METHODS {
            let key = format_smolstr!("{} {}", method.to_uppercase(), without_parameter_names(site.path));
            let mut field = Field::new(Role::Operation, key, written.place(), TypeId::UNKNOWN);
            field.label = format_smolstr!("{} {}", method.to_uppercase(), site.path);
            field.may_go = item.is_none();
            let mut entry = Entry::new(self.source.program.path(site.root.file), site.flow, field);
            if let Some(item) = item {
                let Some(operation) = written.get(method).or(item.get(method)) else { continue };
                entry.field.place = operation.place();
                entry.field.causes.push(written.place());
                self.operation(site, item, operation, &mut entry);
            }
            self.interface.entries.push(entry);
        }
    }

    /// Leaves the entry's type unknown if a part of it is.
    fn operation(&mut self, site: Site<'_, 'd>, item: Node<'d>, written: Node<'d>, entry: &mut Entry) -> Option<()> {
        let operation = self.resolve(written)?;
        let mut parameters = BTreeMap::new();
        for parameter in item.items_at("parameters").chain(operation.items_at("parameters")) {
            let parameter = self.parameter(site.path, parameter)?;
            parameters.insert(parameter.key.clone(), parameter);
        }
        // A parameter of the path is there whether it is described or not.
        for (position, name) in parameter_names(site.path).enumerate() {
            let key = format_smolstr!("path {position}");
            let implied = Field::new(Role::Parameter, key.clone(), written.place(), TypeId::UNKNOWN);
            parameters.entry(key).or_insert(Field { label: name.into(), presence: Presence::Required, ..implied });
        }
        entry.field.arguments.extend(parameters.into_values());
        if let Some(body) = operation.get("requestBody") {
            entry.field.arguments.push(self.request_body(body)?);
        }
        if site.flow == Flow::Output {
            entry.access = self.access(site.root, operation);
            self.callbacks(site, operation, &entry.field.key);
        }
        let mut responses = Vec::new();
        if let Some(written) = operation.get("responses") {
            let all = self.resolve(written)?.entries().filter(|(status, _)| !status.starts_with("x-"));
            responses.extend(all.map(|(status, response)| self.response(status, response)));
        }
        // Some generators write a success that has no stated status as the default.
        if let [only] = &mut responses[..]
            && only.key == "DEFAULT"
        {
            only.key = "2XX".into();
        }
        entry.field.ty = self.interface.record(responses);
        Some(())
    }

    fn callbacks(&mut self, site: Site<'_, 'd>, operation: Node<'d>, caller: &str) {
        for (name, callback) in operation.entries_at("callbacks") {
            for (_, item) in self.resolve(callback).into_iter().flat_map(Node::entries) {
                let path = format!("{name}, a callback of {caller}");
                self.path_item(Site { path: &path, flow: Flow::Input, ..site }, item);
            }
        }
    }

    fn parameter(&mut self, path: &str, written: Node<'d>) -> Option<Field> {
        let parameter = self.resolve(written)?;
        let (name, location) =
            (parameter.text_at("name").unwrap_or_default(), parameter.text_at("in").unwrap_or_default());
        let position = parameter_names(path).position(|each| each == name).filter(|_| location == "path");
        let key = match (position, location) {
            (Some(position), _) => format_smolstr!("path {position}"),
            (None, "header") => format_smolstr!("header {}", name.to_lowercase()),
            _ => format_smolstr!("{location} {name}"),
        };
        let mut field = self.value(Role::Parameter, key, parameter);
        field.label = name.into();
        field.place = parameter.get("name").unwrap_or(parameter).place();
        field.causes.extend(parameter.get("in").into_iter().chain([written]).map(Node::place));
        if location == "path" {
            // One that the path does not have is never sent.
            (field.presence, field.may_go) = (Presence::required_if(position.is_some()), true);
        }
        field.attributes.extend(self.style(parameter, location));
        Some(field)
    }

    /// How a list or an object is spelled in a parameter.
    fn style(&mut self, parameter: Node<'d>, location: &str) -> Option<Attribute> {
        let usual = if matches!(location, "query" | "cookie") { "form" } else { "simple" };
        let style = parameter.text_at("style").unwrap_or(usual);
        let explodes =
            parameter.get("explode").and_then(Node::truth).unwrap_or(style == "form" || style == "deepObject");
        let has_parts = parameter.get("schema").is_some_and(|schema| self.has_parts(schema));
        let is_usual = style == usual && (explodes == (style == "form") || style == "simple");
        let written = parameter.get("explode").or(parameter.get("style")).filter(|_| has_parts && !is_usual)?;
        Some(Attribute {
            what: "style",
            value: format_smolstr!("{style}, explode: {explodes}"),
            place: written.place(),
        })
    }

    /// A parameter or a header.
    fn value(&mut self, role: Role, key: SmolStr, holder: Node<'d>) -> Field {
        let in_content = || holder.entries_at("content").find_map(|(_, media)| media.get("schema"));
        let schema = Vec::from_iter(holder.get("schema").or_else(in_content));
        let mut field = self.typed_field(role, key, holder.place(), &schema);
        field.flow = Flow::Both;
        field.presence = Presence::required_if(holder.is_set("required"));
        field.causes.extend(holder.get("required").map(Node::place));
        field
    }

    fn request_body(&mut self, written: Node<'d>) -> Option<Field> {
        let body = self.resolve(written)?;
        let media_types = self.media_types(body);
        let mut field = Field::new(Role::Request, "request body", written.place(), self.interface.record(media_types));
        field.presence = Presence::required_if(body.is_set("required"));
        field.causes.extend(body.get("required").map(Node::place));
        Some(field)
    }

    fn response(&mut self, status: &str, written: Node<'d>) -> Field {
        let mut field = Field::new(Role::Response, status.to_uppercase(), written.place(), TypeId::UNKNOWN);
        field.label = format_smolstr!("{status} response");
        field.wider_keys.extend(status.get(..1).map(|class| format_smolstr!("{class}XX")));
        field.may_go = !status.starts_with('2');
        let Some(response) = self.resolve(written) else { return field };
        let mut parts = self.media_types(response);
        for (name, written) in response.entries_at("headers") {
            let key = format_smolstr!("header {}", name.to_lowercase());
            let header = match self.resolve(written) {
                Some(header) => self.value(Role::Header, key, header),
                None => Field::new(Role::Header, key, written.place(), TypeId::UNKNOWN),
            };
            parts.push(Field { label: name.into(), place: written.place(), ..header });
        }
        Field { ty: self.interface.record(parts), ..field }
    }

    fn media_types(&mut self, holder: Node<'d>) -> Vec<Field> {
        let media_type = |(name, media): (&str, Node<'d>)| {
            let parts = name.split(';').map(|part| part.trim().to_lowercase());
            let key = Vec::from_iter(parts.filter(|part| !part.starts_with("charset="))).join(";");
            let family = format_smolstr!("{}/*", key.split('/').next().unwrap_or_default());
            let schema = self.resolve(media).map(|media| Vec::from_iter(media.get("schema")));
            let ty = schema.map_or(TypeId::UNKNOWN, |schema| self.schema(&schema));
            Field { wider_keys: vec![family, "*/*".into()], ..Field::new(Role::MediaType, key, media.place(), ty) }
        };
        holder.entries_at("content").map(media_type).collect()
    }
}

fn parameter_names(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn without_parameter_names(path: &str) -> String {
    let pieces = path.split('{').map(|piece| piece.find('}').map_or(piece, |end| &piece[end..]));
    Vec::from_iter(pieces).join("{")
}
