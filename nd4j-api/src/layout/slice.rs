//! Slicing, and the `s!` macro that describes it.

use std::mem::replace;
use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::{Growing, Layout, MAX_RANK, advance, too_many_axes};
use crate::args::{PerAxis, resolve_axis, resolve_index};
use crate::{Error, Result, SignedIndex};

/// Describes a slice, one item for each axis, with NumPy's meaning.
///
/// | Item | NumPy | Meaning |
/// | --- | --- | --- |
/// | `2`, `-1` | `2`, `-1` | that index; the axis goes |
/// | `1..4`, `..-1`, `..`, `1..=3` | `1:4`, `:-1`, `:`, `1:4` | a range, clamped to the axis |
/// | `..;2`, `..;-1`, `3..0;-2` | `::2`, `::-1`, `3:0:-2` | a range with a step |
/// | `NewAxis` | `None` | a new axis of length 1 |
/// | `...` | `...` | as many whole axes as the other items leave |
///
/// Axes left over at the end stay whole. A negative step walks down from the start, so `1..4;-1` is empty,
/// where ndarray would reverse `1..4`. For that, write `3..0;-1`.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[0, 1, 2], [3, 4, 5]];
/// assert_eq!(a.slice(s![-1, ..;-2])?, array![5, 3]);
/// assert_eq!(a.slice(s![..., 1, NewAxis])?, array![[1], [4]]);
/// # Ok::<(), Error>(())
/// ```
#[macro_export]
macro_rules! s {
    (@items [$($done:expr,)*]) => {{
        // A range such as `1..-1` is not empty here.
        #[allow(clippy::reversed_empty_ranges)]
        let items: [$crate::SliceItem; _] = [$($done),*];
        items
    }};
    (@items [$($done:expr,)*] ... $(, $($rest:tt)*)?) => {
        $crate::s!(@items [$($done,)* $crate::SliceItem::Ellipsis,] $($($rest)*)?)
    };
    (@items [$($done:expr,)*] $range:expr; $step:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@items [$($done,)* $crate::Span::from($range).step($step).into(),] $($($rest)*)?)
    };
    (@items [$($done:expr,)*] $item:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@items [$($done,)* $crate::SliceItem::from($item),] $($($rest)*)?)
    };
    (@items $done:tt $($rest:tt)*) => {
        ::core::compile_error!("a slice has Rust's ranges: NumPy's `1:5:2, :` is `s![1..5;2, ..]`")
    };
    ($($items:tt)*) => { $crate::s!(@items [] $($items)*) };
}

/// One item of a slice. [`s!`] writes a list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SliceItem {
    /// One index, which removes its axis.
    Index(isize),
    /// Evenly spaced indices.
    Span(Span),
    /// A new axis of length 1.
    NewAxis,
    /// As many whole axes as the other items leave.
    Ellipsis,
}

pub use SliceItem::NewAxis;

/// Evenly spaced indices on one axis, as Python's `slice`. Any Rust range converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    start: Option<isize>,
    end: Option<isize>,
    includes_end: bool,
    step: isize,
}

impl Span {
    /// From `start` up to but not including `end`; `None` is as far as the axis goes.
    #[inline]
    pub fn new(start: Option<isize>, end: Option<isize>) -> Self {
        Self { start, end, includes_end: false, step: 1 }
    }

    /// Takes every `step`th index. A negative step walks from `start` down towards `end`.
    #[must_use]
    #[inline]
    pub fn step(self, step: impl SignedIndex) -> Self {
        Self { step: step.to_isize(), ..self }
    }

    /// The first index and the number of indices, on an axis of length `len`.
    #[inline(always)]
    fn resolve(self, len: usize) -> Result<(usize, usize)> {
        let (len, direction) = (len as isize, self.step.signum());
        let (near, far) = match direction {
            0 => return Err(Error::argument("slice", "the step is 0")),
            1 => (0, len),
            _ => (len - 1, -1),
        };
        let place = |index: isize, nudge: isize| {
            let index = if index < 0 { index + len } else { index };
            index.saturating_add(nudge).clamp(near.min(far), near.max(far))
        };
        let start = self.start.map_or(near, |start| place(start, 0));
        let end =
            self.end.map_or(far, |end| place(end, direction * isize::from(self.includes_end)));
        let distance = ((end - start) * direction).max(0) as usize;
        Ok((start.max(0) as usize, distance.div_ceil(self.step.unsigned_abs())))
    }
}

