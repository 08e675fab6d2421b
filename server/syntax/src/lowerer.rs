//! The walk over a grammar's tree that every language shares.
//!
//! A language adds methods to `Lowerer<its Scope>`, and implements the three traits through which the shared methods
//! call it back. Those that name fields, such as [`Lowerer::binary`], suit grammars with the usual field names.

use std::ops::Deref;

use tree_sitter::Node as Syntax;

use crate::draft::Draft;
use crate::fields::Fields;
use crate::lowering::{Lowering, has_token, span};
use crate::recovery::{first_part, parts};
use crate::shapes::operation;
use crate::{Annotation, Kind, Modifiers, TypeRef};

pub(crate) struct Lowerer<'a, S> {
    lowering: &'a Lowering<'a>,
    /// What the language must know of the code around the node that is being lowered.
    pub scope: S,
}

pub(crate) trait Expressions {
    /// Lowers any node that stands for one value.
    fn expression(&self, syntax: Syntax<'_>) -> Draft;
}

pub(crate) trait Statements {
    /// Lowers the children of any node, also a fragment of broken code, through [`Lowerer::sequence`].
    fn statements(&self, parent: Syntax<'_>) -> Vec<Draft>;
}

pub(crate) trait Types {
    /// The name of the class whose methods a value of this type has.
    fn type_path(&self, syntax: Syntax<'_>) -> Option<Draft>;

    /// The whole type.
    fn type_ref(&self, syntax: Syntax<'_>) -> TypeRef;
}

impl<'a, S> Deref for Lowerer<'a, S> {
    type Target = Lowering<'a>;

    fn deref(&self) -> &Lowering<'a> {
        self.lowering
    }
}

impl<'a, S> Lowerer<'a, S> {
    pub fn new(lowering: &'a Lowering<'a>, scope: S) -> Self {
        Lowerer { lowering, scope }
    }

    /// The lowerer for the code in an inner scope.
    pub fn within<Inner>(&self, scope: Inner) -> Lowerer<'a, Inner> {
        Lowerer::new(self.lowering, scope)
    }

    /// Lowers a field of a node, which may be absent.
    pub fn field_as<'t>(&self, syntax: Syntax<'t>, name: &'static str, lower: fn(&Self, Syntax<'t>) -> Draft) -> Draft {
        syntax.child_in(name).map(|child| lower(self, child)).into()
    }

    pub fn each<'t>(&self, parent: Syntax<'t>, lower: impl Fn(&Self, Syntax<'t>) -> Draft) -> Vec<Draft> {
        parts(parent).into_iter().map(|part| lower(self, part)).collect()
    }

    /// A `break` or `continue` whose only child is its label.
    pub fn jump(&self, kind: Kind, syntax: Syntax<'_>) -> Draft {
        let label = first_part(syntax).map_or("", |label| self.text(label));
        Draft::new(kind, span(syntax), (kind == Kind::Break).then(Draft::missing)).with_text(label)
    }
}

impl<S> Lowerer<'_, S>
where
    Self: Statements,
{
    pub fn module(&self, root: Syntax<'_>) -> Draft {
        Draft::new(Kind::Module, span(root), self.statements(root))
    }

    /// Like [`Self::module`], but a root that is itself an error is one `Other`. That suits a script, where the
    /// insides of broken functions would else pass for its own statements.
    pub fn script(&self, root: Syntax<'_>) -> Draft {
        if root.is_error() { self.other(root).inside(Kind::Module) } else { self.module(root) }
    }

    pub fn block(&self, syntax: Syntax<'_>) -> Draft {
        Draft::new(Kind::Block, span(syntax), self.statements(syntax))
    }

    pub fn other(&self, syntax: Syntax<'_>) -> Draft {
        Draft::new(Kind::Other, span(syntax), self.statements(syntax)).with_text(syntax.kind())
    }

    /// Hands each sound statement to `lower`, which adds any number of drafts, and keeps the broken code.
    pub fn sequence<'t>(
        &self,
        written: impl IntoIterator<Item = Syntax<'t>>,
        mut lower: impl FnMut(&Self, Syntax<'t>, &mut Vec<Draft>),
    ) -> Vec<Draft> {
        let mut lowered = Vec::new();
        for statement in written {
            if !statement.is_error() {
                lower(self, statement, &mut lowered);
            }
            self.keep_errors(statement, &mut lowered);
        }
        lowered
    }

    /// Adds the broken code that lowering a statement passed over.
    pub fn keep_errors(&self, statement: Syntax<'_>, into: &mut Vec<Draft>) {
        if statement.has_error() {
            into.extend(self.recovery.errors_in(statement).into_iter().map(|error| self.other(error)));
        }
    }
}

