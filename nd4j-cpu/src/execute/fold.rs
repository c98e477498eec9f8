//! How the tiles of a reduction are combined.
//!
//! Each tile collapses along whichever of its two axes are reduced, and the tiles that belong to the
//! same outputs are combined in a [`tree`]. The tiles depend on the shape and strides alone, so their
//! sizes are constants, and the tree does not change when threads share it. So the result's bits
//! depend on neither the threads nor the caches.

use std::ptr::null;

use nd4j_api::DataType;
use nd4j_api::backend::{MapOp, Op, OpKind, Program, ReduceOp, Step, StepKind};

use super::{Bound, Cut, Grid, Share, Shelf, Sink, Stage, Tile, tree};
use crate::kernels::{Columns, Copier, Partial, Plane, Reducer, Rows, Transfer};
use crate::machine::Machine;
use crate::scratch::with_scratch;
use crate::walk::{Operand, PerAxis};

/// The bytes in a tile that is read where it lies. A dense run this long takes one kernel call.
const LONG_TILE: usize = 256 << 10;

/// The same, for a tile that gives a result for each of its rows.
const TILE_OF_ROWS: usize = 64 << 10;

/// Rows shorter than this are slower to reduce than to transpose.
const SHORT_ROW: usize = 12;

/// The same, for a search for positions.
const SHORT_SEARCH: usize = 48;

/// The most rows that are added down a tile's columns, four at a time, before the tree takes over.
pub(super) const MOST_ROWS: usize = 61;

/// The bytes in a row of partial results, which stay in the cache while rows stream past.
const WIDEST_ROW: usize = 16 << 10;

/// The bytes in a tile that is transposed.
const CROSSED_TILE: usize = 8 << 10;

/// The bytes in a tile that is computed.
const COMPUTED_TILE: usize = 4 << 10;

/// The rows that a computed tile is given when it is added down its columns, however wide it is. With one,
/// merging the tiles made `nanmean` of 4,096 columns twice as slow.
const LEAST_ROWS: usize = 9;

/// It gets fewer where the values of all its steps would take more bytes than this.
const ALL_STEPS: usize = 1 << 20;

/// Chooses the tiles' axes, to suit the input that has the most elements of its own.
#[inline]
fn orient<'a>(
    shape: &'a [usize],
    kept: usize,
    inputs: &[Operand<'_>],
    reducer: &Reducer,
    finds: bool,
) -> Option<Grid<'a>> {
    let distinct = |operand: &Operand<'_>| -> usize {
        let axes = shape.iter().zip(operand.strides);
        axes.map(|(&len, &stride)| if stride == 0 { 1 } else { len }).product()
    };
    let lead = inputs.iter().min_by_key(|operand| std::cmp::Reverse(distinct(operand)))?;
    let mut grid = Grid::new(shape, lead, inputs.iter());
    let (row, col) = (grid.row_axis, grid.col_axis);
    let reduced = kept..shape.len();
    let is_narrow = reducer.narrow.is_some() && Rows::WIDTHS.contains(&grid.len(col));
    let turn = match (reduced.contains(&row), reduced.contains(&col)) {
        // The first of equal values must come first in the tile.
        (true, true) => finds && row > col,
        (false, false) => false,
        (false, true) if is_narrow && lead.stride(row) == grid.len(col) as isize => false,
        (false, true) if finds => grid.len(col) < SHORT_SEARCH && grid.len(row) >= SHORT_SEARCH,
        _ => grid.len(col) < SHORT_ROW && grid.len(row) >= 2 * SHORT_ROW,
    };
    if turn {
        grid.transpose();
    }
    Some(grid)
}

/// The sink of a reduction.
pub(super) struct Fold<'a> {
    reducer: &'a Reducer,
    kept: usize,
    /// Whether a tile's rows are combined with each other, and whether its columns are.
    collapses: (bool, bool),
    /// The bytes in a value, and in a total of some.
    sizes: (usize, usize),
    /// Where positions are sought, how many positions a step along each axis passes.
    order: Option<PerAxis<isize>>,
    /// For `any` and `all`, the value after which a lone output need look no further.
    decisive: Option<u8>,
    /// How many come before the values are combined: 1 if nothing is computed.
    steps: usize,
    output: Operand<'a>,
    store: Copier,
}

