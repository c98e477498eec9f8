//! Size classes: steps of one cache line up to 1 KiB, then four steps to each doubling.

use crate::Block;

/// The largest size whose class is found by a shift.
pub(super) const TINY: usize = 1024;
const TINY_CLASSES: usize = TINY / Block::ALIGN + 1;

/// Enough classes for any size up to `isize::MAX`.
pub(super) const CLASSES: usize = class_of(isize::MAX as usize) + 1;

/// The smallest class that holds `bytes`.
#[inline]
pub(super) const fn class_of(bytes: usize) -> usize {
    if bytes <= TINY {
        return bytes.div_ceil(Block::ALIGN);
    }
    let octave = (bytes - 1).ilog2();
    let quarter = ((bytes - 1) >> (octave - 2)) & 3;
    TINY_CLASSES + 4 * (octave - TINY.ilog2()) as usize + quarter
}

/// The bytes that a block of `class` holds.
pub(super) const fn capacity_of(class: usize) -> usize {
    match class.checked_sub(TINY_CLASSES) {
        None => class * Block::ALIGN,
        Some(step) => (TINY / 4 * (5 + step % 4)) << (step / 4),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_ends_where_the_next_begins() {
        for class in 0..CLASSES - 1 {
            let capacity = capacity_of(class);
            assert_eq!(class_of(capacity), class);
            assert_eq!(class_of(capacity + 1), class + 1);
            assert_eq!(capacity % Block::ALIGN, 0);
        }
        assert_eq!(capacity_of(CLASSES - 1), isize::MAX as usize + 1);
    }
}
