//! Combines a stream of partial results in pairs.

use crate::kernels::{Merge, Partial};

/// Room for a row of partial results.
#[derive(Clone, Copy)]
pub(super) struct Shelf {
    pub ptr: *mut u8,
    /// The bytes in one's values, which its positions follow.
    pub values: usize,
    /// The bytes from one to the next.
    pub pitch: usize,
}

// SAFETY: a shelf only names memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl Sync for Shelf {}

impl Shelf {
    #[inline]
    pub(super) fn get(&self, index: usize) -> Partial {
        let values = self.ptr.wrapping_add(index * self.pitch);
        Partial { values, positions: values.wrapping_add(self.values).cast() }
    }

    /// Copies in a partial result from a shelf of the same measurements.
    ///
    /// # Safety
    /// There is room at `index`, which nothing else is using.
    pub(super) unsafe fn set(&self, index: usize, from: Partial) {
        // SAFETY: both places are `pitch` bytes long.
        unsafe { self.get(index).values.copy_from_nonoverlapping(from.values, self.pitch) }
    }
}

/// How many places [`combine`] needs on its shelf for `count` leaves.
#[inline]
pub(super) fn depth(count: usize) -> usize {
    count.ilog2() as usize + 1
}

/// Combines `count` leaves of `len` results each, and leaves the total first on `stack`.
///
/// Neighbours pair up as the bits of a counter carry. So cutting the leaves into pieces whose length
/// is a power of two, and combining the pieces' totals in turn, gives the very same tree.
///
/// A leaf that answers `true` settles the total, and is the last.
///
/// # Safety
/// `stack` has [`depth`] places, `leaf` fills the one whose number it is given, and `merge` suits them.
#[inline]
pub(super) unsafe fn combine(
    stack: Shelf,
    count: usize,
    len: usize,
    merge: unsafe fn(&Merge),
    mut leaf: impl FnMut(usize) -> bool,
) {
    let mut top = 0;
    for done in 0..count {
        let is_last = leaf(top) || done + 1 == count;
        for _ in 0..if is_last { top } else { done.trailing_ones() as usize } {
            // SAFETY: both places are filled.
            unsafe { merge(&Merge { into: stack.get(top - 1), from: stack.get(top), len }) };
            top -= 1;
        }
        if is_last {
            return;
        }
        top += 1;
    }
}
