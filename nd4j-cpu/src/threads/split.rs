//! Sharing out a range.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::for_each_task;

/// Runs `body` on up to `tasks` ranges of nearly equal length, which together are `0..len`.
///
/// The caller takes ranges from the front, and its helpers from the back. So from one operation to
/// the next, each core tends to get the elements that are still in its own cache.
#[inline]
pub(crate) fn for_each_range(len: usize, tasks: usize, body: &(impl Fn(Range<usize>) + Sync)) {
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
