//! Cut-offs and block sizes. The timings are from an EPYC with caches of 32 KiB, 512 KiB and 32 MiB.

use super::{Machine, cost};
use crate::threads::{is_helper_due, thread_count};

/// More tasks than threads let the quick ones make up for any that start late.
const TASKS_PER_THREAD: usize = 8;

/// How many wakings' worth of little work is done alone before one is risked.
const PATIENCE: usize = 64;

impl Machine {
    /// How many tasks to make of `elements` that have this [`cost`] each.
    #[inline]
    pub(crate) fn tasks(&self, elements: usize, cost: usize) -> usize {
        let work = elements.saturating_mul(cost);
        match work >= self.grain / 2 && thread_count() > 1 {
            true if work < 2 * self.grain => 1 + usize::from(self.shares_little(work)),
            true => (work / self.grain).min(thread_count().saturating_mul(TASKS_PER_THREAD)),
            false => 1,
        }
    }

    /// Whether to halve `work` that would not repay the waking of a helper. Handing a task to one that is
    /// awake takes a sixth as long, so a run of such work wakes one.
    #[inline]
    pub(crate) fn shares_little(&self, work: usize) -> bool {
        work >= self.grain / 2 && is_helper_due(work, self.grain.saturating_mul(PATIENCE))
    }

    /// Whether `steps` that have taken this [`cost`] so far have earned their compiling.
    #[inline]
    pub(crate) fn compiles(&self, steps: usize, cost: usize) -> bool {
        cost >= self.compiling.saturating_mul(steps + 64)
    }

    /// Whether a sort of `len` keys is long enough for several threads: each half is two tasks' worth.
    #[inline]
    pub(crate) fn shares_sort(&self, len: usize) -> bool {
        len.saturating_mul(cost::SORT) >= 4 * self.grain
    }

    /// The bytes that a loop can keep in the first-level cache while its operands pass through: a
    /// program's registers, a tile that is transposed, or a strip of a product.
    #[inline]
    pub(crate) fn near(&self) -> usize {
        self.caches[0] / 2
    }

    /// The same for the second level, where a product keeps its panels. On 1024³ the time was level
    /// from 256 KiB up.
    #[inline]
    pub(crate) fn panel(&self) -> usize {
        self.caches[1] / 2
    }

    /// From this many bytes on, operands are taken to come from memory, and results go around the cache.
    /// A virtual machine sees all of a large cache, but has the use of only its cores' share.
    #[inline]
    pub(crate) fn uncached(&self) -> usize {
        self.caches[2].min(self.cores.max(2) * (16 << 20)) / 8 * 3
    }

    /// The bytes in a tile that is streamed: few enough that its stores overlap the next one's loads.
    /// Where it is transposed, long rows on both sides matter more.
    #[inline]
    pub(crate) fn streamed_tile(&self, is_crossed: bool) -> usize {
        if is_crossed { 2 * self.caches[0] } else { self.caches[0] / 16 }
    }

    /// The bytes in a tile for a kernel that streams by itself, which likes long runs.
    #[inline]
    pub(crate) fn streamed_run(&self) -> usize {
        self.caches[1].max(1 << 20)
    }

    /// The bytes of lanes that a Fourier transform takes at once.
    #[cfg(feature = "fft")]
    pub(crate) fn fourier_tile(&self) -> usize {
        self.caches[0]
    }
}
