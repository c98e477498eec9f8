//! Sharing out a range.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{for_each_task, threads_at_hand};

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

/// Runs `body` on each of up to `threads` threads, with numbers that together are `0..len`.
///
/// Each takes its own part of them in order, and then what is left of the others'. So what it has prepared for one
/// number mostly serves for the next, and yet all end together.
pub(crate) fn for_each_share(
    len: usize,
    threads: usize,
    body: &(dyn Fn(&mut dyn Iterator<Item = usize>) + Sync),
) {
    #[repr(align(128))]
    struct Cursor(AtomicUsize);

    let parts = threads.min(len).min(threads_at_hand());
    if parts <= 1 {
        return body(&mut (0..len));
    }
    let start = |part: usize| part * (len / parts) + part.min(len % parts);
    let cursors = Vec::from_iter((0..parts).map(|part| Cursor(start(part).into())));
    let rest = |part: usize| {
        let (cursor, end) = (&cursors[part].0, start(part + 1));
        std::iter::repeat_with(|| cursor.fetch_add(1, Relaxed)).take_while(move |&next| next < end)
    };
    for_each_task(parts, &|own| body(&mut (own..parts).chain(0..own).flat_map(rest)));
}

/// A number that no other running thread has.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
