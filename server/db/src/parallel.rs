//! Spreads work over the cores, unless there is so little that waking another thread would cost more.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::interruption::{Reasons, leave};

const WORTH_SPREADING: usize = 3;

/// Counts a use of rayon's threads, which all the repositories of a server share, for as long as it lives.
pub struct Busy(());

static USES: AtomicUsize = AtomicUsize::new(0);

impl Busy {
    pub fn start() -> Busy {
        USES.fetch_add(1, Ordering::Relaxed);
        Busy(())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        USES.fetch_sub(1, Ordering::Relaxed);
    }
}

/// For each thread that analyses code, which recurses over deep trees. Only the pages that it touches cost memory.
///
/// Under `ulimit -v`, stacks count whether they are touched or not, so they get a quarter of the limit.
pub fn stack_size() -> usize {
    const STACK_SIZE: usize = 256 << 20;
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `getrlimit` writes only to `limit`.
        if unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0 && limit.rlim_cur != libc::RLIM_INFINITY {
            let threads = 1 + std::thread::available_parallelism().map_or(1, usize::from);
            return (limit.rlim_cur as usize / 4 / threads).clamp(8 << 20, STACK_SIZE);
        }
    }
    STACK_SIZE
}

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < WORTH_SPREADING {
        return items.iter().map(work).collect();
    }
    let (reasons, _busy) = (Reasons::current(), Busy::start());
    // Unwinding is slow, so the items that are left are dropped without it.
    let interruptible = |item| (!reasons.is_cancelled()).then(|| reasons.during(|| work(item)));
    // Files differ a hundredfold in size, so an idle core must be able to take any one of them.
    items.par_iter().with_max_len(1).map(interruptible).collect::<Option<_>>().unwrap_or_else(|| leave())
}

pub fn for_each<T: Sync>(items: &[T], work: impl Fn(&T) + Sync + Send) {
    map(items, work);
}

/// Whether work that is handed over would start at once, and not behind another repository's.
pub fn has_idle_core() -> bool {
    USES.load(Ordering::Relaxed) == 0 && rayon::current_num_threads() > 1
}

/// Runs `here` on this thread, whose core has the data at hand, and `aside` on another.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, aside: impl FnOnce() -> B + Send) -> (A, B) {
    let (reasons, _busy, mut second) = (Reasons::current(), Busy::start(), None);
    let first = rayon::in_place_scope(|scope| {
        scope.spawn(|_| second = Some(reasons.during(aside)));
        here()
    });
    (first, second.expect("a scope ends when its work has, or unwinds"))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::interruption::{Cancelled, cancellable, leave_if_cancelled};

    #[test]
    fn a_cancelled_map_gives_no_part_of_its_results() {
        let cancel = Arc::new(AtomicBool::new(false));
        let reasons = Reasons { cancel: Some(cancel.clone()), ..Reasons::default() };
        let work = |_: &u8| cancel.store(true, Ordering::SeqCst);
        assert_eq!(reasons.during(|| cancellable(|| map(&[0; 10_000], work))), Err(Cancelled));
    }

    #[test]
    fn work_that_is_put_aside_is_cancelled_with_the_rest() {
        let run = |is_cancelled| {
            let reasons = Reasons { cancel: Some(Arc::new(AtomicBool::new(is_cancelled))), ..Reasons::default() };
            reasons.during(|| cancellable(|| join(|| 1, leave_if_cancelled)))
        };
        assert_eq!([run(false), run(true)], [Ok((1, ())), Err(Cancelled)]);
    }
}
