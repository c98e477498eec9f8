//! Scaled dot-product attention, and its gradients.

use super::{check_gradient, layer, operand, typed, widened};
use crate::args::order_by;
use crate::array::check_same_device;
use crate::backend::{Input, OpKind, ReduceOp};
use crate::error::ResultExt;
use crate::layout::check_shape;
use crate::lowering::Scores;
use crate::untyped::{Graph, Lazy, Owned, lazy};
use crate::{Backend, DataType, Element, Error, Float, INDArray, Layout, NdArray, Result};

/// Which keys a query sees, and how sharply: `Attention::new().causal(0)`.
#[derive(Clone, Debug)]
pub struct Attention<'a, B> {
    scale: Option<f64>,
    causal: Option<usize>,
    mask: Option<(Mask<'a>, B)>,
}

#[derive(Clone)]
enum Mask<'a> {
    Borrowed(&'a Input<'a>),
    Owned(Owned),
}

// SAFETY: a borrowed mask is an array's, under a shared borrow, so no thread has an `Output` for its elements.
// Arrays are `Sync`, and so is `Owned`.
unsafe impl Sync for Mask<'_> {}
// SAFETY: as for `Sync`, and `Owned` is `Send`.
unsafe impl Send for Mask<'_> {}

impl Mask<'_> {
    fn input(&self) -> &Input<'_> {
        match self {
            Self::Borrowed(input) => input,
            Self::Owned(owned) => owned.input(),
        }
    }
}

impl std::fmt::Debug for Mask<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.input().fmt(f)
    }
}

impl<B: Backend> Default for Attention<'_, B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a, B: Backend> Attention<'a, B> {
    /// Every query sees every key, and a product is divided by the square root of its length.
    pub fn new() -> Self {
        Self { scale: None, causal: None, mask: None }
    }

    /// Multiplies the products by this instead.
    #[must_use]
    pub fn scale(self, scale: f64) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Query `i` sees only the keys up to `past + i`. PyTorch's `is_causal` is 0; with a cache, `past` is the
    /// number of tokens before the first query.
    #[must_use]
    #[doc(alias = "is_causal")]
    pub fn causal(self, past: usize) -> Self {
        Self { causal: Some(past), ..self }
    }

    /// A query sees the keys where a mask of `bool` holds. One of floats is added to the scaled products. It
    /// broadcasts to `[…, heads, queries, keys]`.
    #[must_use]
    #[doc(alias = "attn_mask")]
    pub fn mask(self, mask: &'a impl INDArray<Backend = B>) -> Self {
        Self { mask: Some((Mask::Borrowed(mask.raw_input()), mask.backend().clone())), ..self }
    }

    /// The same with a copy of any mask, to keep for a backward pass.
    ///
    /// # Errors
    /// Memory ran out.
    pub fn into_owned(self) -> Result<Attention<'static, B>> {
        let copy = |(mask, on): (Mask<'_>, B)| {
            Result::<_>::Ok((Mask::Owned(Graph::from(mask.input()).eval(&on)?), on))
        };
        Ok(Attention {
            scale: self.scale,
            causal: self.causal,
            mask: self.mask.map(copy).transpose()?,
        })
    }

    fn plan<'b>(&'b self, on: &'b B, parts: [Lazy<'b>; 3]) -> Result<Plan<'b>> {
        let mask = self.mask.as_ref().map(|(mask, backend)| {
            check_same_device(on, backend).and_then(|()| widened(on, mask.input()))
        });
        Plan::new(parts, mask.transpose()?, self.scale, self.causal)
    }
}

/// The gradients of attention's operands, each in its shape.
#[derive(Clone)]
#[non_exhaustive]
pub struct AttentionGradients<T, B> {
    /// Of the queries.
    pub queries: NdArray<T, B>,
    /// Of the keys.
    pub keys: NdArray<T, B>,
    /// Of the values.
    pub values: NdArray<T, B>,
}

impl<T: Element, B: Backend> std::fmt::Debug for AttentionGradients<T, B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { queries, keys, values } = self;
        f.debug_struct("AttentionGradients")
            .field("queries", queries)
            .field("keys", keys)
            .field("values", values)
            .finish()
    }
}

