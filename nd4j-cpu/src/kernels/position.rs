//! Finds where the least or the greatest value is.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use nd4j_api::{Element, Number, RealNumber};

use super::fold::{Along, Combine, Max, Min, SPREAD, across};
use super::reducer::{Columns, Merge, Partial};
use crate::target::{Loop, Routine, array_of, end_group};

/// A way of combining that picks one of its values.
pub(super) trait Extreme: Combine<Value: RealNumber> {
    /// Whether `a` is no further in the direction sought than `b`, neither being NaN.
    fn is_within(a: Self::Value, b: Self::Value) -> bool;

    /// The further of the two, in one instruction. NaN and the signs of zeros may be lost.
    fn further(a: Self::Value, b: Self::Value) -> Self::Value;

    /// Whether `a` replaces an earlier `b`.
    #[inline(always)]
    fn beats(a: Self::Value, b: Self::Value) -> bool {
        !Self::is_within(a, b) & !is_nan(b)
    }
}

impl<T: RealNumber> Extreme for Min<T> {
    #[inline(always)]
    fn is_within(a: T, b: T) -> bool {
        a >= b
    }

    #[inline(always)]
    fn further(a: T, b: T) -> T {
        if a < b { a } else { b }
    }
}

impl<T: RealNumber> Extreme for Max<T> {
    #[inline(always)]
    fn is_within(a: T, b: T) -> bool {
        a <= b
    }

    #[inline(always)]
    fn further(a: T, b: T) -> T {
        if a > b { a } else { b }
    }
}

#[inline(always)]
fn is_nan<T: RealNumber>(value: T) -> bool {
    value.ne(&value)
}

/// The extreme of at least `N` floats, with either sign if it is zero, unless some may be NaN.
///
/// A sum beside the comparisons notices NaN, and runs on execution units that they leave idle.
#[inline(always)]
pub(super) fn plain_extreme<E: Extreme, const N: usize>(values: &[E::Value]) -> Option<E::Value> {
    #[inline(always)]
    fn join<E: Extreme, const N: usize>(a: &mut [[E::Value; N]; 2], b: [[E::Value; N]; 2]) {
        for lane in 0..N {
            a[0][lane] = E::further(a[0][lane], b[0][lane]);
            a[1][lane] = a[1][lane].plus(b[1][lane]);
        }
    }
    if const { !E::Value::DTYPE.is_float() } {
        return None;
    }
    // Seeing a value twice does no harm, so the last `N` stand in for the tail.
    let mut groups = [[*values.last_chunk::<N>()?; 2]; 4];
    let vectors = values.as_chunks::<N>().0;
    let (rounds, rest) = (vectors.len() / 4, &vectors[vectors.len() / 4 * 4..]);
    let (apart, step) = if size_of_val(values) >= SPREAD { (rounds, 1) } else { (1, 4) };
    for round in 0..rounds {
        for (k, group) in groups.iter_mut().enumerate() {
            // SAFETY: either way, the rounds share out the first `4 * rounds` vectors.
            join::<E, N>(group, [unsafe { *vectors.get_unchecked(round * step + k * apart) }; 2]);
        }
        end_group();
    }
    let [mut lanes, b, mut c, d] = groups;
    join::<E, N>(&mut lanes, b);
    join::<E, N>(&mut c, d);
    join::<E, N>(&mut lanes, c);
    for &next in rest {
        join::<E, N>(&mut lanes, [next; 2]);
    }
    // Seeing the folds below, the compiler would narrow the loops above to suit them.
    let [extremes, sums] = *std::hint::black_box(&lanes);
    let is_clear = sums.iter().fold(true, |clear, &sum| clear & !is_nan(sum));
    is_clear.then_some(across(extremes, E::further))
}

/// Writes the position of a run's extreme as an `i64`. `N` values fill 32 bytes.
///
/// It folds each leaf, and then searches only the one that won.
pub(super) struct Find<E, const N: usize>(PhantomData<E>);

/// How many values are searched at once.
const WINDOW: usize = 16;

impl<E: Extreme, const N: usize> Loop for Find<E, N> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
        // SAFETY: the run has `len` values, and `out` has room for a position.
        unsafe {
            out.cast::<i64>().write(Self::find(slice::from_raw_parts(from.cast(), len)) as i64)
        }
    }
}

