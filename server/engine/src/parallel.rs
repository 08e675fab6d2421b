//! Spreads work over the cores, unless there is so little that waking another thread would cost more.

use rayon::prelude::*;

use crate::interruption::{Reasons, leave_if_cancelled};

const WORTH_SPREADING: usize = 3;

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTH_SPREADING {
        return items.iter().map(work).collect();
    }
    let reasons = Reasons::current();
    let interruptible = |item| {
        reasons.during(|| {
            leave_if_cancelled();
            work(item)
        })
    };
    // Files differ a hundredfold in size, so an idle core must be able to take any one of them.
    items.par_iter().with_max_len(1).map(interruptible).collect()
}

pub fn for_each<T: Sync>(items: &[T], work: impl Fn(&T) + Sync + Send) {
    map(items, work);
}
