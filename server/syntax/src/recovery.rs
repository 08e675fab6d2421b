//! Reading trees that may hold syntax errors.
//!
//! A lowering reads each construct through [`parts`], which passes over errors, and asks [`Recovery`] after each
//! statement for what it passed over. Broken code then neither displaces its neighbours nor is lost.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use tree_sitter::Node as Syntax;

fn is_sound(syntax: &Syntax<'_>) -> bool {
    !syntax.is_extra() && !syntax.is_error()
}

/// The named children of a node, without comments and errors.
pub(crate) fn parts(syntax: Syntax<'_>) -> SmallVec<[Syntax<'_>; 4]> {
    syntax.named_children(&mut syntax.walk()).filter(is_sound).collect()
}

/// The first of a node's [`parts`].
pub(crate) fn first_part(syntax: Syntax<'_>) -> Option<Syntax<'_>> {
    syntax.named_child(0).filter(is_sound).or_else(|| parts(syntax).first().copied())
}

#[derive(Default)]
pub(crate) struct Recovery {
    searched: RefCell<FxHashSet<usize>>,
}

impl Recovery {
    /// The outermost errors in a statement, or the statement if it is one, without those that were returned before.
    pub fn errors_in<'t>(&self, statement: Syntax<'t>) -> Vec<Syntax<'t>> {
        let (mut found, mut pending) = (Vec::new(), vec![statement]);
        while let Some(syntax) = pending.pop() {
            if !self.searched.borrow_mut().insert(syntax.id()) {
                continue;
            }
            if syntax.is_error() {
                found.push(syntax);
            } else {
                pending.extend(syntax.children(&mut syntax.walk()).filter(Syntax::has_error));
            }
        }
        found.sort_by_key(Syntax::start_byte);
        found
    }
}
