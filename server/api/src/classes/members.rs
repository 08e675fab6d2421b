//! The members that a class declares and a library serialises.

use smol_str::SmolStr;
use uphold_db::NodeRef;
use uphold_semantic::View;
use uphold_syntax::ast::{self, function, last_name};
use uphold_syntax::{Flags, Kind, Modifiers, Span};

use super::marks::{self, Mark};
use super::notation::{Notation, Property};
use super::serializer::Serializer;
use crate::model::{Flow, Literal, Place};

#[derive(Clone)]
pub struct Member {
    pub property: Property,
    /// What it is given, if that is not how its marks are written.
    pub value: Option<Literal>,
    pub flow: Flow,
    /// The other declarations that make it what it is.
    pub causes: Vec<Place>,
}

impl From<Property> for Member {
    fn from(property: Property) -> Member {
        Member { property, value: None, flow: Flow::Both, causes: Vec::new() }
    }
}

/// Reads one class.
pub struct ClassReader<'r, 'a> {
    pub view: &'r View<'a>,
    pub serializer: &'static Serializer,
    pub class: NodeRef<'a>,
}

/// A member, and whether anything shows it to the library.
struct Candidate {
    member: Member,
    is_visible: bool,
    is_field: bool,
    has_getter: bool,
}

impl<'a> ClassReader<'_, 'a> {
    pub fn declarations(&self) -> impl Iterator<Item = NodeRef<'a>> + use<'a> {
        ast::Class::of(self.class).members()
    }

    pub fn notation(&self, written: NodeRef<'a>) -> Notation {
        Notation::parse(written.source(), Place::of(written), self.serializer)
    }

    /// Each with its type arguments, which the node of a base may leave out.
    pub fn bases(&self) -> Vec<(Notation, Place)> {
        let (text, class) = (self.class.node.file().text(), ast::Class::of(self.class));
        let read = |base: NodeRef<'a>| {
            let source = text.slice(Span { end: class.body().span().start.max(base.span().end), ..base.span() });
            Some((Notation::parse_start(source, Place::of(base), self.serializer)?, Place::of(base)))
        };
        class.bases().filter_map(read).collect()
    }

    /// Those of its decorators and its settings, and one for each base.
    pub fn marks(&self) -> Vec<Mark> {
        let mut all = marks::of(self.view, self.class);
        let is_settings = |name: &str| self.serializer.settings.iter().any(|each| each == name);
        for declaration in self.declarations() {
            let holder = ast::Class::cast(declaration).filter(|class| is_settings(class.text()));
            let inner = holder.into_iter().flat_map(ast::Class::members).filter_map(|it| ast::assignment(it.node));
            let own = ast::assignment(declaration.node).filter(|(target, _)| is_settings(target.text()));
            for (target, value) in inner.chain(own) {
                marks::add_value(self.view, target.text().into(), self.class.at(value), &mut all);
            }
        }
        let extends = |(base, place): (Notation, Place)| {
            Some(Mark { path: format!("extends.{}", base.name()?).into(), value: None, place })
        };
        all.extend(self.bases().into_iter().filter_map(extends));
        all
    }

    pub fn members(&self, class_marks: &[Mark]) -> Vec<Member> {
        let serializer = self.serializer;
        let is_exposing = serializer.exposing.is_in(class_marks);
        let functions = self.declarations().filter(|each| each.is(Kind::Function) && !each.has(Flags::STATIC));
        let constructors = Vec::from_iter(self.declarations().filter_map(ast::Function::cast));
        let parameters = constructors.iter().filter(|it| it.has(Flags::CONSTRUCTS)).flat_map(|it| it.parameters());
        let fields = self.declarations().filter(|each| each.is(Kind::Let));
        let fields = fields.chain(parameters.clone().filter(|each| each.has(Flags::FIELD)));
        let mut candidates = Vec::from_iter(fields.filter_map(|field| self.field(field, is_exposing)));
        functions.filter(|each| !each.has(Flags::CONSTRUCTS)).for_each(|method| self.method(method, &mut candidates));
        if let Some(accessors) = &serializer.accessors {
            parameters.for_each(|parameter| self.parameter(parameter, &mut candidates));
            let is_for_accessors =
                |it: &Candidate| (it.is_field && it.has_getter) || accessors.marks.is_in(&it.member.property.marks);
            if !candidates.iter().any(is_for_accessors) {
                candidates.iter_mut().for_each(|each| each.is_visible |= each.is_field);
            }
        }
        let is_optional = serializer.all_optional.first(class_marks);
        let mut members = Vec::from_iter(candidates.into_iter().filter(|it| it.is_visible).map(|it| it.member));
        for member in &mut members {
            member.property.is_optional |= is_optional.is_some();
            member.causes.extend(is_optional.map(|mark| mark.place));
        }
        members
    }

    fn field(&self, field: NodeRef<'a>, is_exposing: bool) -> Option<Candidate> {
        let (serializer, declaration) = (self.serializer, ast::Declaration::of(field));
        let (target, written, text) = (declaration.target(), declaration.declared_type(), field.node.file().text());
        let name = target.text().trim_start_matches("r#");
        let heading = text.slice(Span { end: target.span().start, ..field.span() });
        let has_keyword =
            |keywords: &[String]| heading.split_whitespace().any(|word| keywords.iter().any(|it| it == word));
        let is_hidden = has_keyword(&serializer.hiding_keywords);
        if field.has(Flags::STATIC) || is_hidden || serializer.settings.iter().any(|each| each == name) {
            return None;
        }
        let mut member = Member::from(Property::new(name, written.map(|it| self.notation(it)), Place::of(field)));
        member.property.marks = marks::of(self.view, field);
        let after_name = text.slice(Span { start: target.span().end, ..field.span() });
        member.property.is_optional = after_name.starts_with('?');
        member.property.is_required = has_keyword(&serializer.required_keywords);
        if let Some(value) = declaration.value() {
            let callee = ast::Call::cast(value).and_then(|call| last_name(call.callee().node));
            if callee.is_some_and(|callee| serializer.declarers.iter().any(|each| each == callee)) {
                marks::add(self.view, "", value, &mut member.property.marks);
            } else {
                member.value = Some(Literal { text: marks::constant(self.view, value), place: Place::of(value) });
            }
        }
        let is_private = field.has_modifier(Modifiers::PRIVATE) || field.has_modifier(Modifiers::PROTECTED);
        let needs_exposing = (serializer.hides_private && is_private)
            || ((serializer.accessors.is_some() || serializer.needs_public)
                && field.is(Kind::Let)
                && !field.has(Flags::PUBLIC))
            || serializer.hidden_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix));
        let is_visible = !needs_exposing || is_exposing || serializer.exposing.is_in(&member.property.marks);
        Some(Candidate { member, is_visible, is_field: true, has_getter: false })
    }

    fn method(&self, method: NodeRef<'a>, candidates: &mut Vec<Candidate>) {
        let (serializer, function) = (self.serializer, ast::Function::of(method));
        let own_marks = marks::of(self.view, method);
        let is_property = method.has(Flags::GETTER) || method.has_modifier(Modifiers::SETTER);
        let is_marked = serializer.exposing.is_in(&own_marks)
            || serializer.transparent.is_in(&own_marks)
            || (serializer.writes_properties && is_property && method.has(Flags::PUBLIC));
        let (flow, written) = match &Vec::from_iter(function.parameters().filter(|it| !it.has(Flags::RECEIVER)))[..] {
            [] => (Flow::Output, function.result_type()),
            [only] => (Flow::Input, ast::Param::of(*only).declared_type()),
            _ => return,
        };
        let prefixes =
            serializer.accessors.iter().flat_map(|it| if flow == Flow::Output { &it.getters } else { &it.setters });
        let implied = prefixes.filter_map(|prefix| method.text().strip_prefix(prefix.as_str())).find_map(property_name);
        let is_accessor = is_marked || (implied.is_some() && (method.has(Flags::PUBLIC) || flow == Flow::Input));
        let name = implied.unwrap_or_else(|| method.text().into());
        let place = Place {
            last_line: method.node.file().text().line_of(function::name_span(method.node).start),
            ..Place::of(method)
        };
        let ty = written.map(|written| self.notation(written));
        let wire_name = serializer.rename.valued(&own_marks).map(|mark| SmolStr::new(mark.text()));
        let is_same = |it: &&mut Candidate| {
            it.member.property.name == name
                || wire_name.as_ref().is_some_and(|wire| *wire == self.wire_name(&it.member))
        };
        match candidates.iter_mut().find(is_same) {
            Some(known) if is_accessor || (serializer.accessors.is_some() && !own_marks.is_empty()) => {
                known.is_visible |= is_accessor;
                known.has_getter |= flow == Flow::Output;
                known.member.flow = if known.member.flow == flow { flow } else { Flow::Both };
                known.member.property.marks.extend(own_marks);
                known.member.causes.push(place);
                if flow == Flow::Output && is_accessor && ty.is_some() {
                    known.member.property.ty = ty;
                }
            }
            None if is_accessor => {
                // With accessors, a library also reaches the private field or the constructor behind a getter.
                let reach = if serializer.accessors.is_some() && flow == Flow::Output { Flow::Both } else { flow };
                let member =
                    Member { flow: reach, ..Property { marks: own_marks, ..Property::new(&name, ty, place) }.into() };
                candidates.push(Candidate {
                    member,
                    is_visible: true,
                    is_field: false,
                    has_getter: flow == Flow::Output,
                });
            }
            _ => {}
        }
    }

    /// A constructor's parameter may say how its field is read.
    fn parameter(&self, parameter: NodeRef<'a>, candidates: &mut [Candidate]) {
        let own_marks = marks::of(self.view, parameter);
        let Some(wire_name) = self.serializer.rename.valued(&own_marks).map(|mark| SmolStr::new(mark.text())) else {
            return;
        };
        let name = ast::Param::of(parameter).target().text();
        let by_wire_name = candidates.iter().position(|it| self.wire_name(&it.member) == wire_name);
        if let Some(index) = by_wire_name.or_else(|| candidates.iter().position(|it| it.member.property.name == name)) {
            let known = &mut candidates[index];
            (known.is_visible, known.member.flow) = (true, Flow::Both);
            known.member.property.marks.extend(own_marks);
            known.member.causes.push(Place::of(parameter));
        }
    }

    fn wire_name<'m>(&self, member: &'m Member) -> &'m str {
        self.serializer.rename.valued(&member.property.marks).map_or(&member.property.name, |mark| mark.text())
    }
}

/// `url` for the `URL` of `getURL`.
fn property_name(rest: &str) -> Option<SmolStr> {
    let (capitals, tail) = rest.split_at(rest.find(|each: char| !each.is_uppercase()).unwrap_or(rest.len()));
    (!capitals.is_empty()).then(|| (capitals.to_lowercase() + tail).into())
}
