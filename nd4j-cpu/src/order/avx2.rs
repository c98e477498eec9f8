//! Quicksort in AVX2 registers: partitions by permutation, and bitonic networks for short ranges.
//!
//! Keys are signed integers of 4 or 8 bytes. The helpers are `#[inline(always)]`, and take on the
//! instructions of the entry points, which alone may be called from outside.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::key::Key;

type Vector = __m256i;

/// The most vectors that a network sorts.
const NETWORK: usize = 16;

/// How many vectors a partition reads for each choice of a side, which cannot be predicted.
const BLOCK: usize = 4;

/// How many keys a pivot is the median of.
const SAMPLES: usize = 16;

const fn lanes<K>() -> usize {
    size_of::<Vector>() / size_of::<K>()
}

/// For each mask of lanes, the 32-bit words in an order that puts the masked lanes first.
const fn packings<const MASKS: usize>() -> [[u32; 8]; MASKS] {
    let (mut table, words_per_lane) = ([[0; 8]; MASKS], 8 / MASKS.ilog2() as usize);
    let mut mask = 0;
    while mask < MASKS {
        let (mut word, mut masked, mut other) = (0, 0, mask.count_ones() as usize * words_per_lane);
        while word < 8 {
            let next =
                if mask >> (word / words_per_lane) & 1 == 1 { &mut masked } else { &mut other };
            table[mask][*next] = word as u32;
            (*next, word) = (*next + 1, word + 1);
        }
        mask += 1;
    }
    table
}

#[repr(align(32))]
struct Packings<const MASKS: usize>([[u32; 8]; MASKS]);

static NARROW: Packings<256> = Packings(packings());
static WIDE: Packings<16> = Packings(packings());

/// Picks the instruction for the width of `K`.
macro_rules! by_width {
    ($narrow:expr, $wide:expr) => {
        // SAFETY: only the entry points, which have AVX2, reach this.
        unsafe { if const { size_of::<K>() == 4 } { $narrow } else { $wide } }
    };
}

#[inline(always)]
fn greater<K>(a: Vector, b: Vector) -> Vector {
    by_width!(_mm256_cmpgt_epi32(a, b), _mm256_cmpgt_epi64(a, b))
}

/// `b` in the lanes of `mask`, and `a` in the others.
#[inline(always)]
fn blend<K>(a: Vector, b: Vector, mask: Vector) -> Vector {
    by_width!(
        _mm256_blendv_epi8(a, b, mask),
        _mm256_castpd_si256(_mm256_blendv_pd(
            _mm256_castsi256_pd(a),
            _mm256_castsi256_pd(b),
            _mm256_castsi256_pd(mask)
        ))
    )
}

/// The lesser and the greater of each pair of lanes.
#[inline(always)]
fn ordered<K>(a: Vector, b: Vector) -> (Vector, Vector) {
    by_width!((_mm256_min_epi32(a, b), _mm256_max_epi32(a, b)), {
        let swap = greater::<K>(a, b);
        (blend::<K>(a, b, swap), blend::<K>(b, a, swap))
    })
}

/// The lanes of `a` and `b` in turn.
#[inline(always)]
fn interleaved<K>(a: Vector, b: Vector) -> (Vector, Vector) {
    let (low, high) = by_width!(
        (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
        (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b))
    );
    // SAFETY: only the entry points, which have AVX2, reach this.
    unsafe {
        (_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high))
    }
}

/// `keys` with those below `pivot` first, and how many those are.
#[inline(always)]
fn packed<K>(keys: Vector, pivot: Vector) -> (Vector, usize) {
    let below = greater::<K>(pivot, keys);
    let (mask, table) = by_width!(
        (_mm256_movemask_ps(_mm256_castsi256_ps(below)), NARROW.0.as_ptr()),
        (_mm256_movemask_pd(_mm256_castsi256_pd(below)), WIDE.0.as_ptr())
    );
    // SAFETY: the table has an aligned row for each mask, and the entry points have AVX2.
    let packed = unsafe { _mm256_permutevar8x32_epi32(keys, *table.add(mask as usize).cast()) };
    (packed, mask.count_ones() as usize)
}

/// Orders each key with the one whose number differs by the bits of `MASK`.
///
/// Key `lane * R + register` is in that lane of that register, so the many steps between near
/// keys need no shuffle.
#[inline(always)]
fn exchange<K, const R: usize, const MASK: usize>(keys: &mut [Vector; R]) {
    let across = MASK % R;
    if const { MASK < R } {
        for r in 0..R {
            if r < r ^ across {
                (keys[r], keys[r ^ across]) = ordered::<K>(keys[r], keys[r ^ across]);
            }
        }
        return;
    }
    // SAFETY: only the entry points, which have AVX2, reach this.
    unsafe {
        let (words, within) =
            (_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), (MASK / R * size_of::<K>() / 4) as i32);
        let partners = _mm256_xor_si256(words, _mm256_set1_epi32(within));
        let upper = _mm256_cmpgt_epi32(words, partners);
        for r in 0..R {
            if r <= r ^ across {
                let (own, other) =
                    (keys[r], _mm256_permutevar8x32_epi32(keys[r ^ across], partners));
                let swap = _mm256_xor_si256(greater::<K>(own, other), upper);
                keys[r ^ across] =
                    _mm256_permutevar8x32_epi32(blend::<K>(other, own, swap), partners);
                keys[r] = blend::<K>(own, other, swap);
            }
        }
    }
}

