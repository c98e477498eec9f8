//! Where an array's elements lie in its memory.
//!
//! Every method that derives one layout from another gives a subset of the same elements, each at
//! most once, except for `broadcast_to` and `windows`. The array types rely on that for their safety.

mod broadcast;
mod offsets;
mod partition;
mod reshape;
mod slice;
mod transform;

use std::fmt;
use std::ops::Range;

pub(crate) use broadcast::broadcast_into;
pub use broadcast::{broadcast_shapes, reduced_shape};
pub use offsets::Offsets;
pub(crate) use partition::Partition;
pub use slice::{NewAxis, SliceItem, Span};

use crate::args::{PerAxis, resolve_index};
use crate::{Error, Result, Shape};

/// The most axes that an array can have.
pub const MAX_RANK: usize = 32;

/// Ranks up to this need no allocation. Four keeps an array at 128 bytes, the most that is moved
/// without a call to `memcpy`.
const INLINE_RANK: usize = 4;

/// The order in which dense elements follow each other in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// The last axis varies fastest: ND4J's and NumPy's 'c'.
    #[default]
    RowMajor,
    /// The first axis varies fastest: 'f'.
    ColumnMajor,
}

impl TryFrom<char> for Order {
    type Error = Error;

    fn try_from(letter: char) -> Result<Self> {
        match letter {
            'c' | 'C' => Ok(Self::RowMajor),
            'f' | 'F' => Ok(Self::ColumnMajor),
            _ => Err(Error::argument("order", format!("{letter:?} is neither 'c' nor 'f'"))),
        }
    }
}

/// A shape, strides and an offset: element `[i, j, …]` is at
/// `offset + i * strides[0] + j * strides[1] + …`, counted in elements.
///
/// ```
/// use nd4j_api::{Layout, Order};
///
/// let layout = Layout::dense([2, 3], Order::ColumnMajor)?;
/// assert_eq!(layout.strides(), [1, 2]);
/// assert_eq!(layout.offsets().collect::<Vec<_>>(), [0, 2, 4, 1, 3, 5]);
/// # Ok::<(), nd4j_api::Error>(())
/// ```
#[derive(PartialEq, Eq, Hash)]
pub struct Layout {
    /// Padded with zeros, so that whole arrays can be compared.
    shape: [usize; INLINE_RANK],
    strides: [isize; INLINE_RANK],
    /// Above `INLINE_RANK`, all the axes.
    wide: Option<Box<Wide>>,
    offset: usize,
    len: usize,
    rank: u32,
    row_major: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Wide {
    shape: PerAxis<usize>,
    strides: PerAxis<isize>,
}

impl Layout {
    /// Rank 0.
    pub(crate) const SCALAR: Self = Self {
        shape: [0; INLINE_RANK],
        strides: [0; INLINE_RANK],
        wide: None,
        offset: 0,
        len: 1,
        rank: 0,
        row_major: true,
    };

    /// A layout with any strides.
    ///
    /// # Errors
    /// The shape is too large, there is not one stride for each axis, or an element would lie
    /// below 0 or beyond `isize::MAX`.
    pub fn new(shape: impl Shape, strides: &[isize], offset: usize) -> Result<Self> {
        let shape = shape.as_shape();
        check_shape(shape)?;
        let refuse = |rule| {
            Err(Error::shape(
                "layout",
                shape,
                format!("strides {strides:?} at offset {offset} {rule}"),
            ))
        };
        if strides.len() != shape.len() {
            return refuse("are not one for each axis");
        }
        // A stride that is never taken escapes the checks below, so one that could overflow is dropped.
        let tame = |(&len, &stride): (&usize, &isize)| {
            let unused = len == 1 || shape.contains(&0);
            (len, if unused && i32::try_from(stride).is_err() { 0 } else { stride })
        };
        let layout = Self::from_axes(offset, shape.iter().zip(strides).map(tame));
        match layout.reach() {
            _ if layout.is_empty() => Ok(layout),
            (..0, _) => refuse("reach below the start of the memory"),
            (_, last) if last >= isize::MAX as i128 => refuse("reach beyond any memory"),
            _ => Ok(layout),
        }
    }

    /// A layout without gaps, from offset 0.
    ///
    /// # Errors
    /// The shape has more than [`MAX_RANK`] axes or more than `isize::MAX` elements.
    pub fn dense(shape: impl Shape, order: Order) -> Result<Self> {
        let shape = shape.as_shape();
        check_shape(shape)?;
        Ok(match order {
            Order::RowMajor => Self::packed_rows(shape),
            Order::ColumnMajor => Self::packed(shape, 0..shape.len()),
        })
    }

