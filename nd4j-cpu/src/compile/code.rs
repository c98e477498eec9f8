//! Executable memory, and the calling of the loops in it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[cfg(target_arch = "x86_64")]
use memmap2::{Mmap, MmapMut};

/// The most pages of code in the process. Each program has a mapping of its own, and Linux allows 65,530.
const MOST_PAGES: usize = 4096;
const PAGE: usize = 4096;

static PAGES: AtomicUsize = AtomicUsize::new(0);

/// Where an operand of a loop is.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Cursor {
    pub ptr: *mut u8,
    /// The bytes from one row to the next.
    pub pitch: isize,
}

/// One of the loops in some [`Code`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub(super) start: usize,
}

/// Loops in memory that can run, and can never again be written.
pub(crate) struct Code {
    #[cfg(target_arch = "x86_64")]
    memory: Mmap,
    _pages: Pages,
    /// The bytes of working memory that a loop needs: a whole number of cache lines.
    pub frame: usize,
}

/// A share of [`MOST_PAGES`].
struct Pages(usize);

impl Pages {
    fn reserve(count: usize) -> Option<Self> {
        let add = |used: usize| Some(used + count).filter(|&total| total <= MOST_PAGES);
        PAGES.fetch_update(Relaxed, Relaxed, add).ok().map(|_| Self(count))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        PAGES.fetch_sub(self.0, Relaxed);
    }
}

impl Code {
    pub(super) fn new(bytes: &[u8], frame: usize) -> Option<Self> {
        Some(Self {
            _pages: Pages::reserve(bytes.len().div_ceil(PAGE))?,
            #[cfg(target_arch = "x86_64")]
            memory: {
                let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
                memory.copy_from_slice(bytes);
                memory.make_exec().ok()?
            },
            frame,
        })
    }

    /// Runs a loop over `height` rows of `width` elements, at least one.
    ///
    /// # Safety
    /// The loop is this code's. `cursors` holds one for each operand of its body, and follows
    /// [`frame`](Self::frame) bytes that start on a cache line; the loop may overwrite both. Each operand
    /// is valid for its type over all those rows, in which it has one element unless its pace is
    /// `Element`. One that is written is the very elements of one that is read, or is apart from all.
    #[inline(always)]
    pub(crate) unsafe fn run(&self, it: Loop, cursors: *mut Cursor, width: usize, height: usize) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the encoder put a function of this type there, for a level that the machine has.
        unsafe {
            type Function = unsafe extern "sysv64" fn(*mut Cursor, usize, usize);
            let start = self.memory.as_ptr().add(it.start);
            std::mem::transmute::<*const u8, Function>(start)(cursors, width, height);
        }
    }
}
