//! One generation of a workspace, kept alive by the blocks that were made in it.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::Block;
use crate::instrumentation::Record;

/// The workspace holds one reference while the scope is open, and each live block another.
pub(crate) struct Cycle {
    pub(crate) workspace: Arc<str>,
    pub(crate) generation: u64,
    pub(super) arena: Option<Block>,
    open: AtomicBool,
    /// The blocks that the instrumentation knows.
    watched: Mutex<Vec<Weak<Record>>>,
}

impl Cycle {
    pub(super) fn new(workspace: Arc<str>, generation: u64, arena: Option<Block>) -> Self {
        Self {
            workspace,
            generation,
            arena,
            open: AtomicBool::new(true),
            watched: Mutex::default(),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.open.load(Ordering::Relaxed)
    }

    /// The bytes of the arena from `offset` on.
    pub(super) fn free_after(&self, offset: usize) -> usize {
        self.arena.as_ref().map_or(0, |arena| arena.len() - offset)
    }

    /// The address of `offset` in the arena, if `bytes` fit there.
    pub(super) fn place(&self, offset: usize, bytes: usize) -> Option<NonNull<u8>> {
        let arena = self.arena.as_ref().filter(|_| bytes <= self.free_after(offset))?;
        NonNull::new(arena.as_ptr().wrapping_add(offset))
    }

    fn watched(&self) -> MutexGuard<'_, Vec<Weak<Record>>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn watch(&self, record: &Arc<Record>) {
        let mut watched = self.watched();
        if watched.len() == watched.capacity() {
            // Forgetting the dead keeps a long scope's list short, and the room keeps this rare.
            watched.retain(|record| record.strong_count() > 0);
            let alive = watched.len();
            watched.reserve(alive);
        }
        watched.push(Arc::downgrade(record));
    }

    /// Marks the scope closed while `blocks` are still alive, and reports them.
    pub(super) fn abandon(&self, blocks: usize) {
        self.open.store(false, Ordering::Relaxed);
        tracing::warn!(
            target: "nd4j_buffer",
            workspace = &*self.workspace,
            generation = self.generation,
            blocks,
            "buffers outlive their workspace's scope; detach or leverage them"
        );
        let watched = std::mem::take(&mut *self.watched());
        watched.iter().filter_map(Weak::upgrade).for_each(|record| record.escape());
    }
}
