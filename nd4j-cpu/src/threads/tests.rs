use std::cell::Cell;
use std::collections::HashSet;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

use rayon::prelude::*;

use super::{for_each_range, for_each_task};

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn assert_each_runs_once(tasks: usize) {
    let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
    for_each_task(tasks, &|task| _ = runs[task].fetch_add(1, SeqCst));
    for_each_range(tasks, 7, &|range| range.for_each(|i| _ = runs[i].fetch_add(1, SeqCst)));
    assert!(runs.iter().all(|count| count.load(SeqCst) == 2));
}

#[test]
fn every_task_runs_once_from_any_thread() {
    let all_sizes = || (0..200).for_each(assert_each_runs_once);
    all_sizes();
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(all_sizes)));
    pool(1).install(all_sizes);
    pool(4).install(|| (0..200).into_par_iter().for_each(assert_each_runs_once));
    for_each_task(50, &assert_each_runs_once);
}

#[test]
fn a_blocked_pool_does_not_block_its_caller() {
    let barrier = Barrier::new(3);
    pool(3).broadcast(|context| {
        if context.index() == 0 {
            assert_each_runs_once(100);
        }
        barrier.wait();
    });
}

#[test]
fn tasks_are_shared_within_the_callers_pool() {
    let pool = pool(4);
    let threads_used = || {
        let threads = Mutex::new(HashSet::new());
        for_each_task(8, &|_| {
            assert!(pool.current_thread_index().is_some());
            threads.lock().unwrap().insert(thread::current().id());
            thread::sleep(Duration::from_millis(1));
        });
        threads.into_inner().unwrap().len()
    };
    // Tests running beside this one may take up the spare threads for a while.
    assert!((0..5000).any(|_| pool.install(threads_used) > 1));
}

#[test]
fn a_caller_gets_no_helpers_while_others_use_every_core() {
    let others = super::thread_count();
    let (entered, released) = (Barrier::new(others + 1), Barrier::new(others + 1));
    let threads = Mutex::new(HashSet::new());
    thread::scope(|scope| {
        // Each of these is alone in a pool, so that its tasks hold up no thread of the global one.
        let hold = |task| (0..2 * task).for_each(|i| _ = [&entered, &released][i].wait());
        (0..others)
            .for_each(|_| _ = scope.spawn(move || pool(1).install(|| for_each_task(2, &hold))));
        entered.wait();
        for_each_task(20, &|_| {
            threads.lock().unwrap().insert(thread::current().id());
            thread::sleep(Duration::from_millis(1));
        });
        released.wait();
    });
    assert_eq!(threads.into_inner().unwrap(), [thread::current().id()].into());
}

#[test]
fn a_waiting_caller_is_not_re_entered() {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    pool(4).install(|| {
        (0..64).into_par_iter().for_each(|_| {
            assert!(!INSIDE.replace(true));
            for_each_task(4, &|_| thread::sleep(Duration::from_micros(100)));
            INSIDE.set(false);
        });
    });
}

#[test]
fn a_panic_reaches_the_caller_after_begun_tasks_end() {
    for failing in 0..8 {
        let running = AtomicUsize::new(0);
        let payload = catch_unwind(|| {
            for_each_task(8, &|task| {
                if task == failing {
                    std::panic::resume_unwind(Box::new(task));
                }
                running.fetch_add(1, SeqCst);
                thread::sleep(Duration::from_millis(1));
                running.fetch_sub(1, SeqCst);
            });
        });
        assert_eq!(payload.unwrap_err().downcast_ref(), Some(&failing));
        assert_eq!(running.load(SeqCst), 0);
    }
    assert_each_runs_once(100);
}
