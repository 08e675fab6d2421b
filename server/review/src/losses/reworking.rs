//! A function that is being reworked loses things on purpose.
//!
//! A loss whose words and kind say nothing of a safeguard is suspect only because the code around it stayed. What the
//! change does to other functions does not count, or padding it would hide a loss.

use uphold_diff::losses::{Difference, Edit, What};
use uphold_syntax::Kind;
use uphold_syntax::ast::function;

use super::budget::Edited;
use super::clues;
use crate::context::own_code;

/// Fewer nodes than this are a line or two, which are no rework even of a short function.
const FEW: usize = 40;

/// Whether half of the function is rewritten besides a loss, or it has another name and new code.
pub fn explains(lost: &Difference<'_>, (old, new): Edited<'_>, edits: &[Edit<'_>]) -> bool {
    let is_telling = clues::is_firm(lost) || matches!(lost.what, What::Await | What::Altered | What::Cleanup);
    let gone: usize = edits.iter().filter(|edit| Some(edit.place) != lost.place).map(|edit| edit.old.len()).sum();
    let written: usize = edits.iter().map(|edit| edit.new.len()).sum();
    let is_rewritten = gone.max(written) > FEW.max(own_code(old).count() / 2);
    let is_renamed = new.is(Kind::Function) && function::name(old.node) != function::name(new.node);
    !is_telling && (is_rewritten || (is_renamed && written > FEW))
}
