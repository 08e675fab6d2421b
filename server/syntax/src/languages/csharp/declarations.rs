//! C#'s namespaces, imports, types, attributes and variables.

use smol_str::{SmolStr, format_smolstr};
use tree_sitter::Node as Syntax;

use super::Lowerer;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::{Expressions, Types};
use crate::lowering::{child_of_kind, children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{call_of, flag_if, namespace_heading, wildcard_import};
use crate::{Flags, Kind, Modifiers, Span};

/// What stands before a declaration's type or name.
#[derive(Default)]
pub(super) struct Heading {
    pub decorators: Vec<Draft>,
    pub flags: Flags,
    pub written: Modifiers,
}

impl Lowerer<'_> {
    /// `implied` are the flags of a declaration that says nothing about who may use it.
    pub(super) fn heading(&self, declaration: Syntax<'_>, implied: Flags) -> Heading {
        let mut heading = Heading::default();
        for part in parts(declaration) {
            match (part.kind(), self.text(part)) {
                ("attribute_list", _) => heading.decorators.extend(self.attributes(part)),
                ("explicit_interface_specifier", _) | ("modifier", "public") => heading.flags |= Flags::PUBLIC,
                ("modifier", "static") => heading.flags |= Flags::STATIC,
                ("modifier", "const") => heading.flags |= Flags::STATIC | Flags::CONSTANT,
                ("modifier", "readonly") => heading.flags |= Flags::CONSTANT,
                ("modifier", "async") => heading.flags |= Flags::ASYNC,
                ("modifier", "partial") => heading.flags |= Flags::PARTIAL,
                ("modifier", "this") => heading.flags |= Flags::EXTENSION,
                ("modifier", "private" | "file") => heading.written |= Modifiers::PRIVATE,
                ("modifier", "protected") => heading.written |= Modifiers::PROTECTED,
                ("modifier", "internal") => heading.written |= Modifiers::PACKAGE,
                ("modifier", "abstract") => heading.written |= Modifiers::ABSTRACT,
                ("modifier", "override") => heading.written |= Modifiers::OVERRIDE,
                ("modifier", "sealed") => heading.written |= Modifiers::FINAL,
                _ => {}
            }
        }
        if !heading.written.intersects(Modifiers::PRIVATE | Modifiers::PROTECTED | Modifiers::PACKAGE) {
            heading.flags |= implied;
        }
        heading
    }

    /// `[AuthorizeAttribute]` is `[Authorize]`.
    pub(super) fn attributes(&self, list: Syntax<'_>) -> Vec<Draft> {
        let mut written = parts(list);
        written.retain(|part| part.kind() == "attribute");
        let lower = |&attribute: &Syntax<'_>| {
            let mut value = self.field(attribute, "name");
            if let Some(short) = value.text.strip_suffix("Attribute").filter(|short| !short.is_empty()) {
                value.text = SmolStr::from(short);
            }
            if let Some(arguments) = child_of_kind(attribute, "attribute_argument_list") {
                value = call_of(span(attribute), value, self.expressions(arguments));
            }
            Draft::new(Kind::Decorator, span(if written.len() == 1 { list } else { attribute }), [value])
        };
        written.iter().map(lower).collect()
    }

    /// The declarations of a namespace are the file's own, after a heading that names it.
    pub(super) fn namespace(&self, syntax: Syntax<'_>, outer: &str, into: &mut Vec<Draft>) {
        let Some(name) = syntax.child_in("name") else { return into.push(self.other(syntax)) };
        let full = format_smolstr!("{outer}{}{}", if outer.is_empty() { "" } else { "." }, self.dotted(name));
        into.push(namespace_heading(span(syntax.child(0).unwrap_or(name)).cover(span(name)), &full));
        let body = syntax.child_in("body");
        let items = children(body.unwrap_or(syntax)).into_iter().filter(|item| *item != name);
        into.extend(self.sequence(items, |this, item, into| match item.kind() {
            "namespace_declaration" => this.namespace(item, &full, into),
            _ => this.statement(item, into),
        }));
        if body.is_some() && syntax.next_named_sibling().is_some() {
            into.push(namespace_heading(Span { start: span(syntax).end, ..span(syntax) }, outer));
        }
    }

    fn dotted(&self, name: Syntax<'_>) -> SmolStr {
        self.expression(name).as_type().path().unwrap_or_default().into()
    }

    pub(super) fn import(&self, syntax: Syntax<'_>) -> Draft {
        let Some(&target) = parts(syntax).last() else { return self.other(syntax) };
        let path = self.dotted(target);
        let import = match syntax.child_in("name") {
            Some(alias) => {
                let (module, name) = path.rsplit_once('.').unwrap_or(("", &path));
                let imported = Draft::leaf(Kind::Name, span(target), name);
                Draft::new(Kind::Import, span(syntax), [self.binding(alias), imported]).with_text(module)
            }
            None => wildcard_import(span(syntax), &path),
        };
        import.flagged_if(has_token(syntax, "global"), Flags::PUBLIC)
    }

    pub(super) fn class(&self, syntax: Syntax<'_>, implied: Flags) -> Draft {
        let heading = self.heading(syntax, implied);
        let (name, body) = (self.field_text(syntax, "name"), syntax.child_in("body"));
        let is_interface = syntax.kind() == "interface_declaration";
        let mut bases = child_of_kind(syntax, "base_list").map(parts).unwrap_or_default();
        let passed = bases.iter().find_map(|&base| match base.kind() {
            "argument_list" => Some(base),
            _ => child_of_kind(base, "argument_list"),
        });
        bases.retain(|base| base.kind() != "argument_list" && syntax.kind() != "enum_declaration");
        let mut members = Vec::from_iter(self.primary_constructor(syntax, passed));
        members.extend(body.map(|body| self.members(body, flag_if(is_interface, Flags::PUBLIC))).unwrap_or_default());
        let at = members.iter().map(|member| member.span).fold(span(body.unwrap_or(syntax)), Span::cover);
        let bases = Draft::group(bases.into_iter().map(|base| self.base(base)));
        Draft::new(
            Kind::Class,
            span(syntax),
            [Draft::group(heading.decorators), bases, Draft::new(Kind::Block, at, members)],
        )
        .with_text(name)
        .with_flags(heading.flags & (Flags::PUBLIC | Flags::PARTIAL))
        .flagged_if(is_interface, Flags::INTERFACE)
        .with_modifiers(heading.written)
        .modified_if(syntax.kind() == "enum_declaration", Modifiers::ENUM)
        .with_type_parameters(self.type_parameters(syntax))
    }

    /// Every member can use the parameters of a class, so they are its fields.
    fn primary_constructor(&self, class: Syntax<'_>, passed: Option<Syntax<'_>>) -> Option<Draft> {
        let list = child_of_kind(class, "parameter_list").filter(|_| class.kind() != "delegate_declaration")?;
        let parameters = self.parameters(Some(list)).into_iter().map(|each| each.with_flags(Flags::FIELD));
        let base = passed.map(|it| call_of(span(it), Draft::leaf(Kind::Name, span(it), "super"), self.expressions(it)));
        let end = Span { start: span(list).end, ..span(list) };
        let body = Draft::new(Kind::Block, passed.map_or(end, span), base);
        let at = span(list).cover(body.span);
        let constructor =
            Draft::new(Kind::Function, at, [Draft::group([]), Draft::group(parameters), Draft::missing(), body]);
        Some(constructor.with_text(self.field_text(class, "name")).with_flags(Flags::CONSTRUCTS | Flags::PUBLIC))
    }

    /// A class that extends `Task<T>` is no `T`, so a base is never seen through.
    fn base(&self, syntax: Syntax<'_>) -> Draft {
        let is_called = syntax.kind() == "primary_constructor_base_type";
        let class = first_part(syntax).filter(|_| is_called).unwrap_or(syntax);
        Draft::new(Kind::Type, span(class), [self.expression(class)])
            .with_text(self.type_text(class))
            .with_type(self.type_ref(class))
    }

    /// `holder` is a statement or a field, or else the `variable_declaration` itself.
    pub(super) fn variables(&self, holder: Syntax<'_>, implied: Flags, into: &mut Vec<Draft>) {
        let declaration = child_of_kind(holder, "variable_declaration").unwrap_or(holder);
        let mut declarators = parts(declaration);
        declarators.retain(|part| part.kind() == "variable_declarator");
        for &declarator in &declarators {
            let (heading, name) = (self.heading(holder, implied), declarator.child_in("name"));
            let value = parts(declarator).pop().filter(|last| Some(*last) != name);
            let class = declaration.child_in("type");
            let target = name.map(|name| self.declared(name)).into();
            let parts =
                [Draft::group(heading.decorators), target, self.explicit_type(class), self.value_of_type(value, class)];
            let at = span(if declarators.len() == 1 { holder } else { declarator });
            into.push(Draft::new(Kind::Let, at, parts).with_flags(heading.flags).with_modifiers(heading.written));
        }
    }

    /// A value whose `new(…)` makes an object of the declared type.
    pub(super) fn value_of_type(&self, value: Option<Syntax<'_>>, class: Option<Syntax<'_>>) -> Draft {
        match value {
            Some(value) if value.kind() == "implicit_object_creation_expression" => self.creation(value, class),
            _ => self.optional(value),
        }
    }
}
