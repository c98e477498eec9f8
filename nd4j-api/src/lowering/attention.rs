//! Attention, for a few queries at a time.

use crate::backend::MapOp::{Equal, Exp, Greater};
use crate::backend::{Output, ReduceOp, Written};
use crate::untyped::Lazy;
use crate::untyped::transfer::vector;
use crate::{DataType, Result};

/// The most scores that are kept at once, unless one query of each batch has more.
const SCORES: usize = 1 << 21;

/// The operands of an [`OpKind::Attention`](crate::backend::OpKind::Attention), which has some keys.
pub(crate) struct Scores<'a, 'b> {
    pub(crate) operands: &'b [Lazy<'a>],
    pub(crate) scale: f64,
    pub(crate) causal: Option<usize>,
}

impl<'a> Scores<'a, '_> {
    /// Lends `each` the number of a first query, and the weights that it and the next few give to the first keys.
    /// The later keys have none.
    pub(crate) fn for_blocks(
        &self,
        mut each: impl FnMut(usize, Lazy<'a>) -> Result<()>,
    ) -> Result<()> {
        let (queries, keys) = (&self.operands[0], &self.operands[1]);
        let axis = queries.shape().len() - 2;
        let (batch, [count, most]) =
            (&queries.shape()[..axis], [queries, keys].map(|it| it.shape()[axis]));
        let step = (SCORES / batch.iter().product::<usize>().max(1) / most).max(1);
        for first in (0..count).step_by(step) {
            let len = step.min(count - first);
            let seen = self.causal.map_or(most, |past| most.min(past + first + len));
            let products =
                queries.narrowed(axis, first, len)?.matmul(&keys.narrowed(axis, 0, seen)?.mt()?)?;
            let mut scores = products * self.scale;
            if let Some(mask) = self.operands.get(3) {
                let mask = mask.narrowed(axis, first, len)?.narrowed(axis + 1, 0, seen)?;
                scores = match mask.dtype() {
                    DataType::Bool => mask.select(&scores, scores.number(f64::NEG_INFINITY)),
                    _ => scores + mask,
                };
            }
            if let Some(past) = self.causal.filter(|past| past + first + 1 < seen) {
                let from = |start: usize, len| {
                    Ok::<_, crate::Error>(
                        keys.beside(vector(keys.engine, len, |at| (start + at) as i64)?),
                    )
                };
                let is_later =
                    from(0, seen)?.binary(Greater, from(past + first, len)?.reshaped(&[len, 1])?);
                scores = is_later.select(f64::NEG_INFINITY, scores);
            }
            let greatest = scores.of_rows(ReduceOp::Max);
            let terms = (scores
                - greatest.clone().binary(Equal, f64::NEG_INFINITY).select(0.0, greatest))
            .unary(Exp);
            let total = terms.of_rows(ReduceOp::Sum);
            each(first, (terms / total.clone().binary(Equal, 0.0).select(1.0, total)).stored()?)?;
        }
        Ok(())
    }

    pub(crate) fn attend(&self, output: Output<'_>) -> Result<Written> {
        let axis = output.shape().len() - 2;
        self.for_blocks(|first, weights| {
            let (len, seen) = (weights.shape()[axis], weights.shape()[axis + 1]);
            let part = output.with_layout(output.layout().narrowed(axis, first, len));
            weights.matmul(&self.operands[2].narrowed(axis, 0, seen)?)?.write(part).map(drop)
        })?;
        // SAFETY: the part of every query has been written.
        Ok(unsafe { Written::promise() })
    }
}
