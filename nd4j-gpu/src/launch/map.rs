//! Launching the kernels that compute each element on its own.

use nd4j_api::Result;
use nd4j_api::backend::{Draw, Law, Op, Program};
use nd4j_api::buffer::Scalar;

use super::arguments::{Arguments, Operand, Space, bits, short_rank};
use super::{Launched, Stop};
use crate::Gpu;
use crate::source::{Distribution, ELEMENTS_PER_THREAD, Kernel};

/// The first arguments of a kernel that walks its output, the space of that walk, and its groups.
fn walk_output(gpu: &Gpu, op: &Op<'_>) -> Result<(Arguments, Space, usize)> {
    let layout = op.output().layout();
    let (mut arguments, space) = (Arguments::default(), (layout.rank(), short_rank(layout.rank())));
    arguments.sizes([layout.len()]);
    arguments.walk(Operand::output(gpu, op.output())?, space.1);
    Ok((arguments, space, layout.len().div_ceil(gpu.group() * ELEMENTS_PER_THREAD)))
}

pub(super) fn map(gpu: &Gpu, op: &Op<'_>, program: &Program) -> Launched {
    let (mut arguments, space, groups) = walk_output(gpu, op)?;
    arguments.program(gpu, program, op.inputs(), &[space])?;
    // SAFETY: these are the plan's output and program, over its shape.
    unsafe {
        arguments.launch(
            gpu,
            Kernel::Map { steps: program.steps().to_vec(), rank: space.1 },
            groups,
        )
    }
}

pub(super) fn gather(gpu: &Gpu, op: &Op<'_>) -> Launched {
    let (mut arguments, space, groups) = walk_output(gpu, op)?;
    let (table, indices) = (&op.inputs()[0], &op.inputs()[1..]);
    arguments.table(gpu, Operand::input(gpu, table)?, indices, space)?;
    let kernel = Kernel::Gather { dtype: table.dtype(), indices: indices.len(), rank: space.1 };
    // SAFETY: these are the plan's operands, and the kernel ignores an index that is out of range.
    unsafe { arguments.launch(gpu, kernel, groups) }
}

pub(super) fn random(gpu: &Gpu, op: &Op<'_>, draw: &Draw) -> Launched {
    let (dtype, len) = (op.output().dtype(), op.output().layout().len());
    let float = |value| bits(Scalar::Float(value), dtype);
    let (distribution, parameters) = match draw.law {
        Law::Uniform { low, width, top, .. } => {
            (Distribution::Uniform, [low, width, top].map(float))
        }
        Law::Normal { mean, std, .. } => (Distribution::Normal, [mean, std, 0.0].map(float)),
        // The same test in integers, which every device has.
        Law::Bernoulli { p, .. } => {
            (Distribution::Bernoulli, [(p * 2_f64.powi(52)).ceil() as u64, 0, 0])
        }
        Law::Integer { low, most, .. } => (Distribution::Integer, [low, most, 0]),
        _ => return Err(Stop::Declined),
    };
    let mut arguments = Arguments::default();
    arguments.sizes([len, draw.per_block()]);
    arguments.words([draw.seed, draw.stream, draw.position].into_iter().chain(parameters));
    arguments.operand(Operand::output(gpu, op.output())?, &[]);
    // SAFETY: the plan's output is `len` elements without gaps.
    unsafe {
        arguments.launch(
            gpu,
            Kernel::Random { dtype, distribution },
            len.div_ceil(gpu.group() * draw.per_block()),
        )
    }
}
