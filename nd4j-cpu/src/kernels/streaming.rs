//! Kernels for one cheap step on floats that come from memory, and go back around the cache.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use nd4j_api::backend::kernel::{self, Kernel, Loops, ScalarFn};
use nd4j_api::{DataType, Element};

use super::LINE;

/// How many distant parts of a run advance together, a line at a time.
const STREAMS: usize = 4;

/// How many bytes ahead each is fetched. An `add` of 10M `f64` was slower at 0 and from 2,048.
const AHEAD: usize = 512;

/// Its kernels need AVX2, an `out` that is apart from the operands, and a later
/// [`end_streaming`](super::end_streaming).
pub(super) struct Streaming;

impl Loops for Streaming {
    fn kernel<F: ScalarFn>() -> Option<Kernel> {
        if const { is_wanted::<F>() } { Some(run::<F>) } else { None }
    }
}

const fn is_wanted<F: ScalarFn>() -> bool {
    use DataType::{F32, F64};
    kernel::is_cheap::<F>() && matches!((F::A::DTYPE, F::Out::DTYPE), (F32, F32) | (F64, F64))
}

/// # Safety
/// As for a [`Kernel`] of at most two operands, and as [`Streaming`] says.
#[target_feature(enable = "avx2,fma")]
unsafe fn run<F: ScalarFn>(len: usize, out: *mut u8, a: *const u8, b: *const u8, c: *const u8) {
    let (size, per_line) = (size_of::<F::Out>(), LINE / size_of::<F::Out>());
    let operands = |i: usize| (a.wrapping_add(i * size), b.wrapping_add(i * size_of::<F::B>()));
    let head = len.min(out.addr().wrapping_neg() % LINE / size);
    let part = (len - head) / (STREAMS * per_line) * per_line;
    // SAFETY: the head, the parts and the tail make up `len` elements. Each line of a part is
    // aligned, and is computed whole before it is stored. A prefetch never faults.
    unsafe {
        for start in (head..head + part).step_by(per_line) {
            for i in (0..STREAMS).map(|stream| start + stream * part) {
                let ((a, b), mut line) = (operands(i), MaybeUninit::<[__m256i; 2]>::uninit());
                _mm_prefetch::<_MM_HINT_T0>(a.wrapping_add(AHEAD).cast());
                if size_of::<F::B>() > 0 {
                    _mm_prefetch::<_MM_HINT_T0>(b.wrapping_add(AHEAD).cast());
                }
                for k in 0..per_line {
                    let (a, b) = (a.cast::<F::A>().add(k).read(), b.cast::<F::B>().add(k).read());
                    let result = F::apply(a, b, c.cast::<F::C>().read());
                    line.as_mut_ptr().cast::<F::Out>().add(k).write(result);
                }
                let (to, [low, high]) = (out.add(i * size).cast::<__m256i>(), line.assume_init());
                _mm256_stream_si256(to, low);
                _mm256_stream_si256(to.add(1), high);
            }
        }
        for i in (0..head).chain(head + STREAMS * part..len) {
            let (a, b) = operands(i);
            kernel::run::<F>(1, out.add(i * size), a, b, c);
        }
    }
}
