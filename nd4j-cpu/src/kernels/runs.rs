//! Combines the values of each of many runs, most of them short.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::null;
use std::slice;

use nd4j_api::Element;

use super::fold::{Along, Combine, across};
use super::reducer::Runs;
use crate::target::{Routine, array_of, end_group};

/// A run of floats is padded to a multiple of this, since a loop to its own end would be mispredicted.
const WINDOW: usize = 16;

/// A run this long is worth a kernel's call.
const LONG: usize = 64;

/// How many runs become a vector each, before those become results.
const GROUP: usize = 32;

/// `N` values fill 32 bytes.
pub(super) struct EachRun<C, const N: usize>(PhantomData<C>);

impl<C: Combine, const N: usize> Routine for EachRun<C, N> {
    type Args = Runs;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Runs { to, from, offsets, empty, along }: &Runs) {
        // SAFETY: the values are those from the first offset to the last, which ascend, and `to` has room
        // for each result. A vector is read only once it is written.
        unsafe {
            let (offsets, to) = (&*offsets, to.cast::<C::Value>());
            let (count, first) = (offsets.len() - 1, offsets[0]);
            let values =
                slice::from_raw_parts(from.cast::<C::Value>(), (offsets[count] - first) as usize);
            let run = |ends: &[i64]| {
                (values.get_unchecked((ends[0] - first) as usize..), (ends[1] - ends[0]) as usize)
            };
            let plainly = |rest: &[C::Value], len| {
                let mut total = empty.cast::<C::Value>().read();
                match len {
                    0 => {}
                    LONG.. => {
                        along(len, (&raw mut total).cast(), rest.as_ptr().cast(), null(), null())
                    }
                    _ => total = Along::<C, N>::in_turn(&rest[..len]),
                }
                total
            };
            if const { !C::Value::DTYPE.is_float() } {
                let runs = offsets.windows(2).map(run).enumerate();
                return runs.for_each(|(k, (rest, len))| to.add(k).write(plainly(rest, len)));
            }
            let mut vectors = [MaybeUninit::<[C::Value; N]>::uninit(); GROUP];
            for start in (0..count).step_by(GROUP) {
                let group = &offsets[start..=count.min(start + GROUP)];
                for (vector, ends) in vectors.iter_mut().zip(group.windows(2)) {
                    match run(ends) {
                        (rest, len @ 1..=WINDOW) if rest.len() >= WINDOW => {
                            vector.write(Self::window(
                                rest.as_ptr().cast::<[_; WINDOW]>().read(),
                                len,
                            ));
                        }
                        (rest, len @ 1..LONG) => _ = vector.write(Self::windows(&rest[..len])),
                        (rest, len) => {
                            let total = plainly(rest, len);
                            vector.write([C::padding(total); N])[0] = total;
                        }
                    }
                    end_group();
                }
                for (k, vector) in vectors[..group.len() - 1].iter().enumerate() {
                    to.add(start + k).write(across(vector.assume_init(), C::combine));
                }
            }
        }
    }
}

impl<C: Combine, const N: usize> EachRun<C, N> {
    /// Combines the first `len` of `values`, at least one, into a vector.
    #[inline(always)]
    fn window(mut values: [C::Value; WINDOW], len: usize) -> [C::Value; N] {
        let padding = C::padding(values[0]);
        // As numbers of the values' own size, these compare in one instruction.
        let (len, places) = ((len as i32).cast::<C::Value>(), (0..).map(i32::cast));
        for (value, place) in values.iter_mut().zip(places) {
            *value = select_unpredictable(is_below::<C::Value>(place, len), *value, padding);
        }
        let vectors = values.as_chunks::<N>().0;
        vectors[1..].iter().fold(vectors[0], Self::lanewise)
    }

    /// The same for one or more `values` with nothing after them that may be read.
    #[inline(always)]
    fn windows(values: &[C::Value]) -> [C::Value; N] {
        let (whole, rest) = values.as_chunks::<WINDOW>();
        let mut lanes = [C::padding(values[0]); N];
        for &window in whole {
            lanes = Self::lanewise(lanes, &Self::window(window, WINDOW));
            end_group();
        }
        if !rest.is_empty() {
            let last = array_of(|k| rest[k.min(rest.len() - 1)]);
            lanes = Self::lanewise(lanes, &Self::window(last, rest.len()));
        }
        lanes
    }

    #[inline(always)]
    fn lanewise(a: [C::Value; N], b: &[C::Value; N]) -> [C::Value; N] {
        array_of(|lane| C::combine(a[lane], b[lane]))
    }
}

#[inline(always)]
fn is_below<T: Element>(a: T, b: T) -> bool {
    if size_of::<T>() == 4 { a.cast::<f32>() < b.cast() } else { a.cast::<f64>() < b.cast() }
}
