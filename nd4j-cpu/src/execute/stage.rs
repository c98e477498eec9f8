//! Plays a tape over one tile after another.

use std::ptr::null;

use smallvec::SmallVec;

use super::tape::Call;
use super::{Cut, Grid, Tape, Tile};
use crate::kernels::{Copier, LINE, Plane, Transfer, prefetch};
use crate::machine::cost;
use crate::scratch::with_scratch;
use crate::walk::Operand;

/// The bytes of results that a slow kernel computes between two requests for the next tile.
const PIECE: usize = 512;

/// One thread's registers for a [`Tape`].
pub(super) struct Stage<'a> {
    calls: &'a [Call],
    pub(super) grid: &'a Grid<'a>,
    feeds: SmallVec<[Feed<'a>; 4]>,
    /// Where each step's value is, for the current tile.
    slots: SmallVec<[Slot; 12]>,
    /// Where the next tile is fetched ahead, the share of it for each call, out of 256.
    shares: SmallVec<[u16; 8]>,
}

#[derive(Clone, Copy)]
struct Slot {
    ptr: *mut u8,
    /// The bytes in an element.
    size: usize,
    /// The elements from one row to the next, unless rows follow each other without gaps.
    row_stride: Option<isize>,
}

impl Slot {
    #[inline]
    fn plane(&self, width: usize) -> Plane {
        Plane {
            ptr: self.ptr,
            row_stride: self.row_stride.unwrap_or(width as isize),
            col_stride: 1,
        }
    }
}

/// How an input or a constant reaches its slot.
struct Feed<'a> {
    step: usize,
    operand: Operand<'a>,
    /// `None` if kernels read the operand where it is.
    copier: Option<Copier>,
    /// The first element, height and width of what the register holds.
    held: (*mut u8, usize, usize),
}

impl Feed<'_> {
    #[inline]
    fn holds(&self, from: Plane, tile: Tile<'_>) -> bool {
        let (ptr, height, width) = self.held;
        let fits = match (from.row_stride, from.col_stride) {
            (0, 0) => tile.height * tile.width <= height * width,
            _ if tile.height == 1 => tile.width <= width,
            _ => tile.width == width && tile.height <= height,
        };
        ptr == from.ptr && fits
    }
}

