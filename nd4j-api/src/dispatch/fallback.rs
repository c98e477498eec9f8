//! Running on the host what a backend declines.

use crate::backend::{Engine, Op, Output, is_strict, reference};
use crate::untyped::{Owned, transfer};
use crate::{Error, ErrorKind, Result};

#[cold]
pub(super) fn run(engine: &dyn Engine, op: &Op<'_>) -> Result<()> {
    let (kind, dtype) = (op.kind.name(), op.output.dtype());
    if is_strict() {
        let backend = format!("{engine:?}");
        return Err(Error::new(kind, ErrorKind::Unsupported { backend, kind, dtype }));
    }
    tracing::warn!(target: "nd4j::fallback", backend = ?engine, kind, %dtype, "running on the host");
    if op.is_on_host() {
        return reference::run(op);
    }
    let staged = op.inputs.iter().map(|input| transfer::download_span(engine, input));
    let staged: Vec<Owned> = staged.collect::<Result<_>>()?;
    let inputs: Vec<_> = staged.iter().map(|owned| owned.input().clone()).collect();
    let target = op.output.as_input();
    let result = match op.output.is_initialised() {
        true => transfer::download_span(engine, target)?,
        false => transfer::blank_span(target)?,
    };
    // SAFETY: `result` is valid host memory that nothing else has, laid out as the real output is.
    let output = unsafe { Output::new(result.input().clone(), true) };
    reference::run(&Op { kind: op.kind, inputs: &inputs, output, others: &[] })?;
    transfer::upload_elements(engine, &result, &op.output)
}
