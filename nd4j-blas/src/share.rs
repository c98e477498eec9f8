//! Sharing work among threads: the columns of a matrix, or the matrices of a batch. The pieces depend
//! on shapes alone, so no result depends on the number of threads.
//!
//! Work is counted in multiplications, at the rate of a large product.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use faer::MatMut;
use nd4j_cpu::par_for_each;
use smallvec::SmallVec;

use crate::error::{Fault, Outcome};

/// The least work worth sharing: about 20 µs.
pub(crate) const SHARED_WORK: usize = 1 << 19;

/// The work of moving an element.
pub(crate) const MOVE: usize = 16;

/// Bands are a multiple of this wide, so that only the last has a ragged tile.
pub(crate) const BAND_UNIT: usize = 16;

/// Calls `body` with the index of each band's first column, and the band. `work` is for one column.
pub(crate) fn for_each_band<T: Send>(
    mat: MatMut<'_, T>,
    work: usize,
    body: &(dyn Fn(usize, MatMut<'_, T>) + Sync),
) {
    let cols = mat.ncols();
    if cols.saturating_mul(work) < SHARED_WORK {
        return body(0, mat);
    }
    let width = (cols / 8).next_multiple_of(BAND_UNIT).clamp(2 * BAND_UNIT, 8 * BAND_UNIT);
    let mut unclaimed = Some(mat);
    let bands = (0..cols).step_by(width).map(move |start| {
        let rest = unclaimed.take().expect("each band leaves the rest");
        let (band, rest) = rest.split_at_col_mut(width.min(cols - start));
        unclaimed = Some(rest);
        (start, band)
    });
    par_for_each(bands, |(start, band)| body(start, band));
}

/// Calls `body` with each position and item, and returns the first to fail. `work` is for one item,
/// and 0 keeps all on this thread.
///
/// The first item goes alone, since it may fill a cache that the others would race to fill.
pub(crate) fn try_for_each<Item>(
    items: impl ExactSizeIterator<Item = Item> + Send,
    work: usize,
    body: &(dyn Fn(usize, Item) -> Outcome + Sync),
) -> Result<(), (usize, Fault)> {
    /// The most items that are claimed at once.
    const RUN: usize = 16;
    let (count, mut items) = (items.len(), items.enumerate());
    let attempt = |(position, item)| body(position, item).map_err(|fault| (position, fault));
    if count <= 2 || count.saturating_mul(work) < SHARED_WORK {
        return items.try_for_each(attempt);
    }
    items.next().map_or(Ok(()), attempt)?;

    let run = (SHARED_WORK / 2 / work).clamp(1, RUN);
    let (items, has_failed, first) = (Mutex::new(items), AtomicBool::new(false), Mutex::new(None));
    par_for_each(0..(count - 1).div_ceil(run), |_| {
        // Runs are claimed in order, so every one before a failure has been claimed, and will end.
        if has_failed.load(Relaxed) {
            return;
        }
        let claimed: SmallVec<[_; RUN]> = lock(&items).by_ref().take(run).collect();
        if let Err(failure) = claimed.into_iter().try_for_each(attempt) {
            has_failed.store(true, Relaxed);
            let mut first = lock(&first);
            *first =
                first.take().into_iter().chain([failure]).min_by_key(|&(position, _)| position);
        }
    });
    lock(&first).take().map_or(Ok(()), Err)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
