//! The suites for operations along one axis.

use std::collections::BTreeSet;

use super::maps::shapes;
use super::reductions::domain;
use super::sample::Values;
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::backend::ReduceOp::{Max, Min, Product, Sum};
use crate::ops::SearchSide;
use crate::ops::scan::scan;
use crate::ops::sort::{Sort, partition, search};
use crate::untyped::{Graph, Owned};
use crate::{DataType, Layout, Result, plan};

pub(super) fn scans(trial: &mut Trial<'_>) -> Result<()> {
    for op in [Sum, Product, Min, Max] {
        let (types, values) = domain(trial, op);
        for dtype in types {
            for shape in shapes(dtype).filter(|shape| !shape.is_empty()) {
                let (operand, axis) = (
                    [trial.operand(dtype, shape, values)?],
                    trial.rng.isize(0..shape.len() as isize),
                );
                trial.check(
                    &format!("a running {op:?} along axis {axis}"),
                    &operand,
                    Tolerance::Equal,
                    &|engine, inputs| scan(engine, op, &inputs[0], axis),
                )?;
            }
        }
    }
    Ok(())
}

pub(super) fn sorts(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| !dtype.is_complex()) {
        for shape in shapes(dtype).filter(|shape| !shape.is_empty()) {
            for positions in [false, true] {
                let axis = trial.rng.usize(..shape.len());
                let keep = trial.rng.bool().then(|| trial.rng.usize(..=shape[axis]));
                let (descending, values) =
                    (trial.rng.bool(), [Values::Wild, Values::Ties][trial.rng.usize(..2)]);
                let name = format!(
                    "a sort along axis {axis} (descending {descending}, positions {positions}, first {keep:?})"
                );
                let operand = [trial.operand(dtype, shape, values)?];
                trial.check(&name, &operand, Tolerance::Identical, &|engine, inputs| {
                    Sort { descending, positions, keep }.run(engine, &inputs[0], axis as isize)
                })?;
            }
            let side = if trial.rng.bool() { SearchSide::Left } else { SearchSide::Right };
            let len = trial.rng.usize(..200);
            let operands = [
                trial.operand(dtype, &[len], Values::Wild)?,
                trial.operand(dtype, shape, Values::Wild)?,
            ];
            trial.check(
                &format!("a search from the {side:?}"),
                &operands,
                Tolerance::Equal,
                &|engine, inputs| {
                    search(
                        engine,
                        Sort::VALUES.run(engine, &inputs[0], 0)?.input(),
                        Graph::from(&inputs[1]),
                        side,
                    )
                },
            )?;
        }
    }
    Ok(())
}

pub(super) fn ranks(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| !dtype.is_complex()) {
        for shape in shapes(dtype).filter(|shape| !shape.is_empty() && !shape.contains(&0)) {
            let (axis, values) = (
                trial.rng.usize(..shape.len()),
                [Values::Wild, Values::Ties][trial.rng.usize(..2)],
            );
            let ranks =
                Vec::from_iter(BTreeSet::from_iter((0..3).map(|_| trial.rng.usize(..shape[axis]))));
            let (name, operand) = (
                format!("the ranks {ranks:?} along axis {axis}"),
                [trial.operand(dtype, shape, values)?],
            );
            trial.check(&name, &operand, Tolerance::Equal, &|engine, inputs| {
                partition(engine, &inputs[0], axis, &ranks, false)
            })?;
            if dtype == DataType::I32 {
                let operand = [trial.operand(dtype, shape, Values::Moderate)?];
                trial.check("a tally", &operand, Tolerance::Equal, &|engine, inputs| {
                    Graph::from(&inputs[0]).with_program(|program, inputs| {
                        Owned::build(engine, DataType::I64, Layout::row_major(&[3])?, |it| {
                            plan::tally(engine, program, inputs, it)
                        })
                    })
                })?;
            }
        }
    }
    Ok(())
}