    /// A row-major [`dense`](Self::dense) layout.
    #[inline]
    pub(crate) fn row_major(shape: &[usize]) -> Result<Self> {
        check_shape(shape).map(|()| Self::packed_rows(shape))
    }

    /// [`row_major`](Self::row_major) for a checked shape.
    pub(crate) fn packed_rows(shape: &[usize]) -> Self {
        if shape.len() > INLINE_RANK {
            return Self::packed(shape, (0..shape.len()).rev());
        }
        let (mut layout, mut stride) = (Self { rank: shape.len() as u32, ..Self::SCALAR }, 1);
        for axis in (0..INLINE_RANK).rev() {
            if let Some(&len) = shape.get(axis) {
                (layout.shape[axis], layout.strides[axis]) = (len, stride);
                (layout.len, stride) = (layout.len * len, stride * len.max(1) as isize);
            }
        }
        layout
    }

    /// A row-major matrix that is not empty, and whose size is known not to overflow.
    #[inline]
    pub(crate) fn matrix(rows: usize, columns: usize) -> Self {
        let (shape, strides) = ([rows, columns, 0, 0], [columns as isize, 1, 0, 0]);
        Self { shape, strides, len: rows * columns, rank: 2, ..Self::SCALAR }
    }

    /// A dense layout of a checked shape, whose axes are given fastest first.
    pub(crate) fn packed(shape: &[usize], fastest_first: impl Iterator<Item = usize>) -> Self {
        let mut strides = PerAxis::from_elem(0, shape.len());
        let mut stride = 1;
        for axis in fastest_first {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self::from_axes(0, shape.iter().copied().zip(strides))
    }

    /// A layout from (length, stride) pairs.
    ///
    /// # Panics
    /// The lengths overflow. Those that do not come from one layout need [`check_shape`] first.
    #[inline]
    pub(crate) fn from_axes(offset: usize, axes: impl IntoIterator<Item = (usize, isize)>) -> Self {
        let mut layout = Growing::new();
        for axis in axes {
            layout.push(axis);
        }
        layout.at(offset)
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.wide.as_ref().map_or_else(|| &self.shape[..self.rank()], |wide| &wide.shape)
    }

    /// The distance between neighbours on each axis, in elements.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        self.wide.as_ref().map_or_else(|| &self.strides[..self.rank()], |wide| &wide.strides)
    }

    /// The position of the first element, `[0, 0, …]`.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.rank as usize
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether some axis has length 0.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the elements follow each other without gaps, in the given order.
    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        match order {
            Order::RowMajor => self.row_major,
            Order::ColumnMajor => self.is_empty() || is_packed(self.axes()),
        }
    }

    /// The positions from the lowest element to the highest, gaps included.
    pub fn span(&self) -> Range<usize> {
        let (first, last) = self.reach();
        if self.is_empty() { 0..0 } else { first as usize..last as usize + 1 }
    }

    /// Whether two indices might name one element. Axes that interleave count as overlapping.
    pub fn may_overlap(&self) -> bool {
        let mut axes: PerAxis<_> = self.axes().filter(|&(len, _)| len > 1).collect();
        axes.sort_unstable_by_key(|&(_, stride)| stride.unsigned_abs());
        let mut covered = 0;
        !self.is_empty()
            && axes.iter().any(|&(len, stride)| {
                let inside = stride.unsigned_abs() <= covered;
                covered += (len - 1) * stride.unsigned_abs();
                inside
            })
    }

    /// The (length, stride) of each axis.
    #[inline]
    pub(crate) fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator + Clone {
        self.shape().iter().copied().zip(self.strides().iter().copied())
    }

    /// The (length, stride) of one axis.
    #[inline]
    pub(crate) fn axis(&self, axis: usize) -> (usize, isize) {
        assert!(axis < self.rank());
        // The first axes of a wide layout are in both places.
        match &self.wide {
            Some(wide) if axis >= INLINE_RANK => (wide.shape[axis], wide.strides[axis]),
            _ => (self.shape[axis % INLINE_RANK], self.strides[axis % INLINE_RANK]),
        }
    }

    /// The same axes from another first element.
    #[inline]
    pub(crate) fn at_offset(&self, offset: usize) -> Self {
        Self { offset: if self.is_empty() { 0 } else { offset }, ..self.clone() }
    }

    /// Whether the shapes are equal, in a few instructions at the usual ranks.
    #[inline]
    pub(crate) fn same_shape(&self, other: &Self) -> bool {
        self.rank == other.rank
            && self.shape == other.shape
            && (self.wide.is_none() || self.shape() == other.shape())
    }

