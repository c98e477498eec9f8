//! The main kernel. It keeps a tile of `out` in registers, and at each step adds to it a column of
//! `a` times a row of `b`.

use std::marker::PhantomData;

use super::vector::{Kernel, Target, Vector, prefetch};
use super::{Matrix, Product, span};

/// A product, or part of one, in the form that kernels take. Its elements must be valid as for
/// [`multiply`](super::multiply), and `out` initialised if it is to be added to.
#[derive(Clone, Copy)]
pub(super) struct Block<T> {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub a: Matrix<*const T>,
    pub b: Matrix<*const T>,
    pub out: Matrix<*mut T>,
    /// If `b` was packed, the distance between its panels, each padded to whole vectors.
    pub panel_stride: Option<usize>,
    /// Whether to add to `out` rather than replace it.
    pub accumulate: bool,
}

impl<T: Copy> Block<T> {
    #[inline(always)]
    pub(super) fn of(product: &Product<T>) -> Self {
        let Product { m, n, k, a, b, out, .. } = *product;
        Self { m, n, k, a, b, out, panel_stride: None, accumulate: false }
    }
}

/// Computes `block` tile by tile.
///
/// # Safety
/// `V`'s instructions are available, `block` is valid, and its `b` and `out` have contiguous rows.
pub(super) unsafe fn cover<V: Vector>(block: &Block<V::Element>) {
    let full = V::TILE_ROWS;
    // One or two rows hold too few sums to hide the adder's latency, so they borrow from a full tile.
    let spare = block.m % full;
    let mut left = if matches!(spare, 1 | 2) && block.m > full { spare + full } else { spare };
    let mut row = block.m - left;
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
    let (panels, ragged) = (block.n / width, block.n % width);
    let panel_stride = block.panel_stride.unwrap_or(width);
    let mut grid = Grid {
        block,
        row,
        strips,
        col: 0,
        panels,
        b: block.b.ptr,
        panel_stride,
        last_lanes: V::LANES,
    };
    // SAFETY: the whole panels and the ragged one partition the block's columns.
    unsafe {
        if panels > 0 {
            with_height::<V, false>(&grid, height, V::TILE_VECTORS);
        }
        if ragged > 0 {
            (grid.col, grid.panels) = (panels * width, 1);
            grid.b = grid.b.wrapping_add(panels * panel_stride);
            grid.last_lanes = (ragged - 1) % V::LANES + 1;
            with_height::<V, true>(&grid, height, ragged.div_ceil(V::LANES));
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
unsafe fn with_height<V: Vector, const RAGGED: bool>(
    grid: &Grid<V::Element>,
    height: usize,
    vectors: usize,
) {
    const { assert!(V::TILE_ROWS <= 6 && V::TILE_VECTORS <= 4) };
    constant!(ROWS = height, in [1, 2, 3, 4, 5, 6] if ROWS <= V::TILE_ROWS => {
        // SAFETY: the caller vouches for `grid`, at this height.
        unsafe { with_width::<V, ROWS, RAGGED>(grid, vectors) }
    });
}

#[inline(always)]
unsafe fn with_width<V: Vector, const ROWS: usize, const RAGGED: bool>(
    grid: &Grid<V::Element>,
    vectors: usize,
) {
    constant!(WIDTH = vectors, in [1, 2, 3, 4] if WIDTH == V::TILE_VECTORS || RAGGED && WIDTH < V::TILE_VECTORS => {
        // SAFETY: the caller vouches for `grid`, at this width.
        unsafe { V::Target::run::<Tiles<V, ROWS, WIDTH, RAGGED>>(grid) }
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

/// Computes tiles of `ROWS` × `WIDTH` vectors, the last of which may be partial if `RAGGED`.
struct Tiles<V, const ROWS: usize, const WIDTH: usize, const RAGGED: bool>(PhantomData<V>);

impl<V: Vector, const ROWS: usize, const WIDTH: usize, const RAGGED: bool> Kernel
    for Tiles<V, ROWS, WIDTH, RAGGED>
{
    type Args = Grid<V::Element>;

    #[inline(always)]
    unsafe fn run(grid: &Self::Args) {
        // SAFETY: the grid points to a live block, and its tiles lie within that block.
        unsafe {
            let block = &*grid.block;
            let readable = if block.panel_stride.is_some() { V::LANES } else { grid.last_lanes };
            for strip in 0..grid.strips {
                let row = grid.row + strip * ROWS;
                for panel in 0..if RAGGED { 1 } else { grid.panels } {
                    let out = block.out.at(row, 0).add(grid.col + panel * WIDTH * V::LANES);
                    if block.k >= PREFETCH_DEPTH {
                        for i in 0..ROWS {
                            prefetch(
                                out.wrapping_offset(span(i, block.out.row_stride))
                                    .wrapping_add(WIDTH * V::LANES - 1),
                            );
                        }
                    }
                    let sums = Self::sums(
                        block,
                        block.a.at(row, 0),
                        grid.b.add(panel * grid.panel_stride),
                        readable,
                    );
                    Self::write(block, sums, out, grid.last_lanes);
                }
            }
        }
    }
}

/// From this many steps on, a tile lasts long enough to hide the fetching of its part of `out`.
const PREFETCH_DEPTH: usize = 64;

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#[expect(clippy::needless_range_loop)]
impl<V: Vector, const ROWS: usize, const WIDTH: usize, const RAGGED: bool>
    Tiles<V, ROWS, WIDTH, RAGGED>
{
    /// Loads the `index`th vector of a row, of which only `lanes` are valid if it is a ragged last one.
    #[inline(always)]
    unsafe fn load(row: *const V::Element, index: usize, lanes: usize) -> V {
        // SAFETY: the caller vouches for the row.
        unsafe {
            let from = row.add(index * V::LANES);
            if RAGGED && index == WIDTH - 1 { V::load_first(from, lanes) } else { V::load(from) }
        }
    }

    /// Multiplies the strip at `a` by the panel at `b`.
    #[inline(always)]
    unsafe fn sums(
        block: &Block<V::Element>,
        mut a: *const V::Element,
        mut b: *const V::Element,
        readable: usize,
    ) -> [[V; WIDTH]; ROWS] {
        // SAFETY: the caller vouches for `k` columns of the strip and `k` rows of the panel.
        unsafe {
            let mut sums = [[V::zero(); WIDTH]; ROWS];
            for _ in 0..block.k {
                let mut row = [V::zero(); WIDTH];
                for j in 0..WIDTH {
                    row[j] = Self::load(b, j, readable);
                }
                for i in 0..ROWS {
                    let factor = *a.offset(span(i, block.a.row_stride));
                    for j in 0..WIDTH {
                        sums[i][j] = row[j].scale_add(factor, sums[i][j]);
                    }
                }
                a = a.wrapping_offset(block.a.col_stride);
                b = b.wrapping_offset(block.b.row_stride);
            }
            sums
        }
    }

    #[inline(always)]
    unsafe fn write(
        block: &Block<V::Element>,
        mut sums: [[V; WIDTH]; ROWS],
        out: *mut V::Element,
        lanes: usize,
    ) {
        let row_stride = block.out.row_stride;
        // SAFETY: the caller vouches for the tile at `out`, which is initialised if it is added to.
        unsafe {
            if block.accumulate {
                for i in 0..ROWS {
                    for j in 0..WIDTH {
                        sums[i][j] =
                            sums[i][j].add(Self::load(out.offset(span(i, row_stride)), j, lanes));
                    }
                }
            }
            for i in 0..ROWS {
                for j in 0..WIDTH {
                    let to = out.offset(span(i, row_stride)).add(j * V::LANES);
                    if RAGGED && j == WIDTH - 1 {
                        sums[i][j].store_first(to, lanes)
                    } else {
                        sums[i][j].store(to)
                    }
                }
            }
        }
    }
}