/// Sorts the `R` vectors at `keys`, which must be valid.
#[target_feature(enable = "avx2")]
unsafe fn network<K, const R: usize>(keys: *mut K) {
    // SAFETY: the caller vouches for the vectors.
    let mut v = unsafe { keys.cast::<[Vector; R]>().read_unaligned() };
    macro_rules! merges {
        ($($mirror:literal $($distance:literal)*;)*) => {$(
            if const { $mirror < R * lanes::<K>() } {
                exchange::<K, R, $mirror>(&mut v);
                $(exchange::<K, R, $distance>(&mut v);)*
            }
        )*};
    }
    merges!(1; 3 1; 7 2 1; 15 4 2 1; 31 8 4 2 1; 63 16 8 4 2 1; 127 32 16 8 4 2 1;);
    // Each perfect shuffle moves one bit of a key's number from its register to its lane.
    for _ in 0..R.ilog2() {
        let before = v;
        for r in 0..R / 2 {
            (v[2 * r], v[2 * r + 1]) = interleaved::<K>(before[r], before[r + R / 2]);
        }
    }
    // SAFETY: as for the read.
    unsafe { keys.cast::<[Vector; R]>().write_unaligned(v) };
}

/// Sorts a `range` of at most [`NETWORK`] vectors, with no greater key before it nor lesser after.
#[inline(always)]
fn sort_short<K: Key>(keys: &mut [K], range: Range<usize>) {
    let vectors = range.len().div_ceil(lanes::<K>()).next_power_of_two().max(2);
    let network = match vectors {
        2 => network::<K, 2>,
        4 => network::<K, 4>,
        8 => network::<K, 8>,
        NETWORK => network::<K, NETWORK>,
        _ => unreachable!("the range is short"),
    };
    // Sorting some neighbours too does no harm, and saves padding.
    if let Some(last_start) = keys.len().checked_sub(vectors * lanes::<K>()) {
        // SAFETY: that many keys follow the start, and the entry points have AVX2.
        return unsafe { network(keys.as_mut_ptr().add(range.start.min(last_start))) };
    }
    let mut padded = [MaybeUninit::<K>::uninit(); NETWORK * 8];
    padded[..vectors * lanes::<K>()].fill(MaybeUninit::new(K::MAX));
    let (padded, keys) = (padded.as_mut_ptr().cast::<K>(), &mut keys[range]);
    // SAFETY: the padded copy has that many keys, and no fewer than the range.
    unsafe {
        padded.copy_from_nonoverlapping(keys.as_ptr(), keys.len());
        network(padded);
        padded.copy_to_nonoverlapping(keys.as_mut_ptr(), keys.len());
    }
}

/// Moves the keys below `pivot` to the front, and counts them.
#[target_feature(enable = "avx2,popcnt")]
fn partition<K: Key>(keys: &mut [K], pivot: K) -> usize {
    let (base, len, block) = (keys.as_mut_ptr(), keys.len(), BLOCK * lanes::<K>());
    assert!(len >= 2 * block);
    let bar = match size_of::<K>() {
        4 => _mm256_set1_epi32(pivot.into() as i32),
        _ => _mm256_set1_epi64x(pivot.into()),
    };
    // SAFETY: two blocks are set aside, and each further one is read from the end with less room.
    // So both ends have room for a block, and a vector stored at either covers no unread key. What
    // was set aside finally fills the gap exactly, in whole vectors once the odd keys are placed.
    unsafe {
        let read = |at: usize| base.add(at).cast::<[Vector; BLOCK]>().read_unaligned();
        let place = |vector: Vector, gap: &mut Range<usize>| {
            let (vector, below) = packed::<K>(vector, bar);
            base.add(gap.start).cast::<Vector>().write_unaligned(vector);
            base.add(gap.end - lanes::<K>()).cast::<Vector>().write_unaligned(vector);
            *gap = gap.start + below..gap.end + below - lanes::<K>();
        };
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
                place(vector, &mut gap);
            }
        }
        let (rest, whole) = (read(unread.start), unread.len() / lanes::<K>());
        for i in whole * lanes::<K>()..unread.len() {
            let key = rest.as_ptr().cast::<K>().add(i).read();
            base.add(gap.start).write(key);
            base.add(gap.end - 1).write(key);
            let below = usize::from(key < pivot);
            gap = gap.start + below..gap.end + below - 1;
        }
        for &vector in &rest[..whole] {
            place(vector, &mut gap);
        }
        for &vector in ends.as_flattened() {
            place(vector, &mut gap);
        }
        gap.start
    }
}

/// Partitions more than [`NETWORK`] vectors of keys, and gives the range between the two parts,
/// whose keys are in their final places. Neither part is all of them.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn split<K: Key>(keys: &mut [K]) -> Range<usize> {
    let step = keys.len() / SAMPLES;
    let mut samples: [K; SAMPLES] = std::array::from_fn(|i| keys[i * step + step / 2]);
    sort_short(&mut samples, 0..SAMPLES);
    let pivot = samples[SAMPLES / 2];
    match partition(keys, pivot) {
        // The pivot is the least key, and all its equals are done.
        0 => 0..pivot.next().map_or(keys.len(), |next| partition(keys, next)),
        below => below..below,
    }
}

#[target_feature(enable = "avx2,popcnt")]
pub(super) fn sort<K: Key>(keys: &mut [K]) {
    sort_range(keys, 0..keys.len(), 2 * keys.len().max(1).ilog2());
}

/// After `depth` splits the pivots have been poor, and a sort with a better worst case takes over.
#[target_feature(enable = "avx2,popcnt")]
fn sort_range<K: Key>(keys: &mut [K], mut range: Range<usize>, mut depth: u32) {
    while range.len() > NETWORK * lanes::<K>() {
        if depth == 0 {
            return keys[range].sort_unstable();
        }
        depth -= 1;
        let settled = split(&mut keys[range.clone()]);
        sort_range(keys, range.start..range.start + settled.start, depth);
        range.start += settled.end;
    }
    if range.len() > 1 {
        sort_short(keys, range);
    }
}