/// Scaled dot-product attention, in memory that grows linearly with the sequence.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (x, values) = (Array::zeros([3, 8])?, array![[2.0], [4.0], [9.0]]);
/// assert_close!(x.attention(&x, &values, Attention::new().causal(0))?, array![[2.0], [3.0], [5.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Attend: INDArray<Elem: Float> {
    /// For each of these queries, the mean of the `values` that is weighted by the softmax of its products with
    /// the `keys`. A query that sees no key gives zeros. Whether a value that is not finite spoils a query that
    /// does not see it is unspecified.
    ///
    /// Each is `[…, heads, tokens, length]`, or a matrix. The keys and the values may have fewer heads, each of
    /// which then serves a group of the queries'. The result is in the queries' memory order, so heads that were
    /// a view of one matrix become one again without a copy.
    ///
    /// # Errors
    /// The shapes do not fit each other, or the mask does not broadcast or is neither of `bool` nor of floats.
    #[doc(alias("scaled_dot_product_attention", "sdpa"))]
    fn attention(
        &self,
        keys: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        values: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        options: Attention<'_, Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let on = self.backend();
        layer(self, "attention", |queries| {
            options
                .plan(on, [queries, operand(on, keys.view())?, operand(on, values.view())?])?
                .forward()
        })
    }

    /// The gradients of an [`attention`](Self::attention), given that `self` is its result's. The weights are
    /// computed again, a few queries at a time.
    ///
    /// # Errors
    /// As for the attention, or `self` does not have the shape of its result.
    fn attention_backward(
        &self,
        queries: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        keys: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        values: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        options: Attention<'_, Self::Backend>,
    ) -> Result<AttentionGradients<Self::Elem, Self::Backend>> {
        let on = self.backend();
        let gradients = || {
            let parts = [
                operand(on, queries.view())?,
                operand(on, keys.view())?,
                operand(on, values.view())?,
            ];
            let [queries, keys, values] = options
                .plan(on, parts)?
                .backward(operand(on, self.view())?)?
                .map(|it| typed(it, on));
            Ok(AttentionGradients { queries: queries?, keys: keys?, values: values? })
        };
        Result::<_>::within(gradients(), "attention_backward")
    }
}

impl<A: INDArray<Elem: Float>> Attend for A {}

