//! Reductions over runs of the first axis.
//!
//! A tile takes as many whole segments as it has room for, and a longer one is cut from its own start.
//! So a result's bits depend on its own segment alone.

use std::ops::Range;
use std::ptr::null;

use nd4j_api::backend::{Op, Program, ReduceOp};

use super::stage::{Constant, constant};
use super::tape::Recipe;
use super::{Bound, Cut, Entry, Grid, Shelf, Stage, Tile, fold, reading, tree};
use crate::kernels::{Columns, Copier, Partial, Plane, Reducer, Runs, Transfer};
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::threads::for_each_range;
use crate::walk::{Operand, PerAxis};

/// The bytes in a tile. It orders sums.
const TILE: usize = 8 << 10;

/// The most segments whose results wait for one copy to the output.
const BATCH: usize = 256;

struct Segments<'a> {
    /// They ascend, and are within the first axis.
    offsets: &'a [i64],
    reducer: &'a Reducer,
    runs: unsafe fn(&Runs),
    /// The result for an empty segment.
    empty: Constant,
    output: Operand<'a>,
    copy: Copier,
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a reduction of `program` over segments with these `offsets`, on the host.
pub(crate) unsafe fn run(
    op: &Op<'_>,
    (how, offsets): (ReduceOp, &[i64]),
    program: &Program,
    machine: &Machine,
) -> Option<()> {
    let (inputs, output) = (reading(op.inputs()), Operand::writing(op.output()));
    let (layout, steps) = (op.inputs()[0].layout(), program.steps());
    let (shape, last) = (layout.shape(), layout.rank() - 1);
    // Where each segment has one result, its values lie along a row. Otherwise each column has its own.
    let mut grid = match layout.len() == shape[0] {
        true => Grid::spanning(shape, shape.len(), 0),
        false => Grid::spanning(shape, 0, last),
    };
    let recipe = Recipe { steps, results: &[steps.len() - 1], repeated: grid.repeated(&inputs) };
    let entry = Entry::find(recipe, machine)?;
    let tape = entry.tape(layout.len(), program.constants(), machine);
    let bound = Bound { tape, machine, inputs: &inputs, constants: program.constants() };
    let capacity = TILE / tape.widest;
    grid.width = grid.len(grid.col_axis).min(capacity);
    grid.height = grid.len(grid.row_axis).min(capacity / grid.width).min(fold::MOST_ROWS);

    let (reducer, mut empty) = (machine.kernels.reducer(how, program.dtype())?, [0; 2]);
    // SAFETY: it is this function's own.
    unsafe { constant(&raw mut empty, (how == ReduceOp::Product).into(), program.dtype()) };
    let copy = machine.kernels.copier(output.size);
    let segments = Segments { offsets, reducer, runs: reducer.runs?, empty, output, copy };
    let cut = Cut { grid, cost: 0, kept: 0, has_registers: true, looks_ahead: false, streams: 1 };

    // Each task has its share of the rows, in which a segment counts as one more.
    let (count, first) = (offsets.len() - 1, offsets[0]);
    let place = |segment: usize| (offsets[segment] - first) as usize + segment;
    let each = (layout.len() / shape[0]).saturating_mul(tape.cost + cost::SEGMENT);
    for_each_range(place(count), machine.tasks(place(count), each), &|places| {
        let [start, end] =
            [places.start, places.end].map(|it| first_at(count, |at| place(at) >= it));
        let is_dense = |it: &Operand<'_>| it.stride(grid.col_axis) == 1 || grid.width == 1;
        // SAFETY: the operands are this operation's, and no other task has these segments.
        Stage::with(&bound, &cut, is_dense, |stage| unsafe {
            let mut index = PerAxis::from_elem(0, shape.len());
            for _ in 0..grid.count(1..shape.len()) {
                segments.reduce(stage, &mut index, start..end);
                grid.advance(&mut index, 1..shape.len());
            }
        });
    });
    Some(())
}

/// The first of `0..len` from which on `holds` does, or else `len`.
fn first_at(len: usize, holds: impl Fn(usize) -> bool) -> usize {
    let mut range = 0..len;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}

