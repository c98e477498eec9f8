//! The loop that applies a function to a contiguous run.

use std::marker::PhantomData;

use super::lanes::Lanes;
use super::register::{Quad, Register};
use crate::kernels::{LINE, prefetch};
use crate::target::Loop;

/// How many bytes ahead the output is fetched. Otherwise the stores wait for memory, and the arithmetic for them.
const LEAD: usize = 2048;

/// A function of one or two operands, as a type.
pub(super) trait Kernel {
    const IS_BINARY: bool;

    /// Each lane of the result depends on that lane of the operands alone, whichever branches the
    /// other lanes cause. A unary function ignores `b`.
    fn apply<R: Register>(a: Lanes<R>, b: Lanes<R>) -> Lanes<R>;
}

/// The loop over `K`, in registers `R`.
pub(super) struct Run<K, R>(PhantomData<(K, R)>);

impl<K: Kernel, R: Register> Loop for Run<K, R> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, a: *const u8, b: *const u8) {
        let (out, a, b) =
            (out.cast::<R::Element>(), a.cast::<R::Element>(), b.cast::<R::Element>());
        let b = if K::IS_BINARY { b } else { a };
        let wide = Quad::<R>::LANES;
        let mut done = 0;
        while len - done >= wide {
            for line in (0..size_of::<Lanes<Quad<R>>>()).step_by(LINE) {
                prefetch::<1>(out.wrapping_add(done).wrapping_byte_add(LEAD + line));
            }
            // SAFETY: `wide` elements remain in each run, and are read before they are written.
            unsafe {
                let a = a.add(done).cast::<Lanes<Quad<R>>>().read_unaligned();
                let b = b.add(done).cast::<Lanes<Quad<R>>>().read_unaligned();
                out.add(done).cast::<Lanes<Quad<R>>>().write_unaligned(K::apply(a, b));
            }
            done += wide;
        }
        while done < len {
            let count = R::LANES.min(len - done);
            // SAFETY: `count` elements remain in each run, and it is between 1 and `LANES`.
            unsafe {
                let a = load::<R>(a.add(done), count);
                let b = if K::IS_BINARY { load(b.add(done), count) } else { a };
                store(out.add(done), count, K::apply(a, b));
            }
            done += count;
        }
    }
}

/// Reads `count` elements. Spare lanes repeat one of them, so they cause no slow branch of their own.
///
/// # Safety
/// `count` is between 1 and `LANES`, and that many elements are readable.
#[inline(always)]
unsafe fn load<R: Register>(from: *const R::Element, count: usize) -> Lanes<R> {
    // SAFETY: every index read is below `count`.
    unsafe {
        if count == R::LANES {
            return from.cast::<Lanes<R>>().read_unaligned();
        }
        let mut lanes = Lanes::splat(*from);
        if count > 1 {
            for lane in 1..R::LANES - 1 {
                lanes.elements()[lane] = *from.add(lane.min(count - 1));
            }
        }
        lanes
    }
}

/// Writes the first `count` lanes.
///
/// # Safety
/// `count` is between 1 and `LANES`, and that many elements are writable.
#[inline(always)]
unsafe fn store<R: Register>(to: *mut R::Element, count: usize, mut lanes: Lanes<R>) {
    // SAFETY: every index written is below `count`.
    unsafe {
        if count == R::LANES {
            return to.cast::<Lanes<R>>().write_unaligned(lanes);
        }
        // Spare lanes land on the last element before its own lane does. A loop of `count` turns
        // would become a call to `memcpy`.
        if count > 1 {
            for lane in (1..R::LANES - 1).rev() {
                to.add(lane.min(count - 1)).write(lanes.elements()[lane]);
            }
        }
        to.write(lanes.elements()[0]);
    }
}
