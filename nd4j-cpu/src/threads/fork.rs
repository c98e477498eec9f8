//! Notices a fork, whose child has a copy of each rayon pool but none of its threads.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HAS_FORKED: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current pool has lost its threads to a fork since this was first asked.
///
/// A pool that the child builds for itself is sound, and its threads know that they belong to it.
#[inline]
pub(super) fn is_pool_lost() -> bool {
    watch();
    IS_CHILD.load(Relaxed) && (HAS_FORKED.get() || rayon::current_thread_index().is_none())
}

#[inline]
fn watch() {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn in_child() {
        IS_CHILD.store(true, Relaxed);
        HAS_FORKED.set(true);
    }
    if !WATCHING.load(Relaxed) && !WATCHING.swap(true, Relaxed) {
        // SAFETY: the handler only sets flags.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
