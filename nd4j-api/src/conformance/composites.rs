//! The suites for the kinds that have a lowering, which is their reference.

use super::maps::shapes;
use super::sample::Values;
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::args::sealed::Axes as _;
use crate::backend::MapOp::{Add, Multiply, Negative, Subtract};
use crate::backend::ReduceOp::{Max, Min, Sum};
use crate::backend::{OpKind, Program, StepKind};
use crate::lowering::reducer;
use crate::untyped::{Bundle, Graph, Owned};
use crate::{DataType, Layout, Result, plan};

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

/// Several outputs, of which one is an input, with and without reductions of rows; and segments.
pub(super) fn fusions(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in
        trial.types_where(|dtype| matches!(dtype, DataType::F32 | DataType::F64 | DataType::I32))
    {
        for shape in
            shapes(dtype).filter(|it| !it.is_empty() && it.iter().product::<usize>() < 10_000)
        {
            for row in [None, Some(Sum), Some(Max)].into_iter().filter(|_| !shape.contains(&0)) {
                let operands = [
                    trial.destination(dtype, shape)?,
                    trial.operand(dtype, shape, Values::Moderate)?,
                ];
                let name = format!("two results, with rows reduced by {row:?}");
                trial.check_in_place(
                    &name,
                    &operands,
                    Tolerance::Equal,
                    &|engine, inputs, first| {
                        let (a, b) = (Graph::from(&inputs[0]), Graph::from(&inputs[1]));
                        let b = row.into_iter().fold(b, |b, op| b.of_rows(StepKind::Row(op)));
                        let mut second = a.clone().eval(engine)?;
                        let both =
                            Bundle::new([a.clone().binary(Add, b.clone()), a.binary(Multiply, b)])?;
                        both.eval_into(engine, &[first.whole(), second.output(engine)?])?;
                        Graph::from(first.as_input())
                            .binary(Subtract, second)
                            .eval_into(engine, first)
                    },
                )?;
            }
            for op in [Sum, Min, Max] {
                let operand = [trial.operand(dtype, shape, Values::Moderate)?];
                let mut offsets =
                    Vec::from_iter((0..6).map(|_| trial.rng.i64(0..=shape[0] as i64)));
                offsets.sort_unstable();
                offsets.dedup_by(|one, other| op != Sum && one == other);
                let name = format!("{op:?} of the segments {offsets:?}");
                trial.check(&name, &operand, Tolerance::Equal, &|engine, inputs| {
                    let layout = Layout::row_major(&[&[offsets.len() - 1], &shape[1..]].concat())?;
                    Graph::from(&inputs[0]).unary(Negative).with_program(|program, inputs| {
                        Owned::build(engine, dtype, layout, |output| {
                            plan::segments(engine, program, inputs, shape, (op, &offsets), output)
                        })
                    })
                })?;
            }
        }
    }
    Ok(())
}
