//! Launching the passes of a reduction.

use nd4j_api::backend::{MemoryStrategy, Op, Outcome, Program, ReduceOp};
use nd4j_api::{DataType, Layout, Order, Result};

use super::arguments::{Arguments, Operand, space_rank};
use crate::driver::GROUP;
use crate::source::{Kernel, TERMS_PER_THREAD};
use crate::{Gpu, GpuMemory};

/// How many neighbouring results a group takes when those, not the terms, are neighbours in memory:
/// enough for whole memory transactions.
const NEIGHBOURS: usize = 32;

/// The values and positions that one pass leaves for the next, with the parts as their last axis.
struct Partial {
    blocks: Vec<GpuMemory>,
    layout: Layout,
}

impl Partial {
    fn operands(&self) -> impl Iterator<Item = Operand<'_>> {
        self.blocks.iter().map(|memory| Operand { block: memory.as_raw(), layout: &self.layout })
    }
}

pub(super) fn reduce(gpu: &Gpu, op: &Op<'_>, how: ReduceOp, program: &Program) -> Result<Outcome> {
    let (output, dtype) = (Operand::output(gpu, op.output())?, program.dtype());
    let written: &[DataType] = match how {
        ReduceOp::Sum | ReduceOp::Product | ReduceOp::Min | ReduceOp::Max => &[dtype],
        ReduceOp::ArgMin | ReduceOp::ArgMax => &[dtype, DataType::I64],
        _ => return Ok(Outcome::Unsupported),
    };
    let (shape, results) = (output.layout.shape(), output.layout.len());
    // A thread finds its result only once, so this space need not be short.
    let kept = (shape.len(), space_rank(shape.len().max(2)));
    let mut earlier: Option<Partial> = None;
    loop {
        let lead = earlier.as_ref().map_or(op.inputs()[0].layout(), |partial| &partial.layout);
        let (lengths, threads) = (&lead.shape()[kept.0..], Threads::new(lead, kept.0, results));
        let (reduced, terms) = ((lengths.len(), space_rank(lengths.len())), lead.len() / results);
        let parts = terms.div_ceil(threads.width * TERMS_PER_THREAD);

        // The last pass writes its last destination to the plan's output.
        let layout = Layout::dense([shape, &[parts]].concat(), Order::RowMajor)?;
        let scratch = &written[..written.len() - usize::from(parts == 1)];
        let blocks = scratch.iter().map(|dtype| Ok(gpu.alloc(dtype.byte_len(layout.len())?)?));
        let partial = Partial { blocks: blocks.collect::<Result<_>>()?, layout };

        let mut arguments = Arguments::default();
        arguments.sizes([
            results,
            terms,
            parts,
            threads.width,
            threads.lane_step,
            threads.slot_step,
        ]);
        arguments.space(shape, kept.1);
        arguments.space(lengths, reduced.1);
        for destination in partial.operands().chain((parts == 1).then_some(output)) {
            arguments.operand(destination, &[kept]);
        }
        let steps = match &earlier {
            Some(earlier) => {
                earlier.operands().for_each(|source| arguments.operand(source, &[kept, reduced]));
                Vec::new()
            }
            None => {
                arguments.program(gpu, program, op.inputs(), &[kept, reduced])?;
                program.steps().to_vec()
            }
        };
        let kernel = Kernel::Reduce { op: how, dtype, steps, kept: kept.1, reduced: reduced.1 };
        // SAFETY: the sources are the plan's inputs or the last pass's results. Each destination is
        // scratch with `parts` elements for each result, or the plan's output when there is one part.
        let outcome = unsafe {
            arguments.launch(gpu, kernel, results.div_ceil(GROUP / threads.width) * parts)
        }?;
        if parts == 1 || outcome != Outcome::Done {
            return Ok(outcome);
        }
        earlier = Some(partial);
    }
}

/// How the threads of a group share the work, so that neighbouring threads read neighbouring elements.
struct Threads {
    /// How many threads share one result: a power of two.
    width: usize,
    /// The distance between threads with neighbouring terms of one result.
    lane_step: usize,
    /// The distance between threads with the same term of neighbouring results.
    slot_step: usize,
}

impl Threads {
    fn new(lead: &Layout, kept_axes: usize, results: usize) -> Self {
        let (strides, most) =
            (lead.strides(), (lead.len() / results).min(GROUP).next_power_of_two());
        let [kept, reduced] = [kept_axes, strides.len()].map(|end| strides[end - 1].unsigned_abs());
        if reduced <= kept || results == 1 {
            return Self { width: most, lane_step: 1, slot_step: most };
        }
        let width = most.min(GROUP / results.min(NEIGHBOURS).next_power_of_two());
        Self { width, lane_step: GROUP / width, slot_step: 1 }
    }
}
