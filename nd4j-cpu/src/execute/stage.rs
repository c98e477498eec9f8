//! Plays a tape over one tile after another.

use std::ptr::{null, null_mut};

use smallvec::SmallVec;

use super::tape::Value;
use super::{Cut, Grid, Sink, Tape, Tile};
use crate::kernels::{LINE, Plane, Transfer, prefetch};
use crate::machine::{Kernels, cost};
use crate::scratch::with_scratch;

/// The bytes of results that a slow kernel computes between two requests for the next tile.
const PIECE: usize = 512;

/// One thread's registers for a [`Tape`].
pub(super) struct Stage<'a> {
    kernels: &'a Kernels,
    values: &'a [Value<'a>],
    pub(super) grid: &'a Grid<'a>,
    looks_ahead: bool,
    /// Where each value is, for the current tile.
    slots: &'a mut [Slot],
}

#[derive(Clone, Copy)]
struct Slot {
    ptr: *mut u8,
    /// The elements from one row to the next, unless rows follow each other without gaps.
    row_stride: Option<isize>,
    /// Whether it is an input that kernels read where it lies.
    is_in_place: bool,
    /// The first element, height and width of the input that the register holds.
    held: (*mut u8, usize, usize),
}

impl Slot {
    #[inline(always)]
    fn plane(&self, width: usize) -> Plane {
        Plane { row_stride: self.row_stride.unwrap_or(width as isize), ..Plane::dense(self.ptr, 0) }
    }

    #[inline(always)]
    fn holds(&self, from: Plane, tile: Tile<'_>) -> bool {
        let (ptr, height, width) = self.held;
        ptr == from.ptr
            && match (from.row_stride, from.col_stride) {
                (0, 0) => tile.height * tile.width <= height * width,
                _ if tile.height == 1 => tile.width <= width,
                _ => tile.width == width && tile.height <= height,
            }
    }
}

