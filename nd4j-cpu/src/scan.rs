//! Running totals.
//!
//! Each lane is combined strictly in order, so the bits depend on neither layout nor threads.

use std::mem::MaybeUninit;

use nd4j_api::backend::{Op, ReduceOp};
use nd4j_api::{Complex32, Complex64, DataType, Element, Number, Ordered};

use crate::machine::{Machine, cost};
use crate::threads::{for_each_range, thread_count};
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
        ($combine:ident: $($dtype:pat => $T:ty $(as $Total:ty)?),*) => {
            match op.output().dtype() {
                $($dtype => kernel!(@one $combine $T $(, $Total)?),)*
                _ => return None,
            }
        };
        (@one $combine:ident $T:ty) => { kernel!(@one $combine $T, $T) };
        (@one $combine:ident $T:ty, $Total:ty) => {
            // SAFETY: the block is of this type's elements, as `run` is promised.
            |block| unsafe { block.scan::<$T, $Total>(<$Total>::$combine) }
        };
    }
    macro_rules! arithmetic {
        // Signed and unsigned integers wrap to the same bits.
        ($combine:ident, $Single:ty, $SingleComplex:ty) => {
            kernel!($combine: I8 | U8 => u8, I16 | U16 => u16, I32 | U32 => u32, I64 | U64 => u64,
                F32 => f32 as $Single, F64 => f64,
                DataType::Complex32 => Complex32 as $SingleComplex, DataType::Complex64 => Complex64)
        };
    }
    macro_rules! extreme {
        ($combine:ident) => {
            kernel!($combine: I8 => i8, I16 => i16, I32 => i32, I64 => i64, Bool | U8 => u8,
                U16 => u16, U32 => u32, U64 => u64, F32 => f32, F64 => f64)
        };
    }
    use DataType::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let kernel: fn(&Block<'_>) = match how {
        // A long sum in single precision would stall once its terms fell below its last bit.
        ReduceOp::Sum => arithmetic!(plus, f64, Complex64),
        ReduceOp::Product => arithmetic!(times, f32, Complex32),
        ReduceOp::Min => extreme!(smaller),
        ReduceOp::Max => extreme!(larger),
        _ => return None,
    };
    for_each_block(op, kernel, machine);
    Some(())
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
            kernel(&Block {
                from,
                to,
                plane,
                start,
                lanes: width.min(lanes - start),
                len,
                abreast,
            });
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
        let [from, to] = [&self.from, &self.to]
            .map(|side| Lane::<T>::of(side, self.plane, axis).skip(self.start));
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
