//! Reordering and merging the axes of several layouts at once, so that loops are few and long.

use std::ops::Range;

use crate::layout::{Growing, advance};
use crate::{Layout, MAX_RANK};

/// Stands for the axis of a loop that has none.
const NONE: u8 = u8::MAX;

/// The loops that visit a shape. An operand is broadcast to that shape, from its last axis on.
pub(super) struct Loops<'a> {
    shape: &'a [usize],
    /// The axes in the order of their loops, slowest first, and how many there are.
    order: ([u8; MAX_RANK + 2], usize),
    /// A bit for each place in that order at which a loop ends.
    ends: u64,
    /// A bit for each axis that is visited backwards.
    reversed: u64,
}

impl<'a> Loops<'a> {
    #[inline]
    pub(super) fn new(shape: &'a [usize]) -> Self {
        Self { shape, order: ([NONE; _], 0), ends: 0, reversed: 0 }
    }

    /// Adds at least one loop over `axes`, which merge with each other but with no others, and gives
    /// how many loops there now are. Elements that had one index in all the `operands` still do.
    ///
    /// `lead` is walked in memory order, by reordering and reversing axes. With none, the axes keep
    /// their logical order.
    #[inline(always)]
    pub(super) fn add<'l>(
        &mut self,
        axes: impl Iterator<Item = usize>,
        lead: Option<&Layout>,
        operands: impl Iterator<Item = &'l Layout>,
    ) -> usize {
        let (first, mut end) = (self.order.1, self.order.1);
        for axis in axes {
            if self.shape[axis] != 1 {
                self.order.0[end] = axis as u8;
                end += 1;
            }
        }
        if let Some(lead) = lead {
            self.sort(first..end, lead);
        }
        self.order.1 = end.max(first + 1);
        self.ends |= 1 << (self.order.1 - 1);
        for operand in operands {
            if (self.ends >> first).trailing_ones() as usize == self.order.1 - first {
                break;
            }
            self.part(first..self.order.1, operand);
        }
        self.ends.count_ones() as usize
    }

    /// An axis along which `lead` stands still is the slowest.
    #[inline(always)]
    fn sort(&mut self, places: Range<usize>, lead: &Layout) {
        let distance = |stride: isize| stride.unsigned_abs().wrapping_sub(1);
        for mut place in places.clone() {
            let stride = self.stride(lead, place);
            self.reversed |= u64::from(stride < 0) << self.order.0[place];
            while place > places.start && distance(self.stride(lead, place - 1)) < distance(stride)
            {
                self.order.0.swap(place - 1, place);
                place -= 1;
            }
        }
    }

    /// Ends a loop wherever an axis of `operand` does not continue the next.
    #[inline(always)]
    fn part(&mut self, places: Range<usize>, operand: &Layout) {
        let mut outer = self.stride(operand, places.start);
        for place in places.start + 1..places.end {
            let (len, stride) = (self.len(place), self.stride(operand, place));
            let continues = stride.checked_mul(len as isize) == Some(outer);
            self.ends |= u64::from(!continues) << (place - 1);
            outer = stride;
        }
    }

    #[inline(always)]
    fn len(&self, place: usize) -> usize {
        self.shape.get(usize::from(self.order.0[place])).copied().unwrap_or(1)
    }

    /// How far `layout` moves with a step along the axis at `place`, in the direction of the visit.
    #[inline(always)]
    fn stride(&self, layout: &Layout, place: usize) -> isize {
        let axis = self.order.0[place];
        let own = (usize::from(axis) + layout.rank()).wrapping_sub(self.shape.len());
        match (own < layout.rank()).then(|| layout.axis(own)) {
            None | Some((1, _)) => isize::from(axis == NONE),
            Some((_, stride)) if self.reversed >> axis & 1 == 1 => stride.wrapping_neg(),
            Some((_, stride)) => stride,
        }
    }

    /// Whether the loops are the shape's own axes, so that an operand of that shape stays as it is.
    #[inline]
    pub(super) fn are_axes(&self) -> bool {
        let rank = self.shape.len();
        (self.ends, self.reversed) == ((1 << rank) - 1, 0)
            && (0..rank).all(|axis| usize::from(self.order.0[axis]) == axis)
    }

    /// `layout` with an axis for each loop.
    #[inline]
    pub(super) fn relay(&self, layout: &Layout) -> Layout {
        self.relay_with(layout, usize::MAX, &[])
    }

    /// `layout` with an axis for each of the first `loops`, and then the `others`.
    pub(super) fn relay_with(
        &self,
        layout: &Layout,
        mut loops: usize,
        others: &[(usize, isize)],
    ) -> Layout {
        let (mut relaid, mut offset, mut merged) = (Growing::new(), layout.offset(), 1);
        for place in 0..self.order.1 {
            let (len, stride) = (self.len(place), self.stride(layout, place));
            if self.reversed.checked_shr(self.order.0[place].into()).is_some_and(|it| it & 1 == 1) {
                offset = advance(offset, len.saturating_sub(1), stride.wrapping_neg());
            }
            merged *= len;
            if self.ends >> place & 1 == 1 && loops > 0 {
                relaid.push((std::mem::replace(&mut merged, 1), stride));
                loops -= 1;
            }
        }
        others.iter().for_each(|&axis| relaid.push(axis));
        relaid.at(offset)
    }
}

/// The same elements, in the order in which they lie in memory.
pub(crate) fn in_memory_order(layout: &Layout) -> Layout {
    let mut loops = Loops::new(layout.shape());
    loops.add(0..layout.rank(), Some(layout), std::iter::once(layout));
    loops.relay(layout)
}

/// The same elements of layouts of one shape, in the same order, under as few axes as will do.
pub(crate) fn in_logical_order<const N: usize>(layouts: [Layout; N]) -> [Layout; N] {
    let mut loops = Loops::new(layouts[0].shape());
    loops.add(0..layouts[0].rank(), None, layouts.iter());
    layouts.each_ref().map(|layout| loops.relay(layout))
}
