//! Counting by label and by bin.

use std::ops::RangeInclusive;

use super::typed::{Counts, Like, check_sorted, vector_len};
use super::{Reductions, SearchSide, Sorting, Views};
use crate::backend::Output;
use crate::error::ResultExt;
use crate::untyped::Owned;
use crate::{
    Backend, DataType, Element, Error, Expr, Float, INDArray, Integer, Layout, NDArrayFactory,
    NdArray, NdView, Ordered, Result, plan,
};

/// The most bins or labels, which are counted by their numbers as `i32`.
const MOST_BINS: usize = i32::MAX as usize;

/// The end of a bin that belongs to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ClosedSide {
    /// The lower one.
    #[default]
    Left,
    /// The upper one.
    Right,
}

/// The bins of a histogram. Each holds its lower edge, and the last its upper edge too.
///
/// | Written | Bins |
/// | --- | --- |
/// | `10` | So many of one width, from the least value to the greatest |
/// | `(10, 0.0..=1.0)` | The same, over this range |
/// | `&edges` | Those between the elements of an ascending vector |
#[diagnostic::on_unimplemented(note = "bins are written `10`, `(10, 0.0..=1.0)` or `&edges`")]
pub trait Bins<T, B>: IntoEdges<T, B> {}

/// Seals [`Bins`], and holds its workings.
pub trait IntoEdges<T, B> {
    fn bin_count(&self) -> usize;

    fn into_edges(self, values: &NdView<'_, T, B>) -> Result<Edges<T, B>>;
}

#[allow(missing_debug_implementations)]
pub struct Edges<T, B> {
    all: NdArray<T, B>,
    /// The range, if the bins are of one width, and wide enough for arithmetic to find them.
    even: Option<(f64, f64)>,
}

impl<T: Float, B: Backend> Bins<T, B> for usize {}
impl<T: Float, B: Backend> IntoEdges<T, B> for usize {
    fn bin_count(&self) -> usize {
        *self
    }

    fn into_edges(self, values: &NdView<'_, T, B>) -> Result<Edges<T, B>> {
        let range =
            if values.is_empty() { T::ZERO..=T::ONE } else { values.min()?..=values.max()? };
        if range.is_empty() {
            let text = "the values hold NaN, so give their range, as in `(10, 0.0..=1.0)`";
            return Err(Error::argument("histogram", text));
        }
        (self, range).into_edges(values)
    }
}

impl<T: Float, B: Backend> Bins<T, B> for (usize, RangeInclusive<T>) {}
impl<T: Float, B: Backend> IntoEdges<T, B> for (usize, RangeInclusive<T>) {
    fn bin_count(&self) -> usize {
        self.0
    }

    fn into_edges(self, values: &NdView<'_, T, B>) -> Result<Edges<T, B>> {
        let (count, (low, high)) = (self.0, self.1.into_inner());
        let refuse = |text: String| Err(Error::argument("histogram", text));
        let margin = if low == high { 0.5 } else { 0.0 };
        let [start, end] = [low.cast::<f64>() - margin, high.cast::<f64>() + margin]
            .map(|it| it.cast::<T>().cast::<f64>());
        if !(1..=MOST_BINS).contains(&count) {
            return refuse(format!("{count} bins are not from 1 to {MOST_BINS}"));
        } else if !(low <= high && (end - start).is_finite()) {
            return refuse(format!("the range {low}..={high} is empty or not finite"));
        }
        let width = (end - start) / count as f64;
        let edge = |at: &[usize]| {
            if at[0] == count { end } else { at[0] as f64 * width + start }.cast::<T>()
        };
        // Rounding the edges must move none by as much as a bin.
        let size = start.abs().max(end.abs()).max(T::MIN_POSITIVE.cast());
        let is_even = width > 8.0 * T::EPSILON.cast::<f64>() * size && width.recip().is_finite();
        Ok(Edges {
            all: values.backend().from_fn([count + 1], edge)?,
            even: is_even.then_some((start, end)),
        })
    }
}

impl<A: INDArray<Elem: Float>> Bins<A::Elem, A::Backend> for &A {}
impl<A: INDArray<Elem: Float>> IntoEdges<A::Elem, A::Backend> for &A {
    fn bin_count(&self) -> usize {
        self.len().saturating_sub(1)
    }

