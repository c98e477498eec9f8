//! Forbidding the fallback to the host.

use std::cell::Cell;

thread_local! {
    static STRICT: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` in strict mode: on this thread, an operation that its backend declines fails with
/// [`Unsupported`](crate::ErrorKind::Unsupported) instead of running on the host.
///
/// Outside strict mode, each such fallback is a `tracing` event of the target `nd4j::fallback`.
/// [`use_host_memory!`](crate::use_host_memory) has an example.
pub fn strict<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            STRICT.set(self.0);
        }
    }
    let _restore = Restore(STRICT.replace(true));
    work()
}

pub(crate) fn is_strict() -> bool {
    STRICT.get()
}
