//! The executor of maps and reductions.
//!
//! A [`Tape`] is the program as a list of kernel calls, and a [`Grid`] cuts two of the axes into
//! tiles. A [`Stage`] plays the tape over one tile, with its values in scratch memory that stays in
//! the first-level cache. A [`Sink`] then takes them: a [`Store`] writes them, and a [`Fold`] combines
//! them. [`execute`] is all of that in order.

mod fold;
mod grid;
mod stage;
mod store;
mod tape;
mod tree;

use std::ops::Range;

use fold::Fold;
use grid::{Grid, Tile};
use nd4j_api::backend::{Op, Program};
use stage::Stage;
use store::Store;
use tape::Tape;
use tree::Shelf;

use crate::machine::Machine;
use crate::threads::for_each_range;
use crate::walk::Operand;

/// How the work is cut, which the sink decides from the shape and the strides.
struct Cut<'a> {
    grid: Grid<'a>,
    /// That of one element.
    cost: usize,
    /// How many of the first axes the output has. A group is the tiles along the others.
    kept: usize,
    /// Whether any value needs scratch memory.
    has_registers: bool,
    /// Whether each tile is fetched while the one before is computed.
    looks_ahead: bool,
    /// How many distant parts of its share a thread takes in turn.
    streams: usize,
}

/// Some tiles of a group.
struct Share {
    tiles: Range<usize>,
    /// Where their total goes, if not to the output.
    aside: Option<(Shelf, usize)>,
}

/// Where the values of the tiles go.
trait Sink: Sync {
    /// Whether kernels can read `operand` where it is. Otherwise each of its tiles is staged.
    fn reads_in_place(&self, grid: &Grid<'_>, operand: &Operand<'_>) -> bool;

    /// Takes a share of the group at `index`, which may move along the axes that are not kept.
    ///
    /// # Safety
    /// The operands are valid over the grid, and nothing else is writing this destination.
    unsafe fn take(&self, stage: &mut Stage<'_>, index: &mut [usize], share: Share);

    /// Is called by each thread after the last of its tiles.
    fn end_share(&self) {}

    /// Lends `work` a place for each of `pieces` totals of every group, then writes their totals.
    ///
    /// # Safety
    /// `work` fills every place, and the output is writable.
    unsafe fn join(&self, _grid: &Grid<'_>, _pieces: usize, _work: impl FnOnce(Shelf)) {
        unreachable!("a group of one tile is never shared")
    }
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a map of `program`, on the host.
pub(crate) unsafe fn map(op: &Op<'_>, program: &Program, machine: &Machine) -> Option<()> {
    let (mut tape, output) = (Tape::new(machine), Operand::writing(op.output()));
    tape.record(program, program.steps().len(), op.inputs())?;
    if tape.copied().is_none_or(|source| source.ptr != output.ptr) {
        let (store, cut) = Store::new(op.output().layout(), output, &tape);
        // SAFETY: the operands are a map's, and the cut is the store's own.
        unsafe { execute(&tape, &cut, op.output().layout().len(), &store) };
    }
    Some(())
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a reduction or a count of `program`, on the host.
pub(crate) unsafe fn reduce(op: &Op<'_>, program: &Program, machine: &Machine) -> Option<()> {
    let mut tape = Tape::new(machine);
    let (fold, cut) = Fold::new(op, program, &mut tape)?;
    // SAFETY: the operands are a reduction's, and the cut is the fold's own.
    unsafe { execute(&tape, &cut, op.inputs()[0].layout().len(), &fold) };
    Some(())
}

/// Runs `tape` over `len` elements, into `sink`.
///
/// # Safety
/// The tape's inputs and the sink's output are valid over the grid, which was cut for this sink.
#[inline(always)]
unsafe fn execute(tape: &Tape<'_>, cut: &Cut<'_>, len: usize, sink: &impl Sink) {
    let Cut { grid, kept, .. } = cut;
    let (groups, tiles) = match len <= grid.height * grid.width {
        true => (1, 1),
        false => (grid.count(0..*kept), grid.count(*kept..grid.rank())),
    };
    let tasks = tape.machine.tasks(len, cut.cost);
    // Where there are too few groups to go round, each is cut into pieces. Their length is a power
    // of two, so that the tiles are combined in the same tree.
    let (piece, pieces) = if groups >= tasks {
        (tiles, 1)
    } else {
        let piece = (groups * tiles).div_ceil(tasks).next_power_of_two();
        (piece, tiles.div_ceil(piece))
    };
    let share_out = |aside: Option<Shelf>| {
        for_each_range(groups * pieces, tasks, &|numbers| {
            Stage::with(tape, cut, sink, |stage| {
                grid.walk(0..*kept, numbers, cut.streams, |number, index| {
                    let start = if pieces > 1 { number / groups * piece } else { 0 };
                    let (tiles, aside) = (start..tiles.min(start + piece), aside.zip(Some(number)));
                    // SAFETY: the caller vouches for the operands, and each number is visited once.
                    unsafe { sink.take(stage, index, Share { tiles, aside }) };
                });
            });
            sink.end_share();
        });
    };
    match pieces {
        1 => share_out(None),
        // SAFETY: each piece of each group leaves its total, and the caller vouches for the output.
        _ => unsafe { sink.join(grid, pieces, |totals| share_out(Some(totals))) },
    }
}
