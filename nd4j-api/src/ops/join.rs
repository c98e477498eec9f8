//! Making one array from several.

use nd4j_buffer::Element;

use crate::args::{PerAxis, resolve_axis};
use crate::array::check_same_device;
use crate::array::sealed::Readable;
use crate::backend::{Engine, Input, Written};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned};
use crate::{Backend, Error, INDArray, Layout, NdArray, NdView, NdViewMut, Result, SignedIndex};

/// An array or a view, by value or by reference, as one of a list: `[&a, &b]`, `[a.view(), b.t()]`
/// and `&arrays` are all lists of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array or a view",
    label = "if this is a `Result`, a `?` is missing"
)]
pub trait AsArray:
    sealed::AsArray<Array: INDArray<Elem = Self::Elem, Backend = Self::Backend>>
{
    /// The element type.
    type Elem: Element;
    /// The kind of device that holds the elements.
    type Backend: Backend;
}

mod sealed {
    pub trait AsArray {
        type Array;
        fn as_array(&self) -> &Self::Array;
    }
}

macro_rules! as_arrays {
    ($([$($generics:tt)*] $type:ty => $array:ty;)*) => {$(
        impl<$($generics)*> AsArray for $type {
            type Elem = <$array as INDArray>::Elem;
            type Backend = <$array as INDArray>::Backend;
        }
        impl<$($generics)*> sealed::AsArray for $type {
            type Array = $array;
            fn as_array(&self) -> &$array { self }
        }
    )*};
}
as_arrays! {
    [A: INDArray] &A => A;
    [T: Element, B: Backend] NdArray<T, B> => Self;
    [T: Element, B: Backend] NdView<'_, T, B> => Self;
    [T: Element, B: Backend] NdViewMut<'_, T, B> => Self;
    [T: Element, B: Backend] crate::NdGuard<'_, T, B> => Self;
}

/// Joins arrays along an axis that they all have, into a row-major copy.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (x, ones) = (array![[2, 3], [4, 5]], Array::ones([2, 1])?);
/// assert_eq!(concat(1, [&x, &ones])?, array![[2, 3, 1], [4, 5, 1]]);
/// assert_eq!(concat(0, [x.view(), ones.t()])?, array![[2, 3], [4, 5], [1, 1]]);
/// assert_eq!(stack(1, [x.row(1)?, x.row(0)?])?, array![[4, 2], [5, 3]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// There are no arrays, the axis does not exist, or the shapes differ on another axis.
#[doc(alias("concatenate", "cat", "append"))]
pub fn concat<A: AsArray>(
    axis: impl SignedIndex,
    arrays: impl IntoIterator<Item = A>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    join("concat", arrays, &|engine, parts| joined(engine, axis.to_isize(), parts))
}

/// Joins arrays of one shape along a new axis, which is `axis` of the result.
///
/// # Errors
/// There are no arrays, the result would have no such axis, or the shapes differ.
#[doc(alias("pile", "column_stack"))]
pub fn stack<A: AsArray>(
    axis: impl SignedIndex,
    arrays: impl IntoIterator<Item = A>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    join("stack", arrays, &|engine, parts| stacked(engine, axis.to_isize(), parts))
}

/// Joins arrays side by side: along axis 1, or end to end if they are vectors.
///
/// # Errors
/// There are no arrays, or the shapes differ on another axis.
pub fn hstack<A: AsArray>(
    arrays: impl IntoIterator<Item = A>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    join("hstack", arrays, &|engine, parts| {
        joined(engine, (parts[0].shape().len() > 1).into(), &at_least(1, parts))
    })
}

/// Joins arrays one below the other, along axis 0. A vector counts as a row.
///
/// # Errors
/// There are no arrays, or the shapes differ on another axis.
pub fn vstack<A: AsArray>(
    arrays: impl IntoIterator<Item = A>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    join("vstack", arrays, &|engine, parts| joined(engine, 0, &at_least(2, parts)))
}

/// Which axes of a [`meshgrid`] its first two vectors run along.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MeshIndexing {
    /// The first runs along axis 1 and the second along axis 0, as x and y do in an image.
    #[default]
    Xy,
    /// Vector `i` runs along axis `i`.
    Ij,
}

