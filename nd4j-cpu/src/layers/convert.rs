//! Changing the type of elements: in a register, or while a rectangle is copied.

use std::ptr::null;

use nd4j_api::backend::{HostMemoryStrategy, MemoryStrategy, StepKind};
use nd4j_api::buffer::{Block, MemoryWorkspace};
use nd4j_api::{DataType, Element, Result};

use crate::gemm::vector::Vector;
use crate::kernels::{Plane, Transfer};
use crate::machine::Machine;
use crate::scratch::with_scratch;

/// The elements that are cast at once, and the most of them in a row.
const PIECE: (usize, usize) = (2048, 128);

/// A vector of elements that are stored as `S`: its own, or narrower ones of `f32`.
///
/// # Safety
/// `V`'s instructions are available, and so many elements are readable. If `AVX2`, the machine has it and F16C.
#[inline(always)]
pub(super) unsafe fn widen<V: Vector, S: Element, const AVX2: bool>(from: *const S) -> V {
    // SAFETY: each load takes `V::LANES` elements, and eight `f32` are a vector of 32 bytes.
    unsafe {
        if const { size_of::<S>() == size_of::<V::Element>() } {
            return V::load(from.cast());
        }
        #[cfg(target_arch = "x86_64")]
        if const { AVX2 && size_of::<V>() == 32 } {
            use std::arch::x86_64::*;
            let wide = match S::DTYPE {
                DataType::F16 => _mm256_cvtph_ps(_mm_loadu_si128(from.cast())),
                DataType::BF16 => _mm256_castsi256_ps(_mm256_slli_epi32::<16>(
                    _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())),
                )),
                _ => _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(from.cast()))),
            };
            return std::mem::transmute_copy(&wide);
        }
        V::from_fn(|lane| from.add(lane).read().cast())
    }
}

/// Makes a copy whose source and target have these types, which have a cast. It may be empty.
///
/// # Safety
/// As for a [`Transfer`].
pub(super) unsafe fn convert(transfer: Transfer, [from, to]: [DataType; 2], machine: &Machine) {
    let kernels = machine.kernels;
    if transfer.height == 0 || transfer.width == 0 {
        return;
    } else if from == to {
        // SAFETY: the caller vouches for the transfer.
        return unsafe { kernels.copier(to.size())(&transfer) };
    }
    let cast = kernels.step(StepKind::Cast, from, to).expect("there is a cast").kernel;
    let is_across = transfer.from.col_stride.unsigned_abs()
        > transfer.from.row_stride.unsigned_abs()
        && transfer.height > 1;
    let whole = if is_across || transfer.width == 1 { transfer.transposed() } else { transfer };
    let most = whole.width.min(PIECE.1.max(PIECE.0 / whole.height));
    // SAFETY: the pieces partition the transfer, and the scratch has room for one in each type.
    with_scratch(PIECE.0 * (from.size() + to.size()), |cast_to: *mut u8| unsafe {
        for (row, col) in (0..whole.height)
            .step_by(PIECE.0 / most)
            .flat_map(|row| (0..whole.width).step_by(most).map(move |col| (row, col)))
        {
            let (height, width) =
                ((PIECE.0 / most).min(whole.height - row), most.min(whole.width - col));
            let (source, target) =
                (whole.from.from(row, col, from.size()), whole.to.from(row, col, to.size()));
            let dense = |plane: Plane, spare: *mut u8| match plane.col_stride == 1
                && (height == 1 || plane.row_stride == width as isize)
            {
                true => plane,
                false => Plane::dense(spare, width),
            };
            let (before, after) =
                (dense(source, cast_to.add(PIECE.0 * to.size())), dense(target, cast_to));
            if before.ptr != source.ptr {
                kernels.copier(from.size())(&Transfer { to: before, from: source, height, width });
            }
            cast(height * width, after.ptr, before.ptr, null(), null());
            if after.ptr != target.ptr {
                kernels.copier(to.size())(&Transfer { to: target, from: after, height, width });
            }
        }
    });
}

/// Uninitialised memory that is too large for a thread to keep.
pub(super) fn temporary(bytes: usize) -> Result<Block> {
    Ok(MemoryWorkspace::outside(|| HostMemoryStrategy.alloc(bytes))?.into_block())
}
