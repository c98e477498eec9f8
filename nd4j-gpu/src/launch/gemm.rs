//! Launching a matrix product.

use nd4j_api::Result;
use nd4j_api::backend::{Op, Outcome};

use super::arguments::{Arguments, Operand, space_rank};
use crate::Gpu;
use crate::driver::{Matrices, Product};
use crate::source::{Kernel, TILE};

pub(super) fn gemm(gpu: &Gpu, op: &Op<'_>) -> Result<Outcome> {
    let (inputs, dtype) = (op.inputs(), op.output().dtype());
    let operands = [
        Operand::input(gpu, &inputs[0])?,
        Operand::input(gpu, &inputs[1])?,
        Operand::output(gpu, op.output())?,
    ];
    let (&[ref batch @ .., m, n], &[.., k]) = (op.output().shape(), inputs[0].shape()) else {
        return Ok(Outcome::Unsupported);
    };
    if let &[batch] = batch {
        let [a, b, out] = operands.map(|Operand { block, layout }| Matrices {
            memory: block,
            offset: layout.offset(),
            strides: [0, 1, 2].map(|axis| layout.strides()[axis]),
        });
        let mut device = gpu.device();
        // SAFETY: these are the matrices of a checked plan, in this device's blocks.
        if unsafe {
            device.driver.multiply(&Product { dtype, sizes: [batch, m, n, k], a, b, out })
        }? {
            device.stats.launches += 1;
            return Ok(Outcome::Done);
        }
    }
    // A thread finds its matrices only once, so this space need not be short.
    let (mut arguments, rank) = (Arguments::default(), space_rank(batch.len().max(2)));
    arguments.sizes([m, n, k]);
    arguments.space(batch, rank);
    operands
        .into_iter()
        .for_each(|operand| arguments.operand(operand, &[(batch.len(), rank), (2, 2)]));
    let groups = batch.iter().product::<usize>() * m.div_ceil(TILE) * n.div_ceil(TILE);
    // SAFETY: these are the plan's operands and sizes, with one group for each tile of the output.
    unsafe { arguments.launch(gpu, Kernel::Gemm { dtype, rank }, groups) }
}
