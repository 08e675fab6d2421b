//! Kotlin's functions, accessors and lambdas.

use tree_sitter::Node as Syntax;

use super::Lowerer;
use super::declarations::Heading;
use super::inlined::leave_by_label;
use super::results::kept;
use super::types::type_in;
use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowerer::Statements;
use crate::lowering::{child_of_kind, has_token, span};
use crate::recovery::parts;
use crate::shapes::{call_of, closure, implicit, plain_parameter, variable};
use crate::{Flags, Kind, Modifiers, Span};

impl Lowerer<'_> {
    pub(super) fn function(&self, syntax: Syntax<'_>, implied: Flags) -> Draft {
        let heading = self.heading_of(syntax, implied);
        let receiver = syntax.child_in("receiver");
        let mut parameters = Vec::from_iter(receiver.map(|it| self.receiver(it)));
        parameters.extend(
            child_of_kind(syntax, "function_value_parameters").map(|it| self.parameters(it)).unwrap_or_default(),
        );
        let mut body = match child_of_kind(syntax, "function_body") {
            None if implied.contains(Flags::CONSTRUCTS) => self.braces(syntax),
            body => body.map(|body| self.function_body(body)).into(),
        };
        if let Some(first) = child_of_kind(syntax, "constructor_delegation_call") {
            let callee = Draft::leaf(Kind::Name, span(first), if has_token(first, "super") { "super" } else { "this" });
            body.children.insert(0, call_of(span(first), callee, self.arguments(first)));
            body.span = body.span.cover(span(first));
        }
        let name = self.name_in(syntax);
        leave_by_label(&mut body, &name, Kind::Return);
        let parts =
            [Draft::group(heading.decorators), Draft::group(parameters), self.declared_type(type_in(syntax)), body];
        Draft::new(Kind::Function, span(syntax), parts)
            .with_text(name)
            .with_flags(heading.flags)
            .flagged_if(receiver.is_some(), Flags::EXTENSION)
            .with_modifiers(heading.written)
            .with_type_parameters(self.type_parameters(syntax))
    }

    /// The receiver of an extension is its first parameter, which is called `this`.
    fn receiver(&self, syntax: Syntax<'_>) -> Draft {
        let name = Draft::leaf(Kind::Name, span(syntax), "this").with_flags(Flags::BINDS);
        variable(Kind::Param, span(syntax), name, self.declared_type(type_in(syntax)), Draft::missing())
    }

    fn function_body(&self, syntax: Syntax<'_>) -> Draft {
        if !has_token(syntax, "=") {
            return self.braces(syntax);
        }
        let value = self.operand(syntax);
        if value.kind == Kind::Throw { value.inside(Kind::Block) } else { value.returned() }
    }

    /// A parameter's modifiers and its default lie beside it in the list.
    fn parameters(&self, list: Syntax<'_>) -> Vec<Draft> {
        let written = parts(list);
        let lower = |index: usize| {
            let modifiers = index.checked_sub(1).map(|it| written[it]).filter(|it| it.kind() == "parameter_modifiers");
            let default = written.get(index + 1).copied().filter(|it| !it.kind().starts_with("parameter"));
            let mut parameter = self.parameter(written[index], self.heading(modifiers, Flags::empty()), default);
            parameter.span = modifiers.into_iter().chain(default).map(span).fold(parameter.span, Span::cover);
            parameter
        };
        (0..written.len()).filter(|&index| written[index].kind() == "parameter").map(lower).collect()
    }

    pub(super) fn parameter(&self, syntax: Syntax<'_>, heading: Heading, default: Option<Syntax<'_>>) -> Draft {
        let name = child_of_kind(syntax, "simple_identifier").map(|name| self.variable_name(name));
        let parts = [
            Draft::group(heading.decorators),
            name.into(),
            self.declared_type(type_in(syntax)),
            self.optional(default),
        ];
        Draft::new(Kind::Param, span(syntax), parts).with_flags(heading.flags).with_modifiers(heading.written)
    }

    /// An accessor on a line of its own follows its property.
    pub(super) fn accessor(&self, syntax: Syntax<'_>, into: &mut Vec<Draft>) {
        let mut earlier = std::iter::successors(syntax.prev_named_sibling(), Syntax::prev_named_sibling);
        let property = earlier.find(|it| it.kind() == "property_declaration");
        self.accessor_of(syntax, property.and_then(|it| it.child_in("receiver")), into);
    }

    /// Adds an accessor of the property that was lowered last. A getter takes the place of one that holds nothing.
    pub(super) fn accessor_of(&self, syntax: Syntax<'_>, receiver: Option<Syntax<'_>>, into: &mut Vec<Draft>) {
        let Some(body) = child_of_kind(syntax, "function_body").map(|it| self.function_body(it)) else { return };
        let Some(property) = into.last().filter(|last| matches!(last.kind, Kind::Let | Kind::Function)) else {
            return into.push(body);
        };
        let name = if property.kind == Kind::Let { &property.children[1].text } else { &property.text }.clone();
        let (flags, modifiers) =
            (property.flags & (Flags::PUBLIC | Flags::STATIC), property.modifiers - Modifiers::SETTER);
        let is_getter = syntax.kind() == "getter";
        let value = child_of_kind(syntax, "parameter_with_optional_type")
            .map(|it| self.parameter(it, Heading::default(), None));
        let mut function = closure(span(syntax), receiver.map(|it| self.receiver(it)).into_iter().chain(value), body);
        if let Some(mut replaced) =
            into.pop_if(|last| is_getter && last.kind == Kind::Let && last.children[3].kind == Kind::Missing)
        {
            function.span = function.span.cover(replaced.span);
            function.children[2] = replaced.children.swap_remove(2);
            function.children[0] = replaced.children.swap_remove(0);
        }
        let function = function.with_text(name).with_flags(flags).flagged_if(is_getter, Flags::GETTER);
        into.push(
            function
                .flagged_if(receiver.is_some(), Flags::EXTENSION)
                .with_modifiers(modifiers)
                .modified_if(!is_getter, Modifiers::SETTER),
        );
    }

    /// The targets of a lambda's parameters, and its statements.
    pub(super) fn lambda_parts(&self, syntax: Syntax<'_>) -> (Vec<Draft>, Draft) {
        let statements = child_of_kind(syntax, "statements").map(|it| self.statements(it)).unwrap_or_default();
        let body = Draft::new(Kind::Block, span(syntax), statements);
        let targets = match child_of_kind(syntax, "lambda_parameters") {
            Some(list) => parts(list)
                .into_iter()
                .filter(|it| it.kind().ends_with("declaration"))
                .map(|it| self.target(it))
                .collect(),
            None if uses_it(&body) => vec![Draft::leaf(Kind::Name, start_of(syntax), "it").with_flags(Flags::BINDS)],
            None => Vec::new(),
        };
        (targets, body)
    }

    /// `label` is the name by which `return@label` leaves it.
    pub(super) fn lambda(&self, syntax: Syntax<'_>, label: &str) -> Draft {
        let (targets, mut body) = self.lambda_parts(syntax);
        leave_by_label(&mut body, label, Kind::Return);
        if let Some(last) = body.children.pop_if(|last| has_value(last)) {
            body.children.push(implicit(Kind::Return, valued(last)));
        }
        closure(span(syntax), targets.into_iter().map(plain_parameter), body)
    }
}

