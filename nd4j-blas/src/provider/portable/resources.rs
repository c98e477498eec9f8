//! The threads and working memory that faer is lent.

use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{process, slice};

use faer::Par;
use faer::dyn_stack::{MemStack, StackReq};
use faer::traits::pulp;
use nd4j_buffer::Buffer;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Outcome;
use crate::matrix::writable;

/// The fewest multiplications worth sharing on faer's threads: about 100 µs of work, or two wakings of a thread.
const SHARED_WORK: usize = 128 * 128 * 128;

/// Lends `body` the threads for as many multiplications as the product of `sides`, and the stack that
/// `need` asks for those.
pub(super) fn with_resources(
    sides: &[usize],
    need: impl FnOnce(Par) -> StackReq,
    body: impl FnOnce(Par, &mut MemStack) -> Outcome + Send,
) -> Outcome {
    let work = sides.iter().fold(1_usize, |work, &side| work.saturating_mul(side));
    let count = match work < SHARED_WORK {
        true => 1,
        false => nd4j_cpu::thread_count().min(rayon::current_num_threads()),
    };
    let is_in_pool = count > 1 && rayon::current_thread_index().is_some();
    let pool = (count > 1 && !is_in_pool).then(own_pool).flatten();
    let par = if is_in_pool || pool.is_some() { shared(count) } else { Par::Seq };
    with_stack(need(par), |stack| match pool {
        Some(pool) => pool.install(|| body(par, stack)),
        None => body(par, stack),
    })
}

#[cfg(not(target_family = "wasm"))]
fn shared(threads: usize) -> Par {
    Par::rayon(threads)
}

#[cfg(target_family = "wasm")]
fn shared(_: usize) -> Par {
    Par::Seq
}

/// A pool whose threads are known to be alive, since this process started them.
///
/// faer waits for its helpers. Rayon's global pool has none in the child of a fork, and nothing tells
/// which process started that.
fn own_pool() -> Option<&'static ThreadPool> {
    static OWNER: AtomicU32 = AtomicU32::new(0);
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let id = process::id();
    if OWNER.compare_exchange(0, id, SeqCst, SeqCst).is_err_and(|owner| owner != id) {
        return None;
    }
    let start = || ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build().ok();
    POOL.get_or_init(start).as_ref()
}

/// Lends `body` a stack in pooled memory.
fn with_stack(need: StackReq, body: impl FnOnce(&mut MemStack) -> Outcome) -> Outcome {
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
