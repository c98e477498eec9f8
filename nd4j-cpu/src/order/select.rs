//! Putting a few ranks of a lane in their sorted places, by splitting only the parts that hold one.

use super::key::{Key, Sortable};
use super::lane::convert;
use super::quick::{short_len, sort_here, split};
use crate::level::VectorLevel;
use crate::machine::Machine;
use crate::walk::Lane;

/// What is wanted of each lane.
pub(super) struct Select<'a> {
    pub len: usize,
    /// They ascend, and are below `len`.
    pub ranks: &'a [usize],
    /// Whether the whole lane is written, and not only those.
    pub whole: bool,
    pub machine: &'a Machine,
}

impl Select<'_> {
    /// # Safety
    /// `from` has `len` elements, and `to` as many as are written, apart from them. `scratch` has `len` keys.
    pub(super) unsafe fn run<T: Sortable>(&self, from: Lane<u8>, to: Lane<u8>, scratch: *mut u8) {
        let (keys, flip, to) =
            (Lane::from(scratch.cast::<T::Key>()), T::Key::from(0), to.cast::<T>());
        let key = move |value: T| {
            (if value.ne(&value) { Key::MAX } else { value.exact_key(flip) }, false)
        };
        // SAFETY: the caller vouches for the lanes, and every key is written before they become a slice.
        unsafe {
            convert(from.cast(), keys, self.len, self.machine, key);
            let all = std::slice::from_raw_parts_mut(keys.first, self.len);
            settle(all, 0, self.ranks, self.machine.level, 2 * self.len.ilog2());
            if self.whole {
                convert(keys, to, self.len, self.machine, move |key| {
                    (T::from_key(key, flip), false)
                });
            } else {
                self.ranks
                    .iter()
                    .enumerate()
                    .for_each(|(at, &rank)| to.at(at).write(T::from_key(all[rank], flip)));
            }
        }
    }
}

/// `keys` are those from the rank `first` on. After `depth` more splits, the pivots count as poor.
fn settle<K: Key>(keys: &mut [K], first: usize, ranks: &[usize], level: VectorLevel, depth: u32) {
    let (len, before) =
        (keys.len(), |end: usize| ranks.partition_point(|&rank| rank < first + end));
    match *ranks {
        [] => {}
        [rank] if rank + 1 == first + len => {
            let greatest = keys.iter().copied().max();
            keys.swap(keys.iter().position(|&key| Some(key) == greatest).unwrap_or(0), len - 1);
        }
        _ if len <= short_len::<K>(level) || depth == 0 => sort_here(keys, level),
        _ => {
            let [low, high] = split(keys, level);
            let later = len - high.len();
            settle(low, first, &ranks[..before(low.len())], level, depth - 1);
            settle(high, first + later, &ranks[before(later)..], level, depth - 1);
        }
    }
}
