//! How the tiles of a map reach its output.

use nd4j_api::Layout;

use super::{Cut, Grid, Share, Sink, Stage, Tape, Tile};
use crate::kernels::{Copier, Transfer, end_streaming, stream};
use crate::machine::cost;
use crate::walk::Operand;

/// How many distant parts of a streamed result one thread takes in turn. Memory serves several
/// streams faster than one: `poly` took 8% less time with two, and more with four.
const STREAMS: usize = 2;

/// Rows that are a multiple of this many bytes apart compete for the same few sets of the cache.
const CONFLICTING_PITCH: usize = 1 << 10;

/// The sink of a map.
pub(super) struct Store<'a> {
    output: Operand<'a>,
    delivery: Delivery,
    copy: Copier,
    /// Whether the stores go around the cache.
    streams: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    /// The last kernel writes the values.
    Written,
    /// They are copied from the stage.
    Copied,
    /// Nothing is computed or staged: they are copied from their source.
    Moved,
}

impl<'a> Store<'a> {
    #[inline(always)]
    pub(super) fn new(layout: &'a Layout, output: Operand<'a>, tape: &Tape<'_>) -> (Self, Cut<'a>) {
        let cost = tape.cost + cost::WRITE * output.size;
        let (machine, mut grid) =
            (tape.machine, Grid::new(layout.shape(), &output, tape.operands()));
        let is_crossed = grid.is_crossed;
        let streams = layout.len().saturating_mul(output.size) >= machine.uncached()
            && tape.operands().all(|operand| operand.ptr != output.ptr)
            && grid
                .fit((machine.streamed_tile(is_crossed) / tape.widest).max(128))
                .has_rows(&output);
        let (delivery, has_registers) = if streams {
            let is_one_run =
                grid.len(grid.row_axis) == 1 && tape.operands().all(|it| grid.is_dense(it));
            let last = tape.values[tape.values.len() - 1].routine;
            match is_one_run && tape.calls == 1 && last.is_some_and(|it| it.streaming.is_some()) {
                true => {
                    grid.fit(machine.streamed_run() / output.size);
                    (Delivery::Written, false)
                }
                false => (Delivery::Copied, true),
            }
        } else if tape.copied().is_some() {
            grid.fit(machine.near() >> output.size.ilog2());
            let pitch = output.stride(grid.row_axis).unsigned_abs() * output.size;
            let conflicts =
                is_crossed && grid.height > 8 && pitch.is_multiple_of(CONFLICTING_PITCH);
            if conflicts { (Delivery::Copied, true) } else { (Delivery::Moved, false) }
        } else if tape.calls == 1 && !is_crossed && {
            // One kernel that reads and writes where the operands are may as well do a task's worth.
            grid.fit((machine.grain >> cost.ilog2()).max(64));
            tape.operands().all(|operand| grid.has_rows(operand)) && grid.has_rows(&output)
        } {
            (Delivery::Written, false)
        } else {
            let near = machine.near();
            grid.fit(if is_crossed { near >> tape.widest.ilog2() } else { tape.capacity(near) });
            (if grid.has_rows(&output) { Delivery::Written } else { Delivery::Copied }, true)
        };
        let looks_ahead = has_registers && tape.should_look_ahead(layout.len());
        let interleaves = streams && has_registers && !looks_ahead && grid.height == 1;
        let (kept, copy) = (layout.rank(), machine.kernels.copier(output.size));
        let cut = Cut {
            grid,
            cost,
            kept,
            has_registers,
            looks_ahead,
            streams: if interleaves { STREAMS } else { 1 },
        };
        (Self { output, delivery, copy, streams }, cut)
    }
}

impl Sink for Store<'_> {
    #[inline]
    fn reads_in_place(&self, grid: &Grid<'_>, operand: &Operand<'_>) -> bool {
        self.delivery == Delivery::Moved || grid.has_rows(operand)
    }

    #[inline(always)]
    unsafe fn take(&self, stage: &mut Stage<'_>, index: &mut [usize], _: Share) {
        let tile @ Tile { height, width, .. } = stage.grid.tile(index);
        let to = stage.grid.plane(&self.output, index);
        // SAFETY: each input is the output or is apart from it, and the delivery was chosen for their
        // strides. `end_share` ends the streaming.
        unsafe {
            let target = (self.delivery == Delivery::Written).then_some(to);
            let from = match self.delivery {
                Delivery::Moved => stage.source(tile),
                _ => stage.run(tile, target, self.streams && target.is_some()),
            };
            match self.streams {
                _ if target.is_some() => {}
                true => stream(to, from, height, width, self.output.size, &stage.upcoming(tile)),
                false => (self.copy)(&Transfer { to, from, height, width }),
            }
        }
    }

    #[inline]
    fn end_share(&self) {
        if self.streams {
            end_streaming();
        }
    }
}
