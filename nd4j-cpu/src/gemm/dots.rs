//! The kernel for results too narrow to fill a vector. It runs along `k` instead, taking dot
//! products of `a`'s rows with `b`'s columns.

use std::marker::PhantomData;

use super::Product;
use super::block::Block;
use super::vector::{Kernel, Scalar, Vector};

/// How many rows share each load from `b`. Leftover rows add their terms in another order, so work
/// must be cut at multiples of this.
pub(super) const ROWS: usize = 4;

/// Computes a block in which `a` has contiguous rows and `b` contiguous columns.
pub(super) struct Dots<V>(PhantomData<V>);

impl<V: Vector> Kernel for Dots<V> {
    type Args = Block<V::Element>;

    #[inline(always)]
    unsafe fn run(block: &Self::Args) {
        let grouped = block.product.m - block.product.m % ROWS;
        // SAFETY: the two loops partition the block's rows.
        unsafe {
            for group in 0..grouped / ROWS {
                // Eight registers of sums keep the adders busy, and leave the rest for operands.
                if const { size_of::<V::Sum>() > size_of::<V>() } {
                    rows::<V, ROWS, 1>(block, group * ROWS);
                } else {
                    rows::<V, ROWS, 2>(block, group * ROWS);
                }
            }
            for row in grouped..block.product.m {
                rows::<V, 1, 4>(block, row);
            }
        }
    }
}

/// Computes `R` rows of `out` from `first` on, with `SUMS` running sums for each element.
#[inline(always)]
// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#[expect(clippy::needless_range_loop)]
unsafe fn rows<V: Vector, const R: usize, const SUMS: usize>(
    block: &Block<V::Element>,
    first: usize,
) {
    let Block { product: Product { n, k, a, b, out, .. }, accumulate, .. } = *block;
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
                        sums[i][s] =
                            V::load(a.at(first + i, 0).add(term)).mul_add(factors, sums[i][s]);
                    }
                    term += V::LANES;
                }
            }
            while term < k {
                let count = V::LANES.min(k - term);
                let factors = V::load_first(column.add(term), count);
                for i in 0..R {
                    sums[i][0] = V::load_first(a.at(first + i, 0).add(term), count)
                        .mul_add(factors, sums[i][0]);
                }
                term += count;
            }
            for i in 0..R {
                let mut total = V::total(sums[i][0]);
                for s in 1..SUMS {
                    total = total.add(V::total(sums[i][s]));
                }
                let (dot, to) = (total.add_lanes(), out.at(first + i, col));
                to.write(if accumulate { dot.plus(*to) } else { dot });
            }
        }
    }
}
