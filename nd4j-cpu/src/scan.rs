//! Running totals.
//!
//! Each lane is combined strictly in order, so the bits depend on neither layout nor threads.

use std::mem::MaybeUninit;

use nd4j_api::backend::{Op, ReduceOp};
use nd4j_api::{Complex32, Complex64, DataType, Element, Number, Ordered};

use crate::machine::{Machine, cost};
use crate::threads::{for_each_range, thread_count};
use crate::types::{with_number, with_ordered};
use crate::walk::{Lane, Operand, for_each_index};

/// The most lanes that advance together. Their totals stay in the first-level cache.
const ABREAST: usize = 1024;

/// The fewest bytes of each step that are worth a thread. With 1,600 each, two threads contended for
/// the lines between them, and took three times as long as one.
const LEAST_SHARE: usize = 4096;

/// Lanes shorter than this advance together even where each is dense.
const SHORT_LANE: usize = 8;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a scan by `how`, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, how: ReduceOp, machine: &Machine) -> Option<()> {
    macro_rules! kernel {
        ($T:ty as $Total:ty, $combine:ident) => {
            // SAFETY: the block is of this type's elements, as `run` is promised.
            |block| unsafe { block.scan::<$T, $Total>(<$Total>::$combine) }
        };
    }
    let kernel: Option<fn(&Block<'_>)> = match (how, op.output().dtype()) {
        // A long sum in single precision would stall once its terms fell below its last bit.
        (ReduceOp::Sum, DataType::F32) => Some(kernel!(f32 as f64, plus)),
        (ReduceOp::Sum, DataType::Complex32) => Some(kernel!(Complex32 as Complex64, plus)),
        (ReduceOp::Sum, dtype) => with_number!(dtype, T => kernel!(T as T, plus)),
        (ReduceOp::Product, dtype) => with_number!(dtype, T => kernel!(T as T, times)),
        (ReduceOp::Min, dtype) => with_ordered!(dtype, T => kernel!(T as T, smaller)),
        (ReduceOp::Max, dtype) => with_ordered!(dtype, T => kernel!(T as T, larger)),
        _ => None,
    };
    kernel.map(|kernel| for_each_block(op, kernel, machine))
}

fn for_each_block(op: &Op<'_>, kernel: fn(&Block<'_>), machine: &Machine) {
    let (from, to) = (Operand::reading(&op.inputs()[0]), Operand::writing(op.output()));
    let (outer, &[lanes, len]) =
        op.output().shape().split_last_chunk().expect("a scan has a batch axis");
    let across = outer.len();
    let interleaved = to.stride(across).unsigned_abs() < to.stride(across + 1).unsigned_abs();
    let abreast = lanes > 1 && (interleaved || len < SHORT_LANE);
    let (planes, tasks) =
        (outer.iter().product::<usize>(), machine.tasks(op.output().layout().len(), cost::SCAN));
    // Lanes that share cache lines are cut as little as keeps the threads busy.
    let width = match abreast {
        true => {
            let shares = tasks.min(thread_count()).min(lanes * to.size / LEAST_SHARE).max(1);
            lanes.div_ceil(shares.div_ceil(planes)).next_multiple_of(64).min(ABREAST)
        }
        false => lanes.div_ceil(tasks.div_ceil(planes)),
    };
    let mut grid = crate::walk::PerAxis::from_slice(outer);
    grid.push(lanes.div_ceil(width));
    for_each_range(planes * grid[across], tasks, &|blocks| {
        for_each_index(&grid, blocks, |index| {
            let (plane, start) = (&index[..across], index[across] * width);
            let lanes = width.min(lanes - start);
            kernel(&Block { from, to, plane, start, lanes, len, abreast });
        });
    });
}

/// Neighbouring lanes, from `start` on the last batch axis.
struct Block<'a> {
    from: Operand<'a>,
    to: Operand<'a>,
    /// The index on the other batch axes.
    plane: &'a [usize],
    start: usize,
    lanes: usize,
    len: usize,
    /// Whether all advance together, which at most [`ABREAST`] can.
    abreast: bool,
}

impl Block<'_> {
    /// # Safety
    /// The elements have the bits of a `T`, and no other task has these lanes.
    #[inline(always)]
    unsafe fn scan<T: Element, Total: Element>(&self, combine: impl Fn(Total, Total) -> Total) {
        let axis = self.plane.len();
        let lane = |side| Lane::<T>::of(side, self.plane, axis).skip(self.start);
        let (from, to) = (lane(&self.from), lane(&self.to));
        let (from_step, to_step) = (self.from.stride(axis + 1), self.to.stride(axis + 1));
        if !self.abreast {
            return from.zip(to, self.lanes, |_, from, to| {
                let (from, to) =
                    (Lane { first: from, step: from_step }, Lane { first: to, step: to_step });
                // SAFETY: these are the lane's own `len` elements, of which there is at least one.
                unsafe {
                    let mut total = from.first.read().cast::<Total>();
                    to.first.write(from.first.read());
                    for i in 1..self.len {
                        total = combine(total, from.at(i).read().cast());
                        to.at(i).write(total.cast());
                    }
                }
            });
        }
        let mut totals = [MaybeUninit::<Total>::uninit(); ABREAST];
        let totals = &mut totals[..self.lanes];
        // SAFETY: these are the first elements of the block's lanes.
        from.zip(to, totals.len(), |lane, from, to| unsafe {
            totals[lane].write(from.read().cast());
            to.write(from.read());
        });
        for i in 1..self.len as isize {
            let from = Lane { first: from.first.wrapping_offset(i * from_step), ..from };
            let to = Lane { first: to.first.wrapping_offset(i * to_step), ..to };
            // SAFETY: these are later elements of the same lanes, whose totals were begun above.
            from.zip(to, totals.len(), |lane, from, to| unsafe {
                let total = totals[lane].assume_init_mut();
                *total = combine(*total, from.read().cast());
                to.write(total.cast());
            });
        }
    }
}
