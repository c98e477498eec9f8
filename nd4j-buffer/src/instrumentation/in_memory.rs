//! Instrumentation that keeps accounts.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{DataBufferLogEntry, Instrumentation, LogStatus};

/// Knows which blocks are alive, where they were made, and how many bytes they hold.
///
/// ```
/// use std::sync::Arc;
///
/// use nd4j_buffer::{Buffer, InMemoryInstrumentation, set_instrumentation};
///
/// let log = Arc::new(InMemoryInstrumentation::new());
/// set_instrumentation(Some(log.clone()));
/// let kept = Buffer::<f32>::zeros(10)?;
/// drop(Buffer::<f64>::zeros(100)?);
/// set_instrumentation(None);
///
/// assert_eq!((log.live_bytes(), log.peak_bytes()), (40, 840));
/// assert_eq!(log.still_alive()[0].location().file(), file!());
/// # Ok::<(), nd4j_buffer::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct InMemoryInstrumentation {
    backtraces: bool,
    accounts: Mutex<Accounts>,
}

#[derive(Debug, Default)]
struct Accounts {
    alive: BTreeMap<u64, DataBufferLogEntry>,
    destroyed: VecDeque<DataBufferLogEntry>,
    live_bytes: usize,
    peak_bytes: usize,
}

impl InMemoryInstrumentation {
    /// How many destroyed blocks are remembered.
    pub const HISTORY: usize = 1024;

    /// Empty accounts, which note the call that makes each block.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empty accounts, which note the whole stack that makes each block.
    pub fn with_backtraces() -> Self {
        Self { backtraces: true, ..Self::default() }
    }

    fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The latest entry of each live block, oldest block first.
    #[doc(alias = "getStillAlive")]
    pub fn still_alive(&self) -> Vec<DataBufferLogEntry> {
        self.accounts().alive.values().cloned().collect()
    }

    /// The live blocks that have outlived their workspace's scope.
    pub fn escaped(&self) -> Vec<DataBufferLogEntry> {
        let mut entries = self.still_alive();
        entries.retain(|entry| entry.status() == LogStatus::Escaped);
        entries
    }

    /// The last [`HISTORY`](Self::HISTORY) blocks to be destroyed, in that order.
    #[doc(alias = "getDestroyed")]
    pub fn destroyed(&self) -> Vec<DataBufferLogEntry> {
        self.accounts().destroyed.iter().cloned().collect()
    }

    /// Whether block `id` has been destroyed, or `None` if it is neither alive nor remembered.
    #[doc(alias = "isDestroyed")]
    pub fn is_destroyed(&self, id: u64) -> Option<bool> {
        let accounts = self.accounts();
        if accounts.alive.contains_key(&id) {
            return Some(false);
        }
        accounts.destroyed.iter().any(|entry| entry.id() == id).then_some(true)
    }

    /// The bytes of the live blocks.
    pub fn live_bytes(&self) -> usize {
        self.accounts().live_bytes
    }

    /// The most that [`live_bytes`](Self::live_bytes) has been.
    pub fn peak_bytes(&self) -> usize {
        self.accounts().peak_bytes
    }

    /// Starts the peak again from the bytes that are live now.
    pub fn reset_peak(&self) {
        let mut accounts = self.accounts();
        accounts.peak_bytes = accounts.live_bytes;
    }
}

impl Instrumentation for InMemoryInstrumentation {
    fn log(&self, entry: &DataBufferLogEntry) {
        let accounts = &mut *self.accounts();
        if entry.status() == LogStatus::Destroyed {
            accounts.live_bytes -= accounts.alive.remove(&entry.id()).map_or(0, |was| was.bytes());
            if accounts.destroyed.len() == Self::HISTORY {
                accounts.destroyed.pop_front();
            }
            accounts.destroyed.push_back(entry.clone());
        } else if accounts.alive.insert(entry.id(), entry.clone()).is_none() {
            accounts.live_bytes += entry.bytes();
            accounts.peak_bytes = accounts.peak_bytes.max(accounts.live_bytes);
        }
    }

    fn wants_backtraces(&self) -> bool {
        self.backtraces
    }
}
