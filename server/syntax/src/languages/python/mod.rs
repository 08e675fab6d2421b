//! Python.

mod annotations;
mod declarations;
mod expressions;
mod imports;
mod matching;
mod resolve;
mod respell;
mod roots;
mod statements;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::{Files, Frontend, ModuleTarget, PatternSyntax};
use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::respelling::Respelling;

pub(super) struct Python;

impl Frontend for Python {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        Lowerer::new(lowering, Scope::new(Owner::Module)).script(root)
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        resolve::file_of(from, module, files).map(|file| ModuleTarget { files: vec![file], item: Vec::new() })
    }

    fn expected_paths(&self, from: &str, module: &str, files: &dyn Files) -> Vec<String> {
        Vec::from_iter(resolve::expected_path(from, module, files))
    }

    fn module_name(&self, path: &str, files: &dyn Files) -> Vec<SmolStr> {
        resolve::module_name(path, files)
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        module.split('.').filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        respell::respell(copy);
    }

    fn nesting(&self, syntax: Syntax<'_>) -> usize {
        // The grammar lists the clauses and operands that the neutral form nests.
        let kind = syntax.kind();
        let is_chain = matches!(kind, "if_statement" | "comparison_operator" | "dotted_name" | "generator_expression");
        if is_chain || kind.ends_with("comprehension") {
            syntax.named_child_count().saturating_sub(1).max(1)
        } else {
            1
        }
    }

    fn negation(&self) -> &'static str {
        "not "
    }

    fn closes_blocks_by_indentation(&self) -> bool {
        true
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[
                ("", "\n"),
                ("_ = ", "\n"),
                ("", "\ndef f(): pass\n"),
                ("def f(", "): pass\n"),
                ("f(", ")\n"),
                ("try: pass\n", "\n"),
            ],
            ellipses: &[("", ""), ("**", "")],
        }
    }

    /// A contract has one line for a pattern, and Python wants each clause of a statement on its own.
    fn lay_out_pattern<'p>(&self, pattern: &'p str) -> Cow<'p, str> {
        let is_compound = ["try:", "if ", "for ", "while ", "@"].iter().any(|start| pattern.starts_with(start));
        if !is_compound || pattern.contains('\n') {
            return pattern.into();
        }
        let clauses = ["except:", "except ", "finally:", "else:", "elif ", "def ", "async def ", "class "];
        let (mut laid_out, mut quote) = (String::new(), None);
        for (offset, character) in pattern.char_indices() {
            match character {
                '"' | '\'' if quote.is_none_or(|open| open == character) => quote = quote.xor(Some(character)),
                _ => {}
            }
            let ends_clause = character == ' '
                && quote.is_none()
                && !laid_out.ends_with("async")
                && clauses.iter().any(|clause| pattern[offset + 1..].starts_with(clause));
            laid_out.push(if ends_clause { '\n' } else { character });
        }
        laid_out.into()
    }
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Scope<'a>>;

/// What the statements being lowered belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Module,
    Class,
    Function,
}

struct Scope<'a> {
    owner: Owner,
    /// Names declared `global` or `nonlocal`, which an assignment does not bind.
    outer_names: RefCell<Vec<&'a str>>,
    /// Inside `if TYPE_CHECKING`.
    types_only: Cell<bool>,
}

impl Scope<'_> {
    fn new(owner: Owner) -> Self {
        Scope { owner, outer_names: RefCell::default(), types_only: Cell::new(false) }
    }
}

impl Lowerer<'_> {
    /// Whether other modules may use what is declared here under this name.
    fn is_public(&self, name: &str) -> bool {
        let is_special = self.scope.owner == Owner::Class && name.starts_with("__") && name.ends_with("__");
        self.scope.owner != Owner::Function && (is_special || !name.starts_with('_'))
    }
}

/// The last part of a dotted name.
fn last_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path).trim()
}
