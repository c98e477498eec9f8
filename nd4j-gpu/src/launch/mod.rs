//! Turning each kind of operation into launches.

mod arguments;
mod gemm;
mod map;
mod order;
mod reduce;
mod scan;
mod threads;

use nd4j_api::backend::{Op, OpKind, Outcome};
use nd4j_api::{Error, Result};

use crate::Gpu;
use crate::source::supported;

/// Why an operation's launches ended early. Only the last of them writes the output.
enum Stop {
    Declined,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

type Launched<T = ()> = Result<T, Stop>;

pub(crate) fn run(gpu: &Gpu, op: &Op<'_>) -> Result<Outcome> {
    let launched = match op.kind() {
        _ if op.is_on_host() => Err(Stop::Declined),
        OpKind::Map { program, .. } if supported(program.steps()) => map::map(gpu, op, program),
        OpKind::Reduce { op: how, program, .. } if supported(program.steps()) => {
            reduce::reduce(gpu, op, how, program)
        }
        OpKind::Scan { op: how, .. } => {
            how.combiner().map_or(Err(Stop::Declined), |how| scan::scan(gpu, op, how))
        }
        OpKind::Nonzero { .. } => scan::nonzero(gpu, op),
        OpKind::Gather { .. } => map::gather(gpu, op),
        OpKind::Scatter { add, .. } => order::scatter(gpu, op, add),
        OpKind::Sort { descending, positions, .. } => order::sort(gpu, op, descending, positions),
        OpKind::Search { right, .. } => order::search(gpu, op, right),
        OpKind::Random { draw, .. } if !op.output().dtype().is_complex() => {
            map::random(gpu, op, draw)
        }
        OpKind::Gemm { .. } | OpKind::WideGemm { .. } => gemm::gemm(gpu, op),
        _ => Err(Stop::Declined),
    };
    match launched {
        Ok(()) => Ok(Outcome::Done),
        Err(Stop::Declined) => Ok(Outcome::Unsupported),
        Err(Stop::Failed(error)) => Err(error),
    }
}
