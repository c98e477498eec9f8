//! How work is shared among threads.
//!
//! The caller of [`for_each_task`] starts on its tasks at once, and rayon's threads join in as they
//! arrive. It waits only for tasks that another thread has begun, and runs nothing else meanwhile.
//! So a sleeping or busy pool can neither delay nor deadlock it, and it is never re-entered.

mod each;
#[cfg(unix)]
mod fork;
mod helpers;
mod job;
mod split;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub use each::par_for_each;
pub(crate) use each::threads_at_hand;
pub(crate) use helpers::is_helper_due;
use job::Job;
pub(crate) use split::{for_each_range, for_each_share};

/// What [`set_thread_count`] was last given.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// How many threads are inside [`for_each_task`], each using up one of [`thread_count`].
static CALLERS: AtomicUsize = AtomicUsize::new(0);

/// Limits every later operation in this process to `n` threads; 0 restores the default.
///
/// It may be called at any time, and changes no result. The threads are the caller and those of
/// the current rayon pool, so a limit above that pool's size adds none.
///
/// ```
/// nd4j_cpu::set_thread_count(1);
/// assert_eq!(nd4j_cpu::thread_count(), 1);
/// nd4j_cpu::set_thread_count(0);
/// ```
#[doc(alias = "setMaxThreads")]
pub fn set_thread_count(n: usize) {
    LIMIT.store(n, Relaxed);
}

/// The most threads that an operation uses, counting the one that calls it.
///
/// The default is the size of the current rayon pool: one thread for each core that a container's quota allows, unless
/// `RAYON_NUM_THREADS` or a pool of your own says otherwise. The child of a fork inherits no threads, so
/// there it is 1, except within a pool that the child builds.
#[doc(alias = "getMaxThreads")]
pub fn thread_count() -> usize {
    #[cfg(unix)]
    if fork::is_pool_lost() {
        return 1;
    }
    match LIMIT.load(Relaxed) {
        0 => rayon::current_num_threads(),
        limit => limit,
    }
}

/// Runs `body` once for each of `0..tasks`, on up to [`thread_count`] threads, this one included.
///
/// Tasks are claimed in order, and may all fall to this thread, so none may wait for another. A
/// call from inside a shared task runs on its own thread alone.
///
/// # Panics
/// If a task does. Tasks not yet begun are skipped, and those begun end first.
pub(crate) fn for_each_task(tasks: usize, body: &(dyn Fn(usize) + Sync)) {
    if tasks <= 1 || job::is_running_here() {
        return (0..tasks).for_each(body);
    }
    let caller = Caller::enter();
    let threads = thread_count().min(rayon::current_num_threads());
    let seats = threads.saturating_sub(caller.rank).min(tasks - 1);
    if seats == 0 {
        return (0..tasks).for_each(body);
    }
    // SAFETY: `body` is borrowed until this function ends, and `finish` is called before that.
    // `summon` cannot unwind in between: it runs no task, and the pool is already built.
    let job = Arc::new(unsafe { Job::new(tasks, seats, body) });
    helpers::summon(&job, seats);
    job.finish();
}

/// A thread's place in [`CALLERS`].
struct Caller {
    /// How many callers there were on entry, this one included.
    rank: usize,
}

impl Caller {
    fn enter() -> Self {
        Self { rank: CALLERS.fetch_add(1, Relaxed) + 1 }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        CALLERS.fetch_sub(1, Relaxed);
    }
}
