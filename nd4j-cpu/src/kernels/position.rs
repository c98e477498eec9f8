//! Finds where the least or the greatest value is.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::slice;

use nd4j_api::Ordered;

use super::fold::{Along, Combine, Max, Min};
use super::reducer::{Columns, Merge, Partial};
use super::target::{Routine, Unary};

/// A way of combining that picks one of its values.
pub(super) trait Extreme: Combine<Value: Ordered> {
    /// Whether `a` is no further in the direction sought than `b`, neither being NaN.
    fn is_within(a: Self::Value, b: Self::Value) -> bool;

    /// Whether `a` replaces an earlier `b`.
    #[inline(always)]
    fn beats(a: Self::Value, b: Self::Value) -> bool {
        !Self::is_within(a, b) & !is_nan(b)
    }
}

impl<T: Ordered> Extreme for Min<T> {
    #[inline(always)]
    fn is_within(a: T, b: T) -> bool {
        a >= b
    }
}

impl<T: Ordered> Extreme for Max<T> {
    #[inline(always)]
    fn is_within(a: T, b: T) -> bool {
        a <= b
    }
}

#[inline(always)]
fn is_nan<T: Ordered>(value: T) -> bool {
    value.ne(&value)
}

/// Writes the position of a run's extreme as an `i64`. `N` values fill 32 bytes.
///
/// It folds each leaf, and then searches only the one that won.
pub(super) struct Find<E, const N: usize>(PhantomData<E>);

impl<E: Extreme, const N: usize> Unary for Find<E, N> {
    #[inline(always)]
    unsafe fn run(len: usize, out: *mut u8, from: *const u8) {
        // SAFETY: the run has `len` values.
        let values = unsafe { slice::from_raw_parts(from.cast::<E::Value>(), len) };
        let (mut best, mut start) = (values[0], 0);
        for (index, leaf) in values.chunks(Along::<E, N>::LEAF).enumerate() {
            let extreme = Along::<E, N>::leaf(leaf);
            if E::beats(extreme, best) {
                (best, start) = (extreme, index * Along::<E, N>::LEAF);
            }
        }
        let matches = |value: &E::Value| (*value == best) | is_nan(*value);
        for group in values[start..].chunks_exact(4 * N) {
            if group.iter().fold(false, |found, value| found | matches(value)) {
                break;
            }
            start += 4 * N;
        }
        let position = start + values[start..].iter().take_while(|value| !matches(value)).count();
        // SAFETY: `out` has room for a position.
        unsafe { out.cast::<i64>().write(position as i64) };
    }
}

/// Finds the extreme of each column of a tile, and its position.
pub(super) struct FindDown<E>(PhantomData<E>);

impl<E: Extreme> Routine for FindDown<E> {
    type Args = Columns;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(tile: &Columns) {
        let Columns { to, from, height, width, first, step } = *tile;
        // SAFETY: each row has `width` values, and `to` has room for as many results.
        unsafe {
            to.values.cast::<E::Value>().copy_from_nonoverlapping(from.ptr.cast(), width);
            (0..width).for_each(|col| to.positions.add(col).write(first));
            let (best, positions) = slices(to, width);
            for row in 1..height {
                let values = slice::from_raw_parts(from.at(row, 0), width);
                challenge::<E>(best, positions, values, first + row as i64 * step);
            }
        }
    }
}

#[inline(always)]
fn challenge<E: Extreme>(best: &mut [E::Value], positions: &mut [i64], row: &[E::Value], at: i64) {
    for ((best, position), &value) in best.iter_mut().zip(positions).zip(row) {
        let wins = E::beats(value, *best);
        *best = select_unpredictable(wins, value, *best);
        *position = select_unpredictable(wins, at, *position);
    }
}

/// Keeps the better of two partial results, and of equals the earlier.
pub(super) struct MergeFound<E>(PhantomData<E>);

impl<E: Extreme> Routine for MergeFound<E> {
    type Args = Merge;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Merge { into, from, len }: &Merge) {
        // SAFETY: both have `len` results, and are apart.
        let ((best, positions), (values, places)) =
            unsafe { (slices(into, len), slices(from, len)) };
        for ((best, position), (&value, &at)) in
            best.iter_mut().zip(positions).zip(values.iter().zip(&*places))
        {
            let wins = E::beats(value, *best) | (!E::beats(*best, value) & (at < *position));
            *best = select_unpredictable(wins, value, *best);
            *position = select_unpredictable(wins, at, *position);
        }
    }
}

/// # Safety
/// `partial` holds `len` values and positions, which nothing else uses during `'a`.
#[inline(always)]
unsafe fn slices<'a, T>(partial: Partial, len: usize) -> (&'a mut [T], &'a mut [i64]) {
    let Partial { values, positions } = partial;
    // SAFETY: the caller's promise is what a slice needs.
    unsafe {
        (slice::from_raw_parts_mut(values.cast(), len), slice::from_raw_parts_mut(positions, len))
    }
}
