//! Sorting keys, on several threads where there are many.

use std::sync::Mutex;

use super::key::Key;
use crate::level::{Isa, VectorLevel};
use crate::threads::{for_each_task, thread_count};

/// Roughly how long sorting takes for each key.
pub(super) const PICOSECONDS: usize = 2_000;

/// The fewest keys that are worth cutting in two for threads.
const SHARED_LEN: usize = 1 << 14;

/// Pieces of uneven length need to outnumber the threads.
const PIECES_PER_THREAD: usize = 4;

/// Whether a sort of `len` keys is long enough for several threads.
#[inline]
pub(super) fn is_shared(len: usize) -> bool {
    len >= SHARED_LEN
}

/// The most keys that [`padded_len`] asks for, unless there are more already.
pub(super) const MOST_PADDED: usize = 128;

/// The length to which greatest keys should be added, to spare a sort of `len` a padded copy.
#[inline]
pub(super) fn padded_len<K>(len: usize, level: VectorLevel) -> usize {
    let fits_a_network = len <= MOST_PADDED * size_of::<i32>() / size_of::<K>();
    if level.isa() != Isa::Baseline && fits_a_network { len.next_power_of_two() } else { len }
}

#[inline]
pub(super) fn sort<K: Key>(keys: &mut [K], level: VectorLevel) {
    // Unsorted keys end this check at once.
    if !keys.is_sorted() {
        match is_shared(keys.len()) && thread_count() > 1 {
            true => sort_in_pieces(keys, level),
            false => sort_here(keys, level),
        }
    }
}

fn sort_here<K: Key>(keys: &mut [K], level: VectorLevel) {
    match level.isa() {
        Isa::Baseline => keys.sort_unstable(),
        // SAFETY: the level proves that the machine has AVX2.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => unsafe { super::avx2::sort(keys) },
    }
}

/// Two unsorted parts, around keys that are in their final places.
fn split<K: Key>(keys: &mut [K], level: VectorLevel) -> [&mut [K]; 2] {
    match level.isa() {
        Isa::Baseline => {
            let (low, _, high) = keys.select_nth_unstable(keys.len() / 2);
            [low, high]
        }
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => {
            // SAFETY: the level proves that the machine has AVX2.
            let settled = unsafe { super::avx2::split(keys) };
            let (low, rest) = keys.split_at_mut(settled.start);
            [low, &mut rest[settled.len()..]]
        }
    }
}

fn sort_in_pieces<K: Key>(keys: &mut [K], level: VectorLevel) {
    let rounds = (thread_count() * PIECES_PER_THREAD).ilog2();
    let mut pieces = vec![keys];
    for round in 0..=rounds {
        pieces.sort_unstable_by_key(|piece| piece.len());
        let (count, waiting, parts) = (pieces.len(), Mutex::new(pieces), Mutex::new(Vec::new()));
        for_each_task(count, &|_| {
            let longest = waiting.lock().expect("no task panics").pop();
            let piece = longest.expect("there is a piece for each task");
            if round == rounds || !is_shared(2 * piece.len()) {
                return sort_here(piece, level);
            }
            let halves = split(piece, level);
            parts.lock().expect("no task panics").extend(halves);
        });
        pieces = parts.into_inner().expect("no task panics");
    }
}
