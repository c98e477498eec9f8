//! Reductions of a program's values.
//!
//! Each tile collapses along whichever of its two axes are reduced, and the tiles that belong to the
//! same outputs are combined in a [`tree`]. The tiles depend on the shape and strides alone, and the
//! tree does not change when threads share it, so neither do the result's bits.

mod tree;

use std::ops::Range;
use std::ptr::null;

use nd4j_api::DataType;
use nd4j_api::backend::{MapOp, Op, Program, ReduceOp, StepKind};
use smallvec::SmallVec;
use tree::Shelf;

use crate::kernels::{Columns, Copier, Partial, Plane, Reducer, Rows, Transfer, copier};
use crate::level::VectorLevel;
use crate::scratch::with_scratch;
use crate::threads::{for_each_range, for_each_task, task_count};
use crate::tile::{Evaluator, Grid, Operand, Tape, Tile};

/// The bytes in a tile that is read where it lies. A dense run this long takes one kernel call.
pub(crate) const LONG_TILE: usize = 256 << 10;

/// The same, for a tile that gives a result for each of its rows.
const TILE_OF_ROWS: usize = 64 << 10;

/// Rows shorter than this are slower to reduce than to transpose.
const SHORT_ROW: usize = 12;

/// The same, for a search for positions.
const SHORT_SEARCH: usize = 48;

/// The most rows that are added down a tile's columns, four at a time, before the tree takes over.
const MOST_ROWS: usize = 61;

/// The bytes in a row of partial results, which stay in the cache while rows stream past.
const WIDEST_ROW: usize = 16 << 10;

/// The bytes in a tile that is transposed.
const CROSSED_TILE: usize = 8 << 10;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a reduction of `program` by `how`, on the host.
pub(crate) unsafe fn run(
    op: &Op<'_>,
    how: ReduceOp,
    program: &Program,
    level: VectorLevel,
) -> Option<()> {
    let (steps, mut tape) = (program.steps(), Tape::new(level));
    // A last step that squares the one before it is left to the sum.
    let ends_squaring = steps[steps.len() - 1].kind() == StepKind::Apply(MapOp::Square)
        && steps[steps.len() - 1].args().eq([steps.len() - 2]);
    let squares = Reducer::of_squares(program.dtype(), level)
        .filter(|_| ends_squaring && how == ReduceOp::Sum);
    let reducer = squares.or_else(|| Reducer::new(how, program.dtype(), level))?;
    tape.record(program, steps.len() - usize::from(squares.is_some()), op.inputs())?;
    let (layout, output) = (op.inputs().first()?.layout(), Operand::writing(op.output()));
    let (shape, kept) = (layout.shape(), op.output().layout().rank());

    let finds = how.combiner().is_none();
    let mut order = SmallVec::<[isize; 8]>::from_elem(0, if finds { shape.len() } else { 0 });
    for axis in kept..order.len() {
        order[axis] = shape[axis + 1..].iter().product::<usize>() as isize;
    }
    let mut reduction = Reduction {
        tape: &tape,
        grid: orient(shape, kept, &tape, &reducer, finds)?,
        kept: 0..kept,
        reduced: kept..shape.len(),
        reducer,
        size: program.dtype().size(),
        order: finds.then_some(Operand { ptr: std::ptr::null_mut(), size: 0, strides: &order }),
        decisive: (program.dtype() == DataType::Bool && !finds).then_some(how == ReduceOp::Max),
        registers: true,
        looks_ahead: tape.should_look_ahead(layout.len()),
        output,
        store: copier(output.size, level),
    };
    reduction.fit();
    // SAFETY: the operands are those of a reduction, which the kernels were chosen for.
    unsafe { reduction.run(task_count(layout.len(), tape.picoseconds)) };
    Some(())
}

/// Chooses the tiles' axes, to suit the input that has the most elements of its own.
fn orient<'a>(
    shape: &'a [usize],
    kept: usize,
    tape: &Tape<'_>,
    reducer: &Reducer,
    finds: bool,
) -> Option<Grid<'a>> {
    let distinct = |operand: &Operand<'_>| -> usize {
        let axes = shape.iter().zip(operand.strides);
        axes.map(|(&len, &stride)| if stride == 0 { 1 } else { len }).product()
    };
    let lead = tape.operands().min_by_key(|operand| std::cmp::Reverse(distinct(operand)))?;
    let mut grid = Grid::new(shape, &lead, tape.operands());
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

