//! Sorting lanes, and searching what is sorted.

use std::iter::repeat_n;

use bytemuck::Pod;
use nd4j_buffer::{DataType, bf16, f16};

use super::selection::Selection;
use super::stored::{Stored, apply, graph_of, narrowed, zeros};
use super::{Indexing, Views};
use crate::args::{PerAxis, resolve_axis, resolve_index};
use crate::backend::{Engine, Input, OpKind, Output, collected};
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned};
use crate::{
    Error, Float, INDArray, INDArrayMut, Layout, NdArray, NdViewMut, Operand, Ordered, Result,
    SignedIndex, plan,
};

/// Where [`searchsorted`](Sorting::searchsorted) puts a value among its equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SearchSide {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

/// A row names the methods for one direction.
macro_rules! directions {
    ($then:ident) => {
        $then!("least", false, sort argsort bottom_k sort_in_place);
        $then!("greatest", true, sort_descending argsort_descending top_k sort_descending_in_place);
    };
}

macro_rules! copying {
    ($first:literal, $descending:literal, $sort:ident $argsort:ident $best:ident $in_place:ident) => {
        #[doc = concat!("A copy with each lane along `axis` in order, the ", $first, " first.")]
        ///
        /// # Errors
        /// The axis does not exist.
        fn $sort(&self, axis: impl SignedIndex) -> Result<NdArray<Self::Elem, Self::Backend>> {
            apply(self, stringify!($sort), |engine, values| {
                Sort { descending: $descending, ..Sort::VALUES }.run(engine, values, axis.to_isize())
            })
        }

        #[doc = concat!("The position along `axis` from which [`", stringify!($sort), "`](Self::", stringify!($sort), ") takes each element.")]
        ///
        /// # Errors
        /// The axis does not exist.
        fn $argsort(&self, axis: impl SignedIndex) -> Result<NdArray<i64, Self::Backend>> {
            apply(self, stringify!($argsort), |engine, values| {
                Sort { descending: $descending, ..Sort::POSITIONS }.run(engine, values, axis.to_isize())
            })
        }

        #[doc = concat!("The `k` ", $first, " elements of each lane along `axis`, in order, and their positions.")]
        ///
        /// # Errors
        /// The axis does not exist, or is shorter than `k`.
        #[doc(alias = "topk")]
        fn $best(&self, axis: impl SignedIndex, k: usize) -> Result<WithPositions<Self::Elem, Self::Backend>> {
            let (backend, sort) = (self.backend(), Sort { descending: $descending, keep: Some(k), ..Sort::POSITIONS });
            let (values, positions) = sort.with_values(backend, self.raw_input(), axis.to_isize()).within(stringify!($best))?;
            Ok((NdArray::new(values, backend.clone()), NdArray::new(positions, backend.clone())))
        }
    };
}

macro_rules! in_place {
    ($first:literal, $descending:literal, $sort:ident $argsort:ident $best:ident $in_place:ident) => {
        #[doc = concat!("[`", stringify!($sort), "`](Sorting::", stringify!($sort), "), in place.")]
        ///
        /// # Errors
        /// The axis does not exist.
        fn $in_place(&mut self, axis: impl SignedIndex) -> Result<()> {
            let (output, backend) =
                NdViewMut::of(self).within(stringify!($in_place))?.into_output();
            let sort = Sort { descending: $descending, ..Sort::VALUES };
            sort.in_place(&backend, output, axis.to_isize()).within(stringify!($in_place))
        }
    };
}

type WithPositions<T, B> = (NdArray<T, B>, NdArray<i64, B>);

/// Sorting and searching.
///
/// Every sort is stable: equal elements, such as -0.0 and 0.0, keep their order. NaN comes last in
/// either direction.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let v = array![30, 10, 30, 20];
/// assert_eq!(v.sort(0)?, array![10, 20, 30, 30]);
/// assert_eq!(v.argsort_descending(0)?, array![0, 2, 3, 1]);
/// assert_eq!(v.bottom_k(0, 2)?, (array![10, 20], array![1, 3]));
/// assert_eq!(v.sort(0)?.searchsorted(array![20, 99], SearchSide::Left)?, array![1, 4]);
/// # Ok::<(), Error>(())
/// ```
pub trait Sorting: INDArray<Elem: Ordered> {
    directions!(copying);

