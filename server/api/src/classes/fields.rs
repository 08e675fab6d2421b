//! One member as a field: its name on the wire, whether it must be there, its default and its type.

use smol_str::SmolStr;
use uphold_db::hash_of;

use super::marks::Mark;
use super::members::Member;
use super::notation::{Notation, Property};
use super::serializer::{BoundKind, Meaning, Serializer, spelled_by};
use super::types::{Lowerer, Scope};
use crate::model::{Attribute, Bound, Field, Flow, Limit, Literal, Presence, Role, Scalar, Shape, Type, TypeId};

/// The name under which something is written, and those under which it is read.
pub fn names(property: &Property, naming: Option<&Mark>, serializer: &Serializer) -> (SmolStr, Vec<SmolStr>) {
    let usual = naming.map_or_else(|| property.name.clone(), |rule| spelled_by(rule.text(), &property.name));
    let given = |mark: Option<&Mark>| mark.map_or_else(|| usual.clone(), |mark| mark.text().into());
    let written = given(serializer.rename.valued(&property.marks));
    let read = if serializer.reading_name.is_empty() {
        written.clone()
    } else {
        given(serializer.reading_name.valued(&property.marks))
    };
    let aliases = serializer.aliases.all(&property.marks).filter(|mark| !mark.text().starts_with('['));
    (written, [read].into_iter().chain(aliases.map(|mark| mark.text().into())).collect())
}

impl<'a> Lowerer<'a> {
    /// `naming` is the class's rule for names.
    pub fn field(&mut self, member: &Member, scope: &Scope<'a>, naming: Option<&Mark>) -> Option<Field> {
        let (serializer, property) = (scope.serializer, &member.property);
        if serializer.hides_lower_case && !property.name.starts_with(char::is_uppercase) {
            return None;
        }
        let flow = match (serializer.input_only.is_in(&property.marks), serializer.output_only.is_in(&property.marks)) {
            (true, true) => return None,
            (true, false) => Flow::Input,
            (false, true) => Flow::Output,
            (false, false) => member.flow,
        };
        let (key, names) = names(property, naming, serializer);
        let mut field = Field::new(Role::Field, key, property.place, self.member_type(member, scope));
        field.causes.extend(member.causes.iter().copied().chain(naming.map(|rule| rule.place)));
        let default = self.default(member, scope);
        field.presence = self.presence(property, default.is_some(), scope);
        field.default = default.filter(|default| default.text != "null");
        field.attributes.extend(serializer.encoding.first(&property.marks).map(|mark| {
            let value = if mark.value.is_some() { mark.text().into() } else { mark.path.clone() };
            Attribute { what: "encoding", value, place: mark.place }
        }));
        Some(Field { names: if flow.is_input() { names } else { Vec::new() }, flow, ..field })
    }

    fn default(&self, member: &Member, scope: &Scope<'a>) -> Option<Literal> {
        let (serializer, marks) = (scope.serializer, &member.property.marks);
        let function = serializer.default_function.valued(marks).and_then(|mark| self.result_of(mark, scope));
        let marked = serializer.default.all(marks).find_map(Mark::literal);
        // Where a value is only what the field starts with, `new ArrayList<>()` says nothing on the wire.
        let value = member.value.clone().filter(|value| serializer.value_is_default || !value.text.contains('('));
        let default = function.or(marked).or(value).filter(|default| default.text != "...")?;
        let text = serializer.constants.get(default.text.as_str()).map_or(default.text, SmolStr::new);
        Some(Literal { text, place: default.place })
    }

    fn presence(&self, property: &Property, has_default: bool, scope: &Scope<'a>) -> Presence {
        let serializer = scope.serializer;
        let meaning = property.ty.as_ref().and_then(|ty| self.meaning(ty, scope));
        let may_be_absent = match &property.ty {
            Some(Notation::Union(members)) => members.iter().any(|it| self.meaning(it, scope) == Some(Meaning::Absent)),
            Some(Notation::Nullable(_)) => serializer.null_is_absent,
            _ => {
                meaning == Some(Meaning::Omissible) || (meaning == Some(Meaning::Nullable) && serializer.null_is_absent)
            }
        };
        let is_optional = property.is_optional
            || may_be_absent
            || (has_default && serializer.value_is_default)
            || serializer.optional.is_in(&property.marks);
        if property.is_required || meaning == Some(Meaning::Demanded) || serializer.required.is_in(&property.marks) {
            Presence::Required
        } else if is_optional {
            Presence::Optional
        } else {
            serializer.usual_presence()
        }
    }

    pub fn member_type(&mut self, member: &Member, scope: &Scope<'a>) -> TypeId {
        let (serializer, Property { ty, marks, place, .. }) = (scope.serializer, &member.property);
        let inferred =
            member.value.as_ref().and_then(Literal::kind).map(|kind| Scalar { kind: kind.widest(), format: None });
        let mut id = match (ty, inferred) {
            (Some(ty), _) => self.ty(ty, scope, *place),
            (None, Some(scalar)) => self.interface.add(Shape::Scalar(scalar)),
            (None, None) => TypeId::ANY,
        };
        let limits = limits(marks, serializer);
        if !limits.is_empty() {
            id = self.limited(id, &limits, 2);
        }
        // A nil pointer that is not left out is written as null.
        if matches!(ty, Some(Notation::Pointer(_))) && !serializer.optional.is_in(marks) {
            id = self.interface.nullable(id);
        }
        match serializer.codec.all(marks).map(|mark| hash_of(&mark.value)).reduce(u64::wrapping_add) {
            None => id,
            custom => self.interface.add(Type { custom, ..Shape::Same(id).into() }),
        }
    }

    /// A copy of a scalar or a list with more limits, within `depth` unions.
    fn limited(&mut self, id: TypeId, limits: &[Limit], depth: usize) -> TypeId {
        let mut copy = self.interface[id].clone();
        match &mut copy.shape {
            Shape::Scalar(_) | Shape::List(_) => copy.limits.extend_from_slice(limits),
            Shape::Same(inner) if depth > 0 => *inner = self.limited(*inner, limits, depth - 1),
            Shape::Union(members) if depth > 0 => {
                members.iter_mut().for_each(|it| *it = self.limited(*it, limits, depth - 1))
            }
            _ => return id,
        }
        self.interface.add(copy)
    }
}

fn limits(marks: &[Mark], serializer: &'static Serializer) -> Vec<Limit> {
    let rules = serializer.limits.iter().filter_map(|rule| {
        let mark = rule.marks.valued(marks)?;
        let number = || mark.text().parse::<f64>().ok();
        let bound = match rule.bound {
            BoundKind::AtMost => Bound::AtMost(number()?),
            BoundKind::Below => Bound::Below(number()?),
            BoundKind::AtLeast => Bound::AtLeast(number()?),
            BoundKind::Above => Bound::Above(number()?),
            BoundKind::Exactly => Bound::Exactly(mark.text().into()),
        };
        Some(Limit { what: &rule.what, bound, place: mark.place })
    });
    rules.collect()
}
