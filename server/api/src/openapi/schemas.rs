//! JSON Schema. A type is made from all the schemas that apply to one value, as `allOf` and `$ref` gather them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use smol_str::{SmolStr, format_smolstr};

use super::Lowerer;
use super::document::{Node, NodeKey};
use super::limits::limits;
use super::references::{circular, name_of};
use crate::model::{Field, Flow, Literal, Place, Presence, Record, Role, Scalar, ScalarKind, Shape, Type, TypeId};
use crate::source::MAX_DEPTH;

/// The keywords that say what values a type has. A schema with none only describes or refers.
const ASSERTIONS: [&str; 31] = [
    "additionalProperties",
    "anyOf",
    "const",
    "contains",
    "dependentRequired",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "if",
    "items",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "not",
    "nullable",
    "oneOf",
    "pattern",
    "prefixItems",
    "properties",
    "propertyNames",
    "required",
    "type",
    "unevaluatedProperties",
    "uniqueItems",
];

/// The schemas that apply to one value.
#[derive(Clone, Default)]
pub(super) struct Parts<'d> {
    nodes: Vec<Node<'d>>,
    name: Option<&'d str>,
    /// The references that were followed.
    references: Vec<Place>,
}

impl<'d> Parts<'d> {
    pub(super) fn nodes(&self) -> &[Node<'d>] {
        &self.nodes
    }
    pub(super) fn all(&self, keyword: &'static str) -> impl Iterator<Item = Node<'d>> {
        self.nodes.iter().filter_map(move |node| node.get(keyword))
    }

    pub(super) fn is_set(&self, keyword: &'static str) -> bool {
        self.nodes.iter().any(|node| node.is_set(keyword))
    }

    fn key(&self) -> Vec<NodeKey> {
        let asserts = |node: &&Node<'d>| node.entries().any(|(key, _)| ASSERTIONS.binary_search(&key).is_ok());
        let mut key = Vec::from_iter(self.nodes.iter().filter(asserts).map(|node| node.key()));
        key.sort_unstable();
        key.dedup();
        key
    }

    /// OpenAPI 3.0 has no type for null, so generators write `{nullable: true}` as a member of a union.
    fn is_only_nullable(&self) -> bool {
        let mut keywords = self.nodes.iter().flat_map(|node| node.entries()).map(|(keyword, _)| keyword);
        self.is_set("nullable") && keywords.all(|it| it == "nullable" || ASSERTIONS.binary_search(&it).is_err())
    }

    /// The names in `type` that all the schemas allow. `None` if none of them has the keyword.
    fn types(&self) -> Option<Vec<&'d str>> {
        let name = |node: Node<'d>| if node.is_null() { Some("null") } else { node.text() };
        let listed = self.all("type").map(|it| Vec::from_iter(it.items().chain([it]).filter_map(name)));
        listed.reduce(|left, right| {
            let has = |all: &[&str], it: &str| all.contains(&it) || (it == "integer" && all.contains(&"number"));
            let mut both =
                Vec::from_iter(left.iter().chain(&right).copied().filter(|it| has(&left, it) && has(&right, it)));
            both.sort_unstable();
            both.dedup();
            both
        })
    }

    fn implied_type(&self) -> Option<&'static str> {
        let has = |keywords: &[&'static str]| keywords.iter().any(|keyword| self.all(keyword).next().is_some());
        let is_object =
            has(&["properties", "additionalProperties"]) || self.all("required").any(|it| it.truth().is_none());
        let implied = [
            (is_object, "object"),
            (has(&["items", "prefixItems", "maxItems", "minItems"]), "array"),
            (has(&["pattern", "maxLength", "minLength"]), "string"),
            (has(&["maximum", "minimum", "multipleOf"]), "number"),
        ];
        implied.into_iter().find_map(|(is_implied, name)| is_implied.then_some(name))
    }
}

