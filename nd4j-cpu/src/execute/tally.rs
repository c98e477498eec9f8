//! Counting a program's results by their values.

use std::slice;
use std::sync::{Mutex, PoisonError};

use nd4j_api::backend::{Op, Program};

use super::tape::Recipe;
use super::{Bound, Cut, Entry, Grid, Stage, reading};
use crate::kernels::prefetch;
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::threads::{for_each_range, thread_count};

/// Neighbours go to different tables of counts, so that a run of one value does not wait on one count.
const TABLES: usize = 4;

/// Beyond this many counts, a thread's own tables would leave its cache.
const MOST_COUNTS: usize = 1 << 13;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a tally of `program`, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, program: &Program, machine: &Machine) -> Option<()> {
    let (inputs, layout, steps) = (reading(op.inputs()), op.inputs()[0].layout(), program.steps());
    let len = Some(op.output().layout().len()).filter(|&len| len <= MOST_COUNTS)?;
    let mut grid = Grid::new(layout.shape(), &inputs[0], inputs.iter());
    let recipe = Recipe { steps, results: &[steps.len() - 1], repeated: grid.repeated(&inputs) };
    let entry = Entry::find(recipe, machine)?;
    let tape = entry.tape(layout.len(), program.constants(), machine);
    let bound = Bound { tape, machine, inputs: &inputs, constants: program.constants() };
    grid.fit(tape.capacity(machine.near()));
    let cut = Cut { grid, cost: 0, kept: 0, has_registers: true, looks_ahead: false, streams: 1 };
    // SAFETY: the output is so many `i64` without gaps, and is zeroed before it becomes a slice.
    let totals = Mutex::new(unsafe {
        op.output().as_mut_ptr().cast::<i64>().write_bytes(0, len);
        slice::from_raw_parts_mut(op.output().as_mut_ptr().cast::<i64>(), len)
    });
    let tasks = machine.tasks(layout.len(), tape.cost + cost::PICK).min(2 * thread_count());
    for_each_range(grid.count(0..grid.rank()), tasks, &|tiles| {
        // SAFETY: the scratch is zeroed before it becomes a slice. Each tile is the grid's, and its result
        // has dense rows of `i32`.
        with_scratch(len + 1, |counts: *mut [i64; TABLES]| unsafe {
            counts.write_bytes(0, len + 1);
            let counts = slice::from_raw_parts_mut(counts, len + 1);
            Stage::with(
                &bound,
                &cut,
                |input| grid.has_rows(input),
                |stage| {
                    grid.walk(0..grid.rank(), tiles, 1, |_, index| {
                        let tile = grid.tile(index);
                        stage.run(tile, &[], false);
                        let (labels, next) = (stage.result(0, tile), stage.upcoming(tile));
                        let ahead = next.first().map(|&next| (next, inputs[0].size));
                        for row in 0..tile.height {
                            let row = slice::from_raw_parts(labels.row(row, 4).cast(), tile.width);
                            count(row, counts, ahead.filter(|_| tile.height == 1));
                        }
                    });
                },
            );
            let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
            totals
                .iter_mut()
                .zip(counts)
                .for_each(|(total, own)| *total += own.iter().sum::<i64>());
        });
    });
    Some(())
}

/// The last of the `counts` takes the labels that are beyond the others. A negative one is, as a `u32`.
/// Meanwhile it fetches as many elements `ahead`, which have that size.
fn count(labels: &[u32], counts: &mut [[i64; TABLES]], ahead: Option<(*const u8, usize)>) {
    let Some(last) = counts.len().checked_sub(1) else { return };
    let (groups, rest) = labels.as_chunks::<8>();
    let (next, size) = ahead.unwrap_or((labels.as_ptr().cast(), 0));
    let mut add = |(at, &label): (usize, &u32)| counts[last.min(label as usize)][at % TABLES] += 1;
    for (number, group) in groups.iter().enumerate() {
        prefetch::<2>(next.wrapping_add(number * group.len() * size));
        group.iter().enumerate().for_each(&mut add);
    }
    rest.iter().enumerate().for_each(add);
}
