//! How many tasks a piece of work is worth.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{for_each_task, thread_count};

/// The least work that is worth a task of its own, in picoseconds.
pub(crate) const GRAIN: usize = 8_000_000;

/// More tasks than threads let the quick ones make up for any that start late.
const TASKS_PER_THREAD: usize = 8;

/// Whether `elements` that take `picoseconds` each would make several tasks, given the threads.
#[inline]
pub(crate) fn is_worth_sharing(elements: usize, picoseconds: usize) -> bool {
    elements.saturating_mul(picoseconds) >= 2 * GRAIN
}

/// How many tasks to make of `elements` that take `picoseconds` each.
#[inline]
pub(crate) fn task_count(elements: usize, picoseconds: usize) -> usize {
    let worthwhile = elements.saturating_mul(picoseconds) / GRAIN;
    match worthwhile > 1 && thread_count() > 1 {
        true => worthwhile.min(thread_count().saturating_mul(TASKS_PER_THREAD)),
        false => 1,
    }
}

/// Runs `body` on up to `tasks` ranges of nearly equal length, which together are `0..len`.
///
/// The caller takes ranges from the front, and its helpers from the back. So from one operation to
/// the next, each core tends to get the elements that are still in its own cache.
#[inline]
pub(crate) fn for_each_range(len: usize, tasks: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    let tasks = tasks.min(len);
    if tasks <= 1 {
        return body(0..len);
    }
    let start = |task: usize| task * (len / tasks) + task.min(len % tasks);
    let (caller, front, back) = (this_thread(), AtomicUsize::new(0), AtomicUsize::new(tasks));
    // There is one call for each range, so the two ends meet and never cross.
    for_each_task(tasks, &|_| {
        let task = match this_thread() == caller {
            true => front.fetch_add(1, Relaxed),
            false => back.fetch_sub(1, Relaxed) - 1,
        };
        body(start(task)..start(task + 1));
    });
}

/// A number that no other running thread has.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
