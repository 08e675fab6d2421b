//! C#.

mod declarations;
mod expressions;
mod members;
mod patterns;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use std::borrow::Cow;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::lexer::Dialect;
use super::preprocessor::Preprocessed;
use super::{Files, Frontend, Language, ModuleTarget, PatternSyntax, folder_of};
use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::respelling::Respelling;

pub(super) struct CSharp;

impl Frontend for CSharp {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let source = lowering.source;
        let read = if has_conditions(source) { Preprocessed::new(Dialect::CSharp, source) } else { Default::default() };
        Lowerer::new(lowering, Scope(&read)).module(root)
    }

    /// Paths say nothing about namespaces.
    fn resolve(&self, _: &str, _: &str, _: &dyn Files) -> Option<ModuleTarget> {
        None
    }

    /// Besides types, a namespace offers extension methods and delegates.
    fn may_declare(&self, before: &str, after: &str) -> bool {
        let line = before.rsplit('\n').next().unwrap_or_default();
        let Some(parameters) = after.strip_prefix('(').or_else(|| Some(after.strip_prefix('<')?.split_once('(')?.1))
        else {
            return false;
        };
        let first = parameters.trim_start();
        let first = first.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(first, |it| it.1.trim_start());
        let is_in_extension =
            || line.contains("public ") && ["extension(", "extension<"].iter().any(|it| before.contains(it));
        !before.ends_with('.') && (first.starts_with("this ") || line.contains("delegate ") || is_in_extension())
    }

    fn imports_in_manifest<'t>(&self, project: &'t str) -> Vec<&'t str> {
        project.split("<Using Include=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect()
    }

    /// The grammar takes every branch but the first for a comment.
    fn declares_dialect(&self, _: Language, source: &str) -> bool {
        has_conditions(source)
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        Preprocessed::new(Dialect::CSharp, copy.source).hidden.into_iter().for_each(|range| copy.blank(range));
    }

    fn respelling_hides_code(&self) -> bool {
        true
    }

    /// The heading of a block stands for the block, whatever is in it.
    fn lay_out_pattern<'p>(&self, pattern: &'p str) -> Cow<'p, str> {
        let keyword = pattern.split('(').next().unwrap_or_default().trim();
        let is_heading = matches!(keyword, "lock" | "using") && pattern.trim_end().ends_with(')');
        if is_heading { format!("{pattern} {{ ... }}").into() } else { pattern.into() }
    }

    /// By custom, a namespace is spelled by the folders below `src`.
    fn module_name(&self, path: &str, _: &dyn Files) -> Vec<SmolStr> {
        let folder = folder_of(path);
        let below = folder.rsplit_once("src/").map_or(folder, |(_, below)| below);
        below.split(['/', '.']).filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        module.split('.').filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[
                ("class C { async void F() {\n", ";\n} }"),
                ("class C {\n", "\nvoid F() {} }"),
                ("class C { async void F() { _ =\n", "\n; } }"),
                ("class C { void F(", ") {} }"),
                ("class C {\n", ";\n}"),
            ],
            ellipses: &[("", ""), ("object ", ";"), ("object ", "")],
        }
    }
}

fn has_conditions(source: &str) -> bool {
    source.match_indices('#').any(|(at, _)| source[at + 1..].trim_start_matches([' ', '\t']).starts_with("if"))
}

#[derive(Clone, Copy)]
struct Scope<'a>(&'a Preprocessed<'a>);

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Scope<'a>>;
