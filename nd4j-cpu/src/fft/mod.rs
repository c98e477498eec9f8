//! Fourier transforms by `rustfft`, a tile of lanes at a time, with the tiles shared among threads.

mod plans;

use std::slice::from_raw_parts_mut;

use nd4j_api::backend::Op;
use nd4j_api::buffer::{Block, MemoryWorkspace};
use nd4j_api::{Complex, DataType, Result};
use rustfft::{FftDirection, FftNum};

use crate::kernels::{Copier, Plane, Transfer};
use crate::machine::{Machine, cost};
use crate::threads::{for_each_task, thread_count};
use crate::walk::{Operand, PerAxis, for_each_index};
use plans::{Kind, Plan};

/// Strided lanes go at least this many to a tile, so that whole cache lines are used.
const STRIDED_LANES: usize = 16;

/// The elements between the lanes of a tile. Lengths are mostly powers of two, at which the lanes would
/// otherwise all compete for the same sets of the cache.
const PADDING: usize = 8;

/// Shorter lanes are not padded, and are transformed by one call.
const LONG_LANE: usize = 64;

/// A tile goes back to strided lanes this many positions at a time, so that their lines stay in the cache until full.
const SLAB: usize = 8;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Errors
/// There is no memory for the plan or its work.
///
/// # Safety
/// `op` is a Fourier transform with these fields, on the host.
pub(crate) unsafe fn run(
    op: &Op<'_>,
    len: usize,
    inverse: bool,
    scale: f64,
    machine: &Machine,
) -> Result<Option<()>> {
    // SAFETY: the parts of the elements have the type that is named.
    unsafe {
        match op.output().dtype().real() {
            DataType::F32 => {
                Job::new(op, len, inverse, scale as f32, machine)?.run(machine).map(Some)
            }
            DataType::F64 => Job::new(op, len, inverse, scale, machine)?.run(machine).map(Some),
            _ => Ok(None),
        }
    }
}

/// The input or the output.
struct Side<'a> {
    operand: Operand<'a>,
    copy: Copier,
    /// The length of a lane.
    len: usize,
}

struct Job<'a, T> {
    plan: Plan<T>,
    len: usize,
    inverse: bool,
    scale: T,
    from: Side<'a>,
    to: Side<'a>,
    /// The batch axes but the last, and the length of that one.
    outer: &'a [usize],
    lanes: usize,
    in_place: bool,
}

