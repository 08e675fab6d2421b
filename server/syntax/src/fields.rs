//! A node's child by the name of its field.
//!
//! tree-sitter compares the name with each of the grammar's in turn, which would be a seventh of lowering.

use std::cell::RefCell;
use std::num::NonZeroU16;

use rustc_hash::FxHashMap;
use tree_sitter::{Language as Grammar, Node as Syntax};

thread_local! {
    static FIELD_IDS: RefCell<FxHashMap<(Grammar, &'static str), Option<NonZeroU16>>> = RefCell::default();
}

pub(crate) trait Fields: Sized {
    fn child_in(self, field: &'static str) -> Option<Self>;
}

impl Fields for Syntax<'_> {
    fn child_in(self, field: &'static str) -> Option<Self> {
        let key = (self.language().clone(), field);
        let look_up = |(grammar, field): &(Grammar, &str)| grammar.field_id_for_name(field);
        let id = FIELD_IDS.with_borrow_mut(|ids| *ids.entry(key).or_insert_with_key(look_up))?;
        self.child_by_field_id(id.get())
    }
}
