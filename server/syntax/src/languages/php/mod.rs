//! PHP.

mod calls;
mod classes;
mod expressions;
mod functions;
mod imports;
mod patterns;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use std::borrow::Cow;
use std::cell::RefCell;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use super::{Files, Frontend, ModuleTarget, PatternSyntax, folder_of};
use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::respelling::Respelling;
use crate::shapes::wildcard_import;
use crate::{Flags, Span};

pub(super) struct Php;

/// The module that stands for the namespace with no name.
const GLOBAL: &str = "\\";

impl Frontend for Php {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let mut module = Lowerer::new(lowering, Scope::default()).script(root);
        // It comes after the file's own namespace, which is searched first.
        let namespaces = module.children.iter().rposition(|each| each.flags.contains(Flags::WILDCARD));
        let global = wildcard_import(Span::default(), GLOBAL).with_flags(Flags::INERT);
        module.children.insert(namespaces.map_or(0, |last| last + 1), global);
        module
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        imports::included_file(from, module, files).map(|file| ModuleTarget { files: vec![file], item: Vec::new() })
    }

    fn module_name(&self, path: &str, _: &dyn Files) -> Vec<SmolStr> {
        self.module_parts(folder_of(path))
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        let parts = module.strip_suffix(".php").unwrap_or(module).split(['\\', '/', '.']);
        parts.filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    /// The grammar lacks the cast that says a result is dropped on purpose.
    fn respell(&self, copy: &mut Respelling<'_>) {
        let source = copy.source;
        source.match_indices("(void)").for_each(|(at, cast)| copy.fill(at..at + cast.len(), b' '));
    }

    /// The grammar lists the `elseif` clauses that the neutral form nests.
    fn nesting(&self, syntax: Syntax<'_>) -> usize {
        if syntax.kind() == "if_statement" { syntax.named_child_count().saturating_sub(1).max(1) } else { 1 }
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[
                ("<?php\n", ";\n"),
                ("<?php\n", "\nfunction f() {}"),
                ("<?php class C {\n", ";\n}"),
                ("<?php class C {\n", "\n}"),
                ("<?php function f(", ") {}"),
                ("<?php try {} ", "\n"),
                ("<?php f(", ");"),
                ("<?php [", "];"),
            ],
            ellipses: &[("", ""), ("", ";"), ("$", "")],
        }
    }

    fn lay_out_pattern<'p>(&self, pattern: &'p str) -> Cow<'p, str> {
        patterns::spelled(pattern).into()
    }
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Scope<'a>>;

#[derive(Default)]
struct Scope<'a> {
    /// What `self` and `static` name.
    class: &'a str,
    /// The variables that an assignment does not declare: `global` ones, and those that a closure captures.
    outer_names: RefCell<Vec<&'a str>>,
    /// The loops and switches that are open, outermost first.
    breakables: RefCell<Vec<Breakable>>,
}

#[derive(Clone, Copy)]
struct Breakable {
    is_switch: bool,
    /// A `break 2` or the like leaves it.
    needs_label: bool,
}

impl<'a> Lowerer<'a> {
    /// The lowerer for a function or a body of a class.
    fn inside(&self, class: &'a str) -> Lowerer<'a> {
        self.within(Scope { class, ..Scope::default() })
    }
}
