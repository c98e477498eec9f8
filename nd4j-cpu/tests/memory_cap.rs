//! Operations in a process whose allocator has a cap, hence a binary of its own with one test.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nd4j_cpu::backend::Reference;
use nd4j_cpu::buffer::pool;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{ErrorKind, Ordered, Result};

struct Capped;

static HELD: AtomicUsize = AtomicUsize::new(0);
static CAP: AtomicUsize = AtomicUsize::new(usize::MAX);

// SAFETY: every request goes to the system's allocator unchanged, or is refused.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // Small requests, such as an error's own, are always met.
        let fits = |held: &usize| layout.size() < 4096 || *held <= CAP.load(Relaxed);
        match HELD
            .fetch_update(Relaxed, Relaxed, |held| held.checked_add(layout.size()).filter(fits))
        {
            // SAFETY: the caller's promises are passed on.
            Ok(_) => unsafe { System.alloc(layout) },
            Err(_) => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped;

/// Runs `work` with `room` bytes beyond what the process holds.
fn within<R>(room: usize, work: impl FnOnce() -> R) -> R {
    CAP.store(HELD.load(Relaxed) + room, Relaxed);
    let result = work();
    CAP.store(usize::MAX, Relaxed);
    result
}

#[test]
fn memory_is_borrowed_sparingly_and_its_lack_is_an_error() -> Result<()> {
    nd4j_cpu::set_thread_count(1);
    idle_memory_makes_way_for_a_vec()?;
    each_kernel_succeeds_or_says_that_memory_ran_out(&Cpu)?;
    each_kernel_succeeds_or_says_that_memory_ran_out(&Reference)?;
    a_sort_in_place_borrows_one_copy::<u8>()?;
    a_sort_in_place_borrows_one_copy::<i16>()?;
    a_sort_in_place_borrows_one_copy::<f16>()?;
    a_sort_in_place_borrows_one_copy::<f32>()?;
    a_sort_in_place_borrows_one_copy::<f64>()
}

fn idle_memory_makes_way_for_a_vec() -> Result<()> {
    let copies: [fn(Array<f64>) -> Vec<f64>; 2] = [|a| a.to_vec(), Array::into_vec];
    for copy in copies {
        let a = Array::full(100_000, 2.0)?;
        drop(Array::<f64>::ones(150_000)?);
        assert_eq!(within(100_000, || copy(a)), [2.0; 100_000]);
    }
    Ok(())
}

fn each_kernel_succeeds_or_says_that_memory_ran_out<B: Backend>(backend: &B) -> Result<()> {
    // One length is smooth, and the other prime.
    for len in [3_000, 2_999] {
        let a = backend.linspace(0.0, 1.0, len)?;
        let (order, column) = (a.argsort(0)?, a.expand_dims(1)?);
        let operations: [&dyn Fn() -> Result<()>; 7] = [
            &|| a.fft(0).map(drop),
            &|| a.rfft(0).map(drop),
            &|| a.sort(0).map(drop),
            &|| a.cumsum(0).map(drop),
            &|| a.take(0, &order).map(drop),
            &|| a.searchsorted(&a, SearchSide::Left).map(drop),
            &|| column.matmul(&a.slice(s![NewAxis, ..2])?).map(drop),
        ];
        for (i, operation) in operations.into_iter().enumerate() {
            let outcomes = (0..200).map(|step| {
                pool::trim();
                within(step * 16_000, operation)
            });
            let errors: Vec<_> = outcomes.map_while(Result::err).collect();
            assert!(errors.len() < 200, "{i}");
            assert!(errors.iter().all(|error| matches!(error.kind(), ErrorKind::Memory(_))), "{i}");
        }
    }
    Ok(())
}

fn a_sort_in_place_borrows_one_copy<T: Ordered>() -> Result<()> {
    const BYTES: usize = 1 << 20;
    for lanes in [1, 64] {
        let values = [3.0, -0.0, f64::NAN, 0.0, 1.0];
        let shape = [lanes, BYTES / size_of::<T>() / lanes];
        let mut a = Array::from_fn(shape, |index| values[index[1] % 5].cast::<T>())?;
        pool::trim();
        within(BYTES + (600 << 10), || a.sort_in_place(1))?;
        assert!(a.row(0)?.iter().filter(|x| x.cast::<f64>() >= 0.0).is_sorted());
    }
    Ok(())
}
