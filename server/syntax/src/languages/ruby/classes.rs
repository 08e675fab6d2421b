//! Classes and modules, and the calls in their bodies that declare things.

use tree_sitter::Node as Syntax;

use super::blocks::parameter_named;
use super::filters::Filters;
use super::methods::Place;
use super::{Lowerer, Scope};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{children, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, closure};
use crate::{Flags, Kind, Modifiers, Span, TypeRef};

/// What is known while a class's body is read from top to bottom.
struct Body<'a, 't> {
    visibility: Modifiers,
    is_static: bool,
    /// The methods that a call such as `private :name` names, wherever it stands.
    hidden: Vec<(&'a str, Modifiers)>,
    filters: &'a Filters<'a, 't>,
    /// The modules that it takes methods from, in the order in which they are searched.
    mixins: Vec<Draft>,
}

impl Lowerer<'_> {
    /// A module is an interface whose methods have bodies, and a base of the classes that include it.
    pub(super) fn class(&self, syntax: Syntax<'_>) -> Draft {
        let path = self.field(syntax, "name");
        let written = syntax.child_in("name").map(|name| name.child_in("name").unwrap_or(name));
        let name = written.map_or("", |name| self.text(name));
        let superclass = syntax.child_in("superclass").and_then(first_part).map(|base| self.computed_type(base));
        let inner = self.within(Scope { class: name, is_static: true, spec: None, ..self.closed_scope() });
        let statements = syntax.child_in("body").map(children).unwrap_or_default();
        let filters = inner.filters(syntax, &statements);
        let hidden = inner.hidden_methods(&statements);
        let mut body =
            Body { visibility: Modifiers::empty(), is_static: false, hidden, filters: &filters, mixins: Vec::new() };
        let mut members = inner.sequence(statements, |this, each, into| this.member_declaration(each, &mut body, into));
        members.extend(inner.filter_functions(&filters));
        let bases = Draft::group(body.mixins.into_iter().chain(superclass));
        let members = Draft::new(Kind::Block, span(syntax.child_in("body").unwrap_or(syntax)), members);
        let class = Draft::new(Kind::Class, span(syntax), [Draft::group([]), bases, members])
            .with_text(name)
            .with_flags(Flags::PUBLIC)
            .flagged_if(syntax.kind() == "module", Flags::INTERFACE);
        // `class Admin::Users` lies in `Admin` without being written there.
        match path.as_type() {
            whole @ TypeRef::Named { .. } if path.kind == Kind::Member => class.with_type(whole),
            _ => class,
        }
    }

