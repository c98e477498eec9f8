//! The forms in which shapes, axes and indices can be passed.

use std::ops::RangeFull;

use smallvec::SmallVec;

use crate::{Error, ErrorKind, Result};

/// One value for each axis, off the heap at the usual ranks.
pub(crate) type PerAxis<T> = SmallVec<[T; 6]>;

/// A stable sort of axes or steps. Unlike `sort_by_key`, it is not compiled again for each key.
pub(crate) fn order_by(numbers: &mut [usize], key: &dyn Fn(usize) -> usize) {
    numbers.sort_by_key(|&number| key(number));
}

pub(crate) mod sealed {
    use super::{AxisSet, PerAxis};

    pub trait SignedIndex: Copy + Send + Sync + 'static {
        /// Saturates: a value that does not fit is out of range for any array.
        fn to_isize(self) -> isize;
        /// The position among `len` that this names, or else some number that is not below `len`.
        fn among(self, len: usize) -> usize;
    }
    pub trait Shape {
        fn as_shape(&self) -> &[usize];
    }
    pub trait Indices {
        fn to_indices(&self) -> PerAxis<isize>;
    }
    pub trait Axes {
        fn to_axes(&self) -> AxisSet;
    }
}

/// An axis or a position on one: any integer of up to 64 bits. Negative values count from the end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis or a position",
    note = "write an integer; an element of a matrix is `a[[i, j]]`, and a range is `a.slice(s![1..3])`"
)]
pub trait SignedIndex: sealed::SignedIndex {}

/// A shape: `5`, `[2, 3]`, `[]`, a slice or a `Vec` of `usize`.
#[diagnostic::on_unimplemented(note = "a shape is written `[2, 3]`, with lengths of type `usize`")]
pub trait Shape: sealed::Shape {}

/// A list of [`SignedIndex`] values: `1`, `[0, -1]`, a slice, a `Vec`, or a tuple, which may mix
/// types as `(rows, -1)` does. `()` is the empty list.
#[diagnostic::on_unimplemented(note = "write `1`, `[0, -1]` or, to mix types, `(rows, -1)`")]
pub trait Indices: sealed::Indices {}

/// The axes of a reduction: any [`Indices`], `..` for all, or either inside [`Keep`].
#[diagnostic::on_unimplemented(note = "axes are written `0`, `[0, -1]`, `..` or `Keep(0)`")]
pub trait Axes: sealed::Axes {}

/// Reduces the given axes to length 1 instead of removing them, so that the result broadcasts
/// against the input.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1.0, 3.0], [2.0, 2.0]];
/// assert_eq!(&a / a.sum_axis(Keep(1))?, array![[0.25, 0.75], [0.5, 0.5]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "keepdims")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Keep<A>(pub A);

macro_rules! signed_indices {
    ($($t:ty)*) => {$(
        impl SignedIndex for $t {}
        impl sealed::SignedIndex for $t {
            #[inline]
            fn to_isize(self) -> isize {
                isize::try_from(self).unwrap_or(if self > 0 { isize::MAX } else { isize::MIN })
            }
            #[inline(always)]
            fn among(self, len: usize) -> usize {
                match usize::try_from(self) {
                    Ok(position) => position,
                    Err(_) => len.wrapping_add_signed(self.to_isize()),
                }
            }
        }
        impl Indices for $t {}
        impl sealed::Indices for $t {
            fn to_indices(&self) -> PerAxis<isize> {
                smallvec::smallvec![sealed::SignedIndex::to_isize(*self)]
            }
        }
    )*};
}
signed_indices!(usize isize i8 i16 i32 i64 u8 u16 u32 u64);

macro_rules! lists {
    ($([$($generics:tt)*] $shape:ty, $indices:ty;)*) => {$(
        impl<$($generics)*> Shape for $shape {}
        impl<$($generics)*> sealed::Shape for $shape {
            #[inline]
            fn as_shape(&self) -> &[usize] { &self[..] }
        }
        impl<I: SignedIndex, $($generics)*> Indices for $indices {}
        impl<I: SignedIndex, $($generics)*> sealed::Indices for $indices {
            #[inline]
            fn to_indices(&self) -> PerAxis<isize> { self.iter().map(|i| i.to_isize()).collect() }
        }
    )*};
}
lists! {
    [const N: usize] [usize; N], [I; N];
    [const N: usize] &[usize; N], &[I; N];
    [] &[usize], &[I];
    [] Vec<usize>, Vec<I>;
    [] &Vec<usize>, &Vec<I>;
}

