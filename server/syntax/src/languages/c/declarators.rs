//! What a declarator says about its name, read from the outside in.

use tree_sitter::Node as Syntax;

use crate::fields::Fields;
use crate::recovery::parts;

#[derive(Default)]
pub(super) struct Declarator<'t> {
    pub name: Option<Syntax<'t>>,
    /// The `function_declarator`, if the name is that of a function.
    pub function: Option<Syntax<'t>>,
    pub value: Option<Syntax<'t>>,
    /// It is a pointer or a reference, or a function that returns one.
    pub is_indirect: bool,
    pub is_array: bool,
    pub is_function_pointer: bool,
}

impl<'t> Declarator<'t> {
    pub fn read(mut next: Option<Syntax<'t>>) -> Self {
        let mut found = Declarator::default();
        while let Some(syntax) = next {
            match syntax.kind().trim_start_matches("abstract_") {
                "init_declarator" => found.value = syntax.child_in("value"),
                "function_declarator" => found.function = Some(syntax),
                "pointer_declarator" | "reference_declarator" => {
                    found.is_function_pointer |= found.function.take().is_some();
                    found.is_indirect = true;
                }
                "array_declarator" => found.is_array = true,
                "parenthesized_declarator" | "attributed_declarator" | "variadic_declarator" => {}
                _ => {
                    found.name = Some(syntax);
                    break;
                }
            }
            let is_inner = |part: &Syntax<'_>| !part.kind().starts_with("ms_") && !part.kind().ends_with("qualifier");
            next = syntax.child_in("declarator").or_else(|| {
                let has_no_field = !syntax.kind().starts_with("abstract_") || syntax.kind().contains("paren");
                parts(syntax).into_iter().find(is_inner).filter(|_| has_no_field)
            });
        }
        found
    }
}

/// The last part of `a::b::c`, and the one before it.
pub(super) fn split_path(mut name: Syntax<'_>) -> (Option<Syntax<'_>>, Syntax<'_>) {
    let mut scope = None;
    while let Some(inner) = name.child_in("name").filter(|_| name.kind() == "qualified_identifier") {
        (scope, name) = (name.child_in("scope"), inner);
    }
    (scope, name)
}
