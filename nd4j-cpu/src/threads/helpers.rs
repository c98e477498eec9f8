//! Brings rayon's threads to a job.
//!
//! Rayon's threads fall asleep within microseconds, and waking one costs more than a mid-sized
//! operation. So helpers in the global pool linger briefly and watch for the next job.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

use super::job::{self, Job};
use super::{CALLERS, thread_count};

/// The latest job from outside any pool.
static POSTED: Mutex<Option<Arc<Job>>> = Mutex::new(None);

/// How many jobs have been posted.
static POSTS: AtomicUsize = AtomicUsize::new(0);

/// How many calls of [`serve`] are queued or running. It bounds what a busy pool has queued.
static SERVING: AtomicUsize = AtomicUsize::new(0);

/// Asks for `count` helpers, without waiting for them.
pub(super) fn summon(job: &Arc<Job>, count: usize) {
    match rayon_core::current_thread_has_pending_tasks() {
        // We are in a pool, and none of its threads was free to take what is already queued here.
        Some(true) => {}
        // The pool is the user's to schedule, so these helpers do not linger.
        Some(false) => {
            (0..count).map(|_| Arc::clone(job)).for_each(|job| rayon::spawn(move || job.help()))
        }
        None => {
            *POSTED.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::clone(job));
            POSTS.fetch_add(1, SeqCst);
            while enlist(count) {
                rayon::spawn(serve);
            }
        }
    }
}

/// Whether a helper is watching for a job, or else this thread has done `enough` of such `work` alone
/// to wake one for what may follow.
pub(crate) fn is_helper_due(work: usize, enough: usize) -> bool {
    thread_local!(static ALONE: Cell<usize> = const { Cell::new(0) });
    let alone = ALONE.get().saturating_add(work);
    let is_due = SERVING.load(Relaxed) > 0 || alone >= enough;
    ALONE.set(if is_due { 0 } else { alone });
    is_due && !job::is_running_here()
}

/// Counts one more helper, unless there are `limit` already.
fn enlist(limit: usize) -> bool {
    SERVING.fetch_update(SeqCst, SeqCst, |serving| (serving < limit).then_some(serving + 1)).is_ok()
}

/// Helps with posted jobs until they stop coming, or callers need this thread's core.
fn serve() {
    let room = || thread_count().saturating_sub(CALLERS.load(Relaxed).max(1));
    loop {
        let seen = POSTS.load(SeqCst);
        let posted = POSTED.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(job) = posted {
            job.help();
        }
        if SERVING.load(Relaxed) <= room() && job::poll(|| POSTS.load(Relaxed) != seen) {
            continue;
        }
        SERVING.fetch_sub(1, SeqCst);
        // A caller that posted just now may have counted on this helper.
        if POSTS.load(SeqCst) == seen || !enlist(room()) {
            return;
        }
    }
}