impl<E: Extreme, const N: usize> Find<E, N> {
    #[inline(always)]
    fn find(values: &[E::Value]) -> usize {
        let (mut best, mut start) = (values[0], 0);
        if values.len() < WINDOW {
            for (at, &value) in values.iter().enumerate() {
                let wins = E::beats(value, best);
                best = select_unpredictable(wins, value, best);
                start = select_unpredictable(wins, at, start);
            }
            return start;
        }
        let leaf_len = Along::<E, N>::LEAF.min(1024);
        for (index, leaf) in values.chunks(leaf_len).enumerate() {
            let extreme = match plain_extreme::<E, N>(leaf) {
                Some(extreme) => extreme,
                None => Along::<E, N>::in_turn(leaf),
            };
            if E::beats(extreme, best) {
                (best, start) = (extreme, index * leaf_len);
            }
        }
        if is_nan(best) {
            return start + values[start..].iter().take_while(|&&value| !is_nan(value)).count();
        }
        // A window that would pass the end moves back, over values that cannot match.
        loop {
            start = start.min(values.len() - WINDOW);
            let window = &values[start..start + WINDOW];
            if window.iter().fold(false, |any, &value| any | (value == best)) {
                end_group();
                // Passing through memory keeps these comparisons in vectors too.
                let hits: [u8; WINDOW] = array_of(|k| u8::from(window[k] == best));
                let hits = u128::from_le_bytes(*std::hint::black_box(&hits));
                return start + hits.trailing_zeros() as usize / 8;
            }
            start += WINDOW;
        }
    }
}

/// Finds the extreme of each column of a tile, and its position, four rows at a time.
pub(super) struct FindDown<E>(PhantomData<E>);

impl<E: Extreme> Routine for FindDown<E> {
    type Args = Columns;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(tile: &Columns) {
        const STRIP: usize = 2048;
        let Columns { to, from, height, width, first, step } = *tile;
        assert!(height <= 256);
        // A winner's row is kept in every byte of a value, so that one mask selects them both.
        // SAFETY: any bytes are a number, and no real one is longer than these.
        let tag = |row: usize| unsafe { std::mem::transmute_copy::<_, E::Value>(&[row as u8; 8]) };
        let mut tags = [MaybeUninit::<E::Value>::uninit(); STRIP];
        for start in (0..width).step_by(STRIP) {
            let len = STRIP.min(width - start);
            // SAFETY: the strip is within each row, and `to` has room for its results. Both of the
            // mutable slices are filled before they are made.
            unsafe {
                let row = |row| slice::from_raw_parts(from.at::<E::Value>(row, 0).add(start), len);
                let best = to.values.cast::<E::Value>().add(start);
                best.copy_from_nonoverlapping(row(0).as_ptr(), len);
                tags[..len].fill(MaybeUninit::new(tag(0)));
                let tags = slice::from_raw_parts_mut(tags.as_mut_ptr().cast(), len);
                for next in (1..height).step_by(4) {
                    // The last row may come again, since it cannot beat itself.
                    let rows: [_; 4] = array_of(|k| (next + k).min(height - 1));
                    challenge::<E>(
                        slice::from_raw_parts_mut(best, len),
                        tags,
                        array_of(|k| row(rows[k])),
                        array_of(|k| tag(rows[k])),
                    );
                }
                for (col, tag) in tags.iter().enumerate() {
                    let winner = std::mem::transmute_copy::<E::Value, u8>(tag);
                    to.positions.add(start + col).write(first + i64::from(winner) * step);
                }
            }
        }
    }
}

#[inline(always)]
fn challenge<E: Extreme>(
    best: &mut [E::Value],
    tags: &mut [E::Value],
    [a, b, c, d]: [&[E::Value]; 4],
    row_tags: [E::Value; 4],
) {
    let columns = a.iter().zip(b).zip(c).zip(d);
    for ((best, tag), (((&a, &b), &c), &d)) in best.iter_mut().zip(tags).zip(columns) {
        let (mut value, mut row) = (*best, *tag);
        for (next, next_row) in [a, b, c, d].into_iter().zip(row_tags) {
            let wins = E::beats(next, value);
            value = select_unpredictable(wins, next, value);
            row = select_unpredictable(wins, next_row, row);
        }
        (*best, *tag) = (value, row);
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
            // Choosing between the old position and one other would become a slow masked store.
            let behind = |loses| i64::MAX * i64::from(loses);
            let (ours, theirs) = (behind(E::beats(value, *best)), behind(E::beats(*best, value)));
            *position = (*position | ours).min(at | theirs);
            *best = E::combine(*best, value);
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
