//! What operations ask of the system allocator. It counts for the whole process, hence its own binary.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nd4j_cpu::prelude::*;

struct Counting;

static BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(ptr, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocated_by<R>(work: impl FnOnce() -> R) -> usize {
    let before = BYTES.load(Relaxed);
    work();
    BYTES.load(Relaxed) - before
}

#[test]
fn working_memory_does_not_grow_with_the_input() {
    const SIDE: usize = 400;
    const PAYLOAD: usize = SIDE * SIDE * size_of::<f64>();
    // Each thread has working memory of its own, and any of them might first help in a later pass.
    nd4j_cpu::set_thread_count(1);
    let [a, b] = [1.5, 2.5].map(|value| Array::full([SIDE, SIDE], value).unwrap());
    let fused = || ((a.expr() - b.t()) / &b).square() * -0.5 - &a;

    let first_sum = allocated_by(|| fused().sum_axis(0).unwrap());
    assert!(first_sum < PAYLOAD / 8, "{first_sum}");
    let first_map = allocated_by(|| fused().eval().unwrap());
    assert!((PAYLOAD..PAYLOAD * 3 / 2).contains(&first_map), "{first_map}");

    let pass = || ((&a + &b) * &a - b.t().dup()).var_axis(1, 0.0).unwrap() + fused().sum().unwrap();
    drop(pass());
    let later_pass = allocated_by(pass);
    assert!(later_pass < 8 << 10, "{later_pass}");

    // A matrix of these scores would take 4 MiB, and one of these patches 1 MiB.
    let (tokens, image) =
        (Array::<f32>::ones([1024, 2]).unwrap(), Array::<f32>::ones([1, 1, 80, 80]).unwrap());
    let attention = allocated_by(|| tokens.attention(&tokens, &tokens, Attention::new()).unwrap());
    let conv = allocated_by(|| {
        image
            .conv2d(&image.slice(s![.., .., ..10, ..10]).unwrap(), 0.0, Conv::new().stride([1, 2]))
            .unwrap()
    });
    assert!(attention < 256 << 10 && conv < 256 << 10, "{attention} and {conv}");

    // Neither recording nor planning allocates, and the results' memory comes from the pool.
    let (a, b) = (a.slice(s![..9, ..9]).unwrap(), b.slice(s![..9, ..1]).unwrap());
    let small = || (a.expr() * a.t() + b.expr().exp() * 2.0).eval().unwrap().sum_axis(0).unwrap();
    drop(small());
    assert_eq!(allocated_by(small), 0);
}
