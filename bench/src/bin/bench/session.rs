//! A Rust contender's side of the protocol.

use std::hint::black_box;
use std::io::{stdin, stdout};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};
use nd4j_bench::digest::Digest;
use nd4j_bench::protocol::{self, BATCH_SECONDS, Reply, Request, Task};
use nd4j_cpu::buffer::{InMemoryInstrumentation, set_instrumentation};

/// A result that can be compared with another contender's.
pub(crate) trait Output {
    fn digest(self) -> Result<Digest>;
}

impl Output for f64 {
    fn digest(self) -> Result<Digest> {
        Digest::new(&[], [self])
    }
}

impl Output for f32 {
    fn digest(self) -> Result<Digest> {
        f64::from(self).digest()
    }
}

impl Output for Vec<u8> {
    fn digest(self) -> Result<Digest> {
        Digest::new(&[self.len()], self.into_iter().map(f64::from))
    }
}

impl<T: Output, E: Into<anyhow::Error>> Output for Result<T, E> {
    fn digest(self) -> Result<Digest> {
        self.map_err(Into::into)?.digest()
    }
}

/// Answers the harness until it goes. `run` makes a task's inputs, and ends in a call of [`time`].
pub(crate) fn serve(description: &str, mut run: impl FnMut(Task) -> Result<()>) -> Result<()> {
    reply(Reply::Hello(description.to_owned()))?;
    while let Some(request) = next_request()? {
        let Request::Prepare(task) = request else { bail!("{request:?} without a task") };
        reply(match run(task) {
            Ok(()) => Reply::Finished,
            Err(error) if error.is::<Unavailable>() => Reply::Unavailable(error.to_string()),
            Err(error) => Reply::Failed(format!("{error:#}")),
        })?;
    }
    Ok(())
}

/// For a contender that takes no part in the sweep.
pub(crate) fn rows_only(row: fn(&str) -> Result<()>) -> impl FnMut(Task) -> Result<()> {
    move |task| match task {
        Task::Row(name) => row(&name),
        Task::Cell { .. } => bail!("it takes no part in the sweep"),
    }
}

/// The error of a task that needs what is not here.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unavailable(pub(crate) String);

/// Reports the result of `work`, then takes turns at calling it until the task is finished.
pub(crate) fn time<R: Output>(mut work: impl FnMut() -> R) -> Result<()> {
    time_with(&mut work, |work| work(), |_, result| result.digest())
}

/// [`time`], for work whose outcome is in `state` or has no [`Output`].
pub(crate) fn time_with<S, R>(
    state: &mut S,
    work: impl Fn(&mut S) -> R,
    digest: impl FnOnce(&S, R) -> Result<Digest>,
) -> Result<()> {
    let (result, peak_bytes) = with_peak_bytes(|| work(state));
    reply(Reply::Ready { digest: digest(state, result)?, peak_bytes })?;
    take_turns(&mut |calls| {
        for _ in 0..calls {
            // By reference, since a move would add a copy of the result to the time.
            black_box(&work(black_box(&mut *state)));
        }
    })
}

fn with_peak_bytes<R>(work: impl FnOnce() -> R) -> (R, usize) {
    let accounts = Arc::new(InMemoryInstrumentation::new());
    set_instrumentation(Some(accounts.clone()));
    let result = work();
    set_instrumentation(None);
    (result, accounts.peak_bytes())
}

fn take_turns(batch: &mut dyn FnMut(u32)) -> Result<()> {
    while let Some(Request::Turn(seconds)) = next_request()? {
        let (mut samples, mut calls, turn) = (Vec::new(), 1, Instant::now());
        while samples.is_empty() || turn.elapsed().as_secs_f64() < seconds {
            let start = Instant::now();
            batch(calls);
            match start.elapsed().as_secs_f64() {
                ..BATCH_SECONDS => calls *= 2,
                elapsed => samples.push(elapsed / f64::from(calls)),
            }
        }
        reply(Reply::Samples(samples))?;
    }
    Ok(())
}

fn next_request() -> Result<Option<Request>> {
    protocol::receive(stdin().lock())
}

fn reply(reply: Reply) -> Result<()> {
    protocol::send(stdout(), &reply)
}
