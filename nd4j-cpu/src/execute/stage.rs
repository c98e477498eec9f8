//! Plays a tape over one tile after another.

use std::ptr::{null, null_mut};

use nd4j_api::buffer::Scalar;
use nd4j_api::{DataType, Element, with_element};
use smallvec::SmallVec;

use super::tape::{Call, Origin, Routine};
use super::{Bound, Cut, Grid, Tape, Tile};
use crate::compile::Cursor;
use crate::kernels::{LINE, Plane, Transfer, prefetch};
use crate::machine::Kernels;
use crate::scratch::with_scratch;
use crate::walk::Operand;

/// The bytes of results that a slow kernel computes between two requests for the next tile.
const PIECE: usize = 512;

/// The most inputs whose next tile is asked for.
const FETCHED: usize = 6;

/// One thread's registers for a [`Tape`].
pub(super) struct Stage<'a> {
    kernels: &'a Kernels,
    tape: &'a Tape,
    inputs: &'a [Operand<'a>],
    pub(super) grid: &'a Grid<'a>,
    looks_ahead: bool,
    /// Where each value is, for the current tile.
    slots: &'a mut [Slot],
    /// Room for those of a compiled loop, after its frame.
    cursors: *mut Cursor,
}

#[derive(Clone, Copy)]
struct Slot {
    ptr: *mut u8,
    /// The bytes from one element of a row to the next: 0 where one serves for all.
    step: usize,
    /// The bytes from one row to the next, unless rows follow each other without gaps.
    pitch: Option<isize>,
    /// Whether it is a source that is read where it lies.
    is_in_place: bool,
    /// The first element, height and width of the input that the register holds.
    held: (*mut u8, usize, usize),
}