impl<'a> Stage<'a> {
    /// Lends `body` a stage. Operands for which `in_place` is false are copied to registers,
    /// and it must be false for any that lacks dense rows, if the stage is to run.
    #[inline]
    pub(super) fn with(
        tape: &'a Tape<'_>,
        Cut { grid, has_registers, looks_ahead, .. }: &'a Cut<'a>,
        in_place: impl Fn(&Operand<'_>) -> bool,
        body: impl FnOnce(&mut Self),
    ) {
        let bytes = if *has_registers { grid.height * grid.width * tape.widest } else { 0 };
        let bytes = bytes.next_multiple_of(64);
        with_scratch(bytes * tape.registers, |scratch: *mut u8| {
            let (feeds, slots, shares) = Default::default();
            let mut this = Self { calls: &tape.calls, grid, feeds, slots, shares };
            for value in &tape.values {
                let ptr = scratch.wrapping_add(value.register * bytes);
                this.slots.push(Slot { ptr, size: value.size, row_stride: None });
            }
            for source in &tape.sources {
                let (step, operand) = (source.step, source.resolved());
                let copier =
                    (!in_place(&operand)).then(|| tape.machine.kernels.copier(operand.size));
                if copier.is_none() && !grid.is_dense(&operand) {
                    this.slots[step].row_stride = Some(operand.stride(grid.row_axis));
                }
                this.feeds.push(Feed { step, operand, copier, held: (std::ptr::null_mut(), 0, 0) });
            }
            if *looks_ahead {
                this.look_ahead();
            }
            body(&mut this);
        });
    }

    /// From now on, fetches what follows each tile a little at a time between kernel calls. The
    /// processor's own prefetcher would stand still while kernels work on registers.
    fn look_ahead(&mut self) {
        let total: usize = self.calls.iter().map(|call| call.routine.cost).sum();
        let shares = self.calls.iter().map(|call| (256 * call.routine.cost).div_ceil(total) as u16);
        self.shares = shares.collect();
    }

    /// What follows `tile`, just run, in the first few inputs that are read in order where they lie,
    /// unless that is being fetched already.
    #[inline]
    pub(super) fn upcoming(&self, tile: Tile<'_>) -> SmallVec<[*const u8; 4]> {
        let mut starts = SmallVec::new();
        let most = if self.shares.is_empty() { starts.inline_size() } else { 0 };
        for feed in self.feeds.iter().filter(|feed| feed.copier.is_none()).take(most) {
            let Slot { ptr, size, row_stride } = self.slots[feed.step];
            if row_stride.is_none() {
                starts.push(ptr.wrapping_add(tile.height * tile.width * size).cast_const());
            }
        }
        starts
    }

    /// Where `tile` lies in the input or constant that is the result.
    #[inline]
    pub(super) fn source(&self, tile: Tile<'_>) -> Plane {
        self.grid.plane(&self.feeds[self.feeds.len() - 1].operand, tile.index)
    }

    /// Computes a tile, and says where its dense rows are: at `target`, if one is given.
    ///
    /// # Safety
    /// `tile` is of this grid, over whose shape the inputs are readable. A `target` is given only if
    /// the result is computed; its dense rows are writable, and either are an input's or overlap none.
    #[inline]
    pub(super) unsafe fn run(&mut self, tile: Tile<'_>, target: Option<Plane>) -> Plane {
        let Tile { index, height, width } = tile;
        let slots = &mut self.slots[..];
        for feed in &mut self.feeds {
            let from = self.grid.plane(&feed.operand, index);
            match feed.copier {
                None => slots[feed.step].ptr = from.ptr,
                Some(_) if feed.holds(from, tile) => {}
                Some(copy) => {
                    let to = slots[feed.step].plane(width);
                    // SAFETY: the tile is the input's, and a register has room for any tile.
                    unsafe { copy(&Transfer { to, from, height, width }) };
                    feed.held = (from.ptr, height, width);
                }
            }
        }
        let result = slots.len() - 1;
        if let Some(Plane { ptr, row_stride, .. }) = target {
            slots[result].ptr = ptr;
            slots[result].row_stride = Some(row_stride).filter(|&stride| stride != width as isize);
        }
        if height == 1 && !self.shares.is_empty() {
            // SAFETY: the slots are set for this tile.
            unsafe { self.call_looking_ahead(width) };
            return self.slots[result].plane(width);
        }
        for call in self.calls {
            let operands =
                [call.step, call.args[0], call.args[1], call.args[2]].map(|step| &slots[step]);
            // SAFETY: each slot holds the tile's values of the type that the kernel was chosen for.
            // Registers are shared only as kernels allow, and the caller vouches for the target.
            unsafe {
                if height == 1 || operands.iter().all(|slot| slot.row_stride.is_none()) {
                    let [out, a, b, c] = operands.map(|slot| slot.ptr);
                    (call.routine.kernel)(height * width, out, a, b, c);
                    continue;
                }
                let planes = operands.map(|slot| (slot.plane(width), slot.size));
                for row in 0..height {
                    let [out, a, b, c] = planes.map(|(plane, size)| plane.row(row, size));
                    (call.routine.kernel)(width, out, a, b, c);
                }
            }
        }
        slots[result].plane(width)
    }

    /// Makes the calls for a tile of one row, and fetches the `width` elements that follow it.
    ///
    /// # Safety
    /// Each slot is as [`run`](Self::run) sets it.
    unsafe fn call_looking_ahead(&self, width: usize) {
        let slots = &self.slots[..];
        // For each input read where it lies: the next line to ask for, its last, and its elements' size.
        let mut cursors = [(null(), null(), 0); 4];
        let in_place = self.feeds.iter().filter(|feed| feed.copier.is_none());
        let mut count = 0;
        for (cursor, feed) in cursors.iter_mut().zip(in_place) {
            let Slot { ptr, size, .. } = slots[feed.step];
            let next = ptr.wrapping_add(width * size).cast_const();
            (*cursor, count) = ((next, next.wrapping_add(width * size), size), count + 1);
        }
        for (call, &share) in self.calls.iter().zip(&self.shares) {
            let operands =
                [call.step, call.args[0], call.args[1], call.args[2]].map(|step| &slots[step]);
            let size = operands[0].size;
            let piece =
                if cost::is_slow(call.routine.cost, size) { PIECE >> size.ilog2() } else { width };
            let mut done = 0;
            while done < width {
                let len = piece.min(width - done);
                for (next, end, size) in &mut cursors[..count] {
                    let wanted = (len * *size * usize::from(share)) >> 8;
                    let stop = next.wrapping_add(wanted).min(*end);
                    while *next < stop {
                        prefetch::<2>(*next);
                        *next = next.wrapping_add(LINE);
                    }
                }
                let [out, a, b, c] = operands.map(|slot| slot.ptr.wrapping_add(done * slot.size));
                // SAFETY: as in `run`, for a part of the row.
                unsafe { (call.routine.kernel)(len, out, a, b, c) };
                done += len;
            }
        }
    }
}
