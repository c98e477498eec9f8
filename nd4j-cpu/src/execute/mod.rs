//! The executor of maps and reductions.
//!
//! A [`Tape`] is the program as a list of calls, of kernels or of compiled loops, and a [`Grid`] cuts
//! two of the axes into tiles. A [`Stage`] plays the tape over one tile, with its values in scratch memory
//! that stays in the first-level cache. A [`Sink`] then takes them: a [`Store`] writes them, and a [`Fold`]
//! combines them. [`execute`] is all of that in order.

mod fold;
mod grid;
mod library;
pub(crate) mod segments;
mod stage;
mod store;
mod stretch;
pub(crate) mod tally;
mod tape;
#[cfg(all(test, unix, target_arch = "x86_64"))]
mod tests;
pub(crate) mod tiny;
mod tree;

use std::ops::Range;

use fold::Fold;
use grid::{Grid, Tile};
use library::Entry;

use nd4j_api::backend::{Input, Op, Program};
use nd4j_api::buffer::Scalar;
use smallvec::SmallVec;
use stage::Stage;
use store::Store;
use tape::{Origin, Recipe, Tape};
use tree::Shelf;

use crate::machine::Machine;
use crate::threads::for_each_range;
use crate::walk::Operand;

/// A tape, with what it is to be played on.
struct Bound<'a> {
    tape: &'a Tape,
    machine: &'a Machine,
    inputs: &'a [Operand<'a>],
    constants: &'a [Scalar],
}

impl Bound<'_> {
    /// The inputs of which every element is read.
    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = &Operand<'_>> {
        self.tape.values[..self.tape.sources].iter().filter_map(|value| match value.origin {
            Origin::Input(input) if !value.is_repeated => Some(&self.inputs[input]),
            _ => None,
        })
    }

    /// Whether `len` elements of the inputs would come from memory, and some call takes long enough
    /// for the next tile to arrive meanwhile.
    #[inline]
    fn should_look_ahead(&self, len: usize) -> bool {
        len.saturating_mul(self.tape.read) >= self.machine.uncached()
            && self.tape.calls.iter().any(|call| call.is_slow)
    }
}

#[inline(always)]
fn reading<'a>(inputs: &'a [Input<'_>]) -> SmallVec<[Operand<'a>; 16]> {
    let mut all = SmallVec::new();
    inputs.iter().for_each(|input| all.push(Operand::reading(input)));
    all
}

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

/// Writes the whole of each output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a map of `program` on the host, with an output for each of the steps in `results`.
#[inline]
pub(crate) unsafe fn map(
    op: &Op<'_>,
    program: &Program,
    results: &[usize],
    machine: &Machine,
) -> Option<()> {
    let (inputs, layout, steps) = (reading(op.inputs()), op.output().layout(), program.steps());
    let outputs: SmallVec<[_; 4]> = op.outputs().map(Operand::writing).collect();
    if let ([input], [output], 1) = (&inputs[..], &outputs[..], steps.len())
        && input.ptr == output.ptr
    {
        return Some(());
    }
    let grid = Grid::new(layout.shape(), &outputs[0], inputs.iter().chain(&outputs[1..]));
    let entry = Entry::find(Recipe { steps, results, repeated: grid.repeated(&inputs) }, machine)?;
    let tape = entry.tape(layout.len(), program.constants(), machine);
    let bound = Bound { tape, machine, inputs: &inputs, constants: program.constants() };
    let (store, cut) = Store::new(layout, &outputs, grid, &bound);
    // SAFETY: the operands are a map's, and the cut is the store's own.
    unsafe { execute(&bound, &cut, layout.len(), &store) };
    Some(())
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a reduction or a count of `program`, on the host.
pub(crate) unsafe fn reduce(op: &Op<'_>, program: &Program, machine: &Machine) -> Option<()> {
    let (inputs, len) = (reading(op.inputs()), op.inputs().first()?.layout().len());
    let (fold, grid, steps) = Fold::new(op, program, &inputs, machine)?;
    let recipe = Recipe { steps, results: &[steps.len() - 1], repeated: grid.repeated(&inputs) };
    let entry = Entry::find(recipe, machine)?;
    let tape = entry.tape(len, program.constants(), machine);
    let bound = Bound { tape, machine, inputs: &inputs, constants: program.constants() };
    // SAFETY: the operands are a reduction's, and the cut is the fold's own.
    unsafe { execute(&bound, &fold.cut(grid, &bound, len), len, &fold) };
    Some(())
}

/// Runs a tape over `len` elements, into `sink`.
///
/// # Safety
/// The tape's inputs and the sink's outputs are valid over the grid, which was cut for this sink.
#[inline(always)]
unsafe fn execute(bound: &Bound<'_>, cut: &Cut<'_>, len: usize, sink: &impl Sink) {
    let Cut { grid, kept, .. } = cut;
    let (groups, tiles) = match len <= grid.height * grid.width {
        true => (1, 1),
        false => (grid.count(0..*kept), grid.count(*kept..grid.rank())),
    };
    let tasks = bound.machine.tasks(len, cut.cost);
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
            Stage::with(
                bound,
                cut,
                |input| sink.reads_in_place(grid, input),
                |stage| {
                    grid.walk(0..*kept, numbers, cut.streams, |number, index| {
                        let start = if pieces > 1 { number / groups * piece } else { 0 };
                        let (tiles, aside) =
                            (start..tiles.min(start + piece), aside.zip(Some(number)));
                        // SAFETY: the caller vouches for the operands, and each number is visited once.
                        unsafe { sink.take(stage, index, Share { tiles, aside }) };
                    });
                },
            );
            sink.end_share();
        });
    };
    match pieces {
        1 => share_out(None),
        // SAFETY: each piece of each group leaves its total, and the caller vouches for the output.
        _ => unsafe { sink.join(grid, pieces, |totals| share_out(Some(totals))) },
    }
}
