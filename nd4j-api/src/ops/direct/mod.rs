//! The short cut for contiguous arrays, on backends that allow it: no graph or plan, just a kernel.

mod elementwise;
mod reduce;

use std::ptr::null;

use nd4j_buffer::{Block, Element};

pub(super) use self::elementwise::{Call, Exact, leading, tiny};
pub(super) use self::reduce::{count, find, mean, prod, reduce, sum};
use crate::array::Owned;
use crate::backend::kernel::Direct;
use crate::backend::{Engine, Input};
use crate::plan::short;
use crate::{Backend, Layout, NdArray, Order, Result};

/// Up to this length, a loop inlined in the caller beats a call to a kernel with wider vectors.
const INLINE_LEN: usize = 16;

/// Up to this many bytes, a loop with the caller's own vectors beats planning a fill.
const FILL_BYTES: usize = 16 << 10;

/// The backend's consent, if it covers this layout.
#[inline(always)]
fn consent<B: Backend>(backend: &B, layout: &Layout) -> Option<Direct> {
    backend.direct().filter(|_| layout.is_contiguous(Order::RowMajor))
}

/// Whether this layout may be worked on without any of the backend's kernels.
#[inline(always)]
fn is_short<B: Backend>(backend: &B, layout: &Layout) -> bool {
    consent(backend, layout).is_some_and(|direct| layout.len() <= direct.limit)
}

/// # Safety
/// `layout` is contiguous, the backend is on the host, and `fill` writes that many elements.
#[inline(always)]
unsafe fn new_array<T: Element, B: Backend>(
    backend: &B,
    layout: &Layout,
    fill: impl FnOnce(*mut T),
) -> Result<NdArray<T, B>> {
    let block = Block::uninit(layout.len().saturating_mul(size_of::<T>()))?;
    fill(block.as_ptr().cast());
    // SAFETY: the block, aligned for any type, holds the layout's elements, and all were written.
    Ok(NdArray::new(
        unsafe { Owned::from_block(block, T::DTYPE, layout.at_offset(0)) },
        backend.clone(),
    ))
}

/// An array of `value`, if the short cut applies.
#[inline]
pub(super) fn full<T: Element, B: Backend>(
    backend: &B,
    layout: &Layout,
    value: T,
) -> Option<Result<NdArray<T, B>>> {
    let applies = is_short(backend, layout) && layout.len() <= FILL_BYTES / size_of::<T>();
    // SAFETY: consent is for contiguous host layouts, and every element is written.
    applies.then(|| unsafe {
        new_array(backend, layout, |out: *mut T| {
            (0..layout.len()).for_each(|i| out.add(i).write(value))
        })
    })
}

/// A row-major copy of `input`, if a short cut applies.
#[inline]
pub(crate) fn dup<T: Element, B: Backend>(
    backend: &B,
    input: &Input<'_>,
) -> Option<Result<NdArray<T, B>>> {
    convert::<T, T, B>(backend, input).or_else(|| {
        Some(short::dup(backend, input)?.map(|copy| NdArray::new(copy, backend.clone())))
    })
}

/// A copy of `input` with its elements cast, if the short cut applies.
#[inline]
pub(crate) fn convert<T: Element, U: Element, B: Backend>(
    backend: &B,
    input: &Input<'_>,
) -> Option<Result<NdArray<U, B>>> {
    let (layout, len) = (input.layout(), input.layout().len());
    let is_copy = T::DTYPE == U::DTYPE;
    let direct = consent(backend, layout)?;
    let is_inline = (is_copy || len <= INLINE_LEN) && len <= direct.limit;
    // Casts of halves may take two steps, which only a graph knows.
    let is_one_step = !is_copy && !T::DTYPE.is_half() && !U::DTYPE.is_half();
    let kernel = match is_inline {
        true => None,
        false => Some(is_one_step.then(|| (direct.cast)(T::DTYPE, U::DTYPE, len))??),
    };
    // SAFETY: consent is for contiguous host layouts, and every element is written from its own.
    Some(unsafe {
        let first = input.first::<T>();
        new_array(backend, layout, |out: *mut U| match kernel {
            Some(kernel) => kernel(len, out.cast(), first.cast(), null(), null()),
            None if is_copy => out.copy_from_nonoverlapping(first.cast(), len),
            None => (0..len).for_each(|i| out.add(i).write(first.add(i).read().cast())),
        })
    })
}

/// The product of two matrices of `T`, if the short cut applies.
#[inline(always)]
pub(super) fn product<T: Element, B: Backend>(
    backend: &B,
    a: &Input<'_>,
    b: &Input<'_>,
) -> Option<NdArray<T, B>> {
    let direct = backend.direct()?;
    let (&[m, k], &[inner, n]) = (a.shape(), b.shape()) else { return None };
    if k != inner || k == 0 || !(1..=direct.limit).contains(&m.saturating_mul(n)) {
        return None;
    }
    let (kernel, block) =
        (direct.product?, Block::uninit((m * n).checked_mul(size_of::<T>())?).ok()?);
    // SAFETY: the matrices fit each other and the new block, and a kernel that answers `true` has
    // written all of it.
    let owned = unsafe {
        kernel(block.as_ptr(), a, b)
            .then(|| Owned::from_block(block, T::DTYPE, Layout::matrix(m, n)))?
    };
    Some(NdArray::new(owned, backend.clone()))
}
