//! Launching a matrix product.

use nd4j_api::backend::Op;
use nd4j_api::{DataType, Layout, Result};

use super::arguments::{Arguments, Operand, long_rank};
use super::{Launched, Stop};
use crate::Gpu;
use crate::driver::{Matrices, Product};
use crate::source::{Kernel, tile};

/// A library's call takes one batch axis. It is called for each index of the others if they are this few, or if
/// each call has this many multiplications, about what our kernel does in the time of a launch.
const FEW_CALLS: usize = 16;
const WORTH_A_CALL: usize = 1 << 24;

pub(super) fn gemm(gpu: &Gpu, op: &Op<'_>) -> Launched {
    let (inputs, dtype) = (op.inputs(), op.output().dtype());
    let operands = [
        Operand::input(gpu, &inputs[0])?,
        Operand::input(gpu, &inputs[1])?,
        Operand::output(gpu, op.output())?,
    ];
    let (&[ref batch @ .., m, n], &[.., k]) = (op.output().shape(), inputs[0].shape()) else {
        return Err(Stop::Declined);
    };
    let types = [inputs[0].dtype(), inputs[1].dtype(), dtype];
    if by_library(gpu, operands, types, batch, [m, n, k])? {
        return Ok(());
    }
    if types != [dtype; 3] {
        return Err(Stop::Declined);
    }
    let (mut arguments, rank, tile) =
        (Arguments::default(), long_rank(batch.len()), tile(gpu.group()));
    arguments.sizes([m, n, k]);
    arguments.space(batch, rank);
    operands
        .into_iter()
        .for_each(|operand| arguments.operand(operand, &[(batch.len(), rank), (2, 2)]));
    let groups = batch.iter().product::<usize>() * m.div_ceil(tile) * n.div_ceil(tile);
    // SAFETY: these are the plan's operands and sizes, with one group for each tile of the output.
    unsafe { arguments.launch(gpu, Kernel::Gemm { dtype, rank }, groups) }
}

/// Whether the vendor's library did all of it.
fn by_library(
    gpu: &Gpu,
    operands: [Operand<'_>; 3],
    types: [DataType; 3],
    batch: &[usize],
    [m, n, k]: [usize; 3],
) -> Result<bool> {
    let Some(longest) = (0..batch.len()).max_by_key(|&axis| batch[axis]) else { return Ok(false) };
    let (sizes, mut others) = ([batch[longest], m, n, k], batch.to_vec());
    others[longest] = 1;
    let work = sizes.into_iter().fold(1, usize::saturating_mul);
    if others.iter().product::<usize>() > FEW_CALLS && work < WORTH_A_CALL {
        return Ok(false);
    }
    let starts = |Operand { layout, .. }| {
        Layout::new(&others, &layout.strides()[..batch.len()], layout.offset())
            .map(|it| it.offsets())
    };
    let [a, b, out] = operands.map(starts);
    let mut device = gpu.device();
    for ((a, b), out) in a?.zip(b?).zip(out?) {
        let [a, b, out] = [(0, a), (1, b), (2, out)].map(|(which, offset)| {
            let (Operand { block, layout }, axes) =
                (operands[which], [longest, batch.len(), batch.len() + 1]);
            Matrices {
                dtype: types[which],
                memory: block,
                offset,
                strides: axes.map(|axis| layout.strides()[axis]),
            }
        });
        // SAFETY: these are some matrices of a checked plan, in this device's blocks.
        if !unsafe { device.driver.multiply(&Product { sizes, a, b, out }) }? {
            return Ok(false);
        }
        device.stats.launches += 1;
    }
    Ok(true)
}
