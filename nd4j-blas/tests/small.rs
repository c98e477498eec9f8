//! Small matrices need neither the system's allocator nor a second thread. This has a process of its
//! own, so that it can watch the allocator and see whether rayon's pool has been started.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn everything<T: BlasElement>(
    provider: &dyn Provider,
    batch: &Array<T>,
    c: &mut Array<T>,
) -> Result<()> {
    let (using, a) = (batch.using(provider), batch.slice(s![0])?);
    _ = using.cholesky()?.solve(&a)?;
    _ = using.solve(&a)?;
    _ = using.inv()?;
    _ = using.slogdet()?;
    _ = using.qr_full()?.solve(&a)?;
    _ = using.lstsq(&a)?;
    _ = using.pinv()?;
    _ = using.eigh()?.solve(&a)?;
    using.eig()?;
    _ = using.cond(MatrixNorm::Nuclear)?;
    _ = using.matrix_power(-3)?;
    provider.gemm(T::ONE, &a, &a, T::ZERO, c)?;
    provider.hemm(Side::Left, Triangle::Upper, T::ONE, &a, &a, T::ONE, c)?;
    provider.syrk(Triangle::Upper, T::ONE, &a, T::ONE, c)?;
    provider.trmm(Side::Right, Triangle::Lower, Diagonal::Unit, T::ONE, &a, c)?;
    provider.trsm(Side::Left, Triangle::Upper, Diagonal::Stored, T::ONE, &a, c)
}

fn check<T: BlasElement>(provider: &dyn Provider, n: usize) -> Result<()> {
    let element = |at: usize| (1.0 / (1 + (at / n % n).abs_diff(at % n)) as f64).cast();
    let batch = Array::<T>::from_vec([2, n, n], (0..2 * n * n).map(element).collect())?;
    let mut c = Array::zeros([n, n])?;
    everything(provider, &batch, &mut c)?;
    let before = ALLOCATIONS.get();
    everything(provider, &batch, &mut c)?;
    assert_eq!(ALLOCATIONS.get(), before, "{provider:?}, {n} × {n}, {}", T::DTYPE);
    Ok(())
}

#[test]
fn small_matrices_use_the_pool_and_one_thread() -> Result<()> {
    for &provider in providers() {
        for n in [1, 3, 8] {
            check::<f32>(provider, n)?;
            check::<Complex64>(provider, n)?;
        }
    }
    rayon::ThreadPoolBuilder::new().build_global().expect("no operation has started the pool");
    Ok(())
}