impl Segments<'_> {
    /// Reduces the `segments`, at the tile of the other axes that `index` names.
    ///
    /// # Safety
    /// The stage is for these operands, and nothing else writes these segments' results.
    unsafe fn reduce(
        &self,
        stage: &mut Stage<'_>,
        index: &mut [usize],
        mut segments: Range<usize>,
    ) {
        index[0] = 0;
        let (grid, size) = (stage.grid, self.output.size);
        let is_along = grid.col_axis == 0;
        let (room, lanes) =
            if is_along { (grid.width, 1) } else { (grid.height, grid.tile(index).width) };
        let pitch = (lanes * size).next_multiple_of(64);
        let most = if is_along { BATCH } else { 1 };
        let places = tree::depth(grid.len(0).div_ceil(room));
        // SAFETY: each tile is within the first axis and no larger than the grid's. The scratch has room
        // for a batch of results, or for the tree of the longest segment.
        with_scratch((places * pitch).max(most * size), |ptr: *mut u8| unsafe {
            let stack = Shelf { ptr, values: pitch, pitch };
            let mut values = |index: &mut [usize], rows: Range<usize>| {
                index[0] = rows.start;
                let (height, width) = if is_along { (1, rows.len()) } else { (rows.len(), lanes) };
                let tile = Tile { index, height, width };
                stage.run(tile, &[], false);
                stage.result(0, tile)
            };
            while !segments.is_empty() {
                let offsets = &self.offsets[segments.start..=segments.end];
                let start = offsets[0] as usize;
                // Whole segments that fit a tile together.
                let fitting =
                    |ends: &[i64]| ends.partition_point(|&end| end as usize - start <= room);
                let batch = fitting(&offsets[1..offsets.len().min(BATCH + 1)]);
                let end = offsets[batch.max(1)] as usize;
                if batch == 0 {
                    let mut starts = (start..end).step_by(room);
                    tree::combine(stack, starts.len(), lanes, self.reducer.merge, |top| {
                        let rows = starts.next().map_or(0..0, |it| it..end.min(it + room));
                        let len = rows.len();
                        self.collapse(values(index, rows), len, lanes, is_along, stack.get(top));
                        false
                    });
                    self.write(grid, index, segments.start, Plane::dense(ptr, lanes), (1, lanes));
                } else if start == end {
                    self.write(grid, index, segments.start, self.nothing(), (batch, lanes));
                } else if is_along {
                    let (from, offsets) = (values(index, start..end).ptr, &offsets[..=batch]);
                    let (empty, along) = ((&raw const self.empty).cast(), self.reducer.along);
                    (self.runs)(&Runs { to: ptr, from, offsets, empty, along });
                    self.write(grid, index, segments.start, Plane::dense(ptr, 1), (batch, 1));
                } else {
                    let all = values(index, start..end);
                    for (segment, ends) in (segments.start..).zip(offsets[..=batch].windows(2)) {
                        let from = Plane { ptr: all.row(ends[0] as usize - start, size), ..all };
                        let total = match (ends[1] - ends[0]) as usize {
                            0 => self.nothing(),
                            len => {
                                self.collapse(from, len, lanes, false, stack.get(0));
                                Plane::dense(ptr, lanes)
                            }
                        };
                        self.write(grid, index, segment, total, (1, lanes));
                    }
                }
                segments.start += batch.max(1);
            }
        });
    }

    /// The results of empty segments.
    fn nothing(&self) -> Plane {
        Plane { ptr: (&raw const self.empty).cast_mut().cast(), row_stride: 0, col_stride: 0 }
    }

    /// # Safety
    /// `from` has `len` values along a row, or else so many rows of `width`. `to` has room for their results.
    unsafe fn collapse(&self, from: Plane, len: usize, width: usize, is_along: bool, to: Partial) {
        // SAFETY: the caller vouches for both sides.
        unsafe {
            match is_along {
                true => (self.reducer.along)(len, to.values, from.ptr, null(), null()),
                false => (self.reducer.down)(&Columns {
                    to,
                    from,
                    height: len,
                    width,
                    first: 0,
                    step: 0,
                }),
            }
        }
    }

    /// # Safety
    /// `from` has a row of results for each of `height` segments from `first` on, which are this task's.
    unsafe fn write(
        &self,
        grid: &Grid<'_>,
        index: &mut [usize],
        first: usize,
        from: Plane,
        (height, width): (usize, usize),
    ) {
        index[0] = first;
        let to = Plane { row_stride: self.output.stride(0), ..grid.plane(&self.output, index) };
        // SAFETY: the caller vouches for both sides.
        unsafe { (self.copy)(&Transfer { to, from, height, width }) };
    }
}
