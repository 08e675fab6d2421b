//! JavaScript, TypeScript and TSX, whose grammars share most of their nodes.

mod aliases;
mod classes;
mod declarations;
mod expressions;
mod imports;
mod jsx;
mod packages;
mod resolve;
mod respell;
mod statements;
#[cfg(test)]
mod tests;
mod tsconfig;
mod types;

use std::borrow::Cow;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::{Files, Frontend, ModuleTarget, PatternSyntax};
use crate::Language;
use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::respelling::Respelling;

pub(super) struct JavaScript;

/// How far into a file a pragma is looked for.
const HEADER_BYTES: usize = 2048;

type Lowerer<'a> = crate::lowerer::Lowerer<'a, JavaScript>;

impl Frontend for JavaScript {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        Lowerer::new(lowering, JavaScript).script(root)
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        resolve::file_of(from, module, files).map(|file| ModuleTarget { files: vec![file], item: Vec::new() })
    }

    fn expected_paths(&self, from: &str, module: &str, files: &dyn Files) -> Vec<String> {
        resolve::expected_paths(from, module, files)
    }

    fn module_name(&self, path: &str, _: &dyn Files) -> Vec<SmolStr> {
        let stem = resolve::without_extension(path);
        stem.strip_suffix("/index").unwrap_or(stem).split('/').filter(|_| stem != "index").map(SmolStr::from).collect()
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        let module = module.strip_prefix("node:").unwrap_or(module);
        // The packages `chart.js` and `@shop/chart.js` have no extension.
        let is_package =
            module.matches('/').count() == usize::from(module.starts_with('@') && !module.starts_with("@/"));
        let stem = if is_package { module } else { resolve::without_extension(module) };
        let parts = stem.strip_suffix("/index").unwrap_or(stem).split('/');
        let names = parts.map(|part| part.trim_start_matches(['@', '#', '~']));
        names.filter(|name| !matches!(*name, "" | "." | "..")).map(SmolStr::from).collect()
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        if is_xml(copy.source) { copy.blank(0..copy.source.len()) } else { respell::respell(copy) }
    }

    /// Flow's `f<T>(a)` is valid JavaScript too, but there it is no call.
    fn declares_dialect(&self, language: Language, source: &str) -> bool {
        let header = &source[..source.floor_char_boundary(HEADER_BYTES)];
        (language == Language::JavaScript && header.contains("@flow")) || is_xml(source)
    }

    fn respelling_hides_types(&self) -> bool {
        true
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[
                ("", "\n"),
                ("(", ")"),
                ("try {} ", "\n"),
                ("function f(", ") {}"),
                ("class C {", ";}"),
                ("class C {", " f() {} }"),
                ("({", "})"),
            ],
            ellipses: &[("", ""), (";", ";")],
        }
    }

    /// As statements, `{a: 1}` would be a block and `a: T` would have a label.
    fn lay_out_pattern<'p>(&self, pattern: &'p str) -> Cow<'p, str> {
        let after_name = pattern.trim_start_matches(|each: char| each.is_alphanumeric() || "_$*".contains(each));
        if pattern.starts_with('{') && pattern.ends_with('}') {
            format!("({pattern})").into()
        } else if after_name.trim_start().starts_with(':') {
            format!("{},", pattern.trim_end_matches([',', ';'])).into()
        } else {
            pattern.into()
        }
    }
}

/// Qt keeps its translations in `.ts` files. No script can start so, and such a file holds no code.
fn is_xml(source: &str) -> bool {
    source.starts_with("<?xml ")
}
