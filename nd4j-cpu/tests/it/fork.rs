//! The child of a fork, which has its parent's locks and pools but only one thread.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nd4j_cpu::prelude::*;

/// Whether `test` holds in a child process. One that hangs is killed.
fn holds_in_child(test: fn() -> bool) -> bool {
    let mut status = 0;
    // SAFETY: the child runs only `test`, and leaves without running any destructor.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(60);
                libc::_exit(catch_unwind(test).map_or(2, |holds| (!holds).into()))
            }
            child => libc::waitpid(child, &mut status, 0) == child && status == 0,
        }
    }
}

fn threaded_sum_is_right() -> bool {
    (Array::full(100_000, 0.5).unwrap() * 2.0).sum() == 100_000.0
}

#[test]
fn a_child_computes_whatever_its_parents_threads_were_doing() {
    assert!(threaded_sum_is_right());
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                // This holds the pool's lock much of the time.
                (0..100_000).for_each(|_| _ = nd4j_cpu::buffer::pool::idle_bytes());
                threaded_sum_is_right();
            }
        });
        let all_right = (0..30).all(|_| holds_in_child(threaded_sum_is_right));
        is_over.store(true, Relaxed);
        assert!(all_right);
    });
}

#[test]
fn a_child_has_threads_only_in_a_pool_of_its_own() {
    assert!(threaded_sum_is_right());
    assert!(holds_in_child(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let inside = pool.install(|| (nd4j_cpu::thread_count(), threaded_sum_is_right()));
        nd4j_cpu::thread_count() == 1 && inside == (3, true)
    }));
}
