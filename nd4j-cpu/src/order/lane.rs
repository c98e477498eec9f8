//! Sorting one lane: from elements to keys, and back to elements or positions.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nd4j_api::Element;

use super::key::{Key, Sortable};
use super::quick;
use crate::machine::{Machine, cost};
use crate::target::{Routine, array_of, routine};
use crate::threads::for_each_range;
use crate::walk::Lane;

/// How many elements are compared with the worst one kept, before any is looked at alone.
const SIEVE: usize = 16;

/// The longest lane for which comparing every pair is quicker than a sort.
const TINY: usize = 8;

/// A key and its position.
type Candidate = (i64, usize);

/// What is wanted of each lane.
pub(super) struct Sort {
    pub len: usize,
    /// How many of the first are written, from 1 to `len`.
    pub keep: usize,
    pub descending: bool,
    pub machine: Machine,
}

impl Sort {
    /// Whether sieving for the positions of the best is quicker than sorting all.
    pub(super) fn keeps_few(&self) -> bool {
        self.keep * 32 <= self.len
    }

    /// How many candidates gather before the worse ones are dropped.
    fn room(&self) -> usize {
        2 * self.keep + SIEVE
    }

    /// Whether a count of each value takes less room, and less time, than a key for each element.
    pub(super) fn is_counted(&self, size: usize) -> bool {
        size <= 2 && self.len >= 2 << (8 * size)
    }

    pub(super) fn scratch_bytes(&self, positions: bool, size: usize) -> usize {
        match positions {
            true if self.keeps_few() => self.room() * size_of::<Candidate>(),
            true => self.len.saturating_mul(size_of::<i64>()),
            false if self.is_counted(size) => size_of::<usize>() << (8 * size),
            false => self.len.max(quick::MOST_PADDED).saturating_mul(size.max(size_of::<i32>())),
        }
    }

    fn flip<T: Sortable>(&self) -> T::Key {
        (-i8::from(self.descending)).into()
    }

    /// # Safety
    /// `from` has `len` elements and `to` has `keep`; they are apart, or the same. `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes).
    pub(super) unsafe fn values<T: Sortable>(
        &self,
        from: Lane<T>,
        to: Lane<T>,
        scratch: *mut T::Key,
    ) {
        if self.len <= TINY {
            // SAFETY: these are the caller's promises, and a place is below `keep`.
            return unsafe { self.rank(from, |place, _, value| to.at(place).write(value)) };
        }
        if const { size_of::<T>() <= 2 } && self.is_counted(size_of::<T>()) {
            // SAFETY: these are the caller's promises.
            return unsafe { self.count(from, to, scratch.cast()) };
        }
        let (flip, keys) = (self.flip::<T>(), Lane::from(scratch));
        // SAFETY: both have `len` elements.
        let any_lossy = unsafe {
            convert(from, keys, self.len, &self.machine, move |value| {
                (value.key(flip), value.is_lossy())
            })
        };
        let padded = quick::padded_len::<T::Key>(self.len, self.machine.level);
        // SAFETY: every key has been written, and the scratch has room for the padding.
        let sorted = unsafe {
            (self.len..padded).for_each(|i| scratch.add(i).write(Key::MAX));
            std::slice::from_raw_parts_mut(scratch, padded)
        };
        quick::sort(sorted, &self.machine);

        if any_lossy {
            // Zeros and NaNs take the places of their keys, each with its own bits and in its own order.
            let shared = [T::ZERO.key(flip), Key::MAX];
            let mut places = array_of::<_, 2>(|i| sorted.partition_point(|&each| each < shared[i]));
            // SAFETY: the lane has `len` elements.
            for value in (0..self.len).map(|i| unsafe { *from.at(i) }) {
                if let Some(kind) = shared.iter().position(|&key| key == value.key(flip)) {
                    sorted[places[kind]] = value.exact_key(flip);
                    places[kind] += 1;
                }
            }
        }
        // SAFETY: both have `keep` elements.
        unsafe {
            convert(keys, to, self.keep, &self.machine, move |key| (T::from_key(key, flip), false))
        };
    }

