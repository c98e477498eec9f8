//! Watching blocks come and go.

mod entry;
mod in_memory;

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

pub use self::entry::{DataBufferLogEntry, LogStatus};
pub use self::in_memory::InMemoryInstrumentation;
use crate::{Block, DataType};

/// Receives an entry whenever a block is made, outlives its workspace's scope, or is freed.
///
/// Install one with [`set_instrumentation`]. Any `Fn(&DataBufferLogEntry)` will do, and
/// [`InMemoryInstrumentation`] keeps accounts.
pub trait Instrumentation: Send + Sync {
    /// Takes note of an event, on the thread where it happened. Blocks that this method makes are
    /// not reported.
    fn log(&self, entry: &DataBufferLogEntry);

    /// Whether entries should carry a [`backtrace`](DataBufferLogEntry::backtrace), which makes
    /// every allocation walk the stack.
    fn wants_backtraces(&self) -> bool {
        false
    }
}

impl<F: Fn(&DataBufferLogEntry) + Send + Sync> Instrumentation for F {
    fn log(&self, entry: &DataBufferLogEntry) {
        self(entry);
    }
}

static INSTALLED: RwLock<Option<Arc<dyn Instrumentation>>> = RwLock::new(None);
/// Whether `INSTALLED` holds something; all that allocation reads while it does not.
static ON: AtomicBool = AtomicBool::new(false);

thread_local! {
    static LOGGING: Cell<bool> = const { Cell::new(false) };
}

/// Installs the process's instrumentation, or turns it off, and returns the one that it replaces.
///
/// While one is installed, each entry is also a `tracing` event with the target `nd4j_buffer`, at
/// the trace level. A block reports for its whole life to the instrumentation that saw it made.
pub fn set_instrumentation(
    instrumentation: Option<Arc<dyn Instrumentation>>,
) -> Option<Arc<dyn Instrumentation>> {
    let mut installed = INSTALLED.write().unwrap_or_else(PoisonError::into_inner);
    ON.store(instrumentation.is_some(), Ordering::Relaxed);
    std::mem::replace(&mut installed, instrumentation)
}

#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Ordering::Relaxed)
}

/// A live block's entry. Dropping it logs the block's destruction.
pub(crate) struct Record {
    entry: DataBufferLogEntry,
    sink: Arc<dyn Instrumentation>,
}

impl Record {
    /// Logs the making of `block`.
    #[track_caller]
    pub(crate) fn open(block: &Block, dtype: Option<DataType>) -> Option<Arc<Record>> {
        if LOGGING.get() {
            return None;
        }
        let sink = INSTALLED.read().unwrap_or_else(PoisonError::into_inner).clone()?;
        let backtrace = sink.wants_backtraces().then(Backtrace::force_capture);
        let entry = DataBufferLogEntry::new(block, dtype, backtrace);
        log(&*sink, &entry);
        Some(Arc::new(Record { entry, sink }))
    }

    pub(crate) fn escape(&self) {
        log(&*self.sink, &self.entry.followed_by(LogStatus::Escaped));
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        log(&*self.sink, &self.entry.followed_by(LogStatus::Destroyed));
    }
}

fn log(sink: &dyn Instrumentation, entry: &DataBufferLogEntry) {
    struct Logging(bool);

    impl Drop for Logging {
        fn drop(&mut self) {
            LOGGING.set(self.0);
        }
    }

    let _logging = Logging(LOGGING.replace(true));
    tracing::trace!(
        target: "nd4j_buffer",
        id = entry.id(),
        bytes = entry.bytes(),
        dtype = entry.dtype().map(DataType::name),
        source = ?entry.source(),
        workspace = entry.workspace_id(),
        location = %entry.location(),
        "block {}",
        entry.status()
    );
    sink.log(entry);
}
