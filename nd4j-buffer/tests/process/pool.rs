use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use nd4j_buffer::prelude::*;
use nd4j_buffer::{Block, Error, pool};

use crate::{ASKED, BUDGET, HELD, alone};

const MIB: usize = 1 << 20;

fn blocks(count: usize, bytes: usize) -> Vec<Block> {
    (0..count).map(|_| Block::uninit(bytes).unwrap()).collect()
}

/// The bytes that `f` asks the system for.
fn asked(f: impl FnOnce()) -> usize {
    let before = ASKED.get();
    f();
    ASKED.get() - before
}

#[test]
fn a_repeated_loop_allocates_nothing_after_its_first_pass() {
    alone(|| {
        for bytes in [0, 64, 1000, 8000, 100_000, 80_000_000] {
            let pass = || drop([(); 4].map(|()| Block::uninit(bytes).unwrap()));
            assert!(asked(pass) > 4 * bytes);
            assert_eq!(asked(|| (0..5).for_each(|_| pass())), 0, "{bytes} bytes");
        }
        let overflowing_the_thread = || drop([(); 100].map(|()| Block::zeroed(64).unwrap()));
        overflowing_the_thread();
        assert_eq!(asked(overflowing_the_thread), 0);
    });
}

#[test]
fn a_workspace_allocates_no_payload_once_it_has_its_arena() {
    alone(|| {
        pool::set_limit(0);
        let workspace = MemoryWorkspace::new("w");
        let cycle = || workspace.scope(|| drop([(); 4].map(|()| Block::zeroed(100_000).unwrap())));
        assert!(asked(cycle) > 400_000 && asked(cycle) > 400_000);
        assert!(asked(cycle) < 200);
    });
}

#[test]
fn the_pool_keeps_to_its_limit_by_dropping_stale_sizes() {
    alone(|| {
        pool::set_limit(MIB);
        drop(blocks(20, 100_000));
        assert!((MIB - 120_000..=MIB).contains(&pool::idle_bytes()));
        drop(blocks(3, 300_000));
        assert!(pool::idle_bytes() <= MIB);
        assert!(asked(|| drop(blocks(3, 300_000))) < 1000);

        let idle = pool::idle_bytes();
        drop(blocks(1, 2 * MIB));
        assert_eq!(pool::idle_bytes(), idle, "a block too large to keep evicts nothing");
        pool::set_limit(400_000);
        assert!((300_000..=400_000).contains(&pool::idle_bytes()));
        assert_eq!(pool::limit(), 400_000);
    });
}

#[test]
fn changing_sizes_hold_little_more_than_was_ever_in_use() {
    alone(|| {
        let held = HELD.load(Relaxed);
        for step in 0..600 {
            drop(blocks(3, (step * 7919 % 500 + 1) * 60_000));
            // Three blocks of 32 MiB, the slack, and each block's padding to a huge page.
            assert!(HELD.load(Relaxed) - held < 250 * MIB, "step {step}");
        }
    });
}

#[test]
fn a_loop_over_many_large_sizes_earns_the_room_for_all() {
    alone(|| {
        let pair =
            |size: usize| drop([size * MIB, size * MIB - 64].map(|it| Block::uninit(it).unwrap()));
        let pass = || [10, 16, 20, 28, 40, 56].into_iter().for_each(pair);
        pass();
        assert!(pool::idle_bytes() < 180 * MIB);
        pass();
        assert_eq!(asked(|| (0..3).for_each(|_| pass())), 0);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn what_the_pool_frees_stops_being_resident() {
    let resident_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        line.split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    alone(move || {
        // Freeing a large allocation makes glibc serve smaller ones from its heap, and each small
        // vector then keeps that heap from shrinking.
        drop(std::hint::black_box(vec![0_u8; 16 * MIB]));
        let filled = |_| (Buffer::from_fn(MIB / 8, |i| i as u64).unwrap(), vec![1_u8; 100_000]);
        let (buffers, _pins): (Vec<_>, Vec<_>) = (0..32).map(filled).unzip();
        let before = resident_kib();
        drop(buffers);
        pool::trim();
        assert!(resident_kib() + (16 << 10) < before, "{} of {before} KiB", resident_kib());
    });
}

#[test]
fn large_blocks_start_at_different_places_in_a_page() {
    alone(|| {
        let buffers = [(); 4].map(|()| UInt8Buffer::zeros(2 * MIB).unwrap());
        let mut places = buffers.each_ref().map(|buffer| buffer.as_ptr().addr() % 4096);
        places.sort_unstable();
        assert_eq!(places, [64, 1152, 2240, 3328]);
        assert!(buffers.iter().all(|buffer| buffer[2 * MIB - 1] == 0));
    });
}

#[test]
fn the_pool_gives_way_before_memory_runs_out() {
    alone(|| {
        BUDGET.set(HELD.load(Relaxed) + 20 * MIB);
        drop(blocks(16, MIB));
        assert!(Block::uninit(10 * MIB).is_ok());

        let mut buffer = Buffer::from_vec(vec![1_u8, 2]);
        let result = buffer.reallocate(30 * MIB);
        assert!(matches!(result, Err(Error::OutOfMemory { bytes, .. }) if bytes == 30 * MIB));
        assert_eq!((buffer.as_slice(), pool::idle_bytes()), (&[1, 2][..], 0));
        assert!(DoubleBuffer::zeros(isize::MAX as usize / 16).is_err());
        assert!(UInt8Buffer::zeros(3 * MIB).unwrap().to_vec_as::<f64>().is_err());
    });
}

#[test]
fn blocks_freed_elsewhere_are_neither_lost_nor_hoarded() {
    thread_local! {
        static FREED_AT_EXIT: RefCell<Vec<Block>> = const { RefCell::new(Vec::new()) };
    }
    const COUNT: usize = 4000;
    const ALL: usize = COUNT * (1024 + Block::ALIGN);
    alone(|| {
        let held = HELD.load(Relaxed);
        let mut made_here = blocks(COUNT, 1024);
        let consume = move || {
            // This is set first, so it is destroyed after the thread's free lists are.
            FREED_AT_EXIT.set(made_here.split_off(COUNT - 10));
            drop(made_here);
            assert!(pool::idle_bytes() > ALL - 50_000, "the thread keeps only a few");
        };
        thread::spawn(consume).join().unwrap();
        assert_eq!(pool::idle_bytes(), ALL);
        assert_eq!(asked(|| drop(blocks(COUNT, 1024))), COUNT * size_of::<Block>());
        pool::trim();
        // The test harness holds a little too.
        assert!(HELD.load(Relaxed) < held + 30_000);
    });
}
