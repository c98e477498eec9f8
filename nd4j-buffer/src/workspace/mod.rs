//! Scoped arenas for the temporaries of a loop.

mod config;
mod current;
mod cycle;

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

pub use self::config::{LearningPolicy, SpillPolicy, WorkspaceConfiguration};
pub(crate) use self::current::{allocate, any_current, leave_all, leave_current};
pub(crate) use self::cycle::Cycle;
use crate::pool::Fill;
use crate::{Block, Error, Result};

/// A named arena that serves every allocation which this thread makes within its [`scope`].
///
/// Each outermost scope is one *cycle*, with a generation of its own, and starts at the beginning
/// of the arena again. The arena learns its size from what the first cycle needed.
///
/// A buffer that outlives its scope stays valid: it keeps its arena, and the workspace takes
/// another. That wastes memory, so it is counted in [`stats`], logged as a `tracing` warning and
/// reported to the [`Instrumentation`](crate::Instrumentation). To keep a result, [`detach`] or
/// [`leverage`] it.
///
/// ```
/// use nd4j_buffer::prelude::*;
///
/// let workspace = MemoryWorkspace::new("step");
/// for step in 0..3 {
///     let kept = workspace.scope(|| {
///         let squares = Buffer::from_fn(100, |i| i as f64 * i as f64)?;
///         // The first cycle has no arena yet.
///         assert_eq!(squares.source(), if step == 0 { Source::Spill } else { Source::Workspace });
///         squares.detach()
///     })?;
///     assert_eq!((kept[9], kept.source()), (81.0, Source::Pool));
/// }
/// assert_eq!(workspace.stats().escaped_blocks, 0);
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
///
/// [`scope`]: Self::scope
/// [`stats`]: Self::stats
/// [`detach`]: crate::BufferStorage::detach
/// [`leverage`]: crate::BufferStorage::leverage
pub struct MemoryWorkspace {
    id: Arc<str>,
    configuration: WorkspaceConfiguration,
    state: RefCell<State>,
}

/// What a [`MemoryWorkspace`] has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WorkspaceStats {
    /// The bytes of the arena, which is allocated when it is first needed.
    pub size: usize,
    /// The arena that the most demanding cycle would have needed to avoid spilling.
    pub peak_demand: usize,
    /// The blocks that did not fit the arena.
    pub spilled_blocks: u64,
    /// The blocks that were still alive when their scope closed.
    pub escaped_blocks: u64,
}

#[derive(Default)]
struct State {
    /// How many scopes are open.
    depth: usize,
    generation: u64,
    /// How many more cycles to watch before sizing the arena.
    lessons_left: u32,
    /// The open cycle, from its first allocation on.
    cycle: Option<Arc<Cycle>>,
    /// The arena, between cycles.
    spare: Option<Block>,
    /// The arena's bytes that have been handed out.
    used: usize,
    /// What `used` would be in an endless arena.
    demand: usize,
    stats: WorkspaceStats,
}

impl MemoryWorkspace {
    /// A workspace with the default [`WorkspaceConfiguration`]. It allocates no arena yet.
    pub fn new(id: &str) -> Self {
        Self::with_configuration(id, WorkspaceConfiguration::default())
    }

    /// A workspace with the given settings. It allocates no arena yet.
    pub fn with_configuration(id: &str, configuration: WorkspaceConfiguration) -> Self {
        let stats = WorkspaceStats { size: configuration.initial_size, ..Default::default() };
        let state = State { lessons_left: configuration.lessons(), stats, ..State::default() };
        Self { id: id.into(), configuration, state: RefCell::new(state) }
    }

    /// Runs `f` with this workspace current on this thread, then restores the earlier one, even if
    /// `f` panics. Entering a workspace that is already open continues its cycle.
    #[doc(alias("notifyScopeEntered", "notifyScopeLeft", "getAndActivateWorkspace"))]
    pub fn scope<R>(&self, f: impl FnOnce() -> R) -> R {
        let _open = Open::new(self);
        current::within(self, f)
    }

    /// Runs `f` with no workspace current, so that it allocates from the pool.
    #[doc(alias = "scopeOutOfWorkspaces")]
    pub fn outside<R>(f: impl FnOnce() -> R) -> R {
        let _outside = leave_all();
        f()
    }

