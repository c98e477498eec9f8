//! Reordering and merging the axes of several layouts at once, so that loops are few and long.

use crate::Layout;
use crate::args::PerAxis;
use crate::layout::advance;

/// The loops that visit a shape. An operand is broadcast to that shape, from its last axis on.
pub(super) struct Loops<'a> {
    shape: &'a [usize],
    /// Slowest first. Each is a length, and the fastest of the axes in it, if it has any.
    loops: PerAxis<(usize, Option<u8>)>,
    /// A bit for each axis that is visited backwards.
    reversed: u64,
}

impl<'a> Loops<'a> {
    #[inline]
    pub(super) fn new(shape: &'a [usize]) -> Self {
        Self { shape, loops: PerAxis::new(), reversed: 0 }
    }

    /// Adds at least one loop over `axes`, which merge with each other but with no others, and gives
    /// how many loops there now are. Elements that had one index in all the `operands` still do.
    ///
    /// `lead` is walked in memory order, by reordering and reversing axes. With none, the axes keep
    /// their logical order.
    #[inline]
    pub(super) fn add<'l>(
        &mut self,
        axes: impl Iterator<Item = usize>,
        lead: Option<&Layout>,
        operands: impl Iterator<Item = &'l Layout> + Clone,
    ) -> usize {
        let (mut order, mut count) = ([0_u8; u64::BITS as usize], 0);
        // An axis along which the lead stands still is the slowest.
        let distance = |this: &Self, axis: u8| {
            lead.map_or(0, |lead| this.stride(lead, axis).unsigned_abs().wrapping_sub(1))
        };
        for axis in axes.filter(|&axis| self.shape[axis] != 1).map(|axis| axis as u8) {
            let mut place = count;
            while place > 0 && distance(self, order[place - 1]) < distance(self, axis) {
                (order[place], place) = (order[place - 1], place - 1);
            }
            (order[place], count) = (axis, count + 1);
            self.reversed |=
                u64::from(lead.is_some_and(|lead| self.stride(lead, axis) < 0)) << axis;
        }
        let mut inner = (1, None);
        for &axis in &order[..count] {
            let len = self.shape[usize::from(axis)];
            let continues = |outer| {
                let span = |it| self.stride(it, axis).checked_mul(len as isize);
                operands.clone().all(|it| span(it) == Some(self.stride(it, outer)))
            };
            if !inner.1.is_none_or(continues) {
                self.loops.push(std::mem::replace(&mut inner, (1, None)));
            }
            inner = (inner.0 * len, Some(axis));
        }
        self.loops.push(inner);
        self.loops.len()
    }

    /// How far `layout` moves with a step along `axis`, in the direction in which that is visited.
    #[inline]
    fn stride(&self, layout: &Layout, axis: u8) -> isize {
        let own = (usize::from(axis) + layout.rank()).checked_sub(self.shape.len());
        match own.map(|own| layout.axis(own)) {
            None | Some((1, _)) => 0,
            Some((_, stride)) if self.reversed >> axis & 1 == 1 => stride.wrapping_neg(),
            Some((_, stride)) => stride,
        }
    }

    /// Whether the loops are the shape's own axes, so that an operand of that shape stays as it is.
    #[inline]
    pub(super) fn are_axes(&self) -> bool {
        let is_in_place = |(&(_, axis), place): (&(usize, Option<u8>), u8)| axis == Some(place);
        self.loops.len() == self.shape.len()
            && self.reversed == 0
            && self.loops.iter().zip(0..).all(is_in_place)
    }

    /// `layout` with an axis for each loop.
    #[inline]
    pub(super) fn relay(&self, layout: &Layout) -> Layout {
        self.relay_with(layout, self.loops.len(), [])
    }

    /// `layout` with an axis for each of the first `loops`, and then the `others`.
    pub(super) fn relay_with(
        &self,
        layout: &Layout,
        loops: usize,
        others: impl IntoIterator<Item = (usize, isize)>,
    ) -> Layout {
        let (mut offset, mut reversed) = (layout.offset(), self.reversed);
        while reversed != 0 {
            let axis = reversed.trailing_zeros() as u8;
            let last = self.shape[usize::from(axis)].saturating_sub(1);
            offset = advance(offset, last, self.stride(layout, axis).wrapping_neg());
            reversed &= reversed - 1;
        }
        let axis = |&(len, axis): &(usize, Option<u8>)| {
            (len, axis.map_or(1, |it| self.stride(layout, it)))
        };
        Layout::from_axes(offset, self.loops[..loops].iter().map(axis).chain(others))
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
