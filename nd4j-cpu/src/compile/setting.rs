//! Turning compiled loops off.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_ON: LazyLock<AtomicBool> = LazyLock::new(|| {
    let given = std::env::var_os("ND4J_COMPILED_LOOPS");
    let is = |word: &str| given.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(word));
    let is_off = is("off") || is("0");
    let is_known = is_off || is("on") || is("1") || given.is_none();
    assert!(is_known, "ND4J_COMPILED_LOOPS is {:?}, not `on` or `off`", given.unwrap_or_default());
    AtomicBool::new(!is_off)
});

/// Allows or forbids compiled loops, for every later operation in this process.
///
/// With AVX2 or AVX-512, an expression that has done enough work is compiled to machine code. Forbid
/// that where asking for executable memory would end the process; a mere refusal does no harm. It may
/// be called at any time, and changes no result.
///
/// ```
/// nd4j_cpu::set_compiled_loops(false);
/// assert!(!nd4j_cpu::compiled_loops());
/// ```
///
/// # Panics
/// As for [`compiled_loops`].
#[doc(alias = "jit")]
pub fn set_compiled_loops(allowed: bool) {
    IS_ON.store(allowed, Relaxed);
}

/// Whether [compiled loops](set_compiled_loops) are allowed. They are at first, unless the environment
/// variable `ND4J_COMPILED_LOOPS` is `off`.
///
/// # Panics
/// The variable is set, but to none of `on`, `off`, `1` and `0`.
#[inline]
pub fn compiled_loops() -> bool {
    IS_ON.load(Relaxed)
}