impl<'a, T: FftNum + PartialEq> Job<'a, T> {
    fn new(op: &'a Op<'_>, len: usize, inverse: bool, scale: T, machine: &Machine) -> Result<Self> {
        let (input, output) = (&op.inputs()[0], op.output());
        let kind = match (input.dtype().is_complex(), output.dtype().is_complex()) {
            (false, _) => Kind::FromReal,
            (_, false) => Kind::ToReal,
            _ => Kind::Complex(if inverse { FftDirection::Inverse } else { FftDirection::Forward }),
        };
        let (outer, &[lanes, written]) =
            output.shape().split_last_chunk().expect("there is a batch axis");
        let side = |operand: Operand<'a>, len| Side {
            copy: machine.kernels.copier(operand.size),
            operand,
            len,
        };
        let from = side(Operand::reading(input), input.shape()[outer.len() + 1]);
        let (to, in_place) = (side(Operand::writing(output), written), output.is_same(input));
        let plan = Plan::get(kind, len)?;
        Ok(Self { plan, len, inverse, scale, from, to, outer, lanes, in_place })
    }

    /// # Safety
    /// The operands are those of a transform whose reals are `T`.
    unsafe fn run(&self, machine: &Machine) -> Result<()> {
        let size = size_of::<Complex<T>>();
        let is_strided =
            [&self.from, &self.to].iter().any(|side| side.operand.strides.last() != Some(&1));
        let least = if is_strided { STRIDED_LANES } else { 1 };
        let height = (machine.fourier_tile() / (self.len * size)).max(least).min(self.lanes);
        let (across, matrices) =
            (self.lanes.div_ceil(height), self.outer.iter().product::<usize>());
        let (tiles, cost) =
            (across * matrices, cost::BUTTERFLY * size * (self.len.ilog2() as usize + 2));
        let tasks = machine
            .tasks(matrices * self.lanes * self.len, cost)
            .min(2 * thread_count())
            .min(tiles);
        // Each task has the plan's working memory, and a tile each for the input and the output.
        let lengths =
            [self.plan.scratch_len(), height * self.len, height * (self.to.len + PADDING)];
        let [scratch, staged, result] = lengths.map(|len| (len * size).next_multiple_of(64));
        let room = scratch + staged + result;
        let block = MemoryWorkspace::outside(|| Block::uninit(room.saturating_mul(tasks)))?;
        let grid = PerAxis::from_iter(self.outer.iter().copied().chain([across]));
        for_each_task(tasks, &|task| {
            // SAFETY: this task's share of the block is its alone, and so are the lanes of its tiles.
            // The working memory is zeroed before it becomes a slice.
            unsafe {
                let own = block.as_ptr().add(task * room);
                own.write_bytes(0, scratch);
                let working = from_raw_parts_mut(own.cast(), lengths[0]);
                for_each_index(&grid, task * tiles / tasks..(task + 1) * tiles / tasks, |index| {
                    let (first, rank) = (index[self.outer.len()] * height, self.outer.len());
                    let planes = [&self.from, &self.to].map(|Side { operand, .. }| {
                        let (row_stride, col_stride) =
                            (operand.stride(rank), operand.stride(rank + 1));
                        let plane =
                            Plane { ptr: operand.at(&index[..rank]), row_stride, col_stride };
                        Plane { ptr: plane.row(first, operand.size), ..plane }
                    });
                    let tiles = [own.add(scratch), own.add(scratch + staged)];
                    self.tile(planes, height.min(self.lanes - first), tiles, working);
                });
            }
        });
        Ok(())
    }

    /// Transforms `height` lanes.
    ///
    /// # Safety
    /// The planes hold that many lanes of each side, and nothing else uses the output's. The tiles
    /// have room for as many of `len` and of `to.len` complex numbers.
    unsafe fn tile(
        &self,
        [from, to]: [Plane; 2],
        height: usize,
        [staged, result]: [*mut u8; 2],
        working: &mut [Complex<T>],
    ) {
        let is_dense = to.col_stride == 1 && (height == 1 || to.row_stride == self.to.len as isize);
        let result = if is_dense { to.ptr } else { result };
        let (len, half, width) = (self.len, self.len / 2 + 1, self.to.len);
        let pitch = if is_dense || width < LONG_LANE { width } else { width + PADDING };
        // SAFETY: each slice is within a tile or the output's dense lanes, and is written first.
        unsafe {
            // The lanes, as one run if nothing is between them.
            let (runs, run) = if pitch == width { (1, height * width) } else { (height, width) };
            let runs = (0..runs).map(|lane| result.add(lane * pitch * self.to.operand.size));
            match &self.plan {
                Plan::Complex(plan) => {
                    if !(is_dense && self.in_place) {
                        self.gather(from, height, result, len, pitch);
                    }
                    for start in runs.clone() {
                        plan.process_with_scratch(from_raw_parts_mut(start.cast(), run), working);
                    }
                }
                Plan::FromReal(plan) => {
                    self.gather(from, height, staged, len, len);
                    result.cast::<Complex<T>>().write_bytes(0, height * pitch);
                    let signals =
                        from_raw_parts_mut(staged.cast(), height * len).chunks_exact_mut(len);
                    let spectra = from_raw_parts_mut(result.cast::<Complex<T>>(), height * pitch);
                    for (signal, spectrum) in signals.zip(spectra.chunks_exact_mut(pitch)) {
                        let (low, high) = spectrum[..width].split_at_mut(half);
                        plan.process_with_scratch(signal, low, working)
                            .expect("the lengths are the plan's");
                        conjugate(low, self.inverse);
                        high.iter_mut()
                            .rev()
                            .zip(&low[1..])
                            .for_each(|(z, mirror)| *z = mirror.conj());
                    }
                }
                Plan::ToReal(plan) => {
                    self.gather(from, height, staged, half, half);
                    result.cast::<T>().write_bytes(0, height * pitch);
                    let signals =
                        from_raw_parts_mut(result.cast(), height * pitch).chunks_exact_mut(pitch);
                    let spectra = from_raw_parts_mut(staged.cast::<Complex<T>>(), height * half);
                    conjugate(spectra, !self.inverse);
                    for (spectrum, signal) in spectra.chunks_exact_mut(half).zip(signals) {
                        spectrum[0].im = T::zero();
                        spectrum[if len % 2 == 0 { half - 1 } else { 0 }].im = T::zero();
                        plan.process_with_scratch(spectrum, &mut signal[..len], working)
                            .expect("the ends are real");
                    }
                }
            }
            for start in runs.filter(|_| self.scale != T::one()) {
                let reals = from_raw_parts_mut(
                    start.cast::<T>(),
                    run * self.to.operand.size / size_of::<T>(),
                );
                reals.iter_mut().for_each(|x| *x = *x * self.scale);
            }
            let slab = if pitch > width && to.row_stride == 1 { SLAB } else { width };
            for start in (0..width).step_by(slab).filter(|_| !is_dense) {
                let [to, from] = [to, Plane::dense(result, pitch)]
                    .map(|it| it.from(0, start, self.to.operand.size));
                (self.to.copy)(&Transfer { to, from, height, width: slab.min(width - start) });
            }
        }
    }

    /// Copies `height` lanes of the input to rows of `width` elements, `pitch` apart, padded with zeros.
    ///
    /// # Safety
    /// `from` holds those lanes, and `tile` has room for the rows, apart from them.
    unsafe fn gather(&self, from: Plane, height: usize, tile: *mut u8, width: usize, pitch: usize) {
        // SAFETY: a lane of the input is no longer than a row.
        unsafe {
            if self.from.len < width {
                tile.write_bytes(0, height * pitch * self.from.operand.size);
            }
            (self.from.copy)(&Transfer {
                to: Plane::dense(tile, pitch),
                from,
                height,
                width: self.from.len,
            });
        }
    }
}

/// Conjugating a real signal's spectrum turns the transform's direction.
fn conjugate<T: FftNum>(spectrum: &mut [Complex<T>], turn: bool) {
    if turn {
        spectrum.iter_mut().for_each(|z| z.im = -z.im);
    }
}
