//! Combines values along a run, or down the columns of a tile.

use std::convert::identity;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use nd4j_api::{Element, Float, Number, RealNumber};

use super::position::plain_extreme;
use super::reducer::{Columns, Merge, Rows};
use crate::target::{Loop, Routine, array_of, end_group};

/// A way of combining two values, in which only rounding depends on their order.
pub(super) trait Combine {
    type Value: Element;

    /// Whether the result is one of the values, so that one may be seen twice.
    const PICKS: bool = false;

    fn combine(a: Self::Value, b: Self::Value) -> Self::Value;

    /// A value that changes nothing when it is combined with a run of real numbers that has this `first`.
    fn padding(first: Self::Value) -> Self::Value;

    /// What is combined for each value that is read.
    #[inline(always)]
    fn term(value: Self::Value) -> Self::Value {
        value
    }

    /// What combining all of `values` gives, if there is a quicker way to know it.
    #[inline(always)]
    fn shortcut<const N: usize>(_values: &[Self::Value]) -> Option<Self::Value> {
        None
    }
}

macro_rules! combiners {
    ($($name:ident: $class:ident, $method:ident, $padding:expr $(, $shortcut:ident)?;)*) => {$(
        pub(super) struct $name<T>(PhantomData<T>);

        impl<T: $class> Combine for $name<T> {
            type Value = T;

            #[inline(always)]
            fn combine(a: T, b: T) -> T {
                a.$method(b)
            }

            #[inline(always)]
            fn padding(first: T) -> T {
                $padding(first)
            }

            $(
                const PICKS: bool = true;

                #[inline(always)]
                fn shortcut<const N: usize>(values: &[T]) -> Option<T> {
                    // Plain comparisons do not tell the two zeros apart.
                    $shortcut::<Self, N>(values).filter(|extreme| *extreme != T::ZERO)
                }
            )?
        }
    )*};
}
combiners! {
    Sum: Number, plus, |_| (-0.0).cast();
    Product: Number, times, |_| T::ONE;
    Min: RealNumber, smaller, identity, plain_extreme;
    Max: RealNumber, larger, identity, plain_extreme;
}

/// The sum of the squares of floats, which spares norms and variances a pass.
pub(super) struct Squares<T>(PhantomData<T>);

impl<T: Float> Combine for Squares<T> {
    type Value = T;

    #[inline(always)]
    fn combine(a: T, b: T) -> T {
        a.plus(b)
    }

    #[inline(always)]
    fn padding(_: T) -> T {
        T::ZERO
    }

    #[inline(always)]
    fn term(value: T) -> T {
        value.times(value)
    }
}

/// Folds a run into one value. `N` values fill 32 bytes.
pub(super) struct Along<C, const N: usize>(PhantomData<C>);

/// How many groups of `N` accumulators a leaf has: enough to hide the latency of an addition.
const GROUPS: usize = 8;

/// How many values an accumulator takes in turn. Longer runs are combined in pairs.
const CHAIN: usize = 16;

/// A run of this many bytes is read as four distant streams, which memory serves faster than one:
/// a bare sum of 64 MiB took a third less time so.
pub(super) const SPREAD: usize = 64 << 10;

impl<C: Combine, const N: usize> Loop for Along<C, N> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
        // SAFETY: the run has `len` values, and `out` has room for one.
        unsafe { out.cast::<C::Value>().write(Self::fold(slice::from_raw_parts(from.cast(), len))) }
    }
}

impl<C: Combine, const N: usize> Along<C, N> {
    /// The most values in a leaf.
    pub(super) const LEAF: usize = N * GROUPS * CHAIN;