    /// Sorts integers of 8 or 16 bits by counting each value.
    ///
    /// # Safety
    /// As for [`values`](Self::values), and the lane [`is_counted`](Self::is_counted).
    unsafe fn count<T: Sortable>(&self, from: Lane<T>, to: Lane<T>, scratch: *mut usize) {
        let (flip, values) = (self.flip::<T>(), 1 << (8 * size_of::<T>()));
        // SAFETY: the scratch has a count for each value, and is zeroed first.
        let counts = unsafe {
            scratch.write_bytes(0, values);
            std::slice::from_raw_parts_mut(scratch, values)
        };
        let slot = |key: i64| key as usize % values;
        // SAFETY: the lane has `len` elements.
        (0..self.len).for_each(|i| counts[slot(unsafe { *from.at(i) }.key(flip).into())] += 1);
        let (least, mut start) = (T::MIN.key(flip).min(T::MAX.key(flip)).into(), 0);
        for key in least..least + values as i64 {
            let (value, end) = (T::from_key(key.cast(), flip), start + counts[slot(key)]);
            // SAFETY: the places are below `keep`.
            (start..end.min(self.keep)).for_each(|i| unsafe { to.at(i).write(value) });
            start = end;
        }
    }

    /// # Safety
    /// As for [`values`](Self::values).
    pub(super) unsafe fn positions<T: Sortable>(
        &self,
        from: Lane<T>,
        to: Lane<i64>,
        scratch: *mut i64,
    ) {
        let (flip, keys) = (self.flip::<T>(), Lane::from(scratch));
        if self.len <= TINY {
            // SAFETY: these are the caller's promises, and a place is below `keep`.
            return unsafe { self.rank(from, |place, i, _| to.at(place).write(i as i64)) };
        }
        if self.keeps_few() {
            // SAFETY: these are the caller's promises.
            return unsafe { self.sieve(from, to, scratch.cast()) };
        }
        // SAFETY: both have `len` elements, and `order` asks only for positions below that.
        unsafe {
            convert(from, keys, self.len, &self.machine, move |value| {
                (value.key(flip).into(), false)
            });
            let keys = std::slice::from_raw_parts_mut(scratch, self.len);
            self.order(keys, &|i| (*from.at(i)).key(flip).into(), to);
        }
    }

    /// Reads a tiny lane, then gives `put` each place below `keep` with its position and value.
    ///
    /// # Safety
    /// `from` has `len` elements.
    #[inline(always)]
    unsafe fn rank<T: Sortable>(&self, from: Lane<T>, put: impl Fn(usize, usize, T)) {
        // SAFETY: the positions are below `len`.
        let values: [T; TINY] = array_of(|i| unsafe { *from.at(i.min(self.len - 1)) });
        let keys: [_; TINY] = array_of(|i| values[i].key(self.flip::<T>()));
        let mut places = [0; TINY];
        for i in 1..self.len.min(TINY) {
            for j in 0..i {
                let overtakes = usize::from(keys[i] < keys[j]);
                places[j] += overtakes;
                places[i] += 1 - overtakes;
            }
        }
        for i in (0..self.len).filter(|&i| places[i] < self.keep) {
            put(places[i], i, values[i]);
        }
    }

    /// Writes the positions that sort `keys`, each of which `key_at` can give again.
    ///
    /// # Safety
    /// `to` has `keep` elements.
    unsafe fn order(&self, keys: &mut [i64], key_at: &dyn Fn(usize) -> i64, to: Lane<i64>) {
        let (least, greatest) = keys
            .iter()
            .fold((i64::MAX, i64::MIN), |(low, high), &key| (low.min(key), high.max(key)));
        let index_bits = u64::BITS - (keys.len() as u64 - 1).leading_zeros();
        let index_mask = (1_i64 << index_bits).wrapping_sub(1);
        // The position takes the place of as many of the key's low bits as it must.
        let dropped = index_bits.saturating_sub(greatest.abs_diff(least).leading_zeros());
        for (i, key) in keys.iter_mut().enumerate() {
            *key = ((key.wrapping_sub(least) as u64 >> dropped << index_bits) | i as u64) as i64
                ^ i64::MIN;
        }
        quick::sort(keys, &self.machine);
        let ties = |a: &i64, b: &i64| (a ^ b) & !index_mask == 0;
        let mut rest = if dropped > 0 { &mut keys[..] } else { &mut [] };
        while let Some(start) = rest.windows(2).position(|pair| ties(&pair[0], &pair[1])) {
            let (run, len) = (rest[start], rest[start..].len());
            let len = rest[start..].iter().position(|key| !ties(key, &run)).unwrap_or(len);
            let tied;
            (tied, rest) = rest[start..].split_at_mut(len);
            tied.sort_unstable_by_key(|&key| (key_at((key & index_mask) as usize), key));
        }
        let keys = Lane::from(keys.as_mut_ptr());
        // SAFETY: both have `keep` elements.
        unsafe {
            convert(keys, to, self.keep, &self.machine, move |key| (key & index_mask, false))
        };
    }