    /// The name that was given.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether a scope is open.
    #[doc(alias = "isScopeActive")]
    pub fn is_open(&self) -> bool {
        self.state.borrow().depth > 0
    }

    /// How many cycles have begun.
    #[doc(alias = "getGenerationId")]
    pub fn generation_id(&self) -> u64 {
        self.state.borrow().generation
    }

    /// The arena's size, and counts of what did not go to plan.
    pub fn stats(&self) -> WorkspaceStats {
        self.state.borrow().stats
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Block> {
        let state = &mut *self.state.borrow_mut();
        let need = bytes.div_ceil(Block::ALIGN).saturating_add(1).saturating_mul(Block::ALIGN);
        let may_fail = self.configuration.spill == SpillPolicy::Fail;
        let cycle = match &mut state.cycle {
            Some(cycle) => cycle,
            unstarted => {
                let size = state.stats.size;
                let arena = match state.spare.take().filter(|arena| arena.len() == size) {
                    None if size > 0 && may_fail => Some(Block::pooled(size, Fill::Uninit)?),
                    // Without an arena every request spills, and may still succeed.
                    None if size > 0 => Block::pooled(size, Fill::Uninit).ok(),
                    spare => spare,
                };
                unstarted.insert(Cycle::new(self.id.clone(), state.generation, arena).into())
            }
        };
        if Arc::strong_count(cycle) == 1 {
            // No block is alive, so the arena is free again. This orders us after their last use.
            fence(Ordering::Acquire);
            (state.used, state.demand) = (0, 0);
        }
        let demand = state.demand.saturating_add(need);
        let place = cycle.place(state.used, need);
        if place.is_none() && may_fail {
            let measuring = state.lessons_left > 0 && state.stats.size == 0;
            let free = match measuring {
                true => self.configuration.max_size - state.demand,
                false => cycle.free_after(state.used),
            };
            if need > free {
                return Err(Error::WorkspaceFull { id: self.id().into(), bytes: need, free });
            }
        }
        // SAFETY: `used` is a multiple of the alignment, and no live block lies beyond it.
        let block = unsafe { Block::attached(cycle, place, bytes, fill)? };
        match place {
            Some(_) => state.used += need,
            None => state.stats.spilled_blocks += 1,
        }
        state.demand = demand;
        state.stats.peak_demand = state.stats.peak_demand.max(demand);
        Ok(block)
    }

    /// Sizes the arena, if the cycle that has just ended calls for it.
    fn learn(&self, state: &mut State) {
        let WorkspaceConfiguration { learning, spill, .. } = self.configuration;
        let regrows = spill == SpillPolicy::Reallocate && learning != LearningPolicy::None;
        let resize = match state.lessons_left {
            0 => regrows && state.stats.peak_demand > state.stats.size,
            left => left == 1,
        };
        state.lessons_left = state.lessons_left.saturating_sub(1);
        if resize {
            state.stats.size = self.configuration.size_for(state.stats.peak_demand);
        }
    }
}

/// An open scope. Dropping the outermost ends the cycle.
struct Open<'a>(&'a MemoryWorkspace);

impl<'a> Open<'a> {
    fn new(workspace: &'a MemoryWorkspace) -> Self {
        let mut state = workspace.state.borrow_mut();
        state.generation += u64::from(state.depth == 0);
        state.depth += 1;
        Self(workspace)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.borrow_mut();
        state.depth -= 1;
        let outermost = state.depth == 0;
        let Some(cycle) = state.cycle.take_if(|_| outermost) else { return };
        if state.stats.peak_demand > 0 && !std::thread::panicking() {
            self.0.learn(&mut state);
        }
        match Arc::try_unwrap(cycle) {
            Ok(cycle) => state.spare = cycle.arena,
            Err(cycle) => {
                let escaped = Arc::strong_count(&cycle) - 1;
                state.stats.escaped_blocks += escaped as u64;
                // Reporting runs other people's code, which may use this workspace.
                drop(state);
                cycle.abandon(escaped);
            }
        }
    }
}

impl fmt::Debug for MemoryWorkspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryWorkspace")
            .field("id", &self.id)
            .field("generation", &self.generation_id())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}
