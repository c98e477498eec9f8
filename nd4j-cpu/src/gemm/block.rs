//! The main kernel, which covers a block of `out` with tiles.

use std::hint;
use std::marker::PhantomData;

use super::tile::Tile;
use super::vector::Vector;
use super::{Product, span};
use crate::kernels::prefetch;
use crate::target::{Routine, Target, array_of};

/// One product, or part of one, as kernels take it. Its elements must be valid as for
/// [`run`](super::schedule::run).
#[derive(Clone, Copy)]
pub(super) struct Block<T> {
    pub product: Product<T>,
    /// If `b` was packed, the distance between its panels, each padded to whole vectors.
    pub panel_stride: Option<usize>,
}

impl<T: Copy> Block<T> {
    #[inline(always)]
    pub(super) fn of(product: &Product<T>) -> Self {
        Self { product: *product, panel_stride: None }
    }
}

/// Computes `block` tile by tile.
///
/// # Safety
/// `V`'s instructions are available, `block` is valid, and its `b` and `out` have contiguous rows.
pub(super) unsafe fn cover<V: Vector>(block: &Block<V::Element>) {
    let full = V::TILE_ROWS;
    // One or two rows hold too few sums to hide the adder's latency, so they borrow from a full tile.
    let spare = block.product.m % full;
    let mut left =
        if matches!(spare, 1 | 2) && block.product.m > full { spare + full } else { spare };
    let mut row = block.product.m - left;
    // SAFETY: the bands below partition the block's rows.
    unsafe {
        if row > 0 {
            band::<V>(block, 0, row / full, full);
        }
        while left > 0 {
            let height = if left > full { left / 2 } else { left };
            band::<V>(block, row, 1, height);
            (row, left) = (row + height, left - height);
        }
    }
}

/// Computes `strips` strips of `height` rows each, from row `row` on.
#[inline(always)]
unsafe fn band<V: Vector>(block: &Block<V::Element>, row: usize, strips: usize, height: usize) {
    let width = V::TILE_VECTORS * V::LANES;
    let (panels, ragged) = (block.product.n / width, block.product.n % width);
    let panel_stride = block.panel_stride.unwrap_or(width);
    let mut grid = Grid {
        block,
        row,
        strips,
        col: 0,
        panels,
        b: block.product.b.ptr,
        panel_stride,
        last_lanes: V::LANES,
    };
    // SAFETY: the whole panels and the ragged one partition the block's columns.
    unsafe {
        if panels > 0 {
            with_height::<V>(&grid, height, V::TILE_VECTORS);
        }
        if ragged > 0 {
            (grid.col, grid.panels) = (panels * width, 1);
            grid.b = grid.b.wrapping_add(panels * panel_stride);
            grid.last_lanes = (ragged - 1) % V::LANES + 1;
            with_height::<V>(&grid, height, ragged.div_ceil(V::LANES));
        }
    }
}

/// Turns a run-time `$value` into the constant `$name`. Only the cases that pass `$needed` are compiled.
macro_rules! constant {
    ($name:ident = $value:expr, in [$($case:literal),*] if $needed:expr => $body:expr) => {
        match $value {
            $($case => {
                const $name: usize = $case;
                if const { $needed } {
                    $body
                }
            })*
            _ => unreachable!("no tile is that large"),
        }
    };
}

#[inline(always)]
unsafe fn with_height<V: Vector>(grid: &Grid<V::Element>, height: usize, vectors: usize) {
    const { assert!(V::TILE_ROWS <= 6 && 2 <= V::TILE_VECTORS && V::TILE_VECTORS <= 4) };
    constant!(ROWS = height, in [1, 2, 3, 4, 5, 6] if ROWS <= V::TILE_ROWS => {
        constant!(WIDTH = vectors, in [1, 2, 3, 4] if WIDTH <= V::TILE_VECTORS => {
            // SAFETY: the caller vouches for `grid`, with tiles of this size.
            unsafe { V::Target::run::<Tiles<V, ROWS, WIDTH>>(grid) }
        })
    });
}

/// Tiles of one size within a block.
struct Grid<T> {
    block: *const Block<T>,
    row: usize,
    strips: usize,
    col: usize,
    panels: usize,
    /// The first panel.
    b: *const T,
    panel_stride: usize,
    /// How many lanes of each row's last vector belong to `out`.
    last_lanes: usize,
}

/// Computes tiles of `ROWS` × `WIDTH` vectors. A strip of `a` stays in L1 while the panels pass by.
struct Tiles<V, const ROWS: usize, const WIDTH: usize>(PhantomData<V>);

impl<V: Vector, const ROWS: usize, const WIDTH: usize> Routine for Tiles<V, ROWS, WIDTH> {
    type Args = Grid<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(grid: &Self::Args) {
        // SAFETY: the grid points to a live block, and its tiles lie within that block.
        unsafe {
            let block = &*grid.block;
            let offsets = |stride| -> [isize; ROWS] { array_of(|i| span(i, stride)) };
            // Seeing through these, the compiler would find each row by a chain of additions.
            let a_rows = hint::black_box(offsets(block.product.a.row_stride));
            let out_rows = offsets(block.product.out.row_stride);
            let is_packed = block.panel_stride.is_some();
            let readable = if WIDTH == 1 && is_packed { V::LANES } else { grid.last_lanes };
            let is_regular =
                is_packed && block.product.a.col_stride == 1 && grid.last_lanes == V::LANES;

            for row in (0..grid.strips).map(|strip| grid.row + strip * ROWS) {
                for panel in 0..grid.panels {
                    let out = block.product.out.at(row, 0).add(grid.col + panel * WIDTH * V::LANES);
                    let (mut a, mut b) =
                        (block.product.a.at(row, 0), grid.b.add(panel * grid.panel_stride));
                    let (mut tile, mut left) = (Tile::<V, ROWS, WIDTH>::new(), block.product.k);
                    // Nearly all of a large product is whole tiles on known strides. This loop is
                    // unrolled for them, and fetches `out` and a row of the next strip as it goes,
                    // which saved a tenth on 1024³ in `f64`.
                    if const { ROWS == V::TILE_ROWS && WIDTH == V::TILE_VECTORS } && is_regular {
                        for offset in out_rows {
                            prefetch::<1>(out.offset(offset).add(WIDTH * V::LANES - 1));
                        }
                        let next = if panel < ROWS {
                            span(ROWS + panel, block.product.a.row_stride)
                        } else {
                            0
                        };
                        while left >= 4 {
                            prefetch::<1>(a.wrapping_offset(next));
                            for _ in 0..4 {
                                tile.step(a, &a_rows, b, V::LANES);
                                (a, b) = (a.add(1), b.add(WIDTH * V::LANES));
                            }
                            left -= 4;
                        }
                    }
                    for _ in 0..left {
                        tile.step(a, &a_rows, b, readable);
                        (a, b) = (
                            a.wrapping_offset(block.product.a.col_stride),
                            b.wrapping_offset(block.product.b.row_stride),
                        );
                    }
                    tile.write(out, &out_rows, grid.last_lanes, &block.product.update);
                }
            }
        }
    }
}
