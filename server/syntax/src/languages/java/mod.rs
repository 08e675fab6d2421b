//! Java.

mod declarations;
mod expressions;
mod imports;
mod resolve;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::{Files, Frontend, ModuleTarget, PatternSyntax};
use crate::draft::Draft;
use crate::lowering::{Lowering, child_of_kind};
use crate::respelling::Respelling;
use crate::shapes::wildcard_import;
use crate::{Flags, Span};

pub(super) struct Java;

/// The module that stands for the package with no name.
const DEFAULT_PACKAGE: &str = ".";

impl Frontend for Java {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let mut module = Lowerer::new(lowering, Java).module(root);
        if child_of_kind(root, "package_declaration").is_none() {
            module.children.insert(0, wildcard_import(Span::default(), DEFAULT_PACKAGE).with_flags(Flags::INERT));
        }
        module
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        resolve::class(from, module, files)
    }

    /// The grammar knows an escape such as `\u00e9` only in a literal. In a name, its backslash becomes a letter.
    fn respell(&self, copy: &mut Respelling<'_>) {
        let source = copy.source;
        for (at, _) in source.match_indices("\\u") {
            if !source[..at].ends_with(['\\', '\'']) {
                copy.write(at, "_");
            }
        }
    }

    fn module_name(&self, path: &str, _: &dyn Files) -> Vec<SmolStr> {
        resolve::package_of(path)
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        module.split('.').filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[
                ("class C { C() {\n", ";\n} }"),
                ("class C {\n", "\nvoid f() {} }"),
                ("class C { void f(", ") {} }"),
                ("class C {\n", ";\n}"),
                ("", ";\n"),
            ],
            ellipses: &[("", ""), ("", ";"), ("", " = 0"), ("Object ", ""), ("Object ", ";")],
        }
    }
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Java>;
