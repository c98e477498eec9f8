//! Tells AddressSanitizer which bytes of the pool no block owns, so that it sees an overrun into a
//! chunk's slack, or a use after a block's return. Without `--cfg nd4j_asan` it does nothing.

#[cfg(nd4j_asan)]
unsafe extern "C" {
    // These change only the sanitizer's own records, for any range.
    safe fn __asan_poison_memory_region(start: *const u8, bytes: usize);
    safe fn __asan_unpoison_memory_region(start: *const u8, bytes: usize);
}

/// Lets only the first `used` of `capacity` bytes be touched.
#[cfg(nd4j_asan)]
pub(super) fn beyond(start: *const u8, used: usize, capacity: usize) {
    __asan_unpoison_memory_region(start, used);
    __asan_poison_memory_region(start.wrapping_add(used), capacity - used);
}

#[cfg(not(nd4j_asan))]
pub(super) fn beyond(_start: *const u8, _used: usize, _capacity: usize) {}

#[cfg(all(test, nd4j_asan))]
mod tests {
    use crate::Block;

    unsafe extern "C" {
        safe fn __asan_address_is_poisoned(address: *const u8) -> std::ffi::c_int;
    }

    #[test]
    fn slack_and_returned_blocks_are_poisoned() {
        let block = Block::uninit(100).unwrap();
        let start = block.as_ptr();
        let is_poisoned = |at: usize| __asan_address_is_poisoned(start.wrapping_add(at)) != 0;
        assert_eq!([0, 99, 100, 127].map(is_poisoned), [false, false, true, true]);
        drop(block);
        assert!(is_poisoned(0));
    }
}
