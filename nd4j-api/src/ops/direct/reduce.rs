//! Reductions of all the elements to one number.

use std::mem::MaybeUninit;
use std::ptr::null;

use nd4j_buffer::Element;

use super::{INLINE_LEN, consent};
use crate::array::transfer;
use crate::backend::kernel::Kernel;
use crate::backend::{Input, ReduceOp};
use crate::ops::reducer::{is_clear, least_normal};
use crate::plan::short;
use crate::{Backend, Number};

/// How many of `input`'s elements are not zero, if the short cut applies.
#[inline]
pub(crate) fn count<T: Element, B: Backend>(backend: &B, input: &Input<'_>) -> Option<usize> {
    let (direct, len) = (consent(backend, input.layout())?, input.layout().len());
    if len <= INLINE_LEN.min(direct.limit) {
        let values = transfer::host_slice::<T>(input)?;
        return Some(values.iter().filter(|value| value.cast::<bool>()).count());
    }
    // A plan would widen each element to `i64`, so single bytes are quicker here at any length.
    let to_flags = match size_of::<T>() {
        1 => None,
        _ => Some((direct.cast)(T::DTYPE, bool::DTYPE, len)?),
    };
    // SAFETY: consent is for contiguous host layouts, and the kernel is for this type.
    Some(unsafe { count_bytes(input.first::<T>().cast(), len, size_of::<T>(), to_flags) })
}

/// How many bytes are not zero, after `to_flags` has made one of each element.
///
/// # Safety
/// There are `len` valid elements of `size` bytes, which is 1 if there is no kernel.
unsafe fn count_bytes(
    first: *const u8,
    len: usize,
    size: usize,
    to_flags: Option<Kernel>,
) -> usize {
    const PIECE: usize = 2048;
    let mut flags = [MaybeUninit::<u8>::uninit(); PIECE];
    let count_piece = |start: usize| {
        let (len, flags) = (PIECE.min(len - start), flags.as_mut_ptr().cast());
        // SAFETY: the piece lies within the elements, and the kernel writes a flag for each.
        let bytes = unsafe {
            let piece = first.add(start * size);
            to_flags.inspect(|kernel| kernel(len, flags, piece, null(), null()));
            std::slice::from_raw_parts(to_flags.map_or(piece, |_| flags.cast_const()), len)
        };
        let count = |chunk: &[u8]| chunk.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>();
        let (chunks, rest) = bytes.as_chunks::<128>();
        chunks.iter().map(|chunk| usize::from(count(chunk))).sum::<usize>()
            + usize::from(count(rest))
    };
    (0..len).step_by(PIECE).map(count_piece).sum()
}

/// All of `input` reduced by `op` to a value of its own type, if the short cut applies.
#[inline]
pub(crate) fn reduce<T: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<T> {
    reduce_to::<T, T, B>(backend, op, input)
}

/// The sum of `input`, if the short cut applies and nothing overflowed.
#[inline]
pub(crate) fn sum<T: Element, B: Backend>(backend: &B, input: &Input<'_>) -> Option<T> {
    reduce(backend, ReduceOp::Sum, input).filter(|&sum| is_clear(sum, 0.0))
}

/// The product of `input`, if the short cut applies and nothing overflowed or underflowed.
#[inline]
pub(crate) fn prod<T: Element, B: Backend>(backend: &B, input: &Input<'_>) -> Option<T> {
    reduce(backend, ReduceOp::Product, input)
        .filter(|&product| is_clear(product, least_normal(T::DTYPE)))
}

/// The mean of `input`, if [`sum`] gives its sum.
#[inline]
pub(crate) fn mean<T: Number, B: Backend>(backend: &B, input: &Input<'_>) -> Option<T> {
    Some(sum::<T, B>(backend, input)?.divided_by((input.layout().len() as f64).cast()))
}

/// The position that `op` finds in `input`, if the short cut applies.
#[inline]
pub(crate) fn find<T: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<usize> {
    reduce_to::<T, i64, B>(backend, op, input).map(|position| position as usize)
}

#[inline]
fn reduce_to<T: Element, U: Element, B: Backend>(
    backend: &B,
    op: ReduceOp,
    input: &Input<'_>,
) -> Option<U> {
    let len = input.layout().len();
    if B::DIRECT.is_none() || len == 0 || T::DTYPE.is_half() {
        return None;
    }
    assert!(U::DTYPE == op.combiner().map_or(i64::DTYPE, |_| T::DTYPE));
    let mut result = U::ZERO;
    let out = (&raw mut result).cast();
    // SAFETY: a kernel reads the contiguous elements, at least one. Either way one `U` is written.
    unsafe {
        match consent(backend, input.layout()) {
            Some(direct) => (direct.reduce)(op, T::DTYPE, len)?(
                len,
                out,
                input.first::<T>().cast(),
                null(),
                null(),
            ),
            None => short::reduce_all(backend, op, input, out)?,
        }
    }
    Some(result)
}