    #[inline(always)]
    fn fold(values: &[C::Value]) -> C::Value {
        if const { is_exact::<C::Value>() } || values.len() < N {
            return Self::in_turn(values);
        }
        if let Some(total) = C::shortcut::<N>(values) {
            return total;
        }
        // A round takes two vectors from each of four places: neighbours, or the run's quarters.
        let (vectors, tail) = values.as_chunks::<N>();
        let (rounds, rest) = (vectors.len() / GROUPS, &vectors[vectors.len() / GROUPS * GROUPS..]);
        let (apart, step) =
            if size_of_val(values) >= SPREAD { (2 * rounds, 2) } else { (2, GROUPS) };
        // The totals of 2ᵏ leaves, for each bit set in the number of leaves so far.
        let mut waiting = [MaybeUninit::<[C::Value; N]>::uninit(); usize::BITS as usize];
        let mut depth = 0;
        for leaf in 0..rounds.div_ceil(CHAIN) {
            let round = |round: usize| -> [_; GROUPS] {
                // SAFETY: either way, the rounds share out the first `rounds * GROUPS` vectors.
                array_of(|k| unsafe {
                    Self::terms(*vectors.get_unchecked(round * step + k / 2 * apart + k % 2))
                })
            };
            let mut groups = round(leaf * CHAIN);
            for next in leaf * CHAIN + 1..rounds.min((leaf + 1) * CHAIN) {
                for (group, next) in groups.iter_mut().zip(round(next)) {
                    *group = Self::lanewise(*group, next);
                }
                end_group();
            }
            let ([a, b, c, d, e, f, g, h], pair) = (groups, Self::lanewise);
            let mut total = pair(pair(pair(a, b), pair(c, d)), pair(pair(e, f), pair(g, h)));
            for _ in 0..leaf.trailing_ones() {
                depth -= 1;
                // SAFETY: the entries below `depth` have been written.
                total = pair(unsafe { waiting[depth].assume_init() }, total);
            }
            waiting[depth].write(total);
            depth += 1;
        }
        // None starts from an identity, which complex products lack.
        let (mut lanes, rest) = match rest.split_first() {
            Some((&first, rest)) => (Self::terms(first), rest),
            None => {
                depth -= 1;
                // SAFETY: there was a round, so a total is waiting.
                (unsafe { waiting[depth].assume_init() }, rest)
            }
        };
        for &next in rest {
            lanes = Self::lanewise(lanes, Self::terms(next));
            end_group();
        }
        for total in waiting[..depth].iter().rev() {
            // SAFETY: the entries below `depth` have been written.
            lanes = Self::lanewise(unsafe { total.assume_init() }, lanes);
            end_group();
        }
        // Seeing the tree below, the compiler would narrow the loops above to suit it.
        std::hint::black_box(&mut lanes);
        let total = across(lanes, C::combine);
        if tail.is_empty() { total } else { C::combine(total, Self::in_turn(tail)) }
    }

    /// Folds one or more values. The compiler may reorder exact arithmetic, and vectorises it by itself.
    #[inline(always)]
    pub(super) fn in_turn(values: &[C::Value]) -> C::Value {
        let rest = if C::PICKS { values } else { &values[1..] };
        rest.iter().copied().map(C::term).fold(C::term(values[0]), C::combine)
    }

    #[inline(always)]
    fn terms(mut values: [C::Value; N]) -> [C::Value; N] {
        for value in &mut values {
            *value = C::term(*value);
        }
        values
    }

    #[inline(always)]
    fn lanewise(mut a: [C::Value; N], b: [C::Value; N]) -> [C::Value; N] {
        for lane in 0..N {
            a[lane] = C::combine(a[lane], b[lane]);
        }
        a
    }
}

/// Combines the lanes of one vector in a tree.
#[inline(always)]
pub(super) fn across<T: Copy, const N: usize>(mut lanes: [T; N], combine: impl Fn(T, T) -> T) -> T {
    let mut width = N;
    while width > 1 {
        width /= 2;
        for lane in 0..width {
            lanes[lane] = combine(lanes[lane], lanes[lane + width]);
        }
    }
    lanes[0]
}

const fn is_exact<T: Element>() -> bool {
    !T::DTYPE.real().is_float()
}

/// Folds each column of a tile, four rows at a time.
pub(super) struct Down<C>(PhantomData<C>);

impl<C: Combine> Routine for Down<C> {
    type Args = Columns;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(tile: &Columns) {
        let Columns { from, height, width, .. } = *tile;
        let totals = tile.to.values.cast::<C::Value>();
        // SAFETY: each row has `width` values, and so has `totals` once it is copied to.
        let (row, totals) = unsafe {
            totals.copy_from_nonoverlapping(from.ptr.cast(), width);
            let row = |row| slice::from_raw_parts(from.at::<C::Value>(row, 0), width);
            (row, slice::from_raw_parts_mut(totals, width))
        };
        totals.iter_mut().for_each(|total| *total = C::term(*total));
        let singles = (height - 1) % 4;
        for index in 1..=singles {
            absorb::<C>(totals, row(index), C::term);
        }
        for index in (1 + singles..height).step_by(4) {
            absorb_four::<C>(totals, row(index), row(index + 1), row(index + 2), row(index + 3));
        }
    }
}

