//! Sorting keys, on several threads where there are many.

use std::sync::Mutex;

use super::key::Key;
use crate::level::{VectorLevel, by_level};
use crate::machine::Machine;
use crate::threads::{for_each_task, thread_count};

/// Pieces of uneven length need to outnumber the threads.
const PIECES_PER_THREAD: usize = 4;

/// The most keys that [`padded_len`] asks for, unless there are more already.
pub(super) const MOST_PADDED: usize = 128;

/// The length to which greatest keys should be added, to spare a sort of `len` a padded copy.
#[inline]
pub(super) fn padded_len<K>(len: usize, level: VectorLevel) -> usize {
    let fits_a_network = len <= MOST_PADDED * size_of::<i32>() / size_of::<K>();
    if by_level!(level; false, true) && fits_a_network { len.next_power_of_two() } else { len }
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
    // SAFETY: the level proves that the machine has AVX2.
    by_level!(level; keys.sort_unstable(), unsafe { super::avx2::sort(keys) })
}

/// Two unsorted parts, around keys that are in their final places.
pub(super) fn split<K: Key>(keys: &mut [K], level: VectorLevel) -> [&mut [K]; 2] {
    let median = |keys: &mut [K]| {
        let middle = keys.select_nth_unstable(keys.len() / 2).0.len();
        middle..middle + 1
    };
    // SAFETY: the level proves that the machine has AVX2.
    let settled = by_level!(level; median(keys), unsafe { super::avx2::split(keys) });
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
            if round == rounds || !machine.shares_sort(2 * piece.len()) {
                return sort_here(piece, machine.level);
            }
            let halves = split(piece, machine.level);
            parts.lock().expect("no task panics").extend(halves);
        });
        pieces = parts.into_inner().expect("no task panics");
    }
}
