//! Quicksort in vector registers: partitions by permutation, and bitonic networks for short ranges.
//!
//! Keys are signed integers of 4 or 8 bytes. Every function here is safe to call only on a machine
//! that has the instructions of its [`Vector`].

mod avx2;
mod avx512;

use std::mem::MaybeUninit;
use std::ops::Range;

use super::key::Key;
use super::quick::{MOST_PADDED, NETWORK};
use crate::target::array_of;

/// How many vectors a partition reads for each choice of a side, which cannot be predicted.
const BLOCK: usize = 4;

/// How many keys a pivot is the median of.
const SAMPLES: usize = 16;

/// A register of keys.
pub(super) trait Vector: Copy {
    /// Calls `work`, which takes on these instructions if it is always inlined.
    unsafe fn enabled<R>(work: impl FnOnce() -> R) -> R;

    unsafe fn splat<K: Key>(key: K) -> Self;

    /// The lesser and the greater of each pair of lanes.
    unsafe fn ordered<K>(a: Self, b: Self) -> (Self, Self);

    /// Pairs lane `i` of `a` with lane `i ^ within` of `b`, and gives the earlier lane the lesser key.
    unsafe fn crossed<K>(a: Self, b: Self, within: usize) -> (Self, Self);

    /// The lanes of `a` and `b` in turn.
    unsafe fn interleaved<K>(a: Self, b: Self) -> (Self, Self);

    /// `keys` with those below `pivot` first, and how many those are.
    unsafe fn packed<K>(keys: Self, pivot: Self) -> (Self, usize);
}

/// Picks the instructions for the width of `K`.
macro_rules! by_width {
    ($narrow:expr, $wide:expr) => {
        // SAFETY: the caller has the instructions.
        unsafe { if const { size_of::<K>() == 4 } { $narrow } else { $wide } }
    };
}
use by_width;

const fn lanes<V, K>() -> usize {
    size_of::<V>() / size_of::<K>()
}

/// Orders each key with the one whose number differs by the bits of `MASK`.
///
/// Key `lane * R + register` is in that lane of that register, so the many steps between near
/// keys need no shuffle.
#[inline(always)]
unsafe fn exchange<V: Vector, K, const R: usize, const MASK: usize>(keys: &mut [V; R]) {
    for r in 0..R {
        let partner = r ^ (MASK % R);
        if r <= partner {
            // SAFETY: the caller has the instructions.
            (keys[r], keys[partner]) = unsafe {
                match MASK / R {
                    0 => V::ordered::<K>(keys[r], keys[partner]),
                    within if r < partner => V::crossed::<K>(keys[r], keys[partner], within),
                    within => [V::crossed::<K>(keys[r], keys[r], within).0; 2].into(),
                }
            };
        }
    }
}

/// If there are `LEAST` registers, moves one bit of each key's number from its register to its lane.
#[inline(always)]
unsafe fn shuffle<V: Vector, K, const R: usize, const LEAST: usize>(keys: &mut [V; R]) {
    if const { R >= LEAST } {
        let before = *keys;
        for r in 0..R / 2 {
            // SAFETY: the caller has the instructions.
            (keys[2 * r], keys[2 * r + 1]) =
                unsafe { V::interleaved::<K>(before[r], before[r + R / 2]) };
        }
    }
}

/// Sorts the `R` vectors at `keys`, which must be valid.
unsafe fn network<V: Vector, K, const R: usize>(keys: *mut K) {
    // SAFETY: the caller vouches for the vectors and the instructions.
    unsafe {
        V::enabled(
            #[inline(always)]
            move || {
                let mut v = keys.cast::<[V; R]>().read_unaligned();
                macro_rules! merges {
                ($($mirror:literal $($distance:literal)*;)*) => {$(
                    if const { $mirror < R * lanes::<V, K>() } {
                        exchange::<V, K, R, $mirror>(&mut v);
                        $(exchange::<V, K, R, $distance>(&mut v);)*
                    }
                )*};
            }
                merges! {
                    1; 3 1; 7 2 1; 15 4 2 1; 31 8 4 2 1; 63 16 8 4 2 1; 127 32 16 8 4 2 1;
                    255 64 32 16 8 4 2 1;
                }
                shuffle::<V, K, R, 2>(&mut v);
                shuffle::<V, K, R, 4>(&mut v);
                shuffle::<V, K, R, 8>(&mut v);
                shuffle::<V, K, R, NETWORK>(&mut v);
                keys.cast::<[V; R]>().write_unaligned(v);
            },
        )
    }
}