impl<S> Lowerer<'_, S>
where
    Self: Expressions,
{
    pub fn optional(&self, syntax: Option<Syntax<'_>>) -> Draft {
        syntax.map(|syntax| self.expression(syntax)).into()
    }

    pub fn field(&self, syntax: Syntax<'_>, name: &'static str) -> Draft {
        self.optional(syntax.child_in(name))
    }

    /// The first expression in a node.
    pub fn operand(&self, syntax: Syntax<'_>) -> Draft {
        self.optional(first_part(syntax))
    }

    pub fn expressions(&self, parent: Syntax<'_>) -> Vec<Draft> {
        self.each(parent, Self::expression)
    }

    /// A node whose children are these fields.
    pub fn with_fields(&self, kind: Kind, syntax: Syntax<'_>, fields: &[&'static str]) -> Draft {
        Draft::new(kind, span(syntax), fields.iter().map(|field| self.field(syntax, field)))
    }

    /// A node whose one child is the first of `syntax`.
    pub fn with_operand(&self, kind: Kind, syntax: Syntax<'_>) -> Draft {
        Draft::new(kind, span(syntax), [self.operand(syntax)])
    }

    pub fn member(&self, syntax: Syntax<'_>, object: &'static str, name: &'static str) -> Draft {
        self.with_fields(Kind::Member, syntax, &[object]).with_text(self.field_text(syntax, name))
    }

    /// A call with the arguments in the field `arguments`.
    pub fn call(&self, syntax: Syntax<'_>, callee: Draft) -> Draft {
        let arguments = syntax.child_in("arguments").map(parts).unwrap_or_default();
        let arguments = arguments.into_iter().map(|argument| self.expression(argument));
        Draft::new(Kind::Call, span(syntax), std::iter::once(callee).chain(arguments))
    }

    pub fn binary(&self, syntax: Syntax<'_>) -> Draft {
        let operands = [self.field(syntax, "left"), self.field(syntax, "right")];
        operation(self.field_text(syntax, "operator"), span(syntax), operands)
    }

    /// An operator before its operand.
    pub fn unary(&self, syntax: Syntax<'_>) -> Draft {
        match syntax.child(0).map_or("", |operator| operator.kind()) {
            "&" => self.operand(syntax).with_modifiers(Modifiers::REFERENCE),
            "*" => self.operand(syntax),
            "!" | "not" => self.with_operand(Kind::Not, syntax),
            operator => self.with_operand(Kind::Unary, syntax).with_text(operator),
        }
    }

    pub fn assignment(&self, syntax: Syntax<'_>) -> Draft {
        let (target, value) = (self.field(syntax, "left"), self.field(syntax, "right"));
        match self.field_text(syntax, "operator").trim_end_matches('=') {
            // The value is worked out only if the target needs it.
            operator @ ("&&" | "||" | "??") => {
                let assignment = Draft::new(Kind::Assign, span(syntax), [target.echo(), value]);
                operation(operator, span(syntax), [target, assignment])
            }
            operator => Draft::new(Kind::Assign, span(syntax), [target, value]).with_text(operator),
        }
    }

    /// `x++` or `x--`.
    pub fn step(&self, syntax: Syntax<'_>, operator: &str) -> Draft {
        let one = Draft::leaf(Kind::Number, span(syntax), "1");
        Draft::new(Kind::Assign, span(syntax), [self.operand(syntax), one]).with_text(operator)
    }

    /// A base class or a caught exception, which any expression may give.
    pub fn computed_type(&self, syntax: Syntax<'_>) -> Draft {
        let class = self.expression(syntax);
        let written = class.as_type();
        Draft::new(Kind::Type, span(syntax), [class]).with_text(self.type_text(syntax)).with_type(written)
    }
}

impl<S> Lowerer<'_, S>
where
    Self: Types,
{
    pub fn declared_type(&self, syntax: Option<Syntax<'_>>) -> Draft {
        let Some(syntax) = syntax else { return Draft::missing() };
        Draft::new(Kind::Type, span(syntax), [self.type_path(syntax).into()])
            .with_text(self.type_text(syntax))
            .with_type(self.type_ref(syntax))
            .with_modifiers(indirection(syntax))
    }

    /// A value that is cast to a type.
    pub fn cast(&self, value: Draft, target: Option<Syntax<'_>>) -> Draft {
        let written = target.map(|target| self.type_text(target)).unwrap_or_default();
        value.cast_to(self.optional_type(target)).annotated(Annotation::Cast(written))
    }

    /// A call that has a list of type arguments, or none.
    pub fn applied_to_types(&self, call: Draft, list: Option<Syntax<'_>>) -> Draft {
        let arguments = self.type_refs(list);
        match list.filter(|_| !arguments.is_empty()) {
            Some(list) => {
                call.with_type_arguments(arguments).annotated(Annotation::TypeArguments(self.type_text(list)))
            }
            None => call,
        }
    }

    /// A type that may be absent.
    pub fn optional_type(&self, syntax: Option<Syntax<'_>>) -> TypeRef {
        syntax.map_or(TypeRef::Unknown, |syntax| self.type_ref(syntax))
    }

    pub fn field_type(&self, syntax: Syntax<'_>, name: &'static str) -> TypeRef {
        self.optional_type(syntax.child_in(name))
    }

    /// The types in a list that may be absent.
    pub fn type_refs(&self, list: Option<Syntax<'_>>) -> Box<[TypeRef]> {
        let types = list.into_iter().flat_map(parts).filter(|each| each.kind() != "lifetime");
        types.map(|each| self.type_ref(each)).collect()
    }
}

/// The modifiers of something that starts with `&`, `&mut` or `*`.
pub(crate) fn indirection(syntax: Syntax<'_>) -> Modifiers {
    match syntax.child(0).map(|first| first.kind()) {
        Some("&" | "*") if has_token(syntax, "mutable_specifier") => Modifiers::REFERENCE | Modifiers::MUTABLE,
        Some("&" | "*") => Modifiers::REFERENCE,
        _ => Modifiers::empty(),
    }
}
