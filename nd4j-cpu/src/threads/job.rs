//! One call's tasks, and the claiming of them.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{hint, mem};

/// How long a thread polls before it sleeps. Waking one took its waker 7 to 27 µs and the sleeper
/// 50 µs or more on a virtual EPYC, so this wastes at most a few times what it may save.
const PATIENCE: Duration = Duration::from_micros(200);

thread_local! {
    static RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a task of some [`Job`].
pub(super) fn is_running_here() -> bool {
    RUNNING.get()
}

/// Polls `ready` for a short while, and says whether it came true.
pub(super) fn poll(ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        for _ in 0..128 {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        // The thread that we are waiting for may be queued on this very core.
        thread::yield_now();
    }
    false
}

type Body<'a> = dyn Fn(usize) + Sync + 'a;

/// Tasks that several threads claim one at a time. It may outlive its body, since a helper can
/// arrive after the last task has ended.
pub(super) struct Job {
    /// Valid while any task is unfinished.
    body: *const Body<'static>,
    tasks: usize,
    next: AtomicUsize,
    unfinished: AtomicUsize,
    /// How many more helpers may join.
    seats: AtomicUsize,
    /// All are kept, because dropping one could unwind before the job has ended.
    panics: Mutex<Vec<Box<dyn Any + Send>>>,
    owner: Thread,
}

// SAFETY: `body` stands for a shared reference to a `Sync` closure; the other fields are `Send`.
unsafe impl Send for Job {}
// SAFETY: as above; the other fields are `Sync`.
unsafe impl Sync for Job {}

impl Job {
    /// # Safety
    /// If the job is shared, this thread must call [`Job::finish`] before `body`'s borrow ends.
    pub(super) unsafe fn new(tasks: usize, seats: usize, body: &Body<'_>) -> Self {
        Self {
            // SAFETY: only the lifetime changes, and the caller upholds the real one.
            body: unsafe { mem::transmute::<*const Body<'_>, *const Body<'static>>(body) },
            tasks,
            next: AtomicUsize::new(0),
            unfinished: AtomicUsize::new(tasks),
            seats: AtomicUsize::new(seats),
            panics: Mutex::default(),
            owner: thread::current(),
        }
    }

    /// Works on the job from another thread, if it has a seat left.
    pub(super) fn help(&self) {
        if self.seats.fetch_update(Relaxed, Relaxed, |seats| seats.checked_sub(1)).is_ok()
            && self.work()
        {
            self.owner.unpark();
        }
    }

    /// Works on the job, waits for the tasks that others have begun, and passes on a task's panic.
    pub(super) fn finish(&self) {
        self.work();
        let finished = || self.unfinished.load(Acquire) == 0;
        if !finished() && !poll(finished) {
            while !finished() {
                thread::park();
            }
        }
        let payload = self.panics.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }

    fn claim(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Relaxed)).filter(|&task| task < self.tasks)
    }

    /// Runs tasks until none is left to claim, and says whether that finished the job.
    fn work(&self) -> bool {
        let mut claimed = 0;
        let was_running = RUNNING.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            while let Some(task) = self.claim() {
                claimed += 1;
                // SAFETY: this task counts as unfinished until the subtraction below, so the
                // owner has not left `finish`.
                unsafe { (*self.body)(task) };
            }
        }));
        RUNNING.set(was_running);
        if let Err(payload) = outcome {
            claimed += self.tasks.saturating_sub(self.next.swap(self.tasks, Relaxed));
            self.panics.lock().unwrap_or_else(PoisonError::into_inner).push(payload);
        }
        claimed > 0 && self.unfinished.fetch_sub(claimed, Release) == claimed
    }
}
