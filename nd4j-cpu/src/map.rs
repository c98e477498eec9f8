//! Elementwise programs.

use std::ops::Range;

use nd4j_api::backend::{Op, Program};

use crate::kernels::{Transfer, copier};
use crate::level::VectorLevel;
use crate::threads::{GRAIN, for_each_range, task_count};
use crate::tile::{Evaluator, Grid, Operand, Tape, Tile};

/// The bytes in a tile that is transposed, or only copied.
const COPIED_TILE: usize = 16 << 10;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a map of `program`, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, program: &Program, level: VectorLevel) -> Option<()> {
    let mut tape = Tape::new(level);
    tape.record(program, op.inputs())?;
    let (output, layout) = (Operand::writing(op.output()), op.output().layout());
    let mut grid = Grid::new(layout.shape(), &output, tape.operands());
    let picoseconds = tape.picoseconds + 20 * output.size;
    let tasks = task_count(layout.len(), picoseconds);
    let (axes, store) = (0..layout.rank(), copier(output.size, level));

    if let Some(source) = tape.copied() {
        if source.ptr == output.ptr {
            return Some(());
        }
        grid.fit(COPIED_TILE / output.size);
        for_each_range(grid.count(axes.clone()), tasks, &|tiles| {
            walk(&grid, axes.clone(), tiles, |Tile { index, height, width }| {
                let (to, from) = (grid.plane(&output, index), grid.plane(&source, index));
                // SAFETY: a source that is not the output is apart from it, and no other task has this tile.
                unsafe { store(&Transfer { to, from, height, width }) };
            });
        });
        return Some(());
    }

    // One call on operands that stay where they are needs no registers, so its tiles can be long.
    let mut registers = true;
    if tape.is_one_call() && !grid.is_crossed {
        grid.fit(if tasks == 1 { layout.len() } else { (GRAIN / picoseconds).max(64) });
        registers = !tape.operands().chain([output]).all(|operand| grid.has_rows(&operand));
    }
    if registers {
        grid.fit(if grid.is_crossed { COPIED_TILE / tape.widest } else { tape.capacity() });
    }
    let direct = grid.has_rows(&output);
    for_each_range(grid.count(axes.clone()), tasks, &|tiles| {
        let in_place = |operand: &Operand<'_>| grid.has_rows(operand);
        Evaluator::with(&tape, &grid, registers, in_place, |evaluator| {
            walk(&grid, axes.clone(), tiles, |tile| {
                let to = grid.plane(&output, tile.index);
                // SAFETY: each input is the output or is apart from it, and no other task has this tile.
                unsafe {
                    let from = evaluator.run(tile, direct.then_some(to));
                    if !direct {
                        store(&Transfer { to, from, height: tile.height, width: tile.width });
                    }
                }
            });
        });
    });
    Some(())
}

#[inline]
fn walk(grid: &Grid<'_>, axes: Range<usize>, tiles: Range<usize>, mut visit: impl FnMut(Tile<'_>)) {
    let index = &mut grid.origin()[..];
    grid.seek(index, axes.clone(), tiles.start);
    for _ in tiles {
        visit(grid.tile(index));
        grid.advance(index, axes.clone());
    }
}
