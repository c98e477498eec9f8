//! The threads and working memory that faer is lent.

use std::mem::MaybeUninit;
use std::slice;

use faer::Par;
use faer::dyn_stack::{MemStack, StackReq};
use faer::traits::pulp;
use nd4j_buffer::Buffer;

use crate::error::Outcome;
use crate::matrix::writable;

/// The fewest multiplications worth sharing on faer's threads: about 100 µs of work, or two wakings of a thread.
const SHARED_WORK: usize = 128 * 128 * 128;

/// The threads for as many multiplications as the product of `sides`.
pub(super) fn threads(sides: &[usize]) -> Par {
    let work = sides.iter().fold(1_usize, |work, &side| work.saturating_mul(side));
    if work < SHARED_WORK {
        return Par::Seq;
    }
    match nd4j_cpu::thread_count().min(rayon::current_num_threads()) {
        1 => Par::Seq,
        count => Par::rayon(count),
    }
}

/// Lends `body` a stack in pooled memory.
pub(super) fn with_stack(need: StackReq, body: impl FnOnce(&mut MemStack) -> Outcome) -> Outcome {
    let len = need.layout().map_or(usize::MAX, |layout| layout.size() + layout.align());
    let mut buffer = Buffer::<u8>::zeros(len)?;
    let start = writable(&mut buffer).as_mut_ptr().cast::<MaybeUninit<u8>>();
    // SAFETY: these are the buffer's bytes, and it is dropped without being read again.
    body(MemStack::new(unsafe { slice::from_raw_parts_mut(start, len) }))
}

/// Runs a plain loop with the widest vectors that the processor has. `body` must be inlined.
#[inline(always)]
pub(crate) fn vectorised<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}
