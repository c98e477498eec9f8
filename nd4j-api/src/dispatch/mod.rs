//! Finding who runs a plan: the backend, or its lowering on the backend, or else the host.

mod fallback;

use crate::backend::{Engine, Input, Op, OpKind, Outcome, Output, Written, faulty};
use crate::{Result, lowering};

/// Operands must be as `kind` documents them, except that an empty output is nothing to do.
#[inline(always)]
pub(crate) fn execute(
    engine: &dyn Engine,
    kind: OpKind<'_>,
    inputs: &[Input<'_>],
    output: Output<'_>,
) -> Result<Written> {
    execute_all(engine, kind, inputs, output, &[])
}

/// [`execute`], for a kind with `others` beside its first output. All are empty, or none is.
#[inline(always)]
pub(crate) fn execute_all(
    engine: &dyn Engine,
    kind: OpKind<'_>,
    inputs: &[Input<'_>],
    output: Output<'_>,
    others: &[Output<'_>],
) -> Result<Written> {
    let op = Op { kind, inputs, output, others };
    let is_empty = op.output.layout().is_empty();
    if !is_empty && engine.attempt(&op)? == Outcome::Unsupported {
        if let Some(lowered) = lowering::run(engine, &op) {
            return lowered;
        }
        fallback::run(engine, &op)?;
    }
    if op.is_on_host() && !op.outputs().all(Output::is_initialised) && !is_empty {
        return Err(faulty(engine, "answered `Done` without writing the result"));
    }
    // SAFETY: on the host that has just been checked, and a device's bytes are checked when read.
    Ok(unsafe { Written::promise() })
}