impl<'a> Fold<'a> {
    /// Also gives the grid, whose tiles are not yet sized, and the steps that come before the combining.
    #[inline(always)]
    pub(super) fn new(
        op: &'a Op<'_>,
        program: &'a Program,
        inputs: &[Operand<'_>],
        machine: &Machine,
    ) -> Option<(Self, Grid<'a>, &'a [Step])> {
        let (kernels, steps, dtype) = (machine.kernels, program.steps(), program.dtype());
        let how = if let OpKind::Reduce { op, .. } = op.kind() { Some(op) } else { None };
        // A last step that squares the one before it is left to the sum.
        let ends_squaring = steps[steps.len() - 1].kind() == StepKind::Apply(MapOp::Square)
            && steps[steps.len() - 1].args().eq([steps.len() - 2]);
        let squares = kernels.squares[dtype as usize].as_ref();
        let squares = squares.filter(|_| ends_squaring && how == Some(ReduceOp::Sum));
        let reducer =
            squares.or(how.map_or(Some(&kernels.count), |how| kernels.reducer(how, dtype)))?;
        let steps = &steps[..steps.len() - usize::from(squares.is_some())];

        let (layout, output) = (op.inputs().first()?.layout(), Operand::writing(op.output()));
        let (shape, kept) = (layout.shape(), op.output().layout().rank());
        let finds = how.is_some_and(|how| how.combiner().is_none());
        let step = |axis| {
            if axis < kept { 0 } else { shape[axis + 1..].iter().product::<usize>() as isize }
        };
        let grid = orient(shape, kept, inputs, reducer, finds)?;
        let is_reduced = |axis| (kept..shape.len()).contains(&axis);
        let fold = Self {
            reducer,
            kept,
            collapses: (is_reduced(grid.row_axis), is_reduced(grid.col_axis)),
            sizes: (dtype.size(), if finds { dtype.size() } else { output.size }),
            order: finds.then(|| (0..shape.len()).map(step).collect()),
            decisive: how
                .filter(|_| dtype == DataType::Bool && !finds)
                .map(|how| (how == ReduceOp::Max).into()),
            steps: steps.len(),
            output,
            store: kernels.copier(output.size),
        };
        Some((fold, grid, steps))
    }

    /// How `len` elements are cut.
    #[inline(always)]
    pub(super) fn cut(&self, mut grid: Grid<'a>, bound: &Bound<'_>, len: usize) -> Cut<'a> {
        let (has_registers, looks_ahead) =
            (self.fit(&mut grid, bound), bound.should_look_ahead(len));
        Cut { grid, cost: bound.tape.cost, kept: self.kept, has_registers, looks_ahead, streams: 1 }
    }

    /// Sizes the tiles, and says whether they need registers. Compiling the tape changes neither.
    #[inline]
    fn fit(&self, grid: &mut Grid<'_>, &Bound { tape, inputs, .. }: &Bound<'_>) -> bool {
        let ((rows, cols), (size, _)) = (self.collapses, self.sizes);
        let downwards = rows && !cols;
        if self.steps == 1 {
            let is_one_run = rows || grid.len(grid.col_axis) * size >= TILE_OF_ROWS;
            let along = if is_one_run { LONG_TILE } else { TILE_OF_ROWS };
            grid.fit(if cols { along } else { WIDEST_ROW } >> size.ilog2());
            if downwards {
                grid.height = grid.len(grid.row_axis).min(MOST_ROWS);
            }
            if inputs.iter().all(|operand| self.reads_in_place(grid, operand)) {
                return false;
            }
        }
        let is_roomy = grid.is_crossed || downwards;
        grid.fit(if is_roomy { CROSSED_TILE } else { COMPUTED_TILE } >> tape.widest.ilog2());
        if downwards {
            let room = ALL_STEPS / (self.steps * tape.widest * grid.width);
            let least = room.min(LEAST_ROWS).min(grid.len(grid.row_axis));
            grid.height = grid.height.max(least).min(MOST_ROWS);
        }
        true
    }

    /// The rows and columns of outputs that a tile of this size adds to.
    #[inline]
    fn outputs(&self, height: usize, width: usize) -> (usize, usize) {
        let (rows, cols) = self.collapses;
        (if rows { 1 } else { height }, if cols { 1 } else { width })
    }

    #[inline]
    fn lanes(&self, tile: Tile<'_>) -> usize {
        let (height, width) = self.outputs(tile.height, tile.width);
        height * width
    }

    /// Lends `body` room for `count` tiles' partial results.
    #[inline]
    fn with_shelf(&self, grid: &Grid<'_>, count: usize, body: impl FnOnce(Shelf)) {
        let (height, width) = self.outputs(grid.height, grid.width);
        let bytes = |size: usize| (height * width * size).next_multiple_of(64);
        let values = bytes(self.sizes.1);
        let pitch = values + if self.order.is_some() { bytes(size_of::<i64>()) } else { 0 };
        with_scratch(count * pitch, |ptr| body(Shelf { ptr, values, pitch }));
    }

    /// The outputs of `tile`, if they can take its results as a shelf would.
    #[inline]
    fn destination(&self, grid: &Grid<'_>, tile: Tile<'_>) -> Option<Partial> {
        let ((height, width), to) =
            (self.outputs(tile.height, tile.width), grid.plane(&self.output, tile.index));
        let is_dense =
            (width == 1 || to.col_stride == 1) && (height == 1 || to.row_stride == width as isize);
        (is_dense && self.order.is_none())
            .then_some(Partial { values: to.ptr, positions: std::ptr::null_mut() })
    }

