//! The pool that recycles freed memory.
//!
//! Touching fresh pages costs more than most arithmetic on them, so a freed block waits here for
//! the next request of about its size. The pool that all threads share holds at most [`limit`]
//! bytes, and less while sizes keep changing; the sizes that have gone unused longest return to the
//! system first. Besides this, each thread keeps at most 1.5 MiB in blocks of up to 32 KiB, and hands them over when it exits.
//!
//! ```
//! use nd4j_buffer::{Buffer, pool};
//!
//! drop(Buffer::<f64>::zeros(1 << 20)?);
//! assert!(pool::idle_bytes() >= 8 << 20);
//! pool::trim();
//! assert_eq!(pool::idle_bytes(), 0);
//! # Ok::<(), nd4j_buffer::Error>(())
//! ```

mod allowance;
pub(crate) mod cache;
mod chunk;
mod class;
mod demand;
#[cfg(all(unix, not(miri)))]
mod fork;
mod poison;

use std::sync::{Mutex, MutexGuard, PoisonError};

use self::chunk::Stack;
pub(crate) use self::chunk::{Chunk, Fill, UNLISTED};
use self::class::{CLASSES, capacity_of, class_of};
use self::demand::Demand;
use crate::block::Header;
use crate::{Error, Result};

/// The [`limit`] until [`set_limit`] is called: 1 GiB. On Linux it is less if that would be over a
/// quarter of the memory that the process may use, by its control group or its `ulimit`.
pub const DEFAULT_LIMIT: usize = 1 << 30;

/// The most bytes that the shared pool keeps idle. Memory in use does not count.
pub fn limit() -> usize {
    shared().limit()
}

/// Sets the [`limit`], and frees at once what exceeds it.
pub fn set_limit(bytes: usize) {
    let mut pool = shared();
    pool.limit = Some(bytes);
    shrink(pool, bytes);
}

/// The bytes that the shared pool holds for reuse.
pub fn idle_bytes() -> usize {
    shared().idle_bytes
}

/// Frees every idle block of the shared pool and of the calling thread.
pub fn trim() {
    cache::trim();
    let mut pool = shared();
    pool.demand.forget();
    shrink(pool, 0);
}

/// An empty `Vec` with room for `len` values. Where `Vec::with_capacity` would abort the process, this
/// calls [`trim`] and tries again.
///
/// ```
/// use nd4j_buffer::pool;
///
/// assert!(pool::vec_with_capacity::<f64>(1000)?.capacity() >= 1000);
/// assert!(pool::vec_with_capacity::<f64>(usize::MAX).is_err());
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
///
/// # Errors
/// If the memory still cannot be had.
pub fn vec_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    let reserved = vec.try_reserve_exact(len).or_else(|_| {
        trim();
        vec.try_reserve_exact(len)
    });
    reserved.map(|()| vec).map_err(|_| Error::out_of_memory(len.saturating_mul(size_of::<T>())))
}

struct Shelf {
    idle: Stack,
    last_used: u64,
}

struct Shared {
    shelves: [Shelf; CLASSES],
    idle_bytes: usize,
    limit: Option<usize>,
    clock: u64,
    demand: Demand,
}

fn shared() -> MutexGuard<'static, Shared> {
    static SHARED: Mutex<Shared> = Mutex::new(Shared {
        shelves: [const { Shelf { idle: Stack::EMPTY, last_used: 0 } }; CLASSES],
        idle_bytes: 0,
        limit: None,
        clock: 0,
        demand: Demand::NONE,
    });
    #[cfg(all(unix, not(miri)))]
    fork::prepare();
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What an idle block of `class` counts towards the limit.
fn footprint(class: usize) -> usize {
    capacity_of(class) + size_of::<Header>()
}

impl Shared {
    fn limit(&mut self) -> usize {
        *self.limit.get_or_insert_with(|| DEFAULT_LIMIT.min(allowance::bytes() / 4))
    }

    fn pop(&mut self, class: usize) -> Option<Chunk> {
        let chunk = self.shelves[class].idle.pop()?;
        self.idle_bytes -= footprint(class);
        Some(chunk)
    }

    fn stalest_class(&self) -> Option<usize> {
        (0..CLASSES)
            .filter(|&class| !self.shelves[class].idle.is_empty())
            .min_by_key(|&class| self.shelves[class].last_used)
    }
}

/// Frees blocks until at most `bytes` are idle, calling the system only once the lock is released.
fn shrink(mut pool: MutexGuard<'_, Shared>, bytes: usize) {
    let mut evicted = Stack::EMPTY;
    while pool.idle_bytes > bytes
        && let Some(class) = pool.stalest_class()
    {
        while pool.idle_bytes > bytes
            && let Some(chunk) = pool.pop(class)
        {
            pool.demand.evict(class);
            evicted.push(chunk);
        }
    }
    drop(pool);
    evicted.drain().for_each(Chunk::free);
}

/// A chunk that holds at least `bytes`.
pub(crate) fn take(bytes: usize, fill: Fill) -> Result<Chunk> {
    if bytes > isize::MAX as usize {
        return Err(Error::out_of_memory(bytes));
    }
    let class = class_of(bytes);
    if let Some(mut chunk) = cache::take(class).or_else(|| take_shared(class, bytes)) {
        if fill == Fill::Zero {
            chunk.zero(bytes);
        }
        return Ok(chunk);
    }
    // Rounding up serves only reuse, so a block too large to keep is spared it.
    let reusable = cache::serves(class) || footprint(class) <= limit();
    let capacity = if reusable { capacity_of(class) } else { bytes };
    let chunk = Chunk::allocate(capacity, fill).or_else(|| {
        trim();
        Chunk::allocate(bytes, fill)
    });
    let mut chunk = chunk.ok_or(Error::out_of_memory(bytes))?;
    shared().demand.lend(chunk.header().list);
    Ok(chunk)
}

/// An idle chunk. Where there is none, this makes room for a new one.
fn take_shared(class: usize, bytes: usize) -> Option<Chunk> {
    let mut pool = shared();
    let chunk = pool.pop(class);
    if chunk.is_some() {
        pool.demand.lend(class);
    } else if !cache::serves(class) {
        let room = pool.demand.miss(class, bytes);
        shrink(pool, room);
    }
    chunk
}

/// Takes a chunk back.
pub(crate) fn give(mut chunk: Chunk) {
    chunk.relist();
    if let Some(chunk) = cache::keep(chunk) {
        give_shared(chunk);
    }
}

fn give_shared(mut chunk: Chunk) {
    let class = chunk.header().list;
    let mut pool = shared();
    pool.demand.take_back(class);
    let limit = pool.limit();
    if class == UNLISTED || footprint(class) > limit {
        drop(pool);
        return chunk.free();
    }
    pool.clock += 1;
    pool.shelves[class].last_used = pool.clock;
    pool.shelves[class].idle.push(chunk);
    pool.idle_bytes += footprint(class);
    shrink(pool, limit);
}
