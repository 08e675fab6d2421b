//! Enums: plain constants, and variants that hold data under a tag.

use smol_str::{SmolStr, format_smolstr};
use uphold_db::NodeRef;
use uphold_syntax::ast;
use uphold_syntax::{Kind, Modifiers};

use super::declarations::name_of;
use super::fields::names;
use super::marks::{self, Mark};
use super::notation::{Notation, Property};
use super::records::merge;
use super::types::{Lowerer, Scope};
use crate::model::{Field, Literal, Place, Presence, Record, Role, Shape, Type, TypeId};

impl<'a> Lowerer<'a> {
    pub fn is_enum(&self, scope: &Scope<'a>) -> bool {
        let is_enum_base = |base: NodeRef<'a>| {
            scope.serializer.enum_bases.iter().any(|name| base.text().rsplit('.').next() == Some(name))
        };
        let may_inherit = !scope.serializer.enum_bases.is_empty();
        scope.at.has_modifier(Modifiers::ENUM)
            || (may_inherit
                && self.view.lineage(scope.at).into_iter().flat_map(|it| ast::Class::of(it).bases()).any(is_enum_base))
    }

    pub fn enumeration(&mut self, scope: &Scope<'a>) -> Type {
        let (serializer, reader) = (scope.serializer, self.reader(scope));
        let (own_marks, declarations) = (reader.marks(), Vec::from_iter(reader.declarations()));
        let is_valued = (serializer.valued_by_default && !serializer.unvalued.is_in(&own_marks))
            || serializer.valued.is_in(&own_marks)
            || declarations.iter().any(|each| serializer.valued.is_in(&marks::of(&self.view, *each)));
        let is_variant = |each: &NodeRef<'a>| match scope.at.has_modifier(Modifiers::ENUM) {
            true => each.has_modifier(Modifiers::ENUM) && each.is(Kind::Let),
            false => each.is(Kind::Assign) && !name_of(*each).starts_with('_'),
        };
        let (mut members, mut next_number) = (Vec::new(), 0);
        for variant in declarations.into_iter().filter(is_variant) {
            let payload = ast::Let::cast(variant).and_then(ast::Let::declared_type);
            let payload = payload.map(|written| self.reader(scope).notation(written));
            let mut property = Property::new(name_of(variant), payload, Place::of(variant));
            property.marks = marks::of(&self.view, variant);
            if is_valued {
                let text = self.value(variant).unwrap_or_else(|| format_smolstr!("{next_number}"));
                next_number = text.parse::<i64>().unwrap_or(next_number).saturating_add(1);
                let value = Shape::Enum(vec![Literal { text, place: property.place }]);
                members.push(self.interface.add(Type { variant: Some(property.name), ..value.into() }));
            } else if !serializer.skip.is_in(&property.marks) {
                members.push(self.variant(&property, &own_marks, scope));
            }
        }
        Shape::Union(members).into()
    }

    /// What a variant is given, or passes to its constructor first. One that is numbered by a call goes by its name.
    fn value(&self, variant: NodeRef<'a>) -> Option<SmolStr> {
        let value = variant.at(ast::assignment(variant.node)?.1.present()?);
        let first = match value.kind() {
            Kind::Call => ast::Call::of(value).argument(0),
            Kind::List => ast::List::of(value).elements().next(),
            _ => Some(value),
        };
        let by_name = || format_smolstr!("{:?}", name_of(variant).to_lowercase());
        Some(first.map_or_else(by_name, |value| marks::constant(&self.view, value)))
    }

    fn variant(&mut self, variant: &Property, enum_marks: &[Mark], scope: &Scope<'a>) -> TypeId {
        let (serializer, place) = (scope.serializer, variant.place);
        let (name, _) = names(variant, serializer.rename_all.valued(enum_marks), serializer);
        let label = self.interface.add(Shape::Enum(vec![Literal { text: format_smolstr!("{name:?}"), place }]));
        let naming =
            serializer.rename_all.valued(&variant.marks).or(serializer.rename_variant_fields.valued(enum_marks));
        let payload = |this: &mut Self, ty: &Notation| match ty {
            Notation::Object(properties) => {
                let record =
                    this.record(properties.iter().map(|it| (it.clone().into(), scope.clone())).collect(), naming);
                this.interface.add(Type::named(name.clone(), place, record.into()))
            }
            _ => this.ty(ty, scope, place),
        };
        if serializer.untagged.is_in(enum_marks) || serializer.untagged.is_in(&variant.marks) {
            return variant.ty.as_ref().map_or(TypeId::NULL, |ty| payload(self, ty));
        }
        let required = |key: &str, place: Place, ty: TypeId| Field {
            presence: Presence::Required,
            ..Field::new(Role::Field, key, place, ty)
        };
        let tag = serializer.tag.valued(enum_marks);
        let mut record =
            Record { fields: Vec::from_iter(tag.map(|it| required(it.text(), it.place, label))), ..Record::default() };
        match (tag, serializer.content.valued(enum_marks), &variant.ty) {
            (None, _, None) => return label,
            (None, _, Some(ty)) => record.fields.push(required(&name, place, payload(self, ty))),
            (Some(_), _, None) => {}
            (Some(_), Some(content), Some(ty)) => {
                record.fields.push(required(content.text(), content.place, payload(self, ty)))
            }
            (Some(_), None, Some(Notation::Object(properties))) => {
                let members = properties.iter().map(|it| (it.clone().into(), scope.clone())).collect();
                merge(&mut record, self.record(members, naming));
            }
            (Some(_), None, Some(ty)) => merge(&mut record, self.record_of(ty, scope, place)),
        }
        self.interface.add(Type::named(name, place, record.into()))
    }
}
