//! C#'s methods, properties and other members.

use smol_str::format_smolstr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, children, field_children, has_token, span};
use crate::recovery::parts;
use crate::shapes::{call_of, closure, flag_if, plain_parameter, variable};
use crate::{Flags, Kind, Language, Modifiers, Span};

impl Lowerer<'_> {
    pub(super) fn members(&self, body: Syntax<'_>, implied: Flags) -> Vec<Draft> {
        let members = self.sequence(children(body), |this, member, into| this.declaration(member, implied, into));
        self.scope.0.mark(Language::CSharp, self.source, span(body), members)
    }

    /// Lowers any declaration, and else an expression.
    pub(super) fn declaration(&self, syntax: Syntax<'_>, implied: Flags, into: &mut Vec<Draft>) {
        match syntax.kind() {
            "class_declaration"
            | "struct_declaration"
            | "interface_declaration"
            | "record_declaration"
            | "enum_declaration"
            | "union_declaration"
            | "delegate_declaration" => into.push(self.class(syntax, implied)),
            "field_declaration" | "event_field_declaration" => self.variables(syntax, implied, into),
            "property_declaration" | "indexer_declaration" | "event_declaration" => {
                self.property(syntax, implied, into)
            }
            "method_declaration"
            | "constructor_declaration"
            | "destructor_declaration"
            | "operator_declaration"
            | "conversion_operator_declaration"
            | "local_function_statement" => {
                let lower = || self.method(syntax, implied);
                into.push(self.reusable_without_directives(span(syntax), implied.bits().into(), lower));
            }
            "extension_declaration" => self.extension(syntax, into),
            "enum_member_declaration" => {
                let decorators = Draft::group(self.heading(syntax, implied).decorators);
                let name = self.field_as(syntax, "name", |this, name| this.binding(name));
                let member = Draft::new(
                    Kind::Let,
                    span(syntax),
                    [decorators, name, Draft::missing(), self.field(syntax, "value")],
                );
                into.push(
                    member.with_flags(Flags::PUBLIC | Flags::STATIC | Flags::CONSTANT).with_modifiers(Modifiers::ENUM),
                );
            }
            _ => into.push(self.expression(syntax)),
        }
    }

    fn method(&self, syntax: Syntax<'_>, implied: Flags) -> Draft {
        let heading = self.heading(syntax, implied);
        let result = syntax.child_in("returns").or_else(|| syntax.child_in("type"));
        let name = match syntax.kind() {
            "operator_declaration" => format_smolstr!("operator{}", self.field_text(syntax, "operator")),
            "conversion_operator_declaration" => format_smolstr!("operator {}", self.field_text(syntax, "type")),
            "destructor_declaration" => "Finalize".into(),
            _ => self.field_text(syntax, "name").into(),
        };
        let mut body = self.body(syntax.child_in("body"), result.is_some_and(|it| self.text(it) != "void"));
        if let Some(first) = child_of_kind(syntax, "constructor_initializer").filter(|_| body.kind == Kind::Block) {
            let callee = Draft::leaf(Kind::Name, span(first), if has_token(first, "base") { "super" } else { "this" });
            let arguments = child_of_kind(first, "argument_list").map(|it| self.expressions(it)).unwrap_or_default();
            body.children.insert(0, call_of(span(first), callee, arguments));
            body.span = body.span.cover(span(first));
        }
        let mut parameters = self.parameters(syntax.child_in("parameters"));
        let extends = parameters.first().is_some_and(|first| first.flags.contains(Flags::EXTENSION));
        parameters.iter_mut().for_each(|each| each.flags -= Flags::EXTENSION);
        let parts = [Draft::group(heading.decorators), Draft::group(parameters), self.declared_type(result), body];
        Draft::new(Kind::Function, span(syntax), parts)
            .with_text(name)
            .with_flags(heading.flags - Flags::CONSTANT - Flags::PARTIAL)
            .flagged_if(extends, Flags::EXTENSION)
            .flagged_if(syntax.kind() == "constructor_declaration", Flags::CONSTRUCTS)
            .with_modifiers(heading.written)
            .with_type_parameters(self.type_parameters(syntax))
    }

    /// The methods of `extension(T receiver) { … }`, each with that receiver first.
    fn extension(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let receiver = child_of_kind(syntax, "receiver_parameter");
        for member in child_of_kind(syntax, "extension_body").map(parts).unwrap_or_default() {
            let Some(receiver) = receiver.filter(|_| member.kind() == "method_declaration") else {
                self.declaration(member, Flags::empty(), into);
                continue;
            };
            let mut method = self.method(member, Flags::empty());
            if !method.flags.contains(Flags::STATIC) {
                method.children[1].children.insert(0, self.parameter(receiver));
                method.flags |= Flags::STATIC | Flags::EXTENSION;
            }
            into.push(method);
        }
    }

    fn body(&self, syntax: Option<Syntax<'_>>, has_result: bool) -> Draft {
        let body = self.optional(syntax);
        match body.kind {
            Kind::Block | Kind::Missing => body,
            _ if has_result && body.kind != Kind::Throw => body.returned(),
            _ => body.inside(Kind::Block),
        }
    }

    /// A property with no code of its own is a field. Any other is a getter and a setter.
    fn property(&self, syntax: Syntax<'_>, implied: Flags, into: &mut Vec<Draft>) {
        let (class, value) = (syntax.child_in("type"), syntax.child_in("value"));
        let arrow = value.filter(|value| value.kind() == "arrow_expression_clause");
        let accessors = syntax.child_in("accessors").map(parts).unwrap_or_default();
        let with_code =
            accessors.iter().filter_map(|&it| Some((self.field_text(it, "name"), it, it.child_in("body")?)));
        let coded: Vec<_> = arrow.map(|arrow| ("get", syntax, arrow)).into_iter().chain(with_code).collect();
        let is_abstract =
            implied.contains(Flags::PUBLIC) || self.heading(syntax, implied).written.contains(Modifiers::ABSTRACT);
        let is_indexer = syntax.kind() == "indexer_declaration";
        if !is_indexer && (coded.is_empty() || value != arrow) {
            let heading = self.heading(syntax, implied);
            let is_fixed = !is_abstract && !accessors.iter().any(|it| self.field_text(*it, "name") == "set");
            let name = self.field_as(syntax, "name", |this, name| this.binding(name));
            let parts =
                [Draft::group(heading.decorators), name, self.declared_type(class), self.value_of_type(value, class)];
            let field = Draft::new(Kind::Let, span(syntax), parts).with_flags(heading.flags - Flags::PARTIAL);
            into.push(field.flagged_if(is_fixed && value.is_some(), Flags::CONSTANT).with_modifiers(heading.written));
        }
        for (position, &(keyword, accessor, body)) in coded.iter().enumerate() {
            let (heading, is_getter) = (self.heading(syntax, implied), keyword == "get");
            let mut parameters = self.parameters(syntax.child_in("parameters"));
            if !is_getter {
                let at = Span { end: span(accessor).start, ..span(accessor) };
                let value = Draft::leaf(Kind::Name, at, "value").with_flags(Flags::BINDS);
                parameters.push(variable(Kind::Param, at, value, self.declared_type(class), Draft::missing()));
            }
            let name = match (is_indexer, is_getter) {
                (true, true) => "get_Item",
                (true, false) => "set_Item",
                _ => self.field_text(syntax, "name"),
            };
            let at = if position == 0 { Span { start: span(syntax).start, ..span(accessor) } } else { span(accessor) };
            let decorators = Draft::group(heading.decorators.into_iter().filter(|_| position == 0));
            let result = self.declared_type(class.filter(|_| is_getter));
            let function = [decorators, Draft::group(parameters), result, self.body(Some(body), is_getter)];
            into.push(
                Draft::new(Kind::Function, at, function)
                    .with_text(name)
                    .with_flags(heading.flags & (Flags::PUBLIC | Flags::STATIC))
                    .flagged_if(is_getter && !is_indexer, Flags::GETTER)
                    .with_modifiers(heading.written)
                    .modified_if(!is_getter && !is_indexer, Modifiers::SETTER),
            );
        }
    }

    pub(super) fn lambda(&self, syntax: Syntax<'_>) -> Draft {
        let parameters = match syntax.child_in("parameters") {
            Some(only) if only.kind() == "implicit_parameter" => vec![plain_parameter(self.declared(only))],
            list => self.parameters(list),
        };
        let body = self.body(syntax.child_in("body").or_else(|| child_of_kind(syntax, "block")), true);
        let heading = self.heading(syntax, Flags::empty());
        let mut function = closure(span(syntax), parameters, body).with_flags(heading.flags & Flags::ASYNC);
        function.children[0] = Draft::group(heading.decorators);
        function
    }

    pub(super) fn parameters(&self, list: Option<Syntax<'_>>) -> Vec<Draft> {
        let Some(list) = list else { return Vec::new() };
        let named = parts(list).into_iter().filter(|part| part.kind() == "parameter");
        // The parts of a `params` parameter lie in the list itself.
        let rest = field_children(list, "type").into_iter().zip(field_children(list, "name")).map(|(class, name)| {
            let at = span(class).cover(span(name));
            variable(Kind::Param, at, self.declared(name), self.declared_type(Some(class)), Draft::missing())
        });
        named.map(|each| self.parameter(each)).chain(rest.map(|each| each.with_flags(Flags::REST))).collect()
    }

    fn parameter(&self, syntax: Syntax<'_>) -> Draft {
        let heading = self.heading(syntax, Flags::empty());
        let has = |word: &str| parts(syntax).iter().any(|it| it.kind() == "modifier" && self.text(*it) == word);
        let default = parts(syntax).pop().filter(|_| has_token(syntax, "="));
        let name = self.field_as(syntax, "name", |this, name| this.declared(name));
        let class = self.explicit_type(syntax.child_in("type"));
        let class = class.modified_if(has("ref") || has("out"), Modifiers::REFERENCE | Modifiers::MUTABLE);
        Draft::new(Kind::Param, span(syntax), [Draft::group(heading.decorators), name, class, self.optional(default)])
            .with_flags((heading.flags & Flags::EXTENSION) | flag_if(has("params"), Flags::REST))
    }
}
