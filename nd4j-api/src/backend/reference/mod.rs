//! Plain host kernels for every operation: the fallback of every backend, and its yardstick.

mod fft;
mod gemm;
mod index;
mod lanes;
mod program;
mod reduce;

use crate::backend::{Backend, Op, OpKind, Outcome};
use crate::{Result, with_element};

/// The backend that runs every operation by the simplest correct method, on one thread. It declines
/// the composites, whose lowerings define them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference;

crate::use_host_memory!(Reference);

impl Backend for Reference {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        if !op.is_on_host() || op.kind().has_lowering() {
            return Ok(Outcome::Unsupported);
        }
        run(op).map(|()| Outcome::Done)
    }
}

/// Runs an operation whose operands are on the host.
pub(crate) fn run(op: &Op<'_>) -> Result<()> {
    let (inputs, output) = (op.inputs(), op.output());
    match op.kind() {
        OpKind::Map { program } => with_element!(output.dtype(), T => {
            output.write(&program::evaluate::<T>(program, inputs, output.layout().len())?)
        }),
        OpKind::Reduce { op, program } => with_element!(program.dtype(), T => {
            reduce::run(op, program::evaluate::<T>(program, inputs, inputs[0].layout().len())?, output)
        }),
        OpKind::Fft { len, inverse, scale } => fft::run(len, inverse, scale, &inputs[0], output),
        OpKind::Random { draw } => {
            // SAFETY: the output is contiguous and of the draw's type, and all of it is written.
            unsafe {
                super::draw::write_portably(draw, output.as_mut_ptr(), output.layout().len());
                output.assume_written();
            }
            Ok(())
        }
        OpKind::Sample { variates } => {
            let (first, second) = (inputs[0].read()?, inputs[1].read()?);
            let mut values = super::collected(first.iter().copied())?;
            variates.write(&mut values, [&first, &second]);
            output.write(&values)
        }
        OpKind::Gemm {} => {
            with_element!(output.dtype(), T => gemm::run::<T>(&inputs[0], &inputs[1], output))
        }
        OpKind::Scan { op } => {
            with_element!(output.dtype(), T => lanes::scan::<T>(op, &inputs[0], output))
        }
        OpKind::Gather {} => with_element!(output.dtype(), T => index::gather::<T>(inputs, output)),
        OpKind::Scatter { add } => {
            with_element!(output.dtype(), T => index::scatter::<T>(add, inputs, output))
        }
        OpKind::Nonzero {} => index::nonzero(&inputs[0], output),
        OpKind::Sort { descending, positions } => {
            lanes::sort(descending, positions, &inputs[0], output)
        }
        OpKind::Search { right } => lanes::search(right, &inputs[0], &inputs[1], output),
        kind => unreachable!("a {} has a lowering", kind.name()),
    }
}