/// A checked attention.
pub(crate) struct Plan<'a> {
    given: [Lazy<'a>; 3],
    /// Those of the operation, whose last batch axis runs through the queries' heads of one group.
    operands: Vec<Lazy<'a>>,
    result: Vec<usize>,
    scale: f64,
    causal: Option<usize>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        given: [Lazy<'a>; 3],
        mask: Option<Lazy<'a>>,
        scale: Option<f64>,
        causal: Option<usize>,
    ) -> Result<Self> {
        let [q, k, v] = [0, 1, 2].map(|at| given[at].shape());
        let (rank, refuse) =
            (q.len(), |a, b, rule: &str| Err(Error::mismatch("attention", a, b, rule)));
        if rank < 2
            || k.len() != rank
            || q[rank - 1] != k[rank - 1]
            || q[..rank.saturating_sub(3)] != k[..rank.saturating_sub(3)]
        {
            return refuse(
                q,
                k,
                "the queries and the keys must agree in rank, in their batch and in their last axis",
            );
        } else if v.len() != rank || v[..rank - 1] != k[..rank - 1] {
            return refuse(k, v, "there must be a value for each key");
        }
        let [heads, groups] = [q, k].map(|shape| if rank > 2 { shape[rank - 3] } else { 1 });
        if !heads.is_multiple_of(groups) {
            return refuse(q, k, "the queries' heads must make a group for each of the keys'");
        }
        let each = heads.checked_div(groups).unwrap_or(1);
        let grouped = |each: usize, matrix: &[usize]| [&k[..rank - 2], &[each], matrix].concat();
        let mut operands = vec![given[0].clone().reshaped(&grouped(each, &q[rank - 2..]))?];
        for (values, shape) in [(&given[1], k), (&given[2], v)] {
            operands.push(
                values
                    .view(|layout| layout.expanded(-3))?
                    .broadcast(&grouped(each, &shape[rank - 2..]))?,
            );
        }
        if let Some(mask) = mask {
            let mask = match mask.dtype() {
                DataType::Bool => mask,
                dtype if dtype.is_float() => mask.cast(given[0].dtype()),
                dtype => {
                    return Err(Error::argument(
                        "attention",
                        format!("the mask is of {dtype}, not of bool or floats"),
                    ));
                }
            };
            let scores = [&q[..rank - 1], &[k[rank - 2]]].concat();
            operands.push(mask.broadcast(&scores)?.reshaped(&grouped(each, &scores[rank - 2..]))?);
        }
        let (result, causal) =
            ([&q[..rank - 1], &[v[rank - 1]]].concat(), causal.map(|past| past.min(k[rank - 2])));
        let scale = scale.unwrap_or((q[rank - 1].max(1) as f64).sqrt().recip());
        Ok(Self { given, operands, result, scale, causal })
    }

    fn scores(&self) -> Option<Scores<'a, '_>> {
        let (keys, &Self { scale, causal, .. }) = (self.given[1].shape(), self);
        (keys[keys.len() - 2] > 0).then_some(Scores { operands: &self.operands, scale, causal })
    }

    /// The shape of the result, with the heads in groups.
    fn grouped(&self) -> Vec<usize> {
        let (_, others) = self.operands[0].shape().split_last().expect("they are matrices");
        [others, &self.result[self.result.len() - 1..]].concat()
    }

    pub(crate) fn forward(self) -> Result<Lazy<'a>> {
        check_shape(&self.result)?;
        let (queries, last) = (&self.given[0], self.result.len() - 1);
        let mut order = Vec::from_iter(0..last);
        order_by(&mut order, &|axis| !queries.input().layout().axis(axis).1.unsigned_abs());
        let layout =
            Layout::packed(&self.result, [last].into_iter().chain(order.into_iter().rev()));
        let result = Owned::build(queries.engine, queries.dtype(), layout, |output| {
            let Some(scores) = self.scores().filter(|_| !output.layout().is_empty()) else {
                return queries.number(0.0).write(output);
            };
            let output = output.with_layout(
                output.layout().reshaped(&self.grouped()).expect("an axis is only split"),
            );
            match queries.input().layout().is_empty() {
                true => scores.attend(output),
                false => lazy::run(
                    OpKind::Attention { scale: self.scale, causal: self.causal },
                    &self.operands,
                    output,
                ),
            }
        });
        Ok(queries.beside(result?))
    }

    fn backward(self, gradient: Lazy<'a>) -> Result<[Lazy<'a>; 3]> {
        check_gradient(gradient.shape(), &self.result)?;
        let (gradient, axis) = (gradient.reshaped(&self.grouped())?, self.result.len() - 1);
        let zeros =
            |at: usize| gradient.number(0.0).eval_as(Layout::row_major(self.given[at].shape())?);
        let mut totals = [zeros(0)?, zeros(1)?, zeros(2)?];
        if let Some(scores) = self.scores().filter(|_| !gradient.input().layout().is_empty()) {
            scores.for_blocks(|first, weights| {
                let (len, seen) = (weights.shape()[axis], weights.shape()[axis + 1]);
                let (arriving, queries) = (
                    gradient.narrowed(axis, first, len)?,
                    self.operands[0].narrowed(axis, first, len)?,
                );
                let (keys, values) = (
                    self.operands[1].narrowed(axis, 0, seen)?,
                    self.operands[2].narrowed(axis, 0, seen)?,
                );
                let of_weights = arriving.matmul(&values.mt()?)?;
                let of_scores = ((&of_weights - (&of_weights * &weights).of_rows(ReduceOp::Sum))
                    * &weights
                    * self.scale)
                    .stored()?;
                let shared = |a: &Lazy<'a>, b| a.mt()?.matmul(b)?.sum(&[axis - 1]);
                let parts = [
                    (of_scores.matmul(&keys)?, first),
                    (shared(&of_scores, &queries)?, 0),
                    (shared(&weights, &arriving)?, 0),
                ];
                for (total, (part, start)) in totals.iter_mut().zip(parts) {
                    let output = total.output(gradient.engine)?;
                    let rows = output.layout().narrowed(axis - 1, start, part.shape()[axis]);
                    part.reshaped(rows.shape())?.add_to(output.with_layout(rows))?;
                }
                Ok(())
            })?;
        }
        Ok(totals.map(|total| gradient.beside(total)))
    }
}