macro_rules! ranges {
    ($($range:ident: |$r:ident| $start:expr, $end:expr, $includes_end:expr;)*) => {$(
        impl<I: SignedIndex> From<$range<I>> for Span {
            #[inline]
            fn from($r: $range<I>) -> Self {
                let (start, end): (Option<I>, Option<I>) = ($start, $end);
                let span = Self::new(start.map(I::to_isize), end.map(I::to_isize));
                Self { includes_end: $includes_end, ..span }
            }
        }
        impl<I: SignedIndex> From<$range<I>> for SliceItem {
            #[inline]
            fn from(range: $range<I>) -> Self {
                Self::Span(range.into())
            }
        }
    )*};
}
ranges! {
    Range: |r| Some(r.start), Some(r.end), false;
    RangeFrom: |r| Some(r.start), None, false;
    RangeTo: |r| None, Some(r.end), false;
    RangeInclusive: |r| Some(*r.start()), Some(*r.end()), true;
    RangeToInclusive: |r| None, Some(r.end), true;
}

impl From<RangeFull> for Span {
    #[inline]
    fn from(_: RangeFull) -> Self {
        Self::new(None, None)
    }
}

impl From<RangeFull> for SliceItem {
    #[inline]
    fn from(all: RangeFull) -> Self {
        Self::Span(all.into())
    }
}

impl From<Span> for SliceItem {
    #[inline]
    fn from(span: Span) -> Self {
        Self::Span(span)
    }
}

impl<I: SignedIndex> From<I> for SliceItem {
    #[inline]
    fn from(index: I) -> Self {
        Self::Index(index.to_isize())
    }
}

impl Layout {
    /// Inlined where the kinds of the items are known, little is left of this but their arithmetic.
    #[inline(always)]
    pub(crate) fn sliced(&self, items: &[SliceItem]) -> Result<Self> {
        let count = |is: fn(&SliceItem) -> bool| items.iter().filter(|item| is(item)).count();
        let ellipses = count(|item| matches!(item, SliceItem::Ellipsis));
        let added = count(|item| matches!(item, NewAxis));
        let used = items.len() - ellipses - added;
        let removed = count(|item| matches!(item, SliceItem::Index(_)));
        if ellipses > 1 || used > self.rank() || self.rank() - removed + added > MAX_RANK {
            return Err(self.refuse_slice(ellipses, used, added.wrapping_sub(removed)));
        }
        let (mut layout, mut offset, mut axis) = (Growing::new(), self.offset(), 0);
        let spare = self.rank() - used;
        macro_rules! take {
            ($($items:expr),*) => {$(
                for &item in $items.into_iter() {
                    self.take(item, spare, (&mut layout, &mut offset, &mut axis))?;
                }
            )*};
        }
        // The compiler would not unroll one loop over them all.
        take!(items.first(), items.get(1), items.get(2), items.get(3..).unwrap_or_default());
        if axis < self.rank() {
            layout = self.with_axes(axis..self.rank(), layout);
        }
        Ok(layout.at(offset))
    }

    /// Applies one item to the next `axis`. An ellipsis stands for `spare` axes.
    #[inline(always)]
    fn take(
        &self,
        item: SliceItem,
        spare: usize,
        (layout, offset, axis): (&mut Growing, &mut usize, &mut usize),
    ) -> Result<()> {
        match item {
            SliceItem::NewAxis => layout.push((1, 0)),
            SliceItem::Ellipsis => {
                *layout = self.with_axes(*axis..*axis + spare, replace(layout, Growing::new()));
                *axis += spare;
            }
            SliceItem::Index(index) => {
                let (len, stride) = self.axis(*axis);
                *offset = advance(*offset, resolve_index(index, *axis, len)?, stride);
                *axis += 1;
            }
            SliceItem::Span(span) => {
                let (len, stride) = self.axis(*axis);
                let (start, len) = span.resolve(len)?;
                *offset = advance(*offset, start, stride);
                layout.push((len, if len > 1 { stride.wrapping_mul(span.step) } else { stride }));
                *axis += 1;
            }
        }
        Ok(())
    }

    fn with_axes(&self, axes: Range<usize>, mut layout: Growing) -> Growing {
        axes.for_each(|axis| layout.push(self.axis(axis)));
        layout
    }

    #[cold]
    fn refuse_slice(&self, ellipses: usize, used: usize, gained: usize) -> Error {
        match ellipses {
            2.. => {
                Error::argument("slice", format!("{ellipses} ellipses, of which one is allowed"))
            }
            _ if used <= self.rank() => too_many_axes(self.rank() + gained),
            _ => Error::shape("slice", self.shape(), format!("has fewer than {used} axes")),
        }
    }

    pub(crate) fn sliced_axis(&self, axis: isize, span: Span) -> Result<Self> {
        let mut items = PerAxis::from_elem((..).into(), resolve_axis(axis, self.rank())?);
        items.push(span.into());
        self.sliced(&items)
    }
}
