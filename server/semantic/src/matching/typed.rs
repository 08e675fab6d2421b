//! Whether an expression has the type that `($X : TYPE)` asks for.

use uphold_db::NodeRef;
use uphold_syntax::ast::{self, function, peel};
use uphold_syntax::pattern::{type_fits, types_of_literal};
use uphold_syntax::{Annotation, Kind, Modifiers};

use super::unify::initial_value;
use super::written::is_its_class;
use crate::View;
use crate::names::{Callee, Definition};
use crate::variables::{fields, initializer};

/// How many variables in a row are followed to one that has its type written.
const MAX_COPIES: usize = 8;

/// Whether a type, or a subtype of it, is declared or inferred for an expression.
pub(super) fn has_type<'a>(view: &View<'a>, code: NodeRef<'a>, wanted: &str) -> bool {
    let copies = std::iter::successors(Some(code), |copy| initial_value(view, *copy));
    if copies.take(MAX_COPIES).any(|copy| is_written_with(view, copy, wanted)) {
        return true;
    }
    match view.resolve(code) {
        Definition::Instance(class) => {
            view.lineage(class).into_iter().any(|it| is_a(view, it, wanted)) || has_methods_of(view, class, wanted)
        }
        Definition::Class(_) | Definition::Function(_) | Definition::Namespace(_) => false,
        Definition::Module { .. } if !code.is(Kind::Call) => false,
        // A value goes by the name of its type, besides its own.
        _ => view.qualified_names(code).iter().any(|name| {
            let is_own_name = name.parts.last().is_some_and(|last| ast::last_name(code.node) == Some(last));
            !is_own_name && type_fits(wanted, &name.parts.join("."))
        }),
    }
}

/// Whether the code itself, or its declaration, spells the type out.
fn is_written_with<'a>(view: &View<'a>, code: NodeRef<'a>, wanted: &str) -> bool {
    let is_cast = |annotation: &Annotation| matches!(annotation, Annotation::Cast(to) if type_fits(wanted, to.trim_start_matches(['*', '&'])));
    let is_declared = |declared: NodeRef<'a>| {
        let class = ast::Type::of(declared).path().filter(|_| is_its_class(declared.node));
        type_fits(wanted, declared.text().trim_start_matches(['*', '&']))
            || class.is_some_and(|class| goes_by(view, class, wanted))
    };
    let is_joined_text =
        |side: uphold_syntax::Node<'a>| side.is(Kind::String) && types_of_literal(side).contains(&wanted);
    types_of_literal(code.node).contains(&wanted)
        || (code.is(Kind::Binary) && code.text() == "+" && code.children().any(is_joined_text))
        || code.annotations().any(is_cast)
        || declared_type(view, code).is_some_and(is_declared)
        || made_by(code)
            .is_some_and(|class| goes_by(view, class, wanted) || is_made_with_arguments(code, class, wanted))
}

fn goes_by<'a>(view: &View<'a>, class: NodeRef<'a>, wanted: &str) -> bool {
    view.qualified_names(class).iter().any(|name| type_fits(wanted, &name.parts.join(".")))
}

/// The class that a constructor call or a literal names. Where a class is called like a function, so is a function.
fn made_by(code: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let is_class = |callee: &NodeRef<'_>| {
        code.has(uphold_syntax::Flags::CONSTRUCTS)
            || code.language().data().functions_are_objects && ast::last_name(callee.node).is_some()
    };
    ast::Record::cast(code)
        .and_then(ast::Record::type_path)
        .or(ast::Call::cast(code).map(ast::Call::callee).filter(is_class))
}

fn is_made_with_arguments(code: NodeRef<'_>, class: NodeRef<'_>, wanted: &str) -> bool {
    code.annotations().any(|annotation| {
        matches!(annotation, Annotation::TypeArguments(list) if type_fits(wanted, &format!("{}{list}", class.text())))
    })
}

/// The `Type` of the variable, field or function that gives an expression its value.
fn declared_type<'a>(view: &View<'a>, code: NodeRef<'a>) -> Option<NodeRef<'a>> {
    let field_of = |class: NodeRef<'a>| {
        let named = view.lineage(class).into_iter().flat_map(fields).filter(|field| field.text() == code.text());
        named.map(initializer).find_map(|field| field.declared_type.or_else(|| variable_type(field.value?)))
    };
    match code.kind() {
        Kind::Name => variable_type(code).or_else(|| {
            let class = function::class_of(function::unit_of(code.node))?;
            code.language().data().implicit_receiver.then(|| field_of(code.at(class)))?
        }),
        Kind::Member => match view.resolve(code.at(peel(ast::Member::of(code.node).object()))) {
            Definition::Instance(class) | Definition::Class(class) => field_of(class),
            _ => None,
        },
        Kind::Call => match view.callee(code) {
            Callee::Function(function) => ast::Function::of(function).result_type(),
            _ => None,
        },
        _ => None,
    }
}

fn variable_type(name: NodeRef<'_>) -> Option<NodeRef<'_>> {
    let variable = name.variable()?;
    let declaration = variable.declaration.parent().and_then(ast::Declaration::cast)?;
    declaration.declared_type().map(|declared| name.at(declared))
}

/// Whether a class of the repository is the wanted one, or names it among its bases.
fn is_a<'a>(view: &View<'a>, class: NodeRef<'a>, wanted: &str) -> bool {
    let full_name = format!("{}.{}", view.program.module_name(class.file).join("."), class.text());
    let is_wanted = |base: NodeRef<'a>| {
        type_fits(wanted, base.text())
            || ast::Type::cast(base).and_then(ast::Type::path).is_some_and(|it| goes_by(view, it, wanted))
    };
    // A file may be named after its class, and a package may pass its modules' classes on.
    let is_in_its_module = wanted.rsplit_once(['.', ':']).is_some_and(|(module, name)| {
        name == class.text()
            && module.split(['.', ':']).all(|part| part.is_empty() || full_name.split('.').any(|it| it == part))
    });
    type_fits(wanted, &full_name) || is_in_its_module || ast::Class::of(class).bases().any(is_wanted)
}

/// Whether the wanted type is an interface that a class implements by having its methods.
fn has_methods_of<'a>(view: &View<'a>, class: NodeRef<'a>, wanted: &str) -> bool {
    let name = wanted.rsplit('.').next().unwrap_or(wanted);
    let is_implemented = |interface: NodeRef<'a>| {
        let methods = Vec::from_iter(view.lineage(interface).into_iter().flat_map(|it| view.methods(it, None)));
        let is_there =
            |method: &NodeRef<'a>| function::name(method.node).is_some_and(|it| view.method(class, it).is_some());
        interface.has_modifier(Modifiers::STRUCTURAL) && !methods.is_empty() && methods.iter().all(is_there)
    };
    view.classes_named(name).into_iter().any(is_implemented)
}