    /// Reduces one tile's values.
    ///
    /// # Safety
    /// `from` is what the stage made of `tile`, and `to` is on a shelf or is the tile's destination.
    #[inline]
    unsafe fn collapse(&self, grid: &Grid<'_>, tile: Tile<'_>, from: Plane, to: Partial) {
        let ((rows, cols), (size, total_size)) = (self.collapses, self.sizes);
        let (height, width) =
            if rows == cols { (1, tile.height * tile.width) } else { (tile.height, tile.width) };
        let (first, step, across) = self.order.as_deref().map_or((0, 0, 0), |strides| {
            let order = Operand { ptr: std::ptr::null_mut(), size: 0, strides };
            let [step, across] =
                [grid.row_axis, grid.col_axis].map(|axis| order.stride(axis) as i64);
            (order.offset(tile.index) as i64, step, across)
        });
        // SAFETY: `from` has `height` dense rows of `width` values, and `to` has room for their results.
        unsafe {
            if !cols {
                return (self.reducer.down)(&Columns { to, from, height, width, first, step });
            }
            if let Some(narrow) = self.reducer.narrow
                && Rows::WIDTHS.contains(&width)
                && from.row_stride == width as isize
            {
                return narrow(&Rows { to: to.values, from: from.ptr, height, width });
            }
            for row in 0..height {
                let (run, value) = (from.row(row, size), to.values.add(row * total_size));
                if self.order.is_none() {
                    (self.reducer.along)(width, value, run, null(), null());
                    continue;
                }
                let position = to.positions.add(row);
                (self.reducer.along)(width, position.cast(), run, null(), null());
                let found = *position as usize;
                value.copy_from_nonoverlapping(run.add(found * size), size);
                let (down, along) =
                    if rows { (found / tile.width, found % tile.width) } else { (0, found) };
                *position = first + down as i64 * step + along as i64 * across;
            }
        }
    }

    /// # Safety
    /// `total` holds the results for `tile`'s outputs, which are writable.
    #[inline]
    unsafe fn write(&self, grid: &Grid<'_>, tile: Tile<'_>, total: Partial) {
        let (height, width) = self.outputs(tile.height, tile.width);
        let results = if self.order.is_some() { total.positions.cast() } else { total.values };
        let (to, from) = (grid.plane(&self.output, tile.index), Plane::dense(results, width));
        // SAFETY: the caller vouches for both sides.
        unsafe { (self.store)(&Transfer { to, from, height, width }) };
    }
}

impl Sink for Fold<'_> {
    /// Where both axes are treated alike, a tile is taken as one run, which must have no gaps.
    #[inline]
    fn reads_in_place(&self, grid: &Grid<'_>, operand: &Operand<'_>) -> bool {
        match self.collapses {
            _ if self.steps > 1 => grid.has_rows(operand),
            (rows, cols) if rows == cols => grid.is_dense(operand),
            _ => operand.stride(grid.col_axis) == 1 || grid.is_dense(operand),
        }
    }

    #[inline]
    unsafe fn take(
        &self,
        stage: &mut Stage<'_>,
        index: &mut [usize],
        Share { tiles, aside }: Share,
    ) {
        let (grid, reduced) = (stage.grid, self.kept..index.len());
        grid.seek(index, reduced.clone(), tiles.start);
        let lanes = self.lanes(grid.tile(index));
        let decisive = self.decisive.filter(|_| lanes == 1);
        let direct = self
            .destination(grid, grid.tile(index))
            .filter(|_| tiles.len() == 1 && aside.is_none());
        // SAFETY: the tiles are the grid's, the shelf is measured for them, and the caller vouches
        // for the destination.
        self.with_shelf(grid, tree::depth(tiles.len()), |stack| unsafe {
            tree::combine(stack, tiles.len(), lanes, self.reducer.merge, |top| {
                let tile = grid.tile(index);
                stage.run(tile, &[], false);
                self.collapse(grid, tile, stage.result(0, tile), direct.unwrap_or(stack.get(top)));
                grid.advance(index, reduced.clone());
                decisive.is_some_and(|value| *stack.get(top).values == value)
            });
            match aside {
                Some((totals, place)) => totals.set(place, stack.get(0)),
                None if direct.is_some() => {}
                None => self.write(grid, grid.tile(index), stack.get(0)),
            }
        });
    }

    unsafe fn join(&self, grid: &Grid<'_>, pieces: usize, work: impl FnOnce(Shelf)) {
        let groups = grid.count(0..self.kept);
        self.with_shelf(grid, groups * pieces, |totals| {
            work(totals);
            self.with_shelf(grid, tree::depth(pieces), |stack| {
                // SAFETY: every piece has left its total, and the caller vouches for the output.
                grid.walk(0..self.kept, 0..groups, 1, |mut place, index| unsafe {
                    let tile = grid.tile(index);
                    tree::combine(stack, pieces, self.lanes(tile), self.reducer.merge, |top| {
                        stack.set(top, totals.get(place));
                        place += groups;
                        false
                    });
                    self.write(grid, tile, stack.get(0));
                });
            });
        });
    }
}