/// Sorts a `range` of at most [`NETWORK`] vectors, with no greater key before it nor lesser after.
#[inline(always)]
unsafe fn sort_short<V: Vector, K: Key>(keys: &mut [K], range: Range<usize>) {
    let vectors = range.len().div_ceil(lanes::<V, K>()).next_power_of_two();
    let network = match vectors {
        1 => network::<V, K, 1>,
        2 => network::<V, K, 2>,
        4 => network::<V, K, 4>,
        8 => network::<V, K, 8>,
        NETWORK => network::<V, K, NETWORK>,
        _ => unreachable!("the range is short"),
    };
    // Sorting some neighbours too does no harm, and saves padding.
    if let Some(last_start) = keys.len().checked_sub(vectors * lanes::<V, K>()) {
        // SAFETY: that many keys follow the start, and the caller has the instructions.
        return unsafe { network(keys.as_mut_ptr().add(range.start.min(last_start))) };
    }
    let mut padded = [MaybeUninit::<K>::uninit(); MOST_PADDED];
    padded[..vectors * lanes::<V, K>()].fill(MaybeUninit::new(K::MAX));
    let (padded, keys) = (padded.as_mut_ptr().cast::<K>(), &mut keys[range]);
    // SAFETY: the padded copy has that many keys, and no fewer than the range.
    unsafe {
        padded.copy_from_nonoverlapping(keys.as_ptr(), keys.len());
        network(padded);
        padded.copy_to_nonoverlapping(keys.as_mut_ptr(), keys.len());
    }
}

/// Puts the keys of `vector` at the two ends of the `gap` in `base`, which has room for a vector at each.
#[inline(always)]
unsafe fn place<V: Vector, K>(base: *mut K, gap: &mut Range<usize>, vector: V, pivot: V) {
    // SAFETY: the caller vouches for the room and the instructions.
    unsafe {
        let (vector, below) = V::packed::<K>(vector, pivot);
        base.add(gap.start).cast::<V>().write_unaligned(vector);
        base.add(gap.end - lanes::<V, K>()).cast::<V>().write_unaligned(vector);
        *gap = gap.start + below..gap.end + below - lanes::<V, K>();
    }
}

/// Moves the keys below `pivot` to the front, and counts them.
unsafe fn partition<V: Vector, K: Key>(keys: &mut [K], pivot: K) -> usize {
    let (base, len) = (keys.as_mut_ptr(), keys.len());
    assert!(len >= 2 * BLOCK * lanes::<V, K>());
    // SAFETY: two blocks are set aside, and each further one is read from the end with less room.
    // So both ends have room for a block, and a vector stored at either covers no unread key. What
    // was set aside finally fills the gap exactly, in whole vectors once the odd keys are placed.
    unsafe {
        V::enabled(
            #[inline(always)]
            move || {
                let (bar, block) = (V::splat(pivot), BLOCK * lanes::<V, K>());
                let read = |at: usize| base.add(at).cast::<[V; BLOCK]>().read_unaligned();
                let (ends, mut unread, mut gap) =
                    ([read(0), read(len - block)], block..len - block, 0..len);
                while unread.end - unread.start >= block {
                    let at = if unread.start - gap.start <= gap.end - unread.end {
                        unread.start += block;
                        unread.start - block
                    } else {
                        unread.end -= block;
                        unread.end
                    };
                    for vector in read(at) {
                        place(base, &mut gap, vector, bar);
                    }
                }
                let (rest, whole) = (read(unread.start), unread.len() / lanes::<V, K>());
                for i in whole * lanes::<V, K>()..unread.len() {
                    let key = rest.as_ptr().cast::<K>().add(i).read();
                    base.add(gap.start).write(key);
                    base.add(gap.end - 1).write(key);
                    let below = usize::from(key < pivot);
                    gap = gap.start + below..gap.end + below - 1;
                }
                for &vector in &rest[..whole] {
                    place(base, &mut gap, vector, bar);
                }
                for &vector in ends.as_flattened() {
                    place(base, &mut gap, vector, bar);
                }
                gap.start
            },
        )
    }
}

/// Partitions more than [`NETWORK`] vectors of keys, and gives the range between the two parts,
/// whose keys are in their final places. Neither part is all of them.
pub(super) unsafe fn split<V: Vector, K: Key>(keys: &mut [K]) -> Range<usize> {
    let step = keys.len() / SAMPLES;
    let mut samples: [K; SAMPLES] = array_of(|i| keys[i * step + step / 2]);
    // SAFETY: the caller has the instructions.
    unsafe {
        sort_short::<V, K>(&mut samples, 0..SAMPLES);
        let pivot = samples[SAMPLES / 2];
        match partition::<V, K>(keys, pivot) {
            // The pivot is the least key, and all its equals are done.
            0 => 0..pivot.next().map_or(keys.len(), |next| partition::<V, K>(keys, next)),
            below => below..below,
        }
    }
}

pub(super) unsafe fn sort<V: Vector, K: Key>(keys: &mut [K]) {
    // SAFETY: the caller has the instructions.
    unsafe { sort_range::<V, K>(keys, 0..keys.len(), 2 * keys.len().max(1).ilog2()) };
}

/// After `depth` splits the pivots have been poor, and a sort with a better worst case takes over.
unsafe fn sort_range<V: Vector, K: Key>(keys: &mut [K], mut range: Range<usize>, mut depth: u32) {
    // SAFETY: the caller has the instructions.
    unsafe {
        while range.len() > NETWORK * lanes::<V, K>() {
            if depth == 0 {
                return keys[range].sort_unstable();
            }
            depth -= 1;
            let settled = split::<V, K>(&mut keys[range.clone()]);
            sort_range::<V, K>(keys, range.start..range.start + settled.start, depth);
            range.start += settled.end;
        }
        if range.len() > 1 {
            sort_short::<V, K>(keys, range);
        }
    }
}
