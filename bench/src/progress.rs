//! The status line.

use std::io::{IsTerminal, stderr};

/// Runs `work`, showing on a terminal that it is step `index` of `count`.
pub(crate) fn during<R>(index: usize, count: usize, name: &str, work: impl FnOnce() -> R) -> R {
    let show = |text: &str| {
        if stderr().is_terminal() {
            eprint!("\r\x1b[K{text}");
        }
    };
    show(&format!("[{}/{count}] {name}", index + 1));
    let result = work();
    show("");
    result
}
