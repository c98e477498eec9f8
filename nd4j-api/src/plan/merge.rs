//! Reordering and merging the axes of several layouts at once, so that loops are few and long.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::Layout;
use crate::args::PerAxis;

/// The layouts of an operation's operands, which all have one shape.
pub(crate) type Layouts = SmallVec<[Layout; 4]>;

/// Axes that may merge with each other, but not with those of another group.
pub(crate) struct Group {
    pub(crate) axes: PerAxis<usize>,
    /// The layout to walk in memory order, by reordering and reversing axes. With none, the axes
    /// keep their logical order.
    pub(crate) lead: Option<usize>,
}

/// Rewrites `layouts` with the merged axes of each group in turn, at least one for each, and gives
/// how many each group has. Elements that had one index in all the layouts still do.
pub(crate) fn merge<const N: usize>(layouts: &mut [Layout], mut groups: [Group; N]) -> [usize; N] {
    let mut reversed = PerAxis::from_elem(false, layouts[0].rank());
    for Group { axes, lead } in &mut groups {
        axes.retain(|axis| layouts[0].shape()[*axis] != 1);
        if let Some(strides) = lead.map(|lead| layouts[lead].strides()) {
            // An axis along which the lead stands still is the slowest.
            axes.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs().wrapping_sub(1)));
            axes.iter().for_each(|&axis| reversed[axis] = strides[axis] < 0);
        }
    }
    if reversed.contains(&true) {
        layouts.iter_mut().for_each(|layout| *layout = layout.flipped(&reversed));
    }
    // Each merged axis is a length, and the fastest of the axes in it.
    let mut merged = PerAxis::<(usize, Option<usize>)>::new();
    let ranks = groups.map(|group| {
        let start = merged.len();
        for axis in group.axes {
            let len = layouts[0].shape()[axis];
            let continues = |outer: usize| {
                layouts.iter().all(|layout| {
                    let strides = layout.strides();
                    strides[axis].checked_mul(len as isize) == Some(strides[outer])
                })
            };
            match merged[start..].last_mut() {
                Some(last) if last.1.is_some_and(continues) => *last = (last.0 * len, Some(axis)),
                _ => merged.push((len, Some(axis))),
            }
        }
        if merged.len() == start {
            merged.push((1, None));
        }
        merged.len() - start
    });
    for layout in layouts {
        let strides = layout.strides();
        let axes = merged.iter().map(|&(len, axis)| (len, axis.map_or(1, |axis| strides[axis])));
        *layout = Layout::from_axes(layout.offset(), axes);
    }
    ranks
}

/// The same elements, in the order in which they lie in memory.
pub(crate) fn in_memory_order(layout: &Layout) -> Layout {
    let mut layouts = [layout.clone()];
    merge(&mut layouts, [Group { axes: (0..layout.rank()).collect(), lead: Some(0) }]);
    let [layout] = layouts;
    layout
}

/// The same elements of layouts of one shape, in the same order, under as few axes as will do.
pub(crate) fn in_logical_order<const N: usize>(mut layouts: [Layout; N]) -> [Layout; N] {
    let axes = (0..layouts[0].rank()).collect();
    merge(&mut layouts, [Group { axes, lead: None }]);
    layouts
}
