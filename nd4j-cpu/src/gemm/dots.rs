//! The kernel for results too narrow to fill a vector. It runs along `k` instead, taking dot
//! products of `a`'s rows with `b`'s columns.

use std::marker::PhantomData;

use nd4j_api::Number;

use super::block::Block;
use super::vector::Vector;
use super::{Matrix, Product, Update};
use crate::target::{Loop, Routine};

/// How many rows share each load from `b`. Leftover rows add their terms in another order, so work
/// must be cut at multiples of this.
pub(super) const ROWS: usize = 4;

/// Computes a block in which `a` has contiguous rows and `b` contiguous columns.
pub(super) struct Dots<V>(PhantomData<V>);

impl<V: Vector> Routine for Dots<V> {
    type Args = Block<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(block: &Self::Args) {
        // A group's rows are far apart, so that each goes on in memory where the last group's ended,
        // and the prefetcher never starts afresh. That halved the time of 40,000 × 64 in `f64`.
        let groups = block.product.m / ROWS;
        // SAFETY: the two loops partition the block's rows.
        unsafe {
            for group in 0..groups {
                // Eight registers of sums keep the adders busy, and leave the rest for operands.
                if const { size_of::<V::Sum>() > size_of::<V>() } {
                    rows::<V, ROWS, 1>(block, group, groups);
                } else {
                    rows::<V, ROWS, 2>(block, group, groups);
                }
            }
            for row in groups * ROWS..block.product.m {
                rows::<V, 1, 4>(block, row, 1);
            }
        }
    }
}

/// One result of [`Dots`], which needs none of its loops' preparations.
pub(super) struct Dot<V>(PhantomData<V>);

impl<V: Vector> Loop for Dot<V> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(k: usize, out: *mut u8, a: *const u8, b: *const u8) {
        let (a, b) = (Matrix::new(a.cast(), &[1, 1]), Matrix::new(b.cast(), &[1, 1]));
        let (out, update) = (Matrix::new(out.cast(), &[1, 1]), Update::REPLACE);
        let product = Product { m: 1, n: 1, k, a, b, out, batch: 1, batch_strides: [0; 3], update };
        // SAFETY: both runs have `k` elements, and `out` has room for one.
        unsafe { rows::<V, 1, 4>(&Block::of(&product), 0, 1) }
    }
}

/// Computes `R` rows of `out` from `first` on and `gap` apart, with `SUMS` running sums for each element.
#[inline(always)]
// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#[expect(clippy::needless_range_loop)]
unsafe fn rows<V: Vector, const R: usize, const SUMS: usize>(
    block: &Block<V::Element>,
    first: usize,
    gap: usize,
) {
    let Product { n, k, a, b, out, update, .. } = block.product;
    let stretch = SUMS * V::LANES;
    // SAFETY: every load ends at or before term `k`, in rows and columns of the block.
    unsafe {
        for col in 0..n {
            let column = b.at(0, col);
            let mut sums = [[V::empty_sum(); SUMS]; R];
            let mut term = 0;
            while term + stretch <= k {
                for s in 0..SUMS {
                    let factors = V::load(column.add(term));
                    for i in 0..R {
                        sums[i][s] = V::load(a.at(first + i * gap, 0).add(term))
                            .mul_add(factors, sums[i][s]);
                    }
                    term += V::LANES;
                }
            }
            while term < k {
                let count = V::LANES.min(k - term);
                let factors = V::load_first(column.add(term), count);
                for i in 0..R {
                    sums[i][0] = V::load_first(a.at(first + i * gap, 0).add(term), count)
                        .mul_add(factors, sums[i][0]);
                }
                term += count;
            }
            for i in 0..R {
                let mut total = V::total(sums[i][0]);
                for s in 1..SUMS {
                    total = total.add(V::total(sums[i][s]));
                }
                let (dot, to) = (total.add_lanes(), out.at(first + i * gap, col));
                let dot = update.scale.map_or(dot, |factor| dot.times(factor));
                to.write(if update.accumulate { dot.plus(*to) } else { dot });
            }
        }
    }
}
