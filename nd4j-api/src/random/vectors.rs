//! Distributions of vectors, made from those of numbers.

use super::Rng;
use crate::array::sealed::Readable;
use crate::backend::{Engine, Family, Input, Law, MapOp, Reference, collected};
use crate::ops::matmul::matmul;
use crate::untyped::transfer::{from_buffer, from_host};
use crate::untyped::{Graph, Owned, Term};
use crate::{DataType, Error, INDArray, Layout, NdArray, Result};

type Host = NdArray<f64, Reference>;

fn refuse<T>(given: &Host, shape: &[usize], name: &str) -> Result<T> {
    let rule = format!("the {name} must match the last axis of the shape that is drawn");
    Err(Error::mismatch("random", given.shape(), shape, rule))
}

impl Rng {
    /// Each outcome's count is binomial, given the trials that those before it have left.
    pub(super) fn multinomial(
        &mut self,
        engine: &dyn Engine,
        trials: &Host,
        p: &Host,
        shape: &[usize],
    ) -> Result<Owned> {
        let Some((&outcomes, batch)) =
            shape.split_last().filter(|it| *it.0 > 0 && p.shape().last() == Some(it.0))
        else {
            return refuse(p, shape, "probabilities");
        };
        p.layout().check_broadcast(shape)?;
        trials.layout().check_broadcast(batch)?;
        let mut given = collected(p.iter())?;
        for row in given.chunks_mut(outcomes) {
            let mut rest = 0.0;
            for chance in row.iter_mut().rev() {
                rest += *chance;
                *chance = if rest > 0.0 { *chance / rest } else { 0.0 };
            }
            if (rest - 1.0).abs() > 1e-6 {
                return Err(Error::argument(
                    "random",
                    format!("the probabilities add up to {rest}, not 1"),
                ));
            }
        }
        let given = from_buffer(
            engine,
            crate::buffer::Buffer::from_vec(given).into(),
            Layout::row_major(p.shape())?,
        )?;
        let mut counts =
            Graph::new(Term::constant(0.0)).eval_as(engine, Layout::row_major(shape)?)?;
        let mut left = from_host(engine, trials.owned().clone())?;
        for outcome in 0..outcomes as isize {
            let chances = given.input().with_layout(given.layout().indexed(-1, outcome)?);
            let hits = self.variates(engine, Family::Binomial, [left.input(), &chances], batch)?;
            let column = counts.layout().indexed(-1, outcome)?;
            Graph::from(hits.input())
                .eval_into(engine, counts.output(engine)?.with_layout(column))?;
            left = Graph::new(left).binary(MapOp::Subtract, hits).eval(engine)?;
        }
        Ok(counts)
    }

    /// `epsilon` is that of the type that the `covariance` came in.
    pub(super) fn normals(
        &mut self,
        engine: &dyn Engine,
        [mean, covariance]: [&Host; 2],
        epsilon: f64,
        shape: &[usize],
    ) -> Result<Owned> {
        let Some(&side) = shape.last().filter(|&&side| covariance.shape() == [side, side]) else {
            return refuse(covariance, shape, "sides of the covariance");
        };
        mean.layout().check_broadcast(shape)?;
        let factor =
            crate::buffer::Buffer::from_vec(factor(covariance.raw_input(), side, epsilon)?);
        let factor = from_buffer(engine, factor.into(), Layout::row_major(&[side, side])?)?;
        let law = super::Sampler::Law(Law::Normal { mean: 0.0, std: 1.0 }, DataType::F64);
        let plain = self.array(engine, &law, DataType::F64, shape)?;
        let mean = from_host(engine, mean.owned().clone())?;
        Graph::new(matmul(engine, plain.input(), factor.input())?)
            .binary(MapOp::Add, mean)
            .eval(engine)
    }
}

/// A row-major `F` with `FᵀF = covariance`, by Cholesky's method on the correlations, with pivots.
fn factor(covariance: &Input<'_>, side: usize, epsilon: f64) -> Result<Vec<f64>> {
    let refuse =
        |text: String| Err(Error::argument("random", format!("the covariance is not {text}")));
    let mut rest = covariance.read::<f64>()?;
    let scales = Vec::from_iter((0..side).map(|i| rest[i * side + i].abs().sqrt()));
    for (at, value) in rest.iter_mut().enumerate().filter(|(_, value)| **value != 0.0) {
        *value = *value / scales[at / side] / scales[at % side];
    }
    let tolerance = (64.0 * side as f64 * epsilon).min(0.01);
    if let Some(at) = (0..rest.len())
        .find(|at| (rest[*at] - rest[at % side * side + at / side]).abs() > tolerance)
    {
        return refuse(format!("symmetric at [{}, {}]", at / side, at % side));
    }
    let mut rows = collected(std::iter::repeat_n(0.0, side * side))?;
    for row in rows.chunks_mut(side.max(1)) {
        let diagonal = |&i: &usize| rest[i * side + i];
        let pivot = (0..side).max_by(|i, j| diagonal(i).total_cmp(&diagonal(j))).unwrap_or(0);
        if diagonal(&pivot) <= 8.0 * side as f64 * f64::EPSILON {
            break;
        }
        let root = diagonal(&pivot).sqrt();
        row.iter_mut().zip(&rest[pivot * side..]).for_each(|(to, from)| *to = from / root);
        for (others, &weight) in rest.chunks_mut(side).zip(&*row) {
            others.iter_mut().zip(&*row).for_each(|(value, each)| *value -= weight * each);
        }
        row.iter_mut().zip(&scales).for_each(|(value, scale)| *value *= scale);
    }
    match rest.iter().all(|value| value.abs() <= tolerance) {
        true => Ok(rows),
        false => refuse("positive semidefinite".into()),
    }
}
