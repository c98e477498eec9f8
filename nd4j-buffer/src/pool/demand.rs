//! How much idle memory the program has shown that it needs.
//!
//! A new block displaces idle ones, so that the pool's memory stays near the most that was ever in use at once.
//! A loop may need more than that, since it uses its sizes in turn. It shows this by asking again for exactly
//! what was displaced, which earns it the room. Each request for a new size takes as much away again.

use super::class::CLASSES;
use super::{UNLISTED, cache, footprint};

/// The bytes that may always stay idle.
const SLACK: usize = 64 << 20;

#[derive(Clone, Copy)]
struct History {
    /// The last few sizes that found no block.
    missed: [usize; 4],
    /// How many blocks have been freed, and not asked for again.
    evicted: usize,
}

/// It counts only the blocks that no thread keeps for itself.
pub(super) struct Demand {
    in_use: usize,
    peak: usize,
    earned: usize,
    classes: [History; CLASSES],
}

fn counted(class: usize) -> usize {
    if class == UNLISTED || cache::serves(class) { 0 } else { footprint(class) }
}

impl Demand {
    pub(super) const NONE: Self = Self {
        in_use: 0,
        peak: 0,
        earned: 0,
        classes: [History { missed: [0; 4], evicted: 0 }; CLASSES],
    };

    pub(super) fn lend(&mut self, class: usize) {
        self.in_use += counted(class);
        self.peak = self.peak.max(self.in_use);
    }

    pub(super) fn take_back(&mut self, class: usize) {
        self.in_use -= counted(class);
    }

    pub(super) fn evict(&mut self, class: usize) {
        self.classes[class].evicted += 1;
    }

    /// Notes that no idle block serves so many `bytes`, and gives the bytes that may stay idle beside a new one.
    pub(super) fn miss(&mut self, class: usize, bytes: usize) -> usize {
        let (history, size) = (&mut self.classes[class], footprint(class));
        if !history.missed.contains(&bytes) {
            history.missed.rotate_right(1);
            (history.missed[0], history.evicted) = (bytes, 0);
            self.earned = self.earned.saturating_sub(size);
        } else if history.evicted > 0 {
            history.evicted -= 1;
            self.earned = self.earned.saturating_add(size);
        }
        (self.peak - self.in_use)
            .saturating_sub(size)
            .saturating_add(self.earned)
            .saturating_add(SLACK)
    }

    pub(super) fn forget(&mut self) {
        *self = Self { in_use: self.in_use, peak: self.in_use, ..Self::NONE };
    }
}
