//! Copies with the elements repeated, shifted, padded or cut to a triangle.

use super::index_array::first_outside;
use super::join::{at_least, joined};
use super::pad::{PadMode, pad};
use super::selection::take;
use super::stored::{apply, vector, zeros};
use super::{IndexArray, Reductions, Views};
use crate::args::{PerAxis, resolve_axis};
use crate::backend::{Engine, Input};
use crate::error::ResultExt;
use crate::layout::check_shape;
use crate::untyped::{Graph, Owned, Term, transfer};
use crate::{Error, INDArray, Indices, Layout, NdArray, Number, Result, Shape, SignedIndex};

/// Copies with the elements repeated, shifted, padded or cut to a triangle.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let v = array![1, 2, 3];
/// assert_eq!(v.tile(2)?, array![1, 2, 3, 1, 2, 3]);
/// assert_eq!(v.repeat(0, 2)?, array![1, 1, 2, 2, 3, 3]);
/// assert_eq!(v.repeat_by(0, [2, 0, 1])?, array![1, 1, 3]);
/// assert_eq!(v.roll(0, 1)?, array![3, 1, 2]);
/// assert_eq!(v.pad([(2, 1)], PadMode::Reflect)?, array![3, 2, 1, 2, 3, 2]);
/// assert_eq!(v.tile([3, 1])?.tril(0)?, array![[1, 0, 0], [1, 2, 0], [1, 2, 3]]);
/// assert_eq!(v.diag(0)?.trace()?, 6);
/// # Ok::<(), Error>(())
/// ```
pub trait Rearrange: INDArray {
    /// The whole array repeated, `counts[i]` times along axis `i`. The shorter of the shape and the
    /// counts gets leading ones.
    ///
    /// # Errors
    /// The result is too large.
    #[doc(alias = "repmat")]
    fn tile(&self, counts: impl Shape) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "tile", |engine, source| tile(engine, source, counts.as_shape()))
    }

    /// Each slice along `axis`, `count` times in a row.
    ///
    /// # Errors
    /// The axis does not exist, or the result is too large.
    #[doc(alias = "repeat_interleave")]
    fn repeat(
        &self,
        axis: impl SignedIndex,
        count: usize,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "repeat", |engine, source| repeat(engine, source, axis.to_isize(), count))
    }

    /// [`repeat`](Self::repeat) with a count for each slice, or one for all.
    ///
    /// # Errors
    /// The axis does not exist, the counts do not broadcast to its length, one is negative, or the
    /// result is too large.
    fn repeat_by(
        &self,
        axis: impl SignedIndex,
        counts: impl IndexArray<Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "repeat_by", |engine, source| {
            repeat_by(engine, source, axis.to_isize(), counts.into_indices(self.backend())?.input())
        })
    }

    /// The elements moved up each of `axes` by its shift, or all by one. Those that pass the end
    /// come back at the start.
    ///
    /// # Errors
    /// An axis does not exist, or there is neither one shift nor one for each axis.
    fn roll(
        &self,
        axes: impl Indices,
        shifts: impl Indices,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "roll", |engine, source| {
            roll(engine, source, &axes.to_indices(), &shifts.to_indices())
        })
    }

    /// The array inside a border, whose widths are a `(before, after)` for each axis, or one for all.
    ///
    /// # Errors
    /// There is another number of widths, a mode that copies elements meets an empty axis, or the
    /// result is too large.
    fn pad(
        &self,
        widths: impl AsRef<[(usize, usize)]>,
        mode: PadMode<Self::Elem>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let mode = mode.map(|value| Graph::new(Term::constant(value)));
        apply(self, "pad", |engine, source| pad(engine, source, widths.as_ref(), &mode))
    }

    /// Each matrix with zeros above the diagonal that lies `offset` places above the main one.
    ///
    /// # Errors
    /// The rank is below 2.
    fn tril(&self, offset: isize) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "tril", |engine, source| banded(engine, source, &|above| above <= offset))
    }

    /// Each matrix with zeros below the diagonal that lies `offset` places above the main one.
    ///
    /// # Errors
    /// The rank is below 2.
    fn triu(&self, offset: isize) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "triu", |engine, source| banded(engine, source, &|above| above >= offset))
    }

    /// From a vector, the square matrix that has it `offset` places above the main diagonal and is
    /// otherwise 0. From a matrix, a copy of that [`diagonal`](Views::diagonal).
    ///
    /// # Errors
    /// The rank is neither 1 nor 2, or the result is too large.
    fn diag(&self, offset: isize) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "diag", |engine, source| diag(engine, source, offset))
    }

    /// The sum of a matrix's main diagonal. For a batch or another diagonal, write
    /// `a.diagonal(offset)?.sum_axis(-1)`.
    ///
    /// # Errors
    /// The rank is not 2.
    fn trace(&self) -> Result<Self::Elem>
    where
        Self::Elem: Number,
    {
        self.dims::<2>().and_then(|_| self.diagonal(0)?.sum_axis(0)?.item()).within("trace")
    }
}

impl<A: INDArray> Rearrange for A {}

