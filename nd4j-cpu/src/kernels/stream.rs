//! Steering the cache: loads that start early, and stores that go around it and so need not first
//! read the lines that they fill.

use super::Plane;

/// The bytes in a line of the cache.
pub(crate) const LINE: usize = 64;

/// Asks the first or second `LEVEL` of the cache for the line at any address, valid or not.
#[inline(always)]
pub(crate) fn prefetch<const LEVEL: u8>(address: *const impl Sized) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction, which never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match LEVEL {
            1 => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            _ => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Copies `height` dense rows of `width` elements of `size` bytes.
///
/// Loads are otherwise idle meanwhile, so for each line of a single run it asks the cache for one
/// from each address in `ahead`. Those need not be valid.
///
/// # Safety
/// `from` is readable, and `to` writable and apart from it. Nothing uses `to` again until this
/// thread has called [`end_streaming`].
#[inline]
pub(crate) unsafe fn stream(
    to: Plane,
    from: Plane,
    height: usize,
    width: usize,
    size: usize,
    ahead: &[*const u8],
) {
    let joined = [to, from].iter().all(|plane| plane.row_stride == width as isize);
    let (height, width) = if joined { (1, height * width) } else { (height, width) };
    let ahead = if height == 1 { ahead } else { &[] };
    for row in 0..height {
        // SAFETY: the caller vouches for each row.
        unsafe { stream_bytes(to.row(row, size), from.row(row, size), width * size, ahead) };
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
unsafe fn stream_bytes(to: *mut u8, from: *const u8, len: usize, ahead: &[*const u8]) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
    let head = len.min(to.addr().wrapping_neg() % LINE);
    let tail = head + (len - head) / LINE * LINE;
    // SAFETY: the three parts make up `len` bytes, and the streamed ones are aligned.
    unsafe {
        for (start, end) in [(0, head), (tail, len)] {
            if start < end {
                to.add(start).copy_from_nonoverlapping(from.add(start), end - start);
            }
        }
        for line in (head..tail).step_by(LINE) {
            for next in ahead {
                prefetch::<2>(next.wrapping_add(line));
            }
            for at in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
    }
}

/// Other processors notice by themselves when whole lines are written in order.
#[cfg(not(target_arch = "x86_64"))]
#[inline]
unsafe fn stream_bytes(to: *mut u8, from: *const u8, len: usize, _: &[*const u8]) {
    // SAFETY: the caller vouches for both.
    unsafe { to.copy_from_nonoverlapping(from, len) }
}

/// Makes what this thread has streamed visible as ordinary stores are.
#[inline]
pub(crate) fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has this instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