/// The coordinates of a grid: each vector repeated along the axes of all the others.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let grid = meshgrid([array![1, 2, 3], array![8, 9]], MeshIndexing::Xy)?;
/// assert_eq!(grid, [array![[1, 2, 3], [1, 2, 3]], array![[8, 8, 8], [9, 9, 9]]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// An array is not a vector, or the grid is too large.
pub fn meshgrid<A: AsArray>(
    vectors: impl IntoIterator<Item = A>,
    indexing: MeshIndexing,
) -> Result<Vec<NdArray<A::Elem, A::Backend>>> {
    let vectors = Vec::from_iter(vectors);
    let swaps = indexing == MeshIndexing::Xy && vectors.len() > 1;
    // Its own inverse: the axis of a vector, and the vector of an axis.
    let partner = |i: usize| if swaps && i < 2 { 1 - i } else { i };
    let lengths = (0..vectors.len()).map(|axis| vectors[partner(axis)].as_array().dims::<1>());
    let shape: Vec<_> = lengths.collect::<Result<_>>().within("meshgrid")?;
    let grids = vectors.iter().enumerate().map(|(i, vector)| {
        super::stored::apply(vector.as_array(), "meshgrid", |engine, vector| {
            spread(engine, vector, partner(i), shape.as_flattened())
        })
    });
    grids.collect()
}

/// A row-major array of `shape` that varies only along `axis`, as `vector` does.
fn spread(engine: &dyn Engine, vector: &Input<'_>, axis: usize, shape: &[usize]) -> Result<Owned> {
    let column = vector.with_layout(vector.layout().padded(0, shape.len() - 1 - axis));
    Graph::from(&column).eval_as(engine, Layout::row_major(shape)?)
}

type Joiner<'a> = dyn Fn(&dyn Engine, &[Input<'_>]) -> Result<Owned> + 'a;

pub(super) fn join<A: AsArray>(
    op: &'static str,
    arrays: impl IntoIterator<Item = A>,
    joiner: &Joiner<'_>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    let arrays: PerAxis<A> = arrays.into_iter().collect();
    let first = arrays.first().ok_or_else(|| Error::argument(op, "there are no arrays to join"))?;
    let backend = first.as_array().backend();
    let mut parts = PerAxis::with_capacity(arrays.len());
    for array in arrays.iter().map(A::as_array) {
        check_same_device(backend, array.backend()).within(op)?;
        parts.push(array.raw_input().clone());
    }
    Ok(NdArray::new(joiner(backend, &parts).within(op)?, backend.clone()))
}

/// Each part, with leading axes of length 1 up to `rank`.
pub(super) fn at_least<'a>(rank: usize, parts: &[Input<'a>]) -> Vec<Input<'a>> {
    let raised = |layout: &Layout| layout.padded(rank.saturating_sub(layout.rank()), 0);
    parts.iter().map(|part| part.with_layout(raised(part.layout()))).collect()
}

fn stacked(engine: &dyn Engine, axis: isize, parts: &[Input<'_>]) -> Result<Owned> {
    let shape = parts[0].shape();
    let expanded = parts.iter().enumerate().map(|(i, part)| match part.shape() == shape {
        true => Ok(part.with_layout(part.layout().expanded(axis)?)),
        false => {
            Err(Error::mismatch("stack", shape, part.shape(), format!("arrays 0 and {i} differ")))
        }
    });
    joined(engine, axis, &expanded.collect::<Result<Vec<_>>>()?)
}

/// One or more parts of one type, joined along `axis`.
pub(super) fn joined(engine: &dyn Engine, axis: isize, parts: &[Input<'_>]) -> Result<Owned> {
    let first = parts[0].shape();
    let axis = resolve_axis(axis, first.len())?;
    let mut shape = PerAxis::from_slice(first);
    for (i, part) in parts.iter().map(Input::shape).enumerate().skip(1) {
        if part.len() != first.len() || (0..first.len()).any(|a| a != axis && part[a] != first[a]) {
            let rule = format!("arrays 0 and {i} may differ only on axis {axis}");
            return Err(Error::mismatch("concat", first, part, rule));
        }
        shape[axis] = shape[axis].saturating_add(part[axis]);
    }
    Owned::build(engine, parts[0].dtype(), Layout::row_major(&shape)?, |output| {
        let mut start = 0;
        for part in parts {
            let place = output.layout().narrowed(axis, start, part.shape()[axis]);
            Graph::from(part).eval_into(engine, output.with_layout(place))?;
            start += part.shape()[axis];
        }
        // SAFETY: each part was written, and together they cover the axis.
        Ok(unsafe { Written::promise() })
    })
}
