//! The choice of the two axes that tiles span, and the walk from tile to tile.

use std::ops::Range;

use crate::kernels::Plane;
use crate::walk::Operand;

/// Tiles with fewer elements than this spend more time between kernels than in them.
const WORTHWHILE: usize = 64;

/// A row with fewer bytes than this is quicker to copy than to give a kernel call of its own.
const LONG_ROW: usize = 256;

/// The same, for a row that is repeated, and so is copied only once.
const LONG_REPEATED_ROW: usize = 1024;

/// The bytes that a tile may span when other tiles lie between its rows. It orders sums too.
const INTERLEAVED: usize = 8 << 10;

/// A shape cut into tiles of `height` steps along one axis by `width` along another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid<'a> {
    shape: &'a [usize],
    /// Past the last axis, where only one is worth spanning.
    pub row_axis: usize,
    pub col_axis: usize,
    pub height: usize,
    pub width: usize,
    /// Whether some operand lies along the row axis, and has to be transposed.
    pub is_crossed: bool,
    /// The most rows in a tile.
    tallest: usize,
}

/// One rectangle of a [`Grid`], which may be cut short by the edges.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile<'a> {
    pub index: &'a [usize],
    pub height: usize,
    pub width: usize,
}

impl<'a> Grid<'a> {
    /// Tiles of one element, on these axes.
    #[inline(always)]
    pub(super) fn spanning(shape: &'a [usize], row_axis: usize, col_axis: usize) -> Self {
        Self {
            shape,
            row_axis,
            col_axis,
            height: 1,
            width: 1,
            is_crossed: false,
            tallest: usize::MAX,
        }
    }

