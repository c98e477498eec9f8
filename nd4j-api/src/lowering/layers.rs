//! The lowerings of the kinds for networks.

use super::attention::Scores;
use super::windows;
use crate::backend::MapOp::{Reciprocal, Sqrt, Square};
use crate::backend::{Engine, Op, OpKind, Written};
use crate::untyped::Lazy;
use crate::{Layout, Result};

pub(super) fn run(engine: &dyn Engine, op: &Op<'_>) -> Result<Written> {
    let operands = &Vec::from_iter(op.inputs.iter().map(|input| Lazy::new(engine, input)))[..];
    let output = op.output.whole();
    match op.kind {
        OpKind::WideGemm {} => {
            // A broadcast batch is widened once.
            let widened = |input: &Lazy<'_>| {
                let once = |layout: &Layout| {
                    let repeats = (0..layout.rank() - 2).filter(|&axis| layout.axis(axis).1 == 0);
                    Ok(repeats.fold(layout.clone(), |layout, axis| layout.narrowed(axis, 0, 1)))
                };
                input.view(once)?.cast(output.dtype()).eval()
            };
            let (a, b) = (widened(&operands[0])?, widened(&operands[1])?);
            crate::plan::gemm(engine, a.input(), b.input(), output)
        }
        OpKind::Linear {} => windows::linear(operands, output),
        OpKind::Conv { window, groups } => windows::conv(operands, *window, groups, output),
        OpKind::Pool { op, window } => windows::pool(&operands[0], op, *window, output),
        OpKind::Unpool { window } => windows::unpool(operands, *window, output),
        OpKind::Normalize { centred, epsilon } => {
            let (deviations, factor) = standardized(&operands[0], &[1], centred, epsilon)?;
            (deviations * factor * &operands[1] + &operands[2]).write(output)
        }
        OpKind::Attention { scale, causal } => Scores { operands, scale, causal }.attend(output),
        kind => unreachable!("a {} is not for networks", kind.name()),
    }
}

/// The values, less their mean over `axes` if they are `centred`, and the factor that makes their mean square 1.
pub(crate) fn standardized<'a>(
    values: &Lazy<'a>,
    axes: &[usize],
    centred: bool,
    epsilon: f64,
) -> Result<(Lazy<'a>, Lazy<'a>)> {
    let mut deviations = values.clone();
    if centred {
        // Measured from the first, equal values have no deviation at all.
        let first = |all: Layout, &axis: &usize| all.narrowed(axis, 0, all.shape()[axis].min(1));
        deviations = deviations - values.view(|all| Ok(axes.iter().fold(all.clone(), first)))?;
        deviations = &deviations - deviations.mean(axes)?;
    }
    let variance = deviations.clone().unary(Square).mean(axes)?;
    Ok((deviations, (variance + epsilon).unary(Sqrt).unary(Reciprocal).stored()?))
}
