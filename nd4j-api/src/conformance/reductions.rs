//! The suites for reductions and matrix products.

use nd4j_buffer::DataType;

use super::maps::shapes;
use super::sample::{Arrangement, Sample, Values};
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::Result;
use crate::args::sealed::Axes as _;
use crate::backend::ReduceOp::{self, ArgMax, ArgMin, Max, Min, Product, Sum};
use crate::backend::{Engine, MapOp};
use crate::lowering::reducer;
use crate::ops::matmul;
use crate::untyped::{Graph, Owned};

pub(super) fn reduce(
    engine: &dyn Engine,
    values: Graph<'_>,
    op: ReduceOp,
    axes: &[usize],
) -> Result<Owned> {
    let dtype = if op.combiner().is_some() { values.dtype() } else { DataType::I64 };
    reducer::run(engine, values, &axes.to_axes(), dtype, &|reducer, values| {
        reducer.fold(&values, op, Some(0.0))
    })
}

/// The types under test that `op` accepts, and values on which any order of combining agrees.
pub(super) fn domain(trial: &Trial<'_>, op: ReduceOp) -> (Vec<DataType>, Values) {
    let numbers = || trial.types_where(|dtype| dtype != DataType::Bool);
    match op {
        Sum => (numbers(), Values::Moderate),
        Product => (numbers(), Values::Factors),
        _ => (trial.types_where(|dtype| !dtype.is_complex()), Values::Ties),
    }
}

pub(super) fn reductions(trial: &mut Trial<'_>) -> Result<()> {
    for op in [Sum, Product, Min, Max, ArgMin, ArgMax] {
        let (types, values) = domain(trial, op);
        for dtype in types {
            for shape in shapes(dtype) {
                let operands = [
                    trial.operand(dtype, shape, values)?,
                    trial.operand(dtype, shape, Values::Ties)?,
                ];
                let subsets = 1_usize << shape.len();
                // Every set of axes up to rank 2, and four of them above.
                for k in 0..subsets.min(4) {
                    let subset = if subsets > 4 { trial.rng.usize(1..subsets) } else { k };
                    let axes: Vec<usize> =
                        (0..shape.len()).filter(|axis| subset >> axis & 1 == 1).collect();
                    let name = format!("{op:?} over axes {axes:?}");
                    trial.check(&name, &operands[..1], Tolerance::Equal, &|engine, inputs| {
                        reduce(engine, Graph::from(&inputs[0]), op, &axes)
                    })?;
                    if matches!(op, Sum | ArgMax)
                        && dtype != DataType::Bool
                        && operands[0].input().layout().len() < 10_000
                    {
                        trial.check(
                            &format!("fused {name}"),
                            &operands,
                            Tolerance::Equal,
                            &|engine, inputs| {
                                reduce(
                                    engine,
                                    Graph::from(&inputs[0]).binary(MapOp::Subtract, &inputs[1]),
                                    op,
                                    &axes,
                                )
                            },
                        )?;
                    }
                }
            }
        }
    }
    Ok(())
}

pub(super) fn long_sums(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| matches!(dtype, DataType::F32 | DataType::F64)) {
        for arrangement in [Arrangement::RowMajor, Arrangement::ColumnMajor] {
            // Adding these one after another is off by thousands of epsilons.
            let operand = [Sample::new(
                &mut trial.rng,
                dtype,
                &[1 << 18, 2],
                arrangement,
                Values::Constant(0.1),
            )?];
            trial.check("a long sum", &operand, Tolerance::Relative(64.0), &|engine, inputs| {
                reduce(engine, Graph::from(&inputs[0]), Sum, &[0])
            })?;
        }
    }
    Ok(())
}

pub(super) fn products(trial: &mut Trial<'_>) -> Result<()> {
    const SMALL: &[[&[usize]; 3]] = &[
        [&[1, 1], &[1, 1], &[1, 1]],
        [&[4, 4], &[4, 4], &[4, 4]],
        [&[37], &[37], &[]],
        [&[9, 21], &[21], &[9]],
        [&[21], &[21, 19], &[19]],
        [&[6, 1], &[1, 17], &[6, 17]],
        [&[2, 0], &[0, 3], &[2, 3]],
        [&[13, 18], &[18, 7], &[13, 7]],
        [&[3, 1, 2, 5], &[4, 5, 3], &[3, 4, 2, 3]],
    ];
    const LARGE: &[[&[usize]; 3]] = &[
        [&[67, 130], &[130, 45], &[67, 45]],
        [&[3, 1100], &[1100, 5], &[3, 5]],
        [&[150, 8, 8], &[150, 8, 8], &[150, 8, 8]],
    ];
    for dtype in trial.types_where(|dtype| dtype != DataType::Bool) {
        let large =
            matches!(dtype, DataType::F32 | DataType::F64 | DataType::Complex32 | DataType::I32);
        for [left, right, result] in SMALL.iter().chain(LARGE.iter().filter(|_| large)) {
            let mut operands = vec![trial.destination(dtype, result)?];
            for shape in [left, right, left, right] {
                operands.push(trial.operand(dtype, shape, Values::Moderate)?);
            }
            trial.check("matmul", &operands[3..], Tolerance::Equal, &|engine, inputs| {
                matmul::matmul(engine, &inputs[0], &inputs[1])
            })?;
            trial.check_in_place(
                "matmul into the first",
                &operands[..3],
                Tolerance::Equal,
                &|engine, inputs, output| matmul::multiply(engine, &inputs[1], &inputs[2], output),
            )?;
        }
    }
    Ok(())
}