    fn into_edges(self, _: &NdView<'_, A::Elem, A::Backend>) -> Result<Edges<A::Elem, A::Backend>> {
        check_sorted(&self.view(), "the edges", false)?;
        match (2..=MOST_BINS).contains(&self.len()) {
            true => Ok(Edges { all: self.expr().eval()?, even: None }),
            false => Err(Error::shape(
                "histogram",
                self.shape(),
                format!("there must be 2 to {MOST_BINS} edges"),
            )),
        }
    }
}

impl<T: Float, B: Backend> Edges<T, B> {
    fn bins(&self) -> usize {
        self.all.len() - 1
    }

    /// The number of each value's bin, or -1.
    fn locate<'a>(&'a self, values: &NdView<'a, T, B>) -> Result<Expr<'a, i32, B>> {
        let (x, last) = (values.expr().cast::<f64>(), self.bins() - 1);
        let Some((start, end)) = self.even else {
            let is_inside = values.expr().less_equal(self.all.index_axis(0, -1)?);
            let after = self.all.slice_axis(0, ..-1)?.searchsorted(values, SearchSide::Right)?;
            return Ok(is_inside.select((after.into_expr() - 1).cast::<i32>(), -1));
        };
        // The nearest edge says on which side of itself the value is, whatever the roundings were.
        let width = (end - start) / self.bins() as f64;
        let nearest = ((x.clone() - start) * width.recip()).round();
        let is_below = x.clone().less((nearest.clone() * width + start).cast::<T>().cast::<f64>());
        let bin = (nearest - is_below.cast::<f64>()).minimum(last as f64);
        Ok((x.clone().greater_equal(start) & x.less_equal(end)).select(bin, -1.0).cast())
    }
}

/// Counting by bin and by label.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let x = array![0.0, 0.5, 1.0, 3.5, 4.0];
/// assert_eq!(x.histogram(2)?, (array![3, 2], array![0.0, 2.0, 4.0]));
/// assert_eq!(x.histogram((3, 0.0..=3.0))?.0, array![2, 1, 0]);
/// assert_eq!(x.digitize(&array![1.0, 4.0], ClosedSide::Left)?, array![0, 0, 1, 1, 2]);
/// assert_eq!(array![3, 0, 3].bincount(0)?, array![1, 0, 0, 2]);
/// # Ok::<(), Error>(())
/// ```
pub trait Histograms: INDArray {
    /// How many elements are in each of the `bins`, and their edges. NaN is in none.
    ///
    /// # Errors
    /// There are no bins, their edges are not in order, or their range is not finite.
    #[doc(alias = "histc")]
    fn histogram(
        &self,
        bins: impl Bins<Self::Elem, Self::Backend>,
    ) -> Result<(Counts<Self>, Like<Self>)>
    where
        Self::Elem: Float,
    {
        let count =
            |edges: Edges<_, _>| Ok((tally(edges.locate(&self.view())?, edges.bins())?, edges.all));
        bins.into_edges(&self.view()).and_then(count).within("histogram")
    }

