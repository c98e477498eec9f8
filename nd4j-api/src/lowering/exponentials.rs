//! Softmax and its logarithms.

use super::Reducer;
use crate::Result;
use crate::backend::{MapOp, Output, ReduceOp, Written};
use crate::untyped::{Graph, Term};

impl Reducer<'_> {
    pub(super) fn logsumexp<'a>(&self, values: Graph<'_>) -> Result<Graph<'a>> {
        let shift = self.shift(&values)?;
        let shifted = values.binary(MapOp::Subtract, shift.clone());
        Ok(self.log_of_sum(shifted)?.binary(MapOp::Add, shift))
    }

    /// The exponentials wait in `output` for their sum.
    pub(super) fn softmax(&self, values: Graph<'_>, output: Output<'_>) -> Result<Written> {
        let greatest = self.fold(&values, ReduceOp::Max, Some(0.0))?;
        let terms = values.binary(MapOp::Subtract, greatest).unary(MapOp::Exp);
        terms.eval_into(self.engine, output.whole())?;
        let terms = Graph::from(output.as_input());
        let total = self.total(&terms)?;
        terms.binary(MapOp::Divide, total).eval_into(self.engine, output)
    }

    /// Unlike the others, this has the shape of the values.
    pub(super) fn log_softmax<'a>(&self, values: Graph<'a>) -> Result<Graph<'a>> {
        let shift = self.shift(&values)?;
        let shifted = values.binary(MapOp::Subtract, shift);
        let logarithm = self.settle(self.log_of_sum(shifted.clone())?)?;
        Ok(shifted.binary(MapOp::Subtract, logarithm))
    }

    /// What to subtract before exponentiating: the greatest value, or 0 where that is not finite.
    fn shift<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let greatest = self.fold(values, ReduceOp::Max, Some(0.0))?;
        let finite = greatest.clone().unary(MapOp::IsFinite);
        self.settle(finite.select(greatest, Term::number(0.0, values.dtype())))
    }

    /// log Σ exp(x). The terms that are exactly 1 are counted apart, or they would swallow the others.
    fn log_of_sum<'a>(&self, shifted: Graph<'_>) -> Result<Graph<'a>> {
        let dtype = shifted.dtype();
        let leads = shifted.clone().with_number(MapOp::Equal, 0.0);
        let ones = self.total(&leads.clone().cast(dtype))?;
        let others =
            self.total(&leads.select(Term::number(0.0, dtype), shifted.unary(MapOp::Exp)))?;
        Ok(ones.with_number(MapOp::Subtract, 1.0).binary(MapOp::Add, others).unary(MapOp::Log1p))
    }
}
