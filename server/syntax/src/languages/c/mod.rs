//! C and C++, whose grammars name their nodes alike.

mod classes;
mod declarations;
mod declarators;
mod directives;
mod expressions;
mod lifetimes;
mod resolve;
mod respell;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::lexer::Dialect;
use super::preprocessor::Preprocessed;
use super::{Files, Frontend, Language, ModuleTarget, PatternSyntax, folder_of, join};
use crate::draft::Draft;
use crate::lowering::{Lowering, span};
use crate::respelling::Respelling;
use crate::{Kind, Span};

/// [`Language::C`] or [`Language::Cpp`].
pub(super) struct Family(pub Language);

impl Frontend for Family {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let read = Preprocessed::new(Dialect::C, lowering.source);
        let lowerer = Lowerer::new(lowering, Scope { language: self.0, read: &read });
        let mut items = lowerer.items(root, "");
        items.extend(read.directives.iter().filter_map(|directive| lowerer.directive(*directive)));
        items.sort_by_key(|item| item.span.start);
        let whole = Span::from(0..lowering.source.len()).cover(span(root));
        Draft::new(Kind::Module, whole, classes::join_extensions(lowerer.marked(whole, items)))
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        resolve::header(from, module, files)
    }

    /// A path that starts with a dot is not looked for anywhere else.
    fn expected_paths(&self, from: &str, module: &str, _: &dyn Files) -> Vec<String> {
        let stem = module.rsplit_once('.').map(|(stem, _)| stem).filter(|_| module.starts_with('.'));
        Vec::from_iter(stem.and_then(|stem| join(folder_of(from), stem)))
    }

    fn may_declare(&self, before: &str, after: &str) -> bool {
        resolve::may_define(before, after)
    }

    /// Hardly any file parses as it is written, since macros extend the syntax.
    fn declares_dialect(&self, _: Language, _: &str) -> bool {
        true
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        respell::respell(copy);
    }

    fn respelling_hides_code(&self) -> bool {
        true
    }

    fn module_name(&self, _: &str, _: &dyn Files) -> Vec<SmolStr> {
        Vec::new()
    }

    /// `<openssl/md5.h>` is `openssl`, `md5`.
    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        let path = module.trim_matches(['<', '>']);
        let stem = path.rsplit_once('.').filter(|(_, extension)| extension.starts_with('h')).map_or(path, |it| it.0);
        stem.split(['/', ':']).filter(|part| !matches!(*part, "" | "." | "..")).map(SmolStr::from).collect()
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax { contexts: &[("void f() {\n", ";\n}"), ("void f(", ") {}")], ellipses: &[("", ""), ("", ";")] }
    }
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    language: Language,
    read: &'a Preprocessed<'a>,
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Scope<'a>>;

impl Lowerer<'_> {
    fn marked(&self, block: Span, statements: Vec<Draft>) -> Vec<Draft> {
        self.scope.read.mark(self.scope.language, self.source, block, statements)
    }
}
