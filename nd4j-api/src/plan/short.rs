//! Runs programs on a few host elements without a plan, for backends that allow it.
//!
//! Each step's values get a dense run on the stack, and its kernel is called once. An input that
//! already lies as those runs do is read where it is.

use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use nd4j_buffer::{Block, Element, with_element};

use super::strided::{
    self, Axes, COLUMN_MAJOR, Place, RANK, ROW_MAJOR, broadcast, by_size, packed, padded,
};
use crate::array::Owned;
use crate::backend::kernel::{self, Direct};
use crate::backend::{Engine, Input, Output, Program, ReduceOp, StepKind, Written};
use crate::{DataType, Layout, Order, Result};

/// Beyond this many elements, copying them one by one costs more than a plan saves.
const MOST_ELEMENTS: usize = 1024;

/// A kernel call takes about as long as copying this many elements.
const ELEMENTS_PER_CALL: usize = 16;

const MOST_STEPS: usize = 24;

/// The room for all the steps' values.
#[repr(C, align(64))]
struct Room([MaybeUninit<u8>; 24 << 10]);

/// The values of a shape that is not empty, and the order in which each step keeps them.
struct Frame {
    direct: Direct,
    rank: usize,
    shape: Axes<usize>,
    len: usize,
    /// Those of a dense run.
    strides: Axes<isize>,
}

impl Frame {
    /// In row-major order, if the short cut applies.
    #[inline(always)]
    fn new(engine: &dyn Engine, shape: &[usize], len: usize) -> Option<Self> {
        let fits = (1..=MOST_ELEMENTS).contains(&len) && shape.len() <= RANK;
        let direct = fits.then(|| engine.direct())?.filter(|direct| len <= direct.limit)?;
        let (rank, shape) = (shape.len(), padded(shape, 1));
        Some(Self { direct, rank, shape, len, strides: packed(&shape, ROW_MAJOR) })
    }

    /// Where an operand's elements are, if they broadcast to this shape.
    #[inline(always)]
    fn place(&self, operand: &Input<'_>) -> Option<Place> {
        let layout = Some(operand.layout()).filter(|layout| layout.rank() <= self.rank)?;
        Some(Place { first: operand.as_ptr().cast_mut(), strides: broadcast(layout, &self.shape)? })
    }

    #[inline]
    fn run_at(&self, first: *mut u8) -> Place {
        Place { first, strides: self.strides }
    }

