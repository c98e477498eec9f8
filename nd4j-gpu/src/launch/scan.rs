//! Launching the passes of a scan, and finding where a mask holds.

use nd4j_api::backend::{MapOp, Op};
use nd4j_api::{DataType, Layout, Order};

use super::Launched;
use super::arguments::{Arguments, Operand, Scratch, long_rank};
use super::threads::Threads;
use crate::Gpu;
use crate::source::{ITEMS_PER_THREAD, Kernel};

pub(super) fn scan(gpu: &Gpu, op: &Op<'_>, how: MapOp) -> Launched {
    let operands = [Operand::input(gpu, &op.inputs()[0])?, Operand::output(gpu, op.output())?];
    passes(gpu, how, [op.output().dtype(); 2], operands)
}

/// The two operands have one shape and these `types`, and may be the same.
fn passes(
    gpu: &Gpu,
    how: MapOp,
    types: [DataType; 2],
    [input, output]: [Operand<'_>; 2],
) -> Launched {
    let lanes = &input.layout.shape()[..input.layout.rank() - 1];
    let space = (lanes.len(), long_rank(lanes.len()));
    let pass = |threads: Threads, is_last: bool, totals: Operand<'_>| {
        let (mut arguments, groups) = threads.seat();
        arguments.sizes([is_last.into()]);
        arguments.space(lanes, space.1);
        [input, output]
            .into_iter()
            .for_each(|operand| arguments.operand(operand, &[space, (1, 1)]));
        arguments.operand(totals, &[]);
        // SAFETY: the operands have these lanes, and there is a total for each part but the last.
        unsafe { arguments.launch(gpu, Kernel::Scan { op: how, types, rank: space.1 }, groups) }
    };
    let threads = Threads::new(gpu.group(), input.layout, lanes.len(), [ITEMS_PER_THREAD; 2]);
    if threads.parts == 1 {
        return pass(threads, true, output);
    }
    let mut but_last = threads;
    but_last.parts -= 1;
    let totals = Scratch::new(gpu, types[1], &[lanes.iter().product(), but_last.parts])?;
    pass(but_last, false, totals.operand())?;
    passes(gpu, how, [types[1]; 2], [totals.operand(); 2])?;
    pass(threads, true, totals.operand())
}

pub(super) fn nonzero(gpu: &Gpu, op: &Op<'_>) -> Launched {
    let (mask, found) = (Operand::input(gpu, &op.inputs()[0])?, op.output().shape()[1]);
    let (shape, size) = (mask.layout.shape(), mask.layout.len());
    let (flat, counts) = (
        Layout::new([1, size], &[0, 1], mask.layout.offset())?,
        Scratch::new(gpu, DataType::I64, &[1, size])?,
    );
    assert!(mask.layout.is_contiguous(Order::RowMajor));
    passes(
        gpu,
        MapOp::Add,
        [DataType::Bool, DataType::I64],
        [Operand { layout: &flat, ..mask }, counts.operand()],
    )?;
    let mut arguments = Arguments::default();
    arguments.sizes([found, size]);
    arguments.space(shape, shape.len());
    arguments.operand(Operand::output(gpu, op.output())?, &[]);
    arguments.operand(counts.operand(), &[]);
    // SAFETY: the output is dense, with a row for each axis, and there is a count for each of the mask's elements.
    unsafe {
        arguments.launch(gpu, Kernel::Nonzero { rank: shape.len() }, found.div_ceil(gpu.group()))
    }
}