pub(super) fn start_of(syntax: Syntax<'_>) -> Span {
    Span { end: span(syntax).start + 1, ..span(syntax) }
}

/// Whether some code reads an `it` that it does not declare.
fn uses_it(code: &Draft) -> bool {
    let is_it = |name: &Draft| name.kind == Kind::Name && name.text == "it";
    let declares = |node: &Draft| matches!(node.kind, Kind::Param | Kind::Let) && is_it(&node.children[1]);
    let takes_it =
        code.kind == Kind::Function && code.children.get(1).is_some_and(|it| it.children.iter().any(declares));
    is_it(code) || (!takes_it && code.children.iter().take_while(|each| !declares(each)).any(uses_it))
}

pub(super) fn has_value(statement: &Draft) -> bool {
    use Kind::{Assign, Break, Class, Continue, If, Let, Loop, Missing, Return, Tail, Throw};
    let is_one_sided = statement.kind == If && statement.children[2].kind == Missing;
    let is_declaration = matches!(statement.kind, Kind::Function | Class) && !statement.text.is_empty();
    !is_one_sided
        && !is_declaration
        && !matches!(statement.kind, Assign | Break | Continue | Let | Loop | Missing | Return | Tail | Throw)
}

/// Code whose value is used: the last statement of each of its branches becomes a `Tail`.
pub(super) fn valued(code: Draft) -> Draft {
    let mut code = kept(code);
    let branches = match code.kind {
        Kind::Block => {
            if let Some(last) = code.children.pop_if(|last| has_value(last)) {
                code.children.push(implicit(Kind::Tail, valued(last)));
            }
            return code;
        }
        Kind::If | Kind::Switch | Kind::With => 1..code.children.len(),
        Kind::Case | Kind::Catch => 2..3,
        Kind::Try => 0..3,
        Kind::Group => 0..code.children.len(),
        _ => return code,
    };
    for branch in &mut code.children[branches] {
        *branch = valued(std::mem::replace(branch, Draft::missing()));
    }
    code
}
