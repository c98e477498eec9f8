//! Copies part of an operand into the order in which a kernel reads it.

use std::marker::PhantomData;

use nd4j_api::Element;

use super::element::Kernels;
use super::vector::Vector;
use super::{Matrix, span};
use crate::kernels::prefetch;
use crate::target::Routine;

/// A copy of `rows` × `cols` readable elements into panels, each as wide as a tile.
///
/// Rows are padded with zeros to whole vectors, and `to` must have room for that. With a
/// `panel_stride` of one panel's width, the copy is a plain row-major matrix.
pub(super) struct Packing<T> {
    pub from: Matrix<*const T>,
    pub rows: usize,
    pub cols: usize,
    pub to: *mut T,
    pub row_stride: usize,
    pub panel_stride: usize,
}

impl<T> Packing<T> {
    /// Makes the copy, and returns its first panel.
    ///
    /// # Safety
    /// The pointers are as described above, and the kernels' instructions are available.
    #[inline(always)]
    pub(super) unsafe fn run(&self, kernels: &Kernels<T>) -> Matrix<*const T> {
        // SAFETY: the caller upholds the kernel's contract.
        unsafe { (kernels.pack)(self) };
        Matrix::row_major(self.to.cast_const(), self.row_stride)
    }
}

/// How many rows are read side by side when the source is row-major: no more than L1 has ways.
const ROWS_AT_ONCE: usize = 8;

pub(super) struct Pack<V>(PhantomData<V>);

impl<V: Vector> Routine for Pack<V> {
    type Args = Packing<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(packing: &Self::Args) {
        let Packing { from, rows, cols, to, row_stride, panel_stride } = *packing;
        let by_rows = from.col_stride.unsigned_abs() <= from.row_stride.unsigned_abs();
        let group = if by_rows { ROWS_AT_ONCE } else { rows };
        let mut first = 0;
        while first < rows {
            let group = first..rows.min(first + group);
            first = group.end;
            for vector in 0..cols.div_ceil(V::LANES) {
                let col = vector * V::LANES;
                let count = V::LANES.min(cols - col);
                // SAFETY: `count` elements from `col` on exist in each row, and `to` is padded.
                unsafe {
                    let to = to.add(
                        vector / V::TILE_VECTORS * panel_stride
                            + vector % V::TILE_VECTORS * V::LANES,
                    );
                    if count == V::LANES && from.col_stride == 1 {
                        for row in group.clone() {
                            // The rows are too short for the hardware to learn. This saved a third
                            // on 16 × 2048 × 2048 in `f32`.
                            prefetch::<1>(from.at(row + 2 * ROWS_AT_ONCE, col));
                            V::load(from.at(row, col)).store(to.add(row * row_stride));
                        }
                    } else if count == V::LANES {
                        for row in group.clone() {
                            let start = from.at(row, col);
                            V::from_fn(|lane| *start.offset(span(lane, from.col_stride)))
                                .store(to.add(row * row_stride));
                        }
                    } else if from.col_stride == 1 {
                        for row in group.clone() {
                            V::load_first(from.at(row, col), count).store(to.add(row * row_stride));
                        }
                    } else {
                        for row in group.clone() {
                            V::from_fn(|lane| {
                                if lane < count { *from.at(row, col + lane) } else { Element::ZERO }
                            })
                            .store(to.add(row * row_stride));
                        }
                    }
                }
            }
        }
    }
}
