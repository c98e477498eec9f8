//! A device's idle blocks, by size and by age.

use std::collections::BTreeMap;

use crate::RawHandle;

/// A block that this many others have outlasted belongs to a phase of the program that is over.
const STALE: u64 = 10_000;

#[derive(Default)]
pub(crate) struct Pool {
    /// By size, and then by when each was given.
    blocks: BTreeMap<(usize, u64), RawHandle>,
    sizes_by_age: BTreeMap<u64, usize>,
    clock: u64,
    pub(crate) bytes: usize,
}

/// The size of the block that serves a request: at most an eighth more, so that near sizes share blocks.
pub(crate) fn block_size(bytes: usize) -> Option<usize> {
    let bytes = bytes.max(256);
    bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))
}

impl Pool {
    pub(crate) fn give(&mut self, block: RawHandle, size: usize) {
        self.clock += 1;
        self.blocks.insert((size, self.clock), block);
        self.sizes_by_age.insert(self.clock, size);
        self.bytes += size;
    }

    /// The newest block of this size, so that spare ones grow old.
    pub(crate) fn take(&mut self, size: usize) -> Option<RawHandle> {
        let (&(_, time), _) = self.blocks.range((size, 0)..=(size, u64::MAX)).next_back()?;
        self.remove(size, time)
    }

    /// The oldest block and its size, if it is stale or the pool holds more than `limit` bytes.
    pub(crate) fn evict(&mut self, limit: usize) -> Option<(RawHandle, usize)> {
        let (&time, &size) = self.sizes_by_age.first_key_value()?;
        (self.bytes > limit || self.clock - time > STALE)
            .then(|| self.remove(size, time))?
            .zip(Some(size))
    }

    fn remove(&mut self, size: usize, time: u64) -> Option<RawHandle> {
        self.sizes_by_age.remove(&time);
        self.bytes -= size;
        self.blocks.remove(&(size, time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_block_goes_when_the_pool_is_full_or_it_is_stale() {
        let mut pool = Pool::default();
        [(1, 300), (2, 100), (3, 100)].into_iter().for_each(|(block, size)| pool.give(block, size));
        assert_eq!(
            [pool.evict(500), pool.evict(499), pool.evict(499)],
            [None, Some((1, 300)), None]
        );
        for _ in 0..STALE {
            assert_eq!((pool.evict(500), pool.take(100)), (None, Some(3)));
            pool.give(3, 100);
        }
        assert_eq!(
            (pool.evict(500), pool.evict(500), pool.take(99), pool.bytes),
            (Some((2, 100)), None, None, 100)
        );
    }
}