    /// The name and the arguments of a statement that is a call with no receiver.
    pub(super) fn directive<'t>(&self, syntax: Syntax<'t>) -> Option<(&str, Vec<Syntax<'t>>)> {
        match syntax.kind() {
            "identifier" => Some((self.text(syntax), Vec::new())),
            "call" if syntax.child_in("receiver").is_none() => {
                let arguments = syntax.child_in("arguments").map(parts).unwrap_or_default();
                Some((self.field_text(syntax, "method"), arguments.into_vec()))
            }
            _ => None,
        }
    }

    fn hidden_methods(&self, statements: &[Syntax<'_>]) -> Vec<(&str, Modifiers)> {
        let directives = statements.iter().filter_map(|each| self.directive(*each));
        let named = directives.filter_map(|(name, arguments)| Some((visibility_of(name)?, arguments)));
        named
            .flat_map(|(visibility, names)| {
                names.into_iter().filter_map(move |it| Some((self.symbol(it)?, visibility)))
            })
            .collect()
    }

    fn member_declaration(&self, syntax: Syntax<'_>, body: &mut Body<'_, '_>, into: &mut Vec<Draft>) {
        let (name, arguments) = self.directive(syntax).unwrap_or_default();
        let is_method = |it: &Syntax<'_>| matches!(it.kind(), "method" | "singleton_method");
        let is_constant = |it: &Syntax<'_>| matches!(it.kind(), "constant" | "scope_resolution");
        let names: Vec<(&str, Span)> = arguments.iter().filter_map(|it| Some((self.symbol(*it)?, span(*it)))).collect();
        match (name, &arguments[..]) {
            _ if is_method(&syntax) => into.push(self.member_method(syntax, body, body.visibility)),
            _ if syntax.kind() == "singleton_class" => self.static_members(syntax, body, into),
            _ if syntax.kind() == "alias" => {
                let [new, old] = ["name", "alias"].map(|field| self.field_text(syntax, field).trim_start_matches(':'));
                into.push(forwarder(span(syntax), new, own_member(span(syntax), old)));
            }
            ("class_methods", []) if let Some(block) = syntax.child_in("block") => {
                self.static_members(block, body, into)
            }
            (_, [method]) if is_method(method) => {
                into.push(self.member_method(*method, body, visibility_of(name).unwrap_or(body.visibility)));
            }
            (_, []) if let Some(visibility) = visibility_of(name) => body.visibility = visibility,
            _ if visibility_of(name).is_some() && names.len() == arguments.len() => {}
            ("include" | "prepend" | "extend", [_, ..]) if arguments.iter().all(is_constant) => {
                body.mixins.splice(0..0, arguments.iter().map(|module| self.computed_type(*module)));
            }
            ("alias_method", _) if let [(new, _), (old, at)] = names[..] => {
                into.push(forwarder(span(syntax), new, own_member(at, old)))
            }
            ("attr_reader" | "attr_accessor" | "attr_writer", _) if names.len() == arguments.len() => {
                for (field, at) in names {
                    into.extend((name != "attr_writer").then(|| reader(at, field)));
                    into.extend((name != "attr_reader").then(|| writer(at, field)));
                }
            }
            ("define_method" | "scope", _) if let [(method, _)] = names[..] => {
                let mut declaration = self.optional(Some(syntax));
                into.push(match declaration.children.pop_if(|last| last.kind == Kind::Function) {
                    Some(code) => Draft { span: span(syntax), flags: Flags::PUBLIC, ..code }
                        .with_text(method)
                        .flagged_if(name == "scope", Flags::STATIC),
                    None => declaration,
                });
            }
            // Each callback of a list is a step of its own, which a change can take away.
            _ if names.len() > 1
                && names.len() == arguments.len()
                && is_callback(name)
                && syntax.child_in("block").is_none() =>
            {
                let register = |(callback, at): (&str, Span)| {
                    call_of(
                        span(syntax),
                        Draft::leaf(Kind::Name, span(syntax), name),
                        vec![Draft::leaf(Kind::String, at, callback)],
                    )
                };
                into.extend(names.into_iter().map(register));
            }
            _ => self.statement(syntax, into),
        }
    }

    fn member_method(&self, syntax: Syntax<'_>, body: &Body<'_, '_>, visibility: Modifiers) -> Draft {
        let name = self.field_text(syntax, "name");
        let visibility = body.hidden.iter().rfind(|(each, _)| *each == name).map_or(visibility, |(_, own)| *own);
        let mut place = Place { visibility, is_static: body.is_static, ..Place::default() };
        if !body.is_static && syntax.kind() == "method" {
            self.place_among_filters(syntax, body.filters, &mut place);
        }
        self.method(syntax, &place)
    }

    /// The members in `class << self`, or in a concern's `class_methods`.
    fn static_members(&self, holder: Syntax<'_>, outer: &Body<'_, '_>, into: &mut Vec<Draft>) {
        let statements = holder.child_in("body").map(children).unwrap_or_default();
        let hidden = self.hidden_methods(&statements);
        let mut body = Body {
            visibility: Modifiers::empty(),
            is_static: true,
            hidden,
            filters: outer.filters,
            mixins: Vec::new(),
        };
        into.extend(self.sequence(statements, |this, each, into| this.member_declaration(each, &mut body, into)));
    }
}

fn visibility_of(word: &str) -> Option<Modifiers> {
    match word {
        "private" => Some(Modifiers::PRIVATE),
        "protected" => Some(Modifiers::PROTECTED),
        "public" | "module_function" => Some(Modifiers::empty()),
        _ => None,
    }
}

fn is_callback(name: &str) -> bool {
    name == "validate" || ["before_", "after_", "around_"].iter().any(|start| name.starts_with(start))
}

fn own_member(at: Span, name: &str) -> Draft {
    Draft::leaf(Kind::Name, at, "self").inside(Kind::Member).with_text(name)
}

/// A method that the source only asks for.
fn generated(at: Span, name: &str, parameters: Vec<Draft>, body: Draft) -> Draft {
    closure(at, parameters, body).with_text(name).with_flags(Flags::PUBLIC | Flags::IMPLICIT)
}

fn reader(at: Span, field: &str) -> Draft {
    generated(at, field, Vec::new(), own_member(at, &format!("@{field}")).returned())
}

fn writer(at: Span, field: &str) -> Draft {
    let value = Draft::leaf(Kind::Name, at, "value");
    let store = Draft::new(Kind::Assign, at, [own_member(at, &format!("@{field}")), value.clone()]);
    generated(at, &format!("{field}="), vec![parameter_named(value)], store.inside(Kind::Block))
        .with_modifiers(Modifiers::SETTER)
}

/// A method that hands its arguments to another.
fn forwarder(at: Span, name: &str, callee: Draft) -> Draft {
    let all = Draft::leaf(Kind::Name, at, "...");
    let body = call_of(at, callee, vec![all.clone().inside(Kind::Spread)]).returned();
    generated(at, name, vec![parameter_named(all).with_flags(Flags::REST)], body)
}