    /// Computes the program and says where its values are: at `target`, unless that is null or
    /// they are an input's. If it answers `None`, it has not written to `target`.
    ///
    /// # Safety
    /// The inputs are the program's, on the host. `target` has room for a run of the results, and
    /// is one of the inputs or apart from them.
    unsafe fn evaluate(
        &self,
        program: &Program,
        inputs: &[Input<'_>],
        room: &mut Room,
        target: *mut u8,
    ) -> Option<*mut u8> {
        let steps = Some(program.steps()).filter(|steps| steps.len() <= MOST_STEPS)?;
        let (mut values, mut free) = ([null_mut::<u8>(); MOST_STEPS], room.0.as_mut_ptr_range());
        let mut take = |size: usize| {
            let bytes = (self.len * size).next_multiple_of(align_of::<Room>());
            let start = free.start;
            free.start = start.wrapping_add(bytes);
            (free.start <= free.end).then_some(start.cast::<u8>())
        };
        for (index, step) in steps.iter().enumerate() {
            let (dtype, size) = (step.dtype(), step.dtype().size());
            let source = match step.kind() {
                StepKind::Input(input) => Some(self.place(&inputs[input as usize])?),
                _ => None,
            };
            if let Some(source) = source.filter(|source| source.strides == self.strides) {
                values[index] = source.first;
                continue;
            }
            let is_result = index + 1 == steps.len() && !target.is_null();
            let out = if is_result { target } else { take(size)? };
            values[index] = out;
            let [a, b, c] = step.args.map(|arg| values[arg as usize].cast_const());
            let from = steps[step.args[0] as usize].dtype();
            // SAFETY: `out` has room for a run of this step's type, and each argument is a run of
            // its own. An input that is copied has other strides than `target`, so is apart from it.
            unsafe {
                let kernel = match step.kind() {
                    StepKind::Input(_) => {
                        strided::copy(size, &self.shape, &self.run_at(out), &source?);
                        continue;
                    }
                    StepKind::Constant(at) => {
                        let value = program.constants()[at as usize];
                        with_element!(dtype, T => fill(out, self.len, T::from_scalar(value)));
                        continue;
                    }
                    StepKind::Apply(op) => (self.direct.map)(op, from, self.len),
                    StepKind::Cast => (self.direct.cast)(from, dtype, self.len),
                    StepKind::Select => kernel::portable(program, index),
                };
                kernel?(self.len, out, a, b, c);
            }
        }
        Some(values[steps.len() - 1])
    }
}

/// # Safety
/// `out` is aligned and writable for `len` elements.
#[inline]
unsafe fn fill<T: Copy>(out: *mut u8, len: usize, value: T) {
    // SAFETY: the caller vouches for each.
    (0..len).for_each(|i| unsafe { out.cast::<T>().add(i).write(value) });
}

/// Copies `input`, broadcast, to an `output` of its type, if the short cut applies.
pub(crate) fn copy(engine: &dyn Engine, input: &Input<'_>, output: &Output<'_>) -> Option<Written> {
    assert!(input.dtype() == output.dtype());
    let frame = Frame::new(engine, output.shape(), output.layout().len())?;
    let (to, from) = (frame.place(output.as_input())?, frame.place(input)?);
    // SAFETY: an input is apart from an output unless it is the output, whose elements all get a value.
    unsafe {
        if !output.is_same(input) {
            strided::copy(input.dtype().size(), &frame.shape, &to, &from);
        }
        Some(Written::promise())
    }
}

/// A row-major copy of `input`, if the short cut applies.
pub(crate) fn dup(engine: &dyn Engine, input: &Input<'_>) -> Option<Result<Owned>> {
    let frame = Frame::new(engine, input.shape(), input.layout().len())?;
    let (from, size) = (frame.place(input)?, input.dtype().size());
    // SAFETY: the new block has room for a run, which is all written, and is in row-major order.
    let fill = |block: Block| unsafe {
        strided::copy(size, &frame.shape, &frame.run_at(block.as_ptr()), &from);
        Owned::from_block(block, input.dtype(), Layout::packed_rows(input.shape()))
    };
    Some(Block::uninit(frame.len * size).map(fill).map_err(Into::into))
}

/// [`map`](super::map), if the short cut applies.
pub(super) fn map(
    engine: &dyn Engine,
    program: &Program,
    inputs: &[Input<'_>],
    output: &Output<'_>,
) -> Option<Written> {
    if let ([_], [input]) = (program.steps(), inputs) {
        return copy(engine, input, output);
    }
    let mut frame = Frame::new(engine, output.shape(), output.layout().len())?;
    let to = frame.place(output.as_input())?;
    if to.strides != frame.strides && to.strides == packed(&frame.shape, COLUMN_MAJOR) {
        frame.strides = to.strides;
    }
    let target = if to.strides == frame.strides { to.first } else { null_mut() };
    let mut room = Room([MaybeUninit::uninit(); _]);
    // SAFETY: each input is the output or is apart from it. The last step is not an input, so it
    // fills the whole output, or else a run in `room` that is copied there.
    unsafe {
        let values = frame.evaluate(program, inputs, &mut room, target)?;
        if target.is_null() {
            strided::copy(output.dtype().size(), &frame.shape, &to, &frame.run_at(values));
        }
        Some(Written::promise())
    }
}

/// [`reduce`](super::reduce), if the short cut applies.
pub(super) fn reduce(
    engine: &dyn Engine,
    (op, program): (ReduceOp, &Program),
    inputs: &[Input<'_>],
    (shape, reduced): (&[usize], &[bool]),
    output: &Output<'_>,
) -> Option<Written> {
    let (len, results) = (shape.iter().product::<usize>(), output.layout().len());
    let mut frame = Frame::new(engine, shape, len)?;
    if len + ELEMENTS_PER_CALL * (results - 1) > MOST_ELEMENTS
        || !output.layout().is_contiguous(Order::RowMajor)
    {
        return None;
    }
    // Each result's values lie together, in row-major order.
    let reduced = padded(reduced, false);
    let mut order = ROW_MAJOR;
    order.sort_by_key(|&axis| !reduced[axis]);
    frame.strides = packed(&frame.shape, order);
    let (count, size) = (len / results, program.dtype().size());
    let kernel = (frame.direct.reduce)(op, program.dtype(), count)?;
    assert!(output.dtype() == op.combiner().map_or(DataType::I64, |_| program.dtype()));
    let mut room = Room([MaybeUninit::uninit(); _]);
    // SAFETY: the values are `results` runs of `count`, and the output has a result for each.
    unsafe {
        let values = frame.evaluate(program, inputs, &mut room, null_mut())?;
        for i in 0..results {
            let out = output.as_mut_ptr().add(i * output.dtype().size());
            kernel(count, out, values.add(i * count * size), null(), null());
        }
        Some(Written::promise())
    }
}

/// Reduces all of `input` to `out` as [`reduce`] would, if the short cut applies.
///
/// # Safety
/// `out` is aligned and writable for one result.
pub(crate) unsafe fn reduce_all(
    engine: &dyn Engine,
    op: ReduceOp,
    input: &Input<'_>,
    out: *mut u8,
) -> Option<()> {
    const { assert!(MOST_ELEMENTS * size_of::<u128>() <= size_of::<Room>()) };
    let frame = Frame::new(engine, input.shape(), input.layout().len())?;
    let (from, kernel) =
        (frame.place(input)?, (frame.direct.reduce)(op, input.dtype(), frame.len)?);
    let mut room = Room([MaybeUninit::uninit(); _]);
    let values = room.0.as_mut_ptr().cast();
    // SAFETY: the room holds a run of any type, and the caller vouches for `out`.
    unsafe {
        strided::copy(input.dtype().size(), &frame.shape, &frame.run_at(values), &from);
        kernel(frame.len, out, values, null(), null());
    }
    Some(())
}

/// The slices of `table` at a vector of `indices` on `axis`, if the short cut applies. It does not
/// where an index is out of range.
pub(crate) fn take(
    engine: &dyn Engine,
    table: &Input<'_>,
    axis: usize,
    indices: &[i64],
) -> Option<Result<Owned>> {
    let layout = table.layout();
    if layout.is_empty() || layout.rank() > RANK || !layout.is_contiguous(Order::RowMajor) {
        return None;
    }
    let (len, row) = (table.shape()[axis], table.shape()[axis + 1..].iter().product::<usize>());
    let blocks = table.shape()[..axis].iter().product::<usize>();
    let taken = (blocks * row).saturating_mul(indices.len());
    engine.direct().filter(|direct| taken <= direct.limit.min(4 * MOST_ELEMENTS))?;
    if !indices.iter().all(|index| (-(len as i64)..len as i64).contains(index)) {
        return None;
    }
    let mut shape = padded(table.shape(), 1);
    let shape = &mut shape[RANK - layout.rank()..];
    shape[axis] = indices.len();
    Some(Owned::build(engine, table.dtype(), Layout::row_major(shape).ok()?, |output| {
        let (to, from) = (output.as_mut_ptr(), table.as_ptr());
        // SAFETY: both are dense and of these sizes, and each index is on the axis.
        unsafe {
            by_size!(table.dtype().size(), pick(to, from, [blocks, len, row], indices));
            Ok(Written::promise())
        }
    }))
}

/// # Safety
/// `from` is a dense `[blocks, len, row]`, and `to` is a dense `[blocks, indices.len(), row]` apart
/// from it. Each index is in `-len..len`. The elements may be less aligned than `T`.
unsafe fn pick<T: Copy>(
    to: *mut u8,
    from: *const u8,
    [blocks, len, row]: [usize; 3],
    indices: &[i64],
) {
    let (mut to, from) = (to.cast::<T>(), from.cast::<T>());
    for block in 0..blocks {
        for &index in indices {
            let position = if index < 0 { index + len as i64 } else { index } as usize;
            // SAFETY: the row is the table's, and the output has room for one more.
            unsafe {
                let source = from.add((block * len + position) * row);
                match row {
                    1 => to.write_unaligned(source.read_unaligned()),
                    _ => to
                        .cast::<u8>()
                        .copy_from_nonoverlapping(source.cast(), row * size_of::<T>()),
                }
                to = to.add(row);
            }
        }
    }
}
