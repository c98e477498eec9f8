//! Cutting a layout into parts that share no element.

use super::{Layout, SliceItem, advance};
use crate::args::resolve_axis;
use crate::{Error, Result};

/// Numbered parts of a layout. If its elements are distinct, no two parts share one.
#[derive(Clone)]
pub(crate) struct Partition {
    /// Where each part starts. Only its axes are used, since it may be empty.
    starts: Layout,
    part: Layout,
    /// A final part of another shape.
    rest: Option<Layout>,
}

impl Partition {
    /// One part for each index of the axes for which `outer` holds.
    fn over(layout: &Layout, outer: impl Fn(usize) -> bool) -> Self {
        let axes = |wanted| layout.select_axes((0..layout.rank()).filter(|&i| outer(i) == wanted));
        Self { starts: axes(true), part: axes(false), rest: None }
    }

    /// One part for each index of `axis`.
    pub(crate) fn indices(layout: &Layout, axis: isize) -> Result<Self> {
        resolve_axis(axis, layout.rank()).map(|axis| Self::over(layout, |other| other == axis))
    }

    /// The vectors that run along `axis`.
    pub(crate) fn lanes(layout: &Layout, axis: isize) -> Result<Self> {
        resolve_axis(axis, layout.rank()).map(|axis| Self::over(layout, |other| other != axis))
    }

    /// Runs of `size` indices of `axis`, and what is left after them.
    pub(crate) fn chunks(layout: &Layout, axis: isize, size: usize) -> Result<Self> {
        let axis = resolve_axis(axis, layout.rank())?;
        let (len, stride) = layout.axis(axis);
        if size == 0 {
            return Err(Error::argument("chunks", "the size is 0"));
        }
        let (whole, left) = (len / size, len % size);
        Ok(Self {
            starts: Layout::from_axes(0, [(whole, stride.wrapping_mul(size as isize))]),
            part: layout.narrowed(axis, 0, size.min(len)),
            rest: (left > 0).then(|| layout.narrowed(axis, len - left, left)),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() + usize::from(self.rest.is_some())
    }

    /// # Panics
    /// There is no such part.
    #[inline]
    pub(crate) fn part(&self, number: usize) -> Layout {
        if number >= self.starts.len() {
            return self.rest.clone().expect("the part exists");
        }
        let (mut offset, mut left) = (self.part.offset(), number);
        for (len, stride) in self.starts.axes().rev() {
            let (carry, index) = if left < len { (0, left) } else { (left / len, left % len) };
            (offset, left) = (advance(offset, index, stride), carry);
        }
        self.part.at_offset(offset)
    }
}

impl Layout {
    /// The indices of `axis` below `index`, and the others.
    pub(crate) fn halves(&self, axis: isize, index: usize) -> Result<[Self; 2]> {
        let axis = resolve_axis(axis, self.rank())?;
        let Some(left) = self.shape()[axis].checked_sub(index) else {
            let rule = format!("axis {axis} ends before index {index}");
            return Err(Error::shape("split_at", self.shape(), rule));
        };
        Ok([self.narrowed(axis, 0, index), self.narrowed(axis, index, left)])
    }

    /// Each slice, if no two pick the same index.
    pub(crate) fn disjoint_slices(&self, slices: &[&[SliceItem]]) -> Result<Vec<Self>> {
        let layouts = slices.iter().map(|items| self.sliced(items)).collect::<Result<Vec<_>>>()?;
        let mut earlier: Vec<(usize, Vec<Progression>)> = Vec::new();
        for (second, items) in slices.iter().enumerate().filter(|&(i, _)| !layouts[i].is_empty()) {
            let picked = (0..self.rank()).map(|axis| Progression::picked(self, axis, items));
            let picked = picked.collect::<Result<Vec<_>>>()?;
            for (first, other) in &earlier {
                let shared = picked.iter().zip(other).map(|(a, b)| a.shared_with(b));
                if let Some(index) = shared.collect::<Option<Vec<_>>>() {
                    let rule = format!("slices {first} and {second} both hold element {index:?}");
                    return Err(Error::shape("slices", self.shape(), rule));
                }
            }
            earlier.push((second, picked));
        }
        Ok(layouts)
    }
}

/// Evenly spaced indices, of which there is at least one.
struct Progression {
    first: usize,
    last: usize,
    step: usize,
}

impl Progression {
    /// The indices of `axis` that a slice picks, which is not empty.
    fn picked(layout: &Layout, axis: usize, items: &[SliceItem]) -> Result<Self> {
        // In this layout an element's position is its index on that axis.
        let axes = layout.shape().iter().enumerate().map(|(i, &len)| (len, isize::from(i == axis)));
        let indices = Layout::from_axes(0, axes).sliced(items)?;
        let step = indices.strides().iter().map(|stride| stride.unsigned_abs()).fold(1, usize::max);
        Ok(Self { first: indices.span().start, last: indices.span().end - 1, step })
    }

    fn shared_with(&self, other: &Self) -> Option<usize> {
        let (coarse, fine) = if self.step >= other.step { (self, other) } else { (other, self) };
        let skipped = fine.first.saturating_sub(coarse.first).next_multiple_of(coarse.step);
        let within = (coarse.first + skipped..=coarse.last.min(fine.last)).step_by(coarse.step);
        // The remainders repeat after this many.
        within.take(fine.step).find(|index| (index - fine.first).is_multiple_of(fine.step))
    }
}
