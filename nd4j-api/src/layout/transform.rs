//! Reordering, adding and removing axes.

use super::{Layout, advance, check_shape};
use crate::args::{PerAxis, resolve_axes, resolve_axis, resolve_index};
use crate::{Error, Result};

impl Layout {
    /// The listed axes, in that order. Any axis left out is fixed at index 0, and must have one.
    pub(crate) fn select_axes(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        Self::from_axes(self.offset(), axes.into_iter().map(|axis| self.axis(axis)))
    }

    #[inline]
    pub(crate) fn transposed(&self) -> Self {
        match *self.shape() {
            [_, _] => Self::from_axes(self.offset(), [self.axis(1), self.axis(0)]),
            _ => self.select_axes((0..self.rank()).rev()),
        }
    }

    pub(crate) fn permuted(&self, axes: &[isize]) -> Result<Self> {
        if axes.len() != self.rank() {
            let rule = format!("{axes:?} does not list each axis once");
            return Err(Error::shape("permute", self.shape(), rule));
        }
        Ok(self.select_axes(resolve_axes(axes, self.rank())?))
    }

    pub(crate) fn swapped(&self, a: isize, b: isize) -> Result<Self> {
        let mut order: PerAxis<usize> = (0..self.rank()).collect();
        order.swap(resolve_axis(a, self.rank())?, resolve_axis(b, self.rank())?);
        Ok(self.select_axes(order))
    }

    pub(crate) fn moved(&self, from: isize, to: isize) -> Result<Self> {
        let mut order: PerAxis<usize> = (0..self.rank()).collect();
        let axis = order.remove(resolve_axis(from, self.rank())?);
        order.insert(resolve_axis(to, self.rank())?, axis);
        Ok(self.select_axes(order))
    }

    /// Reverses the axes for which `mask` holds.
    pub(crate) fn flipped(&self, mask: &[bool]) -> Self {
        let mut axes: PerAxis<_> = self.axes().collect();
        let mut offset = self.offset();
        for ((len, stride), _) in axes.iter_mut().zip(mask).filter(|&(_, &flip)| flip) {
            offset = advance(offset, len.saturating_sub(1), *stride);
            *stride = stride.wrapping_neg();
        }
        Self::from_axes(offset, axes)
    }

    /// Removes the axes for which `mask` holds, each of which must have length 1.
    pub(crate) fn squeezed(&self, mask: &[bool]) -> Result<Self> {
        if let Some(axis) = (0..self.rank()).find(|&axis| mask[axis] && self.shape()[axis] != 1) {
            return Err(Error::shape(
                "squeeze",
                self.shape(),
                format!("axis {axis} is not of length 1"),
            ));
        }
        Ok(self.select_axes((0..self.rank()).filter(|&axis| !mask[axis])))
    }

    /// Inserts an axis of length 1, which is `axis` of the result.
    pub(crate) fn expanded(&self, axis: isize) -> Result<Self> {
        let mut axes: PerAxis<_> = self.axes().collect();
        axes.insert(resolve_axis(axis, self.rank() + 1)?, (1, 0));
        let layout = Self::from_axes(self.offset(), axes);
        check_shape(layout.shape())?;
        Ok(layout)
    }

    /// With so many axes of length 1 added before the first, and after the last.
    pub(crate) fn padded(&self, before: usize, after: usize) -> Self {
        let ones = |count| std::iter::repeat_n((1, 0), count);
        Self::from_axes(self.offset(), ones(before).chain(self.axes()).chain(ones(after)))
    }

    /// Fixes `axis` at `index` and removes it.
    #[inline]
    pub(crate) fn indexed(&self, axis: isize, index: isize) -> Result<Self> {
        let axis = resolve_axis(axis, self.rank())?;
        let (len, stride) = self.axis(axis);
        let others = (0..self.rank()).filter(|&other| other != axis).map(|other| self.axis(other));
        Ok(Self::from_axes(
            advance(self.offset(), resolve_index(index, axis, len)?, stride),
            others,
        ))
    }

    /// [`indexed`](Self::indexed), for a matrix only.
    #[inline]
    pub(crate) fn matrix_line(&self, axis: isize, index: isize) -> Result<Self> {
        if self.rank() != 2 {
            return Err(Error::shape("row", self.shape(), "is not a matrix"));
        }
        self.indexed(axis, index)
    }

    /// Keeps `len` indices of `axis`, from `start`.
    ///
    /// # Panics
    /// They do not lie within the axis.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, len: usize) -> Self {
        let (whole, stride) = self.axis(axis);
        assert!(start <= whole && len <= whole - start);
        let axes =
            self.axes().enumerate().map(|(a, old)| if a == axis { (len, stride) } else { old });
        Self::from_axes(advance(self.offset(), start, stride), axes)
    }

    /// Replaces the last two axes by their diagonal, `above` places over the main one.
    pub(crate) fn diagonal(&self, above: isize) -> Result<Self> {
        let mut axes: PerAxis<_> = self.axes().collect();
        let (Some((columns, across)), Some((rows, down))) = (axes.pop(), axes.pop()) else {
            return Err(Error::shape("diagonal", self.shape(), "has fewer than two axes"));
        };
        let (row, column) = (above.min(0).unsigned_abs(), above.max(0).unsigned_abs());
        let len = rows.saturating_sub(row).min(columns.saturating_sub(column));
        axes.push((len, down.wrapping_add(across)));
        Ok(Self::from_axes(advance(advance(self.offset(), row, down), column, across), axes))
    }

    /// Each of `axes` shortened to where a window can start, and an axis added for each window. The
    /// result is only for reading.
    pub(crate) fn windows(&self, axes: &[isize], lengths: &[usize]) -> Result<Self> {
        let refuse = |rule: String| Err(Error::shape("windows", self.shape(), rule));
        if lengths.len() != axes.len() {
            return refuse(format!("lengths {lengths:?} are not one for each of axes {axes:?}"));
        }
        let mut all: PerAxis<_> = self.axes().collect();
        for (axis, &window) in resolve_axes(axes, self.rank())?.into_iter().zip(lengths) {
            let (len, stride) = all[axis];
            if !(1..=len).contains(&window) {
                return refuse(format!("axis {axis} cannot hold a window of length {window}"));
            }
            all[axis].0 = len - window + 1;
            all.push((window, stride));
        }
        check_shape(&all.iter().map(|&(len, _)| len).collect::<PerAxis<_>>())?;
        Ok(Self::from_axes(self.offset(), all))
    }

    /// One component of complex elements, counted in reals: 0 is the real part.
    pub(crate) fn component(&self, part: usize) -> Self {
        let axes = self.axes().map(|(len, stride)| (len, stride.wrapping_mul(2)));
        Self::from_axes(2 * self.offset() + part, axes)
    }
}
