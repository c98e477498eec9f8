//! Launching the passes of a reduction.

use nd4j_api::DataType;
use nd4j_api::backend::{Op, Program, ReduceOp};

use super::arguments::{Operand, Scratch, long_rank};
use super::threads::Threads;
use super::{Launched, Stop};
use crate::Gpu;
use crate::source::{Kernel, TERMS_PER_THREAD};

pub(super) fn reduce(gpu: &Gpu, op: &Op<'_>, how: ReduceOp, program: &Program) -> Launched {
    let (output, dtype) = (Operand::output(gpu, op.output())?, program.dtype());
    let written: &[DataType] = match how {
        ReduceOp::Sum | ReduceOp::Product | ReduceOp::Min | ReduceOp::Max => &[dtype],
        ReduceOp::ArgMin | ReduceOp::ArgMax => &[dtype, DataType::I64],
        _ => return Err(Stop::Declined),
    };
    let shape = output.layout.shape();
    let kept = (shape.len(), long_rank(shape.len()));
    // The values and positions that the last pass left, with its parts as their last axis.
    let mut earlier: Vec<Scratch> = Vec::new();
    loop {
        let lead = earlier.first().map_or(op.inputs()[0].layout(), |it| it.operand().layout);
        let (lengths, threads) = (
            &lead.shape()[kept.0..],
            Threads::new(gpu.group(), lead, kept.0, [1, TERMS_PER_THREAD]),
        );
        let (reduced, is_last) = (
            (lengths.len(), if lengths.len() == 1 { 1 } else { long_rank(lengths.len()) }),
            threads.parts == 1,
        );

        // The last pass writes its last destination to the plan's output.
        let scratch = |&dtype| Scratch::new(gpu, dtype, &[shape, &[threads.parts]].concat());
        let partial = written[..written.len() - usize::from(is_last)]
            .iter()
            .map(scratch)
            .collect::<Result<Vec<_>, _>>()?;

        let (mut arguments, groups) = threads.seat();
        arguments.space(shape, kept.1);
        arguments.space(lengths, reduced.1);
        for destination in partial.iter().map(Scratch::operand).chain(is_last.then_some(output)) {
            arguments.operand(destination, &[kept]);
        }
        earlier.iter().for_each(|source| arguments.operand(source.operand(), &[kept, reduced]));
        let mut steps = Vec::new();
        if earlier.is_empty() {
            arguments.program(gpu, program, op.inputs(), &[kept, reduced])?;
            steps = program.steps().to_vec();
        }
        let kernel = Kernel::Reduce { op: how, dtype, steps, kept: kept.1, reduced: reduced.1 };
        // SAFETY: the sources are the plan's inputs or the last pass's results. Each destination is
        // scratch with `parts` elements for each result, or the plan's output when there is one part.
        unsafe { arguments.launch(gpu, kernel, groups) }?;
        if is_last {
            return Ok(());
        }
        earlier = partial;
    }
}
