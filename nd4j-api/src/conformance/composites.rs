//! The suite for the kinds that have a lowering, which is their reference.

use super::maps::shapes;
use super::sample::Values;
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::args::sealed::Axes as _;
use crate::backend::{OpKind, Program};
use crate::lowering::reducer;
use crate::untyped::Graph;
use crate::{DataType, Result};

const KINDS: [fn(&Program) -> OpKind<'_>; 8] = [
    |program| OpKind::Count { program },
    |program| OpKind::Variance { correction: 0.0, root: false, program },
    |program| OpKind::Variance { correction: 1.0, root: true, program },
    |program| OpKind::Norm { order: 2.0, program },
    |program| OpKind::Norm { order: f64::INFINITY, program },
    |program| OpKind::LogSumExp { program },
    |program| OpKind::Softmax { axes: 0, log: false, program },
    |program| OpKind::Softmax { axes: 0, log: true, program },
];

pub(super) fn composites(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| matches!(dtype, DataType::F32 | DataType::F64)) {
        for shape in shapes(dtype).filter(|shape| shape.iter().product::<usize>() < 10_000) {
            for kind in KINDS {
                let operand = [trial.operand(dtype, shape, Values::Moderate)?];
                let axes = Vec::from_iter((0..shape.len()).filter(|_| trial.rng.bool()));
                let program = Program::empty();
                let (name, counts) =
                    (kind(&program).name(), matches!(kind(&program), OpKind::Count { .. }));
                let (from, to) =
                    if counts { (DataType::Bool, DataType::I64) } else { (dtype, dtype) };
                let name = format!("{name} over axes {axes:?}");
                trial.check(&name, &operand, Tolerance::Absolute(64.0), &|engine, inputs| {
                    let (values, axes) =
                        (Graph::from(&inputs[0]).cast(from), axes.to_axes().kept());
                    reducer::run(engine, values, &axes, to, &|it, values| {
                        it.composite(values, kind)
                    })
                })?;
            }
        }
    }
    Ok(())
}
