//! What the functions share that are short programs on the typed operations.

use crate::args::AxisSet;
use crate::{Backend, Element, Error, Float, INDArray, Inexact, NdArray, NdView, Result};

/// A new array with the element type and the backend of `A`.
pub(super) type Like<A> = NdArray<<A as INDArray>::Elem, <A as INDArray>::Backend>;

/// Positions or counts on the backend of `A`.
pub(super) type Counts<A> = NdArray<i64, <A as INDArray>::Backend>;

/// The type that a float is computed in: `f32` for the halves.
pub(super) type Wide<T> = <<T as Inexact>::AsComplex as Inexact>::Component;

pub(super) fn wide<'a, T: Float, B: Backend>(
    values: &NdView<'a, T, B>,
) -> crate::Expr<'a, Wide<T>, B> {
    values.expr().cast()
}

/// Drops the reduced `axes` from results that have kept them, unless they say to keep them.
pub(super) fn finished<T: Element, B: Backend>(
    kept: NdArray<T, B>,
    axes: &AxisSet,
) -> Result<NdArray<T, B>> {
    if axes.keep { Ok(kept) } else { kept.into_squeezed(axes) }
}

/// The elements with a row for each result of a reduction over `axes`, and the shape of those results.
pub(super) fn as_rows<'a, T: Element, B: Backend>(
    values: &NdView<'a, T, B>,
    axes: &AxisSet,
) -> Result<(NdView<'a, T, B>, Vec<usize>)> {
    let (shape, reduced) = (values.shape(), axes.mask(values.rank())?);
    let among = |wanted| Vec::from_iter((0..shape.len()).filter(|&axis| reduced[axis] == wanted));
    let (kept, gone) = (among(false), among(true));
    let sides = [&kept, &gone].map(|axes| axes.iter().map(|&axis| shape[axis]).product::<usize>());
    if sides[1] == 0 {
        return Err(Error::shape(
            "reduce",
            shape,
            "a reduced axis is empty, so there is no answer",
        ));
    }
    let results = shape.iter().zip(&reduced).filter(|it| axes.keep || !it.1);
    let results = results.map(|(&len, &is_reduced)| if is_reduced { 1 } else { len }).collect();
    Ok((values.permute([kept, gone].concat())?.reshape(sides)?, results))
}

/// A vector under as many more axes as put it along `axis` of `rank`.
pub(super) fn along<'a, T: Element, B: Backend>(
    vector: &NdView<'a, T, B>,
    axis: usize,
    rank: usize,
) -> NdView<'a, T, B> {
    vector.derived(|input| input.with_layout(input.layout().padded(0, rank - 1 - axis)))
}

/// The length of a vector.
pub(super) fn vector_len(values: &impl INDArray, name: &str) -> Result<usize> {
    match *values.shape() {
        [len] => Ok(len),
        _ => Err(Error::shape("vector", values.shape(), format!("{name} must be a vector"))),
    }
}

/// Checks that a vector ascends, or else descends if that is allowed, and says whether it does.
pub(super) fn check_sorted<T: crate::Ordered, B: Backend>(
    values: &NdView<'_, T, B>,
    name: &str,
    may_descend: bool,
) -> Result<bool> {
    vector_len(values, name)?;
    let listed = values.to_backend(&crate::backend::Reference)?.into_vec();
    let descends = may_descend && listed.first() > listed.last();
    let is_in_order = |&(a, b): &(&T, &T)| if descends { a >= b } else { a <= b };
    let pairs = listed
        .first()
        .map(|first| (first, first))
        .into_iter()
        .chain(listed.iter().zip(listed.iter().skip(1)));
    match pairs.into_iter().find(|pair| !is_in_order(pair)) {
        Some((a, b)) => {
            Err(Error::argument("sorted", format!("{name} are not in order: {b} follows {a}")))
        }
        None => Ok(descends),
    }
}
