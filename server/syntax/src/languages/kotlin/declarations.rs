//! Kotlin's imports, classes, properties and annotations.

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::types::type_in;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, children, find_child, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, flag_if, namespace_heading, wildcard_import};
use crate::{Flags, Kind, Modifiers, Span};

/// What stands before a declaration's keyword.
#[derive(Default)]
pub(super) struct Heading {
    pub decorators: Vec<Draft>,
    pub flags: Flags,
    pub written: Modifiers,
}

impl Lowerer<'_> {
    pub(super) fn heading(&self, modifiers: Option<Syntax<'_>>, implied: Flags) -> Heading {
        let mut heading = Heading { flags: implied, ..Heading::default() };
        for each in modifiers.into_iter().flat_map(parts) {
            match self.text(each) {
                _ if each.kind() == "annotation" => heading.decorators.extend(self.annotations(each)),
                "private" => heading.written |= Modifiers::PRIVATE,
                "protected" => heading.written |= Modifiers::PROTECTED,
                "internal" => heading.written |= Modifiers::PACKAGE,
                "abstract" => heading.written |= Modifiers::ABSTRACT,
                "sealed" => heading.written |= Modifiers::SEALED,
                "override" => heading.written |= Modifiers::OVERRIDE,
                "vararg" => heading.flags |= Flags::REST,
                _ => {}
            }
        }
        let is_hidden = heading.written.intersects(Modifiers::PRIVATE | Modifiers::PROTECTED | Modifiers::PACKAGE);
        heading.flags -= flag_if(is_hidden, Flags::PUBLIC);
        heading
    }

    pub(super) fn heading_of(&self, declaration: Syntax<'_>, implied: Flags) -> Heading {
        self.heading(child_of_kind(declaration, "modifiers"), implied)
    }

    /// As in Java, `@Path(value = "/a")` is `@Path("/a")`.
    pub(super) fn annotations(&self, syntax: Syntax<'_>) -> Vec<Draft> {
        let lower = |written: Syntax<'_>| {
            let mut value = self.expression(written);
            if let [_, only] = &mut value.children[..]
                && only.kind == Kind::Pair
                && only.children[0].text == "value"
            {
                *only = only.children.swap_remove(1);
            }
            Draft::new(Kind::Decorator, span(syntax), [value])
        };
        parts(syntax).into_iter().filter(|part| part.kind() != "use_site_target").map(lower).collect()
    }

    pub(super) fn import(&self, syntax: Syntax<'_>) -> Draft {
        let Some(path) = child_of_kind(syntax, "identifier") else { return self.other(syntax) };
        let dotted = |names: &[Syntax<'_>]| names.iter().map(|it| self.word(*it)).collect::<Vec<_>>().join(".");
        let names = parts(path);
        // The grammar counts the line ends after an import as a part of it.
        let at = Span { end: parts(syntax).last().map_or(0, |last| span(*last).end), ..span(syntax) };
        match names.split_last() {
            _ if syntax.kind() == "package_header" => namespace_heading(at, &dotted(&names)),
            Some((&name, module)) if child_of_kind(syntax, "wildcard_import").is_none() => {
                let local = child_of_kind(syntax, "import_alias").and_then(first_part).unwrap_or(name);
                Draft::new(Kind::Import, at, [self.variable_name(local), self.expression(name)])
                    .with_text(dotted(module))
            }
            _ => wildcard_import(at, &dotted(&names)),
        }
    }

    /// An identifier without its backticks.
    pub(super) fn word(&self, syntax: Syntax<'_>) -> &str {
        self.text(syntax).trim_matches('`')
    }

    pub(super) fn name_in(&self, declaration: Syntax<'_>) -> SmolStr {
        let name = find_child(declaration, |it| matches!(it.kind(), "simple_identifier" | "type_identifier"));
        name.map_or("", |name| self.word(name)).into()
    }

    pub(super) fn variable_name(&self, name: Syntax<'_>) -> Draft {
        self.declared(name).with_text(self.word(name))
    }

    /// A class, interface or object. The members of an object, and of a class's companion, are static.
    pub(super) fn class(&self, syntax: Syntax<'_>, implied: Flags) -> Draft {
        let (heading, name) = (self.heading_of(syntax, implied & Flags::PUBLIC), self.name_in(syntax));
        let body = find_child(syntax, |it| it.kind().ends_with("class_body"));
        let specifiers: Vec<_> = parts(syntax).into_iter().filter(|it| it.kind() == "delegation_specifier").collect();
        let base_call = specifiers.iter().find_map(|it| child_of_kind(*it, "constructor_invocation"));
        let mut members = Vec::from_iter(self.primary_constructor(syntax, base_call, body));
        let flags = Flags::PUBLIC | flag_if(syntax.kind() == "object_declaration", Flags::STATIC);
        body.into_iter().for_each(|body| self.members(body, &name, flags, &mut members));
        let at = members.iter().map(|member| member.span).fold(span(body.unwrap_or(syntax)), Span::cover);
        let bases = Draft::group(specifiers.into_iter().filter_map(|it| self.base(it)));
        let class = Draft::new(
            Kind::Class,
            span(syntax),
            [Draft::group(heading.decorators), bases, Draft::new(Kind::Block, at, members)],
        )
        .with_text(name)
        .with_flags(heading.flags)
        .flagged_if(has_token(syntax, "interface"), Flags::INTERFACE)
        .with_modifiers(heading.written)
        .modified_if(has_token(syntax, "enum"), Modifiers::ENUM)
        .with_type_parameters(self.type_parameters(syntax));
        match type_in(syntax).filter(|_| syntax.kind() == "type_alias") {
            Some(aliased) => class.with_modifiers(Modifiers::ALIAS).with_type(self.type_ref(aliased)),
            None => class,
        }
    }

    fn base(&self, specifier: Syntax<'_>) -> Option<Draft> {
        let class = type_in(specifier).or_else(|| type_in(first_part(specifier)?))?;
        Some(self.declared_type(Some(class)))
    }

    /// The parameters of a class, and the call of its base. Its `init` blocks follow among the members.
    fn primary_constructor(
        &self,
        class: Syntax<'_>,
        base: Option<Syntax<'_>>,
        body: Option<Syntax<'_>>,
    ) -> Option<Draft> {
        let list = child_of_kind(class, "primary_constructor");
        let base = base.map(|it| (span(it), self.arguments(it))).filter(|(_, arguments)| !arguments.is_empty());
        let base = base.map(|(at, arguments)| call_of(at, Draft::leaf(Kind::Name, at, "super"), arguments));
        let blocks = body.into_iter().flat_map(parts).filter(|it| it.kind() == "anonymous_initializer");
        let steps: Vec<Draft> = base.into_iter().chain(blocks.map(|it| self.braces(it))).collect();
        let at = list.map(span).into_iter().chain(steps.iter().map(|step| step.span)).reduce(Span::cover)?;
        let written = list.into_iter().flat_map(parts).filter(|it| it.kind() == "class_parameter");
        let parameters = written.map(|each| {
            let is_property = child_of_kind(each, "binding_pattern_kind").is_some();
            let heading = self.heading_of(each, Flags::FIELD | flag_if(is_property, Flags::PUBLIC));
            let default = parts(each).pop().filter(|_| has_token(each, "="));
            self.parameter(each, heading, default)
        });
        let heading =
            self.heading(list.and_then(|it| child_of_kind(it, "modifiers")), Flags::PUBLIC | Flags::CONSTRUCTS);
        let body = Draft::new(Kind::Block, steps.iter().map(|step| step.span).reduce(Span::cover).unwrap_or(at), steps);
        let function = Draft::new(
            Kind::Function,
            at,
            [Draft::group(heading.decorators), Draft::group(parameters), Draft::missing(), body],
        );
        Some(function.with_text(self.name_in(class)).with_flags(heading.flags).with_modifiers(heading.written))
    }

    fn members(&self, body: Syntax<'_>, class: &str, implied: Flags, into: &mut Vec<Draft>) {
        into.extend(self.sequence(children(body), |this, member, into| match member.kind() {
            "anonymous_initializer"
                if !class.is_empty() || body.parent().is_some_and(|it| it.kind() == "object_literal") => {}
            "companion_object" => {
                let inner = child_of_kind(member, "class_body");
                inner.into_iter().for_each(|inner| this.members(inner, "", implied | Flags::STATIC, into));
            }
            "secondary_constructor" => into.push(this.function(member, implied | Flags::CONSTRUCTS).with_text(class)),
            "enum_entry" => into.push(this.enum_entry(member, class)),
            _ => this.declaration(member, implied, into),
        }));
    }

    fn enum_entry(&self, syntax: Syntax<'_>, class: &str) -> Draft {
        let name = child_of_kind(syntax, "simple_identifier").map(|name| self.variable_name(name));
        let callee = Draft::leaf(Kind::Name, span(syntax), class);
        let mut arguments = self.arguments(syntax);
        if let Some(body) = child_of_kind(syntax, "class_body") {
            let base = callee.clone().inside(Kind::Type).with_text(class).with_type(callee.as_type());
            let mut members = Vec::new();
            self.members(body, "", Flags::PUBLIC, &mut members);
            let parts = [Draft::group([]), Draft::group([base]), Draft::new(Kind::Block, span(body), members)];
            arguments.push(Draft::new(Kind::Class, span(body), parts));
        }
        let value =
            (!arguments.is_empty()).then(|| call_of(span(syntax), callee, arguments).with_flags(Flags::CONSTRUCTS));
        let mut entry = Draft::plain_let(span(syntax), name.into(), value.into());
        entry.children[0] = Draft::group(self.heading_of(syntax, Flags::empty()).decorators);
        entry.with_flags(Flags::PUBLIC | Flags::STATIC | Flags::CONSTANT).with_modifiers(Modifiers::ENUM)
    }

    /// Lowers any declaration, and else a statement.
    pub(super) fn declaration(&self, syntax: Syntax<'_>, implied: Flags, into: &mut Vec<Draft>) {
        match syntax.kind() {
            "class_declaration" | "object_declaration" | "type_alias" => into.push(self.class(syntax, implied)),
            "function_declaration" => {
                into.push(self.reusable(span(syntax), implied.bits().into(), || self.function(syntax, implied)));
            }
            "property_declaration" | "destructuring_declaration" => self.property(syntax, implied, into),
            "getter" | "setter" => self.accessor(syntax, into),
            "import_list" => into.extend(self.each(syntax, Self::import)),
            "package_header" | "import_header" => into.push(self.import(syntax)),
            "annotation" | "file_annotation" => into.extend(self.annotations(syntax)),
            "shebang_line" | "label" => {}
            _ => into.push(self.expression(syntax)),
        }
    }

    pub(super) fn property(&self, syntax: Syntax<'_>, implied: Flags, into: &mut Vec<Draft>) {
        let heading = self.heading_of(syntax, implied);
        let target = find_child(syntax, |it| it.kind().ends_with("variable_declaration"));
        let (accessors, rest): (Vec<_>, Vec<_>) =
            parts(syntax).into_iter().partition(|it| matches!(it.kind(), "getter" | "setter"));
        let value = rest.last().copied().filter(|last| has_token(syntax, "=") || last.kind() == "property_delegate");
        let class = self.declared_type(target.and_then(type_in));
        let is_fixed = child_of_kind(syntax, "binding_pattern_kind").is_none_or(|it| self.text(it) == "val");
        let end = rest.last().map_or(span(syntax).end, |last| span(*last).end);
        let parts =
            [Draft::group(heading.decorators), target.map(|it| self.target(it)).into(), class, self.optional(value)];
        let variable = Draft::new(Kind::Let, Span { end, ..span(syntax) }, parts).with_flags(heading.flags);
        into.push(variable.flagged_if(is_fixed, Flags::CONSTANT).with_modifiers(heading.written));
        let receiver = syntax.child_in("receiver");
        accessors.into_iter().for_each(|accessor| self.accessor_of(accessor, receiver, into));
    }

    /// A name with its type, or several in brackets.
    pub(super) fn target(&self, syntax: Syntax<'_>) -> Draft {
        match child_of_kind(syntax, "simple_identifier") {
            Some(name) => self.variable_name(name).with_type(self.optional_type(type_in(syntax))),
            None => Draft::new(Kind::List, span(syntax), self.each(syntax, Self::target)),
        }
    }
}
