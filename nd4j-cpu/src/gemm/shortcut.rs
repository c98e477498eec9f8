//! Small products, which go straight to a kernel because planning would take longer than they do.

use super::Product;
use super::block::Block;
use super::element::Kernels;
use super::pack::Packing;
use super::plan::Tuning;
use super::vector::MAX_LANES;
use crate::scratch::with_scratch;

/// The longest side of a tiny product. At 16³ in `f64` the general tiles are as quick, at 280 ns.
const TINY: usize = 16;
const _: () = assert!(TINY.is_multiple_of(MAX_LANES));

/// A kernel that can take a product whole.
#[derive(Clone, Copy)]
pub(super) enum Shortcut {
    Tiny,
    /// The same, once `b` has been copied into rows.
    PackedTiny,
    Tiles,
    Dots,
}

impl Shortcut {
    #[inline(always)]
    pub(super) fn find<T>(
        product: &Product<T>,
        kernels: &Kernels<T>,
        tuning: &Tuning,
    ) -> Option<Self> {
        let &Product { m, n, k, .. } = product;
        let longest = m.max(n).max(k);
        let has_rows = n == 1 || (product.b.col_stride == 1 && product.out.col_stride == 1);
        let has_terms = product.a.col_stride == 1 && product.b.row_stride == 1;
        // Tiny tiles overlap, so they cannot add to `out`.
        let is_tiny = longest <= TINY && product.update.replaces();
        if is_tiny && has_rows && m * n > 1 {
            Some(Self::Tiny)
        } else if longest > 16 * tuning.depth || m * n * k > tuning.shortcut_terms {
            None
        } else if has_terms && (m == 1 || n == 1) && (k >= kernels.lanes || longest <= TINY) {
            Some(Self::Dots)
        } else if is_tiny && has_rows {
            Some(Self::Tiny)
        } else if is_tiny && product.out.col_stride == 1 {
            Some(Self::PackedTiny)
        } else {
            let is_worthwhile = n >= kernels.lanes || longest <= TINY;
            (has_rows && is_worthwhile && k <= tuning.depth).then_some(Self::Tiles)
        }
    }

    /// Computes the whole batch on this thread.
    ///
    /// # Safety
    /// As for [`run`](super::schedule::run), and this shortcut was found for `product`.
    #[inline(always)]
    pub(super) unsafe fn run<T: Copy>(self, product: &Product<T>, kernels: &Kernels<T>) {
        // SAFETY: `find` checked that the layout is the one that the kernel needs.
        unsafe {
            match self {
                Self::Tiny => (kernels.tiny)(product),
                Self::PackedTiny => run_packed(product, kernels),
                Self::Tiles => run_each(product, kernels.tiles),
                Self::Dots => run_each(product, kernels.dots),
            }
        }
    }
}

#[inline(never)]
unsafe fn run_each<T: Copy>(product: &Product<T>, kernel: unsafe fn(&Block<T>)) {
    for index in 0..product.batch {
        // SAFETY: the caller vouches for each product of the batch, and for its layout.
        unsafe { kernel(&Block::of(&product.item(index))) };
    }
}

#[inline(never)]
unsafe fn run_packed<T: Copy>(product: &Product<T>, kernels: &Kernels<T>) {
    with_scratch(TINY * TINY, |to: *mut T| {
        for index in 0..product.batch {
            let item = product.item(index);
            let packing = Packing {
                from: item.b,
                rows: item.k,
                cols: item.n,
                to,
                row_stride: TINY,
                panel_stride: kernels.tile_cols,
            };
            // SAFETY: `b` fits the scratch even when padded, since no vector is longer than `TINY`.
            unsafe { (kernels.tiny)(&Product { b: packing.run(kernels), ..item }) };
        }
    });
}