impl Slot {
    /// The element `start` of the first row.
    #[inline(always)]
    fn cursor(&self, start: usize, width: usize) -> Cursor {
        let pitch = self.pitch.unwrap_or((width * self.step) as isize);
        Cursor { ptr: self.ptr.wrapping_add(start * self.step), pitch }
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

/// Room for a constant of any type.
pub(super) type Constant = [u64; 2];

/// Writes `number` as a `dtype`, and says where.
///
/// # Safety
/// `room` is writable.
#[inline(always)]
pub(super) unsafe fn constant(room: *mut Constant, number: Scalar, dtype: DataType) -> *mut u8 {
    // SAFETY: no element is larger or more aligned than the room.
    with_element!(dtype, T => unsafe { room.cast::<T>().write(T::from_scalar(number)) });
    room.cast()
}

impl Stage<'_> {
    /// Lends `body` a stage. Sources that are not `read_in_place` are copied to registers. Those must
    /// include any that lacks dense rows, if the stage is to run.
    #[inline(always)]
    pub(super) fn with(
        &Bound { tape, machine, inputs, constants }: &Bound<'_>,
        &Cut { ref grid, has_registers, looks_ahead, .. }: &Cut<'_>,
        read_in_place: impl Fn(&Operand<'_>) -> bool,
        body: impl FnOnce(&mut Stage<'_>),
    ) {
        let (len, count) = (grid.height * grid.width, tape.values.len());
        let bytes = if has_registers { (len * tape.widest).next_multiple_of(LINE) } else { 0 };
        let frame = bytes * tape.registers + tape.code.as_ref().map_or(0, |code| code.frame);
        let each = size_of::<Cursor>() + size_of::<Constant>() + size_of::<Slot>();
        // SAFETY: after the registers and the frame, the scratch has aligned room for a cursor, a constant
        // and a slot for each value. A constant that is not read in place has a register, with room for any tile.
        with_scratch(frame + count * each, |scratch: *mut u8| unsafe {
            let cursors = scratch.add(frame).cast::<Cursor>();
            let rooms = cursors.add(count).cast::<Constant>();
            let slots = rooms.add(count).cast::<Slot>();
            for (index, value) in tape.values.iter().enumerate() {
                let mut slot = Slot {
                    ptr: scratch.add(value.register * bytes),
                    step: if value.is_repeated { 0 } else { value.size },
                    pitch: None,
                    is_in_place: value.is_repeated,
                    held: (null_mut(), 0, 0),
                };
                match value.origin {
                    Origin::Input(input) => {
                        let input = &inputs[input];
                        let pitch = input.stride(grid.row_axis).wrapping_mul(value.size as isize);
                        if value.is_repeated {
                            slot.pitch = (pitch != 0).then_some(pitch);
                        } else if !value.is_copied && read_in_place(input) {
                            slot.is_in_place = true;
                            slot.pitch = (!grid.is_dense(input)).then_some(pitch);
                        }
                    }
                    Origin::Constant(at) => {
                        let ptr = constant(rooms.add(index), constants[at], value.dtype);
                        if value.is_repeated || !has_registers {
                            slot.ptr = ptr;
                        } else {
                            let from = Plane { ptr, row_stride: 0, col_stride: 0 };
                            let (to, copy) =
                                (Plane::dense(slot.ptr, 0), machine.kernels.copier(value.size));
                            copy(&Transfer { to, from, height: 1, width: len });
                        }
                    }
                    Origin::Call => {}
                }
                slots.add(index).write(slot);
            }
            let (slots, kernels) = (std::slice::from_raw_parts_mut(slots, count), machine.kernels);
            body(&mut Stage { kernels, tape, inputs, grid, looks_ahead, slots, cursors });
        });
    }

    /// What follows `len` elements, just run, in the first few inputs that are read in order where they
    /// lie, and the size of each one's elements.
    #[inline]
    fn following(&self, len: usize) -> impl Iterator<Item = (*const u8, usize)> {
        let inputs = self.slots[..self.tape.sources].iter();
        let inputs = inputs.filter(|it| it.is_in_place && it.step > 0 && it.pitch.is_none());
        inputs
            .take(FETCHED)
            .map(move |it| (it.ptr.wrapping_add(len * it.step).cast_const(), it.step))
    }

    /// What is worth fetching after `tile`, unless that is being fetched already.
    #[inline]
    pub(super) fn upcoming(&self, tile: Tile<'_>) -> SmallVec<[*const u8; FETCHED]> {
        let starts = self.following(tile.height * tile.width).map(|(start, _)| start);
        starts.filter(|_| !self.looks_ahead).collect()
    }

    /// Where `tile` lies in the one source of a tape that computes nothing, on a stage with no registers.
    #[inline]
    pub(super) fn source(&self, tile: Tile<'_>) -> Plane {
        match self.tape.values[0].origin {
            Origin::Input(input) => self.grid.plane(&self.inputs[input], tile.index),
            _ => Plane { ptr: self.slots[0].ptr, row_stride: 0, col_stride: 0 },
        }
    }

    /// Where the dense rows of one result are, for the tile that was just run.
    #[inline(always)]
    pub(super) fn result(&self, number: usize, tile: Tile<'_>) -> Plane {
        let slot = &self.slots[self.tape.results[number]];
        let row_stride = slot.pitch.map_or(tile.width as isize, |it| it >> slot.step.ilog2());
        Plane { ptr: slot.ptr, row_stride, col_stride: 1 }
    }

    /// Computes a tile: into the `targets`, if any are given. If `streams`, they are stored around the cache.
    ///
    /// # Safety
    /// `tile` is of this grid, over whose shape the inputs are readable. Targets are given only if the
    /// tape [writes at once](Tape::writes_at_once), one for each result. Their dense rows are writable,
    /// and either are an input's or overlap none. If `streams`, the conditions of the one call's
    /// streaming kernel hold.
    #[inline(always)]
    pub(super) unsafe fn run(&mut self, tile: Tile<'_>, targets: &[Operand<'_>], streams: bool) {
        let (Tile { index, height, width }, tape) = (tile, self.tape);
        for (target, &result) in targets.iter().zip(&tape.results) {
            let Plane { ptr, row_stride, .. } = self.grid.plane(target, index);
            self.slots[result].ptr = ptr;
            self.slots[result].pitch = (row_stride != width as isize)
                .then(|| row_stride.wrapping_mul(target.size as isize));
        }
        for (value, slot) in tape.values[..tape.sources].iter().zip(&mut *self.slots) {
            let Origin::Input(input) = value.origin else { continue };
            let input = &self.inputs[input];
            if slot.is_in_place {
                slot.ptr = input.at(index);
                continue;
            }
            let (from, to) = (self.grid.plane(input, index), Plane::dense(slot.ptr, width));
            if !slot.holds(from, tile) {
                // SAFETY: the tile is the input's, and a register has room for any tile.
                unsafe { self.kernels.copier(value.size)(&Transfer { to, from, height, width }) };
                slot.held = (from.ptr, height, width);
            }
        }
        if self.looks_ahead && height == 1 {
            // SAFETY: the slots are set for this tile.
            return unsafe { self.call_looking_ahead(width) };
        }
        for call in &tape.calls {
            let has_gaps = |&value: &usize| self.slots[value].pitch.is_some();
            let is_one_run = height == 1 || !call.operands.iter().any(has_gaps);
            let size = if is_one_run { (1, height * width) } else { (height, width) };
            // SAFETY: the slots are set for this tile.
            unsafe { self.call(call, 0, size, streams) };
        }
    }

    /// Makes a call for `height` rows of `width` elements, from the element `start` on.
    ///
    /// # Safety
    /// Each slot is as [`run`](Self::run) sets it, for a tile that has those elements.
    #[inline(always)]
    unsafe fn call(
        &self,
        call: &Call,
        start: usize,
        (height, width): (usize, usize),
        streams: bool,
    ) {
        let cursor = |value: usize| self.slots[value].cursor(start, width);
        // SAFETY: each slot holds the tile's values of the type that the routine was made for. Registers
        // are shared only as routines allow. A call names each value once, so there are enough cursors.
        unsafe {
            match (call.routine, &call.operands[..], &self.tape.code) {
                (Routine::Kernel(step), &[a, b, c, out], _) => {
                    let kernel = step.streaming.filter(|_| streams).unwrap_or(step.kernel);
                    let cursors = [cursor(out), cursor(a), cursor(b), cursor(c)];
                    for row in 0..height as isize {
                        let at = |k: usize| cursors[k].ptr.wrapping_offset(row * cursors[k].pitch);
                        kernel(width, at(0), at(1), at(2), at(3));
                    }
                }
                (Routine::Compiled(it), operands, Some(code)) => {
                    for (k, &value) in operands.iter().enumerate() {
                        self.cursors.add(k).write(cursor(value));
                    }
                    code.run(it, self.cursors, width, height);
                }
                _ => unreachable!("a kernel has four operands, and a loop has its code"),
            }
        }
    }

    /// Makes the calls for a tile of one row, and between them fetches the `width` elements that follow
    /// it. The processor's own prefetcher would stand still while kernels work on registers.
    ///
    /// # Safety
    /// Each slot is as [`run`](Self::run) sets it.
    unsafe fn call_looking_ahead(&self, width: usize) {
        // For each input: the next line to ask for, its last, and its elements' size.
        let (mut cursors, mut count) = ([(null(), null(), 0); FETCHED], 0);
        for (next, size) in self.following(width) {
            (cursors[count], count) = ((next, next.wrapping_add(width * size), size), count + 1);
        }
        let per_cost = (1 << 24) / self.tape.calls.iter().map(|call| call.cost).sum::<usize>() + 1;
        for call in &self.tape.calls {
            let piece = if call.is_slow { PIECE >> self.tape.widest.ilog2() } else { width };
            let mut done = 0;
            while done < width {
                let len = piece.min(width - done);
                for (next, end, size) in &mut cursors[..count] {
                    let wanted = (len * *size * call.cost * per_cost) >> 24;
                    let stop = next.wrapping_add(wanted).min(*end);
                    while *next < stop {
                        prefetch::<2>(*next);
                        *next = next.wrapping_add(LINE);
                    }
                }
                // SAFETY: as in `run`, for a part of the row.
                unsafe { self.call(call, done, (1, len), false) };
                done += len;
            }
        }
    }
}