    /// Tiles of one element, with rows along `lead`'s fastest axis.
    #[inline(always)]
    pub(super) fn new<'b, 'c: 'b>(
        shape: &'a [usize],
        lead: &Operand<'_>,
        others: impl Iterator<Item = &'b Operand<'c>>,
    ) -> Self {
        let mut grid = Self::spanning(shape, 1, 0);
        if shape.len() == 1 {
            return grid;
        }
        // Sets of axes have a bit for each.
        let having = |is: &dyn Fn(usize) -> bool| {
            shape.iter().rev().fold(0, |set, &len| set << 1 | u64::from(is(len)))
        };
        let axes = having(&|len| len > 1);
        let col = nearest(axes, lead).unwrap_or(shape.len() - 1);
        let rest = axes & !(1 << col);
        let roomy = rest & having(&|len| len.saturating_mul(shape[col]) >= WORTHWHILE);
        let mut row = None;
        for other in others.filter(|other| other.stride(col) != 0) {
            row = nearest(roomy, other).filter(|&axis| other.distance(axis) < other.distance(col));
            if row.is_some() {
                break;
            }
        }
        grid.is_crossed = row.is_some();
        let longest = || {
            (0..shape.len())
                .filter(|axis| rest >> axis & 1 == 1)
                .rev()
                .max_by_key(|&axis| shape[axis])
        };
        let row = row.or_else(|| nearest(roomy, lead)).or_else(longest);
        (grid.row_axis, grid.col_axis) = (row.unwrap_or(shape.len()), col);
        if let Some(row) = row.filter(|_| !grid.is_crossed)
            && nearest(rest, lead).is_some_and(|axis| lead.distance(axis) < lead.distance(row))
        {
            // The tiles that follow use what lies between these rows, so it should stay in the cache.
            grid.tallest = (INTERLEAVED / lead.size / lead.distance(row).saturating_add(1)).max(32);
        }
        grid
    }

    /// Exchanges rows and columns, before tiles are sized.
    pub(super) fn transpose(&mut self) {
        (self.row_axis, self.col_axis) = (self.col_axis, self.row_axis);
        (self.is_crossed, self.tallest) = (true, usize::MAX);
    }

    #[inline]
    pub(super) fn len(&self, axis: usize) -> usize {
        self.shape.get(axis).copied().unwrap_or(1)
    }

    /// Sizes tiles to hold up to `capacity` elements, in rows as long as they can be. Crossed
    /// tiles are squarer, so that both sides of the transposition use whole cache lines.
    #[inline]
    pub(super) fn fit(&mut self, capacity: usize) -> &Self {
        let (rows, cols) = (self.len(self.row_axis), self.len(self.col_axis));
        if rows * cols <= capacity && rows <= self.tallest {
            (self.height, self.width) = (rows, cols);
            return self;
        }
        let tall = if self.is_crossed { rows.min(1 << (capacity.ilog2() / 2)) } else { 1 };
        self.width = cols.min(whole_vectors(capacity / tall));
        self.height = rows.min(whole_vectors(self.tallest.min(capacity / self.width)));
        self
    }

    /// A bit for each of the first inputs that has one element for a row, where that is worth knowing.
    #[inline]
    pub(super) fn repeated(&self, inputs: &[Operand<'_>]) -> u64 {
        let is_long = self.len(self.col_axis) >= LONG_ROW / 8;
        let repeats = |it: &Operand<'_>| {
            it.stride(self.col_axis) == 0 && (is_long || it.stride(self.row_axis) == 0)
        };
        inputs.iter().take(64).rev().fold(0, |bits, it| bits << 1 | u64::from(repeats(it)))
    }

    /// Whether kernels can work on `operand` where it is.
    #[inline]
    pub(super) fn has_rows(&self, operand: &Operand<'_>) -> bool {
        let enough = if operand.stride(self.row_axis) == 0 { LONG_REPEATED_ROW } else { LONG_ROW };
        let long = operand.stride(self.col_axis) == 1 && self.width * operand.size >= enough;
        long || self.is_dense(operand)
    }

    /// Whether each tile of `operand` is one run of neighbours.
    #[inline]
    pub(super) fn is_dense(&self, operand: &Operand<'_>) -> bool {
        let joined = self.width == self.len(self.col_axis)
            && operand.stride(self.row_axis) == self.width as isize;
        (self.width == 1 || operand.stride(self.col_axis) == 1) && (self.height == 1 || joined)
    }

    /// The part of `operand` that starts at `index`.
    #[inline]
    pub(super) fn plane(&self, operand: &Operand<'_>, index: &[usize]) -> Plane {
        let (row_stride, col_stride) =
            (operand.stride(self.row_axis), operand.stride(self.col_axis));
        Plane { ptr: operand.at(index), row_stride, col_stride }
    }

    #[inline]
    pub(super) fn rank(&self) -> usize {
        self.shape.len()
    }

    #[inline]
    pub(super) fn tile<'b>(&self, index: &'b [usize]) -> Tile<'b> {
        let left = |axis| index.get(axis).map_or(1, |done| self.shape[axis] - done);
        let height = self.height.min(left(self.row_axis));
        Tile { index, height, width: self.width.min(left(self.col_axis)) }
    }

    /// How many tiles there are along `axes`, with the others held still.
    #[inline]
    pub(super) fn count(&self, axes: Range<usize>) -> usize {
        axes.map(|axis| self.count_along(axis)).product()
    }

    /// Moves `index` along `axes` to the tile of this number, counting in row-major order.
    #[inline]
    pub(super) fn seek(&self, index: &mut [usize], axes: Range<usize>, mut number: usize) {
        for axis in axes.rev() {
            index[axis] = 0;
            if number > 0 {
                let count = self.count_along(axis);
                (index[axis], number) = (number % count * self.step(axis), number / count);
            }
        }
    }

    /// Moves `index` along `axes` to the next tile, or from the last to the first.
    #[inline]
    pub(super) fn advance(&self, index: &mut [usize], axes: Range<usize>) {
        for axis in axes.rev() {
            index[axis] += self.step(axis);
            if index[axis] < self.shape[axis] {
                return;
            }
            index[axis] = 0;
        }
    }

    /// Visits the tiles along `axes` that have these `numbers`, going round again after the last. They
    /// are cut into `streams` equal parts, which give a tile each in turn.
    #[inline(always)]
    pub(super) fn walk(
        &self,
        axes: Range<usize>,
        numbers: Range<usize>,
        streams: usize,
        mut visit: impl FnMut(usize, &mut [usize]),
    ) {
        let (rank, each) = (self.rank(), if streams > 1 { numbers.len() / streams } else { 0 });
        let (mut few, mut many) = ([0; 8], Vec::new());
        let indices = few.get_mut(..streams * rank).unwrap_or_else(|| {
            many.resize(streams * rank, 0);
            &mut many
        });
        let start = |stream: usize| numbers.start + stream * each;
        for stream in usize::from(numbers.start == 0)..streams {
            self.seek(&mut indices[stream * rank..][..rank], axes.clone(), start(stream));
        }
        let (mut stream, mut turn) = (0, 0);
        for left in (0..numbers.len()).rev() {
            // The last part also takes what is left over.
            stream = if turn < each { stream } else { streams - 1 };
            let index = &mut indices[stream * rank..][..rank];
            visit(start(stream) + turn, index);
            if left == 0 {
                return;
            }
            self.advance(index, axes.clone());
            (stream, turn) = if stream + 1 == streams { (0, turn + 1) } else { (stream + 1, turn) };
        }
    }

    #[inline]
    fn count_along(&self, axis: usize) -> usize {
        let (len, step) = (self.shape[axis], self.step(axis));
        if step == len { 1 } else { len.div_ceil(step) }
    }

    #[inline]
    fn step(&self, axis: usize) -> usize {
        match axis {
            _ if axis == self.col_axis => self.width,
            _ if axis == self.row_axis => self.height,
            _ => 1,
        }
    }
}

/// The axis in a `set` along which `operand` moves least, and of equals the last.
#[inline(always)]
fn nearest(mut set: u64, operand: &Operand<'_>) -> Option<usize> {
    let mut found = None;
    while set != 0 {
        let axis = set.trailing_zeros() as usize;
        if found.is_none_or(|other| operand.distance(axis) <= operand.distance(other)) {
            found = Some(axis);
        }
        set &= set - 1;
    }
    found
}

/// Rounds a long side down, so that kernels have no tail to finish.
fn whole_vectors(len: usize) -> usize {
    match len {
        128.. => len & !63,
        32.. => len & !15,
        _ => len,
    }
}
