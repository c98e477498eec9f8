//! The kernel for a row vector times a matrix. It adds multiples of `b`'s rows to the result, in
//! passes whose length hides the set-up that a one-row tile would repeat for every few columns.

use std::marker::PhantomData;

use nd4j_api::Number;

use super::Product;
use super::block::Block;
use super::vector::Vector;
use crate::target::{Routine, array_of};

/// How many rows of `b` are read side by side: as many as L1 has ways.
const TERMS: usize = 8;

/// Computes a block of one row, in which `b` and `out` have contiguous rows.
pub(super) struct Sweep<V>(PhantomData<V>);

impl<V: Vector> Routine for Sweep<V> {
    type Args = Block<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(block: &Self::Args) {
        // A group's rows are far apart, for the reason that those of `dots` are.
        let groups = block.product.k / TERMS;
        // SAFETY: the two loops partition the block's terms.
        unsafe {
            for group in 0..groups {
                add_terms::<V, TERMS>(block, group, groups);
            }
            for term in groups * TERMS..block.product.k {
                add_terms::<V, 1>(block, term, 1);
            }
        }
    }
}

/// Adds `N` terms, from `first` on and `gap` apart, to every element of `out`.
#[inline(always)]
unsafe fn add_terms<V: Vector, const N: usize>(
    block: &Block<V::Element>,
    first: usize,
    gap: usize,
) {
    let Product { n, a, b, out, update, .. } = block.product;
    let accumulate = update.accumulate || first > 0;
    let rows: [_; N] = array_of(|term| b.at(first + term * gap, 0));
    let whole = n - n % V::LANES;
    // SAFETY: the vectors partition the row, which the first terms initialise.
    unsafe {
        let scaled = |x: V::Element| update.scale.map_or(x, |factor| x.times(factor));
        let (factors, to) = (array_of(|term| scaled(*a.at(0, first + term * gap))), out.ptr);
        for vector in 0..whole / V::LANES {
            add_vector::<V, N>(&rows, &factors, to, vector * V::LANES, V::LANES, accumulate);
        }
        if whole < n {
            add_vector::<V, N>(&rows, &factors, to, whole, n - whole, accumulate);
        }
    }
}

#[inline(always)]
unsafe fn add_vector<V: Vector, const N: usize>(
    rows: &[*const V::Element; N],
    factors: &[V::Element; N],
    out: *mut V::Element,
    col: usize,
    lanes: usize,
    accumulate: bool,
) {
    // SAFETY: the caller vouches for `lanes` elements from `col` on, in `out` and in each row.
    unsafe {
        let mut sum = [V::empty_sum()];
        for term in 0..N {
            sum = V::scale_add([V::load_first(rows[term].add(col), lanes)], &factors[term], sum);
        }
        let (total, to) = (V::total(sum[0]), out.add(col));
        let total = if accumulate { total.add(V::load_first(to, lanes)) } else { total };
        total.store_first(to, lanes);
    }
}
