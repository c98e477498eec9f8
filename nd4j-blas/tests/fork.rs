//! The child of a fork has none of its parent's threads, and must not wait for them. This has a process
//! of its own, so that no other test holds a lock at the fork.

#![cfg(unix)]

use std::panic::catch_unwind;

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

/// The least order at which every decomposition uses threads.
const ORDER: usize = 256;

/// Asserts that `check` passes in a child, which an alarm ends if it hangs.
fn in_child(check: fn() -> Result<()>) {
    // SAFETY: the child runs only the code under test, and ends without returning to the harness.
    let child = unsafe { libc::fork() };
    assert!(child >= 0);
    if child == 0 {
        // SAFETY: it takes no pointer.
        unsafe { libc::alarm(300) };
        let passed = catch_unwind(|| check().unwrap()).is_ok();
        // SAFETY: nor does this.
        unsafe { libc::_exit(i32::from(!passed)) };
    }
    let mut status = 0;
    // SAFETY: `status` is there to be written.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    assert_eq!(status, 0, "the child failed or hung");
}

/// The identity plus a matrix of ones, whose eigenvalues are `ORDER + 1` and ones.
fn matrix() -> Result<Array<f64>> {
    Ok(Array::eye(ORDER)? + 1.0)
}

#[track_caller]
fn assert_largest(values: impl Iterator<Item = f64>) {
    assert!((values.fold(0.0, f64::max) - (ORDER + 1) as f64).abs() < 1e-6);
}

fn hermitian() -> Result<()> {
    assert_largest(matrix()?.eigvalsh()?.iter());
    Ok(())
}

fn everything() -> Result<()> {
    let (a, b) = (matrix()?, Array::full([ORDER], ((ORDER + 1) as f64).powi(2))?);
    for &provider in providers() {
        let a = a.using(provider);
        assert_largest(a.eigh()?.values().iter());
        assert_largest(a.svd()?.s().iter());
        assert_largest(a.eigvals()?.iter().map(|value| value.re));
        for x in [a.solve(&b)?, a.cholesky()?.solve(&b)?, a.qr()?.solve(&b)?] {
            assert_largest(x.iter());
        }
    }
    Ok(())
}

#[test]
fn decompositions_work_in_the_child_of_a_fork() -> Result<()> {
    // The parent's threads may have been started by anything, or by a decomposition.
    rayon::ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
    rayon::broadcast(|_| ());
    in_child(hermitian);
    hermitian()?;
    in_child(everything);
    Ok(())
}