    /// The counts of the points with these coordinates and `y`, in a row for each of `bins` and a column for
    /// each of `y_bins`; and both sets of edges.
    ///
    /// # Errors
    /// As for [`histogram`](Self::histogram), or the shapes differ.
    #[allow(clippy::type_complexity)]
    fn histogram2d(
        &self,
        y: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        bins: impl Bins<Self::Elem, Self::Backend>,
        y_bins: impl Bins<Self::Elem, Self::Backend>,
    ) -> Result<(Counts<Self>, Like<Self>, Like<Self>)>
    where
        Self::Elem: Float,
    {
        let count = |x: NdView<'_, _, _>, y: NdView<'_, _, _>| {
            if x.shape() != y.shape() {
                return Err(Error::mismatch(
                    "histogram2d",
                    x.shape(),
                    y.shape(),
                    "each point needs both coordinates",
                ));
            }
            let len = countable(bins.bin_count().saturating_mul(y_bins.bin_count()))?;
            let (rows, columns) = (bins.into_edges(&x)?, y_bins.into_edges(&y)?);
            let (row, column, shape) =
                (rows.locate(&x)?, columns.locate(&y)?, [rows.bins(), columns.bins()]);
            // A row of -1 gives a negative cell too.
            let cells = column.clone().less(0).select(-1, row * shape[1] as i32 + column);
            Ok((tally(cells, len)?.into_reshaped(shape)?, rows.all, columns.all))
        };
        count(self.view(), y.view()).within("histogram2d")
    }

    /// For each element, how many of the `edges` come before it, in their own order, which may descend. NaN
    /// counts as the greatest value.
    ///
    /// # Errors
    /// The edges are not a vector in order.
    #[doc(alias = "bucketize")]
    fn digitize(
        &self,
        edges: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        closed: ClosedSide,
    ) -> Result<Counts<Self>>
    where
        Self::Elem: Ordered,
    {
        let side = if closed == ClosedSide::Left { SearchSide::Right } else { SearchSide::Left };
        let search = |descends| match descends {
            true => (edges.len() as i64
                - edges.flip(0)?.searchsorted(self.view(), side)?.into_expr())
            .eval(),
            false => edges.searchsorted(self.view(), side),
        };
        check_sorted(&edges.view(), "the edges", true).and_then(search).within("digitize")
    }

    /// How often each label from 0 to the greatest occurs, in at least `min_len` counts. For weights, see
    /// [`sum_by_group`](super::Statistics::sum_by_group).
    ///
    /// # Errors
    /// This is not a vector, or a label is negative or beyond 2³¹ - 2.
    fn bincount(&self, min_len: usize) -> Result<Counts<Self>>
    where
        Self::Elem: Integer,
    {
        let len = vector_len(self, "the labels").and_then(|_| label_count(&self.view(), min_len));
        len.and_then(|len| tally(self.expr().cast(), len)).within("bincount")
    }
}

impl<A: INDArray> Histograms for A {}

/// One more than the greatest label, or `least` if that is more.
pub(super) fn label_count<T: Integer, B: Backend>(
    labels: &NdView<'_, T, B>,
    least: usize,
) -> Result<usize> {
    let ends = if labels.is_empty() { Vec::new() } else { vec![labels.min()?, labels.max()?] };
    match ends.iter().find(|end| !(0.0..MOST_BINS as f64).contains(&end.cast())) {
        Some(label) => {
            Err(Error::argument("labels", format!("the label {label} is not in 0..{MOST_BINS}")))
        }
        None => Ok(ends.last().map_or(0, |last| last.cast::<u64>() as usize + 1).max(least)),
    }
}

fn countable(len: usize) -> Result<usize> {
    let refuse = || Error::argument("tally", format!("{len} bins are more than {MOST_BINS}"));
    (len <= MOST_BINS).then_some(len).ok_or_else(refuse)
}

/// How many of the `labels` are 0, 1 and so on below `len`.
pub(super) fn tally<B: Backend>(labels: Expr<'_, i32, B>, len: usize) -> Result<NdArray<i64, B>> {
    let (len, (labels, backend)) = (countable(len)?, labels.into_graph());
    let counts = labels.with_program(|program, inputs| {
        let fill = |output: Output<'_>| plan::tally(&backend, program, inputs, output);
        Owned::build(&backend, DataType::I64, Layout::row_major(&[len])?, fill)
    });
    Ok(NdArray::new(counts?, backend))
}