struct Reduction<'a, 'op> {
    tape: &'a Tape<'op>,
    grid: Grid<'a>,
    kept: Range<usize>,
    reduced: Range<usize>,
    reducer: Reducer,
    /// The bytes in a value.
    size: usize,
    /// Where positions are sought, an operand whose offsets are the elements' positions.
    order: Option<Operand<'a>>,
    /// For `any` and `all`, the value after which a lone output need look no further.
    decisive: Option<bool>,
    /// Whether the evaluator needs any.
    registers: bool,
    /// Whether it fetches each tile while it computes the one before.
    looks_ahead: bool,
    output: Operand<'a>,
    store: Copier,
}

impl Reduction<'_, '_> {
    /// Whether a tile's rows are combined with each other, and whether its columns are.
    #[inline]
    fn collapses(&self) -> (bool, bool) {
        (self.reduced.contains(&self.grid.row_axis), self.reduced.contains(&self.grid.col_axis))
    }

    /// The rows and columns of outputs that a tile of this size adds to.
    #[inline]
    fn outputs(&self, height: usize, width: usize) -> (usize, usize) {
        let (rows, cols) = self.collapses();
        (if rows { 1 } else { height }, if cols { 1 } else { width })
    }

    /// Where both axes are treated alike, a tile is taken as one run, which must have no gaps.
    fn is_in_place(&self, operand: &Operand<'_>) -> bool {
        let (rows, cols) = self.collapses();
        match self.tape.copied() {
            Some(_) if rows == cols => self.grid.is_dense(operand),
            Some(_) => operand.stride(self.grid.col_axis) == 1 || self.grid.is_dense(operand),
            None => self.grid.has_rows(operand),
        }
    }

    /// Sizes the tiles.
    fn fit(&mut self) {
        let (rows, cols) = self.collapses();
        let downwards = rows && !cols;
        if self.tape.is_one_operand() {
            let is_one_run = rows || self.grid.len(self.grid.col_axis) * self.size >= TILE_OF_ROWS;
            let along = if is_one_run { LONG_TILE } else { TILE_OF_ROWS };
            self.grid.fit(if cols { along } else { WIDEST_ROW } / self.size);
            if downwards {
                self.grid.height = self.grid.len(self.grid.row_axis).min(MOST_ROWS);
            }
            self.registers = !self.tape.operands().all(|operand| self.is_in_place(&operand));
        }
        if self.registers {
            let roomy = self.grid.is_crossed || downwards;
            self.grid.fit(if roomy {
                CROSSED_TILE / self.tape.widest
            } else {
                self.tape.capacity()
            });
            if downwards {
                self.grid.height = self.grid.height.min(MOST_ROWS);
            }
        }
    }

    /// # Safety
    /// The inputs are readable, and the output is writable and apart from them.
    unsafe fn run(&self, tasks: usize) {
        let groups = self.grid.count(self.kept.clone());
        let tiles = self.grid.count(self.reduced.clone());
        if groups >= tasks || tiles == 1 {
            return for_each_range(groups, tasks, &|groups| {
                // SAFETY: the caller vouches for the operands, and no other task has these outputs.
                unsafe { self.totals(groups, 0..tiles, &|tile, total| self.write(tile, total)) }
            });
        }
        // There are too few groups of outputs to go round, so threads share each group's tree.
        let piece = (groups * tiles).div_ceil(tasks).next_power_of_two();
        let pieces = tiles.div_ceil(piece);
        self.with_shelf(groups * pieces, |totals| {
            for_each_task(groups * pieces, &|task| {
                let (group, start) = (task % groups, task / groups * piece);
                let tiles = start..tiles.min(start + piece);
                // SAFETY: the caller vouches for the inputs, and each task has its own place.
                unsafe { self.totals(group..group + 1, tiles, &|_, total| totals.set(task, total)) }
            });
            self.with_shelf(tree::depth(pieces), |stack| {
                let index = &mut self.grid.origin()[..];
                for group in 0..groups {
                    let (tile, mut task) = (self.grid.tile(index), group);
                    // SAFETY: every task has left its total, and the caller vouches for the output.
                    unsafe {
                        tree::combine(stack, pieces, self.lanes(tile), self.reducer.merge, |top| {
                            stack.set(top, totals.get(task));
                            task += groups;
                            false
                        });
                        self.write(tile, stack.get(0));
                    }
                    self.grid.advance(index, self.kept.clone());
                }
            });
        });
    }