impl Stage<'_> {
    /// Lends `body` a stage. Operands that the sink does not read in place are copied to registers.
    /// Those must include any that lacks dense rows, if the stage is to run.
    #[inline(always)]
    pub(super) fn with(
        tape: &Tape<'_>,
        &Cut { ref grid, has_registers, looks_ahead, .. }: &Cut<'_>,
        sink: &impl Sink,
        body: impl FnOnce(&mut Stage<'_>),
    ) {
        let bytes = if has_registers { grid.height * grid.width * tape.widest } else { 0 };
        let (bytes, values) = ((bytes + 63) & !63, &tape.values[..]);
        with_scratch(
            bytes * tape.registers + values.len() * size_of::<Slot>(),
            |scratch: *mut u8| {
                let slots = scratch.wrapping_add(bytes * tape.registers).cast::<Slot>();
                for (index, value) in values.iter().enumerate() {
                    let (ptr, source) =
                        (scratch.wrapping_add(value.register as usize * bytes), value.source());
                    let is_in_place = value.routine.is_none() && sink.reads_in_place(grid, &source);
                    let row_stride = (is_in_place && !grid.is_dense(&source))
                        .then(|| source.stride(grid.row_axis));
                    // SAFETY: the scratch has aligned room for a slot for each value, after the registers.
                    unsafe {
                        slots.add(index).write(Slot {
                            ptr,
                            row_stride,
                            is_in_place,
                            held: (null_mut(), 0, 0),
                        })
                    };
                }
                // SAFETY: each has just been written.
                let slots = unsafe { std::slice::from_raw_parts_mut(slots, values.len()) };
                body(&mut Stage {
                    kernels: tape.machine.kernels,
                    values,
                    grid,
                    looks_ahead,
                    slots,
                });
            },
        );
    }

    /// What follows `len` elements, just run, in the first few inputs that are read in order where they
    /// lie, and the size of each one's elements.
    #[inline]
    fn following(&self, len: usize) -> impl Iterator<Item = (*const u8, usize)> {
        let inputs = self.slots.iter().zip(self.values);
        let inputs = inputs.filter(|(slot, _)| slot.is_in_place && slot.row_stride.is_none());
        inputs
            .take(4)
            .map(move |(slot, it)| (slot.ptr.wrapping_add(len * it.size()).cast_const(), it.size()))
    }

    /// What is worth fetching after `tile`, unless that is being fetched already.
    #[inline]
    pub(super) fn upcoming(&self, tile: Tile<'_>) -> SmallVec<[*const u8; 4]> {
        let starts = self.following(tile.height * tile.width).map(|(start, _)| start);
        starts.filter(|_| !self.looks_ahead).collect()
    }

    /// Where `tile` lies in the input or constant that is the result.
    #[inline]
    pub(super) fn source(&self, tile: Tile<'_>) -> Plane {
        self.grid.plane(&self.values[self.values.len() - 1].source(), tile.index)
    }

    /// Computes a tile, and says where its dense rows are: at `target`, if one is given. If `streams`,
    /// they are stored there around the cache.
    ///
    /// # Safety
    /// `tile` is of this grid, over whose shape the inputs are readable. A `target` is given only if
    /// the result is computed; its dense rows are writable, and either are an input's or overlap none.
    /// If `streams`, the conditions of the one call's streaming kernel hold.
    #[inline(always)]
    pub(super) unsafe fn run(
        &mut self,
        tile: Tile<'_>,
        target: Option<Plane>,
        streams: bool,
    ) -> Plane {
        let (Tile { index, height, width }, slots) = (tile, &mut *self.slots);
        let (result, looks_ahead) = (slots.len() - 1, self.looks_ahead && height == 1);
        if let Some(Plane { ptr, row_stride, .. }) = target {
            slots[result].ptr = ptr;
            slots[result].row_stride = Some(row_stride).filter(|&stride| stride != width as isize);
        }
        let mut has_gaps = false;
        for (step, value) in self.values.iter().enumerate() {
            let slot = &mut slots[step];
            has_gaps |= slot.row_stride.is_some();
            let Some(routine) = value.routine else {
                let from = self.grid.plane(&value.source(), index);
                if slot.is_in_place {
                    slot.ptr = from.ptr;
                } else if !slot.holds(from, tile) {
                    let (to, copy) = (slot.plane(width), self.kernels.copier(value.size()));
                    // SAFETY: the tile is the input's, and a register has room for any tile.
                    unsafe { copy(&Transfer { to, from, height, width }) };
                    slot.held = (from.ptr, height, width);
                }
                continue;
            };
            let kernel = routine.streaming.filter(|_| streams).unwrap_or(routine.kernel);
            let ([a, b, c], out) = (value.args, slot.ptr);
            let steps = [step, a as usize, b as usize, c as usize];
            // SAFETY: each slot holds the tile's values of the type that the kernel was chosen for.
            // Registers are shared only as kernels allow, and the caller vouches for the target.
            unsafe {
                if has_gaps && height > 1 && steps.iter().any(|&it| slots[it].row_stride.is_some())
                {
                    let planes = steps.map(|it| (slots[it].plane(width), self.values[it].size()));
                    for row in 0..height {
                        let at = |k: usize| planes[k].0.row(row, planes[k].1);
                        kernel(width, at(0), at(1), at(2), at(3));
                    }
                } else if !looks_ahead {
                    let at = |k: usize| slots[steps[k]].ptr;
                    kernel(height * width, out, at(1), at(2), at(3));
                }
            }
        }
        if looks_ahead {
            // SAFETY: the slots are set for this tile.
            unsafe { self.call_looking_ahead(width) };
        }
        self.slots[result].plane(width)
    }

    /// Makes the calls for a tile of one row, and between them fetches the `width` elements that follow
    /// it. The processor's own prefetcher would stand still while kernels work on registers.
    ///
    /// # Safety
    /// Each slot is as [`run`](Self::run) sets it.
    unsafe fn call_looking_ahead(&self, width: usize) {
        // For each input: the next line to ask for, its last, and its elements' size.
        let (mut cursors, mut count) = ([(null(), null(), 0); 4], 0);
        for (next, size) in self.following(width) {
            (cursors[count], count) = ((next, next.wrapping_add(width * size), size), count + 1);
        }
        let costs = self.values.iter().filter_map(|value| Some(value.routine?.cost));
        let per_cost = (1 << 24) / costs.sum::<usize>() + 1;
        for (step, value) in self.values.iter().enumerate() {
            let (Some(routine), [a, b, c], size) = (value.routine, value.args, value.size()) else {
                continue;
            };
            let piece =
                if cost::is_slow(routine.cost, size) { PIECE >> size.ilog2() } else { width };
            let mut done = 0;
            while done < width {
                let len = piece.min(width - done);
                for (next, end, size) in &mut cursors[..count] {
                    let wanted = (len * *size * routine.cost * per_cost) >> 24;
                    let stop = next.wrapping_add(wanted).min(*end);
                    while *next < stop {
                        prefetch::<2>(*next);
                        *next = next.wrapping_add(LINE);
                    }
                }
                let at = |it: usize| self.slots[it].ptr.wrapping_add(done * self.values[it].size());
                // SAFETY: as in `run`, for a part of the row.
                unsafe {
                    (routine.kernel)(len, at(step), at(a as usize), at(b as usize), at(c as usize))
                };
                done += len;
            }
        }
    }
}
