//! Listing where a mask holds.

use std::mem::MaybeUninit;
use std::ptr::null;

use nd4j_api::backend::Op;

use crate::machine::{Machine, cost};
use crate::threads::for_each_task;
use crate::walk::{Lane, Operand};

/// Writes the whole output.
///
/// # Safety
/// `op` is a nonzero, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, machine: &Machine) -> Option<()> {
    let (mask, output) = (&op.inputs()[0], Operand::writing(op.output()));
    let (shape, count) = (mask.shape(), op.output().shape()[1]);
    // SAFETY: the mask is row-major, and not written meanwhile.
    let flags = unsafe { std::slice::from_raw_parts(mask.as_ptr(), mask.layout().len()) };
    let work = flags.len() * cost::FLAG + op.output().layout().len() * cost::LISTED;
    let share = flags.len().div_ceil(machine.tasks(work, 1)).next_multiple_of(64);
    // Where each task's indices start. The last takes whatever room is left, so all is written.
    let mut bounds = smallvec::SmallVec::<[usize; 32]>::from_elem(0, 1);
    for part in flags.chunks(share).take(flags.len().div_ceil(share) - 1) {
        let (mut set, along) = (0_u64, machine.kernels.count.along);
        // SAFETY: the kernel reads the flags, of which there are some, and writes their count.
        unsafe { along(part.len(), (&raw mut set).cast(), part.as_ptr(), null(), null()) };
        bounds.push(count.min(bounds[bounds.len() - 1] + set as usize));
    }
    bounds.push(count);
    for_each_task(bounds.len() - 1, &|task| {
        let (start, len) = (bounds[task], bounds[task + 1] - bounds[task]);
        let row = |axis| Lane::<i64>::of(&output, &[axis, start], 1).first;
        let part = &flags[task * share..flags.len().min((task + 1) * share)];
        // SAFETY: these columns of each row are this task's alone, and a row is read only once written.
        unsafe {
            list(
                part,
                task * share,
                std::slice::from_raw_parts_mut(row(shape.len() - 1).cast(), len),
            );
            for axis in (1..shape.len()).rev() {
                let quotients = std::slice::from_raw_parts_mut(row(axis - 1).cast(), len);
                divide(
                    std::slice::from_raw_parts_mut(row(axis), len),
                    shape[axis] as i64,
                    quotients,
                );
            }
        }
    });
    Some(())
}

/// Each flag as one bit, the first lowest.
#[inline]
fn packed(flags: &[u8; 64]) -> u64 {
    let words = flags.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    if words.clone().fold(0, |any, word| any | word) == 0 {
        return 0;
    }
    // The product gathers the low bit of each byte in the top one.
    words.rev().fold(0, |bits, word| bits << 8 | word.wrapping_mul(0x0102_0408_1020_4080) >> 56)
}

/// Fills `out` with the positions of the set flags, counted from `first`, and then with zeros.
fn list(flags: &[u8], first: usize, mut out: &mut [MaybeUninit<i64>]) {
    let (blocks, rest) = flags.as_chunks();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (block, start) in blocks.iter().chain([&last]).zip((first as i64..).step_by(64)) {
        let mut bits = packed(block);
        if bits == 0 {
            continue;
        }
        let found;
        (found, out) = out.split_at_mut(out.len().min(bits.count_ones() as usize));
        for place in found {
            place.write(start + i64::from(bits.trailing_zeros()));
            bits &= bits - 1;
        }
    }
    out.fill(MaybeUninit::new(0));
}

/// Leaves the remainders in `positions`. They ascend, so most have the quotient of the one before.
fn divide(positions: &mut [i64], len: i64, quotients: &mut [MaybeUninit<i64>]) {
    let (mut quotient, mut start) = (0, 0);
    for (position, place) in positions.iter_mut().zip(quotients) {
        if (*position - start) as u64 >= len as u64 {
            quotient = *position / len;
            start = quotient * len;
        }
        *position -= start;
        place.write(quotient);
    }
}
