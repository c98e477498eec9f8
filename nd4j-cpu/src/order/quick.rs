//! Sorting keys, on several threads where there are many.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256i, __m512i};
use std::sync::Mutex;

use super::key::Key;
#[cfg(target_arch = "x86_64")]
use super::vector;
use crate::level::{VectorLevel, by_level};
use crate::machine::Machine;
use crate::threads::{for_each_task, thread_count};

/// Pieces of uneven length need to outnumber the threads.
const PIECES_PER_THREAD: usize = 4;

/// The most vectors that a network sorts.
pub(super) const NETWORK: usize = 16;

/// The most keys that [`padded_len`] asks for, unless there are more already.
pub(super) const MOST_PADDED: usize = NETWORK * 64 / size_of::<i32>();

/// The most keys that are sorted without a [`split`].
#[inline]
pub(super) fn short_len<K>(level: VectorLevel) -> usize {
    NETWORK * by_level!(level; 32, 32, 64) / size_of::<K>()
}

/// The length to which greatest keys should be added, to spare a sort of `len` a padded copy.
#[inline]
pub(super) fn padded_len<K>(len: usize, level: VectorLevel) -> usize {
    let fits_a_network = by_level!(level; false, true) && len <= short_len::<K>(level);
    if fits_a_network { len.next_power_of_two() } else { len }
}

#[inline]
pub(super) fn sort<K: Key>(keys: &mut [K], machine: &Machine) {
    // Unsorted keys end this check at once.
    if !keys.is_sorted() {
        match machine.shares_sort(keys.len()) && thread_count() > 1 {
            true => sort_in_pieces(keys, machine),
            false => sort_here(keys, machine.level),
        }
    }
}

pub(super) fn sort_here<K: Key>(keys: &mut [K], level: VectorLevel) {
    by_level!(level;
        keys.sort_unstable(),
        // SAFETY: the level proves that the machine has AVX2.
        unsafe { vector::sort::<__m256i, K>(keys) },
        // SAFETY: the level proves that the machine has AVX-512.
        unsafe { vector::sort::<__m512i, K>(keys) }
    )
}

/// Two unsorted parts, around keys that are in their final places.
pub(super) fn split<K: Key>(keys: &mut [K], level: VectorLevel) -> [&mut [K]; 2] {
    let median = |keys: &mut [K]| {
        let middle = keys.select_nth_unstable(keys.len() / 2).0.len();
        middle..middle + 1
    };
    let settled = by_level!(level;
        median(keys),
        // SAFETY: the level proves that the machine has AVX2.
        unsafe { vector::split::<__m256i, K>(keys) },
        // SAFETY: the level proves that the machine has AVX-512.
        unsafe { vector::split::<__m512i, K>(keys) }
    );
    let (low, rest) = keys.split_at_mut(settled.start);
    [low, &mut rest[settled.len()..]]
}

fn sort_in_pieces<K: Key>(keys: &mut [K], machine: &Machine) {
    let rounds = (thread_count() * PIECES_PER_THREAD).ilog2();
    let mut pieces = vec![keys];
    for round in 0..=rounds {
        pieces.sort_unstable_by_key(|piece| piece.len());
        let (count, waiting, parts) = (pieces.len(), Mutex::new(pieces), Mutex::new(Vec::new()));
        for_each_task(count, &|_| {
            let longest = waiting.lock().expect("no task panics").pop();
            let piece = longest.expect("there is a piece for each task");
            let is_short = piece.len() <= short_len::<K>(machine.level);
            if round == rounds || is_short || !machine.shares_sort(2 * piece.len()) {
                return sort_here(piece, machine.level);
            }
            let halves = split(piece, machine.level);
            parts.lock().expect("no task panics").extend(halves);
        });
        pieces = parts.into_inner().expect("no task panics");
    }
}
