//! Allocations from the system, each a header followed by a payload.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::class::{capacity_of, class_of};
use crate::Block;
use crate::block::{Header, Home};

/// The class of a block that no free list takes.
pub(crate) const UNLISTED: usize = usize::MAX;

const HUGE_PAGE: usize = 2 << 20;

/// Large blocks start at these offsets into a huge page, in turn. Streams whose addresses agree modulo
/// 4096 hinder each other: adding two arrays of 10⁷ `f64` into a third took 3 to 9% less time so.
const STAGGER: [usize; 4] = [0, 1088, 2176, 3264];

/// What a new payload holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    Uninit,
    Zero,
}

/// An allocation that no [`Block`] refers to.
///
/// It has no destructor, so that a thread's lists need none and cost no test of their state.
#[must_use]
pub(crate) struct Chunk(NonNull<Header>);

// SAFETY: a chunk is the sole owner of plain memory.
unsafe impl Send for Chunk {}

/// The layout to ask for, and the alignment that is made within it.
///
/// We align by hand because the system's aligned allocation cannot give lazily zeroed pages.
fn layout(capacity: usize) -> Option<(Layout, usize)> {
    let (align, stagger) =
        if capacity >= HUGE_PAGE { (HUGE_PAGE, STAGGER[3]) } else { (Block::ALIGN, 0) };
    let size = capacity.checked_add(size_of::<Header>() + align - 1 + stagger)?;
    Some((Layout::from_size_align(size, 1).ok()?, align))
}

impl Chunk {
    pub(super) fn allocate(capacity: usize, fill: Fill) -> Option<Chunk> {
        let (layout, align) = layout(capacity)?;
        // SAFETY: the layout has room for a header, so its size is not zero.
        let base = NonNull::new(unsafe {
            match fill {
                Fill::Uninit => alloc::alloc(layout),
                Fill::Zero => alloc::alloc_zeroed(layout),
            }
        })?;
        let mut padding = base.addr().get().wrapping_neg() % align;
        if align == HUGE_PAGE {
            static TURN: AtomicUsize = AtomicUsize::new(0);
            let stagger = STAGGER[TURN.fetch_add(1, Ordering::Relaxed) % STAGGER.len()];
            let page = base.as_ptr().wrapping_add(padding);
            advise_huge_pages(page, stagger + size_of::<Header>() + capacity);
            padding += stagger;
        }
        // SAFETY: the layout has room for this padding, a header and the payload.
        let mut chunk = unsafe {
            let header = base.add(padding).cast::<Header>();
            let home = Home::Pool { padding: padding as u32, capacity };
            header.write(Header::new(header.add(1).as_ptr().cast(), 0, home));
            Chunk(header)
        };
        chunk.relist();
        Some(chunk)
    }

    /// Gives the memory back to the system.
    pub(super) fn free(mut self) {
        let (padding, capacity) = self.extent();
        let (layout, _) = layout(capacity).expect("the chunk was allocated with this layout");
        // SAFETY: this is the start and the layout of the allocation, which we own and never read again.
        unsafe {
            let base = self.0.cast::<u8>().sub(padding).as_ptr();
            discard_pages(base, layout.size());
            alloc::dealloc(base, layout);
        }
    }

    /// # Safety
    /// `header` came from [`into_raw`](Self::into_raw), has no handle left, and has the state
    /// that it had then.
    #[inline]
    pub(crate) unsafe fn from_raw(header: NonNull<Header>) -> Chunk {
        Chunk(header)
    }

    #[inline]
    pub(crate) fn into_raw(self) -> NonNull<Header> {
        self.0
    }

    #[inline]
    pub(crate) fn header(&mut self) -> &mut Header {
        // SAFETY: a chunk owns its header.
        unsafe { self.0.as_mut() }
    }

    fn extent(&mut self) -> (usize, usize) {
        match self.header().home {
            Home::Pool { padding, capacity } => (padding as usize, capacity),
            _ => unreachable!("a chunk's home is the pool"),
        }
    }

    /// Notes the chunk's class in its header.
    pub(super) fn relist(&mut self) {
        let (_, capacity) = self.extent();
        let class = class_of(capacity);
        self.header().list = if capacity_of(class) == capacity { class } else { UNLISTED };
    }

    /// Where a sanitizer watches, lets only the first `bytes` of the payload be touched.
    #[inline(always)]
    pub(crate) fn confine(&mut self, bytes: usize) {
        if cfg!(nd4j_asan) {
            let (start, (_, capacity)) = (self.0.as_ptr().wrapping_add(1).cast(), self.extent());
            super::poison::beyond(start, bytes.min(capacity), capacity);
        }
    }

    /// Zeroes the first `bytes` of the payload.
    pub(super) fn zero(&mut self, bytes: usize) {
        assert!(bytes <= self.extent().1);
        // SAFETY: the payload follows the header, and holds at least `bytes`.
        unsafe { self.0.add(1).cast::<u8>().write_bytes(0, bytes) }
    }
}

/// A stack of chunks, linked through their headers.
#[derive(Default)]
pub(super) struct Stack(Option<Chunk>);

impl Stack {
    pub(super) const EMPTY: Stack = Stack(None);

    #[inline]
    pub(super) fn push(&mut self, mut chunk: Chunk) {
        chunk.confine(0);
        chunk.header().next = self.0.take();
        self.0 = Some(chunk);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Chunk> {
        let mut chunk = self.0.take()?;
        self.0 = chunk.header().next.take();
        chunk.confine(usize::MAX);
        Some(chunk)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn drain(mut self) -> impl Iterator<Item = Chunk> {
        std::iter::from_fn(move || self.pop())
    }
}

#[cfg(all(target_os = "linux", not(miri)))]
fn advise_huge_pages(start: *mut u8, bytes: usize) {
    // SAFETY: this advice changes no byte. A kernel that refuses it leaves small pages, which work.
    unsafe { libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise_huge_pages(_start: *mut u8, _bytes: usize) {}

/// Tells the kernel that the whole pages in a range are unused. `malloc` would keep them resident in
/// each thread's arena: in the soak run, that tripled the memory in use.
///
/// # Safety
/// The range is the caller's own, and its contents are not needed.
#[cfg(all(target_os = "linux", not(miri)))]
unsafe fn discard_pages(start: *mut u8, bytes: usize) {
    /// A multiple of every usual page size.
    const PAGE: usize = 64 << 10;
    let skipped = start.addr().wrapping_neg() % PAGE;
    let whole = bytes.saturating_sub(skipped) / PAGE * PAGE;
    if whole > 0 {
        // SAFETY: these pages lie within the range.
        unsafe { libc::madvise(start.add(skipped).cast(), whole, libc::MADV_DONTNEED) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
unsafe fn discard_pages(_start: *mut u8, _bytes: usize) {}
