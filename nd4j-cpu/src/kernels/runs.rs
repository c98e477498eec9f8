//! Combines the values of each of many runs, most of them short.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ptr::null;
use std::{array, slice};

use nd4j_api::Element;

use super::fold::{Along, Combine, across};
use super::reducer::Runs;
use crate::target::{Routine, end_group};

/// A run of floats is padded to a multiple of this, since a loop to its own end would be mispredicted.
const WINDOW: usize = 16;

/// A run this long is worth a kernel's call.
const LONG: usize = 64;

/// `N` values fill 32 bytes.
pub(super) struct EachRun<C, const N: usize>(PhantomData<C>);

impl<C: Combine, const N: usize> Routine for EachRun<C, N> {
    type Args = Runs;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Runs { to, from, offsets, empty, along }: &Runs) {
        // SAFETY: the values are those from the first offset to the last, and `to` has room for each result.
        unsafe {
            let offsets = &*offsets;
            let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
            let values = slice::from_raw_parts(from.cast::<C::Value>(), (last - first) as usize);
            for (k, ends) in offsets.windows(2).enumerate() {
                let (rest, to) =
                    (&values[(ends[0] - first) as usize..], to.cast::<C::Value>().add(k));
                match (ends[1] - ends[0]) as usize {
                    0 => to.write(empty.cast::<C::Value>().read()),
                    len @ LONG.. => along(len, to.cast(), rest.as_ptr().cast(), null(), null()),
                    len if const { C::Value::DTYPE.is_float() } => {
                        to.write(Self::padded(rest, len))
                    }
                    len => to.write(Along::<C, N>::in_turn(&rest[..len])),
                }
            }
        }
    }
}

impl<C: Combine, const N: usize> EachRun<C, N> {
    /// Combines the first `len` of `values`.
    #[inline(always)]
    fn padded(values: &[C::Value], len: usize) -> C::Value {
        let padding = C::padding(values[0]);
        let mut lanes = [padding; N];
        for start in (0..len).step_by(WINDOW) {
            let mut spare;
            let window = match values[start..].first_chunk::<WINDOW>() {
                Some(window) => window,
                None => {
                    spare = [padding; WINDOW];
                    spare[..len - start].copy_from_slice(&values[start..len]);
                    &spare
                }
            };
            // As numbers of the values' own size, these compare in one instruction.
            let (left, places) = (((len - start) as i32).cast::<C::Value>(), (0..).map(i32::cast));
            let mut kept = *window;
            for (value, place) in kept.iter_mut().zip(places) {
                *value = select_unpredictable(is_below::<C::Value>(place, left), *value, padding);
            }
            for vector in kept.as_chunks::<N>().0 {
                lanes = array::from_fn(|lane| C::combine(lanes[lane], vector[lane]));
            }
            end_group();
        }
        // Seeing the tree below, the compiler would narrow the loop above to suit it.
        std::hint::black_box(&mut lanes);
        across(lanes, C::combine)
    }
}

#[inline(always)]
fn is_below<T: Element>(a: T, b: T) -> bool {
    if size_of::<T>() == 4 { a.cast::<f32>() < b.cast() } else { a.cast::<f64>() < b.cast() }
}
