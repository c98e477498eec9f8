//! Sums, means and variances.

use nd4j_buffer::DataType;

use super::Reducer;
use super::recovery::{Plain, scaled};
use crate::Result;
use crate::backend::MapOp::{Abs, Divide, Multiply, Relu, Sqrt, Square, Subtract};
use crate::untyped::Graph;

impl Reducer<'_> {
    /// A device's sum is left as it is, since checking would take as long again.
    pub(crate) fn sum<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let results = self.total(values)?;
        if !self.engine.is_host() || !values.dtype().real().is_float() {
            return Ok(results);
        }
        self.recover(Plain { witness: results.clone(), results, floor: 0.0 }, || {
            // No sum of so many values overflows, once each is this much smaller.
            let shrink = (self.count as f64).log2().ceil().exp2() * 2.0;
            let total = self.total(&values.clone().with_number(Multiply, shrink.recip()))?;
            Ok(total.with_number(Multiply, shrink))
        })
    }

    pub(crate) fn mean<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let plain = || {
            let witness = self.total(values)?;
            Ok(Plain { results: self.per_value(witness.clone()), witness, floor: 0.0 })
        };
        self.recover_on_device(plain, || {
            let scale = self.scale(values)?;
            let mean = self.per_value(self.total(&scaled(values, &scale))?);
            Ok(mean.binary(Divide, scale.cast(values.dtype())))
        })
    }

    /// The variance, or its `root`.
    pub(super) fn variance<'a>(
        &self,
        values: &Graph<'_>,
        correction: f64,
        root: bool,
    ) -> Result<Graph<'a>> {
        let finish = |squares: Graph<'a>| {
            let variance = squares.with_number(Divide, (self.count as f64 - correction).max(0.0));
            if root { variance.unary(Sqrt) } else { variance }
        };
        let plain = || {
            let (mean, squares) = self.deviations(values.clone())?;
            // Any less, and the rounding of the mean would show in the result.
            let is_single = squares.dtype() == DataType::F32;
            let epsilon = if is_single { f32::EPSILON.into() } else { f64::EPSILON };
            let least = mean.unary(Abs).unary(Square);
            let least = least.with_number(Multiply, epsilon * self.count as f64);
            let margin = squares.clone().binary(Subtract, least).unary(Relu);
            let witness = Graph::new(margin.eval_as(self.engine, self.results())?);
            let floor = self.floor_of_squares(values.dtype());
            Ok(Plain { results: finish(squares), witness, floor })
        };
        self.recover_on_device(plain, || {
            let scale = self.scale(values)?;
            let values = scaled(values, &scale);
            // The differences of close values are exact, and those of equal ones are 0.
            let first = self.first(&values)?;
            let (_, squares) = self.deviations(values.binary(Subtract, first))?;
            let unscaled = finish(squares).binary(Divide, scale.clone());
            Ok(if root { unscaled } else { unscaled.binary(Divide, scale) })
        })
    }

    /// The mean, and the summed squared distances from it: two passes, so that nothing cancels.
    fn deviations<'a>(&self, values: Graph<'_>) -> Result<(Graph<'a>, Graph<'a>)> {
        let mean = self.settle(self.per_value(self.total(&values)?))?;
        Ok((mean.clone(), self.squares(values.binary(Subtract, mean))?))
    }

    fn per_value<'a>(&self, total: Graph<'a>) -> Graph<'a> {
        total.with_number(Divide, self.count as f64)
    }

    /// The first of the values of each result, of which there is at least one.
    fn first<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let firsts = values.clone().with_layouts(|layout| {
            let axes = (0..self.shape.len()).filter(|&axis| self.reduced[axis]);
            Ok(axes.fold(layout.broadcast_to(&self.shape)?, |all, axis| all.narrowed(axis, 0, 1)))
        })?;
        firsts.eval_as(self.engine, self.results()).map(Graph::new)
    }
}
