//! Keeps the pool usable in the child of a fork, where a lock that another thread held stays locked.

use std::cell::Cell;
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Shared, shared};

thread_local! {
    static HELD: Cell<Option<MutexGuard<'static, Shared>>> = const { Cell::new(None) };
}

/// Has each later fork hold the pool's lock while it happens.
pub(super) fn prepare() {
    static PREPARED: AtomicBool = AtomicBool::new(false);
    extern "C" fn lock() {
        _ = HELD.try_with(|held| held.set(Some(shared())));
    }
    extern "C" fn unlock() {
        _ = HELD.try_with(Cell::take);
    }
    if !PREPARED.load(Relaxed) && !PREPARED.swap(true, Relaxed) {
        // SAFETY: the handlers do not unwind, and the thread that forks never holds the lock already.
        unsafe { libc::pthread_atfork(Some(lock), Some(unlock), Some(unlock)) };
    }
}