    /// Finds the best in one pass, in which most elements are only compared with a bar.
    ///
    /// # Safety
    /// As for [`values`](Self::values).
    unsafe fn sieve<T: Sortable>(&self, from: Lane<T>, to: Lane<i64>, scratch: *mut Candidate) {
        let flip = self.flip::<T>();
        // SAFETY: the positions are below `len`. A candidate is written before it is read, and no
        // more than `SIEVE` are added to at most `2 * keep`.
        unsafe {
            let candidate = |i: usize| ((*from.at(i)).key(flip).into(), i);
            let best = |count| cull(std::slice::from_raw_parts_mut(scratch, count), self.keep);
            (0..2 * self.keep).for_each(|i| scratch.add(i).write(candidate(i)));
            let (mut bar, mut count) = (best(2 * self.keep), self.keep);
            for start in (2 * self.keep..self.len).step_by(SIEVE) {
                let (block, worst, end) =
                    (from.skip(start), *from.at(bar.1), self.len.min(start + SIEVE));
                if from.step == 1 && end - start == SIEVE {
                    let block = &*block.first.cast::<[T; SIEVE]>();
                    let loses = match self.descending {
                        true => block.iter().fold(true, |all, &value| all & (value <= worst)),
                        false => block.iter().fold(true, |all, &value| all & (value >= worst)),
                    };
                    if loses {
                        continue;
                    }
                }
                for each in (start..end).map(candidate) {
                    scratch.add(count).write(each);
                    count += usize::from(each.0 < bar.0);
                }
                if count > 2 * self.keep {
                    (bar, count) = (best(count), self.keep);
                }
            }
            let found = std::slice::from_raw_parts_mut(scratch, count);
            found.sort_unstable();
            found[..self.keep]
                .iter()
                .enumerate()
                .for_each(|(i, each)| to.at(i).write(each.1 as i64));
        }
    }
}

/// Moves the best `keep` to the front, and gives the worst of them.
fn cull(candidates: &mut [Candidate], keep: usize) -> Candidate {
    *candidates.select_nth_unstable(keep - 1).1
}

/// Writes what `each` makes of each element, and says whether it flagged any. The loop is compiled
/// for wider vectors too, and is shared among threads where that is worth it. `each` is `'static` so
/// that it holds no reference, which a write might reach: the loop would not vectorise.
///
/// # Safety
/// Both lanes have `len` elements, and are apart.
#[inline(always)]
pub(super) unsafe fn convert<T: Copy, U: Copy, F: Fn(T) -> (U, bool) + Copy + Sync + 'static>(
    from: Lane<T>,
    to: Lane<U>,
    len: usize,
    machine: &Machine,
    each: F,
) -> bool {
    struct Pass<'a, T, U, F>(Lane<T>, Lane<U>, usize, F, &'a AtomicBool);
    impl<T: Copy, U: Copy, F: Fn(T) -> (U, bool) + Copy> Routine for Pass<'_, T, U, F> {
        type Args = Self;

        #[inline(always)]
        unsafe fn run<const AVX2: bool>(&Pass(from, to, len, each, any): &Self) {
            let mut is_flagged = false;
            from.zip(to, len, |_, from, to| {
                // SAFETY: both are elements of the pass.
                let (result, flag) = each(unsafe { *from });
                is_flagged |= flag;
                // SAFETY: as above.
                unsafe { to.write(result) };
            });
            if is_flagged {
                any.store(true, Relaxed);
            }
        }
    }
    let (any, run) = (AtomicBool::new(false), routine::<Pass<'_, T, U, F>>(machine.level));
    let tasks = if machine.shares_sort(len) { machine.tasks(len, cost::KEY) } else { 1 };
    // SAFETY: each task has its own part of both lanes.
    for_each_range(len, tasks, &|part| unsafe {
        run(&Pass(from.skip(part.start), to.skip(part.start), part.len(), each, &any))
    });
    any.load(Relaxed)
}
