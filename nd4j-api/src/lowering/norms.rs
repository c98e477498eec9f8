//! Norms, and the directions that dividing by them gives.

use super::Reducer;
use super::recovery::{Plain, scaled};
use crate::Result;
use crate::backend::{MapOp, ReduceOp};
use crate::untyped::{Graph, Term};

impl Reducer<'_> {
    pub(super) fn norm<'a>(&self, values: Graph<'_>, order: f64) -> Result<Graph<'a>> {
        if order == 2.0 {
            return self.euclidean(&values);
        }
        let sizes = values.unary(MapOp::Abs);
        let dtype = sizes.dtype();
        if order == 0.0 {
            return Ok(self.count(sizes)?.cast(dtype));
        }
        if order == 1.0 {
            return self.total(&sizes);
        }
        let extreme = match order > 0.0 {
            true => self.fold(&sizes, ReduceOp::Max, Some(0.0))?,
            false => self.fold(&sizes, ReduceOp::Min, Some(f64::INFINITY))?,
        };
        if order.is_infinite() {
            return Ok(extreme);
        }
        // Relative to the size that dominates, no power overflows.
        let usable = extreme.clone().with_number(MapOp::Greater, 0.0);
        let usable = usable.binary(MapOp::BitAnd, extreme.clone().unary(MapOp::IsFinite));
        let scale = self.settle(usable.select(extreme, Term::number(1.0, dtype)))?;
        let powers = sizes.binary(MapOp::Divide, scale.clone()).with_number(MapOp::Pow, order);
        let relative = self.total(&powers)?.with_number(MapOp::Pow, order.recip());
        Ok(relative.binary(MapOp::Multiply, scale))
    }

    fn euclidean<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let (witness, floor) =
            (self.squares(values.clone())?, self.floor_of_squares(values.dtype()));
        self.recover(Plain { results: witness.clone().unary(MapOp::Sqrt), witness, floor }, || {
            let scale = self.scale(values)?;
            let norms = self.squares(scaled(values, &scale))?.unary(MapOp::Sqrt);
            Ok(norms.binary(MapOp::Divide, scale))
        })
    }

    /// Real values of the same direction and their Euclidean norms, which are 0 or normal numbers.
    fn with_norms<'a>(&self, mut values: Graph<'a>) -> Result<(Graph<'a>, Graph<'a>)> {
        let mut squares = self.squares(values.clone())?;
        if !self.all_clear(&squares, self.floor_of_squares(values.dtype()))? {
            values = scaled(&values, &self.scale(&values)?);
            squares = self.squares(values.clone())?;
        }
        Ok((values, self.settle(squares.unary(MapOp::Sqrt))?))
    }

    /// The values over their norms, in their own shape. Those that are all zeros stay so.
    pub(crate) fn unit<'a>(&self, values: Graph<'a>) -> Result<Graph<'a>> {
        let (values, norms) = self.with_norms(values)?;
        let is_zero = norms.clone().with_number(MapOp::Equal, 0.0);
        let divisors = self.settle(is_zero.select(Term::number(1.0, values.dtype()), norms))?;
        Ok(values.binary(MapOp::Divide, divisors))
    }

    /// The cosine of the angle between two sets of values, which both have the whole shape.
    pub(crate) fn cosine<'a>(&self, sides: [Graph<'_>; 2]) -> Result<Graph<'a>> {
        let [a, b] = sides.map(|values| {
            self.with_norms(values).map(|(values, norms)| values.binary(MapOp::Divide, norms))
        });
        let cosine = self.total(&a?.binary(MapOp::Multiply, b?))?;
        Ok(cosine.with_number(MapOp::Maximum, -1.0).with_number(MapOp::Minimum, 1.0))
    }
}