impl<'d> Lowerer<'d> {
    pub(super) fn schema(&mut self, schemas: &[Node<'d>]) -> TypeId {
        self.parts(schemas).map_or(TypeId::UNKNOWN, |parts| self.intern(parts))
    }

    /// Whether a value is a list or an object.
    pub(super) fn has_parts(&mut self, schema: Node<'d>) -> bool {
        let types = self.parts(&[schema]).and_then(|parts| parts.types());
        types.is_none_or(|types| types.contains(&"array") || types.contains(&"object"))
    }

    pub(super) fn typed_field(&mut self, role: Role, key: SmolStr, place: Place, schemas: &[Node<'d>]) -> Field {
        let mut field = Field::new(role, key, place, TypeId::UNKNOWN);
        let Some(parts) = self.parts(schemas) else { return field };
        field.default = parts.all("default").next().filter(|it| !it.is_null()).map(|it| self.literal(it, &parts));
        for (keyword, flow) in [("readOnly", Flow::Output), ("writeOnly", Flow::Input)] {
            if parts.is_set(keyword) {
                field.flow = flow;
                field.causes.extend(parts.all(keyword).map(Node::place));
            }
        }
        field.causes.extend(parts.references.first());
        Field { ty: self.intern(parts), ..field }
    }

    fn literal(&mut self, node: Node<'d>, parts: &Parts<'d>) -> Literal {
        // YAML reads `1` as a number, whatever the schema says.
        let is_string = parts.all("type").any(|each| each.text() == Some("string"));
        let text = match node.text().filter(|_| is_string) {
            Some(text) => format_smolstr!("{text:?}"),
            None if self.budget > 0 => node.canonical().into(),
            None => SmolStr::default(),
        };
        self.spend(1 + text.len() / 16);
        Literal { text, place: node.place() }
    }

    fn parts(&mut self, schemas: &[Node<'d>]) -> Option<Parts<'d>> {
        let mut parts = Parts::default();
        schemas.iter().try_for_each(|&schema| self.gather(schema, &mut parts, &mut Vec::new()))?;
        Some(parts)
    }

    /// `open` are the schemas that lead to this one.
    fn gather(&mut self, schema: Node<'d>, parts: &mut Parts<'d>, open: &mut Vec<NodeKey>) -> Option<()> {
        self.spend(1 + parts.nodes.len() / 16).then_some(())?;
        if parts.nodes.iter().any(|known| known.key() == schema.key()) {
            return Some(());
        }
        parts.nodes.push(schema);
        open.push(schema.key());
        if let Some(reference) = schema.get("$ref") {
            let target = self.checked(self.documents.target(reference))?;
            if open.contains(&target.key()) || open.len() > MAX_DEPTH {
                return self.checked(Err(circular(reference)));
            }
            parts.name = parts.name.or(reference.text().map(name_of));
            parts.references.push(reference.place());
            self.gather(target, parts, open)?;
        }
        let own_name = parts.name;
        schema.items_at("allOf").try_for_each(|each| self.gather(each, parts, open))?;
        // One of several parts does not name the whole.
        if schema.items_at("allOf").nth(1).is_some() {
            parts.name = own_name;
        }
        open.pop();
        Some(())
    }

    fn intern(&mut self, parts: Parts<'d>) -> TypeId {
        let key = parts.key();
        if key.is_empty() {
            return TypeId::ANY;
        }
        *self.known.entry(key).or_insert_with(|| {
            let id = self.interface.add(Shape::Unknown);
            self.pending.push((id, parts));
            id
        })
    }

    pub(super) fn finish_schemas(&mut self) {
        while let Some((id, parts)) = self.pending.pop() {
            self.interface[id] = self.whole_type(&parts);
        }
    }

    fn whole_type(&mut self, parts: &Parts<'d>) -> Type {
        let decisive = ["type", "format", "nullable", "enum", "const", "oneOf", "anyOf", "not"];
        let mut places = Vec::from_iter(decisive.iter().flat_map(|keyword| parts.all(keyword)).map(Node::place));
        let listed = ["type", "oneOf", "anyOf"].into_iter().flat_map(|keyword| parts.all(keyword));
        places.extend(listed.flat_map(Node::items).map(Node::place));
        places.extend(&parts.references);
        let (name, types) = (parts.name.map(SmolStr::new), parts.types());
        let mut is_nullable = parts.is_set("nullable") || types.as_ref().is_some_and(|it| it.contains(&"null"));
        let mut members = Vec::new();
        if let Some(alternatives) = self.alternatives(parts) {
            // Each alternative has these parts too, and so their null.
            return Type { name, places, ..Shape::Union(alternatives).into() };
        } else if let Some(values) = constants(parts) {
            is_nullable = parts.is_set("nullable") || values.iter().any(|value| value.is_null());
            let values = values.into_iter().filter(|value| !value.is_null());
            let values = Vec::from_iter(values.map(|value| self.literal(value, parts)));
            members.extend((!values.is_empty()).then(|| Type::from(Shape::Enum(values))));
        } else {
            let Some(types) = types.or(parts.implied_type().map(|it| vec![it])) else { return Shape::Any.into() };
            members.extend(types.into_iter().filter(|&it| it != "null").map(|it| self.plain_type(it, parts)));
        }
        let mut members =
            Vec::from_iter(members.into_iter().map(|it| Type { name: name.clone(), places: places.clone(), ..it }));
        match (members.len(), is_nullable) {
            (0, true) => Type { places, ..Shape::Null.into() },
            (1, false) => members.swap_remove(0),
            _ => {
                let members = members.into_iter().map(|member| self.interface.add(member));
                Type { places, ..Shape::Union(members.chain(is_nullable.then_some(TypeId::NULL)).collect()).into() }
            }
        }
    }

    /// The first `oneOf` or `anyOf` that is still open, with the other parts in each of its members.
    fn alternatives(&mut self, parts: &Parts<'d>) -> Option<Vec<TypeId>> {
        let key = parts.key();
        for union in parts.all("oneOf").chain(parts.all("anyOf")) {
            let members = Vec::from_iter(union.items().map(|member| self.parts(&[member])));
            let is_chosen = |member: &Parts<'d>| member.key().iter().all(|node| key.binary_search(node).is_ok());
            if members.is_empty() || members.iter().flatten().any(is_chosen) {
                continue;
            }
            let with_the_rest = |member: Option<Parts<'d>>| {
                let Some(mut member) = member.filter(|_| self.spend(parts.nodes.len())) else { return TypeId::UNKNOWN };
                if member.is_only_nullable() {
                    return TypeId::NULL;
                }
                member.nodes.extend(&parts.nodes);
                self.intern(member)
            };
            return Some(members.into_iter().map(with_the_rest).collect());
        }
        None
    }

    fn plain_type(&mut self, name: &str, parts: &Parts<'d>) -> Type {
        let shape = match (name, ScalarKind::named(name)) {
            (_, Some(kind)) => {
                let format = parts.all("format").find_map(Node::text).filter(|format| *format != "password");
                Shape::Scalar(Scalar { kind, format: format.map(SmolStr::new) })
            }
            ("object", _) => self.object(parts).into(),
            ("array", _) => match parts.all("prefixItems").next() {
                Some(items) => Shape::Tuple(items.items().map(|item| self.schema(&[item])).collect()),
                None => Shape::List(self.schema(&Vec::from_iter(parts.all("items")))),
            },
            _ => Shape::Opaque(name.into(), Vec::new()),
        };
        Type { limits: limits(name, parts), ..shape.into() }
    }

    /// The values by which a property names this schema in a `discriminator`, other than the schema's own name.
    fn tags(&self, property: &str, parts: &Parts<'d>) -> Vec<SmolStr> {
        let discriminators = parts.all("discriminator").filter(|it| it.text_at("propertyName") == Some(property));
        let is_own = |target: Node<'d>| target.text().map(name_of) == parts.name;
        let mappings = discriminators.flat_map(|discriminator| discriminator.entries_at("mapping"));
        mappings
            .filter(|(tag, target)| is_own(*target) && Some(*tag) != parts.name)
            .map(|(tag, _)| tag.into())
            .collect()
    }

    fn object(&mut self, parts: &Parts<'d>) -> Record {
        #[derive(Default)]
        struct Property<'d> {
            schemas: Vec<Node<'d>>,
            demands: Vec<Place>,
        }
        let mut properties = BTreeMap::<&str, Property<'d>>::new();
        for (name, schema) in parts.all("properties").flat_map(Node::entries) {
            properties.entry(name).or_default().schemas.push(schema);
        }
        for demand in parts.all("required").flat_map(Node::items) {
            properties.entry(demand.text().unwrap_or_default()).or_default().demands.push(demand.place());
        }
        let lists = Vec::from_iter(parts.all("required").map(Node::place));
        let mut fields = Vec::with_capacity(properties.len());
        for (name, Property { schemas, demands }) in properties {
            let place = schemas.first().map_or_else(|| demands[0], |schema| schema.place());
            let mut field = self.typed_field(Role::Field, name.into(), place, &schemas);
            field.presence = Presence::required_if(!demands.is_empty());
            field.causes.splice(0..0, if demands.is_empty() { lists.clone() } else { demands });
            field.names = self.tags(name, parts);
            fields.push(field);
        }
        fields.sort_by_key(|field| field.place);
        let rest = Vec::from_iter(parts.all("additionalProperties").filter(|rest| rest.truth().is_none()));
        Record { fields, rest: (!rest.is_empty()).then(|| self.schema(&rest)), ..Record::default() }
    }
}

/// The values that every `enum` and `const` allows.
fn constants<'d>(parts: &Parts<'d>) -> Option<Vec<Node<'d>>> {
    let lists = parts.all("const").map(|only| vec![only]).chain(parts.all("enum").map(|all| all.items().collect()));
    lists.reduce(|mut allowed, others| {
        let others: FxHashSet<String> = others.into_iter().map(Node::canonical).collect();
        allowed.retain(|value| others.contains(&value.canonical()));
        allowed
    })
}
