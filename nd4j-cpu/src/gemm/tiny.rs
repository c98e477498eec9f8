//! The kernel for products so small that choosing among tile sizes would cost more than it saves.

use std::hint;
use std::marker::PhantomData;

use super::block::Block;
use super::tile::Tile;
use super::vector::Vector;
use super::{Product, Update, span};
use crate::target::{Routine, Target, array_of};

/// Computes a whole batch, in which `b` and `out` have contiguous rows and `out` is just replaced.
pub(super) struct Tiny<V>(PhantomData<V>);

impl<V: Vector> Routine for Tiny<V> {
    type Args = Block<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(Block { product, .. }: &Self::Args) {
        // SAFETY: the caller vouches for the product, and its rows fill the narrower tiles' vectors.
        unsafe {
            match (const { V::TILE_ROWS >= 4 }, product.n > V::LANES) {
                (true, true) => V::Target::run::<TinyTiles<V, 4, 2>>(product),
                (true, false) => TinyTiles::<V, 4, 1>::run::<AVX2>(product),
                (false, true) => V::Target::run::<TinyTiles<V, 2, 2>>(product),
                (false, false) => TinyTiles::<V, 2, 1>::run::<AVX2>(product),
            }
        }
    }
}

/// Covers each product with tiles of one size. Those at an edge repeat some of the work of others.
struct TinyTiles<V, const ROWS: usize, const WIDTH: usize>(PhantomData<V>);

impl<V: Vector, const ROWS: usize, const WIDTH: usize> Routine for TinyTiles<V, ROWS, WIDTH> {
    type Args = Product<V::Element>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(product: &Self::Args) {
        let Product { m, n, k, a, b, out, .. } = product;
        let cols = (WIDTH * V::LANES).min(*n);
        let lanes = cols - (WIDTH - 1) * V::LANES;
        let rows = |stride| -> [isize; ROWS] { array_of(|i| span(i.min(m - 1), stride)) };
        let (a_rows, out_rows) = (rows(a.row_stride), rows(out.row_stride));
        let (last_row, last_col) = (m.saturating_sub(ROWS), n - cols);
        let (mut index, mut row, mut col) = (0, 0, 0);
        // One flat loop, since setting up nested ones takes as long as a 4 × 4 product.
        while index < product.batch {
            let item = hint::black_box(product).item(index);
            // SAFETY: `row` and `col` stop at the last tile that fits, and offsets at the last row.
            unsafe {
                let mut tile = Tile::<V, ROWS, WIDTH>::new();
                let (mut from_a, mut from_b) = (item.a.at(row, 0), item.b.ptr.add(col));
                for _ in 0..*k {
                    tile.step(from_a, &a_rows, from_b, lanes);
                    (from_a, from_b) = (
                        from_a.wrapping_offset(a.col_stride),
                        from_b.wrapping_offset(b.row_stride),
                    );
                }
                tile.write(item.out.at(row, 0).add(col), &out_rows, lanes, &Update::REPLACE);
            }
            if WIDTH > 1 && col < last_col {
                col = last_col.min(col + cols);
            } else if row < last_row {
                (row, col) = (last_row.min(row + ROWS), 0);
            } else {
                (index, row, col) = (index + 1, 0, 0);
            }
        }
    }
}
