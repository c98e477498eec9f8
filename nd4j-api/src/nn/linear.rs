//! The layers at the two ends of a network, and the dense one between them.

use super::weights::Filters;
use super::{Weight, layer, operand, parameter, widened};
use crate::args::sealed::Axes as _;
use crate::backend::Input;
use crate::backend::MapOp::{Equal, NotEqual};
use crate::backend::{Engine, OpKind};
use crate::error::ResultExt;
use crate::lowering::reducer;
use crate::ops::IndexArray;
use crate::ops::index_array::first_outside;
use crate::ops::selection::{Selection, take};
use crate::ops::stored::Stored;
use crate::untyped::{Graph, Lazy, Owned, lazy};
use crate::{DataType, Error, Float, INDArray, Layout, NdArray, Operand, Result};

/// The target that stands for no class, as in PyTorch.
const IGNORED: f64 = -100.0;

/// What becomes of the losses of several samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "reduction")]
pub enum Losses {
    /// Their mean, in an array of rank 0.
    #[default]
    Mean,
    /// Their sum, in an array of rank 0.
    Sum,
    /// All of them, in the shape of the targets.
    Each,
}

/// Dense layers, embeddings, and the loss of a classifier.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let x = array![[0.0, 0.0], [1.0, 2.0]].embedding([1, 1, 0])?;
/// let logits = x.linear(&array![[1.0, 1.0], [3.0, 0.0]], 0.5)?;
/// assert_eq!(logits, array![[3.5, 3.5], [3.5, 3.5], [0.5, 0.5]]);
/// assert_close!(logits.cross_entropy([0, 1, 1], Losses::Mean)?, Array::scalar(2_f64.ln()));
/// # Ok::<(), Error>(())
/// ```
pub trait Layers: INDArray<Elem: Float> {
    /// `self · weightᵀ + bias` along the last axis, for weights of the shape `[outputs, inputs]`. The bias is
    /// a vector or one number: `0.0` for none.
    ///
    /// # Errors
    /// The weights are not a matrix as wide as the last axis, or there is not one bias for each output.
    #[doc(alias("dense", "addmm", "InnerProduct"))]
    fn linear(
        &self,
        weight: &impl Weight<Self::Elem, Self::Backend>,
        bias: impl Operand<Self::Elem, Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let backend = self.backend();
        layer(self, "linear", |x| linear(x, weight.filters(backend)?, operand(backend, bias)?))
    }

    /// The row of this matrix for each of `ids`. Unlike in [`take`](crate::ops::Indexing::take), none may be negative.
    ///
    /// # Errors
    /// This is not a matrix, or has no row for one of the ids.
    fn embedding(
        &self,
        ids: impl IndexArray<Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let backend = self.backend();
        let rows = ids
            .into_indices(backend)
            .and_then(|ids| embedding(backend, self.raw_input(), ids.input()));
        Ok(NdArray::new(rows.within("embedding")?, backend.clone()))
    }

    /// Minus the [`log_softmax`](crate::ops::Reductions::log_softmax) of each sample's target class. The classes
    /// are the second axis, or a vector's only one, and the targets have the other axes. A target of -100 has
    /// no loss, and does not count in the mean.
    ///
    /// # Errors
    /// The targets have another shape, or one is not a class.
    #[doc(alias = "SoftmaxWithLoss")]
    fn cross_entropy(
        &self,
        targets: impl IndexArray<Self::Backend>,
        losses: Losses,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let targets = targets.into_indices(self.backend()).within("cross_entropy")?;
        layer(self, "cross_entropy", |x| {
            cross_entropy(x, widened(self.backend(), targets.input())?, losses)
        })
    }
}

impl<A: INDArray<Elem: Float>> Layers for A {}

pub(crate) fn linear<'a>(x: Lazy<'a>, weights: Filters<'a>, bias: Lazy<'a>) -> Result<Lazy<'a>> {
    let (batch, outputs, inputs) = match (x.shape(), &weights.shape[..]) {
        ([batch @ .., len], &[outputs, inputs]) if *len == inputs => (batch, outputs, inputs),
        _ => {
            let rule =
                "the weights must have a row for each output, as long as the input's last axis";
            return Err(Error::mismatch("linear", x.shape(), &weights.shape, rule));
        }
    };
    let (bias, layout) =
        (parameter(&bias, &[outputs], "bias")?, Layout::row_major(&[batch, &[outputs]].concat())?);
    if inputs == 0 {
        return Ok(x.beside(bias.eval_as(layout)?));
    }
    let rows = batch.iter().product();
    let operands = weights.operands(x.clone().reshaped(&[rows, inputs])?, bias);
    let sums = Owned::build(x.engine, x.dtype(), layout, |output| {
        lazy::run(
            OpKind::Linear {},
            &operands,
            output.with_layout(Layout::packed_rows(&[rows, outputs])),
        )
    });
    Ok(x.beside(sums?))
}

fn check_ids(engine: &dyn Engine, ids: &Input<'_>, count: usize, name: &str) -> Result<()> {
    match first_outside(engine, ids, 0, count as i64)? {
        Some(id) => Err(Error::argument("ids", format!("the {name} {id} is not in 0..{count}"))),
        None => Ok(()),
    }
}

fn embedding(engine: &dyn Engine, table: &Input<'_>, ids: &Input<'_>) -> Result<Owned> {
    let &[rows, _] = table.shape() else {
        return Err(Error::shape("embedding", table.shape(), "is not a matrix"));
    };
    check_ids(engine, ids, rows, "id")?;
    take(engine, table, 0, ids)
}

fn cross_entropy<'a>(logits: Lazy<'a>, targets: Lazy<'a>, losses: Losses) -> Result<Lazy<'a>> {
    let (engine, mut shape) = (logits.engine, logits.shape().to_vec());
    let axis = usize::from(shape.len() > 1);
    let classes =
        (!shape.is_empty()).then(|| shape.remove(axis)).filter(|_| shape == targets.shape());
    let Some(classes) = classes else {
        let rule = format!(
            "the targets must have each axis of the logits but {axis}, which holds the classes"
        );
        return Err(Error::mismatch("cross_entropy", logits.shape(), targets.shape(), rule));
    };
    let known = targets.clone().binary(Equal, IGNORED).select(0.0, targets.clone());
    let known = known.view(|layout| layout.expanded(axis as isize))?;
    check_ids(engine, known.input(), classes, "target")?;

    let (values, axes) = (Graph::from(logits.input()), axis.to_axes().kept());
    let logarithms = reducer::run(engine, values, &axes, logits.dtype(), &|reducer, values| {
        reducer.composite(values, |program| OpKind::Softmax { axes: 0, log: true, program })
    })?;
    let picked = Selection::Along(axis as isize, Stored::new(engine, known.input())?)
        .read(engine, logarithms.input())?;
    let (counts, zero) = (targets.binary(NotEqual, IGNORED), logits.number(0.0));
    let each = counts.clone().select(&zero - logits.beside(picked).reshaped(&shape)?, zero);
    let all = Vec::from_iter(0..shape.len());
    match losses {
        Losses::Each => Ok(each),
        Losses::Sum => each.sum(&all)?.reshaped(&[]),
        Losses::Mean => (each.sum(&all)?
            / counts.cast(DataType::I64).sum(&all)?.cast(logits.dtype()))
        .reshaped(&[]),
    }
}
