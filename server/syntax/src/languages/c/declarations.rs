//! The functions, variables and namespaces of C and C++.

use smol_str::{SmolStr, format_smolstr};
use tree_sitter::Node as Syntax;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Lowerer;
use super::classes::extension;
use super::declarators::{Declarator, split_path};
use crate::draft::Draft;
use crate::fields::Fields;
use crate::literals::without_whitespace;
use crate::lowerer::Expressions;
use crate::lowering::{child_of_kind, children, field_children, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::{block_of, call_of, namespace_heading, variable, wildcard_import};
use crate::{Flags, Kind, Language, Modifiers, Span};

/// The name of a parameter that is written as `...`.
pub(super) const REST: &str = "__VA_ARGS__";

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home<'a> {
    File { is_private: bool },
    Class { name: &'a str, access: Modifiers },
    Function,
}

impl Lowerer<'_> {
    /// The declarations of a namespace are the file's own, after a heading that names it.
    pub(super) fn items(&self, parent: Syntax<'_>, namespace: &str) -> Vec<Draft> {
        let is_private =
            parent.parent().is_some_and(|it| it.kind() == "namespace_definition" && it.child_in("name").is_none());
        self.sequence(children(parent), |this, item, into| match (item.kind(), item.child_in("body")) {
            ("namespace_definition", Some(body)) => {
                let Some(name) = item.child_in("name").filter(|_| !has_token(item, "inline")) else {
                    return into.extend(this.items(body, namespace));
                };
                let own = without_whitespace(this.text(name));
                let full = if namespace.is_empty() { own } else { format_smolstr!("{namespace}::{own}") };
                into.push(namespace_heading(Span { end: span(name).end, ..span(item) }, &full));
                into.extend(this.items(body, &full));
                into.push(namespace_heading(Span { start: span(item).end, ..span(item) }, namespace));
            }
            ("linkage_specification", Some(body)) if body.kind() == "declaration_list" => {
                into.extend(this.items(body, namespace))
            }
            ("if_statement", _) => into.push(this.macro_definition(item)),
            _ => this.declaration(item, Home::File { is_private }, into),
        })
    }

    /// Lowers any declaration, and else a statement.
    pub(super) fn declaration(&self, syntax: Syntax<'_>, home: Home<'_>, into: &mut Vec<Draft>) {
        match syntax.kind() {
            "function_definition" => into.push(self.definition_of_function(syntax, home)),
            "declaration" | "field_declaration" => self.variables(syntax, home, into),
            "type_definition" | "alias_declaration" => self.aliases(syntax, into),
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                into.extend(self.class(syntax, None))
            }
            "template_declaration" | "linkage_specification" | "friend_declaration" | "init_statement" => {
                let declared = parts(syntax).pop().filter(|it| !it.kind().ends_with("identifier"));
                declared.into_iter().for_each(|declared| self.declaration(declared, home, into));
            }
            "using_declaration" => into.extend(self.import(syntax).filter(|_| !matches!(home, Home::Class { .. }))),
            "template_instantiation"
            | "static_assert_declaration"
            | "concept_definition"
            | "namespace_alias_definition" => {
                into.push(self.announcement(syntax));
            }
            _ => self.statement(syntax, into),
        }
    }

    /// What only tells the compiler about something that is defined elsewhere, such as a prototype.
    fn announcement(&self, syntax: Syntax<'_>) -> Draft {
        let written = Draft::new(Kind::Type, span(syntax), [Draft::missing()]).with_text(self.type_text(syntax));
        written.inside(Kind::Other).with_text(syntax.kind())
    }

    fn import(&self, syntax: Syntax<'_>) -> Option<Draft> {
        let path = parts(syntax).pop()?;
        let written = without_whitespace(self.text(path));
        if has_token(syntax, "namespace") {
            return Some(wildcard_import(span(syntax), &written));
        }
        let name = split_path(path).1;
        let module = written.rsplit_once("::").map_or("", |(module, _)| module);
        Some(Draft::new(Kind::Import, span(syntax), [self.binding(name), self.name(name)]).with_text(module))
    }

    fn says(&self, declaration: Syntax<'_>, word: &str) -> bool {
        declaration.children(&mut declaration.walk()).any(|part| self.text(part) == word)
    }

    /// Adds what a declaration's place and its `static` say about who may use it.
    fn placed(&self, lowered: Draft, syntax: Syntax<'_>, home: Home<'_>) -> Draft {
        let is_static = self.says(syntax, "static");
        match home {
            // A header gives its inline functions to every file that includes it.
            Home::File { is_private } if is_private || (is_static && !self.says(syntax, "inline")) => {
                lowered.with_modifiers(Modifiers::PRIVATE)
            }
            Home::File { .. } => lowered.with_flags(Flags::PUBLIC),
            Home::Class { access, .. } => lowered
                .flagged_if(is_static, Flags::STATIC)
                .flagged_if(access.is_empty(), Flags::PUBLIC)
                .with_modifiers(access),
            Home::Function => lowered.flagged_if(is_static, Flags::STATIC),
        }
    }

    fn definition_of_function(&self, syntax: Syntax<'_>, home: Home<'_>) -> Draft {
        let declarator = Declarator::read(syntax.child_in("declarator"));
        if syntax.child_in("body").is_none()
            && !has_token(syntax, "try_statement")
            && !has_token(syntax, "pure_virtual_clause")
        {
            return self.announcement(syntax);
        }
        let owner = declarator.name.and_then(|name| split_path(name).0).map(|scope| self.simple_name(scope));
        let home = owner.as_ref().map_or(home, |name| Home::Class { name, access: Modifiers::empty() });
        let context = match home {
            Home::Class { name, access } => xxh3_64_with_seed(name.as_bytes(), access.bits().into()),
            Home::File { is_private } => is_private.into(),
            Home::Function => 2,
        };
        let lower = || self.function(syntax, &declarator, home);
        // What a destructor takes depends on its class's fields.
        let is_destructor = declarator.name.is_some_and(|name| name.kind() == "destructor_name");
        let function =
            if is_destructor { lower() } else { self.reusable_without_directives(span(syntax), context, lower) };
        match owner {
            Some(owner) => extension(owner, function),
            None => function,
        }
    }

    /// A name without its type arguments.
    pub(super) fn simple_name(&self, name: Syntax<'_>) -> SmolStr {
        match name.kind() {
            "operator_cast" => format_smolstr!("operator {}", self.field_text(name, "type")),
            _ => without_whitespace(self.text(name.child_in("name").unwrap_or(name))),
        }
    }

    fn function(&self, syntax: Syntax<'_>, declarator: &Declarator<'_>, home: Home<'_>) -> Draft {
        let name = declarator.name.map(|name| self.simple_name(split_path(name).1)).unwrap_or_default();
        let mut steps = Vec::new();
        let body = syntax.child_in("body").or_else(|| child_of_kind(syntax, "try_statement"));
        body.into_iter().for_each(|body| self.statement(body, &mut steps));
        let mut body = Draft::from(body.map(|body| block_of(span(body), steps)));
        if let Some(list) = child_of_kind(syntax, "field_initializer_list").filter(|_| body.kind == Kind::Block) {
            body.children.splice(0..0, self.each(list, Self::field_initializer));
            body.span = body.span.cover(span(list));
        }
        let trailing =
            declarator.function.and_then(|it| child_of_kind(it, "trailing_return_type")).and_then(first_part);
        let result = self.type_of(trailing.or_else(|| syntax.child_in("type")), declarator);
        let parameters = Draft::group(self.parameters(declarator.function));
        let overrides = declarator.function.is_some_and(|it| self.says(it, "override"));
        let constructs = matches!(home, Home::Class { name: class, .. } if class == name);
        let function =
            Draft::new(Kind::Function, span(syntax), [Draft::group([]), parameters, result, body]).with_text(name);
        self.placed(function, syntax, home)
            .flagged_if(constructs, Flags::CONSTRUCTS)
            .flagged_if(declarator.function.is_some_and(|it| self.says(it, "const")), Flags::CONSTANT)
            .modified_if(overrides, Modifiers::OVERRIDE)
    }

    pub(super) fn parameters(&self, holder: Option<Syntax<'_>>) -> Vec<Draft> {
        let Some(list) = holder.and_then(|it| it.child_in("parameters")) else { return Vec::new() };
        let lower = |syntax: Syntax<'_>| {
            let declarator = Declarator::read(syntax.child_in("declarator"));
            let name = declarator.name.or(Some(syntax).filter(|it| it.kind() == "identifier"));
            let is_reference = syntax.child_in("declarator").is_some_and(|it| it.kind() == "reference_declarator");
            let is_output = is_reference && !self.says(syntax, "const") && !self.text(syntax).contains("&&");
            let class = self.type_of(syntax.child_in("type"), &declarator).modified_if(is_output, Modifiers::MUTABLE);
            let default = self.field(syntax, "default_value");
            let is_rest = syntax.kind().starts_with("variadic") || syntax.kind() == "...";
            let unnamed = || is_rest.then(|| Draft::leaf(Kind::Name, span(syntax), REST).with_flags(Flags::BINDS));
            let target = name.map(|it| self.binding(it)).or_else(unnamed);
            variable(Kind::Param, span(syntax), target.into(), class, default).flagged_if(is_rest, Flags::REST)
        };
        let is_parameter = |it: &Syntax<'_>| {
            (it.is_named() && !it.is_extra() && !it.is_error() && self.text(*it) != "void") || it.kind() == "..."
        };
        list.children(&mut list.walk()).filter(is_parameter).map(lower).collect()
    }

    fn variables(&self, syntax: Syntax<'_>, home: Home<'_>, into: &mut Vec<Draft>) {
        let (class, declarators) = (syntax.child_in("type"), field_children(syntax, "declarator"));
        into.extend(class.and_then(|class| self.class(class, None)));
        for &written in &declarators {
            let mut declarator = Declarator::read(Some(written));
            let assigned = written.next_sibling().filter(|it| it.kind() == "=").and_then(|it| it.next_named_sibling());
            let braced = written.next_named_sibling().filter(|it| it.kind() == "initializer_list");
            declarator.value = declarator.value.or(assigned).or(braced);
            let arguments =
                declarator.function.filter(|_| home == Home::Function).and_then(|it| self.misread_arguments(it));
            if declarator.function.is_some() && declarator.value.is_some() {
                into.push(self.function(syntax, &declarator, home).with_modifiers(Modifiers::ABSTRACT));
                continue;
            }
            if (declarator.function.is_some() && arguments.is_none())
                || (self.says(syntax, "extern") && declarator.value.is_none())
            {
                into.push(self.placed(self.announcement(syntax), syntax, home));
                continue;
            }
            let is_alone = declarators.len() == 1 && class.is_none_or(|it| it.child_in("body").is_none());
            let at = if is_alone {
                span(syntax)
            } else {
                declarator.value.map_or(span(written), |it| span(written).cover(span(it)))
            };
            let value = match (arguments, class) {
                (Some(arguments), Some(class)) => self.construction(at, class, arguments),
                _ => self.initial_value(at, class, &declarator),
            };
            let is_constant = self.says(syntax, "constexpr") || (self.says(syntax, "const") && !declarator.is_indirect);
            let lowered =
                variable(Kind::Let, at, self.target(declarator.name), self.type_of(class, &declarator), value);
            let lowered = self.placed(lowered, syntax, home).flagged_if(is_constant, Flags::CONSTANT);
            match home {
                Home::Function => into.extend(self.with_its_end(lowered, syntax, declarator.is_indirect)),
                _ => into.push(lowered),
            }
        }
    }

    pub(super) fn target(&self, name: Option<Syntax<'_>>) -> Draft {
        match name {
            Some(names) if names.kind() == "structured_binding_declarator" => {
                Draft::new(Kind::List, span(names), self.each(names, |this, name| this.declared(name)))
            }
            _ => name.map(|name| self.binding(split_path(name).1)).into(),
        }
    }

    /// The grammar takes `Lock held(mutex)` for a prototype. In a function, it makes an object.
    fn misread_arguments(&self, function: Syntax<'_>) -> Option<Vec<Draft>> {
        let argument = |parameter: Syntax<'_>| {
            let name = parameter
                .child_in("type")
                .filter(|it| it.kind().ends_with("identifier") || it.kind() == "template_type")?;
            let (at, name) = (span(parameter), self.expression(name));
            match parameter.child_in("declarator").map(|rest| (rest.kind(), rest)) {
                None => Some(name),
                Some(("abstract_function_declarator", rest)) => Some(call_of(at, name, self.misread_arguments(rest)?)),
                Some(("abstract_array_declarator", rest)) => {
                    Some(Draft::new(Kind::Index, at, [name, self.field(rest, "size")]))
                }
                Some((_, rest)) => {
                    Some(Draft::new(Kind::Other, at, [name, self.other(rest)]).with_text(parameter.kind()))
                }
            }
        };
        let list = function.child_in("parameters").filter(|_| self.scope.language == Language::Cpp)?;
        parts(list).into_iter().map(argument).collect()
    }
}
