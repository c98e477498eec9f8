//! Each thread's own free lists of small blocks, which need no lock.

use std::cell::Cell;
use std::ptr::NonNull;

use super::chunk::{Chunk, Stack};
use super::class::{TINY, capacity_of, class_of};
use crate::block::Header;

/// The largest block that a thread keeps. Beyond it a lock costs little beside filling the block.
const LARGEST: usize = 32 << 10;
const LISTS: usize = class_of(LARGEST) + 1;

/// Whether threads keep blocks of `class`.
pub(super) fn serves(class: usize) -> bool {
    class < LISTS
}

/// How many blocks of `class` a thread keeps.
fn depth(class: usize) -> usize {
    (LARGEST / capacity_of(class).max(1)).clamp(4, 32)
}

struct List {
    idle: Cell<Stack>,
    /// How many more chunks fit. It is 0 until [`Owner`] exists and again once it is gone, so
    /// nothing is ever left where no destructor will find it.
    room: Cell<usize>,
}

/// Opens the thread's lists when it is made, and hands them to the shared pool at thread exit.
struct Owner;

thread_local! {
    static CACHE: [List; LISTS] =
        const { [const { List { idle: Cell::new(Stack::EMPTY), room: Cell::new(0) } }; LISTS] };
    static OWNER: Owner = {
        reset(depth, super::give_shared);
        Owner
    };
}

impl Drop for Owner {
    fn drop(&mut self) {
        reset(|_| 0, super::give_shared);
    }
}

/// Empties every list into `sink`, and gives it the room that `room` says.
fn reset(room: fn(usize) -> usize, sink: fn(Chunk)) {
    CACHE.with(|lists| {
        for (class, list) in lists.iter().enumerate() {
            list.room.set(room(class));
            list.idle.take().drain().for_each(sink);
        }
    });
}

/// The inlined part of allocation.
#[inline]
pub(crate) fn take_tiny(bytes: usize) -> Option<Chunk> {
    if bytes <= TINY { take(class_of(bytes)) } else { None }
}

#[inline]
pub(super) fn take(class: usize) -> Option<Chunk> {
    CACHE.with(|lists| {
        let list = lists.get(class)?;
        let mut idle = list.idle.take();
        let chunk = idle.pop();
        list.idle.set(idle);
        chunk.inspect(|_| list.room.set(list.room.get() + 1))
    })
}

/// Keeps a block for this thread, if it is of a small class whose list has room.
///
/// # Safety
/// `header` is exclusive, and if this returns `true` the caller does not use it again.
#[inline]
pub(crate) unsafe fn try_keep(header: NonNull<Header>) -> bool {
    // SAFETY: the caller's handle keeps the header alive.
    let class = unsafe { header.as_ref() }.list;
    CACHE.with(|lists| match lists.get(class) {
        Some(list) if list.room.get() > 0 => {
            list.room.set(list.room.get() - 1);
            let mut idle = list.idle.take();
            // SAFETY: only a pool's header names a list, and an exclusive one has its first state.
            idle.push(unsafe { Chunk::from_raw(header) });
            list.idle.set(idle);
            true
        }
        _ => false,
    })
}

/// Keeps `chunk` for this thread, opening its lists if need be, or else hands it back.
pub(super) fn keep(mut chunk: Chunk) -> Option<Chunk> {
    if !serves(chunk.header().list) || OWNER.try_with(|_| ()).is_err() {
        return Some(chunk);
    }
    let header = chunk.into_raw();
    // SAFETY: the header is a chunk's, and becomes that chunk again only if it was not kept.
    unsafe { (!try_keep(header)).then(|| Chunk::from_raw(header)) }
}

/// Gives this thread's idle blocks back to the system.
pub(super) fn trim() {
    if OWNER.try_with(|_| ()).is_ok() {
        reset(depth, Chunk::free);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_no_more_than_the_documented_bytes() {
        let chunk_bytes = |class| capacity_of(class) + 2 * size_of::<Header>();
        let most: usize = (0..LISTS).map(|class| depth(class) * chunk_bytes(class)).sum();
        assert!(most <= 3 << 19, "{most} bytes");
    }
}
