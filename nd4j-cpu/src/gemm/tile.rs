//! A tile of `out`, held in registers. Each step adds to it a column of `a` times a row of `b`.

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#![expect(clippy::needless_range_loop)]

use super::Update;
use super::vector::Vector;

/// Running sums for `ROWS` rows of `WIDTH` vectors.
///
/// The last vector of a row may bring only `lanes` new elements. It is then moved back to overlap
/// the one before, and so needs no mask. Only a tile one vector wide moves single lanes.
///
/// # Safety
/// Every method needs `V`'s instructions. A row in memory is `WIDTH - 1` vectors and `lanes` elements.
pub(super) struct Tile<V: Vector, const ROWS: usize, const WIDTH: usize>([[V::Sum; WIDTH]; ROWS]);

impl<V: Vector, const ROWS: usize, const WIDTH: usize> Tile<V, ROWS, WIDTH> {
    #[inline(always)]
    pub(super) unsafe fn new() -> Self {
        // SAFETY: the caller vouches for the instructions.
        Self([[unsafe { V::empty_sum() }; WIDTH]; ROWS])
    }

    /// Adds the column whose elements are at `offsets` from `a`, times the row at `b`.
    #[inline(always)]
    pub(super) unsafe fn step(
        &mut self,
        a: *const V::Element,
        offsets: &[isize; ROWS],
        b: *const V::Element,
        lanes: usize,
    ) {
        // SAFETY: the caller vouches for the column and the row.
        unsafe {
            let row = Self::load(b, lanes);
            for i in 0..ROWS {
                self.0[i] = V::scale_add(row, a.offset(offsets[i]), self.0[i]);
            }
        }
    }

    /// Updates the rows at `offsets` from `out`.
    #[inline(always)]
    pub(super) unsafe fn write(
        self,
        out: *mut V::Element,
        offsets: &[isize; ROWS],
        lanes: usize,
        update: &Update<V::Element>,
    ) {
        // SAFETY: the caller vouches for the rows, which are initialised if they are added to. A row
        // is loaded whole before any of it is stored, so overlapping vectors agree.
        unsafe {
            let mut rows = [[V::zero(); WIDTH]; ROWS];
            for i in 0..ROWS {
                for j in 0..WIDTH {
                    rows[i][j] = V::total(self.0[i][j]);
                }
            }
            if let Some(factor) = &update.scale {
                for i in 0..ROWS {
                    for j in 0..WIDTH {
                        rows[i][j] = rows[i][j].scaled(factor);
                    }
                }
            }
            let accumulate = update.accumulate;
            for i in 0..ROWS {
                let (to, mut row) = (out.offset(offsets[i]), rows[i]);
                if accumulate {
                    let earlier = Self::load(to, lanes);
                    for j in 0..WIDTH {
                        row[j] = row[j].add(earlier[j]);
                    }
                }
                for j in 0..WIDTH {
                    if WIDTH == 1 {
                        row[j].store_first(to, lanes)
                    } else {
                        row[j].store(to.add(Self::start(j, lanes)))
                    }
                }
            }
        }
    }

    /// Where the `index`th vector of a row begins.
    #[inline(always)]
    fn start(index: usize, lanes: usize) -> usize {
        if index > 0 && index == WIDTH - 1 {
            (index - 1) * V::LANES + lanes
        } else {
            index * V::LANES
        }
    }

    #[inline(always)]
    unsafe fn load(row: *const V::Element, lanes: usize) -> [V; WIDTH] {
        // SAFETY: the caller vouches for the row.
        unsafe {
            let mut vectors = [V::zero(); WIDTH];
            for j in 0..WIDTH {
                vectors[j] = if WIDTH == 1 {
                    V::load_first(row, lanes)
                } else {
                    V::load(row.add(Self::start(j, lanes)))
                };
            }
            vectors
        }
    }
}
