//! Ruby.

mod blocks;
mod calls;
mod classes;
mod expressions;
mod filters;
mod literals;
mod methods;
mod resolve;
mod respell;
mod results;
mod specs;
mod statements;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use smol_str::SmolStr;
use tree_sitter::Node as Syntax;

use self::literals::Heredocs;
use super::{Files, Frontend, ModuleTarget, PatternSyntax};
use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::respelling::Respelling;

pub(super) struct Ruby;

impl Frontend for Ruby {
    fn lower(&self, lowering: &Lowering<'_>, root: Syntax<'_>) -> Draft {
        let heredocs = Rc::new(Heredocs::of(root, lowering.source));
        Lowerer::new(lowering, Scope { heredocs, ..Scope::default() }).script(root)
    }

    fn resolve(&self, from: &str, module: &str, files: &dyn Files) -> Option<ModuleTarget> {
        resolve::required_file(from, module, files).map(|file| ModuleTarget { files: vec![file], item: Vec::new() })
    }

    fn expected_paths(&self, from: &str, module: &str, _: &dyn Files) -> Vec<String> {
        Vec::from_iter(resolve::relative_path(from, module))
    }

    fn module_name(&self, path: &str, _: &dyn Files) -> Vec<SmolStr> {
        self.module_parts(resolve::below_load_path(path))
    }

    fn module_parts(&self, module: &str) -> Vec<SmolStr> {
        let parts = module.strip_suffix(".rb").unwrap_or(module).split(['/', ':', '.']);
        parts.filter(|part| !part.is_empty()).map(SmolStr::from).collect()
    }

    fn respell(&self, copy: &mut Respelling<'_>) {
        respell::respell(copy);
    }

    fn pattern_syntax(&self) -> PatternSyntax {
        PatternSyntax {
            contexts: &[("", "\n"), ("f(", ")\n"), ("begin\n", "\nend\n")],
            ellipses: &[("", ""), ("**", ""), (";", ";")],
        }
    }
}

type Lowerer<'a> = crate::lowerer::Lowerer<'a, Scope<'a>>;

/// What a method's blocks share with it.
#[derive(Default)]
struct Method<'a> {
    name: &'a str,
    /// The arguments that a bare `super` passes on.
    forwarded: RefCell<Vec<Draft>>,
    /// The name of its `&block`, once it has or needs one.
    block: Cell<Option<&'a str>>,
}

/// The code of one file, class, method or block.
#[derive(Default)]
struct Scope<'a> {
    heredocs: Rc<Heredocs>,
    /// The name of the innermost class or module.
    class: &'a str,
    /// `self` is that class, and not an object of it.
    is_static: bool,
    method: Option<Rc<Method<'a>>>,
    /// A name is a variable once it has been assigned, and else a call.
    locals: RefCell<Vec<SmolStr>>,
    block: Option<blocks::Block<'a>>,
    /// A block in the statement that is being lowered has a `return`.
    has_returning_block: Cell<bool>,
    /// How many `while` and `for` loops are open.
    loops: Cell<usize>,
    /// Set inside a group of examples.
    spec: Option<specs::Group>,
}

impl<'a> Lowerer<'a> {
    /// A scope that sees none of this one's variables.
    fn closed_scope(&self) -> Scope<'a> {
        let Scope { heredocs, class, is_static, spec, .. } = &self.scope;
        Scope { heredocs: heredocs.clone(), class, is_static: *is_static, spec: spec.clone(), ..Scope::default() }
    }

    fn is_local(&self, name: &str) -> bool {
        self.scope.locals.borrow().iter().any(|local| local == name)
    }

    fn declare(&self, name: &str) {
        if !self.is_local(name) {
            self.scope.locals.borrow_mut().push(name.into());
        }
    }
}
