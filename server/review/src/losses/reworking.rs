//! Code that is being reworked loses things on purpose.
//!
//! A loss whose words and kind say nothing of a safeguard is suspect only because the code around it stayed.

use rustc_hash::FxHashMap;
use uphold_db::{FileId, NodeRef};
use uphold_diff::losses::{Changes, Difference, What};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use super::clues;
use crate::context::Context;

/// A file with more added, removed or edited functions than this is being reworked.
const MOST_IN_A_FILE: usize = 5;

pub struct Reworking {
    /// How many functions the change touches in each file of the new state.
    by_file: FxHashMap<FileId, usize>,
    is_everywhere: bool,
}

impl Reworking {
    pub fn of(context: &Context<'_>) -> Self {
        let mut by_file = FxHashMap::default();
        for unit in context.functions.iter().filter(|unit| !unit.is_test) {
            let file = unit.new.map(|new| new.file).or_else(|| context.diff.new_file(unit.old?.file));
            file.into_iter().for_each(|file| *by_file.entry(file).or_default() += 1);
        }
        Reworking { by_file, is_everywhere: context.is_a_rework() }
    }

    pub fn explains(&self, lost: &Difference<'_>, changes: &Changes<'_>, old: NodeRef<'_>, new: NodeRef<'_>) -> bool {
        let is_telling = clues::is_firm(lost) || matches!(lost.what, What::Await | What::Altered | What::Cleanup);
        let is_busy = self.is_everywhere || self.by_file.get(&new.file).is_some_and(|count| *count > MOST_IN_A_FILE);
        let is_renamed = new.is(Kind::Function) && function::name(old.node) != function::name(new.node);
        !is_telling && (is_busy || (is_renamed && !changes.gains.is_empty()))
    }
}
