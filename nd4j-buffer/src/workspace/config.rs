//! How a workspace sizes its arena, and what it does when that is full.

/// When a workspace sizes its arena from what its cycles needed.
///
/// A cycle that allocates nothing, or ends in a panic, is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LearningPolicy {
    /// After the first cycle.
    #[default]
    FirstLoop,
    /// After this many cycles, from the greatest need among them.
    #[doc(alias = "cyclesBeforeInitialization")]
    OverTime(u32),
    /// Never: the arena keeps its initial size.
    None,
}

/// What becomes of a request that does not fit the arena.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpillPolicy {
    /// The pool serves it.
    #[default]
    External,
    /// The pool serves it and, unless learning is off, the arena grows when the cycle ends.
    Reallocate,
    /// It is an error. Only a workspace that starts with no arena may spill, up to its maximum size,
    /// while it learns.
    Fail,
}

/// The settings of a [`MemoryWorkspace`](crate::MemoryWorkspace).
///
/// Sizes are in bytes. A block takes its length rounded up to 64, and 64 more.
///
/// ```
/// use nd4j_buffer::{Buffer, MemoryWorkspace, SpillPolicy, WorkspaceConfiguration};
///
/// let fixed = WorkspaceConfiguration::default().initial_size(1024).spill(SpillPolicy::Fail);
/// MemoryWorkspace::with_configuration("fixed", fixed).scope(|| {
///     assert!(Buffer::<u8>::zeros(960).is_ok());
///     assert!(Buffer::<u8>::zeros(961).is_err());
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct WorkspaceConfiguration {
    pub(super) initial_size: usize,
    pub(super) max_size: usize,
    overallocation_percent: u32,
    pub(super) learning: LearningPolicy,
    pub(super) spill: SpillPolicy,
}

impl Default for WorkspaceConfiguration {
    fn default() -> Self {
        Self {
            initial_size: 0,
            max_size: 1 << 30,
            overallocation_percent: 30,
            learning: LearningPolicy::default(),
            spill: SpillPolicy::default(),
        }
    }
}

impl WorkspaceConfiguration {
    /// The arena's size until it has learnt one, and its least size after. The default is 0.
    #[doc(alias("initialSize", "minSize"))]
    pub fn initial_size(self, bytes: usize) -> Self {
        Self { initial_size: bytes, ..self }
    }

    /// The most that learning makes the arena. The default is 1 GiB.
    #[doc(alias = "maxSize")]
    pub fn max_size(self, bytes: usize) -> Self {
        Self { max_size: bytes, ..self }
    }

    /// The margin added to a learnt size. The default is 30.
    #[doc(alias("overallocationLimit", "policyAllocation"))]
    pub fn overallocation_percent(self, percent: u32) -> Self {
        Self { overallocation_percent: percent, ..self }
    }

    /// When the arena is sized. The default is [`LearningPolicy::FirstLoop`].
    #[doc(alias = "policyLearning")]
    pub fn learning(self, learning: LearningPolicy) -> Self {
        Self { learning, ..self }
    }

    /// What a full arena does. The default is [`SpillPolicy::External`].
    #[doc(alias = "policySpill")]
    pub fn spill(self, spill: SpillPolicy) -> Self {
        Self { spill, ..self }
    }

    /// How many cycles are watched before the arena is sized.
    pub(super) fn lessons(&self) -> u32 {
        match self.learning {
            LearningPolicy::FirstLoop => 1,
            LearningPolicy::OverTime(cycles) => cycles.max(1),
            LearningPolicy::None => 0,
        }
    }

    /// The arena for cycles that need `bytes`.
    pub(super) fn size_for(&self, bytes: usize) -> usize {
        let margin = bytes.saturating_mul(self.overallocation_percent as usize) / 100;
        bytes.saturating_add(margin).min(self.max_size).max(self.initial_size)
    }
}
