//! Holding a parser to memory in proportion to its input.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use nd4j_api::buffer::pool;

/// What a parser may use whatever its input, for buffers and the inflater's state.
const FIXED_BYTES: usize = 512 << 10;
/// What it may use for each byte. An empty blob is two bytes in a file, and over 100 in a vector that
/// doubles as it grows.
const BYTES_PER_BYTE: usize = 256;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// Counts what is asked for, whether or not the system grants it.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let before = LIVE.fetch_add(layout.size(), Relaxed);
        PEAK.fetch_max(before.saturating_add(layout.size()), Relaxed);
        // SAFETY: the caller makes the same promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller makes the same promises.
        unsafe { System.dealloc(start, layout) }
    }
}

/// What `parse` makes of `input`, if it accepts it. An error must at least be printable.
#[track_caller]
pub(crate) fn parsed<'a, T, E: ToString>(
    input: &'a [u8],
    parse: impl FnOnce(&'a [u8]) -> Result<T, E>,
) -> Option<T> {
    // A block that came from the pool would not be counted.
    pool::set_limit(0);
    let before = LIVE.load(Relaxed);
    PEAK.store(before, Relaxed);
    let result = parse(input);
    let used = PEAK.load(Relaxed) - before;
    let allowed = FIXED_BYTES + BYTES_PER_BYTE * input.len();
    assert!(used <= allowed, "parsing {} bytes took {used} bytes of memory", input.len());
    result.map_err(|error| error.to_string()).ok()
}