/// Each axis, with how often it repeats as a whole and how often each of its slices does.
fn repeated(
    engine: &dyn Engine,
    source: &Input<'_>,
    counts: impl Fn(usize) -> (usize, usize),
) -> Result<Owned> {
    let axes = source.layout().axes().enumerate();
    let axes = axes.map(|(axis, own)| [(counts(axis).0, 0), own, (counts(axis).1, 0)]);
    let lengths = axes
        .clone()
        .map(|parts| parts.iter().fold(1_usize, |len, part| len.saturating_mul(part.0)));
    let shape: PerAxis<usize> = lengths.collect();
    check_shape(&shape)?;
    if shape.contains(&0) {
        return zeros(engine, source.dtype(), &shape);
    }
    let split =
        Layout::from_axes(source.layout().offset(), axes.flatten().filter(|part| part.0 != 1));
    Graph::from(&source.with_layout(split)).eval_row_major(engine)?.reshaped(engine, &shape)
}

fn tile(engine: &dyn Engine, source: &Input<'_>, counts: &[usize]) -> Result<Owned> {
    let raised = &at_least(counts.len(), std::slice::from_ref(source))[0];
    let uncounted = raised.shape().len() - counts.len();
    repeated(engine, raised, |axis| (axis.checked_sub(uncounted).map_or(1, |i| counts[i]), 1))
}

fn repeat(engine: &dyn Engine, source: &Input<'_>, axis: isize, count: usize) -> Result<Owned> {
    let axis = resolve_axis(axis, source.shape().len())?;
    repeated(engine, source, |each| (1, if each == axis { count } else { 1 }))
}

fn repeat_by(
    engine: &dyn Engine,
    source: &Input<'_>,
    axis: isize,
    counts: &Input<'_>,
) -> Result<Owned> {
    let axis = resolve_axis(axis, source.shape().len())?;
    if let Some(count) = first_outside(engine, counts, 0, i64::MAX)? {
        return Err(Error::argument("repeat", format!("{count} is not a possible count")));
    }
    let counts = counts.with_layout(counts.layout().broadcast_to(&[source.shape()[axis]])?);
    let counts = transfer::to_host(engine, &counts)?.input().read::<i64>()?;
    let mut shape = PerAxis::from_slice(source.shape());
    shape[axis] =
        counts.iter().fold(0, |total: usize, &count| total.saturating_add(count as usize));
    check_shape(&shape)?;
    if shape.contains(&0) {
        return zeros(engine, source.dtype(), &shape);
    }
    // Marking where each run ends and summing the marks avoids a branch that cannot be predicted.
    let mut indices = nd4j_buffer::Buffer::<i64>::zeros(shape[axis])?;
    let (marks, mut end, mut index) = (indices.as_mut_slice()?, 0, 0);
    for count in counts {
        end += count as usize;
        if let Some(mark) = marks.get_mut(end) {
            *mark += 1;
        }
    }
    for mark in marks {
        index += *mark;
        *mark = index;
    }
    let indices =
        transfer::from_buffer(engine, indices.into(), Layout::row_major(&[shape[axis]])?)?;
    take(engine, source, axis, indices.input())
}

fn roll(
    engine: &dyn Engine,
    source: &Input<'_>,
    axes: &[isize],
    shifts: &[isize],
) -> Result<Owned> {
    if shifts.len() != 1 && shifts.len() != axes.len() {
        let text = format!("shifts {shifts:?} are neither one, nor one for each of axes {axes:?}");
        return Err(Error::argument("roll", text));
    }
    let mut rolled: Option<Owned> = None;
    for (&axis, &shift) in axes.iter().zip(shifts.iter().cycle()) {
        let source = rolled.as_ref().map_or(source, Owned::input);
        let along = resolve_axis(axis, source.shape().len())?;
        let len = source.shape()[along];
        let wrapped = shift.checked_rem_euclid(len as isize).unwrap_or(0) as usize;
        let part = |start, len| source.with_layout(source.layout().narrowed(along, start, len));
        let next = joined(engine, axis, &[part(len - wrapped, wrapped), part(0, len - wrapped)])?;
        rolled = Some(next);
    }
    rolled.map_or_else(|| Graph::from(source).eval_row_major(engine), Ok)
}

/// Zeroes each diagonal, counted upwards from the main one, that `keeps` refuses.
fn banded(engine: &dyn Engine, source: &Input<'_>, keeps: &dyn Fn(isize) -> bool) -> Result<Owned> {
    let &[.., rows, columns] = source.shape() else {
        return Err(Error::shape("tril", source.shape(), "has fewer than two axes"));
    };
    if source.layout().is_empty() {
        return zeros(engine, source.dtype(), source.shape());
    }
    Owned::build(engine, source.dtype(), Layout::row_major(source.shape())?, |output| {
        // One flag for each diagonal, read as a matrix whose rows overlap.
        let flags =
            vector(engine, rows + columns - 1, |i| keeps(i as isize - (rows as isize - 1)))?;
        let mask =
            flags.input().with_layout(Layout::from_axes(rows - 1, [(rows, -1), (columns, 1)]));
        Graph::from(&mask)
            .select(source, Term::number(0.0, source.dtype()))
            .eval_into(engine, output)
    })
}

fn diag(engine: &dyn Engine, source: &Input<'_>, offset: isize) -> Result<Owned> {
    match *source.shape() {
        [len] => {
            let mut matrix =
                zeros(engine, source.dtype(), &[len.saturating_add(offset.unsigned_abs()); 2])?;
            let output = matrix.output(engine)?;
            Graph::from(source)
                .eval_into(engine, output.with_layout(output.layout().diagonal(offset)?))?;
            Ok(matrix)
        }
        [_, _] => Graph::from(&source.with_layout(source.layout().diagonal(offset)?))
            .eval_row_major(engine),
        _ => Err(Error::shape("diag", source.shape(), "is neither a vector nor a matrix")),
    }
}
