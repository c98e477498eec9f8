//! One event in a block's life.

use std::backtrace::Backtrace;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::{Block, DataType, Source};

/// What happened to a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogStatus {
    /// It was allocated, adopted or mapped.
    Created,
    /// It was still alive when its workspace's scope closed.
    Escaped,
    /// Its last handle was dropped, or it became a `Vec` again.
    Destroyed,
}

impl fmt::Display for LogStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Created => "created",
            Self::Escaped => "escaped",
            Self::Destroyed => "destroyed",
        })
    }
}

/// An event in the life of a block, as an [`Instrumentation`](crate::Instrumentation) receives it.
#[derive(Clone, Debug)]
pub struct DataBufferLogEntry {
    id: u64,
    status: LogStatus,
    time: SystemTime,
    bytes: usize,
    dtype: Option<DataType>,
    source: Source,
    workspace: Option<Arc<str>>,
    location: &'static Location<'static>,
    backtrace: Option<Arc<Backtrace>>,
}

impl DataBufferLogEntry {
    #[track_caller]
    pub(super) fn new(
        block: &Block,
        dtype: Option<DataType>,
        backtrace: Option<Backtrace>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            status: LogStatus::Created,
            time: now(),
            bytes: block.len(),
            dtype,
            source: block.source(),
            workspace: block.cycle().map(|cycle| cycle.workspace.clone()),
            location: Location::caller(),
            backtrace: backtrace.map(Arc::new),
        }
    }

    pub(super) fn followed_by(&self, status: LogStatus) -> Self {
        Self { status, time: now(), ..self.clone() }
    }

    /// The block's number, which no other block of the process has.
    #[doc(alias = "getUniqueId")]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What happened.
    pub fn status(&self) -> LogStatus {
        self.status
    }

    /// When it happened. On `wasm32-unknown-unknown`, which has no clock, it is the epoch.
    pub fn time(&self) -> SystemTime {
        self.time
    }

    /// The bytes that were asked for.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The element type, unless the memory was allocated as an untyped [`Block`].
    pub fn dtype(&self) -> Option<DataType> {
        self.dtype
    }

    /// Where the memory came from.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The name of the workspace that the block was made in.
    pub fn workspace_id(&self) -> Option<&str> {
        self.workspace.as_deref()
    }

    /// The call that made the block.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// The stack when the block was made, if the instrumentation
    /// [wants it](crate::Instrumentation::wants_backtraces).
    #[doc(alias = "getStackTraceElements")]
    pub fn backtrace(&self) -> Option<&Backtrace> {
        self.backtrace.as_deref()
    }
}

impl fmt::Display for DataBufferLogEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block {} {}: {} bytes", self.id, self.status, self.bytes)?;
        if let Some(dtype) = self.dtype {
            write!(f, " of {dtype}")?;
        }
        if let Some(workspace) = &self.workspace {
            write!(f, " in workspace {workspace:?}")?;
        }
        write!(f, ", made at {}", self.location)
    }
}

fn now() -> SystemTime {
    let has_clock = !cfg!(all(target_family = "wasm", target_os = "unknown"));
    if has_clock { SystemTime::now() } else { SystemTime::UNIX_EPOCH }
}
