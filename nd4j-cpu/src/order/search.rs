//! Binary searches, several at a time, so that their loads overlap.

use std::hint::select_unpredictable;

use nd4j_api::backend::Op;

use super::key::Sortable;
use crate::machine::{Machine, cost};
use crate::target::array_of;
use crate::threads::for_each_range;
use crate::types::with_ordered;
use crate::walk::{Lane, Operand, PerAxis, for_each_index};

/// How many searches advance together.
const ABREAST: usize = 8;

/// The most values in one call of a kernel, and so the least in a task.
const TILE: usize = 512;

/// Searches a sorted lane of some length for each of a count of values.
type Kernel = unsafe fn((Lane<u8>, usize), (Lane<u8>, usize), Lane<i64>);

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a search, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, right: bool, machine: &Machine) -> Option<()> {
    let [sorted, values] = op.inputs() else { return None };
    let kernel = with_ordered!(sorted.dtype(), T => {
        if right { search::<T, true> as Kernel } else { search::<T, false> }
    })?;
    let sorted = (Lane::of(&Operand::reading(sorted), &[], 0), sorted.shape()[0]);
    let (from, to) = (Operand::reading(values), Operand::writing(op.output()));
    let mut grid = PerAxis::from_slice(values.shape());
    let (last, len) = (grid.len() - 1, grid[grid.len() - 1]);
    grid[last] = len.div_ceil(TILE);
    let tasks = machine.tasks(values.layout().len(), cost::PROBE * (sorted.1.ilog2() as usize + 2));
    for_each_range(grid.iter().product(), tasks, &|tiles| {
        for_each_index(&grid, tiles, |index| {
            let mut first = PerAxis::from_slice(index);
            first[last] *= TILE;
            let values = (Lane::of(&from, &first, last), TILE.min(len - first[last]));
            // SAFETY: the kernel is for this type, and the tile is this task's.
            unsafe { kernel(sorted, values, Lane::of(&to, &first, last)) };
        });
    });
    Some(())
}

/// # Safety
/// The lanes hold as many of `T` as they say, and the sorted one at least one. `out` has room for
/// a result for each value.
unsafe fn search<T: Sortable, const RIGHT: bool>(
    (sorted, len): (Lane<u8>, usize),
    (values, count): (Lane<u8>, usize),
    out: Lane<i64>,
) {
    let (sorted, values) = (sorted.cast::<T>(), values.cast::<T>());
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    // SAFETY: whatever the comparisons say, each search keeps `left` elements within the lane.
    unsafe {
        // The last group is filled up with repeats.
        for start in (0..count).step_by(ABREAST) {
            let wanted: [T; ABREAST] = array_of(|i| *values.at((start + i).min(count - 1)));
            let before = |each: T, value: T| if RIGHT { each <= value } else { each < value };
            let found = match wanted.iter().any(|&value| is_nan(value)) {
                false => halve(sorted, len, wanted, before),
                true => array_of(|i| {
                    let before = |each, value| {
                        before(each, value) || is_nan(value) && (RIGHT || !is_nan(each))
                    };
                    halve(sorted, len, [wanted[i]], before)[0]
                }),
            };
            for (i, &found) in (start..count).zip(&found) {
                out.at(i).write(found as i64);
            }
        }
    }
}

/// For each value, how many of `sorted` are `before` it.
///
/// # Safety
/// `sorted` has `len` elements, which is not 0.
#[inline(always)]
unsafe fn halve<T: Copy, const N: usize>(
    sorted: Lane<T>,
    len: usize,
    values: [T; N],
    before: impl Fn(T, T) -> bool,
) -> [usize; N] {
    // SAFETY: `low + left` never passes `len`, and `left` is never 0.
    let is_before = |position: usize, value| before(unsafe { *sorted.at(position) }, value);
    let (mut lows, mut left) = ([0; N], len);
    while left > 1 {
        let half = left / 2;
        for (low, &value) in lows.iter_mut().zip(&values) {
            *low = select_unpredictable(is_before(*low + half, value), *low + half, *low);
        }
        left -= half;
    }
    array_of(|i| lows[i] + usize::from(is_before(lows[i], values[i])))
}