/// Folds each row of a narrow tile.
pub(super) struct Narrow<C>(PhantomData<C>);

impl<C: Combine> Routine for Narrow<C> {
    type Args = Rows;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Rows { to, from, height, width }: &Rows) {
        #[inline(always)]
        fn each<C: Combine, const WIDTH: usize>(
            totals: &mut [MaybeUninit<C::Value>],
            values: &[C::Value],
        ) {
            for (total, row) in totals.iter_mut().zip(values.as_chunks::<WIDTH>().0) {
                // As `Along` would: a whole vector in a tree, and less than one in turn.
                let terms = row.map(C::term);
                total.write(match size_of_val(row) {
                    32 => across(terms, C::combine),
                    _ => terms[1..].iter().copied().fold(terms[0], C::combine),
                });
            }
        }
        // SAFETY: there are that many values, and room for a total of each row apart from them.
        let (totals, values) = unsafe {
            let values = slice::from_raw_parts(from.cast(), height * width);
            (slice::from_raw_parts_mut(to.cast(), height), values)
        };
        match width {
            2 => each::<C, 2>(totals, values),
            3 => each::<C, 3>(totals, values),
            4 => each::<C, 4>(totals, values),
            _ => unreachable!("the rows are narrow"),
        }
    }
}

/// Counts the `true` flags of a run, or of each column of a tile, into `u64`s.
pub(super) struct Count;

impl Loop for Count {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, from: *const u8, _: *const u8) {
        // Sums that fit a byte vectorise best.
        let count = |flags: &[u8]| u64::from(flags.iter().sum::<u8>());
        // SAFETY: the run has `len` flags, and `out` has room for their count.
        unsafe {
            let (chunks, rest) = slice::from_raw_parts(from, len).as_chunks::<128>();
            out.cast::<u64>().write(chunks.iter().map(|it| count(it)).sum::<u64>() + count(rest));
        }
    }
}

impl Routine for Count {
    type Args = Columns;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Columns { to, from, height, width, .. }: &Columns) {
        // SAFETY: each row has `width` flags, and the counts are zeroed before they become a slice.
        unsafe {
            to.values.cast::<u64>().write_bytes(0, width);
            let counts = slice::from_raw_parts_mut(to.values.cast::<u64>(), width);
            for flags in (0..height).map(|row| slice::from_raw_parts(from.at::<u8>(row, 0), width))
            {
                counts.iter_mut().zip(flags).for_each(|(count, &flag)| *count += u64::from(flag));
            }
        }
    }
}

/// Combines one partial result with another.
pub(super) struct Merging<C>(PhantomData<C>);

impl<C: Combine> Routine for Merging<C> {
    type Args = Merge;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Merge { into, from, len }: &Merge) {
        // SAFETY: both have `len` values, and are apart.
        unsafe {
            let totals = slice::from_raw_parts_mut(into.values.cast(), len);
            absorb::<C>(totals, slice::from_raw_parts(from.values.cast(), len), |total| total);
        }
    }
}

#[inline(always)]
fn absorb<C: Combine>(
    totals: &mut [C::Value],
    row: &[C::Value],
    term: impl Fn(C::Value) -> C::Value,
) {
    for (total, &value) in totals.iter_mut().zip(row) {
        *total = C::combine(*total, term(value));
    }
}

#[inline(always)]
fn absorb_four<C: Combine>(
    totals: &mut [C::Value],
    a: &[C::Value],
    b: &[C::Value],
    c: &[C::Value],
    d: &[C::Value],
) {
    for ((((total, &a), &b), &c), &d) in totals.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        let (a, b, c, d) = (C::term(a), C::term(b), C::term(c), C::term(d));
        *total = C::combine(*total, C::combine(C::combine(a, b), C::combine(c, d)));
    }
}
