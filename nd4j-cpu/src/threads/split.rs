//! How many tasks a piece of work is worth.

use std::ops::Range;

use super::{for_each_task, thread_count};

/// The least work that is worth a task of its own, in picoseconds.
pub(crate) const GRAIN: usize = 8_000_000;

/// More tasks than threads let the quick ones make up for any that start late.
const TASKS_PER_THREAD: usize = 8;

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
#[inline]
pub(crate) fn for_each_range(len: usize, tasks: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    let tasks = tasks.min(len);
    if tasks <= 1 {
        return body(0..len);
    }
    let start = |task: usize| task * (len / tasks) + task.min(len % tasks);
    for_each_task(tasks, &|task| body(start(task)..start(task + 1)));
}
