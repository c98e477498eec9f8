//! Lends the threads to work that is written outside this crate.

use std::sync::{Mutex, PoisonError};

use super::{for_each_task, job, thread_count};

/// Calls `body` with each of `items`, on up to [`thread_count`] threads, this one included.
///
/// Items are taken in order, one at a time, and may all fall to this thread, so none may wait for
/// another. While they are being shared, an array operation within `body` stays on its own thread. The
/// threads are those of the array operations, which stay awake briefly between calls, so sharing pays
/// from items of some ten microseconds.
///
/// ```
/// let mut squares = [0; 6];
/// nd4j_cpu::par_for_each(squares.iter_mut().zip(1..7), |(square, x)| *square = x * x);
/// assert_eq!(squares, [1, 4, 9, 16, 25, 36]);
/// ```
///
/// # Panics
/// If `body` does. Items not yet begun are skipped, and those begun end first.
pub fn par_for_each<I>(items: I, body: impl Fn(I::Item) + Sync)
where
    I: IntoIterator<IntoIter: ExactSizeIterator + Send>,
{
    let items = items.into_iter();
    let (count, items) = (items.len(), Mutex::new(items));
    for_each_task(count, &|_| {
        let item = items.lock().unwrap_or_else(PoisonError::into_inner).next();
        item.into_iter().for_each(&body);
    });
}

/// How many threads an operation that began here could use: within a shared task, only this one.
pub(crate) fn threads_at_hand() -> usize {
    if job::is_running_here() { 1 } else { thread_count() }
}