    /// The position of the element at `index`.
    #[inline(always)]
    pub(crate) fn position(&self, index: &[impl crate::SignedIndex]) -> Result<usize> {
        #[cold]
        fn refusal(layout: Layout, count: usize) -> Error {
            let rule = format!("takes {} indices, not {count}", layout.rank());
            Error::shape("index", layout.shape(), rule)
        }
        if index.len() != self.rank() {
            // If its address left this function, a loop could not keep the layout in registers.
            return Err(refusal(self.clone(), index.len()));
        }
        let mut position = self.offset;
        for (axis, &at) in index.iter().enumerate() {
            let (len, stride) = self.axis(axis);
            position = advance(position, resolve_index(at, axis, len)?, stride);
        }
        Ok(position)
    }

    /// Checks that every element lies within memory of `len` elements.
    pub(crate) fn check_within(&self, len: usize) -> Result<()> {
        let needed = self.span().end;
        if needed <= len {
            return Ok(());
        }
        let (strides, offset) = (self.strides(), self.offset);
        let rule =
            format!("strides {strides:?} at offset {offset} need {needed} elements, not {len}");
        Err(Error::shape("layout", self.shape(), rule))
    }

    /// The lowest and highest positions, which cannot overflow for a checked shape.
    fn reach(&self) -> (i128, i128) {
        let start = self.offset as i128;
        self.axes().fold((start, start), |(low, high), (len, stride)| {
            let extent = len.saturating_sub(1) as i128 * stride as i128;
            (low + extent.min(0), high + extent.max(0))
        })
    }
}

/// A layout that is given its axes one by one, slowest first.
pub(crate) struct Growing {
    layout: Layout,
    /// The stride of the last axis that is longer than 1, if there is one.
    stride: Option<isize>,
}

impl Growing {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { layout: Layout::SCALAR, stride: None }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, (len, stride): (usize, isize)) {
        #[cold]
        fn widened(
            wide: Option<Box<Wide>>,
            inline: ([usize; INLINE_RANK], [isize; INLINE_RANK]),
            axis: (usize, isize),
        ) -> Box<Wide> {
            let mut wide = wide.unwrap_or_else(|| {
                Box::new(Wide { shape: inline.0[..].into(), strides: inline.1[..].into() })
            });
            wide.shape.push(axis.0);
            wide.strides.push(axis.1);
            wide
        }
        let (axis, layout) = (self.layout.rank(), &mut self.layout);
        if axis < INLINE_RANK {
            (layout.shape[axis], layout.strides[axis]) = (len, stride);
        } else {
            layout.wide =
                Some(widened(layout.wide.take(), (layout.shape, layout.strides), (len, stride)));
        }
        layout.rank += 1;
        layout.len = layout.len.checked_mul(len).expect("the shape has been checked");
        if len != 1 {
            let outer = self.stride.replace(stride);
            layout.row_major &=
                outer.is_none_or(|outer| outer == stride.wrapping_mul(len as isize));
        }
    }

    #[inline(always)]
    pub(crate) fn at(self, offset: usize) -> Layout {
        let Self { mut layout, stride } = self;
        // An empty layout points at the start, wherever it was cut from.
        layout.offset = if layout.is_empty() { 0 } else { offset };
        layout.row_major = layout.is_empty() || layout.row_major && stride.is_none_or(|it| it == 1);
        layout
    }
}

impl Clone for Layout {
    #[inline(always)]
    fn clone(&self) -> Self {
        // Kept out of line, so that the usual clone is a few moves.
        #[cold]
        fn clone_wide(wide: &Wide) -> Box<Wide> {
            Box::new(wide.clone())
        }
        Self { wide: self.wide.as_deref().map(clone_wide), ..*self }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shape {:?}, strides {:?}, offset {}", self.shape(), self.strides(), self.offset)
    }
}

/// The position `steps` strides on. It wraps, because the strides of an empty layout are unchecked.
#[inline]
pub(crate) fn advance(position: usize, steps: usize, stride: isize) -> usize {
    position.wrapping_add_signed((steps as isize).wrapping_mul(stride))
}

fn is_packed(fastest_first: impl Iterator<Item = (usize, isize)>) -> bool {
    let mut expected = 1;
    fastest_first.filter(|&(len, _)| len != 1).all(|(len, stride)| {
        let fits = stride == expected;
        expected *= len as isize;
        fits
    })
}

/// Checks the rank, and that no product of lengths overflows, even with the zeros left out.
#[inline]
pub(crate) fn check_shape(shape: &[usize]) -> Result<()> {
    match shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len.max(1))) {
        _ if shape.len() > MAX_RANK => Err(too_many_axes(shape.len())),
        Some(count) if count <= isize::MAX as usize => Ok(()),
        _ => Err(Error::shape("layout", shape, "the number of elements overflows")),
    }
}

#[cold]
fn too_many_axes(rank: usize) -> Error {
    Error::argument("layout", format!("rank {rank} is above the limit of {MAX_RANK}"))
}
