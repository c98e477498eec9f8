//! Turning each kind of operation into launches.

mod arguments;
mod gemm;
mod map;
mod reduce;

use nd4j_api::Result;
use nd4j_api::backend::{Op, OpKind, Outcome};

use crate::Gpu;
use crate::source::supported;

pub(crate) fn run(gpu: &Gpu, op: &Op<'_>) -> Result<Outcome> {
    match op.kind() {
        _ if op.is_on_host() || op.output().dtype().is_complex() => Ok(Outcome::Unsupported),
        OpKind::Map { program, .. } if supported(program.steps()) => map::map(gpu, op, program),
        OpKind::Reduce { op: how, program, .. } if supported(program.steps()) => {
            reduce::reduce(gpu, op, how, program)
        }
        OpKind::Gather { .. } => map::gather(gpu, op),
        OpKind::Random { draw, .. } => map::random(gpu, op, draw),
        OpKind::Gemm { .. } => gemm::gemm(gpu, op),
        _ => Ok(Outcome::Unsupported),
    }
}