impl Shape for usize {}
impl sealed::Shape for usize {
    #[inline]
    fn as_shape(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

macro_rules! tuples {
    ($(($($t:ident $field:tt),*))*) => {$(
        impl<$($t: SignedIndex),*> Indices for ($($t,)*) {}
        impl<$($t: SignedIndex),*> sealed::Indices for ($($t,)*) {
            fn to_indices(&self) -> PerAxis<isize> {
                PerAxis::from_slice(&[$(self.$field.to_isize()),*])
            }
        }
    )*};
}
tuples! {
    ()
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

/// What an [`Axes`] argument says.
#[derive(Clone, Debug)]
pub struct AxisSet {
    /// `None` is every axis.
    list: Option<PerAxis<isize>>,
    pub(crate) keep: bool,
}

impl AxisSet {
    pub(crate) const ALL: Self = Self { list: None, keep: false };

    /// Whether this is `..`, which leaves no axis.
    #[inline]
    pub(crate) fn is_all(&self) -> bool {
        self.list.is_none() && !self.keep
    }

    /// The same axes, kept at length 1.
    pub(crate) fn kept(&self) -> Self {
        Self { keep: true, ..self.clone() }
    }

    /// For each of `rank` axes, whether it is in the set.
    pub(crate) fn mask(&self, rank: usize) -> Result<PerAxis<bool>> {
        let mut mask = PerAxis::from_elem(self.list.is_none(), rank);
        for axis in resolve_axes(self.list.as_deref().unwrap_or_default(), rank)? {
            mask[axis] = true;
        }
        Ok(mask)
    }

    /// [`mask`](Self::mask), where `..` means only the axes whose length passes `test`.
    pub(crate) fn mask_or(
        &self,
        shape: &[usize],
        test: fn(usize) -> bool,
    ) -> Result<PerAxis<bool>> {
        match self.list {
            Some(_) => self.mask(shape.len()),
            None => Ok(shape.iter().copied().map(test).collect()),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<I: Indices> Axes for I {}
impl<I: Indices> sealed::Axes for I {
    fn to_axes(&self) -> AxisSet {
        AxisSet { list: Some(self.to_indices()), keep: false }
    }
}

impl Axes for &AxisSet {}
impl sealed::Axes for &AxisSet {
    fn to_axes(&self) -> AxisSet {
        (*self).clone()
    }
}

impl Axes for RangeFull {}
impl sealed::Axes for RangeFull {
    fn to_axes(&self) -> AxisSet {
        AxisSet::ALL
    }
}

impl<A: Axes> Axes for Keep<A> {}
impl<A: Axes> sealed::Axes for Keep<A> {
    fn to_axes(&self) -> AxisSet {
        self.0.to_axes().kept()
    }
}

/// The axes that an argument names among `rank`, in its order: for functions of your own that take [`Axes`].
///
/// ```
/// # use nd4j_api::{doctest::*, listed_axes};
/// assert_eq!(listed_axes([-1, 0], 3)?, [2, 0]);
/// assert_eq!(listed_axes(Keep(..), 3)?, [0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// An axis is out of range or repeated.
#[doc(alias = "normalize_axis_tuple")]
pub fn listed_axes(axes: impl Axes, rank: usize) -> Result<Vec<usize>> {
    match axes.to_axes().list {
        Some(list) => Ok(resolve_axes(&list, rank)?.into_vec()),
        None => Ok((0..rank).collect()),
    }
}

/// The axis that `axis` names among `rank`.
#[inline]
pub(crate) fn resolve_axis(axis: impl SignedIndex, rank: usize) -> Result<usize> {
    let refuse = || Error::new("axis", ErrorKind::Axis { axis: axis.to_isize(), rank });
    Some(axis.among(rank)).filter(|&axis| axis < rank).ok_or_else(refuse)
}

/// The axes that `axes` name among `rank`, which must all differ.
pub(crate) fn resolve_axes(axes: &[isize], rank: usize) -> Result<PerAxis<usize>> {
    let mut resolved = PerAxis::new();
    for &axis in axes {
        let axis = resolve_axis(axis, rank)?;
        if resolved.contains(&axis) {
            return Err(Error::argument("axes", format!("axis {axis} is repeated in {axes:?}")));
        }
        resolved.push(axis);
    }
    Ok(resolved)
}

/// The position that `index` names on `axis`, whose length is `len`.
#[inline(always)]
pub(crate) fn resolve_index(index: impl SignedIndex, axis: usize, len: usize) -> Result<usize> {
    #[cold]
    fn refusal(index: isize, axis: usize, len: usize) -> Error {
        Error::new("index", ErrorKind::Index { index, axis, len })
    }
    let position = index.among(len);
    if position < len { Ok(position) } else { Err(refusal(index.to_isize(), axis, len)) }
}