    #[inline]
    fn lanes(&self, tile: Tile<'_>) -> usize {
        let (height, width) = self.outputs(tile.height, tile.width);
        height * width
    }

    /// Lends `body` room for `count` tiles' partial results.
    fn with_shelf(&self, count: usize, body: impl FnOnce(Shelf)) {
        let (height, width) = self.outputs(self.grid.height, self.grid.width);
        let bytes = |size: usize| (height * width * size).next_multiple_of(64);
        let values = bytes(self.size);
        let pitch = values + self.order.map_or(0, |_| bytes(size_of::<i64>()));
        with_scratch(count * pitch, |ptr| body(Shelf { ptr, values, pitch }));
    }

    /// For each of `groups` of outputs, hands `finish` the total of its `tiles`.
    ///
    /// # Safety
    /// The inputs are readable.
    unsafe fn totals(
        &self,
        groups: Range<usize>,
        tiles: Range<usize>,
        finish: &dyn Fn(Tile<'_>, Partial),
    ) {
        let (grid, in_place) = (&self.grid, |operand: &Operand<'_>| self.is_in_place(operand));
        self.with_shelf(tree::depth(tiles.len()), |stack| {
            Evaluator::with(self.tape, grid, self.registers, in_place, |evaluator| {
                if self.looks_ahead {
                    evaluator.look_ahead();
                }
                let index = &mut grid.origin()[..];
                grid.seek(index, self.kept.clone(), groups.start);
                for _ in groups {
                    grid.seek(index, self.reduced.clone(), tiles.start);
                    let lanes = self.lanes(grid.tile(index));
                    let decisive = self.decisive.filter(|_| lanes == 1).map(u8::from);
                    // SAFETY: the tiles are the grid's, and the shelf is measured for them.
                    unsafe {
                        tree::combine(stack, tiles.len(), lanes, self.reducer.merge, |top| {
                            let tile = grid.tile(index);
                            self.collapse(tile, evaluator.run(tile, None), stack.get(top));
                            grid.advance(index, self.reduced.clone());
                            decisive.is_some_and(|value| *stack.get(top).values == value)
                        });
                    }
                    finish(grid.tile(index), stack.get(0));
                    grid.advance(index, self.kept.clone());
                }
            });
        });
    }

    /// Reduces one tile's values.
    ///
    /// # Safety
    /// `from` is what the evaluator made of `tile`, and `to` is on a shelf.
    #[inline]
    unsafe fn collapse(&self, tile: Tile<'_>, from: Plane, to: Partial) {
        let (rows, cols) = self.collapses();
        let (height, width) =
            if rows == cols { (1, tile.height * tile.width) } else { (tile.height, tile.width) };
        let (first, step, across) = self.order.map_or((0, 0, 0), |order| {
            let stride = |axis| order.stride(axis) as i64;
            (
                order.offset(tile.index) as i64,
                stride(self.grid.row_axis),
                stride(self.grid.col_axis),
            )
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
                let (run, value) = (from.row(row, self.size), to.values.add(row * self.size));
                if self.order.is_none() {
                    (self.reducer.along)(width, value, run, null(), null());
                    continue;
                }
                let position = to.positions.add(row);
                (self.reducer.along)(width, position.cast(), run, null(), null());
                let found = *position as usize;
                value.copy_from_nonoverlapping(run.add(found * self.size), self.size);
                let (down, along) =
                    if rows { (found / tile.width, found % tile.width) } else { (0, found) };
                *position = first + down as i64 * step + along as i64 * across;
            }
        }
    }

    /// # Safety
    /// `total` holds the results for `tile`'s outputs, which are writable.
    unsafe fn write(&self, tile: Tile<'_>, total: Partial) {
        let (height, width) = self.outputs(tile.height, tile.width);
        let results = if self.order.is_some() { total.positions.cast() } else { total.values };
        let (to, from) = (self.grid.plane(&self.output, tile.index), Plane::dense(results, width));
        // SAFETY: the caller vouches for both sides.
        unsafe { (self.store)(&Transfer { to, from, height, width }) };
    }
}
