//! The kernel: a column of tiles, each of a few rows of inputs times the same weights.

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#![expect(clippy::needless_range_loop)]

use std::marker::PhantomData;

use nd4j_api::Element;
use nd4j_api::backend::PANEL;

use super::convert::widen;
use crate::gemm::vector::Vector;
use crate::kernels::prefetch;
use crate::target::{Routine, Target, array_of};

/// Terms whose inputs are evenly spaced.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The elements from a row's place to the first.
    pub offset: isize,
    pub len: usize,
}

/// For each row, `out = sums * scales + start`, over a tile's width. Offsets and strides count elements.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub inputs: *const u8,
    /// Each row's place from `inputs`. There is at least one.
    pub rows: *const [isize],
    pub runs: *const [Run],
    /// From one input of a run to the next.
    pub step: isize,
    pub out: *mut u8,
    /// Each row's place from `out`.
    pub out_rows: *const isize,
    /// Those of the first term and the first column.
    pub weights: *const u8,
    pub term_stride: usize,
    pub panel_stride: usize,
    /// How many panels there are from the first on. A wider tile repeats the last.
    pub panels: usize,
    /// A row for all, or null for what `out` holds.
    pub start: *const u8,
    /// A row for all, or null for none.
    pub scales: *const u8,
    /// What is fetched meanwhile, which need not be valid, and the bytes of it for each step of a tile.
    pub ahead: (*const u8, usize),
}

/// The most rows in a tile.
pub(super) const ROWS: usize = 6;

/// How many bytes ahead a single row fetches its weights.
const LEAD: usize = 1024;

/// Computes a column in tiles of `WIDTH` vectors, which are as even in height as they can be.
///
/// # Safety
/// `V`'s instructions are available. Every input, weight and row that the column names is valid, with `V`'s
/// elements, and the results are apart from everything else.
pub(super) unsafe fn cover<V: Vector, const WIDTH: usize>(column: &Column) {
    let (count, mut part) = (column.rows.len(), *column);
    let tiles = count.div_ceil(ROWS);
    let height = count.div_ceil(tiles);
    let tall = if height == ROWS { (count - tiles * (ROWS - 1)) * ROWS } else { 0 };
    // SAFETY: the two parts partition the rows.
    unsafe {
        if tall > 0 {
            part.rows = &(&*column.rows)[..tall];
            V::Target::run::<Tiles<V, V::Element, ROWS, WIDTH>>(&part);
        }
        if tall < count {
            let steps = (*column.runs).iter().map(|run| run.len).sum::<usize>();
            part.ahead.0 = part.ahead.0.wrapping_add(tall / ROWS * steps * part.ahead.1);
            (part.rows, part.out_rows) = (&(&*column.rows)[tall..], column.out_rows.add(tall));
            match height {
                ..=4 => V::Target::run::<Tiles<V, V::Element, 4, WIDTH>>(&part),
                _ => V::Target::run::<Tiles<V, V::Element, 5, WIDTH>>(&part),
            }
        }
    }
}

/// Tiles of `HEIGHT` rows and `WIDTH` vectors, from weights that are stored as `S`. The last may have fewer rows.
pub(super) struct Tiles<V, S, const HEIGHT: usize, const WIDTH: usize>(PhantomData<(V, S)>);

impl<V: Vector, S: Element, const HEIGHT: usize, const WIDTH: usize> Routine
    for Tiles<V, S, HEIGHT, WIDTH>
{
    type Args = Column;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(column: &Column) {
        let Column { step, term_stride, panel_stride, panels, ahead: (mut ahead, pace), .. } =
            *column;
        let weights: [*const S; WIDTH] = array_of(|j| {
            let (panel, lane) = (j * V::LANES / PANEL, j * V::LANES % PANEL);
            let panel = if panel == 0 { 0 } else { panel.min(panels - 1) };
            column.weights.cast::<S>().wrapping_add(panel * panel_stride + lane)
        });
        // SAFETY: the caller vouches for all that the column names, and a short tile only repeats its last row.
        unsafe {
            for (first, places) in (0..).step_by(HEIGHT).zip((*column.rows).chunks(HEIGHT)) {
                let place = |i: usize| {
                    column
                        .inputs
                        .cast::<V::Element>()
                        .wrapping_offset(places[i.min(places.len() - 1)])
                };
                let rows: [_; HEIGHT] = array_of(place);
                let out = |i: usize| {
                    column.out.cast::<V::Element>().wrapping_offset(*column.out_rows.add(first + i))
                };
                (0..places.len()).for_each(|i| prefetch::<1>(out(i)));

                let (mut sums, mut term) = ([[V::empty_sum(); WIDTH]; HEIGHT], 0);
                for run in &*column.runs {
                    let mut at = run.offset;
                    // Unrolled, this runs out of registers for its addresses.
                    for _ in 0..run.len {
                        let mut factors = [V::zero(); WIDTH];
                        for j in 0..WIDTH {
                            let from = weights[j].add(term);
                            factors[j] = widen::<V, S, AVX2>(from);
                            if HEIGHT == 1 && j * V::LANES % PANEL == 0 {
                                prefetch::<1>(from.wrapping_byte_add(LEAD));
                            }
                        }
                        for i in 0..HEIGHT {
                            sums[i] = V::scale_add(factors, rows[i].wrapping_offset(at), sums[i]);
                        }
                        if HEIGHT > 1 {
                            prefetch::<2>(ahead);
                            ahead = ahead.wrapping_add(pace);
                        }
                        (at, term) = (at.wrapping_add(step), term + term_stride);
                    }
                }

                let (start, scales) =
                    (column.start.cast::<V::Element>(), column.scales.cast::<V::Element>());
                for i in 0..HEIGHT {
                    if i < places.len() {
                        let to = out(i);
                        let from = if start.is_null() { to.cast_const() } else { start };
                        for j in 0..WIDTH {
                            let mut total = V::total(sums[i][j]);
                            if !scales.is_null() {
                                total = V::total(
                                    total
                                        .mul_add(V::load(scales.add(j * V::LANES)), V::empty_sum()),
                                );
                            }
                            total.add(V::load(from.add(j * V::LANES))).store(to.add(j * V::LANES));
                        }
                    }
                }
            }
        }
    }
}
