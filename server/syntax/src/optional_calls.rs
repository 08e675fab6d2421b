//! Marks the calls that a null on their way leaves out, as in `a?.b()` and `f?.()`.

use crate::draft::Draft;
use crate::lowering::Lowering;
use crate::{Flags, Kind};

impl Lowering<'_> {
    /// Gives a call [`Flags::OPTIONAL`] where its chain has `mark`, such as `?.`. Other code stays as it is.
    pub fn with_optional_chain(&self, mut call: Draft, mark: &str) -> Draft {
        let Some(callee) = call.children.first().filter(|_| call.kind == Kind::Call) else { return call };
        let is_marked = |link: &Draft| {
            let after =
                link.children.first().and_then(|it| self.source.get(it.span.end as usize..link.span.end as usize));
            after.is_some_and(|after| after.trim_start_matches([')', '!']).trim_start().starts_with(mark))
        };
        let is_link = |draft: &&Draft| matches!(draft.kind, Kind::Member | Kind::Index | Kind::Call);
        let mut earlier = std::iter::successors(Some(callee).filter(is_link), |it| it.children.first().filter(is_link));
        let has_optional_object = earlier.next().is_some_and(is_marked);
        if is_marked(&call) || earlier.any(is_marked) {
            call.flags |= Flags::OPTIONAL;
        } else if has_optional_object {
            call.children[0].flags |= Flags::OPTIONAL;
        }
        call
    }
}
