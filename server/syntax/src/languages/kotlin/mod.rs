//! Kotlin.

mod declarations;
mod expressions;
mod functions;
mod inlined;
mod respell;
mod results;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::java::Java;
use super::{Files, Frontend, Language, ModuleTarget, PatternSyntax};
use crate::Span;
use crate::draft::Draft;
use crate::lowering::{Lowering, child_of_kind};
use crate::respelling::Respelling;
use crate::shapes::namespace_heading;

pub(super) struct Kotlin;

impl Frontend for Kotlin {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let mut module = Lowerer::new(lowering, Kotlin).module(root);
        if child_of_kind(root, "package_header").is_none() {
            module.children.insert(0, namespace_heading(Span::default(), ""));
        }
        module
    }

    /// A file need not be named after what it declares, nor lie in its package's folder.
    fn resolve(&self, _: &str, _: &str, _: &dyn Files) -> Option<ModuleTarget> {
        None
    }

    /// A function or a property, which may have type parameters and a receiver before its name.
    fn may_declare(&self, before: &str, _: &str) -> bool {
        let line = before.rsplit('\n').next().unwrap_or_default();
        let after_keyword = |keyword: &str| line.rsplit_once(keyword).map(|(_, rest)| rest);
        let is_heading = |rest: &str| {
            !rest.contains(['=', '{']) && rest.trim_end().chars().last().is_none_or(|it| ".>`".contains(it))
        };
        let is_member = line.starts_with(char::is_whitespace);
        after_keyword("fun ").is_some_and(is_heading)
            || (!is_member && after_keyword("val ").or_else(|| after_keyword("var ")).is_some_and(is_heading))
    }

    /// Without its respelling, the grammar misreads some code and reports no error.
    fn declares_dialect(&self, _: Language, _: &str) -> bool {
        true
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        respell::respell(copy);
    }

    fn respelling_hides_code(&self) -> bool {
        true
    }

    fn module_name(&self, path: &str, files: &dyn Files) -> Vec<SmolStr> {
        Java.module_name(path, files)
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        Java.module_parts(module)
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[("fun f() {\n", "\n}\n"), ("class C {\n", "\nfun f() {}\n}\n"), ("fun f(", ") {}\n")],
            ellipses: &[("", ""), ("", ": Any")],
        }
    }
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Kotlin>;
