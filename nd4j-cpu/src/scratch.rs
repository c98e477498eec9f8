//! Working memory, kept by each thread from one operation to the next.

use std::cell::RefCell;
use std::mem::MaybeUninit;

use nd4j_api::buffer::pool;

#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Requests up to this many lines are met from the stack, so small operations never allocate.
const STACK_LINES: usize = 64;

thread_local! {
    /// Empty vectors, kept for their capacity. There are several because uses nest.
    static SPARE: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `body` room for `len` elements, uninitialised and aligned to a cache line.
#[inline]
pub(crate) fn with_scratch<T>(len: usize, body: impl FnOnce(*mut T)) {
    let lines = len.saturating_mul(size_of::<T>()).div_ceil(size_of::<CacheLine>());
    let mut stack = MaybeUninit::<[CacheLine; STACK_LINES]>::uninit();
    let mut heap = (lines > STACK_LINES).then(|| take(lines));
    body(heap.as_mut().map_or(stack.as_mut_ptr().cast(), |heap| heap.as_mut_ptr().cast()));
    if let Some(heap) = heap {
        // This fails only while the thread is ending, when the memory may as well be freed.
        _ = SPARE.try_with(|spare| spare.borrow_mut().push(heap));
    }
}

fn take(lines: usize) -> Vec<CacheLine> {
    let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
    let spare = spare.filter(|spare| spare.capacity() >= lines);
    spare.map_or_else(|| pool::vec_with_capacity(lines), Ok).expect("there is working memory")
}
