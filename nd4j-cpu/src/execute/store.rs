//! How the tiles of a map reach its outputs.

use nd4j_api::Layout;

use super::tape::Routine;
use super::{Bound, Cut, Grid, Share, Sink, Stage, Tile};
use crate::kernels::{Transfer, end_streaming, stream};
use crate::machine::{Kernels, cost};
use crate::walk::Operand;

/// How many distant parts of a streamed result one thread takes in turn. Memory serves several
/// streams faster than one: `poly` took 8% less time with two, and more with four.
const STREAMS: usize = 2;

/// Rows that are a multiple of this many bytes apart compete for the same few sets of the cache.
const CONFLICTING_PITCH: usize = 1 << 10;

/// The sink of a map.
pub(super) struct Store<'a> {
    outputs: &'a [Operand<'a>],
    delivery: Delivery,
    kernels: &'a Kernels,
    /// Whether the stores go around the cache.
    streams: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    /// The last call writes the values.
    Written,
    /// They are copied from the stage.
    Copied,
    /// Nothing is computed or staged: they are copied from their source.
    Moved,
}

impl<'a> Store<'a> {
    /// `grid` is for `layout`, which is that of the first output.
    #[inline(always)]
    pub(super) fn new(
        layout: &Layout,
        outputs: &'a [Operand<'a>],
        mut grid: Grid<'a>,
        bound: &Bound<'a>,
    ) -> (Self, Cut<'a>) {
        let (&Bound { tape, machine, inputs, .. }, output) = (bound, &outputs[0]);
        let written: usize = outputs.iter().map(|it| it.size).sum();
        let (cost, is_crossed) = (tape.cost + cost::WRITE * written, grid.is_crossed);
        let have_rows = |grid: &Grid<'_>| outputs.iter().all(|it| grid.has_rows(it));
        let streams = layout.len().saturating_mul(written) >= machine.uncached()
            && inputs.iter().all(|input| outputs.iter().all(|output| input.ptr != output.ptr))
            && have_rows(grid.fit((machine.streamed_tile(is_crossed) / tape.widest).max(128)));
        let is_one_call = tape.calls.len() == 1 && tape.writes_at_once && !tape.spreads_constants;
        let (delivery, has_registers) = if streams {
            let is_one_run =
                grid.len(grid.row_axis) == 1 && inputs.iter().all(|it| grid.is_dense(it));
            let can_stream =
                || matches!(tape.calls[0].routine, Routine::Kernel(it) if it.streaming.is_some());
            match is_one_run && is_one_call && can_stream() {
                true => {
                    grid.fit(machine.streamed_run() / output.size);
                    (Delivery::Written, false)
                }
                false => (Delivery::Copied, true),
            }
        } else if tape.calls.is_empty() && outputs.len() == 1 {
            grid.fit(machine.near() >> output.size.ilog2());
            let pitch = output.stride(grid.row_axis).unsigned_abs() * output.size;
            let conflicts =
                is_crossed && grid.height > 8 && pitch.is_multiple_of(CONFLICTING_PITCH);
            if conflicts { (Delivery::Copied, true) } else { (Delivery::Moved, false) }
        } else if is_one_call && !is_crossed && {
            // One call that reads and writes where the operands are may as well do a task's worth.
            // Work that may be shared needs enough tiles to halve evenly.
            let (whole, len) = (machine.grain >> cost.ilog2(), layout.len());
            let is_shared = len.saturating_mul(cost) >= machine.grain / 2;
            grid.fit(if is_shared { whole.min(len / 8 + 63) } else { whole }.max(64));
            bound.runs().all(|input| grid.has_rows(input)) && have_rows(&grid)
        } {
            (Delivery::Written, false)
        } else {
            let near = machine.near();
            grid.fit(if is_crossed { near >> tape.widest.ilog2() } else { tape.capacity(near) });
            let is_direct = tape.writes_at_once && have_rows(&grid);
            (if is_direct { Delivery::Written } else { Delivery::Copied }, true)
        };
        let looks_ahead = has_registers && bound.should_look_ahead(layout.len());
        let interleaves = streams && has_registers && !looks_ahead && grid.height == 1;
        let cut = Cut {
            grid,
            cost,
            kept: layout.rank(),
            has_registers,
            looks_ahead,
            streams: if interleaves { STREAMS } else { 1 },
        };
        (Self { outputs, delivery, kernels: machine.kernels, streams }, cut)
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
        let is_direct = self.delivery == Delivery::Written;
        // SAFETY: each input is an output or is apart from them, and the delivery was chosen for their
        // strides. `end_share` ends the streaming.
        unsafe {
            if self.delivery != Delivery::Moved {
                stage.run(
                    tile,
                    if is_direct { self.outputs } else { &[] },
                    self.streams && is_direct,
                );
            }
            for (number, output) in self.outputs.iter().enumerate().filter(|_| !is_direct) {
                let to = stage.grid.plane(output, index);
                let from = match self.delivery {
                    Delivery::Moved => stage.source(tile),
                    _ => stage.result(number, tile),
                };
                match self.streams {
                    true => stream(to, from, height, width, output.size, &stage.upcoming(tile)),
                    false => {
                        self.kernels.copier(output.size)(&Transfer { to, from, height, width })
                    }
                }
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
