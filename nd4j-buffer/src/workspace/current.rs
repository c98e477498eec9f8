//! Which workspace is current on this thread.
//!
//! Open scopes form a list of frames on the call stack. A scope is a closure, and no guard leaves the
//! crate, so frames always leave the list in the reverse of the order in which they joined it.

use std::cell::Cell;
use std::ptr;

use super::MemoryWorkspace;
use crate::pool::Fill;
use crate::{Block, Result};

struct Frame {
    workspace: *const MemoryWorkspace,
    /// The nearest frame further out that belongs to another workspace, or null.
    enclosing: *const Frame,
}

thread_local! {
    static CURRENT: Cell<*const Frame> = const { Cell::new(ptr::null()) };
}

/// Puts the earlier frame back when dropped.
#[must_use]
pub(crate) struct Switch(*const Frame);

impl Drop for Switch {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

fn with_frame<R>(f: impl FnOnce(&Frame) -> R) -> Option<R> {
    // SAFETY: a frame is reachable from `CURRENT` only during the call to `within` that holds it.
    unsafe { CURRENT.get().as_ref() }.map(f)
}

#[inline]
pub(crate) fn any_current() -> bool {
    !CURRENT.with(Cell::get).is_null()
}

/// Runs `f` with `workspace` current.
pub(super) fn within<R>(workspace: &MemoryWorkspace, f: impl FnOnce() -> R) -> R {
    if with_frame(|frame| ptr::eq(frame.workspace, workspace)) == Some(true) {
        return f();
    }
    let frame = Frame { workspace, enclosing: CURRENT.get() };
    let _switch = Switch(CURRENT.replace(&frame));
    f()
}

/// Makes no workspace current.
pub(crate) fn leave_all() -> Switch {
    Switch(CURRENT.replace(ptr::null()))
}

/// Makes the enclosing workspace current, or none if there is none.
pub(crate) fn leave_current() -> Switch {
    Switch(CURRENT.replace(with_frame(|frame| frame.enclosing).unwrap_or(ptr::null())))
}

/// A block from the current workspace, if there is one.
pub(crate) fn allocate(bytes: usize, fill: Fill) -> Option<Result<Block>> {
    // SAFETY: the call to `within` that holds the frame also borrows its workspace.
    with_frame(|frame| unsafe { &*frame.workspace }.allocate(bytes, fill))
}