    /// A copy in which each lane along `axis` has at `k` the element that a sort would put there, with none
    /// greater before it and none less after it. The order is otherwise unspecified, as are the bits of a NaN.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let split = array![5, 1, 4, 2, 3].partition(0, 1)?;
    /// assert_eq!(split.slice(s![..2])?, array![1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The axis or `k` is out of range.
    fn partition(
        &self,
        axis: impl SignedIndex,
        k: impl SignedIndex,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        apply(self, "partition", |engine, values| {
            let axis = resolve_axis(axis, self.rank())?;
            partition(engine, values, axis, &[resolve_index(k, axis, self.shape()[axis])?], true)
        })
    }

    /// Positions along `axis` that [`partition`](Self::partition) each lane. It takes as long as a sort; for
    /// only the first few, [`bottom_k`](Self::bottom_k) is quicker.
    ///
    /// # Errors
    /// The axis or `k` is out of range.
    fn argpartition(
        &self,
        axis: impl SignedIndex,
        k: impl SignedIndex,
    ) -> Result<NdArray<i64, Self::Backend>> {
        let check = |axis| resolve_index(k, axis, self.shape()[axis]);
        resolve_axis(axis, self.rank())
            .and_then(check)
            .and_then(|_| self.argsort(axis))
            .within("argpartition")
    }

    /// The positions along the last axis that sort by several keys, one for each index of the first axis. As in
    /// NumPy, the last key decides first.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// assert_eq!(array![[9, 8, 7], [1, 0, 1]].lexsort()?, array![1, 2, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The rank is below 2, or there are no keys.
    fn lexsort(&self) -> Result<NdArray<i64, Self::Backend>> {
        let &[count @ 1..=usize::MAX, _, ..] = self.shape() else {
            return Err(Error::shape(
                "lexsort",
                self.shape(),
                "needs one or more keys on its first axis",
            ));
        };
        let refine = |order: NdArray<i64, _>, key: usize| {
            order.take_along_axis(
                -1,
                self.index_axis(0, key)?.take_along_axis(-1, &order)?.argsort(-1)?,
            )
        };
        let first = self.index_axis(0, 0).and_then(|key| key.argsort(-1));
        first.and_then(|first| (1..count).try_fold(first, refine)).within("lexsort")
    }

    /// For each of `values`, the position in this ascending vector at which it could be inserted
    /// and keep the order. If the vector is not sorted, that is some position up to its length.
    ///
    /// # Errors
    /// This is not a vector.
    fn searchsorted(
        &self,
        values: impl Operand<Self::Elem, Self::Backend>,
        side: SearchSide,
    ) -> Result<NdArray<i64, Self::Backend>> {
        apply(self, "searchsorted", |engine, sorted| {
            search(engine, sorted, graph_of(self.backend(), values)?, side)
        })
    }
}

/// [`Sorting`] in place.
///
/// On the CPU it borrows no more memory than the array's own size, and half a megabyte for each thread.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut a = array![[3, 2], [1, 0]];
/// a.column_mut(0)?.sort_in_place(0)?;
/// assert_eq!(a, array![[1, 2], [3, 0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait SortingMut: INDArrayMut<Elem: Ordered> {
    directions!(in_place);
}

impl<A: INDArray<Elem: Ordered>> Sorting for A {}
impl<A: INDArrayMut<Elem: Ordered>> SortingMut for A {}

/// What is wanted of a sort.
#[derive(Clone, Copy)]
pub(crate) struct Sort {
    pub(crate) descending: bool,
    pub(crate) positions: bool,
    /// How many of each lane, if not all.
    pub(crate) keep: Option<usize>,
}

impl Sort {
    pub(crate) const VALUES: Self = Self { descending: false, positions: false, keep: None };
    pub(super) const POSITIONS: Self = Self { positions: true, ..Self::VALUES };

