//! The suite for the kernels that arrays may call without a plan.

use std::ptr::null;

use nd4j_buffer::DataType;

use super::reductions::{domain, reduce};
use super::sample::{Arrangement, Sample, Values};
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::backend::ReduceOp::{ArgMax, ArgMin, Max, Min, Product, Sum};
use crate::backend::kernel::{Direct, Kernel};
use crate::backend::{Engine, Input, MapOp, Reference, Written};
use crate::ops::matmul::matmul;
use crate::untyped::{Graph, Owned};
use crate::{Layout, Result};

const LENGTHS: [usize; 6] = [1, 3, 16, 17, 131, 1100];

/// The reference's way to a result.
type Planned<'f> = &'f dyn Fn(&dyn Engine, &[Input<'_>]) -> Result<Owned>;

pub(super) fn hooks(trial: &mut Trial<'_>) -> Result<()> {
    let Some(direct) = trial.subject.direct() else { return Ok(()) };
    for len in LENGTHS {
        for dtype in trial.types_where(|dtype| !dtype.is_half()) {
            for &op in MapOp::ALL.iter().filter(|op| op.accepts(dtype)) {
                let operands = runs(trial, op.arity(), dtype, len, Values::Wild)?;
                let (kernel, tolerance) = ((direct.map)(op, dtype, len), Tolerance::of(op, dtype));
                check(trial, op.name(), kernel, &operands, tolerance, &|engine, inputs| {
                    Graph::from(&inputs[0]).apply(op, inputs.get(1).map(Into::into)).eval(engine)
                })?;
            }
        }
        for &dtype in trial.types {
            for &to in trial.types.iter().filter(|&&to| to != dtype) {
                let (operands, name) = (runs(trial, 1, dtype, len, Values::Wild)?, to.name());
                let kernel = (direct.cast)(dtype, to, len);
                check(trial, name, kernel, &operands, Tolerance::Identical, &|engine, inputs| {
                    Graph::from(&inputs[0]).cast(to).eval(engine)
                })?;
            }
        }
        for dtype in trial.types_where(|dtype| dtype != DataType::Bool && !dtype.is_half()) {
            let operands = runs(trial, 2, dtype, len, Values::Moderate)?;
            let kernel = (direct.dot)(dtype, len);
            check(trial, "dot", kernel, &operands, Tolerance::Equal, &|engine, inputs| {
                matmul(engine, &inputs[0], &inputs[1])
            })?;
        }
        for op in [Sum, Product, Min, Max, ArgMin, ArgMax] {
            let (types, values) = domain(trial, op);
            for dtype in types.into_iter().filter(|dtype| !dtype.is_half()) {
                let (operands, name) = (runs(trial, 1, dtype, len, values)?, format!("{op:?}"));
                let kernel = (direct.reduce)(op, dtype, len);
                check(trial, &name, kernel, &operands, Tolerance::Equal, &|engine, inputs| {
                    reduce(engine, Graph::from(&inputs[0]), op, &[0])
                })?;
            }
        }
    }
    products(trial, direct)
}

fn runs(
    trial: &mut Trial<'_>,
    count: usize,
    dtype: DataType,
    len: usize,
    values: Values,
) -> Result<Vec<Sample>> {
    let run = |_| Sample::new(&mut trial.rng, dtype, &[len], Arrangement::RowMajor, values);
    (0..count).map(run).collect()
}

/// Checks that `kernel`, if there is one, gives what `planned` does.
fn check(
    trial: &mut Trial<'_>,
    name: &str,
    kernel: Option<Kernel>,
    operands: &[Sample],
    tolerance: Tolerance,
    planned: Planned<'_>,
) -> Result<()> {
    let Some(kernel) = kernel else { return Ok(()) };
    trial.check(&format!("the kernel for {name}"), operands, tolerance, &|engine, inputs| {
        let want = planned(&Reference, inputs)?;
        if engine.direct().is_none() {
            return Ok(want);
        }
        let [a, b] = [0, 1].map(|i| inputs.get(i).map_or(null(), Input::as_ptr));
        // SAFETY: the operands are contiguous, and the kernel was offered for them and for a result
        // of this type and length, all of which it writes.
        Owned::build(engine, want.input().dtype(), want.layout().clone(), |output| unsafe {
            kernel(inputs[0].layout().len(), output.as_mut_ptr(), a, b, null());
            Ok(Written::promise())
        })
    })
}

fn products(trial: &mut Trial<'_>, direct: &Direct) -> Result<()> {
    let Some(kernel) = direct.product else { return Ok(()) };
    let sides = [[1, 1, 1], [4, 4, 4], [1, 37, 1], [9, 21, 1], [13, 18, 17], [33, 300, 20]];
    for dtype in trial.types_where(|dtype| dtype != DataType::Bool) {
        for [m, k, n] in sides.into_iter().filter(|[m, _, n]| m * n <= direct.limit) {
            let [a, b] =
                [[m, k], [k, n]].map(|shape| trial.operand(dtype, &shape, Values::Moderate));
            trial.check("the product kernel", &[a?, b?], Tolerance::Equal, &|engine, inputs| {
                let mut product = matmul(&Reference, &inputs[0], &inputs[1])?;
                let stale = Graph::from(product.input()).with_number(MapOp::Add, 1.0);
                let mut stale = stale.eval_as(engine, Layout::row_major(&[m, n])?)?;
                let out = stale.output(engine)?.as_mut_ptr();
                // SAFETY: the matrices fit each other, and `out` is a row-major result of their type.
                if engine.direct().is_some() && unsafe { kernel(out, &inputs[0], &inputs[1]) } {
                    product = stale;
                }
                Ok(product)
            })?;
        }
    }
    Ok(())
}
