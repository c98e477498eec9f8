//! Tests of what the whole process shares: the allocator, the pool and the instrumentation.

mod instrumentation;
mod pool;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The system's allocator, with accounts and a budget.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that the process holds.
static HELD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The bytes that this thread has ever asked for.
    static ASKED: Cell<usize> = const { Cell::new(0) };
    /// This thread is refused what would take `HELD` past this.
    static BUDGET: Cell<usize> = const { Cell::new(usize::MAX) };
}

// SAFETY: every request is passed on to the system unchanged, or refused.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if HELD.load(Relaxed).saturating_add(layout.size()) > BUDGET.get() {
            return std::ptr::null_mut();
        }
        HELD.fetch_add(layout.size(), Relaxed);
        ASKED.set(ASKED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(address, layout) }
    }
}

/// Runs `test` while no other runs, from an empty pool, on a thread whose exit is waited for.
fn alone(test: impl FnOnce() + Send + 'static) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    nd4j_buffer::set_instrumentation(None);
    nd4j_buffer::pool::set_limit(nd4j_buffer::pool::DEFAULT_LIMIT);
    nd4j_buffer::pool::trim();
    std::thread::spawn(test).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}
