//! The suites for elementwise programs.

use nd4j_buffer::DataType;

use super::sample::{Arrangement, LARGE_SHAPES, SMALL_SHAPES, Sample, Values};
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::Result;
use crate::backend::{Input, MapOp};
use crate::untyped::{Graph, Term};

/// The small shapes for every type, and the large ones for one type of each size.
pub(super) fn shapes(dtype: DataType) -> impl Iterator<Item = &'static [usize]> {
    let large = match dtype {
        DataType::F32 => LARGE_SHAPES,
        DataType::U8 | DataType::F16 | DataType::F64 | DataType::Complex64 => {
            &LARGE_SHAPES[..LARGE_SHAPES.len() - 1]
        }
        _ => &[],
    };
    SMALL_SHAPES.iter().chain(large).copied()
}

pub(super) fn copies(trial: &mut Trial<'_>) -> Result<()> {
    for &dtype in trial.types {
        for shape in shapes(dtype) {
            for arrangement in Arrangement::WRITABLE {
                let target = Sample::new(&mut trial.rng, dtype, shape, arrangement, Values::Ties)?;
                let operands = [target, trial.operand(dtype, shape, Values::Wild)?];
                trial.check_in_place(
                    "a copy",
                    &operands,
                    Tolerance::Identical,
                    &|engine, inputs, output| Graph::from(&inputs[1]).eval_into(engine, output),
                )?;
            }
            let target = [trial.destination(dtype, shape)?];
            trial.check_in_place(
                "a fill",
                &target,
                Tolerance::Identical,
                &|engine, _, output| Graph::new(Term::number(7.0, dtype)).eval_into(engine, output),
            )?;
        }
    }
    Ok(())
}

pub(super) fn functions(trial: &mut Trial<'_>) -> Result<()> {
    each_of(trial, &MapOp::ALL[..MapOp::Gamma as usize])
}

pub(super) fn special_functions(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(DataType::is_float) {
        let operand = [trial.operand(dtype, &[200], Values::Moderate)?];
        trial.check("betainc", &operand, Tolerance::Absolute(1024.0), &|engine, inputs| {
            let [b, x] = [2.5, 0.375].map(|it| Term::number(it, dtype));
            Graph::from(&inputs[0]).betainc(b, x).eval(engine)
        })?;
    }
    each_of(trial, &MapOp::ALL[MapOp::Gamma as usize..])
}

fn each_of(trial: &mut Trial<'_>, ops: &[MapOp]) -> Result<()> {
    for &op in ops {
        for dtype in trial
            .types_where(|dtype| op.accepts(if dtype.is_half() { DataType::F32 } else { dtype }))
        {
            // Any tail after whole vectors comes up, over the functions and types.
            let shape = [384 + trial.rng.usize(..64)];
            let mut operand =
                || Sample::new(&mut trial.rng, dtype, &shape, Arrangement::RowMajor, Values::Wild);
            let operands = (0..op.arity()).map(|_| operand()).collect::<Result<Vec<_>>>()?;
            trial.check(op.name(), &operands, Tolerance::of(op, dtype), &|engine, inputs| {
                Graph::from(&inputs[0]).apply(op, inputs.get(1).map(Term::from)).eval(engine)
            })?;
        }
    }
    Ok(())
}

pub(super) fn casts(trial: &mut Trial<'_>) -> Result<()> {
    for &from in trial.types {
        for &to in trial.types {
            let operand =
                [Sample::new(&mut trial.rng, from, &[301], Arrangement::RowMajor, Values::Wild)?];
            trial.check(
                &format!("a cast to {to}"),
                &operand,
                Tolerance::Identical,
                &|engine, inputs| Graph::from(&inputs[0]).cast(to).eval(engine),
            )?;
        }
    }
    Ok(())
}

/// `where(a == b, c, (a - b) * (a - b) + 2 * c)`: a shared step, a constant and a second type.
fn fused<'a>(inputs: &[Input<'a>]) -> Graph<'a> {
    let [a, b, c] = [0, 1, 2].map(|i| Graph::from(&inputs[i]));
    let difference = a.clone().binary(MapOp::Subtract, b.clone());
    let sum = difference.clone().binary(MapOp::Multiply, difference);
    let sum = sum.binary(MapOp::Add, c.clone().with_number(MapOp::Multiply, 2.0));
    a.binary(MapOp::Equal, b).select(c, sum)
}

pub(super) fn programs(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| dtype != DataType::Bool) {
        for shape in shapes(dtype) {
            let trailing = &shape[trial.rng.usize(..=shape.len())..];
            let operands = [
                trial.destination(dtype, shape)?,
                trial.operand(dtype, trailing, Values::Moderate)?,
                trial.operand(dtype, shape, Values::Moderate)?,
            ];
            trial.check("a fused program", &operands, Tolerance::Equal, &|engine, inputs| {
                fused(inputs).eval(engine)
            })?;
            trial.check_in_place(
                "a fused program in place",
                &operands,
                Tolerance::Equal,
                &|engine, inputs, output| fused(inputs).eval_into(engine, output),
            )?;
            trial.check_in_place(
                "sub in place",
                &operands[..2],
                Tolerance::Equal,
                &|engine, inputs, output| {
                    Graph::from(&inputs[0])
                        .binary(MapOp::Subtract, &inputs[1])
                        .eval_into(engine, output)
                },
            )?;
        }
    }
    Ok(())
}