    fn kind(self) -> OpKind<'static> {
        OpKind::Sort { descending: self.descending, positions: self.positions }
    }

    pub(crate) fn run(self, engine: &dyn Engine, values: &Input<'_>, axis: isize) -> Result<Owned> {
        let axis = resolve_axis(axis, values.shape().len())?;
        let mut shape = PerAxis::from_slice(values.shape());
        if let Some(k) = self.keep
            && std::mem::replace(&mut shape[axis], k) < k
        {
            return Err(Error::shape(
                "sort",
                values.shape(),
                format!("axis {axis} is shorter than {k}"),
            ));
        }
        let wide = Stored::widened(engine, values)?;
        let wide = wide.input();
        let dtype = if self.positions { DataType::I64 } else { wide.dtype() };
        let layout = plan::result_layout(&shape, std::slice::from_ref(wide));
        let sorted = Owned::build(engine, dtype, layout, |output| {
            plan::along(engine, self.kind(), axis, wide, output)
        })?;
        if self.positions { Ok(sorted) } else { narrowed(engine, sorted, values.dtype()) }
    }

    /// The values, beside the positions that this sort gives.
    fn with_values(
        self,
        engine: &dyn Engine,
        values: &Input<'_>,
        axis: isize,
    ) -> Result<(Owned, Owned)> {
        let positions = self.run(engine, values, axis)?;
        let values =
            Selection::Along(axis, Stored::new(engine, positions.input())?).read(engine, values)?;
        Ok((values, positions))
    }

    fn in_place(self, engine: &dyn Engine, output: Output<'_>, axis: isize) -> Result<()> {
        let values = output.as_input().clone();
        let along = resolve_axis(axis, values.shape().len())?;
        if !values.dtype().is_half() {
            return plan::along(engine, self.kind(), along, &values, output).map(drop);
        }
        // A backend sorts halves as `f32`, so only a few are widened at a time.
        let (layout, few) = (values.layout(), 1 << 16);
        let across = (0..layout.rank()).find(|&other| other != along && layout.shape()[other] > 1);
        match across {
            _ if layout.len() <= few || !engine.is_host() => {
                Graph::new(self.run(engine, &values, axis)?).eval_into(engine, output).map(drop)
            }
            Some(across) => {
                let parts = layout.halves(across as isize, layout.shape()[across] / 2)?;
                parts
                    .into_iter()
                    .try_for_each(|it| self.in_place(engine, output.with_layout(it), axis))
            }
            None if values.dtype() == DataType::F16 => self.distribute::<f16>(&output, along),
            None => self.distribute::<bf16>(&output, along),
        }
    }

    /// Sorts one lane of halves on the host, by counting those of each value.
    fn distribute<H: Float + Pod>(self, lane: &Output<'_>, axis: usize) -> Result<()> {
        let rank = |value: H| match bytemuck::cast::<H, u16>(value) & 0x7FFF {
            _ if value.cast::<f32>().is_nan() => usize::from(u16::MAX),
            size if (value < H::ZERO) == self.descending => 0x8000 + usize::from(size),
            size => 0x8000 - usize::from(size),
        };
        let (values, mut next) = (lane.read::<H>()?, collected(repeat_n(0, 1 << 16))?);
        values.iter().for_each(|&value| next[rank(value)] += 1);
        next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (first, stride) = (lane.as_mut_ptr().cast::<H>(), lane.layout().strides()[axis]);
        for value in values {
            let place: &mut isize = &mut next[rank(value)];
            // SAFETY: the counts add up to the lane's length, so each place is one of its elements.
            unsafe { first.offset(*place * stride).write(value) };
            *place += 1;
        }
        Ok(())
    }
}

/// The elements at some ascending `ranks` of each lane along `axis`, or the `whole` lane with those in place.
pub(crate) fn partition(
    engine: &dyn Engine,
    values: &Input<'_>,
    axis: usize,
    ranks: &[usize],
    whole: bool,
) -> Result<Owned> {
    let (wide, mut shape) = (Stored::widened(engine, values)?, PerAxis::from_slice(values.shape()));
    if !whole {
        shape[axis] = ranks.len();
    }
    let found = Owned::build(engine, wide.input().dtype(), Layout::row_major(&shape)?, |output| {
        plan::along(engine, OpKind::Partition { ranks, whole }, axis, wide.input(), output)
    })?;
    narrowed(engine, found, values.dtype())
}

pub(crate) fn search(
    engine: &dyn Engine,
    sorted: &Input<'_>,
    values: Graph<'_>,
    side: SearchSide,
) -> Result<Owned> {
    match sorted.shape() {
        [0] => return zeros(engine, DataType::I64, &values.shape()?),
        [_] => {}
        shape => return Err(Error::shape("searchsorted", shape, "is not a vector")),
    }
    let (sorted, values) = (Stored::widened(engine, sorted)?, Stored::widened(engine, values)?);
    Owned::build(engine, DataType::I64, Layout::row_major(values.input().shape())?, |output| {
        plan::search(engine, side == SearchSide::Right, sorted.input(), values.input(), output)
    })
}
